//! Domains: the values that a field or a `memo` argument may take.

use crate::base::diagnostic::{Fault, Outcome, fault, limit};
use crate::base::limits;
use crate::base::ranking::Ranking;
use crate::value::{Items, Value};
use smallvec::SmallVec;

/// Bounds stay within this, so that differences of them fit in a word.
pub const LARGEST_BOUND: i64 = 1 << 62;

const NO_RANKS: &str = "internal error: a domain without a size has no ranks";

#[derive(Clone, PartialEq)]
pub enum Domain {
    /// Both ends are included. It is empty if `high` is below `low`.
    Range {
        low: i64,
        high: i64,
    },
    /// Any other values, in order, and the one that a field begins as if it may.
    Listed(Items, Option<Value>),
    List(Vec<Domain>),
    /// A list of the first few of these, which are all alike.
    UpTo(Vec<Domain>),
    Tuple(Vec<Domain>),
    /// The strings whose letters are one of these lists. Only a guess has it.
    Text(Box<Domain>),
    Subset(Box<Domain>),
    /// A subset of too many values to give each a bit.
    LargeSubset(Box<Domain>),
    /// The maps with just these keys, which are in order, and a domain for each.
    Keyed(Items, Vec<Domain>),
    /// The maps from some values of the first to values of the second.
    Entries(Box<[Domain; 2]>),
    AnyInt,
    /// Any value of some other type, with the type's empty value if it has one.
    Any(Option<Value>),
}

impl Domain {
    /// The numbers from `from` up to but without `to`.
    pub fn range(from: &Value, to: &Value) -> Outcome<Domain> {
        Ok(Domain::Range { low: bound(from)?, high: bound(to)? - 1 })
    }

    /// The items of a list or a set. Where they fill a range, or a box of pairs or the like, they are held as that.
    pub fn of_items(written: &[Value]) -> Domain {
        let items = Value::set(written.iter().cloned()).items();
        let range = |numbers: &mut dyn Iterator<Item = Value>| {
            let mut ends = (i64::MAX, i64::MIN);
            for number in numbers {
                let number = bound(&number).ok()?;
                ends = (ends.0.min(number), ends.1.max(number));
            }
            Some(Domain::Range { low: ends.0, high: ends.1 })
        };
        let hull = match items.first() {
            None => None,
            Some(first) if first.is_tuple() => (0..first.length())
                .map(|place| range(&mut items.iter().map(|item| item.parts()[place].clone())))
                .collect::<Option<_>>()
                .map(Domain::Tuple),
            Some(_) => range(&mut items.iter().cloned()),
        };
        let start = written.first().filter(|first| is_blank(first)).cloned();
        hull.filter(|hull| hull.size() == Some(items.len() as u64)).unwrap_or(Domain::Listed(items, start))
    }

    pub fn subsets_of(item: Domain) -> Outcome<Domain> {
        match item {
            _ if item.size().is_some_and(|size| size <= limits::STATE_PARTS as u64) => {
                Ok(Domain::Subset(Box::new(item)))
            }
            Domain::Range { .. } => Err(too_many_parts()),
            _ => Ok(Domain::LargeSubset(Box::new(item))),
        }
    }

    /// The number of values, if it is finite and fits.
    pub fn size(&self) -> Option<u64> {
        match self {
            Domain::Range { low, high } => Some(if high < low { 0 } else { high.abs_diff(*low) + 1 }),
            Domain::List(parts) | Domain::Tuple(parts) => ranking(parts).map(|ranking| ranking.count()),
            Domain::Listed(items, _) => Some(items.len() as u64),
            Domain::Subset(item) => 1u64.checked_shl(item.size()?.try_into().ok()?),
            _ => None,
        }
    }

    fn parts(&self) -> &[Domain] {
        match self {
            Domain::List(parts) | Domain::UpTo(parts) | Domain::Tuple(parts) | Domain::Keyed(_, parts) => parts,
            _ => &[],
        }
    }

    /// Whether a key holds only a name for some part of its values.
    pub fn is_interned(&self) -> bool {
        matches!(self, Domain::LargeSubset(_) | Domain::Entries(_) | Domain::Any(_))
            || self.parts().iter().any(Domain::is_interned)
    }

    /// The same, or whether some number in it takes a whole word.
    pub fn is_open(&self) -> bool {
        self.is_interned() || self.has_any_int()
    }

    fn has_any_int(&self) -> bool {
        matches!(self, Domain::AnyInt) || self.parts().iter().any(Domain::has_any_int)
    }

