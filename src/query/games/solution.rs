//! `solve`. Each part is found only if it is read, and by the cheapest method that gives it.

use super::analysis::{Analysis, Decision, Tables, map_of_positions, rules};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::engine::{Opening, Sought};
use crate::ir::Member;
use crate::query::chance::precision::Precision;
use crate::query::plan::Coverage;
use crate::query::runs::branches::opening_decisions;
use crate::query::{Context, Subject, cached, distances, mismatch};
use crate::value::Value;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub struct Solution {
    subject: Subject,
    precision: Precision,
    analysis: OnceCell<Analysis>,
    /// With dice and a symmetry: an analysis that is good for the start alone.
    merged: OnceCell<Analysis>,
    /// Without dice: what is known of the start while there is no analysis.
    opening: RefCell<Option<Opening>>,
    plies: OnceCell<Option<i64>>,
    tables: RefCell<Tables>,
    positions: OnceCell<usize>,
    values: OnceCell<Value>,
    plies_from: OnceCell<Value>,
    best_moves: OnceCell<Value>,
}

impl Solution {
    pub fn pending(subject: Subject, precision: Precision) -> Value {
        let identity = Value::tuple([subject.value.clone(), Value::Int(precision as i64)]);
        let solution = Solution {
            subject,
            precision,
            analysis: OnceCell::new(),
            merged: OnceCell::new(),
            opening: RefCell::new(None),
            plies: OnceCell::new(),
            tables: RefCell::default(),
            positions: OnceCell::new(),
            values: OnceCell::new(),
            plies_from: OnceCell::new(),
            best_moves: OnceCell::new(),
        };
        Value::object(identity, Rc::new(solution))
    }

    pub fn analysis(&self, context: Context) -> Outcome<&Analysis> {
        self.tables.take();
        cached(&self.analysis, || Analysis::of(context, &self.subject, self.precision))
    }

    /// Solves every position, where that is to be done in any case. Only the start's need be kept if it may spill.
    pub fn list_positions(&self, context: Context) -> Outcome<()> {
        if context.services.resources.get().is_some() && !rules(context, &self.subject).1.chances {
            return self.plies(context).map(drop);
        }
        self.analysis(context).map(drop)
    }

    pub(in crate::query) fn read(&self, context: Context, member: &Member) -> Outcome<Value> {
        let subject = &self.subject;
        let prelude = subject.has_prelude(context.evaluator);
        match (member, self.analysis.get()) {
            (Member::Positions, Some(Analysis::Certain(solved, _))) => {
                Ok((solved.positions.len() - usize::from(prelude)).into())
            }
            // Counting the positions needs no values, and so a fraction of the memory.
            (Member::Positions, _) => {
                let count = || Ok(distances::layers(context, subject, None)?.into_iter().sum());
                cached(&self.positions, count).map(|&positions| positions.into())
            }
            (Member::Values, _) => cached(&self.values, || self.analysis(context)?.values(context)).cloned(),
            (Member::Policy | Member::PliesFrom, _) => match self.analysis(context)? {
                Analysis::WithDice(chance_value) => chance_value.optimal_policy(context)?.policy(context),
                Analysis::Certain(solved, subject) => cached(&self.plies_from, || {
                    map_of_positions(context, subject, solved, |position| solved.plies(position))
                })
                .cloned(),
            },
            (Member::BestMoves, _) => cached(&self.best_moves, || {
                let best = match self.analysis_of_start(context, Sought::BestMoves)? {
                    Some(analysis) => analysis.outlook(context, &subject.instance.start)?.best,
                    None => self.opening()?.best,
                };
                opening_decisions(context.evaluator, subject, &best)
            })
            .cloned(),
            (Member::Plies, _) => {
                self.plies(context)?.map(|plies| Value::Int(plies - i64::from(prelude))).ok_or_else(drawn)
            }
            _ => match (member, self.value(context)?) {
                (Member::Value, value) => Ok(value),
                (Member::Drawn, value) => Ok((!value.is_true()).into()),
                (Member::Winner, value) => value.is_true().then(|| value.is_negative().into()).ok_or_else(drawn),
                _ => Err(mismatch()),
            },
        }
    }

    fn opening(&self) -> Outcome<Opening> {
        self.opening.borrow().clone().ok_or_else(mismatch)
    }

    fn value(&self, context: Context) -> Outcome<Value> {
        Ok(match self.analysis_of_start(context, Sought::Value)? {
            Some(Analysis::Certain(solved, subject)) => {
                Value::Int(solved.value(solved.positions.of(&subject.instance.start_key)))
            }
            Some(Analysis::WithDice(chance_value)) => chance_value.value(context)?.ok_or_else(mismatch)?,
            None => Value::Int(self.opening()?.value),
        })
    }

    fn plies(&self, context: Context) -> Outcome<Option<i64>> {
        if self.analysis.get().is_none() && self.plies.get().is_none() {
            self.tables.take();
            self.decide(context, Sought::BestMoves, None)?;
        }
        match self.analysis.get() {
            Some(Analysis::Certain(solved, subject)) => {
                Ok(solved.plies(solved.positions.of(&subject.instance.start_key)))
            }
            _ => self.plies.get().copied().ok_or_else(mismatch),
        }
    }

    /// Gives `None` if the opening has what is sought.
    fn analysis_of_start(&self, context: Context, sought: Sought) -> Outcome<Option<&Analysis>> {
        let (stuck, needs) = rules(context, &self.subject);
        if needs.chances
            && self.analysis.get().is_none()
            && !self.subject.model(context.evaluator).symmetries.is_empty()
        {
            return Ok(Some(
                self.merged.get_or_init(|| {
                    Analysis::with_dice(&self.subject, stuck, (needs, Coverage::Start), self.precision)
                }),
            ));
        }
        if needs.chances {
            return self.analysis(context).map(Some);
        }
        if self.analysis.get().is_none() && self.opening.borrow().as_ref().is_none_or(|known| known.extent < sought) {
            let mut tables = self.tables.take();
            self.decide(context, sought, Some(&mut tables))?;
            // Only the best moves could still gain by it.
            if sought == Sought::Value {
                self.tables.replace(tables);
            }
        }
        Ok(self.analysis.get())
    }

    fn decide(&self, context: Context, sought: Sought, tables: Option<&mut Tables>) -> Outcome<()> {
        match Decision::of_start(context, &self.subject, sought, tables)? {
            Decision::Whole(analysis) => _ = self.analysis.set(analysis),
            Decision::Searched(opening) => _ = self.opening.replace(Some(opening)),
            Decision::Merged(opening, plies) => {
                self.opening.replace(Some(opening));
                _ = self.plies.set(plies);
            }
        }
        Ok(())
    }
}

fn drawn() -> Fault {
    fault("the game is drawn, so it has no winner and no length").help("look at `.drawn` first")
}
