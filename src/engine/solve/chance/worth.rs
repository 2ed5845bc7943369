//! A state's value from those of its successors, where there is chance.
//!
//! An action that may lead back to its own state is taken again until it doesn't. So its worth is that of its
//! other outcomes, divided by their chance, and such a loop needs no equations.

use super::rolls::{Action, Choices, Rolls};
use crate::contract::{Player, Verdict};
use crate::engine::solve::games::Stuck;
use crate::engine::solve::sense::Sense;
use crate::engine::store::number::Number;
use crate::engine::store::{Fan, Rule};
use dashu_ratio::RBig;
use std::marker::PhantomData;

/// With more, those that end alike are merged before any exact value is multiplied, as that may be very long.
const FEW_OUTCOMES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Objective {
    /// The chance of the goal, or that the first player wins.
    Success,
    /// The best expected score among the ways to be sure of the goal. In a game, the first player's lead.
    Score(Sense),
}

impl Objective {
    pub(super) fn wants_more(self, chooser: Player) -> bool {
        self != Objective::Score(Sense::Minimize) && chooser == Player::First
    }

    /// What a score is to the value.
    #[inline]
    pub(super) fn reward<N: Number>(self, chooser: Player, score: i64) -> N {
        match (self, chooser) {
            (Objective::Success, _) => N::default(),
            (Objective::Score(_), Player::First) => N::whole(score),
            (Objective::Score(_), Player::Second) => -N::whole(score),
        }
    }
}

/// The optimality criterion of a Markov decision process or a stochastic game: what is asked of a model with dice.
#[derive(Clone, Copy)]
pub struct Criterion {
    pub objective: Objective,
    pub choices: Choices,
    /// Whether the choices are made to miss the goal, as by a second player.
    pub is_hostile: bool,
    /// Only a game has this.
    pub stuck: Option<Stuck>,
}

impl Criterion {
    #[inline]
    pub(super) fn verdict(self, judged: Verdict) -> Verdict {
        if self.is_hostile && !judged.is_final() { Verdict::ToMove(Player::Second) } else { judged }
    }
}

pub struct Worth<'a, N> {
    pub criterion: Criterion,
    pub long_chances: &'a [RBig],
    pub number: PhantomData<N>,
}

enum Prospect<N> {
    Worth(N),
    /// The action risks missing a goal that must be met.
    Unsure,
    /// It may gain for ever, or it breaks a game's rules.
    Amiss,
}

/// A score has no value where no way to play is sure of the goal.
impl<N: Number> Rule for Worth<'_, N> {
    type Value = Option<N>;

    const SOLVES_LOOPS: bool = true;

    #[inline]
    fn value(&self, mut fan: Fan, values: &[Option<N>]) -> Option<Option<N>> {
        let Criterion { objective, choices, stuck, .. } = self.criterion;
        fan.verdict = self.criterion.verdict(fan.verdict);
        if objective == Objective::Success && fan.targets.is_empty() {
            let verdict = stuck.map_or(Some(fan.verdict), |stuck| stuck.verdict(fan))?;
            return Some(Some(N::whole((verdict == Verdict::GOAL).into())));
        }
        if fan.is_goal(stuck.is_some()) {
            return Some(Some(N::default()));
        }
        let rolls = Rolls { chances: fan.chances, long_chances: self.long_chances };
        let as_seen = |amount: N| if objective.wants_more(fan.chooser()) { amount } else { -amount };
        let mut best: Option<N> = None;
        for (number, action) in rolls.actions(0..fan.targets.len()).enumerate() {
            match self.prospect(fan, rolls, action, values) {
                _ if number > 0 && choices == Choices::Refused => return None,
                Prospect::Amiss => return None,
                Prospect::Unsure => {}
                Prospect::Worth(worth) => best = best.into_iter().chain([as_seen(worth)]).reduce(N::greater),
            }
        }
        Some(best.map(as_seen))
    }
}

impl<N: Number> Worth<'_, N> {
    #[inline]
    fn prospect(&self, fan: Fan, rolls: Rolls, action: Action, values: &[Option<N>]) -> Prospect<N> {
        let objective = self.criterion.objective;
        let is_game = self.criterion.stuck.is_some();
        let is_scored = objective != Objective::Success;
        if (is_game || is_scored) && !rolls.is_complete(&action) {
            return if is_game { Prospect::Amiss } else { Prospect::Unsure };
        }
        let has_loop = fan.targets[action.clone()].contains(&fan.node);
        if has_loop && is_game && is_scored {
            return Prospect::Amiss;
        }
        let mut sum = N::default();
        let mut departure = if has_loop && !is_scored { rolls.lost_chance(&action) } else { N::default() };
        let mut add = |edge: usize, chance: N| {
            let mut gain = objective.reward(fan.chooser(), fan.score(edge));
            if let Some(target) = fan.targets[edge].get().filter(|_| fan.targets[edge] != fan.node) {
                gain = values[target].clone()? + gain;
                if has_loop {
                    departure = std::mem::take(&mut departure) + chance.clone();
                }
            }
            sum.add_product(&chance, &gain);
            Some(())
        };
        let added = if N::IS_EXACT && action.len() > FEW_OUTCOMES {
            rolls
                .merged(&action, |edge| (fan.targets[edge].get(), fan.score(edge)))
                .try_for_each(|(edge, chance)| add(edge, chance))
        } else {
            action.clone().try_for_each(|edge| add(edge, rolls.chance(edge)))
        };
        if added.is_none() {
            return Prospect::Unsure;
        }
        let gains = |edge: usize| fan.score(edge).signum() == if objective.wants_more(Player::First) { 1 } else { -1 };
        match has_loop {
            false => Prospect::Worth(sum),
            true if !departure.is_nothing() => Prospect::Worth((sum / departure.settled()).blurred(action.len() + 4)),
            true if !is_scored => Prospect::Worth(N::default()),
            true if action.clone().any(gains) => Prospect::Amiss,
            true => Prospect::Unsure,
        }
    }
}
