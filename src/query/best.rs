//! `minimize`, `maximize` and `shortest`. The run is found only if it is read.

use super::machine::{Needs, consult};
use super::odds::BestPlay;
use super::{Subject, cached, mismatch, runs};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::{Aim, Objective, Optimum};
use crate::eval::Evaluator;
use crate::ir::{Expr, Kind, Member, Question};
use crate::kernel::{Compiler, Job};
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

    pub(super) fn read(&self, evaluator: &Evaluator, member: &Member) -> Outcome<Value> {
        let value = cached(&self.value, || self.solve(evaluator, matches!(member, Member::Run | Member::Ties)))?;
        let rolls = self.subject.model(evaluator).effects.rolls;
        match (member, value) {
            (Member::Found, _) => Ok(value.is_some().into()),
            (Member::Ties, None) => Ok(Value::Int(0)),
            (_, None) if rolls => Err(fault("there is no best value, as no way of playing is sure to meet the goal")
                .help("`best_chance` gives the best chance of meeting it")),
            (_, None) => Err(fault("there is no best run, as no run meets the goal").help("look at `.found` first")),
            (Member::Value, Some(value)) => Ok(value.clone()),
            (Member::BestMoves, _) => {
                runs::opening_decisions(evaluator, &self.subject, self.decisions.get().ok_or_else(mismatch)?)
            }
            _ => {
                if self.witness.get().is_none() {
                    self.solve(evaluator, true)?;
                }
                let (run, ties) = self.witness.get().ok_or_else(mismatch)?;
                if *member == Member::Run { Ok(run.clone()) } else { ties.clone() }
            }
        }
    }

    fn solve(&self, evaluator: &Evaluator, witness: bool) -> Outcome<Option<Value>> {
        let (subject, model) = (&self.subject, self.subject.model(evaluator));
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
            let play =
                consult(evaluator, subject, Needs { chances: true, scores, ..Needs::default() }, |engine, _| {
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
            monotone: !scores || (!model.is_sweep() && !estimated && self.never_improves(evaluator, sign)?),
        };
        let optimum = consult(
            evaluator,
            subject,
            Needs { scores, preferences: advised, ..Needs::default() },
            |engine, machine| {
                let hint = "if the graph is infinite, promise with `estimate >= 0` or `estimate <= 0` that going on never improves the score";
                let unguided = |error: crate::base::diagnostic::Fault| {
                    if evaluator.watch.stopped() && !model.is_sweep() && !aim.monotone && !estimated {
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
            let run = runs::follow(evaluator, subject, &path, false)?;
            if !run.reached_goal(evaluator)? || (scores && run.score != value) {
                return Err(fault("internal error: the best run doesn't have the best score"));
            }
            if estimated {
                self.check_estimate(evaluator, &run, sign)?;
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

    /// Whether it is certain that no move's score, times `sign`, is negative.
    fn never_improves(&self, evaluator: &Evaluator, sign: i64) -> Outcome<bool> {
        let model = self.subject.model(evaluator);
        let bounds = Compiler::score_bounds(evaluator, &self.subject.instance, &Job::Moves(0..model.moves.len()))?;
        let by_ranges = bounds.is_some_and(|(low, high)| if sign == 1 { low >= 0 } else { high <= 0 });
        Ok(by_ranges
            || (sign == 1 && model.moves.iter().all(|action| self.scores_are_natural(evaluator, &action.body.expr))))
    }

    fn scores_are_natural(&self, evaluator: &Evaluator, body: &Expr) -> bool {
        !body.contains(&mut |expr| match &expr.kind {
            Kind::Score(amount) => !self.is_natural(evaluator, amount),
            Kind::Call(id, _) if evaluator.program.functions[*id].effects.scores => {
                !self.scores_are_natural(evaluator, &evaluator.program.functions[*id].body.expr)
            }
            _ => false,
        })
    }

    /// Whether every number in the expression's value is plainly not negative.
    fn is_natural(&self, evaluator: &Evaluator, expr: &Expr) -> bool {
        fn holds_none_negative(value: &Value) -> bool {
            match value {
                Value::Map(entries) => entries.values().all(holds_none_negative),
                Value::List(items) | Value::Tuple(items) => items.iter().all(holds_none_negative),
                other => !other.is_negative(),
            }
        }
        match &expr.kind {
            _ if expr.ty == crate::ir::Type::Bool => true,
            Kind::Literal(value) => holds_none_negative(value),
            Kind::Constant(place) => holds_none_negative(&self.subject.instance.constants[*place]),
            Kind::Global(id) => evaluator.global(*id).is_ok_and(|value| holds_none_negative(&value)),
            Kind::Apply(Op::Length | Op::Abs | Op::Popcount | Op::Gcd, _) => true,
            Kind::Apply(Op::Index | Op::Lookup | Op::Part(_) | Op::Same, operands) => {
                self.is_natural(evaluator, &operands[0])
            }
            Kind::Apply(Op::Add | Op::Multiply | Op::FloorDivide | Op::Min | Op::Max, operands) => {
                operands.iter().all(|operand| self.is_natural(evaluator, operand))
            }
            Kind::If(parts) => parts[1..].iter().all(|arm| self.is_natural(evaluator, arm)),
            _ => false,
        }
    }
}
