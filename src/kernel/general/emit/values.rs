//! The fast paths of plain expressions, and of the statements that store them.

use super::{Emitter, Held};
use crate::ir::{Expr, Fold, Id, Kind, Rounding, Slot, Type};
use crate::kernel::general::anatomy::{FLOAT, INT, PAYLOAD, VALUE_BYTES};
use crate::kernel::general::plain::{Sort, Way, sort_of, way_of};
use crate::kernel::general::runtime::{self, Context, Row};
use crate::value::{Op, Value, WHOLE_FLOATS};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value as Word};
use std::mem::offset_of;

impl Emitter<'_, '_> {
    pub(super) fn sort(&self, expr: &Expr) -> Sort {
        sort_of(&self.sources.evaluator.program, expr)
    }

    pub(super) fn plain(&mut self, expr: &Expr) -> Held {
        match &expr.kind {
            Kind::Literal(Value::Int(number)) => Held::Whole(self.constant(*number)),
            Kind::Literal(Value::Float(number)) => Held::Float(self.builder.ins().f64const(*number)),
            Kind::Literal(value) => Held::At(self.address_of(value)),
            Kind::Local(slot) => match self.counters.get(slot) {
                Some(&counter) => Held::Whole(counter),
                None => Held::At(self.local(*slot)),
            },
            Kind::Global(id) => {
                let arguments = [self.context, self.constant(id.place() as i64)];
                let address = self.call(runtime::global as *const (), &arguments);
                self.check(address);
                Held::At(address)
            }
            Kind::Field(field) => Held::At(self.in_row(Context::FIELDS, *field)),
            Kind::Constant(place) => Held::At(self.in_row(Context::CONSTANTS, *place)),
            // Only a key is a plain tuple.
            Kind::Apply(Op::Tuple, parts) => Held::At(self.lent_tuple(parts)),
            Kind::Apply(op, operands) => self.operation(op, operands),
            Kind::Widen(inner, rounding) => Held::Float(self.widened(inner, *rounding)),
            Kind::And(_) | Kind::Or(_) => {
                Held::Whole(self.either(expr, I64, |this, holds| this.constant(holds.into())))
            }
            Kind::If(parts) => {
                let arm = |holds: bool| &parts[if holds { 1 } else { 2 }];
                match self.sort(expr) {
                    Sort::Whole => Held::Whole(self.either(&parts[0], I64, |this, holds| this.whole(arm(holds)))),
                    Sort::Float => Held::Float(self.either(&parts[0], F64, |this, holds| this.float(arm(holds)))),
                    Sort::Other => Held::At(self.either(&parts[0], I64, |this, holds| this.address(arm(holds)))),
                }
            }
            _ => unreachable!("internal error: an expression is not plain"),
        }
    }

    /// An integer or a float, as a float.
    fn widened(&mut self, number: &Expr, rounding: Rounding) -> Word {
        if self.sort(number) == Sort::Float {
            return self.float(number);
        }
        let whole = self.whole(number);
        if rounding == Rounding::Unasked {
            let size = self.builder.ins().iabs(whole);
            self.check_that(size, IntCC::UnsignedLessThanOrEqual, WHOLE_FLOATS);
        }
        self.builder.ins().fcvt_from_sint(F64, whole)
    }

    /// -1, 0 or 1 for two integers or floats.
    fn order(&mut self, left: &Expr, right: &Expr) -> Word {
        let [left, right] = [left, right].map(|number| self.widened(number, Rounding::Unasked));
        let [above, below] = [FloatCC::GreaterThan, FloatCC::LessThan].map(|relation| {
            let holds = self.builder.ins().fcmp(relation, left, right);
            self.builder.ins().uextend(I64, holds)
        });
        self.builder.ins().isub(above, below)
    }

    /// The address of a value in the row that the context has at this offset.
    pub(super) fn in_row(&mut self, row: usize, place: usize) -> Word {
        let count = self.load(self.context, (row + offset_of!(Row, count)) as i32);
        self.check_that(count, IntCC::UnsignedGreaterThan, place as i64);
        let first = self.load(self.context, (row + offset_of!(Row, first)) as i32);
        self.offset(first, place as i64 * VALUE_BYTES)
    }

