//! The number of ways to finish from each state of a stored graph, and what they answer:
//! counts, marginals and the run of any rank.
//!
//! A node holds one number for each live lane: those that can be reached and also completed.

mod backward;
mod forward;
mod weight;

use super::graph::{Graph, NOWHERE};
use super::lanes::{Bits, has_lane, with_lane_words};
use super::{Engine, Lanes, Path};
use crate::base::diagnostic::Outcome;
use dashu_int::{IBig, UBig};
use std::ops::Range;
use weight::Weight;

/// The numbers of each level.
enum Counts {
    Narrow(Vec<Vec<u64>>),
    Wide(Vec<Vec<u128>>),
    Any(Vec<Vec<UBig>>),
}

macro_rules! with_counts {
    ($counts:expr, $name:ident => $body:expr) => {
        match $counts {
            Counts::Narrow($name) => $body,
            Counts::Wide($name) => $body,
            Counts::Any($name) => $body,
        }
    };
}

pub struct Ways {
    shape: Shape,
    counts: Counts,
}

/// A graph in levels, with its live lanes and where each node's numbers lie in its level.
struct Shape {
    graph: Graph,
    lanes: Lanes,
    offsets: Vec<u32>,
    sizes: Vec<usize>,
}

/// What the runs that meet the goal add up to.
#[derive(Default)]
pub struct Totals {
    pub marks: Vec<UBig>,
    pub score: IBig,
    /// Each node where runs end, with a lane and their number.
    pub endings: Vec<(usize, usize, UBig)>,
}

impl Engine<'_> {
    /// Counts backwards through a graph in levels. Unless `keep`, only the total can be read after.
    pub fn ways(&self, mut graph: Graph, keep: bool) -> Outcome<Ways> {
        let lanes = self.machine.lanes().cloned().unwrap_or_else(Lanes::single);
        graph.lanes.resize(graph.len() * lanes.words, 1);
        let mut shape = Shape { offsets: vec![0; graph.len()], sizes: vec![0; graph.levels.len() - 1], graph, lanes };
        let counts = with_lane_words!(shape.lanes.words, WORDS => {
            shape.keep_live::<WORDS>(self)?;
            if let Some(counts) = shape.count_back::<WORDS, u64>(self, keep)? {
                Counts::Narrow(counts)
            } else if let Some(counts) = shape.count_back::<WORDS, u128>(self, keep)? {
                Counts::Wide(counts)
            } else {
                Counts::Any(shape.count_back::<WORDS, UBig>(self, keep)?.unwrap_or_default())
            }
        });
        Ok(Ways { shape, counts })
    }
}

impl Ways {
    pub fn graph(&self) -> &Graph {
        &self.shape.graph
    }

    pub fn total(&self) -> UBig {
        self.from(0, 0, 0)
    }

    fn from(&self, level: usize, node: usize, lane: usize) -> UBig {
        let live = &self.shape.graph.lanes[node * self.shape.lanes.words..];
        if !has_lane(live, lane) {
            return UBig::ZERO;
        }
        let before = live[..lane / 64]
            .iter()
            .copied()
            .chain([live[lane / 64] & ((1 << (lane % 64)) - 1)])
            .map(|word| word.count_ones() as usize);
        let place = self.shape.offsets[node] as usize + before.sum::<usize>();
        with_counts!(&self.counts, counts => counts[level][place].to_big())
    }

    /// The run that has `rank` runs before it in written choice order.
    pub fn unrank(&self, mut rank: UBig) -> Path {
        let Shape { graph, lanes, .. } = &self.shape;
        let (mut path, mut level, mut node, mut lane) = (Path::new(), 0, 0, 0);
        'walk: loop {
            for (edge, number) in
                graph.links.of(node).filter(|&edge| lanes.fits(lane, graph.links.shift(edge))).zip(0..)
            {
                let target = graph.links.targets[edge];
                if target == NOWHERE {
                    continue;
                }
                let next =
                    (self.shape.level_after(level, target as usize), target as usize, lane + graph.links.shift(edge));
                let ways = self.from(next.0, next.1, next.2);
                if rank < ways {
                    path.push(number);
                    (level, node, lane) = next;
                    continue 'walk;
                }
                rank -= ways;
            }
            return path;
        }
    }

    /// One pass forward. Lists the endings only if asked, as they may be many.
    pub fn totals(&self, engine: &Engine, endings: bool) -> Outcome<Totals> {
        with_lane_words!(self.shape.lanes.words, WORDS => {
            with_counts!(&self.counts, counts => self.shape.count_forward::<WORDS, _>(engine, counts, endings))
        })
    }
}

impl Shape {
    fn nodes(&self, level: usize) -> Range<usize> {
        self.graph.levels[level]..self.graph.levels[level + 1]
    }

    #[inline(always)]
    fn level_after(&self, level: usize, target: usize) -> usize {
        let ends = &self.graph.levels[level + 2..];
        level
            + 1
            + ends
                .iter()
                .take(8)
                .position(|&end| target < end)
                .unwrap_or_else(|| ends.partition_point(|&end| end <= target))
    }

    /// The live lanes of an edge's target, and those of `source` that it carries there.
    #[inline(always)]
    fn carried<const WORDS: usize>(
        &self,
        source: Bits<WORDS>,
        shift: usize,
        target: usize,
    ) -> (Bits<WORDS>, Bits<WORDS>) {
        let live = Bits::at(&self.graph.lanes, target);
        (live, source.and(self.lanes.fitting(shift)).and(live.down(shift)))
    }
}
