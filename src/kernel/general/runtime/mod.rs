//! The functions that general code calls.
//!
//! Each pointer to a value that they are given is one to a whole value, which nothing else touches during
//! the call. A row of locals has as many as its count says. That is what their safety rests on.

mod collections;

pub use collections::{
    are_equal, character, ends_with, entry, has_key, insert, length, look_up, operate, order, peek, shorten,
    starts_with, unshare, update, update_item,
};

use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::base::source::Span;
use crate::base::usage::Technique;
use crate::eval::{Branch, Course, Ending, Evaluator, Landmark, Memo, RELEASED, Scope, Stride, endless_loop};
use crate::ir::{Choice, Expr, Fold, FunctionId, GlobalId, Id};
use crate::value::{NOTHING, Value};
use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::{from_mut, from_ref, null, null_mut};

#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Status {
    Finished,
    /// The fault is in the context.
    Failed,
    Returned,
    Decided,
    Dropped,
    /// A loop's values have no course.
    Unfit,
}

/// Takes the inputs out of their slots, and puts the result in one. The last argument is the
/// function's place for [`call`], the address of its stride for a loop, and a landmark for a body.
pub type Entry = unsafe extern "C" fn(&Context, *mut Value, *mut Value, usize) -> Status;
pub const ENTRY_ARGUMENTS: usize = 4;

/// What all the code shares, from the evaluator's call of it until that returns.
pub struct Context<'a, 'b> {
    evaluator: &'a Evaluator,
    constants: &'a [Value],
    /// Null outside a transition. It is borrowed for as long as the context lives.
    branch: *mut Branch<'b>,
    constant_row: Row,
    /// The branch's fields, which stay in their place.
    field_row: Row,
    fault: Cell<Option<Fault>>,
}

/// A slice that machine code reads.
pub struct Row {
    pub first: *const Value,
    pub count: usize,
}

impl<'a, 'b> Context<'a, 'b> {
    pub const CONSTANTS: usize = offset_of!(Context, constant_row);
    pub const FIELDS: usize = offset_of!(Context, field_row);

    #[inline]
    pub fn new(evaluator: &'a Evaluator, Scope { constants, mut branch }: Scope<'a, 'b>) -> Self {
        let fields = branch.as_mut().map_or(&mut [][..], |branch| &mut branch.fields);
        Context {
            evaluator,
            constants,
            constant_row: Row { first: constants.as_ptr(), count: constants.len() },
            field_row: Row { first: fields.as_mut_ptr(), count: fields.len() },
            branch: branch.map_or(null_mut(), from_mut),
            fault: Cell::new(None),
        }
    }

    /// Only one scope may be in use at a time, which holds as the code calls one function here at a time.
    unsafe fn scope(&self) -> Scope<'_, 'b> {
        // SAFETY: the context has borrowed the branch, and the caller lends it on to nothing else.
        Scope { constants: self.constants, branch: unsafe { self.branch.as_mut() } }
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

/// Puts the value of an ending `into` a slot, unless that is null.
#[inline]
unsafe fn deliver(ending: Ending, into: *mut Value) -> Status {
    let (value, status) = match ending {
        Ending::Finished(value) => (value, Status::Finished),
        Ending::Returned(value) => (value, Status::Returned),
        Ending::Decided => return Status::Decided,
        Ending::Dropped => return Status::Dropped,
    };
    // SAFETY: see the top of the file.
    if let Some(slot) = unsafe { into.as_mut() } {
        slot.assign(value);
    }
    status
}

/// Has the evaluator run a statement. A function that is no helper is outside any branch, whoever calls it.
pub unsafe extern "C" fn evaluate<const SEES_BRANCH: bool>(
    context: &Context,
    locals: *mut Value,
    count: usize,
    expr: &Expr,
    into: *mut Value,
) -> Status {
    context.status_of(|| {
        // SAFETY: see the top of the file.
        let (locals, mut scope) = unsafe { (std::slice::from_raw_parts_mut(locals, count), context.scope()) };
        scope.branch.take_if(|_| !SEES_BRANCH);
        context.evaluator.usage().note(Technique::SlowStep);
        let ending = context.evaluator.run_among(expr, locals, scope)?;
        // SAFETY: the same. The slot may be one of the locals, which are no longer borrowed.
        Ok(unsafe { deliver(ending, into) })
    })
}

/// Takes a choice's value from the trail, and stores whether that had one.
pub unsafe extern "C" fn follow(
    context: &Context,
    locals: *mut Value,
    count: usize,
    choice: &Choice,
    into: *mut Value,
) -> Status {
    context.status_of(|| {
        // SAFETY: see the top of the file.
        let (locals, scope) = unsafe { (std::slice::from_raw_parts_mut(locals, count), context.scope()) };
        let is_followed = Evaluator::follow_among(choice, locals, scope)?;
        // SAFETY: the same. The locals are no longer borrowed.
        unsafe { (*into).assign(is_followed.into()) };
        Ok(Status::Finished)
    })
}

pub unsafe extern "C" fn visit(context: &Context, locals: *const Value, count: usize, landmark: Landmark) {
    // SAFETY: see the top of the file.
    let (locals, scope) = unsafe { (std::slice::from_raw_parts(locals, count), context.scope()) };
    if let Some(branch) = scope.branch {
        branch.visit(landmark, locals);
    }
}

pub extern "C" fn note_drop(context: &Context, span: &Span) {
    // SAFETY: no other scope is in use while the code runs.
    if let Some(branch) = unsafe { context.scope() }.branch {
        branch.dropped_at = Some(*span);
    }
}

/// Gives the landmark at which the next branch starts, or else [`Landmark::TOP`] if the code must end this one.
pub unsafe extern "C" fn skip(context: &Context, locals: *mut Value, count: usize) -> Landmark {
    // SAFETY: see the top of the file.
    let (locals, scope) = unsafe { (std::slice::from_raw_parts_mut(locals, count), context.scope()) };
    scope.branch.and_then(|branch| branch.skip(locals)).unwrap_or(Landmark::TOP)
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
        // SAFETY: see the top of the file.
        let ending = context.evaluator.call_among(id, arguments, unsafe { context.scope() })?;
        // SAFETY: the same.
        Ok(unsafe { deliver(ending, into) })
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

/// The address of a global's value, or null if that has not been worked out.
pub extern "C" fn global(context: &Context, place: usize) -> *const Value {
    context.evaluator.with_known_global(GlobalId::at(place), from_ref).unwrap_or(null())
}

/// Drops a value that no slot holds any more.
pub unsafe extern "C" fn dispose(tag: u64, payload: u64) {
    // SAFETY: these are the two words of a whole value, and the code owned it.
    drop(unsafe { std::mem::transmute::<[u64; 2], Value>([tag, payload]) });
}

/// Puts an item of a loop's list in its slot.
pub unsafe extern "C" fn item(context: &Context, list: &Value, place: usize, into: *mut Value) -> Status {
    context.status_of(|| {
        let item = if let Value::List(items) = list { items.item(place) } else { None };
        // SAFETY: see the top of the file.
        unsafe { *into = item.ok_or_else(|| internal("a loop has left its list"))? };
        Ok(Status::Finished)
    })
}

pub extern "C" fn release(argument: &mut Value) {
    if argument.is_bulky() {
        *argument = RELEASED;
    }
}

pub unsafe extern "C" fn clear(slots: *mut Value, count: usize) {
    // SAFETY: see the top of the file.
    unsafe { std::slice::from_raw_parts_mut(slots, count) }.iter_mut().for_each(|slot| slot.assign(NOTHING));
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
