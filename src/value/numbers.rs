//! Arithmetic on integers, ratios and floats.

use super::floats::{as_written, has_units};
use super::{Op, Value};
use crate::base::diagnostic::{Fault, Outcome, fault, limit};
use crate::base::limits;
use crate::base::sizes::saturating_usize;
use dashu_base::{BitTest, DivRem, Signed, UnsignedAbs};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::borrow::Cow;

impl Value {
    pub fn to_big(&self) -> Cow<'_, IBig> {
        match self {
            Value::Big(number) => Cow::Borrowed(number),
            other => Cow::Owned(other.small().expect("internal error: an integer was expected").into()),
        }
    }

    pub fn to_ratio(&self) -> RBig {
        match self {
            Value::Ratio(number) => RBig::clone(number),
            Value::Float(number) => RBig::try_from(*number).expect("internal error: a float is not finite"),
            other => other.to_big().into_owned().into(),
        }
    }

    /// The numerator and the denominator of an exact number, if each fits in a word.
    #[inline]
    pub(super) fn short_fraction(&self) -> Option<[i64; 2]> {
        match self {
            Value::Int(number) => Some([*number, 1]),
            Value::Ratio(number) => Some([number.numerator().try_into().ok()?, number.denominator().try_into().ok()?]),
            _ => None,
        }
    }

    pub fn to_f64(&self) -> f64 {
        match self {
            Value::Int(number) => *number as f64,
            Value::Float(number) => *number,
            other => other.to_ratio().to_f64().value(),
        }
    }

    /// The nearest float, which for a tiny ratio is 0.
    fn to_nearest_float(&self) -> Outcome<Value> {
        Value::float(self.to_f64()).map_err(|_| fault("this number is too large for a float"))
    }

    /// The same, unless it is too small to keep a float's digits.
    pub fn to_float(&self) -> Outcome<Value> {
        let float = self.to_nearest_float()?;
        match self {
            Value::Ratio(exact) if !float.to_f64().is_normal() && as_written(float.to_f64()) != **exact => {
                Err(fault("this number is too small for a float")
                    .help("compute with ratios or with their `log`, or write `float(x)` to let the ratio round to 0"))
            }
            _ => Ok(float),
        }
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Value::Big(number) => number.is_negative(),
            Value::Ratio(number) => number.numerator().is_negative(),
            other => other.to_f64() < 0.0,
        }
    }

    fn is_zero(&self) -> bool {
        matches!(self, Value::Int(0) | Value::Float(0.0))
    }

    /// The length of an exact number. Other values don't grow under arithmetic.
    pub(super) fn bits(&self) -> usize {
        match self {
            Value::Int(_) | Value::Big(_) => self.to_big().bit_len(),
            Value::Ratio(number) => number.numerator().bit_len().max(number.denominator().bit_len()),
            _ => 0,
        }
    }
}

pub(super) fn allow_bits(bits: Option<usize>) -> Outcome<()> {
    match bits {
        Some(bits) if bits <= limits::INTEGER_BITS => Ok(()),
        _ => Err(limit(format!("this number would have more than {} bits", limits::INTEGER_BITS))),
    }
}

/// For two numbers of which one at least is a float. If the other is beyond the range of floats, only the result is rounded.
fn in_floats(a: &Value, b: &Value, exact: fn(RBig, RBig) -> RBig, float: fn(f64, f64) -> f64) -> Outcome<Value> {
    let [x, y] = [a, b].map(Value::to_f64);
    let fits = |number: &Value, rounded: f64| matches!(number, Value::Int(_) | Value::Float(_)) || rounded.is_normal();
    if fits(a, x) && fits(b, y) {
        return Value::float(float(x, y));
    }
    let [a, b] = [a, b].map(|number| match number {
        Value::Float(float) => as_written(*float),
        exact => exact.to_ratio(),
    });
    Value::from(exact(a, b)).to_nearest_float()
}

