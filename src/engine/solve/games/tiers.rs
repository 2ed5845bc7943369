//! A game whose positions don't fit in one process's memory.
//!
//! If every move leads from one distance to the next, those layers are tiers, and their values are pulled from the
//! last to the first. If not, all the positions are pulled together, in rounds, until one decides no more.

use super::opening::{Opening, Sought};
use super::rules::{Stuck, gain};
use crate::base::diagnostic::internal;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Player, Refusal, Task, Verdict};
use crate::engine::flow::Engine;
use crate::engine::flow::layered::{Inquirer, Replies, Stage, Until, verdict_in};
use crate::engine::store::algebra::Weights;
use crate::engine::store::layer::{Body, Layer};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// No game has this many plies, and no lead may be this large.
const MOST_PLIES: i64 = 1 << 40;
const MOST_LEAD: i64 = 1 << 61;
/// In a note, in place of the mover: the position's weight is known already.
const SETTLED: u64 = 2;

/// A position's weight is one word, of which its mover likes the least best: the negative of a *liking*, and then a bit
/// for the mover. With scores a liking is the mover's lead, or `MOST_LEAD` while that is unknown. Without, it puts a
/// quick win first and a quick loss last.
struct Minimax {
    width: usize,
    is_scored: bool,
    stuck: Stuck,
    unjudged: OnceLock<Vec<u64>>,
    has_overflowed: AtomicBool,
}

impl Minimax {
    /// It undoes itself.
    fn liking(&self, own: i64) -> i64 {
        if self.is_scored { own } else { own.signum() * MOST_PLIES - own }
    }

    /// `None` is for a lead that is unknown.
    fn weight(&self, own: Option<i64>, mover: Player) -> u64 {
        (-own.map_or(MOST_LEAD, |own| self.liking(own)) << 1) as u64 | mover.place() as u64
    }

    /// As [`Solved`](super::Solved) has it, for the first player. A position without a weight is undecided.
    fn code(&self, weight: Option<&[u64]>) -> Option<i64> {
        let Some(&[weight]) = weight else { return (!self.is_scored).then_some(0) };
        let sign = if weight & 1 == 0 { 1 } else { -1 };
        Some(-(weight as i64 >> 1)).filter(|&liking| liking != MOST_LEAD).map(|liking| sign * self.liking(liking))
    }

    /// What a move with this score is worth to its mover.
    fn worth(&self, mover: Player, score: i64, target: Option<&[u64]>) -> Option<i64> {
        let onward = mover.sign() * self.code(target)?;
        if !self.is_scored {
            return Some(onward + onward.signum());
        }
        let lead = score.checked_add(onward).filter(|lead| lead.unsigned_abs() < MOST_LEAD as u64);
        if lead.is_none() {
            self.has_overflowed.store(true, Relaxed);
        }
        lead
    }

    fn is_decided(&self, weight: &[u64]) -> bool {
        self.code(Some(weight)).is_some_and(|code| self.is_scored || code != 0)
    }

    /// For the first player, in a position with no move.
    fn final_code(&self, key: &[u64], verdict: Verdict) -> i64 {
        match verdict {
            _ if self.is_scored => 0,
            Verdict::Won(winner) => winner.sign(),
            Verdict::Drawn => 0,
            Verdict::ToMove(mover) => {
                if self.stuck == Stuck::IsAnError {
                    _ = self.unjudged.set(key.to_vec());
                }
                mover.other().sign()
            }
        }
    }
}

/// The note is the source, its mover, and the move's score. A position with no move asks about itself.
impl Inquirer for Minimax {
    fn note_words(&self) -> usize {
        self.width + 2
    }

    fn is_open(&self, source: &[u64]) -> bool {
        !verdict_in(source, self.width).is_final()
    }

    fn request(&self, source: &[u64], edges: &Edges, own: Range<usize>, requests: &mut Vec<u64>) {
        let key = &source[..self.width];
        let verdict = verdict_in(source, self.width);
        let mut add = |target: &[u64], kind: u64, amount: u64| {
            target.iter().chain(key).chain(&[kind, amount]).for_each(|&word| requests.push(word));
        };
        let Some(mover) = verdict.mover().filter(|_| !own.is_empty()) else {
            return add(key, SETTLED, self.final_code(key, verdict) as u64);
        };
        for edge in own {
            add(&edges.keys[edge * self.width..][..self.width], mover.place() as u64, gain(edges, edge) as u64);
        }
    }

    fn reply(&self, note: &[u64], found: Option<&[u64]>, replies: &mut Vec<u64>) {
        let kind = note[self.width];
        let amount = note[self.width + 1] as i64;
        let mover = if kind == 1 { Player::Second } else { Player::First };
        let own = if kind == SETTLED { Some(amount) } else { self.worth(mover, amount, found) };
        note[..self.width].iter().for_each(|&word| replies.push(word));
        replies.push(self.weight(own, mover));
    }
}

