//! Loops.

use super::{Emitter, Exits, Held};
use crate::base::limits;
use crate::base::source::Span;
use crate::eval::Stride;
use crate::ir::{Expr, Kind, Slot};
use crate::kernel::general::anatomy::{LIST, PAYLOAD};
use crate::kernel::general::runtime::{self, Status};
use crate::kernel::general::steps::{For, Step, While};
use crate::value::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value as Word};
use std::mem::offset_of;
use std::ops::Range;

/// The parts of a [`Stride`].
struct Cursor {
    next: Word,
    /// `None` where it is known to be one.
    step: Option<Word>,
    left: Word,
}

impl Emitter<'_, '_> {
    pub(super) fn unrolled(&mut self, for_loop: &For, numbers: Range<i64>) {
        let out = self.builder.create_block();
        for number in numbers {
            let onward = self.builder.create_block();
            let number = self.constant(number);
            self.counters.insert(for_loop.item, number);
            self.loops.push(Exits { onward, out });
            self.steps(&for_loop.body);
            self.loops.pop();
            self.go_on_in(onward);
        }
        self.counters.remove(&for_loop.item);
        self.go_on_in(out);
    }

    /// The body of a loop, which goes on in the block for its next round.
    fn round(&mut self, body: &[Step], out: Block, span: &Span) {
        let stopped = self.cold_block();
        let onward = self.builder.create_block();
        self.poll(stopped);
        self.loops.push(Exits { onward, out });
        self.steps(body);
        self.loops.pop();
        self.builder.ins().jump(onward, &[]);
        self.builder.switch_to_block(stopped);
        self.call(runtime::stop as *const (), &[self.context]);
        self.fail_at(span);
        self.builder.switch_to_block(onward);
    }

    pub(super) fn while_loop(&mut self, while_loop: &While) {
        let While { is_resumed, prelude, condition, body, span } = while_loop;
        let allowed = match is_resumed {
            true => self.load(self.extra, offset_of!(Stride, left) as i32),
            false => self.constant(limits::WHILE_ROUNDS as i64),
        };
        let [head, inside, out] = [(); 3].map(|()| self.builder.create_block());
        let endless = self.cold_block();
        let left = self.builder.append_block_param(head, I64);
        self.builder.ins().jump(head, &[allowed.into()]);
        self.builder.switch_to_block(head);
        self.steps(prelude);
        self.branch(condition, inside, out);
        self.builder.switch_to_block(inside);
        self.round(body, out, span);
        let left = self.offset(left, -1);
        self.builder.ins().brif(left, head, &[left.into()], endless, &[]);
        self.builder.switch_to_block(endless);
        self.call(runtime::end_endless_loop as *const (), &[self.context]);
        self.fail_at(span);
        self.builder.switch_to_block(out);
    }

    pub(super) fn for_loop(&mut self, for_loop: &For) {
        let For { item, items, whole, body, span, .. } = for_loop;
        let [head, out] = [(); 2].map(|()| self.builder.create_block());
        let cursor = match whole {
            Some(whole) => self.begin(whole, *items, out),
            None => self.given_course(*items),
        };
        let [number, left] = [(); 2].map(|()| self.builder.append_block_param(head, I64));
        self.builder.ins().brif(cursor.left, head, &[cursor.next.into(), cursor.left.into()], out, &[]);
        self.builder.switch_to_block(head);
        let slot = self.local(*item);
        match items {
            Some(items) => self.take_item(*items, number, slot, for_loop),
            None => _ = self.counters.insert(*item, number),
        }
        self.round(body, out, span);
        self.counters.remove(item);
        let step = cursor.step.unwrap_or_else(|| self.constant(1));
        let next = self.builder.ins().iadd(number, step);
        let left = self.offset(left, -1);
        self.builder.ins().brif(left, head, &[next.into(), left.into()], out, &[]);
        self.builder.switch_to_block(out);
    }

    fn take_item(&mut self, items: Slot, index: Word, slot: Word, for_loop: &For) {
        let list = self.local(items);
        self.attempt(
            |this| {
                let header = this.header(list);
                let item =
                    if for_loop.is_of_bools { this.truth(header, index) } else { Held::At(this.item(header, index)) };
                this.put(item, slot);
            },
            |this| {
                let status = this.call(runtime::item as *const (), &[this.context, list, index, slot]);
                this.finished_or_fail_at(status, &for_loop.span);
            },
        );
    }

