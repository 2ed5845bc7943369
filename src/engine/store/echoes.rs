//! Merges the edges of neighbouring states that have the same successors.
//!
//! States that differ only in a field which the step overwrites, such as the last city of a tour, lead to the same
//! states in the same order. Where they are neighbours, their weights are added up before any is placed.

use super::algebra::{Algebra, Arrival, Room};
use crate::contract::{Edges, Keys};

/// Once a batch has had few echoes, this many are left alone.
const RESTING_BATCHES: u32 = 31;

#[derive(Default)]
pub struct Echoes {
    /// What is left of the batch, in which a key may still come twice.
    pub keys: Vec<u64>,
    pub weights: Vec<u64>,
    batches_to_rest: u32,
}

impl Echoes {
    /// Whether the next batch is worth merging.
    pub fn are_likely(&mut self) -> bool {
        self.batches_to_rest = self.batches_to_rest.saturating_sub(1);
        self.batches_to_rest == 0
    }

    /// Takes a batch's edges in place of the last, and tells whether a weight overflowed.
    #[inline(never)]
    pub fn merge<A: Algebra>(&mut self, width: usize, algebra: &A, batch: Keys, edges: &Edges) -> bool {
        let limbs = algebra.limbs();
        let Echoes { keys, weights, .. } = self;
        keys.clear();
        weights.clear();
        let mut has_overflowed = false;
        let mut latest: &[u64] = &[];
        let mut first = 0;
        for own in edges.sources.chunk_by(|a, b| a == b) {
            let targets = &edges.keys[first * width..][..own.len() * width];
            if targets != latest {
                latest = targets;
                keys.extend_from_slice(targets);
                weights.resize(weights.len() + own.len() * limbs, A::NOTHING);
            }
            let from = &batch.words[own[0] as usize * batch.stride + width..][..limbs];
            let row = weights.len() - own.len() * limbs;
            has_overflowed |= gather_row(algebra, from, edges, first, &mut weights[row..]);
            first += own.len();
        }
        if 2 * keys.len() > edges.keys.len() {
            self.batches_to_rest = RESTING_BATCHES + 1;
        }
        has_overflowed
    }
}

/// Adds to each total what arrives by the edges from `first` on. By itself, it has registers enough.
#[inline(never)]
fn gather_row(algebra: &impl Algebra, from: &[u64], edges: &Edges, first: usize, totals: &mut [u64]) -> bool {
    let limbs = algebra.limbs();
    let from = &from[..limbs];
    let mut room = Room::default();
    let arriving = room.for_words(limbs);
    let mut has_overflowed = false;
    for (edge, total) in (first..).zip(totals.chunks_exact_mut(limbs.max(1))) {
        if algebra.carry(from, edges, edge, arriving) != Arrival::Whole {
            return true;
        }
        has_overflowed |= algebra.gather(total, arriving);
    }
    has_overflowed
}
