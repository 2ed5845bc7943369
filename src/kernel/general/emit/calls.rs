//! Calls. A flat `memo` table or a window is read in line, and a function fills its own flat one.

use super::slots::Bits;
use super::{Emitter, Held};
use crate::base::source::Span;
use crate::eval::{BUSY, Cells, EMPTY, Memo, PLAIN_RESULTS, Window};
use crate::ir::{FunctionId, Id, Slot};
use crate::kernel::general::anatomy::{FLOAT, INT, PAYLOAD};
use crate::kernel::general::runtime::{self, Status};
use crate::kernel::general::steps::Form;
use crate::layout::Domain;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value as Word};
use std::ops::Range;

/// One call as it is written.
#[derive(Clone, Copy)]
struct Site<'a> {
    id: FunctionId,
    first_argument: Slot,
    into: Slot,
    span: &'a Span,
}

/// An argument's part in the address of its cell.
struct Digit {
    low: i64,
    high: i64,
    bytes: i64,
}

/// Where the table starts, and its digits, if it is flat and each argument is a number in a range.
fn digits_of(memo: &Memo) -> Option<(i64, Vec<Digit>)> {
    let (address, ranking) = memo.flat_table()?;
    let digit = |(domain, stride): (&Domain, u64)| match *domain {
        Domain::Range { low, high } => Some(Digit { low, high, bytes: 8 * stride as i64 }),
        _ => None,
    };
    let digits = memo.layout.domains.iter().zip(ranking.strides()).map(digit).collect::<Option<_>>()?;
    Some((address, digits))
}

/// What is taken from each argument to put it in a key, if they are all numbers.
fn lows_of(memo: &Memo) -> Option<Vec<i64>> {
    let low = |domain: &Domain| match *domain {
        Domain::Range { low, .. } => Some(low),
        Domain::AnyInt => Some(0),
        _ => None,
    };
    memo.layout.domains.iter().map(low).collect()
}

impl Emitter<'_, '_> {
    pub(super) fn call_function(&mut self, id: FunctionId, arguments: Range<Slot>, into: Slot, span: &Span) {
        let evaluator = self.sources.evaluator;
        // A call without arguments reads no slot, and may have none to point at.
        let site = Site { id, first_argument: if arguments.is_empty() { 0 } else { arguments.start }, into, span };
        let by_evaluator = |this: &mut Self| {
            let callee = this.constant(runtime::call as *const () as i64);
            let status = this.enter(callee, site);
            this.finished_or_fail_at(status, span);
        };
        if evaluator.program.functions[id].memo.is_none() {
            if self.sources.unit.form == Form::Body && evaluator.keeps_recent_calls(id) {
                return by_evaluator(self);
            }
            let status = self.enter_body(site);
            if evaluator.program.functions[id].helper {
                let is_dropped = self.builder.ins().icmp_imm_s(IntCC::Equal, status, Status::Dropped as i64);
                let onward = self.following_block();
                self.builder.ins().brif(is_dropped, self.end, &[status.into()], onward, &[]);
                self.builder.switch_to_block(onward);
            }
            return self.finished_or_fail_at(status, span);
        }
        let Some(memo) = evaluator.known_memo(id) else { return by_evaluator(self) };
        if let Some((table, digits)) = digits_of(&memo) {
            let directly = |this: &mut Self| {
                let cell = this.cell_address(table, &digits, arguments);
                this.recall(&memo, cell, site);
            };
            self.attempt(directly, by_evaluator);
        } else if let Some((window, lows)) = memo.window.as_ref().zip(lows_of(&memo)) {
            let directly = |this: &mut Self| {
                let cell = this.address_in_window(window, &lows, arguments);
                this.recall(&memo, cell, site);
            };
            self.attempt(directly, by_evaluator);
        } else {
            by_evaluator(self);
        }
    }

    fn enter(&mut self, callee: Word, site: Site) -> Word {
        let place = self.constant(site.id.place() as i64);
        let arguments = [self.context, self.local(site.first_argument), self.local(site.into), place];
        self.call_address(callee, &arguments)
    }

    /// Calls whatever runs the function's body by now.
    fn enter_body(&mut self, site: Site) -> Word {
        let entry = self.address_of(&self.sources.entries[site.id]);
        let callee = self.load(entry, 0);
        let status = self.enter(callee, site);
        self.tell_spot();
        status
    }