    /// What `arm` makes for the truth that the condition has.
    fn either(
        &mut self,
        condition: &Expr,
        ty: cranelift_codegen::ir::Type,
        arm: impl Fn(&mut Self, bool) -> Word,
    ) -> Word {
        let [then, otherwise] = [(); 2].map(|()| self.builder.create_block());
        self.test(condition, then, otherwise);
        self.join([then, otherwise], ty, arm)
    }

    /// Ends the block with a branch on a plain condition.
    pub(super) fn test(&mut self, condition: &Expr, then: Block, otherwise: Block) {
        match &condition.kind {
            Kind::And(both) | Kind::Or(both) => {
                let second = self.builder.create_block();
                match condition.kind {
                    Kind::And(_) => self.test(&both[0], second, otherwise),
                    _ => self.test(&both[0], then, second),
                }
                self.builder.switch_to_block(second);
                self.test(&both[1], then, otherwise);
            }
            Kind::Apply(Op::Not, operand) => self.test(&operand[0], otherwise, then),
            _ => {
                let truth = self.whole(condition);
                self.builder.ins().brif(truth, then, &[], otherwise, &[]);
            }
        }
    }

    pub(super) fn whole(&mut self, expr: &Expr) -> Word {
        let value = self.plain(expr);
        self.as_whole(value)
    }

    fn float(&mut self, expr: &Expr) -> Word {
        let value = self.plain(expr);
        self.as_float(value)
    }

    pub(super) fn address(&mut self, expr: &Expr) -> Word {
        let value = self.plain(expr);
        self.as_address(value)
    }

    /// Checks the tag of the value at an address.
    pub(super) fn check_tag(&mut self, address: Word, expected: i64) {
        let tag = self.load(address, 0);
        self.check_that(tag, IntCC::Equal, expected);
    }

    pub(super) fn as_whole(&mut self, value: Held) -> Word {
        if let Held::Whole(number) = value {
            return number;
        }
        let address = self.as_address(value);
        self.check_tag(address, INT);
        self.load(address, PAYLOAD)
    }

    pub(super) fn as_float(&mut self, value: Held) -> Word {
        if let Held::Float(number) = value {
            return number;
        }
        let address = self.as_address(value);
        self.check_tag(address, FLOAT);
        self.load_float(address)
    }

    pub(super) fn as_address(&mut self, value: Held) -> Word {
        let (tag, number) = match value {
            Held::Whole(number) => (INT, number),
            Held::Float(number) => (FLOAT, number),
            Held::At(address) => return address,
        };
        let address = self.scratch(VALUE_BYTES);
        self.write_number(tag, number, address);
        address
    }

    fn operation(&mut self, op: &Op, operands: &[Expr]) -> Held {
        match way_of(&self.sources.evaluator.program, *op, operands) {
            Some(Way::OnWholes) if *op == Op::Power => Held::Whole(self.power(&operands[0], &operands[1])),
            Some(Way::OnWholes) => {
                let numbers: Vec<Word> = operands.iter().map(|operand| self.whole(operand)).collect();
                self.on_wholes(*op, &numbers)
            }
            Some(Way::OnFloats) if *op == Op::Power => {
                let base = self.float(&operands[0]);
                self.on_floats(Op::Multiply, &[base, base])
            }
            Some(Way::OnFloats) => {
                let numbers: Vec<Word> = operands.iter().map(|operand| self.float(operand)).collect();
                self.on_floats(*op, &numbers)
            }
            Some(Way::OnItems) => self.on_items(*op, operands),
            Some(Way::Peek) if *op == Op::Compare && operands.iter().all(|number| self.sort(number) != Sort::Other) => {
                Held::Whole(self.order(&operands[0], &operands[1]))
            }
            Some(Way::Peek) => self.peek(op, operands),
            None => unreachable!("internal error: an operation is not plain"),
        }
    }

    fn peek(&mut self, op: &Op, operands: &[Expr]) -> Held {
        let addresses: Vec<Word> = operands.iter().map(|operand| self.address(operand)).collect();
        if let Some(held) = self.peek_directly(*op, operands, &addresses) {
            return held;
        }
        let row = self.scratch(8 * addresses.len() as i64);
        for (place, &address) in addresses.iter().enumerate() {
            self.store(address, row, 8 * place as i32);
        }
        let arguments = [self.address_of(op), self.constant(addresses.len() as i64), row, self.scratch(VALUE_BYTES)];
        let result = self.call(runtime::peek as *const (), &arguments);
        self.check(result);
        Held::At(result)
    }

