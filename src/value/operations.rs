//! Applies an [`Op`] to operands of the types that the checker has promised.

use super::shared_sets::set_of;
use super::small_sets::Bits;
use super::string::Short;
use super::{Items, Op, Value, collections, floats, integers, numbers, text};
use crate::base::diagnostic::{Outcome, fault};

/// Lists this short take less time to copy than working out their cost would.
pub const BRIEF_ITEMS: usize = 64;

/// Does one of the commonest operations, if its operands are small and it can't fail. Tells whether it did.
#[inline(always)]
pub fn apply_briefly(op: Op, operands: &[Value], into: &mut Value) -> bool {
    let range = |from: &Value, to: &[Value], length: usize| {
        Some(from.position()?..to.first().map_or(Some(length), Value::position)?)
    };
    let made = match (op, operands) {
        (Op::Slice, [Value::Str(text), from, to @ ..]) => {
            let Some(range) = range(from, to, text.length()) else { return false };
            return put(text.short_slice(range), into);
        }
        (Op::Concat, [Value::Str(a), Value::Str(b)]) => return put(a.short_sum(b), into),
        (Op::ToList, [text @ Value::Str(_)]) if text.length() <= BRIEF_ITEMS => Some(Value::List(text.items())),
        (Op::Tuple, parts) => Some(Value::Tuple(parts.into())),
        (Op::List, items) => Some(Value::List(items.into())),
        (Op::Slice, [Value::List(items), from, to @ ..]) if items.len() <= BRIEF_ITEMS => {
            range(from, to, items.len()).and_then(|range| items.get(range)).map(|kept| Value::List(Items::from(kept)))
        }
        (Op::ToSet, [Value::List(items)]) if items.len() <= BRIEF_ITEMS => Bits::of(&items[..]).map(set_of),
        (Op::Set, items) => Bits::of(items).map(set_of),
        (Op::Union | Op::Intersection | Op::Difference, [Value::Set(a), Value::Set(b)]) => {
            a.bits().and_then(|a| Some(set_of(a.combined(op, b.bits()?))))
        }
        _ => None,
    };
    let Some(made) = made else { return false };
    into.assign(made);
    true
}

#[inline(always)]
fn put(short: Option<Short>, into: &mut Value) -> bool {
    let Some(short) = short else { return false };
    short.put(into);
    true
}

pub fn apply(op: Op, operands: &[Value]) -> Outcome<Value> {
    use Op::*;
    Ok(match (op, operands) {
        (Decimal, [Value::Float(x)]) => floats::as_written(*x).into(),
        (Same | Decimal, [value]) => value.clone(),
        (Not, [truth]) => (!truth.is_true()).into(),
        (Equal, [a, b]) => (a == b).into(),
        (NotEqual, [a, b]) => (a != b).into(),
        (Less, [a, b]) => (a < b).into(),
        (LessEqual, [a, b]) => (a <= b).into(),
        (Compare, [a, b]) => Value::Int(floats::compare(a, b) as i64),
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
