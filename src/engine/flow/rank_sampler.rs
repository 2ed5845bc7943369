//! Finds ranks for the keys of a sweep's next layer, from the successors of a sample of this one.
//!
//! Ranks that have served before are kept, and a very small sample tells which of them suits a step. So a sweep whose layers
//! repeat, with any period, soon learns no more. All goes by counts of states, never by the threads, as the ranks give a layer its order.

use super::Engine;
use crate::base::diagnostic::Outcome;
use crate::contract::{Cut, Edges, Keys, Task};
use crate::engine::store::rank::{Classes, MOST_RANKS, Rank};
use crate::engine::store::table::Table;
use std::ops::Range;

/// One key in this many may lack a rank, in the last sample for new ranks and in the test of old ones.
const KEYS_FOR_A_NEW_MISS: usize = 128;
const KEYS_FOR_AN_OLD_MISS: usize = 32;
/// The states that pay for drawing one, if they are hashed and if they are ranked.
const HASHED_FOR_A_DRAW: usize = 16;
const RANKED_FOR_A_DRAW: usize = 4;
/// Each time that this many draws have been wasted, the first of those prices goes up by as much again.
const PATIENCE: usize = 30_000;
/// The test of old ranks draws one state in this many, and at most a batch.
const STATES_FOR_A_TEST: usize = 32;
const MOST_KEPT: usize = 128;
const FREE_WORDS: usize = 1 << 19;

#[derive(Default)]
pub struct RankSampler {
    /// The latest first.
    kept: Vec<Known>,
    chosen: Option<Choice>,
    /// That of the latest new ranks, if they were dense.
    cut: Option<Cut>,
    /// The draws that have been paid for, and the fewest to begin with after a failure.
    credit: usize,
    least_credit: usize,
    /// The draws since the last success.
    wasted: usize,
    edges: Edges,
    /// The edges for each state of the latest sample, rounded up.
    pub fan_out: usize,
}

/// Where the ranks for the step in hand come from.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Old,
    New,
}

struct Known {
    classes: Classes,
    rank: Rank,
    /// The cells that it had for each state when it was made. Once it has twice as many, new ranks are likely to be better.
    sparseness: f64,
}

/// How large ranks may be.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// That the next layer is expected to have.
    pub states: usize,
    pub most_cells: usize,
}

impl Allowance {
    fn admits(self, engine: &Engine, classes: &Classes) -> bool {
        let cells = self.states.saturating_mul(engine.tuning.cells_for_a_state).min(self.most_cells);
        classes.fits(cells as u64) && classes.halves() * engine.tuning.states_for_a_half <= self.states
    }

    fn sparseness(self, classes: &Classes) -> f64 {
        (classes.size() as f64 / self.states as f64).max(1.0)
    }
}

/// What is drawn from.
#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub engine: &'s Engine<'s>,
    pub task: Task,
    pub layer: &'s Table,
}

impl RankSampler {
    fn add_successors(
        &mut self,
        Source { engine, task, layer }: Source,
        draws: Range<usize>,
        keys: &mut Vec<u64>,
    ) -> Outcome<()> {
        let words: Vec<u64> = layer.drawn(draws.start as u64..draws.end as u64).map(|record| record[0]).collect();
        engine.expand_in_order(task, Keys { words: &words, stride: 1 }, &mut self.edges, |_, edges| {
            keys.extend(&edges.keys);
            Ok(())
        })?;
        self.fan_out = keys.len() / draws.end + 1;
        Ok(())
    }

    /// Those for the step in hand.
    pub fn rank(&self) -> Option<&Rank> {
        self.chosen.map(|_| &self.kept[0].rank)
    }

    /// Chooses the ranks for a step, if any will do.
    pub fn prepare(&mut self, source: Source, allowance: Allowance) -> Outcome<()> {
        let Source { engine, layer, .. } = source;
        let rate = if self.chosen.take().is_some() {
            RANKED_FOR_A_DRAW
        } else {
            HASHED_FOR_A_DRAW * (1 + self.wasted / PATIENCE)
        };
        let earned = if engine.tuning.pays_for_samples { layer.len() / rate } else { 4 * layer.len() };
        self.credit = self.credit.saturating_add(earned);
        self.kept.retain(|known| allowance.sparseness(&known.classes) <= 4.0 * known.sparseness);
        if !self.kept.is_empty() {
            let mut keys = Vec::new();
            let draws = (layer.len() / STATES_FOR_A_TEST).clamp(1, engine.tuning.batch);
            self.add_successors(source, 0..draws, &mut keys)?;
            let suits = |known: &Known| {
                let mut unranked =
                    keys.iter().copied().map(known.rank.tables.ranker()).filter(|&rank| rank >= MOST_RANKS);
                let is_dense = allowance.sparseness(&known.classes) <= 2.0 * known.sparseness;
                is_dense
                    && known.rank.size() <= allowance.most_cells
                    && unranked.nth(keys.len() / KEYS_FOR_AN_OLD_MISS).is_none()
            };
            if let Some(place) = self.kept.iter().position(suits) {
                self.kept[..=place].rotate_right(1);
                self.chosen = Some(Choice::Old);
                return Ok(());
            }
        }
        self.make_new(source, allowance)
    }

