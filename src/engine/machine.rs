//! What the engine needs of a model.

use super::{Lanes, Preference};
use crate::base::diagnostic::Outcome;
use crate::contract::{Edges, Kernel, Keys, Plan, Task, Wants};
use dashu_ratio::RBig;
use std::sync::Arc;

pub trait Machine {
    /// Words in a key.
    fn width(&self) -> usize;
    fn start(&self) -> Vec<u64>;
    fn wants(&self) -> Wants;
    /// The order of a sweep's steps; `None` for a graph.
    fn plan(&self) -> Option<&[Plan]>;
    /// Whether the model has this probe.
    fn has(&self, task: Task) -> bool;
    /// Whether the question at hand ends runs at the goal, as all but `layers` do.
    fn stops_at_goal(&self) -> bool;

    /// Fast code for `task` that any thread may run, if there is some and `states` are worth it.
    fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>>;
    /// Replaces `edges` with those of `keys`, in order. This is the last word, and reports errors.
    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()>;

    /// The tally values, when [`Wants::shifts`] keeps them out of the key.
    fn lanes(&self) -> Option<&Lanes>;
    /// Adds to `keys` the key with a lane's tally values, as the goal reads it.
    fn key_with_lane(&self, key: &[u64], lane: usize, keys: &mut Vec<u64>);
    /// Tells that a run was dropped for passing the top of a tally.
    fn tally_passed(&self);
    /// A few bits of the key's first word that transitions tend to overwrite. States that differ only
    /// there often have the same successors, so it pays to expand them together.
    fn loose_bits(&self) -> u64;
    fn preferences(&self) -> Vec<Preference>;
    /// A chance too long for [`Edges::chances`], which then holds `[index + 1, -1]`.
    fn long_chance(&self, index: usize) -> RBig;

    /// Tells that a pass over the layers begins.
    fn note_start(&self);
    /// Tells how many states the next layer has, and some of them.
    fn note_layer(&self, states: usize, sample: Keys);
    /// The moves of a run from place `from` on, for a message.
    fn describe(&self, path: &[u32], from: usize) -> String;
}
