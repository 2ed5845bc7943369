//! The shortest runs of a graph whose states don't fit in one process's memory.

use super::aim::{Optimum, Wanted};
use crate::base::diagnostic::internal;
use crate::contract::{Attempt, Keys};
use crate::engine::flow::Engine;
use crate::engine::flow::layered::{Outbox, Stage, Until, verdict_in};
use crate::engine::solve::recount::Runs;
use crate::engine::store::algebra::Weights;

pub fn optimum(engine: &Engine, wanted: Wanted) -> Attempt<Option<Optimum>> {
    engine.journey(&[], |stage| {
        engine.search_in_layers(stage, Until::Goal)?;
        if !stage.facts.has_met_goal {
            return Ok(None);
        }
        let moves = stage.facts.sizes.len() as i64 - 1;
        if wanted <= Wanted::Cost {
            return Ok(Some(Optimum::of_cost(moves)));
        }
        if !stage.facts.has_turned {
            turn(engine, stage)?;
        }
        Optimum::of_first_run(engine, moves, stage, Runs { width: engine.space.width(), sign: None }).map(Some)
    })
}

/// The goals of the last layer become the current one, each with one way to finish.
fn turn(engine: &Engine, stage: &mut Stage) -> Attempt<()> {
    let width = engine.space.width();
    let last = stage.behind.last().ok_or_else(|| internal("a goal was met in no layer"))?;
    let mut outbox = Outbox::shared(engine, width, 1);
    engine.stream(last, |slices, part| {
        let goals = slices.iter().flat_map(|keys| keys.records()).filter(|record| verdict_in(record, width).is_final());
        let words: Vec<u64> = goals.flat_map(|record| record[..width].iter().chain(&[1]).copied()).collect();
        outbox.add(&[Keys { words: &words, stride: width + 1 }], part)
    })?;
    stage.current = engine.merged(outbox.finish()?, Weights::Count)?;
    stage.behind.pop();
    stage.facts.has_turned = true;
    Ok(())
}
