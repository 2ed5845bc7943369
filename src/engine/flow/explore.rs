//! Stores every state that a run reaches, with its edges.

use super::{Engine, Frontier};
use crate::contract::{Attempt, Ending, Keys, Verdict};
use crate::engine::store::{Graph, NodeKeys};

pub struct Explored {
    pub graph: Graph,
    pub keys: NodeKeys,
}

impl Engine<'_> {
    /// Of a graph of moves or of a sweep.
    pub fn graph(&self) -> Attempt<Explored> {
        if self.space.plan.is_none() {
            return self.explore(|_| false);
        }
        let (levelled, keys) = self.unrolled()?;
        Ok(Explored { graph: levelled.graph, keys })
    }

    /// A graph of moves, breadth first, up to a layer that `is_last`. That one is left open, with no edges.
    pub(super) fn explore(&self, mut is_last: impl FnMut(Keys) -> bool) -> Attempt<Explored> {
        let mut frontier = Frontier::new(&self.space.start);
        let mut verdicts = Vec::new();
        while verdicts.len() < frontier.len() {
            let first = verdicts.len();
            let layer = frontier.keys_from(first);
            if is_last(layer) {
                break;
            }
            self.observer.layer(layer.len(), layer);
            verdicts.extend(self.verdicts(&[layer])?);
            let open = frontier.gather((first..verdicts.len()).filter(|&node| !verdicts[node].is_final()));
            let mut end = frontier.links.targets.len() as u32;
            frontier.expand(self, &open)?;
            // The final states were not expanded, but need a place among the sources too.
            let mut open_ends = frontier.links.ends.split_off(first).into_iter();
            for verdict in &verdicts[first..] {
                if !verdict.is_final() {
                    end = open_ends.next().expect("internal error: an open state was not expanded");
                }
                frontier.links.ends.push(end);
            }
        }
        verdicts.resize(frontier.len(), Verdict::OPEN);
        let Frontier { mut links, keys, .. } = frontier;
        links.ends.resize(verdicts.len(), links.targets.len() as u32);
        Ok(Explored { graph: Graph { links, verdicts, is_game: self.space.ending == Ending::Judge }, keys })
    }
}
