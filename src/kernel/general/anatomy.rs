//! Where the parts of a value lie in memory.
//!
//! `Value`, `Header` and `Shared` each fix their layout. If it is not as expected here, there is no general code.

use crate::value::{Header, NOTHING, Value};

pub const VALUE_BYTES: i64 = size_of::<Value>() as i64;
/// A value is a word of tag, and then a word of payload.
pub const PAYLOAD: i32 = 8;

pub const INT: i64 = 0;
pub const FLOAT: i64 = 1;
pub const SMALL_TUPLE: i64 = 2;
/// The payload of a value with this tag or a higher one is the address of its count of owners. It is a power of two, so the
/// union of the bits of some tags tells whether any is such a one.
pub const FIRST_OWNING: i64 = 8;
pub const TUPLE: i64 = 8;
pub const LIST: i64 = 9;

const WORD: usize = size_of::<usize>();

fn words_of(value: &Value) -> [usize; 2] {
    // SAFETY: on a 64-bit processor a value is two words, and the tag and every kind of payload fill one each.
    unsafe { std::mem::transmute_copy(value) }
}

pub fn is_as_expected() -> bool {
    if WORD != 8 || size_of::<Value>() != 2 * WORD || Header::OWNERS != 0 {
        return false;
    }
    let pair = Value::tuple([NOTHING, NOTHING]);
    let pair_tag = if pair.owns_nothing() { SMALL_TUPLE } else { TUPLE };
    let samples = [Value::Int(0), Value::Float(0.0), pair, Value::tuple([]), Value::list([])];
    samples.iter().map(|sample| words_of(sample)[0] as i64).eq([INT, FLOAT, pair_tag, TUPLE, LIST])
}
