//! Moves and copies values between slots, and counts their owners.

use super::{Emitter, Held};
use crate::ir::Slot;
use crate::kernel::general::anatomy::{FIRST_OWNING, FLOAT, INT, PAYLOAD};
use crate::kernel::general::runtime;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value as Word};
use std::ops::Range;

/// The two words of a value.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    pub tag: Word,
    pub payload: Word,
}

impl Emitter<'_, '_> {
    pub(super) fn read(&mut self, slot: Word) -> Bits {
        Bits { tag: self.load(slot, 0), payload: self.load(slot, PAYLOAD) }
    }

    /// Writes a value where nothing needs dropping.
    pub(super) fn write(&mut self, bits: Bits, slot: Word) {
        self.store(bits.tag, slot, 0);
        self.store(bits.payload, slot, PAYLOAD);
    }

    pub(super) fn write_number(&mut self, tag: i64, payload: Word, slot: Word) {
        let tag = self.constant(tag);
        self.write(Bits { tag, payload }, slot);
    }

    /// Makes a slot hold zero, without dropping what it held.
    pub(super) fn forget(&mut self, slot: Word) {
        let zero = self.constant(0);
        self.write_number(INT, zero, slot);
    }

    /// Moves a value to a slot that holds nothing.
    pub(super) fn move_bits(&mut self, from: Word, into: Word) {
        let bits = self.read(from);
        self.write(bits, into);
        self.forget(from);
    }

    pub(super) fn move_value(&mut self, from: Word, into: Word) {
        let bits = self.read(from);
        self.forget(from);
        self.replace(bits, into);
    }

    pub(super) fn is_owning(&mut self, tag: Word) -> Word {
        self.builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThanOrEqual, tag, FIRST_OWNING)
    }

    /// The words of a value, counted as one more owner of it.
    pub(super) fn own(&mut self, value: Held) -> Bits {
        let bits = self.bits_of(value);
        if let Held::At(_) = value {
            let is_owning = self.is_owning(bits.tag);
            self.only_if(is_owning, |this| {
                let owners = this.load(bits.payload, 0);
                let more = this.offset(owners, 1);
                this.store(more, bits.payload, 0);
            });
        }
        bits
    }

    /// The words of a value, on loan.
    pub(super) fn bits_of(&mut self, value: Held) -> Bits {
        match value {
            Held::Whole(payload) => Bits { tag: self.constant(INT), payload },
            Held::Float(payload) => Bits { tag: self.constant(FLOAT), payload },
            Held::At(address) => self.read(address),
        }
    }

    /// Drops what a slot owns, if anything. The slot must then be written.
    fn release(&mut self, slot: Word) {
        let tag = self.load(slot, 0);
        let is_owning = self.is_owning(tag);
        self.seldom(is_owning, |this| {
            let payload = this.load(slot, PAYLOAD);
            let owners = this.load(payload, 0);
            let others = this.offset(owners, -1);
            this.attempt(
                |this| {
                    this.check(others);
                    this.store(others, payload, 0);
                },
                |this| _ = this.call(runtime::dispose as *const (), &[tag, payload]),
            );
        });
    }

    /// Puts a value that the code owns in a slot, in place of the one there.
    pub(super) fn replace(&mut self, bits: Bits, slot: Word) {
        self.release(slot);
        self.write(bits, slot);
    }

    /// Puts a copy of a value in a slot. The value may lie within what the slot holds.
    pub(super) fn put(&mut self, value: Held, slot: Word) {
        let bits = self.own(value);
        self.replace(bits, slot);
    }

    pub(super) fn clear(&mut self, slot: Word) {
        self.release(slot);
        self.forget(slot);
    }

    /// Drops what the slots own, at the end of their frame.
    pub(super) fn clear_all(&mut self, slots: Range<Slot>) {
        let mut tags = self.constant(INT);
        for slot in slots.clone() {
            let local = self.local(slot);
            let tag = self.load(local, 0);
            tags = self.builder.ins().bor(tags, tag);
        }
        let is_owning = self.is_owning(tags);
        self.seldom(is_owning, |this| {
            let arguments = [this.local(slots.start), this.constant(slots.len() as i64)];
            this.call(runtime::clear as *const (), &arguments);
        });
    }
}
