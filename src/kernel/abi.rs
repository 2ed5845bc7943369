//! What machine code and the Rust that calls it must agree on.

use super::form::{Edge, Operand};
use crate::contract::{Addition, Keys, Marking, PackedChance, RankTables, Region};
use crate::eval::Memo;
use std::mem::{MaybeUninit, offset_of};
use std::ptr::null_mut;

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
    pub has_overflowed: bool,
    pub cells: MaybeUninit<Cells>,
}

impl<'a> Batch<'a> {
    /// For each column that an edge writes, but for its source and its marks: its offset, the bytes of a cell, and a row of cells.
    pub fn columns_of(edge: &Edge) -> impl Iterator<Item = (usize, usize, &[Operand])> {
        let columns = [
            (offset_of!(Batch, targets), 8, &edge.key[..]),
            (offset_of!(Batch, scores), 8, edge.score.as_slice()),
            (offset_of!(Batch, shifts), 4, edge.shift.as_slice()),
            (offset_of!(Batch, chances), 8, edge.chance.as_slice().as_flattened()),
        ];
        columns.into_iter().filter(|(.., row)| !row.is_empty())
    }

    #[inline(always)]
    pub fn without_columns(keys: Keys, constants: &[i64], runtime_calls: RuntimeCalls<'a>) -> Batch<'a> {
        Batch {
            keys: keys.words.as_ptr(),
            stride_bytes: keys.stride * 8,
            count: keys.len(),
            constants: constants.as_ptr(),
            edge_capacity: 0,
            mark_capacity: 0,
            sources: null_mut(),
            targets: null_mut(),
            scores: null_mut(),
            shifts: null_mut(),
            chances: null_mut(),
            marks: null_mut(),
            edge_count: 0,
            mark_count: 0,
            runtime_calls,
            has_overflowed: false,
            cells: MaybeUninit::uninit(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Optimisation {
    None,
    Speed,
}

/// How a routine adds.
#[derive(Clone, Copy)]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser's code doesn't add"))]
pub struct Adding {
    pub addition: Addition,
    /// No key may then have all its bits set.
    pub caches_cells: bool,
}

pub const CACHED_CELLS: usize = 64;

/// A [`Region`], for code that adds its edges there. Other code reads none of it.
#[repr(C)]
pub struct Cells {
    pub shift: u64,
    pub bits: u64,
    pub below: u64,
    pub last_major: usize,
    pub last_minor: usize,
    pub majors: *const u64,
    pub minors: *const u64,
    pub biased_first: u64,
    pub count: usize,
    pub is_reached: *mut u8,
    pub weights: *mut u64,
    pub modulus: u64,
    /// Keys that have been met, each with the address of its cell.
    pub cache: [[u64; 2]; CACHED_CELLS],
}

impl Cells {
    /// Gives `None` unless the code would keep within the region's memory, whatever the keys.
    pub fn of(region: &mut Region, addition: Addition) -> Option<Cells> {
        let RankTables { cut, majors, minors } = region.tables;
        if majors.len() != 1 << cut.bits || region.weights.len() != region.is_reached.len() * addition.limbs() {
            return None;
        }
        Some(Cells {
            shift: cut.shift.into(),
            bits: cut.bits.into(),
            below: cut.below(),
            last_major: majors.len() - 1,
            last_minor: minors.len().checked_sub(1)?,
            majors: majors.as_ptr(),
            minors: minors.as_ptr(),
            biased_first: region.first + RankTables::BIAS,
            count: region.is_reached.len(),
            is_reached: region.is_reached.as_mut_ptr(),
            weights: region.weights.as_mut_ptr(),
            modulus: if let Addition::Residue(modulus) = addition { modulus } else { 0 },
            cache: [[u64::MAX; 2]; CACHED_CELLS],
        })
    }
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
