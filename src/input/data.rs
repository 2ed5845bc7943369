//! From data to a value of a type.

use super::{Origin, Reader};
use crate::base::data::Data;
use crate::base::diagnostic::{Outcome, abridge, bad_input, plural};
use crate::ir::Type;
use crate::value::{Op, Value, apply};

impl Reader<'_> {
    pub fn data(self, ty: &Type, data: &Data) -> Outcome<Value> {
        self.watch.check()?;
        let reading = self.reading(Origin::Argument);
        let all = |ty: &Type, items: &[Data]| items.iter().map(|item| self.data(ty, item)).collect::<Outcome<Vec<_>>>();
        let map = |pairs: Outcome<Vec<Value>>| apply(Op::Map, &pairs?);
        match (self.program.resolve(ty), data) {
            (Type::List(item) | Type::Set(item), Data::List(items) | Data::Set(items)) => {
                reading.collection(ty, all(item, items)?)
            }
            (Type::List(item) | Type::Set(item), Data::Tuple(items)) if !items.is_empty() => {
                reading.collection(ty, all(item, items)?)
            }
            (Type::Set(_), Data::Record(entries)) if entries.is_empty() => Ok(Value::set([])),
            (Type::Tuple(parts), Data::List(items) | Data::Tuple(items)) if parts.len() == items.len() => {
                let parts = parts.iter().zip(items).map(|(part, item)| self.data(part, item));
                Ok(Value::tuple(parts.collect::<Outcome<Vec<_>>>()?))
            }
            (Type::Record(names, parts), Data::Record(entries))
                if entries.len() == names.len()
                    && let Some(items) = names.iter().map(|name| named(entries, name)).collect::<Option<Vec<_>>>() =>
            {
                let parts = parts.iter().zip(items).map(|(part, item)| self.data(part, item));
                Ok(Value::tuple(parts.collect::<Outcome<Vec<_>>>()?))
            }
            (Type::Map(key, value), Data::List(pairs)) => {
                map(all(&Type::tuple([Type::clone(key), Type::clone(value)]), pairs))
            }
            (Type::Map(key, value), Data::Map(entries)) => {
                let entry =
                    |(name, item): &(Data, Data)| Ok(Value::tuple([self.data(key, name)?, self.data(value, item)?]));
                map(entries.iter().map(entry).collect())
            }
            (Type::Map(key, value), Data::Record(entries)) => {
                let entry = |(name, item): &(String, Data)| {
                    Ok(Value::tuple([self.data(key, &Data::Text(name.clone()))?, self.data(value, item)?]))
                };
                map(entries.iter().map(entry).collect())
            }
            (Type::Str, Data::Text(text)) => Ok(Value::text(text)),
            // The parsers don't keep how an exponent was written.
            (Type::Str, Data::Name(number)) if number.contains(['e', 'E']) && number.parse::<f64>().is_ok() => {
                Err(bad_input(format!("expected `str`, but found the number {number}")).help("put it in quotes"))
            }
            (_, Data::Text(text)) => reading.whole(ty, text),
            (Type::Int | Type::Ratio, Data::Int(number)) => Ok(number.0.clone().into()),
            (_, other) => match word(other) {
                Some(word) => reading.scalar(ty, &word, 1),
                None => {
                    Err(bad_input(format!("expected `{}`, but found {}", self.program.type_name(ty), describe(other))))
                }
            },
        }
    }
}

fn named<'d>(entries: &'d [(String, Data)], name: &str) -> Option<&'d Data> {
    entries.iter().find(|(own, _)| own == name).map(|(_, item)| item)
}

/// How a plain value would be typed. A float is the shortest decimal that gives it, so 0.1 is 1/10.
fn word(data: &Data) -> Option<String> {
    Some(match data {
        Data::Bool(truth) => truth.to_string(),
        Data::Int(number) => number.to_string(),
        Data::Ratio(numerator, denominator) => format!("{numerator}/{denominator}"),
        Data::Float(number) => format!("{number:?}"),
        Data::Text(text) | Data::Name(text) => text.clone(),
        _ => return None,
    })
}

fn describe(data: &Data) -> String {
    match data {
        Data::Tuple(items) if items.is_empty() => "nothing".into(),
        Data::Tuple(items) | Data::List(items) | Data::Set(items) => plural(items.len(), "item"),
        Data::Record(entries) => {
            let names: Vec<&str> = entries.iter().map(|(name, _)| name.as_str()).collect();
            format!("an object with the names [{}]", abridge(&names.join(", "), 60))
        }
        _ => "a map".into(),
    }
}
