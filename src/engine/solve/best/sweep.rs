//! The best run of a sweep, in one pass. Each state carries the least cost of reaching it.

use super::aim::{Aim, Optimum, Wanted};
use super::dominance::{Ties, thin};
use super::walk_back::walk_back;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Task};
use crate::engine::flow::Engine;
use crate::engine::flow::layered::{Pass, Stage};
use crate::engine::solve::recount::{COUNTING, Runs};
use crate::engine::store::algebra::Weights;
use crate::engine::store::layer::Layer;
use crate::engine::store::table::Table;

/// With a `ceiling`, states are dropped if their estimate shows that they can't match it.
pub fn optimum(engine: &Engine, aim: Aim, wanted: Wanted, ceiling: Option<i64>) -> Attempt<Option<Optimum>> {
    let ties = Ties::for_finding(wanted);
    let width = engine.space.width();
    let weights = Weights::Cheapest(aim.sense.sign());
    let sieve = |layer: &mut Table| {
        thin(engine, layer, ties)?;
        ceiling.map_or(Ok(()), |ceiling| prune(engine, aim, ceiling, layer))
    };
    engine.journey(&[0], |stage| {
        if !stage.facts.is_at_end {
            let mut pass = Pass::new(engine, stage, weights);
            pass.sieve = Some(&sieve);
            pass.keeps_layers = wanted > Wanted::Cost;
            stage.facts.cost = least_cost(engine, pass)?;
            stage.facts.is_at_end = true;
        }
        let Some(cost) = stage.facts.cost else { return Ok(None) };
        if wanted <= Wanted::Cost {
            return Ok(Some(Optimum::of_cost(cost)));
        }
        if engine.is_in_layers() {
            if !stage.facts.has_turned {
                engine.turn(stage, (weights, COUNTING), width + 1, |record| record[width] as i64 == cost)?;
            }
            return Optimum::of_first_run(engine, cost, stage, Runs { width, sign: Some(aim.sense.sign()) }).map(Some);
        }
        let mut optimum = walk_back(engine, aim, cost, tables_to_goals(engine, stage)?, wanted)?;
        if ties == Ties::Dropped && !engine.space.preferences.is_empty() {
            optimum = Optimum { extent: Wanted::AnyRun, ties: None, ..optimum };
        }
        Ok(Some(optimum))
    })
}

fn least_cost(engine: &Engine, mut pass: Pass) -> Attempt<Option<i64>> {
    pass.step_to_end()?;
    let mut least: Option<i64> = None;
    pass.finish(|_, cost| least = Some(least.unwrap_or(i64::MAX).min(cost[0] as i64)))?;
    Ok(engine.share(least)?.into_iter().flatten().min())
}

/// Takes every layer of a stage that is all in tables, the last with only the states that meet the goal.
fn tables_to_goals(engine: &Engine, stage: &mut Stage) -> Outcome<Vec<Table>> {
    let mut last = std::mem::replace(&mut stage.current, Layer::empty(0, 0)).into_table()?;
    engine.keep_goals(&mut last)?;
    stage.behind.drain(..).map(Layer::into_table).chain([Ok(last)]).collect()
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
