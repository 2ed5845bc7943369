//! A float of 2^53 or more has no digit for the units, so `floor`, `%` and their like refuse it.
//!
//! Its value can't tell whether it was rounded: `1e18 + 9` is the float `1e18`. Only the text can, so a large
//! constant is worked out exactly here, and if a float stands for just that number, the number takes its place.

use super::chances::FORMULA_SIZE;
use super::{Checker, apply, node, widen};
use crate::base::source::Span;
use crate::ir::{Expr, Kind, Role, Rounding, Type};
use crate::syntax::tree::Operator;
use crate::value::{self, Op, Value, WHOLE_FLOATS};

impl Checker<'_> {
    /// For an operand whose units matter.
    pub(super) fn with_units(&self, operand: Expr) -> Expr {
        match self.large_constant(&operand) {
            Some(whole) => node(Kind::Literal(whole), Type::Int, operand.span),
            None => operand,
        }
    }

    /// `//` or `%` of two numbers, of which one at least is a float.
    pub(super) fn float_division(&self, operator: Operator, operands: [Expr; 2], span: Span) -> Expr {
        let operands = operands.map(|operand| self.with_units(operand));
        match (operator, operands.each_ref().map(|operand| self.type_of(operand))) {
            (Operator::FloorDivide, _) => apply(Op::FloorDivide, operands, Type::Int, span),
            (_, [Type::Float, _] | [_, Type::Float]) => apply(Op::Modulo, operands, Type::Float, span),
            (_, types) => {
                let exact = if types == [Type::Int, Type::Int] { Type::Int } else { Type::Ratio };
                widen(apply(Op::Modulo, operands, exact, span), Type::Float, Rounding::Unasked)
            }
        }
    }

    pub(super) fn large_constant(&self, float: &Expr) -> Option<Value> {
        if self.type_of(float) != Type::Float {
            return None;
        }
        let constant = self.exact_float(float).filter(|constant| constant.abs() >= WHOLE_FLOATS as f64)?;
        value::apply(Op::Decimal, &[Value::Float(constant)]).ok()
    }

    /// The float that stands for the exact value of a constant, if one does.
    pub(super) fn exact_float(&self, number: &Expr) -> Option<f64> {
        let mut allowance = FORMULA_SIZE;
        let exact = self.exactly(number, &mut allowance)?;
        let float = exact.to_float().ok()?;
        (value::apply(Op::Decimal, std::slice::from_ref(&float)).ok()? == exact).then(|| float.to_f64())
    }

    /// What the text of a float says, which may be more than the float holds.
    pub(super) fn digits_of(&self, literal: Span) -> Option<Value> {
        value::parse::ratio(&self.program.sources.text(literal).replace(['(', ')', ' '], "")).ok()
    }

    fn exactly(&self, number: &Expr, allowance: &mut usize) -> Option<Value> {
        *allowance = allowance.checked_sub(1)?;
        let exact = match &number.kind {
            _ if !self.type_of(number).is_number() => return None,
            Kind::Literal(Value::Float(_)) => self.digits_of(number.span)?,
            Kind::Literal(exact) => exact.clone(),
            Kind::Local(slot) => {
                value::apply(Op::Decimal, &[Value::Float(self.context.origins.get(slot)?.constant?)]).ok()?
            }
            Kind::Global(id) if self.program.globals[*id].role == Role::Parameter => return None,
            Kind::Global(_) | Kind::Constant(_) => self.exactly(self.definition_of(number)?, allowance)?,
            Kind::Widen(inner, _) => self.exactly(inner, allowance)?,
            Kind::Apply(op, operands) => {
                let operands: Vec<Value> =
                    operands.iter().map(|operand| self.exactly(operand, allowance)).collect::<Option<_>>()?;
                match (op, &operands[..]) {
                    (Op::ToFloat, [exact]) => exact.clone(),
                    (Op::Power, [Value::Int(_), Value::Int(0..=1023)])
                    | (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Negate | Op::Min | Op::Max, _) => {
                        value::apply(*op, &operands).ok()?
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        exact.to_float().is_ok().then_some(exact)
    }
}
