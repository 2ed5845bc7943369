//! Floats that neither overflow nor underflow, with a running error bound.
//!
//! Beside its value, a number has a *size*, which is what the value would be if no term had been
//! negative, and a bound on its error, to which each operation adds its rounding. Where terms cancel,
//! the value shrinks and the error doesn't, which shows. All three are scaled by one power of two, so
//! that the size stays far from the ends of a float's range.

use super::number::{Interval, Number};
use dashu_base::BitTest;
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::ops::{Add, Div, Mul, Neg};

/// The most that one rounding changes a number by, as a part of it.
const ROUNDING: f64 = f64::EPSILON / 2.0;
/// A difference of less than this part of the sizes is put down to rounding.
const TOLERANCE: f64 = 5e-14;
/// The relative error that an answer may have.
const ACCURACY: f64 = 4e-9;
/// This part of a sum's size covers any term that is lost in scaling.
const LOST_TERMS: f64 = 1e-100;

const UNIT_BITS: i64 = 256;
/// 2^256, and its inverse. A size that isn't zero lies between them.
const UNIT: f64 = f64::from_bits((1023 + UNIT_BITS as u64) << 52);
const INVERSE_UNIT: f64 = 1.0 / UNIT;

#[derive(Clone, Copy, Debug, Default)]
pub struct TrackedFloat {
    value: f64,
    size: f64,
    error: f64,
    /// The others are to be multiplied by this power of `UNIT`.
    units: i64,
}

impl TrackedFloat {
    /// Whether it has the digits that are promised of an answer.
    pub fn is_accurate(&self) -> bool {
        self.error <= ACCURACY * self.value.abs()
    }

    /// As the weight of a record.
    #[inline]
    pub(in crate::engine) fn to_words(self) -> [u64; 4] {
        [self.value.to_bits(), self.size.to_bits(), self.error.to_bits(), self.units as u64]
    }

    #[inline]
    pub(in crate::engine) fn from_words(words: &[u64]) -> TrackedFloat {
        let float = |place: usize| f64::from_bits(words[place]);
        TrackedFloat { value: float(0), size: float(1), error: float(2), units: words[3] as i64 }
    }

    pub(in crate::engine) fn is_positive(&self) -> bool {
        self.value > 0.0
    }

    /// `part` of its size, as a number with no past.
    pub(in crate::engine) fn part_of_size(&self, part: f64) -> TrackedFloat {
        TrackedFloat::plain(part * self.size, self.units)
    }

    /// The most by which it may exceed `other`, beyond the error of that one, and with the tolerance of both.
    pub(in crate::engine) fn lead_at_most(self, other: TrackedFloat) -> TrackedFloat {
        let (a, b) = aligned(self, other);
        TrackedFloat::plain((a.value - b.value) + (a.error - b.error) + TOLERANCE * (a.size + b.size), a.units)
    }

    /// With `doubt` added to its error.
    pub(in crate::engine) fn widened(self, doubt: TrackedFloat) -> TrackedFloat {
        self + TrackedFloat { value: 0.0, error: doubt.value.abs(), ..doubt }
    }

    fn plain(value: f64, units: i64) -> TrackedFloat {
        TrackedFloat { value, size: value.abs(), error: 0.0, units }.in_range()
    }

    fn scaled(self, factor: f64, units: i64) -> TrackedFloat {
        TrackedFloat { value: self.value * factor, size: self.size * factor, error: self.error * factor, units }
    }

    #[inline]
    fn in_range(mut self) -> TrackedFloat {
        while self.size > UNIT {
            self = self.scaled(INVERSE_UNIT, self.units + 1);
        }
        while self.size < INVERSE_UNIT && self.size > 0.0 {
            self = self.scaled(UNIT, self.units - 1);
        }
        self
    }

    /// The same number, or what is left of it, at a scale that is no finer.
    fn in_units(self, units: i64) -> TrackedFloat {
        self.scaled(INVERSE_UNIT.powi((units - self.units).min(8) as i32), units)
    }
}

#[inline]
fn aligned(a: TrackedFloat, b: TrackedFloat) -> (TrackedFloat, TrackedFloat) {
    if a.units == b.units {
        (a, b)
    } else if a.is_nothing() {
        (TrackedFloat { units: b.units, ..a }, b)
    } else if b.is_nothing() {
        (a, TrackedFloat { units: a.units, ..b })
    } else {
        let units = a.units.max(b.units);
        (a.in_units(units), b.in_units(units))
    }
}

impl Add for TrackedFloat {
    type Output = TrackedFloat;

    #[inline]
    fn add(self, other: TrackedFloat) -> TrackedFloat {
        if self.is_nothing() {
            return other;
        }
        if other.is_nothing() {
            return self;
        }
        let (a, b) = aligned(self, other);
        let value = a.value + b.value;
        let size = a.size + b.size;
        let error = a.error + b.error + ROUNDING * value.abs() + LOST_TERMS * size;
        TrackedFloat { value, size, error, units: a.units }.in_range()
    }
}

impl Mul for TrackedFloat {
    type Output = TrackedFloat;

    #[inline]
    fn mul(self, other: TrackedFloat) -> TrackedFloat {
        let value = self.value * other.value;
        let inherited = self.error * (other.value.abs() + other.error) + other.error * self.value.abs();
        let error = inherited + ROUNDING * value.abs();
        TrackedFloat { value, size: self.size * other.size, error, units: self.units + other.units }.in_range()
    }
}

