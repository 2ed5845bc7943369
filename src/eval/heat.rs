//! Moves code to general code once it is hot, and serves that code.
//!
//! Heat is the fuel that the evaluator has spent on something. A function is compiled at its next call, and a
//! transition at its next branch. A loop is compiled between two rounds, and by on-stack replacement the code
//! takes over its variables and does the rest.

use super::choices::follow;
use super::walk::{Course, Walk};
use super::{Activity, Ending, Evaluator, Exit, Flow, Frame, GeneralCode, Lazy, Memo, Scope, Unit};
use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::ir::{Body, Choice, Each, Expr, FunctionId, GlobalId, ModelId, Program};
use crate::value::{NOTHING, Value};
use hashbrown::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// A call takes the evaluator about as long as this many rounds of a loop.
const HEAT_OF_A_CALL: u64 = 4;
/// A transition warms this many times as slowly, as most soon get native code and need no other.
const RELUCTANCE: u64 = 8;

pub(super) struct Heat {
    functions: Each<FunctionId, Warmth>,
    /// By their address, in the program or in the code of another.
    loops: ByAddress<Expr>,
    bodies: ByAddress<Body>,
    /// They are kept, so that no other body gets their address.
    excerpts: RefCell<HashMap<(ModelId, usize, usize), Rc<Body>>>,
}

type ByAddress<T> = RefCell<HashMap<*const T, Rc<Warmth>, ahash::RandomState>>;

#[derive(Default)]
pub(super) struct Warmth {
    heat: Cell<u64>,
    /// `None` if it can't be compiled.
    code: OnceCell<Option<Rc<dyn GeneralCode>>>,
}

impl Warmth {
    #[inline]
    fn add(&self, heat: u64) {
        self.heat.set(self.heat.get().saturating_add(heat));
    }

    #[inline]
    pub fn note_branch(&self, fuel: u64) {
        self.add(1 + fuel / RELUCTANCE);
    }
}

impl Heat {
    pub fn new(program: &Program) -> Heat {
        Heat {
            functions: program.functions.defaults(),
            loops: RefCell::default(),
            bodies: RefCell::default(),
            excerpts: RefCell::default(),
        }
    }

    /// A new program has its code at other addresses.
    pub fn forget_addresses(&mut self) {
        self.loops.get_mut().clear();
        self.bodies.get_mut().clear();
        self.excerpts.get_mut().clear();
    }

    #[inline]
    pub fn warm(&self, id: FunctionId, fuel: u64) {
        self.functions[id].add(fuel);
    }

    fn of_loop(&self, whole: &Expr) -> Rc<Warmth> {
        self.loops.borrow_mut().entry(whole).or_default().clone()
    }

    pub fn of_body(&self, body: &Body) -> Rc<Warmth> {
        self.bodies.borrow_mut().entry(body).or_default().clone()
    }
}

impl Ending {
    pub(super) fn into_flow(self, frame: &mut Frame) -> Flow<Value> {
        match self {
            Ending::Finished(value) => Ok(value),
            Ending::Decided => Err(Exit::Decided),
            Ending::Dropped => Err(Exit::Dropped),
            Ending::Returned(value) => {
                frame.returned = value;
                Err(Exit::Return)
            }
        }
    }

    #[inline]
    fn of(flow: Flow<Value>, frame: &mut Frame) -> Outcome<Ending> {
        match flow {
            Ok(value) => Ok(Ending::Finished(value)),
            Err(Exit::Failed(fault)) => Err(fault),
            Err(Exit::Decided) => Ok(Ending::Decided),
            Err(Exit::Dropped) => Ok(Ending::Dropped),
            Err(Exit::Return) => Ok(Ending::Returned(std::mem::replace(&mut frame.returned, NOTHING))),
            Err(Exit::Break | Exit::Continue) => Err(stray_jump()),
        }
    }
}

impl Evaluator {
    /// How much heat repays compiling. Machine code spends no fuel, so a speculation can't use it.
    #[inline]
    fn patience(&self) -> Option<u64> {
        if self.fuel.is_speculating() { None } else { self.host.patience() }
    }

