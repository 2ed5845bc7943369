//! Parameters given as JSON or TOML.

use super::{Reader, from_argument};
use crate::base::diagnostic::{Outcome, abridge, bad_input};
use crate::ir::{Program, Type};
use crate::value::{Op, Value, apply};
use dashu_int::IBig;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;
use toml::de::{DeTable, DeValue};

type Object = Vec<(String, Json)>;

/// The entries of a JSON object or a TOML table, told apart by the first character.
pub fn data_file(text: &str) -> Outcome<Object> {
    if !text.trim_start().starts_with('{') {
        if serde_json::from_str::<Json>(text).is_ok() {
            return Err(bad_input("the data must be an object of parameters, such as {\"n\": 3}"));
        }
        let table = DeTable::parse(text).map_err(|error| {
            let line = error.span().map_or(1, |span| {
                text.as_bytes()[..span.start.min(text.len())].iter().filter(|&&byte| byte == b'\n').count() + 1
            });
            bad_input(format!("line {line}: this is not valid TOML: {}", error.message().trim()))
        })?;
        return Ok(toml_entries(table.get_ref()));
    }
    let entries: serde_json::Map<_, _> =
        serde_json::from_str(text).map_err(|error| bad_input(format!("this is not valid JSON: {error}")))?;
    refuse_repeated_names(text).map(|()| entries.into_iter().collect())
}

/// Numbers keep all their digits, for the parameter's type to read.
fn toml_entries(table: &DeTable) -> Object {
    fn convert(value: &DeValue) -> Json {
        let number = |text: String| text.trim_start_matches('+').parse().map_or(Json::String(text), Json::Number);
        match value {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Integer(whole) => number(
                IBig::from_str_radix(whole.as_str(), whole.radix())
                    .map_or(whole.to_string(), |whole| whole.to_string()),
            ),
            DeValue::Float(float) => number(float.as_str().to_owned()),
            DeValue::Boolean(truth) => (*truth).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Array(items) => items.iter().map(|item| convert(item.get_ref())).collect(),
            DeValue::Table(table) => toml_entries(table).into_iter().collect(),
        }
    }
    table.iter().map(|(name, value)| (name.get_ref().to_string(), convert(value.get_ref()))).collect()
}

/// In a parsed object, the last value of a name would win unseen.
pub fn refuse_repeated_names(json: &str) -> Outcome<()> {
    serde_json::from_str(json).map(|Distinct| ()).map_err(|error| bad_input(error.to_string()))
}

/// Any JSON whose objects repeat no name.
struct Distinct;

impl<'de> Deserialize<'de> for Distinct {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Distinct, D::Error> {
        deserializer.deserialize_any(Distinct)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<Distinct, E> {
            Ok(Distinct)
        }
    )*};
}

impl<'de> Visitor<'de> for Distinct {
    type Value = Distinct;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Distinct, A::Error> {
        while let Some(Distinct) = items.next_element()? {}
        Ok(Distinct)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Distinct, A::Error> {
        let mut names = hashbrown::HashSet::new();
        while let Some((name, Distinct)) = entries.next_entry::<String, _>()? {
            if let Some(name) = names.replace(name) {
                return Err(serde::de::Error::custom(format!("`{name}` is given twice")));
            }
        }
        Ok(Distinct)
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
