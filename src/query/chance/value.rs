//! The value of a model with dice, and its best opening moves. The value alone may need no stored edges.

use super::policy::OptimalPolicy;
use super::precision::{Conversion, Precision, Valuation};
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::engine::{Criterion, Cycles, Dice, NodeKeys, TrackedFloat};
use crate::query::inquiry::plan_and_consult;
use crate::query::plan::{Ask, Coverage};
use crate::query::space::Needs;
use crate::query::{Context, Subject, cached, mismatch};
use crate::value::Value;
use dashu_ratio::RBig;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// The value of every state.
pub struct Valued {
    pub valuation: Valuation,
    pub keys: NodeKeys,
    /// The one that the keys are of.
    pub subject: Subject,
}

pub struct ChanceValue {
    subject: Subject,
    criterion: Criterion,
    needs: Needs,
    coverage: Coverage,
    precision: Precision,
    value: OnceCell<Option<Value>>,
    stored: RefCell<Option<Rc<Valued>>>,
    optimal_policy: OnceCell<OptimalPolicy>,
}

/// A graph, with its keys and the subject that they are of.
type Stored = ((Dice, NodeKeys), Subject);

enum Found {
    Stored(Box<Stored>),
    TrackedFloat(Option<TrackedFloat>),
    Exact(Option<RBig>),
}

impl ChanceValue {
    /// Without `scores` among the needs, every move scores one.
    pub fn new(
        subject: &Subject,
        criterion: Criterion,
        (needs, coverage): (Needs, Coverage),
        precision: Precision,
    ) -> ChanceValue {
        ChanceValue {
            subject: subject.clone(),
            criterion,
            needs,
            coverage,
            precision,
            value: OnceCell::new(),
            stored: RefCell::new(None),
            optimal_policy: OnceCell::new(),
        }
    }

    /// A score has none if no way to play is sure of the goal.
    pub fn value(&self, context: Context) -> Outcome<Option<Value>> {
        cached(&self.value, || self.find_value(context)).cloned()
    }

    pub fn valued(&self, context: Context) -> Outcome<Rc<Valued>> {
        if let Some(valued) = &*self.stored.borrow() {
            return Ok(valued.clone());
        }
        let stored = plan_and_consult(context, &self.subject, (Ask::Actions(self.coverage), self.needs), |inquiry| {
            Ok((inquiry.engine.dice_for(inquiry.engine.graph()?, self.criterion)?, inquiry.subject.clone()))
        })?;
        Ok(self.keep(context, stored))
    }

    pub fn optimal_policy(&self, context: Context) -> Outcome<&OptimalPolicy> {
        cached(&self.optimal_policy, || {
            OptimalPolicy::new(context, &self.subject, self.criterion, self.needs, self.precision)
        })
    }

    /// Lets go of the stored graph.
    pub fn release(&self) {
        self.stored.take();
    }

    fn keep(&self, context: Context, ((dice, keys), subject): Stored) -> Rc<Valued> {
        let valuation = Valuation::new(context, &self.subject, dice, self.criterion.objective, self.precision);
        self.stored.borrow_mut().insert(Rc::new(Valued { valuation, keys, subject })).clone()
    }

    fn find_value(&self, context: Context) -> Outcome<Option<Value>> {
        if self.stored.borrow().is_some() {
            return self.valued(context)?.valuation.value(context, 0);
        }
        let conversion = Conversion { context, subject: &self.subject, precision: self.precision };
        let labelled = match self.explore(context)? {
            Found::Stored(stored) => return self.keep(context, *stored).valuation.value(context, 0),
            Found::TrackedFloat(amount) => {
                conversion.of_tracked(amount.map(|amount| ((), amount)).into_iter().collect())?.ok_or_else(mismatch)?
            }
            Found::Exact(amount) => conversion.of_exact(amount.map(|amount| ((), amount)).into_iter().collect())?,
        };
        Ok(labelled.into_iter().next().map(|((), value)| value))
    }

    fn explore(&self, context: Context) -> Outcome<Found> {
        plan_and_consult(context, &self.subject, (Ask::Worth(self.coverage), self.needs), |inquiry| {
            let engine = &inquiry.engine;
            let stored = |explored| {
                Ok(Found::Stored(Box::new((engine.dice_for(explored, self.criterion)?, inquiry.subject.clone()))))
            };
            engine.backwards(Cycles::LongNeedEdges, stored, |survey| {
                if self.precision == Precision::Floats {
                    context.runtime.usage.note(Technique::Floats);
                    match engine.worth_of_start::<TrackedFloat>(&survey, self.criterion)? {
                        Ok(Some(amount)) if !amount.is_accurate() => {
                            context.runtime.usage.note(Technique::ExactAfterFloats)
                        }
                        found => return Ok(found.map(Found::TrackedFloat)),
                    }
                }
                Ok(engine.worth_of_start(&survey, self.criterion)?.map(Found::Exact))
            })
        })
    }
}
