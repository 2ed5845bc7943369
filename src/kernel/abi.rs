//! What machine code and the Rust that calls it must agree on.

use crate::contract::{Marking, PackedChance};
use crate::eval::Memo;

/// What a transition's code works on. Columns that it doesn't write may be null.
#[repr(C)]
pub struct Batch {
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
}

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
