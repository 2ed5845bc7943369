//! A best action for every state, such that taking them achieves the values.
//!
//! An action may keep a state's value and get no nearer to the goal, and taking only such actions would never get
//! there. So states are *settled* from the goals backwards. One is settled by a best action that may lead to a
//! settled state. Where the chooser wants to miss the goal, all the best actions must do that.

use super::odds::Odds;
use super::worth::Objective;
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::engine::store::Reversed;
use crate::engine::store::number::Number;
use std::collections::VecDeque;

impl<N: Number> Odds<N> {
    /// For each node, the number of the action to take, if it has a value and any action.
    pub fn policy(&self, watch: &Watch) -> Outcome<Vec<Option<usize>>> {
        let graph = &self.dice.graph;
        watch.charge(graph.len() * 48 + graph.links.targets.len() * 4)?;
        // Each best action as its node and its number, and every outcome of one with that action's place.
        let mut best = Vec::new();
        let mut outcomes = Vec::new();
        let mut policy = vec![None; graph.len()];
        let mut awaited = vec![0; graph.len()];
        for node in (0..graph.len()).filter(|&node| self.values[node].is_some()) {
            watch.check()?;
            let numbers: Vec<usize> = self.best_actions(node).into_iter().map(|(number, _)| number).collect();
            for (number, action) in self.dice.actions(node).enumerate().filter(|(number, _)| numbers.contains(number)) {
                outcomes.extend(action.map(|edge| (best.len(), self.dice.target(edge))));
                best.push(Some((node, number)));
            }
            policy[node] = numbers.first().copied();
            awaited[node] =
                if self.objective == Objective::Success && !self.wants_more(node) { numbers.len() } else { 1 };
        }
        let users = Reversed::new(graph.len(), || outcomes.iter().copied());
        let has_worth = |node: usize| {
            self.objective != Objective::Success || self.values[node].as_ref().is_some_and(|own| !own.is_nothing())
        };
        let mut settled: VecDeque<usize> =
            (0..graph.len()).filter(|&node| graph.is_goal(node) && has_worth(node)).collect();
        while let Some(target) = settled.pop_front() {
            let latest_first: Vec<usize> = users.of(target).collect();
            for (node, number) in latest_first.into_iter().rev().filter_map(|user| best[user].take()) {
                if awaited[node] == 1 {
                    policy[node] = Some(number);
                    settled.push_back(node);
                }
                awaited[node] = awaited[node].saturating_sub(1);
            }
        }
        Ok(policy)
    }
}
