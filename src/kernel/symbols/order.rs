//! Whether two symbols are equal, and which comes first.

use super::shape::{Packing, Shape};
use super::symbol::{List, Symbol};
use super::{Calculator, Flow, Stop};
use crate::base::usage::Technique;
use crate::kernel::build::Range;
use crate::kernel::form::{Code, Operand, ZERO};
use crate::value::{Op, Value};

type WordPairs = Vec<(Operand, Operand)>;

impl Calculator<'_> {
    /// What two values are compared by: the parts of a tuple, the items of a list, or those of the list behind either.
    fn sequences_of(&mut self, a: &Symbol, b: &Symbol) -> Flow<(List, List)> {
        let mut sequence = |symbol: &Symbol| match (a, b) {
            (Symbol::Dressed(dress, _), _) | (_, Symbol::Dressed(dress, _)) => self.undressed(dress, symbol),
            _ if symbol.is_tuple() => self.as_tuple(symbol).map(|parts| List::of(parts.to_vec())),
            _ => self.as_list(symbol),
        };
        Ok((sequence(a)?, sequence(b)?))
    }

    /// The indices of two picks among the same options, if those are in order, so that they compare as the picks do.
    fn indices_of(a: &Symbol, b: &Symbol) -> Option<(Operand, Operand)> {
        let (Symbol::Pick(a, options), Symbol::Pick(b, others)) = (a, b) else { return None };
        (options == others && options.is_sorted_by(|a, b| a < b)).then_some((*a, *b))
    }

    pub(super) fn equal(&mut self, a: &Symbol, b: &Symbol) -> Flow<Operand> {
        if a.is_number() && b.is_number() {
            let a = self.number(a)?;
            let b = self.number(b)?;
            return Ok(self.code.equal(a, b));
        }
        if let Some((a, b)) = Self::indices_of(a, b) {
            return Ok(self.code.equal(a, b));
        }
        if a.is_set() {
            return self.set_operation(Op::Equal, &[a.clone(), b.clone()]).and_then(|same| self.number(&same));
        }
        if a.example().is_some() && b.example().is_some() {
            let same = self.by_table(Op::Equal, &[a.clone(), b.clone()]);
            if !matches!(same, Err(Stop::Unsupported(_))) {
                return self.number(&same?);
            }
        }
        let (a, b) = self.sequences_of(a, b)?;
        let mut same = self.code.equal(a.length, b.length);
        if let Some((_, words)) = self.in_words(&a, &b)? {
            for (a, b) in words {
                let alike = self.code.equal(a, b);
                same = self.code.both(same, alike);
            }
            return Ok(same);
        }
        for (place, (x, y)) in a.items.iter().zip(b.items.iter()).enumerate() {
            let past = self.code.less_equal(a.length, (place as i64).into());
            let alike = self.equal(x, y)?;
            let fine = self.code.either(past, alike);
            same = self.code.both(same, fine);
        }
        Ok(same)
    }

    pub(super) fn less(&mut self, a: &Symbol, b: &Symbol) -> Flow<Operand> {
        if a.is_number() && b.is_number() {
            let a = self.number(a)?;
            let b = self.number(b)?;
            return Ok(self.code.less(a, b));
        }
        if let Some((a, b)) = Self::indices_of(a, b) {
            return Ok(self.code.less(a, b));
        }
        if a.example().is_some_and(Value::is_text) && b.example().is_some() {
            return self.by_table(Op::Less, &[a.clone(), b.clone()]).and_then(|less| self.number(&less));
        }
        let (a, b) = self.sequences_of(a, b)?;
        if let Some(less) = self.less_by_words(&a, &b)? {
            return Ok(less);
        }
        let shorter = self.code.less(a.length, b.length);
        let shared = self.code.min(a.length, b.length);
        let mut less = shorter;
        for (place, (x, y)) in a.items.iter().zip(b.items.iter()).enumerate().rev() {
            let tie = self.equal(x, y)?;
            let here = self.less(x, y)?;
            let present = self.code.less((place as i64).into(), shared);
            let decided = self.code.select(tie, less, here);
            less = self.code.select(present, decided, shorter);
        }
        Ok(less)
    }

    /// The words of two lists of one length of small numbers, in pairs. They are packed as `select` packs them, so a `min` does that once.
    fn in_words(&mut self, a: &List, b: &List) -> Flow<Option<(Packing, WordPairs)>> {
        let count = a.items.len();
        if !(a.is_fixed() && b.is_fixed() && count == b.items.len()) {
            return Ok(None);
        }
        let item = self.common_shape(&a.items).join(self.common_shape(&b.items));
        let (Shape::Number(_), Some(packing)) = (&item, Packing::of(&item, count)) else { return Ok(None) };
        if !self.code.takes(Technique::WordOrder) {
            return Ok(None);
        }
        let first = self.pack_items(&item, &packing, &a.items, count)?;
        let second = self.pack_items(&item, &packing, &b.items, count)?;
        Ok(Some((packing, first.into_iter().zip(second).collect())))
    }

    /// The lowest bit in which two words differ is in the item that decides.
    fn less_by_words(&mut self, a: &List, b: &List) -> Flow<Option<Operand>> {
        let Some((packing, words)) = self.in_words(a, b)? else { return Ok(None) };
        let code = &mut self.code;
        let mut less = ZERO;
        for (a, b) in words.into_iter().rev() {
            let difference = code.xor(a, b);
            let never_zero = code.or(difference, i64::MIN.into());
            let bit = code.count_bits(Code::TrailingZeros, never_zero);
            let bit = code.assume(bit, Range::below(64));
            let (_, within_item) = code.divide(bit, i64::from(packing.item_bits).into());
            let shift = code.subtract(bit, within_item);
            let shift = code.assume(shift, Range::below(64));
            let [a, b] = [a, b].map(|word| code.extract(word, shift, packing.item_bits));
            let here = code.less(a, b);
            let differs = code.not_equal(difference, ZERO);
            less = code.select(differs, here, less);
        }
        Ok(Some(less))
    }
}
