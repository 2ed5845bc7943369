//! Adds an edge's weight to the cell of its target, within the transition's own loop.
//!
//! States that differ only in a field which the step overwrites, such as the last city of a tour, lead to the same states in the same
//! order. For them the code has an inline cache: it remembers the target and the cell of each edge of the state before, and ranks only a new target.

use super::{Translator, unchanging};
use crate::contract::Addition;
use crate::kernel::abi::{Adding, Batch, CACHED_CELLS, Cells};
use crate::kernel::form::Edge;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use std::mem::offset_of;

const CACHE: i32 = (offset_of!(Batch, cells) + offset_of!(Cells, cache)) as i32;

impl Translator<'_, '_> {
    fn setting(&mut self, offset: usize) -> Value {
        self.builder.ins().load(I64, unchanging(), self.argument, (offset_of!(Batch, cells) + offset) as i32)
    }

    fn entry(&mut self, table: usize, half: Value) -> Value {
        let table = self.setting(table);
        let address = self.element(table, half, 8);
        self.builder.ins().load(I64, unchanging(), address, 0)
    }

    /// The rank of a key, as `RankTables` gives it, less that of the first cell.
    fn cell_of(&mut self, key: Value) -> Value {
        let shift = self.setting(offset_of!(Cells, shift));
        let major = self.builder.ins().ushr(key, shift);
        let last_major = self.setting(offset_of!(Cells, last_major));
        let major = self.builder.ins().band(major, last_major);
        let major = self.entry(offset_of!(Cells, majors), major);

        let bits = self.setting(offset_of!(Cells, bits));
        let lowered = self.builder.ins().ushr(key, bits);
        let below = self.setting(offset_of!(Cells, below));
        let high = self.builder.ins().band_not(lowered, below);
        let low = self.builder.ins().band(key, below);
        let minor = self.builder.ins().bor(high, low);
        let last_minor = self.setting(offset_of!(Cells, last_minor));
        let minor = self.builder.ins().umin(minor, last_minor);
        let minor = self.entry(offset_of!(Cells, minors), minor);

        let sum = self.builder.ins().iadd(major, minor);
        let first = self.setting(offset_of!(Cells, biased_first));
        self.builder.ins().isub(sum, first)
    }

    /// Goes to `found` with the cell's address if the state before had this target for this edge. Otherwise it gives the
    /// address of what is remembered, less [`CACHE`].
    fn look_in_cache(&mut self, key: Value, found: Block) -> Value {
        let offset = self.builder.use_var(self.cached);
        let cached = self.builder.ins().iadd(self.argument, offset);
        let next = self.builder.ins().iadd_imm_s(offset, 16);
        let next = self.builder.ins().band_imm_s(next, 16 * CACHED_CELLS as i64 - 1);
        self.builder.def_var(self.cached, next);
        let [known, cell] =
            [0, 8].map(|word| self.builder.ins().load(I64, MemFlagsData::trusted(), cached, CACHE + word));
        let is_same = self.builder.ins().icmp(IntCC::Equal, known, key);
        let onward = self.builder.create_block();
        self.builder.ins().brif(is_same, found, &[cell.into()], onward, &[]);
        self.builder.switch_to_block(onward);
        self.builder.set_cold_block(onward);
        cached
    }

    /// An edge that leads out of the region gets a record in the column of targets, whose weight is its cell.
    pub(super) fn add(&mut self, Adding { addition, caches_cells }: Adding, edge: &Edge) {
        let [found, elsewhere, overflow, after] = [(); 4].map(|()| self.builder.create_block());
        let total = self.builder.append_block_param(found, I64);
        let key = self.value(edge.key[0]);
        let cached = caches_cells.then(|| self.look_in_cache(key, found));
        let cell = self.cell_of(key);
        let count = self.setting(offset_of!(Cells, count));
        let is_inside = self.builder.ins().icmp(IntCC::UnsignedLessThan, cell, count);
        self.leave_if(is_inside, false, elsewhere, caches_cells);
        let flags = self.setting(offset_of!(Cells, is_reached));
        let flag = self.builder.ins().iadd(flags, cell);
        let set = self.builder.ins().iconst(I8, 1);
        self.builder.ins().store(MemFlagsData::trusted(), set, flag, 0);
        let weights = self.setting(offset_of!(Cells, weights));
        let address = self.element(weights, cell, 8 * addition.limbs());
        self.go_to_cell(found, [key, address], cached);

        self.builder.switch_to_block(found);
        self.gather(addition, edge, total, overflow);
        self.builder.ins().jump(after, &[]);

        self.builder.switch_to_block(overflow);
        self.builder.set_cold_block(overflow);
        let set = self.builder.ins().iconst(I8, 1);
        let offset = offset_of!(Batch, has_overflowed);
        self.builder.ins().store(MemFlagsData::trusted(), set, self.argument, offset as i32);
        self.builder.ins().jump(after, &[]);

        self.builder.switch_to_block(elsewhere);
        self.builder.set_cold_block(elsewhere);
        let address = self.new_record(key, addition);
        self.go_to_cell(found, [key, address], cached);
        self.builder.switch_to_block(after);
    }

