//! Decides when a question that is being tried in memory should begin again in layers. Filling the memory always does.

use super::resources::Resources;
use crate::base::system::Instant;
use crate::base::tuning::Tuning;
use crate::contract::{Attempt, Halt};
use crate::engine::Depot;
use crate::query::plan::Spilling;
use std::cell::Cell;

/// In layers, each distance of a graph reads all the earlier ones again. That is cheap while they have no more than
/// this many times its states.
const SHALLOW: u64 = 32;

/// Why a trial is given up before the memory is full.
pub(super) const OUTGROWN: &str = "it is large enough to spill, share or save";

pub struct Trial {
    spilling: Spilling,
    is_sweep: bool,
    has_peers: bool,
    checkpoint_due: Option<Instant>,
    tuning: Tuning,
    is_suited: Cell<bool>,
    is_over: Cell<bool>,
}

impl Trial {
    pub(super) fn new(spilling: Spilling, is_sweep: bool, resources: &Resources, tuning: Tuning) -> Trial {
        Trial {
            spilling,
            is_sweep,
            has_peers: resources.team.is_some(),
            checkpoint_due: resources.folder().and_then(|folder| Instant::now().checked_add(Depot::interval(folder))),
            tuning,
            is_suited: Cell::new(false),
            is_over: Cell::new(false),
        }
    }

    /// Hears of a layer with this many states, and may abandon the method at work, and with it all others in memory.
    pub fn hear_layer(&self, states: usize, states_so_far: u64) -> Attempt<()> {
        if self.is_over() || self.is_outgrown_by(states, states_so_far) {
            self.is_over.set(true);
            return Err(Halt::Abandoned(OUTGROWN));
        }
        Ok(())
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_over.get()
    }

    fn is_outgrown_by(&self, states: usize, states_so_far: u64) -> bool {
        let is_shallow = self.is_sweep || states_so_far <= SHALLOW * states as u64;
        let is_suited = self.spilling != Spilling::WhenFull && is_shallow && states >= self.tuning.saved_layer;
        self.is_suited.update(|was_suited| is_suited || (was_suited && self.is_sweep));
        let is_wide = is_suited && states >= self.tuning.spread_layer;
        states_so_far > self.tuning.tried_states
            || (is_wide && (self.has_peers || self.spilling == Spilling::WhenLarge))
            || (self.is_suited.get() && self.checkpoint_due.is_some_and(|due| Instant::now() >= due))
    }

    /// Whether a run that was stopped here would have been better off in layers.
    pub(super) fn is_worth_saving(&self) -> bool {
        self.is_suited.get()
    }
}
