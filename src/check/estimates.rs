//! An `estimate` without its rounding. That is no bound, but it tells apart the states that tie in a beam.
//!
//! A bound such as "the work left, over what one worker can do, rounded up" is the same for most states. The
//! fraction that it drops shows which of them have wasted least.

use super::{Checker, apply, node, number};
use crate::ir::{Body, Expr, Kind, Type};
use crate::value::Op;

impl Checker<'_> {
    /// In units of one over [`FINE_UNITS`](crate::contract::FINE_UNITS), if the estimate ends in a division.
    pub(super) fn unrounded(&self, estimate: &Body) -> Option<Body> {
        let body = match &estimate.expr.kind {
            Kind::Call(id, arguments) if arguments.is_empty() => &self.program.functions[*id].body,
            _ => estimate,
        };
        let mut has_division = false;
        let expr = scaled(&body.expr, &mut has_division);
        let returns = body.expr.contains(&mut |inner| matches!(inner.kind, Kind::Return(_)));
        (has_division && !returns).then_some(Body { expr, slots: body.slots, variables: Vec::new() })
    }
}

fn scaled(expr: &Expr, has_division: &mut bool) -> Expr {
    let span = expr.span;
    let are_whole = |operands: &[Expr]| operands.iter().all(|operand| operand.ty == Type::Int);
    let mut quotient = |operands: &[Expr]| {
        *has_division = true;
        apply(Op::FloorDivide, [scaled(&operands[0], &mut false), operands[1].clone()], Type::Int, span)
    };
    let kind = match &expr.kind {
        Kind::Apply(Op::FloorDivide, operands) if are_whole(operands) => return quotient(operands),
        Kind::Apply(Op::Ceil | Op::Floor, inner)
            if let Kind::Apply(Op::Divide, operands) = &inner[0].kind
                && are_whole(operands) =>
        {
            return quotient(operands);
        }
        Kind::Apply(op @ (Op::Add | Op::Subtract | Op::Negate | Op::Min | Op::Max), operands)
            if are_whole(operands) =>
        {
            Kind::Apply(*op, operands.iter().map(|operand| scaled(operand, has_division)).collect())
        }
        Kind::If(parts) => {
            Kind::If(Box::new([parts[0].clone(), scaled(&parts[1], has_division), scaled(&parts[2], has_division)]))
        }
        Kind::Block(lines) if let [earlier @ .., last] = &lines[..] => {
            Kind::Block(earlier.iter().cloned().chain([scaled(last, has_division)]).collect())
        }
        _ if expr.ty == Type::Never => return expr.clone(),
        _ => Kind::Apply(Op::Multiply, vec![expr.clone(), number(crate::contract::FINE_UNITS, Type::Int, span)]),
    };
    node(kind, expr.ty.clone(), span)
}
