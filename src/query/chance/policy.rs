//! `.values` and `.policy` of a model with dice.

use super::precision::{Precision, Reading, Valuation};
use crate::base::diagnostic::Outcome;
use crate::engine::{Criterion, NodeKeys, Number, Odds};
use crate::query::inquiry::plan_and_consult;
use crate::query::plan::{Ask, Coverage};
use crate::query::runs::branches::{decisions, tasks};
use crate::query::space::Needs;
use crate::query::states::map_of_states;
use crate::query::{Context, Subject, cached, mismatch};
use crate::value::Value;
use std::cell::OnceCell;

pub struct OptimalPolicy {
    /// The one that the keys are of.
    subject: Subject,
    valuation: Valuation,
    keys: NodeKeys,
    /// The nodes at which a sweep's layers begin. A graph has one layer.
    layers: Vec<usize>,
    values: OnceCell<Value>,
    policy: OnceCell<Value>,
}

struct AllValues;

impl Reading for AllValues {
    type Label = usize;

    fn read<N: Number>(&self, odds: &Odds<N>) -> Outcome<Vec<(usize, N)>> {
        Ok(odds.values.iter().enumerate().filter_map(|(node, value)| Some((node, value.clone()?))).collect())
    }
}

impl OptimalPolicy {
    pub fn new(
        context: Context,
        subject: &Subject,
        criterion: Criterion,
        needs: Needs,
        precision: Precision,
    ) -> Outcome<OptimalPolicy> {
        let ((dice, keys), layers, keyed) =
            plan_and_consult(context, subject, (Ask::Actions(Coverage::EveryState), needs), |inquiry| {
                let (explored, layers) = inquiry.engine.graph_with_all_keys()?;
                Ok((inquiry.engine.dice_for(explored, criterion)?, layers, inquiry.subject.clone()))
            })?;
        let valuation = Valuation::new(context, subject, dice, criterion.objective, precision);
        Ok(OptimalPolicy { subject: keyed, valuation, keys, layers, values: OnceCell::new(), policy: OnceCell::new() })
    }

    pub fn values(&self, context: Context) -> Outcome<Value> {
        let work = || {
            let mut values = vec![None; self.keys.len()];
            self.valuation.read(context, &AllValues)?.into_iter().for_each(|(node, value)| values[node] = Some(value));
            self.map(context, values)
        };
        cached(&self.values, work).cloned()
    }

    pub fn policy(&self, context: Context) -> Outcome<Value> {
        let evaluator = context.evaluator;
        let work = || {
            let tasks: Vec<_> = tasks(evaluator, &self.subject).take(self.layers.len()).collect();
            let mut moves = Vec::new();
            for (node, number) in self.valuation.policy(context)?.into_iter().enumerate() {
                let decision = |number: usize| {
                    let state = self.subject.instance.layout.read(self.keys.of(node));
                    let mut all = decisions(evaluator, &self.subject, tasks[self.layer_of(node)], &state, number + 1)?;
                    all.pop().ok_or_else(mismatch)
                };
                moves.push(number.map(decision).transpose()?);
            }
            self.map(context, moves)
        };
        cached(&self.policy, work).cloned()
    }

    fn layer_of(&self, node: usize) -> usize {
        self.layers.partition_point(|&first| first <= node) - 1
    }

    fn map(&self, context: Context, by_node: Vec<Option<Value>>) -> Outcome<Value> {
        if !self.subject.model(context.evaluator).is_sweep() {
            return map_of_states(context, &self.subject, &self.keys.words, |node| by_node[node].clone());
        }
        let entry = |(node, value): (usize, Option<Value>)| {
            Some((Value::tuple([self.layer_of(node).into(), self.subject.state(self.keys.of(node))]), value?))
        };
        Ok(Value::map(by_node.into_iter().enumerate().filter_map(entry)))
    }
}
