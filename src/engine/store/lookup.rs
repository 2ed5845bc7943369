//! Finds and adds single states in a table whose shards keep their indexes.
//!
//! Each look-up may miss the cache twice. So a batch first fetches the home slots of many keys, and then the
//! records there, which lets those misses overlap.

use super::table::{Shard, Table, home, shard_of};
use super::{Link, Workers, prefetch};
use crate::contract::Edges;

/// Keys whose home slots are fetched together.
const TOUCHED_KEYS: usize = 64;

/// Where a state's record is.
#[derive(Clone, Copy)]
pub struct Address {
    pub shard: usize,
    pub place: usize,
}

/// What a shard has for a key.
enum Probe {
    Record(usize),
    FreeSlot(usize),
}

impl Shard {
    #[inline(always)]
    fn probe(&self, key: &[u64], stride: usize) -> Probe {
        let mask = self.index.len() - 1;
        let mut slot = home(key, mask);
        while let Some(place) = self.index[slot].checked_sub(1) {
            if self.records[place as usize * stride..].iter().zip(key).all(|(a, b)| a == b) {
                return Probe::Record(place as usize);
            }
            slot = (slot + 1) & mask;
        }
        Probe::FreeSlot(slot)
    }

    /// Makes an index with two to four slots for each record.
    #[cold]
    fn index_anew(&mut self, width: usize, stride: usize) {
        let mut index = std::mem::take(&mut self.index);
        self.reindex(&mut index, width, stride, 2 * self.records.len() / stride + 1);
        self.index = index;
    }
}

impl Table {
    /// Readies the table for [`Table::find`]. If it was in the order of its keys, its records change their order.
    pub fn index_all(&mut self, workers: &Workers) {
        let width = self.width;
        let stride = self.stride();
        if std::mem::take(&mut self.is_in_key_order) {
            let hashed = vec![Shard::default(); self.shards.len()];
            for stretch in std::mem::replace(&mut self.shards, hashed) {
                stretch.records.chunks_exact(stride).for_each(|record| self.add_distinct(record));
            }
        }
        workers.each(self.len(), &mut self.shards, |_, shard| {
            if shard.index.is_empty() {
                shard.index_anew(width, stride);
            }
        });
    }

    #[inline(always)]
    pub fn find(&self, key: &[u64]) -> Option<Address> {
        let shard = shard_of(key, self.loose_bits, self.shards.len());
        match self.shards[shard].probe(key, self.stride()) {
            Probe::Record(place) => Some(Address { shard, place }),
            Probe::FreeSlot(_) => None,
        }
    }

    /// The weight of a state, if it is there.
    #[inline(always)]
    pub fn weight_of(&self, key: &[u64]) -> Option<&[u64]> {
        let Address { shard, place } = self.find(key)?;
        Some(&self.shards[shard].records[place * self.stride()..][self.width..self.stride()])
    }

    /// Adds a record whose key is not there yet, before the table has an index.
    pub fn add_distinct(&mut self, record: &[u64]) {
        let shard = shard_of(&record[..self.width], self.loose_bits, self.shards.len());
        self.shards[shard].records.extend_from_slice(record);
    }

    /// Adds to `targets` the `number` of each edge's target. `WIDTH` is the key's width, or zero for any.
    #[inline(always)]
    pub fn find_all<const WIDTH: usize>(
        &self,
        edges: &Edges,
        targets: &mut Vec<Link>,
        number: impl Fn(Address) -> usize,
    ) {
        let width = if WIDTH == 0 { self.width } else { WIDTH };
        self.touch(&edges.keys, width);
        targets.extend(edges.keys.chunks_exact(width).enumerate().map(|(edge, key)| {
            if !edges.leads_on(edge) {
                return Link::NONE;
            }
            Link::to(number(self.find(key).expect("internal error: an edge leads to a state that was never found")))
        }));
    }

    /// Brings into the cache the slots where these keys' probes begin, and the records there.
    #[inline(always)]
    pub fn touch(&self, keys: &[u64], width: usize) {
        self.touch_each(keys.chunks_exact(width));
    }

    #[inline(always)]
    pub fn touch_each<'k>(&self, mut keys: impl Iterator<Item = &'k [u64]>) {
        let stride = self.stride();
        let mut homes = [(0, 0); TOUCHED_KEYS];
        loop {
            let mut count = 0;
            for (found, key) in homes.iter_mut().zip(&mut keys) {
                let number = shard_of(key, self.loose_bits, self.shards.len());
                let index = &self.shards[number].index;
                let slot = home(key, index.len().max(2) - 1);
                prefetch(index, slot);
                *found = (number as u32, slot as u32);
                count += 1;
            }
            for &(number, slot) in &homes[..count] {
                let shard = &self.shards[number as usize];
                if let Some(place) = shard.index.get(slot as usize) {
                    prefetch(&shard.records, place.saturating_sub(1) as usize * stride);
                }
            }
            if count < TOUCHED_KEYS {
                return;
            }
        }
    }

    /// Adds a state to a table without weights, unless it is there. Tells whether it is new.
    #[inline(always)]
    pub fn insert(&mut self, key: &[u64]) -> (Address, bool) {
        let width = key.len();
        let number = shard_of(key, self.loose_bits, self.shards.len());
        let shard = &mut self.shards[number];
        if 2 * shard.records.len() >= shard.index.len() * width {
            shard.index_anew(width, width);
        }
        match shard.probe(key, width) {
            Probe::Record(place) => (Address { shard: number, place }, false),
            Probe::FreeSlot(slot) => {
                let place = shard.records.len() / width;
                shard.index[slot] = place as u32 + 1;
                shard.records.extend_from_slice(key);
                shard.seen = shard.records.len();
                (Address { shard: number, place }, true)
            }
        }
    }
}
