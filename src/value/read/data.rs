//! Parameters given as JSON or TOML.

use super::{Reader, from_argument};
use crate::diagnostic::{Outcome, abridge, bad_input};
use crate::ir::{Op, Program, Type};
use crate::value::{Value, apply};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value as Json;

/// The entries of a JSON object or a TOML table, told apart by the first character.
pub fn data_file(text: &str) -> Outcome<Vec<(String, Json)>> {
    if !text.trim_start().starts_with('{') {
        if serde_json::from_str::<Json>(text).is_ok() {
            return Err(bad_input("the data must be an object of parameters, such as {\"n\": 3}"));
        }
        let table = text.parse::<toml::Table>().map_err(|error| {
            let line = error.span().map_or(1, |span| {
                text.as_bytes()[..span.start.min(text.len())].iter().filter(|&&byte| byte == b'\n').count() + 1
            });
            bad_input(format!("line {line}: this is not valid TOML: {}", error.message().trim()))
        })?;
        return table
            .into_iter()
            .map(|(name, value)| Ok((name, serde_json::to_value(value).map_err(|error| bad_input(error.to_string()))?)))
            .collect();
    }
    let mut parser = serde_json::Deserializer::from_str(text);
    let entries = parser.deserialize_map(Entries).and_then(|entries| parser.end().map(|()| entries));
    entries.map_err(|error| bad_input(format!("this is not valid JSON: {error}")))
}

/// Collects an object's entries and refuses a repeated name, which a plain map would let win unseen.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, Json)>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object of parameters")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = serde_json::Map::new();
        while let Some((name, value)) = map.next_entry::<String, Json>()? {
            if entries.insert(name.clone(), value).is_some() {
                return Err(serde::de::Error::custom(format!("`{name}` is given twice")));
            }
        }
        Ok(entries.into_iter().collect())
    }
}

pub fn from_json(program: &Program, ty: &Type, json: &Json) -> Outcome<Value> {
    let reader = Reader { program, from_file: false };
    let all =
        |ty: &Type, items: &[Json]| items.iter().map(|item| from_json(program, ty, item)).collect::<Outcome<Vec<_>>>();
    let map = |pairs: Vec<Value>| apply(Op::Map, &pairs).map_err(|error| bad_input(error.message));
    match (program.resolve(ty), json) {
        (Type::List(item) | Type::Set(item), Json::Array(items)) => Ok(reader.collection(ty, all(item, items)?)),
        (Type::Set(_), Json::Object(entries)) if entries.is_empty() => Ok(Value::set([])),
        (Type::Tuple(parts), Json::Array(items)) if parts.len() == items.len() => Ok(Value::tuple(
            parts.iter().zip(items).map(|(part, item)| from_json(program, part, item)).collect::<Outcome<Vec<_>>>()?,
        )),
        (Type::Record(names, parts), Json::Object(entries))
            if entries.len() == names.len() && names.iter().all(|name| entries.contains_key(name)) =>
        {
            let part = |(name, ty): (&String, &Type)| from_json(program, ty, &entries[name]);
            Ok(Value::tuple(names.iter().zip(parts.iter()).map(part).collect::<Outcome<Vec<_>>>()?))
        }
        (Type::Map(key, value), Json::Array(pairs)) => {
            map(all(&Type::tuple([Type::clone(key), Type::clone(value)]), pairs)?)
        }
        (Type::Map(key, value), Json::Object(entries)) => {
            let entry = |(name, item): (&String, &Json)| {
                Ok(Value::tuple([from_argument(program, key, name)?, from_json(program, value, item)?]))
            };
            map(entries.iter().map(entry).collect::<Outcome<_>>()?)
        }
        (Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Tuple(_), Json::String(text)) => reader.whole(ty, text),
        (_, Json::String(text)) => reader.scalar(ty, text, 1),
        (_, Json::Number(_) | Json::Bool(_)) => reader.scalar(ty, &json.to_string(), 1),
        _ => Err(bad_input(format!(
            "expected `{}`, but found {}",
            program.type_name(ty),
            abridge(&json.to_string(), 40)
        ))),
    }
}
