//! The operations on strings.

use super::{Op, Value, allow_items, bad_index, parse, slice_bounds};
use crate::base::diagnostic::{Outcome, abridge, fault, limit};
use crate::base::limits;
use dashu_int::IBig;

pub(super) fn apply(op: Op, operands: &[Value]) -> Option<Outcome<Value>> {
    match (op, operands) {
        (Op::Join, [pieces, separator @ ..]) => {
            Some(join(pieces.as_list(), separator.first().map_or("", Value::as_str)))
        }
        (Op::Places, [number, places]) => Some(with_places(number, places)),
        (Op::Chr, [code]) => {
            let character = code.small().and_then(|code| char::from_u32(code.try_into().ok()?));
            Some(
                character
                    .map(Value::character)
                    .ok_or_else(|| fault(format!("no character has the code {}", code.to_big()))),
            )
        }
        (_, [text, rest @ ..]) if text.is_text() => apply_to(op, text, rest).transpose(),
        _ => None,
    }
}

fn apply_to(op: Op, whole: &Value, rest: &[Value]) -> Outcome<Option<Value>> {
    use Op::*;
    let text = whole.as_str();
    Ok(Some(match (op, rest) {
        (Index, [index]) => {
            let character = index.position().and_then(|place| whole.character_at(place));
            character.ok_or_else(|| bad_index(index, whole.length(), "character"))?
        }
        (Slice, [from, to @ ..]) => return Ok(whole.substring(slice_bounds(from, to.first(), whole.length())?)),
        (Contains, [piece]) => text.contains(piece.as_str()).into(),
        (IndexOf, [piece]) => {
            let start = text.find(piece.as_str()).ok_or_else(|| fault("the piece is not in the text"))?;
            text[..start].chars().count().into()
        }
        (Concat, [other]) => {
            allow_items(text.len() + other.as_str().len())?;
            whole.joined(other)
        }
        (Repeat, [times]) => Value::text(text.repeat(super::collections::copies(times, text.len())?)),
        (Reversed, []) => Value::text(text.chars().rev().collect::<String>()),
        (Lines, []) => Value::list(text.lines().map(Value::text)),
        (Split, []) => Value::list(text.split_whitespace().map(Value::text)),
        (Split | Replace | Occurrences, [piece, ..]) if piece.length() == 0 => {
            return Err(fault("the text to look for is empty").help("`list(text)` gives the characters"));
        }
        (Split, [separator]) => Value::list(text.split(separator.as_str()).map(Value::text)),
        (Occurrences, [piece]) => whole.occurrences(piece).into(),
        (Replace, [old, new]) => {
            let old = old.as_str();
            let new = new.as_str();
            let places = text.matches(old).count();
            allow_items((text.len() - places * old.len()) as u128 + places as u128 * new.len() as u128)?;
            Value::text(text.replace(old, new))
        }
        (Trim, []) => Value::text(text.trim()),
        (Upper, []) => Value::text(text.to_uppercase()),
        (Lower, []) => Value::text(text.to_lowercase()),
        (StartsWith, [start]) => whole.starts_with(start).into(),
        (EndsWith, [end]) => whole.ends_with(end).into(),
        (Ord, []) => match text.chars().next() {
            Some(character) if whole.length() == 1 => (character as usize).into(),
            _ => return Err(fault(format!("`ord` needs one character, not {:?}", abridge(text, 30)))),
        },
        (ParseInt, []) => number(text, parse::integer)?,
        (ParseRatio, []) => number(text, parse::ratio)?,
        (ParseFloat, []) => number(text, parse::float)?,
        (IsNumber, []) => parse::ratio(text.trim()).is_ok().into(),
        (Ints, []) => numbers(text, parse::integer)?,
        (Floats, []) => numbers(text, parse::float)?,
        (Numbers, []) => integers_within(text)?,
        _ => return Ok(None),
    }))
}

fn join(pieces: &[Value], separator: &str) -> Outcome<Value> {
    allow_items(pieces.iter().map(|piece| (piece.as_str().len() + separator.len()) as u128).sum::<u128>())?;
    let mut joined = String::new();
    for (place, piece) in pieces.iter().enumerate() {
        if place > 0 {
            joined += separator;
        }
        joined += piece.as_str();
    }
    Ok(Value::text(joined))
}

fn number(text: &str, parse: fn(&str) -> Result<Value, String>) -> Outcome<Value> {
    parse(text.trim()).map_err(fault)
}

fn integers_within(text: &str) -> Outcome<Value> {
    let mut found = Vec::new();
    let mut end = 0;
    while let Some(start) = text[end..].find(|c: char| c.is_ascii_digit()).map(|further| end + further) {
        end = text.len() - text[start..].trim_start_matches(|c: char| c.is_ascii_digit()).len();
        let before_sign = text[..start].strip_suffix(['-', '−']);
        let magnitude = number(&text[start..end], parse::integer)?;
        found.push(match before_sign.filter(|before| !before.ends_with(char::is_alphanumeric)) {
            Some(_) => (-magnitude.to_big().into_owned()).into(),
            None => magnitude,
        });
    }
    Ok(Value::list(found))
}

fn with_places(number: &Value, places: &Value) -> Outcome<Value> {
    let places = places.position().filter(|&places| places <= limits::PLACES);
    let places =
        places.ok_or_else(|| limit(format!("a number can be written with at most {} places", limits::PLACES)))?;
    let scaled = (number.to_ratio() * IBig::from(10).pow(places)).round();
    let digits = scaled.to_string();
    let (sign, digits) = digits.split_at(digits.starts_with('-').into());
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = digits.split_at(digits.len() - places);
    Ok(Value::text(format!("{sign}{whole}{}{fraction}", if places > 0 { "." } else { "" })))
}

/// Every piece must be a number: skipping the others would turn `1.5` into two numbers unseen.
fn numbers(text: &str, parse: fn(&str) -> Result<Value, String>) -> Outcome<Value> {
    Ok(Value::list(numerals(text).map(|piece| number(piece, parse)).collect::<Outcome<Vec<_>>>()?))
}

/// The pieces that `ints` and `floats` read.
pub(super) fn numerals(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c == ',' || c == ';').filter(|piece| !piece.is_empty())
}

/// Most pieces differ at once, and that is seen without a call.
#[inline(always)]
fn is_piece(own: Option<&[u8]>, piece: &[u8]) -> bool {
    own.is_some_and(|own| own.iter().zip(piece).all(|(a, b)| a == b))
}

impl Value {
    #[inline]
    pub fn starts_with(&self, start: &Value) -> bool {
        let [text, start] = [self, start].map(|own| own.as_str().as_bytes());
        is_piece(text.get(..start.len()), start)
    }

    #[inline]
    pub fn ends_with(&self, end: &Value) -> bool {
        let [text, end] = [self, end].map(|own| own.as_str().as_bytes());
        is_piece(text.len().checked_sub(end.len()).map(|before| &text[before..]), end)
    }

    /// How often a piece that isn't empty comes in a string, without overlapping.
    #[inline]
    pub fn occurrences(&self, piece: &Value) -> usize {
        match piece.as_str().as_bytes() {
            [byte] => self.as_str().bytes().filter(|own| own == byte).count(),
            _ => self.as_str().matches(piece.as_str()).count(),
        }
    }
}
