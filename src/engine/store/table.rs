//! States with their weights, in shards small enough to be merged within the cache.

use super::Workers;
use super::algebra::Algebra;
use crate::base::tuning::Tuning;
use crate::contract::Keys;
use std::cell::RefCell;

pub const MOST_SHARDS: usize = 2048;
const SAMPLE_STATES: u64 = 1000;
const CACHE_LINE: usize = 64;
/// Lines that can be read in order in the time of one read that misses the cache.
const LINES_FOR_A_MISS: usize = 8;

#[derive(Clone, Default)]
pub struct Table {
    pub width: usize,
    pub limbs: usize,
    pub shards: Vec<Shard>,
    /// Whether states go on being looked up, as in a graph. If not, shards share a scratch index.
    pub lasting: bool,
    /// Bits of a key's first word that have no say in its shard.
    pub loose_bits: u64,
    /// Whether the shards are stretches of keys, and don't go by the hash. Nothing can then be added or found.
    pub is_in_key_order: bool,
}

/// Holds no pointers, only positions within itself.
#[derive(Clone, Default)]
pub struct Shard {
    /// Each state's key and then its weight, in order of arrival.
    pub records: Vec<u64>,
    /// Each state's node, where a graph is being built.
    pub nodes: Vec<u32>,
    /// Open addressing; holds a record's place plus one.
    pub(super) index: Vec<u32>,
    /// How many words of `records` were there before the current layer.
    pub seen: usize,
}

#[derive(Clone, Copy)]
pub struct Indexing {
    /// Whether the shard keeps its index.
    pub lasting: bool,
    /// The least number of slots for each record. More make fewer collisions, and take more memory.
    pub sparseness: usize,
    /// Whether the shard has most likely left the cache since it was last used.
    pub cold: bool,
}

