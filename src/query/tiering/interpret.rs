//! Makes edges of the branches that an evaluator finds, by itself or with general code.

use crate::base::diagnostic::Outcome;
use crate::contract::{Chance, Edges, MarkId, Marking, Wants};
use crate::eval::{Evaluator, Instance, Successor};
use crate::ir::Model;
use crate::kernel::{Job, Subject};
use crate::layout::KeyFormat;
use crate::query::runs::refusals::score_overflow;
use dashu_ratio::RBig;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

pub struct Interpreter<'a> {
    evaluator: &'a Evaluator,
    instance: &'a Instance,
    model: &'a Model,
    format: &'a KeyFormat,
    wants: Wants,
}

impl<'a> Interpreter<'a> {
    pub fn new(evaluator: &'a Evaluator, Subject { instance, format, wants }: Subject<'a>) -> Interpreter<'a> {
        Interpreter { evaluator, instance, model: &evaluator.program.models[instance.model], format, wants }
    }

    /// Asks after each branch whether to go on.
    pub fn expand_state(
        &self,
        job: &Job,
        record: &[u64],
        source: u32,
        edges: &mut Edges,
        goes_on: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Outcome<ControlFlow<()>> {
        let state = self.instance.layout.read(&record[..self.format.source_width(job.task())]);
        if let Some(body) = self.model.probe(job.task()) {
            let value = self.evaluator.probe(self.instance, body, &state)?;
            edges.sources.push(source);
            // Every score fits in a word, so an estimate that is cut to one still holds.
            edges.scores.push(value.small().unwrap_or(if value.is_negative() { i64::MIN } else { i64::MAX }));
            return Ok(goes_on());
        }
        let mut visit = |successor: Successor| self.add_edge(successor, source, edges).map(|()| goes_on());
        for transition in job.transitions() {
            if self.evaluator.live_branches(self.instance, transition, &state, &mut visit)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn add_edge(&self, successor: Successor, source: u32, edges: &mut Edges) -> Outcome<()> {
        let wants = self.wants;
        match successor {
            Successor::Rolls(_) if wants.chances => {
                edges.keys.resize(edges.keys.len() + self.format.field_width(), 0);
                edges.scores.extend(wants.scores.then_some(0));
                edges.chances.push(Chance::OpensRoll.pack());
            }
            Successor::Reaches(branch, key) => {
                edges.shifts.extend(self.format.split(key, &mut edges.keys));
                if wants.scores {
                    edges.scores.push(branch.score.small().ok_or_else(score_overflow)?);
                }
                if wants.chances {
                    let chance = branch.chance.as_ref().map_or(Chance::Certain, |chance| self.chance(chance));
                    edges.chances.push(chance.pack());
                }
                for mark in branch.marks.iter().filter(|_| wants.marks) {
                    let mark = MarkId::at(self.instance.marks.number(mark));
                    edges.marks.push(Marking { edge: edges.sources.len() as u32, mark });
                }
            }
            Successor::Passes(branch, _) if self.format.watches_tops() => {
                let mut passed = self.instance.layout.passed_counters(&branch.fields);
                if !passed.any(|counter| self.format.capped[counter]) {
                    self.instance.tally_passed.store(true, Relaxed);
                }
                return Ok(());
            }
            _ => return Ok(()),
        }
        edges.sources.push(source);
        Ok(())
    }

    fn chance(&self, chance: &RBig) -> Chance {
        match (i64::try_from(chance.numerator()), i64::try_from(chance.denominator())) {
            (Ok(numerator), Ok(denominator)) => Chance::Fraction { numerator, denominator },
            _ => Chance::Long(self.instance.long_chances.number(&chance.clone().into())),
        }
    }
}
