//! Reads a column of chances: which edges make up each action, and how likely each is.

use crate::contract::{Chance, PackedChance};
use crate::engine::store::number::Number;
use dashu_base::Gcd;
use dashu_ratio::RBig;
use std::collections::BTreeMap;
use std::ops::Range;

/// A stretch of a node's edges: one set of choices, with every way that its dice fall.
pub type Action = Range<usize>;

/// Whether a state may have more than one action.
#[derive(Clone, Copy, PartialEq)]
pub enum Choices {
    Allowed,
    Refused,
}

#[derive(Clone, Copy)]
pub struct Rolls<'a> {
    pub chances: &'a [PackedChance],
    pub long_chances: &'a [RBig],
}

impl<'a> Rolls<'a> {
    /// Those of the node that has these edges.
    #[inline]
    pub fn actions(self, mut edges: Range<usize>) -> impl Iterator<Item = Action> + use<'a> {
        let chances = self.chances;
        std::iter::from_fn(move || {
            let first = edges.next()?;
            if chances[first].unpack() == Chance::Certain {
                return Some(first..first + 1);
            }
            let is_outcome = |edge: &usize| !matches!(chances[*edge].unpack(), Chance::Certain | Chance::OpensRoll);
            edges.start += edges.clone().take_while(is_outcome).count();
            Some(first + 1..edges.start)
        })
    }

    #[inline]
    pub fn chance<N: Number>(self, edge: usize) -> N {
        match self.chances[edge].unpack() {
            Chance::Certain => N::whole(1),
            Chance::OpensRoll => N::default(),
            Chance::Fraction { numerator, denominator } => N::fraction(numerator, denominator),
            Chance::Long(number) => N::from_ratio(&self.long_chances[number]),
        }
    }

    /// The outcomes of an action, where those with the same `ending` and denominator are one. Each has one of its edges.
    pub fn merged<N: Number, K: Ord>(
        self,
        action: &Action,
        ending: impl Fn(usize) -> K,
    ) -> impl Iterator<Item = (usize, N)> {
        let mut others = Vec::new();
        let mut sums = BTreeMap::new();
        for edge in action.clone() {
            match self.chances[edge].unpack() {
                // Chances add up to one at most, so no sum passes its denominator.
                Chance::Fraction { numerator, denominator } => {
                    sums.entry((ending(edge), denominator)).or_insert((edge, 0)).1 += numerator
                }
                _ => others.push((edge, self.chance(edge))),
            }
        }
        sums.into_iter().map(|((_, denominator), (edge, sum))| (edge, N::fraction(sum, denominator))).chain(others)
    }

    /// Whether none of the action's chance is lost to a `require`.
    #[inline]
    pub fn is_complete(self, action: &Action) -> bool {
        self.short_loss(action).map_or_else(|| self.lost_chance::<RBig>(action).is_zero(), |(lost, _)| lost == 0)
    }

    pub fn lost_chance<N: Number>(self, action: &Action) -> N {
        match self.short_loss(action) {
            Some((lost, denominator)) => N::fraction(lost, denominator),
            None => N::from_ratio(&action.clone().fold(RBig::ONE, |rest, edge| rest - self.chance::<RBig>(edge))),
        }
    }

    /// The lost chance as a fraction, if it can be worked out in words.
    #[inline]
    fn short_loss(self, action: &Action) -> Option<(i64, i64)> {
        let mut rest = 1i64;
        let mut common = 1i64;
        for chance in &self.chances[action.clone()] {
            let (numerator, denominator) = match chance.unpack() {
                Chance::Certain => (1, 1),
                Chance::Fraction { numerator, denominator } => (numerator, denominator),
                Chance::OpensRoll | Chance::Long(_) => return None,
            };
            if denominator == common {
                rest -= numerator;
                continue;
            }
            if common % denominator != 0 {
                let missing = denominator / (common as u64).gcd(denominator as u64) as i64;
                common = common.checked_mul(missing)?;
                rest *= missing;
            }
            rest -= numerator * (common / denominator);
        }
        Some((rest, common))
    }
}
