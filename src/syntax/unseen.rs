//! Removes what editors and web pages add unseen, but never from inside a string.

use crate::base::text::{plain_character, with_plain_line_ends};

#[derive(Clone, Copy, PartialEq)]
enum Within {
    String,
    /// A hole of a string, or braces inside one.
    Braces,
    Comment,
}

pub const PASTED: &str = "\"\"\"";

/// Of the pasted text that `rest` begins with, quotes and all. It ends with the last three of a row of quotes.
pub fn pasted_length(rest: &str) -> Option<usize> {
    let end = PASTED.len() + rest[PASTED.len()..].find(PASTED)?;
    Some(rest.len() - rest[end..].trim_start_matches('"').len())
}

/// The text as the later passes and the messages see it.
pub fn normalize(text: &str) -> String {
    let text = with_plain_line_ends(text);
    if text.is_ascii() {
        return text;
    }
    let mut plain = String::with_capacity(text.len());
    let mut open = Vec::new();
    let mut characters = text.chars();
    while let Some(written) = characters.next() {
        let within = open.last().copied();
        let rest = &text[text.len() - characters.as_str().len() - written.len_utf8()..];
        if within.is_none_or(|within| within == Within::Braces)
            && let Some(length) = rest.starts_with(PASTED).then(|| pasted_length(rest)).flatten()
        {
            plain.push_str(&rest[..length]);
            characters = rest[length..].chars();
            continue;
        }
        let kept = if within == Some(Within::String) { Some(written) } else { plain_character(written) };
        let Some(character) = kept else { continue };
        plain.push(character);
        match (within, character) {
            // No string or comment goes on past its line.
            (_, '\n') => open.clear(),
            (Some(Within::Comment), _) => {}
            (Some(Within::String), '\\') => plain.extend(characters.next()),
            (Some(Within::String), '"') | (Some(Within::Braces), '}') => _ = open.pop(),
            (Some(_), '{') => open.push(Within::Braces),
            (Some(Within::String), _) => {}
            (_, '"') => open.push(Within::String),
            (_, '#') => open.push(Within::Comment),
            _ => {}
        }
    }
    plain
}
