//! Comprehensions, and `sum`, `min`, `any` and the like, which the checker has written as loops.

use super::{Evaluator, Exit, Flow, Frame};
use crate::base::diagnostic::{Outcome, fault, internal};
use crate::ir::{Expr, Fold, Kind, Pattern, Slot, Type};
use crate::value::{self, NOTHING, Op, Value};

/// What `min` or `max` holds before its first item. No float of the language is this.
pub const NONE_YET: f64 = f64::NAN;

pub(super) fn is_none_yet(value: &Value) -> bool {
    matches!(value, Value::Float(number) if number.is_nan())
}

/// What a fold holds before its first item.
pub fn start_of(fold: Fold) -> Value {
    match fold {
        Fold::Sum | Fold::Any => Value::Int(0),
        Fold::Product | Fold::All => Value::Int(1),
        Fold::Min | Fold::Max => Value::Float(NONE_YET),
        Fold::Set => Value::set([]),
        Fold::List | Fold::Map => Value::list([]),
    }
}

impl Evaluator {
    #[inline(never)]
    pub(super) fn gather(&self, expr: &Expr, fold: Fold, slot: Slot, loops: &Expr, frame: &mut Frame) -> Flow<Value> {
        let gathered = if let Some(set) = self.set_with_extreme(fold, loops) {
            let set = self.eval(set, frame)?;
            let extreme = if fold == Fold::Min { set.least_key() } else { set.greatest_key() };
            extreme.unwrap_or(start_of(fold))
        } else {
            frame.locals[slot] = start_of(fold);
            match self.eval(loops, frame) {
                Ok(_) | Err(Exit::Decided) => std::mem::replace(&mut frame.locals[slot], NOTHING),
                Err(exit) => return Err(exit),
            }
        };
        self.conclude(fold, gathered).map_err(|error| error.at(expr.span).into())
    }

    /// The set or the map, if the fold is just its least or greatest member or key, which needs no loop.
    pub fn set_with_extreme<'e>(&self, fold: Fold, loops: &'e Expr) -> Option<&'e Expr> {
        let (Fold::Min | Fold::Max, Kind::For(Pattern::Slot(member), parts)) = (fold, &loops.kind) else { return None };
        let [values, Expr { kind: Kind::Yield(_, _, item), .. }] = &**parts else { return None };
        let is_plain = matches!(item.kind, Kind::Local(slot) if slot == *member);
        let whole = if let Kind::Apply(Op::ToList, listed) = &values.kind { &listed[0] } else { values };
        (is_plain && matches!(self.program.resolve(&whole.ty), Type::Set(_) | Type::Map(..))).then_some(whole)
    }

    #[inline(never)]
    pub fn conclude(&self, fold: Fold, gathered: Value) -> Outcome<Value> {
        match fold {
            Fold::Map => self.operate(Op::ToMap, &[gathered]),
            Fold::Min | Fold::Max if is_none_yet(&gathered) => {
                let name = if fold == Fold::Min { "min" } else { "max" };
                Err(fault(format!("`{name}` needs at least one item"))
                    .help(format!("write `{name}(items, default = value)` to allow for none")))
            }
            _ => Ok(gathered),
        }
    }
}

#[inline(never)]
pub(super) fn accumulate(fold: Fold, so_far: &mut Value, item: Value) -> Flow<()> {
    match (fold, &mut *so_far) {
        (Fold::Sum, _) => *so_far = value::add(so_far, &item)?,
        (Fold::Product, _) => *so_far = value::multiply(so_far, &item)?,
        (Fold::Any | Fold::All, truth) if item == *truth => {}
        (Fold::Any | Fold::All, _) => {
            *so_far = item;
            return Err(Exit::Decided);
        }
        (Fold::Min, best) if is_none_yet(best) || item < *best => *best = item,
        (Fold::Max, best) if is_none_yet(best) || item > *best => *best = item,
        (Fold::Min | Fold::Max, _) => {}
        (Fold::Set, set) => set.add_member(item)?,
        (Fold::List | Fold::Map, Value::List(items)) => {
            value::allow_items(items.len() + 1)?;
            items.push(item);
        }
        _ => return Err(internal("a comprehension has lost its list").into()),
    }
    Ok(())
}
