//! From the typed program to the integer form, by partial evaluation: it is run on symbols.
//!
//! Whatever doesn't depend on the state is computed now, by the evaluator: loops unroll, slices get
//! fixed bounds, and look-ups become tables. What is left is code on registers.

mod calls;
mod chances;
mod choices;
mod expression;
mod folds;
mod join;
mod loops;
mod runtime_calls;
mod state;

use super::build::Range;
use super::form::{BlockId, Routine};
use super::job::{Compiled, Job, Obstacle, Subject};
use super::runtime_call::RuntimeCall;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::Wants;
use crate::ir::{Expr, FunctionId};
use crate::kernel::symbols::{Allowance, Calculator, Flow, LIST_ITEMS, Stop, Surroundings, Symbol};
use crate::value::Value;
use hashbrown::HashMap;
use join::Arrival;
use std::cell::Cell;
use std::sync::Arc;

/// A list in registers is read at a computed place in time that grows with its length. A `memo fn` with
/// a longer one than this is better off as general code.
const FUNCTION_LIST_ITEMS: usize = 16;
/// With more, the whole transition is better off as general code.
const MOST_RUNTIME_CALLS: usize = 8;

pub struct Lowered {
    pub routine: Routine,
    /// The tables whose addresses it holds.
    pub tables: Vec<Arc<[i64]>>,
    /// The `memo` functions that it calls.
    pub callees: Vec<FunctionId>,
    pub runtime_calls: Vec<Arc<RuntimeCall>>,
    pub techniques: Vec<Technique>,
}

/// How freely code is copied to make it faster. Each is tried in turn.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Boldness {
    Compact,
    UnrollLoops,
    UnrollChoices,
}

/// What is known at one point of one path through the code.
#[derive(Clone, Default)]
struct Path {
    /// The [`state::Special`]s, the fields, and then the locals of each call in progress.
    variables: Vec<Symbol>,
    marks: Vec<Symbol>,
    /// The choices, as places in `Lowering::forks`, that this path may have to go back to first.
    forks: Vec<usize>,
}

/// A place that `break`, `continue`, `return` or a decided `any` jumps to.
struct Target {
    kind: TargetKind,
    arrivals: Vec<Arrival>,
    /// How many real loops were open when it was made.
    loop_depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum TargetKind {
    Break,
    Continue,
    Return,
    Decided,
    /// A move has been found, where only that matters.
    Moved,
}

/// What surrounds the code at hand. [`Lowering::nested`] changes it for a while.
#[derive(Clone, Copy)]
struct Nesting {
    /// Where the current call's locals start among the variables.
    base: usize,
    /// Open loops that are not unrolled.
    loop_depth: usize,
    /// How many times unrolling is copying the code.
    copies: usize,
}

/// Follows the statements of one transition or function, and keeps track of its variables.
struct Lowering<'a> {
    calc: Calculator<'a>,
    /// A `memo fn` has none.
    subject: Option<Subject<'a>>,
    boldness: Boldness,
    marks_choices: bool,
    path: Path,
    nesting: Nesting,
    /// The fields as they were when the transition began.
    source: Vec<Symbol>,
    /// While the moves are only tried, for `stuck`: the path from which they were.
    trial: Option<Path>,
    targets: Vec<Target>,
    /// For each choice, the block that tries its next value. The first ends the source state.
    forks: Vec<BlockId>,
    inlining: Vec<calls::Call>,
    /// For the variable of each `min` or `max`, the range of its items.
    fed: HashMap<usize, Range>,
    callees: Vec<FunctionId>,
    /// The expressions that are to be runtime calls, and one that might get past the latest obstacle.
    runtime_call_sites: Vec<*const Expr>,
    proposed_runtime_call: Option<*const Expr>,
    runtime_calls: Vec<Arc<RuntimeCall>>,
}

pub fn transition(surroundings: Surroundings, subject: Subject, job: &Job) -> Outcome<Compiled<Lowered>> {
    attempts(surroundings, Some(subject), &|lowering| lowering.job(job))
}

pub fn function(surroundings: Surroundings, id: FunctionId) -> Outcome<Compiled<Lowered>> {
    attempts(surroundings, None, &|lowering| lowering.memo_body(id))
}

