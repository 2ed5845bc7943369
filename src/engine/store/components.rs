//! Cycles in a stored graph: its strongly connected components, and what follows from them.

use super::Graph;
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use std::ops::Range;

/// Each component comes after those it leads to, and lists its nodes in depth-first finishing order.
#[derive(Default)]
pub struct Components {
    nodes: Vec<u32>,
    ends: Vec<u32>,
}

impl Components {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        (0..self.ends.len()).map(|place| {
            &self.nodes[if place == 0 { 0 } else { self.ends[place - 1] as usize }..self.ends[place] as usize]
        })
    }
}

/// A node that the depth-first search is in.
struct Visit {
    node: u32,
    number: u32,
    /// Those still to follow.
    edges: Range<usize>,
    finished_before: usize,
}

impl Components {
    /// Those that the roots reach, by Tarjan's algorithm with a stack of its own.
    pub fn reached_from(
        mut roots: Range<usize>,
        nodes: usize,
        edges_of: impl Fn(usize) -> Range<usize>,
        target_of: impl Fn(usize) -> Option<usize>,
        watch: &Watch,
    ) -> Outcome<Components> {
        const UNSEEN: u32 = 0;
        const PLACED: u32 = u32::MAX;
        watch.charge(nodes * 12)?;
        let mut found = Components { nodes: Vec::with_capacity(nodes), ends: Vec::new() };
        // For each node, the earliest visit that it is known to lead back to.
        let mut lowest = vec![UNSEEN; nodes];
        // The nodes that have been left, and are in no component yet.
        let mut finished = Vec::new();
        let mut visits = 0;
        let mut trail: Vec<Visit> = Vec::new();
        loop {
            let Some(visit) = trail.last_mut() else {
                let Some(root) = roots.find(|&root| lowest[root] == UNSEEN) else { return Ok(found) };
                visits += 1;
                lowest[root] = visits;
                trail.push(Visit { node: root as u32, number: visits, edges: edges_of(root), finished_before: 0 });
                continue;
            };
            let node = visit.node as usize;
            match visit.edges.find_map(&target_of) {
                Some(target) if lowest[target] == UNSEEN => {
                    watch.check()?;
                    visits += 1;
                    lowest[target] = visits;
                    let edges = edges_of(target);
                    trail.push(Visit { node: target as u32, number: visits, edges, finished_before: finished.len() });
                }
                Some(target) => lowest[node] = lowest[node].min(lowest[target]),
                None => {
                    finished.push(visit.node);
                    if lowest[node] == visit.number {
                        for member in finished.drain(visit.finished_before..) {
                            lowest[member as usize] = PLACED;
                            found.nodes.push(member);
                        }
                        found.ends.push(found.nodes.len() as u32);
                    }
                    trail.pop();
                    if let Some(parent) = trail.last().map(|visit| visit.node as usize) {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
}

impl Graph {
    /// Those that the start reaches.
    pub fn components(&self, watch: &Watch) -> Outcome<Components> {
        let links = &self.links;
        Components::reached_from(0..1, self.len(), |node| links.of(node), |edge| links.targets[edge].get(), watch)
    }

    pub fn is_cyclic(&self, component: &[u32]) -> bool {
        component.len() > 1 || self.successors(component[0] as usize).any(|(_, target)| target == component[0] as usize)
    }

    /// Which nodes can reach the goal.
    pub fn useful(&self, components: &Components) -> Vec<bool> {
        let mut useful = vec![false; self.len()];
        for component in components.iter() {
            let leads_on = |&node: &u32| {
                self.is_goal(node as usize) || self.successors(node as usize).any(|(_, target)| useful[target])
            };
            if component.iter().any(leads_on) {
                component.iter().for_each(|&node| useful[node as usize] = true);
            }
        }
        useful
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn components_match_reachability(targets in vec(vec(0u32..8, 0..3), 8)) {
            let mut reaches: Vec<u8> = (0..8).map(|node| 1 << node).collect();
            for _ in 0..8 {
                for node in 0..8 {
                    reaches[node] = targets[node].iter().fold(reaches[node], |all, &to| all | reaches[to as usize]);
                }
            }
            let mut placed = 0u8;
            for component in Graph::of_targets(&targets).components(&Watch::new()).unwrap().iter() {
                let first = component[0] as usize;
                let expected = (0..8).filter(|&node| reaches[node] == reaches[first]).fold(0, |all, node| all | 1 << node);
                prop_assert_eq!(component.iter().fold(0u8, |all, node| all | 1 << node), expected);
                placed |= expected;
                prop_assert_eq!(reaches[first] & !placed, 0, "it comes before one that it leads to");
            }
            prop_assert_eq!(placed, reaches[0]);
        }
    }
}
