//! JSON and TOML, as data. A number becomes a bare word with all its digits, for a type to read.

use crate::base::data::Data;
use crate::base::diagnostic::{Outcome, bad_input};
use crate::base::text::plain_character;
use crate::base::watch::Watch;
use dashu_int::IBig;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;
use std::borrow::Cow;
use toml::de::{DeTable, DeValue};

/// About what the parsers' trees take for each item.
const BYTES_FOR_JSON: usize = 128;
const BYTES_FOR_TOML: usize = 256;

type Object = Vec<(String, Data)>;

/// The entries of a JSON object or a TOML table, told apart by the first character.
pub fn data_file(text: &str, watch: &Watch) -> Outcome<Object> {
    let text = &*plain_between_strings(text);
    if text.trim().is_empty() {
        return Err(bad_input("it is empty").help("write `{}` to set no parameter"));
    }
    if text.trim_start().starts_with('{') || is_json(text) {
        return match json(text, watch)? {
            Data::Record(entries) => Ok(entries),
            _ => Err(bad_input("the data must be an object of parameters, such as {\"n\": 3}")),
        };
    }
    watch.charge_each(text.matches([',', '=']).count(), BYTES_FOR_TOML)?;
    let table = DeTable::parse(text).map_err(|error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        bad_input(format!(
            "line {}: this is not valid TOML: {}",
            before.matches('\n').count() + 1,
            error.message().trim()
        ))
    })?;
    Ok(of_table(table.get_ref()))
}

pub fn json_if_valid(text: &str, watch: &Watch) -> Outcome<Option<Data>> {
    let text = &*plain_between_strings(text);
    is_json(text).then(|| json(text, watch)).transpose()
}

/// Whether it is meant for JSON that lists strings, though it may be broken.
pub fn opens_list_of_strings(text: &str) -> bool {
    let opens = |line: &str| line.trim_start().starts_with('[');
    text.trim_start()
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().starts_with('"') && !rest.lines().any(opens))
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn json(text: &str, watch: &Watch) -> Outcome<Data> {
    watch.charge(text.matches(',').count().saturating_mul(BYTES_FOR_JSON).saturating_add(text.len()))?;
    let parsed = serde_json::from_str(text).map_err(|error| bad_input(format!("this is not valid JSON: {error}")))?;
    refuse_repeated_names(text).map(|()| of_json(parsed))
}

fn of_json(json: Json) -> Data {
    match json {
        Json::Null => Data::Tuple(Vec::new()),
        Json::Bool(truth) => Data::Bool(truth),
        Json::Number(number) => Data::Name(number.to_string()),
        Json::String(text) => Data::Text(text),
        Json::Array(items) => Data::List(items.into_iter().map(of_json).collect()),
        Json::Object(entries) => {
            Data::Record(entries.into_iter().map(|(name, value)| (name, of_json(value))).collect())
        }
    }
}

fn of_table(table: &DeTable) -> Object {
    table.iter().map(|(name, value)| (name.get_ref().to_string(), of_toml(value.get_ref()))).collect()
}

fn of_toml(value: &DeValue) -> Data {
    match value {
        DeValue::String(text) => Data::Text(text.to_string()),
        DeValue::Integer(whole) => Data::Name(
            IBig::from_str_radix(whole.as_str(), whole.radix()).map_or(whole.to_string(), |whole| whole.to_string()),
        ),
        DeValue::Float(float) => Data::Name(float.as_str().trim_start_matches('+').to_owned()),
        DeValue::Boolean(truth) => Data::Bool(*truth),
        DeValue::Datetime(time) => Data::Text(time.to_string()),
        DeValue::Array(items) => Data::List(items.iter().map(|item| of_toml(item.get_ref())).collect()),
        DeValue::Table(table) => Data::Record(of_table(table)),
    }
}

/// Replaces the unseen characters that pasting brings, which the parsers refuse, except in strings.
fn plain_between_strings(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| plain_character(character) == Some(character)) {
        return Cow::Borrowed(text);
    }
    let mut plain = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote));
        let length = match quote {
            Some(quote) => string_length(rest, quote),
            None if first == '#' => rest.find('\n').unwrap_or(rest.len()),
            None => first.len_utf8(),
        };
        if quote.is_some() || first == '#' {
            plain += &rest[..length];
        } else {
            plain.extend(plain_character(first));
        }
        rest = &rest[length..];
    }
    Cow::Owned(plain)
}

/// Of the string that `text` opens with, both quotes included.
fn string_length(text: &str, quote: &str) -> usize {
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((place, character)) = characters.next() {
        if text[place..].starts_with(quote) {
            return place + quote.len();
        }
        if character == '\\' && quote.starts_with('"') {
            characters.next();
        }
    }
    text.len()
}

/// In a parsed object, the last value of a name would win unseen.
fn refuse_repeated_names(json: &str) -> Outcome<()> {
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
