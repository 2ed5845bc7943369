//! The values of the language, and the pure operations on them.
//!
//! Types are static, so a value carries no more than it must: a bool or an enum constant is an
//! integer, and a whole ratio is one too.
//!
//! A value is a tag and a word. The word holds all of a number, and of a small tuple, string or set, so those allocate nothing.
//! For any other value it is the address of a block, with a count of its owners. A tuple or a set that has changed in place stays in
//! its block, however small it has become, and is equal to its small form in hash and order too.

mod collections;
mod cost;
mod encoding;
mod extremes;
mod floats;
pub mod graphs;
mod hashing;
mod integers;
mod items;
mod keyed;
mod numbers;
mod op;
mod operations;
mod order;
pub mod parse;
mod recurrence;
mod sets;
mod shared;
mod small_sets;
mod small_strings;
mod small_tuples;
mod sorting;
mod spare_blocks;
mod string;
mod text;

pub use collections::{bad_index, missing_key, slice_bounds};
pub use cost::Cost;
pub use encoding::Codec;
pub use floats::{WHOLE_FLOATS, exact_chance};
pub use items::Items;
pub use keyed::{Entries, Members, PackedKeys};
pub use numbers::{add, multiply};
pub use op::Op;
pub use operations::{BRIEF_ITEMS, apply, apply_briefly, combine_briefly};
pub use shared::Shared;
pub use small_tuples::{Parts, SmallTuple};
// For general code, which a browser does without.
#[cfg(not(target_family = "wasm"))]
pub use {items::Header, small_tuples::BitField};

use crate::base::diagnostic::{Outcome, fault, internal, limit};
use crate::base::limits;
use crate::base::sizes::saturating_usize;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use small_sets::SmallSet;
use small_strings::SmallStr;
use std::any::{Any, TypeId};
use std::rc::Rc;
use string::Text;

/// General code relies on the numbers of the tags. Code outside this folder that matches on a tuple, a string or a set would miss
/// one of its two forms, so it asks [`Value::is_tuple`] and the like.
#[derive(Clone)]
#[repr(u64)]
pub enum Value {
    Int(i64) = 0,
    /// Always finite, and never negative zero.
    Float(f64),
    SmallTuple(SmallTuple),
    SmallStr(SmallStr),
    SmallSet(SmallSet),
    Tuple(Items) = 8,
    List(Items),
    /// An integer that doesn't fit in `Int`.
    Big(Shared<IBig>),
    /// A ratio that isn't whole.
    Ratio(Shared<RBig>),
    Str(Shared<Text>),
    Set(Shared<Members>),
    Map(Shared<Entries>),
    Object(Shared<Object>),
}

/// A model instance or an answer about one, whose parts are computed when they are read.
pub struct Object {
    /// Tells it from every other object with the same type of content, whatever model that belongs to.
    identity: Value,
    content: Rc<dyn Any>,
}

impl Object {
    /// What it is compared by. Objects of all kinds meet in one codec or cache.
    fn key(&self) -> (&Value, TypeId) {
        (&self.identity, <dyn Any>::type_id(&*self.content))
    }
}

