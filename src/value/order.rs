//! The order, equality and hash of values, and sorting.
//!
//! Comparing two tuples or strings follows two pointers, which in a large sort are two misses of the cache.
//! So a sort or a heap keeps each value's [`Prefix`] beside it, and looks further only where those are equal.

use super::Value;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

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
        (Value::Object(a), Value::Object(b)) => a.identity.cmp(&b.identity),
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
        (Value::Set(a), Value::Set(b)) => Rc::ptr_eq(a, b) || a == b,
        (Value::Map(a), Value::Map(b)) => Rc::ptr_eq(a, b) || a == b,
        (Value::Object(a), Value::Object(b)) => a.identity == b.identity,
        _ => false,
    }
}

impl Eq for Value {}

/// The same in every run, so that nothing that goes by a hash can differ between two.
const FIXED_HASH: ahash::RandomState = ahash::RandomState::with_seeds(
    0x243f_6a88_85a3_08d3,
    0x1319_8a2e_0370_7344,
    0xa409_3822_299f_31d0,
    0x082e_fa98_ec4e_6c89,
);

#[inline]
fn mix(so_far: u64, word: u64) -> u64 {
    let product = u128::from(so_far ^ word) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(0x2545_f491_4f6c_dd1d)
}

impl Value {
    /// Equal values have equal digests.
    #[inline]
    pub fn digest(&self) -> u64 {
        mix(self.mixed_into(0x4528_21e6_38d0_1377), 0)
    }

    #[inline]
    fn mixed_into(&self, so_far: u64) -> u64 {
        mix(so_far, if let Value::Int(number) = self { *number as u64 } else { self.long_digest() })
    }

    fn long_digest(&self) -> u64 {
        match self {
            Value::Int(number) => *number as u64,
            Value::Big(number) => FIXED_HASH.hash_one(number),
            Value::Ratio(_) if let Some([above, below]) = self.short_fraction() => {
                mix(mix(2, above as u64), below as u64)
            }
            Value::Ratio(number) => FIXED_HASH.hash_one(number),
            Value::Float(number) => number.to_bits(),
            Value::Str(text) if let Some(code) = text.code() => mix(mix(1, code as u64), (code >> 64) as u64),
            Value::Str(text) => FIXED_HASH.hash_one(text.as_str()),
            Value::Tuple(items) | Value::List(items) => {
                items.iter().fold(0xbe54_66cf_34e9_0c6c, |so_far, item| item.mixed_into(so_far))
            }
            // A sum is the same in any order.
            Value::Set(members) => members.unordered().map(|(member, ())| member.digest()).fold(0, u64::wrapping_add),
            Value::Map(entries) => {
                entries.unordered().map(|(key, value)| value.mixed_into(key.digest())).fold(0, u64::wrapping_add)
            }
            Value::Object(object) => object.identity.digest(),
        }
    }
}

/// A word for a key of a set or a map. Equal keys have the same, and most small keys one that no other has.
#[derive(Clone, Copy, PartialEq)]
pub struct Badge(u64);

impl Badge {
    /// The low bits say which kind of value the others spell out, and are zero if those are only a digest.
    const KIND_BITS: u32 = 3;
    const BITS: u32 = u64::BITS - Badge::KIND_BITS;

    #[inline(always)]
    pub fn of(key: &Value) -> Badge {
        let spelled = match key {
            Value::Int(_) => Badge::of_numbers([key]),
            Value::Tuple(parts) => match &parts[..] {
                [a, b] => Badge::of_numbers([a, b]),
                [a, b, c] => Badge::of_numbers([a, b, c]),
                [a, b, c, d] => Badge::of_numbers([a, b, c, d]),
                _ => None,
            },
            Value::Str(text) => text.code().filter(|code| code >> 120 < 8).map(|code| {
                let bytes_and_length = code as u64 | ((code >> 120) as u64) << 56;
                Badge(bytes_and_length << Badge::KIND_BITS | 5)
            }),
            _ => None,
        };
        spelled.unwrap_or_else(|| Badge(key.digest() << Badge::KIND_BITS))
    }

    #[inline(always)]
    fn of_numbers<const COUNT: usize>(numbers: [&Value; COUNT]) -> Option<Badge> {
        let bits = Badge::BITS / COUNT as u32;
        let mut word = 0;
        let mut beyond = 0;
        for number in numbers {
            let raised = (number.small()? as u64).wrapping_add(1 << (bits - 1));
            word = word << bits | raised;
            beyond |= raised >> bits;
        }
        (beyond == 0).then_some(Badge(word << Badge::KIND_BITS | COUNT as u64))
    }

    /// Whether only one key has it.
    #[inline(always)]
    pub fn is_unique(self) -> bool {
        !self.0.is_multiple_of(1 << Badge::KIND_BITS)
    }

    #[inline(always)]
    pub fn hash(self) -> u64 {
        mix(mix(0, self.0), 0)
    }
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest());
    }
}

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
            Value::Str(text) => {
                self.push(OPENING, 1);
                // UTF-8 has no byte 255, so each can be raised above `END`.
                text.as_str().bytes().take(self.free as usize).for_each(|byte| self.push(u64::from(byte) + 1, 1));
                self.push(END, 1);
            }
            Value::Tuple(parts) if !parts.is_empty() => self.add_all(parts)?,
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
    let mut items: super::Items = values.iter().cloned().collect();
    items.make_mut().sort_unstable();
    Value::List(items)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    impl std::fmt::Debug for Value {
        fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
            match self {
                Value::Tuple(items) | Value::List(items) => items[..].fmt(out),
                Value::Str(text) => text.as_str().fmt(out),
                other => other.to_f64().fmt(out),
            }
        }
    }

    fn number() -> impl Strategy<Value = Value> + Clone {
        let shifted = (-300i64..300, 0..55).prop_map(|(number, by)| Value::Int(number << by));
        let half = (-3i64..3).prop_map(|number| dashu_ratio::RBig::from_parts(number.into(), 2u8.into()).into());
        prop_oneof![3 => (-2i64..2).prop_map(Value::Int), 3 => shifted, 1 => half, 1 => any::<i64>().prop_map(Value::Int)]
    }

    /// Its numbers lie around the powers of two at which a badge runs out of bits.
    fn key() -> impl Strategy<Value = Value> {
        let powers = proptest::sample::select(&[0, 14, 15, 19, 20, 29, 30, 60, 61][..]);
        let number = (-1i64..2, powers, -1i64..2).prop_map(|(sign, power, more)| Value::Int((sign << power) + more));
        prop_oneof![number.clone(), vec(number, 1..6).prop_map(Value::tuple), "[\0a]{0,9}".prop_map(Value::text)]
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
        fn only_equal_keys_share_a_unique_badge(keys in vec(key(), 60)) {
            for (a, b) in keys.iter().flat_map(|a| keys.iter().map(move |b| (a, b))) {
                let is_shared = Badge::of(a) == Badge::of(b);
                prop_assert!(is_shared || a != b);
                prop_assert!(a == b || !is_shared || !Badge::of(a).is_unique());
            }
        }

        #[test]
        fn prefixes_never_disagree_with_the_order(rows in vec(row(), 40)) {
            for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
                prop_assert_eq!(Prefix::of(a).order(Prefix::of(b), || a.cmp(b)), a.cmp(b));
                prop_assert_eq!(a == b, a.cmp(b).is_eq());
            }
        }
    }
}
