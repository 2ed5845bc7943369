//! The order and the equality of values.

use super::Value;
use std::cmp::Ordering;

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            _ => compare(self, other),
        }
    }
}

fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) => {
            if a.address() == b.address() {
                Ordering::Equal
            } else {
                compare_rows(a, b)
            }
        }
        (Value::Str(a), Value::Str(b)) => a.compare(b),
        (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
        (Value::Big(a), Value::Big(b)) => a.cmp(b),
        _ if left.address().is_some() && left.address() == right.address() => Ordering::Equal,
        (Value::Set(a), Value::Set(b)) => a.keys().cmp(b.keys()),
        (Value::Map(a), Value::Map(b)) => a.iter().cmp(b.iter()),
        (Value::Object(a), Value::Object(b)) => a.key().cmp(&b.key()),
        // Values of different types meet in the engine's caches, and must not be equal there.
        _ => family(left).cmp(&family(right)).then_with(|| compare_ratios(left, right)),
    }
}

#[inline(always)]
fn compare_rows(left: &[Value], right: &[Value]) -> Ordering {
    for (a, b) in left.iter().zip(right) {
        let order = a.cmp(b);
        if order.is_ne() {
            return order;
        }
    }
    left.len().cmp(&right.len())
}

fn compare_ratios(left: &Value, right: &Value) -> Ordering {
    match left.short_fraction().zip(right.short_fraction()) {
        Some(([a, b], [c, d])) => (i128::from(a) * i128::from(d)).cmp(&(i128::from(c) * i128::from(b))),
        None => left.to_ratio().cmp(&right.to_ratio()),
    }
}

fn family(value: &Value) -> u8 {
    match value {
        Value::Int(_) | Value::Big(_) | Value::Ratio(_) => 0,
        Value::Float(_) => 1,
        Value::Str(_) => 2,
        Value::Tuple(_) => 3,
        Value::List(_) => 4,
        Value::Set(_) => 5,
        Value::Map(_) => 6,
        Value::Object(_) => 7,
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Str(a), Value::Str(b)) => a.equals(b),
            _ => are_equal(self, other),
        }
    }
}

fn are_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Big(a), Value::Big(b)) => a == b,
        (Value::Ratio(a), Value::Ratio(b)) => a == b,
        (Value::Set(a), Value::Set(b)) => a == b,
        (Value::Map(a), Value::Map(b)) => a == b,
        (Value::Object(a), Value::Object(b)) => a.key() == b.key(),
        _ => false,
    }
}

impl Eq for Value {}
