//! The order and the equality of values.

use super::Value;
use std::cmp::Ordering;
use std::mem::discriminant;

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::SmallTuple(a), Value::SmallTuple(b)) if a.length() == b.length() => a.0.cmp(&b.0),
            _ => compare(self, other),
        }
    }
}

fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::SmallStr(a), Value::SmallStr(b)) => a.word().swap_bytes().cmp(&b.word().swap_bytes()),
        (Value::SmallSet(a), Value::SmallSet(b)) => a.members().cmp(b.members()),
        (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
        (Value::Big(a), Value::Big(b)) => a.cmp(b),
        _ if left.address().is_some() && left.address() == right.address() => Ordering::Equal,
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) => compare_rows(a, b),
        (Value::Map(a), Value::Map(b)) => a.iter().cmp(b.iter()),
        (Value::Object(a), Value::Object(b)) => a.key().cmp(&b.key()),
        // Values of different types meet in the engine's caches, and must not be equal there.
        _ if family(left) != family(right) => family(left).cmp(&family(right)),
        _ if left.is_text() => left.as_str().cmp(right.as_str()),
        _ if left.is_tuple() => compare_rows(&left.parts(), &right.parts()),
        _ if left.is_set() => left.members().keys().cmp(right.members().keys()),
        _ => compare_ratios(left, right),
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
        Value::SmallStr(_) | Value::Str(_) => 2,
        Value::SmallTuple(_) | Value::Tuple(_) => 3,
        Value::List(_) => 4,
        Value::SmallSet(_) | Value::Set(_) => 5,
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
        match (self.word(), other.word()) {
            (Some(a), Some(b)) => a == b && discriminant(self) == discriminant(other),
            _ => are_equal(self, other),
        }
    }
}

fn are_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) => a == b,
        (Value::Str(a), Value::Str(b)) => a.address() == b.address() || a.as_str() == b.as_str(),
        (Value::Big(a), Value::Big(b)) => a == b,
        (Value::Ratio(a), Value::Ratio(b)) => a == b,
        (Value::Set(a), Value::Set(b)) => a == b,
        (Value::Map(a), Value::Map(b)) => a == b,
        (Value::Object(a), Value::Object(b)) => a.key() == b.key(),
        (small, other) | (other, small) if small.owns_nothing() => other.shrunk().is_some_and(|other| other == *small),
        _ => false,
    }
}

impl Eq for Value {}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    /// They lie around the powers of two at which a small tuple runs out of bits.
    fn numbers() -> impl Strategy<Value = Vec<i64>> {
        let powers = proptest::sample::select(&[0, 0, 0, 14, 19, 30, 62][..]);
        vec((-1i64..2, powers, -1i64..2).prop_map(|(sign, power, more)| (sign << power) + more), 1..6)
    }

    /// The value as it is made, and in a block.
    fn forms(numbers: &[i64], is_set: bool) -> [Value; 2] {
        let items = || numbers.iter().copied().map(Value::Int);
        match is_set {
            true => [
                Value::set(items()),
                Value::Set(items().map(|item| (item, ())).collect::<crate::value::Members>().into()),
            ],
            false => [Value::tuple(items()), Value::Tuple(items().collect())],
        }
    }

    fn hold_to_the_numbers(rows: &[Vec<i64>], is_set: bool) {
        for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
            for first in &forms(a, is_set) {
                assert!(first.items().iter().map(|item| item.small().unwrap()).eq(a.iter().copied()));
                for second in &forms(b, is_set) {
                    assert_eq!((first == second, first.cmp(second)), (a == b, a.cmp(b)));
                    assert!(a != b || (first.digest(), first.to_bytes()) == (second.digest(), second.to_bytes()));
                }
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_form_of_a_tuple_makes_no_difference(rows in vec(numbers(), 20)) {
            hold_to_the_numbers(&rows, false);
        }

        #[test]
        fn the_form_of_a_set_makes_no_difference(sets in vec(btree_set(-1i64..66, 0..20), 10)) {
            hold_to_the_numbers(&sets.into_iter().map(Vec::from_iter).collect::<Vec<_>>(), true);
        }
    }
}
