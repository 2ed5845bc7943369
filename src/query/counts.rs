//! Counting runs: in all, by score, by final state and by mark.

use super::consult::{Inquiry, consult};
use super::space::{Needs, dense_format};
use super::{Context, Subject};
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::{Attempt, Plan};
use crate::engine::{Engine, Explored, Finish, NodeKeys, Purpose, Sorted, Ways, split_by_score};
use crate::value::{self, Op, Value};
use dashu_int::UBig;
use std::collections::BTreeMap;

/// Beyond this many steps an exact count is far longer than its residue is worth.
const EXACT_STEPS: u128 = 2000;

/// The ways through a stored graph, and the keys of its final states.
pub struct Counted {
    pub ways: Ways,
    keys: NodeKeys,
    /// If the nodes were sorted, each one's number among the keys.
    origins: Option<Vec<u32>>,
}

impl Counted {
    pub fn of(inquiry: &Inquiry, purpose: Purpose) -> Attempt<Counted> {
        Counted::by(&inquiry.engine, inquiry, purpose)
    }

    pub fn by(engine: &Engine, inquiry: &Inquiry, purpose: Purpose) -> Attempt<Counted> {
        let (levelled, keys, origins) = if inquiry.is_sweep {
            let (levelled, keys) = engine.unrolled()?;
            (levelled, keys, None)
        } else {
            let Explored { graph, keys } = engine.graph()?;
            let Sorted { levelled, origins } = inquiry.in_levels(&graph)?;
            (levelled, keys, Some(origins))
        };
        let ways = engine.ways(levelled, purpose)?;
        if ways.total().is_zero() {
            inquiry.note_no_runs()?;
        }
        Ok(Counted { ways, keys, origins })
    }

    fn key(&self, node: usize) -> &[u64] {
        self.keys.of(self.origins.as_ref().map_or(node, |origins| origins[node] as usize))
    }
}

/// Whether the runs can be counted with two layers at a time.
fn streams(inquiry: &Inquiry) -> bool {
    inquiry.is_sweep && inquiry.format.lanes().is_none()
}

fn merged() -> Needs {
    Needs { symmetry: true, ..Needs::default() }
}

fn dense() -> Needs {
    Needs { lanes: true, ..Needs::default() }
}

pub fn count(context: Context, subject: &Subject) -> Outcome<UBig> {
    consult(context, subject, Needs { symmetry: true, ..dense() }, |inquiry| {
        let mut total = UBig::ZERO;
        if streams(inquiry) {
            inquiry.engine.count_endings(|_, count| total += count)?;
        } else if inquiry.is_sweep {
            return Ok(Counted::of(inquiry, Purpose::Count)?.ways.total());
        } else {
            total = inquiry.engine.count_paths()?;
        }
        if total.is_zero() {
            inquiry.note_no_runs()?;
        }
        Ok(total)
    })
}

pub fn count_modulo(context: Context, subject: &Subject, modulus: &Value) -> Outcome<Value> {
    if *modulus < Value::Int(1) {
        return Err(fault("`mod` must be at least 1"));
    }
    let model = subject.model(context.evaluator);
    let is_dense =
        Plan::length(&subject.instance.plan) <= EXACT_STEPS && dense_format(&subject.instance, model).is_some();
    match modulus.small() {
        Some(modulus) if model.is_sweep() && !is_dense => {
            consult(context, subject, merged(), |inquiry| {
                let mut total = 0;
                inquiry.engine.endings_modulo(modulus as u64, |_, runs| total = (total + runs) % modulus as u64)?;
                Ok(total)
            })
                .map(|residue| Value::Int(residue as i64))
        }
        Some(modulus) if !model.is_sweep() => consult(context, subject, merged(), |inquiry| {
            let residue = inquiry.engine.count_paths_modulo(modulus as u64)?;
            if residue.is_none() {
                inquiry.note_no_runs()?;
            }
            Ok(Value::Int(residue.map_or(0, |residue| residue as i64)))
        }),
        _ => value::apply(Op::Modulo, &[count(context, subject)?.into(), modulus.clone()]),
    }
}

pub fn layers(context: Context, subject: &Subject) -> Outcome<Vec<usize>> {
    consult(context, subject, Needs { past_goal: true, ..Needs::default() }, |inquiry| inquiry.engine.layer_sizes(usize::MAX))
}

pub fn total_score(context: Context, subject: &Subject) -> Outcome<Value> {
    consult(context, subject, Needs { scores: true, symmetry: true, ..dense() }, |inquiry| {
        Ok(Counted::of(inquiry, Purpose::Totals)?.ways.totals(&inquiry.engine)?.score.into())
    })
}

pub fn marginals(context: Context, subject: &Subject) -> Outcome<Value> {
    consult(context, subject, Needs { marks: true, ..dense() }, |inquiry| {
        let counts = Counted::of(inquiry, Purpose::Totals)?.ways.totals(&inquiry.engine)?.marks;
        let made = counts.into_iter().enumerate().filter(|(_, count)| !count.is_zero());
        Ok(Value::map(made.map(|(mark, count)| (subject.instance.marks.value(mark), count.into()))))
    })
}

pub fn endings(context: Context, subject: &Subject) -> Outcome<Value> {
    consult(context, subject, dense(), |inquiry| {
        let mut found = Vec::new();
        if streams(inquiry) {
            inquiry.engine.count_endings(|key, count| found.push((subject.state(key), count.into())))?;
        } else {
            let counted = Counted::of(inquiry, Purpose::Totals)?;
            for Finish { node, lane, runs } in counted.ways.endings(&inquiry.engine)? {
                inquiry.watch.check()?;
                let mut key = Vec::new();
                inquiry.format.join(counted.key(node), lane, &mut key);
                found.push((subject.state(&key), runs.into()));
            }
        }
        inquiry.watch.charge(2 * size_of_val(&*found))?;
        Ok(Value::map(found))
    })
}

pub fn scores(context: Context, subject: &Subject) -> Outcome<Value> {
    let mut counts = BTreeMap::<i64, UBig>::new();
    let score_in_key = subject.model(context.evaluator).is_sweep();
    consult(context, subject, Needs { scores: true, score_in_key, ..merged() }, |inquiry| {
        counts.clear();
        let engine = &inquiry.engine;
        if score_in_key {
            return engine.count_endings(|key, count| *counts.entry(inquiry.format.score(key)).or_default() += count);
        }
        let graph = engine.graph()?.graph;
        inquiry.in_levels(&graph)?;
        let (split, scores) = split_by_score(&graph, inquiry.watch)?;
        let Sorted { levelled, origins } = inquiry.in_levels(&split)?;
        for Finish { node, runs, .. } in engine.ways(levelled, Purpose::Totals)?.endings(engine)? {
            *counts.entry(scores[origins[node] as usize]).or_default() += runs;
        }
        Ok(())
    })?;
    Ok(Value::map(counts.into_iter().map(|(score, count)| (Value::Int(score), count.into()))))
}
