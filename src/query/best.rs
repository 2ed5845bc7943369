//! `minimize`, `maximize` and `shortest`. The run is found only if it is read.

use super::machine::{Needs, consult};
use super::odds::BestPlay;
use super::score_range::never_improves;
use super::{Context, Subject, cached, mismatch, runs};
use crate::base::diagnostic::{Outcome, fault, internal};
use crate::engine::{Aim, Objective, Optimum};
use crate::eval::Evaluator;
use crate::ir::{Member, Question};
use crate::value::{self, Op, Value};
use std::cell::OnceCell;
use std::rc::Rc;

pub struct Best {
    subject: Subject,
    question: Question,
    value: OnceCell<Option<Value>>,
    /// The first best run, and the number of them.
    witness: OnceCell<(Value, Outcome<Value>)>,
    /// With dice: the numbers of the best opening decisions.
    decisions: OnceCell<Vec<usize>>,
}

impl Best {
    pub(super) fn pending(subject: Subject, question: Question) -> Value {
        let identity = Value::tuple([subject.value.clone(), Value::text(format!("{question:?}"))]);
        Value::object(
            identity,
            Rc::new(Best {
                subject,
                question,
                value: OnceCell::new(),
                witness: OnceCell::new(),
                decisions: OnceCell::new(),
            }),
        )
    }

    pub(super) fn read(&self, context: Context, member: &Member) -> Outcome<Value> {
        let value = cached(&self.value, || self.solve(context, matches!(member, Member::Run | Member::Ties)))?;
        let rolls = self.subject.model(context.evaluator).effects.rolls;
        match (member, value) {
            (Member::Found, _) => Ok(value.is_some().into()),
            (Member::Ties, None) => Ok(Value::Int(0)),
            (_, None) if rolls => Err(fault("there is no best value, as no way of playing is sure to meet the goal")
                .help("`best_chance` gives the best chance of meeting it")),
            (_, None) => Err(fault("there is no best run, as no run meets the goal").help("look at `.found` first")),
            (Member::Value, Some(value)) => Ok(value.clone()),
            (Member::BestMoves, _) => {
                runs::opening_decisions(context.evaluator, &self.subject, self.decisions.get().ok_or_else(mismatch)?)
            }
            _ => {
                if self.witness.get().is_none() {
                    self.solve(context, true)?;
                }
                let (run, ties) = self.witness.get().ok_or_else(mismatch)?;
                if *member == Member::Run { Ok(run.clone()) } else { ties.clone() }
            }
        }
    }

    fn solve(&self, context: Context, witness: bool) -> Outcome<Option<Value>> {
        let (subject, model) = (&self.subject, self.subject.model(context.evaluator));
        let (sign, scores, exact) = match self.question {
            Question::Minimize { exact } => (1, true, exact),
            Question::Maximize { exact } => (-1, true, exact),
            Question::Shortest { exact } | Question::BestChance { exact } => (1, false, exact),
            _ => return Err(mismatch()),
        };
        if model.effects.rolls {
            let objective = if let Question::BestChance { .. } = self.question {
                Objective::Success
            } else {
                Objective::Score(-sign)
            };
            let play = consult(context, subject, Needs { chances: true, scores, ..Needs::default() }, |engine, _| {
                BestPlay::of(engine, engine.graph()?, objective, exact)
            })?;
            _ = self.decisions.set(play.best_decisions(0));
            let sign = if let Objective::Score(sign) = objective { sign } else { 1 };
            return play.value(0)?.map(|value| value::multiply(&value, &Value::Int(sign))).transpose();
        }
        // An estimate or a preference is about the score, so it says nothing of moves if there is one.
        let advised = scores || !model.effects.scores;
        let estimated = advised && model.estimate.as_ref().is_some_and(|estimate| estimate.at_least == (sign == 1));
        let aim = Aim {
            sign,
            estimated,
            monotone: !scores
                || (!model.is_sweep() && !estimated && never_improves(context.evaluator, &subject.instance, sign)?),
        };
        let optimum = consult(
            context,
            subject,
            Needs { scores, preferences: advised, ..Needs::default() },
            |engine, machine| {
                let hint = "if the graph is infinite, promise with `estimate >= 0` or `estimate <= 0` that going on never improves the score";
                let unguided = |error: crate::base::diagnostic::Fault| {
                    if context.evaluator.watch.stopped() && !model.is_sweep() && !aim.monotone && !estimated {
                        error.note(hint)
                    } else {
                        error
                    }
                };
                let optimum = engine.optimum(aim, witness || estimated).map_err(unguided)?;
                if optimum.is_none() { machine.note_no_runs().map(|()| None) } else { Ok(optimum) }
            },
        )?;
        let Some(Optimum { cost, witness }) = optimum else { return Ok(None) };
        let value = value::multiply(&Value::Int(cost), &Value::Int(sign))?;
        if let Some((path, ties)) = witness {
            let run = runs::follow(context.evaluator, subject, &path, false)?;
            if !run.reached_goal(context.evaluator)? || (scores && run.score != value) {
                return Err(internal("the best run doesn't have the best score"));
            }
            if estimated {
                self.check_estimate(context.evaluator, &run, sign)?;
            }
            _ = self.witness.set((run.into_value(), ties.map(Value::from)));
        }
        Ok(Some(value))
    }

    fn check_estimate(&self, evaluator: &Evaluator, run: &runs::Run, sign: i64) -> Outcome<()> {
        let (Some(estimate), instance) = (&self.subject.model(evaluator).estimate, &self.subject.instance) else {
            return Ok(());
        };
        let mut stages = Vec::new();
        runs::replay(evaluator, &self.subject, &run.moves, &mut |so_far| {
            stages.push((so_far.state.clone(), so_far.score.clone()))
        })?;
        stages.pop();
        for (state, score) in stages {
            let (bound, rest) = (
                evaluator.probe(instance, &estimate.bound, &state)?,
                value::apply(Op::Subtract, &[run.score.clone(), score])?,
            );
            if if sign == 1 { bound > rest } else { bound < rest } {
                let error = fault(format!(
                    "this estimate is wrong: it gives {}, but a run goes on to score {}",
                    bound.to_big(),
                    rest.to_big()
                ));
                return Err(evaluator
                    .within_state(error.at(estimate.bound.expr.span), instance, &state)
                    .help("an estimate must hold for every way to finish"));
            }
        }
        Ok(())
    }
}
