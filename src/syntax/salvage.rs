//! Parses what can be parsed of an unfinished file, for an editor.
//!
//! The file is cut into its items. A statement with a syntax error is blanked, which keeps every position, and its
//! item is parsed again.

use super::tokens::{Token, TokenKind, tokens};
use super::{parse_file, tree};
use crate::base::diagnostic::{Diagnostic, Fault};
use crate::base::source::{Source, Sources, Span};
use hashbrown::HashSet;
use std::ops::Range;

/// An item with more errors than this is left out.
const MOST_REPAIRS: usize = 12;
/// The words that begin an item and nothing else, and those that may also begin something within one.
const OUTER_WORDS: [&str; 9] = ["use", "param", "ask", "test", "slow", "memo", "enum", "model", "game"];
const INNER_WORDS: [&str; 3] = ["let", "fn", "require"];

#[derive(Default)]
pub struct Damage {
    pub errors: Vec<Fault>,
    /// The words that were blanked, any of which may have been a definition.
    lost_words: HashSet<String>,
    /// Where a line is missing, so that the rest may well seem wrong.
    doubtful: Vec<Span>,
    lacks_a_file: bool,
}

impl Damage {
    /// For a `use` that has failed.
    pub fn note_missing_file(&mut self, error: Fault) {
        self.errors.push(error);
        self.lacks_a_file = true;
    }

    /// Whether an error of the checker's may be only an effect of what was left out.
    pub fn explains(&self, error: &Diagnostic, sources: &Sources) -> bool {
        error.span.is_some_and(|span| {
            self.lost_words.contains(sources.text(span))
                || (self.lacks_a_file && error.message.ends_with("is not defined"))
                || self.doubtful.iter().any(|doubtful| (doubtful.start..doubtful.end).contains(&span.start))
        })
    }
}

