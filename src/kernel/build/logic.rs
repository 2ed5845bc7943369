//! Comparisons, conditions and what they tell about ranges.

use super::{Builder, Range};
use crate::kernel::form::Operand::Constant;
use crate::kernel::form::{BlockId, Code, Exit, ONE, Operand, Statement, ZERO};

impl Builder {
    pub fn equal(&mut self, a: Operand, b: Operand) -> Operand {
        let (a, b) = self.ordered(a, b);
        match b {
            _ if a == b => ONE,
            _ if self.range(a).meet(self.range(b)).is_empty() => ZERO,
            ONE if self.is_boolean(a) => a,
            ZERO if self.is_boolean(a) => self.not(a),
            _ => self.compute(Code::Equal, &[a, b], Range::BOOL),
        }
    }

    pub fn not_equal(&mut self, a: Operand, b: Operand) -> Operand {
        let same = self.equal(a, b);
        self.not(same)
    }

    pub fn less(&mut self, a: Operand, b: Operand) -> Operand {
        match (self.range(a), self.range(b)) {
            (x, y) if x.high < y.low => ONE,
            (x, y) if x.low >= y.high || a == b => ZERO,
            _ => self.compute(Code::Less, &[self.simplify(a), self.simplify(b)], Range::BOOL),
        }
    }

    pub fn less_equal(&mut self, a: Operand, b: Operand) -> Operand {
        let greater = self.less(b, a);
        self.not(greater)
    }

    pub fn is_within(&mut self, value: Operand, range: Range) -> Operand {
        let above = self.less_equal(Constant(range.low), value);
        let below = self.less_equal(value, Constant(range.high));
        self.both(above, below)
    }

    pub fn not(&mut self, condition: Operand) -> Operand {
        let condition = self.simplify(condition);
        let (code, operands) = match (condition, self.definition(condition)) {
            (Constant(truth), _) => return Constant((truth == 0).into()),
            (_, Some((Code::Xor, [inner, ONE, _]))) => return self.assume(inner, Range::BOOL),
            (_, Some((Code::Equal, operands))) => (Code::NotEqual, operands),
            (_, Some((Code::NotEqual, operands))) => (Code::Equal, operands),
            (_, Some((Code::Less, [a, b, _]))) => (Code::LessEqual, [b, a, ZERO]),
            (_, Some((Code::LessEqual, [a, b, _]))) => (Code::Less, [b, a, ZERO]),
            _ => (Code::Xor, [condition, ONE, ZERO]),
        };
        self.compute(code, &operands, Range::BOOL)
    }

    /// Whether it is 0 or 1 by its making, and so even when moved ahead of a branch.
    fn is_boolean(&self, operand: Operand) -> bool {
        self.is_boolean_within(operand, 6)
    }

    fn is_boolean_within(&self, operand: Operand, depth: u32) -> bool {
        use Code::*;
        match self.definition(operand) {
            None => matches!(operand, ZERO | ONE),
            Some((Equal | NotEqual | Less | LessEqual, _) | (Extract, [_, _, ONE])) => true,
            Some((And, [a, b, _])) => {
                depth > 0 && (self.is_boolean_within(b, depth - 1) || self.is_boolean_within(a, depth - 1))
            }
            Some((Or | Xor, [a, b, _])) => {
                depth > 0 && self.is_boolean_within(b, depth - 1) && self.is_boolean_within(a, depth - 1)
            }
            Some(_) => false,
        }
    }

    pub fn both(&mut self, a: Operand, b: Operand) -> Operand {
        match self.ordered(a, b) {
            (_, ZERO) | (ZERO, _) => ZERO,
            (a, ONE) => a,
            (a, b) => self.compute(Code::And, &[a, b], Range::BOOL),
        }
    }

    pub fn either(&mut self, a: Operand, b: Operand) -> Operand {
        match self.ordered(a, b) {
            (_, ONE) | (ONE, _) => ONE,
            (a, ZERO) => a,
            (a, b) => self.compute(Code::Or, &[a, b], Range::BOOL),
        }
    }

