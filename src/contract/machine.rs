//! What the engine asks of a model, and what it tells of its progress.

use super::{Added, Addition, Attempt, Edges, Keys, MarkId, Method, Path, Region, Task};
use crate::base::diagnostic::Outcome;
use dashu_ratio::RBig;
use std::sync::Arc;

/// Gives states their edges, on the thread that asked the question.
pub trait Expand {
    /// Fast code for `task`, if there is some and `states` more are worth it.
    fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>>;
    /// Replaces `edges` with those of `keys`, in order. This is the last word, and reports errors.
    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()>;
    /// Whether the task has code so fast that expanding a state again beats keeping its edges.
    fn is_fast(&self, task: Task) -> bool;
    /// What no transition's score, times `sign`, is below, if the rules show that.
    fn least_cost(&self, sign: i64) -> Outcome<Option<i64>>;

    /// Adds to `keys` the key with a lane's tally values, as the goal reads it.
    fn join_lane(&self, key: &[u64], lane: usize, keys: &mut Vec<u64>);
    /// The fractions that [`Chance::Long`](super::Chance::Long) has stood for so far.
    fn long_chances(&self) -> Vec<RBig>;
}

/// Code that any thread may run.
pub trait Kernel: Send + Sync {
    /// Replaces `edges` with those of `keys`, or gives up, for [`Expand::expand`] to take over.
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool;

    /// Adds the edges of records, each a one-word key and a weight, to a region. It replaces `leavers` with such records for the edges
    /// that lead elsewhere, and gives up if those outgrow its capacity.
    fn add_to(&self, _: &mut Region, _: Addition, _records: Keys, _leavers: &mut Vec<u64>) -> Added {
        Added::None
    }
}

/// Gives a mark a name that means the same in every process, and after resuming.
pub type MarkNames = Arc<dyn Fn(MarkId) -> u64 + Send + Sync>;

/// What keys and marks need beside them to have a meaning: the values that they only name.
pub trait Glossary {
    /// All that has been named since the last call of `caught_up`.
    fn news(&self) -> Outcome<Vec<u8>>;
    /// Every process now knows all that this one does.
    fn caught_up(&self);
    /// All that has ever been named.
    fn whole(&self) -> Outcome<Vec<u8>>;
    /// Takes in what `news` or `whole` gave elsewhere.
    fn learn(&self, bytes: &[u8]) -> Outcome<()>;
    fn mark_names(&self) -> Outcome<MarkNames>;
}

pub trait Observer {
    /// A pass over the states begins. One question may take several.
    fn pass_begins(&self);
    /// The next layer has this many states, among them those of `sample`. An error ends the pass.
    fn layer(&self, states: usize, sample: Keys) -> Attempt<()>;

    /// A method gives way to the next of the plan.
    fn abandoned(&self, _method: Method, _reason: &'static str) {}

    /// The answer is this rival's.
    fn won_by(&self, _rival: Method) {}

    /// The pass goes on from a checkpoint, which has this many layers behind it.
    fn resumed(&self, _layers: u128) {}

    /// A sweep has taken this many steps at one stroke, and tells of none of their layers.
    fn skipped(&self, _steps: u128) {}

    /// A search has found a better run.
    fn improved(&self, _run: &Path, _score: i128) {}

    /// It has shown that no run beats this score.
    fn bounded(&self, _score: i128) {}
    /// A run was dropped for passing the top of a counter that is kept out of the key, and is not capped.
    fn tally_passed(&self);
}

/// Hears nothing, while states are gone over again or on the side.
pub struct Unobserved;

impl Observer for Unobserved {
    fn pass_begins(&self) {}

    fn layer(&self, _: usize, _: Keys) -> Attempt<()> {
        Ok(())
    }

    fn tally_passed(&self) {}
}
