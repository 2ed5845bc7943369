//! A dense accumulator, as in Gustavson's product of sparse matrices: the weights of the layer that is being made, each at its key's rank.
//!
//! Each thread has a [`Region`] of the cells to itself, and posts the edges that lead elsewhere. So there is one array however many
//! threads there are, and as most transitions leave the high bits of a key alone, few edges are remote.

use super::algebra::{Algebra, Arrival, Room};
use super::rank::{Rank, ones};
use crate::base::sizes::saturating_usize;
use crate::base::system::prefer_huge_pages;
use crate::contract::{Edges, Keys, RankTables, Region};

/// Cells are read this many at a time.
pub const LINE: usize = u64::BITS as usize;

/// Between two steps no cell is reached, and every weight is the semiring's zero.
#[derive(Default)]
pub struct Accumulator {
    is_reached: Vec<u8>,
    weights: Vec<u64>,
}

/// Edges that lead out of a region.
#[derive(Default)]
pub struct RemoteEdges {
    /// For each region, records of a rank and a weight. Then, for the keys that have no rank, records of a key and a weight.
    pub bags: Vec<Vec<u64>>,
    /// Records of a key and a weight, which are yet to be put in bags.
    pub unsorted: Vec<u64>,
}

impl RemoteEdges {
    /// The regions end at these ranks.
    pub fn sort(&mut self, stride: usize, tables: &RankTables, ends: &[usize]) {
        let rank_of = tables.ranker();
        for record in self.unsorted.chunks_exact(stride) {
            let rank = rank_of(record[0]);
            let owner = ends.partition_point(|&end| end as u64 <= rank);
            self.bags[owner].push(if owner < ends.len() { rank } else { record[0] });
            self.bags[owner].extend(record[1..].iter().copied());
        }
        self.unsorted.clear();
    }
}

fn lengthen<T: Copy>(items: &mut Vec<T>, length: usize, filler: T) {
    if items.capacity() < length {
        items.reserve(length - items.len());
        prefer_huge_pages(items.as_ptr(), items.capacity());
    }
    items.resize(length.max(items.len()), filler);
}

impl Accumulator {
    /// The bytes that it must grow by, to have these cells.
    pub fn growth(&self, cells: usize, limbs: usize) -> usize {
        cells.saturating_sub(self.is_reached.len()) + 8 * (cells * limbs).saturating_sub(self.weights.len())
    }

    /// Each region ends at one of these ranks. `nothing` is each word of the semiring's zero.
    pub fn regions<'s>(
        &'s mut self,
        tables: &'s RankTables,
        ends: &[usize],
        (limbs, nothing): (usize, u64),
    ) -> Vec<Region<'s>> {
        let cells = ends.last().map_or(0, |end| end.next_multiple_of(LINE));
        lengthen(&mut self.is_reached, cells, 0);
        lengthen(&mut self.weights, cells * limbs, nothing);
        let mut all_reached = &mut self.is_reached[..];
        let mut all_weights = &mut self.weights[..];
        let mut start = 0;
        let region = |&end: &usize| {
            let first = std::mem::replace(&mut start, end);
            let (is_reached, weights);
            (is_reached, all_reached) = std::mem::take(&mut all_reached).split_at_mut(end - first);
            (weights, all_weights) = std::mem::take(&mut all_weights).split_at_mut((end - first) * limbs);
            Region { tables, first: first as u64, is_reached, weights, has_overflowed: false, caches_cells: false }
        };
        ends.iter().map(region).collect()
    }

    /// Among its first cells.
    pub fn states(&self, cells: usize) -> usize {
        reached(&self.is_reached[..cells.next_multiple_of(LINE)])
    }
}

#[inline(always)]
fn reached(is_reached: &[u8]) -> usize {
    is_reached.as_chunks::<LINE>().0.iter().map(|line| usize::from(line.iter().sum::<u8>())).sum()
}

/// Adds the weights that arrive by a batch's edges, or else records of them to `leavers`.
#[inline(always)]
pub fn add_edges(algebra: &impl Algebra, region: &mut Region, leavers: &mut Vec<u64>, batch: Keys, edges: &Edges) {
    let limbs = algebra.limbs();
    let rank_of = region.tables.ranker();
    let first = region.first;
    let is_reached = &mut *region.is_reached;
    let weights = &mut *region.weights;
    let mut room = Room::default();
    let arriving = room.for_words(limbs);
    let mut has_overflowed = false;
    for (edge, (&source, &key)) in edges.sources.iter().zip(&edges.keys).enumerate() {
        let from = &batch.words[source as usize * (1 + limbs) + 1..][..limbs];
        has_overflowed |= algebra.carry(from, edges, edge, arriving) != Arrival::Whole;
        let cell = saturating_usize(rank_of(key).wrapping_sub(first));
        if let Some(is_reached) = is_reached.get_mut(cell) {
            *is_reached = 1;
            has_overflowed |= algebra.gather(&mut weights[cell * limbs..][..limbs], arriving);
        } else {
            leavers.push(key);
            leavers.extend_from_slice(arriving);
        }
    }
    region.has_overflowed |= has_overflowed;
}

/// Adds a bag of remote edges to the region that it is for.
#[inline(always)]
pub fn deliver(algebra: &impl Algebra, region: &mut Region, bag: &[u64]) {
    let limbs = algebra.limbs();
    for record in bag.chunks_exact(1 + limbs) {
        let cell = (record[0] - region.first) as usize;
        region.is_reached[cell] = 1;
        region.has_overflowed |= algebra.gather(&mut region.weights[cell * limbs..][..limbs], &record[1..]);
    }
}

/// Empties a region of whole lines, and replaces `records` with its states.
#[inline(always)]
pub fn read_out<A: Algebra>(algebra: &A, region: &mut Region, rank: &Rank, records: &mut Vec<u64>) {
    let limbs = algebra.limbs();
    let words = reached(region.is_reached) * (1 + limbs);
    records.reserve_exact(words.saturating_sub(records.len()));
    records.resize(words, 0);
    let mut unwritten = records.chunks_exact_mut(1 + limbs);
    let mut key_of = rank.keys_from(region.first as usize);
    for (line, start) in region.is_reached.as_chunks_mut::<LINE>().0.iter_mut().zip((0..).step_by(LINE)) {
        // The product gathers the low bit of each of eight bytes into its top byte.
        let byte = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let bits = line.as_chunks::<8>().0.iter().rfold(0, |bits, bytes| bits << 8 | byte(bytes));
        line.fill(0);
        for (cell, record) in ones(bits).map(|place| start + place).zip(&mut unwritten) {
            let weight = &mut region.weights[cell * limbs..][..limbs];
            record[0] = key_of(region.first as usize + cell);
            record[1..].copy_from_slice(weight);
            weight.fill(A::NOTHING);
        }
    }
}
