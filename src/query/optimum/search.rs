//! One search for the best run of a model without dice: what the engine is told, and what is made of its answer.

use super::promises::{Promises, is_better};
use crate::base::diagnostic::{Fault, Outcome, fault, internal};
use crate::contract::{Attempt, Halt, Refusal, Task};
use crate::engine::{Aim, Glimpse, Graph, Optimum, Purpose, Ranked, Sense, Wanted, Ways};
use crate::query::inquiry::{Inquiry, consult};
use crate::query::large::{JobSpec, Portable, run_job};
use crate::query::plan::{Ask, Facts};
use crate::query::runs::refusals::Wording;
use crate::query::runs::{self, Run};
use crate::query::score_range::never_improves;
use crate::query::space::Needs;
use crate::query::{Context, Subject};
use crate::value::Value;

/// A second operand of a search's job.
const WITHOUT_PREFERENCES: i64 = 1;

/// What makes one run, or one way of playing, better than another.
#[derive(Clone, Copy, PartialEq)]
pub enum Merit {
    LeastScore,
    MostScore,
    FewestMoves,
    BestChance,
    WorstChance,
}

impl Merit {
    pub fn sense(self) -> Sense {
        match self {
            Merit::LeastScore | Merit::FewestMoves => Sense::Minimize,
            Merit::MostScore | Merit::BestChance | Merit::WorstChance => Sense::Maximize,
        }
    }

    pub fn reads_scores(self) -> bool {
        matches!(self, Merit::LeastScore | Merit::MostScore)
    }
}

pub struct Found {
    pub extent: Wanted,
    /// None of these is there if no run meets the goal.
    pub cost: Option<i64>,
    pub value: Option<Value>,
    pub run: Option<Value>,
    pub ties: Option<Outcome<Value>>,
}

impl Portable for Optimum {
    fn to_value(&self) -> Option<Value> {
        let ties = self.ties.clone().transpose().ok()?.map(Value::from);
        Some(Value::tuple([
            Value::Int(self.cost),
            Value::Int(self.extent as i64),
            self.run.to_value()?,
            ties.to_value()?,
        ]))
    }

    fn from_value(value: &Value) -> Option<Optimum> {
        let [cost, extent, run, ties] = &*value.parts() else { return None };
        let extents = [Wanted::Existence, Wanted::Cost, Wanted::AnyRun, Wanted::FirstRun, Wanted::Ties];
        let ties = ties.parts().first().map(|ties| ties.to_big().into_owned().try_into()).transpose().ok()?;
        Some(Optimum {
            cost: cost.small()?,
            extent: *extents.get(extent.position()?)?,
            run: Portable::from_value(run)?,
            ties: ties.map(Ok),
            graph: None,
        })
    }
}

pub struct OptimumQuery<'a> {
    context: Context<'a>,
    subject: &'a Subject,
    merit: Merit,
    pub aim: Aim,
    needs: Needs,
    facts: Facts,
    /// If the model makes any that bear on this search.
    promises: Option<Promises<'a>>,
}

/// The facts of a search, if the model's promises are all trusted.
pub fn search_facts(context: Context, subject: &Subject, merit: Merit) -> Outcome<Facts> {
    let model = subject.model(context.evaluator);
    let sense = merit.sense();
    let has_costs = merit.reads_scores();
    // An estimate or a preference is about the score, so it says nothing of moves if there is one.
    let is_advised = has_costs || !model.effects.scores;
    let suits = model.estimate.as_ref().is_some_and(|estimate| estimate.at_least == (sense == Sense::Minimize));
    Ok(Facts {
        has_costs,
        is_monotone: !has_costs || (!model.is_sweep() && never_improves(context, &subject.instance, sense.sign())?),
        has_estimate: is_advised && suits,
        has_preferences: is_advised && !model.preferences.is_empty(),
        ..Facts::of(context, subject)
    })
}

