//! Goes through a range, a list or a set with a cursor.

use super::symbol::{RankedSet, Set, Symbol};
use super::universe::Universe;
use super::{Calculator, Flow};
use crate::base::sizes::saturating_usize;
use crate::kernel::build::Range;
use crate::kernel::form::{Code, ONE, Operand, ZERO};
use crate::value::{Op, Value};

/// What a `for` or a choice goes through, as the cursors `from..to`.
pub struct Sequence {
    pub from: Operand,
    pub to: Operand,
    source: Source,
}

enum Source {
    /// The cursor is the item.
    Numbers,
    Items(Symbol),
    /// The cursor is the item, or with a universe its rank, if the set has it.
    Members(Set, Option<Universe>),
}

impl Sequence {
    pub fn numbers(from: Operand, to: Operand) -> Sequence {
        Sequence { from, to, source: Source::Numbers }
    }

    pub fn is_numbers(&self) -> bool {
        matches!(self.source, Source::Numbers)
    }

    /// The list that it goes through, if it is one.
    pub fn items(&self) -> Option<&Symbol> {
        if let Source::Items(list) = &self.source { Some(list) } else { None }
    }

    pub fn count(&self) -> Option<usize> {
        let count = self.to.constant()?.checked_sub(self.from.constant()?)?;
        (!matches!(self.source, Source::Members(..))).then_some(saturating_usize(count.max(0)))
    }

    /// A set in one word is walked by taking out its lowest bit.
    fn single_word(&self) -> Option<(Operand, Range)> {
        match &self.source {
            Source::Members(Set { window, words }, _) if words.len() == 1 => Some((words[0], *window)),
            _ => None,
        }
    }
}

impl Calculator<'_> {
    pub fn sequence_of_symbol(&mut self, values: Symbol) -> Flow<Sequence> {
        let members = |set: Set, universe: Option<Universe>| Sequence {
            from: set.window.low.into(),
            to: (set.window.high + 1).into(),
            source: Source::Members(set, universe),
        };
        let list = match values {
            // No cursor lies past the greatest number, so a set that may have it becomes a list.
            Symbol::Set(set) if set.window.high < i64::MAX => return Ok(members(set, None)),
            Symbol::RankedSet(RankedSet { universe, ranks }) => return Ok(members(ranks, Some(universe))),
            // Only ranks are read of it, so its order needn't be that of the values.
            Symbol::Sublist(list) => return Ok(members(self.places_of(&list), Some(Universe::Listed(list.items)))),
            Symbol::Known(Value::Object(_)) => return self.unsupported("it walks the runs of a model"),
            Symbol::List(_) => values,
            other => self.operation(Op::ToList, &[other])?,
        };
        let length = self.operation(Op::Length, std::slice::from_ref(&list))?;
        Ok(Sequence { from: ZERO, to: self.number(&length)?, source: Source::Items(list) })
    }

    /// Goes through part of a list where it lies. Gives up if the slice doesn't fit.
    pub fn sequence_of_slice(&mut self, list: Symbol, from: &Symbol, to: Option<&Symbol>) -> Flow<Sequence> {
        let length = self.operation(Op::Length, std::slice::from_ref(&list))?;
        let length = self.number(&length)?;
        let (from, to) = self.slice_bounds(length, from, to)?;
        Ok(Sequence { from, to, source: Source::Items(list) })
    }

    pub fn count_of(&mut self, sequence: &Sequence) -> Flow<Operand> {
        if let Source::Members(set, _) = &sequence.source {
            return self.operation(Op::Length, &[Symbol::Set(set.clone())]).and_then(|count| self.number(&count));
        }
        let span = self.code.subtract(sequence.to, sequence.from);
        Ok(self.code.max(span, ZERO))
    }

    /// The item at a cursor before the end, and whether it is really there.
    pub fn item_at(&mut self, sequence: &Sequence, cursor: Operand) -> Flow<(Symbol, Operand)> {
        Ok(match &sequence.source {
            Source::Numbers => (cursor.into(), ONE),
            Source::Members(set, _) => (self.member(sequence, cursor), self.has(set, cursor)),
            Source::Items(list) => (self.operation(Op::Index, &[list.clone(), cursor.into()])?, ONE),
        })
    }

    /// The first cursor of a real loop, and the range of them all.
    pub fn first_cursor(&self, sequence: &Sequence) -> (Operand, Range) {
        if let Some((word, window)) = sequence.single_word() {
            return (word, Range::of_bits(window.count() as u32));
        }
        let first = self.code.range(sequence.from);
        (sequence.from, Range::new(first.low, first.high.max(self.code.range(sequence.to).high)))
    }

    pub fn has_more(&mut self, sequence: &Sequence, cursor: Operand) -> Operand {
        if sequence.single_word().is_some() {
            self.code.not_equal(cursor, ZERO)
        } else {
            self.code.less(cursor, sequence.to)
        }
    }

    pub fn next_cursor(&mut self, sequence: &Sequence, cursor: Operand) -> Operand {
        if sequence.single_word().is_none() {
            return self.code.add(cursor, ONE);
        }
        let below = self.code.compute(Code::Subtract, &[cursor, ONE], Range::ANY);
        self.code.and(cursor, below)
    }

    pub fn current_item(&mut self, sequence: &Sequence, cursor: Operand) -> Flow<(Symbol, Operand)> {
        let Some((_, window)) = sequence.single_word() else { return self.item_at(sequence, cursor) };
        let bit = self.code.count_bits(Code::TrailingZeros, cursor);
        let bit = self.code.assume(bit, Range::below(window.count() as usize));
        let number = self.code.add(bit, window.low.into());
        Ok((self.member(sequence, number), ONE))
    }

    fn member(&mut self, sequence: &Sequence, number: Operand) -> Symbol {
        if let Source::Members(_, Some(universe)) = &sequence.source {
            self.unranked(universe, number)
        } else {
            number.into()
        }
    }
}
