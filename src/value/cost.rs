//! What an operation will take, from its operands' sizes, so that it can be refused beforehand.

use super::text::numerals;
use super::{Op, Value};
use crate::base::limits;

/// Bytes for an item of a list.
const ITEM: f64 = size_of::<Value>() as f64;
/// The same with its share of the index of a set or map, and of their room to grow.
const MEMBER: f64 = 3.0 * ITEM;
/// Bytes for a short string, tuple or list, besides its items.
const BOX: f64 = 96.0;
/// Bytes for an item while it is sorted.
const SORTING: f64 = 28.0;
/// A fast multiplication needs room for several numbers of its result's size.
const ROOM_TO_MULTIPLY: f64 = 4.0;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// About how much memory it takes at one stroke.
    pub bytes: usize,
    /// About how long it takes, in rounds of a loop of the evaluator.
    pub rounds: u64,
}

impl Cost {
    fn of_bytes(bytes: f64) -> Cost {
        Cost { bytes: bytes as usize, rounds: (bytes / (4.0 * ITEM)) as u64 }
    }

    /// Past the fixed limit, an operation refuses at once by itself, and more clearly.
    fn of_items(count: f64, bytes_each: f64) -> Cost {
        if count > limits::ITEMS as f64 { Cost::default() } else { Cost::of_bytes(count * bytes_each) }
    }

    /// Of long multiplication or division with a number of this many bits.
    fn of_bits(bits: f64) -> Cost {
        if bits > 2.0 * limits::INTEGER_BITS as f64 {
            return Cost::default();
        }
        let words = bits / 64.0;
        Cost { bytes: (words * 8.0 * ROOM_TO_MULTIPLY) as usize, rounds: (words * words.sqrt() / 8.0) as u64 }
    }

    /// Of cutting a text of this many bytes into a list of strings.
    pub fn of_pieces(count: usize, bytes: usize) -> Cost {
        Cost::of_bytes(count as f64 * (ITEM + BOX) + bytes as f64)
    }

    pub fn of_listed(count: usize) -> Cost {
        Cost::of_bytes(count as f64 * ITEM)
    }

    /// Of listing what `for` walks in a value.
    pub fn of_listing(whole: &Value) -> Cost {
        match whole {
            Value::Str(text) => Cost::of_bytes(text.length() as f64 * (ITEM + BOX)),
            Value::Set(_) | Value::Map(_) => Cost::of_bytes(length(whole) * (ITEM + SORTING)),
            _ => Cost::default(),
        }
    }

    /// Of copying the outermost level of a value.
    pub fn of_copying(whole: &Value) -> Cost {
        Cost::of_bytes(match whole {
            Value::Str(text) => text.as_str().len() as f64,
            Value::Set(_) => length(whole) * MEMBER,
            Value::Map(_) => length(whole) * 2.0 * MEMBER,
            _ => length(whole) * ITEM,
        })
    }

    #[inline]
    pub fn of(op: Op, operands: &[Value]) -> Cost {
        match operands {
            [text, rest @ ..] if text.is_text() => of_text(op, text.as_str(), rest),
            [Value::Int(_) | Value::Big(_) | Value::Ratio(_), ..] => of_numbers(op, operands),
            _ => of_collections(op, operands),
        }
    }
}

fn length(value: &Value) -> f64 {
    value.length() as f64
}

fn of_numbers(op: Op, operands: &[Value]) -> Cost {
    use Op::*;
    let bits = |value: &Value| value.bits() as f64;
    match (op, operands) {
        (Range, [from, to]) => Cost::of_items(to.to_f64() - from.to_f64(), ITEM),
        (Power | RatioPower, [base, exponent]) => Cost::of_bits((bits(base) - 1.0).max(0.0) * exponent.to_f64().abs()),
        (ShiftLeft, [_, by]) => Cost::of_items(by.to_f64() / 8.0, 1.0),
        (Factorial, [n]) => Cost::of_bits(bits(n) * n.to_f64()),
        (Binomial, [n, k]) => Cost::of_bits(bits(n) * k.to_f64().min(n.to_f64() - k.to_f64()).max(0.0)),
        (_, [Value::Int(_)] | [Value::Int(_), Value::Int(_)]) => Cost::default(),
        (Digits, [n]) => Cost::of_bytes(bits(n) / 3.3 * ITEM),
        (Digits, [n, base]) => Cost::of_bytes(bits(n) / (bits(base) - 1.0).max(1.0) * ITEM),
        (Powmod, [_, exponent, modulus]) => {
            let each = Cost::of_bits(2.0 * bits(modulus));
            Cost { rounds: each.rounds.saturating_mul(exponent.bits() as u64), ..each }
        }
        (Multiply | Divide | FloorDivide | Modulo | Gcd | Lcm | Isqrt, _) => {
            Cost::of_bits(operands.iter().map(bits).sum())
        }
        _ => Cost::default(),
    }
}

