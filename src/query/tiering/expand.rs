//! Gives the engine a model's edges: from native code, from worker evaluators or from the evaluator, whichever pays.

use super::interpret::Interpreter;
use super::worker_evaluators::WorkerEvaluators;
use super::{Kernels, Work};
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::Outcome;
use crate::base::profile::Spot;
use crate::base::usage::Technique;
use crate::contract::{Edges, Expand, Kernel, Keys, Task};
use crate::eval::{Evaluator, Instance, Transition};
use crate::ir::Model;
use crate::kernel::{Job, NativeKernel, Runner};
use crate::layout::KeyFormat;
use crate::query::derived::TableKernel;
use crate::query::runs::refusals::score_overflow;
use crate::query::score_range::least_cost;
use dashu_ratio::RBig;
use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::sync::Arc;

pub struct Expander<'a> {
    kernels: Kernels<'a>,
    evaluator: &'a Evaluator,
    instance: &'a Instance,
    model: &'a Model,
    format: &'a KeyFormat,
    worker_evaluators: WorkerEvaluators<'a>,
    runner: RefCell<Runner>,
    /// The latest kernel that was made to keep the score in its keys.
    scored: RefCell<Option<Arc<ScoreInKey>>>,
    /// The latest that was made for a model of rules.
    tables: RefCell<Option<(Task, Arc<dyn Kernel>)>>,
    /// The latest step or moves.
    pub last_transition: Cell<Option<Task>>,
    /// Where the latest error was met.
    pub failure: Cell<Option<Failure>>,
}

pub struct Failure {
    pub task: Task,
    pub key: Vec<u64>,
}

struct ScoreInKey {
    kernel: Arc<dyn Kernel>,
    format: KeyFormat,
}

impl Kernel for ScoreInKey {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        self.kernel.expand(keys, edges) && self.format.add_scores(keys, edges)
    }
}

impl Expand for Expander<'_> {
    fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        if matches!(task, Task::Step(_) | Task::Moves) {
            self.last_transition.set(Some(task));
        }
        if let Some(kernel) = self.table_kernel(task) {
            self.evaluator.fuel.spend(states as u64)?;
            return Ok((self.kernels.choice() != EngineChoice::Reference).then(|| self.as_asked(task, kernel)));
        }
        if let Task::Step(step) = task {
            let (_, body) = self.instance.body(self.model, Transition::Step(step));
            self.evaluator.watch.profile.go_to(Spot::of(body.expr.span));
        }
        self.evaluator.fuel.spend(states as u64)?;
        let job = self.job(task);
        let kernel = match self.kernels.kernel(&job, states)? {
            Some(native) if native.first_runtime_call().is_none() => Some(native as Arc<dyn Kernel>),
            None if !self.kernels.is_refused(&job) => None,
            native => self.worker_evaluators.kernel(&job, native, states)?,
        };
        Ok(kernel.map(|kernel| self.as_asked(task, kernel)))
    }

    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        self.failure.set(None);
        let job = self.job(task);
        let has_parts = task == Task::Moves && self.model.moves.len() > 1;
        let is_done = match self.table_kernel(task) {
            Some(kernel) => kernel.expand(keys, edges),
            // The engine has tried any other.
            None if let Some(native) = self.kernels.kernel(&job, 0)? => {
                native.first_runtime_call().is_some() && self.run(&native, keys, edges)
            }
            None => has_parts && self.kernels.is_refused(&job) && self.expand_each_move(keys, edges)?,
        };
        if !is_done {
            self.expand_job(&job, keys, edges)?;
        }
        if self.format.has_score() && !task.is_probe() && !self.format.add_scores(keys, edges) {
            return Err(score_overflow());
        }
        Ok(())
    }

    fn join_lane(&self, key: &[u64], lane: usize, keys: &mut Vec<u64>) {
        self.format.join(key, lane, keys);
    }

    fn is_fast(&self, task: Task) -> bool {
        self.model.rules.is_some() || self.kernels.is_wholly_native(&self.job(task))
    }

    fn least_cost(&self, sign: i64) -> Outcome<Option<i64>> {
        least_cost(self.kernels.context, self.instance, sign)
    }

    fn long_chances(&self) -> Vec<RBig> {
        let chances = &self.instance.long_chances;
        (0..chances.numbered()).map(|number| chances.value(number).to_ratio()).collect()
    }
}

