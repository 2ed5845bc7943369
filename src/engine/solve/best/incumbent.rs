//! The best run so far, and the cost that no run can beat. All the searches of one question share them.

use super::aim::{Aim, Optimum, Wanted};
use crate::base::diagnostic::Outcome;
use crate::contract::Path;
use crate::engine::flow::Engine;
use std::cell::{Cell, RefCell};

/// As a cost, where there is no run.
pub const NO_RUN: i128 = i128::MAX;

/// As a bound, where nothing is known.
pub const NO_BOUND: i128 = i128::MIN;

pub struct Incumbent<'a> {
    /// Its observer hears of every improvement.
    engine: &'a Engine<'a>,
    pub aim: Aim,
    cost: Cell<i128>,
    run: RefCell<Option<Path>>,
    bound: Cell<i128>,
}

impl<'a> Incumbent<'a> {
    pub fn new(engine: &'a Engine, aim: Aim) -> Incumbent<'a> {
        Incumbent { engine, aim, cost: Cell::new(NO_RUN), run: RefCell::new(None), bound: Cell::new(NO_BOUND) }
    }

    pub fn cost(&self) -> i128 {
        self.cost.get()
    }

    pub fn bound(&self) -> i128 {
        self.bound.get()
    }

    /// Whether the run is a best one, or it is certain that there is none.
    pub fn is_proved(&self) -> bool {
        self.bound() >= self.cost()
    }

    pub fn improve(&self, cost: i64, run: Path) -> Outcome<()> {
        self.engine.observer.improved(&self.engine.real_path(&run)?, self.score(cost.into()));
        self.cost.set(cost.into());
        self.run.replace(Some(run));
        Ok(())
    }

    pub fn raise_bound(&self, bound: i128) {
        if bound > self.bound() {
            self.bound.set(bound);
            if bound != NO_RUN {
                self.engine.observer.bounded(self.score(bound));
            }
        }
    }

    fn score(&self, cost: i128) -> i128 {
        cost * i128::from(self.aim.sense.sign())
    }

    pub fn as_optimum(&self, extent: Wanted) -> Option<Optimum> {
        let run = self.run.borrow().clone()?;
        Some(Optimum { extent, run: Some(run), ..Optimum::of_cost(self.cost() as i64) })
    }
}
