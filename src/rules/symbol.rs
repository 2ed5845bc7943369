//! Values of the language that depend on the variables.

use super::terms::{FALSE, LARGEST, TRUE, Term, Terms, nearest};
use crate::value::{NOTHING, Value};
use hashbrown::HashMap;
use std::rc::Rc;

#[derive(Clone)]
pub enum Symbol {
    Known(Value),
    /// An integer, a bool or an enum constant.
    Number(Term),
    /// One of these different values, by its place.
    Pick(Term, Rc<[Value]>),
    Tuple(Rc<[Symbol]>),
    List(Rc<List>),
    /// In the order of their keys.
    Set(Rc<[Entry]>),
    Map(Rc<[Entry]>),
}

/// What a list holds, if the guard does.
#[derive(Clone)]
pub struct Item {
    pub guard: Term,
    pub symbol: Symbol,
}

/// What a set or a map holds, if the guard does.
#[derive(Clone)]
pub struct Entry {
    pub guard: Term,
    pub key: Value,
    pub symbol: Symbol,
}

pub struct List {
    pub items: Rc<[Item]>,
    pub source: Option<Source>,
}

/// What a list was made from, where that gives a far better test of whether it equals a constant.
pub enum Source {
    Streaks(Vec<Term>),
    Sorted(Symbol),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Scalar,
    Tuple,
    List,
    Set,
    Map,
}

pub const BLANK: Symbol = Symbol::Known(NOTHING);

/// An integer that a term can hold.
pub fn small(value: &Value) -> Option<i64> {
    value.small().filter(|number| number.unsigned_abs() <= LARGEST as u64)
}

impl Item {
    pub fn sure(symbol: Symbol) -> Item {
        Item { guard: TRUE, symbol }
    }
}

impl Symbol {
    pub fn number(terms: &Terms, term: Term) -> Symbol {
        terms.as_constant(term).map_or(Symbol::Number(term), |value| Symbol::Known(Value::Int(value)))
    }

    /// The values may repeat.
    pub fn pick(terms: &mut Terms, index: Term, values: &[Value]) -> Symbol {
        if let Some(numbers) = values.iter().map(small).collect::<Option<Vec<_>>>() {
            let term = terms.look_up(index, numbers);
            return Symbol::number(terms, term);
        }
        let (places, distinct) = numbered(values.iter());
        let index = if distinct.len() < values.len() { terms.look_up(index, places) } else { index };
        Symbol::among(terms, index, distinct.into())
    }

    pub fn among(terms: &Terms, index: Term, distinct: Rc<[Value]>) -> Symbol {
        match terms.as_constant(index) {
            Some(place) => Symbol::Known(picked(&distinct, place)),
            None => Symbol::Pick(index, distinct),
        }
    }

    pub fn tuple(parts: Vec<Symbol>) -> Symbol {
        match parts.iter().map(|part| part.known().cloned()).collect::<Option<Vec<_>>>() {
            Some(values) => Symbol::Known(Value::tuple(values)),
            None => Symbol::Tuple(parts.into()),
        }
    }

    pub fn list(mut items: Vec<Item>) -> Symbol {
        items.retain(|item| item.guard != FALSE);
        match items
            .iter()
            .map(|item| item.symbol.known().filter(|_| item.guard == TRUE).cloned())
            .collect::<Option<Vec<_>>>()
        {
            Some(values) => Symbol::Known(Value::list(values)),
            None => Symbol::List(Rc::new(List { items: items.into(), source: None })),
        }
    }

    pub fn sure_list(items: impl IntoIterator<Item = Symbol>) -> Symbol {
        Symbol::list(items.into_iter().map(Item::sure).collect())
    }

    /// A set or a map. The entries are in order.
    pub fn keyed(sort: Sort, mut entries: Vec<Entry>) -> Symbol {
        entries.retain(|entry| entry.guard != FALSE);
        let known =
            |entry: &Entry| Some((entry.key.clone(), entry.symbol.known().filter(|_| entry.guard == TRUE)?.clone()));
        match (entries.iter().map(known).collect::<Option<Vec<_>>>(), sort) {
            (Some(pairs), Sort::Map) => Symbol::Known(Value::map(pairs)),
            (Some(pairs), _) => Symbol::Known(Value::set(pairs.into_iter().map(|(key, _)| key))),
            (None, Sort::Map) => Symbol::Map(entries.into()),
            (None, _) => Symbol::Set(entries.into()),
        }
    }

    pub fn known(&self) -> Option<&Value> {
        if let Symbol::Known(value) = self { Some(value) } else { None }
    }

    pub fn term(&self, terms: &mut Terms) -> Option<Term> {
        match self {
            Symbol::Number(term) => Some(*term),
            other => other.known().and_then(small).map(|value| terms.constant(value)),
        }
    }

