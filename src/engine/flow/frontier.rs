//! The states of a graph that have been found so far, each with a number.

use super::Engine;
use super::spread::{Linking, Workspace};
use crate::contract::{Attempt, Keys, Task};
use crate::engine::store::algebra::Presence;
use crate::engine::store::table::Table;
use crate::engine::store::{Links, NodeKeys};

pub struct Frontier {
    seen: Table,
    workspace: Workspace,
    /// The edges of the states that were expanded, in the order of their expansion.
    pub links: Links,
    pub keys: NodeKeys,
}

impl Frontier {
    /// Has only the start, as node 0.
    pub fn new(start: &[u64]) -> Frontier {
        let mut seen = Table { lasting: true, ..Table::of_one(start, &[]) };
        seen.shards[0].nodes.push(0);
        let keys = NodeKeys { words: start.to_vec(), first: 0, width: start.len() };
        Frontier { seen, workspace: Workspace::default(), links: Links::default(), keys }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The keys of the nodes from `first` on.
    pub fn keys_from(&self, first: usize) -> Keys<'_> {
        Keys { words: &self.keys.words[first * self.keys.width..], stride: self.keys.width }
    }

    /// The keys of these nodes, in a row.
    pub fn gather(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<u64> {
        let mut words = Vec::new();
        for node in nodes {
            words.extend_from_slice(self.keys.of(node));
        }
        words
    }

    /// Adds the edges of the states with these keys, and numbers the new states that they lead to.
    pub fn expand(&mut self, engine: &Engine, words: &[u64]) -> Attempt<()> {
        let mut linking = Linking {
            nodes: self.len() as u32,
            links: std::mem::take(&mut self.links),
            new_records: std::mem::take(&mut self.keys.words),
        };
        let sources = [Keys { words, stride: self.keys.width }];
        let ended =
            engine.spread(Task::Moves, &sources, &mut self.seen, &Presence, &mut self.workspace, Some(&mut linking));
        self.links = linking.links;
        self.keys.words = linking.new_records;
        ended.map(drop)
    }
}
