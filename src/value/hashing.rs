//! The hash of a value, and the [`InlineKey`] by which a set or a map finds a key.

use super::Value;
use crate::base::usage::Technique;
use std::hash::{Hash, Hasher};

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
pub struct InlineKey(u64);

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Those of each byte, side by side.
#[inline(always)]
fn low_five_bits(bytes: u64) -> u64 {
    let pairs = bytes & 0x001f_001f_001f_001f | (bytes & 0x1f00_1f00_1f00_1f00) >> 3;
    let fours = pairs & 0x0000_03ff_0000_03ff | (pairs & 0x03ff_0000_03ff_0000) >> 6;
    fours & 0xf_ffff | (fours >> 32) << 20
}

impl InlineKey {
    /// The low bits say which kind of value the others spell out, and are zero if those are only a digest.
    /// The kinds from 1 to 4 are that many numbers.
    const KIND_BITS: u32 = 3;
    /// The kind of a string of at most seven bytes, which has its length above them.
    const STRING: u64 = 5;
    const WORD: u64 = 6;
    const BITS: u32 = u64::BITS - InlineKey::KIND_BITS;

    #[inline(always)]
    pub fn of(key: &Value) -> InlineKey {
        let spelled = match key {
            _ if !Technique::InlineKeys.is_on() => None,
            Value::Int(_) => InlineKey::of_numbers([key]),
            Value::Tuple(parts) => match &parts[..] {
                [a, b] => InlineKey::of_numbers([a, b]),
                [a, b, c] => InlineKey::of_numbers([a, b, c]),
                [a, b, c, d] => InlineKey::of_numbers([a, b, c, d]),
                _ => None,
            },
            Value::Str(text) => text.code().and_then(InlineKey::of_short_string),
            _ => None,
        };
        spelled.unwrap_or_else(|| InlineKey(key.digest() << InlineKey::KIND_BITS))
    }

    /// For any of up to seven bytes, and for a word of up to eleven that has only small letters, only capitals, or only
    /// digits and signs. Those share the top three bits of each byte.
    #[inline(always)]
    fn of_short_string(code: u128) -> Option<InlineKey> {
        let length = (code >> 120) as u64;
        let [first, rest] = [code as u64, (code >> 64) as u32 as u64];
        if length < 8 {
            return Some(InlineKey((first | length << 56) << InlineKey::KIND_BITS | InlineKey::STRING));
        }
        let block = (first & 0xe0) * EACH_BYTE;
        let rest_mask = (1 << (8 * (length - 8))) - 1;
        let differences = (first ^ block) | (rest ^ block) & rest_mask;
        let is_word = length <= 11 && differences & (0xe0 * EACH_BYTE) == 0 && first & 0x80 == 0;
        let spelling = low_five_bits(first) | low_five_bits(rest) << 40 | (first >> 5 & 3) << 55 | (length - 8) << 57;
        is_word.then_some(InlineKey(spelling << InlineKey::KIND_BITS | InlineKey::WORD))
    }

    #[inline(always)]
    fn of_numbers<const COUNT: usize>(numbers: [&Value; COUNT]) -> Option<InlineKey> {
        let bits = InlineKey::BITS / COUNT as u32;
        let mut word = 0;
        let mut beyond = 0;
        for number in numbers {
            let raised = (number.small()? as u64).wrapping_add(1 << (bits - 1));
            word = word << bits | raised;
            beyond |= raised >> bits;
        }
        (beyond == 0).then_some(InlineKey(word << InlineKey::KIND_BITS | COUNT as u64))
    }

    /// Whether only one key has it.
    #[inline(always)]
    pub fn is_unique(self) -> bool {
        !self.0.is_multiple_of(1 << InlineKey::KIND_BITS)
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

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    /// Its numbers lie around the powers of two at which an inline key runs out of bits.
    fn key() -> impl Strategy<Value = Value> {
        let powers = proptest::sample::select(&[0, 14, 15, 19, 20, 29, 30, 60, 61][..]);
        let number = (-1i64..2, powers, -1i64..2).prop_map(|(sign, power, more)| Value::Int((sign << power) + more));
        let string = prop_oneof!["[\0a]{0,9}", "[aA]a{6}[aA`\0]{1,5}", "[ @]{7,9}", "a{0,10}[bq]a{0,10}"];
        prop_oneof![number.clone(), vec(number, 1..6).prop_map(Value::tuple), string.prop_map(Value::text)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn only_equal_keys_share_a_unique_inline_key(keys in vec(key(), 60)) {
            for (a, b) in keys.iter().flat_map(|a| keys.iter().map(move |b| (a, b))) {
                let is_shared = InlineKey::of(a) == InlineKey::of(b);
                prop_assert!(is_shared || a != b);
                prop_assert!(a == b || !is_shared || !InlineKey::of(a).is_unique());
            }
        }
    }
}