    /// After a step whose edges mostly had no rank.
    pub fn choose_again(&mut self, source: Source, allowance: Allowance) -> Outcome<()> {
        if self.chosen.take() == Some(Choice::Old) {
            return self.make_new(source, allowance);
        }
        self.kept.remove(0);
        self.fail(source.layer.len());
        Ok(())
    }

    fn fail(&mut self, wasted: usize) {
        self.cut = None;
        self.wasted += wasted;
        (self.credit, self.least_credit) = (0, 2 * self.least_credit.max(wasted));
    }

    fn make_new(&mut self, source: Source, allowance: Allowance) -> Outcome<()> {
        let Source { engine, layer, .. } = source;
        let credit = self.credit;
        if credit < self.least_credit.max(2 * engine.tuning.batch) {
            return Ok(());
        }
        let Some(mut classes) = self.sample(source, allowance)? else {
            self.fail(credit - self.credit);
            return Ok(());
        };
        let rank = classes.rank(engine.space.loose_bits);
        self.cut = (allowance.sparseness(&classes) <= 2.0).then_some(classes.cut());
        // The old ones take little more room than the layer.
        let mut words = 0;
        let fit = self.kept.iter().take_while(|known| {
            words += known.classes.words();
            words <= layer.words() + FREE_WORDS
        });
        self.kept.truncate(fit.count().min(MOST_KEPT));
        self.kept.insert(0, Known { sparseness: allowance.sparseness(&classes), classes, rank });
        (self.chosen, self.least_credit, self.wasted) = (Some(Choice::New), 0, 0);
        Ok(())
    }

    /// Draws ever more states, until their successors have ranks already.
    fn sample(&mut self, source: Source, allowance: Allowance) -> Outcome<Option<Classes>> {
        let engine = source.engine;
        let mut candidates: Vec<(Classes, usize)> = Vec::new();
        let mut key_bits = None;
        let mut keys = Vec::new();
        let mut draws = 0..engine.tuning.batch;
        while let Some(credit) = self.credit.checked_sub(draws.len()) {
            self.credit = credit;
            let mut first = keys.len();
            self.add_successors(source, draws.clone(), &mut keys)?;
            let longest = Some(u64::BITS - keys[first..].iter().fold(0u64, |all, key| all | key).leading_zeros());
            if let Some(bits) = longest.filter(|_| longest > key_bits) {
                candidates = Classes::candidates(bits, engine.space).into_iter().map(|classes| (classes, 0)).collect();
                // A cut that has served will most likely do so again.
                let has_served = |(classes, _): &(Classes, _)| Some(classes.cut()) == self.cut;
                if candidates.iter().any(has_served) {
                    candidates.retain(has_served);
                }
                (key_bits, first) = (longest, 0);
            }
            let added = &keys[first..];
            engine.workers.each(4 * added.len(), &mut candidates, |_, (classes, news)| *news = classes.add(added));
            candidates.retain(|(classes, _)| allowance.admits(engine, classes));
            candidates.sort_by_key(|(classes, _)| classes.size());
            match candidates.first() {
                None => break,
                Some((_, news)) if *news <= added.len() / KEYS_FOR_A_NEW_MISS => {
                    return Ok(Some(candidates.swap_remove(0).0));
                }
                // By now the sizes tell the cuts apart.
                Some((_, news)) if news * 4 <= added.len() => candidates.truncate(2),
                Some(_) => {}
            }
            draws = draws.end..draws.end + engine.tuning.batch.max(draws.end / 2);
        }
        Ok(None)
    }

    /// After a step: gives ranks to the states that had none, for the next time.
    pub fn learn(&mut self, engine: &Engine, unranked: &[u64], allowance: Allowance) {
        let Some(known) = self.kept.first_mut().filter(|_| !unranked.is_empty()) else { return };
        let mut classes = known.classes.clone();
        classes.add(unranked);
        if allowance.admits(engine, &classes) && allowance.sparseness(&classes) <= 2.0 * known.sparseness {
            known.rank = classes.rank(engine.space.loose_bits);
            known.classes = classes;
        }
    }
}
