//! Whether rounding may have hidden a better way to play.
//!
//! Policy iteration in floats passes over a gain too small to tell from rounding. In a cycle that
//! gain can be had again and again, and may add up to most of the answer. So each near rival of the
//! policy is credited with the most that rounding could hide, and a second policy iteration seeks the
//! way to play that gathers the most credit. That is added to the error, if it is small.

use super::cycles::{Iteration, Tried, Trouble};
use super::linear::Eliminated;
use super::part::Policy;
use super::rolls::Action;
use super::worth::Objective;
use crate::engine::store::number::Number;
use crate::engine::store::tracked::TrackedFloat;

/// The part of a value's size that hidden gains may come to. An action that loses more is no rival.
const NEAR: f64 = 1e-9;

struct Rival {
    action: Action,
    credit: TrackedFloat,
}

impl Iteration<'_, TrackedFloat> {
    pub fn allow_for_rivals(&mut self, policy: &Policy) -> Result<(), Trouble> {
        let part = self.part;
        let rivals: Vec<Vec<Rival>> =
            (0..part.len()).map(|place| self.rivals(part.node(place), &policy[place])).collect();
        let mut trial = policy.clone();
        let mut credits = vec![TrackedFloat::default(); part.len()];
        let mut gains = credits.clone();
        let mut tried = Tried::default();
        while self.gather_more(&rivals, &gains, &mut trial, &mut credits) {
            tried.add::<TrackedFloat>(&trial)?;
            let chain = Eliminated::new(part.rows(&trial), self.watch)?.map_err(|_| Trouble::Rounding)?;
            gains = chain.values(credits.clone(), self.watch)?;
            let is_large = |(&node, &gain): (&u32, &TrackedFloat)| {
                self.odds.values[node as usize].is_some_and(|value| (gain + -value.part_of_size(NEAR)).is_positive())
            };
            if part.nodes.iter().zip(&gains).any(is_large) {
                return Err(Trouble::Rounding);
            }
        }
        for (&node, gain) in part.nodes.iter().zip(gains) {
            let value = &mut self.odds.values[node as usize];
            *value = value.map(|value| value.widened(gain));
        }
        Ok(())
    }

    /// Switches the trial to the rivals that gather more, and tells whether any do.
    fn gather_more(
        &self,
        rivals: &[Vec<Rival>],
        gains: &[TrackedFloat],
        trial: &mut Policy,
        credits: &mut [TrackedFloat],
    ) -> bool {
        let gathered = |action: &Action, credit: TrackedFloat| {
            let mut sum = credit;
            for edge in action.clone() {
                if let Some(target) = self.part.inner(edge) {
                    sum.add_product(&self.part.dice.chance(edge), &gains[target]);
                }
            }
            sum
        };
        let mut has_changed = false;
        for ((rivals, taken), credit) in rivals.iter().zip(trial).zip(credits) {
            let Some(taken) = taken else { continue };
            for rival in rivals {
                if gathered(&rival.action, rival.credit).exceeds(&gathered(taken, *credit)) {
                    *taken = rival.action.clone();
                    *credit = rival.credit;
                    has_changed = true;
                }
            }
        }
        has_changed
    }

    /// The actions that come near the one taken, and that lead somewhere. If there are any, that one is among them.
    fn rivals(&self, node: usize, taken: &Option<Action>) -> Vec<Rival> {
        let dice = self.part.dice;
        let (Some(taken), Some(value)) = (taken, self.odds.values[node]) else { return Vec::new() };
        let is_certain = self.odds.objective == Objective::Success && value.approximately() > 1.0 - NEAR;
        if is_certain && self.odds.wants_more(node) {
            return Vec::new();
        }
        let mut rivals = Vec::new();
        for action in dice.actions(node).filter(|action| action != taken && !dice.stays(node, action)) {
            let Some(worth) = self.odds.worth(node, &action) else { continue };
            let credit = worth.lead_at_most(self.odds.as_seen_from(node, value));
            if (credit + value.part_of_size(NEAR)).is_positive() {
                rivals.push(Rival { action, credit });
            }
        }
        if !rivals.is_empty() {
            rivals.push(Rival { action: taken.clone(), credit: TrackedFloat::default() });
        }
        rivals
    }
}
