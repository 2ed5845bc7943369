//! Sees to it that a tally never drops a run that could have counted.
//!
//! A counter is *capped* if the goal is false whenever it is above its top (`goal`). Runs that pass such a top are
//! dropped for nothing. Passing any other raises the instance's flag. That is an error, unless following every such
//! run to its end shows that none meets the goal (`overrun`).

mod goal;
mod overrun;

use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::eval::{Evaluator, Instance};
use crate::query::{Context, Hosted, cached};
use std::cell::OnceCell;
use std::sync::Arc;

/// Which runs a question would be wrong to lose.
#[derive(Clone, Copy, PartialEq)]
pub enum Stakes {
    /// Those that meet the goal.
    Goal,
    /// Those that meet it after any number of a sweep's steps.
    GoalAtAnyStep,
    /// Those that meet it, and those that choose to miss it.
    GoalOrFailure,
}

/// What is known of an instance's tallies.
#[derive(Default)]
pub struct Tops {
    capped: OnceCell<Arc<[bool]>>,
    /// For each of the [`Stakes`], once the runs that pass a top are seen not to count.
    harmless: [OnceCell<()>; 3],
}

fn capped<'i>(evaluator: &Evaluator, instance: &'i Instance) -> Outcome<&'i Arc<[bool]>> {
    cached(&instance.hosted::<Hosted>().tops.capped, || match evaluator.program.models[instance.model].rules {
        // Each stands for a rule that bounds it.
        Some(_) => Ok(vec![true; instance.layout.counters()].into()),
        None => goal::capped(evaluator, instance),
    })
}

/// For each counter, whether passing its top raises no flag. All questions share an instance's code, so where one of
/// them could be the worst chance, every top raises it.
pub fn unwatched(evaluator: &Evaluator, instance: &Instance) -> Outcome<Arc<[bool]>> {
    let model = &evaluator.program.models[instance.model];
    let capped = capped(evaluator, instance)?;
    let may_choose_failure = model.effects.rolls && (model.effects.chooses || model.moves.len() > 1);
    Ok(if may_choose_failure { vec![false; capped.len()].into() } else { capped.clone() })
}

/// Lowers the flag, and fails if it was raised by a run that may count.
pub fn check_tops(context: Context, instance: &Instance, stakes: Stakes) -> Outcome<()> {
    if !instance.tally_passed.swap(false, std::sync::atomic::Ordering::Relaxed) {
        return Ok(());
    }
    let capped = capped(context.evaluator, instance)?;
    if stakes != Stakes::GoalOrFailure && capped.iter().all(|&is_capped| is_capped) {
        return Ok(());
    }
    let harmless = &instance.hosted::<Hosted>().tops.harmless[stakes as usize];
    cached(harmless, || overrun::rule_out(context.evaluator, instance, capped, stakes))?;
    context.runtime.usage.note(Technique::HarmlessOverrun);
    Ok(())
}
