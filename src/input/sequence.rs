//! Splits text into words and bracketed groups, whatever separates them.

use super::Reading;
use crate::base::diagnostic::{Outcome, abridge, plural};
use crate::base::limits;

#[derive(Clone)]
pub struct Node<'t> {
    pub line: usize,
    pub piece: Piece<'t>,
}

#[derive(Clone)]
pub enum Piece<'t> {
    Word { text: &'t str, before: Gap },
    Group(Vec<Node<'t>>),
    Colon,
}

/// What came between a word and the one before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    /// Nothing did, or the word was quoted.
    None,
    /// A comma with no space around it. It may be part of a number, as may the next two.
    TightComma,
    Space,
    UnbrokenSpace,
    Comma,
    Line,
    Semicolon,
    Blanks,
}

impl<'t> Node<'t> {
    pub fn children(&self) -> &[Node<'t>] {
        if let Piece::Group(nodes) = &self.piece { nodes } else { &[] }
    }

    pub fn is_group(&self) -> bool {
        matches!(self.piece, Piece::Group(_))
    }

    pub fn word(&self) -> &'t str {
        if let Piece::Word { text, .. } = &self.piece { text } else { "[...]" }
    }

    pub fn describe(&self) -> String {
        match &self.piece {
            Piece::Word { text, .. } => format!("`{}`", abridge(text, 30)),
            Piece::Group(nodes) => plural(nodes.len(), "item"),
            Piece::Colon => "`:`".into(),
        }
    }

    pub fn gap(&self) -> Gap {
        if let Piece::Word { before, .. } = self.piece { before } else { Gap::None }
    }
}

pub fn is_separator(character: char) -> bool {
    character.is_whitespace() || character == ',' || character == ';'
}

/// The quote that closes this one, if it is one.
pub fn closing_quote(opening: char) -> Option<char> {
    match opening {
        '"' | '\'' => Some(opening),
        '“' => Some('”'),
        '‘' => Some('’'),
        _ => None,
    }
}

/// A bracket that has not been closed yet, and the items before it.
struct Open<'t> {
    bracket: char,
    line: usize,
    outer: Vec<Node<'t>>,
}

impl Reading<'_> {
    /// The words and groups of `text`, which starts on `line`.
    pub(super) fn items(self, text: &str, mut line: usize) -> Outcome<Vec<Node<'_>>> {
        let mut open: Vec<Open> = Vec::new();
        let mut nodes: Vec<Node> = Vec::new();
        let mut rest = text;
        loop {
            self.watch.check()?;
            let (separators, after) = rest.split_at(rest.find(|c| !is_separator(c)).unwrap_or(rest.len()));
            let Some(first) = after.chars().next() else { break };
            line += separators.matches('\n').count();
            let before = gap(separators, nodes.is_empty())
                .ok_or_else(|| self.error(line, "an item is missing between two separators"))?;
            rest = &after[first.len_utf8()..];
            match first {
                '[' | '(' | '{' if open.len() >= limits::NESTING => {
                    return Err(self.error(line, "brackets are nested too deep"));
                }
                '[' | '(' | '{' => open.push(Open { bracket: first, line, outer: std::mem::take(&mut nodes) }),
                ']' | ')' | '}' => {
                    let closed =
                        open.pop().filter(|open| matches!((open.bracket, first), ('[', ']') | ('(', ')') | ('{', '}')));
                    let closed = closed.ok_or_else(|| self.error(line, format!("this `{first}` closes nothing")))?;
                    let group = Piece::Group(std::mem::replace(&mut nodes, closed.outer));
                    nodes.push(Node { line: closed.line, piece: group });
                }
                ':' => nodes.push(Node { line, piece: Piece::Colon }),
                _ if let Some(closer) = closing_quote(first) => {
                    let quoted = rest.split_once(closer).filter(|(text, _)| !text.contains('\n'));
                    let (text, after) = quoted.ok_or_else(|| self.error(line, "a quote is never closed"))?;
                    nodes.push(Node { line, piece: Piece::Word { text, before: Gap::None } });
                    rest = after;
                }
                _ => {
                    // A web address is one word.
                    let ends = |&(at, c): &(usize, char)| {
                        is_separator(c) || ("[](){}:".contains(c) && !after[at..].starts_with("://"))
                    };
                    let length = after.char_indices().find(ends).map_or(after.len(), |(at, _)| at);
                    nodes.push(Node { line, piece: Piece::Word { text: &after[..length], before } });
                    rest = &after[length..];
                }
            }
        }
        match open.pop() {
            Some(Open { bracket, line, .. }) => {
                Err(self.error(line, format!("this `{bracket}` is never closed; the text may be cut short")))
            }
            None => Ok(nodes),
        }
    }
}

/// What these separators amount to, or `None` if an item is missing among them.
fn gap(separators: &str, is_first: bool) -> Option<Gap> {
    let on_this_line = separators.rsplit_once('\n').map_or(separators, |(_, last)| last);
    let starts_row = is_first || on_this_line.len() < separators.len();
    if on_this_line.matches([',', ';']).count() > usize::from(!starts_row) {
        return None;
    }
    Some(match separators {
        _ if is_first => Gap::None,
        _ if starts_row => Gap::Line,
        "," => Gap::TightComma,
        " " => Gap::Space,
        "\u{A0}" | "\u{202F}" | "\u{2009}" => Gap::UnbrokenSpace,
        _ if separators.contains(',') => Gap::Comma,
        _ if separators.contains(';') => Gap::Semicolon,
        _ => Gap::Blanks,
    })
}

/// Turns each `key : value` into a group of two.
pub fn entries<'t>(mut nodes: &[Node<'t>]) -> Vec<Node<'t>> {
    let mut entries = Vec::new();
    loop {
        nodes = match nodes {
            [key, Node { piece: Piece::Colon, .. }, value, rest @ ..] => {
                entries.push(Node { line: key.line, piece: Piece::Group(vec![key.clone(), value.clone()]) });
                rest
            }
            [other, rest @ ..] => {
                entries.push(other.clone());
                rest
            }
            [] => return entries,
        };
    }
}
