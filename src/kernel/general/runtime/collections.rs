//! Operations on collections and strings, which general code calls without going through the evaluator's tree.
//!
//! Each gives null or zero if it has failed, and has then changed nothing that a program can see. The
//! evaluator does the statement again, and words the error.
//!
//! Each pointer that they are given is one to a whole value. An operand may lie within the target, so it is
//! read before the target is borrowed. That is what their safety rests on.

use super::Context;
use crate::base::diagnostic::Outcome;
use crate::value::{self, NOTHING, Op, Value};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{from_mut, from_ref, null, null_mut};

/// A panic can't pass through machine code. The evaluator will meet it again.
#[inline(always)]
fn tried<T>(work: impl FnOnce() -> Outcome<T>) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok()?.ok()
}

#[inline(always)]
fn is_done(work: impl FnOnce() -> Outcome<()>) -> u64 {
    tried(work).is_some().into()
}

pub extern "C" fn are_equal(a: &Value, b: &Value) -> u64 {
    (a == b).into()
}

pub extern "C" fn order(a: &Value, b: &Value) -> i64 {
    a.cmp(b) as i64
}

pub extern "C" fn length(whole: &Value) -> usize {
    whole.length()
}

pub extern "C" fn has_key(whole: &Value, key: &Value) -> u64 {
    whole.has_key(key).into()
}

pub extern "C" fn starts_with(text: &Value, start: &Value) -> u64 {
    text.starts_with(start).into()
}

pub extern "C" fn ends_with(text: &Value, end: &Value) -> u64 {
    text.ends_with(end).into()
}

pub extern "C" fn look_up(map: &Value, key: &Value) -> *const Value {
    if let Value::Map(entries) = map { entries.get(key).map_or(null(), from_ref) } else { null() }
}

pub extern "C" fn character(text: &Value, index: &Value, scratch: &mut MaybeUninit<Value>) -> *const Value {
    lend(index.position().and_then(|place| text.character_at(place)), scratch)
}

/// Nothing will drop what is put in `scratch`, so a value with a block is left to the evaluator.
#[inline(always)]
fn lend(value: Option<Value>, scratch: &mut MaybeUninit<Value>) -> *const Value {
    value.filter(Value::owns_nothing).map_or(null(), |value| scratch.write(value))
}

/// Does any other operation that makes no collection. Gives the address of the result, which is within an operand or
/// lasts as long, or is in `scratch`. Gives null where the evaluator must do it, as on any error.
pub unsafe extern "C" fn peek(
    op: &Op,
    count: usize,
    operands: *const &Value,
    scratch: &mut MaybeUninit<Value>,
) -> *const Value {
    // SAFETY: the code has written that many addresses there.
    let operands = unsafe { std::slice::from_raw_parts(operands, count) };
    let result: Value = match (*op, operands) {
        (Op::Get, [Value::Map(entries), key, default]) => return entries.get(key).unwrap_or(default),
        (Op::Min, [a, b]) => return *a.min(b),
        (Op::Max, [a, b]) => return *a.max(b),
        (Op::Contains, [Value::List(items), item]) => items.contains(item).into(),
        (Op::Contains, [text, piece]) if text.is_text() => text.as_str().contains(piece.as_str()).into(),
        (Op::Occurrences, [text, piece]) if piece.length() > 0 && text.is_text() => text.occurrences(piece).into(),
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
            return lend(tried(|| value::apply(*op, copies)), scratch);
        }
    };
    scratch.write(result)
}

/// Does any operation on a row of operands, which are on loan.
pub unsafe extern "C" fn operate(context: &Context, op: &Op, count: usize, row: *const Value, into: *mut Value) -> u64 {
    // SAFETY: the code has written that many values there.
    let operands = unsafe { std::slice::from_raw_parts(row, count) };
    // SAFETY: see the top of the file. The operands are copies, which keep nothing alive, so `into` changes only last.
    let into = unsafe { &mut *into };
    is_done(|| {
        match value::apply_briefly(*op, operands) {
            Some(result) => into.assign(result),
            None => *into = context.evaluator.operate_at_length(*op, operands)?,
        }
        Ok(())
    })
}

/// Gives a list or a tuple items that nothing else shares.
pub extern "C" fn unshare(context: &Context, target: &mut Value) -> u64 {
    is_done(|| context.evaluator.unshare(target))
}

/// Where a map holds the value of a key, to be changed.
pub unsafe extern "C" fn entry(context: &Context, map: *mut Value, key: *const Value) -> *mut Value {
    // SAFETY: see the top of the file. The copy of the key is only lent, and the map loses no key.
    let (key, map) = unsafe { (ManuallyDrop::new(key.read()), &mut *map) };
    tried(|| context.evaluator.entry(map, &key).map(from_mut)).unwrap_or(null_mut())
}

pub unsafe extern "C" fn insert(context: &Context, map: *mut Value, key: *const Value, value: *const Value) -> u64 {
    // SAFETY: see the top of the file.
    let (key, value, map) = unsafe { ((*key).clone(), (*value).clone(), &mut *map) };
    is_done(|| context.evaluator.insert(map, key, value))
}

pub unsafe extern "C" fn update(context: &Context, target: *mut Value, op: &Op, value: *const Value) -> u64 {
    // SAFETY: see the top of the file.
    let (value, target) = unsafe { ((*value).clone(), &mut *target) };
    is_done(|| context.evaluator.update(target, *op, &value))
}

pub unsafe extern "C" fn update_item(context: &Context, target: *mut Value, op: &Op, item: *const Value) -> u64 {
    // SAFETY: see the top of the file.
    let (item, target) = unsafe { ((*item).clone(), &mut *target) };
    is_done(|| context.evaluator.update_item(target, *op, item))
}

/// The row has one bound or two, which are on loan.
pub unsafe extern "C" fn shorten(context: &Context, list: &mut Value, count: usize, row: *const Value) -> u64 {
    // SAFETY: the code has written that many values there.
    let bounds = unsafe { std::slice::from_raw_parts(row, count) };
    is_done(|| context.evaluator.shorten(list, &bounds[0], bounds.get(1)))
}
