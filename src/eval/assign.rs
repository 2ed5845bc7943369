//! Assignment, which changes a value in place when nothing else shares it.

use super::{Evaluator, Flow, Frame};
use crate::base::diagnostic::{Outcome, fault, internal, plural};
use crate::ir::{Access, Assignment, Expr, Root, Slot};
use crate::value::{self, Cost, Op, Value, allow_items, bad_index, missing_key, slice_bounds};
use smallvec::SmallVec;
use std::rc::Rc;

/// An [`Access`] with its operands computed.
enum Reached {
    Item(Value),
    Slice(Value, Option<Value>),
}

/// What happens at the end of the path.
enum Change {
    /// The value replaces what is there, or is the operation's second operand.
    Whole(Option<Op>, Value),
    /// The second operand is a list or a set of this item alone, which needn't be made.
    Item(Op, Value),
}

impl Evaluator {
    pub(super) fn assign(&self, assignment: &Assignment, frame: &mut Frame) -> Flow<()> {
        if let Some((slot, bounds)) = assignment.shortening()
            && matches!(frame.locals[slot], Value::List(_))
        {
            return self.shorten(slot, bounds, frame).map_err(|exit| exit.at(&assignment.value));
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
        let change = match assignment.single_item() {
            Some((op, item)) => Change::Item(op, self.eval(item, frame)?),
            None => Change::Whole(assignment.op, self.eval(&assignment.value, frame)?),
        };
        let root = match assignment.root {
            Root::Local(slot) => &mut frame.locals[slot],
            Root::Field(field) => &mut frame.branch()?.fields[field],
        };
        Ok(store(self, root, &path, change)?)
    }

    /// `items = items[from..to]` in place, so that a list can serve as a stack or a queue.
    fn shorten(&self, slot: Slot, bounds: &[Expr], frame: &mut Frame) -> Flow<()> {
        let from = self.eval(&bounds[0], frame)?;
        let to = bounds.get(1).map(|to| self.eval(to, frame)).transpose()?;
        if let Value::List(items) = &mut frame.locals[slot] {
            let kept = slice_bounds(&from, to.as_ref(), items.len())?;
            match Rc::get_mut(items) {
                Some(items) => items.keep(kept),
                None => {
                    self.watch.charge(kept.len() * size_of::<Value>())?;
                    *items = Rc::new(items[kept].to_vec().into());
                }
            }
        }
        Ok(())
    }
}

fn store(evaluator: &Evaluator, target: &mut Value, path: &[Reached], change: Change) -> Outcome<()> {
    let Some((first, rest)) = path.split_first() else {
        return match change {
            Change::Whole(op, value) => update(evaluator, target, op, value),
            Change::Item(op, item) => update_item(evaluator, target, op, item),
        };
    };
    afford_own_copy(evaluator, target)?;
    match (target, first, change) {
        (Value::List(items) | Value::Tuple(items), Reached::Item(index), change) => {
            let place = index
                .position()
                .filter(|&place| place < items.len())
                .ok_or_else(|| bad_index(index, items.len(), "item"))?;
            store(evaluator, &mut Rc::make_mut(items)[place], rest, change)?;
        }
        (Value::List(items), Reached::Slice(from, to), Change::Whole(None, value)) => {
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
        (Value::Map(entries), Reached::Item(key), Change::Whole(None, value)) if rest.is_empty() => {
            _ = Rc::make_mut(entries).insert(key.clone(), value)
        }
        (Value::Map(entries), Reached::Item(key), change) => {
            store(evaluator, Rc::make_mut(entries).get_mut(key).ok_or_else(missing_key)?, rest, change)?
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
    if matches!(op, Some(Op::Concat | Op::Union | Op::Merge)) {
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
        (Some(Op::Merge), Value::Map(entries), Value::Map(more)) => {
            Rc::make_mut(entries).extend(more.iter().map(|(key, value)| (key.clone(), value.clone())))
        }
        (Some(op), ..) => *target = evaluator.operate(op, &[target.clone(), value])?,
    }
    Ok(())
}

fn update_item(evaluator: &Evaluator, target: &mut Value, op: Op, item: Value) -> Outcome<()> {
    afford_own_copy(evaluator, target)?;
    match (op, target) {
        (Op::Concat, Value::List(items)) => {
            allow_items(items.len() + 1)?;
            Rc::make_mut(items).push(item);
        }
        (Op::Union, Value::Set(members)) => _ = Rc::make_mut(members).insert(item),
        (Op::Difference, Value::Set(members)) => _ = Rc::make_mut(members).remove(&item),
        _ => return Err(internal("an item was added to what is no collection")),
    }
    Ok(())
}

/// A value that is shared is copied before it changes.
#[inline]
fn afford_own_copy(evaluator: &Evaluator, target: &Value) -> Outcome<()> {
    if target.is_shared() { evaluator.afford(Cost::of_copying(target)) } else { Ok(()) }
}
