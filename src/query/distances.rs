//! `layers` and `distances`, which explore a model and ignore its goal.

use super::inquiry::consult;
use super::large::{JobSpec, run_job};
use super::plan::{Ask, Facts};
use super::score_range::never_improves;
use super::space::Needs;
use super::states::map_of_states;
use super::{Context, Subject, as_limit};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::sizes::saturating_usize;
use crate::engine::Distances;
use crate::value::Value;

const NEEDS: Needs = Needs { past_goal: true, ..Needs::PLAIN };

pub fn layers(context: Context, subject: &Subject, up_to: Option<&Value>) -> Outcome<Vec<usize>> {
    let farthest = u64::try_from(up_to.map_or(i64::MAX, as_limit))
        .map(saturating_usize)
        .map_err(|_| fault("`up_to` can't be negative"))?;
    let prelude = usize::from(subject.has_prelude(context.evaluator));
    let job = JobSpec { name: "layers", operands: up_to.map_or(&[], std::slice::from_ref) };
    let mut sizes_in = |context: Context| {
        consult(context, subject, NEEDS, |inquiry| inquiry.engine.layer_sizes(farthest.saturating_add(prelude)))
    };
    let mut sizes = run_job(context, subject, (Ask::Layers, Facts::of(context, subject)), job, &mut sizes_in)?;
    Ok(sizes.split_off(prelude))
}

pub fn distance_facts(context: Context, subject: &Subject) -> Outcome<Facts> {
    let has_costs = subject.model(context.evaluator).effects.scores;
    let is_monotone = !has_costs || never_improves(context, &subject.instance, 1)?;
    Ok(Facts { has_costs, is_monotone, ..Facts::of(context, subject) })
}

pub fn distances(context: Context, subject: &Subject, up_to: Option<&Value>) -> Outcome<Value> {
    let evaluator = context.evaluator;
    let facts = distance_facts(context, subject)?;
    let scores = facts.has_costs;
    let prelude = i64::from(!scores && subject.has_prelude(evaluator));
    let farthest = up_to.map_or(i64::MAX - 1, as_limit) + prelude;
    let (Distances { words, distances }, subject) = context.planned(Ask::Distances, facts, |context| {
        consult(context, subject, Needs { scores, ..NEEDS }, |inquiry| {
            Ok((inquiry.engine.distances(farthest)?, inquiry.subject.clone()))
        })
    })?;
    map_of_states(context, &subject, &words, |place| Some(Value::Int(distances[place] - prelude)))
}
