//! Makes a layout for a model's fields from samples of its states, and a wider one from a state that doesn't fit.

use super::sample::{Sampler, Visit};
use crate::base::diagnostic::Outcome;
use crate::base::sizes::saturating_usize;
use crate::contract::{Schedule, Task};
use crate::eval::Instance;
use crate::ir::Reach;
use crate::kernel::{self, Job};
use crate::layout::{Domain, Guess, Hints};
use crate::query::space::Needs;
use crate::query::tiering::Kernels;
use crate::query::{Context, Subject};
use crate::value::{Items, Value};

/// A graph is sampled at least this far beyond the layers that have been listed.
const FURTHER: usize = 4;

/// What has been seen of each field.
pub struct Guesser {
    guesses: Vec<Guess>,
    collections: Vec<Items>,
}

/// The question that a guess is for.
#[derive(Clone, Copy)]
pub struct Purpose<'a> {
    pub context: Context<'a>,
    /// As it is written.
    pub subject: &'a Subject,
    pub needs: Needs,
}

impl Guesser {
    /// From two samples: one that goes as deep as the search has, and one that shows what is still growing.
    pub fn new(purpose: Purpose, layers: usize) -> Outcome<Guesser> {
        let Purpose { context, subject, .. } = purpose;
        let program = &context.evaluator.program;
        let model = subject.model(context.evaluator);
        // What a `prefer` compares goes by the declared domain.
        let guess = |(place, field): (usize, &crate::ir::Field)| {
            let is_preferred = model.preferences.iter().any(|&(own, _)| own == place);
            if is_preferred || !subject.instance.layout.domains[place].is_open() {
                Guess::Anything
            } else {
                Guess::of_type(program, &field.ty)
            }
        };
        let guesses = model.fields.iter().enumerate().map(guess).collect();
        let mut guesser = Guesser { guesses, collections: known_collections(purpose) };
        let start = Visit { state: subject.instance.start.clone(), depth: 0 };
        for depth in [layers, purpose.horizon(layers)] {
            guesser.take_round(purpose, start.clone(), depth, context.tuning().learning.fuel)?;
        }
        Ok(guesser)
    }

    /// Takes in a state that didn't fit after this many layers, and those near it.
    pub fn widen(&mut self, purpose: Purpose, state: Vec<Value>, layers: usize, fuel: u64) -> Outcome<()> {
        self.take_round(purpose, Visit { state, depth: layers }, purpose.horizon(layers), fuel)
    }

    fn take_round(&mut self, purpose: Purpose, from: Visit, depth: usize, fuel: u64) -> Outcome<()> {
        let Purpose { context, subject, needs } = purpose;
        let guesses = &mut self.guesses;
        Sampler { evaluator: context.evaluator, subject, past_goal: needs.past_goal, guesses }
            .explore(from, depth, fuel)?;
        let hints = Hints { collections: &self.collections, spare_bits: context.tuning().learning.spare_bits };
        self.guesses.iter_mut().for_each(|guess| guess.settle(hints));
        Ok(())
    }

    /// The instance in the guessed layout, if its keys are better and it has native code. In general code a packed value
    /// costs more than an interned one, and an attempt that is given up costs too much.
    pub fn instance(&self, purpose: Purpose) -> Outcome<Option<Instance>> {
        let Purpose { context, subject, .. } = purpose;
        let declared = &subject.instance.layout;
        let hints = Hints { collections: &self.collections, spare_bits: context.tuning().learning.spare_bits };
        let domains: Vec<Domain> =
            self.guesses.iter().zip(&declared.domains).map(|(guess, domain)| guess.within(domain, hints)).collect();
        let interned = |domains: &[Domain]| domains.iter().filter(|domain| domain.is_interned()).count();
        let interns_less = interned(&domains) < interned(&declared.domains);
        let instance = context.evaluator.packed_as(&subject.instance, domains)?;
        let gains = (interns_less || instance.layout.width < declared.width) && purpose.is_native(&instance)?;
        Ok(gains.then_some(instance))
    }
}

impl Purpose<'_> {
    /// How deep to sample.
    fn horizon(self, layers: usize) -> usize {
        match self.subject.model(self.context.evaluator).is_sweep() {
            true => saturating_usize(Schedule::length(&self.subject.instance.schedule)),
            false => layers.saturating_mul(2).saturating_add(FURTHER),
        }
    }

    /// Whether its moves, or the first of each step as written, have a native form. It is the same in every engine.
    fn is_native(self, instance: &Instance) -> Outcome<bool> {
        let Purpose { context, subject, needs } = self;
        let model = subject.model(context.evaluator);
        let format = &needs.key_format(context.evaluator, instance)?;
        let subject = kernel::Subject { instance, format, wants: needs.wants(format) };
        let first = |number| instance.steps.iter().position(|&(own, _)| own == number);
        let steps = (0..model.steps.len()).filter_map(first).map(Job::Step);
        let moves = (!model.moves.is_empty()).then_some(Job::Moves(0..model.moves.len()));
        let judge = model.probe(Task::Judge).map(|_| Job::Probe(Task::Judge));
        for job in steps.chain(moves).chain(judge) {
            if !(Kernels { context, subject }).has_native_form(&job)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The strings or the letters of each constant that the model reads.
fn known_collections(Purpose { context, subject, .. }: Purpose) -> Vec<Items> {
    let evaluator = context.evaluator;
    let reach = Reach::of(&evaluator.program, subject.model(evaluator));
    let globals = reach.globals.iter().filter_map(|&id| evaluator.with_known_global(id, Value::clone));
    let strings = |constant: Value| {
        let items = (constant.length() <= Hints::LONGEST_COLLECTION).then(|| constant.items())?;
        items.iter().all(Value::is_text).then(|| Value::set(items.iter().cloned()).items())
    };
    globals.chain(subject.instance.constants.iter().cloned()).filter_map(strings).collect()
}
