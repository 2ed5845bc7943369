//! Questions about models in which chance alone decides.

use super::precision::{Conversion, Precision, Reading, Valuation};
use super::value::ChanceValue;
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::{Halt, Method};
use crate::engine::{Choices, Criterion, Means, NodeKeys, Number, Objective, Odds, Sense, split_by_score};
use crate::layout::KeyFormat;
use crate::query::counting::{graph_up_to, usable_limit};
use crate::query::inquiry::{consult, try_method};
use crate::query::plan::Coverage;
use crate::query::space::Needs;
use crate::query::{Context, Subject, mismatch};
use crate::value::Value;
use std::collections::BTreeMap;

/// A sum over the runs that meet the goal, each weighted by its chance.
struct Weighed<'a> {
    means: Means<'a>,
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
        let flow = odds.flow(self.means)?;
        let mut entries = Vec::new();
        match self.sum {
            Sum::Score => return Ok(vec![(Value::tuple([]), flow.score)]),
            Sum::ByMark(subject) => {
                let marks = flow.marks.into_iter().enumerate();
                entries.extend(marks.map(|(mark, times)| (subject.instance.marks.value(mark), times)));
            }
            Sum::ByFinalState(subject, keys) => {
                for (node, chance) in flow.endings {
                    self.means.watch.check()?;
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
pub struct OddsQuery<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
    pub precision: Precision,
}

const SCORES: Needs = Needs { scores: true, ..Needs::CHANCES };

impl OddsQuery<'_> {
    pub fn probability(self) -> Outcome<Value> {
        if let Some(mut chances) = self.carried(Needs::CHANCES, |_, _| ())? {
            let none = if self.precision == Precision::Exact { Value::Int(0) } else { Value::Float(0.0) };
            return Ok(chances.pop().map_or(none, |((), chance)| chance));
        }
        self.chance_value(Needs::CHANCES, Objective::Success)?.value(self.context)?.ok_or_else(mismatch)
    }

    pub fn expected(self) -> Outcome<Value> {
        self.chance_value(SCORES, Objective::Score(Sense::Maximize))?.value(self.context)?.ok_or_else(|| {
            fault("there is no expected score, as the goal is not certain")
                .help("`probability` gives its chance, and `total_score` the sum over the runs that meet it")
        })
    }

    pub fn total_score(self) -> Outcome<Value> {
        let valued = self.chance_value(SCORES, Objective::Success)?.valued(self.context)?;
        self.weigh(&valued.valuation, Sum::Score)?.pop().map(|(_, score)| score).ok_or_else(mismatch)
    }

    pub fn marginals(self) -> Outcome<Value> {
        let valued =
            self.chance_value(Needs { marks: true, ..Needs::CHANCES }, Objective::Success)?.valued(self.context)?;
        self.weigh(&valued.valuation, Sum::ByMark(self.subject)).map(Value::map)
    }

    pub fn endings(self) -> Outcome<Value> {
        if let Some(chances) = self.carried(Needs::CHANCES, |_, key| key.to_vec())? {
            return Ok(Value::map(chances.into_iter().map(|(key, chance)| (self.subject.state(&key), chance))));
        }
        let valued = self.chance_value(Needs::CHANCES, Objective::Success)?.valued(self.context)?;
        self.weigh(&valued.valuation, Sum::ByFinalState(&valued.subject, &valued.keys)).map(Value::map)
    }

    pub fn scores(self, up_to: Option<i64>) -> Outcome<Value> {
        self.refuse_game()?;
        let is_wanted = |(score, _): &(Value, Value)| up_to.is_none_or(|most| *score <= Value::Int(most));
        let most_score = usable_limit(self.context, self.subject, up_to)?;
        let in_key = Needs { score_in_key: true, most_score, ..SCORES };
        if let Some(chances) = self.carried(in_key, KeyFormat::score)? {
            return Ok(Value::map(
                chances.into_iter().map(|(score, chance)| (Value::Int(score), chance)).filter(is_wanted),
            ));
        }
        let most_score = most_score.filter(|_| !self.subject.model(self.context.evaluator).is_sweep());
        let (dice, scores) =
            consult(self.context, self.subject, if most_score.is_some() { in_key } else { SCORES }, |inquiry| {
                let engine = &inquiry.engine;
                let (graph, scores) = match most_score {
                    Some(most) => graph_up_to(inquiry, most)?,
                    None => {
                        split_by_score(&engine.dice(engine.graph()?.graph, Choices::Refused)?.graph, inquiry.watch)?
                    }
                };
                Ok((engine.dice(graph, Choices::Refused)?, scores))
            })?;
        let valuation = Valuation::new(self.context, self.subject, dice, Objective::Success, self.precision);
        self.weigh(&valuation, Sum::ByScore(&scores)).map(|chances| Value::map(chances.into_iter().filter(is_wanted)))
    }

    fn refuse_game(self) -> Outcome<()> {
        match self.subject.model(self.context.evaluator).game {
            Some(_) => Err(fault("the odds of a game depend on how it is played").help("ask `solve`")),
            None => Ok(()),
        }
    }

    fn chance_value(self, needs: Needs, objective: Objective) -> Outcome<ChanceValue> {
        self.refuse_game()?;
        let criterion = Criterion { objective, choices: Choices::Refused, is_hostile: false, stuck: None };
        Ok(ChanceValue::new(self.subject, criterion, (needs, Coverage::Start), self.precision))
    }

    /// The chance of each `label` of a final key, if the model is a sweep whose chances can be carried forward.
    fn carried<L: Ord>(
        self,
        needs: Needs,
        label: impl Fn(&KeyFormat, &[u64]) -> L,
    ) -> Outcome<Option<Vec<(L, Value)>>> {
        let OddsQuery { context, subject, precision } = self;
        let conversion = Conversion { context, subject, precision };
        try_method(context, subject, (Method::ForwardChances, needs), |inquiry| {
            let label = |key: &[u64]| label(inquiry.format, key);
            let unsuited = || Halt::Abandoned("a state has a choice, or a chance is too long for a word");
            if precision == Precision::Floats
                && let Some(values) =
                    conversion.of_tracked(inquiry.engine.tracked_endings(label)?.ok_or_else(unsuited)?)?
            {
                return Ok(values);
            }
            Ok(conversion.of_exact(inquiry.engine.exact_endings(label)?.ok_or_else(unsuited)?)?)
        })
    }

    fn weigh(self, valuation: &Valuation, sum: Sum) -> Outcome<Vec<(Value, Value)>> {
        valuation.read(self.context, &Weighed { means: self.context.means(), sum })
    }
}