fn depth_change(token: &Token) -> isize {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// Whether a line that ends with this token must go on.
fn wants_more(token: &Token) -> bool {
    (token.kind == TokenKind::Symbol && depth_change(token) >= 0) || matches!(token.text, "and" | "or" | "in" | "not")
}

fn is_code(token: &Token) -> bool {
    !matches!(token.kind, TokenKind::LineBreak | TokenKind::Comment)
}

/// Where each item starts, and whether some of those places could be within an item of a sound file.
fn item_starts(text: &str) -> (Vec<usize>, bool) {
    let all = tokens(text);
    let is_balanced = all.iter().map(depth_change).sum::<isize>() == 0;
    let mut starts = vec![0];
    let mut is_in_doubt = false;
    let mut depth = 0;
    let mut goes_on = false;
    for token in all.iter().filter(|token| is_code(token)) {
        let is_inner = INNER_WORDS.contains(&token.text);
        let may_begin = OUTER_WORDS.contains(&token.text) || (is_inner && (depth <= 0 || !is_balanced));
        if may_begin && text[..token.start].ends_with('\n') {
            starts.push(token.start);
            is_in_doubt |= is_balanced && (depth != 0 || (goes_on && !matches!(token.text, "let" | "fn")));
            depth = 0;
        }
        depth += depth_change(token);
        goes_on = wants_more(token);
    }
    (starts, is_in_doubt)
}

/// The items lack their descriptions.
pub fn salvage(source: &Source, damage: &mut Damage) -> tree::File {
    let (starts, is_in_doubt) = item_starts(&source.text);
    let error_of_whole = match is_in_doubt.then(|| parse_file(source)) {
        Some(Ok(file)) => return file,
        parsed => parsed.and_then(Result::err),
    };
    let errors_before = damage.errors.len();
    let ends = starts.iter().skip(1).copied().chain([source.text.len()]);
    let items = starts.iter().zip(ends).flat_map(|(&start, end)| salvage_item(source, start..end, damage)).collect();
    let seems_sound = damage.errors.len() == errors_before;
    damage.errors.extend(error_of_whole.filter(|_| seems_sound));
    tree::File { doc: String::new(), items }
}

fn salvage_item(source: &Source, bytes: Range<usize>, damage: &mut Damage) -> Vec<tree::Item> {
    let offset = source.offset + bytes.start as u32;
    let mut text = source.text[bytes.clone()].to_owned();
    for _ in 0..MOST_REPAIRS {
        let mut error = match parse_file(&source.piece(offset, &text)) {
            Ok(file) => return file.items,
            Err(error) => error,
        };
        let end = text.trim_end().len().min(bytes.len());
        let place = error.span.map_or(0, |span| span.start.saturating_sub(offset) as usize);
        if place >= end {
            error.span = Some(Span { start: offset + end as u32, end: offset + end as u32 });
        }
        // A note that names a line would count from the item's first.
        error.notes.retain(|note| !note.contains("on line"));
        damage.errors.push(error);
        let all = tokens(&text);
        let braces: isize = all.iter().filter(|token| matches!(token.text, "{" | "}")).map(depth_change).sum();
        if braces > 0 && text.get(place..).is_some_and(|rest| rest.starts_with('{')) {
            text += &"\n}".repeat(braces as usize);
            continue;
        }
        let statement = statement_at(&all, place.min(end.saturating_sub(1)));
        let Some(blanked) = statement.first().zip(statement.last()).map(|(first, last)| first.start..last.end()) else {
            break;
        };
        let doubtful = surroundings(&all, blanked.start, text.find('\n').unwrap_or(text.len()));
        damage
            .doubtful
            .push(Span { start: offset + doubtful.start as u32, end: offset + doubtful.end.min(bytes.len()) as u32 });
        damage.lost_words.extend(statement.iter().map(|token| token.text.to_owned()));
        let blank = |byte: u8| if byte == b'\n' { '\n' } else { ' ' };
        let blanks: String = text[blanked.clone()].bytes().map(blank).collect();
        text.replace_range(blanked, &blanks);
    }
    damage.lost_words.extend(tokens(&text).iter().map(|token| token.text.to_owned()));
    Vec::new()
}

/// The tokens of the statement that has this byte, with any block that it opens.
fn statement_at<'t, 'a>(all: &'t [Token<'a>], place: usize) -> &'t [Token<'a>] {
    let Some(culprit) = all.iter().rposition(|token| token.start <= place && is_code(token)) else { return &[] };
    // Going back, a statement begins after a block's brace, or after a line that asks for nothing more.
    let mut first = culprit;
    let mut depth = 0;
    while let Some(earlier) = all[..first].iter().rposition(is_code) {
        let token = &all[earlier];
        let is_within_brackets = || {
            all[..=earlier].iter().filter(|token| !matches!(token.text, "{" | "}")).map(depth_change).sum::<isize>() > 0
        };
        let ends_line = all[earlier..first].iter().any(|token| token.kind == TokenKind::LineBreak);
        if depth == 0 && ends_line && (token.text == "{" || !(wants_more(token) || is_within_brackets())) {
            break;
        }
        depth = (depth + depth_change(token)).min(0);
        first = earlier;
    }
    // Going on, it ends with the first line at which its brackets are closed, or before a brace that isn't its own.
    let line_end = all[culprit..]
        .iter()
        .position(|token| token.kind == TokenKind::LineBreak)
        .map_or(all.len(), |length| culprit + length);
    let mut open = Vec::new();
    for (place, token) in all.iter().enumerate().skip(first) {
        match (token.text, open.last()) {
            ("\n", None) if place >= line_end => return &all[first..place],
            ("(" | "[" | "{", _) => open.push(token.text),
            (")", Some(&"(")) | ("]", Some(&"[")) | ("}", Some(&"{")) => _ = open.pop(),
            ("}", None) if place > first => return &all[first..place],
            ("}", Some(_)) if place >= line_end => return &all[first..line_end],
            _ => {}
        }
    }
    &all[first..if open.is_empty() { all.len() } else { line_end }]
}

/// The block that has this byte. If that is a model's own, whose clauses stand alone, just the model's heading.
fn surroundings(all: &[Token], place: usize, heading_end: usize) -> Range<usize> {
    let is_model = all.first().is_some_and(|token| matches!(token.text, "model" | "game"));
    let mut open = Vec::new();
    for token in all {
        match token.text {
            "{" => open.push(token.start),
            "}" => match open.pop() {
                Some(_) if is_model && open.is_empty() => break,
                Some(start) if start < place && place <= token.start => return start..token.end(),
                _ => {}
            },
            _ => {}
        }
    }
    0..heading_end
}
