//! General code, from a baseline compiler: machine code for any function, loop or transition, whatever its types.
//!
//! It keeps its variables in a row of the evaluator's own `Value`s, so the evaluator can run any one
//! statement in its place. `flatten` cuts the source into statements that do one thing each. `emit` gives
//! each a fast path for machine-sized numbers and for lists, which changes nothing until all its checks
//! have passed. If one fails, on an overflow, a bad index or a shared list, the evaluator does that
//! statement, and the code goes on. So a large number costs one slow operation, and every error is
//! worded by the evaluator.

mod anatomy;
mod emit;
mod flatten;
mod liveness;
mod plain;
mod runtime;
mod steps;
mod tables;

use super::codegen::{Executable, Target};
use super::job::is_too_long;
use crate::base::diagnostic::Outcome;
use crate::eval::{Course, Ending, Evaluator, GeneralCode, Landmark, Scope, Unit};
use crate::ir::{Each, FunctionId, Program};
use crate::value::{NOTHING, Value};
use runtime::{Context, Entry, Status};
use std::cell::Cell;
use std::rc::Rc;
use steps::{Flattened, Form};

/// How the general code of one evaluator calls each function: its own code, or until it has some the evaluator.
pub struct Entries(Each<FunctionId, Cell<Entry>>);

impl Entries {
    pub fn new(program: &Program) -> Entries {
        Entries(program.functions.iter().map(|_| Cell::new(runtime::call as Entry)).collect())
    }
}

struct Code {
    entry: Entry,
    /// The code holds the addresses of its expressions.
    flattened: Flattened,
    _tables: tables::Tables,
    _executable: Executable,
}

/// Gives `None` for a unit that is too large, and the reason if the system can't make code.
///
/// `entries` must be the evaluator's own. The evaluator keeps the code of a function for as long as it lives.
pub fn compile(
    isa: &Target,
    evaluator: &Evaluator,
    entries: &Entries,
    unit: Unit,
) -> Result<Option<Rc<dyn GeneralCode>>, String> {
    if is_too_long(unit.code(&evaluator.program)) {
        return Ok(None);
    }
    if !anatomy::is_as_expected() {
        return Err("this build of Trellis has values that machine code can't read".into());
    }
    let mut flattened = flatten::flatten(evaluator, unit);
    liveness::let_go_early(&evaluator.program, unit, &mut flattened);
    let mut executable = Executable::new(isa.clone());
    let signature = executable.c_signature(runtime::ENTRY_ARGUMENTS);
    let tables = tables::Tables::default();
    let address = executable.define(signature, |builder| {
        emit::emit(builder, emit::Sources { evaluator, entries: &entries.0, unit: &flattened, tables: &tables });
    })?;
    // SAFETY: the function has just been made with this signature and the host's C calling convention.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
    if let Unit::Function(id) = unit {
        entries.0[id].set(entry);
    }
    Ok(Some(Rc::new(Code { entry, flattened, _tables: tables, _executable: executable })))
}

impl Code {
    /// `result` comes in with a loop's items, if it has any.
    fn run(&self, context: Context, inputs: &mut [Value], mut result: Value, extra: usize) -> Outcome<Ending> {
        let Flattened { form, slots, inputs: count, .. } = self.flattened;
        let inputs = &mut inputs[..if form == Form::Body { slots } else { count }];
        // SAFETY: the code reads and writes that many inputs, and `result`, and leaves a whole value in each. It
        // checks a value's tag before it reads its payload, an index against its list's length, and that a list
        // is unshared before it changes it. All else that it has the address of belongs to `self`, or to the
        // evaluator that it was made for, which is the one in the context.
        let status = unsafe { (self.entry)(&context, inputs.as_mut_ptr(), &mut result, extra) };
        match status {
            Status::Finished => Ok(Ending::Finished(result)),
            Status::Returned => Ok(Ending::Returned(result)),
            Status::Decided => Ok(Ending::Decided),
            Status::Dropped => Ok(Ending::Dropped),
            Status::Failed | Status::Unfit => Err(context.take_fault()),
        }
    }
}

impl GeneralCode for Code {
    fn call(&self, evaluator: &Evaluator, arguments: &mut [Value], scope: Scope) -> Outcome<Ending> {
        self.run(Context::new(evaluator, scope), arguments, NOTHING, 0)
    }

    fn resume(&self, evaluator: &Evaluator, locals: &mut [Value], scope: Scope, rest: Course) -> Outcome<Ending> {
        let Course { stride, items } = rest;
        let stride = std::ptr::from_ref(&stride).expose_provenance();
        self.run(Context::new(evaluator, scope), locals, items.map_or(NOTHING, Value::List), stride)
    }

    fn proceed(&self, evaluator: &Evaluator, locals: &mut [Value], scope: Scope, from: Landmark) -> Outcome<Ending> {
        self.run(Context::new(evaluator, scope), locals, NOTHING, from.0)
    }

    fn slots(&self) -> usize {
        self.flattened.slots
    }
}
