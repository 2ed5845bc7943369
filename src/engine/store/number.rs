//! The numbers in which odds are worked out.

use dashu_base::Gcd;
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::ops::{Add, Div, Mul, Neg};

/// The least one.
pub fn common_multiple(a: &UBig, b: &UBig) -> UBig {
    a / a.gcd(b) * b
}

#[derive(Clone, Copy, Default)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    /// What the number would be if no term of it were negative.
    pub size: f64,
}

/// An exact ratio, or a float with a bound on its error. The default is zero.
pub trait Number:
    Clone + Default + Send + Sync + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    const IS_EXACT: bool;

    fn fraction(numerator: i64, denominator: i64) -> Self;
    fn from_ratio(ratio: &RBig) -> Self;
    fn approximately(&self) -> f64;
    /// Whether it is zero for certain.
    fn is_nothing(&self) -> bool;
    /// Whether it is greater by more than a few roundings could explain.
    fn exceeds(&self, other: &Self) -> bool;
    /// Whether the two may stand for the same number.
    fn may_equal(&self, other: &Self) -> bool;
    fn greater(self, other: Self) -> Self;

    /// Forgets the error so far, for an algorithm that has a bound of its own.
    fn settled(self) -> Self {
        self
    }

    /// Adds the error of this many roundings of each of its terms.
    fn blurred(self, _roundings: usize) -> Self {
        self
    }

    /// Plain floats that it lies between, unless it is exact, or too large or small for those.
    fn interval(&self) -> Option<Interval> {
        None
    }

    /// The reverse.
    fn within(_: Interval) -> Option<Self> {
        None
    }

    fn whole(number: i64) -> Self {
        Self::fraction(number, 1)
    }

    #[inline]
    fn add_product(&mut self, a: &Self, b: &Self) {
        *self = std::mem::take(self) + a.clone() * b.clone();
    }
}

impl Number for RBig {
    const IS_EXACT: bool = true;

    fn fraction(numerator: i64, denominator: i64) -> RBig {
        RBig::from_parts_signed(numerator.into(), denominator.into())
    }

    fn from_ratio(ratio: &RBig) -> RBig {
        ratio.clone()
    }

    fn approximately(&self) -> f64 {
        self.to_f64_fast()
    }

    fn is_nothing(&self) -> bool {
        self.is_zero()
    }

    fn exceeds(&self, other: &RBig) -> bool {
        self > other
    }

    fn may_equal(&self, other: &RBig) -> bool {
        self == other
    }

    fn greater(self, other: RBig) -> RBig {
        self.max(other)
    }
}