    pub fn sort(&self) -> Sort {
        let of_value = |value: &Value| match value {
            Value::SmallTuple(_) | Value::Tuple(_) => Sort::Tuple,
            Value::List(_) => Sort::List,
            Value::SmallSet(_) | Value::Set(_) => Sort::Set,
            Value::Map(_) => Sort::Map,
            _ => Sort::Scalar,
        };
        match self {
            Symbol::Known(value) => of_value(value),
            Symbol::Pick(_, values) => of_value(&values[0]),
            Symbol::Number(_) => Sort::Scalar,
            Symbol::Tuple(_) => Sort::Tuple,
            Symbol::List(_) => Sort::List,
            Symbol::Set(_) => Sort::Set,
            Symbol::Map(_) => Sort::Map,
        }
    }

    /// Whether they are plainly the same, which takes no look at the parts of any that reads a variable.
    pub fn is_same(&self, other: &Symbol) -> bool {
        match (self, other) {
            (Symbol::Known(a), Symbol::Known(b)) => a.address().is_some() && a.address() == b.address() || a == b,
            (Symbol::Number(a), Symbol::Number(b)) => a == b,
            (Symbol::Pick(a, own), Symbol::Pick(b, others)) => a == b && Rc::ptr_eq(own, others),
            (Symbol::Tuple(a), Symbol::Tuple(b)) => Rc::ptr_eq(a, b),
            (Symbol::List(a), Symbol::List(b)) => Rc::ptr_eq(a, b),
            (Symbol::Set(a), Symbol::Set(b)) | (Symbol::Map(a), Symbol::Map(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Whether `test` holds for all the terms in it.
    pub fn all_terms(&self, test: &mut dyn FnMut(Term) -> bool) -> bool {
        let mut guarded = |guard: Term, symbol: &Symbol| (guard == TRUE || test(guard)) && symbol.all_terms(test);
        match self {
            Symbol::Known(_) => true,
            Symbol::Number(term) | Symbol::Pick(term, _) => guarded(*term, &BLANK),
            Symbol::Tuple(parts) => parts.iter().all(|part| guarded(TRUE, part)),
            Symbol::List(list) => list.items.iter().all(|item| guarded(item.guard, &item.symbol)),
            Symbol::Set(entries) | Symbol::Map(entries) => {
                entries.iter().all(|entry| guarded(entry.guard, &entry.symbol))
            }
        }
    }

    /// Its value, from those of its terms.
    pub fn value(&self, of: &mut dyn FnMut(Term) -> i64) -> Value {
        let mut guarded = |guard: Term, symbol: &Symbol| (guard == TRUE || of(guard) != 0).then(|| symbol.value(of));
        match self {
            Symbol::Known(value) => value.clone(),
            Symbol::Number(term) => Value::Int(of(*term)),
            Symbol::Pick(index, values) => picked(values, of(*index)),
            Symbol::Tuple(parts) => Value::tuple(parts.iter().filter_map(|part| guarded(TRUE, part))),
            Symbol::List(list) => Value::list(list.items.iter().filter_map(|item| guarded(item.guard, &item.symbol))),
            Symbol::Set(entries) => {
                Value::set(entries.iter().filter_map(|entry| guarded(entry.guard, &BLANK).map(|_| entry.key.clone())))
            }
            Symbol::Map(entries) => Value::map(
                entries.iter().filter_map(|entry| Some((entry.key.clone(), guarded(entry.guard, &entry.symbol)?))),
            ),
        }
    }

    /// With what `change` makes of each of its terms.
    pub fn with_terms(&self, terms: &mut Terms, change: &mut dyn FnMut(&mut Terms, Term) -> Term) -> Symbol {
        match self {
            Symbol::Known(_) => self.clone(),
            Symbol::Number(term) => {
                let term = change(terms, *term);
                Symbol::number(terms, term)
            }
            Symbol::Pick(index, values) => {
                let index = change(terms, *index);
                Symbol::among(terms, index, values.clone())
            }
            Symbol::Tuple(parts) => Symbol::tuple(parts.iter().map(|part| part.with_terms(terms, change)).collect()),
            Symbol::List(list) => {
                let item = |item: &Item| Item {
                    guard: change(terms, item.guard),
                    symbol: item.symbol.with_terms(terms, change),
                };
                Symbol::list(list.items.iter().map(item).collect())
            }
            Symbol::Set(entries) | Symbol::Map(entries) => {
                let entry = |Entry { guard, key, symbol }: &Entry| Entry {
                    guard: change(terms, *guard),
                    key: key.clone(),
                    symbol: symbol.with_terms(terms, change),
                };
                Symbol::keyed(self.sort(), entries.iter().map(entry).collect())
            }
        }
    }
}

fn picked(values: &[Value], place: i64) -> Value {
    values[nearest(place, values.len())].clone()
}

/// The place of each value among the different ones, and those.
pub fn numbered<'v>(values: impl Iterator<Item = &'v Value>) -> (Vec<i64>, Vec<Value>) {
    let mut places = HashMap::<&Value, i64, ahash::RandomState>::default();
    let mut distinct = Vec::new();
    let place = |value: &'v Value| {
        *places.entry(value).or_insert_with(|| {
            distinct.push(value.clone());
            distinct.len() as i64 - 1
        })
    };
    (values.map(place).collect(), distinct)
}