/// Only by a chance that is positive and settled.
impl Div for TrackedFloat {
    type Output = TrackedFloat;

    #[inline]
    fn div(self, chance: TrackedFloat) -> TrackedFloat {
        let value = self.value / chance.value;
        let error = self.error / chance.value + ROUNDING * value.abs();
        TrackedFloat { value, size: self.size / chance.value, error, units: self.units - chance.units }.in_range()
    }
}

impl Neg for TrackedFloat {
    type Output = TrackedFloat;

    fn neg(self) -> TrackedFloat {
        TrackedFloat { value: -self.value, ..self }
    }
}

impl Number for TrackedFloat {
    const IS_EXACT: bool = false;

    #[inline]
    fn fraction(numerator: i64, denominator: i64) -> TrackedFloat {
        let value = numerator as f64 / denominator as f64;
        let is_long = |number: i64| number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS;
        let roundings = u8::from(is_long(numerator)) + u8::from(is_long(denominator)) + u8::from(denominator != 1);
        TrackedFloat { value, size: value.abs(), error: f64::from(roundings) * ROUNDING * value.abs(), units: 0 }
    }

    fn from_ratio(ratio: &RBig) -> TrackedFloat {
        let units = (ratio.numerator().bit_len() as i64 - ratio.denominator().bit_len() as i64) / UNIT_BITS;
        let scale = RBig::from(UBig::ONE << (units * UNIT_BITS).unsigned_abs() as usize);
        let scaled = if units < 0 { ratio * scale } else { ratio / scale };
        TrackedFloat::plain(scaled.to_f64().value(), units).blurred(1)
    }

    /// The nearest float, which may be zero or infinite.
    fn approximately(&self) -> f64 {
        let factor = if self.units < 0 { INVERSE_UNIT } else { UNIT };
        (0..self.units.abs().min(8)).fold(self.value, |value, _| value * factor)
    }

    #[inline]
    fn is_nothing(&self) -> bool {
        self.size == 0.0
    }

    fn exceeds(&self, other: &TrackedFloat) -> bool {
        let (a, b) = aligned(*self, *other);
        a.value - b.value > TOLERANCE * (a.size + b.size)
    }

    fn may_equal(&self, other: &TrackedFloat) -> bool {
        let (a, b) = aligned(*self, *other);
        (a.value - b.value).abs() <= a.error + b.error
    }

    /// The one that seems less may be the greater in truth, which the error then allows for.
    fn greater(self, other: TrackedFloat) -> TrackedFloat {
        let (a, b) = aligned(self, other);
        let (unscaled, high, low) = if a.value >= b.value { (self, a, b) } else { (other, b, a) };
        let reach = low.error - (high.value - low.value);
        if reach <= high.error {
            unscaled
        } else {
            TrackedFloat { size: high.size.max(low.size), error: reach, ..high }.in_range()
        }
    }

    #[inline]
    fn settled(self) -> TrackedFloat {
        TrackedFloat { error: 0.0, ..self }
    }

    fn interval(&self) -> Option<Interval> {
        let error = self.error + 2.0 * ROUNDING * self.size;
        let interval = Interval { low: self.value - error, high: self.value + error, size: self.size };
        (self.units == 0 || self.is_nothing()).then_some(interval)
    }

    fn within(Interval { low, high, size }: Interval) -> Option<TrackedFloat> {
        let size = size.max(low.abs()).max(high.abs());
        let error = (high - low) / 2.0 + 2.0 * ROUNDING * size;
        Some(TrackedFloat { value: low.midpoint(high), size, error, units: 0 }.in_range())
    }

    fn blurred(self, roundings: usize) -> TrackedFloat {
        TrackedFloat { error: self.error + roundings as f64 * ROUNDING * self.size, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_base::Abs;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn exactly(number: f64, units: i64) -> RBig {
        let scale = RBig::from(UBig::ONE << (units * UNIT_BITS).unsigned_abs() as usize);
        let number = RBig::try_from(number).unwrap();
        if units < 0 { number / scale } else { number * scale }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_error_covers_the_truth(steps in vec((0..5, -9i64..10, 1i64..10, -3isize..4, 0usize..20), 1..20)) {
            let mut known = vec![(TrackedFloat::whole(1), RBig::ONE)];
            for (operation, numerator, denominator, magnitude, earlier) in steps {
                let fresh = RBig::fraction(numerator, denominator) * RBig::from(UBig::ONE << 400).pow(magnitude);
                let (a, exact_a) = known[known.len() - 1].clone();
                let (b, exact_b) = known[earlier % known.len()].clone();
                let (tracked, exact) = match operation {
                    0 => (a + TrackedFloat::from_ratio(&fresh), exact_a + fresh),
                    1 => (a * TrackedFloat::from_ratio(&fresh), exact_a * fresh),
                    2 => (a + -b, exact_a - exact_b),
                    3 => (a * TrackedFloat::fraction(numerator, denominator), exact_a * RBig::fraction(numerator, denominator)),
                    _ => (a.greater(b), exact_a.max(exact_b)),
                };
                let gap = (exactly(tracked.value, tracked.units) - &exact).abs();
                prop_assert!(gap <= exactly(tracked.error * 1.000001, tracked.units), "{tracked:?}");
                known.push((tracked, exact));
            }
        }
    }
}
