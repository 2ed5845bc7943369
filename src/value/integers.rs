//! Bits and number theory.

use super::numbers::allow_bits;
use super::{Op, Value};
use crate::base::diagnostic::{Outcome, fault, limit};
use crate::base::sizes::saturating_usize;
use dashu_base::{BitTest, DivRem, Gcd, RemEuclid, SquareRoot, UnsignedAbs};
use dashu_int::fast_div::ConstDivisor;
use dashu_int::{IBig, UBig};

pub(super) fn apply(op: Op, operands: &[Value]) -> Option<Outcome<Value>> {
    use Op::*;
    Some(match (op, operands) {
        (BitAnd, [a, b]) => Ok((&*a.to_big() & &*b.to_big()).into()),
        (BitOr, [a, b]) => Ok((&*a.to_big() | &*b.to_big()).into()),
        (Xor, [a, b]) => Ok((&*a.to_big() ^ &*b.to_big()).into()),
        (ShiftLeft, [a, by]) => shift_left(a, by),
        (ShiftRight, [a, by]) => {
            amount(by, "a shift").map(|by| (&*a.to_big() >> by.min(a.to_big().bit_len() + 1)).into())
        }
        (Popcount, [n]) => natural(n, "`popcount`").map(|n| n.count_ones().into()),
        (BitLength, [n]) => natural(n, "`bit_length`").map(|n| n.bit_len().into()),
        (Gcd, &[Value::Int(a), Value::Int(b)]) if a != 0 => {
            Ok(UBig::from(a.unsigned_abs().gcd(b.unsigned_abs())).into())
        }
        (Gcd, [a, b]) => Ok(gcd(a, b).into()),
        (Lcm, [a, b]) => Ok(((&*a.to_big() * &*b.to_big()).unsigned_abs() / gcd(a, b).max(UBig::ONE)).into()),
        (Factorial, [n]) => amount(n, "`factorial`").and_then(|n| falling_product(&n.into(), n)).map(Value::from),
        (Binomial, [n, k]) => binomial(n, k),
        (Powmod, [base, exponent, modulus]) => power_modulo(base, exponent, modulus),
        (Isqrt, [n]) => natural(n, "`isqrt`").map(|n| n.sqrt().into()),
        (IsPrime, [n]) => is_prime(n),
        (Digits, [n]) => digits(n, &Value::Int(10)),
        (Digits, [n, base]) => digits(n, base),
        _ => return None,
    })
}

fn natural(value: &Value, user: &str) -> Outcome<UBig> {
    UBig::try_from(value.to_big().into_owned())
        .map_err(|_| fault(format!("{user} needs a number that isn't negative, not {}", value.to_big())))
}

fn amount(value: &Value, user: &str) -> Outcome<usize> {
    Ok(saturating_usize(natural(value, user)?))
}

fn shift_left(value: &Value, by: &Value) -> Outcome<Value> {
    let by = amount(by, "a shift")?;
    if !value.is_true() {
        return Ok(Value::Int(0));
    }
    allow_bits(value.to_big().bit_len().checked_add(by))?;
    Ok((&*value.to_big() << by).into())
}

fn gcd(a: &Value, b: &Value) -> UBig {
    if a.is_true() || b.is_true() { (&*a.to_big()).gcd(&*b.to_big()) } else { UBig::ZERO }
}

/// `top * (top - 1) * ...` with `factors` factors, by halves to keep the operands balanced.
fn falling_product(top: &UBig, factors: usize) -> Outcome<UBig> {
    allow_bits(top.bit_len().checked_mul(factors))?;
    Ok(match factors {
        0 => UBig::ONE,
        1 => top.clone(),
        _ => falling_product(top, factors / 2)? * falling_product(&(top - factors / 2), factors - factors / 2)?,
    })
}

fn binomial(n: &Value, k: &Value) -> Outcome<Value> {
    let top = natural(n, "`binomial`")?;
    if k.is_negative() || k > n {
        return Ok(Value::Int(0));
    }
    let k = natural(k, "`binomial`")?;
    let factors = saturating_usize((&top - &k).min(k));
    Ok((falling_product(&top, factors)? / falling_product(&factors.into(), factors)?).into())
}

/// A negative exponent takes the inverse.
fn power_modulo(base: &Value, exponent: &Value, modulus: &Value) -> Outcome<Value> {
    match modulus {
        Value::Int(1) => return Ok(Value::Int(0)),
        _ if *modulus < Value::Int(1) => return Err(fault("`powmod` needs a modulus of at least 1")),
        _ => {}
    }
    let ring = ConstDivisor::new((&*modulus.to_big()).unsigned_abs());
    let mut factor = ring.reduce((&*base.to_big()).rem_euclid(&*modulus.to_big()));
    if exponent.is_negative() {
        factor = factor
            .inv()
            .ok_or_else(|| fault(format!("{} has no inverse modulo {}", base.to_big(), modulus.to_big())))?;
    }
    Ok(factor.pow(&(&*exponent.to_big()).unsigned_abs()).residue().into())
}

/// Miller and Rabin's test, whose first twelve prime bases decide every 64-bit number.
fn is_prime(value: &Value) -> Outcome<Value> {
    const BASES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];
    if *value < Value::Int(2) {
        return Ok(false.into());
    }
    let n = u64::try_from(&*value.to_big()).map_err(|_| limit("`is_prime` takes numbers below 2 ** 64"))?;
    if let Some(&factor) = BASES.iter().find(|&&base| n.is_multiple_of(base)) {
        return Ok((n == factor).into());
    }
    let times = |a: u64, b: u64| (u128::from(a) * u128::from(b) % u128::from(n)) as u64;
    let twos = (n - 1).trailing_zeros();
    let odd = (n - 1) >> twos;
    let passes = |base: u64| {
        let start =
            (0..=odd.ilog2()).rev().fold(1, |x, bit| times(times(x, x), if odd >> bit & 1 == 1 { base } else { 1 }));
        start == 1 || std::iter::successors(Some(start), |&x| Some(times(x, x))).take(twos as usize).any(|x| x == n - 1)
    };
    Ok(BASES.into_iter().all(passes).into())
}

fn digits(value: &Value, base: &Value) -> Outcome<Value> {
    let mut rest = natural(value, "`digits`")?;
    if *base < Value::Int(2) {
        return Err(fault("`digits` needs a base of at least 2"));
    }
    if let Some(radix @ 2..=36) = base.small() {
        let written = rest.in_radix(radix as _).to_string();
        return Ok(Value::list(
            written.chars().filter_map(|digit| digit.to_digit(36)).map(|digit| Value::Int(digit.into())),
        ));
    }
    let base = natural(base, "`digits`")?;
    let mut reversed = Vec::new();
    while reversed.is_empty() || !rest.is_zero() {
        let (quotient, digit) = rest.div_rem(&base);
        reversed.push(Value::from(IBig::from(digit)));
        rest = quotient;
    }
    Ok(Value::list(reversed.into_iter().rev()))
}