pub const NOTHING: Value = Value::Int(0);

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Value {
        let tuple = Value::Tuple(parts.into_iter().collect());
        tuple.shrunk().unwrap_or(tuple)
    }

    /// The same for parts that are at hand, which is quicker.
    #[inline(always)]
    pub fn tuple_of(parts: &[Value]) -> Value {
        SmallTuple::of(parts).map_or_else(|| Value::Tuple(parts.into()), Value::SmallTuple)
    }

    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        Value::Map(Shared::new(entries.into_iter().collect()))
    }

    pub fn float(number: f64) -> Outcome<Value> {
        if number.is_finite() {
            Ok(Value::Float(number + 0.0))
        } else {
            Err(fault("the result is not a finite real number"))
        }
    }

    pub fn object<T: Any>(identity: Value, content: Rc<T>) -> Value {
        Value::Object(Shared::new(Object { identity, content }))
    }

    pub fn content<T: Any>(&self) -> Option<Rc<T>> {
        match self {
            Value::Object(object) => object.content.clone().downcast().ok(),
            _ => None,
        }
    }

    /// All that it holds, unless it has a block.
    #[inline(always)]
    fn word(&self) -> Option<u64> {
        match *self {
            Value::Int(number) => Some(number as u64),
            Value::Float(number) => Some(number.to_bits()),
            Value::SmallTuple(SmallTuple(word)) | Value::SmallSet(SmallSet(word)) => Some(word),
            Value::SmallStr(text) => Some(text.word()),
            _ => None,
        }
    }

    /// The small form of a value in a block, if it has one.
    fn shrunk(&self) -> Option<Value> {
        match self {
            Value::Tuple(parts) => SmallTuple::of(parts).map(Value::SmallTuple),
            Value::Set(members) => members.as_small().map(Value::SmallSet),
            _ => None,
        }
    }

    /// Whether dropping it does nothing. Testing for that in line spares a call.
    #[inline(always)]
    pub fn owns_nothing(&self) -> bool {
        self.word().is_some()
    }

    /// The same as `*self = new`, and quicker where it has owned nothing.
    #[inline(always)]
    pub fn assign(&mut self, new: Value) {
        if self.owns_nothing() { std::mem::forget(std::mem::replace(self, new)) } else { *self = new }
    }

    /// The same as `clone`, and quicker for one that owns nothing.
    #[inline(always)]
    pub fn copy(&self) -> Value {
        // SAFETY: there is nothing that the two could both free.
        if self.owns_nothing() { unsafe { std::ptr::read(self) } } else { self.clone() }
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        !matches!(self, Value::Int(0))
    }

    #[inline]
    pub fn small(&self) -> Option<i64> {
        match self {
            Value::Int(number) => Some(*number),
            _ => None,
        }
    }

    /// A place in a list, if it can be one.
    #[inline]
    pub fn position(&self) -> Option<usize> {
        u64::try_from(self.small()?).ok().map(saturating_usize)
    }

    /// The place of an enum constant, a move or a choice, which its type promises.
    pub fn place(&self) -> Outcome<usize> {
        self.position().ok_or_else(|| internal("a value is not the place that its type promises"))
    }

    pub fn is_tuple(&self) -> bool {
        matches!(self, Value::SmallTuple(_) | Value::Tuple(_))
    }

    /// The parts of a tuple or list; none for any other value.
    #[inline]
    pub fn parts(&self) -> Parts<'_> {
        match self {
            Value::SmallTuple(tuple) => tuple.parts(),
            Value::Tuple(items) | Value::List(items) => Parts::Lent(items),
            _ => Parts::Lent(&[]),
        }
    }

    #[inline]
    pub fn part(&self, place: usize) -> Option<Value> {
        if let Value::SmallTuple(tuple) = self { tuple.part(place) } else { self.parts().get(place).cloned() }
    }

    /// The items of a list, on loan for as long as it is.
    #[inline]
    pub fn as_list(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { unreachable!("internal error: a list was expected") }
    }

    #[inline]
    pub fn length(&self) -> usize {
        match self {
            Value::SmallTuple(tuple) => tuple.length(),
            Value::SmallStr(text) => text.length(),
            Value::SmallSet(set) => set.members().len(),
            Value::Str(text) => text.length(),
            Value::Set(items) => items.len(),
            Value::Map(entries) => entries.len(),
            Value::Tuple(items) | Value::List(items) => items.len(),
            _ => 0,
        }
    }

    /// What `for` walks: items, characters or keys.
    pub fn items(&self) -> Items {
        match self {
            Value::SmallTuple(tuple) => Items::from(&*tuple.parts()),
            Value::SmallSet(set) => set.members().collect(),
            Value::Tuple(items) | Value::List(items) => items.clone(),
            Value::Set(items) => Items::copies(items.keys()),
            Value::Map(entries) => Items::copies(entries.keys()),
            other => Value::characters(other.as_str(), other.length()),
        }
    }

    /// Gives a list or a tuple a block that nothing else shares, so that its parts can be changed.
    #[inline]
    pub fn unshare(&mut self) {
        match self {
            Value::SmallTuple(_) => *self = Value::Tuple(self.items()),
            Value::Tuple(items) | Value::List(items) => items.unshare(),
            _ => {}
        }
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        match self {
            Value::Str(text) => text.is_shared(),
            Value::Tuple(items) | Value::List(items) => items.is_shared(),
            Value::Set(items) => items.is_shared(),
            Value::Map(entries) => entries.is_shared(),
            _ => false,
        }
    }

    /// Whether copying it would take much longer than a call does.
    pub fn is_bulky(&self) -> bool {
        let is_long = |value: &Value| value.length() > if value.is_text() { 160 } else { 32 };
        match self {
            _ if is_long(self) => true,
            Value::Tuple(parts) => parts.iter().any(Value::is_bulky),
            Value::List(items) => items.first().is_some_and(is_long),
            _ => false,
        }
    }

    /// Where the block of a collection or a string lies, which identifies it for as long as it is kept.
    pub fn address(&self) -> Option<usize> {
        Some(match self {
            Value::Str(text) => text.address(),
            Value::Tuple(items) | Value::List(items) => items.address(),
            Value::Set(items) => items.address(),
            Value::Map(entries) => entries.address(),
            _ => return None,
        })
    }
}

/// Refuses a collection before it is built.
pub fn allow_items(count: impl TryInto<usize>) -> Outcome<usize> {
    let count = count.try_into().ok().filter(|&count| count <= limits::ITEMS);
    count.ok_or_else(|| limit(format!("this would hold more than {} items", limits::ITEMS)))
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Value {
        Value::Int(truth.into())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Value {
        i64::try_from(count).map_or_else(|_| IBig::from(count).into(), Value::Int)
    }
}

impl From<IBig> for Value {
    fn from(number: IBig) -> Value {
        i64::try_from(&number).map_or_else(|_| Value::Big(Shared::new(number)), Value::Int)
    }
}

impl From<UBig> for Value {
    fn from(number: UBig) -> Value {
        IBig::from(number).into()
    }
}

impl From<RBig> for Value {
    fn from(number: RBig) -> Value {
        if number.is_int() { number.into_parts().0.into() } else { Value::Ratio(Shared::new(number)) }
    }
}

/// For the property tests, which print the case that fails.
#[cfg(test)]
impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Value::Int(_) | Value::Float(_) | Value::Big(_) | Value::Ratio(_) => self.to_f64().fmt(out),
            text if text.is_text() => text.as_str().fmt(out),
            whole => whole.items()[..].fmt(out),
        }
    }
}
