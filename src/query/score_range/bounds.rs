//! What can be said of a value without a state: the least and greatest of the numbers in it.

use crate::layout::Domain;
use crate::value::Value;

/// An end at this distance from zero stands for no bound at all.
const FAR: i128 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const ANY: Interval = Interval { low: -FAR, high: FAR };
    pub const NATURAL: Interval = Interval { low: 0, high: FAR };
    pub const BOOL: Interval = Interval { low: 0, high: 1 };

    pub fn new(low: i128, high: i128) -> Interval {
        Interval { low: low.clamp(-FAR, FAR - 1), high: high.clamp(1 - FAR, FAR) }
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Keeps only whether it may be negative and whether it may be positive.
    pub fn signs(self) -> Interval {
        Interval { low: if self.low < 0 { -FAR } else { 0 }, high: if self.high > 0 { FAR } else { 0 } }
    }

    pub fn add(self, other: Interval) -> Interval {
        let low = if self.low.min(other.low) == -FAR { -FAR } else { self.low + other.low };
        let high = if self.high.max(other.high) == FAR { FAR } else { self.high + other.high };
        Interval::new(low, high)
    }

    pub fn negate(self) -> Interval {
        Interval { low: -self.high, high: -self.low }
    }

    pub fn multiply(self, other: Interval) -> Interval {
        let [a, b, c, d] = [self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high];
        Interval::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    pub fn min(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.min(other.high) }
    }

    pub fn max(self, other: Interval) -> Interval {
        Interval { low: self.low.max(other.low), high: self.high.max(other.high) }
    }

    pub fn shifted(self, by: i128) -> Interval {
        self.add(Interval::new(by, by))
    }
}

#[derive(Clone, PartialEq)]
pub enum Bounds {
    /// No value at all, as for the items of an empty list.
    Nothing,
    /// Of a number. Of a string, the numbers that can be read from it.
    Number(Interval),
    Tuple(Vec<Bounds>),
    /// Of all the items of a list or a set.
    Items(Box<Bounds>),
    /// Of all the keys, and all the values, of a map.
    Entries(Box<[Bounds; 2]>),
    Unknown,
}

impl Bounds {
    pub fn items(item: Bounds) -> Bounds {
        Bounds::Items(Box::new(item))
    }

    pub fn of_all<'v>(values: impl IntoIterator<Item = &'v Value>) -> Bounds {
        values.into_iter().map(Bounds::of_value).fold(Bounds::Nothing, Bounds::join)
    }

    pub fn of_value(value: &Value) -> Bounds {
        match value {
            Value::Int(number) => Interval::new((*number).into(), (*number).into()).into(),
            Value::Big(_) | Value::Ratio(_) | Value::Float(_) if value.is_negative() => {
                Interval::NATURAL.negate().into()
            }
            Value::Big(_) | Value::Ratio(_) | Value::Float(_) => Interval::NATURAL.into(),
            _ if value.is_text() && !value.as_str().contains(['-', '−']) => Interval::NATURAL.into(),
            Value::SmallTuple(_) | Value::Tuple(_) => {
                Bounds::Tuple(value.parts().iter().map(Bounds::of_value).collect())
            }
            Value::List(items) => Bounds::items(Bounds::of_all(items.iter())),
            Value::SmallSet(_) | Value::Set(_) => Bounds::items(Bounds::of_all(value.members().keys())),
            Value::Map(map) if map.packed_entry(0).is_some() => {
                Bounds::Entries(Box::new([Bounds::Unknown, Bounds::of_all(map.values())]))
            }
            Value::Map(map) => Bounds::Entries(Box::new([Bounds::of_all(map.keys()), Bounds::of_all(map.values())])),
            Value::SmallStr(_) | Value::Str(_) | Value::Object(_) => Bounds::Unknown,
        }
    }

    pub fn of_domain(domain: &Domain) -> Bounds {
        match domain {
            Domain::Range { low, high } => Interval::new((*low).into(), (*high).into()).into(),
            Domain::Tuple(parts) => Bounds::Tuple(parts.iter().map(Bounds::of_domain).collect()),
            Domain::List(items) | Domain::UpTo(items) => {
                Bounds::items(items.iter().map(Bounds::of_domain).fold(Bounds::Nothing, Bounds::join))
            }
            Domain::Subset(item) | Domain::LargeSubset(item) => Bounds::items(Bounds::of_domain(item)),
            Domain::Listed(items, _) => Bounds::of_all(items.iter()),
            Domain::Text(_) | Domain::Keyed(..) | Domain::Entries(_) | Domain::AnyInt | Domain::Any(_) => {
                Bounds::Unknown
            }
        }
    }

    fn combine(self, other: Bounds, numbers: fn(Interval, Interval) -> Interval) -> Bounds {
        match (self, other) {
            (Bounds::Nothing, bounds) | (bounds, Bounds::Nothing) => bounds,
            (Bounds::Number(a), Bounds::Number(b)) => numbers(a, b).into(),
            (Bounds::Tuple(a), Bounds::Tuple(b)) if a.len() == b.len() => {
                Bounds::Tuple(a.into_iter().zip(b).map(|(a, b)| a.combine(b, numbers)).collect())
            }
            (Bounds::Items(a), Bounds::Items(b)) => Bounds::items(a.combine(*b, numbers)),
            (Bounds::Entries(a), Bounds::Entries(b)) => {
                let ([a_keys, a_values], [b_keys, b_values]) = (*a, *b);
                Bounds::Entries(Box::new([a_keys.combine(b_keys, numbers), a_values.combine(b_values, numbers)]))
            }
            _ => Bounds::Unknown,
        }
    }

    pub fn join(self, other: Bounds) -> Bounds {
        self.combine(other, Interval::hull)
    }

    /// Joins, and takes an end that has moved to zero or to no bound, so that a loop soon settles.
    pub fn widen(self, later: Bounds) -> Bounds {
        self.combine(later, |before, after| Interval {
            low: if after.low < before.low { after.signs().low } else { before.low },
            high: if after.high > before.high { after.signs().high } else { before.high },
        })
    }

    pub fn number(&self) -> Interval {
        if let Bounds::Number(interval) = self { *interval } else { Interval::ANY }
    }

    /// Of what `for` takes from it.
    pub fn item(&self) -> Bounds {
        match self {
            Bounds::Items(item) => Bounds::clone(item),
            Bounds::Entries(entries) => entries[0].clone(),
            // A piece of a string has no minus sign if the string has none.
            Bounds::Nothing | Bounds::Number(_) => self.clone(),
            Bounds::Tuple(_) | Bounds::Unknown => Bounds::Unknown,
        }
    }

    /// Of what an index or a key gives.
    pub fn element(&self) -> Bounds {
        if let Bounds::Entries(entries) = self { entries[1].clone() } else { self.item() }
    }

    pub fn part(&self, place: usize) -> Bounds {
        match self {
            Bounds::Tuple(parts) => parts.get(place).cloned().unwrap_or(Bounds::Unknown),
            other => other.item(),
        }
    }
}

impl From<Interval> for Bounds {
    fn from(interval: Interval) -> Bounds {
        Bounds::Number(interval)
    }
}
