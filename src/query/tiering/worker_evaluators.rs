//! Runs transitions that need an evaluator on all threads.
//!
//! Values belong to one thread, so each thread gets a worker evaluator: an evaluator of its own, with the program checked
//! anew and a copy of the values that the model uses. To the engine they are one more kernel. Like native code, a
//! worker evaluator gives up on any error, and the session's evaluator does that batch again.

use super::Kernels;
use super::interpret::Interpreter;
use crate::base::diagnostic::Outcome;
use crate::base::tuning::Tuning;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use crate::contract::{Edges, Kernel, Keys, Wants};
use crate::eval::{Evaluator, Instance, InstanceSnapshot};
use crate::ir::{GlobalId, Origin, Reach};
use crate::kernel::{Job, NativeKernel, Runner, Subject};
use crate::layout::KeyFormat;
use crate::query::{NewEvaluator, Runtime};
use crate::value::Codec;
use hashbrown::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::ControlFlow;
use std::sync::Arc;

/// The worker evaluators of one question. They are dropped when it ends.
pub struct WorkerEvaluators<'a> {
    kernels: Kernels<'a>,
    /// The evaluator's work so far.
    branches: Cell<usize>,
    reach: OnceCell<Reach>,
    appointment: RefCell<Option<Appointment>>,
}

/// What the threads have been given so far.
struct Appointment {
    /// How many of the globals in reach were known. With one more, the worker evaluators get a new snapshot.
    known_globals: usize,
    /// `None` if the model's values can't be copied.
    snapshot: Option<Arc<ProgramSnapshot>>,
    /// Each keeps the native code that it is made of, so that its address is not used again.
    kernels: HashMap<(Job, Option<*const NativeKernel>), Arc<dyn Kernel>>,
}

/// What a worker evaluator is made from.
struct ProgramSnapshot {
    origin: Origin,
    new_evaluator: NewEvaluator,
    instance_snapshot: InstanceSnapshot,
    format: KeyFormat,
    wants: Wants,
    watch: Watch,
    tuning: Tuning,
    usage: Arc<Usage>,
}

struct WorkerEvaluator {
    evaluator: Evaluator,
    instance: Instance,
    runner: Runner,
}

thread_local! {
    /// This thread's latest snapshot, and the worker evaluator if one could be made of it.
    static WORKER: Cell<Option<(Arc<ProgramSnapshot>, Option<WorkerEvaluator>)>> = const { Cell::new(None) };
}

impl<'a> WorkerEvaluators<'a> {
    pub fn new(kernels: Kernels<'a>) -> WorkerEvaluators<'a> {
        WorkerEvaluators { kernels, branches: Cell::new(0), reach: OnceCell::new(), appointment: RefCell::new(None) }
    }

    pub fn branches(&self) -> usize {
        self.branches.get()
    }

    pub fn note_branches(&self, branches: usize) {
        self.branches.update(|so_far| so_far.saturating_add(branches));
    }

    /// A kernel for a job whose native code has runtime calls or is missing, if there are worker evaluators or these states would
    /// repay making them.
    pub fn kernel(
        &self,
        job: &Job,
        native: Option<Arc<NativeKernel>>,
        states: usize,
    ) -> Outcome<Option<Arc<dyn Kernel>>> {
        let context = self.kernels.context;
        let pays = Technique::WorkerEvaluators.is_on()
            && context.runtime.workers.stretches(states) > 1
            && self.branches.get() + states >= context.tuning().worth_worker_evaluators;
        // A worker evaluator spends no fuel here, so a speculation can't use one.
        if !(pays || self.appointment.borrow().is_some()) || context.evaluator.fuel.is_speculating() {
            return Ok(None);
        }
        let Some(snapshot) = self.snapshot() else { return Ok(None) };
        let key = (job.clone(), native.as_ref().map(Arc::as_ptr));
        if let Some(known) = self.appointment.borrow().as_ref().and_then(|appointment| appointment.kernels.get(&key)) {
            return Ok(Some(known.clone()));
        }
        let kernel = match native {
            Some(native) => Some(Arc::new(Delegated { snapshot, work: Work::Native(native) }) as Arc<dyn Kernel>),
            None => self.make_kernel(&snapshot, job, states)?,
        };
        if let (Some(kernel), Some(appointment)) = (&kernel, &mut *self.appointment.borrow_mut()) {
            // A sweep may have millions of steps.
            appointment.kernels.retain(|(job, _), _| !matches!(job, Job::Step(_)));
            appointment.kernels.insert(key, kernel.clone());
        }
        Ok(kernel)
    }

    fn snapshot(&self) -> Option<Arc<ProgramSnapshot>> {
        let evaluator = self.kernels.context.evaluator;
        let model = &evaluator.program.models[self.kernels.subject.instance.model];
        let reach = self.reach.get_or_init(|| Reach::of(&evaluator.program, model));
        if reach.keeps_results {
            return None;
        }
        let known = || reach.globals.iter().copied().filter(|&id| evaluator.with_known_global(id, |_| ()).is_some());
        let known_globals = known().count();
        let mut appointment = self.appointment.borrow_mut();
        appointment.take_if(|appointment| appointment.known_globals != known_globals);
        let appoint =
            || Appointment { known_globals, snapshot: self.new_snapshot(known().collect()), kernels: HashMap::new() };
        appointment.get_or_insert_with(appoint).snapshot.clone()
    }

    fn new_snapshot(&self, globals: Vec<GlobalId>) -> Option<Arc<ProgramSnapshot>> {
        let Kernels { context, subject: Subject { instance, format, wants } } = self.kernels;
        let Runtime { watch, workers, usage, .. } = context.runtime;
        let instance_snapshot = context.evaluator.instance_snapshot(instance, globals)?;
        // The copies may take a quarter of what is left, at most.
        if !watch.budget.has_room(instance_snapshot.values.copy_bytes().saturating_mul(4 * workers.threads())) {
            return None;
        }
        Some(Arc::new(ProgramSnapshot {
            origin: context.evaluator.program.origin.clone()?,
            new_evaluator: context.runtime.new_evaluator,
            instance_snapshot,
            format: format.clone(),
            wants,
            watch: watch.beside(),
            tuning: context.tuning(),
            usage: usage.clone(),
        }))
    }

    fn make_kernel(
        &self,
        snapshot: &Arc<ProgramSnapshot>,
        job: &Job,
        states: usize,
    ) -> Outcome<Option<Arc<dyn Kernel>>> {
        let delegate = |work| Arc::new(Delegated { snapshot: snapshot.clone(), work }) as Arc<dyn Kernel>;
        Ok(match job {
            Job::Step(step) => {
                let (number, captured) = &self.kernels.subject.instance.steps[*step];
                let mut codec = Codec::default();
                let mut bytes = Vec::new();
                codec.write(captured, &mut bytes);
                codec.is_portable().then(|| delegate(Work::Step { number: *number, captured: bytes }))
            }
            Job::Moves(moves) => {
                let parts = self.kernels.each_move(moves.clone(), states)?;
                if parts.iter().all(|(_, native)| native.is_none()) {
                    return Ok(Some(delegate(Work::Whole(job.clone()))));
                }
                let parts =
                    parts.into_iter().map(|(job, native)| delegate(native.map_or(Work::Whole(job), Work::Native)));
                Some(Arc::new(Interleaved(parts.collect())))
            }
            Job::Images(_) | Job::Probe(_) => Some(delegate(Work::Whole(job.clone()))),
        })
    }
}

impl Drop for WorkerEvaluators<'_> {
    fn drop(&mut self) {
        if self.appointment.get_mut().is_some() {
            self.kernels.context.runtime.workers.on_every_thread(|| WORKER.set(None));
        }
    }
}

