//! Where floats and exact numbers meet: what a float stands for, and what may be rounded.

use super::Value;
use crate::base::diagnostic::{Fault, Outcome, abridge, fault};
use dashu_base::UnsignedAbs;
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::cmp::Ordering;

/// Every integer up to this size is a float.
pub const WHOLE_FLOATS: i64 = 1 << f64::MANTISSA_DIGITS;

/// Rounding leaves a float with a decimal this short, or a fraction this small, once in some ten thousand times.
const FEW_DIGITS: usize = 12;
const SMALL_FRACTION: u32 = 1_000_000;
/// The same for a float whose mantissa ends in this many zeros, and has no more binary places than these.
const SPARE_BITS: u32 = 24;
const FEW_PLACES: i32 = 40;

/// Whether it is too large to have a digit for the units.
fn is_coarse(float: f64) -> bool {
    float.abs() > WHOLE_FLOATS as f64
}

/// 2^53 itself may be what 2^53 + 1 was rounded to.
pub(super) fn has_units(float: f64) -> bool {
    float.abs() < WHOLE_FLOATS as f64
}

fn binary(float: f64) -> RBig {
    Value::Float(float).to_ratio()
}

/// The shortest decimal that rounds to it, if that has no more digits than these.
fn decimal(float: f64, most_digits: usize) -> Option<RBig> {
    let text = format!("{float:e}");
    let (mantissa, exponent) = text.split_once('e')?;
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
    if digits > most_digits {
        return None;
    }
    let whole = RBig::from(mantissa.replace('.', "").parse::<i64>().ok()?);
    let exponent = exponent.parse::<isize>().ok()? + 1 - digits as isize;
    let scale = RBig::from(UBig::from(10u8).pow(exponent.unsigned_abs()));
    Some(if exponent < 0 { whole / scale } else { whole * scale })
}

fn has_spare_bits(float: f64) -> bool {
    float.to_bits().trailing_zeros() >= SPARE_BITS
}

/// The number that a float plainly stands for, such as 1/10, 1/3, 10^30 or 2^70. Most results of rounding have none.
fn evident(float: f64) -> Option<RBig> {
    let is_exact = match is_coarse(float) {
        true => has_spare_bits(float),
        false => float.fract() == 0.0 || has_spare_bits(float) && (float * 2f64.powi(FEW_PLACES)).fract() == 0.0,
    };
    let is_small = |fraction: &RBig| {
        fraction.numerator().unsigned_abs().max(fraction.denominator().clone()) <= UBig::from(SMALL_FRACTION)
    };
    match is_exact {
        true => Some(binary(float)),
        false => decimal(float, FEW_DIGITS).or_else(|| RBig::simplest_from_f64(float).filter(is_small)),
    }
}

fn meant(float: f64) -> RBig {
    evident(float).unwrap_or_else(|| binary(float))
}

/// The number that a float was most likely written as: its decimal, or if that fills the float, a small fraction.
pub(super) fn as_written(float: f64) -> RBig {
    if is_coarse(float) || has_spare_bits(float) {
        return meant(float);
    }
    let written = decimal(float, f64::DIGITS as usize).or_else(|| evident(float));
    written.or_else(|| decimal(float, usize::MAX)).unwrap_or_else(|| binary(float))
}

/// A computed float as a chance on which an exact answer may rest.
pub fn exact_chance(float: f64) -> Outcome<Value> {
    evident(float).map(Value::from).ok_or_else(|| {
        fault(format!("an exact answer can't rest on the chance {float:?}, which has been rounded"))
            .note("arithmetic on decimals is exact only in the `roll`, and in a simple `let` of the file or the model")
            .help("compute it from ratios, as in `1 - 9 / 10` or `1 - ratio(p)`, or ask only with `exact = false`")
    })
}

/// The order of two numbers of any types. Neither is rounded, and 1/10 is equal to 0.1.
pub(super) fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Float(_), Value::Float(_)) => a.cmp(b),
        (Value::Float(_), _) => compare(b, a).reverse(),
        (&Value::Int(whole), &Value::Float(float)) if whole.unsigned_abs() <= WHOLE_FLOATS as u64 => {
            (whole as f64).total_cmp(&float)
        }
        (exact, &Value::Float(float)) => (exact.to_f64() + 0.0).total_cmp(&float).then_with(|| {
            let exact = exact.to_ratio();
            if exact == binary(float) || exact == as_written(float) {
                Ordering::Equal
            } else {
                exact.cmp(&meant(float))
            }
        }),
        _ => a.cmp(b),
    }
}

fn lost_units(float: f64) -> Fault {
    fault(format!("the float {float:?} may have lost its last digits, which this needs"))
        .help("compute with integers and ratios, or write `ratio(x)` to take the float as it is")
}

impl Value {
    /// For an operation whose result hangs on the units, such as `floor` or `%`.
    pub(super) fn with_units(&self) -> Outcome<RBig> {
        match *self {
            Value::Float(float) if !has_units(float) => Err(lost_units(float)),
            _ => Ok(self.to_ratio()),
        }
    }

    /// The same beside another number. Beside a ratio, 0.1 is 1/10.
    pub(super) fn with_units_beside(&self, other: &Value) -> Outcome<RBig> {
        match (self, other) {
            (&Value::Float(float), Value::Ratio(_)) if has_units(float) => Ok(meant(float)),
            _ => self.with_units(),
        }
    }

    /// As a float, unless that would change its whole part.
    pub fn to_float_with_units(&self) -> Outcome<Value> {
        let float = self.to_float()?;
        let rounded = float.to_f64();
        if matches!(self, Value::Float(_)) || has_units(rounded) || meant(rounded) == self.to_ratio() {
            return Ok(float);
        }
        Err(fault(format!("{} would be rounded, as it is among floats", abridge(&self.to_ratio().to_string(), 40)))
            .help("write the floats as integers or ratios, or write `float(x)` to round it"))
    }
}
