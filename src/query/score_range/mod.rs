//! Bounds the score of a transition. If no move can improve it, a search may stop at its first goal.
//!
//! Each transition is run once on bounds in place of values, by `reader`. Whatever is not understood is unknown, so the
//! answer is safe, and it is the same in every engine.

mod bounds;
mod operations;
mod reader;
mod world;

pub use bounds::Interval;
pub use operations::arithmetic;

use super::Context;
use crate::base::diagnostic::Outcome;
use crate::eval::{Evaluator, Instance, Successor, Transition};
use crate::ir::Body;
use bounds::Bounds;
use reader::Reader;
use std::ops::ControlFlow;

/// The moves of a warm-up, of which a `start` block may be one, and the branches that it tries for each.
const FIRST_MOVES: usize = 2;
const FIRST_BRANCHES: usize = 64;

/// Whether it is certain that no transition's score, times `sign`, is negative.
pub fn never_improves(context: Context, instance: &Instance, sign: i64) -> Outcome<bool> {
    Ok(least_cost(context, instance, sign)?.is_some_and(|cost| cost >= 0))
}

/// What no transition's score, times `sign`, is below.
pub fn least_cost(context: Context, instance: &Instance, sign: i64) -> Outcome<Option<i64>> {
    if let Some(derivation) = super::derived::derivation(instance) {
        return Ok(Some(derivation.sweep.least_cost(sign)));
    }
    let evaluator = context.evaluator;
    // The search will meet any mistake again.
    _ = warm_up(evaluator, instance);
    let constants = instance.constants.iter().map(Bounds::of_value).collect();
    let mut reader = Reader::new(evaluator, context.tuning().fuel_for_bounds, constants);
    let mut scores = Bounds::Nothing;
    let model = &evaluator.program.models[instance.model];
    let mut bodies: Vec<(&Body, Vec<Bounds>)> =
        model.steps.iter().map(|step| (&step.body, vec![Bounds::Nothing; step.body.slots])).collect();
    for (number, values) in &instance.steps {
        for (&slot, value) in model.steps[*number].captures.iter().zip(&values.parts()) {
            let known = &mut bodies[*number].1[slot];
            *known = std::mem::replace(known, Bounds::Nothing).join(Bounds::of_value(value));
        }
    }
    bodies.extend(model.moves.iter().map(|action| (&action.body, Vec::new())));
    for (body, captured) in bodies {
        let fields = instance.layout.domains.iter().map(Bounds::of_domain).collect();
        scores = scores.join(reader.score_of(body, fields, captured));
    }
    evaluator.watch.check()?;
    let sign = Interval::new(sign.into(), sign.into());
    let least = if scores == Bounds::Nothing { 0 } else { scores.number().multiply(sign).low };
    Ok(i64::try_from(least).ok().filter(|&least| least != i64::MIN && !reader.has_given_up()))
}

/// Makes the first few moves of a run, so that the tables which they read are there to be bounded. Worked out ahead of
/// any run, those would get no machine code, and a large one would be given up.
fn warm_up(evaluator: &Evaluator, instance: &Instance) -> Outcome<()> {
    let model = &evaluator.program.models[instance.model];
    let mut state = instance.start.clone();
    for _ in 0..FIRST_MOVES {
        if let Some(goal) = &model.goal
            && evaluator.probe(instance, goal, &state)?.is_true()
        {
            break;
        }
        let mut next = None;
        for number in 0..model.moves.len() {
            let mut tries = 0..FIRST_BRANCHES;
            _ = evaluator.branches(instance, Transition::Move(number), &state, &[], &mut |successor| {
                if let Successor::Reaches(branch, _) = successor {
                    next.get_or_insert_with(|| branch.fields.to_vec());
                    return Ok(ControlFlow::Break(()));
                }
                Ok(if tries.next().is_some() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            })?;
        }
        let Some(next) = next else { break };
        state = next;
    }
    Ok(())
}