/// Applies whichever function suits the wider operand.
fn combine(
    a: &Value,
    b: &Value,
    whole: fn(&IBig, &IBig) -> IBig,
    exact: fn(RBig, RBig) -> RBig,
    float: fn(f64, f64) -> f64,
) -> Outcome<Value> {
    match (a, b) {
        (Value::Float(_), _) | (_, Value::Float(_)) => in_floats(a, b, exact, float),
        (Value::Ratio(_), _) | (_, Value::Ratio(_)) => Ok(exact(a.to_ratio(), b.to_ratio()).into()),
        _ => Ok(whole(&a.to_big(), &b.to_big()).into()),
    }
}

#[inline]
pub fn add(a: &Value, b: &Value) -> Outcome<Value> {
    match a.small().zip(b.small()).and_then(|(a, b)| a.checked_add(b)) {
        Some(sum) => Ok(Value::Int(sum)),
        None => combine(a, b, |a, b| a + b, |a, b| a + b, |a, b| a + b),
    }
}

fn subtract(a: &Value, b: &Value) -> Outcome<Value> {
    combine(a, b, |a, b| a - b, |a, b| a - b, |a, b| a - b)
}

pub fn multiply(a: &Value, b: &Value) -> Outcome<Value> {
    allow_bits(a.bits().checked_add(b.bits()))?;
    combine(a, b, |a, b| a * b, |a, b| a * b, |a, b| a * b)
}

fn zero_divisor() -> Fault {
    fault("division by zero")
}

pub(super) fn divide(a: &Value, b: &Value) -> Outcome<Value> {
    match (a, b) {
        _ if b.is_zero() => Err(zero_divisor()),
        (Value::Float(_), _) | (_, Value::Float(_)) => in_floats(a, b, |a, b| a / b, |a, b| a / b),
        _ => Ok((a.to_ratio() / b.to_ratio()).into()),
    }
}

/// The quotient rounded down, and the remainder, which has the divisor's sign.
fn floor_divide(a: &Value, b: &Value) -> Outcome<(Value, Value)> {
    if b.is_zero() {
        return Err(zero_divisor());
    }
    if let (Value::Int(_) | Value::Big(_), Value::Int(_) | Value::Big(_)) = (a, b) {
        let divisor = b.to_big();
        let (quotient, remainder) = (&*a.to_big()).div_rem(&*divisor);
        let rounded_up = !remainder.is_zero() && remainder.is_negative() != divisor.is_negative();
        return Ok(if rounded_up {
            ((quotient - IBig::ONE).into(), (remainder + &*divisor).into())
        } else {
            (quotient.into(), remainder.into())
        });
    }
    let dividend = a.with_units_beside(b)?;
    let divisor = b.with_units_beside(a)?;
    let quotient = (&dividend / &divisor).floor();
    let remainder = Value::from(dividend - divisor * &quotient);
    Ok((quotient.into(), remainder))
}

fn modulo(a: &Value, b: &Value) -> Outcome<Value> {
    let (_, remainder) = floor_divide(a, b)?;
    match (a, b) {
        (Value::Float(_), _) | (_, Value::Float(_)) => remainder.to_float_with_units(),
        _ => Ok(remainder),
    }
}

pub(super) fn power(base: &Value, exponent: &Value) -> Outcome<Value> {
    if let Value::Float(base) = base {
        // A product is rounded correctly, and is many times quicker.
        let rounded = exponent.to_f64();
        let power = if rounded == 2.0 { base * base } else { base.powf(rounded) };
        // Rounding makes a large exponent even.
        let is_odd = || matches!(exponent, Value::Int(_) | Value::Big(_)) && exponent.to_big().bit(0);
        return Value::float(if *base < 0.0 && is_odd() { -power.abs() } else { power });
    }
    if let (Value::Int(base), Some(Ok(times))) = (base, exponent.small().map(u32::try_from))
        && let Some(power) = base.checked_pow(times)
    {
        return Ok(Value::Int(power));
    }
    let times = (&*exponent.to_big()).unsigned_abs();
    let magnitude = match base {
        Value::Int(-1..=1) if !times.is_zero() => {
            if times.bit(0) {
                base.clone()
            } else {
                multiply(base, base)?
            }
        }
        _ => {
            let times = saturating_usize(times);
            allow_bits(base.bits().saturating_sub(1).max(1).checked_mul(times))?;
            let (numerator, denominator) = base.to_ratio().into_parts();
            RBig::from_parts(numerator.pow(times), denominator.pow(times)).into()
        }
    };
    if exponent.is_negative() { divide(&Value::Int(1), &magnitude) } else { Ok(magnitude) }
}

