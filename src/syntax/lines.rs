//! The pass before the grammar: decides which line breaks end a statement.
//!
//! Comments and continued line breaks become spaces of the same length, so positions hold. It also
//! reports what is clearest here: unbalanced brackets, open strings and foreign characters.

use super::slips;
use super::tokens::{leading_name, trailing_name, word_length};
use super::unseen::{PASTED, pasted_length};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::limits;
use crate::base::source::{Source, Span};

/// Stands for the `{` of a block where a set or a map could begin too.
const MARKED_BRACE: char = '\u{1}';

#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Bracket(char),
    Block,
    Quote,
    Hole,
}

struct Scanner<'a> {
    source: &'a Source,
    output: String,
    open: Vec<(Opening, usize)>,
    /// The last token calls for an operand, as an operator or a comma does.
    wants_operand: bool,
    /// Line breaks since the last token, as positions in `output`.
    breaks: Vec<usize>,
}

pub fn join(source: &Source) -> Outcome<String> {
    let mut scanner =
        Scanner { source, output: String::new(), open: Vec::new(), wants_operand: false, breaks: Vec::new() };
    while let Some(first) = scanner.rest().chars().next() {
        match scanner.open.last() {
            Some(&(Opening::Quote, start)) => scanner.string_piece(first, start)?,
            _ => scanner.token(first)?,
        }
    }
    match scanner.open.last() {
        Some(&(Opening::Quote, start)) => Err(scanner.open_string(start)),
        Some(&(_, start)) => Err(scanner.never_closed(start)),
        None => Ok(scanner.output),
    }
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text[self.output.len()..]
    }

    fn keep(&mut self, length: usize) {
        self.output.push_str(&self.rest()[..length]);
    }

    fn blank(&mut self, length: usize) {
        self.output.extend(std::iter::repeat_n(' ', length));
    }

    fn error(&self, start: usize, length: usize, message: impl Into<String>) -> Fault {
        let start = self.source.offset + start as u32;
        fault(message).at(Span { start, end: start + length as u32 })
    }

    fn never_closed(&self, start: usize) -> Fault {
        self.error(start, 1, format!("this `{}` is never closed", &self.source.text[start..=start]))
    }

    fn open_string(&self, start: usize) -> Fault {
        self.error(start, 1, "this string is never closed")
            .help("end it with `\"` on the same line; write a line break as `\\n`")
    }

    fn enter(&mut self, opening: Opening) -> Outcome<()> {
        if self.open.len() >= limits::NESTING {
            let message = format!("brackets are nested more than {} deep", limits::NESTING);
            return Err(self.error(self.output.len(), 1, message).help("name the inner parts with `let`"));
        }
        self.open.push((opening, self.output.len()));
        self.keep(1);
        Ok(())
    }

    /// Takes the next character or escape of the string that opens at `start`.
    fn string_piece(&mut self, first: char, start: usize) -> Outcome<()> {
        match first {
            '\n' => return Err(self.open_string(start)),
            '{' => {
                self.wants_operand = true;
                return self.enter(Opening::Hole);
            }
            '"' => {
                self.open.pop();
                self.wants_operand = false;
                self.keep(1);
            }
            '\\' => match self.rest().chars().nth(1) {
                Some('n' | 't' | '\\' | '"' | '{' | '}') => self.keep(2),
                _ => {
                    let error = self.error(self.output.len(), 2, "this is not an escape");
                    return Err(error.help("the escapes are `\\n`, `\\t`, `\\\\`, `\\\"`, `\\{` and `\\}`"));
                }
            },
            other => self.keep(other.len_utf8()),
        }
        Ok(())
    }

    fn token(&mut self, first: char) -> Outcome<()> {
        let rest = self.rest();
        match (first, self.open.last()) {
            ('\n' | '#', Some(&(Opening::Hole, start))) => {
                return Err(self.never_closed(start).help("write `\\{` for a brace inside a string"));
            }
            ('#', _) => self.blank(rest.find('\n').unwrap_or(rest.len())),
            ('\n', Some((Opening::Bracket(_), _))) => self.blank(1),
            ('\n', _) if self.wants_operand => self.blank(1),
            ('\n', _) => {
                self.breaks.push(self.output.len());
                self.keep(1);
            }
            _ if first.is_whitespace() => self.blank(first.len_utf8()),
            _ => {
                self.visible_token(first)?;
                self.breaks.clear();
            }
        }
        Ok(())
    }

    fn visible_token(&mut self, first: char) -> Outcome<()> {
        let rest = self.rest();
        let starts_line = !self.breaks.is_empty() || self.output.is_empty();
        let header = self.open.last().map_or("", |&(_, start)| &self.output[..start]);
        if let Some((length, message, help)) = slips::foreign_symbol(rest, header, starts_line, self.wants_operand) {
            return Err(self.error(self.output.len(), length, message).help(help));
        }
        let wanted_operand = std::mem::replace(&mut self.wants_operand, false);
        match first {
            '"' if rest.starts_with(PASTED) => {
                let unclosed =
                    || self.error(self.output.len(), 3, "this text is never closed").help("end it with `\"\"\"`");
                self.keep(pasted_length(rest).ok_or_else(unclosed)?);
            }
            '"' => self.enter(Opening::Quote)?,
            '{' if (wanted_operand || self.follows_keyword()) && begins_with_statement(&rest[1..]) => {
                self.enter(Opening::Block)?;
                self.output.pop();
                self.output.push(MARKED_BRACE);
            }
            '{' if !wanted_operand => {
                self.join_brace_to_header();
                self.enter(Opening::Block)?;
            }
            '(' | '[' | '{' => {
                self.wants_operand = true;
                self.enter(Opening::Bracket(first))?;
            }
            ')' | ']' | '}' => self.close(first)?,
            _ if first.is_ascii_punctuation() && first != '_' => {
                // A colon that ends a line is a Python header, whose error should point at it.
                self.wants_operand = !matches!(first, ';' | ':');
                self.keep(1);
            }
            _ => {
                let length = word_length(rest);
                let word = &rest[..length];
                if matches!(word, "else" | "and" | "or") || (word == "with" && starts_setting(&rest[length..])) {
                    self.continue_line();
                }
                self.wants_operand = matches!(word, "and" | "or" | "not" | "in");
                self.keep(length);
            }
        }
        Ok(())
    }

    /// Whether a value is expected here, though no operator says so.
    fn follows_keyword(&self) -> bool {
        let before = self.output.trim_end_matches(' ');
        let word = trailing_name(before);
        before.is_empty()
            || before.ends_with([':', MARKED_BRACE])
            || matches!(word, "return" | "score" | "mark" | "goal" | "when" | "test" | "require" | "turn")
    }

    fn continue_line(&mut self) {
        for position in std::mem::take(&mut self.breaks) {
            self.output.replace_range(position..=position, " ");
        }
    }

    /// A `{` alone on its line, as C programmers place it, belongs to the line above.
    fn join_brace_to_header(&mut self) {
        if self.rest()[1..].trim_start_matches([' ', '\t']).starts_with('\n') {
            self.continue_line();
        }
    }

    fn close(&mut self, closer: char) -> Outcome<()> {
        let here = self.output.len();
        match (self.open.pop(), closer) {
            (Some((Opening::Bracket('('), _)), ')')
            | (Some((Opening::Bracket('['), _)), ']')
            | (Some((Opening::Bracket('{') | Opening::Block | Opening::Hole, _)), '}') => self.keep(1),
            (Some((_, start)), _) => {
                let line = self.source.text[..here].matches('\n').count() + 1;
                return Err(self.never_closed(start).note(format!("a `{closer}` comes first, on line {line}")));
            }
            (None, _) => return Err(self.error(here, 1, format!("this `{closer}` closes nothing"))),
        }
        Ok(())
    }
}

/// Tells `with n = 3` from a variable that is called `with`.
fn starts_setting(after_with: &str) -> bool {
    after_with.trim_start_matches([' ', '\t']).starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Whether the text after a `{` can only be that of a block.
fn begins_with_statement(text: &str) -> bool {
    let mut lines = text.split('\n').map(str::trim_start);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    let word = leading_name(line);
    let rest = line[word.len()..].trim_start();
    let next_word = leading_name(rest);
    let is_assignment = |sign: &str| rest.strip_prefix(sign).is_some_and(|value| !value.starts_with('='));
    match word {
        "let" | "var" | "for" | "while" | "return" | "break" | "continue" => true,
        "choose" | "roll" | "require" | "score" | "mark" | "weigh"
            if !matches!(next_word, "" | "in" | "not" | "and" | "or" | "for") =>
        {
            true
        }
        "" => false,
        _ => ["=", "+=", "-=", "*=", "/=", "//=", "%=", "**=", "|=", "&=", "<<=", ">>="].into_iter().any(is_assignment),
    }
}
