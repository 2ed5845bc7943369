//! Shows a guess the states of some runs, by random dives that never expand a state twice.
//!
//! It is a speculation: it has a fixed amount of fuel, shows the user nothing, and passes over mistakes, which only
//! the real search may report. Its dice are fixed, so a guess is the same each time.

use crate::base::diagnostic::Outcome;
use crate::contract::Task;
use crate::eval::{Evaluator, Successor};
use crate::layout::Guess;
use crate::query::Subject;
use crate::query::runs::branches::{each_branch, tasks};
use crate::value::Value;
use hashbrown::HashSet;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use std::ops::ControlFlow;

/// No dive has the fuel to go further.
const DEEPEST: usize = 1 << 14;

/// A state, after this many transitions.
#[derive(Clone)]
pub struct Visit {
    pub state: Vec<Value>,
    pub depth: usize,
}

pub struct Sampler<'a> {
    pub evaluator: &'a Evaluator,
    /// As it is written.
    pub subject: &'a Subject,
    /// Whether a graph's runs go on from its goal.
    pub past_goal: bool,
    pub guesses: &'a mut [Guess],
}

impl Sampler<'_> {
    fn add(&mut self, state: &[Value]) {
        self.guesses.iter_mut().zip(state).for_each(|(guess, value)| guess.add(value));
    }

    /// Goes on from a state until the fuel is spent, to no more than `depth` transitions from the start.
    pub fn explore(&mut self, from: Visit, depth: usize, fuel: u64) -> Outcome<()> {
        let evaluator = self.evaluator;
        self.add(&from.state);
        evaluator.fuel.speculate(fuel, || self.dive(from, depth));
        evaluator.watch.check()
    }

    fn dive(&mut self, from: Visit, depth: usize) -> Outcome<()> {
        let Sampler { evaluator, subject, .. } = *self;
        let is_sweep = subject.model(evaluator).is_sweep();
        let tasks: Vec<Task> = tasks(evaluator, subject).take(depth).skip(from.depth).take(DEEPEST).collect();
        let first = from.depth;
        let mut dice = ChaCha8Rng::seed_from_u64(depth as u64);
        let mut seen = HashSet::<_, ahash::RandomState>::default();
        let mut waiting = vec![from];
        // The dive goes on from one of these last ones, or if there are none begins again from any.
        let mut newest = 0;
        while !waiting.is_empty() {
            evaluator.check_progress()?;
            let among = if newest == 0 { waiting.len() } else { newest };
            let Visit { state, depth } = waiting.swap_remove(waiting.len() - 1 - dice.next_u32() as usize % among);
            newest = 0;
            let Some(&task) = tasks.get(depth - first).filter(|_| is_sweep || !self.is_final(&state)) else { continue };
            _ = each_branch(evaluator, subject, task, &state, &mut |successor| {
                if let Successor::Reaches(branch, key) = successor
                    && seen.insert((key.to_vec(), is_sweep.then_some(depth)))
                {
                    self.add(&branch.fields);
                    waiting.push(Visit { state: branch.fields.clone(), depth: depth + 1 });
                    newest += 1;
                }
                ControlFlow::Continue(())
            });
        }
        Ok(())
    }

    /// A state whose goal or verdict is a mistake leads nowhere either.
    fn is_final(&self, state: &[Value]) -> bool {
        let Sampler { evaluator, subject, .. } = *self;
        match subject.model(evaluator).goal.as_ref().filter(|_| !self.past_goal) {
            Some(goal) => evaluator.probe(&subject.instance, goal, state).map_or(true, |is_met| is_met.is_true()),
            None => subject.verdict(evaluator, state).map_or(true, |verdict| verdict.is_some_and(|own| own.is_final())),
        }
    }
}
