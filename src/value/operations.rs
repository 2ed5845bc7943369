//! Applies an [`Op`] to operands of the types that the checker has promised.

use super::{Items, Op, SmallSet, Value, collections, floats, integers, numbers, sets, text};
use crate::base::diagnostic::{Outcome, internal};

/// Lists and strings this short take less time to copy than working out their cost would.
pub const BRIEF_ITEMS: usize = 64;

/// Does one of the commonest operations, if its operands are small and it can't fail.
#[inline(always)]
pub fn apply_briefly(op: Op, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::Tuple, parts) => Some(Value::tuple_of(parts)),
        (Op::List, items) => Some(Value::List(items.into())),
        (Op::Set, items) => SmallSet::of(items).map(Value::SmallSet),
        (Op::ToSet, [Value::List(items)]) if items.len() <= BRIEF_ITEMS => SmallSet::of(&**items).map(Value::SmallSet),
        (Op::ToList, [whole]) if whole.length() <= BRIEF_ITEMS => Some(Value::List(whole.items())),
        (Op::Slice, [whole, from, to @ ..]) => {
            let range = from.position()?..to.first().map_or(Some(whole.length()), Value::position)?;
            match whole {
                _ if range.len() > BRIEF_ITEMS => None,
                Value::List(items) if items.len() <= BRIEF_ITEMS => items.get(range).map(Items::from).map(Value::List),
                text => text.substring(range),
            }
        }
        (_, [a, b]) => combine_briefly(op, a, b),
        _ => None,
    }
}

/// The same for those that join strings and combine sets.
#[inline(always)]
pub fn combine_briefly(op: Op, a: &Value, b: &Value) -> Option<Value> {
    match (op, a, b) {
        (_, Value::SmallSet(a), Value::SmallSet(b)) => a.combined(op, *b).map(Value::SmallSet),
        (Op::Concat, ..) if a.is_text() && a.length() + b.length() <= BRIEF_ITEMS => Some(a.joined(b)),
        _ => None,
    }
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
        (Tuple, parts) => Value::tuple_of(parts),
        (Part(place), [tuple]) if let Some(part) = tuple.part(place) => part,
        _ => {
            // The likeliest place is tried first.
            let applied = match operands.first() {
                Some(text) if text.is_text() => text::apply(op, operands),
                Some(set) if set.is_set() => sets::apply(op, operands).map(Ok),
                Some(Value::List(_) | Value::Map(_)) => collections::apply(op, operands),
                _ => None,
            };
            let applied = applied
                .or_else(|| numbers::apply(op, operands))
                .or_else(|| text::apply(op, operands))
                .or_else(|| collections::apply(op, operands))
                .or_else(|| integers::apply(op, operands));
            return applied.unwrap_or_else(|| Err(internal(&format!("{op:?} has the wrong operands"))));
        }
    })
}