thread_local! {
    static SCRATCH_INDEX: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// The low half gives a key its address in a checkpoint, so this is part of that format.
#[inline(always)]
pub fn hash(key: &[u64], loose_bits: u64) -> u64 {
    key.iter().fold(0x243F_6A88_85A3_08D3 ^ (key[0] & loose_bits), |state: u64, word| {
        let product = u128::from(state ^ word) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    })
}

#[inline(always)]
pub fn shard_of(key: &[u64], loose_bits: u64, shards: usize) -> usize {
    Sorting::Shards.bucket(key, loose_bits, shards)
}

/// The half of a key's hash that picks its bucket.
#[derive(Clone, Copy, Default)]
pub enum Sorting {
    #[default]
    Shards = 32,
    /// Buckets are stretches of addresses, which say where in a layer a key belongs.
    Addresses = 0,
}

impl Sorting {
    #[inline(always)]
    pub fn bucket(self, key: &[u64], loose_bits: u64, buckets: usize) -> usize {
        ((u64::from((hash(key, loose_bits) >> self as u32) as u32) * buckets as u64) >> 32) as usize
    }
}

/// Where to start probing, up to `mask`. Another multiplier makes it independent of the shard.
#[inline(always)]
pub(super) fn home(key: &[u64], mask: usize) -> usize {
    let mixed =
        key.iter().fold(0, |state: u64, word| (state.rotate_left(26) ^ word).wrapping_mul(0xF135_7AEA_2E62_A9C5));
    (mixed >> (mask as u64).leading_zeros()) as usize & mask
}

/// Reads `items` into the cache in order, if that is faster than missing it on each of `reads`.
fn warm_up<T: Copy + Into<u64>>(items: &[T], reads: usize) {
    let lines = items.iter().step_by(CACHE_LINE / size_of::<T>());
    if reads * LINES_FOR_A_MISS >= lines.len() {
        std::hint::black_box(lines.fold(0, |sum, &item| sum ^ item.into()));
    }
}

impl Table {
    pub fn of_one(key: &[u64], weight: &[u64]) -> Table {
        let shard = Shard { records: [key, weight].concat(), ..Shard::default() };
        Table { width: key.len(), limbs: weight.len(), shards: vec![shard], ..Table::default() }
    }

    /// Empties the table but keeps its buffers, ready for about `expected` states.
    pub fn reset(&mut self, width: usize, limbs: usize, expected: usize, tuning: &Tuning) {
        self.width = width;
        self.limbs = limbs;
        self.is_in_key_order = false;
        self.shards.resize_with(expected.div_ceil(tuning.shard_states).clamp(1, MOST_SHARDS), Shard::default);
        for shard in &mut self.shards {
            shard.records.clear();
            shard.nodes.clear();
            shard.index.clear();
            shard.seen = 0;
        }
    }

    /// Leaves this many shards with old records, for the caller to overwrite, and then one with any records that are out of order.
    pub fn reset_in_key_order(&mut self, limbs: usize, shards: usize, others: Vec<u64>) {
        self.width = 1;
        self.limbs = limbs;
        self.is_in_key_order = true;
        self.shards.resize_with(shards, Shard::default);
        self.shards.iter_mut().for_each(|shard| shard.index.clear());
        self.shards.extend((!others.is_empty()).then(|| Shard { records: others, ..Shard::default() }));
    }

    /// An empty one.
    pub fn with_room(width: usize, limbs: usize, expected: usize, tuning: &Tuning) -> Table {
        let mut table = Table::default();
        table.reset(width, limbs, expected, tuning);
        table
    }

    pub fn words(&self) -> usize {
        self.shards.iter().map(|shard| shard.records.len()).sum()
    }

    pub fn stride(&self) -> usize {
        self.width + self.limbs
    }

    pub fn len(&self) -> usize {
        self.words() / self.stride()
    }

    pub fn slices(&self) -> Vec<Keys<'_>> {
        self.shards.iter().map(|shard| Keys { words: &shard.records, stride: self.stride() }).collect()
    }

    pub fn records(&self) -> impl Iterator<Item = &[u64]> {
        self.shards.iter().flat_map(|shard| shard.records.chunks_exact(self.stride()))
    }

    /// The records of the first shard that has any.
    pub fn first_shard(&self) -> Keys<'_> {
        let shard = self.shards.iter().find(|shard| !shard.records.is_empty());
        Keys { words: shard.map_or(&[], |shard| &shard.records), stride: self.stride() }
    }

    /// Lends some records that are typical of them all.
    pub fn with_sample<T>(&self, work: impl FnOnce(Keys) -> T) -> T {
        let stride = self.stride();
        if !self.is_in_key_order || self.shards.len() == 1 {
            return work(self.first_shard());
        }
        let words: Vec<u64> = self.drawn(0..SAMPLE_STATES.min(self.len() as u64 / 16 + 1)).flatten().copied().collect();
        work(Keys { words: &words, stride })
    }

    /// A record from a random place, for most of these draws. In the order of the keys, neighbours would share most of their
    /// fields, and so would those at even distances.
    pub fn drawn(&self, draws: std::ops::Range<u64>) -> impl Iterator<Item = &[u64]> {
        draws.filter_map(|draw| {
            let random = hash(&[draw], 0);
            let shards = self.shards.len() as u64;
            let records = Keys { words: &self.shards[(random % shards) as usize].records, stride: self.stride() };
            Some(records.record((random / shards).checked_rem(records.len() as u64)? as usize))
        })
    }

    /// The records that have arrived since the last call.
    pub fn newcomers(&mut self) -> Vec<Keys<'_>> {
        let stride = self.stride();
        let unseen = self.shards.iter_mut().map(|shard| {
            let first = std::mem::replace(&mut shard.seen, shard.records.len());
            Keys { words: &shard.records[first..], stride }
        });
        unseen.filter(|keys| !keys.words.is_empty()).collect()
    }

    /// Keeps the records whose entry in `kept` is true, and tells how many went. The table can then only be read.
    pub fn retain(&mut self, kept: &[bool]) -> usize {
        let stride = self.stride();
        let mut verdicts = kept.iter();
        for shard in &mut self.shards {
            let mut end = 0;
            for (start, &is_kept) in (0..shard.records.len()).step_by(stride).zip(&mut verdicts) {
                if is_kept {
                    shard.records.copy_within(start..start + stride, end);
                    end += stride;
                }
            }
            shard.records.truncate(end);
        }
        kept.len() - self.len()
    }

    /// Gives every weight `limbs` words.
    pub fn widen(&mut self, limbs: usize) {
        let stride = self.stride();
        let padding = vec![0; limbs - self.limbs];
        for shard in &mut self.shards {
            shard.records =
                shard.records.chunks_exact(stride).flat_map(|record| record.iter().chain(&padding)).copied().collect();
        }
        self.limbs = limbs;
    }

    /// Splits the shards if `coming` more states would make them outgrow the cache, and tells whether it did.
    pub fn make_room(&mut self, workers: &Workers, coming: usize, tuning: &Tuning) -> bool {
        let stride = self.stride();
        let old_count = self.shards.len();
        let wanted = ((self.len() + coming) / tuning.shard_states).clamp(old_count, MOST_SHARDS);
        // Powers of two let a table that keeps growing reach the most shards.
        let factor = 1 << (wanted / old_count).ilog2();
        if factor < 4 && !(self.lasting && factor > 1 && wanted == MOST_SHARDS) {
            return false;
        }
        assert!(!self.is_in_key_order, "internal error: a table in the order of its keys is split by hash");
        // With a multiple of the old count, each new shard draws on one old one and keeps its order.
        let mut shards = vec![Shard::default(); old_count * factor];
        let size = self.len();
        let mut splits: Vec<_> = self.shards.drain(..).zip(shards.chunks_mut(factor)).collect();
        workers.each(size, &mut splits, |_, (old, parts)| {
            let old = std::mem::take(old);
            for (place, record) in old.records.chunks_exact(stride).enumerate() {
                let shard = &mut parts[shard_of(&record[..self.width], self.loose_bits, old_count * factor) % factor];
                shard.records.extend(record);
                shard.nodes.extend(old.nodes.get(place));
                shard.seen += if place * stride < old.seen { stride } else { 0 };
            }
        });
        self.shards = shards;
        true
    }
}

