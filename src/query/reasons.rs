//! Says why: which run met an error, where the last run died, and what filled the memory.

use super::machine::Bound;
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::events::{Event, Progress, Statistics};
use crate::contract::{Keys, Plan, Task};
use crate::engine::{Engine, Machine};
use crate::eval::{Successor, Transition};
use crate::value::Value;
use hashbrown::HashSet;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const SAMPLE_STATES: usize = 1000;
const REMEMBERED_LAYERS: usize = 10_000;
/// Finding the run behind an error stores the edges up to it, which is not worth it beyond this.
const TRACED_STATES: u64 = 20_000_000;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// What the engine has told the machine so far.
pub struct History {
    started: Instant,
    reported: Instant,
    layers: u64,
    states: u64,
    /// The sizes of the latest layers.
    sizes: VecDeque<usize>,
    /// Keys from the latest layer that had any.
    sample: Vec<u64>,
    pub last_task: Option<Task>,
    pub failed_at: Option<Vec<u64>>,
}

impl History {
    pub fn new() -> History {
        let now = Instant::now();
        History {
            started: now,
            reported: now,
            layers: 0,
            states: 0,
            sizes: VecDeque::new(),
            sample: Vec::new(),
            last_task: None,
            failed_at: None,
        }
    }

    pub fn restart(&mut self) {
        *self = History { started: self.started, reported: self.reported, ..History::new() };
    }
}

