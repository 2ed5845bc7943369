//! How a search for the best run stands, for the progress line and for the report at a limit.
//!
//! Once a run is stopped, the evaluator can't follow a path any more. So the best is put in words beforehand, but
//! only now and then, as that takes time.

use crate::base::diagnostic::Fault;
use crate::base::system::Instant;
use crate::contract::Path;
use crate::eval::Evaluator;
use crate::ir::{Facet, Type};
use crate::query::{Subject, runs};
use std::cell::{Cell, RefCell};
use std::time::Duration;

/// A search that ends sooner needs no report.
const FIRST_WAIT: Duration = Duration::from_millis(30);

/// After that it waits this many times as long as the last run took to follow.
const PATIENCE: u32 = 8;

pub struct SearchStatus<'a> {
    evaluator: &'a Evaluator,
    subject: &'a Subject,
    /// What the engine's scores are too high by, as it counts a `start` block as a move.
    excess: i128,
    pub best: Cell<Option<i128>>,
    pub bound: Cell<Option<i128>>,
    unworded: RefCell<Option<Path>>,
    /// A score and its moves.
    worded: RefCell<Option<(i128, String)>>,
    due: Cell<Instant>,
}

impl<'a> SearchStatus<'a> {
    pub fn new(evaluator: &'a Evaluator, subject: &'a Subject, counts_moves: bool) -> SearchStatus<'a> {
        SearchStatus {
            evaluator,
            subject,
            excess: (counts_moves && subject.has_prelude(evaluator)).into(),
            best: Cell::new(None),
            bound: Cell::new(None),
            unworded: RefCell::new(None),
            worded: RefCell::new(None),
            due: Cell::new(Instant::now() + FIRST_WAIT),
        }
    }

    pub fn improve(&self, run: &Path, score: i128) {
        self.best.set(Some(score - self.excess));
        self.unworded.replace(Some(run.clone()));
        self.keep_up();
    }

    pub fn tighten(&self, bound: i128) {
        self.bound.set(Some(bound - self.excess));
    }

    #[inline]
    pub fn keep_up(&self) {
        let due = |_: &mut Path| Instant::now() >= self.due.get();
        let Some(path) = self.unworded.borrow_mut().take_if(due) else { return };
        let started = Instant::now();
        if let Ok(run) = runs::follow(self.evaluator, self.subject, &path, false) {
            let ty = Type::Of(self.subject.instance.model, Facet::Move);
            let mut moves: Vec<String> =
                run.all_moves().iter().map(|action| self.evaluator.brief(&ty, action)).collect();
            if self.subject.model(self.evaluator).rules.is_some() {
                let ty = Type::Of(self.subject.instance.model, Facet::State);
                moves.push(self.evaluator.in_full(&ty, &crate::value::Value::tuple(run.state)));
            }
            if !self.evaluator.watch.stopped() {
                self.worded.replace(self.best.get().map(|score| (score, moves.join("; "))));
            }
        }
        self.due.set(Instant::now() + PATIENCE * started.elapsed());
    }

    /// Adds to the error of a search that was stopped.
    pub fn add_to(&self, mut error: Fault) -> Fault {
        let worded = self.worded.take();
        if let Some(best) = worded.as_ref().map(|(score, _)| *score).or(self.best.get()) {
            error = error.note(format!("the best value so far is {best}, which is not proved"));
        }
        if let Some(bound) = self.bound.get() {
            error = error.note(format!("the bound is {bound}: no run can beat that"));
        }
        match worded {
            Some((_, moves)) => error.note(format!("the best run so far: {moves}")),
            None => error,
        }
    }
}
