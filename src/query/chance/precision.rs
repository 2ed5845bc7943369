//! Works odds out exactly, or in floats where those were asked for and will do.

use crate::base::diagnostic::{Outcome, fault};
use crate::base::usage::Technique;
use crate::base::watch::Phase;
use crate::engine::{Dice, LinearSolver, Number, Objective, Odds, TrackedFloat};
use crate::query::runs::refusals::Wording;
use crate::query::{Context, Subject, cached};
use crate::value::Value;
use dashu_ratio::RBig;
use std::cell::OnceCell;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Exact,
    Floats,
}

impl Precision {
    pub fn of(exact: bool) -> Precision {
        if exact { Precision::Exact } else { Precision::Floats }
    }
}

/// The values of a graph with dice, each kind worked out when it is first needed.
pub struct Valuation {
    subject: Subject,
    dice: Rc<Dice>,
    objective: Objective,
    precision: Precision,
    /// For each way of solving in floats.
    tracked: Vec<(LinearSolver, OnceCell<Option<Odds<TrackedFloat>>>)>,
    exact: OnceCell<Odds<RBig>>,
}

/// Something to read from the odds, in either kind of number. Each amount has a label.
pub trait Reading {
    type Label;

    fn read<N: Number>(&self, odds: &Odds<N>) -> Outcome<Vec<(Self::Label, N)>>;
}

/// The value of one node, if it has one.
struct ValueAt(usize);

impl Reading for ValueAt {
    type Label = ();

    fn read<N: Number>(&self, odds: &Odds<N>) -> Outcome<Vec<((), N)>> {
        Ok(odds.values[self.0].iter().map(|value| ((), value.clone())).collect())
    }
}

impl Valuation {
    pub fn new(
        context: Context,
        subject: &Subject,
        dice: Dice,
        objective: Objective,
        precision: Precision,
    ) -> Valuation {
        let methods = if precision == Precision::Floats { dice.methods(&context.tuning()) } else { Vec::new() };
        let tracked = methods.into_iter().map(|method| (method, OnceCell::new())).collect();
        Valuation {
            subject: subject.clone(),
            dice: Rc::new(dice),
            objective,
            precision,
            tracked,
            exact: OnceCell::new(),
        }
    }

    pub fn value(&self, context: Context, node: usize) -> Outcome<Option<Value>> {
        Ok(self.read(context, &ValueAt(node))?.pop().map(|((), value)| value))
    }

    /// The amounts come from floats only if every one has the promised digits.
    pub fn read<R: Reading>(&self, context: Context, reading: &R) -> Outcome<Vec<(R::Label, Value)>> {
        let conversion = Conversion { context, subject: &self.subject, precision: self.precision };
        for odds in self.tracked(context) {
            let Some(odds) = odds? else { continue };
            let _solving = context.runtime.watch.enter(Phase::SolvingOddsInFloats);
            if let Some(values) = conversion.of_tracked(reading.read(odds)?)? {
                return Ok(values);
            }
        }
        let odds = self.exact(context)?;
        let _solving = context.runtime.watch.enter(self.exact_phase());
        conversion.of_exact(reading.read(odds)?)
    }

    /// The numbers of the decisions that keep the state's value. In a large model, floats that have the
    /// promised digits and that can't be told apart are taken for a tie.
    pub fn best_decisions(&self, context: Context, node: usize) -> Outcome<Vec<usize>> {
        for odds in self.tracked(context) {
            let Some(odds) = odds? else { continue };
            let best = odds.best_actions(node);
            let is_large = self.is_large(context);
            if best.len() < 2 || (is_large && best.iter().all(|(_, worth)| worth.is_accurate())) {
                return Ok(best.into_iter().map(|(number, _)| number).collect());
            }
        }
        Ok(self.exact(context)?.best_actions(node).into_iter().map(|(number, _)| number).collect())
    }

