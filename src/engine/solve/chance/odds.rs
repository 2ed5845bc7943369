//! The value of each state, and of each action there.

use super::dice::{Dice, LinearSolver};
use super::rolls::Action;
use super::worth::Objective;
use crate::base::diagnostic::{Outcome, internal};
use crate::engine::store::number::Number;
use std::rc::Rc;

pub struct Odds<N> {
    pub dice: Rc<Dice>,
    pub objective: Objective,
    pub(super) method: LinearSolver,
    /// A score has none where no way to play is sure of the goal, and may have none where no such way leads.
    pub values: Vec<Option<N>>,
}

impl<N: Number> Odds<N> {
    /// Needs the objective `Success`.
    pub(super) fn chance_of_goal(&self, node: usize) -> Outcome<&N> {
        self.values[node].as_ref().ok_or_else(|| internal("a state has no chance of the goal, not even none"))
    }

    pub(super) fn wants_more(&self, node: usize) -> bool {
        self.objective.wants_more(self.dice.graph.chooser(node))
    }

    /// A number with its sign such that more is better for whoever chooses at `node`.
    pub(super) fn as_seen_from<M: Number>(&self, node: usize, amount: M) -> M {
        if self.wants_more(node) { amount } else { -amount }
    }

    pub(super) fn reward<M: Number>(&self, node: usize, edge: usize) -> M {
        let graph = &self.dice.graph;
        self.objective.reward(graph.chooser(node), graph.links.score(edge))
    }

    /// An action's value as seen from its node, unless it risks missing a goal that must be met.
    pub(super) fn worth(&self, node: usize, action: &Action) -> Option<N> {
        if self.objective != Objective::Success && !self.dice.is_complete(action) {
            return None;
        }
        let mut sum = N::default();
        for edge in action.clone() {
            let onward = self.values[self.dice.target(edge)].clone()?;
            sum.add_product(&self.dice.chance(edge), &(onward + self.reward(node, edge)));
        }
        Some(self.as_seen_from(node, sum))
    }

    fn best_worth(&self, node: usize) -> Option<N> {
        self.dice.actions(node).filter_map(|action| self.worth(node, &action)).reduce(N::greater)
    }

    /// The numbers of the actions at `node` that may be the best, each with what it is worth.
    pub fn best_actions(&self, node: usize) -> Vec<(usize, N)> {
        let Some(best) = self.best_worth(node) else { return Vec::new() };
        let worths = self
            .dice
            .actions(node)
            .enumerate()
            .filter_map(|(number, action)| Some((number, self.worth(node, &action)?)));
        worths.filter(|(_, worth)| worth.may_equal(&best)).collect()
    }
}
