//! The least or the greatest key of a large set or map, which lets one serve as a priority queue.

use super::Value;
use super::sorting::Prefix;
use std::cell::RefCell;
use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

/// A heap may hold this many items more than twice the keys.
const SLACK: usize = 12;

pub type Least = Extremes<Reverse<Ranked>>;
pub type Greatest = Extremes<Ranked>;

/// A heap of the keys, from when their extreme is first asked for. A key that goes stays until it is at the top.
pub struct Extremes<T>(RefCell<Option<BinaryHeap<T>>>);

#[derive(PartialEq)]
pub struct Ranked(Prefix, Value);

impl Eq for Ranked {}

impl Ord for Ranked {
    #[inline]
    fn cmp(&self, other: &Ranked) -> Ordering {
        self.0.order(other.0, || self.1.cmp(&other.1))
    }
}

impl PartialOrd for Ranked {
    #[inline]
    fn partial_cmp(&self, other: &Ranked) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// An item of a heap.
pub trait Candidate: Ord {
    fn new(key: &Value) -> Self;
    fn key(&self) -> &Value;
}

impl Candidate for Ranked {
    fn new(key: &Value) -> Ranked {
        Ranked(Prefix::of(key), key.clone())
    }

    fn key(&self) -> &Value {
        &self.1
    }
}

impl Candidate for Reverse<Ranked> {
    fn new(key: &Value) -> Self {
        Reverse(Ranked::new(key))
    }

    fn key(&self) -> &Value {
        self.0.key()
    }
}

impl<T> Default for Extremes<T> {
    fn default() -> Self {
        Extremes(RefCell::new(None))
    }
}

impl<T: Candidate> Extremes<T> {
    /// A heap that is mostly of keys that have gone is dropped, which they have paid for.
    #[inline]
    pub fn add(&mut self, key: &Value, keys: usize) {
        match self.0.get_mut() {
            Some(heap) if heap.len() <= 2 * keys + SLACK => heap.push(T::new(key)),
            Some(_) => *self = Extremes::default(),
            None => {}
        }
    }

    /// The extreme of `keys`, which are read only if there is no heap. `is_present` tells whether one is among them.
    pub fn top<'k>(&self, keys: impl Iterator<Item = &'k Value>, is_present: impl Fn(&Value) -> bool) -> Option<Value> {
        let mut heap = self.0.borrow_mut();
        let heap = heap.get_or_insert_with(|| keys.map(T::new).collect());
        while !is_present(heap.peek()?.key()) {
            heap.pop();
        }
        heap.peek().map(|top| top.key().clone())
    }
}
