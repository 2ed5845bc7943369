//! Counts the evaluator's work, and bounds the work that no run has asked for.
//!
//! The compiler works out constants and tables ahead of time, and many of them no run will read.
//! Such speculation gets an allowance. When that is spent the evaluation fails, nothing of it is
//! kept, and the value is left until a run needs it. A unit is a call or a round of a loop.

use crate::base::diagnostic::{Fault, Outcome, limit};
use std::cell::Cell;

pub struct Fuel {
    left: Cell<u64>,
    speculating: Cell<bool>,
}

/// What came of a speculation.
pub struct Speculation<T> {
    /// `None` if the allowance ran out.
    pub result: Option<Outcome<T>>,
    pub spent: u64,
}

impl Fuel {
    pub fn new() -> Fuel {
        Fuel { left: Cell::new(u64::MAX), speculating: Cell::new(false) }
    }

    /// A clock that runs with the work done: only the difference of two readings has a meaning.
    pub fn reading(&self) -> u64 {
        u64::MAX - self.left.get()
    }

    pub fn is_speculating(&self) -> bool {
        self.speculating.get()
    }

    #[inline(always)]
    pub fn spend(&self, units: u64) -> Outcome<()> {
        let Some(left) = self.left.get().checked_sub(units) else { return Err(self.run_dry()) };
        self.left.set(left);
        Ok(())
    }

    /// Ends the speculation, if this is one: what comes next would be seen by the user.
    pub fn insist_on_real_work(&self) -> Outcome<()> {
        if self.is_speculating() { Err(self.run_dry()) } else { Ok(()) }
    }

    #[cold]
    fn run_dry(&self) -> Fault {
        self.left.set(0);
        limit("this takes too long to work out ahead of time")
    }

    /// Runs `work` on at most `allowance` units. Only an enclosing speculation pays for them.
    pub fn speculate<T>(&self, allowance: u64, work: impl FnOnce() -> Outcome<T>) -> Speculation<T> {
        let outer_left = self.left.get();
        let granted = allowance.min(outer_left);
        let was_speculating = self.speculating.replace(true);
        self.left.set(granted);
        let result = work();
        let ran_dry = result.is_err() && self.left.get() == 0;
        let spent = granted - self.left.get();
        self.speculating.set(was_speculating);
        self.left.set(if was_speculating { outer_left - spent } else { outer_left });
        Speculation { result: (!ran_dry).then_some(result), spent }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speculation_is_bounded_and_is_not_real_work() {
        let fuel = Fuel::new();
        fuel.spend(7).unwrap();
        let cheap = fuel.speculate(10, || fuel.spend(4));
        assert!(matches!(cheap, Speculation { result: Some(Ok(())), spent: 4 }));
        let costly = fuel.speculate(10, || fuel.spend(11));
        assert!(matches!(costly, Speculation { result: None, spent: 10 }));
        assert_eq!(fuel.reading(), 7);
    }

    #[test]
    fn an_inner_speculation_draws_on_the_outer() {
        let fuel = Fuel::new();
        let outer = fuel.speculate(10, || Ok(fuel.speculate(1000, || fuel.spend(11)).result.is_none()));
        assert!(matches!(outer, Speculation { result: Some(Ok(true)), spent: 10 }));
    }
}
