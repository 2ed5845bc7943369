//! Assignment, which changes a value in place when nothing else shares it.

use super::{Evaluator, Flow, Frame};
use crate::base::diagnostic::{Fault, Outcome, fault, internal, plural};
use crate::ir::{Access, Assignment, Root};
use crate::value::{self, Cost, Op, Value, allow_items, bad_index, missing_key, slice_bounds};
use smallvec::SmallVec;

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
            let bounds = self.all(bounds, frame)?;
            let shortened = self.shorten(&mut frame.locals[slot], &bounds[0], bounds.get(1));
            return Ok(shortened.map_err(|error| error.at(assignment.value.span))?);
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
        Ok(self.store(root, &path, change)?)
    }

    fn store(&self, target: &mut Value, path: &[Reached], change: Change) -> Outcome<()> {
        let Some((first, rest)) = path.split_first() else {
            return match change {
                Change::Whole(None, value) => {
                    *target = value;
                    Ok(())
                }
                Change::Whole(Some(op), value) => self.update(target, op, &value),
                Change::Item(op, item) => self.update_item(target, op, item),
            };
        };
        if !matches!(target, Value::Map(_)) {
            self.unshare(target)?;
        }
        match (target, first, change) {
            (Value::List(items) | Value::Tuple(items), Reached::Item(index), change) => {
                let place = index
                    .position()
                    .filter(|&place| place < items.len())
                    .ok_or_else(|| bad_index(index, items.len(), "item"))?;
                match (rest, change) {
                    ([], Change::Whole(None, value)) => items.set(place, value),
                    (_, change) => self.store(&mut items.make_mut()[place], rest, change)?,
                }
            }
            (Value::List(items), Reached::Slice(from, to), Change::Whole(None, value)) => {
                let range = slice_bounds(from, to.as_ref(), items.len())?;
                if range.len() != value.length() {
                    return Err(misfit_slice(range.len(), value.length()));
                }
                items.make_mut()[range].clone_from_slice(value.as_list());
            }
            (map, Reached::Item(key), Change::Whole(None, value)) if rest.is_empty() => {
                self.insert(map, key.clone(), value)?
            }
            (map, Reached::Item(key), change) => self.store(self.entry(map, key)?, rest, change)?,
            _ => return Err(no_parts()),
        }
        Ok(())
    }
}

/// The changes that an assignment is made of. Each that fails leaves the value as it was.
impl Evaluator {
    /// A value that is shared is copied before it changes.
    #[inline]
    pub fn unshare(&self, target: &mut Value) -> Outcome<()> {
        self.afford_own_copy(target)?;
        target.unshare();
        Ok(())
    }

    #[inline]
    fn afford_own_copy(&self, target: &Value) -> Outcome<()> {
        if target.is_shared() { self.afford(Cost::of_copying(target)) } else { Ok(()) }
    }

    #[inline]
    pub fn entry<'v>(&self, map: &'v mut Value, key: &Value) -> Outcome<&'v mut Value> {
        self.afford_own_copy(map)?;
        let Value::Map(entries) = map else { return Err(no_parts()) };
        entries.make_mut().get_mut(key).ok_or_else(missing_key)
    }

    #[inline]
    pub fn insert(&self, map: &mut Value, key: Value, value: Value) -> Outcome<()> {
        self.afford_own_copy(map)?;
        let Value::Map(entries) = map else { return Err(no_parts()) };
        entries.make_mut().insert(key, value);
        Ok(())
    }

    /// `items = items[from..to]` in place, so that a list can serve as a stack or a queue.
    pub fn shorten(&self, list: &mut Value, from: &Value, to: Option<&Value>) -> Outcome<()> {
        let Value::List(items) = list else { return Err(no_parts()) };
        let kept = slice_bounds(from, to, items.len())?;
        if items.is_shared() {
            self.afford(Cost::of_listed(kept.len()))?;
        }
        items.keep(kept);
        Ok(())
    }

    /// Growing a collection in place keeps a loop that builds one linear.
    #[inline]
    pub fn update(&self, target: &mut Value, op: Op, value: &Value) -> Outcome<()> {
        match (op, &mut *target, value) {
            (Op::Concat, Value::Str(text), _) if !text.is_shared() && value.length() <= value::BRIEF_ITEMS => {
                allow_items(text.length() + value.length())?;
                text.make_mut().append(value)
            }
            (Op::Concat, Value::List(items), Value::List(more)) if items.len() + more.len() <= value::BRIEF_ITEMS => {
                items.extend_from_slice(more)
            }
            (Op::Difference, Value::Set(members), _) if !members.is_shared() => members.make_mut().remove_all(value),
            (_, old, _) if let Some(new) = value::combine_briefly(op, old, value) => target.assign(new),
            _ => return self.update_at_length(target, op, value),
        }
        Ok(())
    }

    fn update_at_length(&self, target: &mut Value, op: Op, value: &Value) -> Outcome<()> {
        if op == Op::Concat {
            allow_items(target.length() + value.length())?;
        }
        if matches!(op, Op::Concat | Op::Union | Op::Merge) {
            self.afford_own_copy(target)?;
            self.afford(Cost::of_copying(value))?;
        }
        match (op, &mut *target) {
            (Op::Add, _) => *target = value::add(target, value)?,
            (Op::Concat, Value::List(items)) => items.extend_from_slice(value.as_list()),
            (Op::Concat, Value::Str(text)) => text.make_mut().append(value),
            (Op::Union, Value::Set(members)) => members.make_mut().merge(&value.members()),
            (Op::Without, Value::Map(entries)) if !entries.is_shared() => entries.make_mut().remove_all(value),
            (Op::Merge, Value::Map(entries)) if let Value::Map(more) = value => entries.make_mut().merge(more),
            _ => *target = self.operate(op, &[target.clone(), value.clone()])?,
        }
        Ok(())
    }

    /// The same where the value is a list or a set of one item.
    #[inline]
    pub fn update_item(&self, target: &mut Value, op: Op, item: Value) -> Outcome<()> {
        self.afford_own_copy(target)?;
        match (op, target) {
            (Op::Concat, Value::List(items)) => {
                allow_items(items.len() + 1)?;
                items.push(item);
            }
            (Op::Union, set) => set.add_member(item)?,
            (Op::Difference | Op::Without, whole) => whole.remove_key(&item),
            _ => return Err(internal("an item was added to what is no collection")),
        }
        Ok(())
    }
}

pub fn misfit_slice(old: usize, new: usize) -> Fault {
    fault(format!("a slice of {} can't be replaced by {new}", plural(old, "item")))
}

fn no_parts() -> Fault {
    internal("this value has no parts to assign")
}