impl Bound<'_> {
    fn step_count(&self) -> Option<u128> {
        self.plan().map(Plan::length)
    }

    pub(super) fn record_layer(&self, states: usize, sample: Keys) {
        let history = &mut *self.history.borrow_mut();
        (history.layers, history.states) = (history.layers + 1, history.states.saturating_add(states as u64));
        if history.sizes.len() == REMEMBERED_LAYERS {
            history.sizes.pop_front();
        }
        history.sizes.push_back(states);
        if states > 0 {
            history.sample.clear();
            let (stride, width) = (sample.len().div_ceil(SAMPLE_STATES).max(1), self.width());
            sample.records().step_by(stride).for_each(|record| history.sample.extend(&record[..width]));
        }
        if (states > 100 || history.layers.is_multiple_of(64)) && history.reported.elapsed() > PROGRESS_INTERVAL {
            history.reported = Instant::now();
            self.context.runtime.monitor.tell(|| {
                let model = self.model.name.clone();
                Event::Progress(Progress {
                    model,
                    step: history.layers - 1,
                    steps: self.step_count(),
                    states,
                    states_so_far: history.states,
                    elapsed: history.started.elapsed(),
                })
            });
        }
    }

    pub(super) fn conclude(&self, succeeded: bool) -> Outcome<()> {
        let (monitor, history) = (&self.context.runtime.monitor, self.history.borrow());
        if let Some(failure) = self.context.runtime.workers.take_failure() {
            monitor.complain(format!("no more threads could be started ({failure}), so one does all the work"));
        }
        if self.instance.tally_passed.swap(false, Relaxed)
            && succeeded
            && let Some(field) = self.model.fields.iter().find(|field| field.tally && !field.in_goal)
            && self.context.is_news(self.instance.model, "tally")?
        {
            let warning = fault("some runs were dropped for passing the top of a tally that `goal` doesn't mention")
                .at(field.span);
            self.context.warn(
                &warning.help(format!("raise the top, or if this is meant say so with `goal {} <= ...`", field.name)),
            );
        }
        monitor.tell(|| {
            let (model, layers, memory) =
                (self.model.name.clone(), history.sizes.iter().copied().collect(), self.evaluator.watch.budget.peak());
            Event::Finished(Statistics {
                model,
                layers,
                states: history.states,
                elapsed: history.started.elapsed(),
                memory,
                compilations: self.context.runtime.compiler.compilations(),
            })
        });
        Ok(())
    }

    pub(super) fn with_cause(&self, engine: &Engine, error: Fault) -> Fault {
        if self.evaluator.watch.stopped() {
            return self.with_growth(error);
        }
        let history = self.history.replace(History::new());
        let traced = history
            .failed_at
            .as_ref()
            .filter(|_| history.states < TRACED_STATES)
            .map(|key| engine.trace(history.layers.saturating_sub(1) as usize, key));
        self.history.replace(history);
        match traced {
            Some(Ok(Some(path))) if path.is_empty() => error.note("that is the start state"),
            Some(Ok(Some(path))) => error.note(format!("the run that got there: {}", self.describe(&path, 0))),
            _ => error,
        }
    }

    fn with_growth(&self, error: Fault) -> Fault {
        let history = self.history.borrow();
        let progress = match self.step_count() {
            Some(steps) => format!("had taken {} of its {steps} steps", history.layers.saturating_sub(1)),
            None => format!("had been searched to layer {}", history.layers.saturating_sub(1)),
        };
        let latest: Vec<String> =
            history.sizes.iter().skip(history.sizes.len().saturating_sub(6)).map(usize::to_string).collect();
        let error = error
            .note(format!("`{}` {progress}, with {} states in all", self.model.name, history.states))
            .note(format!("its latest layers had {} states", latest.join(", ")));
        let states: Vec<Vec<Value>> = history
            .sample
            .chunks_exact(self.width())
            .map(|key| self.instance.layout.read(&key[..self.field_width(Task::Moves)]))
            .collect();
        let variety = |field: usize| states.iter().map(|state| &state[field]).collect::<HashSet<_>>().len();
        let mut fields: Vec<(usize, &str)> = self
            .model
            .fields
            .iter()
            .enumerate()
            .map(|(place, field)| (variety(place), field.name.as_str()))
            .filter(|field| field.0 > 1)
            .collect();
        fields.sort_by_key(|field| std::cmp::Reverse(field.0));
        let listed: Vec<String> =
            fields.iter().take(4).map(|(values, name)| format!("`{name}` has {values}")).collect();
        if listed.is_empty() {
            return error;
        }
        let help =
            "states merge only when all their fields agree: forget what no longer matters, and make counters a `tally`";
        error
            .note(format!("different values in a sample of {} of them: {}", states.len(), listed.join(", ")))
            .help(help)
    }

    /// Warns that no run meets the goal, and says where the last one ended.
    pub(super) fn note_no_runs(&self) -> Outcome<()> {
        if !self.context.is_news(self.instance.model, "no runs")? {
            return Ok(());
        }
        let (history, mut warning) =
            (self.history.borrow(), fault(format!("no run of `{}` meets the goal", self.model.name)));
        match (history.last_task, history.sizes.back(), history.sample.get(..self.field_width(Task::Moves))) {
            (Some(Task::Step(step)), Some(0), Some(key)) => {
                let (state, mut ending) = (self.instance.layout.read(key), None);
                _ = self.evaluator.branches(self.instance, Transition::Step(step), &state, &[], &mut |successor| {
                    ending = match successor {
                        Successor::Dropped(span) => Some((span, "here")),
                        Successor::Passes(field) => {
                            Some((self.model.fields[field].span, "by passing this tally's top"))
                        }
                        _ => self
                            .model
                            .fields
                            .iter()
                            .find(|field| field.tally)
                            .map(|field| (field.span, "by passing a tally's top")),
                    };
                    Ok(ControlFlow::Continue(()))
                })?;
                let (span, how) = ending.unwrap_or_default();
                warning = warning.at(span).note(format!(
                    "the last run died {how}, at step {} of {}",
                    history.layers - 1,
                    self.step_count().unwrap_or(0)
                ));
                warning = self.evaluator.within_state(
                    warning.note(self.evaluator.place_of(self.instance, Transition::Step(step))),
                    self.instance,
                    &state,
                );
            }
            _ => {
                warning.span = self.model.goal.as_ref().map(|goal| goal.expr.span);
                warning = warning.note(match self.step_count() {
                    Some(_) => "runs get through every step, but this holds for none of them".to_owned(),
                    None => format!("this holds in none of the {} states that runs reach", history.states),
                });
            }
        }
        self.context.warn(&warning);
        Ok(())
    }
}
