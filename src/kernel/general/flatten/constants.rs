//! Works out the parts of the code that are the same each time, such as `10 ** 9 + 7` and `[(0, 1), (1, 0)]`.

use crate::eval::Evaluator;
use crate::ir::{Expr, Kind};
use crate::value::{self, Cost, Op, Value};

/// The code may never be reached, so only little is spent on it.
const MOST_BYTES: usize = 1 << 14;

/// Gives `None` if it is not constant, takes long or fails.
pub fn value_of(evaluator: &Evaluator, expr: &Expr) -> Option<Value> {
    use Op::*;
    match &expr.kind {
        Kind::Literal(value) => Some(value.clone()),
        Kind::Empty => Some(evaluator.empty(&expr.ty)),
        Kind::Global(id) => evaluator.with_known_global(*id, Value::clone),
        Kind::Widen(inner, rounding) if let number @ Value::Int(_) = value_of(evaluator, inner)? => {
            evaluator.widen(&number, &expr.ty, *rounding).ok()
        }
        Kind::Apply(op @ (Tuple | List | Set | Map | Length | Ord), operands) => applied(evaluator, *op, operands),
        Kind::Apply(op @ (Negate | Add | Subtract | Multiply | FloorDivide | Power | ShiftLeft), operands) => {
            applied(evaluator, *op, operands)
        }
        // A range by itself is left as it is, for a loop to count through.
        Kind::Apply(ToSet, whole) if let Kind::Apply(Range, bounds) = &whole[0].kind => {
            value::apply(ToSet, &[applied(evaluator, Range, bounds)?]).ok()
        }
        _ => None,
    }
}

fn applied(evaluator: &Evaluator, op: Op, operands: &[Expr]) -> Option<Value> {
    let operands: Vec<Value> = operands.iter().map(|operand| value_of(evaluator, operand)).collect::<Option<_>>()?;
    (Cost::of(op, &operands).bytes <= MOST_BYTES).then(|| value::apply(op, &operands).ok())?
}
