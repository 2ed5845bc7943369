//! A breadth-first search that holds no keys: the states that it has seen, and its layer, are a bit for each rank.
//!
//! It suits a large graph whose states have a perfect hash, as permutations do. The states that turn out to have no rank get one
//! after their layer, and the bits are then moved to their new places.

use super::Engine;
use super::drive::Stretch;
use crate::base::diagnostic::Outcome;
use crate::base::system::{prefer_huge_pages, release_free_memory};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Keys, Task};
use crate::engine::store::rank::{Classes, Rank, ones};
use crate::engine::store::with_best_instructions;

/// With more ranks than this for each state that has been seen, the bits take more room than a table.
const RANKS_FOR_A_STATE: u64 = 64;
/// What hashing a state's edges costs, in words of bits that are read or states that are ranked anew.
const STATE_COST: usize = 8;
/// Each has bits of its own.
const MOST_THREADS: usize = 8;
const SAMPLE_STATES: usize = 1000;

pub struct RankedSearch {
    classes: Classes,
    rank: Rank,
    seen: Vec<u64>,
    layer: Vec<u64>,
    /// The work that has been saved so far.
    credit: usize,
    stretches: Vec<Stretch<Found>>,
}

/// The successors that one thread has found.
#[derive(Default)]
struct Found {
    bits: Vec<u64>,
    unranked: Vec<u64>,
}

/// The keys of the states that have been seen, and of those among them that are to be expanded next.
pub struct Unranked {
    pub seen: Vec<u64>,
    pub layer: Vec<u64>,
}

fn keys_of<'a>(rank: &'a Rank, bits: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
    let ranks = bits.iter().enumerate().flat_map(|(place, &word)| ones(word).map(move |bit| 64 * place + bit));
    ranks.map(rank.keys_from(0))
}

fn zeros(words: usize) -> Vec<u64> {
    let bits = vec![0; words];
    prefer_huge_pages(bits.as_ptr(), words);
    bits
}

fn bits_of(rank: &Rank, keys: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut bits = zeros(rank.size().div_ceil(64));
    keys.map(rank.tables.ranker()).for_each(|own| bits[own as usize / 64] |= 1 << (own % 64));
    bits
}

fn count(bits: &[u64]) -> usize {
    with_best_instructions(
        #[inline(always)]
        || bits.iter().map(|word| word.count_ones() as usize).sum(),
    )
}

impl RankedSearch {
    /// Takes over from a search that has seen these keys, if they have ranks that may pay.
    pub fn of(engine: &Engine, seen: &[Keys], layer: &[u64]) -> Outcome<Option<RankedSearch>> {
        let keys = || seen.iter().flat_map(|keys| keys.words).copied();
        let states: usize = seen.iter().map(|keys| keys.len()).sum();
        let is_good = |classes: &Classes| {
            let is_shared = classes.halves() * engine.tuning.states_for_a_half <= 8 * states;
            is_shared && classes.fits(RANKS_FOR_A_STATE * states.min(STATE_COST * layer.len()) as u64)
        };
        let mut candidates =
            Classes::candidates(u64::BITS - keys().fold(0u64, |all, key| all | key).leading_zeros(), engine.space);
        // A poor cut soon shows.
        for part in seen.chunks(seen.len().div_ceil(16)) {
            engine.watch.check()?;
            engine.workers.each(states, &mut candidates, |_, classes| {
                part.iter().for_each(|keys| _ = classes.add(keys.words));
            });
            candidates.retain(is_good);
        }
        let Some(mut classes) = candidates.into_iter().min_by_key(Classes::size) else { return Ok(None) };
        let rank = classes.rank(0);
        let seen = bits_of(&rank, keys());
        let layer = bits_of(&rank, layer.iter().copied());
        engine.usage.note(Technique::RankedSearch);
        Ok(Some(RankedSearch { classes, rank, seen, layer, credit: STATE_COST * states, stretches: Vec::new() }))
    }

    /// Adds the size of each layer, up to the distance `farthest`. If ranks cease to pay before then, it gives its states back.
    pub fn add_sizes(mut self, engine: &Engine, sizes: &mut Vec<usize>, farthest: usize) -> Attempt<Option<Unranked>> {
        release_free_memory();
        loop {
            let states = self.report(engine)?;
            sizes.extend((states > 0).then_some(states));
            if states == 0 || sizes.len() > farthest {
                return Ok(None);
            } else if let Some(unranked) = self.advance(engine, states)? {
                return Ok(Some(unranked));
            }
        }
    }

