//! Writes an edge into the columns of the batch, and ends the routine if they are full.

use super::Translator;
use crate::kernel::abi::Batch;
use crate::kernel::form::Edge;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use std::mem::offset_of;

impl Translator<'_, '_> {
    /// Writes `values`, of `bytes` each, as row `row` of the column at `offset` in the batch.
    fn write(&mut self, offset: usize, row: Value, bytes: usize, values: &[Value]) {
        let column = self.field(offset);
        let address = self.element(column, row, bytes * values.len());
        for (place, &value) in values.iter().enumerate() {
            match bytes {
                4 => self.builder.ins().istore32(MemFlagsData::trusted(), value, address, 4 * place as i32),
                _ => self.builder.ins().store(MemFlagsData::trusted(), value, address, 8 * place as i32),
            };
        }
    }

    pub(super) fn need_room(&mut self, used: Value, capacity_offset: usize) {
        let capacity = self.field(capacity_offset);
        let is_full = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, used, capacity);
        self.leave_if(is_full, true, self.full, false);
    }

    pub(super) fn emit(&mut self, edge: &Edge) {
        let row = self.builder.use_var(self.edges);
        let source = self.builder.use_var(self.source);
        self.need_room(row, offset_of!(Batch, edge_capacity));
        self.write(offset_of!(Batch, sources), row, 4, &[source]);
        for (offset, bytes, operands) in Batch::columns_of(edge) {
            let values: Vec<Value> = operands.iter().map(|&operand| self.value(operand)).collect();
            self.write(offset, row, bytes, &values);
        }
        let one = self.constant(1);
        for &mark in &edge.marks {
            let place = self.builder.use_var(self.marks);
            let mark = self.value(mark);
            self.need_room(place, offset_of!(Batch, mark_capacity));
            let number = self.builder.ins().isub(mark, one);
            let made = self.builder.ins().umin(mark, one);
            self.write(offset_of!(Batch, marks), place, 4, &[row, number]);
            self.increase(self.marks, made);
        }
        self.increase(self.edges, one);
    }
}
