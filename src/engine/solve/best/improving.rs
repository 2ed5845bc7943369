//! Cycles that lower the cost each time, met by a search that follows an estimate.
//!
//! Such a cycle shows as a cycle of parents. If the estimate is true, no goal lies beyond it, and
//! the search must leave those states or it would go round for ever. If one does, there is no best run.

use super::labels::{Labels, Parent, Status};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Lasso, Path, Refusal, Task};
use crate::engine::store::Link;

/// The states beyond a cycle may have no end. If no goal is among this many, the estimate is believed.
const MOST_STATES: usize = 1_000_000;

/// A cycle of parents, from its earliest node.
struct Cycle {
    node: usize,
    moves: Path,
}

/// Marks as dead all that lies beyond the cycles of parents.
pub fn leave_improving_cycles(labels: &mut Labels) -> Attempt<()> {
    for cycle in cycles_of_parents(labels) {
        if labels.statuses[cycle.node] != Status::Dead && kill_from(labels, cycle.node)? {
            let lead_in = labels.engine.trace(Task::Moves, labels.frontier.keys.of(cycle.node))?;
            let lasso = lead_in.map(|path| Lasso { lead_in: path.len(), path: [path, cycle.moves].concat() });
            return Err(Refusal::ImprovingCycle(lasso).into());
        }
        labels.engine.usage.note(Technique::DeadCycle);
    }
    Ok(())
}

fn cycles_of_parents(labels: &Labels) -> Vec<Cycle> {
    let parents = &labels.parents;
    // For each node, the start of the walk that first came to it.
    let mut walks = vec![Link::NONE; parents.len()];
    let mut cycles = Vec::new();
    let ancestors = |first: usize| std::iter::successors(Some(first), |&node| parents[node].node.get());
    for start in 0..parents.len() {
        for node in ancestors(start) {
            if walks[node] == Link::NONE {
                walks[node] = Link::to(start);
                continue;
            }
            if walks[node] == Link::to(start) {
                let round_from = |first: usize| {
                    std::iter::once(first).chain(ancestors(first).skip(1).take_while(move |&other| other != first))
                };
                let earliest = round_from(node).fold(node, usize::min);
                let mut moves: Path = round_from(earliest).map(|member| parents[member].number).collect();
                moves.reverse();
                cycles.push(Cycle { node: earliest, moves });
            }
            break;
        }
    }
    cycles
}

/// Goes breadth first, and stops to tell if it comes to a goal.
fn kill_from(labels: &mut Labels, first: usize) -> Attempt<bool> {
    let stored_edges = std::mem::take(&mut labels.frontier.links);
    let mut arrivals = vec![Link::to(first)];
    let mut killed = 0;
    while !arrivals.is_empty() && killed < MOST_STATES {
        let mut layer = Vec::new();
        for node in arrivals.into_iter().filter_map(Link::get) {
            match labels.statuses[node] {
                Status::Goal => return Ok(true),
                Status::Dead => continue,
                Status::Fresh | Status::Expanded => layer.push(node),
            }
            labels.statuses[node] = Status::Dead;
            labels.parents[node] = Parent::NONE;
        }
        killed += layer.len();
        labels.expand(layer.iter().copied())?;
        let links = std::mem::take(&mut labels.frontier.links);
        if labels.engine.is_game() && (0..layer.len()).any(|source| links.of(source).is_empty()) {
            return Ok(true);
        }
        arrivals = links.targets;
    }
    labels.frontier.links = stored_edges;
    Ok(false)
}
