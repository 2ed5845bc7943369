//! Integer arithmetic, checked only where the ranges allow an overflow.

use super::{Builder, Range};
use crate::base::usage::Technique;
use crate::kernel::form::Operand::Constant;
use crate::kernel::form::{Code, ONE, Operand, ZERO};

impl Builder {
    /// Simplifies both, and puts a constant second.
    pub(super) fn ordered(&self, a: Operand, b: Operand) -> (Operand, Operand) {
        let a = self.simplify(a);
        let b = self.simplify(b);
        (a.min(b), a.max(b))
    }

    fn exact(&mut self, [plain, checked]: [Code; 2], a: Operand, b: Operand, results: &[i128]) -> Operand {
        let (range, fits) = Range::spanning(results);
        let code = if fits && self.takes(Technique::DroppedCheck) { plain } else { checked };
        self.compute(code, &[a, b], range)
    }

    pub fn add(&mut self, a: Operand, b: Operand) -> Operand {
        let (a, b) = self.ordered(a, b);
        let [a_low, a_high] = self.range(a).ends();
        let [b_low, b_high] = self.range(b).ends();
        let sums = [a_low + b_low, a_high + b_high];
        match (self.definition(a), b) {
            (_, ZERO) => a,
            (Some((Code::Add, [base, Constant(first), _])), Constant(second))
                if let (Some(offset), (range, true)) = (first.checked_add(second), Range::spanning(&sums)) =>
            {
                let sum = self.add(base, Constant(offset));
                self.assume(sum, range)
            }
            _ => self.exact([Code::Add, Code::CheckedAdd], a, b, &sums),
        }
    }

    pub fn subtract(&mut self, a: Operand, b: Operand) -> Operand {
        let a = self.simplify(a);
        let b = self.simplify(b);
        if let Some(negated) = b.constant().and_then(i64::checked_neg) {
            return self.add(a, Constant(negated));
        }
        let [a_low, a_high] = self.range(a).ends();
        let [b_low, b_high] = self.range(b).ends();
        if a == b {
            ZERO
        } else {
            self.exact([Code::Subtract, Code::CheckedSubtract], a, b, &[a_low - b_high, a_high - b_low])
        }
    }

    pub fn multiply(&mut self, a: Operand, b: Operand) -> Operand {
        let (a, b) = self.ordered(a, b);
        let [a_low, a_high] = self.range(a).ends();
        let [b_low, b_high] = self.range(b).ends();
        let corners = [a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high];
        if b == ONE { a } else { self.exact([Code::Multiply, Code::CheckedMultiply], a, b, &corners) }
    }

    /// The quotient rounded down and the remainder, of which the unused one is dropped later.
    pub fn divide(&mut self, a: Operand, b: Operand) -> (Operand, Operand) {
        let usable = self.not_equal(b, ZERO);
        self.guard(usable);
        if self.range(a).low == i64::MIN && self.range(b).low < 0 {
            let fits = self.not_equal(a, Constant(i64::MIN));
            self.guard(fits);
        }
        let a = self.simplify(a);
        let b = self.simplify(b);
        let top = self.range(a);
        let bottom = self.range(b);
        if bottom.low <= 0 {
            let largest = top.low.saturating_abs().max(top.high.saturating_abs());
            let remainder = Range::new(bottom.low.saturating_add(1).min(0), (bottom.high.max(1) - 1).max(0));
            return (
                self.compute(Code::FloorQuotient, &[a, b], Range::new((-largest).min(top.low), largest)),
                self.compute(Code::FloorRemainder, &[a, b], remainder),
            );
        }
        let quotient = Range::new(
            top.low.div_euclid(bottom.low).min(top.low.div_euclid(bottom.high)),
            top.high.div_euclid(bottom.low).max(top.high.div_euclid(bottom.high)),
        );
        let remainder = Range::new(0, if top.low >= 0 { top.high.min(bottom.high - 1) } else { bottom.high - 1 });
        match b {
            Constant(divisor)
                if quotient.low == quotient.high
                    && let Some(whole) = quotient.low.checked_mul(divisor) =>
            {
                (Constant(quotient.low), self.subtract(a, Constant(whole)))
            }
            Constant(divisor) if divisor.count_ones() == 1 => (
                self.compute(Code::ShiftRight, &[a, Constant(divisor.ilog2().into())], quotient),
                self.compute(Code::And, &[a, Constant(divisor - 1)], remainder),
            ),
            _ if top.low >= 0 => {
                (self.compute(Code::Quotient, &[a, b], quotient), self.compute(Code::Remainder, &[a, b], remainder))
            }
            _ => (
                self.compute(Code::FloorQuotient, &[a, b], quotient),
                self.compute(Code::FloorRemainder, &[a, b], remainder),
            ),
        }
    }

    pub fn min(&mut self, a: Operand, b: Operand) -> Operand {
        let (a, b) = self.ordered(a, b);
        match (self.range(a), self.range(b)) {
            (x, y) if x.high <= y.low => a,
            (x, y) if y.high <= x.low => b,
            (x, y) => self.compute(Code::Min, &[a, b], Range::new(x.low.min(y.low), x.high.min(y.high))),
        }
    }

    pub fn max(&mut self, a: Operand, b: Operand) -> Operand {
        let (a, b) = self.ordered(a, b);
        match (self.range(a), self.range(b)) {
            (x, y) if x.high <= y.low => b,
            (x, y) if y.high <= x.low => a,
            (x, y) => self.compute(Code::Max, &[a, b], Range::new(x.low.max(y.low), x.high.max(y.high))),
        }
    }

    pub fn clamp(&mut self, value: Operand, range: Range) -> Operand {
        let raised = self.max(value, Constant(range.low));
        self.min(raised, Constant(range.high))
    }

    pub fn abs(&mut self, value: Operand) -> Operand {
        let negated = self.subtract(ZERO, value);
        let size = self.max(value, negated);
        self.assume(size, Range::NATURAL)
    }
}
