//! A table of results, and the axes that number its cases.

use crate::base::ranking::Ranking;
use crate::base::sizes::saturating_usize;
use crate::ir::FunctionId;
use crate::kernel::build::Range;
use crate::layout::text_of;
use crate::value::{Items, Op, Value};
use hashbrown::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// What a table works out, by which it is found again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Recipe {
    Op(Op),
    Call(FunctionId),
    Named(&'static str),
}

/// A value that is compared by where it lives, so that finding a large table again is quick.
#[derive(Clone)]
pub struct Same(pub Value);

impl PartialEq for Same {
    fn eq(&self, other: &Same) -> bool {
        self.0.address() == other.0.address() && !matches!(self.0, Value::Object(_)) && self.0 == other.0
    }
}

impl Eq for Same {}

impl Hash for Same {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.address().unwrap_or_else(|| self.0.digest() as usize).hash(state);
    }
}

/// The values that an operand may have, in the order of its index.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Axis {
    Fixed(Same),
    Span(Range),
    Options(Same),
    Subsets(Range),
    /// Of the items of a list.
    SubsetsOf(Same),
    /// The strings with these lists of letters.
    Text(Box<Axis>),
    /// With whether they make a list, and not a tuple.
    Parts(Vec<Axis>, bool),
}

impl Axis {
    pub fn size(&self) -> usize {
        match self {
            Axis::Fixed(_) => 1,
            Axis::Span(range) => saturating_usize(range.count()),
            Axis::Options(options) => options.0.length(),
            Axis::Subsets(window) => 1usize.checked_shl(window.count() as u32).unwrap_or(usize::MAX),
            Axis::SubsetsOf(members) => 1usize.checked_shl(members.0.length() as u32).unwrap_or(usize::MAX),
            Axis::Text(letters) => letters.size(),
            Axis::Parts(parts, _) => {
                Axis::ranking(parts).map_or(usize::MAX, |ranking| saturating_usize(ranking.count()))
            }
        }
    }

    fn ranking(parts: &[Axis]) -> Option<Ranking> {
        Ranking::new(parts.iter().map(|part| part.size() as u64))
    }

    pub fn value(&self, index: usize) -> Value {
        match self {
            Axis::Fixed(value) => value.0.clone(),
            Axis::Span(range) => Value::Int(range.low + index as i64),
            Axis::Options(options) => options.0.parts()[index].clone(),
            Axis::Subsets(window) => Value::set(
                (0..window.count() as i64).filter(|bit| index >> bit & 1 == 1).map(|bit| Value::Int(window.low + bit)),
            ),
            Axis::SubsetsOf(members) => {
                let members = members.0.as_list().iter().enumerate();
                Value::set(members.filter(|(bit, _)| index >> bit & 1 == 1).map(|(_, member)| member.clone()))
            }
            Axis::Text(letters) => text_of(&letters.value(index)),
            Axis::Parts(parts, is_list) => {
                let ranking = Axis::ranking(parts).expect("internal error: an axis is too long for a table");
                let values =
                    parts.iter().zip(ranking.digits(index as u64)).map(|(part, digit)| part.value(digit as usize));
                if *is_list { Value::list(values) } else { Value::tuple(values) }
            }
        }
    }
}

pub struct Numbers {
    pub cells: Arc<[i64]>,
    pub range: Range,
}

impl From<Vec<i64>> for Numbers {
    fn from(cells: Vec<i64>) -> Numbers {
        Numbers {
            range: cells.iter().fold(Range::below(0), |range, &cell| range.hull(Range::only(cell))),
            cells: cells.into(),
        }
    }
}

pub enum Results {
    Numbers(Numbers),
    Values(Items),
    /// Each case's place among the different values.
    Few {
        places: Numbers,
        values: Items,
    },
    /// Every case is an error.
    None,
}

impl Results {
    /// The characters of a long text are a few strings over and over, and what is done to them next has
    /// only that many cases. Collections are not compared, which might take long.
    pub fn of(all: Vec<Value>) -> Results {
        if let Some(numbers) = all.iter().map(Value::small).collect::<Option<Vec<_>>>() {
            return Results::Numbers(numbers.into());
        }
        if all.iter().all(|value| value.is_text() || matches!(value, Value::Float(_))) {
            let mut values = Vec::new();
            let mut known: HashMap<&Value, i64, ahash::RandomState> = HashMap::default();
            let place = |value| {
                *known.entry(value).or_insert_with(|| {
                    values.push(Value::clone(value));
                    values.len() as i64 - 1
                })
            };
            let places: Vec<i64> = all.iter().map(place).collect();
            if 2 * values.len() <= all.len() {
                return Results::Few { places: places.into(), values: values.into_iter().collect() };
            }
        }
        Results::Values(all.into_iter().collect())
    }
}

pub struct Table {
    pub results: Results,
    /// Which cases have a result, if some don't.
    pub valid: Option<Numbers>,
    /// If some cases were too costly, the allowance that they were tried under.
    pub cut_short_at: Option<u64>,
}