fn of_text(op: Op, text: &str, rest: &[Value]) -> Cost {
    use Op::*;
    let bytes = text.len() as f64;
    let pieces = |count: usize| Cost::of_pieces(count, text.len());
    match (op, rest) {
        (Repeat, [times]) => Cost::of_items(bytes * times.to_f64(), 1.0),
        (Concat, [other]) => Cost::of_items(bytes + other.as_str().len() as f64, 1.0),
        (Reversed | Trim | Upper | Lower, _) => Cost::of_bytes(bytes),
        (ToList | ToSet, []) => pieces(text.chars().count()),
        (Lines, []) => pieces(text.lines().count()),
        (Split, []) => pieces(text.split_whitespace().count()),
        (Split, [separator]) => pieces(text.matches(separator.as_str()).count()),
        (Replace, [old, new]) => {
            Cost::of_items(bytes + text.matches(old.as_str()).count() as f64 * new.as_str().len() as f64, 1.0)
        }
        (Numbers, []) => Cost::of_bytes(bytes / 2.0 * ITEM),
        (Ints | Floats, []) => Cost::of_bytes(numerals(text).count() as f64 * ITEM),
        _ => Cost::default(),
    }
}

fn of_collections(op: Op, operands: &[Value]) -> Cost {
    use Op::*;
    let total = |lists: &[Value]| lists.iter().map(length).sum::<f64>();
    match (op, operands) {
        (Repeat, [items, times]) => Cost::of_items(length(items) * times.to_f64(), ITEM),
        (Concat, lists) => Cost::of_items(total(lists), ITEM),
        (Flatten, [lists]) => Cost::of_items(total(&lists.parts()), ITEM),
        (Transpose, [rows]) => {
            Cost::of_bytes(total(&rows.parts()) * ITEM + rows.parts().first().map_or(0.0, length) * BOX)
        }
        (Slice, [whole, from, to @ ..]) => {
            let end = to.first().map_or(length(whole), Value::to_f64).min(length(whole));
            Cost::of_bytes((end - from.to_f64().max(0.0)) * ITEM)
        }
        (ToList, [whole]) => Cost::of_listing(whole),
        (Reversed | Values, [whole]) => Cost::of_bytes(length(whole) * ITEM),
        (StepBy, [whole, step]) => Cost::of_bytes(length(whole) * ITEM / step.to_f64().max(1.0)),
        (Sorted, [whole]) => Cost::of_bytes(length(whole) * (ITEM + SORTING)),
        (Enumerate | Items, [whole]) => Cost::of_bytes(length(whole) * (3.0 * ITEM + BOX)),
        (Zip, lists @ [first, ..]) => Cost::of_bytes(length(first) * (ITEM + BOX) + total(lists) * ITEM),
        // Items may repeat, so not all of them need stay.
        (ToSet | Faces | ToMap, [whole]) => Cost::of_bytes(length(whole) * 1.5 * ITEM),
        (Union | Merge, both) => Cost::of_bytes(both.iter().map(length).fold(0.0, f64::max) * MEMBER),
        (Difference, [whole, gone]) => Cost::of_bytes((length(whole) - length(gone)) * MEMBER),
        (Without, [whole, gone]) => Cost::of_bytes((length(whole) - length(gone)) * 2.0 * MEMBER),
        (Join, [pieces, separator @ ..]) => {
            let between = separator.first().map_or(0, |separator| separator.as_str().len());
            Cost::of_items(pieces.parts().iter().map(|piece| (piece.as_str().len() + between) as f64).sum(), 1.0)
        }
        (Grid | Table, [_, rows, cols]) => Cost::of_items(rows.to_f64() * cols.to_f64(), ITEM),
        (Permutations, [items]) => of_selections(items.length(), items.length(), |_| 1.0),
        (Combinations, [items, size]) => match size.position() {
            Some(size) if size <= items.length() => of_selections(items.length(), size, |taken| taken as f64 + 1.0),
            _ => Cost::default(),
        },
        _ => Cost::default(),
    }
}

/// Of every way to take `size` items, where `orders` of the ways to take one more count as one.
fn of_selections(items: usize, size: usize, orders: fn(usize) -> f64) -> Cost {
    let ways: f64 = (0..size).map(|taken| (items - taken) as f64 / orders(taken)).product();
    Cost::of_items(ways * size as f64, ITEM + BOX / size.max(1) as f64)
}
