//! The marks that some run of a stored graph makes, and that every run makes. Cycles are no obstacle.

use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::contract::Marking;
use crate::engine::store::Graph;
use std::collections::{BTreeSet, VecDeque};

impl Graph {
    /// By their numbers. Gives `None` if there is no run.
    pub fn possible_marks(&self, watch: &Watch) -> Outcome<Option<Vec<usize>>> {
        let useful = self.useful(&self.components(watch)?);
        let is_taken =
            |marking: &&Marking| self.links.targets[marking.edge as usize].get().is_some_and(|target| useful[target]);
        let made: BTreeSet<usize> =
            self.links.marks.iter().filter(is_taken).map(|marking| marking.mark.place()).collect();
        Ok(useful[0].then(|| made.into_iter().collect()))
    }

    /// Those of the candidates that no run avoids, by a data-flow analysis of 64 at a time. They must be in order.
    pub fn forced_marks(&self, candidates: &[usize], watch: &Watch) -> Outcome<Vec<usize>> {
        watch.charge(self.len() * 17)?;
        let mut forced = Vec::new();
        for group in candidates.chunks(64) {
            let bit = |marking: &Marking| group.binary_search(&marking.mark.place()).map_or(0, |place| 1u64 << place);
            // For each node, the marks that some way to it doesn't make.
            let mut avoided = vec![0u64; self.len()];
            let mut is_waiting = vec![false; self.len()];
            let mut waiting = VecDeque::from([0]);
            avoided[0] = u64::MAX;
            while let Some(node) = waiting.pop_front() {
                watch.check()?;
                is_waiting[node] = false;
                let marks = Marking::among(&self.links.marks, self.links.of(node));
                for (edge, target) in self.successors(node) {
                    let made = Marking::among(marks, edge..edge + 1).iter().map(bit).fold(0, |a, b| a | b);
                    let news = avoided[node] & !made & !avoided[target];
                    avoided[target] |= news;
                    if news != 0 && !std::mem::replace(&mut is_waiting[target], true) {
                        waiting.push_back(target);
                    }
                }
            }
            let ends = (0..self.len()).filter(|&node| self.is_goal(node)).fold(0, |ends, node| ends | avoided[node]);
            forced.extend(group.iter().zip(0..).filter(|&(_, place)| ends >> place & 1 == 0).map(|(&mark, _)| mark));
        }
        Ok(forced)
    }
}
