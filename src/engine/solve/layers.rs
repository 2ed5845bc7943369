//! How many states there are after each step of a sweep, or at each distance in a graph.

use crate::base::limits;
use crate::contract::{Attempt, Refusal, Schedule, steps};
use crate::engine::flow::Engine;
use crate::engine::flow::layered::{Pass, Until};
use crate::engine::store::algebra::Weights;

impl Engine<'_> {
    /// It looks at no goal, but a game's play stops where it is decided.
    pub fn layer_sizes(&self, farthest: usize) -> Attempt<Vec<usize>> {
        match self.space.schedule {
            Some(schedule) if Schedule::length(schedule).min(farthest as u128) > limits::ITEMS as u128 => {
                Err(Refusal::TooManyLayers.into())
            }
            Some(_) => self.sizes_of_sweep(farthest),
            None if self.is_in_layers() => self.journey(&[], |stage| {
                self.search_in_layers(stage, Until::Distance(farthest))?;
                Ok(stage.facts.sizes.clone())
            }),
            None => self.graded_sizes(farthest)?.map_or_else(|| self.sizes_by_distance(farthest), Ok),
        }
    }

    fn sizes_of_sweep(&self, farthest: usize) -> Attempt<Vec<usize>> {
        self.journey(&[], |stage| {
            let mut pass = Pass::new(self, stage, Weights::Presence);
            for task in steps(&pass.rest()).take(farthest - pass.stage.facts.sizes.len()) {
                self.watch.check()?;
                let size = pass.step(task)?;
                pass.stage.facts.sizes.push(size);
            }
            let last = pass.count_last()?;
            Ok([&stage.facts.sizes[..], &[last]].concat())
        })
    }
}
