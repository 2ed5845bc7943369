//! A graph without cycles, numbered so that every edge leads to a later level.

use super::lanes::{Lanes, has_lane};
use super::{Graph, Link};
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::contract::{Lasso, Marking, Path, Verdict};

#[derive(Default)]
pub struct Levelled {
    pub graph: Graph,
    /// Where each level begins, and the last ends.
    pub levels: Vec<usize>,
    /// Whether every edge leads to the very next level, as in a sweep.
    pub is_layered: bool,
    /// With dense tallies, each node's set of lanes; in the last level, only those that meet the goal.
    pub lanes: Vec<u64>,
}

/// The part of a graph that leads to the goal, in levels.
pub struct Sorted {
    pub levelled: Levelled,
    /// Each node's number in the graph that it came from.
    pub origins: Vec<u32>,
}

impl Levelled {
    /// A path to a node of a sweep's newest level, on which no tally passes its top.
    pub fn path_with_lanes(&self, mut node: usize, lanes: &Lanes) -> Option<Path> {
        let links = &self.graph.links;
        let has = |node: usize, lane: usize| has_lane(&self.lanes[node * lanes.words..], lane);
        let mut lane = (0..lanes.count).find(|&lane| has(node, lane))?;
        let mut path = Path::new();
        for level in self.levels.windows(2).rev().skip(1) {
            let brings_lane = |source: usize, shift: usize| {
                lane >= shift && has(source, lane - shift) && lanes.fits(lane - shift, shift)
            };
            let arrives_from = |source: usize| {
                let mut edges = self.graph.successors(source);
                let (edge, _) =
                    edges.find(|&(edge, target)| target == node && brings_lane(source, links.shift(edge)))?;
                Some((source, edge))
            };
            let (source, edge) = (level[0]..level[1]).find_map(arrives_from)?;
            node = source;
            lane -= links.shift(edge);
            // A run doesn't count the edges on which one of its tallies would pass its top.
            let earlier = links.of(source).start..edge;
            path.push(earlier.filter(|&earlier| lanes.fits(lane, links.shift(earlier))).count() as u32);
        }
        path.reverse();
        Some(path)
    }

    /// Leads edges past the nodes of a sweep that have one edge, which does nothing. Runs can then
    /// be counted with far fewer numbers, but no longer followed.
    pub fn skip_idle_nodes(&mut self, lane_words: usize) {
        self.lanes.resize(self.graph.len() * lane_words, 1);
        let mut onward: Vec<Link> = (0..self.graph.len()).map(Link::to).collect();
        let links = &mut self.graph.links;
        let mut marked_edges: Vec<u32> = links.marks.iter().map(|marking| marking.edge).collect();
        for node in (0..onward.len()).rev() {
            let edges = links.of(node);
            for target in &mut links.targets[edges.clone()] {
                *target = target.get().map_or(Link::NONE, |target| onward[target]);
            }
            let mut is_marked = false;
            while marked_edges.pop_if(|edge| *edge as usize >= edges.start).is_some() {
                is_marked = true;
            }
            let is_idle = edges.len() == 1
                && !is_marked
                && links.shift(edges.start) == 0
                && links.scores.get(edges.start).is_none_or(|&score| score == 0);
            if node > 0 && is_idle {
                onward[node] = std::mem::replace(&mut links.targets[edges.start], Link::NONE);
                self.lanes[node * lane_words..][..lane_words].fill(0);
            }
        }
        self.is_layered = false;
    }
}

impl Graph {
    /// A node's level is its greatest distance from the start, which is kept even if no run meets the goal.
    /// Gives a cycle instead, if one lies on the way to a goal.
    pub fn in_levels(&self, watch: &Watch) -> Outcome<Result<Sorted, Lasso>> {
        let components = self.components(watch)?;
        let useful = self.useful(&components);
        watch.charge(self.len() * 16 + self.links.bytes())?;
        let mut depths = vec![0u32; self.len()];
        let mut origins = Vec::new();
        for component in components.iter().rev().filter(|component| useful[component[0] as usize]) {
            if self.is_cyclic(component) {
                return Ok(Err(self.lasso_in(component)));
            }
            let node = component[0] as usize;
            for (_, target) in self.successors(node) {
                depths[target] = depths[target].max(depths[node] + 1);
            }
            origins.push(component[0]);
        }
        origins.sort_by_key(|&node| depths[node as usize]);
        let mut numbers = vec![Link::NONE; self.len()];
        for (&node, number) in origins.iter().zip(0..) {
            numbers[node as usize] = Link::to(number);
        }
        if origins.is_empty() {
            origins.push(0);
        }
        let mut levelled = Levelled::default();
        for (place, &node) in origins.iter().enumerate() {
            watch.check()?;
            if place == 0 || depths[node as usize] != depths[origins[place - 1] as usize] {
                levelled.levels.push(place);
            }
            self.copy_node(node as usize, &numbers, &mut levelled.graph);
        }
        levelled.levels.push(origins.len());
        Ok(Ok(Sorted { levelled, origins }))
    }

    /// Adds `node` to `copy`, with its targets renumbered.
    fn copy_node(&self, node: usize, numbers: &[Link], copy: &mut Graph) {
        let edges = self.links.of(node);
        let first = copy.links.targets.len();
        let marks = Marking::among(&self.links.marks, edges.clone());
        copy.links.marks.extend(marks.iter().map(|marking| marking.moved(edges.start, first)));
        copy.links.scores.extend(self.links.scores.get(edges.clone()).unwrap_or_default());
        let renumbered = |target: &Link| target.get().map_or(Link::NONE, |target| numbers[target]);
        copy.links.targets.extend(self.links.targets[edges].iter().map(renumbered));
        copy.links.ends.push(copy.links.targets.len() as u32);
        copy.verdicts.push(Verdict::of_goal(self.is_goal(node)));
    }
}
