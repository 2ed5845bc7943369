//! Short names for strings of bytes, which any thread may ask for.
//!
//! A name comes from the bytes alone, so that keys don't depend on which thread was first: a few bytes are their
//! own name, and more go by their hash. If another string has that name already, the next free one is taken.
//! Checkpoints hold these names, so the way that they are made is part of that format.

use hashbrown::{HashMap, HashTable};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub const NAME_BITS: u32 = 62;

/// Set in the names that are hashes. The others have the bytes, and above them their count.
const HASHED: u64 = 1 << (NAME_BITS - 1);
const OWN_BYTES: usize = 7;
/// Enough that threads seldom meet in one.
const SHARDS: usize = 256;

#[derive(Default)]
pub struct Pool {
    shards: OnceLock<Box<[Mutex<Shard>]>>,
    roll: Mutex<Roll>,
}

#[derive(Default)]
#[repr(align(64))]
struct Shard {
    entries: HashTable<Entry>,
    bytes: Vec<u8>,
}

/// No value's bytes begin with those of another, so where they end needn't be kept.
struct Entry {
    name: u64,
    start: usize,
}

/// The names that have been numbered, in the order in which they came.
#[derive(Default)]
struct Roll {
    numbers: HashMap<u64, usize, ahash::RandomState>,
    names: Vec<u64>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The table reads both ends of a word, and the lowest bits of a name are those of its shard.
fn spread(name: u64) -> u64 {
    (name / SHARDS as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Shard {
    fn bytes_from(&self, name: u64) -> Option<&[u8]> {
        self.entries.find(spread(name), |entry| entry.name == name).map(|entry| &self.bytes[entry.start..])
    }
}

impl Pool {
    fn shard(&self, name: u64) -> MutexGuard<'_, Shard> {
        locked(&self.shards.get_or_init(|| (0..SHARDS).map(|_| Mutex::default()).collect())[name as usize % SHARDS])
    }

    /// The name of one value's bytes.
    pub fn name(&self, bytes: &[u8]) -> u64 {
        if bytes.len() <= OWN_BYTES {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            return word | (bytes.len() as u64) << (8 * OWN_BYTES);
        }
        self.name_from(xxhash_rust::xxh3::xxh3_64(bytes), bytes)
    }

    fn name_from(&self, hash: u64, bytes: &[u8]) -> u64 {
        let mut name = (hash % HASHED) | HASHED;
        let shard = &mut *self.shard(name);
        while let Some(known) = shard.bytes_from(name) {
            if known.starts_with(bytes) {
                return name;
            }
            name = ((name + SHARDS as u64) % HASHED) | HASHED;
        }
        shard.entries.insert_unique(spread(name), Entry { name, start: shard.bytes.len() }, |entry| spread(entry.name));
        shard.bytes.extend_from_slice(bytes);
        name
    }

    /// Lends bytes that start with those of the name.
    pub(super) fn with_bytes<T>(&self, name: u64, work: impl FnOnce(&[u8]) -> T) -> T {
        if name & HASHED == 0 {
            return work(&name.to_le_bytes());
        }
        work(self.shard(name).bytes_from(name).expect("internal error: a key names no value"))
    }

    /// How much each shard holds, which only grows.
    pub fn extent(&self) -> Vec<usize> {
        self.shards.get().into_iter().flatten().map(|shard| locked(shard).bytes.len()).collect()
    }

    /// The bytes of the values that have come since it had this extent, one after another.
    pub fn bytes_since(&self, extent: &[usize]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (place, shard) in self.shards.get().into_iter().flatten().enumerate() {
            bytes.extend_from_slice(&locked(shard).bytes[extent.get(place).copied().unwrap_or(0)..]);
        }
        bytes
    }

    /// Gives names the numbers from zero.
    pub(super) fn number(&self, name: u64) -> usize {
        let Roll { numbers, names } = &mut *locked(&self.roll);
        *numbers.entry(name).or_insert_with(|| {
            names.push(name);
            names.len() - 1
        })
    }

    pub(super) fn numbers_given(&self) -> usize {
        locked(&self.roll).names.len()
    }

    pub fn numbered(&self, number: usize) -> u64 {
        locked(&self.roll).names[number]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_with_one_hash_get_names_of_their_own() {
        let pool = Pool::default();
        let strings: Vec<[u8; 9]> = (0..20).map(|byte| [byte; 9]).collect();
        let names: Vec<u64> = strings.iter().map(|bytes| pool.name_from(u64::MAX, bytes)).collect();
        for (bytes, name) in strings.iter().zip(names) {
            assert!(name < 1 << NAME_BITS && pool.name_from(u64::MAX, bytes) == name);
            assert!(pool.with_bytes(name, |known| known.starts_with(bytes)));
        }
    }
}
