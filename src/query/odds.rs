//! Questions about models with `roll`.

use super::machine::{Needs, consult};
use super::{Subject, mismatch};
use crate::diagnostic::{Outcome, fault};
use crate::engine::{Number, Objective};
use crate::eval::Evaluator;
use crate::ir::Question;
use crate::value::Value;
use dashu_ratio::RBig;
use std::collections::BTreeMap;

/// A number of the engine that the language has too.
pub trait Amount: Number {
    fn to_value(self) -> Outcome<Value>;
}

impl Amount for RBig {
    fn to_value(self) -> Outcome<Value> {
        Ok(self.into())
    }
}

impl Amount for f64 {
    fn to_value(self) -> Outcome<Value> {
        Value::float(self)
    }
}

pub fn weighed(evaluator: &Evaluator, subject: &Subject, question: &Question) -> Outcome<Value> {
    use Question::*;
    match question {
        Probability { exact }
        | Expected { exact }
        | Scores { exact }
        | Endings { exact }
        | TotalScore { exact }
        | Marginals { exact } => {
            if *exact {
                answer::<RBig>(evaluator, subject, question)
            } else {
                answer::<f64>(evaluator, subject, question)
            }
        }
        _ => Err(mismatch()),
    }
}

fn answer<N: Amount>(evaluator: &Evaluator, subject: &Subject, question: &Question) -> Outcome<Value> {
    let scores = matches!(question, Question::Expected { .. } | Question::Scores { .. } | Question::TotalScore { .. });
    let needs =
        Needs { chances: true, scores, marks: matches!(question, Question::Marginals { .. }), ..Needs::default() };
    consult(evaluator, subject, needs, |engine, machine| {
        if machine.model.game.is_some() {
            return Err(fault("the odds of a game depend on how it is played").help("ask `solve`"));
        }
        let objective = if let Question::Expected { .. } = question { Objective::Score(1) } else { Objective::Success };
        let mut odds = engine.odds::<N>(engine.graph()?, objective, false)?;
        let entries: Vec<(Value, N)> = match question {
            Question::Expected { .. } | Question::Probability { .. } => {
                let help = "`probability` gives its chance, and `total_score` the sum over the runs that meet it";
                return odds
                    .values
                    .swap_remove(0)
                    .ok_or_else(|| fault("there is no expected score, as the goal is not certain").help(help))?
                    .to_value();
            }
            Question::TotalScore { .. } => return odds.flow(engine)?.score.to_value(),
            Question::Marginals { .. } => odds
                .flow(engine)?
                .marks
                .into_iter()
                .enumerate()
                .map(|(mark, times)| (subject.instance.marks.value(mark), times))
                .collect(),
            Question::Endings { .. } => odds
                .flow(engine)?
                .endings
                .into_iter()
                .map(|(node, chance)| (subject.state(odds.graph.key(node)), chance))
                .collect(),
            _ => {
                let ((split, scores), mut chances) = (engine.split_by_score(&odds.graph)?, BTreeMap::<i64, N>::new());
                for (node, chance) in engine.odds::<N>(split, Objective::Success, true)?.flow(engine)?.endings {
                    chances.entry(scores[node]).or_default().add_product(&chance, &N::whole(1));
                }
                chances.into_iter().map(|(score, chance)| (Value::Int(score), chance)).collect()
            }
        };
        let possible = entries.into_iter().filter(|(_, amount)| *amount != N::default());
        Ok(Value::map(possible.map(|(key, amount)| Ok((key, amount.to_value()?))).collect::<Outcome<Vec<_>>>()?))
    })
}

/// The value of the best play, and the numbers of the opening decisions that keep it.
pub fn best_play<N: Amount>(
    evaluator: &Evaluator,
    subject: &Subject,
    objective: Objective,
    scores: bool,
) -> Outcome<Option<(Value, Vec<usize>)>> {
    consult(evaluator, subject, Needs { chances: true, scores, ..Needs::default() }, |engine, _| {
        let odds = engine.odds::<N>(engine.graph()?, objective, true)?;
        let sign = if let Objective::Score(sign) = objective { sign } else { 1 };
        odds.values[0].clone().map(|value| Ok(((value * N::whole(sign)).to_value()?, odds.best_actions(0)))).transpose()
    })
}
