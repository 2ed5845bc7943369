//! States as numbered nodes with edges between them, and the runs that can be found there.

use super::{Links, Reversed};
use crate::contract::{Keys, Lasso, Path, Player, Verdict};
use hashbrown::{HashMap, HashSet};
use std::collections::VecDeque;

/// The start is node 0. Every node has a verdict, and a place in the links.
#[derive(Default)]
pub struct Graph {
    pub links: Links,
    pub verdicts: Vec<Verdict>,
    /// In a game a run also ends where no move is left.
    pub is_game: bool,
}

/// The keys of the nodes from `first` on. Of a sweep, only the last layer's are kept.
pub struct NodeKeys {
    pub words: Vec<u64>,
    pub first: usize,
    pub width: usize,
}

impl NodeKeys {
    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn all(&self) -> Keys<'_> {
        Keys { words: &self.words, stride: self.width }
    }

    pub fn of(&self, node: usize) -> &[u64] {
        &self.words[(node - self.first) * self.width..][..self.width]
    }

    pub fn find(&self, key: &[u64]) -> Option<usize> {
        self.words.chunks_exact(self.width).position(|known| known == key).map(|place| self.first + place)
    }
}

/// One transition of a run: where from, and by which of that node's edges.
#[derive(Clone, Copy)]
struct Arrival {
    source: u32,
    number: u32,
}

impl Graph {
    pub fn without_runs() -> Graph {
        Graph { links: Links { ends: vec![0], ..Links::default() }, verdicts: vec![Verdict::OPEN], is_game: false }
    }

    pub fn len(&self) -> usize {
        self.verdicts.len()
    }

    #[inline(always)]
    pub fn is_goal(&self, node: usize) -> bool {
        self.verdicts[node].is_final() || (self.is_game && self.links.of(node).is_empty())
    }

    /// Who chooses at `node`. A final position has no choices, so it makes no difference there.
    pub fn chooser(&self, node: usize) -> Player {
        self.verdicts[node].mover().unwrap_or(Player::First)
    }

    /// The edges of `node` that lead somewhere, each with its target.
    #[inline(always)]
    pub fn successors(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        let edges = self.links.of(node);
        edges.clone().zip(&self.links.targets[edges]).filter_map(|(edge, target)| Some((edge, target.get()?)))
    }

    /// Which of its source's edges this is.
    pub fn number_of(&self, source: usize, edge: usize) -> u32 {
        (edge - self.links.of(source).start) as u32
    }

    /// For each node, the sources of the edges that lead to it.
    pub fn predecessors(&self) -> Reversed {
        let arrows = |source: usize| self.successors(source).map(move |(_, target)| (source, target));
        Reversed::new(self.len(), || (0..self.len()).flat_map(arrows))
    }

    /// A shortest path from the start to `node`, in a graph without dense tallies.
    pub fn path_to(&self, node: usize) -> Path {
        self.shortest_path(0, |end| end == node, |_, _| true).expect("internal error: no path leads to a node")
    }

    /// A breadth-first search for a node that `is_end`, along the edges that it `takes`, each given after its source.
    pub fn shortest_path(
        &self,
        root: usize,
        is_end: impl Fn(usize) -> bool,
        takes: impl Fn(usize, usize) -> bool,
    ) -> Option<Path> {
        let mut arrivals: Vec<Option<Arrival>> = vec![None; self.len()];
        let mut queue = VecDeque::from([root]);
        let mut node = loop {
            let source = queue.pop_front()?;
            if is_end(source) {
                break source;
            }
            for (edge, target) in self.successors(source) {
                if target != root && arrivals[target].is_none() && takes(source, edge) {
                    arrivals[target] = Some(Arrival { source: source as u32, number: self.number_of(source, edge) });
                    queue.push_back(target);
                }
            }
        };
        let mut path = Path::new();
        while let Some(arrival) = arrivals[node] {
            path.push(arrival.number);
            node = arrival.source as usize;
        }
        path.reverse();
        Some(path)
    }

    /// The first run in choice order that ends at a goal and visits no state twice.
    pub fn first_run(&self) -> Option<Path> {
        let mut visited = vec![false; self.len()];
        visited[0] = true;
        // Each node of the run so far, with its edges that have not been tried.
        let mut trail = vec![(0, self.links.of(0))];
        loop {
            let (node, untried) = trail.last_mut()?;
            if self.is_goal(*node) {
                trail.pop();
                return Some(trail.iter().map(|(node, untried)| self.number_of(*node, untried.start - 1)).collect());
            }
            match untried.filter_map(|edge| self.links.targets[edge].get()).find(|&target| !visited[target]) {
                Some(target) => {
                    visited[target] = true;
                    trail.push((target, self.links.of(target)));
                }
                None => _ = trail.pop(),
            }
        }
    }

    /// The cycle that following `edge_of` from `node` runs into, with a shortest way there.
    pub fn lasso(&self, mut node: usize, edge_of: impl Fn(usize) -> Option<usize>) -> Lasso {
        let mut places = HashMap::new();
        let mut walk = Path::new();
        let cycle_start = loop {
            if let Some(&place) = places.get(&node) {
                break place;
            }
            let edge = edge_of(node).expect("internal error: a walk round a cycle came to an end");
            places.insert(node, walk.len());
            walk.push(self.number_of(node, edge));
            node = self.links.target(edge);
        };
        let mut path = self.path_to(node);
        let lead_in = path.len();
        path.extend(&walk[cycle_start..]);
        Lasso { path, lead_in }
    }

    /// Some cycle of a cyclic component.
    pub fn lasso_in(&self, component: &[u32]) -> Lasso {
        let members: HashSet<usize> = component.iter().map(|&node| node as usize).collect();
        let inward = |node| self.successors(node).find(|(_, target)| members.contains(target)).map(|(edge, _)| edge);
        self.lasso(component.iter().copied().fold(component[0], u32::min) as usize, inward)
    }
}

#[cfg(test)]
impl Graph {
    /// A graph with these targets for each node, and no goal.
    pub fn of_targets(targets: &[Vec<u32>]) -> Graph {
        let mut graph = Graph { verdicts: vec![Verdict::OPEN; targets.len()], ..Graph::default() };
        for own in targets {
            graph.links.targets.extend(own.iter().map(|&target| super::Link::to(target as usize)));
            graph.links.end_source().unwrap();
        }
        graph
    }
}
