//! `solve`.

use super::appraisal::Appraisal;
use super::consult::consult;
use super::position::Board;
use super::precision::Precision;
use super::runs::opening_decisions;
use super::space::Needs;
use super::{Context, Subject, cached, counts, mismatch};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::{Choices, Objective, Sense, Solved, Stuck, Wager};
use crate::ir::Member;
use crate::value::Value;
use std::cell::OnceCell;
use std::rc::Rc;

/// The values of a game's positions.
pub enum Analysis {
    Certain(Rc<Solved>),
    /// It is worked out as it is read.
    WithDice(Box<Appraisal>),
}

/// How things stand in one position.
pub struct Outlook {
    pub value: Value,
    /// The numbers of the decisions that keep the value.
    pub best: Vec<usize>,
    /// Without dice: the one of those that wins soonest or loses latest, and the moves that are then left.
    pub perfect: Option<usize>,
    pub plies: Option<i64>,
}

impl Analysis {
    pub fn of(context: Context, subject: &Subject, precision: Precision) -> Outcome<Analysis> {
        let model = subject.model(context.evaluator);
        let effects = model.effects;
        let stuck =
            if model.game.as_ref().is_some_and(|game| game.has_endings) { Stuck::IsAnError } else { Stuck::Loses };
        let needs = Needs { scores: effects.scores, chances: effects.rolls, ..Needs::default() };
        if !effects.rolls {
            return consult(context, subject, needs, |inquiry| {
                Ok(Analysis::Certain(Rc::new(inquiry.engine.solve(stuck)?)))
            });
        }
        let objective = if effects.scores { Objective::Score(Sense::Maximize) } else { Objective::Success };
        let wager = Wager { objective, choices: Choices::Allowed, stuck: Some(stuck) };
        Ok(Analysis::WithDice(Box::new(Appraisal::new(subject, wager, needs, precision))))
    }

    pub fn outlook(&self, context: Context, subject: &Subject, state: &[Value]) -> Outcome<Outlook> {
        match self {
            Analysis::Certain(solved) => {
                let board = Board { evaluator: context.evaluator, subject, solved };
                let position = board.position(state)?;
                let moves = board.moves(&position)?;
                Ok(Outlook {
                    value: Value::Int(solved.value(position.number)),
                    best: board.best_moves(&position, &moves)?,
                    perfect: board.perfect_move(&position, &moves)?,
                    plies: solved.plies(position.number),
                })
            }
            Analysis::WithDice(appraisal) => {
                let valued = appraisal.valued(context)?;
                let node = valued.keys.find(&subject.key(context.evaluator, state)?).ok_or_else(mismatch)?;
                let value = valued.valuation.value(context, node)?.ok_or_else(mismatch)?;
                Ok(Outlook { value, best: valued.valuation.best_decisions(context, node)?, perfect: None, plies: None })
            }
        }
    }

    fn values(&self, context: Context, subject: &Subject) -> Outcome<Value> {
        let watch = &context.runtime.watch;
        let mut entries = Vec::new();
        match self {
            Analysis::Certain(solved) => solved.positions.try_each(|key| {
                entries.push((subject.state(key), Value::Int(solved.value(entries.len()))));
                watch.check()
            })?,
            Analysis::WithDice(appraisal) => {
                let valued = appraisal.valued(context)?;
                for node in 0..valued.keys.len() {
                    watch.check()?;
                    let value = valued.valuation.value(context, node)?.ok_or_else(mismatch)?;
                    entries.push((subject.state(valued.keys.of(node)), value));
                }
            }
        }
        watch.charge(2 * size_of_val(&*entries))?;
        Ok(Value::map(entries))
    }
}

pub struct Solution {
    subject: Subject,
    precision: Precision,
    analysis: OnceCell<Analysis>,
    positions: OnceCell<usize>,
    values: OnceCell<Value>,
    best_moves: OnceCell<Value>,
}

impl Solution {
    pub fn pending(subject: Subject, precision: Precision) -> Value {
        let identity = subject.value.clone();
        let solution = Solution {
            subject,
            precision,
            analysis: OnceCell::new(),
            positions: OnceCell::new(),
            values: OnceCell::new(),
            best_moves: OnceCell::new(),
        };
        Value::object(identity, Rc::new(solution))
    }

    pub(super) fn read(&self, context: Context, member: &Member) -> Outcome<Value> {
        let subject = &self.subject;
        let analysis = || cached(&self.analysis, || Analysis::of(context, subject, self.precision));
        match (member, self.analysis.get()) {
            (Member::Positions, Some(Analysis::Certain(solved))) => Ok(solved.positions.len().into()),
            // Counting the positions needs no values, and so a fraction of the memory.
            (Member::Positions, _) => {
                Ok((*cached(&self.positions, || Ok(counts::layers(context, subject)?.into_iter().sum()))?).into())
            }
            (Member::Values, _) => cached(&self.values, || analysis()?.values(context, subject)).cloned(),
            (Member::BestMoves, _) => cached(&self.best_moves, || {
                let best = analysis()?.outlook(context, subject, &subject.instance.start)?.best;
                opening_decisions(context.evaluator, subject, &best)
            })
            .cloned(),
            _ => self.read_outcome(context, analysis()?, member),
        }
    }

    fn read_outcome(&self, context: Context, analysis: &Analysis, member: &Member) -> Outcome<Value> {
        let (value, plies) = match analysis {
            Analysis::Certain(solved) => {
                let start = solved.positions.of(&self.subject.instance.start_key);
                (Value::Int(solved.value(start)), solved.plies(start))
            }
            Analysis::WithDice(appraisal) => (appraisal.value(context)?.ok_or_else(mismatch)?, None),
        };
        match member {
            Member::Value => Ok(value),
            Member::Drawn => Ok((!value.is_true()).into()),
            _ if !value.is_true() => {
                Err(fault("the game is drawn, so it has no winner and no length").help("look at `.drawn` first"))
            }
            Member::Winner => Ok(value.is_negative().into()),
            _ => plies.map(Value::Int).ok_or_else(mismatch),
        }
    }
}
