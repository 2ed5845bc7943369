//! Numbers in text.

use super::Value;
use super::numbers::{self, add, divide, multiply};
use crate::base::diagnostic::abridge;
use dashu_int::IBig;

/// Digits, or anything that [`ratio`] reads and that is whole: `1_000`, `1e9`, `10**18`, `3.0`.
pub fn integer(text: &str) -> Result<Value, String> {
    if let Ok(small) = text.parse() {
        return Ok(Value::Int(small));
    }
    // Much of the world writes one thousand like this.
    if text.split_once('.').is_some_and(|(_, fraction)| fraction == "000") {
        return Err(format!("`{text}` could have a decimal point or a thousands separator; write it without one"));
    }
    match ratio(text)? {
        Value::Ratio(_) => Err(format!("`{}` is not a whole number", abridge(text, 30))),
        whole => Ok(whole),
    }
}

/// An exact decimal, fraction or percentage: `0.25`, `1/4`, `25%`.
pub fn ratio(text: &str) -> Result<Value, String> {
    let plain = text.replace('−', "-");
    let divided = |top: Option<Value>, bottom: Option<Value>| divide(&top?, &bottom?).ok();
    let read = match (plain.split_once('/'), plain.strip_suffix('%')) {
        (Some((top, bottom)), _) => divided(power(top.trim()), power(bottom.trim())),
        (_, Some(percent)) => divided(power(percent.trim()), Some(Value::Int(100))),
        _ => power(&plain).or_else(|| near_power(&plain)),
    };
    read.ok_or_else(|| match text {
        "" => "a number is missing".to_owned(),
        _ if text.contains(',') && text.chars().all(|c| c.is_ascii_digit() || ",.-".contains(c)) => {
            format!("`{}` has a decimal comma or a thousands separator; write numbers as 1234.5", abridge(text, 30))
        }
        _ => format!("`{}` is not a number", abridge(text, 30)),
    })
}

pub fn float(text: &str) -> Result<Value, String> {
    let is_zero = || text.bytes().take_while(|byte| !b"eE".contains(byte)).all(|byte| !(b'1'..=b'9').contains(&byte));
    match text.parse() {
        Ok(0.0) if !is_zero() => Err(format!("`{}` is too small for a float; read it as a ratio", abridge(text, 30))),
        Ok(number) => Value::float(number).map_err(|_| format!("`{}` is not a finite number", abridge(text, 30))),
        Err(_) => ratio(text)?.to_float().map_err(|error| error.message),
    }
}

fn power(text: &str) -> Option<Value> {
    match text.split_once("**").or_else(|| text.split_once('^')) {
        Some((base, exponent)) => raise(base.parse::<u32>().ok()?.into(), exponent.parse().ok()?),
        _ => decimal(text),
    }
}

/// `10**9+7`, `1e9+7` or `2^61-1`.
fn near_power(text: &str) -> Option<Value> {
    let (large, small) = text.split_at(text.rfind(['+', '-'])?);
    let small = Value::Int(small.replace(' ', "").parse().ok()?);
    add(&power(large.trim()).filter(|_| large.contains(['*', '^', 'e', 'E']))?, &small).ok()
}

/// The exponent is bounded, so that a few characters can't ask for minutes of arithmetic.
fn raise(base: i64, exponent: i32) -> Option<Value> {
    (exponent.unsigned_abs() <= 10_000).then(|| numbers::power(&Value::Int(base), &Value::Int(exponent.into())).ok())?
}

fn decimal(text: &str) -> Option<Value> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let mantissa = mantissa.replace('_', "");
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((&mantissa, ""));
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits = IBig::from_str_radix(&format!("{whole}{fraction}"), 10).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    multiply(&digits.into(), &raise(10, exponent)?).ok()
}
