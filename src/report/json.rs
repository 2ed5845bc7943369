//! Answers as JSON. `docs/command-line.md` gives the form of each type.

use super::{Move, Position, Shown};
use serde_json::{Value as Json, json};

impl Shown {
    pub fn json(&self) -> Json {
        let all = |items: &[Shown]| items.iter().map(Shown::json).collect::<Json>();
        match self {
            Shown::Bool(truth) => json!(truth),
            Shown::Int(number) => number.to_string().parse().map_or(Json::Null, Json::Number),
            Shown::Ratio(number) => json!(format!("{}/{}", number.numerator(), number.denominator())),
            Shown::Float(number) => json!(number),
            Shown::Text(text) | Shown::Name(text) => json!(text),
            Shown::Tuple(items) | Shown::List(items) | Shown::Set(items) => all(items),
            Shown::Map { entries, plain_keys: true } => {
                Json::Object(entries.iter().map(|(key, value)| (key.bare(), value.json())).collect())
            }
            Shown::Map { entries, .. } => {
                entries.iter().map(|(key, value)| Json::Array(vec![key.json(), value.json()])).collect()
            }
            Shown::Record(fields) => {
                Json::Object(fields.iter().map(|(name, value)| (name.clone(), value.json())).collect())
            }
            Shown::Move(action) => action.json(),
            Shown::Run { moves, states, marks, score, .. } => object([
                ("moves", moves.iter().map(Move::json).collect()),
                ("states", all(states)),
                ("marks", marks.json()),
                ("score", Shown::Int(score.clone()).json()),
            ]),
            Shown::Strategy(position) => position.json(),
        }
    }
}

impl Move {
    fn json(&self) -> Json {
        let chosen = self.chosen.iter().map(|(name, value)| Json::Array(vec![json!(name), value.json()])).collect();
        object([
            ("name", json!(self.name)),
            ("arguments", self.arguments.iter().map(Shown::json).collect()),
            ("chosen", chosen),
        ])
    }
}

impl Position {
    fn json(&self) -> Json {
        let branches = self
            .branches
            .iter()
            .map(|(action, next)| object([("move", action.json()), ("next", next.json())]))
            .collect();
        object([
            (if self.branches.is_empty() { "result" } else { "mover" }, json!(self.label)),
            ("state", self.state.json()),
            ("branches", branches),
        ])
    }
}

fn object<const N: usize>(entries: [(&str, Json); N]) -> Json {
    Json::Object(entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
