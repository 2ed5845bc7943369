//! Sweeps, searches, games and chance, on keys and edges. It knows nothing of the language.
//!
//! Every result is the same on any number of threads: work is split into stretches of states
//! whose edges are merged in order. A run is a [`Path`] of edge numbers, in written choice order.

mod algebra;
mod best;
mod chance;
mod components;
mod dominance;
mod games;
mod graph;
mod lanes;
mod linear;
mod machine;
mod scores;
mod search;
mod spread;
mod squaring;
mod sweep;
mod table;
mod ways;
mod workers;

pub use best::{Aim, Optimum};
pub use chance::{Objective, Odds};
pub use dominance::Preference;
pub use games::Solved;
pub use graph::{Graph, NOWHERE};
pub use lanes::Lanes;
pub use linear::Number;
pub use machine::Machine;
pub use ways::Ways;
pub use workers::Workers;

use crate::base::diagnostic::{Fault, limit};
use crate::base::watch::Watch;

/// For each transition of a run, which of its source's edges it takes.
pub type Path = Vec<u32>;

/// A machine with the means to run it. The algorithms are its methods, one family to a file.
#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub machine: &'a dyn Machine,
    pub workers: &'a Workers,
    pub watch: &'a Watch,
}

pub fn score_overflow() -> Fault {
    limit("a run's score doesn't fit in 64 bits").help("scale the scores down")
}
