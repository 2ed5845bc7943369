//! Calls the code of routines, and keeps alive all that it has the address of.

use super::abi::{Adding, Batch, Cells, RuntimeCalls, Status};
use super::backend::MachineCode;
use super::form::Routine;
use super::interpreter::{self, Memory};
use super::runtime_call::{Runner, RuntimeCall};
use crate::base::source::Span;
use crate::base::watch::Watch;
use crate::contract::{Added, Addition, Edges, Kernel, Keys, Region, Wants};
use crate::eval::{CompiledFunction, Evaluator, Instance, Memo};
use std::mem::MaybeUninit;
use std::rc::Weak;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// How a transition's routine is run.
pub enum Backend {
    /// With the constants for one step.
    Machine(Arc<MachineCode>, Vec<i64>),
    Interpreted(Routine),
}

/// A transition's code, and everything whose address it holds.
pub struct NativeKernel {
    pub(super) code: Backend,
    pub(super) source_width: usize,
    /// Zero for a probe.
    pub(super) target_width: usize,
    /// Whether a key's first word has bits that no field takes.
    pub(super) has_spare_bits: bool,
    pub(super) columns: Wants,
    pub(super) watch: Arc<Watch>,
    pub(super) tables: Vec<Arc<[i64]>>,
    pub(super) tally_flag: Arc<AtomicBool>,
    pub(super) runtime_calls: Vec<Arc<RuntimeCall>>,
}

/// By itself, it gives up at any runtime call.
impl Kernel for NativeKernel {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        self.run(keys, edges, &mut |_, _| None)
    }

    fn add_to(&self, region: &mut Region, addition: Addition, records: Keys, leavers: &mut Vec<u64>) -> Added {
        let is_plain = Wants { scores: false, ..self.columns } == Wants::default();
        let suits = is_plain && (self.source_width, self.target_width, records.stride) == (1, 1, 1 + addition.limbs());
        let adding = Adding { addition, caches_cells: region.caches_cells && self.has_spare_bits };
        let Backend::Machine(code, constants) = &self.code else { return Added::None };
        let Some((code, cells)) = suits.then(|| code.adder(adding).zip(Cells::of(region, addition))).flatten() else {
            return Added::None;
        };
        leavers.clear();
        let no_calls: RuntimeCalls = &mut |_, _| None;
        let mut batch = Batch {
            edge_capacity: leavers.capacity() / records.stride,
            targets: leavers.as_mut_ptr(),
            cells: MaybeUninit::new(cells),
            ..Batch::without_columns(records, constants, no_calls)
        };
        // SAFETY: the code reads as it does in `run_machine_code`, and also the weight after each key, for which the stride has room.
        // It writes only within the bounds that `Cells::of` has checked, and records of that stride below the capacity.
        let is_finished = unsafe { code.call((&raw mut batch).cast()) } == Status::Finished as u64;
        // SAFETY: it has written every word of that many records. The count is zero unless it finished.
        unsafe { leavers.set_len(batch.edge_count * records.stride) };
        region.has_overflowed |= batch.has_overflowed;
        if is_finished { Added::All } else { Added::Some }
    }
}

impl NativeKernel {
    /// The first expression that it needs an evaluator for.
    pub fn first_runtime_call(&self) -> Option<Span> {
        self.runtime_calls.first().map(|runtime_call| runtime_call.span)
    }

    /// Expands with an evaluator at hand, and that evaluator's copy of the instance.
    pub fn expand_with(
        &self,
        evaluator: &Evaluator,
        instance: &Instance,
        runner: &mut Runner,
        keys: Keys,
        edges: &mut Edges,
    ) -> bool {
        self.run(keys, edges, &mut |number, words| runner.run(evaluator, instance, &self.runtime_calls[number], words))
    }

    fn run(&self, keys: Keys, edges: &mut Edges, runtime_calls: RuntimeCalls) -> bool {
        match &self.code {
            Backend::Machine(code, constants) => self.run_machine_code(code, constants, keys, edges, runtime_calls),
            Backend::Interpreted(routine) => self.interpret(routine, keys, edges, runtime_calls),
        }
    }

