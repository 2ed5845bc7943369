//! A text as its words, symbols, strings and comments. Any text has them, however unfinished.

use super::unseen::{PASTED, pasted_length};

/// The longer come first.
const SYMBOLS: [&str; 22] = [
    "..=", "**=", "//=", "<<=", ">>=", "..", "**", "//", "<<", ">>", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=",
    "%=", "|=", "&=", "->",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Word,
    Number,
    /// A whole string, with its holes.
    Text,
    Symbol,
    Comment,
    LineBreak,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub fn is_word_part(character: char) -> bool {
    character == '_' || !(character.is_whitespace() || character.is_ascii_punctuation())
}

pub(super) fn word_length(text: &str) -> usize {
    text.find(|character| !is_word_part(character)).unwrap_or(text.len())
}

fn ends_name(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// The letters, digits and underscores that `text` begins with, which may be none.
pub(super) fn leading_name(text: &str) -> &str {
    text.split_once(ends_name).map_or(text, |(name, _)| name)
}

/// Those that it ends with.
pub(super) fn trailing_name(text: &str) -> &str {
    text.rsplit_once(ends_name).map_or(text, |(_, name)| name)
}

/// After a dot, digits are a tuple's part, and have no fraction.
fn number_length(text: &str, follows_dot: bool) -> usize {
    let mut length = word_length(text);
    let has_digit_after = |length: usize, signs: &[char]| {
        text[length..].strip_prefix(signs).is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    if !follows_dot && has_digit_after(length, &['.']) {
        length += 1 + word_length(&text[length + 1..]);
    }
    if !text.starts_with("0x") && text[..length].ends_with(['e', 'E']) && has_digit_after(length, &['+', '-']) {
        length += 1 + word_length(&text[length + 1..]);
    }
    length
}

/// One that is never closed ends with its line.
fn string_length(text: &str) -> usize {
    // For each string or brace that is open, whether it is a string.
    let mut open = Vec::new();
    let mut end = 0;
    while let Some(character) = text[end..].chars().next().filter(|&character| character != '\n') {
        let is_in_string = open.last() == Some(&true);
        let pasted = (!is_in_string && text[end..].starts_with(PASTED)).then(|| pasted_length(&text[end..])).flatten();
        end += pasted.unwrap_or(character.len_utf8());
        match character {
            _ if pasted.is_some() => {}
            '\\' if is_in_string => {
                end += text[end..].chars().next().filter(|&next| next != '\n').map_or(0, char::len_utf8)
            }
            '"' if is_in_string => _ = open.pop(),
            '"' => open.push(true),
            '{' => open.push(false),
            '}' if !is_in_string => _ = open.pop(),
            _ => {}
        }
        if open.is_empty() {
            break;
        }
    }
    end
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (kind, length) = match first {
            '\n' => (TokenKind::LineBreak, 1),
            _ if first.is_whitespace() => {
                start += first.len_utf8();
                continue;
            }
            '#' => (TokenKind::Comment, rest.find('\n').unwrap_or(rest.len())),
            '"' => (TokenKind::Text, string_length(rest)),
            '0'..='9' => (TokenKind::Number, number_length(rest, tokens.last().is_some_and(|last| last.text == "."))),
            _ if is_word_part(first) => (TokenKind::Word, word_length(rest)),
            _ => (
                TokenKind::Symbol,
                SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)).map_or(1, |symbol| symbol.len()),
            ),
        };
        tokens.push(Token { kind, text: &rest[..length], start });
        start += length;
    }
    tokens
}

/// The tokens that a text's meaning rests on: no comments, no blank lines, and a space only where one can matter, as
/// in `mark [x]` and `score -1`. A checkpoint knows its problem by these, so they are part of that format.
pub fn essence(text: &str) -> Vec<&str> {
    let mut kept = vec!["\n"];
    let mut previous: Option<Token> = None;
    for token in tokens(text).into_iter().filter(|token| token.kind != TokenKind::Comment) {
        let is_spaced =
            previous.is_some_and(|previous| previous.kind != TokenKind::LineBreak && previous.end() < token.start);
        let is_command = |word: &str| matches!(word, "choose" | "roll" | "require" | "score" | "mark");
        let space_matters = match kept[..] {
            [.., word] if is_command(word) => token.text == "[",
            [.., word, "-"] => is_command(word),
            _ => false,
        };
        kept.extend((is_spaced && space_matters).then_some(" "));
        if !(token.kind == TokenKind::LineBreak && kept.last() == Some(&"\n")) {
            kept.push(token.text);
        }
        previous = Some(token);
    }
    kept.pop_if(|last| *last == "\n");
    kept
}
