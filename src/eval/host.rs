//! What the evaluator needs of the layers above it.
//!
//! Two recursions are real at run time: a question is an expression, and hot code is compiled.
//! Both go through this trait, so the evaluator knows neither the engine nor the compiler.

use super::{Branch, Course, Evaluator, Instance, Landmark, Transition};
use crate::base::diagnostic::Outcome;
use crate::base::usage::Usage;
use crate::contract::Task;
use crate::ir::{Body, Expr, FunctionId, GlobalId, Question, Type};
use crate::value::Value;
use std::rc::Rc;
use std::time::Duration;

pub trait Host {
    /// Answers a question about a model, or reads a part of such an answer.
    fn ask(&self, evaluator: &Evaluator, question: &Question, operands: &[Value]) -> Outcome<Value>;

    /// A top-level value that is needed for the first time: from an earlier run, or else from `compute`.
    fn global(&self, evaluator: &Evaluator, id: GlobalId, compute: &dyn Fn() -> Outcome<Value>) -> Outcome<Value>;

    /// The value on one line. Writing it whole may take questions.
    fn write(&self, evaluator: &Evaluator, ty: &Type, value: &Value, extent: Extent) -> Outcome<String>;

    /// Called before the evaluator works out a result of a `memo fn`. Tells whether the function's
    /// table now has compiled code that should be tried first.
    fn prepare_memo(&self, evaluator: &Evaluator, id: FunctionId) -> Outcome<bool>;

    /// Tells that this code was tried, and gave up.
    fn memo_gave_up(&self, evaluator: &Evaluator, id: FunctionId);

    /// The fuel spent on a function or a loop after which it is worth compiling, if it ever is.
    fn patience(&self) -> Option<u64>;

    /// Makes general code, unless that can't be done.
    fn compile(&self, evaluator: &Evaluator, unit: Unit) -> Outcome<Option<Rc<dyn GeneralCode>>>;

    /// The dropped branches after which [`Host::choices_of`] is likely to find an edge sooner than the evaluator.
    fn patience_for_an_edge(&self) -> usize;

    /// The transition of an edge and what a replay dictates for it, if there is a quick way to tell.
    fn choices_of(
        &self,
        evaluator: &Evaluator,
        instance: &Instance,
        edge: SoughtEdge,
    ) -> Outcome<Option<(Transition, Vec<Value>)>>;

    /// For how long to time a comprehension's rounds, if there are threads to share them with.
    fn trial_before_sharing(&self) -> Option<Duration>;

    fn usage(&self) -> &Usage;

    /// The time that the engine has taken so far.
    fn time_in_questions(&self) -> Duration;

    fn is_worth_sharing(&self, timings: &Timings) -> bool;

    /// Has other evaluators do the rounds. Those that are missing from the results are still to do.
    fn share(&self, evaluator: &Evaluator, rounds: &Rounds) -> Vec<Option<Value>>;
}

impl Evaluator {
    pub fn usage(&self) -> &Usage {
        self.host.usage()
    }

    pub fn host(&self) -> &dyn Host {
        &*self.host
    }
}

/// One edge of a state, by its number.
#[derive(Clone, Copy)]
pub struct SoughtEdge<'a> {
    pub task: Task,
    pub state: &'a [Value],
    pub number: usize,
    /// Whether the start of each roll has a number too.
    pub has_markers: bool,
}

/// The rest of a comprehension's loop.
pub struct Rounds<'a> {
    pub whole: &'a Expr,
    /// Those that the loop doesn't read are blank.
    pub locals: Vec<Value>,
    pub constants: &'a [Value],
    pub items: &'a [Value],
}

/// What the rounds so far have taken.
pub struct Timings {
    pub rounds: u32,
    pub time: Duration,
    /// The part of that which the engine took.
    pub time_in_questions: Duration,
    pub rounds_left: u64,
}

/// Something that is compiled as a whole.
#[derive(Clone, Copy)]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser has no general code"))]
pub enum Unit<'a> {
    Function(FunctionId),
    /// The rest of a `for` or a `while`.
    Loop(&'a Expr),
    /// A transition, or a goal or the like.
    Body(&'a Body),
}

#[cfg(not(target_family = "wasm"))]
impl<'a> Unit<'a> {
    pub fn code(self, program: &'a crate::ir::Program) -> &'a Expr {
        match self {
            Unit::Function(id) => &program.functions[id].body.expr,
            Unit::Loop(whole) => whole,
            Unit::Body(body) => &body.expr,
        }
    }
}

/// How a piece of code came to its end.
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser has no general code"))]
pub enum Ending {
    Finished(Value),
    Returned(Value),
    /// An `any` or `all` around it has its answer.
    Decided,
    /// The branch of a transition is over.
    Dropped,
}

/// What code can reach besides its variables and the globals.
pub struct Scope<'s, 'b> {
    /// Those of the instance.
    pub constants: &'s [Value],
    pub branch: Option<&'s mut Branch<'b>>,
}

/// Machine code that works on the evaluator's own values, and means just what the evaluator would.
/// Only the evaluator that it was made for may run it.
pub trait GeneralCode {
    /// Runs a function, which takes the arguments.
    fn call(&self, evaluator: &Evaluator, arguments: &mut [Value], scope: Scope) -> Outcome<Ending>;

    /// Runs a loop's other rounds. For a `while`, the course counts those that are still allowed.
    fn resume(&self, evaluator: &Evaluator, locals: &mut [Value], scope: Scope, rest: Course) -> Outcome<Ending>;

    /// Runs a body, which works in the caller's row of variables.
    fn proceed(&self, evaluator: &Evaluator, locals: &mut [Value], scope: Scope, from: Landmark) -> Outcome<Ending>;

    /// How long that row must be.
    fn slots(&self) -> usize;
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