fn attempts(
    surroundings: Surroundings,
    subject: Option<Subject>,
    work: &dyn Fn(&mut Lowering) -> Flow<()>,
) -> Outcome<Compiled<Lowered>> {
    let allowance = Allowance::new(surroundings);
    let effort = Cell::new(0);
    let conclude = |code| Ok(Compiled { code, is_provisional: allowance.has_fallen_short(), effort: effort.get() });
    let longest_list = if subject.is_some() { LIST_ITEMS } else { FUNCTION_LIST_ITEMS };
    let mut boldness = Boldness::UnrollChoices;
    let mut runtime_call_sites = Vec::new();
    loop {
        let calc = Calculator::new(surroundings.evaluator, &allowance, longest_list);
        let mut lowering = Lowering {
            runtime_call_sites: runtime_call_sites.clone(),
            marks_choices: surroundings.marks_choices,
            ..Lowering::new(calc, subject, boldness)
        };
        let ended = work(&mut lowering);
        effort.update(|so_far| so_far + lowering.calc.code.size());
        match (ended, boldness) {
            (Ok(()) | Err(Stop::Ended), _) => {
                let Lowering { calc: Calculator { mut code, .. }, callees, runtime_calls, .. } = lowering;
                let tables = std::mem::take(&mut code.tables);
                let techniques = std::mem::take(&mut code.techniques);
                return conclude(Ok(Lowered {
                    routine: code.finish(subject.is_none()),
                    tables,
                    callees,
                    runtime_calls,
                    techniques,
                }));
            }
            (Err(Stop::Unsupported(obstacle)), _) => match lowering.proposed_runtime_call {
                Some(site) if runtime_call_sites.len() < MOST_RUNTIME_CALLS => runtime_call_sites.push(site),
                _ => return conclude(Err(obstacle)),
            },
            (Err(Stop::Failed(fault)), _) => return Err(fault),
            (Err(Stop::TooLong), Boldness::UnrollChoices) => boldness = Boldness::UnrollLoops,
            (Err(Stop::TooLong), Boldness::UnrollLoops) => boldness = Boldness::Compact,
            (Err(Stop::TooLong), Boldness::Compact) => {
                return conclude(Err(Obstacle::at(lowering.calc.span, "its native code would be too long")));
            }
        }
    }
}

impl<'a> Lowering<'a> {
    fn new(calc: Calculator<'a>, subject: Option<Subject<'a>>, boldness: Boldness) -> Self {
        Lowering {
            calc,
            subject,
            boldness,
            marks_choices: false,
            path: Path::default(),
            nesting: Nesting { base: 0, loop_depth: 0, copies: 1 },
            source: Vec::new(),
            trial: None,
            targets: Vec::new(),
            forks: Vec::new(),
            inlining: Vec::new(),
            fed: HashMap::new(),
            callees: Vec::new(),
            runtime_call_sites: Vec::new(),
            proposed_runtime_call: None,
            runtime_calls: Vec::new(),
        }
    }

    fn wants(&self) -> Wants {
        self.subject.filter(|_| self.trial.is_none()).map_or(Wants::default(), |subject| subject.wants)
    }

    fn nested<T>(&mut self, nesting: Nesting, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.nesting, nesting);
        let result = work(self);
        self.nesting = outer;
        result
    }

    /// Runs `work` as one of `factor` copies.
    fn copied<T>(&mut self, factor: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        self.nested(Nesting { copies: self.nesting.copies.saturating_mul(factor), ..self.nesting }, work)
    }

    fn constants(&self) -> &'a [Value] {
        self.subject.map_or(&[], |subject| &subject.instance.constants)
    }

    /// Runs `work` with a new target, and joins the paths that jump to it with the one that ends.
    fn with_target(&mut self, kind: TargetKind, work: impl FnOnce(&mut Self) -> Flow<Symbol>) -> Flow<Symbol> {
        self.targets.push(Target { kind, arrivals: Vec::new(), loop_depth: self.nesting.loop_depth });
        let mut ending = Vec::new();
        let result = self.collect(&mut ending, work);
        let mut arrivals = self.targets.pop().expect("internal error: a target has gone").arrivals;
        result?;
        arrivals.append(&mut ending);
        self.join(arrivals)
    }

    fn send(&mut self, kind: TargetKind, arrival: Arrival) {
        let target = self.targets.iter_mut().rfind(|target| target.kind == kind);
        target.expect("internal error: a jump has nowhere to go").arrivals.push(arrival);
    }

    fn jump<T>(&mut self, kind: TargetKind, value: Symbol) -> Flow<T> {
        self.send(kind, self.arrival(value));
        Err(Stop::Ended)
    }
}
