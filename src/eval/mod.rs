//! The plain evaluator. It runs every program, and is the reference that native code is held to.
//!
//! It works on the thread that makes it. Questions and compiled code reach it through a [`Host`].

mod assign;
mod branch;
mod calls;
mod choices;
mod domains;
mod expression;
mod folds;
mod fuel;
mod heat;
mod host;
mod instance;
mod loops;
mod memo;
mod patterns;
mod recall;
mod recent;
#[cfg(not(target_family = "wasm"))]
mod service;
mod setup;
mod sharing;
mod snapshot;
mod transition;
mod unset;
mod walk;
mod window;

pub use assign::misfit_slice;
pub use branch::{Branch, Landmark};
pub use choices::chances;
pub use folds::start_of;
pub use fuel::Fuel;
pub use host::{CompiledFunction, Ending, Extent, GeneralCode, Host, Rounds, Scope, SoughtEdge, Timings, Unit};
pub use instance::{Instance, Transition};
pub use memo::{Memo, PLAIN_RESULTS};
pub use patterns::misfit_pattern;
pub use snapshot::{InstanceSnapshot, Snapshot};
pub use transition::Successor;
pub use walk::Course;
pub use window::{WINDOW_CELLS, WINDOW_REACH, Window};
// For general code, which a browser does without.
#[cfg(not(target_family = "wasm"))]
pub use {
    calls::RELEASED,
    folds::NONE_YET,
    memo::{BUSY, Cells, EMPTY},
    walk::{Stride, endless_loop},
};

use crate::base::diagnostic::{Fault, Outcome, abridge, bad_input, fault, internal, limit};
use crate::base::limits;
use crate::base::profile::Spot;
use crate::base::system::{nested, remaining_stack};
use crate::base::watch::{Phase, Watch};
use crate::ir::{Body, Each, Expr, FunctionId, GlobalId, Program, Question, Type};
use crate::value::{self, Cost, NOTHING, Op, Value};
use smallvec::{SmallVec, smallvec};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub struct Evaluator {
    pub program: Rc<Program>,
    pub watch: Arc<Watch>,
    pub fuel: Fuel,
    /// The dropped branches that general code has passed over by itself.
    pub skipped_branches: Cell<u64>,
    host: Rc<dyn Host>,
    globals: Each<GlobalId, RefCell<Lazy<Value>>>,
    memos: Each<FunctionId, RefCell<Lazy<Rc<Memo>>>>,
    recent: Each<FunctionId, recent::RecentCalls>,
    depth: Rc<Depth>,
    heat: heat::Heat,
}

#[derive(Clone, Default)]
enum Lazy<T> {
    #[default]
    Waiting,
    Running,
    Ready(T),
}

/// Guards the stack, for interpreted and native calls alike.
pub struct Depth {
    calls: Cell<usize>,
    lowest_address: usize,
}

impl Depth {
    fn of_this_thread() -> Depth {
        let here = 0u8;
        let left = remaining_stack().unwrap_or(limits::LEAST_STACK_BYTES);
        let room = left - limits::STACK_RESERVE.min(left / 2);
        Depth { calls: Cell::new(0), lowest_address: (&raw const here).addr().saturating_sub(room) }
    }

    #[inline]
    fn enter(&self) -> bool {
        let here = 0u8;
        let has_room = self.calls.get() < limits::CALL_DEPTH && (&raw const here).addr() > self.lowest_address;
        self.calls.set(self.calls.get() + usize::from(has_room));
        has_room
    }

    #[inline]
    fn leave(&self) {
        self.calls.set(self.calls.get() - 1);
    }
}

type Locals = SmallVec<[Value; 8]>;

fn new_locals(slots: usize) -> Locals {
    smallvec![NOTHING; slots]
}

/// The variables of one call, and what it is part of.
struct Frame<'f, 'b> {
    locals: &'f mut [Value],
    constants: &'f [Value],
    activity: Activity<'f, 'b>,
    returned: Value,
}

