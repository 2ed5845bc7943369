//! Answers as data and as JSON. `docs/command-line.md` gives the form of each type.

use super::{Move, Position, Shown};
use crate::base::data::{Data, Integer};
use std::borrow::Cow;
use std::fmt::Write;

impl Shown {
    /// A recurrence, a move, a run or a strategy as a record, and any other value as it is.
    fn plain(&self) -> Cow<'_, Shown> {
        Cow::Owned(match self {
            Shown::Move(action) => action.as_record(),
            Shown::Strategy(position) => position.as_record(),
            Shown::Run(run) => record([
                ("moves", Shown::List(run.moves.iter().map(Move::as_record).collect())),
                ("states", Shown::List(run.states.clone())),
                ("marks", run.marks.clone()),
                ("score", Shown::Int(run.score.clone())),
            ]),
            Shown::Recurrence(parts) => return Cow::Borrowed(parts),
            other => return Cow::Borrowed(other),
        })
    }

    pub fn data(&self) -> Data {
        let all = |items: &[Shown]| items.iter().map(Shown::data).collect();
        match self {
            Shown::Bool(truth) => Data::Bool(*truth),
            Shown::Int(number) => Data::Int(Integer(number.clone())),
            Shown::Ratio(number) => {
                Data::Ratio(Integer(number.numerator().clone()), Integer(number.denominator().clone().into()))
            }
            Shown::Float(number) => Data::Float(*number),
            Shown::Text(text) => Data::Text(text.clone()),
            Shown::Name(name) => Data::Name(name.clone()),
            Shown::Tuple(parts) => Data::Tuple(all(parts)),
            Shown::List(items) => Data::List(all(items)),
            Shown::Set(items) => Data::Set(all(items)),
            Shown::Map { entries, .. } => {
                Data::Map(entries.iter().map(|(key, value)| (key.data(), value.data())).collect())
            }
            Shown::Record(parts) => {
                Data::Record(parts.iter().map(|(name, part)| (name.clone(), part.data())).collect())
            }
            Shown::Recurrence(_) | Shown::Move(_) | Shown::Run(_) | Shown::Strategy(_) => self.plain().data(),
        }
    }

    /// The text is written directly, as a tree of JSON would take many times the memory.
    pub fn json(&self) -> String {
        let mut json = String::new();
        self.write_json(&mut json);
        json
    }

    fn write_json(&self, json: &mut String) {
        match self {
            Shown::Bool(_) | Shown::Int(_) => _ = write!(json, "{self}"),
            Shown::Ratio(number) => _ = write!(json, "\"{}/{}\"", number.numerator(), number.denominator()),
            Shown::Float(number) => _ = write!(json, "{}", serde_json::Value::from(*number)),
            Shown::Text(text) | Shown::Name(text) => write_string(json, text),
            Shown::Tuple(items) | Shown::List(items) | Shown::Set(items) => {
                write_each(json, ['[', ']'], items, |json, item| item.write_json(json))
            }
            Shown::Map { entries, plain_keys: true } => {
                write_each(json, ['{', '}'], entries, |json, (key, value)| write_entry(json, &key.bare(), value))
            }
            Shown::Map { entries, .. } => write_each(json, ['[', ']'], entries, |json, (key, value)| {
                write_each(json, ['[', ']'], &[key, value], |json, half| half.write_json(json))
            }),
            Shown::Record(parts) => {
                write_each(json, ['{', '}'], parts, |json, (name, part)| write_entry(json, name, part))
            }
            Shown::Recurrence(_) | Shown::Move(_) | Shown::Run(_) | Shown::Strategy(_) => self.plain().write_json(json),
        }
    }
}

impl Move {
    fn as_record(&self) -> Shown {
        let pair = |(name, value): &(String, Shown)| Shown::Tuple(vec![Shown::Text(name.clone()), value.clone()]);
        record([
            ("name", Shown::Text(self.name.clone())),
            ("arguments", Shown::List(self.arguments.clone())),
            ("chosen", Shown::List(self.chosen.iter().map(pair).collect())),
        ])
    }
}

impl Position {
    fn as_record(&self) -> Shown {
        let branch =
            |(action, next): &(Move, Position)| record([("move", action.as_record()), ("next", next.as_record())]);
        record([
            (if self.branches.is_empty() { "result" } else { "mover" }, Shown::Name(self.label.clone())),
            ("state", Shown::clone(&self.state)),
            ("branches", Shown::List(self.branches.iter().map(branch).collect())),
        ])
    }
}

fn record<const N: usize>(parts: [(&str, Shown); N]) -> Shown {
    Shown::Record(parts.into_iter().map(|(name, part)| (name.to_owned(), part)).collect())
}

fn write_each<T>(json: &mut String, [open, close]: [char; 2], items: &[T], write: impl Fn(&mut String, &T)) {
    json.push(open);
    for (place, item) in items.iter().enumerate() {
        if place > 0 {
            json.push(',');
        }
        write(json, item);
    }
    json.push(close);
}

fn write_entry(json: &mut String, name: &str, value: &Shown) {
    write_string(json, name);
    json.push(':');
    value.write_json(json);
}

/// JSON itself lets the upper control characters stand, which a terminal may obey.
fn write_string(json: &mut String, text: &str) {
    for character in serde_json::Value::from(text).to_string().chars() {
        if character.is_control() {
            _ = write!(json, "\\u{:04x}", u32::from(character));
        } else {
            json.push(character);
        }
    }
}
