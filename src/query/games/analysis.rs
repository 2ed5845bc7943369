//! The values of a game's positions: all of them, or that of one.

use super::position::Board;
use crate::base::diagnostic::Outcome;
use crate::contract::Method;
use crate::engine::{Choices, Criterion, Decided, Objective, Opening, SearchTables, Sense, Solved, Sought, Stuck};
use crate::eval::Instance;
use crate::query::chance::precision::Precision;
use crate::query::chance::value::ChanceValue;
use crate::query::inquiry::{Inquiry, consult, plan_and_consult};
use crate::query::large::{JobSpec, Portable, run_job};
use crate::query::plan::{Ask, Coverage, Facts};
use crate::query::space::Needs;
use crate::query::states::map_of_states;
use crate::query::{Context, Subject, mismatch};
use crate::value::Value;
use std::rc::Rc;

/// The values of a game's positions.
pub enum Analysis {
    /// With the subject that its keys are of.
    Certain(Rc<Solved>, Subject),
    /// It is worked out as it is read.
    WithDice(Box<ChanceValue>),
}

/// What the searches of one game have learnt. It holds for one layout of the keys.
#[derive(Default)]
pub struct Tables {
    search: SearchTables,
    instance: Option<Rc<Instance>>,
}

impl Tables {
    fn of(&mut self, subject: &Subject) -> &mut SearchTables {
        if !self.instance.replace(subject.instance.clone()).is_some_and(|own| Rc::ptr_eq(&own, &subject.instance)) {
            self.search = SearchTables::default();
        }
        &mut self.search
    }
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

pub fn rules(context: Context, subject: &Subject) -> (Stuck, Needs) {
    let model = subject.model(context.evaluator);
    let stuck = if model.game.as_ref().is_some_and(|game| game.has_endings) { Stuck::IsAnError } else { Stuck::Loses };
    (stuck, Needs { scores: model.effects.scores, chances: model.effects.rolls, ..Needs::PLAIN })
}

/// What has come of asking about one position of a game without dice.
pub enum Decision {
    /// The game was small enough to list.
    Whole(Analysis),
    /// The same with its symmetry or in layers, so only the start can be looked up. With the moves that are left from there.
    Merged(Opening, Option<i64>),
    Searched(Opening),
}

impl Portable for Decision {
    fn to_value(&self) -> Option<Value> {
        let (opening, plies) = match self {
            Decision::Whole(_) => return None,
            Decision::Merged(opening, plies) => (opening, Some(*plies)),
            Decision::Searched(opening) => (opening, None),
        };
        let Opening { extent, value, best } = opening;
        Some(Value::tuple([Value::Int(*extent as i64), Value::Int(*value), best.to_value()?, plies.to_value()?]))
    }

    fn from_value(value: &Value) -> Option<Decision> {
        let [extent, value, best, plies] = &*value.parts() else { return None };
        let extent = *[Sought::Value, Sought::BestMove, Sought::BestMoves].get(extent.position()?)?;
        let opening = Opening { extent, value: value.small()?, best: Portable::from_value(best)? };
        Some(match Portable::from_value(plies)? {
            Some(plies) => Decision::Merged(opening, plies),
            None => Decision::Searched(opening),
        })
    }
}

impl Decision {
    /// As [`Decision::at`] the start, where the game may be solved in layers.
    pub fn of_start(
        context: Context,
        subject: &Subject,
        sought: Sought,
        mut tables: Option<&mut Tables>,
    ) -> Outcome<Decision> {
        let ask = if tables.is_some() { Ask::Verdict } else { Ask::Plies };
        let job = JobSpec { name: "solve", operands: &[Value::Int(sought as i64), tables.is_some().into()] };
        let mut decide = |context: Context| {
            if context.method() == Some(Method::ExternalRetrograde) {
                let (stuck, needs) = rules(context, subject);
                let (opening, plies) =
                    consult(context, subject, needs, |inquiry| inquiry.engine.solve_in_layers(stuck))?;
                return Ok(Decision::Merged(opening, plies));
            }
            let decision = Decision::at(context, subject, &subject.instance.start, sought, tables.as_deref_mut());
            if let (Err(_), Some(tables)) = (&decision, &mut tables) {
                **tables = Tables::default();
            }
            decision
        };
        run_job(context, subject, (ask, Facts::of(context, subject)), job, &mut decide)
    }

