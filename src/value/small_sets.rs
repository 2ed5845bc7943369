//! Sets of the numbers below 64, such as digits and cells, which are worked on as the bits of a word.

use super::{Op, Value};

#[derive(Clone, Copy)]
pub struct Bits(pub u64);

impl Bits {
    pub const MOST: usize = u64::BITS as usize;

    /// Gives `None` if any value is not such a number.
    #[inline]
    pub fn of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<Bits> {
        values.into_iter().try_fold(0, |word, value| Some(word | bit(value)?)).map(Bits)
    }

    #[inline]
    pub fn has(self, value: &Value) -> bool {
        bit(value).is_some_and(|bit| self.0 & bit != 0)
    }

    /// The union, the intersection or the difference.
    #[inline]
    pub fn combined(self, op: Op, Bits(other): Bits) -> Bits {
        Bits(match op {
            Op::Union => self.0 | other,
            Op::Intersection => self.0 & other,
            _ => self.0 & !other,
        })
    }

    /// From the least.
    #[inline]
    pub fn members(self) -> impl ExactSizeIterator<Item = Value> {
        let mut rest = self.0;
        (0..self.0.count_ones()).map(move |_| {
            let least = rest.trailing_zeros();
            rest &= rest - 1;
            Value::Int(least.into())
        })
    }
}

#[inline(always)]
fn bit(value: &Value) -> Option<u64> {
    value.position().filter(|&place| place < Bits::MOST).map(|place| 1 << place)
}
