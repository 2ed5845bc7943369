//! The plain evaluator. It runs every program, and is the reference that native code is held to.
//!
//! It works on one thread. Everything that runs on several is in `engine` and `kernel`.

mod assign;
mod branch;
mod expression;
mod instance;
mod loops;
mod memo;

pub use branch::{Branch, Successor, Transition, chances};
pub use instance::Instance;
pub use memo::{Memo, PLAIN_RESULTS};

use crate::base::diagnostic::{Fault, Outcome, abridge, bad_input, fault, limit};
use crate::base::limits;
use crate::base::watch::Watch;
use crate::engine::Workers;
use crate::ir::{Body, Expr, FunctionId, GlobalId, Program, Type};
use crate::kernel::{Compiler, TableCache};
use crate::query::Monitor;
use crate::value::{NOTHING, Value};
use smallvec::{SmallVec, smallvec};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub struct Evaluator<'p> {
    pub program: &'p Program,
    pub watch: Arc<Watch>,
    pub workers: &'p Workers,
    pub compiler: &'p Compiler,
    pub monitor: &'p Monitor<'p>,
    pub tables: TableCache,
    globals: Vec<RefCell<Lazy<Value>>>,
    memos: Vec<RefCell<Lazy<Rc<Memo>>>>,
    depth: Rc<Depth>,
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

/// The variables of one call, and what it is part of.
struct Frame<'f, 'b> {
    locals: Locals,
    constants: &'f [Value],
    activity: Activity<'f, 'b>,
    returned: Value,
}

enum Activity<'f, 'b> {
    None,
    Transition(&'f mut branch::Branch<'b>),
    Planning(&'f mut instance::Planner),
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

type Flow<T> = Result<T, Exit>;

impl<'f, 'b> Frame<'f, 'b> {
    fn new(slots: usize, constants: &'f [Value], activity: Activity<'f, 'b>) -> Self {
        Frame { locals: smallvec![NOTHING; slots], constants, activity, returned: NOTHING }
    }
}

impl<'p> Evaluator<'p> {
    pub fn new(
        program: &'p Program,
        watch: Arc<Watch>,
        workers: &'p Workers,
        compiler: &'p Compiler,
        monitor: &'p Monitor<'p>,
    ) -> Self {
        let here = 0u8;
        let room = stacker::remaining_stack().unwrap_or(0).saturating_sub(limits::STACK_RESERVE);
        let depth =
            Rc::new(Depth { calls: Cell::new(0), lowest_address: (&raw const here).addr().saturating_sub(room) });
        let (globals, memos) =
            (vec![RefCell::default(); program.globals.len()], vec![RefCell::default(); program.functions.len()]);
        Evaluator { program, watch, workers, compiler, monitor, tables: TableCache::default(), globals, memos, depth }
    }

    pub fn set(&self, parameter: GlobalId, value: Value) {
        self.globals[parameter].replace(Lazy::Ready(value));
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
        self.force(&self.globals[id], &global.name, || self.run(&global.body, &[]))
    }

    #[cold]
    fn force<T: Clone>(&self, cell: &RefCell<Lazy<T>>, name: &str, compute: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        if let Lazy::Running = cell.replace(Lazy::Running) {
            return Err(fault(format!("`{name}` is needed to compute itself")));
        }
        let computed = self.deeper(compute);
        cell.replace(computed.as_ref().map_or(Lazy::Waiting, |value| Lazy::Ready(value.clone())));
        computed
    }

    #[inline(always)]
    fn deeper<T, E: From<Fault>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if self.watch.stopped() || !self.depth.enter() {
            return Err(self.too_deep().into());
        }
        let result = work();
        self.depth.leave();
        result
    }

    #[cold]
    fn too_deep(&self) -> Fault {
        let message = format!("calls are nested {} deep", self.depth.calls.get());
        self.watch.check().err().unwrap_or_else(|| {
            limit(message).help("check that the recursion has a base case, and that every call moves towards it")
        })
    }

    pub fn run(&self, body: &Body, constants: &[Value]) -> Outcome<Value> {
        self.finish(&body.expr, &mut Frame::new(body.slots, constants, Activity::None))
    }

    /// Evaluates code that uses no field, with these values for the variables.
    pub fn run_with(&self, expr: &Expr, locals: impl Iterator<Item = Value>, constants: &[Value]) -> Outcome<Value> {
        self.finish(expr, &mut Frame { locals: locals.collect(), ..Frame::new(0, constants, Activity::None) })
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
        match self.invoke(id, arguments.iter().cloned().collect(), &mut Frame::new(0, constants, Activity::None)) {
            Ok(value) => Ok(value),
            Err(Exit::Failed(fault)) => Err(fault),
            Err(_) => Ok(NOTHING),
        }
    }

    #[inline(always)]
    fn invoke(&self, id: FunctionId, arguments: Locals, caller: &mut Frame) -> Flow<Value> {
        if self.program.functions[id].memo.is_some() {
            self.recall(id, arguments)
        } else {
            self.enter(id, arguments, caller)
        }
    }

    #[inline(never)]
    fn enter(&self, id: FunctionId, mut locals: Locals, caller: &mut Frame) -> Flow<Value> {
        let function = &self.program.functions[id];
        locals.resize(function.body.slots, NOTHING);
        let activity = match &mut caller.activity {
            Activity::Transition(branch) if function.helper => Activity::Transition(branch),
            _ => Activity::None,
        };
        let mut frame = Frame { locals, constants: caller.constants, activity, returned: NOTHING };
        match self.deeper(|| self.eval(&function.body.expr, &mut frame)) {
            Err(Exit::Return) => Ok(frame.returned),
            Err(Exit::Failed(fault)) => Err(self.within_call(fault, id, &frame.locals).into()),
            other => other,
        }
    }

    /// Notes the innermost calls, which for a `memo fn` that needs itself are the cycle.
    #[cold]
    fn within_call(&self, fault: Fault, id: FunctionId, arguments: &[Value]) -> Fault {
        if fault.notes.len() >= 6 || fault.kind == crate::base::diagnostic::ErrorKind::Input || self.watch.stopped() {
            return fault;
        }
        fault.note(format!("in the call {}", self.show_call(id, arguments)))
    }

    fn show_call(&self, id: FunctionId, arguments: &[Value]) -> String {
        let function = &self.program.functions[id];
        let shown: Vec<String> =
            function.formals.iter().zip(arguments).map(|((_, ty), value)| self.brief(ty, value)).collect();
        format!("{}({})", function.name, shown.join(", "))
    }

    /// A value as a message shows it.
    pub fn brief(&self, ty: &Type, value: &Value) -> String {
        crate::query::glimpse(self, ty, value).map_or_else(|_| "...".into(), |shown| abridge(&shown.inline(), 160))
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
