//! The plain evaluator. It runs every program, and is the reference that native code is held to.
//!
//! It works on the thread that makes it. Questions and compiled code reach it through a [`Host`].

mod assign;
mod branch;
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
mod recent;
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
pub use folds::{NONE_YET, start_of};
pub use fuel::Fuel;
pub use host::{CompiledFunction, Ending, Extent, GeneralCode, Host, Rounds, Scope, SoughtEdge, Timings, Unit};
pub use instance::{Instance, Transition};
pub use memo::{BUSY, Cells, EMPTY, Memo, PLAIN_RESULTS};
pub use patterns::misfit_pattern;
pub use snapshot::{InstanceSnapshot, Snapshot};
pub use transition::Successor;
pub use walk::{Course, Stride, endless_loop};
pub use window::{WINDOW_CELLS, WINDOW_REACH, Window};

use crate::base::diagnostic::{ErrorKind, Fault, Outcome, abridge, bad_input, fault, internal, limit};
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

/// What is left in the place of a bulky argument after its last use. No float of the language is this.
pub const RELEASED: Value = Value::Float(f64::NAN);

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

    /// Calls a function that uses no field.
    pub fn call(&self, id: FunctionId, arguments: &[Value], constants: &[Value]) -> Outcome<Value> {
        match self.invoke(id, arguments.iter().cloned().collect(), &mut Frame::new(&mut [], constants, Activity::None))
        {
            Ok(value) => Ok(value),
            Err(Exit::Failed(fault)) => Err(fault),
            Err(_) => Ok(NOTHING),
        }
    }

    #[inline(always)]
    fn invoke(&self, id: FunctionId, arguments: Locals, caller: &mut Frame) -> Flow<Value> {
        if self.program.functions[id].memo.is_some() {
            self.recall(id, arguments)
        } else if matches!(caller.activity, Activity::Transition(_))
            && !self.fuel.is_speculating()
            && self.keeps_recent_calls(id)
        {
            self.recall_recent(id, arguments, caller)
        } else {
            self.enter(id, arguments, caller)
        }
    }

    #[inline(never)]
    fn enter(&self, id: FunctionId, mut locals: Locals, caller: &mut Frame) -> Flow<Value> {
        let function = &self.program.functions[id];
        let spot = Spot::of(function.body.expr.span);
        let (_, mut scope) = caller.split();
        scope.branch.take_if(|_| !function.helper);
        if let Some(code) = self.code_of(id)? {
            return self.watch.profile.visit(spot, || code.call(self, &mut locals, scope))?.into_flow(caller);
        }
        let fuel_before = self.fuel.reading();
        locals.resize(function.body.slots, NOTHING);
        let mut frame = Frame::within(&mut locals, scope);
        let result = self.watch.profile.visit(spot, || self.deeper(|| self.eval(&function.body.expr, &mut frame)));
        self.heat.warm(id, self.fuel.reading().saturating_sub(fuel_before));
        match result {
            Err(Exit::Return) => Ok(frame.returned),
            Err(Exit::Failed(fault)) => Err(self.within_call(fault, id, frame.locals).into()),
            other => other,
        }
    }

    /// Notes the innermost calls, which for a `memo fn` that needs itself are the cycle.
    #[cold]
    pub fn within_call(&self, fault: Fault, id: FunctionId, arguments: &[Value]) -> Fault {
        if fault.notes.len() >= 6 || fault.kind == ErrorKind::Input || self.is_unheard() {
            return fault;
        }
        fault.note(format!("in the call {}", self.show_call(id, arguments)))
    }

    /// Whether an error needs no notes, as it is about a limit or will be thrown away.
    fn is_unheard(&self) -> bool {
        self.watch.stopped() || self.fuel.is_speculating()
    }

    /// A bulky argument is shown by its name, as general code may have let go of it.
    fn show_call(&self, id: FunctionId, arguments: &[Value]) -> String {
        let function = &self.program.functions[id];
        let shown = |((name, ty), value): (&(String, Type), &Value)| {
            if *value == RELEASED || value.is_bulky() { name.clone() } else { self.brief(ty, value) }
        };
        let shown: Vec<String> = function.formals.iter().zip(arguments).map(shown).collect();
        format!("{}({})", function.name, shown.join(", "))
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
