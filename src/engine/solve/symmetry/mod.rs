//! Learns how a model's symmetries combine, on a sample of its states, and tells a false one from one that just can't be
//! proved. The proof itself is made as the states are met (`flow/proof.rs`).

mod elements;
mod futures;
mod sample;

use crate::contract::{Attempt, Task};
use crate::engine::flow::{Engine, Flaw, FlawKind, Symmetry};
use futures::{Futures, MOST_DEPTH};

pub enum Finding {
    Group(Symmetry),
    /// The sample has a mistake of the model's, which the question itself will meet if it matters.
    Untested,
    TooManyImages,
    /// Some image can't be undone, as when it sorts. The states that one would stand for can't be found from it.
    OneWay,
}

impl Engine<'_> {
    pub fn find_symmetry(&self) -> Attempt<Finding> {
        let Some(words) = self.unless_mistaken(sample::states(self))? else { return Ok(Finding::Untested) };
        elements::learn(self, &words)
    }

    /// Whether the two states are seen to have different futures. A sweep is thought to have taken `time` steps.
    pub fn is_refuted_by(&self, flaw: &Flaw, time: usize) -> Attempt<bool> {
        let task = match flaw.kind {
            FlawKind::JudgedApart => return Ok(true),
            FlawKind::OneWay => return Ok(false),
            FlawKind::Unpaired(task) => task,
        };
        let time = if task == Task::Moves { 0 } else { time };
        let tasks: Vec<Task> = self.tasks().skip(time).take(MOST_DEPTH + 1).collect();
        if tasks.first() != Some(&task) {
            return Ok(false);
        }
        Ok(self.unless_mistaken(Futures::new(self, &tasks).differ(&flaw.state, &flaw.image))?.unwrap_or(false))
    }
}
