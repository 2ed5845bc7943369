//! The instructions for each [`Code`].

use super::{GIVE_UP, KEY, Translator, at};
use crate::kernel::form::{Code, Operand};
use wasm_encoder::InstructionSink;

impl Translator<'_> {
    fn push_both(&mut self, a: Operand, b: Operand) -> InstructionSink<'_> {
        self.push(a);
        self.push(b)
    }

    /// `result` is none of the operands, so it may be written before they are all read.
    pub(super) fn compute(&mut self, code: Code, [a, b, c]: [Operand; 3], result: u32) {
        match code {
            Code::Popcount => _ = self.push(a).i64_popcnt(),
            Code::TrailingZeros => _ = self.push(a).i64_ctz(),
            Code::LeadingZeros => _ = self.push(a).i64_clz(),
            Code::Select => {
                self.push_both(b, c);
                self.push(a).i64_const(0).i64_ne().select();
            }
            Code::Min | Code::Max => {
                self.push_both(a, b);
                let (first, second) = if code == Code::Min { (a, b) } else { (b, a) };
                self.push_both(first, second).i64_lt_s().select();
            }
            Code::Extract => {
                self.push_both(a, b).i64_shr_u();
                self.push(c).i64_and();
            }
            Code::Key => _ = self.push_address(a).i32_const(3).i32_shl().local_get(KEY).i32_add().i64_load(at(0)),
            Code::Load | Code::LoadCell => {
                self.push_address(a);
                self.push_address(b).i32_const(3).i32_shl().i32_add().i64_load(at(0));
            }
            Code::FloorQuotient | Code::FloorRemainder => self.floor_divide(code, a, b, result),
            _ => binary(code, &mut self.push_both(a, b)),
        }
        self.code().local_set(result);
        match code {
            Code::CheckedAdd | Code::CheckedSubtract => self.check_sum(code, a, b, result),
            Code::CheckedMultiply => self.check_product(a, b, result),
            _ => {}
        }
    }

    /// Division rounds towards zero, which is one too high if it leaves a remainder of another sign than the divisor.
    fn floor_divide(&mut self, code: Code, a: Operand, b: Operand, remainder: u32) {
        self.push_both(a, b).i64_rem_s().local_set(remainder);
        if code == Code::FloorQuotient {
            self.push_both(a, b).i64_div_s().i64_const(-1).i64_const(0);
        } else {
            self.code().local_get(remainder);
            self.push(b).i64_const(0);
        }
        self.push(b).local_get(remainder).i64_xor().i64_const(0).i64_lt_s();
        self.code().local_get(remainder).i64_const(0).i64_ne().i32_and().select().i64_add();
    }

    /// Without an overflow, the result is below `a` just if a negative number was added, or a positive one taken away.
    fn check_sum(&mut self, code: Code, a: Operand, b: Operand, result: u32) {
        self.push(a).local_get(result).i64_gt_s();
        let mut sink = self.push(b);
        sink.i64_const(0);
        if code == Code::CheckedAdd { sink.i64_lt_s() } else { sink.i64_gt_s() }.i32_ne();
        self.go_if(GIVE_UP);
    }

    /// Factors of 32 bits need no check. For others the product is divided again, but for the one case where that would trap.
    fn check_product(&mut self, a: Operand, b: Operand, result: u32) {
        let is_sound = self.open_block();
        self.push(a).i64_const(1 << 31).i64_add();
        self.push(b).i64_const(1 << 31).i64_add().i64_or().i64_const(32).i64_shr_u().i64_eqz();
        self.push(a).i64_eqz().i32_or();
        self.go_if(is_sound);
        self.push(a).i64_const(-1).i64_eq().local_get(result).i64_const(i64::MIN).i64_eq().i32_and();
        self.go_if(GIVE_UP);
        self.code().local_get(result);
        self.push(a).i64_div_s();
        self.push(b).i64_ne();
        self.go_if(GIVE_UP);
        self.end();
    }
}

/// The operands are on the stack.
fn binary(code: Code, sink: &mut InstructionSink) {
    match code {
        Code::Add | Code::CheckedAdd => sink.i64_add(),
        Code::Subtract | Code::CheckedSubtract => sink.i64_sub(),
        Code::Multiply | Code::CheckedMultiply => sink.i64_mul(),
        Code::Quotient => sink.i64_div_u(),
        Code::Remainder => sink.i64_rem_u(),
        Code::And => sink.i64_and(),
        Code::Or => sink.i64_or(),
        Code::Xor => sink.i64_xor(),
        Code::ShiftLeft => sink.i64_shl(),
        Code::ShiftRight => sink.i64_shr_s(),
        Code::Equal => sink.i64_eq().i64_extend_i32_u(),
        Code::NotEqual => sink.i64_ne().i64_extend_i32_u(),
        Code::Less => sink.i64_lt_s().i64_extend_i32_u(),
        Code::LessEqual => sink.i64_le_s().i64_extend_i32_u(),
        _ => unreachable!("internal error: {code:?} is more than one instruction"),
    };
}
