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

pub fn is_bool(program: &Program, expr: &Expr) -> bool {
    *program.resolve(&expr.ty) == Type::Bool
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
        (Power, [_, exponent]) if sort == Sort::Float && is_two(exponent) => Some(Way::OnFloats),
        (Equal | NotEqual | Less | LessEqual | Min | Max | Index | Length | Lookup | Get | Contains, _)
        | (Subset | ProperSubset | IndexOf | Occurrences | Mex | StartsWith | EndsWith | Ord | Chr, _)
        | (Compare | Gcd | Lcm | Isqrt | IsPrime | Powmod, _) => Some(Way::Peek),
        (Power | Floor | Ceil | Round | Truncate | Exp | Log | Sin | Cos | Tan | Asin | Acos | Atan | Atan2, _)
            if sort == Sort::Float =>
        {
            Some(Way::Peek)
        }
        _ => None,
    }
}

fn is_two(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(number) => matches!(number, Value::Int(2) | Value::Float(2.0)),
        Kind::Widen(inner, _) => is_two(inner),
        _ => false,
    }
}

/// Whether it only makes a float of a number.
pub fn is_plain_widening(program: &Program, widened: &Expr, inner: &Expr) -> bool {
    sort_of(program, widened) == Sort::Float && sort_of(program, inner) != Sort::Other
}

/// Whether the operation only looks at the operand in this place, and gives no part of it.
pub fn is_key(op: Op, place: usize) -> bool {
    match op {
        Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual => true,
        Op::Contains | Op::Lookup | Op::Get | Op::IndexOf => place == 1,
        _ => false,
    }
}

/// A key may also be a tuple of plain parts, which is laid out on the stack.
pub fn is_plain_key(program: &Program, expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Apply(Op::Tuple, parts) => parts.iter().all(|part| is_plain(program, part)),
        _ => is_plain(program, expr),
    }
}

pub fn is_plain(program: &Program, expr: &Expr) -> bool {
    let all = |operands: &[Expr]| operands.iter().all(|operand| is_plain(program, operand));
    match &expr.kind {
        Kind::Literal(_) | Kind::Local(_) | Kind::Global(_) | Kind::Field(_) | Kind::Constant(_) => true,
        Kind::Apply(op, operands) => {
            let is_fit = |(place, operand)| {
                if is_key(*op, place) { is_plain_key(program, operand) } else { is_plain(program, operand) }
            };
            way_of(program, *op, operands).is_some() && operands.iter().enumerate().all(is_fit)
        }
        Kind::Widen(inner, _) => is_plain_widening(program, expr, inner) && is_plain(program, inner),
        Kind::And(both) | Kind::Or(both) => all(&**both),
        Kind::If(parts) => all(&**parts),
        _ => false,
    }
}