/// Works on integers too large for a float, such as counts.
fn logarithm(value: &Value) -> Outcome<Value> {
    let of_integer = |number: &IBig| {
        let dropped = number.bit_len().saturating_sub(1000);
        (number >> dropped).to_f64().value().ln() + dropped as f64 * std::f64::consts::LN_2
    };
    Value::float(match value {
        Value::Big(number) => of_integer(number),
        Value::Ratio(number) if !value.to_f64().is_normal() => {
            of_integer(number.numerator()) - of_integer(number.denominator().as_ibig())
        }
        Value::Ratio(number) if (value.to_f64() - 1.0).abs() < 1e-3 => (&**number - RBig::ONE).to_f64().value().ln_1p(),
        other => other.to_f64().ln(),
    })
}

fn round_to_places(value: &Value, places: &Value) -> Outcome<Value> {
    let scale = power(&Value::Int(10), places)?.to_ratio();
    Value::from(RBig::from((value.to_ratio() * &scale).round()) / scale).to_float()
}

pub(super) fn apply(op: Op, operands: &[Value]) -> Option<Outcome<Value>> {
    use Op::*;
    let real = |function: fn(f64) -> f64| Value::float(function(operands[0].to_f64()));
    Some(match (op, operands) {
        (Add, [a, b]) => add(a, b),
        (Subtract, [a, b]) => subtract(a, b),
        (Multiply, [a, b]) => multiply(a, b),
        (Divide, [a, b]) => divide(a, b),
        (FloorDivide, [a, b]) => floor_divide(a, b).map(|(quotient, _)| quotient),
        (FloatQuotient, [a, b]) => floor_divide(a, b).and_then(|(quotient, _)| quotient.to_float()),
        (Modulo, [a, b]) => modulo(a, b),
        (Power, [Value::Int(_) | Value::Big(_), exponent]) if exponent.is_negative() => {
            Err(fault("an int can't be raised to a negative power")
                .help("write `1 / base ** n`, or `ratio(base) ** -n`"))
        }
        (Power | RatioPower, [base, exponent]) => power(base, exponent),
        (Negate, [x]) => subtract(&Value::Int(0), x),
        (Abs, [x]) if x.is_negative() => subtract(&Value::Int(0), x),
        (TallyAmount, [x]) if x.is_negative() => {
            Err(fault(format!("a tally can only grow, but this adds {}", x.to_big())).help("make it a `state` field"))
        }
        (Abs | TallyAmount, [x]) => Ok(x.clone()),
        (Sign, [x]) => Ok(Value::Int(if x.is_negative() { -1 } else { (!x.is_zero()).into() })),
        (Numerator, [x]) => Ok(x.to_ratio().into_parts().0.into()),
        (Denominator, [x]) => Ok(x.to_ratio().into_parts().1.into()),
        (Floor | Ceil | Round | Truncate, &[Value::Float(x)]) if has_units(x) => {
            let whole = match op {
                Floor => x.floor(),
                Ceil => x.ceil(),
                Round => x.round(),
                _ => x.trunc(),
            };
            Ok(Value::Int(whole as i64))
        }
        (Floor, [x]) => x.with_units().map(|x| x.floor().into()),
        (Ceil, [x]) => x.with_units().map(|x| x.ceil().into()),
        (Round, [x]) => x.with_units().map(|x| x.round().into()),
        (Round, [x, places]) => round_to_places(x, places),
        (Truncate, [x]) => x.with_units().map(|x| x.trunc().into()),
        (ToFloat, [x]) => x.to_nearest_float(),
        (Log, [x]) => logarithm(x),
        (Sqrt, [_]) => real(f64::sqrt),
        (Exp, [_]) => real(f64::exp),
        (Sin, [_]) => real(f64::sin),
        (Cos, [_]) => real(f64::cos),
        (Tan, [_]) => real(f64::tan),
        (Asin, [_]) => real(f64::asin),
        (Acos, [_]) => real(f64::acos),
        (Atan, [_]) => real(f64::atan),
        (Atan2, [y, x]) => Value::float(y.to_f64().atan2(x.to_f64())),
        _ => return None,
    })
}