    /// For each node, the number of the decision to take. Floats serve as they do for the best decisions.
    pub fn policy(&self, context: Context) -> Outcome<Vec<Option<usize>>> {
        let watch = &context.runtime.watch;
        let is_large = self.is_large(context);
        for odds in self.tracked(context).take(if is_large { usize::MAX } else { 0 }) {
            if let Some(odds) = odds?.filter(|odds| odds.values.iter().flatten().all(TrackedFloat::is_accurate)) {
                return odds.policy(watch);
            }
        }
        self.exact(context)?.policy(watch)
    }

    /// Whether it has too many edges for ties to be settled exactly.
    fn is_large(&self, context: Context) -> bool {
        self.dice.graph.links.targets.len() > context.tuning().edges_for_exact_ties
    }

    /// The odds by each method in turn, worked out as they are reached.
    fn tracked<'a>(&'a self, context: Context<'a>) -> impl Iterator<Item = Outcome<Option<&'a Odds<TrackedFloat>>>> {
        self.tracked.iter().map(move |(method, odds)| {
            let solve = || {
                let _solving = context.runtime.watch.enter(Phase::SolvingOddsInFloats);
                context.runtime.usage.note(Technique::Floats);
                Odds::roughly(&self.dice, self.objective, *method, context.means())
                    .map_err(|halt| self.wording(context).of(halt))
            };
            cached(odds, solve).map(Option::as_ref)
        })
    }

    fn exact(&self, context: Context) -> Outcome<&Odds<RBig>> {
        cached(&self.exact, || {
            let _solving = context.runtime.watch.enter(self.exact_phase());
            context.runtime.usage.add(Technique::ExactAfterFloats, (self.precision == Precision::Floats).into());
            Odds::exactly(&self.dice, self.objective, &context.runtime.watch)
                .map_err(|halt| self.wording(context).of(halt))
        })
    }

    fn exact_phase(&self) -> Phase {
        if self.precision == Precision::Exact { Phase::SolvingOddsExactly } else { Phase::SolvingOddsAgain }
    }

    fn wording<'a>(&'a self, context: Context<'a>) -> Wording<'a> {
        Wording { evaluator: context.evaluator, subject: &self.subject, has_markers: true }
    }
}

/// Makes values of amounts, in the precision that was asked for.
#[derive(Clone, Copy)]
pub struct Conversion<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
    pub precision: Precision,
}

impl Conversion<'_> {
    /// Gives `None` unless every amount has the promised digits.
    pub fn of_tracked<L>(self, amounts: Vec<(L, TrackedFloat)>) -> Outcome<Option<Vec<(L, Value)>>> {
        if !amounts.iter().all(|(_, amount)| amount.is_accurate()) {
            return Ok(None);
        }
        let rounded = |(label, amount): (_, TrackedFloat)| Ok((label, self.float(amount.approximately(), &amount)?));
        amounts.into_iter().map(rounded).collect::<Outcome<_>>().map(Some)
    }

    pub fn of_exact<L>(self, amounts: Vec<(L, RBig)>) -> Outcome<Vec<(L, Value)>> {
        let converted = |(label, amount): (_, RBig)| match self.precision {
            Precision::Exact => Ok((label, amount.into())),
            Precision::Floats => Ok((label, self.float(amount.to_f64().value(), &amount)?)),
        };
        amounts.into_iter().map(converted).collect()
    }

    /// The nearest float to `amount`, if that is fit to give.
    fn float(self, nearest: f64, amount: &impl Number) -> Outcome<Value> {
        let context = self.context;
        let help = "without `exact = false` it is an exact ratio";
        let name = &self.subject.model(context.evaluator).name;
        let is_too_small = nearest.abs() < f64::MIN_POSITIVE && !amount.is_nothing();
        if is_too_small && context.is_news(self.subject.instance.model, "tiny odds")? {
            let message =
                format!("an answer about `{name}` is too small for a float, which shows few digits of it or none");
            context.warn(&fault(message).help(help));
        }
        Value::float(nearest)
            .map_err(|_| fault(format!("an answer about `{name}` is too large for a float")).help(help))
    }
}
