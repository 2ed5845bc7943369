//! Where the parts of a value lie in memory.
//!
//! `Value` and `Items` say where theirs are. The standard library promises no layout for `Rc`, so that is
//! found by looking at one, and without a clear finding there is no general code.

use crate::value::{Items, Value};
use std::rc::Rc;

pub const VALUE_BYTES: i64 = size_of::<Value>() as i64;
/// A value is a word of tag, and then a word of payload.
pub const PAYLOAD: i32 = 8;

pub const INT: i64 = 0;
/// Values with a higher tag own something.
pub const FLOAT: i64 = 1;
pub const TUPLE: i64 = 2;
pub const LIST: i64 = 3;

/// Offsets from the address that is the payload of a list or a tuple.
#[derive(Clone, Copy)]
pub struct Anatomy {
    pub owners: i32,
    pub items: i32,
    pub length: i32,
}

const WORD: usize = size_of::<usize>();

fn words_of(value: &Value) -> [usize; 2] {
    // SAFETY: on a 64-bit processor a value is two words, and the tag and every kind of payload fill one each.
    unsafe { std::mem::transmute_copy(value) }
}

impl Anatomy {
    pub fn of_values() -> Option<Anatomy> {
        if WORD != 8 || size_of::<Value>() != 2 * WORD {
            return None;
        }
        let shared = Rc::new(Items::default());
        let samples = [Value::Int(0), Value::Float(0.0), Value::Tuple(shared.clone()), Value::List(shared.clone())];
        if samples.iter().map(|sample| words_of(sample)[0] as i64).ne([INT, FLOAT, TUPLE, LIST]) {
            return None;
        }
        // An `Rc` points at its two counts, which its content follows.
        let start = words_of(&samples[3])[1];
        let content = Rc::as_ptr(&shared);
        if content.addr().checked_sub(start) != Some(2 * WORD) {
            return None;
        }
        // SAFETY: these two words are the start of the allocation that `shared` keeps alive.
        let counts = unsafe { content.with_addr(start).cast::<[usize; 2]>().read() };
        Some(Anatomy {
            owners: (counts.iter().position(|&count| count == Rc::strong_count(&shared))? * WORD) as i32,
            items: (2 * WORD + Items::FIRST_AT) as i32,
            length: (2 * WORD + Items::LENGTH_AT) as i32,
        })
    }
}
