//! Turns a question into calls on the engine, and the results back into values. It prints nothing.

mod ask;
mod chance;
mod clash;
mod counting;
mod derived;
mod distances;
pub mod explain;
mod follower;
mod games;
mod inquiry;
mod large;
mod learning;
mod optimum;
mod plan;
pub mod play;
mod promises;
mod runs;
mod scope;
mod score_range;
mod setting;
mod shown;
mod space;
mod states;
mod tiering;

pub use follower::obey;
pub use large::{Archive, Dependencies, Fingerprints, Order, Resources, ScopeSnapshot, asked_value};
pub use scope::Scope;
pub use shown::shown;

use crate::base::diagnostic::{Fault, Outcome, bad_input, internal};
use crate::base::tuning::Tuning;
use crate::base::usage::Usage;
use crate::base::watch::Watch;
use crate::contract::Verdict;
use crate::engine::{Means, Symmetry, Workers};
use crate::eval::{Evaluator, Instance};
use crate::ir::{Model, ModelId, Program};
use crate::kernel::{Compiler, Entries, Groundwork};
use crate::value::Value;
use hashbrown::{HashMap, HashSet};
use inquiry::monitor::Monitor;
use large::Mode;
use plan::Execution;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use tiering::Tiering;
use tiering::memos::MemoTiering;

/// What outlives a change of parameters: threads, machine code, and the record of what is worth compiling.
pub struct Runtime {
    pub watch: Arc<Watch>,
    pub workers: Workers,
    pub compiler: Compiler,
    pub tiering: Tiering,
    pub monitor: Monitor,
    pub tuning: Cell<Tuning>,
    pub usage: Arc<Usage>,
    time_in_questions: Cell<std::time::Duration>,
    /// By all passes of all questions.
    states_listed: Cell<u64>,
    new_evaluator: NewEvaluator,
}

/// Makes an evaluator with a host and a runtime of its own, as a question does for each of its threads.
type NewEvaluator = fn(Program, Watch, Tuning) -> Evaluator;

/// The evaluator's host.
struct Services {
    runtime: Rc<Runtime>,
    groundwork: Groundwork,
    memos: MemoTiering,
    entries: Entries,
    derived: derived::Recent,
    /// The warnings that have been given, by model and topic.
    warned: RefCell<HashSet<(ModelId, &'static str)>>,
    /// How often each `trace` has shown a value, by where it stands.
    traced: RefCell<HashMap<u32, usize>>,
    /// If there is a disk, or there are other processes.
    resources: OnceCell<Resources>,
}

/// What is kept with a model instance.
#[derive(Default)]
struct Hosted {
    statuses: tiering::CodeStatuses,
    lessons: learning::Lessons,
    /// Once it has been learnt, if it is a group.
    symmetry: OnceCell<Option<Arc<Symmetry>>>,
    /// Whether its proof has failed.
    is_symmetry_flawed: Cell<bool>,
    trusts: optimum::promises::Trusts,
    tops: promises::tallies::Tops,
    /// If it is the sweep of a model of rules.
    derivation: OnceCell<crate::rules::Derivation>,
}

/// All that a question can use.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub evaluator: &'a Evaluator,
    pub runtime: &'a Runtime,
    services: &'a Services,
    mode: Mode<'a>,
    /// Of the question in hand. A check of the model's promises has none.
    execution: Option<&'a Execution>,
}

impl<'a> Context<'a> {
    fn tuning(self) -> Tuning {
        self.runtime.tuning.get()
    }

    fn is_in_layers(self) -> bool {
        matches!(self.mode, Mode::Layers(_))
    }

    /// For a check on the side of a question, which this process makes alone and in memory.
    fn aside(self) -> Context<'a> {
        Context { mode: Mode::Plain, execution: None, ..self }
    }

    fn means(self) -> Means<'a> {
        let Runtime { workers, watch, usage, .. } = self.runtime;
        Means { workers, watch, usage, tuning: self.tuning() }
    }
}

/// A model instance, as the subject of a question.
#[derive(Clone)]
struct Subject {
    value: Value,
    instance: Rc<Instance>,
}

impl Subject {
    fn of(value: &Value) -> Outcome<Subject> {
        Ok(Subject { value: value.clone(), instance: value.content().ok_or_else(mismatch)? })
    }

    /// For a value that a user has named, which may be anything.
    fn of_named(value: &Value) -> Outcome<Subject> {
        Subject::of(value).map_err(|_| bad_input("this is not a model or a game"))
    }

    fn model<'p>(&self, evaluator: &'p Evaluator) -> &'p Model {
        &evaluator.program.models[self.instance.model]
    }

    fn key(&self, evaluator: &Evaluator, state: &[Value]) -> Outcome<Vec<u64>> {
        let mut key = vec![0; self.instance.layout.width];
        evaluator.pack(&self.instance, state, &mut key)?;
        Ok(key)
    }

    /// Whether runs begin with the move of a `start` block, which no answer counts.
    fn has_prelude(&self, evaluator: &Evaluator) -> bool {
        self.model(evaluator).is_before_start(&self.instance.start)
    }

    /// How a game stands by its rules alone, which say nothing of a player who has no move. `None` if it is no game.
    fn verdict(&self, evaluator: &Evaluator, state: &[Value]) -> Outcome<Option<Verdict>> {
        let Some(game) = &self.model(evaluator).game else { return Ok(None) };
        let code = evaluator.probe(&self.instance, &game.judge, state)?;
        code.small().and_then(Verdict::from_code).ok_or_else(mismatch).map(Some)
    }

    fn state(&self, key: &[u64]) -> Value {
        Value::tuple(self.instance.layout.read(key))
    }
}

/// A limit that is too large for a word is none.
fn as_limit(up_to: &Value) -> i64 {
    up_to.small().unwrap_or(if up_to.is_negative() { i64::MIN } else { i64::MAX }).min(i64::MAX - 1)
}

fn mismatch() -> Fault {
    internal("a question has the wrong operands")
}

/// Computes a cell's value the first time that it is needed.
fn cached<T>(cell: &OnceCell<T>, compute: impl FnOnce() -> Outcome<T>) -> Outcome<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}
