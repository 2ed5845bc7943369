//! The hash of a value.

use super::Value;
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

/// The digest of a value that has this summary.
#[inline]
pub(super) fn spread(summary: u64) -> u64 {
    mix(mix(0x4528_21e6_38d0_1377, summary), 0)
}

impl Value {
    /// Equal values have equal digests.
    #[inline]
    pub fn digest(&self) -> u64 {
        spread(self.summary())
    }

    /// The word that holds it, or else a hash of its block.
    #[inline]
    pub(super) fn summary(&self) -> u64 {
        self.word().unwrap_or_else(|| self.hash_of_block())
    }

    fn hash_of_block(&self) -> u64 {
        match self {
            _ if let Some(word) = self.shrunk().as_ref().and_then(Value::word) => word,
            Value::Big(number) => FIXED_HASH.hash_one(number),
            Value::Ratio(_) if let Some([above, below]) = self.short_fraction() => {
                mix(mix(2, above as u64), below as u64)
            }
            Value::Ratio(number) => FIXED_HASH.hash_one(number),
            Value::Str(text) => FIXED_HASH.hash_one(text.as_str().as_bytes()),
            Value::Tuple(items) | Value::List(items) => {
                items.iter().fold(0xbe54_66cf_34e9_0c6c, |so_far, item| mix(so_far, item.summary()))
            }
            // A sum is the same in any order.
            Value::Set(members) => members.unordered().map(|(member, ())| member.digest()).fold(0, u64::wrapping_add),
            Value::Map(entries) => {
                entries.unordered().map(|(key, value)| mix(key.digest(), value.summary())).fold(0, u64::wrapping_add)
            }
            Value::Object(object) => object.identity.digest(),
            _ => unreachable!("internal error: a value in a word has no block"),
        }
    }
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest());
    }
}