impl WorkerEvaluator {
    fn new(snapshot: &ProgramSnapshot) -> Option<WorkerEvaluator> {
        let evaluator = (snapshot.new_evaluator)((snapshot.origin)()?, snapshot.watch.beside(), snapshot.tuning);
        let instance = evaluator.take_on(&snapshot.instance_snapshot).ok()?;
        Some(WorkerEvaluator { evaluator, instance, runner: Runner::default() })
    }
}

/// A job for the worker evaluator of whichever thread runs it.
struct Delegated {
    snapshot: Arc<ProgramSnapshot>,
    work: Work,
}

enum Work {
    Native(Arc<NativeKernel>),
    /// Moves, images or a probe.
    Whole(Job),
    /// A step as written, and the bytes of the values that it captures.
    Step {
        number: usize,
        captured: Vec<u8>,
    },
}

impl Kernel for Delegated {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        let latest = WORKER.take().filter(|(snapshot, _)| Arc::ptr_eq(snapshot, &self.snapshot));
        let (snapshot, mut worker) =
            latest.unwrap_or_else(|| (self.snapshot.clone(), WorkerEvaluator::new(&self.snapshot)));
        let is_done = worker.as_mut().is_some_and(|worker| self.run(worker, keys, edges));
        snapshot.usage.add(Technique::WorkerEvaluators, is_done.into());
        WORKER.set(Some((snapshot, worker)));
        is_done
    }
}

impl Delegated {
    fn run(
        &self,
        WorkerEvaluator { evaluator, instance, runner }: &mut WorkerEvaluator,
        keys: Keys,
        edges: &mut Edges,
    ) -> bool {
        let job = match &self.work {
            Work::Native(native) => return native.expand_with(evaluator, instance, runner, keys, edges),
            Work::Whole(job) => job,
            Work::Step { number, captured } => {
                instance.steps = vec![(*number, Codec::default().read(&mut &captured[..]))];
                &Job::Step(0)
            }
        };
        let subject = Subject { instance, format: &self.snapshot.format, wants: self.snapshot.wants };
        let interpreter = Interpreter::new(evaluator, subject);
        edges.clear();
        keys.records().zip(0..).all(|(record, source)| {
            interpreter.expand_state(job, record, source, edges, &mut || ControlFlow::Continue(())).is_ok()
        })
    }
}

/// A kernel for each move, where only some are native.
struct Interleaved(Vec<Arc<dyn Kernel>>);

impl Kernel for Interleaved {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        let mut parts = vec![Edges::default(); self.0.len()];
        let is_done = self.0.iter().zip(&mut parts).all(|(kernel, part)| kernel.expand(keys, part));
        if is_done {
            edges.interleave(&parts, keys.len());
        }
        is_done
    }
}
