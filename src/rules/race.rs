//! An algorithm portfolio: clause learning and the sweep take turns, by counts of work, until one is known to get through.
//!
//! A sweep keeps every beginning that only a later clue refutes, so a tight puzzle needs clauses. Only a sweep can count a loose
//! one. Its turn is a trial on a growing sample of each layer. When the sample is everything, the engine can do the same.

use super::account::Account;
use super::choose::{Candidate, Chosen, choose};
use super::constraints::Constraints;
use super::narrow::{Stop, narrowed};
use super::trial::estimate;
use crate::base::diagnostic::Outcome;
use crate::base::tuning::{Deriving, Racing};
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use std::borrow::BorrowMut;

/// The most states of a layer in a trial.
const LARGEST_SAMPLE: usize = 1 << 16;
/// A sample that has died out says nothing of the later layers. It must have been this large, and its estimate is taken up to this
/// many times, by how early it died.
const TELLING_SAMPLE: usize = 1 << 12;
const DOUBT: f64 = 300.0;

/// The sweep's side of a race.
pub struct Sweeper<'a> {
    pub chosen: Chosen,
    pub account: Account,
    sample: usize,
    /// That of its trials.
    work: u64,
    watch: &'a Watch,
}

impl<'a> Sweeper<'a> {
    pub fn new(constraints: Constraints, settings: &Deriving, watch: &'a Watch, usage: &Usage) -> Outcome<Sweeper<'a>> {
        let sizes = |constraints: &Constraints| {
            let open = || constraints.variables.iter().map(|coded| coded.size()).filter(|&size| size > 1);
            (open().count(), open().sum())
        };
        let mut account = Account::default();
        account.sizes[0] = sizes(&constraints);
        let chosen = match narrowed(constraints, settings, watch, usage) {
            Ok(constraints) => {
                account.sizes[1] = sizes(&constraints);
                choose(constraints, settings, watch, usage)?
            }
            Err(Stop::Impossible(span)) => Chosen::Impossible(span),
            Err(Stop::Failed(error)) => return Err(error),
        };
        Ok(Sweeper { chosen, account, sample: 64, work: 0, watch })
    }

    /// Takes its turn, after the clauses have had `work` in all. Tells whether the sweep should now be run: if it is known to be
    /// small, or seems to have no more than `patience` states for each unit of that.
    pub fn takes_over(&mut self, work: u64, patience: f64) -> Outcome<bool> {
        let Candidate { draft, estimate: latest, .. } = match &mut self.chosen {
            Chosen::Orders(candidates) => &mut candidates[0],
            Chosen::Impossible(_) => return Ok(true),
            Chosen::TooLarge(_) => return Ok(false),
        };
        let mut tables = None;
        loop {
            let states = latest.states * (1.0 + DOUBT * latest.unseen * latest.unseen);
            let is_telling = latest.unseen == 0.0 || self.sample >= TELLING_SAMPLE;
            let is_affordable = latest.is_exact || (is_telling && states <= patience * work as f64);
            if is_affordable || self.sample >= LARGEST_SAMPLE || self.work >= work {
                return Ok(is_affordable);
            }
            self.sample *= 4;
            let (sweep, ceilings) = tables.get_or_insert_with(|| (draft.sweep(&[]).0, draft.ceilings()));
            *latest = estimate(sweep, ceilings, self.sample, self.watch)?;
            self.work += latest.work;
        }
    }
}

/// The side of clause learning.
pub trait Learner {
    type Answer;

    /// Goes on for this many conflicts.
    fn turn(&mut self, conflicts: u64) -> Outcome<Option<Self::Answer>>;

    /// All its work so far.
    fn work(&self) -> u64;
}

pub enum Winner<T, S> {
    Clauses(T),
    Sweep(S),
}

/// Clauses go first, and `sweeper` is called only if their first turn is not enough.
pub fn race<'a, L: Learner, S: BorrowMut<Sweeper<'a>>>(
    learner: &mut L,
    sweeper: impl FnOnce() -> Outcome<S>,
    (first_turn, patience): (u64, f64),
    settings: &Deriving,
) -> Outcome<Winner<L::Answer, S>> {
    let is_off = settings.racing == Racing::Sweep || !Technique::ClauseLearning.is_on();
    let mut conflicts = if settings.racing == Racing::Clauses { u64::MAX } else { first_turn };
    let before = learner.work();
    if !is_off && let Some(answer) = learner.turn(conflicts)? {
        return Ok(Winner::Clauses(answer));
    }
    let mut sweeper = sweeper()?;
    while !is_off && !sweeper.borrow_mut().takes_over(learner.work() - before, patience)? {
        conflicts = conflicts.saturating_mul(2).max(1);
        if let Some(answer) = learner.turn(conflicts)? {
            return Ok(Winner::Clauses(answer));
        }
    }
    Ok(Winner::Sweep(sweeper))
}