    /// Without `tables` the game is listed, however large it is.
    pub fn at(
        context: Context,
        subject: &Subject,
        state: &[Value],
        sought: Sought,
        mut tables: Option<&mut Tables>,
    ) -> Outcome<Decision> {
        let (stuck, needs) = rules(context, subject);
        let ask = if tables.is_some() { Ask::Verdict } else { Ask::Plies };
        plan_and_consult(context, subject, (ask, needs), |&Inquiry { ref engine, subject, .. }| {
            let decided = match &mut tables {
                Some(tables) => {
                    engine.decide(stuck, &subject.key(context.evaluator, state)?, sought, tables.of(subject))?
                }
                None => Decided::Listed(engine.solve(stuck)?),
            };
            Ok(match decided {
                Decided::Searched(opening) => Decision::Searched(opening),
                Decided::Listed(solved) if engine.is_merging() => {
                    let start = solved.positions.of(&subject.instance.start_key);
                    Decision::Merged(engine.opening_of(&solved)?, solved.plies(start))
                }
                Decided::Listed(solved) => Decision::Whole(Analysis::Certain(Rc::new(solved), subject.clone())),
            })
        })
    }
}

impl Analysis {
    pub fn of(context: Context, subject: &Subject, precision: Precision) -> Outcome<Analysis> {
        let (stuck, needs) = rules(context, subject);
        if needs.chances {
            return Ok(Analysis::with_dice(subject, stuck, (needs, Coverage::EveryState), precision));
        }
        plan_and_consult(context, subject, (Ask::Values, needs), |inquiry| {
            Ok(Analysis::Certain(Rc::new(inquiry.engine.solve(stuck)?), inquiry.subject.clone()))
        })
    }

    pub fn with_dice(
        subject: &Subject,
        stuck: Stuck,
        (needs, coverage): (Needs, Coverage),
        precision: Precision,
    ) -> Analysis {
        let objective = if needs.scores { Objective::Score(Sense::Maximize) } else { Objective::Success };
        let criterion = Criterion { objective, choices: Choices::Allowed, is_hostile: false, stuck: Some(stuck) };
        Analysis::WithDice(Box::new(ChanceValue::new(subject, criterion, (needs, coverage), precision)))
    }

    pub fn outlook(&self, context: Context, state: &[Value]) -> Outcome<Outlook> {
        match self {
            Analysis::Certain(solved, subject) => {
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
            Analysis::WithDice(chance_value) => {
                let valued = chance_value.valued(context)?;
                let node = valued.keys.find(&valued.subject.key(context.evaluator, state)?).ok_or_else(mismatch)?;
                let value = valued.valuation.value(context, node)?.ok_or_else(mismatch)?;
                Ok(Outlook { value, best: valued.valuation.best_decisions(context, node)?, perfect: None, plies: None })
            }
        }
    }

    pub fn values(&self, context: Context) -> Outcome<Value> {
        match self {
            Analysis::Certain(solved, subject) => {
                map_of_positions(context, subject, solved, |position| Some(solved.value(position)))
            }
            Analysis::WithDice(chance_value) => chance_value.optimal_policy(context)?.values(context),
        }
    }
}

pub fn map_of_positions(
    context: Context,
    subject: &Subject,
    solved: &Solved,
    number: impl Fn(usize) -> Option<i64>,
) -> Outcome<Value> {
    let mut words = Vec::new();
    solved.positions.try_each(|key| {
        words.extend_from_slice(key);
        context.runtime.watch.check()
    })?;
    map_of_states(context, subject, &words, |position| number(position).map(Value::Int))
}
