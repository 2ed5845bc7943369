//! What machine code and the Rust that calls it must agree on.

use crate::contract::{Marking, PackedChance};
use crate::eval::Memo;

/// What a transition's code works on. Columns that it doesn't write may be null.
#[repr(C)]
pub struct Batch<'a> {
    pub keys: *const u64,
    pub stride_bytes: usize,
    pub count: usize,
    pub constants: *const i64,
    pub edge_capacity: usize,
    pub mark_capacity: usize,
    pub sources: *mut u32,
    pub targets: *mut u64,
    pub scores: *mut i64,
    pub shifts: *mut u32,
    pub chances: *mut PackedChance,
    pub marks: *mut Marking,
    pub edge_count: usize,
    pub mark_count: usize,
    pub runtime_calls: RuntimeCalls<'a>,
}

/// Runs the runtime call with this number on these words.
pub type RuntimeCalls<'a> = &'a mut dyn FnMut(usize, &[i64]) -> Option<i64>;

/// A function that gives up returns zero too, which is an empty cell.
pub enum Status {
    GaveUp,
    Finished,
    Full,
}

/// Called by generated code for a cell that it didn't find filled.
///
/// # Safety
/// `memo` must be alive, and `key` must have as many words as its layout.
pub unsafe extern "C" fn fill_cell(memo: *const Memo, key: *const u64) -> u64 {
    // SAFETY: the caller's promise.
    let (memo, key) = unsafe { (&*memo, std::slice::from_raw_parts(key, (*memo).layout.width)) };
    memo.fill_natively(key)
}

/// Called by generated code with a row of a runtime call's number and its words. Puts the result in the number's place,
/// or gives zero. A panic can't pass through machine code, and the evaluator will meet it again.
///
/// # Safety
/// The row must have `count` words, and at least one.
pub unsafe extern "C" fn call_runtime(batch: &mut Batch, row: *mut i64, count: usize) -> u64 {
    // SAFETY: the caller's promise.
    let row = unsafe { std::slice::from_raw_parts_mut(row, count) };
    let work = std::panic::AssertUnwindSafe(|| (batch.runtime_calls)(row[0] as usize, &row[1..]));
    let Ok(Some(result)) = std::panic::catch_unwind(work) else { return 0 };
    row[0] = result;
    1
}
