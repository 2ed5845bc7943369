//! Where each node's numbers lie.

use crate::engine::store::Graph;
use crate::engine::store::lanes::{Bits, Lanes};
use std::ops::Range;

/// A graph in levels, with its live lanes and where each node's numbers lie in its level.
pub struct Shape {
    pub graph: Graph,
    pub levels: Vec<usize>,
    pub is_layered: bool,
    pub lanes: Lanes,
    /// Each node's set of lanes.
    pub live: Vec<u64>,
    pub offsets: Vec<u32>,
    /// How many numbers each level has.
    pub sizes: Vec<usize>,
}

impl Shape {
    pub fn nodes(&self, level: usize) -> Range<usize> {
        self.levels[level]..self.levels[level + 1]
    }

    /// The level of the target of an edge from `level`. Most lie only a few levels on.
    #[inline(always)]
    pub fn level_after(&self, level: usize, target: usize) -> usize {
        let ends = &self.levels[level + 2..];
        let nearby = ends.iter().take(8).position(|&end| target < end);
        level + 1 + nearby.unwrap_or_else(|| ends.partition_point(|&end| end <= target))
    }

    /// The live lanes of an edge's target, and those of `source` that it carries there.
    #[inline(always)]
    pub fn carried<const WORDS: usize>(
        &self,
        source: Bits<WORDS>,
        shift: usize,
        target: usize,
    ) -> (Bits<WORDS>, Bits<WORDS>) {
        let live = Bits::at(&self.live, target);
        (live, source.and(self.lanes.fitting(shift)).and(live.down(shift)))
    }
}
