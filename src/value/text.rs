//! Strings, which are indexed by character.

use super::{Op, Value, allow_items, bad_index, parse, slice_bounds};
use crate::base::diagnostic::{Outcome, abridge, fault};

/// A string that knows its length, so that plain ASCII is indexed in constant time.
#[derive(Clone)]
pub struct Text {
    text: String,
    characters: usize,
}

impl Text {
    pub fn new(text: String) -> Text {
        Text { characters: text.chars().count(), text }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn length(&self) -> usize {
        self.characters
    }

    pub fn append(&mut self, other: &Text) {
        self.text.push_str(&other.text);
        self.characters += other.characters;
    }

    fn slice(&self, range: std::ops::Range<usize>) -> Value {
        if self.characters == self.text.len() {
            return Value::text(&self.text[range]);
        }
        Value::text(self.text.chars().skip(range.start).take(range.len()).collect::<String>())
    }
}

pub(super) fn apply(op: Op, operands: &[Value]) -> Option<Outcome<Value>> {
    match (op, operands) {
        (Op::Join, [pieces, separator @ ..]) => Some(join(pieces.parts(), separator.first().map_or("", Value::as_str))),
        (Op::Chr, [code]) => {
            let character = code.small().and_then(|code| char::from_u32(code.try_into().ok()?));
            Some(
                character.map(Value::text).ok_or_else(|| fault(format!("no character has the code {}", code.to_big()))),
            )
        }
        (_, [Value::Str(text), rest @ ..]) => apply_to(op, text, rest).transpose(),
        _ => None,
    }
}

fn apply_to(op: Op, whole: &Text, rest: &[Value]) -> Outcome<Option<Value>> {
    use Op::*;
    let text = whole.as_str();
    Ok(Some(match (op, rest) {
        (Index, [index]) => match index.position().filter(|&place| place < whole.length()) {
            Some(place) => whole.slice(place..place + 1),
            None => return Err(bad_index(index, whole.length(), "character")),
        },
        (Slice, [from, to @ ..]) => whole.slice(slice_bounds(from, to.first(), whole.length())?),
        (Contains, [piece]) => text.contains(piece.as_str()).into(),
        (IndexOf, [piece]) => {
            let start = text.find(piece.as_str()).ok_or_else(|| fault("the piece is not in the text"))?;
            text[..start].chars().count().into()
        }
        (Concat, [other]) => join(&[Value::text(text), other.clone()], "")?,
        (Repeat, [times]) => Value::text(text.repeat(super::collections::copies(times, text.len())?)),
        (Reversed, []) => Value::text(text.chars().rev().collect::<String>()),
        (Lines, []) => Value::list(text.lines().map(Value::text)),
        (Split, []) => Value::list(text.split_whitespace().map(Value::text)),
        (Split | Replace, [piece, ..]) if piece.length() == 0 => {
            return Err(fault("the text to look for is empty").help("`list(text)` gives the characters"));
        }
        (Split, [separator]) => Value::list(text.split(separator.as_str()).map(Value::text)),
        (Replace, [old, new]) => join(&text.split(old.as_str()).map(Value::text).collect::<Vec<_>>(), new.as_str())?,
        (Trim, []) => Value::text(text.trim()),
        (Upper, []) => Value::text(text.to_uppercase()),
        (Lower, []) => Value::text(text.to_lowercase()),
        (StartsWith, [start]) => text.starts_with(start.as_str()).into(),
        (EndsWith, [end]) => text.ends_with(end.as_str()).into(),
        (Ord, []) => match text.chars().next() {
            Some(character) if whole.length() == 1 => (character as usize).into(),
            _ => return Err(fault(format!("`ord` needs one character, not {:?}", abridge(text, 30)))),
        },
        (ParseInt, []) => number(text, parse::integer)?,
        (ParseRatio, []) => number(text, parse::ratio)?,
        (ParseFloat, []) => number(text, parse::float)?,
        (Ints, []) => numbers(text, parse::integer)?,
        (Floats, []) => numbers(text, parse::float)?,
        _ => return Ok(None),
    }))
}

fn join(pieces: &[Value], separator: &str) -> Outcome<Value> {
    allow_items(pieces.iter().map(|piece| (piece.as_str().len() + separator.len()) as u128).sum::<u128>())?;
    Ok(Value::text(pieces.iter().map(Value::as_str).collect::<Vec<_>>().join(separator)))
}

fn number(text: &str, parse: fn(&str) -> Result<Value, String>) -> Outcome<Value> {
    parse(text.trim()).map_err(fault)
}

/// Every piece must be a number: skipping the others would turn `1.5` into two numbers unseen.
fn numbers(text: &str, parse: fn(&str) -> Result<Value, String>) -> Outcome<Value> {
    let pieces = text.split(|c: char| c.is_whitespace() || c == ',' || c == ';').filter(|piece| !piece.is_empty());
    Ok(Value::list(pieces.map(|piece| number(piece, parse)).collect::<Outcome<Vec<_>>>()?))
}
