//! Short names for strings of bytes, which any thread may ask for.
//!
//! A name comes from the bytes alone, so that keys don't depend on which thread was first: a few bytes are their
//! own name, and more go by their hash. If another string has that name already, the next free one is taken.
//! Checkpoints hold these names, so the way that they are made is part of that format.

use crate::base::locks::locked;
use hashbrown::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock};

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
    /// Open addressing, so that a short string is found with one miss of the cache.
    entries: Vec<Entry>,
    count: usize,
    /// All the strings, in the order in which they came.
    bytes: Vec<u8>,
}

/// No value's bytes begin with those of another, so where they end needn't be kept.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Entry {
    /// Zero if the entry is free.
    name: u64,
    start: usize,
    head: Head,
}

/// A copy of a short string, with its length in the last byte, or else all zeros.
type Head = [u8; 16];

fn head_of(bytes: &[u8]) -> Head {
    let mut head = Head::default();
    if let Some((length, room)) = head.split_last_mut().filter(|(_, room)| bytes.len() <= room.len()) {
        room[..bytes.len()].copy_from_slice(bytes);
        *length = bytes.len() as u8;
    }
    head
}

/// The names that have been numbered, in the order in which they came.
#[derive(Default)]
struct Roll {
    numbers: HashMap<u64, usize, ahash::RandomState>,
    names: Vec<u64>,
}

impl Shard {
    /// The place of the name's entry, or else of the free one where it belongs.
    #[inline]
    fn place_of(&self, name: u64) -> usize {
        let mask = self.entries.len() - 1;
        // The lowest bits of a name are those of its shard.
        let mut place = (name / SHARDS as u64) as usize & mask;
        while ![0, name].contains(&self.entries[place].name) {
            place = (place + 1) & mask;
        }
        place
    }

    fn make_room(&mut self) {
        if 4 * self.count < 3 * self.entries.len() {
            return;
        }
        let larger = vec![Entry::default(); (2 * self.entries.len()).max(4)];
        for entry in std::mem::replace(&mut self.entries, larger).into_iter().filter(|entry| entry.name != 0) {
            let place = self.place_of(entry.name);
            self.entries[place] = entry;
        }
    }

    /// Bytes that start with those of the entry.
    #[inline]
    fn bytes_from<'s>(&'s self, entry: &'s Entry) -> &'s [u8] {
        if entry.head == Head::default() { &self.bytes[entry.start..] } else { &entry.head }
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
        shard.make_room();
        let head = head_of(bytes);
        loop {
            let place = shard.place_of(name);
            let entry = &shard.entries[place];
            if entry.name == 0 {
                shard.entries[place] = Entry { name, start: shard.bytes.len(), head };
                shard.count += 1;
                shard.bytes.extend_from_slice(bytes);
                return name;
            }
            // A long string has no head, so its bytes decide.
            if entry.head == head && (head != Head::default() || shard.bytes_from(entry).starts_with(bytes)) {
                return name;
            }
            name = ((name + SHARDS as u64) % HASHED) | HASHED;
        }
    }

    /// Lends bytes that start with those of the name.
    pub(super) fn with_bytes<T>(&self, name: u64, work: impl FnOnce(&[u8]) -> T) -> T {
        if name & HASHED == 0 {
            return work(&name.to_le_bytes());
        }
        let shard = &*self.shard(name);
        let entry = (shard.count > 0).then(|| &shard.entries[shard.place_of(name)]).filter(|entry| entry.name == name);
        work(shard.bytes_from(entry.expect("internal error: a key names no value")))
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

    /// The name that has this number.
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
        let strings: Vec<Vec<u8>> = (0..20).map(|byte| vec![byte; 8 + usize::from(byte)]).collect();
        let names: Vec<u64> = strings.iter().map(|bytes| pool.name_from(u64::MAX, bytes)).collect();
        for (bytes, name) in strings.iter().zip(names) {
            assert!(name < 1 << NAME_BITS && pool.name_from(u64::MAX, bytes) == name);
            assert!(pool.with_bytes(name, |known| known.starts_with(bytes)));
        }
    }
}
