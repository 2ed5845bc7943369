//! Learn, guard, widen: speculation on the bounds of the fields that were declared without any.
//!
//! A question begins with the declared layout. Once it has listed enough states, a layout is guessed from a sample,
//! and the question begins again on a copy of the instance that has it. Native code guards each bound, as it does a
//! declared one. A state outside the guess ends the attempt, whatever else came of it, and the next has a wider layout.
//! So an answer always comes from one attempt in which every state had a key of its own.
//!
//! The question goes back to the declared layout for good when the attempts have wasted too much, and to word any
//! mistake, as which state shows one depends on the order of the keys. Work in layers always has the declared
//! layout, so no checkpoint and no other process knows of a guess.

mod guesser;
mod sample;

use super::space::Needs;
use super::{Context, Hosted, Subject};
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::base::usage::Technique;
use crate::eval::Instance;
use crate::ir::Reach;
use crate::layout::Domain;
use guesser::{Guesser, Purpose};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Numbers without bounds are native as they are, so it takes this many times as many states to repay packing them.
const RELUCTANCE: u64 = 8;
/// The attempts that are given up may list this many times the states of the longest.
const MOST_WASTE: u64 = 4;
/// A state that has been listed earns this part of a unit of fuel for the next sample.
const STATES_FOR_FUEL: u64 = 4;

/// What has been learnt of an instance, by all the questions about it.
#[derive(Default)]
pub struct Lessons(RefCell<Stage>);

#[derive(Default)]
enum Stage {
    #[default]
    Unlearnt,
    Guessing(Guesser, Rc<Instance>),
    /// No guess gains anything, or holds.
    Declared,
}

/// Chooses the layout for each attempt at one question.
pub struct Learner<'a> {
    purpose: Purpose<'a>,
    /// `None` if the question keeps the declared layout.
    lessons: Option<&'a Lessons>,
    /// Whether some field is, in the declared layout.
    is_interned: bool,
    /// That of the attempt in hand.
    instance: RefCell<Rc<Instance>>,
    /// The states that it has listed, and the layers of its latest pass.
    states: Cell<u64>,
    layers: Cell<usize>,
    /// The states of each guess that has been given up.
    wasted: RefCell<Vec<u64>>,
}

/// Ends an attempt. It is never shown, as the question begins again.
pub fn interruption() -> Fault {
    internal("a question was not begun again in another layout")
}

/// The instance as a large question would have it, for `explain`.
pub fn likely_instance(context: Context, subject: &Subject, needs: Needs) -> Outcome<Option<Instance>> {
    let purpose = Purpose { context, subject, needs };
    if !can_learn(purpose) {
        return Ok(None);
    }
    Guesser::new(purpose, context.tuning().learning.first_depth)?.instance(purpose)
}

fn can_learn(Purpose { context, subject, .. }: Purpose) -> bool {
    let model = subject.model(context.evaluator);
    // A `trace` would show its values again in each attempt.
    model.rules.is_none()
        && subject.instance.layout.domains.iter().any(Domain::is_open)
        && Technique::GuessedLayout.is_on()
        && !Reach::of(&context.evaluator.program, model).traces
}

