//! A stored graph with chances on its edges.

use super::number::Number;
use crate::contract::{Attempt, Chance, Refusal};
use crate::engine::flow::Engine;
use crate::engine::store::{Components, Graph};
use dashu_ratio::RBig;
use std::ops::Range;

/// A stretch of a node's edges: one set of choices, with every way that its dice fall.
pub type Action = Range<usize>;

/// Whether a state may have more than one action.
#[derive(Clone, Copy, PartialEq)]
pub enum Choices {
    Allowed,
    Refused,
}

pub struct Dice {
    pub graph: Graph,
    pub(super) components: Components,
    long_chances: Vec<RBig>,
}

impl Engine<'_> {
    pub fn dice(&self, graph: Graph, choices: Choices) -> Attempt<Dice> {
        let mut long_chances = Vec::new();
        for chance in &graph.links.chances {
            if let Chance::Long(number) = chance.unpack() {
                let missing = long_chances.len()..=number;
                long_chances.extend(missing.map(|number| self.expander.long_chance(number)));
            }
        }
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
    pub(super) fn actions(&self, node: usize) -> impl Iterator<Item = Action> {
        let mut edges = self.graph.links.of(node);
        let chances = &self.graph.links.chances;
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
    pub(super) fn chance<N: Number>(&self, edge: usize) -> N {
        match self.graph.links.chances[edge].unpack() {
            Chance::Certain => N::whole(1),
            Chance::OpensRoll => N::default(),
            Chance::Fraction { numerator, denominator } => N::fraction(numerator, denominator),
            Chance::Long(number) => N::from_ratio(&self.long_chances[number]),
        }
    }

    #[inline]
    pub(super) fn target(&self, edge: usize) -> usize {
        self.graph.links.target(edge)
    }

    /// Whether none of the action's chance is lost to a `require`.
    pub(super) fn is_complete(&self, action: &Action) -> bool {
        let mut chances = self.graph.links.chances[action.clone()].iter().map(|chance| chance.unpack());
        let (mut sum, common) = match chances.next() {
            Some(Chance::Certain) => return true,
            Some(Chance::Fraction { numerator, denominator }) => (numerator, denominator),
            _ => return self.lost_chance(action).is_zero(),
        };
        for chance in chances {
            match chance {
                Chance::Fraction { numerator, denominator } if denominator == common => sum += numerator,
                _ => return self.lost_chance(action).is_zero(),
            }
        }
        sum == common
    }

    pub(super) fn lost_chance(&self, action: &Action) -> RBig {
        action.clone().fold(RBig::ONE, |rest, edge| rest - self.chance::<RBig>(edge))
    }

    /// Whether the action leads nowhere but back to its own node.
    pub(super) fn stays(&self, node: usize, action: &Action) -> bool {
        !action.is_empty() && action.clone().all(|edge| self.target(edge) == node)
    }
}
