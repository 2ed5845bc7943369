//! What the engine needs of a model.

use super::{Lanes, Preference};
use crate::diagnostic::Outcome;
use dashu_ratio::RBig;
use std::sync::Arc;

pub trait Machine {
    /// Words in a key.
    fn width(&self) -> usize;
    fn start(&self) -> Vec<u64>;
    fn wants(&self) -> Wants;
    /// The order of a sweep's steps; `None` for a graph.
    fn plan(&self) -> Option<&[Plan]>;
    /// Whether the model has this probe.
    fn has(&self, task: Task) -> bool;
    /// Whether the question at hand ends runs at the goal, as all but `layers` do.
    fn stops_at_goal(&self) -> bool;

    /// Fast code for `task` that any thread may run, if there is some and `states` are worth it.
    fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>>;
    /// Replaces `edges` with those of `keys`, in order. This is the last word, and reports errors.
    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()>;

    /// The tally values, when [`Wants::shifts`] keeps them out of the key.
    fn lanes(&self) -> Option<&Lanes>;
    /// Adds to `keys` the key with a lane's tally values, as the goal reads it.
    fn key_with_lane(&self, key: &[u64], lane: usize, keys: &mut Vec<u64>);
    /// Tells that a run was dropped for passing the top of a tally.
    fn tally_passed(&self);
    /// A few bits of the key's first word that transitions tend to overwrite. States that differ only
    /// there often have the same successors, so it pays to expand them together.
    fn loose_bits(&self) -> u64;
    fn preferences(&self) -> Vec<Preference>;
    /// A chance too long for [`Edges::chances`], which then holds `[index + 1, -1]`.
    fn long_chance(&self, index: usize) -> RBig;

    /// Tells that a pass over the layers begins.
    fn note_start(&self);
    /// Tells how many states the next layer has, and some of them.
    fn note_layer(&self, states: usize, sample: Keys);
    /// The moves of a run from place `from` on, for a message.
    fn describe(&self, path: &[u32], from: usize) -> String;
}

pub trait Kernel: Send + Sync {
    /// Replaces `edges` with those of `keys`, or gives up, for [`Machine::expand`] to take over.
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool;
}

/// The last three are probes, which give each key one edge with their value as its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Step(usize),
    Moves,
    Goal,
    Estimate,
    Judge,
}

impl Task {
    pub fn is_probe(self) -> bool {
        !matches!(self, Task::Step(_) | Task::Moves)
    }
}

/// How things stand in a state. Outside a game, meeting the goal is a win for the first player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    FirstToMove,
    SecondToMove,
    FirstWon,
    SecondWon,
    Drawn,
}

impl Verdict {
    pub fn from_code(code: i64) -> Verdict {
        use Verdict::*;
        [FirstToMove, SecondToMove, FirstWon, SecondWon, Drawn][code.clamp(0, 4) as usize]
    }

    pub fn is_final(self) -> bool {
        !matches!(self, Verdict::FirstToMove | Verdict::SecondToMove)
    }
}

#[derive(Clone)]
pub enum Plan {
    Step(usize),
    /// Never empty, and never zero times.
    Repeat {
        times: u128,
        body: Vec<Plan>,
    },
}

impl Plan {
    /// What is left of `plan` after its first `taken` steps.
    pub fn after(plan: &[Plan], mut taken: u128) -> Vec<Plan> {
        let mut rest = Vec::new();
        for item in plan {
            let length = Plan::length(std::slice::from_ref(item));
            match item {
                _ if taken == 0 => rest.push(item.clone()),
                Plan::Repeat { times, body } if taken < length => {
                    rest.extend(Plan::after(body, taken % Plan::length(body)));
                    rest.extend(
                        Some(times - taken / Plan::length(body) - 1)
                            .filter(|&times| times > 0)
                            .map(|times| Plan::Repeat { times, body: body.clone() }),
                    );
                }
                _ => {}
            }
            taken = taken.saturating_sub(length);
        }
        rest
    }

    pub fn length(plan: &[Plan]) -> u128 {
        plan.iter().fold(0, |sum: u128, item| match item {
            Plan::Step(_) => sum.saturating_add(1),
            Plan::Repeat { times, body } => sum.saturating_add(times.saturating_mul(Plan::length(body))),
        })
    }
}

pub fn steps(plan: &[Plan]) -> Box<dyn Iterator<Item = Task> + '_> {
    Box::new(plan.iter().flat_map(|item| match item {
        Plan::Step(step) => Box::new(std::iter::once(Task::Step(*step))) as Box<dyn Iterator<Item = Task>>,
        Plan::Repeat { times, body } => Box::new((0..*times).flat_map(|_| steps(body))),
    }))
}

/// The optional columns of [`Edges`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wants {
    pub scores: bool,
    pub shifts: bool,
    pub chances: bool,
    pub marks: bool,
}

/// Keys in a row, each followed by whatever fills its stride.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub words: &'a [u64],
    pub stride: usize,
}

impl<'a> Keys<'a> {
    pub fn len(self) -> usize {
        self.words.len() / self.stride
    }

    pub fn records(self) -> std::slice::ChunksExact<'a, u64> {
        self.words.chunks_exact(self.stride)
    }
}

/// The chance of an edge that rolls nothing.
pub const CERTAIN: [i64; 2] = [1, 0];
/// The chance of a marker that leads nowhere, and comes before the outcomes of each set of choices.
pub const OPENS_ROLL: [i64; 2] = [0, 1];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edges {
    pub sources: Vec<u32>,
    pub keys: Vec<u64>,
    pub scores: Vec<i64>,
    /// How many lanes the tallies move on.
    pub shifts: Vec<u32>,
    /// Numerator and denominator.
    pub chances: Vec<[i64; 2]>,
    /// An edge and one of its marks.
    pub marks: Vec<[u32; 2]>,
}

impl Edges {
    pub fn clear(&mut self) {
        self.sources.clear();
        self.keys.clear();
        self.scores.clear();
        self.shifts.clear();
        self.chances.clear();
        self.marks.clear();
    }

    /// Adds the edges `range` of `other`, as edges of `source`.
    pub fn append(&mut self, other: &Edges, range: std::ops::Range<usize>, source: u32) {
        fn part<T>(column: &[T], range: std::ops::Range<usize>) -> &[T] {
            column.get(range).unwrap_or_default()
        }
        let (width, first) = (other.keys.len() / other.sources.len().max(1), self.sources.len());
        let marks = &other.marks[other.marks.partition_point(|mark| (mark[0] as usize) < range.start)..];
        let marks = marks.iter().take_while(|mark| (mark[0] as usize) < range.end);
        self.marks.extend(marks.map(|&[edge, mark]| [(edge as usize - range.start + first) as u32, mark]));
        self.sources.resize(first + range.len(), source);
        self.keys.extend(part(&other.keys, range.start * width..range.end * width));
        self.scores.extend(part(&other.scores, range.clone()));
        self.shifts.extend(part(&other.shifts, range.clone()));
        self.chances.extend(part(&other.chances, range));
    }
}
