//! Says why: where the last run died, and what filled the memory.

use super::history::History;
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::sorting::ColdSort;
use crate::contract::Task;
use crate::eval::{Successor, Transition};
use crate::ir::Model;
use crate::query::clash::{NO_RUNS, warn_of_clash};
use crate::query::derived::derivation;
use crate::query::{Context, Subject};
use crate::rules::Account;
use crate::value::Value;
use hashbrown::HashSet;
use std::cmp::Reverse;
use std::ops::ControlFlow;

#[derive(Clone, Copy)]
pub struct Reasons<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
    pub history: &'a History<'a>,
    pub field_width: usize,
}

impl Reasons<'_> {
    fn model(&self) -> &Model {
        self.subject.model(self.context.evaluator)
    }

    fn sampled_states(&self) -> Vec<Vec<Value>> {
        let layout = &self.subject.instance.layout;
        self.history.pass().sample.chunks_exact(self.field_width).map(|key| layout.read(key)).collect()
    }

    /// Adds to the error of a run that was stopped.
    pub fn with_growth(&self, error: Fault) -> Fault {
        let pass = self.history.pass();
        let layer = pass.layers.saturating_sub(1);
        let progress = match self.history.place(&pass) {
            Some((taken, steps)) => format!("had taken {taken} of its {steps} steps"),
            None => format!("had been searched to layer {layer}"),
        };
        let latest: Vec<String> =
            pass.sizes.iter().skip(pass.sizes.len().saturating_sub(6)).map(usize::to_string).collect();
        let error = error
            .note(format!("`{}` {progress}, with {} states in all", self.model().name, pass.states))
            .note(format!("its latest layers had {} states", latest.join(", ")));
        if self.model().rules.is_some() {
            return self.with_widest_rules(error, layer);
        }
        let states = self.sampled_states();
        let mut varieties = Vec::new();
        for (place, field) in self.model().fields.iter().enumerate() {
            let values = states.iter().map(|state| &state[place]).collect::<HashSet<_>>().len();
            varieties.extend((values > 1).then_some((values, &field.name)));
        }
        if varieties.is_empty() {
            return error;
        }
        varieties.cold_sort_by_key(|&(values, _)| Reverse(values));
        let listed: Vec<String> =
            varieties.iter().take(4).map(|(values, name)| format!("`{name}` has {values}")).collect();
        let help =
            "states merge only when all their fields agree: forget what no longer matters, and make counters a `tally`";
        error
            .note(format!("different values in a sample of {} of them: {}", states.len(), listed.join(", ")))
            .help(help)
    }

    fn account(&self) -> Option<&Account> {
        derivation(&self.subject.instance)?.account.as_ref()
    }

    fn with_widest_rules(&self, error: Fault, taken: u64) -> Fault {
        let pass = self.history.pass();
        let keys: Vec<&[u64]> = pass.sample.chunks_exact(self.field_width).collect();
        let step = u32::try_from(taken).ok().and_then(|taken| taken.checked_sub(1));
        let variety = self.account().zip(step).map_or(Vec::new(), |(account, step)| account.variety(step, &keys));
        let Some(&(_, widest)) = variety.first() else { return error };
        let sources = &self.context.evaluator.program.sources;
        let listed: Vec<String> =
            variety.iter().take(4).map(|(count, span)| format!("line {} has {count}", sources.line(*span))).collect();
        error
            .at(widest)
            .note(format!("what each rule must remember, in a sample of {} of them: {}", keys.len(), listed.join(", ")))
            .help("a rule between unknowns that are far apart makes many states; `trellis explain` shows the orders that were tried")
    }

    /// Whether the warning of no runs is still to be given, and would show one of the last states.
    pub fn would_show_a_state(&self) -> bool {
        self.model().is_sweep()
            && self.history.pass().sizes.back() == Some(&0)
            && !self.context.services.warned.borrow().contains(&(self.subject.instance.model, NO_RUNS))
    }

    pub fn warn_of_no_runs(&self, last_transition: Option<Task>) -> Outcome<()> {
        if self.model().rules.is_some() {
            return warn_of_clash(self.context, self.subject, self.account().and_then(|account| account.impossible));
        }
        if !self.context.is_news(self.subject.instance.model, NO_RUNS)? {
            return Ok(());
        }
        let pass = self.history.pass();
        let mut warning = fault(format!("no run of `{}` meets the goal", self.model().name));
        warning = match (last_transition, self.history.steps(), pass.sizes.back(), self.sampled_states().first()) {
            (Some(Task::Step(step)), Some(steps), Some(0), Some(state)) => self.with_death(
                warning,
                Transition::Step(step),
                state,
                &format!("step {} of {steps}", pass.layers - 1),
            )?,
            (_, steps, ..) => {
                warning.span = self.model().goal.as_ref().map(|goal| goal.expr.span);
                warning.note(match steps {
                    Some(_) => "runs get through every step, but this holds for none of them".to_owned(),
                    None => format!("this holds in none of the {} states that runs reach", pass.states),
                })
            }
        };
        self.context.warn(&warning);
        Ok(())
    }

    /// Adds how the last branch from `state` ended.
    fn with_death(&self, warning: Fault, transition: Transition, state: &[Value], when: &str) -> Outcome<Fault> {
        let evaluator = self.context.evaluator;
        let instance = &self.subject.instance;
        let fields = &self.model().fields;
        let mut ending = None;
        _ = evaluator.branches(instance, transition, state, &[], &mut |successor| {
            ending = match successor {
                Successor::Dropped(span) => Some((span, "here")),
                Successor::Passes(_, field) => Some((fields[field].span, "by passing this tally's top")),
                _ => fields.iter().find(|field| field.tally).map(|field| (field.span, "by passing a tally's top")),
            };
            Ok(ControlFlow::Continue(()))
        })?;
        let (span, how) = ending.unwrap_or_default();
        let warning = warning.at(span).note(format!("the last run died {how}, at {when}"));
        Ok(evaluator.within_state(warning.note(evaluator.place_of(instance, transition)), instance, state))
    }
}
