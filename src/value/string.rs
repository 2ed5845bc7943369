//! Strings, in either of their forms: how they are made, cut and joined.

use super::{Items, Shared, SmallStr, Value};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ops::Range;

/// Outside ASCII, the byte offset of one character in this many is remembered.
const LANDMARK_SPACING: usize = 32;

/// A string that is no [`SmallStr`]. It is indexed by character in constant time.
#[derive(Clone)]
pub struct Text {
    /// Whole strings, one after another.
    bytes: SmallVec<[u8; 24]>,
    characters: usize,
    /// The offsets of the characters at multiples of the spacing, as far as they have been needed.
    landmarks: OnceCell<Box<RefCell<Vec<usize>>>>,
}

impl Text {
    #[inline]
    pub fn as_str(&self) -> &str {
        // SAFETY: see the field.
        unsafe { str::from_utf8_unchecked(&self.bytes) }
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.characters
    }

    #[inline]
    pub fn append(&mut self, other: &Value) {
        self.bytes.extend_from_slice(other.as_str().as_bytes());
        self.characters += other.length();
    }

    #[inline]
    fn offset(&self, place: usize) -> usize {
        if self.characters == self.bytes.len() { place } else { self.offset_by_landmarks(place) }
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

    /// The byte offset of the character that comes `count` after the one at `offset`.
    fn advance(&self, offset: usize, count: usize) -> usize {
        let text = self.as_str();
        text[offset..].char_indices().nth(count).map_or(text.len(), |(further, _)| offset + further)
    }
}

/// A string of which the number of characters is known.
#[inline(always)]
fn counted(text: Cow<str>, characters: usize) -> Value {
    let bytes = match text {
        _ if let Some(small) = SmallStr::of(text.as_bytes()) => return Value::SmallStr(small),
        Cow::Borrowed(text) => SmallVec::from_slice(text.as_bytes()),
        Cow::Owned(text) => SmallVec::from_vec(text.into_bytes()),
    };
    Value::Str(Text { bytes, characters, landmarks: OnceCell::new() }.into())
}

impl Value {
    pub fn text<'t>(text: impl Into<Cow<'t, str>>) -> Value {
        let text = text.into();
        let characters = text.chars().count();
        counted(text, characters)
    }

    #[inline]
    pub fn character(character: char) -> Value {
        match u8::try_from(character).ok().and_then(|code| SmallStr::of(&[code])) {
            Some(small) => Value::SmallStr(small),
            None => Value::text(&*character.encode_utf8(&mut [0; 4])),
        }
    }

    /// A string for each character, in a list with room for this many.
    pub fn characters(text: &str, room: usize) -> Items {
        let mut characters = Items::with_room(room);
        text.chars().for_each(|character| characters.push(Value::character(character)));
        characters
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Value::SmallStr(_) | Value::Str(_))
    }

    /// It is empty for any other value than a string.
    #[inline]
    pub fn as_str(&self) -> &str {
        match self {
            Value::SmallStr(text) => text.as_str(),
            Value::Str(text) => text.as_str(),
            _ => "",
        }
    }

    /// The characters of a string in a range, if that fits.
    #[inline(always)]
    pub fn substring(&self, range: Range<usize>) -> Option<Value> {
        match self {
            _ if range.start > range.end || range.end > self.length() => None,
            Value::SmallStr(text) => Some(Value::SmallStr(text.slice(range))),
            Value::Str(text) => {
                Some(counted(text.as_str()[text.offset(range.start)..text.offset(range.end)].into(), range.len()))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn character_at(&self, place: usize) -> Option<Value> {
        self.substring(place..place.checked_add(1)?)
    }

    /// Two strings as one.
    #[inline(always)]
    pub fn joined(&self, other: &Value) -> Value {
        match (self, other) {
            (Value::SmallStr(a), Value::SmallStr(b)) if let Some(both) = a.joined(*b) => Value::SmallStr(both),
            _ => joined_in_a_block(self, other),
        }
    }
}

fn joined_in_a_block(first: &Value, second: &Value) -> Value {
    let bytes = SmallVec::with_capacity(first.as_str().len() + second.as_str().len());
    let mut joined = Shared::new(Text { bytes, characters: 0, landmarks: OnceCell::new() });
    let text = joined.make_mut();
    text.append(first);
    text.append(second);
    Value::Str(joined)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn string() -> impl Strategy<Value = String> {
        prop_oneof!["[ab]{0,9}", "[\0a\x7f]{0,9}", "a{12,40}b?", "[añ€]{0,8}", "[añ]{30,80}"]
    }

    /// A value that is made in one way must be the same as one made in any other.
    fn is(value: &Value, expected: &str) -> bool {
        let fresh = Value::text(expected);
        let is_alike = *value == fresh && value.digest() == fresh.digest();
        is_alike && value.as_str() == expected && value.length() == expected.chars().count()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_behaves_as_a_plain_string(a in string(), b in string(), ends: [usize; 2]) {
            let [first, second] = [&a, &b].map(Value::text);
            prop_assert_eq!((first == second, first.cmp(&second)), (a == b, a.cmp(&b)));
            prop_assert_eq!((first.starts_with(&second), first.ends_with(&second)), (a.starts_with(&b), a.ends_with(&b)));
            let joined = format!("{a}{b}");
            prop_assert!(is(&first.joined(&second), &joined));

            let characters: Vec<char> = a.chars().collect();
            let [start, end] = ends.map(|end| end % (characters.len() + 2));
            prop_assert_eq!(first.character_at(start), characters.get(start).copied().map(Value::character));
            match characters.get(start..end) {
                Some(piece) => prop_assert!(is(&first.substring(start..end).unwrap(), &String::from_iter(piece))),
                None => prop_assert!(first.substring(start..end).is_none()),
            }
        }
    }
}
