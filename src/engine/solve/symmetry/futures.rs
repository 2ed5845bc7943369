//! Compares the futures of two states as trees, ever deeper, by a hash that ignores the order of the edges.

use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::flow::{Engine, outline, print_of};
use hashbrown::HashMap;

const MOST_STATES: usize = 100_000;
pub const MOST_DEPTH: usize = 2048;

#[derive(Clone, Copy)]
struct Tree {
    hash: u64,
    /// Whether no branch was cut off.
    is_whole: bool,
}

pub struct Futures<'a> {
    engine: &'a Engine<'a>,
    /// Those to come. If there are no more than [`MOST_DEPTH`], a sweep ends after them.
    tasks: &'a [Task],
    /// By key, time and depth.
    trees: HashMap<(Vec<u64>, usize, usize), Tree>,
}

impl<'a> Futures<'a> {
    pub fn new(engine: &'a Engine, tasks: &'a [Task]) -> Futures<'a> {
        Futures { engine, tasks, trees: HashMap::new() }
    }

    /// Whether a difference is found.
    pub fn differ(&mut self, state: &[u64], image: &[u64]) -> Attempt<bool> {
        for depth in (0..=MOST_DEPTH.ilog2()).map(|power| 1 << power) {
            match (self.tree(state, 0, depth)?, self.tree(image, 0, depth)?) {
                (Some(own), Some(other)) if own.hash != other.hash => return Ok(true),
                (Some(own), Some(_)) if !own.is_whole => {}
                _ => break,
            }
        }
        Ok(false)
    }

    /// Gives `None` once there are too many.
    fn tree(&mut self, key: &[u64], time: usize, depth: usize) -> Attempt<Option<Tree>> {
        let place = (key.to_vec(), time, depth);
        if self.trees.len() > MOST_STATES || self.trees.contains_key(&place) {
            return Ok(self.trees.get(&place).copied());
        }
        let is_sweep = self.engine.space.schedule.is_some();
        let task = self.tasks.get(time).copied();
        let keys = Keys { words: key, stride: key.len() };
        let verdict = self.engine.verdicts_before(task, keys)?[0];
        let task = task.filter(|_| !verdict.is_final());
        let mut edges = Edges::default();
        let mut is_whole = task.is_none() || depth > 0;
        let mut onward = Vec::new();
        if let Some(task) = task.filter(|_| depth > 0) {
            self.engine.expand_batch(task, keys, &mut edges)?;
        }
        for (edge, target) in edges.keys.chunks_exact(key.len()).enumerate() {
            if !edges.leads_on(edge) {
                onward.push(0);
                continue;
            }
            let Some(tree) = self.tree(target, time + usize::from(is_sweep), depth - 1)? else { return Ok(None) };
            is_whole &= tree.is_whole;
            onward.push(tree.hash);
        }
        let of_edges = outline(&edges, 0..edges.sources.len(), |edge| onward[edge]);
        let tree = Tree { hash: print_of(&[verdict.code() as u64, of_edges]), is_whole };
        self.trees.insert(place, tree);
        Ok(Some(tree))
    }
}