    fn go_to_cell(&mut self, found: Block, [key, address]: [Value; 2], cached: Option<Value>) {
        if let Some(cached) = cached {
            self.builder.ins().store(MemFlagsData::trusted(), key, cached, CACHE);
            self.builder.ins().store(MemFlagsData::trusted(), address, cached, CACHE + 8);
        }
        self.builder.ins().jump(found, &[address.into()]);
    }

    /// Gives the address of its weight, which is the semiring's zero.
    fn new_record(&mut self, key: Value, addition: Addition) -> Value {
        let row = self.builder.use_var(self.edges);
        self.need_room(row, offset_of!(Batch, edge_capacity));
        let records = self.field(offset_of!(Batch, targets));
        let record = self.element(records, row, 8 + 8 * addition.limbs());
        let zero = self.constant(if let Addition::Cheapest(_) = addition { i64::MAX } else { 0 });
        for (word, offset) in [key].into_iter().chain(vec![zero; addition.limbs()]).zip((0..).step_by(8)) {
            self.builder.ins().store(MemFlagsData::trusted(), word, record, offset);
        }
        let one = self.constant(1);
        self.increase(self.edges, one);
        self.builder.ins().iadd_imm_s(record, 8)
    }

    /// Adds the source's weight, which follows its key, to that at the address `total`.
    fn gather(&mut self, addition: Addition, edge: &Edge, total: Value, overflow: Block) {
        let record = self.builder.use_var(self.key);
        let mut carry = None;
        for offset in (0..addition.limbs() as i32).map(|limb| 8 * limb) {
            let arriving = self.builder.ins().load(I64, unchanging(), record, 8 + offset);
            let known = self.builder.ins().load(I64, MemFlagsData::trusted(), total, offset);
            let sum = match addition {
                Addition::Residue(_) => {
                    let sum = self.builder.ins().iadd(known, arriving);
                    let modulus = self.setting(offset_of!(Cells, modulus));
                    let reduced = self.builder.ins().isub(sum, modulus);
                    self.builder.ins().umin(sum, reduced)
                }
                Addition::Cheapest(sign) => {
                    let cost = self.cost_after(arriving, sign, edge, overflow);
                    self.builder.ins().smin(known, cost)
                }
                Addition::Count(_) | Addition::Presence => {
                    let (mut sum, mut carried) = self.builder.ins().uadd_overflow(known, arriving);
                    if let Some(carry) = carry {
                        let carry = self.builder.ins().uextend(I64, carry);
                        let again;
                        (sum, again) = self.builder.ins().uadd_overflow(sum, carry);
                        carried = self.builder.ins().bor(carried, again);
                    }
                    carry = Some(carried);
                    sum
                }
            };
            self.builder.ins().store(MemFlagsData::trusted(), sum, total, offset);
        }
        carry.into_iter().for_each(|carry| self.leave_if(carry, true, overflow, false));
    }

    /// As `Cheapest::after`.
    fn cost_after(&mut self, cost: Value, sign: i64, edge: &Edge, overflow: Block) -> Value {
        let mut step = self.value(edge.score.unwrap_or(1.into()));
        if sign < 0 && edge.score.is_some() {
            let zero = self.constant(0);
            let has_overflowed;
            (step, has_overflowed) = self.builder.ins().ssub_overflow(zero, step);
            self.leave_if(has_overflowed, true, overflow, false);
        }
        let (cost, has_overflowed) = self.builder.ins().sadd_overflow(cost, step);
        self.leave_if(has_overflowed, true, overflow, false);
        cost
    }
}
