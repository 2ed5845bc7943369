//! A model of rules as the sweep that is derived from it. The engine sees no difference.

use super::{Context, Hosted, Subject};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::watch::Phase;
use crate::contract::{Edges, Kernel, Keys, Task, Wants};
use crate::eval::{Evaluator, Instance, Successor, Transition};
use crate::layout::KeyFormat;
use crate::rules::{Derivation, Expansion, Sweep, Tallies};
use crate::value::Value;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

/// Each mention of a model makes an instance, and several questions of one should derive it once.
const REMEMBERED: usize = 4;

/// The latest sweeps, the newest first.
#[derive(Default)]
pub struct Recent(RefCell<Vec<Subject>>);

/// If this is the instance of a derived sweep.
pub fn derivation(instance: &Instance) -> Option<&Derivation> {
    instance.hosted::<Hosted>().derivation.get()
}

impl Subject {
    /// What the engine is to work on. A model of rules is derived, unless `kept` has the bytes of its sweep.
    pub(super) fn derived(
        self,
        context: Context,
        kept: impl FnOnce(&Subject) -> Outcome<Option<Vec<u8>>>,
    ) -> Outcome<Subject> {
        if self.model(context.evaluator).rules.is_none() {
            return Ok(self);
        }
        let recent = &context.services.derived.0;
        if let Some(known) = recent.borrow().iter().find(|known| known.value == self.value) {
            return Ok(known.clone());
        }
        let _deriving = context.runtime.watch.enter(Phase::WorkingOnRules);
        let derivation = match kept(&self)? {
            Some(bytes) => Derivation::from_bytes(context.evaluator, &self.instance, &bytes),
            None => Derivation::of(context.evaluator, &self.instance, &context.tuning().deriving),
        };
        let subject = self.swept_as(derivation?);
        recent.borrow_mut().truncate(REMEMBERED - 1);
        recent.borrow_mut().insert(0, subject.clone());
        Ok(subject)
    }

    /// For a process that is told the sweep by its leader.
    pub(super) fn told(self, context: Context, bytes: &[u8]) -> Outcome<Subject> {
        let derivation = Derivation::from_bytes(context.evaluator, &self.instance, bytes)?;
        let subject = self.swept_as(derivation);
        context.services.derived.0.replace(vec![subject.clone()]);
        Ok(subject)
    }

    pub(super) fn swept_as(self, derivation: Derivation) -> Subject {
        let instance = self.instance.with_steps(derivation.sweep.layout(), derivation.sweep.steps.len());
        derivation.marks.iter().for_each(|mark| _ = instance.marks.number(mark));
        _ = instance.hosted::<Hosted>().derivation.set(derivation);
        Subject { value: self.value, instance: Rc::new(instance) }
    }
}

/// The score and the marks that the evaluator finds for these values of the unknowns. So no run is shown that breaks a rule.
pub fn judge(evaluator: &Evaluator, subject: &Subject, unknowns: &[Value]) -> Outcome<(Value, Vec<Value>)> {
    let written = Subject::of(&subject.value)?.instance;
    let mut fields = unknowns.to_vec();
    for definition in subject.model(evaluator).rules.iter().flat_map(|rules| &rules.definitions) {
        fields.push(evaluator.probe(&written, definition, &fields)?);
    }
    let mut found = None;
    _ = evaluator.branches(&written, Transition::Step(0), &fields, &[], &mut |successor| {
        if let Successor::Reaches(branch, _) = successor {
            found = Some((branch.score.clone(), branch.marks.clone()));
        }
        Ok(ControlFlow::Break(()))
    })?;
    found.ok_or_else(|| internal("a run that was derived from the rules breaks one"))
}

/// Runs one task from the sweep's tables.
pub struct TableKernel {
    sweep: Arc<Sweep>,
    task: Task,
    tallies: Tallies,
    width: usize,
    wants: Wants,
}

impl TableKernel {
    pub fn new(instance: &Instance, format: &KeyFormat, wants: Wants, task: Task) -> Option<TableKernel> {
        let sweep = derivation(instance)?.sweep.clone();
        let tallies = if format.has_tallies(task) {
            Tallies::in_key(&sweep, &instance.layout)
        } else {
            Tallies::as_lanes(&sweep)
        };
        Some(TableKernel { sweep, task, tallies, width: format.field_width(), wants })
    }
}

impl Kernel for TableKernel {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        let TableKernel { ref sweep, task, ref tallies, width, wants } = *self;
        if let Task::Step(step) = task {
            Expansion { sweep, step: &sweep.steps[step], tallies, width, wants }.run(keys, edges, None);
        } else {
            edges.clear();
            edges.sources.extend(0..keys.len() as u32);
            edges.scores.extend(keys.records().map(|key| i64::from(tallies.suffice(sweep, key))));
        }
        true
    }
}