impl Shard {
    /// Empties a shard whose index is its own.
    pub fn clear(&mut self) {
        self.records.clear();
        self.index.fill(0);
    }

    /// Merges batches of records in, and tells `placed` where each went. Returns whether a weight
    /// overflowed. `WIDTH` is the key's width, or zero for any.
    #[inline(always)]
    pub fn absorb<'a, const WIDTH: usize>(
        &mut self,
        width: usize,
        Indexing { lasting, sparseness, cold }: Indexing,
        algebra: &impl Algebra,
        batches: impl Iterator<Item = &'a [u64]> + Clone,
        mut placed: impl FnMut(u32),
    ) -> bool {
        let width = if WIDTH == 0 { width } else { WIDTH };
        let stride = width + algebra.limbs();
        let arriving = batches.clone().map(<[u64]>::len).sum::<usize>() / stride;
        if arriving == 0 {
            return false;
        }
        let mut count = self.records.len() / stride;
        let mut index = if lasting { std::mem::take(&mut self.index) } else { SCRATCH_INDEX.take() };
        if !lasting || index.is_empty() {
            self.reindex(
                &mut index,
                width,
                stride,
                (count + arriving.min(Tuning::STANDARD.shard_states))
                    * if lasting { sparseness } else { 2 * sparseness },
            );
        }
        if cold {
            warm_up(&index, arriving);
            warm_up(&self.records, arriving);
        }
        let mut overflowed = false;
        for record in batches.flat_map(|batch| batch.chunks_exact(stride)) {
            let (key, weight) = record.split_at(width);
            let mask = index.len() - 1;
            let mut slot = home(key, mask);
            loop {
                let Some(place) = index[slot].checked_sub(1) else {
                    placed(count as u32);
                    count += 1;
                    index[slot] = count as u32;
                    self.records.extend_from_slice(&record[..stride]);
                    if count * sparseness > mask {
                        self.reindex(&mut index, width, stride, mask * 2);
                    }
                    break;
                };
                let (known, total) = self.records[place as usize * stride..][..stride].split_at_mut(width);
                if known.iter().zip(key).all(|(a, b)| a == b) {
                    overflowed |= algebra.gather(total, weight);
                    placed(place);
                    break;
                }
                slot = (slot + 1) & mask;
            }
        }
        if lasting {
            self.index = index
        } else {
            SCRATCH_INDEX.set(index)
        }
        overflowed
    }

    #[inline(never)]
    pub(super) fn reindex(&self, index: &mut Vec<u32>, width: usize, stride: usize, slots: usize) {
        index.clear();
        index.resize(slots.max(8).next_power_of_two(), 0);
        let mask = index.len() - 1;
        for (record, place) in self.records.chunks_exact(stride).zip(1..) {
            let mut slot = home(&record[..width], mask);
            while index[slot] != 0 {
                slot = (slot + 1) & mask;
            }
            index[slot] = place;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::algebra::Count;
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    fn add(table: &mut Table, key: [u64; 2], weight: u64) {
        let indexing = Indexing { lasting: table.lasting, sparseness: 2, cold: true };
        let shard = shard_of(&key, table.loose_bits, table.shards.len());
        let record = [key[0], key[1], weight];
        table.shards[shard].absorb::<0>(2, indexing, &Count::<1>(1), std::iter::once(&record[..]), |_| {});
    }

    fn contents(table: &Table) -> Vec<([u64; 2], u64)> {
        let mut all: Vec<_> = table.records().map(|record| ([record[0], record[1]], record[2])).collect();
        all.sort();
        all
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_table_sums_like_a_map_as_it_splits(
            arrivals in vec(([0u64..12, 0u64..4], 1u64..9), 0..120),
            lasting: bool,
            loose_bits in 0u64..4,
        ) {
            let workers = Workers::new(Default::default());
            let mut table = Table { lasting, loose_bits, ..Table::default() };
            table.reset(2, 1, 0, &Tuning::TINY);
            let mut expected = BTreeMap::new();
            for (key, weight) in arrivals {
                let is_new = !expected.contains_key(&key);
                *expected.entry(key).or_insert(0) += weight;
                add(&mut table, key, weight);
                table.make_room(&workers, 0, &Tuning::TINY);
                let newcomers: Vec<u64> = table.newcomers().iter().flat_map(|keys| keys.words).copied().collect();
                prop_assert_eq!(newcomers, if is_new { vec![key[0], key[1], weight] } else { Vec::new() });
            }
            prop_assert!(expected.len() < 8 || table.shards.len() > 1);
            prop_assert_eq!(contents(&table), Vec::from_iter(expected.clone()));
            let kept: Vec<bool> = table.records().map(|record| record[2] % 2 == 0).collect();
            table.retain(&kept);
            table.widen(2);
            expected.retain(|_, weight| *weight % 2 == 0);
            prop_assert_eq!(contents(&table), Vec::from_iter(expected));
        }
    }
}
