//! The best run of a model without chance. Everything here seeks the least cost.

mod acyclic;
mod aim;
mod audit;
mod dominance;
mod front;
mod improving;
mod labels;
mod search;
mod sweep;
mod walk_back;
mod whole;

pub use aim::{Aim, Optimum, Wanted};

use crate::contract::{Attempt, Halt, Refusal};
use crate::engine::flow::Engine;

impl Engine<'_> {
    /// Gives `None` if no run meets the goal. It may give more than was wanted.
    pub fn optimum(&self, aim: Aim, wanted: Wanted) -> Attempt<Option<Optimum>> {
        if self.space.plan.is_some() {
            return sweep::optimum(self, aim, wanted);
        }
        if !aim.is_estimated && !aim.is_monotone {
            return whole::optimum(self, aim, wanted);
        }
        match search::optimum(self, aim, wanted) {
            // The cost may have overflowed only on the way to a dead end, which working backwards ignores.
            Err(Halt::Refused(Refusal::ScoreOverflow)) if !aim.is_monotone => whole::optimum(self, aim, wanted),
            result => result,
        }
    }
}
