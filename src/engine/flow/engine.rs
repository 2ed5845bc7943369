//! A model with the means to run it.

use super::at_hand::AtHand;
use crate::base::tuning::Tuning;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use crate::contract::{Ending, Expand, Observer, Plan, Space};
use crate::engine::store::Workers;
use crate::engine::store::lanes::Lanes;
use std::cell::RefCell;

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
    pub(in crate::engine) expander: &'a dyn Expand,
    pub(in crate::engine) observer: &'a dyn Observer,
    pub(in crate::engine) lanes: Option<Lanes>,
    pub(in crate::engine) workers: &'a Workers,
    pub(in crate::engine) watch: &'a Watch,
    pub(in crate::engine) usage: &'a Usage,
    pub(in crate::engine) tuning: Tuning,
    pub(super) at_hand: RefCell<AtHand>,
}

impl<'a> Engine<'a> {
    pub fn new(space: &'a Space, expander: &'a dyn Expand, observer: &'a dyn Observer, means: Means<'a>) -> Engine<'a> {
        let Means { workers, watch, usage, tuning } = means;
        let lanes = space.lanes.as_ref().map(Lanes::new);
        usage.add(Technique::Lanes, lanes.is_some().into());
        Engine { space, expander, observer, lanes, workers, watch, usage, tuning, at_hand: RefCell::default() }
    }

    pub(in crate::engine) fn is_game(&self) -> bool {
        self.space.ending == Ending::Judge
    }

    /// A sweep's steps.
    pub(in crate::engine) fn plan(&self) -> &'a [Plan] {
        self.space.plan.expect("internal error: a graph is taken for a sweep")
    }
}