impl<'a> Expander<'a> {
    pub fn new(kernels: Kernels<'a>) -> Expander<'a> {
        let evaluator = kernels.context.evaluator;
        let instance = kernels.subject.instance;
        Expander {
            kernels,
            evaluator,
            instance,
            model: &evaluator.program.models[instance.model],
            format: kernels.subject.format,
            worker_evaluators: WorkerEvaluators::new(kernels),
            runner: RefCell::default(),
            scored: RefCell::new(None),
            tables: RefCell::new(None),
            last_transition: Cell::new(None),
            failure: Cell::new(None),
        }
    }

    /// Those that have needed an evaluator, on this thread.
    pub fn branches(&self) -> usize {
        self.worker_evaluators.branches()
    }

    fn table_kernel(&self, task: Task) -> Option<Arc<dyn Kernel>> {
        self.model.rules.as_ref()?;
        let mut latest = self.tables.borrow_mut();
        if latest.as_ref().is_none_or(|(own, _)| *own != task) {
            *latest = Some((task, Arc::new(TableKernel::new(self.kernels.context, self.kernels.subject, task)?)));
        }
        latest.as_ref().map(|(_, kernel)| kernel.clone())
    }

    /// With the score in its keys, if they have it. The engine takes another address for new code, so one kernel is wrapped only
    /// once in a row.
    fn as_asked(&self, task: Task, kernel: Arc<dyn Kernel>) -> Arc<dyn Kernel> {
        if !self.format.has_score() || task.is_probe() {
            return kernel;
        }
        let mut latest = self.scored.borrow_mut();
        latest.take_if(|scored| !Arc::ptr_eq(&scored.kernel, &kernel));
        latest.get_or_insert_with(|| Arc::new(ScoreInKey { kernel, format: self.format.clone() })).clone()
    }

    fn job(&self, task: Task) -> Job {
        match task {
            Task::Step(step) => Job::Step(step),
            Task::Moves => Job::Moves(0..self.model.moves.len()),
            Task::Images => Job::Images(self.model.symmetries.len()),
            probe => Job::Probe(probe),
        }
    }

    fn run(&self, kernel: &NativeKernel, keys: Keys, edges: &mut Edges) -> bool {
        let is_done = kernel.expand_with(self.evaluator, self.instance, &mut self.runner.borrow_mut(), keys, edges);
        self.worker_evaluators.note_branches(edges.sources.len());
        is_done
    }

    /// Expands in the evaluator. Stops early, and gives `false`, when its patience runs out.
    fn interpret(&self, job: &Job, keys: Keys, edges: &mut Edges, patience: Work) -> Outcome<bool> {
        edges.clear();
        let fuel = &self.evaluator.fuel;
        let started = fuel.reading();
        let skipped_before = self.evaluator.skipped_branches.get();
        let mut branches = 0;
        let mut goes_on = || {
            branches += 1;
            let is_patient = branches < patience.branches && fuel.reading() - started < patience.fuel;
            if is_patient { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let interpreter = Interpreter::new(self.evaluator, self.kernels.subject);
        let mut finished = true;
        for (record, source) in keys.records().zip(0..) {
            let ended = interpreter.expand_state(job, record, source, edges, &mut goes_on);
            if ended.is_err() {
                self.failure.set(Some(Failure { task: job.task(), key: self.format.as_held(job.task(), record) }));
            }
            if ended?.is_break() {
                finished = false;
                break;
            }
        }
        let skipped = (self.evaluator.skipped_branches.get() - skipped_before) as usize;
        self.kernels.context.runtime.usage.add(Technique::SkippedDrops, skipped);
        branches += skipped;
        self.worker_evaluators.note_branches(branches);
        self.kernels.note(job, Work { branches, fuel: fuel.reading() - started });
        Ok(finished)
    }

    /// When only some moves have native code, expands each move by itself and interleaves the edges.
    fn expand_each_move(&self, keys: Keys, edges: &mut Edges) -> Outcome<bool> {
        let (jobs, kernels): (Vec<_>, Vec<_>) =
            self.kernels.each_move(0..self.model.moves.len(), keys.len())?.into_iter().unzip();
        if kernels.iter().all(Option::is_none) {
            return Ok(false);
        }
        let mut parts = vec![Edges::default(); kernels.len()];
        for ((job, kernel), part) in jobs.iter().zip(&kernels).zip(&mut parts) {
            let natively = kernel.as_ref().is_some_and(|kernel| self.run(kernel, keys, part));
            self.kernels.context.runtime.usage.add(Technique::GivenUpBatch, (kernel.is_some() && !natively).into());
            // Which error comes first is for the evaluator to say, with all the moves.
            if !natively && self.expand_job(job, keys, part).is_err() {
                return Ok(false);
            }
        }
        edges.interleave(&parts, keys.len());
        Ok(true)
    }

    /// Works in the evaluator, and tries native code each time that has gone on for long enough.
    fn expand_job(&self, job: &Job, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        let mut stubbornness = 1usize;
        loop {
            let mut patience = self.kernels.patience(job);
            patience.branches = patience.branches.saturating_mul(stubbornness);
            if self.interpret(job, keys, edges, patience)? {
                return Ok(());
            }
            if self.kernels.kernel(job, 0)?.is_some_and(|kernel| self.run(&kernel, keys, edges)) {
                return Ok(());
            }
            stubbornness = stubbornness.saturating_mul(8);
        }
    }
}
