//! The facts of a model that the engine needs for one question.

use super::{Methods, Schedule, Wants};
use crate::base::ranking::Ranking;

/// The most combinations of tally values that can be kept out of the key.
pub const MOST_LANES: usize = 2048;

pub struct Space<'a> {
    /// The key of the first state. All keys are as wide.
    pub start: Vec<u64>,
    /// If a key is one word, and short: how many of its low bits are in use.
    pub key_bits: Option<u32>,
    /// All that a key holds, if it is one word in which any combination of these is a state of the model. Otherwise there are none.
    pub digits: Vec<Digit>,
    pub wants: Wants,
    /// Those that the question's plan allows.
    pub methods: Methods,
    /// The order of a sweep's steps; `None` for a graph.
    pub schedule: Option<&'a [Schedule]>,
    pub ending: Ending,
    /// Numbers the tallies' values, when [`Wants::shifts`] keeps them out of the key.
    pub lanes: Option<Ranking>,
    /// For each of its digits, whether a run that passes the top may be dropped without a word.
    pub capped: Vec<bool>,
    /// A few bits of the key's first word that transitions tend to overwrite. States that differ only
    /// there often have the same successors, so it pays to expand them together.
    pub loose_bits: u64,
    pub preferences: Vec<Preference>,
}

impl Space<'_> {
    /// Words in a key.
    pub fn width(&self) -> usize {
        self.start.len()
    }
}

/// A number in a key, which is below `values`.
#[derive(Clone, Copy)]
pub struct Digit {
    pub shift: u32,
    /// At least two.
    pub values: u64,
}

impl Digit {
    #[inline(always)]
    pub fn of(self, key: u64) -> u64 {
        key >> self.shift & u64::MAX >> (self.values - 1).leading_zeros()
    }
}

/// What says where a run ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// Every run through a sweep counts, and no run in a graph ends.
    Nothing,
    /// The probe [`Task::Goal`](super::Task::Goal).
    Goal,
    /// The probe [`Task::Judge`](super::Task::Judge). A play also ends where no move is left.
    Judge,
}

/// A number in the key of which less, or more, is never worse.
#[derive(Clone)]
pub struct Preference {
    pub word: usize,
    pub shift: u32,
    pub mask: u64,
    pub less: bool,
    /// For a signed number that fills its word: values below this stand for long integers.
    pub least_plain: Option<i64>,
}
