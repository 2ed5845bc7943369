//! Sorts values by their prefixes.
//!
//! Comparing two large tuples or strings follows two pointers, which in a large sort are two misses of the cache.
//! So a sort or a heap keeps each value's [`Prefix`] beside it, and looks further only where those are equal.

use super::{Items, Value};
use std::cmp::Ordering;

/// The first 16 bytes of a code that sorts as values of one type do, or zero if the value has no such code.
#[derive(Clone, Copy, PartialEq)]
pub struct Prefix([u64; 2]);

/// In that code, each item starts with a byte above `END`, and a number's first byte says how long it is.
struct Code {
    bytes: u128,
    free: u32,
}

const END: u64 = 0;
const OPENING: u64 = 1;
const NEGATIVE: u64 = 0x10;
const ZERO: u64 = 0x11;
const LONG: u64 = 0xf0;
const FLOAT: u64 = 0xff;

impl Code {
    fn push(&mut self, word: u64, bytes: u32) {
        let fitting = bytes.min(self.free);
        self.free -= fitting;
        let word = u128::from(word & u64::MAX.unbounded_shr(64 - 8 * bytes)) >> (8 * (bytes - fitting));
        self.bytes |= word.unbounded_shl(8 * self.free);
    }

    fn add(&mut self, value: &Value) -> Option<()> {
        match value {
            &Value::Int(number) if (number as u64) < LONG - ZERO => self.push(ZERO + number as u64, 1),
            &Value::Int(number) => {
                let bytes = 8 - (number ^ (number >> 63)).leading_zeros() / 8;
                self.push(if number < 0 { NEGATIVE - u64::from(bytes) } else { LONG + u64::from(bytes) }, 1);
                self.push(number as u64, bytes);
            }
            Value::Float(number) => {
                self.push(FLOAT, 1);
                self.push(if *number < 0.0 { !number.to_bits() } else { number.to_bits() | 1 << 63 }, 8);
            }
            text if text.is_text() => {
                self.push(OPENING, 1);
                // UTF-8 has no byte 255, so each can be raised above `END`.
                text.as_str().bytes().take(self.free as usize).for_each(|byte| self.push(u64::from(byte) + 1, 1));
                self.push(END, 1);
            }
            tuple if tuple.is_tuple() && tuple.length() > 0 => self.add_all(&tuple.parts())?,
            Value::List(items) => {
                self.push(OPENING, 1);
                self.add_all(items)?;
                self.push(END, 1);
            }
            _ => return None,
        }
        Some(())
    }

    fn add_all(&mut self, values: &[Value]) -> Option<()> {
        for value in values {
            if self.free == 0 {
                break;
            }
            self.add(value)?;
        }
        Some(())
    }
}

impl Prefix {
    const UNKNOWN: Prefix = Prefix([0; 2]);

    pub fn of(value: &Value) -> Prefix {
        let mut code = Code { bytes: 0, free: 16 };
        code.add(value).map_or(Prefix::UNKNOWN, |()| Prefix([(code.bytes >> 64) as u64, code.bytes as u64]))
    }

    /// The order of two values with these prefixes. `in_full` compares the values themselves.
    #[inline]
    pub fn order(self, other: Prefix, in_full: impl FnOnce() -> Ordering) -> Ordering {
        let [own, others] = [self, other].map(|Prefix([high, low])| u128::from(high) << 64 | u128::from(low));
        if own == others || self.0[0] == 0 || other.0[0] == 0 { in_full() } else { own.cmp(&others) }
    }
}

/// The places below `count`, in the order of the values there.
pub fn sorted_places<'a>(count: usize, value: impl Fn(usize) -> &'a Value) -> impl Iterator<Item = u32> {
    let mut places: Vec<(Prefix, u32)> = (0..count).map(|place| (Prefix::of(value(place)), place as u32)).collect();
    places.sort_unstable_by(|a, b| a.0.order(b.0, || value(a.1 as usize).cmp(value(b.1 as usize))));
    places.into_iter().map(|(_, place)| place)
}

pub fn sorted(values: &[Value]) -> Value {
    if values.len() > 64 && values[0].address().is_some() {
        let places = sorted_places(values.len(), |place| &values[place]);
        return Value::list(places.map(|place| values[place as usize].clone()));
    }
    let mut items: Items = values.iter().cloned().collect();
    items.make_mut().sort_unstable();
    Value::List(items)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn number() -> impl Strategy<Value = Value> + Clone {
        let shifted = (-300i64..300, 0..55).prop_map(|(number, by)| Value::Int(number << by));
        let half = (-3i64..3).prop_map(|number| dashu_ratio::RBig::from_parts(number.into(), 2u8.into()).into());
        prop_oneof![3 => (-2i64..2).prop_map(Value::Int), 3 => shifted, 1 => half, 1 => any::<i64>().prop_map(Value::Int)]
    }

    fn row() -> impl Strategy<Value = Value> {
        let texts = vec("[\0añ]{0,2}".prop_map(Value::text), 0..2).prop_map(Value::list);
        let float = (-2i8..2).prop_map(|number| Value::Float(f64::from(number) / 3.0));
        (vec(number(), 0..3).prop_map(Value::list), texts, float, number())
            .prop_map(|(numbers, texts, float, last)| Value::tuple([numbers, texts, float, last]))
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn prefixes_never_disagree_with_the_order(rows in vec(row(), 40)) {
            for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
                prop_assert_eq!(Prefix::of(a).order(Prefix::of(b), || a.cmp(b)), a.cmp(b));
                prop_assert_eq!(a == b, a.cmp(b).is_eq());
            }
        }
    }
}
