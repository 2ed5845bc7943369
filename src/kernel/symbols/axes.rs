//! The box that holds a set of tuples, in which each tuple has a rank.

use crate::base::ranking::Ranking;
use crate::kernel::build::Range;
use crate::layout::Domain;
use crate::value::Value;
use std::rc::Rc;

/// The widest stretch of numbers that a set in native code may span.
pub const SET_BITS: u128 = 4096;

/// The range of each part. Ranks follow the tuples' sorted order, as in a key. The box of a set
/// that is known to be empty has no ranges.
#[derive(Clone, Default, PartialEq)]
pub struct Axes(Rc<[Range]>);

impl Axes {
    pub fn new(ranges: Rc<[Range]>) -> Option<Axes> {
        let size = ranges.iter().try_fold(1u128, |size, range| size.checked_mul(range.count()))?;
        (1..=SET_BITS).contains(&size).then_some(Axes(ranges))
    }

    pub fn of_domain(item: &Domain) -> Option<Axes> {
        let Domain::Tuple(parts) = item else { return None };
        let range =
            |part: &Domain| if let Domain::Range { low, high } = part { Some(Range::new(*low, *high)) } else { None };
        Axes::new(parts.iter().map(range).collect::<Option<_>>()?)
    }

    /// The least box that holds the members of all these sets.
    pub fn of_values(sets: &[Value]) -> Option<Axes> {
        let with_member = |axes: Axes, member: &Value| {
            let Value::Tuple(parts) = member else { return None };
            axes.hull(&Axes(parts.iter().map(|part| part.small().map(Range::only)).collect::<Option<_>>()?))
        };
        sets.iter().try_fold(Axes::default(), |axes, set| match set {
            Value::Set(members) => members.keys().try_fold(axes, with_member),
            _ => None,
        })
    }

    pub fn hull(&self, other: &Axes) -> Option<Axes> {
        match (&*self.0, &*other.0) {
            ([], _) => Some(other.clone()),
            (_, []) => Some(self.clone()),
            (a, b) => Axes::new(a.iter().zip(b).map(|(a, b)| a.hull(*b)).collect()),
        }
    }

    fn ranking(&self) -> Ranking {
        Ranking::new(self.0.iter().map(|range| range.count() as u64)).expect("internal error: a box is too large")
    }

    pub fn window(&self) -> Range {
        Range::below(if self.0.is_empty() { 0 } else { self.ranking().count() as usize })
    }

    pub fn rank(&self, parts: impl Iterator<Item = i64>) -> Option<i64> {
        let digit = |(range, part): (&Range, i64)| Range::only(part).within(*range).then(|| part.abs_diff(range.low));
        let digits: Vec<u64> = self.0.iter().zip(parts).map(digit).collect::<Option<_>>()?;
        (!self.0.is_empty()).then(|| self.ranking().rank(digits) as i64)
    }

    /// Each part's range, with how much one more of it adds to the rank.
    pub fn strides(&self) -> Vec<(Range, i64)> {
        self.0.iter().zip(self.ranking().strides()).map(|(range, stride)| (*range, stride as i64)).collect()
    }

    pub fn parts(&self, rank: i64) -> impl Iterator<Item = i64> {
        let digits: Vec<u64> = self.ranking().digits(rank as u64).collect();
        self.0.iter().zip(digits).map(|(range, digit)| range.low + digit as i64)
    }
}
