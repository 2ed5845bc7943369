//! The value of the start alone, for which a large model without cycles needs no edges.

use super::dice::Dice;
use super::number::Number;
use super::worth::{Wager, Worth};
use crate::contract::Attempt;
use crate::engine::flow::{Engine, Explored, Snag, Survey};
use crate::engine::store::NodeKeys;
use std::marker::PhantomData;

impl Engine<'_> {
    /// A score has no value if no way to play is sure of the goal.
    pub fn worth_of_start<N: Number>(&self, survey: &Survey, wager: Wager) -> Attempt<Result<Option<N>, Snag>> {
        self.pull_to_start(survey, &Worth { wager, long_chances: &self.expander.long_chances(), number: PhantomData })
    }

    /// Refuses a stored graph that doesn't suit the question.
    pub fn dice_for(&self, Explored { mut graph, keys }: Explored, wager: Wager) -> Attempt<(Dice, NodeKeys)> {
        graph.verdicts.iter_mut().for_each(|verdict| *verdict = wager.verdict(*verdict));
        let dice = match wager.stuck {
            Some(stuck) => self.game_dice(graph, stuck)?,
            None => self.dice(graph, wager.choices)?,
        };
        Ok((dice, keys))
    }
}
