//! An algorithm portfolio: gives a rival search turns beside one that lists states, in case it can answer without them all.
//!
//! The turns come between layers, by the count of states. So which of the two wins doesn't depend on threads.

use super::Engine;
use crate::contract::{Attempt, Halt, Keys, Method, Observer, Path, Unobserved};
use std::cell::{Cell, RefCell};

/// When a rival's turns come, and what follows if one fails.
#[derive(Clone, Copy)]
pub struct Turns {
    /// After this many states.
    pub first: usize,
    /// For a listing that may begin again, sooner or later as its code is fast or slow. Its turns then come at the same
    /// layers in every engine, and so the same side is the first to meet a mistake.
    pub count_each_pass_anew: bool,
    /// Whether an error of the rival's ends the listing too. If not, the rival just has no more turns, and the listing
    /// will meet that error if it matters.
    pub heeds_errors: bool,
}

struct Referee<'a, T, R> {
    turns: Turns,
    engine: &'a Engine<'a>,
    /// Until it has ended.
    rival: RefCell<Option<R>>,
    states: Cell<usize>,
    next_turn: Cell<usize>,
    /// How the rival has ended, if that settles the question.
    ending: RefCell<Option<Attempt<T>>>,
}

impl<T, R: FnMut(&Engine, usize) -> Attempt<Option<T>>> Observer for Referee<'_, T, R> {
    fn pass_begins(&self) {
        if self.turns.count_each_pass_anew {
            self.states.set(0);
        }
        self.engine.observer.pass_begins();
    }

    fn layer(&self, states: usize, sample: Keys) -> Attempt<()> {
        self.engine.observer.layer(states, sample)?;
        let listed = self.states.get().saturating_add(states);
        self.states.set(listed);
        if listed > self.next_turn.get()
            && let Some(mut rival) = self.rival.take()
        {
            self.next_turn.set(listed.saturating_add(listed / 2));
            match rival(&self.engine.observed_by(&Unobserved), listed) {
                Ok(None) => _ = self.rival.replace(Some(rival)),
                Ok(Some(answer)) => _ = self.ending.replace(Some(Ok(answer))),
                Err(halt) if self.turns.heeds_errors => _ = self.ending.replace(Some(Err(halt))),
                Err(_) => self.engine.watch.check()?,
            }
        }
        if self.ending.borrow().is_some() { Err(Halt::Abandoned("a rival had the answer first")) } else { Ok(()) }
    }

    fn abandoned(&self, method: Method, reason: &'static str) {
        self.engine.observer.abandoned(method, reason);
    }

    fn won_by(&self, rival: Method) {
        self.engine.observer.won_by(rival);
    }

    fn improved(&self, run: &Path, score: i128) {
        self.engine.observer.improved(run, score);
    }

    fn bounded(&self, score: i128) {
        self.engine.observer.bounded(score);
    }

    fn tally_passed(&self) {
        self.engine.observer.tally_passed();
    }
}

impl Engine<'_> {
    /// The answer of `listing`, unless `rival` has one first. That is told how many states have been listed.
    pub(in crate::engine) fn portfolio<T>(
        &self,
        listing: impl FnOnce(&Engine) -> Attempt<T>,
        rival: impl FnMut(&Engine, usize) -> Attempt<Option<T>>,
    ) -> Attempt<T> {
        let turns = Turns { first: self.tuning.listed_states, count_each_pass_anew: false, heeds_errors: false };
        self.portfolio_with(turns, listing, rival)
    }

    pub(in crate::engine) fn portfolio_with<T>(
        &self,
        turns: Turns,
        listing: impl FnOnce(&Engine) -> Attempt<T>,
        rival: impl FnMut(&Engine, usize) -> Attempt<Option<T>>,
    ) -> Attempt<T> {
        let referee = Referee {
            engine: self,
            rival: RefCell::new(Some(rival)),
            states: Cell::new(0),
            next_turn: Cell::new(turns.first),
            turns,
            ending: RefCell::new(None),
        };
        let listed = listing(&self.observed_by(&referee));
        referee.ending.into_inner().unwrap_or(listed)
    }
}
