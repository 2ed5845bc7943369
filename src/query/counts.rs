//! Counting runs: in all, by score, by final state and by mark.

use super::machine::{Bound, Needs, consult, dense_lanes};
use super::{Context, Subject, mismatch};
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::Plan;
use crate::engine::{Engine, Machine, Ways};
use crate::ir::Question;
use crate::value::{self, Op, Value};
use dashu_int::UBig;
use std::collections::BTreeMap;

const ENDLESS: &str = "there are infinitely many runs, as they can go round a cycle";

/// Beyond this many steps an exact count is far longer than its residue is worth.
const EXACT_STEPS: u128 = 2000;

/// What the ways through a graph are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Count,
    Totals,
    Runs,
}

/// The ways through the stored graph, and for a graph of moves each node's key.
pub(super) fn ways(engine: &Engine, machine: &Bound, purpose: Purpose) -> Outcome<(Ways, Vec<Vec<u64>>)> {
    let (mut graph, mut final_keys) = (engine.graph()?, Vec::new());
    if !graph.layered {
        let (sorted, order) = engine.in_levels(&graph, ENDLESS)?;
        let key = |&node: &u32| {
            if purpose == Purpose::Totals && graph.is_goal(node as usize) {
                graph.key(node as usize).to_vec()
            } else {
                Vec::new()
            }
        };
        (final_keys, graph) = (order.iter().map(key).collect(), sorted);
    } else if purpose == Purpose::Totals {
        graph.skip_idle_nodes(machine.lanes());
    }
    let ways = engine.ways(graph, purpose != Purpose::Count)?;
    if ways.total().is_zero() {
        machine.note_no_runs()?;
    }
    Ok((ways, final_keys))
}

fn streams(machine: &Bound) -> bool {
    machine.model.is_sweep() && machine.lanes().is_none()
}

pub fn count(context: Context, subject: &Subject) -> Outcome<UBig> {
    consult(context, subject, Needs { lanes: true, ..Needs::default() }, |engine, machine| {
        if !streams(machine) {
            return Ok(ways(engine, machine, Purpose::Count)?.0.total());
        }
        let mut total = UBig::ZERO;
        engine.count_endings(|_, count| total += count)?;
        if total.is_zero() { machine.note_no_runs().map(|()| total) } else { Ok(total) }
    })
}

pub fn count_modulo(context: Context, subject: &Subject, modulus: &Value) -> Outcome<Value> {
    if *modulus < Value::Int(1) {
        return Err(fault("`mod` must be at least 1"));
    }
    let model = subject.model(context.evaluator);
    let dense = Plan::length(&subject.instance.plan) <= EXACT_STEPS && dense_lanes(&subject.instance, model).is_some();
    match modulus.small() {
        Some(modulus) if model.is_sweep() && !dense => {
            consult(context, subject, Needs::default(), |engine, _| engine.count_modulo(modulus as u64))
                .map(|residue| Value::Int(residue as i64))
        }
        _ => value::apply(Op::Modulo, &[count(context, subject)?.into(), modulus.clone()]),
    }
}

pub fn layers(context: Context, subject: &Subject) -> Outcome<Vec<usize>> {
    consult(context, subject, Needs { past_goal: true, ..Needs::default() }, |engine, _| engine.layer_sizes())
}

/// `scores`, `endings`, `total_score` and `marginals` of a model without chance.
pub fn weighed(context: Context, subject: &Subject, question: &Question) -> Outcome<Value> {
    let dense = Needs { lanes: true, ..Needs::default() };
    match question {
        Question::Scores { .. } => scores(context, subject),
        Question::Endings { .. } => consult(context, subject, dense, endings),
        Question::TotalScore { .. } => consult(context, subject, Needs { scores: true, ..dense }, |engine, machine| {
            Ok(ways(engine, machine, Purpose::Totals)?.0.totals(engine, false)?.score.into())
        }),
        Question::Marginals { .. } => consult(context, subject, Needs { marks: true, ..dense }, |engine, machine| {
            let counts = ways(engine, machine, Purpose::Totals)?.0.totals(engine, false)?.marks.into_iter().enumerate();
            Ok(Value::map(
                counts
                    .filter(|(_, count)| !count.is_zero())
                    .map(|(mark, count)| (subject.instance.marks.value(mark), count.into())),
            ))
        }),
        _ => Err(mismatch()),
    }
}

fn endings(engine: &Engine, machine: &Bound) -> Outcome<Value> {
    let mut found = Vec::new();
    if streams(machine) {
        engine.count_endings(|key, count| found.push((machine.subject.state(key), count.into())))?;
        return Ok(Value::map(found));
    }
    let (ways, final_keys) = ways(engine, machine, Purpose::Totals)?;
    for (node, lane, count) in ways.totals(engine, true)?.endings {
        let mut key = final_keys.get(node).cloned().unwrap_or_default();
        if final_keys.is_empty() {
            machine.key_with_lane(ways.graph().key(node), lane, &mut key);
        }
        found.push((machine.subject.state(&key), count.into()));
    }
    Ok(Value::map(found))
}

fn scores(context: Context, subject: &Subject) -> Outcome<Value> {
    let (mut counts, is_sweep) = (BTreeMap::<i64, UBig>::new(), subject.model(context.evaluator).is_sweep());
    consult(context, subject, Needs { scores: true, score_in_key: is_sweep, ..Needs::default() }, |engine, _| {
        if is_sweep {
            return engine.count_endings(|key, count| *counts.entry(key[key.len() - 1] as i64).or_default() += count);
        }
        let graph = engine.graph()?;
        engine.in_levels(&graph, ENDLESS)?;
        let (split, scores) = engine.split_by_score(&graph)?;
        let (sorted, order) = engine.in_levels(&split, ENDLESS)?;
        let endings = engine.ways(sorted, true)?.totals(engine, true)?.endings;
        endings
            .into_iter()
            .for_each(|(node, _, count)| *counts.entry(scores[order[node] as usize]).or_default() += count);
        Ok(())
    })?;
    Ok(Value::map(counts.into_iter().map(|(score, count)| (Value::Int(score), count.into()))))
}
