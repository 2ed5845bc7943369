//! Known sets of numbers or of tuples of them as a table of bits, so that `x in sets[k]` is one load.

use super::symbol::Symbol;
use super::table::Numbers;
use super::universe::{box_around, coordinates, strides};
use super::{Calculator, Flow, Stop};
use crate::base::usage::Technique;
use crate::kernel::build::Range;
use crate::kernel::form::{Operand, ZERO};
use crate::value::Value;

/// The most bits of one table, and the most for each member.
const MOST_BITS: u128 = 1 << 28;
const BITS_FOR_A_MEMBER: u128 = 4096;

/// A bit for each place in a box, whose first range is that of the sets' numbers.
pub struct SetTable {
    ranges: Vec<Range>,
    words: Numbers,
}

impl SetTable {
    fn of(sets: &[Value]) -> Option<SetTable> {
        let ranges: Vec<Range> = std::iter::once(Range::below(sets.len())).chain(box_around(sets)?).collect();
        let bits = ranges.iter().try_fold(1u128, |size, range| size.checked_mul(range.count()))?;
        let members: u128 = sets.iter().map(|set| set.length() as u128).sum();
        if ranges.len() < 2 || bits > MOST_BITS.min(members * BITS_FOR_A_MEMBER) {
            return None;
        }
        let strides = strides(&ranges);
        let mut words = vec![0; bits.div_ceil(64) as usize];
        for (set, number) in sets.iter().zip(0..) {
            for (member, ()) in set.members().unordered() {
                let parts = coordinates(member);
                let digits = std::iter::once(number).chain(parts.iter().filter_map(Value::small));
                let bit: i64 = digits.zip(&strides).map(|(digit, (range, stride))| (digit - range.low) * stride).sum();
                words[bit as usize / 64] |= 1 << (bit % 64);
            }
        }
        Some(SetTable { ranges, words: words.into() })
    }

    pub fn words(&self) -> usize {
        self.words.cells.len()
    }
}

impl Calculator<'_> {
    /// Whether a known or picked set has a value. Gives `None` if it has no table.
    pub(super) fn has_by_table(&mut self, set: &Symbol, sought: &Symbol) -> Flow<Option<Operand>> {
        let (index, whole) = match set {
            Symbol::Known(set) if set.is_set() => (ZERO, set.clone()),
            Symbol::Pick(index, sets) => (*index, Value::List(sets.clone())),
            _ => return Ok(None),
        };
        let parts = if sought.is_number() { Some(vec![self.number(sought)?]) } else { self.numbers_of_tuple(sought)? };
        let Some(parts) = parts else { return Ok(None) };
        let sets = if let Value::List(sets) = &whole { sets } else { std::slice::from_ref(&whole) };
        let table = self.allowance.set_table(&whole, || SetTable::of(sets));
        self.evaluator.watch.check().map_err(Stop::Failed)?;
        let Some(table) = table.filter(|_| self.code.takes(Technique::TableOfSets)) else { return Ok(None) };
        let (bit, inside) = self.rank_in_box(&[&[index][..], &parts].concat(), &table.ranges);
        let (place, shift) = self.code.divide(bit, 64.into());
        let word = self.look_up(&table.words, place);
        let is_set = self.code.extract(word, shift, 1);
        Ok(Some(self.code.both(inside, is_set)))
    }
}
