//! Makes tuples and takes them apart, in either of their forms.

use super::slots::Bits;
use super::{Emitter, Held};
use crate::base::usage::Technique;
use crate::ir::{Expr, Pattern, Slot, Type};
use crate::kernel::general::anatomy::{PAYLOAD, SMALL_TUPLE, TUPLE, VALUE_BYTES};
use crate::kernel::general::plain::Sort;
use crate::value::{BitField, Header, SmallTuple};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value as Word};
use std::ops::Range;

impl Emitter<'_, '_> {
    /// Gives `small` the tuple of these parts if it fits in a word, and otherwise gives the parts to `large`.
    pub(super) fn tuple(
        &mut self,
        parts: &[Expr],
        small: impl FnOnce(&mut Self, Bits),
        large: impl FnOnce(&mut Self, &[Held]),
    ) {
        let held = self.all(parts);
        let may_fit =
            SmallTuple::LENGTHS.contains(&parts.len()) && parts.iter().all(|part| self.sort(part) == Sort::Whole);
        if !may_fit || !self.sources.evaluator.usage().takes(Technique::SmallTuples) {
            return large(self, &held);
        }
        let in_a_word = |this: &mut Self| {
            let bits = Bits { tag: this.constant(SMALL_TUPLE), payload: this.pack(&held) };
            small(this, bits);
        };
        self.attempt(in_a_word, |this| large(this, &held));
    }

    fn pack(&mut self, parts: &[Held]) -> Word {
        let mut word = self.constant(parts.len() as i64 - 1);
        for (place, &part) in parts.iter().enumerate() {
            let BitField { shift, mask, bias } = SmallTuple::field(parts.len(), place);
            let part = self.as_whole(part);
            let raised = self.offset(part, bias);
            self.check_that(raised, IntCC::UnsignedLessThanOrEqual, mask);
            let shifted = self.builder.ins().ishl_imm_s(raised, i64::from(shift));
            word = self.builder.ins().bor(word, shifted);
        }
        word
    }

    /// The address of a tuple that lies on the stack, for what only looks at it.
    pub(super) fn lent_tuple(&mut self, parts: &[Expr]) -> Word {
        let tuple = self.scratch(VALUE_BYTES);
        let with_header = |this: &mut Self, parts: &[Held]| {
            let first = this.row(parts);
            let header = this.scratch(size_of::<Header>() as i64);
            let owners = this.constant(2);
            this.store(owners, header, Header::OWNERS);
            this.store(first, header, Header::FIRST);
            for (offset, count) in
                [(Header::LENGTH, parts.len()), (Header::ROOM, 0), (Header::TRUTHS, 0), (Header::FORM, 0)]
            {
                let count = this.constant(count as i64);
                this.set_count(count, header, offset);
            }
            this.write_number(TUPLE, header, tuple);
        };
        self.tuple(parts, |this, bits| this.write(bits, tuple), with_header);
        tuple
    }

    pub(super) fn is_small_tuple(&mut self, address: Word) -> Word {
        let tag = self.load(address, 0);
        self.builder.ins().icmp_imm_s(IntCC::Equal, tag, SMALL_TUPLE)
    }

    /// The address of a row of some parts of a tuple or a list, which must have this length.
    fn parts(&mut self, address: Word, length: usize, places: Range<usize>) -> Word {
        let in_block = |this: &mut Self| {
            let header = this.header(address);
            let count = this.count(header, Header::LENGTH);
            this.check_that(count, IntCC::Equal, length as i64);
            let first = this.load(header, Header::FIRST);
            this.offset(first, places.start as i64 * VALUE_BYTES)
        };
        let unpacked = |this: &mut Self| {
            let word = this.load(address, PAYLOAD);
            let last_place = this.builder.ins().band_imm_s(word, SmallTuple::LENGTH_MASK as i64);
            this.check_that(last_place, IntCC::Equal, length as i64 - 1);
            let part = |place: usize| {
                let BitField { shift, mask, bias } = SmallTuple::field(length, place);
                let shifted = this.builder.ins().ushr_imm_s(word, i64::from(shift));
                let raised = this.builder.ins().band_imm_s(shifted, mask);
                Held::Whole(this.offset(raised, -bias))
            };
            let parts: Vec<Held> = places.clone().map(part).collect();
            this.row(&parts)
        };
        if !SmallTuple::LENGTHS.contains(&length) {
            return in_block(self);
        }
        let is_small = self.is_small_tuple(address);
        self.choose(is_small, |this, is_small| if is_small { unpacked(this) } else { in_block(this) })
    }

    pub(super) fn part(&mut self, tuple: &Expr, place: usize) -> Held {
        let address = self.address(tuple);
        Held::At(match self.sources.evaluator.program.resolve(&tuple.ty) {
            Type::Tuple(types) | Type::Record(_, types) => self.parts(address, types.len(), place..place + 1),
            // A state or the like, which is left to the evaluator if it is small.
            _ => {
                let header = self.header(address);
                let index = self.constant(place as i64);
                self.item(header, index)
            }
        })
    }

    pub(super) fn unpack(&mut self, pattern: &Pattern, value: &Expr) {
        let address = self.address(value);
        let mut parts = Vec::new();
        self.find_parts(pattern, address, &mut parts);
        // Filling one slot may drop the value that the other parts lie in.
        let copies: Vec<_> = parts.into_iter().map(|(slot, part)| (slot, self.own(Held::At(part)))).collect();
        for (slot, copy) in copies {
            let slot = self.local(slot);
            self.replace(copy, slot);
        }
    }

    fn find_parts(&mut self, pattern: &Pattern, address: Word, found: &mut Vec<(Slot, Word)>) {
        let patterns = match pattern {
            Pattern::Slot(slot) => return found.push((*slot, address)),
            Pattern::Tuple(patterns) => patterns,
        };
        let first = self.parts(address, patterns.len(), 0..patterns.len());
        for (pattern, place) in patterns.iter().zip(0..) {
            let part = self.offset(first, place * VALUE_BYTES);
            self.find_parts(pattern, part, found);
        }
    }
}
