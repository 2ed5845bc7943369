//! Lists. A fixed index picks a symbol; a varying one shifts within the packed list.

use super::shape::{Packing, Shape};
use super::symbol::{List, Symbol};
use super::{Calculator, Flow, NO_FORM};
use crate::base::sizes::saturating_usize;
use crate::kernel::build::{Range, low_bits};
use crate::kernel::form::{ONE, Operand, ZERO};
use crate::value::{Op, Value};
use std::rc::Rc;

fn at(place: usize) -> Operand {
    (place as i64).into()
}

impl Calculator<'_> {
    pub fn list_operation(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        if let (Op::Range, [from, to]) = (op, operands) {
            let from = self.number(from)?;
            let to = self.number(to)?;
            return self.range_list(from, to).map(Symbol::List);
        }
        let list = self.as_list(&operands[0])?;
        Ok(Symbol::List(match (op, &operands[1..]) {
            (Op::Length, []) => return Ok(list.length.into()),
            (Op::Index, [index]) => {
                return self
                    .number(index)
                    .and_then(|index| self.checked_index(&list, index))
                    .and_then(|index| self.item(&list.items, index));
            }
            (Op::Last, []) => {
                let last = self.code.subtract(list.length, ONE);
                return self.checked_index(&list, last).and_then(|index| self.item(&list.items, index));
            }
            (Op::Contains, [sought]) => return self.find(&list, sought).map(|(found, _)| found.into()),
            (Op::IndexOf, [sought]) => {
                return self.find(&list, sought).and_then(|(found, place)| self.insist(found).map(|()| place.into()));
            }
            (Op::ArgMin | Op::ArgMax, []) => return self.place_of_extreme(&list, op),
            (Op::ToList, []) => list,
            (Op::Slice, [from, to @ ..]) => {
                self.slice_bounds(list.length, from, to.first()).and_then(|(from, to)| self.slice(&list, from, to))?
            }
            (Op::Concat, [other]) => self.as_list(other).and_then(|other| self.concat(&list, &other))?,
            (Op::Reversed, []) => self.reversed(&list)?,
            (Op::Sorted, []) => self.sorted(list)?,
            (Op::Repeat, [times]) => self.number(times).and_then(|times| self.repeated(&list, times))?,
            (Op::Enumerate, []) => {
                let pairs = list
                    .items
                    .iter()
                    .enumerate()
                    .map(|(place, item)| Symbol::tuple(vec![at(place).into(), item.clone()]));
                List { items: Rc::new(pairs.collect()), length: list.length }
            }
            (Op::Zip, _) => self.columns(operands, Symbol::tuple)?,
            (Op::Transpose, []) if list.is_fixed() => {
                self.columns(&list.items, |items| Symbol::List(List::of(items)))?
            }
            (Op::Flatten, []) if list.is_fixed() => list.items.iter().try_fold(List::of(Vec::new()), |all, part| {
                self.as_list(part).and_then(|part| self.concat(&all, &part))
            })?,
            (Op::StepBy, [Symbol::Known(Value::Int(step @ 1..))]) if list.is_fixed() => {
                List::of(list.items.iter().step_by(saturating_usize(*step)).cloned().collect())
            }
            _ => return self.unsupported(NO_FORM),
        }))
    }

    pub fn checked_index(&mut self, list: &List, index: Operand) -> Flow<Operand> {
        let inside = self.code.less(index, list.length);
        self.insist(inside)?;
        if self.code.range(index).meet(Range::below(list.items.len())).is_empty() {
            return self.give_up();
        }
        Ok(self.code.guard_within(index, Range::below(list.items.len())))
    }

    /// Which word holds the item at `index`, and where in it.
    fn position(&mut self, packing: &Packing, index: Operand) -> (Operand, Operand) {
        let (word, within) = self.code.divide(index, at(packing.per_word));
        (word, self.code.multiply(within, i64::from(packing.item_bits).into()))
    }

    /// One of `choices`, by an index that is known to be within them.
    pub(super) fn one_of(&mut self, choices: &[Operand], index: Operand) -> Operand {
        let range = self.code.range(index).meet(Range::below(choices.len()));
        (range.low + 1..=range.high).fold(
            choices[range.low.clamp(0, choices.len() as i64 - 1) as usize],
            |chosen, place| {
                let is_here = self.code.equal(index, place.into());
                self.code.select(is_here, choices[place as usize], chosen)
            },
        )
    }

    /// The index is known to be within the items.
    pub fn item(&mut self, items: &[Symbol], index: Operand) -> Flow<Symbol> {
        if let Some(place) = self.code.simplify(index).constant() {
            return items.get(saturating_usize(place)).cloned().map_or_else(|| self.give_up(), Ok);
        }
        if let Some(values) = items.iter().map(Symbol::known).collect::<Option<Vec<_>>>() {
            return Ok(self.pick(index, values.into_iter().collect()));
        }
        let shape = self.usable(self.common_shape(items))?;
        if let Some(packing) = Packing::of(&shape, items.len()) {
            let words = self.pack_items(&shape, &packing, items, items.len())?;
            let (word, shift) = self.position(&packing, index);
            let word = self.one_of(&words, word);
            let bits = self.code.extract(word, shift, packing.item_bits);
            return Ok(self.unpack_item(&shape, &packing, bits, 0));
        }
        let mut leaves = Vec::new();
        items.iter().try_for_each(|item| self.flatten(&shape, Some(item), &mut leaves))?;
        let count = leaves.len() / items.len();
        let chosen: Vec<Operand> = (0..count)
            .map(|leaf| self.one_of(&leaves[leaf..].iter().step_by(count).copied().collect::<Vec<_>>(), index))
            .collect();
        Ok(self.rebuild(&shape, &mut chosen.into_iter()))
    }

    pub fn with_item(&mut self, mut list: List, index: Operand, value: Symbol) -> Flow<List> {
        if let Some(place) = self.code.simplify(index).constant() {
            Rc::make_mut(&mut list.items)[saturating_usize(place)] = value;
            return Ok(list);
        }
        let count = list.items.len();
        let shape = self.usable(self.common_shape(&list.items).join(self.shape(&value)))?;
        let items = match Packing::of(&shape, count) {
            Some(packing) => self.with_packed_item(&list.items, &shape, &packing, index, value)?,
            None => {
                let replaced = |(place, old): (usize, &Symbol)| {
                    let is_here = self.code.equal(index, at(place));
                    self.select(is_here, &value, old)
                };
                list.items.iter().enumerate().map(replaced).collect::<Flow<_>>()?
            }
        };
        Ok(List { items: Rc::new(items), ..list })
    }

    fn with_packed_item(
        &mut self,
        items: &[Symbol],
        shape: &Shape,
        packing: &Packing,
        index: Operand,
        value: Symbol,
    ) -> Flow<Vec<Symbol>> {
        let mut words = self.pack_items(shape, packing, items, items.len())?;
        let bits = self.pack_items(shape, packing, &[value], 1)?[0];
        let (target, shift) = self.position(packing, index);
        let hole = self.code.shift_up(low_bits(packing.item_bits).into(), shift);
        let filling = self.code.shift_up(bits, shift);
        for (place, word) in words.iter_mut().enumerate() {
            let cleared = self.code.without(*word, hole);
            let is_here = self.code.equal(target, at(place));
            let filled = self.code.or(cleared, filling);
            *word = self.code.select(is_here, filled, *word);
        }
        Ok(self.unpack_items(shape, packing, &words, items.len()))
    }

    /// The item at `index`, or any item if that is outside the list.
    fn item_near(&mut self, items: &[Symbol], index: Operand) -> Flow<Symbol> {
        let index = self.code.clamp(index, Range::below(items.len()));
        self.item(items, index)
    }

    /// A list of `length` items, of at most `capacity`, each made from its place.
    fn built(
        &mut self,
        length: Operand,
        capacity: usize,
        mut item: impl FnMut(&mut Self, usize) -> Flow<Symbol>,
    ) -> Flow<List> {
        let length =
            self.code.assume(length, Range::new(0, if capacity == usize::MAX { i64::MAX } else { capacity as i64 }));
        let capacity = capacity.min(saturating_usize(self.code.range(length).high.max(0)));
        if capacity > self.longest_list {
            return self.unsupported("it builds a list whose length has no small bound");
        }
        let items =
            (0..capacity).map(|place| self.check_budget().and_then(|()| item(self, place))).collect::<Flow<_>>()?;
        Ok(List { items: Rc::new(items), length })
    }

    fn range_list(&mut self, from: Operand, to: Operand) -> Flow<List> {
        let span = self.code.subtract(to, from);
        let length = self.code.max(span, ZERO);
        self.built(length, usize::MAX, |this, place| Ok(this.code.add(from, at(place)).into()))
    }

    fn repeated(&mut self, list: &List, times: Operand) -> Flow<List> {
        if !list.is_fixed() {
            return self.unsupported("it repeats a list whose length varies");
        }
        let times = self.code.guard_within(times, Range::NATURAL);
        let length = self.code.multiply(times, list.length);
        self.built(length, usize::MAX, |_, place| Ok(list.items[place % list.items.len()].clone()))
    }

    pub(super) fn slice_bounds(
        &mut self,
        length: Operand,
        from: &Symbol,
        to: Option<&Symbol>,
    ) -> Flow<(Operand, Operand)> {
        let from = self.number(from)?;
        let to = to.map_or(Ok(length), |to| self.number(to))?;
        for (a, b) in [(ZERO, from), (to, length), (from, to)] {
            let ordered = self.code.less_equal(a, b);
            self.insist(ordered)?;
        }
        Ok((self.code.simplify(from), self.code.simplify(to)))
    }

    fn slice(&mut self, list: &List, from: Operand, to: Operand) -> Flow<List> {
        let length = self.code.subtract(to, from);
        self.built(length, list.items.len(), |this, place| {
            let index = this.code.add(from, at(place));
            this.item_near(&list.items, index)
        })
    }

    pub fn with_slice(&mut self, list: List, from: &Symbol, to: Option<&Symbol>, middle: List) -> Flow<List> {
        let (from, to) = self.slice_bounds(list.length, from, to)?;
        let length = self.code.subtract(to, from);
        let fits = self.code.equal(length, middle.length);
        self.insist(fits)?;
        self.built(list.length, list.items.len(), |this, place| {
            let after_start = this.code.less_equal(from, at(place));
            let before_end = this.code.less(at(place), to);
            let inside = this.code.both(after_start, before_end);
            let old = this.item(&list.items, at(place))?;
            if inside == ZERO || middle.items.is_empty() {
                return Ok(old);
            }
            let index = this.code.subtract(at(place), from);
            let new = this.item_near(&middle.items, index)?;
            this.select(inside, &new, &old)
        })
    }

    pub(super) fn concat(&mut self, first: &List, second: &List) -> Flow<List> {
        let length = self.code.add(first.length, second.length);
        self.built(length, first.items.len() + second.items.len(), |this, place| {
            let in_first = this.code.less(at(place), first.length);
            let index = this.code.subtract(at(place), first.length);
            let own = first.items.get(place);
            match own {
                Some(own) if in_first == ONE || second.items.is_empty() => Ok(own.clone()),
                Some(own) => this.item_near(&second.items, index).and_then(|other| this.select(in_first, own, &other)),
                None => this.item_near(&second.items, index),
            }
        })
    }

    fn reversed(&mut self, list: &List) -> Flow<List> {
        let last = self.code.subtract(list.length, ONE);
        self.built(list.length, list.items.len(), |this, place| {
            let index = this.code.subtract(last, at(place));
            this.item_near(&list.items, index)
        })
    }

    /// An insertion network, whose comparisons don't depend on the items.
    fn sorted(&mut self, list: List) -> Flow<List> {
        let mut items = list.items.to_vec();
        for newest in 1..items.len() {
            let present = self.code.less(at(newest), list.length);
            for place in (0..newest).rev() {
                let pair = [items[place].clone(), items[place + 1].clone()];
                let low = self.operation(Op::Min, &pair)?;
                let high = self.operation(Op::Max, &pair)?;
                items[place] = self.select(present, &low, &pair[0])?;
                items[place + 1] = self.select(present, &high, &pair[1])?;
            }
        }
        Ok(List { items: Rc::new(items), ..list })
    }

    /// Whether the list has the item, and where it first does.
    fn find(&mut self, list: &List, sought: &Symbol) -> Flow<(Operand, Operand)> {
        let mut found = ZERO;
        let mut first = ZERO;
        for (place, item) in list.items.iter().enumerate().rev() {
            self.check_budget()?;
            let present = self.code.less(at(place), list.length);
            let same = self.equal(item, sought)?;
            let is_here = self.code.both(present, same);
            found = self.code.either(found, is_here);
            first = self.code.select(is_here, at(place), first);
        }
        Ok((found, first))
    }

    fn place_of_extreme(&mut self, list: &List, op: Op) -> Flow<Symbol> {
        let mut first = self.checked_index(list, ZERO)?;
        let mut best = list.items[0].clone();
        for (place, item) in list.items.iter().enumerate().skip(1) {
            let beats = if op == Op::ArgMin { self.less(item, &best)? } else { self.less(&best, item)? };
            let present = self.code.less(at(place), list.length);
            let is_better = self.code.both(present, beats);
            first = self.code.select(is_better, at(place), first);
            best = self.select(is_better, item, &best)?;
        }
        Ok(first.into())
    }

    fn columns(&mut self, rows: &[Symbol], assemble: fn(Vec<Symbol>) -> Symbol) -> Flow<List> {
        let rows = rows.iter().map(|row| self.as_list(row)).collect::<Flow<Vec<_>>>()?;
        let Some(&List { length, .. }) = rows.first() else { return Ok(List::of(Vec::new())) };
        for row in &rows {
            let same = self.code.equal(row.length, length);
            self.insist(same)?;
        }
        let capacity = rows.iter().map(|row| row.items.len()).fold(usize::MAX, usize::min);
        self.built(length, capacity, |this, place| {
            rows.iter().map(|row| this.item(&row.items, at(place))).collect::<Flow<_>>().map(assemble)
        })
    }

    pub fn insist_distinct(&mut self, items: &Symbol) -> Flow<()> {
        let Symbol::List(list) = items else {
            let distinct = self.map_options("distinct", items, &|list| {
                Ok((Value::set(list.parts().iter().cloned()).length() == list.length()).into())
            })?;
            return self.number(&distinct).and_then(|distinct| self.insist(distinct));
        };
        let mut repeats = ZERO;
        for (place, item) in list.items.iter().enumerate() {
            self.check_budget()?;
            let present = self.code.less((place as i64).into(), list.length);
            for earlier in &list.items[..place] {
                let same = self.equal(earlier, item)?;
                let is_repeat = self.code.both(present, same);
                repeats = self.code.either(repeats, is_repeat);
            }
        }
        let distinct = self.code.not(repeats);
        self.insist(distinct)
    }
}
