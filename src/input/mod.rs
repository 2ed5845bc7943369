//! Reads a parameter's value from text or data, as people and their programs write it.
//!
//! The parameter's type guides the reading. What could mean two things is refused with the cause.
//! The text of a string is never changed.

mod ambiguity;
mod data;
mod formats;
mod sequence;
mod table;
mod values;

pub use formats::data_file;

use crate::base::diagnostic::{Fault, Outcome, bad_input};
use crate::base::text::{plain_character, with_plain_line_ends};
use crate::base::watch::Watch;
use crate::ir::{Program, Type};
use crate::value::{Cost, Value};
use sequence::{Node, Piece};
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub program: &'a Program,
    pub watch: &'a Watch,
}

/// A reader at work on one text.
#[derive(Clone, Copy)]
struct Reading<'a> {
    program: &'a Program,
    watch: &'a Watch,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Argument,
    File,
}

impl<'a> Reader<'a> {
    fn reading(self, origin: Origin) -> Reading<'a> {
        Reading { program: self.program, watch: self.watch, origin }
    }

    /// Reads a value typed on a command line.
    pub fn argument(self, ty: &Type, text: &str) -> Outcome<Value> {
        let text = with_plain_line_ends(text);
        match self.program.resolve(ty) {
            Type::Str => Ok(Value::text(serde_json::from_str::<String>(&text).unwrap_or(text))),
            _ => self.reading(Origin::Argument).whole(ty, &text),
        }
    }

    /// Reads a value that fills a file: a `str` takes it whole, and a list of strings or rows a line each.
    pub fn file(self, ty: &Type, text: &str) -> Outcome<Value> {
        match self.program.resolve(ty) {
            Type::Str => self.watch.charge(text.len()).map(|()| Value::text(text)),
            _ => self.reading(Origin::File).whole(ty, text),
        }
    }
}

impl Reading<'_> {
    fn whole(self, ty: &Type, text: &str) -> Outcome<Value> {
        let text = &*self.without_invisibles(ty, text);
        let item = match self.program.resolve(ty) {
            Type::List(item) | Type::Set(item) => Some(self.program.resolve(item)),
            _ => None,
        };
        let by_line = self.origin == Origin::File || text.trim().contains('\n');
        let is_bracketed = text.trim_start().starts_with(['[', '{']);
        match item {
            // Lines may open with a bracket too.
            Some(Type::Str) if by_line && is_bracketed => match self.bracketed(ty, text) {
                Err(_) if !formats::opens_list_of_strings(text) => self.lines(ty, text),
                read => read,
            },
            Some(Type::Str) if by_line => self.lines(ty, text),
            _ if is_bracketed => self.bracketed(ty, text),
            Some(row @ (Type::List(_) | Type::Set(_) | Type::Tuple(_))) if !text.trim_start().starts_with('(') => {
                self.table(ty, row, text)
            }
            _ => self.loose(ty, text),
        }
    }

    /// Where there is no string to keep whole, what can't be seen goes. Unbroken spaces stay, as
    /// they may be separators of thousands.
    fn without_invisibles<'t>(self, ty: &Type, text: &'t str) -> Cow<'t, str> {
        if text.is_ascii() || self.program.type_contains(ty, &mut |part| *part == Type::Str) {
            return Cow::Borrowed(text);
        }
        let visible = |character| plain_character(character).map(|plain| if plain == ' ' { character } else { plain });
        text.chars().filter_map(visible).collect()
    }

    fn bracketed(self, ty: &Type, text: &str) -> Outcome<Value> {
        match formats::json_if_valid(text, self.watch)? {
            Some(data) => Reader { program: self.program, watch: self.watch }.data(ty, &data),
            None => self.loose(ty, text),
        }
    }

    /// Items with any separators, and with or without brackets around them all.
    fn loose(self, ty: &Type, text: &str) -> Outcome<Value> {
        let nodes = self.items(text, 1)?;
        let is_group = |ty: &Type| matches!(self.program.resolve(ty), Type::List(_) | Type::Set(_) | Type::Tuple(_));
        let holds_groups = match self.program.resolve(ty) {
            Type::List(item) | Type::Set(item) => is_group(item),
            Type::Map(..) | Type::Tuple(_) => false,
            _ => return self.scalar(ty, if let [only] = &nodes[..] { only.word() } else { text.trim() }, 1),
        };
        match &nodes[..] {
            [only @ Node { piece: Piece::Group(inner), .. }] if !holds_groups || inner.iter().all(Node::is_group) => {
                self.value(ty, only)
            }
            _ => self.value(ty, &Node { line: 1, piece: Piece::Group(nodes) }),
        }
    }

    /// Blank lines at either end are left out. So are blanks at the end of a line, unless they pad
    /// the lines to one length, as in a picture.
    fn lines(self, ty: &Type, text: &str) -> Outcome<Value> {
        self.watch.charge(Cost::of_pieces(text.lines().count(), text.len()).bytes)?;
        let mut lines: Vec<&str> = text.lines().skip_while(|line| line.trim().is_empty()).collect();
        while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
        let are_even = |trim: fn(&str) -> &str| {
            lines.windows(2).all(|pair| trim(pair[0]).chars().count() == trim(pair[1]).chars().count())
        };
        let is_padded = are_even(|line| line) && !are_even(str::trim_end);
        self.collection(
            ty,
            lines.iter().map(|line| Value::text(if is_padded { line } else { line.trim_end() })).collect(),
        )
    }

    fn error(self, line: usize, message: impl std::fmt::Display) -> Fault {
        bad_input(if self.origin == Origin::File || line > 1 {
            format!("line {line}: {message}")
        } else {
            message.to_string()
        })
    }

    fn collection(self, ty: &Type, items: Vec<Value>) -> Outcome<Value> {
        self.watch.check()?;
        Ok(if matches!(self.program.resolve(ty), Type::Set(_)) { Value::set(items) } else { Value::list(items) })
    }
}
