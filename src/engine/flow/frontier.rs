//! The states of a graph that have been found so far, each with a number.

use super::Engine;
use super::growing::{Growing, PerKey};
use super::spread::Linking;
use crate::base::diagnostic::Outcome;
use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::store::algebra::Presence;
use crate::engine::store::table::Table;
use crate::engine::store::{Link, Links, NodeKeys};

pub struct Frontier {
    numbers: Numbers,
    edges: Edges,
    /// The edges of the states that were expanded, in the order of their expansion.
    pub links: Links,
    pub keys: NodeKeys,
}

enum Numbers {
    Hashed(Growing),
    /// For each key, its state's number plus one.
    Flat(Vec<u32>),
}

/// The edges of a stretch of states, whose targets have no numbers yet.
#[derive(Default)]
struct Unnumbered {
    batches: Vec<(usize, Edges)>,
}

impl Frontier {
    /// Has only the start, as node 0.
    pub fn new(start: &[u64]) -> Frontier {
        let mut growing = Growing::new(start);
        growing.table.shards[0].nodes.push(0);
        let keys = NodeKeys { words: start.to_vec(), first: 0, width: start.len() };
        Frontier { numbers: Numbers::Hashed(growing), edges: Edges::default(), links: Links::default(), keys }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The keys of the nodes from `first` on.
    pub fn keys_from(&self, first: usize) -> Keys<'_> {
        Keys { words: &self.keys.words[first * self.keys.width..], stride: self.keys.width }
    }

    /// Replaces `words` with the keys of these nodes.
    pub fn gather(&self, nodes: impl IntoIterator<Item = usize>, words: &mut Vec<u64>) {
        words.clear();
        for node in nodes {
            words.extend_from_slice(self.keys.of(node));
        }
    }

    /// Adds the edges of the states with these keys, and numbers the new states that they lead to.
    pub fn expand(&mut self, engine: &Engine, words: &[u64]) -> Attempt<()> {
        let sources = Keys { words, stride: self.keys.width };
        let len = self.len();
        self.flatten_if_dense(engine)?;
        if let Numbers::Hashed(growing) = &mut self.numbers
            && growing.scatters(engine, len, sources.len())
        {
            let mut linking = Linking {
                nodes: len as u32,
                links: std::mem::take(&mut self.links),
                new_records: std::mem::take(&mut self.keys.words),
            };
            let Growing { table, workspace, .. } = growing;
            let ended = engine.spread(Task::Moves, &[sources], table, &Presence, workspace, Some(&mut linking));
            self.links = linking.links;
            self.keys.words = linking.new_records;
            return ended.map(drop);
        }
        if engine.is_shared(sources.len()) {
            self.expand_on_threads(engine, sources)?;
        } else {
            let mut edges = std::mem::take(&mut self.edges);
            engine.expand_in_order(Task::Moves, sources, &mut edges, |batch, edges| {
                self.take(batch.len(), edges);
                Ok(())
            })?;
            self.edges = edges;
        }
        Link::check_count(self.len().max(self.links.targets.len()))?;
        Ok(())
    }

    /// The states get their numbers on this thread, in order.
    fn expand_on_threads(&mut self, engine: &Engine, sources: Keys) -> Outcome<()> {
        let mut stretches = Vec::new();
        for round in sources.batches(engine.tuning.search_batch) {
            engine.drive(
                Task::Moves,
                &engine.batches(&[round]),
                &mut stretches,
                |own: &mut Unnumbered, batch, edges| own.batches.push((batch.len(), edges.clone())),
            )?;
            for (count, edges) in stretches.iter_mut().flat_map(|stretch| stretch.output.batches.drain(..)) {
                self.take(count, &edges);
            }
        }
        Ok(())
    }

    /// Stores the edges of this many sources.
    #[inline]
    fn take(&mut self, sources: usize, edges: &Edges) {
        let Frontier { numbers, links, keys, .. } = self;
        links.add_columns(sources, edges);
        if let Numbers::Hashed(growing) = numbers {
            growing.table.touch(&edges.keys, keys.width);
        }
        for (edge, key) in edges.keys.chunks_exact(keys.width).enumerate() {
            links.targets.push(match numbers {
                _ if !edges.leads_on(edge) => Link::NONE,
                Numbers::Hashed(growing) => number_in_table(&mut growing.table, key, keys),
                Numbers::Flat(numbers) => {
                    let number = &mut numbers[key[0] as usize];
                    if *number == 0 {
                        keys.words.push(key[0]);
                        *number = keys.words.len() as u32;
                    }
                    Link::to(number.wrapping_sub(1) as usize)
                }
            });
        }
    }

    #[inline]
    fn flatten_if_dense(&mut self, engine: &Engine) -> Outcome<()> {
        if let Numbers::Hashed(_) = self.numbers
            && let Some(mut numbers) = engine.array_if_dense(self.len(), PerKey::Number)?
        {
            self.keys.words.iter().zip(1..).for_each(|(&key, number)| numbers[key as usize] = number);
            self.numbers = Numbers::Flat(numbers);
        }
        Ok(())
    }
}

#[inline]
fn number_in_table(table: &mut Table, key: &[u64], keys: &mut NodeKeys) -> Link {
    let (at, is_new) = table.insert(key);
    let nodes = &mut table.shards[at.shard].nodes;
    if is_new {
        nodes.push(keys.len() as u32);
        keys.words.extend_from_slice(key);
    }
    Link::to(nodes[at.place] as usize)
}
