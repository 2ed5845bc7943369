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
    /// Something that the user may like to know, such as that a run resumes.
    Notice(String),
    /// A value that `trace` shows, with its place in the file.
    Trace(String),
    /// The engine has finished a question.
    Finished(Statistics),
    /// A call has ended, whose time went to these lines, the costliest first. They are found by sampling.
    TimeSpent(Vec<LineTime>),
}

/// The time spent in a loop, a function, a value or a transition, but not in others within it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LineTime {
    /// The file, by the path that it was given.
    pub file: String,
    /// The line on which it starts, from 1.
    pub line: usize,
    /// The text of that line.
    pub text: String,
    /// Wall time.
    pub time: Duration,
}

/// How far a question has got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The model's name.
    pub model: String,
    /// The number of steps taken, or of layers searched.
    pub step: u64,
    /// How many steps there are, for a sweep whose steps can be counted in these two fields.
    pub steps: Option<u128>,
    /// States in the latest layer.
    pub states: usize,
    /// States in all layers so far.
    pub states_so_far: u64,
    /// In a search for the best run: the best value so far.
    pub best: Option<i128>,
    /// The value that no run is known to beat.
    pub bound: Option<i128>,
    /// Time spent on this question.
    pub elapsed: Duration,
}

/// A method, or some other way of working, that was given up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Abandoned {
    /// Its name.
    pub what: String,
    /// Why.
    pub reason: String,
}

/// What a question took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// The model's name.
    pub model: String,
    /// The method that was at work last, and so gave any answer. `explain` has the same names.
    pub method: String,
    /// Why it was chosen.
    pub reason: String,
    /// What was tried before it, in order.
    pub abandoned: Vec<Abandoned>,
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
    /// Bytes of layers that this process wrote to disk.
    pub bytes_written: u64,
    /// Those that it read.
    pub bytes_read: u64,
    /// Those that it sent to other processes.
    pub bytes_sent: u64,
}