    /// The commonest operations have functions of their own.
    fn peek_directly(&mut self, op: Op, operands: &[Expr], addresses: &[Word]) -> Option<Held> {
        let program = &self.sources.evaluator.program;
        let mut call = |function: *const ()| self.call(function, addresses);
        let (result, relation) = match (op, program.resolve(&operands[0].ty)) {
            (Op::Equal, _) => (self.are_equal(addresses), Some(IntCC::NotEqual)),
            (Op::NotEqual, _) => (self.are_equal(addresses), Some(IntCC::Equal)),
            (Op::Less, _) => (call(runtime::order as *const ()), Some(IntCC::SignedLessThan)),
            (Op::LessEqual, _) => (call(runtime::order as *const ()), Some(IntCC::SignedLessThanOrEqual)),
            (Op::Contains, Type::Set(_) | Type::Map(..)) => {
                (call(runtime::has_key as *const ()), Some(IntCC::NotEqual))
            }
            (Op::StartsWith, _) => (call(runtime::starts_with as *const ()), Some(IntCC::NotEqual)),
            (Op::EndsWith, _) => (call(runtime::ends_with as *const ()), Some(IntCC::NotEqual)),
            (Op::Length, _) => return Some(Held::Whole(call(runtime::length as *const ()))),
            (Op::Lookup, _) => (call(runtime::look_up as *const ()), None),
            (Op::Index, Type::Str) => {
                let arguments = [addresses[0], addresses[1], self.scratch(VALUE_BYTES)];
                (self.call(runtime::character as *const (), &arguments), None)
            }
            _ => return None,
        };
        let Some(relation) = relation else {
            self.check(result);
            return Some(Held::At(result));
        };
        let holds = self.builder.ins().icmp_imm_s(relation, result, 0);
        Some(Held::Whole(self.builder.ins().uextend(I64, holds)))
    }

    /// Two values that own nothing are equal if their words are.
    fn are_equal(&mut self, addresses: &[Word]) -> Word {
        let [a, b] = [0, 1].map(|place| self.read(addresses[place]));
        let tags = self.builder.ins().bor(a.tag, b.tag);
        let has_block = self.is_owning(tags);
        self.choose(has_block, |this, has_block| match has_block {
            true => this.call(runtime::are_equal as *const (), addresses),
            false => {
                let [tags, payloads] =
                    [(a.tag, b.tag), (a.payload, b.payload)].map(|(a, b)| this.builder.ins().icmp(IntCC::Equal, a, b));
                let is_alike = this.builder.ins().band(tags, payloads);
                this.builder.ins().uextend(I64, is_alike)
            }
        })
    }

    pub(super) fn make(&mut self, value: &Expr, slot: Slot) {
        let Kind::Apply(op, operands) = &value.kind else { unreachable!("internal error: there is nothing to make") };
        let slot = self.local(slot);
        let by_call = |this: &mut Self, operands: &[Held]| {
            let arguments = [this.address_of(op), this.constant(operands.len() as i64), this.row(operands), slot];
            this.call_checked(runtime::operate as *const (), &arguments);
        };
        if *op == Op::Tuple {
            self.tuple(operands, |this, bits| this.replace(bits, slot), by_call);
        } else {
            let operands = self.all(operands);
            by_call(self, &operands);
        }
    }

    /// Until it has an item, the slot holds a float that is not a number.
    pub(super) fn feed_extreme(&mut self, fold: Fold, slot: Slot, item: &Expr) {
        let slot = self.local(slot);
        if self.sort(item) == Sort::Float {
            let item = self.float(item);
            let best = self.as_float(Held::At(slot));
            let stays = if fold == Fold::Min { FloatCC::LessThanOrEqual } else { FloatCC::GreaterThanOrEqual };
            let stays = self.builder.ins().fcmp(stays, best, item);
            let best = self.builder.ins().select(stays, best, item);
            return self.store(best, slot, PAYLOAD);
        }
        let item = self.whole(item);
        let tag = self.load(slot, 0);
        self.check_that(tag, IntCC::UnsignedLessThanOrEqual, FLOAT);
        let held = self.load(slot, PAYLOAD);
        let best = self.builder.ins().select(tag, item, held);
        let best =
            if fold == Fold::Min { self.builder.ins().smin(best, item) } else { self.builder.ins().smax(best, item) };
        self.write_number(INT, best, slot);
    }
}
