//! Where the parts of a value lie in memory.
//!
//! `Value` and `Header` say where theirs are. The standard library promises no layout for `Rc`, so that is
//! checked by looking at one, and if it is not as expected there is no general code.

use crate::value::{Header, Value};
use std::rc::Rc;

pub const VALUE_BYTES: i64 = size_of::<Value>() as i64;
/// A value is a word of tag, and then a word of payload.
pub const PAYLOAD: i32 = 8;

pub const INT: i64 = 0;
/// The payload of a value with a higher tag is the address of its count of owners.
pub const FLOAT: i64 = 1;
pub const TUPLE: i64 = 2;
pub const LIST: i64 = 3;

const WORD: usize = size_of::<usize>();

fn words_of(value: &Value) -> [usize; 2] {
    // SAFETY: on a 64-bit processor a value is two words, and the tag and every kind of payload fill one each.
    unsafe { std::mem::transmute_copy(value) }
}

pub fn is_as_expected() -> bool {
    if WORD != 8 || size_of::<Value>() != 2 * WORD || Header::OWNERS != 0 {
        return false;
    }
    let samples = [Value::Int(0), Value::Float(0.0), Value::tuple([]), Value::list([])];
    if samples.iter().map(|sample| words_of(sample)[0] as i64).ne([INT, FLOAT, TUPLE, LIST]) {
        return false;
    }
    // An `Rc` points at its two counts, which its content follows.
    let shared = Rc::default();
    let owner = Value::Set(Rc::clone(&shared));
    let start = words_of(&owner)[1];
    let content = Rc::as_ptr(&shared);
    // SAFETY: the word is read only if it is the start of the allocation that `shared` keeps alive.
    content.addr().checked_sub(start) == Some(2 * WORD)
        && unsafe { content.with_addr(start).cast::<usize>().read() } == Rc::strong_count(&shared)
}
