//! Moves functions and loops to general code once they are hot, and serves that code.
//!
//! Heat is the fuel that the evaluator has spent on something. A function is compiled at its next
//! call. A loop is compiled between two rounds, and the code takes over its variables and does the rest.

use super::walk::{Course, Walk};
use super::{Activity, Ending, Evaluator, Exit, Flow, Frame, GeneralCode, Lazy, Memo, Unit};
use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::ir::{Each, Effects, Expr, FunctionId, GlobalId, Program};
use crate::value::{NOTHING, Value};
use hashbrown::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// A call takes the evaluator about as long as this many rounds of a loop.
const HEAT_OF_A_CALL: u64 = 4;

/// `None` if it can't be compiled.
type Code = Option<Rc<dyn GeneralCode>>;

pub(super) struct Heat {
    functions: Each<FunctionId, FunctionHeat>,
    /// By the address of the loop, in the program or in the code of another.
    loops: RefCell<HashMap<*const Expr, Code, ahash::RandomState>>,
}

#[derive(Default)]
struct FunctionHeat {
    heat: Cell<u64>,
    code: OnceCell<Code>,
}

impl Heat {
    pub fn new(program: &Program) -> Heat {
        Heat { functions: program.functions.defaults(), loops: RefCell::default() }
    }

    /// A new program has its loops at other addresses.
    pub fn forget_loops(&mut self) {
        self.loops.get_mut().clear();
    }

    #[inline]
    pub fn warm(&self, id: FunctionId, fuel: u64) {
        let heat = &self.functions[id].heat;
        heat.set(heat.get().saturating_add(fuel));
    }
}

impl Evaluator {
    /// How much heat repays compiling. Machine code spends no fuel, so a speculation can't use it.
    #[inline]
    fn patience(&self) -> Option<u64> {
        if self.fuel.is_speculating() { None } else { self.host.patience() }
    }

    /// Counts a call, and gives the function's code if it has some by now.
    #[inline]
    pub(super) fn code_of(&self, id: FunctionId) -> Outcome<Option<&dyn GeneralCode>> {
        let Some(patience) = self.patience() else { return Ok(None) };
        let FunctionHeat { heat, code } = &self.heat.functions[id];
        self.heat.warm(id, HEAT_OF_A_CALL);
        if code.get().is_none() && heat.get() >= patience {
            let is_pure = self.program.functions[id].effects == Effects::default();
            _ = code.set(if is_pure { self.host.compile(self, Unit::Function(id))? } else { None });
        }
        Ok(code.get().and_then(Option::as_deref))
    }

    /// The reading of the fuel at which a loop that starts now is hot.
    #[inline]
    pub(super) fn hot_at(&self, frame: &Frame) -> Option<u64> {
        let patience = self.patience().filter(|_| matches!(frame.activity, Activity::None))?;
        Some(self.fuel.reading().saturating_add(patience))
    }

    /// Has general code do the rest of a loop, and tells whether it did.
    #[cold]
    pub(super) fn finish_natively(&self, whole: &Expr, rest: Course, frame: &mut Frame) -> Flow<bool> {
        let known = self.heat.loops.borrow().get(&std::ptr::from_ref(whole)).cloned();
        let code = known.map_or_else(|| self.host.compile(self, Unit::Loop(whole)), Ok)?;
        self.heat.loops.borrow_mut().insert(whole, code.clone());
        let Some(code) = code else { return Ok(false) };
        match code.resume(self, frame.locals, frame.constants, rest)? {
            Ending::Finished(_) => Ok(true),
            Ending::Decided => Err(Exit::Decided),
            Ending::Returned(value) => {
                frame.returned = value;
                Err(Exit::Return)
            }
        }
    }
}

/// What general code asks of the evaluator. The code keeps its variables as the evaluator does.
impl Evaluator {
    /// Evaluates an expression or a statement that uses no field.
    #[inline]
    pub fn run_among(&self, expr: &Expr, locals: &mut [Value], constants: &[Value]) -> Outcome<Ending> {
        let mut frame = Frame::new(locals, constants, Activity::None);
        match self.eval(expr, &mut frame) {
            Ok(value) => Ok(Ending::Finished(value)),
            Err(Exit::Failed(fault)) => Err(fault),
            Err(Exit::Decided) => Ok(Ending::Decided),
            Err(Exit::Return) => Ok(Ending::Returned(std::mem::replace(&mut frame.returned, NOTHING))),
            Err(Exit::Break | Exit::Continue | Exit::Dropped) => Err(stray_jump()),
        }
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
