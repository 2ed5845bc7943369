//! Reads the items of lists, and of tuples that have a block.

use super::{Emitter, Held};
use crate::base::usage::Technique;
use crate::ir::{Expr, Kind};
use crate::kernel::general::anatomy::{LIST, PAYLOAD, TUPLE, VALUE_BYTES};
use crate::value::{Header, Op};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Word};

impl Emitter<'_, '_> {
    /// The header of the list or the tuple at an address.
    pub(super) fn header(&mut self, address: Word) -> Word {
        const { assert!(TUPLE | 1 == LIST) };
        let tag = self.load(address, 0);
        let as_list = self.builder.ins().bor_imm_s(tag, 1);
        self.check_that(as_list, IntCC::Equal, LIST);
        self.load(address, PAYLOAD)
    }

    pub(super) fn count(&mut self, header: Word, offset: i32) -> Word {
        self.builder.ins().uload32(MemFlagsData::trusted(), header, offset)
    }

    pub(super) fn set_count(&mut self, count: Word, header: Word, offset: i32) {
        self.builder.ins().istore32(MemFlagsData::trusted(), count, header, offset);
    }

    pub(super) fn length(&mut self, header: Word) -> Word {
        let [values, truths] = [Header::LENGTH, Header::TRUTHS].map(|offset| self.count(header, offset));
        self.builder.ins().iadd(values, truths)
    }

    pub(super) fn is_below(&mut self, index: Word, header: Word, count: i32) -> Word {
        let count = self.count(header, count);
        self.builder.ins().icmp(IntCC::UnsignedLessThan, index, count)
    }

    pub(super) fn place(&mut self, header: Word, index: Word, bytes: i64) -> Word {
        let first = self.load(header, Header::FIRST);
        let distance = self.builder.ins().imul_imm_s(index, bytes);
        self.builder.ins().iadd(first, distance)
    }

    /// The address of an item that is held as a value.
    pub(super) fn item(&mut self, header: Word, index: Word) -> Word {
        let is_inside = self.is_below(index, header, Header::LENGTH);
        self.check(is_inside);
        self.place(header, index, VALUE_BYTES)
    }

    /// The address of the byte that says whether a bool is true, however its list holds it.
    pub(super) fn truth_place(&mut self, header: Word, index: Word) -> Word {
        let is_byte = self.is_below(index, header, Header::TRUTHS);
        self.choose(is_byte, |this, is_byte| {
            if is_byte {
                return this.place(header, index, 1);
            }
            let item = this.item(header, index);
            let whole = this.as_whole(Held::At(item));
            this.check_that(whole, IntCC::UnsignedLessThanOrEqual, 1);
            this.offset(item, i64::from(PAYLOAD) + if cfg!(target_endian = "big") { 7 } else { 0 })
        })
    }

    pub(super) fn truth(&mut self, header: Word, index: Word) -> Held {
        let place = self.truth_place(header, index);
        Held::Whole(self.builder.ins().uload8(I64, MemFlagsData::trusted(), place, 0))
    }

    /// Reads `list[i][j]...` from a flat copy, if the list is known and has one.
    fn table_item(&mut self, operands: &[Expr]) -> Option<Held> {
        let mut indices = vec![&operands[1]];
        let mut list = &operands[0];
        // Many bools may be held as bytes, which is better still.
        if self.sources.evaluator.program.is_list_of_bools(&list.ty) {
            return None;
        }
        while let Kind::Apply(Op::Index, outer) = &list.kind {
            indices.push(&outer[1]);
            list = &outer[0];
        }
        let Kind::Literal(list) = &list.kind else { return None };
        let table = self
            .sources
            .tables
            .of(list, indices.len())
            .filter(|_| self.sources.evaluator.usage().takes(Technique::FlatGrid))?;
        let mut place = self.constant(0);
        for (index, &length) in indices.into_iter().rev().zip(&table.lengths) {
            let index = self.whole(index);
            self.check_that(index, IntCC::UnsignedLessThan, length as i64);
            let before = self.builder.ins().imul_imm_s(place, length as i64);
            place = self.builder.ins().iadd(before, index);
        }
        let first = self.address_of(&table.cells[0]);
        let distance = self.builder.ins().imul_imm_s(place, size_of::<i64>() as i64);
        let address = self.builder.ins().iadd(first, distance);
        Some(Held::Whole(self.load(address, 0)))
    }

    pub(super) fn on_items(&mut self, op: Op, operands: &[Expr]) -> Held {
        if op == Op::Index
            && let Some(item) = self.table_item(operands)
        {
            return item;
        }
        if let Op::Part(place) = op {
            return self.part(&operands[0], place);
        }
        let whole = self.address(&operands[0]);
        let header = self.header(whole);
        let index = match op {
            Op::Index => self.whole(&operands[1]),
            Op::Length => return Held::Whole(self.length(header)),
            _ => {
                let length = self.length(header);
                self.offset(length, -1)
            }
        };
        if self.sources.evaluator.program.is_list_of_bools(&operands[0].ty) {
            return self.truth(header, index);
        }
        Held::At(self.item(header, index))
    }

    pub(super) fn all(&mut self, operands: &[Expr]) -> Vec<Held> {
        operands.iter().map(|operand| self.plain(operand)).collect()
    }

    /// The address of a row of values, which are on loan.
    pub(super) fn row(&mut self, values: &[Held]) -> Word {
        let row = self.scratch(values.len().max(1) as i64 * VALUE_BYTES);
        for (&held, place) in values.iter().zip(0..) {
            let bits = self.bits_of(held);
            let address = self.offset(row, place * VALUE_BYTES);
            self.write(bits, address);
        }
        row
    }
}
