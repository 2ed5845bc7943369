//! A set of the numbers below 64, such as digits or cells, as the bits of a word. The empty set of any type is one.

use super::{Op, Value};
use crate::base::usage::Technique;

#[derive(Clone, Copy, Default)]
pub struct SmallSet(pub(super) u64);

impl SmallSet {
    pub const MOST: usize = u64::BITS as usize;

    /// Gives `None` if any value is not such a number.
    #[inline]
    pub fn of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<SmallSet> {
        values.into_iter().try_fold(SmallSet::default(), SmallSet::with)
    }

    #[inline]
    pub fn with(self, value: &Value) -> Option<SmallSet> {
        bit(value).filter(|_| Technique::SmallSets.is_on()).map(|bit| SmallSet(self.0 | bit))
    }

    #[inline]
    pub fn without(self, value: &Value) -> SmallSet {
        bit(value).map_or(self, |bit| SmallSet(self.0 & !bit))
    }

    #[inline]
    pub fn has(self, value: &Value) -> bool {
        bit(value).is_some_and(|bit| self.0 & bit != 0)
    }

    /// Gives `None` unless the operation is the union, the intersection or the difference.
    #[inline]
    pub fn combined(self, op: Op, SmallSet(other): SmallSet) -> Option<SmallSet> {
        Technique::SmallSets.note_on_thread();
        match op {
            Op::Union => Some(SmallSet(self.0 | other)),
            Op::Intersection => Some(SmallSet(self.0 & other)),
            Op::Difference => Some(SmallSet(self.0 & !other)),
            _ => None,
        }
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

    pub fn greatest(self) -> Option<Value> {
        self.0.checked_ilog2().map(|member| Value::Int(member.into()))
    }
}

#[inline(always)]
fn bit(value: &Value) -> Option<u64> {
    value.position().filter(|&place| place < SmallSet::MOST).map(|place| 1 << place)
}
