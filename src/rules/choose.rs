//! Tries the orders, and keeps the one whose sweep seems to have the fewest states.

use super::automaton::Builder;
use super::constraints::Constraints;
use super::draft::{Draft, Trouble};
use super::order::{DECLARED, Order, orders};
use super::parts::Parts;
use super::trial::{Estimate, estimate};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::source::Span;
use crate::base::tuning::Deriving;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use crate::value::Value;

/// About the states that a first trial expands.
const TRIAL_STATES: usize = 12_000;
/// The most that a second one does.
const LONG_TRIAL_STATES: f64 = 200_000.0;
/// The engine lists about this many states in the time of a unit of work here.
const STATES_FOR_WORK: f64 = 3.0;
/// The order of the unknowns gives way only to one that seems this many times better.
const NOISE: f64 = 1.3;
/// A sweep of fewer states than this is not worth trying with other variables.
const WORTH_RECODING: f64 = 1e6;

pub struct Candidate {
    pub name: &'static str,
    is_greedy: bool,
    pub is_one_hot: bool,
    pub draft: Draft,
    pub estimate: Estimate,
    pub settled: Vec<u32>,
    pub marks: Vec<Value>,
}

pub enum Chosen {
    /// At least one, the best first.
    Orders(Vec<Candidate>),
    /// This rule never holds.
    Impossible(Span),
    /// This one's automaton is too large in every order.
    TooLarge(Span),
}

struct Chooser<'a> {
    settings: &'a Deriving,
    watch: &'a Watch,
    usage: &'a Usage,
    builder: Builder<'a>,
    /// The best first.
    candidates: Vec<Candidate>,
    too_large: Option<Span>,
}

impl Candidate {
    /// Ceilings are loose. A greedy order tends to cross a board at a slant, which has low ceilings in the corners, and in the middle
    /// layers that are far nearer to theirs. So where they are all there is to go by, it is judged by its widest.
    fn cost(&self) -> f64 {
        let Estimate { states, widest, is_ceiling, .. } = self.estimate;
        let states = if self.is_greedy && is_ceiling { 2.0 * widest * self.draft.steps.len() as f64 } else { states };
        if self.name == DECLARED { states } else { states * NOISE }
    }
}

fn trial(draft: &Draft, states: usize, watch: &Watch) -> Outcome<Estimate> {
    estimate(&draft.sweep(&[]).0, &draft.ceilings(), (states / draft.steps.len()).max(24), watch)
}

pub fn choose(constraints: Constraints, settings: &Deriving, watch: &Watch, usage: &Usage) -> Outcome<Chosen> {
    let mut chooser =
        Chooser { settings, watch, usage, builder: Builder::new(watch), candidates: Vec::new(), too_large: None };
    let one_hot = Technique::OneHot.is_on().then(|| constraints.one_hot(settings.one_hot_values)).flatten();
    let is_forced = settings.order.is_some();
    if !(is_forced && one_hot.is_some())
        && let Some(span) = chooser.try_orders(constraints, false)?
    {
        return Ok(Chosen::Impossible(span));
    }
    if let Some(one_hot) = one_hot.filter(|_| chooser.least_states() > WORTH_RECODING)
        && let Some(span) = chooser.try_orders(one_hot, true)?
    {
        return Ok(Chosen::Impossible(span));
    }
    chooser.try_again()?;
    match chooser.too_large {
        _ if !chooser.candidates.is_empty() => Ok(Chosen::Orders(chooser.candidates)),
        Some(span) => Ok(Chosen::TooLarge(span)),
        None => Err(internal("no order was tried")),
    }
}

impl Chooser<'_> {
    fn least_states(&self) -> f64 {
        self.candidates.first().map_or(f64::INFINITY, |best| best.estimate.states)
    }

    fn sort(&mut self) {
        self.candidates.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
    }

    /// Gives a rule that never holds, if it meets one.
    fn try_orders(&mut self, constraints: Constraints, is_one_hot: bool) -> Outcome<Option<Span>> {
        let mut parts = Parts::of(constraints, self.settings, &mut self.builder, self.usage)?;
        let mut orders = orders(&parts);
        let narrowest = orders.iter().map(|order| order.cutwidth).fold(f64::INFINITY, f64::min);
        let is_wide = |order: &Order| order.cutwidth > 1.35 * narrowest + 3.0;
        match self.settings.order {
            Some(forced) => orders = vec![orders.swap_remove(forced % orders.len())],
            None if !Technique::OtherOrder.is_on() => orders.truncate(1),
            None => orders.sort_by_key(is_wide),
        }
        let mut failures = 0;
        for order in orders {
            let is_hopeless = is_wide(&order) && !self.candidates.is_empty();
            if is_hopeless
                || self.least_states() < (self.builder.work as f64 * STATES_FOR_WORK).max(TRIAL_STATES as f64)
                || failures == 3
            {
                break;
            }
            match Draft::of(&mut parts, &order.variables, self.settings, &mut self.builder) {
                Ok(mut draft) => {
                    draft.conjoin_single_steps();
                    let estimate = trial(&draft, TRIAL_STATES, self.watch)?;
                    self.builder.work += estimate.work;
                    self.candidates.push(Candidate {
                        name: order.name,
                        is_greedy: order.is_greedy,
                        is_one_hot,
                        draft,
                        estimate,
                        settled: parts.constraints.settled.clone(),
                        marks: parts.marks.clone(),
                    });
                    self.sort();
                }
                Err(Trouble::Impossible(span)) => return Ok(Some(span)),
                Err(Trouble::TooLarge(span)) => (self.too_large, failures) = (Some(span), failures + 1),
                Err(Trouble::Failed(error)) => return Err(error),
            }
        }
        Ok(None)
    }

    /// A small sample of a tight puzzle is noisy. So the close ones are tried again, for a small share of what the sweep will take.
    fn try_again(&mut self) -> Outcome<()> {
        let least = self.least_states();
        let states = (least / 200.0).min(LONG_TRIAL_STATES) as usize;
        let is_close =
            |candidate: &&mut Candidate| candidate.estimate.states < 10.0 * least && !candidate.estimate.is_ceiling;
        let mut close: Vec<&mut Candidate> = self.candidates.iter_mut().filter(is_close).take(3).collect();
        if close.len() > 1 && states > 2 * TRIAL_STATES {
            for candidate in &mut close {
                candidate.estimate = trial(&candidate.draft, states, self.watch)?;
            }
            self.sort();
        }
        Ok(())
    }
}