    /// As a value, for another thread. It leaves out what a field begins as.
    pub fn to_value(&self) -> Value {
        let all = |parts: &[Domain]| Value::list(parts.iter().map(Domain::to_value));
        let (tag, contents) = match self {
            Domain::Range { low, high } => (0, vec![Value::Int(*low), Value::Int(*high)]),
            Domain::Listed(items, _) => (1, vec![Value::List(items.clone())]),
            Domain::List(parts) => (2, vec![all(parts)]),
            Domain::UpTo(parts) => (3, vec![all(parts)]),
            Domain::Tuple(parts) => (4, vec![all(parts)]),
            Domain::Text(letters) => (5, vec![letters.to_value()]),
            Domain::Subset(item) => (6, vec![item.to_value()]),
            Domain::LargeSubset(item) => (7, vec![item.to_value()]),
            Domain::Keyed(keys, parts) => (8, vec![Value::List(keys.clone()), all(parts)]),
            Domain::Entries(entry) => (9, entry.iter().map(Domain::to_value).collect()),
            Domain::AnyInt => (10, Vec::new()),
            Domain::Any(_) => (11, Vec::new()),
        };
        Value::tuple(std::iter::once(Value::Int(tag)).chain(contents))
    }

    pub fn from_value(value: &Value) -> Option<Domain> {
        let all = |parts: &Value| parts.parts().iter().map(Domain::from_value).collect::<Option<Vec<_>>>();
        let boxed = |part: &Value| Domain::from_value(part).map(Box::new);
        let parts = value.parts();
        let (tag, contents) = parts.split_first()?;
        Some(match (tag.small()?, contents) {
            (0, [low, high]) => Domain::Range { low: low.small()?, high: high.small()? },
            (1, [items]) => Domain::Listed(items.items(), None),
            (2, [parts]) => Domain::List(all(parts)?),
            (3, [parts]) => Domain::UpTo(all(parts)?),
            (4, [parts]) => Domain::Tuple(all(parts)?),
            (5, [letters]) => Domain::Text(boxed(letters)?),
            (6, [item]) => Domain::Subset(boxed(item)?),
            (7, [item]) => Domain::LargeSubset(boxed(item)?),
            (8, [keys, parts]) => Domain::Keyed(keys.items(), all(parts)?),
            (9, [key, item]) => Domain::Entries(Box::new([Domain::from_value(key)?, Domain::from_value(item)?])),
            (10, []) => Domain::AnyInt,
            (11, []) => Domain::Any(None),
            _ => return None,
        })
    }

    /// Whether a greater value has a greater rank. That of a set doesn't.
    pub fn is_ranked_in_order(&self) -> bool {
        match self {
            Domain::List(parts) | Domain::Tuple(parts) => parts.iter().all(Domain::is_ranked_in_order),
            other => matches!(other, Domain::Range { .. } | Domain::Listed(..)),
        }
    }

    pub fn contains(&self, value: &Value) -> bool {
        match self {
            Domain::Range { .. } | Domain::Listed(..) => self.rank(value).is_some(),
            Domain::Keyed(keys, parts) => {
                value.items()[..] == keys[..] && entries(value).zip(parts).all(|((_, item), part)| part.contains(item))
            }
            Domain::Entries(entry) => {
                entries(value).all(|(key, item)| entry[0].contains(key) && entry[1].contains(item))
            }
            Domain::List(parts) | Domain::Tuple(parts) => {
                parts.len() == value.length()
                    && parts.iter().zip(&value.parts()).all(|(part, value)| part.contains(value))
            }
            Domain::UpTo(items) => {
                value.length() <= items.len()
                    && items.iter().zip(&value.parts()).all(|(item, value)| item.contains(value))
            }
            Domain::Subset(item) | Domain::LargeSubset(item) => {
                value.items().iter().all(|member| item.contains(member))
            }
            Domain::Text(letters) => letters.contains(&Value::List(value.items())),
            Domain::AnyInt | Domain::Any(_) => true,
        }
    }

    /// A value's number among the [`size`](Self::size) of them, or `None` if it is outside.
    #[inline]
    pub fn rank(&self, value: &Value) -> Option<u64> {
        match self {
            Domain::Range { low, high } => {
                value.small().filter(|number| (low..=high).contains(&number)).map(|number| number.abs_diff(*low))
            }
            Domain::Listed(items, _) => items.binary_search(value).ok().map(|place| place as u64),
            Domain::List(parts) | Domain::Tuple(parts) if parts.len() == value.length() => {
                let values = value.parts();
                let digits = parts.iter().zip(&values).map(|(part, value)| part.rank(value));
                Some(ranking(parts)?.rank(digits.collect::<Option<SmallVec<[u64; 4]>>>()?))
            }
            Domain::Subset(item) => {
                value.items().iter().try_fold(0, |rank, member| Some(rank | 1 << item.rank(member)?))
            }
            _ => None,
        }
    }

    /// The rank must be below the size.
    pub fn unrank(&self, rank: u64) -> Value {
        match self {
            Domain::Range { low, .. } => Value::Int(low.wrapping_add_unsigned(rank)),
            Domain::List(parts) | Domain::Tuple(parts) => {
                let ranking = ranking(parts).expect(NO_RANKS);
                self.assemble(parts.iter().zip(ranking.digits(rank)).map(|(part, digit)| part.unrank(digit)))
            }
            Domain::Subset(item) => Value::set((0..64).filter(|bit| rank >> bit & 1 == 1).map(|bit| item.unrank(bit))),
            Domain::Listed(items, _) => items[rank as usize].clone(),
            _ => panic!("{NO_RANKS}"),
        }
    }

