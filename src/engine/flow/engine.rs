//! A model with the means to run it.

use super::at_hand::AtHand;
use super::batch_size::BatchSize;
use super::quotient::Quotient;
use super::weighing::{Arithmetic, Weighing};
use crate::base::diagnostic::Outcome;
use crate::base::tuning::Tuning;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use crate::contract::{
    Attempt, Edges, Ending, Expand, Halt, Kernel, Keys, Method, Observer, Path, Schedule, Space, Task, Unobserved,
    steps,
};
use crate::engine::store::lanes::Lanes;
use crate::engine::store::{Depot, Workers};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// What the engine works with, whatever the model.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub workers: &'a Workers,
    pub watch: &'a Watch,
    pub usage: &'a Usage,
    pub tuning: Tuning,
}

/// A model with the means to run it. The algorithms are its methods, one family to a file.
pub struct Engine<'a> {
    pub(in crate::engine) space: &'a Space<'a>,
    /// It has the states as they are, and no factors. Edges come from [`Engine::kernel`] and [`Engine::expand`].
    pub(in crate::engine) model: &'a dyn Expand,
    pub(in crate::engine) observer: &'a dyn Observer,
    pub(in crate::engine) lanes: Option<Lanes>,
    pub(in crate::engine) workers: &'a Workers,
    pub(in crate::engine) watch: &'a Watch,
    pub(in crate::engine) usage: &'a Usage,
    pub(in crate::engine) tuning: Tuning,
    /// If it is there, every edge leads to a kept image.
    pub(in crate::engine) quotient: Option<&'a Quotient<'a>>,
    /// If it is there, every edge has a factor.
    pub(super) weighing: Option<&'a Weighing<'a>>,
    /// Without one, every layer is a table of this process.
    pub(in crate::engine) depot: Option<&'a Depot<'a>>,
    pub(super) at_hand: RefCell<AtHand>,
    pub(super) batch_size: Cell<BatchSize>,
}

impl<'a> Engine<'a> {
    pub fn new(space: &'a Space, model: &'a dyn Expand, observer: &'a dyn Observer, means: Means<'a>) -> Engine<'a> {
        let Means { workers, watch, usage, tuning } = means;
        let lanes = space.lanes.as_ref().map(Lanes::new);
        Engine {
            space,
            model,
            observer,
            lanes,
            workers,
            watch,
            usage,
            tuning,
            quotient: None,
            weighing: None,
            depot: None,
            at_hand: RefCell::default(),
            batch_size: Cell::default(),
        }
    }

    /// Keeps one state for all its images.
    pub fn merging(self, quotient: &'a Quotient<'a>) -> Engine<'a> {
        self.usage.note(Technique::Symmetry);
        Engine { quotient: Some(quotient), ..self }
    }

    /// The same engine, on edges that have factors.
    pub(in crate::engine) fn weighing<'w>(&'w self, weighing: &'w Weighing<'w>) -> Engine<'w> {
        Engine { weighing: Some(weighing), ..self.observed_by(self.observer) }
    }

    /// As [`Expand::kernel`], with any images merged and any factors.
    pub(super) fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        let kernel = match self.quotient {
            Some(quotient) => quotient.kernel(task, states)?,
            None => self.model.kernel(task, states)?,
        };
        Ok(match self.weighing {
            Some(weighing) if !task.is_probe() => kernel.map(|kernel| weighing.wrap(kernel)),
            _ => kernel,
        })
    }

    /// The same for [`Expand::expand`].
    pub(super) fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        match self.quotient {
            Some(quotient) => quotient.expand(task, keys, edges)?,
            None => self.model.expand(task, keys, edges)?,
        }
        self.weighing.filter(|_| !task.is_probe()).map_or(Ok(()), |weighing| weighing.weigh(edges))
    }

    pub(in crate::engine) fn is_fast(&self, task: Task) -> bool {
        self.model.is_fast(task) && (!self.is_merging() || self.model.is_fast(Task::Images))
    }

    /// That of the weights, if the edges have factors.
    pub(in crate::engine) fn arithmetic(&self) -> Option<Arithmetic> {
        self.weighing.map(|weighing| weighing.arithmetic)
    }

    /// Lets layers go to disk, or to other processes. Only the algorithms on layers may then be used.
    pub fn in_layers(self, depot: &'a Depot<'a>) -> Engine<'a> {
        Engine { depot: Some(depot), ..self }
    }

    /// Whether the question's plan has this method.
    pub(in crate::engine) fn may_use(&self, method: Method) -> bool {
        self.space.methods.has(method)
    }

    pub fn is_in_layers(&self) -> bool {
        self.depot.is_some()
    }

    pub(in crate::engine) fn depot(&self) -> &'a Depot<'a> {
        self.depot.expect("internal error: a layer is cut with nowhere to keep it")
    }

    /// The same engine for work on the side, which this process does alone and nobody hears of.
    pub(in crate::engine) fn aside(&self) -> Engine<'_> {
        Engine { depot: None, ..self.observed_by(&Unobserved) }
    }

    pub fn is_merging(&self) -> bool {
        self.quotient.is_some()
    }

    pub(in crate::engine) fn observed_by<'o>(&'o self, observer: &'o dyn Observer) -> Engine<'o> {
        Engine {
            observer,
            lanes: self.lanes.clone(),
            at_hand: RefCell::default(),
            batch_size: Cell::default(),
            ..*self
        }
    }

    /// The same engine on the states as they are.
    pub(in crate::engine) fn unmerged(&self) -> Engine<'_> {
        Engine { quotient: None, ..self.observed_by(self.observer) }
    }

    /// What each transition of a run is: the steps of a sweep, or in a graph always the moves.
    pub(in crate::engine) fn tasks(&self) -> Box<dyn Iterator<Item = Task> + 'a> {
        self.space.schedule.map_or(Box::new(std::iter::repeat(Task::Moves)), steps)
    }

    /// A run through the states as they are, for one through this engine's.
    pub(in crate::engine) fn real_path(&self, path: &Path) -> Outcome<Path> {
        match self.quotient {
            Some(quotient) => quotient.real_path(&self.space.start, self.tasks().zip(path.iter().copied())),
            None => Ok(path.clone()),
        }
    }

    /// Gives `None` for a mistake in the model's rules.
    pub(in crate::engine) fn unless_mistaken<T>(&self, attempt: Attempt<T>) -> Attempt<Option<T>> {
        match attempt {
            Err(Halt::Failed(_)) if !self.watch.stopped() => Ok(None),
            other => other.map(Some),
        }
    }

    pub(in crate::engine) fn is_game(&self) -> bool {
        self.space.ending == Ending::Judge
    }

    /// A sweep's steps.
    pub(in crate::engine) fn schedule(&self) -> &'a [Schedule] {
        self.space.schedule.expect("internal error: a graph is taken for a sweep")
    }
}
