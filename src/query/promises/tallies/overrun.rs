//! Lists a model's states in the evaluator with no top on its tallies, to see whether a run that passes one counts.

use super::Stakes;
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::contract::{Task, steps};
use crate::eval::{Evaluator, Instance, Successor, Transition};
use crate::ir::Model;
use crate::layout::Domain;
use crate::value::Value;
use hashbrown::HashSet;
use std::ops::ControlFlow;

const MOST_BRANCHES: usize = 200_000;

type State = Vec<Value>;

enum Overrun {
    /// A run has passed a top, and meets the goal in this state.
    Counts(State),
    /// A choice passes one, and leads to this state.
    Chosen(State),
    /// There are too many states, or one has a mistake.
    Undecided,
}

struct Search<'a> {
    evaluator: &'a Evaluator,
    instance: &'a Instance,
    model: &'a Model,
    capped: &'a [bool],
    stakes: Stakes,
    branches: usize,
    /// Of a sweep, only those of the newest layer.
    seen: HashSet<State, ahash::RandomState>,
    /// The first counter that was seen to pass a top that matters.
    suspect: Option<usize>,
}

/// Fails unless no run that passes a top is at stake.
pub fn rule_out(evaluator: &Evaluator, instance: &Instance, capped: &[bool], stakes: Stakes) -> Outcome<()> {
    let model = &evaluator.program.models[instance.model];
    let seen = HashSet::from_iter([instance.start.clone()]);
    let mut search = Search { evaluator, instance, model, capped, stakes, branches: 0, seen, suspect: None };
    let ControlFlow::Break(overrun) = search.run() else { return Ok(()) };
    evaluator.check_progress()?;
    Err(search.word(overrun))
}

impl Search<'_> {
    fn run(&mut self) -> ControlFlow<Overrun> {
        let mut layer = vec![self.instance.start.clone()];
        let mut tasks = steps(&self.instance.schedule);
        while !layer.is_empty() {
            let transitions: Vec<Transition> = match tasks.next() {
                Some(Task::Step(step)) => vec![Transition::Step(step)],
                _ => (0..self.model.moves.len()).map(Transition::Move).collect(),
            };
            if self.model.is_sweep() {
                self.seen.clear();
            }
            let may_end = !self.model.is_sweep() || transitions.is_empty() || self.stakes == Stakes::GoalAtAnyStep;
            for state in std::mem::take(&mut layer) {
                if !(may_end && self.ends_run(&state)?) {
                    transitions.iter().try_for_each(|&transition| self.expand(transition, &state, &mut layer))?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn ends_run(&self, state: &State) -> ControlFlow<Overrun, bool> {
        let has_passed = self.instance.layout.passed_counters(state).next().is_some();
        let meets_goal = match self.model.goal.as_ref().map(|goal| self.evaluator.probe(self.instance, goal, state)) {
            Some(Ok(truth)) => truth.is_true(),
            Some(Err(_)) => return ControlFlow::Break(Overrun::Undecided),
            // Every state of a graph without a goal is of interest.
            None => has_passed,
        };
        match meets_goal && has_passed {
            true => ControlFlow::Break(Overrun::Counts(state.clone())),
            false => ControlFlow::Continue(meets_goal && !self.model.is_sweep()),
        }
    }

    fn expand(&mut self, transition: Transition, state: &State, next: &mut Vec<State>) -> ControlFlow<Overrun> {
        let Search { evaluator, instance, capped, .. } = *self;
        let mut overrun = Overrun::Undecided;
        let ended = evaluator.branches(instance, transition, state, &[], &mut |successor| {
            self.branches += 1;
            if let Successor::Reaches(branch, _) | Successor::Passes(branch, _) = successor {
                let passed: Vec<usize> = instance.layout.passed_counters(&branch.fields).collect();
                if self.stakes == Stakes::GoalOrFailure && !passed.is_empty() && branch.chance.is_none() {
                    overrun = Overrun::Chosen(branch.fields.clone());
                    return Ok(ControlFlow::Break(()));
                }
                if !passed.iter().any(|&counter| capped[counter]) && self.seen.insert(branch.fields.clone()) {
                    self.suspect = self.suspect.or(passed.first().copied());
                    next.push(branch.fields.clone());
                }
            }
            Ok(if self.branches > MOST_BRANCHES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        if let Ok(ControlFlow::Continue(())) = ended { ControlFlow::Continue(()) } else { ControlFlow::Break(overrun) }
    }

    fn word(&self, overrun: Overrun) -> Fault {
        let layout = &self.instance.layout;
        let (state, outcome) = match &overrun {
            Overrun::Counts(state) if self.model.goal.is_none() => (Some(state), ""),
            Overrun::Counts(state) => (Some(state), ", and then meets the goal"),
            Overrun::Chosen(state) => (Some(state), " by choice, which the worst play may do"),
            Overrun::Undecided => (None, ", and may then count"),
        };
        let counter = state.and_then(|state| layout.passed_counters(state).next()).or(self.suspect);
        let counter = counter.or(self.capped.iter().position(|is_capped| !is_capped)).unwrap_or(0);
        let place = layout.tally_of(counter);
        let field = &self.model.fields[place];
        let name = &field.name;
        let mut error = fault(format!("a run passes the top of the tally `{name}`{outcome}")).at(field.span);
        if let Some(state) = state {
            error = error.note(format!("it has {name} = {}", self.evaluator.brief(&field.ty, &state[place])));
        }
        error.help(match (self.stakes, &layout.domains[place]) {
            (Stakes::GoalOrFailure, _) => "raise the top, or make it a `state` field".to_owned(),
            (_, Domain::Range { high, .. }) => {
                format!("raise the top, or if such runs are not to count, say so in the `goal`: `{name} <= {high}`")
            }
            _ => "raise the tops, or if such runs are not to count, compare each counter with its top in the `goal`"
                .to_owned(),
        })
    }
}
