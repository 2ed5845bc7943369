//! Applies an [`Op`] to operands of the types that the checker has promised.

use super::{Op, Value, collections, integers, numbers, parse, text};
use crate::base::diagnostic::{Outcome, fault};

pub fn apply(op: Op, operands: &[Value]) -> Outcome<Value> {
    use Op::*;
    Ok(match (op, operands) {
        (Decimal, [Value::Float(x)]) => parse::as_written(*x).map_err(fault)?,
        (Same | Decimal, [value]) => value.clone(),
        (Not, [truth]) => (!truth.is_true()).into(),
        (Equal, [a, b]) => (a == b).into(),
        (NotEqual, [a, b]) => (a != b).into(),
        (Less, [a, b]) => (a < b).into(),
        (LessEqual, [a, b]) => (a <= b).into(),
        (Min, [a, b]) => a.min(b).clone(),
        (Max, [a, b]) => a.max(b).clone(),
        (InRange, [value, from, to]) => (from <= value && value < to).into(),
        (Tuple, parts) => Value::tuple(parts.iter().cloned()),
        (Part(place), [tuple]) if place < tuple.length() => tuple.parts()[place].clone(),
        _ => {
            // The likeliest place is tried first.
            let applied = match operands.first() {
                Some(Value::Str(_)) => text::apply(op, operands),
                Some(Value::List(_) | Value::Set(_) | Value::Map(_)) => collections::apply(op, operands),
                _ => None,
            };
            let applied = applied
                .or_else(|| numbers::apply(op, operands))
                .or_else(|| text::apply(op, operands))
                .or_else(|| collections::apply(op, operands))
                .or_else(|| integers::apply(op, operands));
            return applied.unwrap_or_else(|| Err(fault(format!("internal error: {op:?} has the wrong operands"))));
        }
    })
}
