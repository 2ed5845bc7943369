//! Games without chance.

use super::{Engine, Graph, score_overflow};
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::{Player, Verdict};
use std::collections::VecDeque;

pub struct Solved {
    pub graph: Graph,
    /// For the first player: 1, 0 or -1, or in a game with scores the lead still to be gained.
    pub values: Vec<i64>,
    /// In a won or lost position, the moves left when the winner hurries and the loser delays.
    pub plies: Vec<u32>,
}

/// 1 when the first player is to move, and -1 when the second is.
pub(super) fn side(graph: &Graph, node: usize) -> i64 {
    if graph.verdicts[node] == Verdict::ToMove(Player::Second) { -1 } else { 1 }
}

impl Solved {
    /// The numbers of the moves from `node` that keep its value.
    pub fn best_moves(&self, node: usize) -> impl Iterator<Item = usize> {
        let (links, side) = (&self.graph.links, i128::from(side(&self.graph, node)));
        let gain = move |edge: usize| links.scores.get(edge).map_or(0, |&score| side * i128::from(score));
        let keeps = move |&(edge, target): &(usize, usize)| {
            gain(edge) + i128::from(self.values[target]) == self.values[node].into()
        };
        self.graph.successors(node).filter(keeps).map(move |(edge, _)| edge - links.of(node).start)
    }

    /// The first of the best moves that wins soonest or loses latest.
    pub fn perfect_move(&self, node: usize) -> Option<usize> {
        let haste = (self.values[node] * side(&self.graph, node)).signum();
        let plies = |number: usize| {
            self.plies.get(self.graph.links.targets[self.graph.links.of(node).start + number] as usize).copied()
        };
        self.best_moves(node).min_by_key(|&number| haste * i64::from(plies(number).unwrap_or(0)))
    }
}

impl Engine<'_> {
    /// The positions of a game. Without `has_endings` or scores, whoever cannot move has lost.
    pub fn positions(&self, has_endings: bool) -> Outcome<Graph> {
        let mut graph = self.graph()?;
        for node in 0..graph.len() {
            if graph.verdicts[node].is_final() || !graph.links.of(node).is_empty() || self.machine.wants().scores {
                continue;
            }
            if has_endings {
                let error = fault("play reaches a position with no move that no `win` or `draw` covers");
                let moves = self.machine.describe(&graph.path_to(node), 0);
                return Err(error
                    .note(format!("after the moves: {moves}"))
                    .help("add a `draw when ...` or `win ... when ...` for it"));
            }
            graph.verdicts[node] = if side(&graph, node) == 1 { Verdict::Won(Player::Second) } else { Verdict::GOAL };
        }
        Ok(graph)
    }

    pub fn solve(&self, has_endings: bool) -> Outcome<Solved> {
        let graph = self.positions(has_endings)?;
        if self.machine.wants().scores { self.leads(graph) } else { self.retrograde(graph) }
    }

    pub(super) const SCORED_CYCLE: &'static str = "a game with `score` can't return to an earlier position";

    fn leads(&self, graph: Graph) -> Outcome<Solved> {
        let mut values = vec![0i64; graph.len()];
        for component in graph.components().iter() {
            if graph.is_cyclic(component) {
                return Err(self.component_error(Self::SCORED_CYCLE, &graph, component));
            }
            let (node, side) = (component[0] as usize, i128::from(side(&graph, component[0] as usize)));
            let own_lead = graph
                .successors(node)
                .map(|(edge, target)| i128::from(graph.links.score(edge)) + side * i128::from(values[target]))
                .max();
            values[node] = i64::try_from(side * own_lead.unwrap_or(0))
                .ok()
                .filter(|&lead| lead != i64::MIN)
                .ok_or_else(score_overflow)?;
        }
        Ok(Solved { graph, values, plies: Vec::new() })
    }

    /// Works back from the decided positions in order of distance. What is never decided is drawn.
    fn retrograde(&self, graph: Graph) -> Outcome<Solved> {
        self.watch.charge(graph.links.targets.len() * 4 + graph.len() * 24)?;
        let mut starts = vec![0u32; graph.len() + 1];
        graph.links.targets.iter().for_each(|&target| starts[target as usize] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut predecessors = vec![0u32; graph.links.targets.len()];
        for source in 0..graph.len() {
            for (_, target) in graph.successors(source) {
                starts[target] -= 1;
                predecessors[starts[target] as usize] = source as u32;
            }
        }
        let value = |verdict: &Verdict| {
            i64::from(*verdict == Verdict::GOAL) - i64::from(*verdict == Verdict::Won(Player::Second))
        };
        let (mut values, mut plies): (Vec<i64>, _) =
            (graph.verdicts.iter().map(value).collect(), vec![0u32; graph.len()]);
        let mut undecided: Vec<u32> = (0..graph.len()).map(|node| graph.links.of(node).len() as u32).collect();
        let mut queue: VecDeque<u32> = (0..graph.len() as u32).filter(|&node| values[node as usize] != 0).collect();
        while let Some(node) = queue.pop_front().map(|node| node as usize) {
            self.watch.check()?;
            for source in
                predecessors[starts[node] as usize..starts[node + 1] as usize].iter().map(|&source| source as usize)
            {
                undecided[source] -= 1;
                if values[source] == 0 && (values[node] == side(&graph, source) || undecided[source] == 0) {
                    (values[source], plies[source]) = (values[node], plies[node] + 1);
                    queue.push_back(source as u32);
                }
            }
        }
        Ok(Solved { graph, values, plies })
    }
}
