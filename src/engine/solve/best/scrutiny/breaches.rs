//! Works out the least cost from each state of a listing to a goal, and holds the promises to it.
//!
//! That cost is of a real run, so no estimate may exceed it. It is exact where all that follows the state is listed.

use super::super::aim::UNREACHED;
use super::super::dominance::split;
use super::super::front::{Front, Geometry};
use super::super::whole::costs_to_goal;
use super::listing::{Growth, Listing};
use crate::contract::{Attempt, Halt, Path, Refusal, Verdict};
use crate::engine::store::{Graph, Link};

/// What a listing shows.
#[derive(Default)]
pub struct Scrutiny {
    /// Whether it has every state.
    pub is_whole: bool,
    /// Its best run, with the cost.
    pub best: Option<(i64, Path)>,
    /// A run that beats the estimate of one of its states.
    pub against_estimate: Option<Path>,
    pub against_preference: Option<Mismatch>,
}

/// Two states, of which the preferred one has cost no more so far and yet does worse.
pub struct Mismatch {
    pub preferred: Vec<u64>,
    /// The least cost of a whole run through it, if there is any.
    pub its_cost: Option<i64>,
    pub other: Vec<u64>,
    pub others_cost: i64,
}

/// A listing as a graph, with each node's least cost to a goal.
struct Solved<'a> {
    listing: &'a Listing<'a>,
    graph: Graph,
    remaining: Vec<i64>,
}

impl Listing<'_> {
    pub fn best_run(&self) -> Attempt<Option<Path>> {
        Ok(self.solved()?.and_then(|solved| solved.best_from(0)))
    }

    pub fn scrutiny(&self) -> Attempt<Scrutiny> {
        let Some(solved) = self.solved()? else { return Ok(Scrutiny::default()) };
        Ok(Scrutiny {
            is_whole: self.nodes.iter().all(|node| matches!(node.growth, Growth::Closed(_))),
            best: solved.best_from(0).map(|run| (solved.remaining[0], run)),
            against_estimate: if self.aim.is_estimated { solved.against_estimate()? } else { None },
            against_preference: solved.against_preference()?,
        })
    }

    /// Gives `None` if a cost overflows. A cycle that improves the cost is refused, as it leaves no best run.
    fn solved(&self) -> Attempt<Option<Solved<'_>>> {
        let mut graph = Graph::default();
        for (number, node) in self.nodes.iter().enumerate() {
            let edges = self.edges_of(number);
            graph.links.targets.extend(edges.iter().map(|&(target, _)| Link::to(target as usize)));
            graph.links.scores.extend(edges.iter().map(|&(_, score)| score));
            graph.links.end_source()?;
            graph.verdicts.push(Verdict::of_goal(node.is_goal));
        }
        match costs_to_goal(self.engine, self.aim, &graph) {
            Err(Halt::Refused(Refusal::ScoreOverflow)) => Ok(None),
            remaining => Ok(Some(Solved { listing: self, remaining: remaining?, graph })),
        }
    }
}

impl Solved<'_> {
    /// The fewest edges from `root` to a goal that have its least cost.
    fn best_from(&self, root: usize) -> Option<Path> {
        let Solved { listing, graph, remaining } = self;
        let is_tight = |source: usize, edge: usize| {
            listing.aim.is_tight(remaining[source], graph.links.score(edge), remaining[graph.links.target(edge)])
        };
        graph.shortest_path(root, |node| graph.is_goal(node), is_tight)
    }

    fn against_estimate(&self) -> Attempt<Option<Path>> {
        let finishes = |&node: &usize| self.remaining[node] != UNREACHED && !self.graph.is_goal(node);
        let nodes: Vec<usize> = (0..self.graph.len()).filter(finishes).collect();
        let mut estimated = nodes.iter().zip(self.listing.estimates(&nodes)?);
        let Some((&node, _)) = estimated.find(|&(&node, estimate)| estimate > self.remaining[node]) else {
            return Ok(None);
        };
        Ok(self.best_from(node).map(|onward| [self.graph.path_to(node), onward].concat()))
    }

    /// For each node, whether all that follows it is listed.
    fn exact_nodes(&self) -> Vec<bool> {
        let sources = self.graph.predecessors();
        let mut is_exact: Vec<bool> =
            self.listing.nodes.iter().map(|node| matches!(node.growth, Growth::Closed(_))).collect();
        let mut waiting: Vec<usize> = (0..is_exact.len()).filter(|&node| !is_exact[node]).collect();
        while let Some(node) = waiting.pop() {
            waiting.extend(sources.of(node).filter(|&source| std::mem::take(&mut is_exact[source])));
        }
        is_exact
    }

    fn against_preference(&self) -> Attempt<Option<Mismatch>> {
        let Listing { engine, nodes, .. } = self.listing;
        let preferences = &engine.space.preferences;
        if preferences.is_empty() {
            return Ok(None);
        }
        let is_exact = self.exact_nodes();
        let total = |node: usize| match self.remaining[node] {
            UNREACHED => Some(UNREACHED),
            rest => nodes[node].cost.checked_add(rest).filter(|&sum| sum != UNREACHED),
        };
        // A graph's goals are never compared, and a cost that has overflowed is no run's.
        let is_compared = |&node: &usize| {
            let is_known = is_exact[node] || self.remaining[node] != UNREACHED;
            is_known && nodes[node].cost != UNREACHED && (engine.space.schedule.is_some() || !nodes[node].is_goal)
        };
        let entry = |node: usize| {
            let (group, mut point) = split(preferences, self.listing.key(node))?;
            // The last coordinate falls as the total rises, so a point that is nowhere above another does no better.
            point.extend([nodes[node].cost, !total(node)?]);
            Some(((nodes[node].time, group), node, point))
        };
        let mut entries: Vec<_> = (0..nodes.len()).filter(is_compared).filter_map(entry).collect();
        entries.sort_unstable();
        let geometry = Geometry { dimensions: preferences.len() + 2, leaf: engine.tuning.front_leaf };
        let mut front = Front::default();
        for members in entries.chunk_by_mut(|a, b| a.0 == b.0).filter(|members| members.len() > 1) {
            engine.watch.check()?;
            front.clear();
            for (_, node, point) in members.iter().filter(|(_, node, _)| is_exact[*node]) {
                front.insert(geometry, point, *node as u32);
            }
            for (_, other, point) in members.iter_mut().filter(|(_, node, _)| self.remaining[*node] != UNREACHED) {
                let others_cost = !point[preferences.len() + 1];
                point[preferences.len() + 1] = !(others_cost + 1);
                if let Some(preferred) = front.find(geometry, point) {
                    return Ok(Some(Mismatch {
                        preferred: self.listing.key(preferred as usize).to_vec(),
                        its_cost: total(preferred as usize).filter(|&cost| cost != UNREACHED),
                        other: self.listing.key(*other).to_vec(),
                        others_cost,
                    }));
                }
            }
        }
        Ok(None)
    }
}
