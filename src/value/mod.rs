//! The values of the language, and the pure operations on them.
//!
//! Types are static, so a value carries no more than it must: a bool or an enum constant is an
//! integer, and a whole ratio is one too. Every value has one form, so equal values hash alike.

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
mod shared;
mod shared_sets;
mod small_sets;
mod sorting;
mod spare_blocks;
mod string;
mod text;

pub use collections::{bad_index, missing_key, slice_bounds};
pub use cost::Cost;
pub use encoding::Codec;
pub use floats::{WHOLE_FLOATS, exact_chance};
pub use items::{Header, Items};
pub use keyed::{Entries, Members, PackedKeys};
pub use numbers::{add, multiply};
pub use op::Op;
pub use operations::{BRIEF_ITEMS, apply, apply_briefly};
pub use shared::Shared;
pub use shared_sets::with_item;
pub use string::Text;

use crate::base::diagnostic::{Outcome, fault, internal, limit};
use crate::base::limits;
use crate::base::sizes::saturating_usize;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::any::{Any, TypeId};
use std::rc::Rc;

/// General code reads the tags of the first four, and checks that they are as it expects.
#[derive(Clone)]
#[repr(u64)]
pub enum Value {
    Int(i64),
    /// Always finite, and never negative zero.
    Float(f64),
    Tuple(Items),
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

thread_local! {
    static ASCII: [Value; 128] = std::array::from_fn(|code| Value::text(char::from(code as u8).to_string()));
}

pub const NOTHING: Value = Value::Int(0);

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(parts.into_iter().collect())
    }

    pub fn set(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Set(Shared::new(items.into_iter().map(|item| (item, ())).collect()))
    }

    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        Value::Map(Shared::new(entries.into_iter().collect()))
    }

    pub fn text(text: impl AsRef<str> + Into<String>) -> Value {
        Value::Str(Shared::new(Text::new(text)))
    }

    /// Strings of one ASCII character are shared, so that reading a text makes none.
    pub fn character(character: char) -> Value {
        Value::with_ascii(character, Value::clone).unwrap_or_else(|| Value::text(&*character.encode_utf8(&mut [0; 4])))
    }

    /// Lends the shared string of an ASCII character, which stays in its place for as long as the thread lives.
    pub fn with_ascii<T>(character: char, work: impl FnOnce(&Value) -> T) -> Option<T> {
        ASCII.with(|all| all.get(character as usize).map(work))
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

    /// Whether dropping it does nothing. Testing for that in line spares a call.
    #[inline(always)]
    pub fn owns_nothing(&self) -> bool {
        matches!(self, Value::Int(_) | Value::Float(_))
    }

    /// The same as `*self = new`, and quicker where it has held a number.
    #[inline(always)]
    pub fn assign(&mut self, new: Value) {
        if self.owns_nothing() { std::mem::forget(std::mem::replace(self, new)) } else { *self = new }
    }

    /// The same as `clone`, and quicker for an integer.
    #[inline(always)]
    pub fn copy(&self) -> Value {
        if let Value::Int(number) = *self { Value::Int(number) } else { self.clone() }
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

    /// The parts of a tuple or list; none for any other value.
    #[inline]
    pub fn parts(&self) -> &[Value] {
        match self {
            Value::Tuple(items) | Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Value::Str(text) => text.as_str(),
            _ => "",
        }
    }

    #[inline]
    pub fn length(&self) -> usize {
        match self {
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
            Value::Tuple(items) | Value::List(items) => items.clone(),
            Value::Set(items) => Items::copies(items.keys()),
            Value::Map(entries) => Items::copies(entries.keys()),
            other => Value::characters(other.as_str(), other.length()),
        }
    }

    /// A string for each character, in a list with room for this many.
    #[inline]
    pub fn characters(text: &str, room: usize) -> Items {
        if text.is_ascii() {
            return ASCII.with(|all| Items::copies(text.as_bytes().iter().map(|&code| &all[usize::from(code & 127)])));
        }
        let mut characters = Items::with_room(room);
        text.chars().for_each(|character| characters.push(Value::character(character)));
        characters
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
        let is_long = |value: &Value| value.length() > if let Value::Str(_) = value { 160 } else { 32 };
        match self {
            _ if is_long(self) => true,
            Value::Tuple(parts) => parts.iter().any(Value::is_bulky),
            Value::List(items) => items.first().is_some_and(is_long),
            _ => false,
        }
    }

    /// Where a shared value lives, which identifies it for as long as it is kept.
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
            Value::Tuple(items) | Value::List(items) => items[..].fmt(out),
            Value::Str(text) => text.as_str().fmt(out),
            other => other.to_f64().fmt(out),
        }
    }
}
