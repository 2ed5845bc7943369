//! The best run of a sweep, in one pass. Each state carries the least cost of reaching it.

use super::aim::{Aim, Optimum, Wanted};
use super::dominance::{Ties, thin};
use super::walk_back::walk_back;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Refusal, Task, steps};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::Cheapest;
use crate::engine::store::table::Table;

/// With a `ceiling`, states are dropped if their estimate shows that they can't match it.
pub fn optimum(engine: &Engine, aim: Aim, wanted: Wanted, ceiling: Option<i64>) -> Attempt<Option<Optimum>> {
    let ties = Ties::for_finding(wanted);
    let mut sweep = Sweep::begin(engine, &[0])?;
    // If a run is wanted: every layer, the last with only the states that meet the goal.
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
            thin(engine, &mut sweep.layer, ties)?;
            ceiling.map(|ceiling| prune(engine, aim, ceiling, &mut sweep.layer)).transpose()?;
        }
        sweep.report(engine)?;
    }
    sweep.keep_goals(engine)?;
    let Some(cost) = sweep.layer.records().map(|record| record[sweep.layer.width] as i64).min() else {
        return Ok(None);
    };
    if wanted <= Wanted::Cost {
        return Ok(Some(Optimum::of_cost(cost)));
    }
    layers.push(sweep.layer);
    let mut optimum = walk_back(engine, aim, cost, layers, wanted)?;
    if ties == Ties::Dropped && !engine.space.preferences.is_empty() {
        optimum = Optimum { extent: Wanted::AnyRun, ties: None, ..optimum };
    }
    Ok(Some(optimum))
}

fn prune(engine: &Engine, aim: Aim, ceiling: i64, layer: &mut Table) -> Outcome<()> {
    engine.watch.charge(layer.len() * 9)?;
    let estimates = engine.probe(Task::Estimate, &layer.slices())?;
    let may_match = |(record, &estimate): (&[u64], &i64)| {
        i128::from(record[layer.width] as i64) + i128::from(estimate) * i128::from(aim.sense.sign()) <= ceiling.into()
    };
    let kept: Vec<bool> = layer.records().zip(&estimates).map(may_match).collect();
    engine.usage.add(Technique::Pruning, layer.retain(&kept));
    Ok(())
}
