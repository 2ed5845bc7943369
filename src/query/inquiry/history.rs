//! What the engine has told of a question so far, passed on as progress and statistics.

use super::status::SearchStatus;
use crate::base::events::{Event, Progress, Statistics};
use crate::base::system::Instant;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Keys, Method, Observer, Path, Schedule};
use crate::query::large::Mode;
use crate::query::learning::Learner;
use crate::query::promises::tallies::{Stakes, check_tops};
use crate::query::space::Needs;
use crate::query::tiering::expand::Expander;
use crate::query::{Context, Subject};
use std::cell::{Cell, Ref, RefCell};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const SAMPLE_STATES: usize = 1000;
const REMEMBERED_LAYERS: usize = 10_000;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

pub struct History<'a> {
    context: Context<'a>,
    /// In its declared layout.
    subject: &'a Subject,
    /// Who hears of each layer, with the expander that counts the branches.
    learner: Option<(&'a Learner<'a>, &'a Expander<'a>)>,
    /// Words of a key that hold fields.
    field_width: usize,
    stakes: Stakes,
    started: Instant,
    reported: Cell<Instant>,
    given_up_before: u64,
    traffic_before: [u64; 3],
    pass: RefCell<Pass>,
    pub status: SearchStatus<'a>,
}

/// The latest pass over the states.
#[derive(Default)]
pub struct Pass {
    pub layers: u64,
    /// The steps of a sweep whose layers are not among those.
    skipped: u128,
    pub states: u64,
    /// The sizes of the latest layers.
    pub sizes: VecDeque<usize>,
    /// The fields' words of some states from the latest layer that had any.
    pub sample: Vec<u64>,
}

/// The bytes that this process has written, read and sent so far.
fn traffic(context: Context) -> [u64; 3] {
    let Mode::Layers(depot) = context.mode else { return [0; 3] };
    let [written, read] = depot
        .folder
        .map_or([0, 0], |folder| [&folder.bytes_written, &folder.bytes_read].map(|bytes| bytes.load(Relaxed)));
    [written, read, depot.crew.bytes_sent.get()]
}

impl<'a> History<'a> {
    pub fn new(context: Context<'a>, subject: &'a Subject, field_width: usize, needs: Needs) -> History<'a> {
        let started = Instant::now();
        let given_up_before = context.runtime.usage.count(Technique::GivenUpBatch);
        History {
            context,
            subject,
            learner: None,
            field_width,
            stakes: needs.stakes,
            started,
            reported: started.into(),
            given_up_before,
            traffic_before: traffic(context),
            pass: RefCell::default(),
            status: SearchStatus::new(context.evaluator, subject, !needs.scores),
        }
    }

    pub fn heard_by(self, learner: &'a Learner<'a>, expander: &'a Expander<'a>) -> History<'a> {
        History { learner: Some((learner, expander)), ..self }
    }

    pub fn pass(&self) -> Ref<'_, Pass> {
        self.pass.borrow()
    }

    /// How many steps there are, for a sweep.
    pub fn steps(&self) -> Option<u128> {
        self.subject.model(self.context.evaluator).is_sweep().then(|| Schedule::length(&self.subject.instance.schedule))
    }

    /// How many steps a sweep has taken, and how many it has, unless those are too many to count.
    pub fn place(&self, pass: &Pass) -> Option<(u128, u128)> {
        let steps = self.steps().filter(|&steps| steps < u128::MAX)?;
        Some((pass.skipped.saturating_add(pass.layers.saturating_sub(1).into()), steps))
    }

    /// It says nothing of a check, or of work that is about to begin again in another way.
    pub fn tell_statistics(&self, is_merging: bool, has_answer: bool) {
        let Context { runtime, execution, mode, .. } = self.context;
        runtime.time_in_questions.update(|so_far| so_far + self.started.elapsed());
        let begins_again = match mode {
            Mode::Layers(_) => false,
            _ if self.learner.is_some_and(|(learner, _)| learner.begins_again(!has_answer)) => true,
            Mode::Trial(_) if mode.is_outgrown() || runtime.watch.is_crowded() => true,
            _ => is_merging && !has_answer && !runtime.watch.stopped(),
        };
        let Some(execution) = execution.filter(|_| !begins_again) else { return };
        let step = execution.current(self.context.is_in_layers());
        debug_assert!(step.is_some(), "a question has run out of methods");
        let symmetry = if is_merging { ", with symmetry" } else { "" };
        runtime.monitor.tell(|| {
            let traffic = traffic(self.context);
            let [bytes_written, bytes_read, bytes_sent] =
                [0, 1, 2].map(|kind| traffic[kind] - self.traffic_before[kind]);
            Event::Finished(Statistics {
                model: self.subject.model(self.context.evaluator).name.clone(),
                method: format!("{}{symmetry}", step.map_or("", |step| step.method.name())),
                reason: step.map_or("", |step| step.reason).to_owned(),
                abandoned: execution.take_abandoned(),
                layers: self.pass().sizes.iter().copied().collect(),
                states: self.pass().states,
                elapsed: self.started.elapsed(),
                memory: runtime.watch.budget.peak(),
                compilations: runtime.compiler.compilations(),
                batches_given_up: runtime.usage.count(Technique::GivenUpBatch) - self.given_up_before,
                bytes_written,
                bytes_read,
                bytes_sent,
            })
        });
    }
}

