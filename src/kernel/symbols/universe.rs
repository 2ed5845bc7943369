//! The values that a set in native code may have, each with a rank. Ranks follow the values' order, as in a key.

use crate::base::ranking::Ranking;
use crate::kernel::build::Range;
use crate::layout::Domain;
use crate::value::{Items, Parts, Value};
use std::rc::Rc;

/// The most values that a set in native code has bits for.
pub const SET_BITS: u128 = 4096;

#[derive(Clone, Default, PartialEq)]
pub enum Universe {
    /// That of a set which is known to be empty.
    #[default]
    Empty,
    /// Tuples of numbers, with the range of each part. A rank is worked out by arithmetic.
    Box(Rc<[Range]>),
    /// Any values, in order. A rank is looked up in a table.
    Listed(Items),
}

/// The parts of a tuple, or any other value by itself.
pub fn coordinates(member: &Value) -> Parts<'_> {
    if member.is_tuple() { member.parts() } else { Parts::Lent(std::slice::from_ref(member)) }
}

/// The least box that holds the members of all these sets, if they are numbers or tuples of them.
pub fn box_around(sets: &[Value]) -> Option<Vec<Range>> {
    let mut ranges = Vec::new();
    for set in sets {
        for (member, ()) in set.is_set().then(|| set.members())?.unordered() {
            let parts = coordinates(member);
            ranges.resize(parts.len(), Range::below(0));
            for (range, part) in ranges.iter_mut().zip(parts.iter()) {
                *range = range.hull(Range::only(part.small()?));
            }
        }
    }
    Some(ranges)
}

/// Each range of a box, with how much one more of it adds to a rank.
pub fn strides(ranges: &[Range]) -> Vec<(Range, i64)> {
    ranges.iter().zip(ranking(ranges).strides()).map(|(range, stride)| (*range, stride as i64)).collect()
}

fn ranking(ranges: &[Range]) -> Ranking {
    Ranking::new(ranges.iter().map(|range| range.count() as u64)).expect("internal error: a box is too large")
}

impl Universe {
    pub fn boxed(ranges: Vec<Range>) -> Option<Universe> {
        let size = ranges.iter().try_fold(1u128, |size, range| size.checked_mul(range.count()))?;
        (!ranges.is_empty() && (1..=SET_BITS).contains(&size)).then(|| Universe::Box(ranges.into()))
    }

    pub fn listed(values: impl IntoIterator<Item = Value>) -> Option<Universe> {
        let members = Value::set(values).items();
        match members.len() as u128 {
            0 => Some(Universe::Empty),
            count => (count <= SET_BITS).then_some(Universe::Listed(members)),
        }
    }

    /// With the same ranks.
    pub fn of_domain(item: &Domain) -> Option<Universe> {
        let range =
            |part: &Domain| if let Domain::Range { low, high } = part { Some(Range::new(*low, *high)) } else { None };
        if let Domain::Tuple(parts) = item
            && let Some(ranges) = parts.iter().map(range).collect()
        {
            return Universe::boxed(ranges);
        }
        let size = item.size().filter(|&size| item.is_ranked_in_order() && u128::from(size) <= SET_BITS)?;
        match item {
            Domain::Listed(items, _) if size > 0 => Some(Universe::Listed(items.clone())),
            _ => Universe::listed((0..size).map(|rank| item.unrank(rank))),
        }
    }

    pub fn of_numbers(window: Range) -> Option<Universe> {
        Universe::listed((window.low..=window.high).map(Value::Int))
    }

    /// One that holds the members of all these sets.
    pub fn of_values(sets: &[Value]) -> Option<Universe> {
        let all = sets.iter().map(|set| set.is_set().then(|| set.members()));
        let all: Vec<_> = all.collect::<Option<_>>()?;
        let mut members = all.iter().flat_map(|set| set.unordered()).map(|(member, ())| member).peekable();
        let in_box = members.peek().is_some_and(|first| first.is_tuple()).then(|| Universe::boxed(box_around(sets)?));
        in_box.flatten().or_else(|| {
            let mut distinct = hashbrown::HashSet::<_, ahash::RandomState>::default();
            let are_few = members.all(|member| !distinct.insert(member) || distinct.len() as u128 <= SET_BITS);
            Universe::listed(are_few.then_some(distinct)?.into_iter().cloned())
        })
    }

    /// The stretch that it spans, if it has only nearby numbers.
    pub fn numbers(&self) -> Option<Range> {
        let window = match self {
            Universe::Empty => Range::below(0),
            Universe::Box(_) => return None,
            Universe::Listed(members) => {
                members.iter().try_fold(Range::below(0), |window, own| Some(window.hull(Range::only(own.small()?))))?
            }
        };
        (window.count() <= SET_BITS).then_some(window)
    }

    pub fn hull(&self, other: &Universe) -> Option<Universe> {
        match (self, other) {
            (Universe::Empty, only) | (only, Universe::Empty) => Some(only.clone()),
            (Universe::Box(a), Universe::Box(b)) => {
                Universe::boxed(a.iter().zip(b.iter()).map(|(a, b)| a.hull(*b)).collect())
            }
            _ if self.includes(other) => Some(self.clone()),
            _ if other.includes(self) => Some(other.clone()),
            _ => Universe::listed(self.members().iter().chain(other.members().iter()).cloned()),
        }
    }

    pub fn includes(&self, other: &Universe) -> bool {
        self == other || other.members().iter().all(|member| self.rank(member).is_some())
    }

    pub fn window(&self) -> Range {
        Range::below(match self {
            Universe::Empty => 0,
            Universe::Box(ranges) => ranking(ranges).count() as usize,
            Universe::Listed(members) => members.len(),
        })
    }

    pub fn rank(&self, member: &Value) -> Option<i64> {
        match self {
            Universe::Empty => None,
            Universe::Box(ranges) => {
                let digit = |(range, part): (&Range, &Value)| {
                    part.small().filter(|&part| Range::only(part).within(*range)).map(|part| part.abs_diff(range.low))
                };
                let digits: Vec<u64> = ranges.iter().zip(&member.parts()).map(digit).collect::<Option<_>>()?;
                Some(ranking(ranges).rank(digits) as i64)
            }
            Universe::Listed(members) => members.binary_search(member).ok().map(|rank| rank as i64),
        }
    }

    /// In the order of their ranks.
    pub fn members(&self) -> Items {
        match self {
            Universe::Empty => Items::from_iter([]),
            Universe::Box(ranges) => {
                let ranking = ranking(ranges);
                let part = |(range, digit): (&Range, u64)| Value::Int(range.low + digit as i64);
                (0..ranking.count())
                    .map(|rank| Value::tuple(ranges.iter().zip(ranking.digits(rank)).map(part)))
                    .collect()
            }
            Universe::Listed(members) => members.clone(),
        }
    }
}
