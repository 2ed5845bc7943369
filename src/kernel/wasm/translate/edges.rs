//! Writes an edge into the columns of the batch, and ends the routine if they are full.

use super::{ADDRESS, EDGES, FULL, MARKS, SOURCE, Translator, at};
use crate::contract::Marking;
use crate::kernel::abi::Batch;
use crate::kernel::form::Edge;
use std::mem::offset_of;

impl Translator<'_> {
    /// Sets `ADDRESS` to the row that `counter` has reached in the column at `offset` in the batch.
    fn find_row(&mut self, offset: usize, counter: u32, bytes: usize) {
        self.field(offset);
        self.code().local_get(counter).i32_const(bytes as i32).i32_mul().i32_add().local_set(ADDRESS);
    }

    fn need_room(&mut self, counter: u32, capacity_offset: usize) {
        self.field(capacity_offset);
        self.code().local_get(counter).i32_le_u();
        self.go_if(FULL);
    }

    pub(super) fn emit(&mut self, edge: &Edge) {
        self.need_room(EDGES, offset_of!(Batch, edge_capacity));
        self.find_row(offset_of!(Batch, sources), EDGES, 4);
        self.code().local_get(ADDRESS).local_get(SOURCE).i32_store(at(0));
        for (offset, bytes, operands) in Batch::columns_of(edge) {
            self.find_row(offset, EDGES, bytes * operands.len());
            for (place, &operand) in operands.iter().enumerate() {
                self.code().local_get(ADDRESS);
                let mut code = self.push(operand);
                _ = if bytes == 4 { code.i64_store32(at(4 * place)) } else { code.i64_store(at(8 * place)) };
            }
        }
        for &mark in &edge.marks {
            self.need_room(MARKS, offset_of!(Batch, mark_capacity));
            self.find_row(offset_of!(Batch, marks), MARKS, size_of::<Marking>());
            self.code().local_get(ADDRESS).local_get(EDGES).i32_store(at(offset_of!(Marking, edge))).local_get(ADDRESS);
            self.push(mark).i64_const(1).i64_sub().i64_store32(at(offset_of!(Marking, mark)));
            self.push(mark).i64_const(0).i64_ne().local_get(MARKS).i32_add().local_set(MARKS);
        }
        self.count_one(EDGES);
    }
}
