//! Domains: the values that a field or a `memo` argument may take.

use crate::base::diagnostic::{Fault, Outcome, fault, limit};
use crate::base::limits;
use crate::base::ranking::Ranking;
use crate::value::Value;
use smallvec::SmallVec;

/// Bounds stay within this, so that differences of them fit in a word.
pub const LARGEST_BOUND: i64 = 1 << 62;

const NO_RANKS: &str = "internal error: a domain without a size has no ranks";

#[derive(Clone)]
pub enum Domain {
    /// Both ends are included. It is empty if `high` is below `low`.
    Range {
        low: i64,
        high: i64,
    },
    List(Vec<Domain>),
    /// A list of the first few of these, which are all alike.
    UpTo(Vec<Domain>),
    Tuple(Vec<Domain>),
    Subset(Box<Domain>),
    /// A subset of too many values to give each a bit.
    LargeSubset(Box<Domain>),
    AnyInt,
    /// Any value of some other type, with the type's empty value if it has one.
    Any(Option<Value>),
}

impl Domain {
    /// The numbers from `from` up to but without `to`.
    pub fn range(from: &Value, to: &Value) -> Outcome<Domain> {
        Ok(Domain::Range { low: bound(from)?, high: bound(to)? - 1 })
    }

    /// The range that a list is.
    pub fn of_list(values: &[Value]) -> Outcome<Domain> {
        let low = values.first().map_or(Ok(0), bound)?;
        if !values.iter().zip(low..).all(|(value, expected)| value.small() == Some(expected)) {
            return Err(fault("a list used as a domain must be a range, such as `1..=9`"));
        }
        Ok(Domain::Range { low, high: low + values.len() as i64 - 1 })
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
            Domain::Subset(item) => 1u64.checked_shl(item.size()?.try_into().ok()?),
            Domain::UpTo(_) | Domain::LargeSubset(_) | Domain::AnyInt | Domain::Any(_) => None,
        }
    }

    pub fn contains(&self, value: &Value) -> bool {
        match self {
            Domain::Range { .. } => self.rank(value).is_some(),
            Domain::List(parts) | Domain::Tuple(parts) => {
                parts.len() == value.length()
                    && parts.iter().zip(value.parts()).all(|(part, value)| part.contains(value))
            }
            Domain::UpTo(items) => {
                value.length() <= items.len()
                    && items.iter().zip(value.parts()).all(|(item, value)| item.contains(value))
            }
            Domain::Subset(item) | Domain::LargeSubset(item) => {
                value.items().iter().all(|member| item.contains(member))
            }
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
            Domain::List(parts) | Domain::Tuple(parts) if parts.len() == value.length() => {
                let digits = parts.iter().zip(value.parts()).map(|(part, value)| part.rank(value));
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
            Domain::UpTo(_) | Domain::LargeSubset(_) | Domain::AnyInt | Domain::Any(_) => panic!("{NO_RANKS}"),
        }
    }

    fn assemble(&self, parts: impl IntoIterator<Item = Value>) -> Value {
        if matches!(self, Domain::List(_)) { Value::list(parts) } else { Value::tuple(parts) }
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
            Domain::List(parts) | Domain::Tuple(parts) => {
                Some(self.assemble(parts.iter().map(|part| part.least_where(will_do)).collect::<Option<Vec<_>>>()?))
            }
            Domain::UpTo(_) => Some(Value::list([])),
            Domain::Subset(_) | Domain::LargeSubset(_) => Some(Value::set([])),
            Domain::Any(empty) => empty.clone(),
        }
    }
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
