//! Assignment, which changes a value in place when nothing else shares it.

use super::{Evaluator, Flow, Frame};
use crate::base::diagnostic::{Outcome, fault, internal, plural};
use crate::ir::{Access, Assignment, Expr, Kind, Root, Slot};
use crate::value::{self, Cost, Op, Value, allow_items, bad_index, missing_key, slice_bounds};
use smallvec::SmallVec;
use std::rc::Rc;

/// An [`Access`] with its operands computed.
enum Reached {
    Item(Value),
    Slice(Value, Option<Value>),
}

impl Evaluator {
    pub(super) fn assign(&self, assignment: &Assignment, frame: &mut Frame) -> Flow<()> {
        if let (Root::Local(slot), [], None) = (assignment.root, &assignment.path[..], assignment.op)
            && let Kind::Apply(Op::Slice, operands) = &assignment.value.kind
            && matches!(operands[0].kind, Kind::Local(own) if own == slot)
            && matches!(frame.locals[slot], Value::List(_))
            && !assignment.value.contains(&mut |inner| matches!(inner.kind, Kind::Assign(_)))
        {
            return self.shorten(slot, &operands[1..], frame).map_err(|exit| exit.at(&assignment.value));
        }
        let mut path = SmallVec::<[Reached; 2]>::new();
        for access in &assignment.path {
            path.push(match access {
                Access::Index(index) | Access::Key(index) => Reached::Item(self.eval(index, frame)?),
                Access::Part(place) => Reached::Item((*place).into()),
                Access::Slice(from, to) => {
                    Reached::Slice(self.eval(from, frame)?, to.as_ref().map(|to| self.eval(to, frame)).transpose()?)
                }
            });
        }
        let value = self.eval(&assignment.value, frame)?;
        let root = match assignment.root {
            Root::Local(slot) => &mut frame.locals[slot],
            Root::Field(field) => &mut frame.branch()?.fields[field],
        };
        Ok(store(self, root, &path, assignment.op, value)?)
    }

    /// `items = items[..end]` in place, so that a list can serve as a stack.
    fn shorten(&self, slot: Slot, bounds: &[Expr], frame: &mut Frame) -> Flow<()> {
        let from = self.eval(&bounds[0], frame)?;
        let to = bounds.get(1).map(|to| self.eval(to, frame)).transpose()?;
        if let Value::List(items) = &mut frame.locals[slot] {
            let kept = slice_bounds(&from, to.as_ref(), items.len())?;
            let items = Rc::make_mut(items);
            items.truncate(kept.end);
            items.drain(..kept.start);
        }
        Ok(())
    }
}

fn store(evaluator: &Evaluator, target: &mut Value, path: &[Reached], op: Option<Op>, value: Value) -> Outcome<()> {
    let Some((first, rest)) = path.split_first() else { return update(evaluator, target, op, value) };
    afford_own_copy(evaluator, target)?;
    match (target, first) {
        (Value::List(items) | Value::Tuple(items), Reached::Item(index)) => {
            let place = index
                .position()
                .filter(|&place| place < items.len())
                .ok_or_else(|| bad_index(index, items.len(), "item"))?;
            store(evaluator, &mut Rc::make_mut(items)[place], rest, op, value)?;
        }
        (Value::List(items), Reached::Slice(from, to)) => {
            let range = slice_bounds(from, to.as_ref(), items.len())?;
            if range.len() != value.length() {
                return Err(fault(format!(
                    "a slice of {} can't be replaced by {}",
                    plural(range.len(), "item"),
                    value.length()
                )));
            }
            Rc::make_mut(items)[range].clone_from_slice(value.parts());
        }
        (Value::Map(entries), Reached::Item(key)) if rest.is_empty() && op.is_none() => {
            _ = Rc::make_mut(entries).insert(key.clone(), value)
        }
        (Value::Map(entries), Reached::Item(key)) => {
            store(evaluator, Rc::make_mut(entries).get_mut(key).ok_or_else(missing_key)?, rest, op, value)?
        }
        _ => return Err(internal("this value has no parts to assign")),
    }
    Ok(())
}

/// Growing a collection in place keeps a loop that builds one linear.
fn update(evaluator: &Evaluator, target: &mut Value, op: Option<Op>, value: Value) -> Outcome<()> {
    if op == Some(Op::Concat) {
        allow_items(target.length() + value.length())?;
    }
    if matches!(op, Some(Op::Concat | Op::Union)) {
        afford_own_copy(evaluator, target)?;
        evaluator.afford(Cost::of_copying(&value))?;
    }
    match (op, &mut *target, &value) {
        (None, ..) => *target = value,
        (Some(Op::Add), ..) => *target = value::add(target, &value)?,
        (Some(Op::Concat), Value::List(items), _) => Rc::make_mut(items).extend_from_slice(value.parts()),
        (Some(Op::Concat), Value::Str(text), Value::Str(more)) => Rc::make_mut(text).append(more),
        (Some(Op::Union), Value::Set(items), Value::Set(more)) => Rc::make_mut(items).extend(more.iter().cloned()),
        (Some(Op::Difference), Value::Set(items), Value::Set(gone)) => {
            gone.iter().for_each(|item| _ = Rc::make_mut(items).remove(item))
        }
        (Some(op), ..) => *target = evaluator.operate(op, &[target.clone(), value])?,
    }
    Ok(())
}

/// A value that is shared is copied before it changes.
#[inline]
fn afford_own_copy(evaluator: &Evaluator, target: &Value) -> Outcome<()> {
    if target.is_shared() { evaluator.afford(Cost::of_copying(target)) } else { Ok(()) }
}