    fn interpret(&self, routine: &Routine, keys: Keys, edges: &mut Edges, runtime_calls: RuntimeCalls) -> bool {
        edges.clear();
        let NativeKernel { tables, watch, tally_flag, .. } = self;
        keys.words.chunks_exact(keys.stride).zip(0..).all(|(record, source)| {
            record.get(..self.source_width).is_some_and(|key| {
                let memory = Memory { key, tables, memos: &[], watch, tally_flag: Some(tally_flag) };
                interpreter::run(routine, &memory, runtime_calls, source, edges).is_some()
            })
        })
    }

    fn run_machine_code(
        &self,
        code: &MachineCode,
        constants: &[i64],
        keys: Keys,
        edges: &mut Edges,
        runtime_calls: RuntimeCalls,
    ) -> bool {
        let mut capacity = edges.sources.capacity().max(keys.len() * 2).max(16);
        while keys.stride >= self.source_width && capacity < u32::MAX as usize {
            let rows = |wanted: bool| if wanted { capacity } else { 0 };
            edges.clear();
            let mut batch = Batch {
                edge_capacity: capacity,
                mark_capacity: rows(self.columns.marks),
                sources: room(&mut edges.sources, capacity),
                targets: room(&mut edges.keys, capacity * self.target_width),
                scores: room(&mut edges.scores, rows(self.columns.scores)),
                shifts: room(&mut edges.shifts, rows(self.columns.shifts)),
                chances: room(&mut edges.chances, rows(self.columns.chances)),
                marks: room(&mut edges.marks, rows(self.columns.marks)),
                ..Batch::without_columns(keys, constants, &mut *runtime_calls)
            };
            // SAFETY: the code reads `source_width` words of each key, its constants, and tables and
            // flags that `self` keeps alive, at indices that the lowering has bounded. It writes
            // only the columns that it was made for, and checks the capacities before each row.
            let status = unsafe { code.call((&raw mut batch).cast()) };
            if status == Status::Finished as u64 {
                let rows = |wanted: bool| if wanted { batch.edge_count } else { 0 };
                // SAFETY: the code has written every one of these rows, within the room made above.
                unsafe {
                    edges.sources.set_len(batch.edge_count);
                    edges.keys.set_len(batch.edge_count * self.target_width);
                    edges.scores.set_len(rows(self.columns.scores));
                    edges.shifts.set_len(rows(self.columns.shifts));
                    edges.chances.set_len(rows(self.columns.chances));
                    edges.marks.set_len(batch.mark_count);
                }
                return true;
            }
            capacity *= 2;
            if status != Status::Full as u64 || self.watch.charge_each(capacity, (self.target_width + 1) * 8).is_err() {
                break;
            }
        }
        false
    }
}

fn room<T>(column: &mut Vec<T>, rows: usize) -> *mut T {
    column.reserve_exact(rows);
    column.as_mut_ptr()
}

/// The code of a `memo fn`. It holds the addresses of other `Memo`s of its evaluator, which keeps
/// them all for as long as any can be called.
pub struct NativeFunction {
    pub code: MachineCode,
    pub width: usize,
    pub _tables: Vec<Arc<[i64]>>,
}

impl CompiledFunction for NativeFunction {
    fn call(&self, key: &[u64]) -> u64 {
        // SAFETY: the code only reads the key, whose length the slicing checks, its own tables, and
        // `memo` tables at indices made of digits that it has checked against their domains, or against a
        // window's header with no call in between.
        unsafe { self.code.call(key[..self.width].as_ptr().cast_mut().cast()) }
    }
}

pub struct InterpretedFunction {
    pub routine: Routine,
    pub tables: Vec<Arc<[i64]>>,
    pub memos: Vec<Weak<Memo>>,
    pub watch: Arc<Watch>,
}

impl CompiledFunction for InterpretedFunction {
    fn call(&self, key: &[u64]) -> u64 {
        let InterpretedFunction { routine, tables, memos, watch } = self;
        let memory = Memory { key, tables, memos, watch, tally_flag: None };
        interpreter::run(routine, &memory, &mut |_, _| None, 0, &mut Edges::default()).unwrap_or(Status::GaveUp as u64)
    }
}
