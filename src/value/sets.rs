//! Sets, in either of their forms.

use super::{Members, Op, SmallSet, Value, allow_items};
use crate::base::diagnostic::Outcome;
use std::borrow::Cow;

impl Value {
    pub fn set(items: impl IntoIterator<Item = Value>) -> Value {
        set_of(&mut items.into_iter())
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Value::SmallSet(_) | Value::Set(_))
    }

    /// Those of a set, as a table.
    pub fn members(&self) -> Cow<'_, Members> {
        match self {
            Value::Set(members) => Cow::Borrowed(members),
            Value::SmallSet(set) => Cow::Owned(Members::of_sorted(set.members().map(|member| (member, ())))),
            _ => unreachable!("internal error: a set was expected"),
        }
    }

    /// Whether it is a set with this member, or a map with this key.
    #[inline]
    pub fn has_key(&self, key: &Value) -> bool {
        match self {
            Value::SmallSet(set) => set.has(key),
            Value::Set(members) => members.contains(key),
            Value::Map(entries) => entries.contains(key),
            _ => false,
        }
    }

    /// The least member of a set, or key of a map.
    pub fn least_key(&self) -> Option<Value> {
        match self {
            Value::SmallSet(set) => set.members().next(),
            Value::Map(entries) => entries.least(),
            set => set.members().least(),
        }
    }

    pub fn greatest_key(&self) -> Option<Value> {
        match self {
            Value::SmallSet(set) => set.greatest(),
            Value::Map(entries) => entries.greatest(),
            set => set.members().greatest(),
        }
    }

    /// Changes a set in place.
    #[inline]
    pub fn add_member(&mut self, member: Value) -> Outcome<()> {
        match self {
            Value::SmallSet(set) if let Some(larger) = set.with(&member) => *set = larger,
            Value::Set(members) => {
                allow_items(members.len() + 1)?;
                members.make_mut().insert(member, ());
            }
            outgrown => {
                let mut members = outgrown.members().into_owned();
                members.insert(member, ());
                *outgrown = Value::Set(members.into());
            }
        }
        Ok(())
    }

    /// Changes a set or a map in place.
    #[inline]
    pub fn remove_key(&mut self, key: &Value) {
        match self {
            Value::SmallSet(set) => *set = set.without(key),
            Value::Set(members) => members.make_mut().remove(key),
            Value::Map(entries) => entries.make_mut().remove(key),
            _ => unreachable!("internal error: a set or a map was expected"),
        }
    }
}

fn set_of(items: &mut dyn Iterator<Item = Value>) -> Value {
    let mut small = SmallSet::default();
    while let Some(item) = items.next() {
        match small.with(&item) {
            Some(larger) => small = larger,
            None => {
                let all = small.members().chain([item]).chain(items);
                return Value::Set(all.map(|member| (member, ())).collect::<Members>().into());
            }
        }
    }
    Value::SmallSet(small)
}

/// The members of a set that pass the test.
fn filter(set: &Value, test: impl Fn(&Value) -> bool) -> Value {
    match set {
        Value::SmallSet(set) => Value::set(set.members().filter(test)),
        set => set.members().filter(test).into(),
    }
}

fn is_within(set: &Value, other: &Value) -> bool {
    match set {
        Value::SmallSet(set) => set.members().all(|member| other.has_key(&member)),
        set => set.members().unordered().all(|(member, ())| other.has_key(member)),
    }
}

pub(super) fn apply(op: Op, operands: &[Value]) -> Option<Value> {
    let by_size = |a, b| if Value::length(a) < Value::length(b) { (a, b) } else { (b, a) };
    Some(match (op, operands) {
        (Op::Union, [a, b]) => {
            let (smaller, larger) = by_size(a, b);
            let mut union = larger.members().into_owned();
            union.merge(&smaller.members());
            union.into()
        }
        (Op::Intersection, [a, b]) => {
            let (smaller, larger) = by_size(a, b);
            filter(smaller, |member| larger.has_key(member))
        }
        (Op::Difference, [a, b]) => filter(a, |member| !b.has_key(member)),
        (Op::Subset, [a, b]) => (a.length() <= b.length() && is_within(a, b)).into(),
        (Op::ProperSubset, [a, b]) => (a.length() < b.length() && is_within(a, b)).into(),
        (Op::Contains, [set, item]) => set.has_key(item).into(),
        (Op::Mex, [set]) => (0..).take_while(|&number| set.has_key(&Value::Int(number))).count().into(),
        (Op::ToSet, [set]) => set.clone(),
        _ => return None,
    })
}

impl From<Members> for Value {
    fn from(members: Members) -> Value {
        members.as_small().map_or_else(|| Value::Set(members.into()), Value::SmallSet)
    }
}
