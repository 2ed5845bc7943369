//! Looks for a breach of a model's `estimate` or `prefer`, in a listing of states that trusts neither.
//!
//! A small model is listed whole, which settles the matter. Of a large one, the listing has the states nearest to the
//! start, and after the search those around its best run and beyond what it pruned. Every breach is a real one: a run
//! that beats an estimate, or two states of which the preferred one does worse.

mod breaches;
mod listing;

pub use breaches::{Mismatch, Scrutiny};

use super::aim::Aim;
use crate::contract::{Attempt, Path, Schedule};
use crate::engine::flow::{Engine, print_of};
use listing::{Cut, Listing};

/// After a search, the listing gets one more edge for this many of the search's states.
const SHARE: u64 = 10;
/// About what an edge of the listing takes, and it may have an eighth of the memory.
const BYTES_FOR_AN_EDGE: u64 = 8 * 256;
/// The length of a graph's runs, until one is known.
const GUESSED_LENGTH: usize = 64;

impl Engine<'_> {
    /// Lists the states from the start on, breadth first, as far as those of a small model.
    pub fn scrutinize_start(&self, aim: Aim) -> Attempt<Scrutiny> {
        let mut listing = Listing::new(self, aim, self.tuning.checked_edges)?;
        listing.spread(0, Cut::NONE, self.tuning.checked_edges)?;
        listing.scrutiny()
    }

    /// For after a search that has listed this many states, and perhaps given a run.
    pub fn scrutinize_far(&self, aim: Aim, run: Option<&Path>, searched: u64) -> Attempt<Scrutiny> {
        let more = (searched / SHARE).min(self.watch.budget.limit() / BYTES_FOR_AN_EDGE);
        let allowance = self.tuning.checked_edges / 2 + more as usize;
        let mut listing = Listing::new(self, aim, allowance.max(run.map_or(0, Vec::len)))?;
        listing.follow(0, run.into_iter().flatten().copied(), usize::MAX)?;
        let end = listing.spent + allowance;
        let levels = match self.space.schedule {
            Some(schedule) => Schedule::length(schedule).min(allowance as u128) as usize,
            None => 2 * run.map_or(GUESSED_LENGTH, Vec::len) + 1,
        };

        // Two beams that prune nothing, led by the estimate and by the cost alone.
        listing.spread(0, Cut { width: 1, levels, is_guided: true }, end - allowance / 2)?;
        for is_guided in [true, false] {
            let width = (allowance / 6 / levels.max(1) / listing.branching()).max(1);
            listing.spread(0, Cut { width, levels, is_guided }, listing.spent + allowance / 6)?;
        }

        // The whole futures of ever earlier states of the best run, in which any two states can be compared exactly.
        let best = listing.best_run()?.unwrap_or_default();
        let stops = listing.follow(0, best.iter().copied(), usize::MAX)?;
        let limit = listing.spent + allowance / 4;
        for back in
            std::iter::successors(Some(1), |back| Some(back + 1 + back / 2)).take_while(|&back| back <= best.len())
        {
            listing.spread(stops[best.len() - back], Cut::NONE, limit)?;
        }

        // Runs that leave the best at one move and then make its choices again, and dives from anywhere.
        for round in 0.. {
            if listing.spent >= end {
                break;
            }
            let random = |salt: u64, below: usize| (print_of(&[round, salt]) % below.max(1) as u64) as usize;
            if round % 2 == 0 && !best.is_empty() {
                let turn = random(0, best.len());
                let numbers = std::iter::once(random(1, 1 << 30) as u32).chain(best[turn + 1..].iter().copied());
                let last =
                    listing.follow(stops[turn], numbers, end)?.pop().expect("internal error: a walk has no start");
                listing.spread(last, Cut { width: 2, levels: 8, is_guided: true }, end)?;
            } else {
                listing.spread(random(0, listing.nodes.len()), Cut { width: 2, levels, is_guided: true }, end)?;
            }
        }
        listing.scrutiny()
    }
}