    /// The ranges of `then` and `otherwise` need hold only when they are chosen.
    pub fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        let condition = self.simplify(condition);
        match (condition, then, otherwise) {
            (ZERO, ..) => otherwise,
            (Constant(_), ..) => then,
            _ if then == otherwise => then,
            (_, _, ZERO) if self.is_boolean(then) => self.both(condition, then),
            (_, ONE, _) if self.is_boolean(otherwise) => self.either(condition, otherwise),
            (_, ZERO, _) | (_, _, ONE) if self.is_boolean(then) && self.is_boolean(otherwise) => {
                let opposite = self.not(condition);
                self.select(opposite, otherwise, then)
            }
            _ => {
                self.compute(Code::Select, &[condition, then, otherwise], self.range(then).hull(self.range(otherwise)))
            }
        }
    }

    /// Gives up unless the condition holds.
    pub fn guard(&mut self, condition: Operand) {
        let condition = self.simplify(condition);
        if condition != ONE {
            self.push(Statement::Guard(condition));
            self.learn(condition, true);
        }
    }

    pub fn guard_within(&mut self, value: Operand, range: Range) -> Operand {
        let above = self.less_equal(Constant(range.low), value);
        self.guard(above);
        let below = self.less_equal(value, Constant(range.high));
        self.guard(below);
        // If the guard can't pass, nothing after it runs, but it must still be well formed.
        if self.range(value).within(range) { self.simplify(value) } else { Constant(range.low) }
    }

    /// Ends the block with a branch to two new ones, which know how it went.
    pub fn branch(&mut self, condition: Operand) -> [BlockId; 2] {
        let arms = [self.new_block(), self.new_block()];
        self.exit(Exit::Branch(condition, arms[0], arms[1]));
        for (arm, truth) in [(arms[1], false), (arms[0], true)] {
            self.switch_to(arm);
            self.learn(condition, truth);
        }
        arms
    }

    fn learn(&mut self, condition: Operand, truth: bool) {
        self.learn_within(condition, truth, 12);
    }

    fn learn_within(&mut self, condition: Operand, truth: bool, depth: u32) {
        match (self.definition(condition).filter(|_| depth > 0), truth) {
            (Some((Code::Xor, [inner, ONE, _])), _) => self.learn_within(inner, !truth, depth - 1),
            (Some((Code::And, [a, b, _])), true) | (Some((Code::Or, [a, b, _])), false)
                if self.is_boolean(a) && self.is_boolean(b) =>
            {
                // The earlier one may be what the later one's ranges rest on.
                self.learn_within(a, truth, depth - 1);
                self.learn_within(b, truth, depth - 1);
            }
            (Some((Code::Less, [a, b, _])), true) | (Some((Code::LessEqual, [b, a, _])), false) => {
                self.learn_order(a, b, 1)
            }
            (Some((Code::LessEqual, [a, b, _])), true) | (Some((Code::Less, [b, a, _])), false) => {
                self.learn_order(a, b, 0)
            }
            (Some((Code::Equal, [a, b, _])), true) | (Some((Code::NotEqual, [a, b, _])), false) => {
                self.learn_order(a, b, 0);
                self.learn_order(b, a, 0);
            }
            (Some((Code::Equal | Code::NotEqual, [a, Constant(value), _])), _) => match self.range(a) {
                range if range.low == value => self.learn_order(Constant(value), a, 1),
                range if range.high == value => self.learn_order(a, Constant(value), 1),
                _ => {}
            },
            _ => {}
        }
        self.assume(condition, Range::only(truth.into()));
    }

    /// Learns that `a + gap <= b`.
    fn learn_order(&mut self, a: Operand, b: Operand, gap: i64) {
        self.assume(a, Range::new(i64::MIN, self.range(b).high.saturating_sub(gap)));
        self.assume(b, Range::new(self.range(a).low.saturating_add(gap), i64::MAX));
    }
}
