//! How each form of unit starts and ends.

use super::Emitter;
use crate::eval::Landmark;
use crate::ir::{FunctionId, Id};
use crate::kernel::general::anatomy::VALUE_BYTES;
use crate::kernel::general::runtime::{self, Status};
use crate::kernel::general::steps::Form;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value as Word};
use cranelift_frontend::Switch;

impl Emitter<'_, '_> {
    fn open_frame(&mut self, inputs: Word, result: Word) {
        let unit = self.sources.unit;
        for slot in 0..unit.slots {
            let local = self.local(slot);
            if slot < unit.inputs {
                let input = self.offset(inputs, slot as i64 * VALUE_BYTES);
                self.move_bits(input, local);
            } else if slot == unit.result && unit.form == Form::Loop {
                self.move_bits(result, local);
            } else {
                self.forget(local);
            }
        }
    }

    pub(super) fn function(&mut self, id: FunctionId, status: Word, inputs: Word, result: Word) {
        self.open_frame(inputs, result);
        let unit = self.sources.unit;
        let (calls, lowest_address) = self.sources.evaluator.depth_guard();
        let [refused, failed] = [(); 2].map(|()| self.cold_block());
        let calls_address = self.constant(calls as i64);
        let depth = self.load(calls_address, 0);
        let here = self.local(0);
        let has_stack = self.builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, here, lowest_address as i64);
        self.go_on_if(has_stack, refused);
        let is_shallow =
            self.builder.ins().icmp_imm_s(IntCC::UnsignedLessThan, depth, crate::base::limits::CALL_DEPTH as i64);
        self.go_on_if(is_shallow, refused);
        self.poll(refused);
        let deeper = self.offset(depth, 1);
        self.store(deeper, calls_address, 0);
        self.tell_spot();
        self.steps(&unit.steps);
        self.end_with(Status::Finished);

        self.builder.switch_to_block(refused);
        self.call(runtime::stop as *const (), &[self.context]);
        self.end_with(Status::Failed);

        self.builder.switch_to_block(self.end);
        let calls_address = self.constant(calls as i64);
        self.store(depth, calls_address, 0);
        let has_result = self.builder.ins().icmp_imm_s(IntCC::NotEqual, status, Status::Failed as i64);
        self.go_on_if(has_result, failed);
        let own = self.local(unit.result);
        self.move_value(own, result);
        self.clear_all(0..unit.slots);
        let finished = self.constant(Status::Finished as i64);
        let is_dropped = self.builder.ins().icmp_imm_s(IntCC::Equal, status, Status::Dropped as i64);
        let ending = self.builder.ins().select(is_dropped, status, finished);
        self.builder.ins().return_(&[ending]);

        self.builder.switch_to_block(failed);
        let arguments =
            [self.context, self.constant(id.place() as i64), self.local(0), self.constant(unit.slots as i64)];
        self.call(runtime::leave_call as *const (), &arguments);
        self.call(runtime::clear as *const (), &arguments[2..]);
        self.builder.ins().return_(&[status]);
    }

    pub(super) fn resumed_loop(&mut self, status: Word, inputs: Word, result: Word) {
        self.open_frame(inputs, result);
        let unit = self.sources.unit;
        self.steps(&unit.steps);
        self.end_with(Status::Finished);
        self.builder.switch_to_block(self.end);
        for slot in 0..unit.inputs {
            let local = self.local(slot);
            let input = self.offset(inputs, slot as i64 * VALUE_BYTES);
            self.move_bits(local, input);
        }
        let own = self.local(unit.result);
        self.move_bits(own, result);
        self.clear_all(unit.inputs..unit.slots);
        self.builder.ins().return_(&[status]);
    }

    pub(super) fn body(&mut self, status: Word, result: Word) {
        let unit = self.sources.unit;
        let [choose_start, top] = [(); 2].map(|()| self.builder.create_block());
        let landmark = self.builder.append_block_param(choose_start, I64);
        self.builder.ins().jump(choose_start, &[self.extra.into()]);
        self.restart = Some(choose_start);
        self.builder.switch_to_block(top);
        self.steps(&unit.steps);
        self.end_with(Status::Finished);

        self.builder.switch_to_block(choose_start);
        let mut starts = Switch::new();
        for &(Landmark(number), block) in &self.landmarks {
            starts.set_entry(number as u128, block);
        }
        starts.emit(self.builder, landmark, top);

        self.builder.switch_to_block(self.end);
        let own = self.local(unit.result);
        self.move_value(own, result);
        self.builder.ins().return_(&[status]);
    }

    /// Where a branch is dropped, goes straight on with the next if it may.
    pub(super) fn try_to_skip(&mut self) {
        let Some(restart) = self.restart else { return };
        let arguments = [self.context, self.local(0), self.constant(self.sources.unit.slots as i64)];
        let landmark = self.call(runtime::skip as *const (), &arguments);
        let onward = self.following_block();
        const { assert!(Landmark::TOP.0 == 0) };
        self.builder.ins().brif(landmark, restart, &[landmark.into()], onward, &[]);
        self.builder.switch_to_block(onward);
    }

    pub(super) fn landmark(&mut self, landmark: Landmark, slots: usize) {
        let arguments = [self.context, self.local(0), self.constant(slots as i64), self.constant(landmark.0 as i64)];
        self.call(runtime::visit as *const (), &arguments);
        let start = self.builder.create_block();
        self.landmarks.push((landmark, start));
        self.go_on_in(start);
    }
}
