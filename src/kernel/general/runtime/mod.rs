//! The functions that general code calls.
//!
//! Each pointer to a value that they are given is one to a whole value, which nothing else touches during
//! the call. A row of locals has as many as its count says. That is what their safety rests on.

use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::base::source::Span;
use crate::eval::{Course, Ending, Evaluator, Memo, Stride, endless_loop};
use crate::ir::{Expr, Fold, FunctionId, GlobalId, Id};
use crate::value::{self, NOTHING, Op, Value};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::{from_ref, null};

#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Status {
    Finished,
    /// The fault is in the context.
    Failed,
    Returned,
    Decided,
    /// A loop's values have no course.
    Unfit,
}

/// Takes the inputs out of their slots, and puts the result in one. The last argument is the
/// function's place for [`call`], and the address of its stride for a loop.
pub type Entry = unsafe extern "C" fn(&Context, *mut Value, *mut Value, usize) -> Status;
pub const ENTRY_ARGUMENTS: usize = 4;

/// What all the code shares, from the evaluator's call of it until that returns.
pub struct Context<'a> {
    evaluator: &'a Evaluator,
    constants: &'a [Value],
    fault: Cell<Option<Fault>>,
}

impl<'a> Context<'a> {
    pub fn new(evaluator: &'a Evaluator, constants: &'a [Value]) -> Self {
        Context { evaluator, constants, fault: Cell::new(None) }
    }

    pub fn take_fault(&self) -> Fault {
        self.fault.take().unwrap_or_else(|| internal("general code failed without a cause"))
    }

    /// A panic can't pass through machine code, so it becomes an error here.
    #[inline(always)]
    fn status_of(&self, work: impl FnOnce() -> Outcome<Status>) -> Status {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        outcome.unwrap_or_else(|_| Err(internal("the evaluator has broken down"))).unwrap_or_else(|fault| {
            self.fault.set(Some(fault));
            Status::Failed
        })
    }
}

/// Has the evaluator run a statement. Its value, or one that it returns, goes `into` a slot if that isn't null.
pub unsafe extern "C" fn evaluate(
    context: &Context,
    locals: *mut Value,
    count: usize,
    expr: &Expr,
    into: *mut Value,
) -> Status {
    context.status_of(|| {
        // SAFETY: see the top of the file.
        let locals = unsafe { std::slice::from_raw_parts_mut(locals, count) };
        let (value, status) = match context.evaluator.run_among(expr, locals, context.constants)? {
            Ending::Finished(value) => (value, Status::Finished),
            Ending::Returned(value) => (value, Status::Returned),
            Ending::Decided => return Ok(Status::Decided),
        };
        // SAFETY: the same. The slot may be one of the locals, which are no longer borrowed.
        if let Some(slot) = unsafe { into.as_mut() } {
            *slot = value;
        }
        Ok(status)
    })
}

/// Finds the course of a loop. `items` is null if that is expected to be one of numbers.
pub unsafe extern "C" fn begin(
    context: &Context,
    locals: *mut Value,
    count: usize,
    values: &Expr,
    stride: *mut Stride,
    items: *mut Value,
) -> Status {
    context.status_of(|| {
        // SAFETY: see the top of the file.
        let locals = unsafe { std::slice::from_raw_parts_mut(locals, count) };
        let Some(course) = context.evaluator.course_among(values, locals, context.constants)? else {
            return Ok(Status::Unfit);
        };
        let Course { stride: found, items: list } = course;
        // SAFETY: the code has room for a stride there, and the locals are no longer borrowed.
        let slot = unsafe {
            stride.write(found);
            items.as_mut()
        };
        match (slot, list) {
            (Some(slot), Some(list)) => *slot = Value::List(list),
            (None, None) => {}
            _ => return Err(internal("a loop has the wrong kind of course")),
        }
        Ok(Status::Finished)
    })
}

/// Calls a function through the evaluator, which sees to its table if it has one, and to compiling it.
pub unsafe extern "C" fn call(context: &Context, arguments: *mut Value, into: *mut Value, function: usize) -> Status {
    context.status_of(|| {
        let id = FunctionId::at(function);
        let count = context.evaluator.program.functions[id].formals.len();
        // SAFETY: the checker has given the call as many arguments as the function has.
        let arguments = unsafe { std::slice::from_raw_parts_mut(arguments, count) };
        let result = context.evaluator.call(id, arguments, context.constants);
        arguments.fill(NOTHING);
        // SAFETY: see the top of the file.
        unsafe { *into = result? };
        Ok(Status::Finished)
    })
}

