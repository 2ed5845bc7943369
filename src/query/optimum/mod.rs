//! `minimize`, `maximize`, `shortest`, `best_chance` and `worst_chance`. Each part is found only if it is read.

pub mod beam;
pub mod promises;
pub mod search;

use super::chance::precision::Precision;
use super::chance::value::ChanceValue;
use super::counting::listing::{Ranking, Runs};
use super::counting::made_marks;
use super::inquiry::Inquiry;
use super::plan::Coverage;
use super::promises::tallies::Stakes;
use super::runs::branches::opening_decisions;
use super::space::Needs;
use super::{Context, Subject, cached, mismatch};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::{Choices, Criterion, Objective, Purpose, Wanted, Ways};
use crate::ir::Member;
use crate::layout::Domain;
use crate::value::{self, Op, Value};
use search::{Found, Merit, OptimumQuery, no_best_run};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub struct Best {
    subject: Subject,
    merit: Merit,
    /// Without dice: what the most thorough search so far has found.
    found: RefCell<Option<Rc<Found>>>,
    /// It has a search of its own, so that it doesn't depend on what else is read.
    any_run: OnceCell<Rc<Found>>,
    /// With dice. Its graph is kept only until the best moves are known.
    chance_value: ChanceValue,
    best_moves: OnceCell<Value>,
    runs: OnceCell<Value>,
    marginals: OnceCell<Value>,
    ranked: OnceCell<Value>,
}

impl Best {
    pub fn pending(subject: Subject, merit: Merit, precision: Precision) -> Value {
        let identity = Value::tuple([subject.value.clone(), Value::Int(merit as i64), Value::Int(precision as i64)]);
        let is_hostile = merit == Merit::WorstChance;
        let objective =
            if is_hostile || merit == Merit::BestChance { Objective::Success } else { Objective::Score(merit.sense()) };
        let criterion = Criterion { objective, choices: Choices::Allowed, is_hostile, stuck: None };
        let stakes = if is_hostile { Stakes::GoalOrFailure } else { Stakes::Goal };
        let needs = Needs { scores: merit.reads_scores(), stakes, ..Needs::CHANCES };
        let chance_value = ChanceValue::new(&subject, criterion, (needs, Coverage::Start), precision);
        let best = Best {
            subject,
            merit,
            found: RefCell::new(None),
            any_run: OnceCell::new(),
            chance_value,
            best_moves: OnceCell::new(),
            runs: OnceCell::new(),
            marginals: OnceCell::new(),
            ranked: OnceCell::new(),
        };
        Value::object(identity, Rc::new(best))
    }

    pub fn read(&self, context: Context, member: &Member) -> Outcome<Value> {
        if self.subject.model(context.evaluator).effects.rolls {
            return self.read_with_dice(context, member);
        }
        let wanted = match member {
            Member::Runs => return cached(&self.runs, || self.list_runs(context)).cloned(),
            Member::Marginals => return cached(&self.marginals, || self.count_marks(context)).cloned(),
            Member::Ranked => return cached(&self.ranked, || self.rank_runs(context)).cloned(),
            Member::Found => Wanted::Existence,
            Member::AnyRun => Wanted::AnyRun,
            Member::Run => Wanted::FirstRun,
            Member::Ties => Wanted::Ties,
            Member::Value | Member::Bound | Member::Proved => Wanted::Cost,
            _ => return Err(mismatch()),
        };
        let found = self.find(context, wanted)?;
        match (member, &found.value) {
            (Member::Found, value) => Ok(value.is_some().into()),
            (Member::Ties, None) => Ok(Value::Int(0)),
            (Member::Proved, _) => Ok(true.into()),
            (_, None) => Err(no_best_run()),
            (Member::Value | Member::Bound, Some(value)) => Ok(value.clone()),
            (Member::Run | Member::AnyRun, _) => found.run.clone().ok_or_else(mismatch),
            _ => found.ties.clone().ok_or_else(mismatch)?,
        }
    }

    fn identity_of(&self, member: &str) -> Value {
        Value::tuple([self.subject.value.clone(), Value::Int(self.merit as i64), Value::text(member)])
    }

