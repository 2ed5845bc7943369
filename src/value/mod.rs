//! The values of the language, and the pure operations on them.
//!
//! Types are static, so a value carries no more than it must: a bool or an enum constant is an
//! integer, and a whole ratio is one too. Every value has one form, so equal values hash alike.

mod collections;
mod cost;
mod integers;
mod items;
mod numbers;
mod op;
mod operations;
pub mod parse;
mod text;

pub use collections::{bad_index, missing_key, slice_bounds};
pub use cost::Cost;
pub use items::Items;
pub use numbers::{add, multiply};
pub use op::Op;
pub use operations::apply;
pub use text::Text;

use crate::base::diagnostic::{Outcome, fault, internal, limit};
use crate::base::limits;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::any::Any;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// General code reads the tags of the first four, and checks that they are as it expects.
#[derive(Clone)]
#[repr(u64)]
pub enum Value {
    Int(i64),
    /// Always finite, and never negative zero.
    Float(f64),
    Tuple(Rc<Items>),
    List(Rc<Items>),
    /// An integer that doesn't fit in `Int`.
    Big(Rc<IBig>),
    /// A ratio that isn't whole.
    Ratio(Rc<RBig>),
    Str(Rc<Text>),
    Set(Rc<BTreeSet<Value>>),
    Map(Rc<BTreeMap<Value, Value>>),
    Object(Rc<Object>),
}

/// A model instance or an answer about one, whose parts are computed when they are read.
pub struct Object {
    /// What it is compared by.
    pub identity: Value,
    pub content: Rc<dyn Any>,
}

pub const NOTHING: Value = Value::Int(0);

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(Rc::new(items.into_iter().collect()))
    }

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(Rc::new(parts.into_iter().collect()))
    }

    pub fn set(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Set(Rc::new(items.into_iter().collect()))
    }

    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        Value::Map(Rc::new(entries.into_iter().collect()))
    }

    pub fn text(text: impl Into<String>) -> Value {
        Value::Str(Rc::new(Text::new(text.into())))
    }

    /// Strings of one ASCII character are shared, so that reading a text makes none.
    pub fn character(character: char) -> Value {
        Value::with_ascii(character, Value::clone).unwrap_or_else(|| Value::text(character))
    }

    /// Lends the shared string of an ASCII character, which stays in its place for as long as the thread lives.
    pub fn with_ascii<T>(character: char, work: impl FnOnce(&Value) -> T) -> Option<T> {
        thread_local! {
            static ASCII: [Value; 128] = std::array::from_fn(|code| Value::text(char::from(code as u8)));
        }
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
        Value::Object(Rc::new(Object { identity, content }))
    }

    pub fn content<T: Any>(&self) -> Option<Rc<T>> {
        match self {
            Value::Object(object) => object.content.clone().downcast().ok(),
            _ => None,
        }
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
        usize::try_from(self.small()?).ok()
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

    pub fn length(&self) -> usize {
        match self {
            Value::Str(text) => text.length(),
            Value::Set(items) => items.len(),
            Value::Map(entries) => entries.len(),
            other => other.parts().len(),
        }
    }

    /// What `for` walks: items, characters or keys.
    pub fn items(&self) -> Rc<Items> {
        match self {
            Value::Tuple(items) | Value::List(items) => items.clone(),
            Value::Set(items) => Rc::new(items.iter().cloned().collect()),
            Value::Map(entries) => Rc::new(entries.keys().cloned().collect()),
            other => Rc::new(other.as_str().chars().map(Value::character).collect()),
        }
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        match self {
            Value::Str(text) => Rc::strong_count(text) > 1,
            Value::Tuple(items) | Value::List(items) => Rc::strong_count(items) > 1,
            Value::Set(items) => Rc::strong_count(items) > 1,
            Value::Map(entries) => Rc::strong_count(entries) > 1,
            _ => false,
        }
    }

    /// Where a shared value lives, which identifies it for as long as it is kept.
    pub fn address(&self) -> Option<usize> {
        Some(match self {
            Value::Str(text) => Rc::as_ptr(text).addr(),
            Value::Tuple(items) | Value::List(items) => Rc::as_ptr(items).addr(),
            Value::Set(items) => Rc::as_ptr(items).addr(),
            Value::Map(entries) => Rc::as_ptr(entries).addr(),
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
        i64::try_from(&number).map_or_else(|_| Value::Big(Rc::new(number)), Value::Int)
    }
}

impl From<UBig> for Value {
    fn from(number: UBig) -> Value {
        IBig::from(number).into()
    }
}

impl From<RBig> for Value {
    fn from(number: RBig) -> Value {
        if number.is_int() { number.into_parts().0.into() } else { Value::Ratio(Rc::new(number)) }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            _ => compare(self, other),
        }
    }
}

fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) if Rc::ptr_eq(a, b) => Ordering::Equal,
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) => a[..].cmp(&b[..]),
        (Value::Str(a), Value::Str(b)) => a.as_str().cmp(b.as_str()),
        (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
        (Value::Big(a), Value::Big(b)) => a.cmp(b),
        _ if left.address().is_some() && left.address() == right.address() => Ordering::Equal,
        (Value::Set(a), Value::Set(b)) => a.cmp(b),
        (Value::Map(a), Value::Map(b)) => a.cmp(b),
        (Value::Object(a), Value::Object(b)) => a.identity.cmp(&b.identity),
        // Values of different types meet in the engine's caches, and must not be equal there.
        _ => family(left).cmp(&family(right)).then_with(|| left.to_ratio().cmp(&right.to_ratio())),
    }
}

fn family(value: &Value) -> u8 {
    match value {
        Value::Int(_) | Value::Big(_) | Value::Ratio(_) => 0,
        Value::Float(_) => 1,
        Value::Str(_) => 2,
        Value::Tuple(_) => 3,
        Value::List(_) => 4,
        Value::Set(_) => 5,
        Value::Map(_) => 6,
        Value::Object(_) => 7,
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Int(number) => number.hash(state),
            Value::Big(number) => number.hash(state),
            Value::Ratio(number) => number.hash(state),
            Value::Float(number) => number.to_bits().hash(state),
            Value::Str(text) => text.as_str().hash(state),
            Value::Tuple(items) | Value::List(items) => items.hash(state),
            Value::Set(items) => items.hash(state),
            Value::Map(entries) => entries.hash(state),
            Value::Object(object) => object.identity.hash(state),
        }
    }
}
