//! The value of the start alone, for which a large model without cycles needs no edges.

use super::dice::Dice;
use super::worth::{Criterion, Worth};
use crate::contract::Attempt;
use crate::engine::flow::{Engine, Explored, Snag, Survey};
use crate::engine::store::NodeKeys;
use crate::engine::store::number::Number;
use std::marker::PhantomData;

impl Engine<'_> {
    /// A score has no value if no way to play is sure of the goal.
    pub fn worth_of_start<N: Number>(&self, survey: &Survey, criterion: Criterion) -> Attempt<Result<Option<N>, Snag>> {
        self.pull_to_start(survey, &Worth { criterion, long_chances: &self.model.long_chances(), number: PhantomData })
    }

    /// Refuses a stored graph that doesn't suit the question.
    pub fn dice_for(&self, Explored { mut graph, keys }: Explored, criterion: Criterion) -> Attempt<(Dice, NodeKeys)> {
        graph.verdicts.iter_mut().for_each(|verdict| *verdict = criterion.verdict(*verdict));
        let dice = match criterion.stuck {
            Some(stuck) => self.game_dice(graph, stuck)?,
            None => self.dice(graph, criterion.choices)?,
        };
        Ok((dice, keys))
    }
}