    fn over_best_runs<T>(
        &self,
        context: Context,
        purpose: Purpose,
        read: impl Fn(&Inquiry, Ways) -> Outcome<T>,
    ) -> Outcome<T> {
        let query = OptimumQuery::new(context, &self.subject, self.merit)?;
        let known = if query.aim.is_estimated { self.find(context, Wanted::AnyRun)?.cost } else { None };
        query.over_best_runs(known, purpose, read)
    }

    fn list_runs(&self, context: Context) -> Outcome<Value> {
        let ways = self.over_best_runs(context, Purpose::Runs, |_, ways| Ok(ways))?;
        Ok(Value::object(self.identity_of("runs"), Rc::new(Runs::through(self.subject.clone(), ways))))
    }

    fn count_marks(&self, context: Context) -> Outcome<Value> {
        let totals = self.over_best_runs(context, Purpose::Totals, |inquiry, ways| ways.totals(&inquiry.engine))?;
        Ok(Value::map(made_marks(&self.subject, totals.marks).map(|(mark, count)| (mark, count.into()))))
    }

    fn rank_runs(&self, context: Context) -> Outcome<Value> {
        let ranked = RefCell::new(OptimumQuery::new(context, &self.subject, self.merit)?.ranked()?);
        Ok(Value::object(self.identity_of("ranked"), Rc::new(Ranking { subject: self.subject.clone(), ranked })))
    }

    fn read_with_dice(&self, context: Context, member: &Member) -> Outcome<Value> {
        match member {
            Member::Values => return self.chance_value.optimal_policy(context)?.values(context),
            Member::Policy => return self.chance_value.optimal_policy(context)?.policy(context),
            Member::BestMoves if self.best_moves.get().is_none() => _ = self.chance_value.valued(context)?,
            _ => {}
        }
        match (member, self.chance_value.value(context)?) {
            (Member::Found, value) => Ok(value.is_some().into()),
            (_, None) => Err(fault("there is no best value, as no way of playing is sure to meet the goal")
                .help("`best_chance` gives the best chance of meeting it")),
            (Member::Value, Some(value)) => {
                let prelude = self.merit == Merit::FewestMoves && self.subject.has_prelude(context.evaluator);
                value::apply(Op::Subtract, &[value, prelude.into()])
            }
            (Member::BestMoves, _) => cached(&self.best_moves, || {
                let decisions = self.chance_value.valued(context)?.valuation.best_decisions(context, 0)?;
                self.chance_value.release();
                opening_decisions(context.evaluator, &self.subject, &decisions)
            })
            .cloned(),
            _ => Err(mismatch()),
        }
    }

    fn find(&self, context: Context, wanted: Wanted) -> Outcome<Rc<Found>> {
        let earlier = if wanted == Wanted::AnyRun { self.any_run.get().cloned() } else { self.found.borrow().clone() };
        if let Some(found) = earlier.filter(|found| found.extent >= wanted) {
            return Ok(found);
        }
        let query = OptimumQuery::new(context, &self.subject, self.merit)?;
        // Which run is found first may depend on a guessed layout, so such a run is never the one that is shown.
        let may_guess = self.subject.instance.layout.domains.iter().any(Domain::is_open);
        let any_run = || match self.found.borrow().clone().filter(|found| found.extent >= Wanted::AnyRun) {
            Some(found) if may_guess && wanted != Wanted::AnyRun => Ok(found),
            None if may_guess && wanted != Wanted::AnyRun => query.search(Wanted::AnyRun, None).map(Rc::new),
            _ => {
                cached(&self.any_run, || query.in_declared_layout().search(Wanted::AnyRun, None).map(Rc::new)).cloned()
            }
        };
        let found = match wanted {
            Wanted::AnyRun => any_run()?,
            // The estimate is checked along a run.
            Wanted::Cost if query.aim.is_estimated => any_run()?,
            Wanted::FirstRun | Wanted::Ties if query.aim.is_estimated => match any_run()?.cost {
                Some(cost) => Rc::new(query.search(wanted, Some(cost))?),
                None => any_run()?,
            },
            _ => Rc::new(query.search(wanted, None)?),
        };
        if wanted == Wanted::Existence && query.aim.is_estimated && found.extent == Wanted::AnyRun && !may_guess {
            _ = self.any_run.set(found.clone());
        }
        if self.found.borrow().as_ref().is_none_or(|earlier| earlier.extent < found.extent) {
            self.found.replace(Some(found.clone()));
        }
        Ok(found)
    }
}