    #[inline]
    fn code_if_hot<'w>(&self, unit: Unit, warmth: &'w Warmth) -> Outcome<Option<&'w dyn GeneralCode>> {
        let Some(patience) = self.patience() else { return Ok(None) };
        if warmth.code.get().is_none() && warmth.heat.get() >= patience {
            _ = warmth.code.set(self.host.compile(self, unit)?);
        }
        Ok(warmth.code.get().and_then(Option::as_deref))
    }

    /// Counts a call, and gives the function's code if it has some by now.
    #[inline]
    pub(super) fn code_of(&self, id: FunctionId) -> Outcome<Option<&dyn GeneralCode>> {
        self.heat.warm(id, HEAT_OF_A_CALL);
        self.code_if_hot(Unit::Function(id), &self.heat.functions[id])
    }

    #[inline]
    pub(super) fn code_of_body<'w>(&self, body: &Body, warmth: &'w Warmth) -> Outcome<Option<&'w dyn GeneralCode>> {
        self.code_if_hot(Unit::Body(body), warmth)
    }

    /// The expression at a place in a model's code, as a body that can be compiled by itself.
    pub fn excerpt(&self, model: ModelId, place: usize, slots: usize) -> Rc<Body> {
        let copy =
            || Rc::new(Body { expr: self.program.model_code(model)[place].clone(), slots, variables: Vec::new() });
        self.heat.excerpts.borrow_mut().entry((model, place, slots)).or_insert_with(copy).clone()
    }

    /// The reading of the fuel at which a loop that starts now is hot.
    #[inline]
    pub(super) fn hot_at(&self, frame: &Frame) -> Option<u64> {
        let patience = self.patience().filter(|_| !matches!(frame.activity, Activity::Planning(_)))?;
        Some(self.fuel.reading().saturating_add(patience))
    }

    /// Has general code do the rest of a loop, and tells whether it did.
    #[cold]
    pub(super) fn finish_natively(&self, whole: &Expr, rest: Course, frame: &mut Frame) -> Flow<bool> {
        let warmth = self.heat.of_loop(whole);
        warmth.add(u64::MAX);
        let Some(code) = self.code_if_hot(Unit::Loop(whole), &warmth)? else { return Ok(false) };
        let (locals, scope) = frame.split();
        code.resume(self, locals, scope, rest)?.into_flow(frame).map(|_| true)
    }
}

/// What general code asks of the evaluator. The code keeps its variables as the evaluator does.
impl Evaluator {
    /// Evaluates an expression or a statement.
    #[inline]
    pub fn run_among(&self, expr: &Expr, locals: &mut [Value], scope: Scope) -> Outcome<Ending> {
        let mut frame = Frame::within(locals, scope);
        Ending::of(self.eval(expr, &mut frame), &mut frame)
    }

    /// Calls a function, and leaves nothing in the arguments' places.
    pub fn call_among(&self, id: FunctionId, arguments: &mut [Value], scope: Scope) -> Outcome<Ending> {
        if let Some(result) = self.known_result(id, arguments) {
            arguments.iter_mut().for_each(|argument| argument.assign(NOTHING));
            return Ok(Ending::Finished(result));
        }
        let arguments = arguments.iter_mut().map(|argument| std::mem::replace(argument, NOTHING)).collect();
        let mut frame = Frame::within(&mut [], scope);
        Ending::of(self.invoke(id, arguments, &mut frame), &mut frame)
    }

    /// Takes the value that the branch's trail has for a choice. Tells whether it has one.
    #[inline]
    pub fn follow_among(choice: &Choice, locals: &mut [Value], scope: Scope) -> Outcome<bool> {
        follow(choice, &mut Frame::within(locals, scope))
    }

    /// The course of a loop through `values`, if it has one.
    pub fn course_among(&self, values: &Expr, locals: &mut [Value], constants: &[Value]) -> Outcome<Option<Course>> {
        let walk: Walk = self
            .walk(values, &mut Frame::new(locals, constants, Activity::None))
            .map_err(|exit| if let Exit::Failed(fault) = exit { fault } else { stray_jump() })?;
        walk.course(values, self)
    }

    /// Lends a global's value, if that has been worked out. It stays in its place until the evaluator runs again.
    pub fn with_known_global<T>(&self, id: GlobalId, work: impl FnOnce(&Value) -> T) -> Option<T> {
        if let Lazy::Ready(value) = &*self.globals[id].borrow() { Some(work(value)) } else { None }
    }

    /// The table of a `memo fn` that has been called.
    pub fn known_memo(&self, id: FunctionId) -> Option<Rc<Memo>> {
        if let Lazy::Ready(memo) = &*self.memos[id].borrow() { Some(memo.clone()) } else { None }
    }

    /// Where the number of calls in progress is kept, and the lowest address of the stack at which one may start.
    pub fn depth_guard(&self) -> (*mut usize, usize) {
        (self.depth.calls.as_ptr(), self.depth.lowest_address)
    }
}

fn stray_jump() -> Fault {
    internal("a jump has left the statement that general code handed over")
}