impl<'a> OptimumQuery<'a> {
    pub fn new(context: Context<'a>, subject: &'a Subject, merit: Merit) -> Outcome<OptimumQuery<'a>> {
        let facts = search_facts(context, subject, merit)?;
        let Facts { has_costs: scores, has_estimate: is_estimated, is_monotone, .. } = facts;
        let is_rounded = is_estimated && subject.model(context.evaluator).probe(Task::FineEstimate).is_some();
        let aim = Aim { sense: merit.sense(), is_estimated, is_rounded, is_monotone };
        let needs = Needs { scores, ..Needs::PLAIN };
        let mut query = OptimumQuery { context, subject, merit, aim, needs, facts, promises: None };
        if is_estimated || facts.has_preferences {
            let promises = Promises { context, subject, aim, scores };
            let trust = promises.trust()?;
            query.aim = Aim { is_estimated: trust.estimate, is_rounded: is_rounded && trust.estimate, ..aim };
            query.needs.preferences = trust.preferences && !trust.is_small;
            query.promises = Some(promises);
        }
        Ok(query)
    }

    /// With only the promises that are trusted.
    fn facts(&self) -> Facts {
        Facts { has_estimate: self.aim.is_estimated, has_preferences: self.needs.preferences, ..self.facts }
    }

    fn consult<T>(&self, ask: Ask, needs: Needs, work: impl FnMut(&Inquiry) -> Attempt<T>) -> Outcome<T> {
        self.context.planned(ask, self.facts(), |context| consult(context, self.subject, needs, work))
    }

    /// For a run that is shown, though the order of the keys has chosen it.
    pub fn in_declared_layout(&self) -> OptimumQuery<'a> {
        OptimumQuery { needs: Needs { keeps_layout: true, ..self.needs }, ..*self }
    }

    pub fn without_preferences(&self) -> OptimumQuery<'a> {
        OptimumQuery { needs: Needs { preferences: false, ..self.needs }, ..*self }
    }

    /// One pass that keeps this many states of each layer. Preferences leave it room for more that matter.
    pub fn beam(&self, width: usize) -> Outcome<Glimpse> {
        let trust = self.promises.map(Promises::trust).transpose()?;
        let needs = Needs { preferences: trust.is_some_and(|trust| trust.preferences), ..self.needs };
        let listed = self.context.runtime.states_listed.get();
        let mut glimpse = self.consult(Ask::Beam, needs, |inquiry| inquiry.engine.beam(self.aim, width))?;
        // No preference is trusted to show that there is no run.
        glimpse.is_proved &= glimpse.best.is_some() || !self.needs.preferences;
        if let Some(bound) = glimpse.bound.or(glimpse.is_proved.then_some(i128::MAX)) {
            self.confirm(bound, glimpse.best.as_ref(), listed)?;
        }
        Ok(glimpse)
    }

    /// Looks for a breach of the promises that have shown this bound, in a search that began at this count of states.
    fn confirm(&self, bound: i128, optimum: Option<&Optimum>, listed_before: u64) -> Outcome<()> {
        let searched = self.context.runtime.states_listed.get().wrapping_sub(listed_before);
        let run = optimum.and_then(|optimum| optimum.run.as_ref());
        self.promises.map_or(Ok(()), |promises| promises.confirm(bound, run, searched))
    }

    /// `known` is the least cost, if the model has an estimate and an earlier search has found that.
    pub fn search(&self, wanted: Wanted, known: Option<i64>) -> Outcome<Found> {
        let listed = self.context.runtime.states_listed.get();
        let mut optimum = self.run_job(wanted, known, None)?;
        // No preference is trusted to show that there is no run.
        if optimum.is_none() && self.needs.preferences {
            optimum = self.without_preferences().run_job(wanted, known, Some(WITHOUT_PREFERENCES))?;
        }
        if let Some(optimum) = optimum.as_ref().filter(|optimum| optimum.extent > Wanted::Existence) {
            self.confirm(optimum.cost.into(), Some(optimum), listed)?;
        }
        self.conclude(optimum)
    }

    fn run_job(&self, wanted: Wanted, known: Option<i64>, variant: Option<i64>) -> Outcome<Option<Optimum>> {
        let name = match self.merit {
            Merit::LeastScore => "minimize",
            Merit::FewestMoves => "shortest",
            _ => "maximize",
        };
        let operands: Vec<Value> = std::iter::once(wanted as i64).chain(variant).map(Value::Int).collect();
        let job = JobSpec { name, operands: &operands };
        let mut search = |context: Context| self.optimum(context, wanted, known);
        run_job(self.context, self.subject, (Ask::Best(wanted), self.facts()), job, &mut search)
    }

    /// Another process's part in a search.
    pub fn follow(&self, wanted: Wanted) -> Outcome<()> {
        self.context.planned(Ask::Best(wanted), self.facts(), |context| self.optimum(context, wanted, None).map(drop))
    }

    fn optimum(&self, context: Context, wanted: Wanted, known: Option<i64>) -> Outcome<Option<Optimum>> {
        let OptimumQuery { aim, needs, .. } = *self;
        consult(context, self.subject, needs, |inquiry| match inquiry.engine.optimum(aim, wanted, known) {
            Ok(None) if !needs.preferences => Ok(inquiry.note_no_runs().map(|()| None)?),
            Err(Halt::Failed(error))
                if inquiry.watch.stopped() && !inquiry.is_sweep && !aim.is_monotone && !aim.is_estimated =>
            {
                Err(unguided(error).into())
            }
            result => result,
        })
    }

    /// What `read` makes of the ways through the best runs.
    pub fn over_best_runs<T>(
        &self,
        known: Option<i64>,
        purpose: Purpose,
        read: impl Fn(&Inquiry, Ways) -> Outcome<T>,
    ) -> Outcome<T> {
        // A preference would drop runs that tie.
        let needs = Needs { preferences: false, marks: purpose == Purpose::Totals, ..self.needs };
        let through_best_runs = |inquiry: &Inquiry| {
            let graph = match inquiry.engine.optimum(self.aim, Wanted::AllRuns, known)? {
                Some(optimum) => optimum.graph.ok_or_else(|| internal("the best runs have no graph"))?,
                None => Graph::without_runs(),
            };
            let sorted = graph.in_levels(inquiry.watch)?.map_err(Refusal::EndlessBestRuns)?;
            Ok(read(inquiry, inquiry.engine.ways(sorted.levelled, purpose)?)?)
        };
        self.consult(Ask::Best(Wanted::AllRuns), needs, through_best_runs)
    }

    pub fn ranked(&self) -> Outcome<Ranked> {
        self.consult(Ask::Ranked, self.needs, |inquiry| inquiry.engine.ranked(self.aim))
    }

    pub fn value_of(&self, cost: i128) -> Value {
        let prelude = !self.merit.reads_scores() && self.subject.has_prelude(self.context.evaluator);
        dashu_int::IBig::from(cost * i128::from(self.aim.sense.sign()) - i128::from(prelude)).into()
    }

    pub fn conclude(&self, optimum: Option<Optimum>) -> Outcome<Found> {
        let Some(Optimum { cost, extent, run, ties, .. }) = optimum else {
            return Ok(Found { extent: Wanted::Ties, cost: None, value: None, run: None, ties: None });
        };
        let evaluator = self.context.evaluator;
        let mut value = self.value_of(cost.into());
        let run = run.map(|path| runs::follow(evaluator, self.subject, &path, false)).transpose()?;
        if let Some(run) = &run {
            let achieved = if self.merit.reads_scores() { run.score.clone() } else { run.moves.len().into() };
            if !run.reached_goal(evaluator)? || is_better(self.aim.sense, &value, &achieved) {
                return Err(internal("the best run doesn't have the best score"));
            }
            if let Some(promises) = self.promises.filter(|_| self.aim.is_estimated) {
                promises.check_estimate(run)?;
            }
            value = achieved;
        }
        let wording = Wording { evaluator, subject: self.subject, has_markers: false };
        let ties = ties.map(|ties| ties.map(Value::from).map_err(|refusal| wording.of(refusal.into())));
        Ok(Found { extent, cost: Some(cost), value: Some(value), run: run.map(Run::into_value), ties })
    }
}

fn unguided(error: Fault) -> Fault {
    error.note("if the graph is infinite, promise with `estimate >= 0` or `estimate <= 0` that going on never improves the score")
}

pub fn no_best_run() -> Fault {
    fault("there is no best run, as no run meets the goal").help("look at `.found` first")
}
