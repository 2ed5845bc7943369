//! Cycles in a stored graph: its strongly connected components, and what follows from them.

use super::Engine;
use super::graph::{Graph, Links, NOWHERE};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::contract::Verdict;
use hashbrown::HashMap;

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

impl Graph {
    /// Tarjan's algorithm, with its own stack.
    pub fn components(&self) -> Components {
        const UNSEEN: u32 = 0;
        const PLACED: u32 = u32::MAX;
        let mut found = Components { nodes: Vec::with_capacity(self.len()), ends: Vec::new() };
        let (mut lowest, mut finished) = (vec![UNSEEN; self.len()], Vec::new());
        let (mut visits, mut trail) = (1, vec![(0, 1, self.links.of(0), 0)]);
        lowest[0] = 1;
        while let Some((node, visit, edges, finished_before)) = trail.last_mut() {
            let node = *node;
            match edges.next().map(|edge| self.links.targets[edge]) {
                Some(NOWHERE) => {}
                Some(target) if lowest[target as usize] == UNSEEN => {
                    visits += 1;
                    lowest[target as usize] = visits;
                    trail.push((target as usize, visits, self.links.of(target as usize), finished.len()));
                }
                Some(target) => lowest[node] = lowest[node].min(lowest[target as usize]),
                None => {
                    finished.push(node as u32);
                    if lowest[node] == *visit {
                        found.nodes.extend(
                            finished.drain(*finished_before..).inspect(|&member| lowest[member as usize] = PLACED),
                        );
                        found.ends.push(found.nodes.len() as u32);
                    }
                    trail.pop();
                    if let Some(&(parent, ..)) = trail.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
        found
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

impl Engine<'_> {
    /// An error that shows the cycle which following `edge_of` from `node` runs into.
    pub(super) fn cycle_error(
        &self,
        message: &str,
        graph: &Graph,
        mut node: usize,
        edge_of: impl Fn(usize) -> Option<usize>,
    ) -> Fault {
        let (mut places, mut walk) = (HashMap::new(), Vec::new());
        while !places.contains_key(&node)
            && let Some(edge) = edge_of(node)
        {
            places.insert(node, walk.len());
            walk.push((edge - graph.links.of(node).start) as u32);
            node = graph.links.targets[edge] as usize;
        }
        let mut path = graph.path_to(node);
        let (lead_in, mut error) = (path.len(), fault(message));
        if lead_in > 0 {
            error = error.note(format!("after the moves: {}", self.machine.describe(&path, 0)));
        }
        path.extend(&walk[places.get(&node).copied().unwrap_or(0)..]);
        error.note(format!("these moves can be repeated: {}", self.machine.describe(&path, lead_in)))
    }

    pub(super) fn component_error(&self, message: &str, graph: &Graph, component: &[u32]) -> Fault {
        let members: hashbrown::HashSet<usize> = component.iter().map(|&node| node as usize).collect();
        let inward =
            |node: usize| graph.successors(node).find(|(_, target)| members.contains(target)).map(|(edge, _)| edge);
        self.cycle_error(message, graph, members.iter().copied().min().unwrap_or(0), inward)
    }

    /// The part of `graph` that leads to the goal, renumbered so that edges lead to later levels.
    /// Also gives each new node's old number.
    pub fn in_levels(&self, graph: &Graph, endless: &str) -> Outcome<(Graph, Vec<u32>)> {
        let components = graph.components();
        let useful = graph.useful(&components);
        let (mut depths, mut order) = (vec![0u32; graph.len()], Vec::new());
        for component in components.iter().rev().filter(|component| useful[component[0] as usize]) {
            if graph.is_cyclic(component) {
                return Err(self.component_error(endless, graph, component));
            }
            let node = component[0] as usize;
            graph.successors(node).for_each(|(_, target)| depths[target] = depths[target].max(depths[node] + 1));
            order.push(component[0]);
        }
        if order.is_empty() {
            order.push(0);
        }
        order.sort_by_key(|&node| depths[node as usize]);
        let mut numbers = vec![NOWHERE; graph.len()];
        order
            .iter()
            .zip(0..)
            .filter(|(node, _)| useful[**node as usize])
            .for_each(|(&node, number)| numbers[node as usize] = number);
        let mut sorted = Graph::of_links(Links::default(), Vec::new());
        for (place, &node) in order.iter().enumerate() {
            let (node, links) = (node as usize, &mut sorted.links);
            if place == 0 || depths[node] != depths[order[place - 1] as usize] {
                sorted.levels.push(place);
            }
            let edges = graph.links.of(node);
            let marks =
                &graph.links.marks[graph.links.marks.partition_point(|mark| (mark[0] as usize) < edges.start)..];
            let moved = |&[edge, mark]: &[u32; 2]| [(edge as usize - edges.start + links.targets.len()) as u32, mark];
            links.marks.extend(marks.iter().take_while(|mark| (mark[0] as usize) < edges.end).map(moved));
            links.scores.extend(graph.links.scores.get(edges.clone()).unwrap_or_default());
            links.targets.extend(
                graph.links.targets[edges]
                    .iter()
                    .map(|&target| numbers.get(target as usize).copied().unwrap_or(NOWHERE)),
            );
            links.ends.push(links.targets.len() as u32);
            sorted.verdicts.push(if graph.is_goal(node) { Verdict::GOAL } else { Verdict::OPEN });
        }
        sorted.levels.push(order.len());
        Ok((sorted, order))
    }
}
