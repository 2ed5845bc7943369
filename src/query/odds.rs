//! Questions about models in which chance alone decides.

use super::consult::consult;
use super::precision::{Precision, Reading, Valuation};
use super::space::Needs;
use super::{Context, Subject, mismatch};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::watch::Watch;
use crate::engine::{Choices, Explored, NodeKeys, Number, Objective, Odds, Sense, split_by_score};
use crate::value::Value;
use std::collections::BTreeMap;

/// A sum over the runs that meet the goal, each weighted by its chance.
struct Weighed<'a> {
    watch: &'a Watch,
    sum: Sum<'a>,
}

enum Sum<'a> {
    Score,
    ByMark(&'a Subject),
    ByFinalState(&'a Subject, &'a NodeKeys),
    /// With the score of each node.
    ByScore(&'a [i64]),
}

impl Reading for Weighed<'_> {
    type Label = Value;

    fn read<N: Number>(&self, odds: &Odds<N>) -> Outcome<Vec<(Value, N)>> {
        let flow = odds.flow(self.watch)?;
        let mut entries = Vec::new();
        match self.sum {
            Sum::Score => return Ok(vec![(Value::tuple([]), flow.score)]),
            Sum::ByMark(subject) => {
                let marks = flow.marks.into_iter().enumerate();
                entries.extend(marks.map(|(mark, times)| (subject.instance.marks.value(mark), times)));
            }
            Sum::ByFinalState(subject, keys) => {
                for (node, chance) in flow.endings {
                    self.watch.check()?;
                    entries.push((subject.state(keys.of(node)), chance));
                }
            }
            Sum::ByScore(scores) => {
                let mut chances = BTreeMap::<i64, N>::new();
                for (node, chance) in flow.endings {
                    let sum = chances.entry(scores[node]).or_default();
                    *sum = std::mem::take(sum) + chance;
                }
                entries.extend(chances.into_iter().map(|(score, chance)| (Value::Int(score), chance)));
            }
        }
        entries.retain(|(_, amount)| !amount.is_nothing());
        Ok(entries)
    }
}

/// A question about a model that rolls.
#[derive(Clone, Copy)]
pub struct Gamble<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
    pub precision: Precision,
}

const SCORES: Needs = Needs { scores: true, ..Needs::CHANCES };

impl Gamble<'_> {
    pub fn probability(self) -> Outcome<Value> {
        let (valuation, _) = self.explore(Needs::CHANCES, Objective::Success)?;
        valuation.value(self.context, 0)?.ok_or_else(mismatch)
    }

    pub fn expected(self) -> Outcome<Value> {
        let (valuation, _) = self.explore(SCORES, Objective::Score(Sense::Maximize))?;
        valuation.value(self.context, 0)?.ok_or_else(|| {
            fault("there is no expected score, as the goal is not certain")
                .help("`probability` gives its chance, and `total_score` the sum over the runs that meet it")
        })
    }

    pub fn total_score(self) -> Outcome<Value> {
        let (valuation, _) = self.explore(SCORES, Objective::Success)?;
        self.weigh(&valuation, Sum::Score)?.pop().map(|(_, score)| score).ok_or_else(mismatch)
    }

    pub fn marginals(self) -> Outcome<Value> {
        let (valuation, _) = self.explore(Needs { marks: true, ..Needs::CHANCES }, Objective::Success)?;
        self.weigh(&valuation, Sum::ByMark(self.subject)).map(Value::map)
    }

    pub fn endings(self) -> Outcome<Value> {
        let (valuation, keys) = self.explore(Needs::CHANCES, Objective::Success)?;
        self.weigh(&valuation, Sum::ByFinalState(self.subject, &keys)).map(Value::map)
    }

    pub fn scores(self) -> Outcome<Value> {
        self.refuse_game()?;
        let (dice, scores) = consult(self.context, self.subject, SCORES, |inquiry| {
            let whole = inquiry.engine.dice(inquiry.engine.graph()?.graph, Choices::Refused)?;
            let (split, scores) = split_by_score(&whole.graph, inquiry.watch)?;
            Ok((inquiry.engine.dice(split, Choices::Allowed)?, scores))
        })?;
        let valuation = Valuation::new(self.subject, dice, Objective::Success, self.precision);
        self.weigh(&valuation, Sum::ByScore(&scores)).map(Value::map)
    }

    fn refuse_game(self) -> Outcome<()> {
        match self.subject.model(self.context.evaluator).game {
            Some(_) => Err(fault("the odds of a game depend on how it is played").help("ask `solve`")),
            None => Ok(()),
        }
    }

    fn explore(self, needs: Needs, objective: Objective) -> Outcome<(Valuation, NodeKeys)> {
        self.refuse_game()?;
        consult(self.context, self.subject, needs, |inquiry| {
            let Explored { graph, keys } = inquiry.engine.graph()?;
            let dice = inquiry.engine.dice(graph, Choices::Refused)?;
            Ok((Valuation::new(self.subject, dice, objective, self.precision), keys))
        })
    }

    fn weigh(self, valuation: &Valuation, sum: Sum) -> Outcome<Vec<(Value, Value)>> {
        valuation.read(self.context, &Weighed { watch: &self.context.runtime.watch, sum })
    }
}
