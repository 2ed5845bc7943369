//! Whether a model's `symmetry` is in use, and what is said when it is false or can't be proved.

use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::limits;
use crate::engine::{Finding, Flaw, FlawKind, Symmetry};
use crate::query::runs::refusals::Wording;
use crate::query::{Context, Hosted, Subject, cached};
use std::sync::Arc;

const SORT_IN_THE_RULES: &str =
    "for things that are interchangeable, write no `symmetry`, and sort them at the end of each transition";

#[derive(Clone, Copy)]
pub struct Symmetries<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
}

impl Symmetries<'_> {
    /// The group of the model's symmetries, unless it is known that it can't be proved.
    pub fn usable(self, learn: impl FnOnce() -> Outcome<Finding>) -> Outcome<Option<Arc<Symmetry>>> {
        let first_time = || {
            let reason = match learn()? {
                Finding::Group(symmetry) => return Ok(Some(Arc::new(symmetry))),
                Finding::Untested => return self.context.evaluator.check_progress().map(|()| None),
                Finding::TooManyImages => format!("a state has over {} images", limits::IMAGES),
                Finding::OneWay => "it can't be undone, and so can't be proved".to_owned(),
            };
            self.warn(&self.about(&format!("this `symmetry` is not used, as {reason}")).help(SORT_IN_THE_RULES))?;
            Ok(None)
        };
        // All processes, and all runs that share a checkpoint, must decide alike.
        let is_flawed = self.hosted().is_symmetry_flawed.get() && !self.context.is_in_layers();
        Ok(cached(&self.hosted().symmetry, first_time)?.clone().filter(|_| !is_flawed))
    }

    /// Uses it no more, for this reason.
    pub fn give_up(self, mut reason: Fault) -> Outcome<()> {
        reason.help = Some("the answer is worked out without it".into());
        self.warn(&reason)?;
        self.hosted().is_symmetry_flawed.set(true);
        Ok(())
    }

    pub fn unproved(self, flaw: &Flaw) -> Fault {
        let reason = match flaw.kind {
            FlawKind::JudgedApart => return self.refuted(flaw),
            FlawKind::Unpaired(_) => "the moves of a state and of its image don't pair off",
            FlawKind::OneWay => "a state and its image don't have the same images",
        };
        let error = self.about_flaw(&format!("this `symmetry` can't be proved: {reason}"), flaw);
        error.help("mend it, or leave it out")
    }

    pub fn refuted(self, flaw: &Flaw) -> Fault {
        self.about_flaw("this `symmetry` is false: a state and its image have different futures", flaw)
            .help("the moves, the scores and the goal or the wins must all respect it")
    }

    fn hosted(&self) -> &Hosted {
        self.subject.instance.hosted()
    }

    fn warn(self, warning: &Fault) -> Outcome<()> {
        if self.context.is_news(self.subject.instance.model, "symmetry")? {
            self.context.warn(warning);
        }
        Ok(())
    }

    fn about(self, message: &str) -> Fault {
        fault(message).at(self.subject.model(self.context.evaluator).symmetries[0].expr.span)
    }

    fn about_flaw(self, message: &str, flaw: &Flaw) -> Fault {
        let wording = Wording { evaluator: self.context.evaluator, subject: self.subject, has_markers: false };
        let [state, image] = [&flaw.state, &flaw.image].map(|key| wording.state(key));
        self.about(message).note(format!("the state: {state}")).note(format!("its image: {image}"))
    }
}
