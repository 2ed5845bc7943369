//! How a string is held. A short one is two words, which are compared, cut and joined as numbers.

use super::Value;
use crate::base::usage::Technique;
use std::cell::{OnceCell, RefCell};
use std::cmp::Ordering;
use std::ops::Range;

/// The most bytes of a short string.
const SHORT: usize = 15;
/// In place of the length of any other.
const LONG: u8 = u8::MAX;
/// Outside ASCII, the byte offset of one character in this many is remembered.
const LANDMARK_SPACING: usize = 32;

/// A string that is indexed by character in constant time.
#[derive(Clone)]
pub struct Text {
    /// The first [`SHORT`] bytes, with zeros after the end, and then the length or [`LONG`].
    head: [u8; SHORT + 1],
    characters: usize,
    /// All of a long string, and nothing of a short one.
    long: String,
    /// The offsets of the characters at multiples of the spacing, as far as they have been needed.
    landmarks: OnceCell<Box<RefCell<Vec<usize>>>>,
}

/// A short string that has no place yet. Its bytes are whole characters, the first in the lowest bits.
#[derive(Clone, Copy)]
pub struct Short {
    bytes: u128,
    length: usize,
    characters: usize,
}

#[inline(always)]
fn low_bytes(bytes: u128, count: usize) -> u128 {
    bytes & ((1 << (8 * count)) - 1)
}

/// The bytes from `start` on, of a text that has at least sixteen.
#[inline(always)]
fn bytes_at(text: &[u8], start: usize) -> u128 {
    let first = start.min(text.len() - 16);
    let word = text[first..].first_chunk().expect("internal error: a long string is short");
    u128::from_le_bytes(*word).unbounded_shr(8 * (start - first) as u32)
}

impl Short {
    #[inline(always)]
    fn head(self) -> [u8; SHORT + 1] {
        (self.bytes | (self.length as u128) << (8 * SHORT)).to_le_bytes()
    }

    #[inline(always)]
    fn into_text(self) -> Text {
        Text { head: self.head(), characters: self.characters, long: String::new(), landmarks: OnceCell::new() }
    }

    /// Puts it in a slot. A short string there that nothing else shares gives up its room.
    #[inline(always)]
    pub fn put(self, slot: &mut Value) {
        match slot {
            Value::Str(old) if !old.is_shared() && old.is_short() => {
                let old = old.make_mut();
                old.head = self.head();
                old.characters = self.characters;
            }
            _ => {
                Technique::ShortStrings.note_on_thread();
                slot.assign(self.into());
            }
        }
    }
}

impl From<Short> for Value {
    #[inline(always)]
    fn from(short: Short) -> Value {
        Value::Str(short.into_text().into())
    }
}

impl Text {
    pub fn new(text: impl AsRef<str> + Into<String>) -> Text {
        let characters = text.as_ref().chars().count();
        Text::with_length(text, characters)
    }

