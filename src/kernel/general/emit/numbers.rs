//! Arithmetic on machine-sized numbers. Whatever would not fit, or is an error, fails a check.

use super::{Emitter, Held};
use crate::ir::{Expr, Kind};
use crate::value::{Op, Value};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Word};

impl Emitter<'_, '_> {
    fn unless_overflowed(&mut self, (result, overflowed): (Word, Word)) -> Word {
        self.leave_if(overflowed, self.slow_path());
        result
    }

    fn product(&mut self, a: Word, b: Word) -> Word {
        let product = self.builder.ins().smul_overflow(a, b);
        self.unless_overflowed(product)
    }

    fn compared(&mut self, relation: IntCC, a: Word, b: Word) -> Word {
        let holds = self.builder.ins().icmp(relation, a, b);
        self.builder.ins().uextend(I64, holds)
    }

    fn shifted_left(&mut self, value: Word, by: Word) -> Word {
        self.check_that(by, IntCC::UnsignedLessThan, 64);
        let shifted = self.builder.ins().ishl(value, by);
        let back = self.builder.ins().sshr(shifted, by);
        let is_whole = self.builder.ins().icmp(IntCC::Equal, back, value);
        self.check(is_whole);
        shifted
    }

    /// A small exponent that is written out, or else a base of 2.
    pub(super) fn power(&mut self, base: &Expr, exponent: &Expr) -> Word {
        let one = self.constant(1);
        if let Kind::Literal(Value::Int(times @ 0..=8)) = exponent.kind {
            let base = self.whole(base);
            return (0..times).fold(one, |power, _| self.product(power, base));
        }
        let exponent = self.whole(exponent);
        self.shifted_left(one, exponent)
    }

    /// The quotient rounded down, and the remainder.
    fn divide(&mut self, a: Word, b: Word) -> [Word; 2] {
        self.check_that(b, IntCC::SignedGreaterThan, 0);
        // For a negative number, the quotient is the complement of its complement's.
        let sign = self.builder.ins().sshr_imm_s(a, 63);
        let natural = self.builder.ins().bxor(a, sign);
        let quotient = self.builder.ins().udiv(natural, b);
        let quotient = self.builder.ins().bxor(quotient, sign);
        let multiple = self.builder.ins().imul(quotient, b);
        [quotient, self.builder.ins().isub(a, multiple)]
    }

