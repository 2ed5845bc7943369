//! Games without chance.

use crate::base::watch::Watch;
use crate::contract::{Attempt, Player, Refusal, Verdict};
use crate::engine::flow::{Engine, Explored};
use crate::engine::store::{Graph, NodeKeys, Reversed};
use std::collections::VecDeque;

pub struct Solved {
    pub graph: Graph,
    pub keys: NodeKeys,
    /// For the first player: 1, 0 or -1, or in a game with scores the lead still to be gained.
    pub values: Vec<i64>,
    /// In a game without scores: the moves left when the winner hurries and the loser delays.
    pub plies: Vec<u32>,
}

/// What becomes of a position with no move and no verdict, in a game without scores.
#[derive(Clone, Copy, PartialEq)]
pub enum Stuck {
    Loses,
    IsAnError,
}

/// Who chooses at `node`. A final position has no choices, so it makes no difference there.
pub(super) fn chooser(graph: &Graph, node: usize) -> Player {
    graph.verdicts[node].mover().unwrap_or(Player::First)
}

impl Solved {
    /// The numbers of the moves from `node` that keep its value.
    pub fn best_moves(&self, node: usize) -> impl Iterator<Item = usize> {
        let sign = i128::from(chooser(&self.graph, node).sign());
        let keeps_value = move |&(edge, target): &(usize, usize)| {
            let gain = self.graph.links.scores.get(edge).map_or(0, |&score| sign * i128::from(score));
            gain + i128::from(self.values[target]) == self.values[node].into()
        };
        self.graph.successors(node).filter(keeps_value).map(move |(edge, _)| self.graph.number_of(node, edge) as usize)
    }

    /// The first of the best moves that wins soonest or loses latest.
    pub fn perfect_move(&self, node: usize) -> Option<usize> {
        if self.plies.is_empty() {
            return self.best_moves(node).next();
        }
        let haste = self.values[node] * chooser(&self.graph, node).sign();
        let target = |number: usize| self.graph.links.target(self.graph.links.of(node).start + number);
        self.best_moves(node).min_by_key(|&number| haste * i64::from(self.plies[target(number)]))
    }
}

impl Engine<'_> {
    pub fn positions(&self, stuck: Stuck) -> Attempt<Explored> {
        let mut explored = self.graph()?;
        let graph = &mut explored.graph;
        if self.space.wants.scores {
            return Ok(explored);
        }
        for node in 0..graph.len() {
            if let Some(mover) = graph.verdicts[node].mover().filter(|_| graph.links.of(node).is_empty()) {
                if stuck == Stuck::IsAnError {
                    return Err(Refusal::Unjudged(graph.path_to(node)).into());
                }
                graph.verdicts[node] = Verdict::Won(mover.other());
            }
        }
        Ok(explored)
    }

    pub fn solve(&self, stuck: Stuck) -> Attempt<Solved> {
        let positions = self.positions(stuck)?;
        if self.space.wants.scores { leads(positions, self.watch) } else { retrograde(positions, self.watch) }
    }
}

fn leads(Explored { graph, keys }: Explored, watch: &Watch) -> Attempt<Solved> {
    let components = graph.components(watch)?;
    watch.charge(graph.len() * 8)?;
    let mut values = vec![0i64; graph.len()];
    for component in components.iter() {
        if graph.is_cyclic(component) {
            return Err(Refusal::CycleInScoredGame(graph.lasso_in(component)).into());
        }
        let node = component[0] as usize;
        let sign = i128::from(chooser(&graph, node).sign());
        let own_lead =
            |(edge, target): (usize, usize)| i128::from(graph.links.score(edge)) + sign * i128::from(values[target]);
        // Where no move is left, no more is gained.
        if let Some(best) = graph.successors(node).map(own_lead).max() {
            let lead = i64::try_from(sign * best).ok().filter(|&lead| lead != i64::MIN);
            values[node] = lead.ok_or(Refusal::ScoreOverflow)?;
        }
    }
    Ok(Solved { graph, keys, values, plies: Vec::new() })
}

/// Works back from the decided positions in order of distance. What is never decided is drawn.
fn retrograde(Explored { graph, keys }: Explored, watch: &Watch) -> Attempt<Solved> {
    watch.charge(graph.links.targets.len() * 4 + graph.len() * 24)?;
    let moves = || (0..graph.len()).flat_map(|source| graph.successors(source).map(move |(_, to)| (source, to)));
    let predecessors = Reversed::new(graph.len(), moves);
    let value = |verdict: &Verdict| if let Verdict::Won(winner) = verdict { winner.sign() } else { 0 };
    let mut values: Vec<i64> = graph.verdicts.iter().map(value).collect();
    let mut plies = vec![0u32; graph.len()];
    let mut undecided_moves: Vec<u32> = (0..graph.len()).map(|node| graph.links.of(node).len() as u32).collect();
    let mut queue: VecDeque<u32> = (0..graph.len() as u32).filter(|&node| values[node as usize] != 0).collect();
    while let Some(node) = queue.pop_front().map(|node| node as usize) {
        watch.check()?;
        for source in predecessors.of(node) {
            undecided_moves[source] -= 1;
            if values[source] == 0 && (values[node] == chooser(&graph, source).sign() || undecided_moves[source] == 0) {
                values[source] = values[node];
                plies[source] = plies[node] + 1;
                queue.push_back(source as u32);
            }
        }
    }
    Ok(Solved { graph, keys, values, plies })
}