    fn with_length(text: impl AsRef<str> + Into<String>, characters: usize) -> Text {
        let bytes = text.as_ref().as_bytes();
        if bytes.len() <= SHORT {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte));
            return Short { bytes: word, length: bytes.len(), characters }.into_text();
        }
        let head = (low_bytes(bytes_at(bytes, 0), SHORT) | u128::from(LONG) << (8 * SHORT)).to_le_bytes();
        Text { head, characters, long: text.into(), landmarks: OnceCell::new() }
    }

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.head[SHORT] != LONG
    }

    #[inline(always)]
    fn short(&self) -> Option<Short> {
        let bytes = low_bytes(u128::from_le_bytes(self.head), SHORT);
        self.is_short().then(|| Short { bytes, length: self.head[SHORT].into(), characters: self.characters })
    }

    /// Two words that no other string has, if it is short.
    #[inline(always)]
    pub fn code(&self) -> Option<u128> {
        self.is_short().then(|| u128::from_le_bytes(self.head))
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        match self.head.get(..self.head[SHORT].into()) {
            // SAFETY: a head with a length is made only of a `Short`, whose bytes are whole characters of strings.
            Some(bytes) => unsafe { str::from_utf8_unchecked(bytes) },
            None => &self.long,
        }
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.characters
    }

    #[inline(always)]
    fn is_ascii(&self) -> bool {
        self.characters == self.as_str().len()
    }

    /// The two joined, if that is short.
    #[inline(always)]
    pub fn short_sum(&self, other: &Text) -> Option<Short> {
        let (first, second) = (self.short()?, other.short()?);
        let length = first.length + second.length;
        (length <= SHORT && Technique::ShortStrings.is_on()).then(|| Short {
            bytes: first.bytes | second.bytes << (8 * first.length),
            length,
            characters: first.characters + second.characters,
        })
    }

    pub fn sum(&self, other: &Text) -> Value {
        let long = || Text::with_length([self.as_str(), other.as_str()].concat(), self.characters + other.characters);
        self.short_sum(other).map_or_else(|| Value::Str(long().into()), Value::from)
    }

    pub fn append(&mut self, other: &Text) {
        let characters = self.characters + other.characters;
        if self.is_short() {
            *self = Text::with_length([self.as_str(), other.as_str()].concat(), characters);
        } else {
            self.long.push_str(other.as_str());
            self.characters = characters;
        }
    }

    /// The characters in a range, if it fits, and they are few and of an ASCII string.
    #[inline(always)]
    pub fn short_slice(&self, Range { start, end }: Range<usize>) -> Option<Short> {
        let length = end.checked_sub(start).filter(|&length| length <= SHORT)?;
        if end > self.characters || !self.is_ascii() || !Technique::ShortStrings.is_on() {
            return None;
        }
        let rest = self.short().map_or_else(|| bytes_at(self.long.as_bytes(), start), |own| own.bytes >> (8 * start));
        Some(Short { bytes: low_bytes(rest, length), length, characters: length })
    }

    /// The range must fit.
    pub fn slice(&self, range: Range<usize>) -> Value {
        if let Some(short) = self.short_slice(range.clone()) {
            return short.into();
        }
        let text = &self.as_str()[self.offset(range.start)..self.offset(range.end)];
        Value::Str(Text::with_length(text, range.len()).into())
    }

    pub fn reversed(&self) -> Value {
        match self.short().filter(|_| self.is_ascii()) {
            Some(own) => {
                Short { bytes: own.bytes.swap_bytes().unbounded_shr(128 - 8 * own.length as u32), ..own }.into()
            }
            None => Value::text(self.as_str().chars().rev().collect::<String>()),
        }
    }

    #[inline]
    pub fn starts_with(&self, start: &Text) -> bool {
        let Some(start) = start.short() else { return self.as_str().starts_with(start.as_str()) };
        let is_long_enough = usize::from(self.head[SHORT]) >= start.length;
        is_long_enough && low_bytes(u128::from_le_bytes(self.head), start.length) == start.bytes
    }

    #[inline]
    pub fn ends_with(&self, end: &Text) -> bool {
        let Some((own, end)) = self.short().zip(end.short()) else { return self.as_str().ends_with(end.as_str()) };
        own.length.checked_sub(end.length).is_some_and(|before| own.bytes >> (8 * before) == end.bytes)
    }

    /// The byte offset of the character that comes `count` after the one at `offset`.
    fn advance(&self, offset: usize, count: usize) -> usize {
        let text = self.as_str();
        text[offset..].char_indices().nth(count).map_or(text.len(), |(further, _)| offset + further)
    }

    #[inline]
    fn offset(&self, place: usize) -> usize {
        if self.is_ascii() { place } else { self.offset_by_landmarks(place) }
    }

    fn offset_by_landmarks(&self, place: usize) -> usize {
        if place < LANDMARK_SPACING {
            return self.advance(0, place);
        }
        let landmarks = &mut *self.landmarks.get_or_init(|| Box::new(vec![0].into())).borrow_mut();
        while landmarks.len() <= place / LANDMARK_SPACING {
            landmarks.push(self.advance(landmarks[landmarks.len() - 1], LANDMARK_SPACING));
        }
        self.advance(landmarks[place / LANDMARK_SPACING], place % LANDMARK_SPACING)
    }

    #[inline]
    pub fn character(&self, place: usize) -> Option<char> {
        if self.is_ascii() {
            return self.as_str().as_bytes().get(place).map(|&byte| byte.into());
        }
        self.as_str()[self.offset(place.min(self.characters))..].chars().next()
    }

    #[inline(always)]
    pub fn equals(&self, other: &Text) -> bool {
        self.head == other.head && (self.is_short() || std::ptr::eq(self, other) || self.long == other.long)
    }

    /// Where two heads have the same bytes, the shorter string is the start of the other.
    #[inline]
    pub fn compare(&self, other: &Text) -> Ordering {
        let by_heads = u128::from_be_bytes(self.head).cmp(&u128::from_be_bytes(other.head));
        by_heads.then_with(|| self.long.cmp(&other.long))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn string() -> impl Strategy<Value = String> {
        prop_oneof!["[\0ab]{0,9}", "[\0a]{13,18}", "a{12,40}b?", "[añ€]{0,8}", "[añ]{30,80}"]
    }

    /// A value that is made in one way must be the same as one made in any other.
    fn is(value: &Value, expected: &str) -> bool {
        let fresh = Value::text(expected);
        value.as_str() == expected && value.length() == expected.chars().count() && *value == fresh
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_behaves_as_a_plain_string(a in string(), b in string(), ends: [usize; 2]) {
            let [first, second] = [&a, &b].map(|text| Text::new(text.as_str()));
            prop_assert_eq!((first.equals(&second), first.compare(&second)), (a == b, a.cmp(&b)));
            prop_assert_eq!((first.starts_with(&second), first.ends_with(&second)), (a.starts_with(&b), a.ends_with(&b)));
            prop_assert!(is(&first.reversed(), &a.chars().rev().collect::<String>()));
            let joined = format!("{a}{b}");
            prop_assert!(is(&first.sum(&second), &joined));

            let characters: Vec<char> = a.chars().collect();
            let [start, end] = ends.map(|end| end % (characters.len() + 1));
            prop_assert_eq!(first.character(start), characters.get(start).copied());
            let range = start.min(end)..start.max(end);
            let piece = first.slice(range.clone());
            prop_assert!(is(&piece, &characters[range].iter().collect::<String>()));
            let piece = Text::new(piece.as_str());
            prop_assert_eq!(first.starts_with(&piece), a.starts_with(piece.as_str()));
            prop_assert_eq!(first.ends_with(&piece), a.ends_with(piece.as_str()));

            let mut grown = first.clone();
            grown.append(&second);
            prop_assert!(is(&Value::Str(grown.into()), &joined));
        }
    }

    #[test]
    fn a_string_that_is_shared_is_not_overwritten() {
        let mut slot = Value::text("old");
        let other = slot.clone();
        let text = Text::new("a longer string than a short one");
        text.short_slice(2..8).unwrap().put(&mut slot);
        assert!(is(&slot, "longer") && is(&other, "old"));
        text.short_slice(29..32).unwrap().put(&mut slot);
        assert!(is(&slot, "one"));
    }
}
