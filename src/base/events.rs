//! What a run tells its caller while it works.

use std::time::Duration;

/// News of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Sent a few times a second while a question is being answered.
    Progress(Progress),
    /// Something that the user should know, written for them.
    Warning(String),
    /// The engine has finished a question.
    Finished(Statistics),
}

/// How far a question has got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The model's name.
    pub model: String,
    /// The number of steps taken, or of layers searched.
    pub step: u64,
    /// How many steps there are, for a sweep.
    pub steps: Option<u128>,
    /// States in the latest layer.
    pub states: usize,
    /// States in all layers so far.
    pub states_so_far: u64,
    /// Time spent on this question.
    pub elapsed: Duration,
}

/// What a question took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// The model's name.
    pub model: String,
    /// States in each layer; of a long sweep, the last ten thousand layers.
    pub layers: Vec<usize>,
    /// States in all layers.
    pub states: u64,
    /// Time spent on this question.
    pub elapsed: Duration,
    /// The most bytes that the process has been seen to hold.
    pub memory: u64,
    /// Routines compiled to machine code so far.
    pub compilations: usize,
    /// Batches of states that machine code gave up, and that the slower evaluator did again.
    pub batches_given_up: u64,
}
