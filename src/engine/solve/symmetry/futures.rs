//! Compares the futures of two states as trees, ever deeper, by a hash that ignores the order of the edges.

use crate::contract::{Attempt, Chance, Edges, Keys, Task, Verdict};
use crate::engine::flow::Engine;
use dashu_base::Gcd;
use hashbrown::HashMap;
use std::hash::Hash;
use std::ops::Range;

/// For all the comparisons of one model.
const MOST_STATES: usize = 100_000;
const MOST_DEPTH: usize = 2048;

pub fn hash(item: impl Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(), item)
}

/// A hash of a state's verdict and edges. `targets` has a hash for each edge that leads somewhere.
pub fn outline(verdict: Verdict, edges: &Edges, own: Range<usize>, targets: &mut dyn Iterator<Item = u64>) -> u64 {
    let mut actions: Vec<u64> = Vec::new();
    for edge in own {
        let chance = edges.chances.get(edge).map_or(Chance::Certain, |chance| chance.unpack());
        if matches!(chance, Chance::Certain | Chance::OpensRoll) {
            actions.push(0);
        }
        let chance = match chance {
            Chance::OpensRoll => continue,
            Chance::Certain => (1, 1),
            Chance::Long(number) => (number as u64, 0),
            Chance::Fraction { numerator, denominator } => {
                let common = (numerator as u64).gcd(denominator as u64);
                (numerator as u64 / common, denominator as u64 / common)
            }
        };
        let action = actions.last_mut().expect("internal error: an outcome belongs to no roll");
        *action = action.wrapping_add(hash((chance, edges.scores.get(edge), targets.next())));
    }
    actions.sort_unstable();
    hash((verdict.code(), actions))
}

pub enum Likeness {
    Same,
    Different,
    Unknown,
}

#[derive(Clone, Copy)]
struct Tree {
    hash: u64,
    /// Whether no branch was cut off.
    is_whole: bool,
}

pub struct Futures<'a> {
    engine: &'a Engine<'a>,
    tasks: &'a [Task],
    /// Whether a sweep ends after those tasks.
    has_all_tasks: bool,
    /// By key, time and depth.
    trees: HashMap<(Vec<u64>, usize, usize), Tree>,
}

impl<'a> Futures<'a> {
    pub fn new(engine: &'a Engine, tasks: &'a [Task], has_all_tasks: bool) -> Futures<'a> {
        Futures { engine, tasks, has_all_tasks, trees: HashMap::new() }
    }

    /// `time` is the number of steps that a sweep has taken.
    pub fn compare(&mut self, state: &[u64], image: &[u64], time: usize) -> Attempt<Likeness> {
        let time = if self.engine.space.plan.is_some() { time } else { 0 };
        for depth in (0..=MOST_DEPTH.ilog2()).map(|power| 1 << power) {
            match (self.tree(state, time, depth)?, self.tree(image, time, depth)?) {
                (Some(own), Some(other)) if own.hash != other.hash => return Ok(Likeness::Different),
                (Some(own), Some(_)) if own.is_whole => return Ok(Likeness::Same),
                (Some(_), Some(_)) => {}
                _ => break,
            }
        }
        Ok(Likeness::Unknown)
    }

    /// Gives `None` once there are too many.
    fn tree(&mut self, key: &[u64], time: usize, depth: usize) -> Attempt<Option<Tree>> {
        let place = (key.to_vec(), time, depth);
        if self.trees.len() > MOST_STATES || self.trees.contains_key(&place) {
            return Ok(self.trees.get(&place).copied());
        }
        let is_sweep = self.engine.space.plan.is_some();
        let task = if is_sweep { self.tasks.get(time).copied() } else { Some(Task::Moves) };
        if task.is_none() && !self.has_all_tasks {
            return Ok(Some(Tree { hash: 0, is_whole: false }));
        }
        let keys = Keys { words: key, stride: key.len() };
        let verdict = self.engine.verdicts_before(task, keys)?[0];
        let task = task.filter(|_| !verdict.is_final());
        let mut edges = Edges::default();
        let mut is_whole = task.is_none() || depth > 0;
        let mut onward = Vec::new();
        if let Some(task) = task.filter(|_| depth > 0) {
            self.engine.expand_batch(task, keys, &mut edges)?;
        }
        for target in edges.targets(key.len()) {
            let Some(tree) = self.tree(target, time + usize::from(is_sweep), depth - 1)? else { return Ok(None) };
            is_whole &= tree.is_whole;
            onward.push(tree.hash);
        }
        let tree = Tree { hash: outline(verdict, &edges, 0..edges.sources.len(), &mut onward.into_iter()), is_whole };
        self.trees.insert(place, tree);
        Ok(Some(tree))
    }
}
