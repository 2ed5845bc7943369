//! What is known of a number: the least and greatest that it can be.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const ANY: Range = Range { low: i64::MIN, high: i64::MAX };
    pub const BOOL: Range = Range { low: 0, high: 1 };
    pub const NATURAL: Range = Range { low: 0, high: i64::MAX };

    pub fn new(low: i64, high: i64) -> Range {
        Range { low, high }
    }

    pub fn only(value: i64) -> Range {
        Range { low: value, high: value }
    }

    /// The positions of `count` things.
    pub fn below(count: usize) -> Range {
        Range { low: 0, high: count as i64 - 1 }
    }

    /// The words whose set bits lie among the lowest `count`.
    pub fn of_bits(count: u32) -> Range {
        if count >= 64 { Range::ANY } else { Range { low: 0, high: low_bits(count) } }
    }

    /// The range of exact results, cut to what fits, and whether all of them fit.
    pub fn spanning(results: &[i128]) -> (Range, bool) {
        let low = results.iter().copied().fold(i128::MAX, i128::min);
        let high = results.iter().copied().fold(i128::MIN, i128::max);
        let cut = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into());
        (Range::new(cut(low) as i64, cut(high) as i64), cut(low) == low && cut(high) == high)
    }

    pub fn ends(self) -> [i128; 2] {
        [self.low.into(), self.high.into()]
    }

    pub fn is_empty(self) -> bool {
        self.high < self.low
    }

    pub fn count(self) -> u128 {
        if self.is_empty() { 0 } else { u128::from(self.high.abs_diff(self.low)) + 1 }
    }

    /// Bits needed to store a distance from `low`.
    pub fn bits(self) -> u32 {
        64 - self.high.abs_diff(self.low).leading_zeros()
    }

    pub fn within(self, outer: Range) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn hull(self, other: Range) -> Range {
        match () {
            _ if self.is_empty() => other,
            _ if other.is_empty() => self,
            _ => Range { low: self.low.min(other.low), high: self.high.max(other.high) },
        }
    }

    pub fn meet(self, other: Range) -> Range {
        Range { low: self.low.max(other.low), high: self.high.min(other.high) }
    }
}

pub fn low_bits(count: u32) -> i64 {
    u64::MAX.unbounded_shr(64 - count.min(64)) as i64
}
