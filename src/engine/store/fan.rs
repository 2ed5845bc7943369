//! One state with its edges, as a rule sees it, whether the edges were stored or have just been made again.

use super::{Graph, Link};
use crate::contract::{Edges, PackedChance, Player, Verdict};
use std::ops::Range;

/// A column that the question doesn't want is empty.
#[derive(Clone, Copy)]
pub struct Fan<'a> {
    /// The state's own number among those of the targets. In a sweep it has none.
    pub node: Link,
    pub verdict: Verdict,
    pub targets: &'a [Link],
    pub scores: &'a [i64],
    pub chances: &'a [PackedChance],
}

/// Gives a state its value from those of its successors.
pub trait Rule: Sync {
    type Value: Clone + Default + Send + Sync;

    /// Whether it can cope with an edge from a state to itself. It must not read the state's value then.
    const SOLVES_LOOPS: bool = false;

    /// `values` are by the targets' numbers. `None` means that the value doesn't fit, or that something is amiss
    /// which only the stored graph can report.
    fn value(&self, fan: Fan, values: &[Self::Value]) -> Option<Self::Value>;
}

impl<'a> Fan<'a> {
    pub fn without_edges(node: Link, verdict: Verdict) -> Fan<'a> {
        Fan { node, verdict, targets: &[], scores: &[], chances: &[] }
    }

    /// The edges `range` of a batch, whose targets' numbers are in `targets`.
    #[inline(always)]
    pub fn among(node: Link, verdict: Verdict, edges: &'a Edges, targets: &'a [Link], range: Range<usize>) -> Fan<'a> {
        Fan {
            node,
            verdict,
            scores: edges.scores.get(range.clone()).unwrap_or_default(),
            chances: edges.chances.get(range.clone()).unwrap_or_default(),
            targets: &targets[range],
        }
    }

    /// The edges that lead somewhere, each with its target.
    #[inline(always)]
    pub fn successors(&self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        self.targets.iter().enumerate().filter_map(|(edge, target)| Some((edge, target.get()?)))
    }

    /// Without a column of scores, every edge scores one.
    #[inline(always)]
    pub fn score(&self, edge: usize) -> i64 {
        self.scores.get(edge).copied().unwrap_or(1)
    }

    /// A final position has no choices, so it makes no difference there.
    #[inline(always)]
    pub fn chooser(&self) -> Player {
        self.verdict.mover().unwrap_or(Player::First)
    }

    /// In a game a run also ends where no move is left.
    #[inline(always)]
    pub fn is_goal(&self, is_game: bool) -> bool {
        self.verdict.is_final() || (is_game && self.targets.is_empty())
    }
}

impl Graph {
    #[inline(always)]
    pub fn fan(&self, node: usize) -> Fan<'_> {
        let edges = self.links.of(node);
        Fan {
            node: Link::to(node),
            verdict: self.verdicts[node],
            scores: self.links.scores.get(edges.clone()).unwrap_or_default(),
            chances: self.links.chances.get(edges.clone()).unwrap_or_default(),
            targets: &self.links.targets[edges],
        }
    }
}
