//! Calls of functions, and how an error shows them.

use super::{Activity, Evaluator, Exit, Flow, Frame, Locals};
use crate::base::diagnostic::{ErrorKind, Fault, Outcome, internal};
use crate::base::profile::Spot;
use crate::ir::{FunctionId, Type};
use crate::value::{NOTHING, Value};

/// What is left in the place of a bulky argument after its last use. No float of the language is this.
pub const RELEASED: Value = Value::Float(f64::NAN);

impl Evaluator {
    /// Calls a function that uses no field.
    pub fn call(&self, id: FunctionId, arguments: &[Value], constants: &[Value]) -> Outcome<Value> {
        match self.invoke(id, arguments.iter().cloned().collect(), &mut Frame::new(&mut [], constants, Activity::None))
        {
            Ok(value) => Ok(value),
            Err(Exit::Failed(fault)) => Err(fault),
            Err(_) => Err(internal("a jump has left its function")),
        }
    }

    #[inline(always)]
    pub(super) fn invoke(&self, id: FunctionId, arguments: Locals, caller: &mut Frame) -> Flow<Value> {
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
    pub(super) fn enter(&self, id: FunctionId, mut locals: Locals, caller: &mut Frame) -> Flow<Value> {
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
    pub(super) fn is_unheard(&self) -> bool {
        self.watch.stopped() || self.fuel.is_speculating()
    }

    /// A bulky argument is shown by its name, as general code may have let go of it.
    pub(super) fn show_call(&self, id: FunctionId, arguments: &[Value]) -> String {
        let function = &self.program.functions[id];
        let shown = |((name, ty), value): (&(String, Type), &Value)| {
            if *value == RELEASED || value.is_bulky() { name.clone() } else { self.brief(ty, value) }
        };
        let shown: Vec<String> = function.formals.iter().zip(arguments).map(shown).collect();
        format!("{}({})", function.name, shown.join(", "))
    }
}