enum Activity<'f, 'b> {
    None,
    Transition(&'f mut branch::Branch<'b>),
    Planning(&'f mut setup::Planner),
}

/// Why an expression ended without a value.
enum Exit {
    Break,
    Continue,
    Return,
    /// An `any` or `all` has its answer.
    Decided,
    /// The branch of a transition is over.
    Dropped,
    Failed(Fault),
}

impl From<Fault> for Exit {
    fn from(fault: Fault) -> Exit {
        Exit::Failed(fault)
    }
}

impl Exit {
    #[inline]
    fn at(self, expr: &Expr) -> Exit {
        match self {
            Exit::Failed(fault) => Exit::Failed(fault.at(expr.span)),
            other => other,
        }
    }
}

type Flow<T> = Result<T, Exit>;

impl<'f, 'b> Frame<'f, 'b> {
    fn new(locals: &'f mut [Value], constants: &'f [Value], activity: Activity<'f, 'b>) -> Self {
        Frame { locals, constants, activity, returned: NOTHING }
    }

    fn within(locals: &'f mut [Value], scope: Scope<'f, 'b>) -> Self {
        Frame::new(locals, scope.constants, scope.branch.map_or(Activity::None, Activity::Transition))
    }

    /// The variables, and all else that the code can reach.
    #[inline]
    fn split(&mut self) -> (&mut [Value], Scope<'_, 'b>) {
        let branch = if let Activity::Transition(branch) = &mut self.activity { Some(&mut **branch) } else { None };
        (self.locals, Scope { constants: self.constants, branch })
    }

    #[inline]
    fn branch(&mut self) -> Outcome<&mut Branch<'b>> {
        match &mut self.activity {
            Activity::Transition(branch) => Ok(branch),
            _ => Err(internal("a field was used outside a transition")),
        }
    }
}

impl Evaluator {
    pub fn new(program: Rc<Program>, watch: Arc<Watch>, host: Rc<dyn Host>) -> Self {
        let globals = program.globals.defaults();
        let memos = program.functions.defaults();
        let recent = program.functions.defaults();
        let heat = heat::Heat::new(&program);
        let depth = Rc::new(Depth::of_this_thread());
        Evaluator {
            program,
            watch,
            fuel: Fuel::new(),
            skipped_branches: Cell::new(0),
            host,
            globals,
            memos,
            recent,
            depth,
            heat,
        }
    }

    /// Goes on with a program that has one value more, or one fewer, at its end.
    pub fn adopt(&mut self, program: Rc<Program>) {
        let mut globals = program.globals.defaults();
        for (new, known) in globals.iter_mut().zip(self.globals.iter_mut()) {
            std::mem::swap(new, known);
        }
        self.globals = globals;
        self.heat.forget_addresses();
        self.program = program;
    }

    pub fn ask(&self, question: &Question, operands: &[Value]) -> Outcome<Value> {
        self.deeper(|| self.host.ask(self, question, operands))
    }

    /// Applies an operation, unless there is not the memory or the fuel for it.
    pub fn operate(&self, op: Op, operands: &[Value]) -> Outcome<Value> {
        value::apply_briefly(op, operands).map_or_else(|| self.operate_at_length(op, operands), Ok)
    }

    /// The same where that takes more than a moment.
    pub fn operate_at_length(&self, op: Op, operands: &[Value]) -> Outcome<Value> {
        self.afford(Cost::of(op, operands))?;
        value::apply(op, operands)
    }

    /// Fuel comes first, so that speculation never runs a job out of memory.
    #[inline]
    fn afford(&self, cost: Cost) -> Outcome<()> {
        self.fuel.spend(cost.rounds)?;
        self.watch.charge(cost.bytes)
    }

    pub fn set(&self, parameter: GlobalId, value: Value) {
        self.globals[parameter].replace(Lazy::Ready(value));
    }

    /// Fails if the run has been stopped, or a speculation has run dry. Code that ignores errors calls this after them.
    pub fn check_progress(&self) -> Outcome<()> {
        self.watch.check()?;
        self.fuel.spend(1)
    }

