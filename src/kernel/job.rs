//! What is to be compiled, and what comes of it.

use crate::base::source::Span;
use crate::contract::{Task, Wants};
use crate::eval::{Instance, Transition};
use crate::ir::Expr;
use crate::layout::KeyFormat;

/// A model instance, with the keys and the columns that a question uses.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub instance: &'a Instance,
    pub format: &'a KeyFormat,
    pub wants: Wants,
}

/// What one kernel does for each state.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Job {
    Step(usize),
    Moves(std::ops::Range<usize>),
    /// With the number of the model's symmetries.
    Images(usize),
    Probe(Task),
}

impl Job {
    pub fn task(&self) -> Task {
        match self {
            Job::Step(step) => Task::Step(*step),
            Job::Moves(_) => Task::Moves,
            Job::Images(_) => Task::Images,
            Job::Probe(task) => *task,
        }
    }

    /// The transitions that it tries, in order.
    pub fn transitions(&self) -> impl Iterator<Item = Transition> {
        let (numbers, transition): (_, fn(usize) -> Transition) = match self {
            Job::Step(step) => (*step..step + 1, Transition::Step),
            Job::Moves(moves) => (moves.clone(), Transition::Move),
            Job::Images(symmetries) => (0..*symmetries, Transition::Symmetry),
            Job::Probe(_) => (0..0, Transition::Move),
        };
        numbers.map(transition)
    }
}

/// The result of compiling.
#[derive(Clone)]
pub struct Compiled<T> {
    pub code: Result<T, Obstacle>,
    /// Whether it gives up where it needs a value that the allowance didn't cover.
    pub is_provisional: bool,
    /// The registers and blocks of all the attempts at it, which its time goes by.
    pub effort: usize,
}

/// Why something stays with the evaluator.
#[derive(Clone)]
pub struct Obstacle {
    pub span: Option<Span>,
    pub reason: &'static str,
}

impl Obstacle {
    pub(super) fn at(span: Span, reason: &'static str) -> Obstacle {
        Obstacle { span: (span != Span::default()).then_some(span), reason }
    }
}

/// Compiling a unit of more expressions than this would take longer than anyone expects.
const MOST_EXPRESSIONS: usize = 20_000;

pub fn is_too_long(code: &Expr) -> bool {
    let mut size = 0;
    code.contains(&mut |_| {
        size += 1;
        size > MOST_EXPRESSIONS
    })
}
