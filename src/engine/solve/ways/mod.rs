//! The forward-backward algorithm on a stored graph: the number of ways to finish from each state, and from those
//! the counts, the marginals and the run of any rank.
//!
//! A node holds one number for each live lane: those that can be reached and also completed.

mod backward;
mod forward;
mod shape;

pub use forward::{Finish, Totals};

use super::weight::Weight;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Lasso, Path};
use crate::engine::flow::Engine;
use crate::engine::store::lanes::{Lanes, has_lane, with_lane_words};
use crate::engine::store::{Graph, Levelled};
use backward::Keep;
use dashu_int::UBig;
use shape::Shape;

/// What the ways through a graph are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Count,
    Totals,
    Runs,
}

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

#[derive(Clone, Copy)]
struct Spot {
    level: usize,
    node: usize,
    lane: usize,
}

impl Spot {
    const START: Spot = Spot { level: 0, node: 0, lane: 0 };
}

pub struct Ways {
    shape: Shape,
    counts: Counts,
}

impl Engine<'_> {
    /// Counts backwards through a graph in levels.
    pub fn ways(&self, mut levelled: Levelled, purpose: Purpose) -> Attempt<Ways> {
        let lanes = self.lanes.clone().unwrap_or_else(Lanes::single);
        let nodes = levelled.graph.len();
        self.watch.charge(nodes * 12)?;
        if purpose == Purpose::Totals && levelled.is_layered && self.usage.takes(Technique::IdleNodes) {
            levelled.skip_idle_nodes(lanes.words);
        }
        let Levelled { graph, levels, is_layered, lanes: mut live } = levelled;
        live.resize(nodes * lanes.words, 1);
        let sizes = vec![0; levels.len() - 1];
        let mut shape = Shape { graph, levels, is_layered, lanes, live, offsets: vec![0; nodes], sizes };
        let keep = if purpose == Purpose::Count { Keep::Start } else { Keep::Levels };
        with_lane_words!(shape.lanes.words, WORDS => shape.keep_live::<WORDS>(self))?;
        let counts = if let Some(counts) = shape.count_back(self, keep)? {
            Counts::Narrow(counts)
        } else if let Some(counts) = shape.count_back(self, keep)? {
            Counts::Wide(counts)
        } else {
            Counts::Any(shape.count_back(self, keep)?.ok_or_else(|| internal("a count of any size overflowed"))?)
        };
        self.usage.add(Technique::Lanes, (shape.lanes.count > 1).into());
        Ok(Ways { shape, counts })
    }

    /// The number of a stored graph's runs, or a cycle that gives them no end. A cycle is of no account unless it
    /// leads to the goal.
    pub(super) fn count_runs(&self, graph: &Graph) -> Attempt<Result<UBig, Lasso>> {
        Ok(match graph.in_levels(self.watch)? {
            Ok(sorted) => Ok(self.ways(sorted.levelled, Purpose::Count)?.total()),
            Err(lasso) => Err(lasso),
        })
    }
}

impl Ways {
    pub fn total(&self) -> UBig {
        self.ways_from(Spot::START)
    }

    fn ways_from(&self, Spot { level, node, lane }: Spot) -> UBig {
        let live = &self.shape.live[node * self.shape.lanes.words..];
        if !has_lane(live, lane) {
            return UBig::ZERO;
        }
        let in_earlier_words: u32 = live[..lane / 64].iter().map(|word| word.count_ones()).sum();
        let in_own_word = (live[lane / 64] & ((1 << (lane % 64)) - 1)).count_ones();
        let place = self.shape.offsets[node] as usize + (in_earlier_words + in_own_word) as usize;
        with_counts!(&self.counts, counts => counts[level][place].to_big())
    }

    /// The run that has `rank` runs before it in written choice order.
    pub fn unrank(&self, mut rank: UBig) -> Path {
        let Shape { graph, lanes, .. } = &self.shape;
        let mut path = Path::new();
        let mut at = Spot::START;
        'walk: loop {
            let Spot { level, node, lane } = at;
            let edges = graph.links.of(node).filter(|&edge| lanes.fits(lane, graph.links.shift(edge)));
            for (edge, number) in edges.zip(0..) {
                let Some(node) = graph.links.targets[edge].get() else { continue };
                let next =
                    Spot { level: self.shape.level_after(level, node), node, lane: lane + graph.links.shift(edge) };
                let ways = self.ways_from(next);
                if rank < ways {
                    path.push(number);
                    at = next;
                    continue 'walk;
                }
                rank -= ways;
            }
            return path;
        }
    }

    /// The marks and scores of all the runs, by one pass forward.
    pub fn totals(&self, engine: &Engine) -> Outcome<Totals> {
        self.count_forward(engine, None)
    }

    /// Where the runs end, by the same pass.
    pub fn endings(&self, engine: &Engine) -> Outcome<Vec<Finish>> {
        let mut endings = Vec::new();
        self.count_forward(engine, Some(&mut endings))?;
        Ok(endings)
    }

    fn count_forward(&self, engine: &Engine, endings: Option<&mut Vec<Finish>>) -> Outcome<Totals> {
        with_counts!(&self.counts, counts => self.shape.count_forward(engine, counts, endings))
    }
}
