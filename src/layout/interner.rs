//! Names and numbers for values that have no bits of their own.

use super::pool::Pool;
use crate::value::{Codec, Value};
use std::cell::RefCell;
use std::sync::Arc;

/// A value with more bytes than this is remembered for a while, in case it comes again unchanged.
const LONG: usize = 48;
const REMEMBERED: usize = 8;

/// One thread's way to a pool, which keeps the values as bytes.
#[derive(Default)]
pub struct Interner {
    pool: Arc<Pool>,
    own: RefCell<Own>,
}

#[derive(Default)]
struct Own {
    codec: Codec,
    bytes: Vec<u8>,
    /// Values and their names, the latest first. As they are held here, none can change in place.
    recent: Vec<(Value, u64)>,
}

impl Own {
    /// Finds a recent value, and makes it the latest.
    #[inline]
    fn recall(&mut self, is_sought: impl Fn(&(Value, u64)) -> bool) -> Option<&(Value, u64)> {
        let place = self.recent.iter().position(is_sought)?;
        self.recent[..=place].rotate_right(1);
        self.recent.first()
    }

    fn remember(&mut self, value: &Value, name: u64) {
        self.recent.truncate(REMEMBERED - 1);
        self.recent.insert(0, (value.clone(), name));
    }
}

impl Interner {
    pub fn on(pool: Arc<Pool>) -> Interner {
        Interner { pool, own: RefCell::default() }
    }

    /// The pool, unless it has a value that only this thread can read.
    pub fn share(&self) -> Option<Arc<Pool>> {
        self.own.borrow().codec.is_portable().then(|| self.pool.clone())
    }

    /// Each distinct value has a name of its own.
    pub fn name(&self, value: &Value) -> u64 {
        let own = &mut *self.own.borrow_mut();
        let address = value.address();
        if let Some(&(_, name)) = own.recall(|(known, _)| address.is_some() && known.address() == address) {
            return name;
        }
        own.bytes.clear();
        own.codec.write(value, &mut own.bytes);
        let name = self.pool.name(&own.bytes);
        if own.bytes.len() > LONG {
            own.remember(value, name);
        }
        name
    }

    pub fn named(&self, name: u64) -> Value {
        let own = &mut *self.own.borrow_mut();
        if let Some((value, _)) = own.recall(|&(_, known)| known == name) {
            return value.clone();
        }
        let read = |bytes: &[u8]| {
            let mut rest = bytes;
            (own.codec.read(&mut rest), bytes.len() - rest.len())
        };
        let (value, length) = self.pool.with_bytes(name, read);
        if length > LONG {
            own.remember(&value, name);
        }
        value
    }

    /// Numbers the distinct values from zero, in an order that no answer may depend on.
    pub fn number(&self, value: &Value) -> usize {
        self.pool.number(self.name(value))
    }

    /// How many values have a number.
    pub fn numbered(&self) -> usize {
        self.pool.numbers_given()
    }

    pub fn value(&self, number: usize) -> Value {
        self.named(self.pool.numbered(number))
    }
}
