//! Games whose moves are stored. Here any mistake in a game's rules is found and shown.

use super::rules::{Lead, Stuck};
use crate::base::watch::Watch;
use crate::contract::{Attempt, Refusal};
use crate::engine::store::{Graph, Rule};
use std::collections::VecDeque;
use std::marker::PhantomData;

/// In a game without scores, gives a verdict to each position that has no move.
pub fn judge_stuck(graph: &mut Graph, stuck: Stuck) -> Result<(), Refusal> {
    for node in 0..graph.len() {
        graph.verdicts[node] = stuck.verdict(graph.fan(node)).ok_or_else(|| Refusal::Unjudged(graph.path_to(node)))?;
    }
    Ok(())
}

pub fn leads(graph: &Graph, watch: &Watch) -> Attempt<Vec<i64>> {
    let components = graph.components(watch)?;
    watch.charge(graph.len() * 8)?;
    let mut values = vec![0; graph.len()];
    for component in components.iter() {
        if graph.is_cyclic(component) {
            return Err(Refusal::CycleInScoredGame(graph.lasso_in(component)).into());
        }
        let node = component[0] as usize;
        values[node] = Lead(PhantomData).value(graph.fan(node), &values).ok_or(Refusal::ScoreOverflow)?;
    }
    Ok(values)
}

/// The values of [`Plies`](super::rules::Plies), working back from the decided positions in order of distance.
/// What is never decided is drawn.
pub fn retrograde(graph: &Graph, watch: &Watch) -> Attempt<Vec<i64>> {
    watch.charge(graph.links.targets.len() * 4 + graph.len() * 20)?;
    let predecessors = graph.predecessors();
    let mut values: Vec<i64> = graph.verdicts.iter().map(|verdict| verdict.value()).collect();
    let mut undecided_moves: Vec<u32> = (0..graph.len()).map(|node| graph.links.of(node).len() as u32).collect();
    let mut queue: VecDeque<u32> = (0..graph.len() as u32).filter(|&node| values[node as usize] != 0).collect();
    while let Some(node) = queue.pop_front().map(|node| node as usize) {
        watch.check()?;
        let winner = values[node].signum();
        for source in predecessors.of(node) {
            undecided_moves[source] -= 1;
            if values[source] == 0 && (winner == graph.chooser(source).sign() || undecided_moves[source] == 0) {
                values[source] = values[node] + winner;
                queue.push_back(source as u32);
            }
        }
    }
    Ok(values)
}
