//! Answers as text, JSON and pictures. It returns strings and prints nothing.

mod art;
mod data;
mod figure;
mod formula;
mod html;
mod svg;
mod text;

pub use html::{Entry, frame, page, row, section};
pub use text::Style;

use dashu_int::IBig;
use dashu_ratio::RBig;
use std::fmt::{self, Display, Formatter};

/// A value with everything that showing it needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Bool(bool),
    Int(IBig),
    Ratio(Box<RBig>),
    Float(f64),
    Text(String),
    /// Shown without quotes, as an enum constant is.
    Name(String),
    Tuple(Vec<Shown>),
    List(Vec<Shown>),
    Set(Vec<Shown>),
    Map {
        entries: Vec<(Shown, Shown)>,
        /// Whether JSON has it as an object, and not as a list of pairs.
        plain_keys: bool,
    },
    Record(Vec<(String, Shown)>),
    /// With the record of its parts.
    Recurrence(Box<Shown>),
    Move(Box<Move>),
    Run(Box<Run>),
    Strategy(Box<Position>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub name: String,
    pub arguments: Vec<Shown>,
    pub chosen: Vec<(String, Shown)>,
}

/// Has one state more than it has moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub moves: Vec<Move>,
    pub states: Vec<Shown>,
    pub marks: Shown,
    pub score: IBig,
    pub is_scored: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    /// Who is to move, or without branches how play has ended.
    pub label: String,
    /// Whether it is the second player who is to move.
    pub second_moves: bool,
    pub state: Box<Shown>,
    pub branches: Vec<(Move, Position)>,
}

impl Shown {
    /// On one line, and where the language has a way to write it, in that way.
    pub fn inline(&self) -> String {
        self.to_string()
    }

    /// Like `inline`, but a string has no quotes.
    pub fn bare(&self) -> String {
        if let Shown::Text(text) = self { text.clone() } else { self.inline() }
    }

    pub fn is_picture(&self) -> bool {
        figure::Figure::of(self).is_some()
    }

    /// How many levels it has, which the stack of whoever walks it must allow for.
    pub fn depth(&self) -> usize {
        fn deepest<'a>(parts: impl IntoIterator<Item = &'a Shown>) -> usize {
            parts.into_iter().map(Shown::depth).fold(0, usize::max)
        }
        fn of_move(action: &Move) -> usize {
            deepest(action.arguments.iter().chain(action.chosen.iter().map(|(_, value)| value)))
        }
        fn of_position(position: &Position) -> usize {
            let branches = position.branches.iter().map(|(action, next)| of_move(action).max(of_position(next)));
            1 + branches.fold(position.state.depth(), usize::max)
        }
        1 + match self {
            Shown::Tuple(items) | Shown::List(items) | Shown::Set(items) => deepest(items),
            Shown::Map { entries, .. } => deepest(entries.iter().flat_map(|(key, value)| [key, value])),
            Shown::Record(parts) => deepest(parts.iter().map(|(_, part)| part)),
            Shown::Move(action) => of_move(action),
            Shown::Run(run) => {
                run.moves.iter().map(of_move).fold(deepest(run.states.iter().chain([&run.marks])), usize::max)
            }
            Shown::Strategy(position) => of_position(position),
            _ => 0,
        }
    }

    pub fn to_f64(&self) -> Option<f64> {
        match self {
            Shown::Int(number) => Some(number.to_f64().value()),
            Shown::Ratio(number) => Some(number.to_f64().value()),
            Shown::Float(number) => Some(*number),
            _ => None,
        }
    }
}

fn separated<T>(
    formatter: &mut Formatter,
    [open, close]: [&str; 2],
    items: &[T],
    write: impl Fn(&mut Formatter, &T) -> fmt::Result,
) -> fmt::Result {
    formatter.write_str(open)?;
    for (place, item) in items.iter().enumerate() {
        formatter.write_str(if place == 0 { "" } else { ", " })?;
        write(formatter, item)?;
    }
    formatter.write_str(close)
}

impl Display for Shown {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let plain = |f: &mut Formatter, item: &Shown| item.fmt(f);
        match self {
            Shown::Bool(truth) => write!(f, "{truth}"),
            Shown::Int(number) => write!(f, "{number}"),
            Shown::Ratio(number) => write!(f, "{number}"),
            Shown::Float(number) => write!(f, "{number:?}"),
            Shown::Text(text) => write!(f, "{}", serde_json::Value::from(text.as_str())),
            Shown::Name(name) => f.write_str(name),
            Shown::Tuple(parts) => separated(f, ["(", if parts.len() == 1 { ",)" } else { ")" }], parts, plain),
            Shown::List(items) => separated(f, ["[", "]"], items, plain),
            Shown::Set(items) => separated(f, ["{", "}"], items, plain),
            Shown::Map { entries, .. } => {
                separated(f, ["{", "}"], entries, |f, (key, value)| write!(f, "{key}: {value}"))
            }
            Shown::Record(fields) => separated(f, ["(", ")"], fields, |f, (name, value)| write!(f, "{name} = {value}")),
            Shown::Recurrence(parts) => f.write_str(&formula::formula(parts)),
            Shown::Move(action) => action.fmt(f),
            Shown::Run(run) => separated(f, ["[", "]"], &run.moves, |f, action| action.fmt(f)),
            Shown::Strategy(position) => position.fmt(f),
        }
    }
}

impl Display for Move {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let nameless = self.name == "step" && self.arguments.is_empty() && !self.chosen.is_empty();
        f.write_str(if nameless { "" } else { &self.name })?;
        if !self.arguments.is_empty() {
            separated(f, ["(", ")"], &self.arguments, |f, argument| argument.fmt(f))?;
        }
        separated(
            f,
            [if nameless || self.chosen.is_empty() { "" } else { " with " }, ""],
            &self.chosen,
            |f, (name, value)| write!(f, "{name} = {value}"),
        )
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.label)?;
        if self.branches.is_empty() {
            Ok(())
        } else {
            separated(f, [" {", "}"], &self.branches, |f, (action, next)| write!(f, "{action}: {next}"))
        }
    }
}
