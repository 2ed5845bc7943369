//! Questions about models with `roll`.

use super::machine::{Needs, consult};
use super::{Context, Subject, mismatch};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::{Engine, Graph, Number, Objective, Odds};
use crate::ir::Question;
use crate::value::Value;
use dashu_ratio::RBig;
use std::collections::BTreeMap;

/// A number of the engine that the language has too.
trait Amount: Number {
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

pub fn weighed(context: Context, subject: &Subject, question: &Question) -> Outcome<Value> {
    use Question::*;
    match question {
        Probability { exact }
        | Expected { exact }
        | Scores { exact }
        | Endings { exact }
        | TotalScore { exact }
        | Marginals { exact } => {
            if *exact {
                answer::<RBig>(context, subject, question)
            } else {
                answer::<f64>(context, subject, question)
            }
        }
        _ => Err(mismatch()),
    }
}

fn answer<N: Amount>(context: Context, subject: &Subject, question: &Question) -> Outcome<Value> {
    let scores = matches!(question, Question::Expected { .. } | Question::Scores { .. } | Question::TotalScore { .. });
    let needs =
        Needs { chances: true, scores, marks: matches!(question, Question::Marginals { .. }), ..Needs::default() };
    consult(context, subject, needs, |engine, machine| {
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

/// Best play with dice.
pub enum BestPlay {
    Exact(Odds<RBig>),
    Rounded(Odds<f64>),
    /// Floats were asked for, but could not be trusted to find it.
    RoundedLast(Odds<RBig>),
}

impl BestPlay {
    pub(super) fn of(engine: &Engine, graph: Graph, objective: Objective, exact: bool) -> Outcome<BestPlay> {
        if exact {
            return engine.odds(graph, objective, true).map(BestPlay::Exact);
        }
        match engine.odds(graph, objective, true)? {
            odds if odds.doubtful => engine.odds(odds.graph, objective, true).map(BestPlay::RoundedLast),
            odds => Ok(BestPlay::Rounded(odds)),
        }
    }

    pub fn graph(&self) -> &Graph {
        match self {
            BestPlay::Exact(odds) | BestPlay::RoundedLast(odds) => &odds.graph,
            BestPlay::Rounded(odds) => &odds.graph,
        }
    }

    pub fn value(&self, node: usize) -> Outcome<Option<Value>> {
        match self {
            BestPlay::Exact(odds) => odds.values[node].clone().map(Amount::to_value),
            BestPlay::Rounded(odds) => odds.values[node].map(Amount::to_value),
            BestPlay::RoundedLast(odds) => odds.values[node].clone().map(|value| Value::from(value).to_float()),
        }
        .transpose()
    }

    /// The numbers of the decisions that keep the state's value.
    pub fn best_decisions(&self, node: usize) -> Vec<usize> {
        match self {
            BestPlay::Exact(odds) | BestPlay::RoundedLast(odds) => odds.best_actions(node),
            BestPlay::Rounded(odds) => odds.best_actions(node),
        }
    }
}
