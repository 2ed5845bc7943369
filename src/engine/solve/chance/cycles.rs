//! Best play inside a cyclic part, by policy iteration, so that exact answers stay exact.
//!
//! A policy's values are the solution of its chain. Switching to actions that are better by those
//! values gives a better policy, until there are none. With two players, the first improves against the
//! second's best reply (the method of Hoffman and Karp).

use super::linear::{Eliminated, Trapped};
use super::odds::Odds;
use super::part::{Part, Policy};
use super::rolls::Action;
use super::sure::sure_policy;
use super::worth::Objective;
use crate::base::diagnostic::{Fault, internal};
use crate::base::watch::Watch;
use crate::contract::{Halt, Player, Refusal};
use crate::engine::store::Reversed;
use crate::engine::store::number::Number;
use crate::engine::store::tracked::TrackedFloat;
use dashu_ratio::RBig;
use hashbrown::HashSet;

/// Rounds of value iteration for a first guess at a policy, and the change at which they stop.
const GUESSING_ROUNDS: usize = 40;
const GUESSED_CLOSELY: f64 = 1e-6;

pub enum Trouble {
    Halt(Halt),
    /// Floats can't tell which way of playing is best.
    Rounding,
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Trouble {
        Trouble::Halt(fault.into())
    }
}

/// The policies that have been tried. Only rounding can bring one round again.
#[derive(Default)]
pub struct Tried(HashSet<u64>);

impl Tried {
    pub fn add<N: Number>(&mut self, policy: &Policy) -> Result<(), Trouble> {
        let is_new = N::IS_EXACT || self.0.insert(ahash::RandomState::with_seeds(1, 2, 3, 4).hash_one(policy));
        if is_new { Ok(()) } else { Err(Trouble::Rounding) }
    }
}

pub struct Iteration<'a, N> {
    pub odds: &'a mut Odds<N>,
    pub part: &'a Part<'a>,
    pub watch: &'a Watch,
}

