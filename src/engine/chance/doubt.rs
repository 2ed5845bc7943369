//! Whether rounding may have hidden a better way to play.
//!
//! Policy iteration in floats passes over a gain too small to tell from rounding. In a cycle that
//! gain can be had again and again, and may add up to most of the answer.

use super::cycles::Policy;
use super::{Action, Objective, Odds, side};
use crate::base::diagnostic::Outcome;
use crate::engine::Engine;
use crate::engine::linear::{Eliminated, Number};

/// The relative error that an answer in floats may have.
const ACCURACY: f64 = 1e-9;

impl<N: Number> Odds<N> {
    /// Credits each near rival of the policy with the most that rounding could hide, and seeks a way
    /// to play that gathers more such credit than the accuracy allows.
    pub(super) fn is_in_doubt(&self, engine: &Engine, component: &[u32], policy: &Policy) -> Outcome<bool> {
        let size = |place: usize| self.values[component[place] as usize].as_ref().map_or(0.0, N::approximately).abs();
        let (mut trial, mut gains) = (policy.clone(), vec![0.0; component.len()]);
        let rivals: Vec<Vec<Action>> =
            component.iter().zip(policy).map(|(&node, taken)| self.rivals(node as usize, taken)).collect();
        let credit = |place: usize, action: &Option<Action>| {
            if *action == policy[place] { 0.0 } else { 2.0 * N::ROUNDING * size(place) }
        };
        loop {
            let mut changed = false;
            for (place, rivals) in rivals.iter().enumerate().filter(|(_, rivals)| !rivals.is_empty()) {
                let worth = |action: &Option<Action>| {
                    let onward = |edge: usize| self.inner(edge).map_or(0.0, |to| self.chance::<f64>(edge) * gains[to]);
                    credit(place, action) + action.clone().into_iter().flatten().map(onward).sum::<f64>()
                };
                for action in rivals.iter().cloned().map(Some).chain([policy[place].clone()]) {
                    if worth(&action).exceeds(&worth(&trial[place])) {
                        (trial[place], changed) = (action, true);
                    }
                }
            }
            if !changed {
                return Ok(false);
            }
            let Ok(chain) = Eliminated::new(self.rows::<f64>(&trial), engine.watch)? else { return Ok(true) };
            gains = chain.values(trial.iter().enumerate().map(|(place, action)| credit(place, action)).collect());
            if gains.iter().enumerate().any(|(place, gain)| !(0.0..=ACCURACY * size(place)).contains(gain)) {
                return Ok(true);
            }
        }
    }

    /// The other actions whose value is within the accuracy of the one taken, and that lead somewhere.
    fn rivals(&self, node: usize, taken: &Option<Action>) -> Vec<Action> {
        let (Some(taken), Some(value)) = (taken, self.values[node].as_ref().map(N::approximately)) else {
            return Vec::new();
        };
        let is_certain = self.objective == Objective::Success && side(&self.graph, node) == 1 && value > 1.0 - ACCURACY;
        let is_rival = |action: &Action| {
            let is_near = |other: N| (other.approximately() - value).abs() < ACCURACY * value.abs();
            action != taken
                && action.clone().any(|edge| self.target(edge) != node)
                && self.action_value(node, action).is_some_and(is_near)
        };
        if is_certain { Vec::new() } else { self.actions(node).filter(is_rival).collect() }
    }
}
