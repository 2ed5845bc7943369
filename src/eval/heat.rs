//! Moves code to general code once it is hot.
//!
//! Heat is the fuel that the evaluator has spent on something. A function is compiled at its next call, and a
//! transition at its next branch. A loop is compiled between two rounds, and by on-stack replacement the code
//! takes over its variables and does the rest.

use super::walk::Course;
use super::{Activity, Ending, Evaluator, Exit, Flow, Frame, GeneralCode, Unit};
use crate::base::diagnostic::Outcome;
use crate::ir::{Body, Each, Expr, FunctionId, ModelId, Program};
use crate::value::Value;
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
