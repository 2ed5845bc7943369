//! Decides how far a model's `estimate` and `prefer` are trusted for one kind of search, and words their breaches.
//!
//! A small model is listed whole first. It is then answered without `prefer`, and without an estimate that is false.
//! In a large one, a breach is looked for before the search and after it, and is an error.

use crate::base::diagnostic::{Fault, Outcome, fault, internal};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Path};
use crate::engine::{Aim, Engine, Mismatch, Scrutiny, Sense};
use crate::query::inquiry::consult;
use crate::query::runs::refusals::Wording;
use crate::query::runs::{self, Run};
use crate::query::space::Needs;
use crate::query::{Context, Hosted, Subject, cached, mismatch};
use crate::value::{self, Op, Value};
use std::cell::{Cell, OnceCell, RefCell};

/// For the least score, the most, and the fewest moves.
pub type Trusts = [OnceCell<Trust>; 3];

pub struct Trust {
    pub estimate: bool,
    pub preferences: bool,
    pub is_small: bool,
    /// The best run that has been listed, with its cost.
    best: RefCell<Option<(i64, Path)>>,
    /// Whether a breach has been looked for after a search.
    is_probed: Cell<bool>,
}

/// A model's promises, as they bear on one aim. That uses the estimate if it suits the aim.
#[derive(Clone, Copy)]
pub struct Promises<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
    pub aim: Aim,
    /// Whether the cost is the score, and not the number of moves.
    pub scores: bool,
}

