//! `minimize`, `maximize`, `shortest` and `best_chance`. Each part is found only if it is read.

use super::appraisal::Appraisal;
use super::consult::consult;
use super::precision::Precision;
use super::refusals::Wording;
use super::runs::{self, Run};
use super::score_range::never_improves;
use super::space::Needs;
use super::{Context, Subject, cached, mismatch};
use crate::base::diagnostic::{Fault, Outcome, fault, internal};
use crate::contract::Halt;
use crate::engine::{Aim, Choices, Objective, Optimum, Sense, Wager, Wanted};
use crate::eval::Evaluator;
use crate::ir::Member;
use crate::value::{self, Op, Value};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// What makes one run, or one way of playing, better than another.
#[derive(Clone, Copy, PartialEq)]
pub enum Merit {
    LeastScore,
    MostScore,
    FewestMoves,
    BestChance,
}

impl Merit {
    fn sense(self) -> Sense {
        match self {
            Merit::LeastScore | Merit::FewestMoves => Sense::Minimize,
            Merit::MostScore | Merit::BestChance => Sense::Maximize,
        }
    }

    fn reads_scores(self) -> bool {
        matches!(self, Merit::LeastScore | Merit::MostScore)
    }
}

pub struct Best {
    subject: Subject,
    merit: Merit,
    /// Without dice: what the most thorough search so far has found.
    found: RefCell<Option<Rc<Found>>>,
    /// With dice. Its graph is kept only until the best moves are known.
    appraisal: Appraisal,
    best_moves: OnceCell<Value>,
}

struct Found {
    extent: Wanted,
    /// None of these is there if no run meets the goal.
    value: Option<Value>,
    run: Option<Value>,
    ties: Option<Outcome<Value>>,
}

impl Best {
    pub fn pending(subject: Subject, merit: Merit, precision: Precision) -> Value {
        let identity = Value::tuple([subject.value.clone(), Value::Int(merit as i64), Value::Int(precision as i64)]);
        let objective = if merit == Merit::BestChance { Objective::Success } else { Objective::Score(merit.sense()) };
        let wager = Wager { objective, choices: Choices::Allowed, stuck: None };
        let needs = Needs { scores: merit.reads_scores(), ..Needs::CHANCES };
        let appraisal = Appraisal::new(&subject, wager, needs, precision);
        let best = Best { subject, merit, found: RefCell::new(None), appraisal, best_moves: OnceCell::new() };
        Value::object(identity, Rc::new(best))
    }

    pub fn read(&self, context: Context, member: &Member) -> Outcome<Value> {
        if self.subject.model(context.evaluator).effects.rolls {
            return self.read_with_dice(context, member);
        }
        let wanted = match member {
            Member::Run => Wanted::FirstRun,
            Member::Ties => Wanted::Ties,
            _ => Wanted::Cost,
        };
        let found = self.find(context, wanted)?;
        match (member, &found.value) {
            (Member::Found, value) => Ok(value.is_some().into()),
            (Member::Ties, None) => Ok(Value::Int(0)),
            (_, None) => Err(fault("there is no best run, as no run meets the goal").help("look at `.found` first")),
            (Member::Value, Some(value)) => Ok(value.clone()),
            (Member::Run, _) => found.run.clone().ok_or_else(mismatch),
            _ => found.ties.clone().ok_or_else(mismatch)?,
        }
    }

    fn read_with_dice(&self, context: Context, member: &Member) -> Outcome<Value> {
        if *member == Member::BestMoves && self.best_moves.get().is_none() {
            self.appraisal.valued(context)?;
        }
        match (member, self.appraisal.value(context)?) {
            (Member::Found, value) => Ok(value.is_some().into()),
            (_, None) => Err(fault("there is no best value, as no way of playing is sure to meet the goal")
                .help("`best_chance` gives the best chance of meeting it")),
            (Member::Value, Some(value)) => Ok(value),
            _ => cached(&self.best_moves, || {
                let decisions = self.appraisal.valued(context)?.valuation.best_decisions(context, 0)?;
                self.appraisal.release();
                runs::opening_decisions(context.evaluator, &self.subject, &decisions)
            })
            .cloned(),
        }
    }