    pub fn check_requirements(&self) -> Outcome<()> {
        self.program.requirements.iter().try_for_each(|requirement| self.run(requirement, &[]).map(drop))
    }

    #[inline]
    pub fn global(&self, id: GlobalId) -> Outcome<Value> {
        if let Lazy::Ready(value) = &*self.globals[id].borrow() {
            return Ok(value.clone());
        }
        let global = &self.program.globals[id];
        let compute = || self.watch.profile.visit(Spot::of(global.body.expr.span), || self.run(&global.body, &[]));
        self.force(&self.globals[id], &global.name, || self.host.global(self, id, &compute))
    }

    /// Lends a global's value, if that has been worked out. It stays in its place until the evaluator runs again.
    pub fn with_known_global<T>(&self, id: GlobalId, work: impl FnOnce(&Value) -> T) -> Option<T> {
        if let Lazy::Ready(value) = &*self.globals[id].borrow() { Some(work(value)) } else { None }
    }

    #[cold]
    fn force<T: Clone>(&self, cell: &RefCell<Lazy<T>>, name: &str, compute: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        if let Lazy::Running = cell.replace(Lazy::Running) {
            return Err(fault(format!("`{name}` is needed to compute itself")));
        }
        let _evaluating = self.watch.enter(Phase::Evaluating);
        let computed = self.deeper(compute);
        cell.replace(computed.as_ref().map_or(Lazy::Waiting, |value| Lazy::Ready(value.clone())));
        computed
    }

    #[inline(always)]
    fn deeper<T, E: From<Fault>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.fuel.spend(1)?;
        if self.watch.stopped() || !self.depth.enter() {
            return Err(self.too_deep().into());
        }
        let result = nested(work);
        self.depth.leave();
        result
    }

    #[cold]
    pub fn too_deep(&self) -> Fault {
        let message = format!("calls are nested {} deep", self.depth.calls.get());
        self.watch.check().err().unwrap_or_else(|| {
            limit(message).help("check that the recursion has a base case, and that every call moves towards it")
        })
    }

    pub fn run(&self, body: &Body, constants: &[Value]) -> Outcome<Value> {
        self.finish(&body.expr, &mut Frame::new(&mut new_locals(body.slots), constants, Activity::None))
    }

    /// Evaluates code that uses no field, with these values for the variables.
    pub fn run_with(&self, expr: &Expr, locals: impl Iterator<Item = Value>, constants: &[Value]) -> Outcome<Value> {
        self.finish(expr, &mut Frame::new(&mut locals.collect::<Locals>(), constants, Activity::None))
    }

    /// The same in the caller's own row of variables.
    pub fn run_in(&self, expr: &Expr, locals: &mut [Value], constants: &[Value]) -> Outcome<Value> {
        self.finish(expr, &mut Frame::new(locals, constants, Activity::None))
    }

    fn finish(&self, expr: &Expr, frame: &mut Frame) -> Outcome<Value> {
        match self.eval(expr, frame) {
            Ok(value) => Ok(value),
            Err(Exit::Failed(fault)) => Err(fault),
            Err(_) => Ok(std::mem::replace(&mut frame.returned, NOTHING)),
        }
    }

    /// A value as a message shows it.
    pub fn brief(&self, ty: &Type, value: &Value) -> String {
        self.host.write(self, ty, value, Extent::Glimpse).map_or_else(|_| "...".into(), |text| abridge(&text, 160))
    }

    /// The same where any part of it may be the point.
    pub fn in_full(&self, ty: &Type, value: &Value) -> String {
        self.host.write(self, ty, value, Extent::Whole).map_or_else(|_| "...".into(), |text| abridge(&text, 4000))
    }

    /// A refusal in the file's own words. Outside a transition it is about the inputs.
    #[cold]
    fn refusal(message: &Value, frame: &Frame) -> Fault {
        if matches!(frame.activity, Activity::Transition(_)) {
            fault(message.as_str())
        } else {
            bad_input(message.as_str())
        }
    }
}