    fn assemble(&self, parts: impl IntoIterator<Item = Value>) -> Value {
        match self {
            Domain::List(_) => Value::list(parts),
            Domain::Keyed(keys, _) => Value::map(keys.iter().cloned().zip(parts)),
            _ => Value::tuple(parts),
        }
    }

    /// Zero, false, empty or the first constant. A range that doesn't begin at 0 has no such value.
    pub fn default_value(&self) -> Option<Value> {
        self.least_where(|low| low == 0)
    }

    /// The same with every range's first number, for a field that is set before it is read.
    pub fn least_value(&self) -> Option<Value> {
        self.least_where(|_| true)
    }

    fn least_where(&self, will_do: fn(i64) -> bool) -> Option<Value> {
        match self {
            Domain::Range { low, .. } => will_do(*low).then_some(Value::Int(*low)),
            Domain::AnyInt => Some(Value::Int(0)),
            Domain::Listed(items, start) => start.clone().or_else(|| items.first().filter(|_| will_do(1)).cloned()),
            Domain::Entries(_) => Some(Value::map([])),
            Domain::List(parts) | Domain::Tuple(parts) | Domain::Keyed(_, parts) => {
                Some(self.assemble(parts.iter().map(|part| part.least_where(will_do)).collect::<Option<Vec<_>>>()?))
            }
            Domain::UpTo(_) => Some(Value::list([])),
            Domain::Subset(_) | Domain::LargeSubset(_) => Some(Value::set([])),
            Domain::Text(letters) => letters.least_where(will_do).map(|letters| text_of(&letters)),
            Domain::Any(empty) => empty.clone(),
        }
    }
}

/// Whether a field may begin as this unasked. As with a range, no number but 0 will do.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::SmallTuple(_) | Value::Tuple(_) => value.parts().iter().all(is_blank),
        Value::SmallStr(_) | Value::Str(_) => true,
        Value::List(_) | Value::SmallSet(_) | Value::Set(_) | Value::Map(_) => value.length() == 0,
        Value::Float(number) => *number == 0.0,
        number => !number.is_true(),
    }
}

/// The string with this list of letters.
pub fn text_of(letters: &Value) -> Value {
    Value::text(letters.parts().iter().map(Value::as_str).collect::<String>())
}

pub(super) fn entries(map: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let map = if let Value::Map(map) = map { Some(map) } else { None };
    map.into_iter().flat_map(|map| map.iter())
}

fn bound(value: &Value) -> Outcome<i64> {
    value.small().filter(|bound| bound.unsigned_abs() <= LARGEST_BOUND as u64).ok_or_else(|| {
        fault("a domain's bounds must lie within 2 ** 62 of zero").help("write `int` for a number of any size")
    })
}

pub fn too_many_parts() -> Fault {
    limit(format!("a state can have at most {} parts", limits::STATE_PARTS))
}

fn ranking(parts: &[Domain]) -> Option<Ranking> {
    Ranking::new(parts.iter().map(Domain::size).collect::<Option<SmallVec<[u64; 4]>>>()?)
}

impl std::fmt::Display for Domain {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let all = |parts: &[Domain]| parts.iter().map(Domain::to_string).collect::<Vec<_>>();
        match self {
            Domain::Range { low, high } => write!(formatter, "{low}..={high}"),
            Domain::List(parts) => match &all(parts)[..] {
                same @ [first, ..] if same.iter().all(|other| other == first) => {
                    write!(formatter, "[{first}; {}]", parts.len())
                }
                different => write!(formatter, "[{}]", different.join(", ")),
            },
            Domain::UpTo(items) => {
                write!(formatter, "[{}; ..={}]", items.first().unwrap_or(&Domain::Any(None)), items.len())
            }
            Domain::Tuple(parts) => write!(formatter, "({})", all(parts).join(", ")),
            Domain::Subset(item) | Domain::LargeSubset(item) => write!(formatter, "{{{item}}}"),
            Domain::Listed(items, _) => write!(formatter, "(one of {} listed values)", items.len()),
            Domain::Keyed(keys, parts) => {
                write!(formatter, "{{{} keys: {}}}", keys.len(), Domain::List(parts.clone()))
            }
            Domain::Entries(entry) => write!(formatter, "{{{}: {}}}", entry[0], entry[1]),
            Domain::Text(letters) => write!(formatter, "text of {letters}"),
            Domain::AnyInt => formatter.write_str("int"),
            Domain::Any(_) => formatter.write_str("any"),
        }
    }
}

impl std::fmt::Debug for Domain {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}