    fn cell_address(&mut self, table: i64, digits: &[Digit], arguments: Range<Slot>) -> Word {
        let mut address = self.constant(table);
        for (digit, slot) in digits.iter().zip(arguments) {
            let argument = Held::At(self.local(slot));
            let argument = self.as_whole(argument);
            let distance = self.offset(argument, -digit.low);
            self.check_that(distance, IntCC::UnsignedLessThanOrEqual, digit.high - digit.low);
            let bytes = self.builder.ins().imul_imm_s(distance, digit.bytes);
            address = self.builder.ins().iadd(address, bytes);
        }
        address
    }

    /// An argument outside its domain may be inside the window, but its cell is never filled.
    fn address_in_window(&mut self, window: &Window, lows: &[i64], arguments: Range<Slot>) -> Word {
        let header = self.constant(window.header());
        let mut index = self.constant(0);
        for ((low, slot), side) in lows.iter().zip(arguments).zip((8..).step_by(16)) {
            let argument = Held::At(self.local(slot));
            let argument = self.as_whole(argument);
            let number = self.offset(argument, -low);
            let [least, count] = [side, side + 8].map(|offset| self.load(header, offset));
            let digit = self.builder.ins().isub(number, least);
            let is_inside = self.builder.ins().icmp(IntCC::UnsignedLessThan, digit, count);
            self.check(is_inside);
            let scaled = self.builder.ins().imul(index, count);
            index = self.builder.ins().iadd(scaled, digit);
        }
        let cells = self.load(header, 0);
        let bytes = self.builder.ins().imul_imm_s(index, 8);
        self.builder.ins().iadd(cells, bytes)
    }

    fn recall(&mut self, memo: &Memo, address: Word, site: Site) {
        let [filled, unfilled, onward] = [(); 3].map(|()| self.builder.create_block());
        let cell = self.load(address, 0);
        let is_number = match memo.cells {
            Cells::Mixed => self.builder.ins().band_imm_s(cell, 1),
            Cells::Floats => self.builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, cell, BUSY as i64),
        };
        self.builder.ins().brif(is_number, filled, &[], unfilled, &[]);

        self.builder.switch_to_block(filled);
        let (tag, payload) = match memo.cells {
            Cells::Mixed => (INT, self.builder.ins().sshr_imm_s(cell, 1)),
            Cells::Floats => (FLOAT, self.builder.ins().bnot(cell)),
        };
        let into = self.local(site.into);
        let tag = self.constant(tag);
        self.replace(Bits { tag, payload }, into);
        self.builder.ins().jump(onward, &[]);

        self.builder.switch_to_block(unfilled);
        // A window's cells may move during the call.
        if self.sources.unit.form == Form::Function(site.id) && memo.window.is_none() {
            self.check_that(cell, IntCC::Equal, EMPTY as i64);
            self.fill(memo, address, site);
            self.builder.ins().jump(onward, &[]);
        } else {
            let slow = self.slow_path();
            self.builder.ins().jump(slow, &[]);
        }
        self.builder.switch_to_block(onward);
    }

    fn fill(&mut self, memo: &Memo, address: Word, site: Site) {
        let busy = self.constant(BUSY as i64);
        self.store(busy, address, 0);
        let status = self.enter_body(site);
        let empty = self.constant(EMPTY as i64);
        self.store(empty, address, 0);
        self.finished_or_fail_at(status, site.span);
        let result = self.local(site.into);
        let directly = |this: &mut Self| {
            this.check_tag(result, if memo.cells == Cells::Floats { FLOAT } else { INT });
            let payload = this.load(result, PAYLOAD);
            let cell = if memo.cells == Cells::Floats {
                this.builder.ins().bnot(payload)
            } else {
                let raised = this.offset(payload, PLAIN_RESULTS);
                this.check_that(raised, IntCC::UnsignedLessThanOrEqual, 2 * PLAIN_RESULTS);
                let doubled = this.builder.ins().iadd(payload, payload);
                this.offset(doubled, 1)
            };
            this.store(cell, address, 0);
        };
        self.attempt(directly, |this| {
            let arguments = [this.address_of(memo), result];
            let cell = this.call(runtime::cell as *const (), &arguments);
            this.store(cell, address, 0);
        });
    }
}