impl<'a> Promises<'a> {
    pub fn trust(self) -> Outcome<&'a Trust> {
        let place = if self.scores { usize::from(self.aim.sense == Sense::Maximize) } else { 2 };
        cached(&self.subject.instance.hosted::<Hosted>().trusts[place], || {
            let scrutiny = self.scrutinize(|engine| engine.scrutinize_start(self.aim))?;
            let [estimate, preference] = self.breaches(&scrutiny)?;
            let trust = Trust {
                estimate: self.aim.is_estimated && estimate.is_none(),
                preferences: preference.is_none() && self.has_preferences() && Technique::Dominance.is_on(),
                is_small: scrutiny.is_whole,
                best: RefCell::new(scrutiny.best),
                is_probed: Cell::new(scrutiny.is_whole),
            };
            self.context.runtime.usage.add(Technique::WholeScrutiny, trust.is_small.into());
            for (breach, topic) in [(estimate, "estimate"), (preference, "prefer")] {
                match breach {
                    Some(breach) if !trust.is_small => return Err(breach),
                    Some(breach) if self.context.is_news(self.subject.instance.model, topic)? => {
                        self.context.warn(&breach.note("this model is small, so the answer is worked out without it"));
                    }
                    _ => {}
                }
            }
            Ok(trust)
        })
    }

    /// For after a search of this many states, which has shown that no run costs less than `bound`.
    pub fn confirm(self, bound: i128, run: Option<&Path>, searched: u64) -> Outcome<()> {
        let trust = self.trust()?;
        if !trust.is_probed.get() {
            self.context.runtime.usage.note(Technique::FarScrutiny);
            let scrutiny = self.scrutinize(|engine| engine.scrutinize_far(self.aim, run, searched))?;
            self.breaches(&scrutiny)?.into_iter().flatten().next().map_or(Ok(()), Err)?;
            trust.best.replace(trust.best.take().into_iter().chain(scrutiny.best).min());
            trust.is_probed.set(true);
        }
        match &*trust.best.borrow() {
            Some((cost, run)) if i128::from(*cost) < bound => Err(self
                .false_preference("it loses a better run than the one that the search found")
                .note(format!("that run: {}", self.wording().moves(run, 0)))),
            _ => Ok(()),
        }
    }

    /// Fails if the run beats the estimate of one of its states.
    pub fn check_estimate(self, run: &Run) -> Outcome<()> {
        let Promises { context: Context { evaluator, .. }, subject, .. } = self;
        let instance = &subject.instance;
        let estimate = subject.model(evaluator).estimate.as_ref().ok_or_else(mismatch)?;
        let mut stages = Vec::new();
        runs::replay(evaluator, subject, &run.all_moves(), &mut |so_far| {
            stages.push((so_far.state.clone(), so_far.score.clone()))
        })?;
        stages.pop();
        let moves = run.all_moves();
        for (place, (state, score)) in stages.into_iter().enumerate() {
            let bound = evaluator.probe(instance, &estimate.bound, &state)?;
            let rest = value::apply(Op::Subtract, &[run.score.clone(), score])?;
            if is_better(self.aim.sense, &rest, &bound) {
                let [bound, rest] = [&bound, &rest].map(Value::to_big);
                let error =
                    fault(format!("this `estimate` is false: it gives {bound}, but a run goes on to score {rest}"));
                return Err(evaluator
                    .within_state(error.at(estimate.bound.expr.span), instance, &state)
                    .note(format!("by the moves: {}", runs::describe(evaluator, subject, &moves[place..])))
                    .help("an estimate must hold for every way to finish"));
            }
        }
        Ok(())
    }

    fn has_preferences(self) -> bool {
        !self.subject.model(self.context.evaluator).preferences.is_empty()
    }

    fn wording(self) -> Wording<'a> {
        Wording { evaluator: self.context.evaluator, subject: self.subject, has_markers: false }
    }

    fn scrutinize(self, work: impl Fn(&Engine) -> Attempt<Scrutiny>) -> Outcome<Scrutiny> {
        let needs = Needs { scores: self.scores, preferences: true, ..Needs::PLAIN };
        let context = self.context.aside();
        let scrutiny = consult(context, self.subject, needs, |inquiry| work(&inquiry.engine))?;
        context.evaluator.check_progress().map(|()| scrutiny)
    }

    /// Of the estimate, and of the preferences.
    fn breaches(self, scrutiny: &Scrutiny) -> Outcome<[Option<Fault>; 2]> {
        let of_estimate = |path: &Path| {
            let breach = self.check_estimate(&runs::follow(self.context.evaluator, self.subject, path, false)?).err();
            self.context.evaluator.check_progress()?;
            breach.ok_or_else(|| internal("a run that beats an estimate doesn't"))
        };
        let estimate = scrutiny.against_estimate.as_ref().map(of_estimate).transpose()?;
        let breaches = [estimate, scrutiny.against_preference.as_ref().map(|pair| self.mismatch(pair))];
        self.context.runtime.usage.add(Technique::Breach, breaches.iter().flatten().count());
        Ok(breaches)
    }

    fn mismatch(self, Mismatch { preferred, its_cost, other, others_cost }: &Mismatch) -> Fault {
        let prelude = !self.scores && self.subject.has_prelude(self.context.evaluator);
        let value = |cost: i64| i128::from(cost) * i128::from(self.aim.sense.sign()) - i128::from(prelude);
        let outcome = its_cost
            .map_or("no run from it meets the goal".to_owned(), |cost| format!("its best run has {}", value(cost)));
        let [preferred, other] = [preferred, other].map(|key| self.wording().state(key));
        self.false_preference("a state that is preferred to another does worse")
            .note(format!("the preferred state is {preferred}, and {outcome}"))
            .note(format!("the other is {other}, and a run through it has {}", value(*others_cost)))
    }

    fn false_preference(self, reason: &str) -> Fault {
        let model = self.subject.model(self.context.evaluator);
        let question = match (self.scores, self.aim.sense) {
            (false, _) => "shortest",
            (true, Sense::Minimize) => "minimize",
            (true, Sense::Maximize) => "maximize",
        };
        let mut error = fault(format!("`prefer` is false for `{question}`: {reason}"));
        error.span = model.preferences.first().map(|&(field, _)| model.fields[field].span);
        error.help("`prefer` must hold for the question that is asked, and for the goal too")
    }
}

pub fn is_better(sense: Sense, score: &Value, other: &Value) -> bool {
    if sense == Sense::Minimize { score < other } else { score > other }
}