/// Makes a fold's result of what it has gathered.
pub unsafe extern "C" fn conclude(context: &Context, fold: &Fold, gathered: *mut Value, into: *mut Value) -> Status {
    context.status_of(|| {
        // SAFETY: see the top of the file.
        unsafe { *into = context.evaluator.conclude(*fold, gathered.replace(NOTHING))? };
        Ok(Status::Finished)
    })
}

/// Does an operation that makes no collection. Gives the address of the result, which is within an operand or
/// lasts as long, or is a number in `scratch`. Gives null where the evaluator must do it, as on any error.
pub unsafe extern "C" fn peek(op: &Op, count: usize, operands: *const &Value, scratch: *mut Value) -> *const Value {
    // SAFETY: the code has written that many addresses there.
    let operands = unsafe { std::slice::from_raw_parts(operands, count) };
    let character = |character: Option<char>| character.and_then(|character| Value::with_ascii(character, from_ref));
    let number: Value = match (*op, operands) {
        (Op::Lookup, [Value::Map(entries), key]) => return entries.get(key).map_or(null(), from_ref),
        (Op::Get, [Value::Map(entries), key, default]) => return entries.get(key).unwrap_or(default),
        (Op::Min, [a, b]) => return *a.min(b),
        (Op::Max, [a, b]) => return *a.max(b),
        (Op::Index, [Value::Str(text), index]) => {
            return character(index.position().and_then(|place| text.character(place))).unwrap_or(null());
        }
        (Op::Chr, [code]) => {
            return character(code.small().and_then(|code| u8::try_from(code).ok()).map(char::from)).unwrap_or(null());
        }
        (Op::Equal, [a, b]) => (a == b).into(),
        (Op::NotEqual, [a, b]) => (a != b).into(),
        (Op::Less, [a, b]) => (a < b).into(),
        (Op::LessEqual, [a, b]) => (a <= b).into(),
        (Op::Length, [whole]) => whole.length().into(),
        (Op::Contains, [Value::Set(members), item]) => members.contains(item).into(),
        (Op::Contains, [Value::Map(entries), key]) => entries.contains_key(key).into(),
        // Work on large numbers is charged to the limits, which the evaluator does.
        _ if operands.iter().any(|operand| matches!(operand, Value::Big(_))) => return null(),
        _ => {
            let mut copies = [const { ManuallyDrop::new(NOTHING) }; 3];
            for (copy, &operand) in copies.iter_mut().zip(operands) {
                // SAFETY: the copy is only lent, and never dropped.
                *copy = ManuallyDrop::new(unsafe { from_ref(operand).read() });
            }
            // SAFETY: `ManuallyDrop` is transparent, and no operation that is peeked at has more operands.
            let copies = unsafe { std::slice::from_raw_parts(copies.as_ptr().cast::<Value>(), count.min(3)) };
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| value::apply(*op, copies))) {
                Ok(Ok(number @ (Value::Int(_) | Value::Float(_)))) => number,
                _ => return null(),
            }
        }
    };
    // SAFETY: the code has room for a value there, and a number needs no dropping.
    unsafe { scratch.write(number) };
    scratch
}

/// The address of a global's value, or null if that has not been worked out.
pub extern "C" fn global(context: &Context, place: usize) -> *const Value {
    context.evaluator.with_known_global(GlobalId::at(place), from_ref).unwrap_or(null())
}

/// Puts a copy of a value in a slot. The value may lie within what the slot holds.
pub unsafe extern "C" fn copy(from: *const Value, into: *mut Value) {
    // SAFETY: see the top of the file. The copy is whole before the old value is dropped.
    unsafe { *into = (*from).clone() };
}

pub unsafe extern "C" fn clear(slots: *mut Value, count: usize) {
    // SAFETY: see the top of the file.
    unsafe { std::slice::from_raw_parts_mut(slots, count) }.fill(NOTHING);
}

/// The cell for a result of a `memo fn`.
pub extern "C" fn cell(memo: &Memo, result: &Value) -> u64 {
    memo.cell(result)
}

/// Gives the fault a place, unless it has one.
pub extern "C" fn locate(context: &Context, span: &Span) {
    context.fault.set(Some(context.take_fault().at(*span)));
}

/// Fails as the run is to stop, or as calls are nested too deep.
pub extern "C" fn stop(context: &Context) {
    context.fault.set(Some(context.evaluator.too_deep()));
}

pub extern "C" fn end_endless_loop(context: &Context) {
    context.fault.set(Some(endless_loop()));
}

/// Notes the call in which the fault was met.
pub unsafe extern "C" fn leave_call(context: &Context, function: usize, locals: *const Value, count: usize) {
    // SAFETY: see the top of the file.
    let locals = unsafe { std::slice::from_raw_parts(locals, count) };
    context.status_of(|| Err(context.evaluator.within_call(context.take_fault(), FunctionId::at(function), locals)));
}
