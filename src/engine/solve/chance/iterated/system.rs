//! Equations in plain floats: each unknown is the best of some actions, and each of those a constant plus a sum of terms.

use crate::engine::store::Reversed;
use crate::engine::store::number::Interval;
use std::ops::Range;

#[derive(Default)]
pub struct System {
    /// Where each unknown's actions begin, and the last end.
    first_actions: Vec<u32>,
    /// For each unknown, 1 if it is the greatest of its actions and -1 if the least.
    pub signs: Vec<f64>,
    pub actions: Vec<Action>,
    pub targets: Vec<u32>,
    pub chances: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Action {
    first_term: u32,
    end_of_terms: u32,
    pub constant: Interval,
    /// The most roundings between the truth and any one term of its sum.
    pub roundings: u32,
    /// Whether it has some chance of leaving the unknowns.
    pub leaves: bool,
}

impl Action {
    #[inline(always)]
    pub fn terms(&self) -> Range<usize> {
        self.first_term as usize..self.end_of_terms as usize
    }
}

impl System {
    pub fn new() -> System {
        System { first_actions: vec![0], ..System::default() }
    }

    pub fn len(&self) -> usize {
        self.signs.len()
    }

    /// Adds an action of the next unknown. Terms with one target become one. `roundings` are those in a chance.
    pub fn add_action(&mut self, terms: &mut [(u32, f64)], constant: Interval, roundings: u32, leaves: bool) {
        let first_term = self.targets.len() as u32;
        terms.sort_by_key(|&(target, _)| target);
        for same in terms.chunk_by(|a, b| a.0 == b.0) {
            self.targets.push(same[0].0);
            self.chances.push(same.iter().map(|&(_, chance)| chance).sum());
        }
        let roundings = roundings + terms.len() as u32;
        self.actions.push(Action { first_term, end_of_terms: self.targets.len() as u32, constant, roundings, leaves });
    }

    pub fn end_unknown(&mut self, sign: f64) {
        self.first_actions.push(self.actions.len() as u32);
        self.signs.push(sign);
    }

    #[inline(always)]
    pub fn actions_of(&self, unknown: usize) -> Range<usize> {
        self.first_actions[unknown] as usize..self.first_actions[unknown + 1] as usize
    }

    #[inline(always)]
    pub fn terms_of(&self, action: usize) -> impl Iterator<Item = (usize, f64)> {
        let terms = self.actions[action].terms();
        self.targets[terms.clone()].iter().zip(&self.chances[terms]).map(|(&target, &chance)| (target as usize, chance))
    }

    /// The sum of an action's terms.
    #[inline(always)]
    pub fn onward(&self, action: usize, values: &[f64]) -> f64 {
        self.terms_of(action).fold(0.0, |sum, (target, chance)| sum + chance * values[target])
    }

    /// For each action, its unknown.
    pub fn owners(&self) -> Vec<u32> {
        (0..self.len()).flat_map(|unknown| self.actions_of(unknown).map(move |_| unknown as u32)).collect()
    }

    /// For each unknown, the actions that have a term for it.
    pub fn users(&self) -> Reversed {
        let uses = |action: usize| self.terms_of(action).map(move |(target, _)| (action, target));
        Reversed::new(self.len(), || (0..self.actions.len()).flat_map(uses))
    }

    /// An action for each unknown, such that following them leaves for certain, if there are any.
    pub fn leaving_policy(&self) -> Option<Vec<u32>> {
        let owners = self.owners();
        let users = self.users();
        let mut policy = vec![None; self.len()];
        let mut nearer: Vec<usize> = (0..self.actions.len()).filter(|&action| self.actions[action].leaves).collect();
        let mut next = 0;
        while let Some(&action) = nearer.get(next) {
            next += 1;
            let owner = owners[action] as usize;
            if policy[owner].is_none() {
                policy[owner] = Some(action as u32);
                nearer.extend(users.of(owner).filter(|&user| policy[owners[user] as usize].is_none()));
            }
        }
        policy.into_iter().collect()
    }
}
