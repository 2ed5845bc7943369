//! How many states there are after each step of a sweep, or at each distance in a graph.

use crate::base::limits;
use crate::contract::{Attempt, Plan, Refusal, steps};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::Presence;

impl Engine<'_> {
    /// It looks at no goal, but a game's play stops where it is decided.
    pub fn layer_sizes(&self, farthest: usize) -> Attempt<Vec<usize>> {
        let Some(plan) = self.space.plan else {
            let mut sizes = Vec::new();
            return self.each_distance(farthest, |layer| sizes.push(layer.len())).map(|()| sizes);
        };
        if Plan::length(plan).min(farthest as u128) > limits::ITEMS as u128 {
            return Err(Refusal::TooManyLayers.into());
        }
        let mut sweep = Sweep::begin(self, &[])?;
        let mut sizes = vec![1];
        for task in steps(plan).take(farthest) {
            self.watch.check()?;
            sweep.try_step(self, task, &Presence)?;
            sweep.report(self)?;
            sizes.push(sweep.layer.len());
        }
        Ok(sizes)
    }
}