impl<'a> Learner<'a> {
    pub fn new(context: Context<'a>, subject: &'a Subject, needs: Needs) -> Outcome<Learner<'a>> {
        let purpose = Purpose { context, subject, needs };
        let is_allowed = context.execution.is_some_and(|execution| execution.plan.takes_any_layout)
            && !needs.keeps_layout
            && !needs.keeps_order
            && !context.is_in_layers()
            && !context.evaluator.fuel.is_speculating()
            && can_learn(purpose);
        let learner = Learner {
            purpose,
            lessons: is_allowed.then(|| &subject.instance.hosted::<Hosted>().lessons),
            is_interned: is_allowed && subject.instance.layout.domains.iter().any(Domain::is_interned),
            instance: RefCell::new(subject.instance.clone()),
            states: Cell::new(0),
            layers: Cell::new(0),
            wasted: RefCell::default(),
        };
        if context.runtime.tiering.choice.get() == EngineChoice::Native && learner.is_interned {
            learner.learn(context.tuning().learning.first_depth)?;
        }
        Ok(learner)
    }

    fn best_instance(&self) -> Rc<Instance> {
        match self.lessons.map(|lessons| lessons.0.borrow()).as_deref() {
            Some(Stage::Guessing(_, instance)) => instance.clone(),
            _ => self.purpose.subject.instance.clone(),
        }
    }

    /// Begins an attempt, and gives what it is to work on. Its keys mean nothing in any other.
    pub fn begin(&self) -> Subject {
        let instance = self.best_instance();
        self.instance.replace(instance.clone());
        self.states.set(0);
        self.layers.set(0);
        self.purpose.context.runtime.usage.add(Technique::GuessedLayout, self.is_guessing().into());
        Subject { value: self.purpose.subject.value.clone(), instance }
    }

    pub fn is_guessing(&self) -> bool {
        self.instance.borrow().layout.guessed.is_some()
    }

    /// Fails if the attempt is to end, as there is a better layout or a state has not fitted.
    pub fn check(&self) -> Outcome<()> {
        let instance = self.instance.borrow();
        let is_stale = instance.misfit.borrow().is_some() || !Rc::ptr_eq(&instance, &self.best_instance());
        if is_stale { Err(interruption()) } else { Ok(()) }
    }

    /// Hears of a layer with this many states, which is the latest of `layers`, and of the evaluator's branches so far.
    pub fn hear_layer(&self, states: usize, layers: usize, branches: usize) -> Outcome<()> {
        if self.lessons.is_none() {
            return Ok(());
        }
        self.states.update(|so_far| so_far.saturating_add(states as u64));
        self.layers.set(layers);
        if self.is_due(branches) {
            self.learn(layers)?;
        }
        self.check()
    }

    fn is_due(&self, branches: usize) -> bool {
        let learning = self.purpose.context.tuning().learning;
        if !self.is_interned {
            return self.states.get() > learning.states.saturating_mul(RELUCTANCE);
        }
        // The last digits of a float may depend on the layout, and the count of branches on the engine.
        self.states.get() > learning.states || (!self.purpose.needs.chances && branches > learning.branches)
    }

    fn learn(&self, layers: usize) -> Outcome<()> {
        match self.lessons.filter(|lessons| matches!(*lessons.0.borrow(), Stage::Unlearnt)) {
            Some(lessons) => {
                // The model may ask a question about itself.
                lessons.0.replace(Stage::Declared);
                self.adopt(lessons, Guesser::new(self.purpose, layers)?)
            }
            None => Ok(()),
        }
    }

    fn adopt(&self, lessons: &Lessons, guesser: Guesser) -> Outcome<()> {
        if let Some(instance) = guesser.instance(self.purpose)? {
            lessons.0.replace(Stage::Guessing(guesser, Rc::new(instance)));
        }
        Ok(())
    }

    /// Whether an attempt that has ended in this way is followed by another.
    pub fn begins_again(&self, has_failed: bool) -> bool {
        let context = self.purpose.context;
        let is_cut_short = context.runtime.watch.stopped() || context.mode.is_outgrown();
        !(has_failed && is_cut_short) && (self.check().is_err() || has_failed && self.is_guessing())
    }

    /// Settles the layout for the next attempt. Gives what has been given up, and why.
    pub fn move_on(&self) -> Outcome<(&'static str, &'static str)> {
        let Some(lessons) = self.lessons.filter(|_| self.is_guessing()) else {
            return Ok(("the declared layout", "the fields' values have been seen to fit a better one"));
        };
        let context = self.purpose.context;
        let misfit = self.instance.borrow().misfit.take();
        let (Stage::Guessing(mut guesser, _), Some(state)) = (lessons.0.replace(Stage::Declared), misfit) else {
            return Ok(("a guessed layout", "only the declared one is used to word a message"));
        };
        let learning = context.tuning().learning;
        let wasted = &mut *self.wasted.borrow_mut();
        wasted.push(self.states.get().max(learning.cheap_states));
        let longest = wasted.iter().copied().fold(0, u64::max);
        let is_wasteful = longest > learning.cheap_states && wasted.iter().sum::<u64>() / MOST_WASTE >= longest;
        if is_wasteful || wasted.len() >= learning.most_guesses {
            return Ok(("a guessed layout", "the states keep outgrowing it"));
        }
        context.runtime.usage.note(Technique::WidenedLayout);
        let fuel = learning.fuel.max(self.states.get() / STATES_FOR_FUEL);
        guesser.widen(self.purpose, state, self.layers.get(), fuel)?;
        self.adopt(lessons, guesser)?;
        Ok(("a guessed layout", "a state has outgrown it"))
    }
}
