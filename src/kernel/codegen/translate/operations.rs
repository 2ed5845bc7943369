//! The instructions for each [`Code`].

use super::{Translator, unchanging};
use crate::kernel::form::Code;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};

impl Translator<'_, '_> {
    pub(super) fn compute(&mut self, code: Code, [a, b, c]: [Value; 3], cold: bool) -> Value {
        let compare = |this: &mut Self, relation: IntCC, a: Value, b: Value| {
            let truth = this.builder.ins().icmp(relation, a, b);
            this.builder.ins().uextend(I64, truth)
        };
        let ins = self.builder.ins();
        let (result, overflowed) = match code {
            Code::Add => return ins.iadd(a, b),
            Code::Subtract => return ins.isub(a, b),
            Code::Multiply => return ins.imul(a, b),
            Code::Quotient => return ins.udiv(a, b),
            Code::Remainder => return ins.urem(a, b),
            Code::And => return ins.band(a, b),
            Code::Or => return ins.bor(a, b),
            Code::Xor => return ins.bxor(a, b),
            Code::ShiftLeft => return ins.ishl(a, b),
            Code::ShiftRight => return ins.sshr(a, b),
            Code::Min => return ins.smin(a, b),
            Code::Max => return ins.smax(a, b),
            Code::Popcount => return ins.popcnt(a),
            Code::TrailingZeros => return ins.ctz(a),
            Code::LeadingZeros => return ins.clz(a),
            Code::Select => return ins.select(a, b, c),
            Code::Equal => return compare(self, IntCC::Equal, a, b),
            Code::NotEqual => return compare(self, IntCC::NotEqual, a, b),
            Code::Less => return compare(self, IntCC::SignedLessThan, a, b),
            Code::LessEqual => return compare(self, IntCC::SignedLessThanOrEqual, a, b),
            Code::Extract => {
                let shifted = ins.ushr(a, b);
                return self.builder.ins().band(shifted, c);
            }
            Code::FloorQuotient | Code::FloorRemainder => return self.floor_divide(code, a, b),
            Code::Key | Code::Load | Code::LoadCell => {
                let (base, index) = if code == Code::Key { (self.builder.use_var(self.key), a) } else { (a, b) };
                let address = self.element(base, index, 8);
                let flags = if code == Code::LoadCell { MemFlagsData::trusted() } else { unchanging() };
                return self.builder.ins().load(I64, flags, address, 0);
            }
            Code::CheckedAdd => ins.sadd_overflow(a, b),
            Code::CheckedSubtract => ins.ssub_overflow(a, b),
            Code::CheckedMultiply => ins.smul_overflow(a, b),
        };
        self.leave_if(overflowed, true, self.give_up, cold);
        result
    }

    /// The processor rounds towards zero, which is one too high when the signs differ.
    fn floor_divide(&mut self, code: Code, a: Value, b: Value) -> Value {
        let quotient = self.builder.ins().sdiv(a, b);
        let zero = self.constant(0);
        let whole = self.builder.ins().imul(quotient, b);
        let remainder = self.builder.ins().isub(a, whole);
        let signs = self.builder.ins().bxor(remainder, b);
        let top = self.constant(63);
        let differ = self.builder.ins().sshr(signs, top);
        let correction = self.builder.ins().select(remainder, differ, zero);
        if code == Code::FloorQuotient {
            return self.builder.ins().iadd(quotient, correction);
        }
        let divisor = self.builder.ins().band(b, correction);
        self.builder.ins().iadd(remainder, divisor)
    }
}
