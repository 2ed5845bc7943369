//! A position's value from those of its successors.

use crate::contract::{Edges, Verdict};
use crate::engine::store::{Fan, Rule};
use std::marker::PhantomData;

/// What becomes of a position with no move and no verdict, in a game without scores.
#[derive(Clone, Copy, PartialEq)]
pub enum Stuck {
    Loses,
    IsAnError,
}

impl Stuck {
    /// The position's verdict once its moves are known, unless it is an error.
    #[inline(always)]
    pub fn verdict(self, fan: Fan) -> Option<Verdict> {
        match fan.verdict.mover().filter(|_| fan.targets.is_empty()) {
            None => Some(fan.verdict),
            Some(mover) => (self == Stuck::Loses).then_some(Verdict::Won(mover.other())),
        }
    }
}

/// What a move scores for its mover, which in a game without scores is nothing.
#[inline(always)]
pub fn gain(edges: &Edges, edge: usize) -> i64 {
    if edges.scores.is_empty() { 0 } else { edges.scores[edge] }
}

/// The width in which values are kept.
pub trait Code: Copy + Default + PartialEq + Into<i64> + TryFrom<i64> + Send + Sync {}

impl Code for i32 {}
impl Code for i64 {}

/// Without scores. A value is zero for a draw, and otherwise one more than the moves that are left when the winner
/// hurries and the loser delays, with the winner's sign.
pub struct Plies<T>(pub Stuck, pub PhantomData<T>);

impl<T: Code> Rule for Plies<T> {
    type Value = T;

    #[inline(always)]
    fn value(&self, fan: Fan, values: &[T]) -> Option<T> {
        // This puts a quick win first and a quick loss last, and undoes itself.
        let preference = |code: i64| code.signum() * (1 << 62) - code;
        let value = match self.0.verdict(fan)? {
            Verdict::Drawn => 0,
            Verdict::Won(winner) => winner.sign(),
            Verdict::ToMove(mover) => {
                let own = |(_, target): (usize, usize)| preference(mover.sign() * values[target].into());
                let best = preference(fan.successors().map(own).max()?);
                mover.sign() * (best + best.signum())
            }
        };
        T::try_from(value).ok()
    }
}

/// With scores: the lead that the first player is still to gain.
pub struct Lead<T>(pub PhantomData<T>);

impl<T: Code> Rule for Lead<T> {
    type Value = T;

    #[inline(always)]
    fn value(&self, fan: Fan, values: &[T]) -> Option<T> {
        // No value is the least number, so each has a negative.
        let sign = fan.chooser().sign();
        let own_lead =
            |(edge, target): (usize, usize)| i128::from(fan.scores[edge]) + i128::from(sign * values[target].into());
        // Where no move is left, no more is gained.
        let best = fan.successors().map(own_lead).max().unwrap_or_default();
        T::try_from(sign * i64::try_from(best).ok().filter(|&lead| lead != i64::MIN)?).ok()
    }
}