    pub(super) fn on_wholes(&mut self, op: Op, operands: &[Word]) -> Held {
        let zero = self.constant(0);
        Held::Whole(match (op, operands) {
            (Op::Add, &[a, b]) => {
                let sum = self.builder.ins().sadd_overflow(a, b);
                self.unless_overflowed(sum)
            }
            (Op::Subtract, &[a, b]) => {
                let difference = self.builder.ins().ssub_overflow(a, b);
                self.unless_overflowed(difference)
            }
            (Op::Multiply, &[a, b]) => self.product(a, b),
            (Op::FloorDivide, &[a, b]) => self.divide(a, b)[0],
            (Op::Modulo, &[a, b]) => self.divide(a, b)[1],
            (Op::Negate, &[x]) => return self.on_wholes(Op::Subtract, &[zero, x]),
            (Op::Abs, &[x]) => {
                self.check_that(x, IntCC::NotEqual, i64::MIN);
                self.builder.ins().iabs(x)
            }
            (Op::Sign, &[x]) => {
                let above = self.compared(IntCC::SignedGreaterThan, x, zero);
                let below = self.compared(IntCC::SignedLessThan, x, zero);
                self.builder.ins().isub(above, below)
            }
            (Op::Min, &[a, b]) => self.builder.ins().smin(a, b),
            (Op::Max, &[a, b]) => self.builder.ins().smax(a, b),
            (Op::Equal, &[a, b]) => self.compared(IntCC::Equal, a, b),
            (Op::NotEqual, &[a, b]) => self.compared(IntCC::NotEqual, a, b),
            (Op::Less, &[a, b]) => self.compared(IntCC::SignedLessThan, a, b),
            (Op::LessEqual, &[a, b]) => self.compared(IntCC::SignedLessThanOrEqual, a, b),
            (Op::Not, &[x]) => self.compared(IntCC::Equal, x, zero),
            (Op::InRange, &[x, from, to]) => {
                let above = self.compared(IntCC::SignedLessThanOrEqual, from, x);
                let below = self.compared(IntCC::SignedLessThan, x, to);
                self.builder.ins().band(above, below)
            }
            (Op::Same, &[x]) => x,
            (Op::ToFloat, &[x]) => return Held::Float(self.builder.ins().fcvt_from_sint(F64, x)),
            (Op::BitAnd, &[a, b]) => self.builder.ins().band(a, b),
            (Op::BitOr, &[a, b]) => self.builder.ins().bor(a, b),
            (Op::Xor, &[a, b]) => self.builder.ins().bxor(a, b),
            (Op::ShiftLeft, &[x, by]) => self.shifted_left(x, by),
            (Op::ShiftRight, &[x, by]) => {
                self.check_that(by, IntCC::UnsignedLessThan, 64);
                self.builder.ins().sshr(x, by)
            }
            (Op::Popcount, &[x]) => {
                self.check_that(x, IntCC::SignedGreaterThanOrEqual, 0);
                self.builder.ins().popcnt(x)
            }
            (Op::BitLength, &[x]) => {
                self.check_that(x, IntCC::SignedGreaterThanOrEqual, 0);
                let zeros = self.builder.ins().clz(x);
                let all = self.constant(64);
                self.builder.ins().isub(all, zeros)
            }
            _ => unreachable!("internal error: {op:?} is not an operation on integers"),
        })
    }

    pub(super) fn on_floats(&mut self, op: Op, operands: &[Word]) -> Held {
        let zero = self.builder.ins().f64const(0.0);
        let result = match (op, operands) {
            (Op::Add, &[a, b]) => self.builder.ins().fadd(a, b),
            (Op::Subtract, &[a, b]) => self.builder.ins().fsub(a, b),
            (Op::Multiply, &[a, b]) => self.builder.ins().fmul(a, b),
            (Op::Divide, &[a, b]) => self.builder.ins().fdiv(a, b),
            (Op::Sqrt, &[x]) => self.builder.ins().sqrt(x),
            (Op::Negate, &[x]) => return Held::Float(self.builder.ins().fsub(zero, x)),
            (Op::Abs, &[x]) => return Held::Float(self.builder.ins().fabs(x)),
            (Op::ToFloat, &[x]) => return Held::Float(x),
            (Op::Min | Op::Max, &[a, b]) => {
                let is_first = if op == Op::Min { FloatCC::LessThan } else { FloatCC::GreaterThan };
                let is_first = self.builder.ins().fcmp(is_first, a, b);
                return Held::Float(self.builder.ins().select(is_first, a, b));
            }
            (Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual, &[a, b]) => {
                let relation = match op {
                    Op::Equal => FloatCC::Equal,
                    Op::NotEqual => FloatCC::NotEqual,
                    Op::Less => FloatCC::LessThan,
                    _ => FloatCC::LessThanOrEqual,
                };
                let holds = self.builder.ins().fcmp(relation, a, b);
                return Held::Whole(self.builder.ins().uextend(I64, holds));
            }
            _ => unreachable!("internal error: {op:?} is not an operation on floats"),
        };
        let size = self.builder.ins().fabs(result);
        let largest = self.builder.ins().f64const(f64::MAX);
        let is_finite = self.builder.ins().fcmp(FloatCC::LessThanOrEqual, size, largest);
        self.check(is_finite);
        // Adding zero turns a negative zero into a plain one, which only a product or a quotient can be.
        Held::Float(if matches!(op, Op::Multiply | Op::Divide) {
            self.builder.ins().fadd(result, zero)
        } else {
            result
        })
    }
}
