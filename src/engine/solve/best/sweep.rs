//! The best run of a sweep. Each state carries the least cost of reaching it.
//!
//! With an estimate, a quick pass that keeps only the most promising states finds some run first.
//! The full pass then drops every state that can't match that run.

use super::aim::{Aim, Optimum, Wanted};
use super::dominance::{Ties, thin};
use super::walk_back::walk_back;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Refusal, Task, steps};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::Cheapest;
use crate::engine::store::table::Table;

#[derive(Clone, Copy)]
enum Pruning {
    None,
    Beam,
    /// Drops states whose bound is above this cost.
    Above(i64),
}

/// What one pass has found.
struct Pass {
    cost: Option<i64>,
    /// If a run is wanted: every layer, the last with only the states that meet the goal.
    layers: Vec<Table>,
}

pub fn optimum(engine: &Engine, aim: Aim, wanted: Wanted) -> Attempt<Option<Optimum>> {
    let ceiling = if aim.is_estimated { pass(engine, aim, Pruning::Beam, Wanted::Cost)?.cost } else { None };
    let mut found = pass(engine, aim, ceiling.map_or(Pruning::None, Pruning::Above), wanted)?;
    let mut ties = Ties::for_finding(wanted);
    // Pruning loses the quick pass's run only if the estimate is wrong, which that run then shows.
    if found.cost.is_none() && ceiling.is_some() {
        found = pass(engine, aim, Pruning::Beam, Wanted::AnyRun)?;
        ties = Ties::Kept;
    }
    let Some(cost) = found.cost else { return Ok(None) };
    if wanted == Wanted::Cost {
        return Ok(Some(Optimum::of_cost(cost)));
    }
    let (run, count) = walk_back(engine, aim, cost, found.layers)?;
    let has_all_runs = ties == Ties::Kept || engine.space.preferences.is_empty();
    Ok(Some(Optimum {
        cost,
        extent: if has_all_runs { Wanted::Ties } else { Wanted::AnyRun },
        run: Some(run),
        ties: has_all_runs.then_some(Ok(count)),
    }))
}

fn pass(engine: &Engine, aim: Aim, pruning: Pruning, wanted: Wanted) -> Attempt<Pass> {
    let mut sweep = Sweep::begin(engine, &[0]);
    let mut layers = Vec::new();
    let mut tasks = steps(engine.plan()).peekable();
    while let Some(task) = tasks.next().filter(|_| sweep.layer.len() > 0) {
        if !sweep.try_step(engine, task, &Cheapest(aim.sense.sign()))? {
            return Err(Refusal::ScoreOverflow.into());
        }
        if wanted > Wanted::Cost {
            layers.push(sweep.take_previous());
        }
        if tasks.peek().is_some() {
            thin(engine, &mut sweep.layer, Ties::for_finding(wanted))?;
            prune(engine, aim, pruning, &mut sweep.layer)?;
        }
        sweep.report(engine);
    }
    sweep.keep_goals(engine)?;
    let cost = sweep.layer.records().map(|record| record[sweep.layer.width] as i64).min();
    layers.push(sweep.layer);
    Ok(Pass { cost, layers })
}

fn prune(engine: &Engine, aim: Aim, pruning: Pruning, layer: &mut Table) -> Outcome<()> {
    if matches!(pruning, Pruning::None) {
        return Ok(());
    }
    engine.watch.charge(layer.len() * 17)?;
    let estimates = engine.probe(Task::Estimate, &layer.slices())?;
    let bound = |(record, &estimate): (&[u64], &i64)| {
        i128::from(record[layer.width] as i64) + i128::from(estimate) * i128::from(aim.sense.sign())
    };
    let bounds = layer.records().zip(&estimates).map(bound);
    let (technique, kept): (_, Vec<bool>) = match pruning {
        Pruning::Above(cost) => (Technique::Pruning, bounds.map(|bound| bound <= cost.into()).collect()),
        _ if estimates.len() > engine.tuning.beam => {
            engine.watch.charge(estimates.len() * 32)?;
            let mut ranked: Vec<(i128, usize)> = bounds.zip(0..).collect();
            let (most_promising, _, _) = ranked.select_nth_unstable(engine.tuning.beam);
            let mut kept = vec![false; estimates.len()];
            for &(_, place) in &*most_promising {
                kept[place] = true;
            }
            (Technique::Beam, kept)
        }
        _ => return Ok(()),
    };
    engine.usage.add(technique, layer.retain(&kept));
    Ok(())
}
