//! Numbers for values that have no bits of their own.

use crate::value::Value;
use hashbrown::HashMap;
use std::cell::RefCell;

/// Gives each distinct value a number.
#[derive(Default)]
pub struct Interner {
    numbers: RefCell<HashMap<Value, usize, ahash::RandomState>>,
    values: RefCell<Vec<Value>>,
}

impl Interner {
    pub fn number(&self, value: &Value) -> usize {
        let mut numbers = self.numbers.borrow_mut();
        if let Some(&number) = numbers.get(value) {
            return number;
        }
        let number = numbers.len();
        numbers.insert(value.clone(), number);
        self.values.borrow_mut().push(value.clone());
        number
    }

    pub fn value(&self, number: usize) -> Value {
        self.values.borrow()[number].clone()
    }
}
