//! Applies an [`Op`] to operands of the types that the checker has promised.

use super::{Op, Value, collections, integers, numbers, text};
use crate::base::diagnostic::{Outcome, fault};

pub fn apply(op: Op, operands: &[Value]) -> Outcome<Value> {
    use Op::*;
    Ok(match (op, operands) {
        (Same, [value]) => value.clone(),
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
            let applied = numbers::apply(op, operands)
                .or_else(|| text::apply(op, operands))
                .or_else(|| collections::apply(op, operands))
                .or_else(|| integers::apply(op, operands));
            return applied.unwrap_or_else(|| Err(fault(format!("internal error: {op:?} has the wrong operands"))));
        }
    })
}

/// About how much memory an operation takes at one stroke, where that can far exceed its operands'.
#[inline]
pub fn result_bytes(op: Op, operands: &[Value]) -> usize {
    let selections = |items: usize, size: usize, any_order: bool| {
        let ways: f64 = (0..size.min(items))
            .map(|taken| (items - taken) as f64 / if any_order { 1.0 } else { taken as f64 + 1.0 })
            .product();
        ways * (size + 4) as f64
    };
    let items = match (op, operands) {
        (Op::Range, [from, to]) => to.to_f64() - from.to_f64(),
        (Op::Repeat, [Value::List(items), times]) => items.len() as f64 * times.to_f64(),
        (Op::Concat, [Value::List(first), second]) => (first.len() + second.length()) as f64,
        (Op::Flatten | Op::Transpose, [lists]) => lists.parts().iter().map(|list| list.length() as f64).sum(),
        (Op::Grid | Op::Table, [_, rows, cols]) => rows.to_f64() * cols.to_f64(),
        (Op::Permutations, [items]) => selections(items.length(), items.length(), true),
        (Op::Combinations, [items, size]) => selections(items.length(), size.position().unwrap_or(0), false),
        _ => return 0,
    };
    // Past the fixed limit, the operation refuses by itself, and more clearly.
    if items > crate::base::limits::ITEMS as f64 { 0 } else { items as usize * size_of::<Value>() }
}
