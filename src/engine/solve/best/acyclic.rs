//! The best run of a graph without cycles, with no edge stored. Each state gets the least cost from it to a goal.

use super::aim::{Aim, Optimum, UNREACHED, Wanted};
use crate::base::diagnostic::internal;
use crate::contract::{Attempt, Edges, Keys, Path, Task, Verdict};
use crate::engine::flow::{Engine, Snag, Survey};
use crate::engine::store::{Fan, Link, Numbering, Rule};

struct Remaining {
    aim: Aim,
    is_game: bool,
}

impl Rule for Remaining {
    type Value = i64;

    #[inline(always)]
    fn value(&self, fan: Fan, costs: &[i64]) -> Option<i64> {
        let mut least = if fan.is_goal(self.is_game) { 0 } else { UNREACHED };
        for (edge, target) in fan.successors().filter(|&(_, target)| costs[target] != UNREACHED) {
            least = least.min(self.aim.after(costs[target], fan.score(edge))?);
        }
        Some(least)
    }
}

/// Whether an edge is on a best run from its source.
#[inline(always)]
fn is_tight(aim: Aim, costs: &[i64], fan: Fan, edge: usize) -> bool {
    let (Some(source), Some(target)) = (fan.node.get(), fan.targets[edge].get()) else { return false };
    aim.is_tight(costs[source], fan.score(edge), costs[target])
}

pub fn optimum(engine: &Engine, survey: &Survey, aim: Aim, wanted: Wanted) -> Attempt<Result<Option<Optimum>, Snag>> {
    let Survey::Graph(reached) = survey else { return Err(internal("a sweep is taken for a graph").into()) };
    let costs = match engine.pull(reached, &Remaining { aim, is_game: engine.is_game() })? {
        Ok(costs) => costs,
        Err(snag) => return Ok(Err(snag)),
    };
    let mut optimum = match costs[reached.numbering.of(&engine.space.start)] {
        UNREACHED => return Ok(Ok(None)),
        cost => Optimum::of_cost(cost),
    };
    if wanted > Wanted::Cost {
        optimum.run = Some(first_run(engine, aim, &reached.numbering, &costs)?);
        optimum.extent = Wanted::FirstRun;
    }
    if wanted == Wanted::Ties {
        let ties = engine.count_taking(survey, Some(&|fan, edge| is_tight(aim, &costs, fan, edge)))?;
        optimum.ties = Some(Ok(ties.map_err(|_| internal("the best runs of a graph without cycles have no number"))?));
        optimum.extent = Wanted::Ties;
    }
    Ok(Ok(Some(optimum)))
}

fn first_run(engine: &Engine, aim: Aim, numbering: &Numbering, costs: &[i64]) -> Attempt<Path> {
    let width = engine.space.width();
    let mut key = engine.space.start.clone();
    let mut path = Path::new();
    let mut edges = Edges::default();
    let mut targets = Vec::new();
    loop {
        let keys = Keys { words: &key, stride: width };
        if engine.verdicts(&[keys])?[0].is_final() {
            return Ok(path);
        }
        engine.expand_batch(Task::Moves, keys, &mut edges)?;
        targets.clear();
        numbering.add_targets(&edges, &mut targets);
        let fan = Fan::among(Link::to(numbering.of(&key)), Verdict::OPEN, &edges, &targets, 0..targets.len());
        // Only a game's position with no move has no such edge.
        let Some(edge) = (0..targets.len()).find(|&edge| is_tight(aim, costs, fan, edge)) else { return Ok(path) };
        path.push(edge as u32);
        key.copy_from_slice(&edges.keys[edge * width..][..width]);
    }
}
