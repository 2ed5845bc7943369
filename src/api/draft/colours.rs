//! The colour of each token, in a text that need not parse.

use crate::syntax::tokens::{TokenKind, tokens};
use std::ops::Range;

pub const KEYWORDS: &str = "and ask bool break choose continue draw else enum estimate false float fn for game goal if in int \
    let mark memo model move mover not opponent or param players prefer ratio require return roll score slow start state \
    step str stuck symmetry tally test true turn unknown use var weigh when while win with";

/// The bytes of each token that has a colour, and the name of that.
pub fn of(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let all = tokens(text);
    let colour = |place: usize| {
        let token = all[place];
        let is_member = place > 0 && all[place - 1].text == ".";
        let is_called = all.get(place + 1).is_some_and(|next| next.text == "(" && next.start == token.end());
        let name = match token.kind {
            TokenKind::Comment => "comment",
            TokenKind::Text => "string",
            TokenKind::Number => "number",
            TokenKind::Word if token.text.starts_with(char::is_uppercase) => "type",
            TokenKind::Word if is_called => "call",
            TokenKind::Word if !is_member && KEYWORDS.split_whitespace().any(|word| word == token.text) => "keyword",
            _ => return None,
        };
        Some((token.start..token.end(), name))
    };
    (0..all.len()).filter_map(colour).collect()
}
