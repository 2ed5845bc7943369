//! Stores every state that a run reaches, with its edges.

use super::{Engine, Frontier};
use crate::contract::{Attempt, Edges, Halt, Keys, Task, Verdict};
use crate::engine::store::{Graph, NodeKeys};

pub struct Explored {
    pub graph: Graph,
    pub keys: NodeKeys,
}

/// A graph of moves that is being stored, breadth first.
pub(super) struct Exploration {
    pub frontier: Frontier,
    /// Of the states that have been expanded.
    verdicts: Vec<Verdict>,
    open_keys: Vec<u64>,
    scratch: Edges,
}

impl Exploration {
    pub fn new(engine: &Engine) -> Exploration {
        engine.observer.pass_begins();
        let frontier = Frontier::new(&engine.space.start);
        Exploration { frontier, verdicts: Vec::new(), open_keys: Vec::new(), scratch: Edges::default() }
    }

    /// The states that are to be expanded next, if there are any.
    pub fn layer(&self) -> Option<Keys<'_>> {
        Some(self.frontier.keys_from(self.verdicts.len())).filter(|layer| !layer.words.is_empty())
    }

    pub fn advance(&mut self, engine: &Engine) -> Attempt<()> {
        let first = self.verdicts.len();
        let end = self.frontier.len();
        self.expand_layer(engine)
            .map_err(|halt| engine.least_failure(halt, self.frontier.keys_from(0).part(first..end), end))
    }

    fn expand_layer(&mut self, engine: &Engine) -> Attempt<()> {
        let Exploration { frontier, verdicts, open_keys, scratch } = self;
        let first = verdicts.len();
        let layer = frontier.keys_from(first);
        engine.observer.layer(layer.len(), layer)?;
        engine.add_verdicts(&[layer], scratch, verdicts)?;
        frontier.gather((first..verdicts.len()).filter(|&node| !verdicts[node].is_final()), open_keys);
        let first_edge = frontier.links.targets.len() as u32;
        frontier.expand(engine, open_keys)?;
        // The final states were not expanded, but need a place among the sources too.
        let ends = &mut frontier.links.ends;
        let mut open_states = ends.len() - first;
        ends.resize(verdicts.len(), 0);
        for node in (first..verdicts.len()).rev() {
            ends[node] = if open_states == 0 { first_edge } else { ends[first + open_states - 1] };
            open_states -= usize::from(!verdicts[node].is_final());
        }
        Ok(())
    }

    /// States that have not been expanded are left open, with no edges.
    pub fn finish(self, engine: &Engine) -> Explored {
        let Exploration { frontier: Frontier { mut links, keys, .. }, mut verdicts, .. } = self;
        verdicts.resize(keys.len(), Verdict::OPEN);
        links.ends.resize(keys.len(), links.targets.len() as u32);
        Explored { graph: Graph { links, verdicts, is_game: engine.is_game() }, keys }
    }
}

impl Engine<'_> {
    /// Of a graph of moves or of a sweep.
    pub fn graph(&self) -> Attempt<Explored> {
        if self.space.schedule.is_none() {
            return self.explore(|_| false);
        }
        let (levelled, keys) = self.unrolled()?;
        Ok(Explored { graph: levelled.graph, keys })
    }

    /// The same with the key of every node. A sweep's layers begin at the nodes that come with it.
    pub fn graph_with_all_keys(&self) -> Attempt<(Explored, Vec<usize>)> {
        if self.space.schedule.is_none() {
            return Ok((self.graph()?, vec![0]));
        }
        let mut words = Vec::new();
        let (levelled, last) = self.unroll(|_, layer| {
            words.extend_from_slice(layer.words);
            false
        })?;
        let (levelled, last) = self.judge_last_layer(levelled, last)?;
        words.extend(last.words);
        Ok((Explored { graph: levelled.graph, keys: NodeKeys { words, first: 0, ..last } }, levelled.levels))
    }

    /// A graph of moves, up to a layer that `is_last`.
    pub(super) fn explore(&self, mut is_last: impl FnMut(Keys) -> bool) -> Attempt<Explored> {
        let mut exploration = Exploration::new(self);
        while exploration.layer().is_some_and(|layer| !is_last(layer)) {
            exploration.advance(self)?;
        }
        Ok(exploration.finish(self))
    }

    /// The order within a large graph's layer depends on how the graph is held, and the error that is reported must
    /// not. So this goes over a layer that has failed again, by the order of its keys. `found` counts all states so far.
    #[cold]
    pub(super) fn least_failure(&self, halt: Halt, layer: Keys, found: usize) -> Halt {
        if found <= self.tuning.stored_states || self.watch.stopped() || !matches!(halt, Halt::Failed(_)) {
            return halt;
        }
        let mut keys: Vec<&[u64]> = layer.records().collect();
        keys.sort_unstable();
        let again = self.verdicts(&[Keys { words: &keys.concat(), ..layer }]).and_then(|verdicts| {
            let open = keys.iter().zip(verdicts).filter(|(_, verdict)| !verdict.is_final());
            let words: Vec<u64> = open.flat_map(|(key, _)| key.iter().copied()).collect();
            self.expand_in_order(Task::Moves, Keys { words: &words, ..layer }, &mut Edges::default(), |_, _| Ok(()))
        });
        again.err().map_or(halt, Halt::Failed)
    }
}
