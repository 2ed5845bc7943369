//! Symbols as their parts, and a choice between symbols as one symbol.

use super::{Flow, Grounder};
use crate::base::diagnostic::internal;
use crate::ir::{Member, Question};
use crate::rules::symbol::{BLANK, Entry, Item, Sort, Symbol, numbered};
use crate::rules::terms::{FALSE, TRUE, Term, nearest};
use crate::value::{Op, Value};
use std::rc::Rc;

impl Grounder<'_> {
    /// The option at a place.
    pub(super) fn merge(&mut self, index: Term, options: &[Symbol]) -> Flow<Symbol> {
        if let Some(place) = self.terms.as_constant(index) {
            return Ok(options[nearest(place, options.len())].clone());
        }
        if options.iter().all(|option| option.is_same(&options[0])) {
            return Ok(options[0].clone());
        }
        if let Some(terms) = options.iter().map(|option| option.term(self.terms)).collect::<Option<Vec<_>>>() {
            let term = self.choose(index, terms);
            return Ok(self.number(term));
        }
        // A collection that grows under many conditions would have too many values, so a choice of two goes by its parts.
        match options.iter().map(|option| option.known().cloned()).collect::<Option<Vec<_>>>() {
            Some(values) if options.len() > 2 => Ok(Symbol::pick(self.terms, index, &values)),
            _ => self.merge_parts(index, options),
        }
    }

    fn choose(&mut self, index: Term, options: Vec<Term>) -> Term {
        match options[..] {
            [otherwise, then] if self.terms.is_condition(index) => {
                // The result may be this very term, and a bool must not take on the magnitude of an index.
                let is_second = self.terms.is(index, 1);
                self.terms.either(is_second, otherwise, then)
            }
            _ => self.terms.select(index, options),
        }
    }

    fn merge_parts(&mut self, index: Term, options: &[Symbol]) -> Flow<Symbol> {
        self.check_limits()?;
        match options[0].sort() {
            Sort::Scalar => self.merge_picks(index, options),
            Sort::Tuple => {
                let tuples = options.iter().map(|option| self.parts(option)).collect::<Flow<Vec<_>>>()?;
                let part = |place: usize| {
                    self.merge(index, &tuples.iter().map(|parts| parts[place].clone()).collect::<Vec<_>>())
                };
                Ok(Symbol::tuple((0..tuples[0].len()).map(part).collect::<Flow<_>>()?))
            }
            Sort::List => {
                let lists = options.iter().map(|option| self.walked(option)).collect::<Flow<Vec<_>>>()?;
                let longest = lists.iter().map(|items| items.len()).fold(0, usize::max);
                let item = |place: usize| {
                    self.merge_items(index, lists.iter().map(|items| items.get(place).cloned()).collect())
                };
                Ok(Symbol::list((0..longest).map(item).collect::<Flow<_>>()?))
            }
            sort @ (Sort::Set | Sort::Map) => {
                let entry = |this: &mut Self, key, items| {
                    this.merge_items(index, items).map(|Item { guard, symbol }| Entry { guard, key, symbol })
                };
                let entries = self.side_by_side(options)?.into_iter().map(|(key, items)| entry(self, key, items));
                Ok(Symbol::keyed(sort, entries.collect::<Flow<_>>()?))
            }
        }
    }

    fn merge_items(&mut self, index: Term, items: Vec<Option<Item>>) -> Flow<Item> {
        let some = items.iter().flatten().next().map_or(BLANK, |item| item.symbol.clone());
        let or_absent = |item: Option<Item>| item.map_or((FALSE, some.clone()), |item| (item.guard, item.symbol));
        let (guards, symbols): (Vec<_>, Vec<_>) = items.into_iter().map(or_absent).unzip();
        Ok(Item { guard: self.choose(index, guards), symbol: self.merge(index, &symbols)? })
    }

    fn merge_picks(&mut self, index: Term, options: &[Symbol]) -> Flow<Symbol> {
        let mut picks: Vec<(Term, Rc<[Value]>)> = Vec::new();
        for option in options {
            picks.push(match option {
                Symbol::Known(value) => (FALSE, Rc::new([value.clone()])),
                Symbol::Pick(place, values) => (*place, values.clone()),
                other => {
                    let (place, values) = self.term(other).and_then(|term| self.axis_of(term))?;
                    (place, values.into_iter().map(Value::Int).collect())
                }
            });
        }
        let (places, distinct) = numbered(picks.iter().flat_map(|(_, values)| values.iter()));
        let mut places = places.into_iter();
        let options = picks
            .iter()
            .map(|(place, values)| self.terms.look_up(*place, places.by_ref().take(values.len())))
            .collect();
        let place = self.terms.select(index, options);
        Ok(Symbol::among(self.terms, place, distinct.into()))
    }

    /// Each key of any of the sets or maps, in order, with what each of them has for it.
    pub(super) fn side_by_side(&mut self, wholes: &[Symbol]) -> Flow<Vec<(Value, Vec<Option<Item>>)>> {
        let mut rows = std::collections::BTreeMap::new();
        for (place, whole) in wholes.iter().enumerate() {
            for Entry { guard, key, symbol } in self.entries(whole)?.iter().cloned() {
                rows.entry(key).or_insert_with(|| vec![None; wholes.len()])[place] = Some(Item { guard, symbol });
            }
        }
        self.terms.work += rows.len() as u64 * wholes.len() as u64;
        Ok(rows.into_iter().collect())
    }

    /// A pick among collections as a collection.
    fn opened(&mut self, symbol: &Symbol) -> Flow<Symbol> {
        match symbol {
            Symbol::Pick(index, values) => {
                self.merge_parts(*index, &values.iter().cloned().map(Symbol::Known).collect::<Vec<_>>())
            }
            other => Ok(other.clone()),
        }
    }

    pub(super) fn parts(&mut self, tuple: &Symbol) -> Flow<Vec<Symbol>> {
        match self.opened(tuple)? {
            Symbol::Known(value) => Ok(value.parts().iter().cloned().map(Symbol::Known).collect()),
            Symbol::Tuple(parts) => Ok(parts.to_vec()),
            _ => Err(internal("a tuple of unknowns is none").into()),
        }
    }

    /// Those of a tuple, or of a list that must have this many.
    pub(super) fn unpack(&mut self, whole: &Symbol, count: usize) -> Flow<Vec<Symbol>> {
        if whole.sort() == Sort::Tuple {
            return self.parts(whole);
        }
        let length = self.operate(Op::Length, std::slice::from_ref(whole))?;
        let misfits = self.operate(Op::NotEqual, &[length.clone(), Symbol::Known(count.into())])?;
        let misfits = self.term(&misfits)?;
        self.refuse_if(misfits, &[length], &|length| Err(crate::eval::misfit_pattern(count, length[0].place()?)))?;
        let items = self.by_place(whole)?;
        Ok(items.get(..count).ok_or(super::Exit::Dead)?.iter().map(|item| item.symbol.clone()).collect())
    }

    pub(super) fn entries(&mut self, whole: &Symbol) -> Flow<Rc<[Entry]>> {
        let entry = |key: &Value, value: Value| Entry { guard: TRUE, key: key.clone(), symbol: Symbol::Known(value) };
        match self.opened(whole)? {
            Symbol::Set(entries) | Symbol::Map(entries) => Ok(entries),
            Symbol::Known(Value::Map(entries)) => {
                Ok(entries.iter().map(|(key, value)| entry(key, value.clone())).collect())
            }
            Symbol::Known(set) if set.is_set() => Ok(set.items().iter().map(|key| entry(key, false.into())).collect()),
            _ => Err(internal("a set of unknowns is none").into()),
        }
    }

    /// What `for` takes from it.
    pub(super) fn walked(&mut self, whole: &Symbol) -> Flow<Rc<[Item]>> {
        let evaluator = self.evaluator;
        let listed = |values: &[Value]| match &values[0] {
            runs @ Value::Object(_) => {
                let count = evaluator.ask(&Question::Read(Member::Length), values)?;
                let run = |place: usize| evaluator.ask(&Question::Read(Member::At), &[runs.clone(), place.into()]);
                (0..crate::value::allow_items(&*count.to_big())?)
                    .map(run)
                    .collect::<Result<Vec<_>, _>>()
                    .map(Value::list)
            }
            _ => evaluator.operate(Op::ToList, values),
        };
        let whole = match whole.sort() {
            Sort::Scalar => self.tabulate(std::slice::from_ref(whole), &listed)?,
            _ => whole.clone(),
        };
        match self.opened(&whole)? {
            Symbol::Known(value) => {
                Ok(value.items().iter().map(|item| Item::sure(Symbol::Known(item.clone()))).collect())
            }
            Symbol::List(list) => Ok(list.items.clone()),
            Symbol::Set(entries) | Symbol::Map(entries) => Ok(entries
                .iter()
                .map(|entry| Item { guard: entry.guard, symbol: Symbol::Known(entry.key.clone()) })
                .collect()),
            _ => Err(internal("a list of unknowns is none").into()),
        }
    }

    /// A list's items, each at the place that it has if it is there at all.
    pub(super) fn by_place(&mut self, list: &Symbol) -> Flow<Rc<[Item]>> {
        let items = self.walked(list)?;
        let length = self.terms.count(items.iter().map(|item| item.guard));
        let guards: Vec<Term> = (1..=items.len() as i64).map(|count| self.terms.at_least(length, count)).collect();
        if guards.iter().eq(items.iter().map(|item| &item.guard)) {
            return Ok(items);
        }
        let mut earlier = vec![FALSE];
        for item in items.iter() {
            earlier.push(self.terms.count([earlier[earlier.len() - 1], item.guard]));
        }
        let mut placed = Vec::new();
        for (place, guard) in guards.into_iter().enumerate().take_while(|&(_, guard)| guard != FALSE) {
            // An item is passed over if no more than `place` are there up to and with it.
            let passed: Vec<Term> =
                earlier[place + 1..].iter().map(|&count| self.terms.at_most(count, place as i64)).collect();
            let index = self.terms.count(passed);
            let options: Vec<Symbol> = items[place..].iter().map(|item| item.symbol.clone()).collect();
            placed.push(Item { guard, symbol: self.merge(index, &options)? });
            self.check_limits()?;
        }
        Ok(placed.into())
    }
}