    /// Tells the observer of the current layer, and gives its size.
    fn report(&self, engine: &Engine) -> Attempt<usize> {
        let states = count(&self.layer);
        let mut key_of = self.rank.keys_from(0);
        let filled =
            self.layer.iter().enumerate().filter(|(_, word)| **word != 0).step_by(states / 64 / SAMPLE_STATES + 1);
        let sample =
            filled.take(64 * SAMPLE_STATES).map(|(place, word)| key_of(64 * place + word.trailing_zeros() as usize));
        if states > 0 {
            engine.observer.layer(states, Keys { words: &sample.collect::<Vec<_>>(), stride: 1 })?;
        }
        Ok(states)
    }

    /// Goes on to the next layer, from one of this many states.
    fn advance(&mut self, engine: &Engine, states: usize) -> Attempt<Option<Unranked>> {
        if let Err(error) = self.expand(engine) {
            let layer: Vec<u64> = keys_of(&self.rank, &self.layer).take_while(|_| !engine.watch.stopped()).collect();
            return Err(engine.least_failure(error.into(), Keys { words: &layer, stride: 1 }, count(&self.seen)));
        }
        let RankedSearch { classes, rank, seen, layer, credit, stretches } = self;
        layer.fill(0);
        let mut unranked = Vec::new();
        for Stretch { output: found, .. } in stretches.iter_mut() {
            layer.iter_mut().zip(&mut found.bits).for_each(|(all, own)| *all |= std::mem::take(own));
            unranked.append(&mut std::mem::take(&mut found.unranked));
        }
        for (new, seen) in layer.iter_mut().zip(seen.iter_mut()) {
            (*new, *seen) = (*new & !*seen, *new | *seen);
        }
        let known = if unranked.is_empty() { 0 } else { count(seen) };
        let new = classes.add(&unranked);
        let left = credit
            .saturating_add(states.saturating_mul(STATE_COST))
            .checked_sub(seen.len() + known + unranked.len() / 2);
        let fits = unranked.is_empty() || classes.fits(RANKS_FOR_A_STATE * (known + new) as u64);
        let Some(left) = left.filter(|_| fits) else {
            unranked.sort_unstable();
            unranked.dedup();
            engine.watch.charge_each(count(seen) + unranked.len(), 16)?;
            let [seen, layer] = [seen, layer].map(|bits| keys_of(rank, bits).chain(unranked.iter().copied()).collect());
            engine.usage.note(Technique::UnrankedSearch);
            return Ok(Some(Unranked { seen, layer }));
        };
        *credit = left;
        if !unranked.is_empty() {
            engine.usage.add(Technique::UnrankedKeys, new);
            engine.watch.charge(classes.size() as usize / 4)?;
            rank.drop_tables();
            stretches.clear();
            let old = std::mem::replace(rank, classes.rank(0));
            let mut both = [seen, layer];
            engine.workers.each(known, &mut both, |_, bits| {
                **bits = bits_of(rank, keys_of(&old, bits).chain(unranked.iter().copied()))
            });
            drop((old, unranked));
            release_free_memory();
        }
        Ok(None)
    }

    fn expand(&mut self, engine: &Engine) -> Outcome<()> {
        let RankedSearch { rank, layer, stretches, .. } = self;
        let rank = &*rank;
        let size = rank.size() as u64;
        let words = layer.len();
        let threads = engine.workers.threads().min(MOST_THREADS);
        engine.watch.charge(8 * words * threads.saturating_sub(stretches.len()))?;
        let mut all = keys_of(rank, layer).peekable();
        let mut keys = Vec::new();
        while all.peek().is_some() {
            keys.clear();
            keys.extend(all.by_ref().take(engine.tuning.search_batch));
            if engine.is_game() {
                let mut verdicts = engine.verdicts(&[Keys { words: &keys, stride: 1 }])?.into_iter();
                keys.retain(|_| verdicts.next().is_some_and(|verdict| !verdict.is_final()));
            }
            let batches = engine.batches(&[Keys { words: &keys, stride: 1 }]);
            engine.drive_within(threads, Task::Moves, &batches, stretches, &|found: &mut Found, _, edges| {
                if found.bits.len() != words {
                    found.bits = zeros(words);
                }
                let bits = &mut found.bits[..];
                let rank_of = rank.tables.ranker();
                with_best_instructions(
                    #[inline(always)]
                    || {
                        for &key in &edges.keys {
                            match rank_of(key) {
                                own if own < size => bits[own as usize / 64] |= 1 << (own % 64),
                                _ => found.unranked.push(key),
                            }
                        }
                    },
                );
            })?;
        }
        Ok(())
    }
}