    fn load_stride(&mut self, address: Word) -> [Word; 3] {
        [offset_of!(Stride, next), offset_of!(Stride, step), offset_of!(Stride, left)]
            .map(|offset| self.load(address, offset as i32))
    }

    /// The unit's own loop finds its list in the slot for the result.
    fn given_course(&mut self, items: Option<Slot>) -> Cursor {
        if let Some(items) = items {
            let [given, items] = [self.sources.unit.result, items].map(|slot| self.local(slot));
            self.move_value(given, items);
        }
        let [next, step, left] = self.load_stride(self.extra);
        Cursor { next, step: Some(step), left }
    }

    /// Finds a loop's course. If it has none, the evaluator runs the whole loop, and the code goes on at `out`.
    fn begin(&mut self, whole: &Expr, items: Option<Slot>, out: Block) -> Cursor {
        let Kind::For(_, parts) = &whole.kind else { unreachable!("internal error: a loop is not one") };
        let values = &parts[0];
        let begun = self.builder.create_block();
        let [next, step, left] = [(); 3].map(|()| self.builder.append_block_param(begun, I64));
        let is_direct = matches!(values.kind, Kind::Apply(Op::Range, _) | Kind::Local(_) | Kind::Literal(_));
        if is_direct {
            let aside = self.cold_block();
            self.slow = Some(aside);
            let stride = self.direct_course(values, items);
            self.slow = None;
            self.builder.ins().jump(begun, &stride.map(BlockArg::from));
            self.builder.switch_to_block(aside);
        }
        let stride = self.scratch(size_of::<Stride>() as i64);
        let items = match items {
            Some(items) => self.local(items),
            None => self.constant(0),
        };
        let count = self.constant(self.sources.unit.slots as i64);
        let arguments = [self.context, self.whole_row(), count, self.address_of(values), stride, items];
        let status = self.call(runtime::begin as *const (), &arguments);
        let unfit = self.cold_block();
        let is_unfit = self.builder.ins().icmp_imm_s(IntCC::Equal, status, Status::Unfit as i64);
        self.leave_if(is_unfit, unfit);
        self.finished_or_fail_at(status, &values.span);
        let stride = self.load_stride(stride);
        self.builder.ins().jump(begun, &stride.map(BlockArg::from));

        self.builder.switch_to_block(unfit);
        self.hand_over_loop(whole, out);
        self.builder.switch_to_block(begun);
        Cursor { next, step: (!is_direct).then_some(step), left }
    }

    /// The stride of a range, or of a list, which goes to its slot.
    fn direct_course(&mut self, values: &Expr, items: Option<Slot>) -> [Word; 3] {
        let [zero, one] = [0, 1].map(|number| self.constant(number));
        match (&values.kind, items) {
            (Kind::Apply(Op::Range, bounds), None) => {
                let [from, to] = [&bounds[0], &bounds[1]].map(|bound| self.whole(bound));
                let to = self.builder.ins().smax(from, to);
                let count = self.builder.ins().isub(to, from);
                self.check_that(count, IntCC::UnsignedLessThanOrEqual, limits::LONG_RANGE as i64);
                [from, one, count]
            }
            (_, Some(items)) => {
                let list = self.address(values);
                self.check_tag(list, LIST);
                let header = self.load(list, PAYLOAD);
                let length = self.length(header);
                let items = self.local(items);
                self.put(Held::At(list), items);
                [zero, one, length]
            }
            _ => unreachable!("internal error: a loop through a list has no slot for it"),
        }
    }

    /// The loop may return, or decide the fold that it feeds.
    fn hand_over_loop(&mut self, whole: &Expr, out: Block) {
        let result = self.local(self.sources.unit.result);
        let status = self.hand_over(whole, Some(result));
        self.go_on_if(status, out);
        if let Some(&end) = self.folds.last() {
            let is_decided = self.builder.ins().icmp_imm_s(IntCC::Equal, status, Status::Decided as i64);
            self.leave_if(is_decided, end);
        }
        self.builder.ins().jump(self.end, &[status.into()]);
    }
}
