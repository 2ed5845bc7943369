//! Where the parts of a value lie in memory.
//!
//! `Value` fixes its own layout. The standard library promises none for `Rc` and `Vec`, so theirs is
//! found by looking at one, and without a clear finding there is no general code.

use crate::value::Value;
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
        let mut items = Vec::with_capacity(7);
        items.resize(5, Value::Int(0));
        let shared = Rc::new(items);
        let samples = [Value::Int(0), Value::Float(0.0), Value::Tuple(shared.clone()), Value::List(shared.clone())];
        if samples.iter().map(|sample| words_of(sample)[0] as i64).ne([INT, FLOAT, TUPLE, LIST]) {
            return None;
        }
        // An `Rc` points at its two counts, which its content follows.
        let start = words_of(&samples[3])[1];
        let content = Rc::as_ptr(&shared);
        if content.addr().checked_sub(start) != Some(2 * WORD) || size_of::<Vec<Value>>() != 3 * WORD {
            return None;
        }
        // SAFETY: these five words are the allocation that `shared` keeps alive, and none is padding.
        let words = unsafe { content.with_addr(start).cast::<[usize; 5]>().read() };
        let offset_of = |sought: usize| Some((words.iter().position(|&word| word == sought)? * WORD) as i32);
        Some(Anatomy {
            owners: offset_of(Rc::strong_count(&shared))?,
            items: offset_of(shared.as_slice().as_ptr().addr())?,
            length: offset_of(shared.len())?,
        })
    }
}
