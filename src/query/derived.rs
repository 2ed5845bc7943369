//! A model of rules as the sweep that is derived from it. The engine sees no difference.

use super::{Context, Hosted, Subject};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Phase;
use crate::contract::{Edges, Kernel, Keys, Task, Wants};
use crate::eval::{Evaluator, Instance, Successor, Transition};
use crate::kernel;
use crate::rules::{Derivation, Expansion, Patterns, Slots, Sweep, Tallies};
use crate::value::Value;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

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
    /// If the step can be tabulated, that is done once enough states have been expanded.
    slots: Option<Slots>,
    patterns: OnceLock<Patterns>,
    states: AtomicUsize,
    states_for_a_pattern: usize,
    usage: Arc<Usage>,
}

impl TableKernel {
    pub fn new(context: Context, subject: kernel::Subject, task: Task) -> Option<TableKernel> {
        let kernel::Subject { instance, format, wants } = subject;
        let sweep = derivation(instance)?.sweep.clone();
        let tallies = if format.has_tallies(task) {
            Tallies::in_key(&sweep, &instance.layout)
        } else {
            Tallies::as_lanes(&sweep)
        };
        let mut kernel = TableKernel {
            sweep,
            task,
            tallies,
            width: format.field_width(),
            wants,
            slots: None,
            patterns: OnceLock::new(),
            states: AtomicUsize::new(0),
            states_for_a_pattern: context.tuning().states_for_a_pattern,
            usage: context.runtime.usage.clone(),
        };
        kernel.slots = kernel.expansion().as_ref().and_then(Slots::of).filter(|_| Technique::StepPatterns.is_on());
        Some(kernel)
    }

    fn expansion(&self) -> Option<Expansion<'_>> {
        let TableKernel { ref sweep, task: Task::Step(step), ref tallies, width, wants, .. } = *self else {
            return None;
        };
        Some(Expansion { sweep, step: &sweep.steps[step], tallies, width, wants })
    }

    /// The table, if there is one, or if these states repay making it.
    fn patterns(&self, expansion: &Expansion, states: usize) -> Option<&Patterns> {
        self.patterns.get().or_else(|| {
            let states = self.states.fetch_add(states, Relaxed) + states;
            let slots = self.slots.as_ref().filter(|slots| states >= self.states_for_a_pattern * slots.patterns())?;
            self.usage.note(Technique::StepPatterns);
            Some(self.patterns.get_or_init(|| slots.tabulate(expansion)))
        })
    }
}

impl Kernel for TableKernel {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        let TableKernel { sweep, tallies, .. } = self;
        if let Some(expansion) = self.expansion() {
            match self.patterns(&expansion, keys.len()) {
                Some(patterns) => patterns.run(keys, edges),
                None => expansion.run(keys, edges, None),
            }
        } else {
            edges.clear();
            edges.sources.extend(0..keys.len() as u32);
            edges.scores.extend(keys.records().map(|key| i64::from(tallies.suffice(sweep, key))));
        }
        true
    }
}