impl<N: Number> Iteration<'_, N> {
    /// Leaves the policy's values in the odds.
    pub fn best_policy(&mut self) -> Result<Policy, Trouble> {
        if self.odds.objective == Objective::Success { self.best_for_success() } else { self.best_for_score() }
    }

    fn best_for_score(&mut self) -> Result<Policy, Trouble> {
        self.refuse_gain_by_staying()?;
        let mut policy = sure_policy(self.part, |node| self.odds.values[node].is_some(), self.watch)?;
        self.iterate(&mut policy, Player::First)?;
        Ok(policy)
    }

    fn best_for_success(&mut self) -> Result<Policy, Trouble> {
        let part = self.part;
        let predecessors = Reversed::new(part.len(), || {
            let targets = |place| part.dice.graph.successors(part.node(place)).filter_map(|(_, node)| part.place(node));
            (0..part.len()).flat_map(move |place| targets(place).map(move |target| (place, target)))
        });
        let mut policy = self.likely_policy()?;
        let mut tried = Tried::default();
        loop {
            tried.add::<N>(&policy)?;
            let hopeful = self.hopeful(&policy, &predecessors);
            let mut reply: Policy =
                policy.iter().zip(hopeful).map(|(action, is_hopeful)| action.clone().filter(|_| is_hopeful)).collect();
            self.iterate(&mut reply, Player::Second)?;
            for (action, reply) in policy.iter_mut().zip(reply) {
                *action = reply.or(action.take());
            }
            if !self.improve(&mut policy, Player::First) {
                return Ok(policy);
            }
        }
    }

    /// Makes one player's actions the best against the other's.
    fn iterate(&mut self, policy: &mut Policy, player: Player) -> Result<(), Trouble> {
        let mut tried = Tried::default();
        self.evaluate(policy)?;
        while self.improve(policy, player) {
            tried.add::<N>(policy)?;
            self.evaluate(policy)?;
        }
        Ok(())
    }

    /// Switches to strictly better actions at one player's nodes, and tells whether any did.
    fn improve(&self, policy: &mut Policy, player: Player) -> bool {
        let dice = self.part.dice;
        let mut has_changed = false;
        for (place, taken) in policy.iter_mut().enumerate() {
            let node = self.part.node(place);
            let has_choice = dice.graph.chooser(node) == player && dice.actions(node).nth(1).is_some();
            let Some(taken) = taken.as_mut().filter(|_| has_choice) else { continue };
            let Some(mut best) = self.odds.worth(node, taken) else { continue };
            for action in dice.actions(node) {
                if action != *taken
                    && !dice.stays(node, &action)
                    && let Some(worth) = self.odds.worth(node, &action).filter(|worth| worth.exceeds(&best))
                {
                    best = worth;
                    *taken = action;
                    has_changed = true;
                }
            }
        }
        has_changed
    }

    fn evaluate(&mut self, policy: &Policy) -> Result<(), Trouble> {
        let part = self.part;
        let chain = Eliminated::new(part.rows(policy), self.watch)?.map_err(|trapped| self.trouble(policy, trapped))?;
        let mut rewards = vec![N::default(); part.len()];
        for (place, action) in policy.iter().enumerate() {
            for edge in action.clone().into_iter().flatten() {
                let mut gain = self.odds.reward::<N>(part.node(place), edge);
                if part.inner(edge).is_none() {
                    let onward = self.odds.values[part.dice.target(edge)].clone();
                    gain = gain + onward.ok_or_else(|| internal("a policy leads to a state with no value"))?;
                }
                rewards[place].add_product(&part.dice.chance(edge), &gain);
            }
        }
        for (place, value) in chain.values(rewards, self.watch)?.into_iter().enumerate() {
            let has_value = policy[place].is_some() || self.odds.objective == Objective::Success;
            self.odds.values[part.node(place)] = has_value.then_some(value);
        }
        Ok(())
    }

    /// An action that stays where it is gains just its mean score, which is known exactly.
    fn refuse_gain_by_staying(&self) -> Result<(), Trouble> {
        let dice = self.part.dice;
        for node in self.part.nodes.iter().map(|&node| node as usize) {
            for action in dice.actions(node).filter(|action| dice.stays(node, action) && dice.is_complete(action)) {
                if self.mean_gain(node, &action) > RBig::ZERO {
                    let lasso = dice.graph.lasso(node, |_| Some(action.start));
                    return Err(Trouble::Halt(Refusal::ImprovingGamble(lasso).into()));
                }
            }
        }
        Ok(())
    }

    fn mean_gain(&self, node: usize, action: &Action) -> RBig {
        let mut mean = RBig::ZERO;
        for edge in action.clone() {
            mean.add_product(&self.part.dice.chance(edge), &self.odds.reward(node, edge));
        }
        self.odds.as_seen_from(node, mean)
    }

    /// True improvements lead to a policy that never leaves only if going round gains. Rounding might too.
    fn trouble(&self, policy: &Policy, Trapped(first): Trapped) -> Trouble {
        if self.odds.objective == Objective::Success {
            return if N::IS_EXACT { internal("a hopeful policy never ends").into() } else { Trouble::Rounding };
        }
        if !N::IS_EXACT && !self.plainly_gains(policy, first) {
            return Trouble::Rounding;
        }
        let edge_of = |node: usize| policy[self.part.place(node)?].clone()?.next();
        Trouble::Halt(Refusal::ImprovingGamble(self.part.dice.graph.lasso(self.part.node(first), edge_of)).into())
    }

    /// Whether some action of a trap gains on average, and none loses.
    fn plainly_gains(&self, policy: &Policy, first: usize) -> bool {
        let mut seen: HashSet<usize> = HashSet::from([first]);
        let mut unvisited = vec![first];
        let mut gains = false;
        while let Some(place) = unvisited.pop() {
            let Some(action) = &policy[place] else { return false };
            let gain = self.mean_gain(self.part.node(place), action);
            if gain < RBig::ZERO {
                return false;
            }
            gains |= gain > RBig::ZERO;
            unvisited.extend(action.clone().filter_map(|edge| self.part.inner(edge)).filter(|&next| seen.insert(next)));
        }
        gains
    }

    /// A first guess from a few rounds of value iteration in floats, which is usually the answer.
    fn likely_policy(&self) -> Result<Policy, Trouble> {
        let part = self.part;
        let dice = part.dice;
        let mut policy: Policy = part.nodes.iter().map(|&node| dice.actions(node as usize).next()).collect();
        if part.nodes.iter().all(|&node| dice.actions(node as usize).nth(1).is_none()) {
            return Ok(policy);
        }
        let mut guesses = vec![0.0; part.len()];
        for _ in 0..GUESSING_ROUNDS {
            self.watch.check()?;
            let mut change = 0f64;
            for place in 0..part.len() {
                let node = part.node(place);
                let onward = |edge: usize| match part.inner(edge) {
                    Some(target) => guesses[target],
                    None => self.odds.values[dice.target(edge)].as_ref().map_or(0.0, N::approximately),
                };
                let guess = |action: &Action| {
                    action
                        .clone()
                        .map(|edge| dice.chance::<TrackedFloat>(edge).approximately() * onward(edge))
                        .sum::<f64>()
                };
                let sign = dice.graph.chooser(node).sign() as f64;
                let guessed = dice.actions(node).map(|action| (guess(&action), action));
                if let Some((value, action)) = guessed.max_by(|(a, _), (b, _)| (sign * a).total_cmp(&(sign * b))) {
                    change = change.max((value - guesses[place]).abs());
                    guesses[place] = value;
                    policy[place] = Some(action);
                }
            }
            if change < GUESSED_CLOSELY {
                break;
            }
        }
        Ok(policy)
    }

    /// Where the first player's policy has some chance, whatever the second player does.
    fn hopeful(&self, policy: &Policy, predecessors: &Reversed) -> Vec<bool> {
        let part = self.part;
        let mut hopeful = vec![false; part.len()];
        let mut unsettled: Vec<usize> = (0..part.len()).rev().collect();
        while let Some(place) = unsettled.pop() {
            let is_good = |edge: usize| match part.inner(edge) {
                Some(target) => hopeful[target],
                None => self.odds.values[part.dice.target(edge)].as_ref().is_some_and(|value| !value.is_nothing()),
            };
            let node = part.node(place);
            let joins = !hopeful[place]
                && match part.dice.graph.chooser(node) {
                    Player::First => policy[place].clone().is_some_and(|mut action| action.any(is_good)),
                    Player::Second => part.dice.actions(node).all(|mut action| action.any(is_good)),
                };
            if joins {
                hopeful[place] = true;
                unsettled.extend(predecessors.of(place).filter(|&source| !hopeful[source]));
            }
        }
        hopeful
    }
}
