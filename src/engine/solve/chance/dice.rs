//! A stored graph with chances on its edges.

use super::rolls::{Action, Choices, Rolls};
use crate::base::tuning::Tuning;
use crate::contract::{Attempt, Refusal};
use crate::engine::flow::Engine;
use crate::engine::solve::games::{Stuck, judge_stuck};
use crate::engine::store::number::Number;
use crate::engine::store::{Components, Graph};
use dashu_ratio::RBig;

/// How cycles are solved.
#[derive(Clone, Copy, PartialEq)]
pub enum LinearSolver {
    Elimination,
    /// Except for those of at most `small` states, those with at most `thin` at each distance, and those where it fails.
    Iteration {
        small: usize,
        thin: usize,
        errors: Errors,
    },
}

/// What the error of an iterated value is small beside.
#[derive(Clone, Copy, PartialEq)]
pub enum Errors {
    /// The largest value of its cycle.
    Absolute,
    /// The value itself, which takes longer.
    Relative,
}

pub struct Dice {
    pub graph: Graph,
    pub(super) components: Components,
    pub(super) long_chances: Vec<RBig>,
}

impl Engine<'_> {
    pub(super) fn game_dice(&self, mut graph: Graph, stuck: Stuck) -> Attempt<Dice> {
        if !self.space.wants.scores {
            judge_stuck(&mut graph, stuck)?;
        }
        self.dice(graph, Choices::Allowed)
    }

    pub fn dice(&self, graph: Graph, choices: Choices) -> Attempt<Dice> {
        let long_chances = self.model.long_chances();
        let dice = Dice { components: graph.components(self.watch)?, graph, long_chances };
        for node in 0..dice.graph.len() {
            if choices == Choices::Refused && dice.actions(node).nth(1).is_some() {
                return Err(Refusal::OpenChoice(dice.graph.path_to(node)).into());
            }
            if dice.graph.is_game && !dice.actions(node).all(|action| dice.is_complete(&action)) {
                return Err(Refusal::LostOutcomes(dice.graph.path_to(node)).into());
            }
        }
        Ok(dice)
    }
}

impl Dice {
    #[inline]
    pub(super) fn rolls(&self) -> Rolls<'_> {
        Rolls { chances: &self.graph.links.chances, long_chances: &self.long_chances }
    }

    /// The ways to solve its cycles in floats, in the order in which to try them.
    pub fn methods(&self, tuning: &Tuning) -> Vec<LinearSolver> {
        let iteration =
            |errors| LinearSolver::Iteration { small: tuning.eliminated_states, thin: tuning.thin_cycle, errors };
        let has_large_cycle = self.components.iter().any(|component| component.len() > tuning.eliminated_states);
        let iterations = [Errors::Absolute, Errors::Relative].map(iteration).into_iter().filter(|_| has_large_cycle);
        iterations.chain([LinearSolver::Elimination]).collect()
    }

    pub(super) fn actions(&self, node: usize) -> impl Iterator<Item = Action> {
        self.rolls().actions(self.graph.links.of(node))
    }

    #[inline]
    pub(super) fn chance<N: Number>(&self, edge: usize) -> N {
        self.rolls().chance(edge)
    }

    #[inline]
    pub(super) fn target(&self, edge: usize) -> usize {
        self.graph.links.target(edge)
    }

    pub(super) fn is_complete(&self, action: &Action) -> bool {
        self.rolls().is_complete(action)
    }

    /// Whether the action leads nowhere but back to its own node.
    pub(super) fn stays(&self, node: usize, action: &Action) -> bool {
        !action.is_empty() && action.clone().all(|edge| self.target(edge) == node)
    }
}
