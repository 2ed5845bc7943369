//! `solve`.

use super::consult::{Inquiry, consult};
use super::precision::{Precision, Valuation};
use super::runs::opening_decisions;
use super::space::Needs;
use super::{Context, Subject, cached, counts, mismatch};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::{Choices, Explored, NodeKeys, Objective, Sense, Solved, Stuck};
use crate::ir::Member;
use crate::value::Value;
use std::cell::OnceCell;
use std::rc::Rc;

/// The value of every position of a game.
pub enum Analysis {
    Certain(Box<Solved>),
    WithDice(Box<Valuation>, NodeKeys),
}

impl Analysis {
    pub fn of(context: Context, subject: &Subject, precision: Precision) -> Outcome<Analysis> {
        let model = subject.model(context.evaluator);
        let effects = model.effects;
        let stuck =
            if model.game.as_ref().is_some_and(|game| game.has_endings) { Stuck::IsAnError } else { Stuck::Loses };
        let needs = Needs { scores: effects.scores, chances: effects.rolls, ..Needs::default() };
        consult(context, subject, needs, |Inquiry { engine, .. }| {
            if !effects.rolls {
                return engine.solve(stuck).map(|solved| Analysis::Certain(Box::new(solved)));
            }
            let Explored { graph, keys } = engine.positions(stuck)?;
            let objective = if effects.scores { Objective::Score(Sense::Maximize) } else { Objective::Success };
            let valuation = Valuation::new(subject, engine.dice(graph, Choices::Allowed)?, objective, precision);
            Ok(Analysis::WithDice(Box::new(valuation), keys))
        })
    }

    pub fn keys(&self) -> &NodeKeys {
        match self {
            Analysis::Certain(solved) => &solved.keys,
            Analysis::WithDice(_, keys) => keys,
        }
    }

    pub fn value(&self, context: Context, node: usize) -> Outcome<Value> {
        match self {
            Analysis::Certain(solved) => Ok(Value::Int(solved.values[node])),
            Analysis::WithDice(valuation, _) => valuation.value(context, node)?.ok_or_else(mismatch),
        }
    }

    /// The numbers of the decisions that keep the position's value.
    pub fn best_decisions(&self, context: Context, node: usize) -> Outcome<Vec<usize>> {
        match self {
            Analysis::Certain(solved) => Ok(solved.best_moves(node).collect()),
            Analysis::WithDice(valuation, _) => valuation.best_decisions(context, node),
        }
    }

    fn values(&self, context: Context, subject: &Subject) -> Outcome<Value> {
        let keys = self.keys();
        let mut entries = Vec::with_capacity(keys.len());
        for node in 0..keys.len() {
            context.runtime.watch.check()?;
            entries.push((subject.state(keys.of(node)), self.value(context, node)?));
        }
        context.runtime.watch.charge(2 * size_of_val(&*entries))?;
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
        // Counting the positions needs no edges, and so a fraction of the memory.
        if *member == Member::Positions && self.analysis.get().is_none() {
            return Ok(
                (*cached(&self.positions, || Ok(counts::layers(context, &self.subject)?.into_iter().sum()))?).into()
            );
        }
        let analysis = cached(&self.analysis, || Analysis::of(context, &self.subject, self.precision))?;
        let value = analysis.value(context, 0)?;
        match (member, analysis) {
            (Member::Positions, _) => Ok(analysis.keys().len().into()),
            (Member::Value, _) => Ok(value),
            (Member::Values, _) => cached(&self.values, || analysis.values(context, &self.subject)).cloned(),
            (Member::Drawn, _) => Ok((!value.is_true()).into()),
            (Member::BestMoves, _) => cached(&self.best_moves, || {
                opening_decisions(context.evaluator, &self.subject, &analysis.best_decisions(context, 0)?)
            })
            .cloned(),
            _ if !value.is_true() => {
                Err(fault("the game is drawn, so it has no winner and no length").help("look at `.drawn` first"))
            }
            (Member::Winner, _) => Ok(value.is_negative().into()),
            (Member::Plies, Analysis::Certain(solved)) => Ok(Value::Int(solved.plies[0].into())),
            _ => Err(mismatch()),
        }
    }
}
