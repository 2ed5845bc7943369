//! Picks the operation for each operator from the types of its operands.

use super::inference::Need;
use super::{Checker, apply, node, number, successor};
use crate::base::diagnostic::{Fault, Outcome, fault, internal, slip};
use crate::base::source::Span;
use crate::ir::{Expr, Kind, Rounding, Type};
use crate::syntax::tree::{self, Operator};
use crate::value::{Op, Value, WHOLE_FLOATS};

impl<'a> Checker<'a> {
    pub(super) fn negate(&mut self, operand: &'a tree::Expr, span: Span) -> Outcome<Expr> {
        let operand = self.value(operand);
        match (self.concrete(&operand), &operand.kind) {
            (ty, Kind::Literal(value)) if ty.is_number() => {
                Ok(node(Kind::Literal(crate::value::apply(Op::Negate, std::slice::from_ref(value))?), ty, span))
            }
            (ty, _) if ty.is_number() || ty == Type::Never => Ok(apply(Op::Negate, [operand], ty, span)),
            (ty, _) => Err(fault(format!("`-` needs a number, not {}", self.name_of(&ty)))),
        }
    }

    pub(super) fn binary(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Outcome<Expr> {
        use Operator::*;
        if matches!(operator, And | Or) {
            let operands = Box::new([self.coerce(left, &Type::Bool)?, self.coerce(right, &Type::Bool)?]);
            return Ok(node(if operator == And { Kind::And(operands) } else { Kind::Or(operands) }, Type::Bool, span));
        }
        if let Some(never) = self.diverging([&left, &right], span) {
            return Ok(never);
        }
        match operator {
            FloorDivide | Modulo if self.are_mixed(&left, &right) || self.has_large_constant([&left, &right]) => {
                return Ok(self.float_division(operator, [left, right], span));
            }
            Plus | Minus if let Some(error) = lost_sum(operator, &left, &right) => return Err(error),
            _ => {}
        }
        let has_float = [&left, &right].iter().any(|operand| self.type_of(operand) == Type::Float);
        let [left, right] = [left, right].map(|operand| match operator {
            Plus | Minus | Times | Divide if has_float && self.is_unknown(&operand.ty) => {
                self.coerce(operand, &Type::Float)
            }
            _ => Ok(operand),
        });
        let left = left?;
        let right = right?;
        let unsettled = [&left, &right].iter().any(|operand| matches!(self.type_of(operand), Type::Variable(_)));
        if unsettled && matches!(operator, Plus | Minus | Bar | Ampersand) {
            self.join(&left.ty, &right.ty);
        }
        let a = self.concrete(&left);
        let b = self.concrete(&right);
        let op = match (operator, &a, &b) {
            (Range | RangeInclusive, ..) => {
                let from = self.coerce(left, &Type::Int)?;
                let to = self.coerce(right, &Type::Int)?;
                let end = if operator == Range { to } else { successor(to) };
                return Ok(apply(Op::Range, [from, end], Type::list(Type::Int), span));
            }
            (Times, Type::List(_) | Type::Str, Type::Int) => return Ok(apply(Op::Repeat, [left, right], a, span)),
            (Times, Type::Int, Type::List(_) | Type::Str) => {
                return self
                    .in_written_order([left, right], |_, times, items| Ok(apply(Op::Repeat, [items, times], b, span)));
            }
            (Power, Type::Int | Type::Float, Type::Int) => return Ok(apply(Op::Power, [left, right], a, span)),
            (Power, Type::Ratio, Type::Int) => return Ok(apply(Op::RatioPower, [left, right], a, span)),
            (Power, ..) if a.is_number() && b.is_number() => {
                let operands = [self.coerce(left, &Type::Float)?, self.coerce(right, &Type::Float)?];
                return Ok(apply(Op::Power, operands, Type::Float, span));
            }
            (Minus, Type::Map(key, _), Type::Set(_)) => {
                let keys = self.convert(right, &Type::Set(key.clone()), Rounding::Unasked)?;
                return Ok(apply(Op::Without, [left, keys], a, span));
            }
            (Plus | Minus, Type::Tuple(_), _) => {
                let count = self.count_of_summands(operator, &a, &b)?;
                return self.with_value(left, |checker, left| {
                    checker
                        .with_value(right, |checker, right| checker.part_by_part(operator, [left, right], count, span))
                });
            }
            (Plus, ..) if a.is_number() => Op::Add,
            (Minus, ..) if a.is_number() => Op::Subtract,
            (Times, ..) if a.is_number() => Op::Multiply,
            (Divide, ..) if a.is_number() => Op::Divide,
            (FloorDivide, ..) if a.is_number() => Op::FloorDivide,
            (Modulo, ..) if a.is_number() => Op::Modulo,
            (Bar, Type::Int, Type::Int) => Op::BitOr,
            (Ampersand, Type::Int, Type::Int) => Op::BitAnd,
            (ShiftLeft, Type::Int, Type::Int) => Op::ShiftLeft,
            (ShiftRight, Type::Int, Type::Int) => Op::ShiftRight,
            (Plus, Type::List(_) | Type::Str, _) => Op::Concat,
            (Bar, Type::Set(_), _) | (Plus, Type::Set(_), Type::Set(_)) => Op::Union,
            (Bar, Type::Map(..), _) => Op::Merge,
            (Ampersand, Type::Set(_), _) => Op::Intersection,
            (Minus, Type::Set(_), _) => Op::Difference,
            _ => return Err(self.misuse(operator, &a, &b)),
        };
        // A ratio may be too small for a float where the result is not, so the operation rounds it.
        if matches!(op, Op::Add | Op::Subtract | Op::Multiply | Op::Divide)
            && matches!((&a, &b), (Type::Ratio, Type::Float) | (Type::Float, Type::Ratio))
        {
            return Ok(apply(op, [left, right], Type::Float, span));
        }
        let rounding = if a.is_number() { Rounding::Asked } else { Rounding::Unasked };
        let (operands, ty) =
            self.common_with(vec![left, right], "", rounding).map_err(|_| self.misuse(operator, &a, &b))?;
        let ty = match (op, ty) {
            (Op::Divide, Type::Int) => Type::Ratio,
            (Op::FloorDivide, _) => Type::Int,
            (_, ty) => ty,
        };
        Ok(apply(op, operands, ty, span))
    }

    /// How many parts each has, if both are tuples of as many numbers.
    pub(super) fn count_of_summands(&self, operator: Operator, a: &Type, b: &Type) -> Outcome<usize> {
        let is_number = |part: &Type| self.program.resolve(part).is_number() || self.is_unknown(part);
        match (self.program.resolve(a), self.program.resolve(b)) {
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() && a.iter().chain(b.iter()).all(is_number) => {
                Ok(a.len())
            }
            _ => Err(self.misuse(operator, a, b).help("tuples of as many numbers are taken part by part")),
        }
    }

    fn part_by_part(
        &mut self,
        operator: Operator,
        [left, right]: [Expr; 2],
        count: usize,
        span: Span,
    ) -> Outcome<Expr> {
        let part = |place| {
            let left = self.part(left.clone(), place, span)?;
            let right = self.part(right.clone(), place, span)?;
            self.binary(operator, left, right, span)
        };
        let parts = (0..count).map(part).collect::<Outcome<Vec<_>>>()?;
        let ty = Type::tuple(parts.iter().map(|part| part.ty.clone()));
        Ok(apply(Op::Tuple, parts, ty, span))
    }

    /// Whether both are numbers, and one is a float that is written too large to have units.
    fn has_large_constant(&self, operands: [&Expr; 2]) -> bool {
        operands.iter().all(|operand| self.type_of(operand).is_number())
            && operands.iter().any(|operand| self.large_constant(operand).is_some())
    }

    /// Whether one is a float, and the other a number that might be rounded if it became one.
    fn are_mixed(&mut self, left: &Expr, right: &Expr) -> bool {
        let other = match (self.type_of(left), self.type_of(right)) {
            (Type::Float, _) => right,
            (_, Type::Float) => left,
            _ => return false,
        };
        if self.is_unknown(&other.ty) {
            self.demand(Need::Number, &other.ty, other.span);
            return true;
        }
        matches!(self.type_of(other), Type::Int | Type::Ratio) && !is_small(other)
    }

    fn misuse(&self, operator: Operator, a: &Type, b: &Type) -> Fault {
        let error = fault(format!("`{}` can't take {} and {}", operator.spelling(), self.name_of(a), self.name_of(b)));
        match (operator, self.program.resolve(a), self.program.resolve(b)) {
            (Operator::Bar | Operator::Ampersand, Type::Bool, _) => error.help("write `or` and `and` for conditions"),
            (Operator::Plus, Type::Str, _) | (Operator::Plus, _, Type::Str) => {
                error.help("put the value in the string: \"text {value}\"")
            }
            (Operator::Plus, Type::List(_), _) => error.help("to add one item, write `items + [item]`"),
            (Operator::Plus | Operator::Minus | Operator::Bar, Type::Set(_), _) => {
                error.help("for one item, write `items | {item}` or `items - {item}`")
            }
            (Operator::Minus, Type::Map(..), _) => error.help("to drop one key, write `entries - {key}`"),
            (_, Type::Bool | Type::Enum(_), Type::Int | Type::Bool) | (_, Type::Int, Type::Bool | Type::Enum(_)) => {
                error.help("`int(x)` gives its number")
            }
            _ => error,
        }
    }

    /// In `a < b < c`, `b` is computed once and `c` only if needed.
    pub(super) fn comparisons(
        &mut self,
        first: &'a tree::Expr,
        links: &'a [(Operator, tree::Expr)],
        span: Span,
    ) -> Outcome<Expr> {
        let first = self.value(first);
        if links.len() == 1 {
            self.chain(first, links, span)
        } else {
            self.with_value(first, |checker, first| checker.chain(first, links, span))
        }
    }

    fn chain(&mut self, left: Expr, links: &'a [(Operator, tree::Expr)], span: Span) -> Outcome<Expr> {
        let [(operator, right), rest @ ..] = links else { return Err(internal("a comparison has no operator")) };
        let right = self.value(right);
        if rest.is_empty() {
            return self.compare(*operator, left, right, span);
        }
        self.with_value(right, |checker, middle| {
            let both = [checker.compare(*operator, left, middle.clone(), span)?, checker.chain(middle, rest, span)?];
            Ok(node(Kind::And(Box::new(both)), Type::Bool, span))
        })
    }

    pub(super) fn compare(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Outcome<Expr> {
        use Operator::*;
        if let Some(never) = self.diverging([&left, &right], span) {
            return Ok(never);
        }
        let not = |test: Expr| apply(Op::Not, [test], Type::Bool, span);
        match operator {
            In => return self.membership(left, right, span),
            NotIn => return self.membership(left, right, span).map(not),
            _ => {}
        }
        if self.are_mixed(&left, &right) {
            let order = apply(Op::Compare, [left, right], Type::Int, span);
            return self.compare(operator, order, number(0, Type::Int, span), span);
        }
        let a = left.ty.clone();
        let b = right.ty.clone();
        let (operands, _) = self.common(vec![left, right], "").map_err(|_| self.misuse(operator, &a, &b))?;
        if matches!(operator, Equal | NotEqual) {
            return Ok(apply(if operator == Equal { Op::Equal } else { Op::NotEqual }, operands, Type::Bool, span));
        }
        let strict = matches!(operator, Less | Greater);
        let reversed = matches!(operator, Greater | GreaterEqual);
        Ok(match self.concrete(&operands[0]) {
            Type::Set(_) => {
                let op = if strict { Op::ProperSubset } else { Op::Subset };
                if reversed {
                    self.in_written_order(super::pair(operands)?, |_, whole, part| {
                        Ok(apply(op, [part, whole], Type::Bool, span))
                    })?
                } else {
                    apply(op, operands, Type::Bool, span)
                }
            }
            Type::Map(..) | Type::Of(..) => return Err(self.misuse(operator, &a, &b)),
            _ if reversed => not(apply(if strict { Op::LessEqual } else { Op::Less }, operands, Type::Bool, span)),
            _ => apply(if strict { Op::Less } else { Op::LessEqual }, operands, Type::Bool, span),
        })
    }

    fn membership(&mut self, item: Expr, whole: Expr, span: Span) -> Outcome<Expr> {
        let element = match self.concrete(&whole) {
            Type::List(element) | Type::Set(element) | Type::Map(element, _) => Type::clone(&element),
            Type::Str => Type::Str,
            other => {
                return Err(fault(format!("`in` needs a list, set, map or string, not {}", self.name_of(&other)))
                    .at(whole.span));
            }
        };
        let item = self.convert(item, &element, Rounding::Unasked)?;
        Ok(match whole.kind {
            Kind::Apply(Op::Range, bounds) => {
                apply(Op::InRange, std::iter::once(item).chain(bounds).collect::<Vec<_>>(), Type::Bool, span)
            }
            _ => self.in_written_order([item, whole], |_, item, whole| {
                Ok(apply(Op::Contains, [whole, item], Type::Bool, span))
            })?,
        })
    }
}

/// Whether it is a written integer that a float can hold.
fn is_small(number: &Expr) -> bool {
    matches!(number.kind, Kind::Literal(Value::Int(whole)) if whole.unsigned_abs() <= WHOLE_FLOATS as u64)
}

/// The error for a written sum of whole numbers that a float can't hold, such as the modulus `1e18 + 9`.
fn lost_sum(operator: Operator, left: &Expr, right: &Expr) -> Option<Fault> {
    let (Kind::Literal(a), Kind::Literal(b)) = (&left.kind, &right.kind) else { return None };
    if !matches!((a, b), (Value::Float(_), Value::Int(_)) | (Value::Int(_), Value::Float(_))) {
        return None;
    }
    let exact = |number: &Value| crate::value::apply(Op::Decimal, std::slice::from_ref(number)).ok();
    let op = if operator == Operator::Plus { Op::Add } else { Op::Subtract };
    let sum = crate::value::apply(op, &[exact(a)?, exact(b)?]).ok()?;
    let error = slip("a float can't hold the last digits of this number").help("write a power of ten as `10 ** 18`");
    sum.to_float_with_units().is_err().then_some(error)
}
