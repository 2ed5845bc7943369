//! How many states there are after each step of a sweep, or at each distance in a graph.

use crate::base::limits;
use crate::contract::{Attempt, Plan, Refusal, steps};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::Presence;

impl Engine<'_> {
    /// It looks at no goal, but a game's play stops where it is decided.
    pub fn layer_sizes(&self) -> Attempt<Vec<usize>> {
        let Some(plan) = self.space.plan else { return self.distances() };
        if Plan::length(plan) > limits::ITEMS as u128 {
            return Err(Refusal::TooManyLayers.into());
        }
        let mut sweep = Sweep::begin(self, &[])?;
        let mut sizes = vec![1];
        for task in steps(plan) {
            self.watch.check()?;
            sweep.try_step(self, task, &Presence)?;
            sweep.report(self)?;
            sizes.push(sweep.layer.len());
        }
        Ok(sizes)
    }

    fn distances(&self) -> Attempt<Vec<usize>> {
        let mut sizes = Vec::new();
        self.each_distance(|size| sizes.push(size))?;
        Ok(sizes)
    }
}
