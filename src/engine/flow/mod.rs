//! Expands a model's states into the stores: a batch, a layer, or a whole graph at a time.

mod drive;
mod explore;
mod frontier;
mod scatter;
mod spread;
mod sweep;
mod trace;
mod unroll;

pub use drive::Stretch;
pub use explore::Explored;
pub use frontier::Frontier;
pub use spread::Workspace;
pub use sweep::Sweep;

use super::store::Workers;
use super::store::lanes::Lanes;
use crate::base::tuning::Tuning;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use crate::contract::{Expand, Observer, Plan, Space};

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
    pub(super) space: &'a Space<'a>,
    pub(super) expander: &'a dyn Expand,
    pub(super) observer: &'a dyn Observer,
    pub(super) lanes: Option<Lanes>,
    pub(super) workers: &'a Workers,
    pub(super) watch: &'a Watch,
    pub(super) usage: &'a Usage,
    pub(super) tuning: Tuning,
}

impl<'a> Engine<'a> {
    pub fn new(space: &'a Space, expander: &'a dyn Expand, observer: &'a dyn Observer, means: Means<'a>) -> Engine<'a> {
        let Means { workers, watch, usage, tuning } = means;
        let lanes = space.lanes.as_ref().map(Lanes::new);
        usage.add(Technique::Lanes, lanes.is_some().into());
        Engine { space, expander, observer, lanes, workers, watch, usage, tuning }
    }

    /// A sweep's steps.
    pub(super) fn plan(&self) -> &'a [Plan] {
        self.space.plan.expect("internal error: a graph is taken for a sweep")
    }
}
