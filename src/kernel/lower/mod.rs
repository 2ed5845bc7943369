//! From the typed program to the integer form, by running it on symbols.
//!
//! Whatever doesn't depend on the state is computed now, by the evaluator: loops unroll, slices get
//! fixed bounds, and look-ups become tables. What is left is code on registers.

mod axes;
mod calls;
mod choices;
mod expression;
mod folds;
mod groundwork;
mod join;
mod lists;
mod loops;
mod operations;
mod sets;
mod shape;
mod state;
mod symbol;
mod table;
mod tables;
mod tuple_sets;

pub use groundwork::{Groundwork, Surroundings};

use super::build::{Builder, Range};
use super::form::{BlockId, Exit, Routine};
use super::job::{Compiled, Job, Obstacle, Subject};
use crate::base::diagnostic::{Fault, Outcome};
use crate::base::source::Span;
use crate::contract::Wants;
use crate::eval::Evaluator;
use crate::ir::FunctionId;
use crate::value::Value;
use groundwork::Allowance;
use hashbrown::HashMap;
use join::Arrival;
use std::sync::Arc;
use symbol::Symbol;

/// The most registers and blocks that one attempt may make.
const BUDGET: usize = 60_000;

pub struct Lowered {
    pub routine: Routine,
    /// The tables whose addresses it holds.
    pub tables: Vec<Arc<[i64]>>,
    /// The `memo` functions that it calls.
    pub callees: Vec<FunctionId>,
}

enum Stop {
    /// This path goes no further. Others may.
    Ended,
    Unsupported(Obstacle),
    /// The code is too long; less unrolling may help.
    TooLong,
    Failed(Fault),
}

type Flow<T> = Result<T, Stop>;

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
}

struct Lowering<'a> {
    evaluator: &'a Evaluator,
    /// A `memo fn` has none.
    subject: Option<Subject<'a>>,
    wants: Wants,
    boldness: Boldness,
    code: Builder,
    path: Path,
    /// Where the current call's locals start among the variables.
    base: usize,
    /// The fields as they were when the transition began.
    source: Vec<Symbol>,
    targets: Vec<Target>,
    /// For each choice, the block that tries its next value. The first ends the source state.
    forks: Vec<BlockId>,
    inlining: Vec<FunctionId>,
    /// Open loops that are not unrolled.
    loop_depth: usize,
    /// How many times unrolling is copying the current code.
    copies: usize,
    /// For the variable of each `min` or `max`, the range of its items.
    fed: HashMap<usize, Range>,
    span: Span,
    tables: Vec<Arc<[i64]>>,
    callees: Vec<FunctionId>,
    allowance: &'a Allowance<'a>,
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
    let conclude = |code| Ok(Compiled { code, is_provisional: allowance.has_fallen_short() });
    let mut span = Span::default();
    for boldness in [Boldness::UnrollChoices, Boldness::UnrollLoops, Boldness::Compact] {
        let mut lowering = Lowering {
            evaluator: surroundings.evaluator,
            subject,
            wants: subject.map(|subject| subject.wants).unwrap_or_default(),
            boldness,
            span,
            code: Builder::new(),
            path: Path::default(),
            base: 0,
            source: Vec::new(),
            targets: Vec::new(),
            forks: Vec::new(),
            inlining: Vec::new(),
            loop_depth: 0,
            copies: 1,
            fed: HashMap::new(),
            tables: Vec::new(),
            callees: Vec::new(),
            allowance: &allowance,
        };
        match work(&mut lowering) {
            Ok(()) | Err(Stop::Ended) => {
                let Lowering { code, tables, callees, .. } = lowering;
                return conclude(Ok(Lowered { routine: code.finish(subject.is_none()), tables, callees }));
            }
            Err(Stop::Unsupported(obstacle)) => return conclude(Err(obstacle)),
            Err(Stop::Failed(fault)) => return Err(fault),
            Err(Stop::TooLong) => span = lowering.span,
        }
    }
    conclude(Err(Obstacle::at(span, "its native code would be too long")))
}

impl<'a> Lowering<'a> {
    fn unsupported<T>(&self, reason: &'static str) -> Flow<T> {
        Err(Stop::Unsupported(Obstacle::at(self.span, reason)))
    }

    /// Ends a path on which the evaluator has an error to report, or a large number to give.
    fn give_up<T>(&mut self) -> Flow<T> {
        self.code.exit(Exit::GiveUp);
        Err(Stop::Ended)
    }

    /// Has the evaluator work a value out now. An error, or a great cost, counts only if a run comes here.
    fn settled(&mut self, compute: impl FnOnce() -> Outcome<Value>) -> Flow<Symbol> {
        let result = self.allowance.value(self.span, compute);
        self.evaluator.watch.check().map_err(Stop::Failed)?;
        match result {
            Some(Ok(value)) => Ok(Symbol::Known(value)),
            _ => self.give_up(),
        }
    }

    fn check_budget(&self) -> Flow<()> {
        self.evaluator.watch.check().map_err(Stop::Failed)?;
        if self.code.size() > BUDGET { Err(Stop::TooLong) } else { Ok(()) }
    }

    fn constants(&self) -> &'a [Value] {
        self.subject.map_or(&[], |subject| &subject.instance.constants)
    }

    /// Runs `work` with a new target, and joins the paths that jump to it with the one that ends.
    fn with_target(&mut self, kind: TargetKind, work: impl FnOnce(&mut Self) -> Flow<Symbol>) -> Flow<Symbol> {
        self.targets.push(Target { kind, arrivals: Vec::new(), loop_depth: self.loop_depth });
        let mut ending = Vec::new();
        let result = self.collect(&mut ending, work);
        let mut arrivals = self.targets.pop().map(|target| target.arrivals).unwrap_or_default();
        result?;
        arrivals.append(&mut ending);
        self.join(arrivals)
    }

    fn send(&mut self, kind: TargetKind, arrival: Arrival) {
        self.targets
            .iter_mut()
            .rfind(|target| target.kind == kind)
            .into_iter()
            .zip([arrival])
            .for_each(|(target, arrival)| target.arrivals.push(arrival));
    }

    fn jump<T>(&mut self, kind: TargetKind, value: Symbol) -> Flow<T> {
        self.send(kind, self.arrival(value));
        Err(Stop::Ended)
    }
}