impl Observer for History<'_> {
    fn pass_begins(&self) {
        self.pass.take();
    }

    fn layer(&self, states: usize, sample: Keys) -> Attempt<()> {
        self.status.keep_up();
        // In layers the flag must stay up, for the checkpoints and the other processes.
        if self.subject.instance.tally_passed.load(Relaxed) && !self.context.is_in_layers() {
            check_tops(self.context, &self.subject.instance, self.stakes)?;
        }
        self.context.runtime.states_listed.update(|so_far| so_far.wrapping_add(states as u64));
        let pass = &mut *self.pass.borrow_mut();
        pass.layers += 1;
        pass.states = pass.states.saturating_add(states as u64);
        if pass.sizes.len() == REMEMBERED_LAYERS {
            pass.sizes.pop_front();
        }
        pass.sizes.push_back(states);
        if states > 0 {
            pass.sample.clear();
            for record in sample.records().step_by(sample.len().div_ceil(SAMPLE_STATES).max(1)) {
                pass.sample.extend(&record[..self.field_width]);
            }
        }
        if (states > 100 || pass.layers.is_multiple_of(64)) && self.reported.get().elapsed() > PROGRESS_INTERVAL {
            self.reported.set(Instant::now());
            let place = self.place(pass).and_then(|(taken, steps)| Some((u64::try_from(taken).ok()?, steps)));
            self.context.runtime.monitor.tell(|| {
                Event::Progress(Progress {
                    model: self.subject.model(self.context.evaluator).name.clone(),
                    step: place.map_or(pass.layers - 1, |(taken, _)| taken),
                    steps: place.map(|(_, steps)| steps),
                    states,
                    states_so_far: pass.states,
                    best: self.status.best.get(),
                    bound: self.status.bound.get(),
                    elapsed: self.started.elapsed(),
                })
            });
        }
        if let Some((learner, expander)) = self.learner {
            learner.hear_layer(states, pass.layers as usize, expander.branches())?;
        }
        if let Mode::Trial(trial) = self.context.mode { trial.hear_layer(states, pass.states) } else { Ok(()) }
    }

    fn abandoned(&self, method: Method, reason: &'static str) {
        self.context.execution.inspect(|execution| execution.abandon(method, reason));
    }

    fn won_by(&self, rival: Method) {
        self.context.execution.inspect(|execution| execution.won_by(rival));
    }

    fn skipped(&self, steps: u128) {
        let pass = &mut *self.pass.borrow_mut();
        pass.skipped = pass.skipped.saturating_add(steps);
    }

    fn resumed(&self, layers: u128) {
        let counted = layers.min((u64::MAX / 2).into());
        self.pass.borrow_mut().layers = counted as u64;
        self.pass.borrow_mut().skipped = layers - counted;
        let name = &self.subject.model(self.context.evaluator).name;
        self.context
            .runtime
            .monitor
            .tell(|| Event::Notice(format!("resuming `{name}` from its checkpoint at layer {layers}")));
    }

    fn improved(&self, run: &Path, score: i128) {
        self.status.improve(run, score);
    }

    fn bounded(&self, score: i128) {
        self.status.tighten(score);
    }

    fn tally_passed(&self) {
        self.subject.instance.tally_passed.store(true, Relaxed);
    }
}