    fn find(&self, context: Context, wanted: Wanted) -> Outcome<Rc<Found>> {
        if let Some(found) = self.found.borrow().as_ref().filter(|found| found.extent >= wanted) {
            return Ok(found.clone());
        }
        let found = Rc::new(self.search(context, wanted)?);
        self.found.replace(Some(found.clone()));
        Ok(found)
    }

    fn search(&self, context: Context, wanted: Wanted) -> Outcome<Found> {
        let evaluator = context.evaluator;
        let model = self.subject.model(evaluator);
        let sense = self.merit.sense();
        let scores = self.merit.reads_scores();
        // An estimate or a preference is about the score, so it says nothing of moves if there is one.
        let is_advised = scores || !model.effects.scores;
        let is_estimated = is_advised
            && model.estimate.as_ref().is_some_and(|estimate| estimate.at_least == (sense == Sense::Minimize));
        let is_monotone =
            !scores || (!model.is_sweep() && never_improves(evaluator, &self.subject.instance, sense.sign())?);
        let aim = Aim { sense, is_estimated, is_monotone };
        // The estimate is checked along a run.
        let wanted = if is_estimated && wanted == Wanted::Cost { Wanted::AnyRun } else { wanted };
        let needs = Needs { scores, preferences: is_advised, ..Needs::default() };
        let optimum = consult(context, &self.subject, needs, |inquiry| match inquiry.engine.optimum(aim, wanted) {
            Ok(None) => Ok(inquiry.note_no_runs().map(|()| None)?),
            Err(Halt::Failed(error))
                if inquiry.watch.stopped() && !inquiry.is_sweep && !is_monotone && !is_estimated =>
            {
                Err(unguided(error).into())
            }
            result => result,
        })?;
        match optimum {
            Some(optimum) => self.conclude(evaluator, aim, optimum),
            None => Ok(Found { extent: Wanted::Ties, value: None, run: None, ties: None }),
        }
    }

    fn conclude(&self, evaluator: &Evaluator, aim: Aim, optimum: Optimum) -> Outcome<Found> {
        let Optimum { cost, extent, run, ties } = optimum;
        let mut value = value::multiply(&Value::Int(cost), &Value::Int(aim.sense.sign()))?;
        let run = run.map(|path| runs::follow(evaluator, &self.subject, &path, false)).transpose()?;
        if let Some(run) = &run {
            let achieved = if self.merit.reads_scores() { run.score.clone() } else { run.moves.len().into() };
            if !run.reached_goal(evaluator)? || is_better(aim.sense, &value, &achieved) {
                return Err(internal("the best run doesn't have the best score"));
            }
            if aim.is_estimated {
                self.check_estimate(evaluator, run, aim.sense)?;
            }
            value = achieved;
        }
        let wording = Wording { evaluator, subject: &self.subject, has_markers: false };
        let ties = ties.map(|ties| ties.map(Value::from).map_err(|refusal| wording.of(refusal.into())));
        Ok(Found { extent, value: Some(value), run: run.map(Run::into_value), ties })
    }

    fn check_estimate(&self, evaluator: &Evaluator, run: &Run, sense: Sense) -> Outcome<()> {
        let instance = &self.subject.instance;
        let estimate = self.subject.model(evaluator).estimate.as_ref().ok_or_else(mismatch)?;
        let mut stages = Vec::new();
        runs::replay(evaluator, &self.subject, &run.moves, &mut |so_far| {
            stages.push((so_far.state.clone(), so_far.score.clone()))
        })?;
        stages.pop();
        for (state, score) in stages {
            let bound = evaluator.probe(instance, &estimate.bound, &state)?;
            let rest = value::apply(Op::Subtract, &[run.score.clone(), score])?;
            if is_better(sense, &rest, &bound) {
                let bound = bound.to_big();
                let rest = rest.to_big();
                let error =
                    fault(format!("this estimate is wrong: it gives {bound}, but a run goes on to score {rest}"));
                return Err(evaluator
                    .within_state(error.at(estimate.bound.expr.span), instance, &state)
                    .help("an estimate must hold for every way to finish"));
            }
        }
        Ok(())
    }
}

fn is_better(sense: Sense, score: &Value, other: &Value) -> bool {
    if sense == Sense::Minimize { score < other } else { score > other }
}

fn unguided(error: Fault) -> Fault {
    error.note("if the graph is infinite, promise with `estimate >= 0` or `estimate <= 0` that going on never improves the score")
}
