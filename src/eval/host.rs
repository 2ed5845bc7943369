//! What the evaluator needs of the layers above it.
//!
//! Two recursions are real at run time: a question is an expression, and a `memo fn` calls compiled
//! code. Both go through this trait, so the evaluator knows neither the engine nor the compiler.

use super::Evaluator;
use crate::base::diagnostic::Outcome;
use crate::ir::{FunctionId, Question, Type};
use crate::value::Value;

pub trait Host {
    /// Answers a question about a model, or reads a part of such an answer.
    fn ask(&self, evaluator: &Evaluator, question: &Question, operands: &[Value]) -> Outcome<Value>;

    /// The value on one line. Writing it whole may take questions.
    fn write(&self, evaluator: &Evaluator, ty: &Type, value: &Value, extent: Extent) -> Outcome<String>;

    /// Called before the evaluator works out a result of a `memo fn`. Tells whether the function's
    /// table now has compiled code that should be tried first.
    fn prepare_memo(&self, evaluator: &Evaluator, id: FunctionId) -> Outcome<bool>;

    /// Tells that this code was tried, and gave up.
    fn memo_gave_up(&self, evaluator: &Evaluator, id: FunctionId);
}

/// How much of a value to write.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// Its start, without computing any part of an answer.
    Glimpse,
}

/// Machine code for a `memo fn`: from a key to its cell, which is empty if the code gave up.
pub trait CompiledFunction {
    fn call(&self, key: &[u64]) -> u64;
}
