//! Checks that a search lost nothing by dropping states for rivals of the same cost.
//!
//! Dropping a state relies on its rival's best run. With moves that cost nothing, that run may lead
//! through the dropped state itself: a van that is early beats one that has waited, and then has to
//! wait. So take each drop for an edge to the rival, beside the edges of cheapest runs. If no cycle
//! has such an edge, then following a best run, and turning to the rival's at each drop, comes to a goal.

use super::aim::UNREACHED;
use super::labels::Labels;
use crate::contract::Attempt;
use hashbrown::{HashMap, HashSet};

#[derive(Default)]
pub struct Audit {
    /// Each node that was dropped for one of the same cost, with that rival.
    rivals: HashMap<u32, u32, ahash::RandomState>,
    /// The number of nodes at the last check.
    checked_at: usize,
}

impl Audit {
    pub fn note(&mut self, dropped: u32, rival: u32) {
        self.rivals.insert(dropped, rival);
    }

    pub fn has_drops(&self) -> bool {
        !self.rivals.is_empty()
    }

    /// A search that has lost its best run might never end, so it is checked each time that it doubles.
    pub fn is_due(&self, labels: &Labels) -> bool {
        labels.len() >= 2 * self.checked_at
    }

    pub fn passes(&mut self, labels: &Labels) -> Attempt<bool> {
        self.checked_at = labels.len();
        let cost = |node: u32| labels.costs[node as usize];
        // Where either has become cheaper since, the drop has been decided again or no longer rests on a tie.
        let rival_of = |node: u32| self.rivals.get(&node).copied().filter(|&rival| cost(rival) == cost(node));
        let graph = labels.tight_graph(UNREACHED, rival_of)?;
        for component in graph.components(labels.engine.watch)?.iter().filter(|component| component.len() > 1) {
            let members: HashSet<u32> = component.iter().copied().collect();
            if component.iter().filter_map(|&node| rival_of(node)).any(|rival| members.contains(&rival)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
