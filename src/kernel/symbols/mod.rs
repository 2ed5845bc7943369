//! Computes on symbols: values that are known now, or that native code will hold in registers.
//!
//! Each operation on them adds the code that works its result out. This layer knows the language's
//! values and operations, but nothing of its statements, variables or calls, which are `lower`'s.

mod dressed;
mod groundwork;
mod keys;
mod lists;
mod merge;
mod operations;
mod order;
mod ranked_sets;
mod sequence;
mod set_tables;
mod sets;
mod shape;
mod symbol;
mod table;
mod tabulate;
mod universe;

pub use groundwork::{Allowance, Groundwork, Surroundings};
pub use keys::Stored;
pub use sequence::Sequence;
pub use shape::{NO_COMMON_FORM, Shape};
pub use symbol::{Dress, LIST_ITEMS, List, Set, Symbol, UNIT};
pub use table::Recipe;

use super::build::Builder;
use super::form::{Exit, Operand, Statement, ZERO};
use super::job::Obstacle;
use crate::base::diagnostic::{Fault, Outcome};
use crate::base::source::Span;
use crate::eval::Evaluator;
use crate::value::Value;

/// The most registers and blocks that one attempt may make.
const BUDGET: usize = 60_000;

const NO_FORM: &str = "this operation has no native form, and too many cases for a table";
const NO_FORM_FOR_SETS: &str = "this operation on a set has no native form";

pub enum Stop {
    /// This path goes no further. Others may.
    Ended,
    Unsupported(Obstacle),
    /// The code is too long; less unrolling may help.
    TooLong,
    Failed(Fault),
}

pub type Flow<T> = Result<T, Stop>;

pub struct Calculator<'a> {
    pub code: Builder,
    /// Works out what is known now.
    pub evaluator: &'a Evaluator,
    allowance: &'a Allowance<'a>,
    /// The longest list that it holds in registers.
    longest_list: usize,
    /// The source that the code is being made for.
    pub span: Span,
}

impl<'a> Calculator<'a> {
    pub fn new(evaluator: &'a Evaluator, allowance: &'a Allowance<'a>, longest_list: usize) -> Self {
        Calculator { code: Builder::new(), evaluator, allowance, longest_list, span: Span::default() }
    }

    pub fn unsupported<T>(&self, reason: &'static str) -> Flow<T> {
        Err(Stop::Unsupported(Obstacle::at(self.span, reason)))
    }

    /// Ends a path on which the evaluator has an error to report, or a large number to give.
    pub fn give_up<T>(&mut self) -> Flow<T> {
        self.code.exit(Exit::GiveUp);
        Err(Stop::Ended)
    }

    /// Has the evaluator work a value out now. An error, or a great cost, counts only if a run comes here.
    pub fn settled(&mut self, compute: impl FnOnce() -> Outcome<Value>) -> Flow<Symbol> {
        let result = self.allowance.value(self.span, compute);
        self.evaluator.watch.check().map_err(Stop::Failed)?;
        match result {
            Some(Ok(value)) => Ok(Symbol::Known(value)),
            _ => self.give_up(),
        }
    }

    /// The same for a value that the code can do without.
    pub fn tried(&self, compute: impl FnOnce() -> Outcome<Value>) -> Option<Value> {
        self.allowance.value(self.span, compute)?.ok()
    }

    pub fn check_budget(&self) -> Flow<()> {
        self.evaluator.watch.check().map_err(Stop::Failed)?;
        if self.code.size() > BUDGET { Err(Stop::TooLong) } else { Ok(()) }
    }

    /// Gives up unless the condition holds.
    pub fn insist(&mut self, condition: Operand) -> Flow<()> {
        if self.code.simplify(condition) == ZERO {
            return self.give_up();
        }
        self.code.guard(condition);
        Ok(())
    }

    /// Has the code look whether the run is to stop.
    pub fn poll(&mut self) {
        self.code.push(Statement::Poll(self.evaluator.watch.flag_address().into()));
    }
}