impl Engine<'_> {
    /// How things stand at the start, and in a game without scores that isn't drawn, the moves that are left.
    pub fn solve_in_layers(&self, stuck: Stuck) -> Attempt<(Opening, Option<i64>)> {
        let rule = Minimax {
            width: self.space.width(),
            is_scored: self.space.wants.scores,
            stuck,
            unjudged: OnceLock::new(),
            has_overflowed: AtomicBool::new(false),
        };
        self.journey(&[], |stage| {
            self.search_in_layers(stage, Until::Distance(usize::MAX))?;
            if stage.facts.has_met_again {
                self.pull_all_in_rounds(stage, &rule)
            } else {
                self.pull_tiers(stage, &rule)
            }?;
            self.opening_from(&stage.current, &rule)
        })
    }

    fn values_of(&self, positions: &Layer, next: &Layer, rule: &Minimax) -> Attempt<Layer> {
        let form = Replies { width: rule.width, limbs: 1, weights: Weights::Cheapest(1) };
        let values = self.pull_layer(Task::Moves, positions, next, rule, form)?;
        let all = self.share((rule.unjudged.get().cloned(), rule.has_overflowed.load(Relaxed)))?;
        if all.iter().any(|&(_, has_overflowed)| has_overflowed) {
            return Err(Refusal::ScoreOverflow.into());
        }
        all.into_iter()
            .find_map(|(unjudged, _)| unjudged)
            .map_or(Ok(values), |key| Err(Refusal::UnjudgedPosition(key).into()))
    }

    /// Leaves the values of the positions after the first move as the current layer.
    fn pull_tiers(&self, stage: &mut Stage, rule: &Minimax) -> Attempt<()> {
        while stage.behind.len() > 1 {
            self.pause(stage)?;
            stage.current = self.values_of(&stage.behind[stage.behind.len() - 1], &stage.current, rule)?;
            stage.behind.pop();
        }
        Ok(())
    }

    /// Leaves the values of all the positions as the current layer.
    fn pull_all_in_rounds(&self, stage: &mut Stage, rule: &Minimax) -> Attempt<()> {
        self.usage.note(Technique::LayeredRounds);
        while !stage.facts.is_settled {
            self.pause(stage)?;
            let blocks = stage.behind.iter().flat_map(Layer::blocks).cloned().collect();
            let positions = Layer { body: Body::Cut(blocks), ..Layer::empty(rule.width, 1) };
            let values = self.values_of(&positions, &stage.current, rule)?;
            let mut decided = 0;
            self.stream(&values, |slices, _| {
                let records = slices.iter().flat_map(|keys| keys.records());
                decided += records.filter(|record| rule.is_decided(&record[rule.width..])).count() as u64;
                Ok(())
            })?;
            let decided = self.share(decided)?.into_iter().sum();
            stage.facts.is_settled = decided == stage.facts.decided || decided == values.total;
            stage.facts.decided = decided;
            stage.current = values;
        }
        let has_cycle = rule.is_scored && stage.facts.decided < stage.current.total;
        if has_cycle { Err(Refusal::CycleSomewhereInScoredGame.into()) } else { Ok(()) }
    }

    fn opening_from(&self, values: &Layer, rule: &Minimax) -> Attempt<(Opening, Option<i64>)> {
        let start = Keys { words: &self.space.start, stride: rule.width };
        let verdict = self.verdicts(&[start])?[0];
        let mut edges = Edges::default();
        if !verdict.is_final() {
            self.expand_batch(Task::Moves, start, &mut edges)?;
        }
        let targets = Keys { words: &edges.keys, ..start };
        let found = self.gather(values, Some(&self.set_of(targets)))?;
        let mover = verdict.mover().unwrap_or(Player::First);
        let worth = |(edge, key): (usize, &[u64])| {
            let weight = found.weight_of(key).ok_or_else(|| internal("a move leads to no position"))?;
            Ok(rule.worth(mover, gain(&edges, edge), Some(weight)).ok_or(Refusal::ScoreOverflow)?)
        };
        let worths: Vec<i64> = targets.records().enumerate().map(worth).collect::<Attempt<_>>()?;
        let code = match worths.iter().max_by_key(|&&own| rule.liking(own)) {
            Some(own) => mover.sign() * own,
            None => rule.final_code(start.words, verdict),
        };
        if let Some(key) = rule.unjudged.get() {
            return Err(Refusal::UnjudgedPosition(key.clone()).into());
        }
        let value_of = |code: i64| if rule.is_scored { code } else { code.signum() };
        let best = (0..worths.len()).filter(|&edge| value_of(mover.sign() * worths[edge]) == value_of(code)).collect();
        let plies = Some(code.abs() - 1).filter(|&plies| plies >= 0 && !rule.is_scored);
        Ok((Opening { extent: Sought::BestMoves, value: value_of(code), best }, plies))
    }
}
