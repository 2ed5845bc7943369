//! Sorts the edges of one stretch of states into a bucket for each shard.

use crate::contract::{Edges, Keys};
use crate::engine::store::Links;
use crate::engine::store::algebra::{Algebra, Arrival, Room};
use crate::engine::store::invariants::Invariants;
use crate::engine::store::table::{Indexing, Shard, Sorting, Table};

/// Edges made into records at a time for combining.
const STAGED_EDGES: usize = 512;
/// A list that doubles as it grows may have twice the room that it needs, so this must be more than that.
const SLACK: usize = 3;
/// The route of an edge that leads to no state.
pub const NO_SHARD: u16 = u16::MAX;

/// Which bucket each record goes to.
#[derive(Clone, Copy)]
pub struct Route {
    pub width: usize,
    pub loose_bits: u64,
    pub sorting: Sorting,
    pub buckets: usize,
}

impl Route {
    pub fn into_shards(table: &Table) -> Route {
        Route {
            width: table.width,
            loose_bits: table.loose_bits,
            sorting: Sorting::Shards,
            buckets: table.shards.len(),
        }
    }
}

#[derive(Default)]
pub struct Scatter {
    /// For each shard, the records that are bound for it: a key, and the weight that arrives.
    pub buckets: Vec<Vec<u64>>,
    /// Whether a weight overflowed, or lost lanes.
    pub clipped: bool,
    pub edges: usize,
    /// When edges are kept: their columns, and the shard that each went to.
    pub links: Links,
    pub routes: Vec<u16>,
    /// The most words that the buckets have held at once.
    most_words: usize,
    /// Records that are about to be sorted, and others made from those.
    pub staged: Vec<u64>,
    pub derived: Vec<u64>,
    combined: Shard,
}

impl Scatter {
    /// Buckets keep their room, unless that has added up to far more than any round needed. It does if the shards have
    /// multiplied, or if each round favours other shards, as when many edges lead back to their own state.
    pub fn empty_buckets(&mut self) {
        self.most_words = self.most_words.max(self.buckets.iter().map(Vec::len).sum());
        self.buckets.iter_mut().for_each(Vec::clear);
        if self.buckets.iter().map(Vec::capacity).sum::<usize>() > SLACK * self.most_words {
            let share = self.most_words / self.buckets.len().max(1);
            self.buckets.iter_mut().for_each(|bucket| bucket.shrink_to(share));
        }
    }

    /// Puts records that are ready made into their buckets.
    pub fn sort(&mut self, records: Keys, route: Route) {
        self.buckets.resize_with(route.buckets, Vec::new);
        match (route.width, records.stride) {
            _ if route.buckets == 1 => self.buckets[0].extend_from_slice(records.words),
            (1, 1) => self.sort_as::<1, 1>(records, route),
            (1, 2) => self.sort_as::<1, 2>(records, route),
            (1, 3) => self.sort_as::<1, 3>(records, route),
            (1, 4) => self.sort_as::<1, 4>(records, route),
            (1, 5) => self.sort_as::<1, 5>(records, route),
            (2, 2) => self.sort_as::<2, 2>(records, route),
            (2, 3) => self.sort_as::<2, 3>(records, route),
            _ => self.sort_as::<0, 0>(records, route),
        }
    }

    /// The constants are the key's width and the record's, or zero for any.
    fn sort_as<const WIDTH: usize, const STRIDE: usize>(&mut self, records: Keys, route: Route) {
        let (width, stride) = if WIDTH == 0 { (route.width, records.stride) } else { (WIDTH, STRIDE) };
        let buckets = &mut self.buckets[..];
        for record in records.words.chunks_exact(stride) {
            buckets[route.sorting.bucket(&record[..width], route.loose_bits, buckets.len())].extend_from_slice(record);
        }
    }

    /// The same into the spans of a layer that may be addressed by invariants.
    pub fn sort_by(&mut self, invariants: Option<&Invariants>, records: Keys, route: Route) {
        let Some(invariants) = invariants else { return self.sort(records, route) };
        self.buckets.resize_with(route.buckets, Vec::new);
        for record in records.records() {
            let bucket = (u64::from(invariants.address(record)) * route.buckets as u64) >> 32;
            self.buckets[bucket as usize].extend(record.iter().copied());
        }
    }

    /// Merges a batch's edges among themselves first. `WIDTH` is the key's width, or zero for any.
    #[inline(always)]
    pub fn combine<const WIDTH: usize>(
        &mut self,
        Route { width, loose_bits, sorting, .. }: Route,
        algebra: &impl Algebra,
        batch: Keys,
        edges: &Edges,
    ) {
        let width = if WIDTH == 0 { width } else { WIDTH };
        let limbs = algebra.limbs();
        for first in (0..edges.sources.len()).step_by(STAGED_EDGES) {
            self.staged.resize((edges.sources.len() - first).min(STAGED_EDGES) * (width + limbs), 0);
            for (record, edge) in self.staged.chunks_exact_mut(width + limbs).zip(first..) {
                let from = &batch.words[edges.sources[edge] as usize * batch.stride + width..][..limbs];
                record[..width].copy_from_slice(&edges.keys[edge * width..][..width]);
                self.clipped |= algebra.carry(from, edges, edge, &mut record[width..]) != Arrival::Whole;
            }
            let indexing = Indexing { lasting: true, sparseness: 8, cold: false };
            self.clipped |=
                self.combined.absorb::<WIDTH>(width, indexing, algebra, std::iter::once(&self.staged[..]), |_| {});
        }
        let shards = self.buckets.len();
        for record in self.combined.records.chunks_exact(width + limbs) {
            self.buckets[sorting.bucket(&record[..width], loose_bits, shards)].extend_from_slice(record);
        }
        self.combined.clear();
    }

    /// Makes a record of each edge, and if `LINKED` keeps the edge too.
    #[inline(always)]
    pub fn take<const WIDTH: usize, const LINKED: bool>(
        &mut self,
        Route { width, loose_bits, sorting, .. }: Route,
        algebra: &impl Algebra,
        batch: Keys,
        edges: &Edges,
    ) {
        let width = if WIDTH == 0 { width } else { WIDTH };
        let limbs = algebra.limbs();
        let mut room = Room::default();
        let record = room.for_words(width + limbs);
        if LINKED {
            self.links.add_columns(batch.len(), edges);
        }
        let buckets = &mut self.buckets[..];
        for (edge, (&source, key)) in edges.sources.iter().zip(edges.keys.chunks_exact(width)).enumerate() {
            let from = &batch.words[source as usize * batch.stride + width..][..limbs];
            let arrival = algebra.carry(from, edges, edge, &mut record[width..]);
            self.clipped |= matches!(arrival, Arrival::Clipped | Arrival::Nothing);
            let shard = sorting.bucket(key, loose_bits, buckets.len());
            let arrives = matches!(arrival, Arrival::Whole | Arrival::Clipped);
            if arrives {
                record[..width].copy_from_slice(key);
                buckets[shard].extend_from_slice(record);
            }
            if LINKED {
                self.routes.push(if arrives { shard as u16 } else { NO_SHARD });
            }
        }
    }
}
