//! A tuple of two to four small integers, such as a cell or an entry of a priority queue, in one word.

use super::Value;
use crate::base::usage::Technique;
use std::mem::ManuallyDrop;
use std::ops::{Deref, RangeInclusive};

const LONGEST: usize = 4;

/// The lowest two bits are the length less one. The parts share the others, the first in the highest. Each is raised so as not
/// to be negative, so that tuples of one length have the order of their words.
#[derive(Clone, Copy)]
pub struct SmallTuple(pub(super) u64);

/// Where a part lies in the word.
pub struct BitField {
    pub shift: u32,
    pub mask: i64,
    /// What is added to the part.
    pub bias: i64,
}

impl SmallTuple {
    pub const LENGTHS: RangeInclusive<usize> = 2..=LONGEST;
    pub const LENGTH_MASK: u64 = 3;

    #[inline(always)]
    pub fn field(length: usize, place: usize) -> BitField {
        let bits = [62, 31, 20, 15][length - 1];
        BitField { shift: 2 + bits * (length - 1 - place) as u32, mask: (1 << bits) - 1, bias: 1 << (bits - 1) }
    }

    #[inline(always)]
    pub fn of(parts: &[Value]) -> Option<SmallTuple> {
        match parts {
            _ if !Technique::SmallTuples.is_on() => None,
            [a, b] => SmallTuple::packed([a, b]),
            [a, b, c] => SmallTuple::packed([a, b, c]),
            [a, b, c, d] => SmallTuple::packed([a, b, c, d]),
            _ => None,
        }
    }

    #[inline(always)]
    fn packed<const LENGTH: usize>(parts: [&Value; LENGTH]) -> Option<SmallTuple> {
        let mut word = LENGTH as u64 - 1;
        for (place, part) in parts.into_iter().enumerate() {
            let BitField { shift, mask, bias } = SmallTuple::field(LENGTH, place);
            let raised = Some(part.small()?.wrapping_add(bias)).filter(|raised| (0..=mask).contains(raised))?;
            word |= (raised as u64) << shift;
        }
        Some(SmallTuple(word))
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        (self.0 & SmallTuple::LENGTH_MASK) as usize + 1
    }

    #[inline(always)]
    pub fn part(self, place: usize) -> Option<Value> {
        let field = (place < self.length()).then(|| SmallTuple::field(self.length(), place))?;
        Some(Value::Int(((self.0 >> field.shift) as i64 & field.mask) - field.bias))
    }

    #[inline]
    pub fn parts(self) -> Parts<'static> {
        let numbers = std::array::from_fn(|place| self.part(place).unwrap_or(Value::Int(0)));
        Parts::Unpacked(ManuallyDrop::new(numbers), self.length())
    }
}

/// The parts of a tuple or the items of a list, as a slice.
pub enum Parts<'v> {
    Lent(&'v [Value]),
    /// The first so many of these numbers, which need no dropping.
    Unpacked(ManuallyDrop<[Value; LONGEST]>, usize),
}

impl Deref for Parts<'_> {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        match self {
            Parts::Lent(parts) => parts,
            Parts::Unpacked(numbers, length) => &numbers[..*length],
        }
    }
}

impl<'p> IntoIterator for &'p Parts<'_> {
    type Item = &'p Value;
    type IntoIter = std::slice::Iter<'p, Value>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
