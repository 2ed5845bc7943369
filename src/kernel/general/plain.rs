//! Which expressions are plain: they make no collection, call nothing and change nothing.
//!
//! A plain expression is worked out in registers, on borrowed values. If that fails at any point,
//! the evaluator can do all of it again at little cost.

use crate::ir::{Expr, Kind, Program, Type};
use crate::value::{Op, Value};

/// What machine code expects a value to be. It still checks, as an `int` may be too large.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// An integer, a bool or an enum constant.
    Whole,
    Float,
    Other,
}

/// How an operation is done.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    OnWholes,
    OnFloats,
    /// It reads a list or a tuple.
    OnItems,
    /// By `runtime::peek`.
    Peek,
}

pub fn sort_of(program: &Program, expr: &Expr) -> Sort {
    match program.resolve(&expr.ty) {
        Type::Int | Type::Bool | Type::Enum(_) => Sort::Whole,
        Type::Float => Sort::Float,
        _ => Sort::Other,
    }
}

/// The way of an operation whose operands are all of one sort of number.
pub fn way_on(sort: Sort, op: Op) -> Option<Way> {
    use Op::*;
    match (sort, op) {
        (Sort::Whole, Add | Subtract | Multiply | Negate | Abs | Min | Max | Equal | NotEqual | Less | LessEqual)
        | (Sort::Whole, FloorDivide | Modulo | Sign | Not | InRange | Same | ToFloat)
        | (Sort::Whole, BitAnd | BitOr | Xor | ShiftLeft | ShiftRight | Popcount | BitLength) => Some(Way::OnWholes),
        (Sort::Float, Add | Subtract | Multiply | Negate | Abs | Min | Max | Equal | NotEqual | Less | LessEqual)
        | (Sort::Float, Divide | Sqrt | ToFloat) => Some(Way::OnFloats),
        _ => None,
    }
}

pub fn way_of(program: &Program, op: Op, operands: &[Expr]) -> Option<Way> {
    use Op::*;
    let first = operands.first()?;
    let sort = sort_of(program, first);
    let is_uniform = operands.iter().all(|operand| sort_of(program, operand) == sort);
    if is_uniform && let Some(way) = way_on(sort, op) {
        return Some(way);
    }
    let is_list = matches!(program.resolve(&first.ty), Type::List(_));
    match (op, operands) {
        (Part(_), _) => Some(Way::OnItems),
        (Index | Length | Last, _) if is_list => Some(Way::OnItems),
        (Power, [_, Expr { kind: Kind::Literal(Value::Int(0..=8)), .. }])
        | (Power, [Expr { kind: Kind::Literal(Value::Int(2)), .. }, _])
            if is_uniform && sort == Sort::Whole =>
        {
            Some(Way::OnWholes)
        }
        (Equal | NotEqual | Less | LessEqual | Min | Max | Index | Length | Lookup | Get | Contains, _)
        | (Subset | ProperSubset | IndexOf | Mex | StartsWith | EndsWith | Ord | Chr, _)
        | (Gcd | Lcm | Isqrt | IsPrime | Powmod, _) => Some(Way::Peek),
        (Power | Floor | Ceil | Round | Truncate | Exp | Log | Sin | Cos | Tan | Asin | Acos | Atan | Atan2, _)
            if sort == Sort::Float =>
        {
            Some(Way::Peek)
        }
        _ => None,
    }
}

/// Whether it only makes a float of a number.
pub fn is_plain_widening(program: &Program, widened: &Expr, inner: &Expr) -> bool {
    sort_of(program, widened) == Sort::Float && sort_of(program, inner) != Sort::Other
}

pub fn is_plain(program: &Program, expr: &Expr) -> bool {
    let all = |operands: &[Expr]| operands.iter().all(|operand| is_plain(program, operand));
    match &expr.kind {
        Kind::Literal(_) | Kind::Local(_) | Kind::Global(_) => true,
        Kind::Apply(op, operands) => way_of(program, *op, operands).is_some() && all(operands),
        Kind::Widen(inner) => is_plain_widening(program, expr, inner) && is_plain(program, inner),
        Kind::And(both) | Kind::Or(both) => all(&**both),
        Kind::If(parts) => all(&**parts),
        _ => false,
    }
}
