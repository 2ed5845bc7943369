//! Finds a run to a state, for a message about it.

use super::Engine;
use crate::contract::{Attempt, Keys, Path, Task};

/// A guided search or a squared loop reaches states too far off to find again, so a trace gives up here.
const MOST_STATES: usize = 20_000_000;
const MOST_LAYERS: usize = 2_000_000;

impl Engine<'_> {
    /// A shortest run after which `task` is given the state with this key.
    pub fn trace(&self, task: Task, key: &[u64]) -> Attempt<Option<Path>> {
        let holds_key = |layer: Keys| layer.records().any(|record| record[..key.len()] == *key);
        let mut states = 0;
        let mut layers = 0;
        let mut is_too_far = |layer: Keys| {
            states += layer.len();
            layers += 1;
            states > MOST_STATES || layers > MOST_LAYERS
        };
        if self.space.schedule.is_none() {
            let explored = self.explore(|layer| holds_key(layer) || is_too_far(layer))?;
            return Ok(explored.keys.find(key).map(|node| explored.graph.path_to(node)));
        }
        let mut gave_up = false;
        // A sweep's goal is asked only of its last layer, and its estimate of any but the first.
        let mut is_first = true;
        let (levelled, keys) = self.unroll(|next, layer| {
            let is_asked = next == task || (task == Task::Estimate && !std::mem::take(&mut is_first));
            gave_up = is_too_far(layer);
            gave_up || (is_asked && holds_key(layer))
        })?;
        Ok(keys.find(key).filter(|_| !gave_up).and_then(|node| match &self.lanes {
            Some(lanes) => levelled.path_with_lanes(node, lanes),
            None => Some(levelled.graph.path_to(node)),
        }))
    }
}
