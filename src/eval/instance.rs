//! A model with its arguments: its key layout, start state and order of steps.

use crate::contract::Schedule;
use crate::ir::{Body, Model, ModelId, Slot};
use crate::layout::{Interner, Layout};
use crate::value::Value;
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// One of an instance's steps, or one of its model's moves or symmetries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Transition {
    Step(usize),
    Move(usize),
    Symmetry(usize),
}

pub struct Instance {
    pub model: ModelId,
    /// The arguments, and then the model's `let`s.
    pub constants: Vec<Value>,
    pub layout: Layout,
    pub start: Vec<Value>,
    pub start_key: Vec<u64>,
    pub schedule: Vec<Schedule>,
    /// Whether the start and the plan are those of some later point, and not what the arguments give.
    pub is_restarted: bool,
    /// Each distinct step: its number as written, and a list of the values that it captures.
    pub steps: Vec<(usize, Value)>,
    pub marks: Rc<Interner>,
    pub long_chances: Rc<Interner>,
    /// The first state that was within the declared domains, but not within a guessed layout.
    pub misfit: RefCell<Option<Vec<Value>>>,
    /// Set when a run passes the top of a counter, and may count all the same.
    pub tally_passed: Arc<AtomicBool>,
    /// What the host keeps for as long as this instance lives, such as its compiled code.
    pub(super) hosted: OnceCell<Box<dyn Any>>,
}

impl Instance {
    /// One with no start and no steps as yet.
    pub(super) fn new(model: ModelId, constants: Vec<Value>, layout: Layout) -> Instance {
        Instance {
            model,
            constants,
            start: Vec::new(),
            start_key: vec![0; layout.width],
            layout,
            schedule: Vec::new(),
            is_restarted: false,
            steps: Vec::new(),
            marks: Rc::default(),
            long_chances: Rc::default(),
            misfit: RefCell::default(),
            tally_passed: Arc::default(),
            hosted: OnceCell::new(),
        }
    }

    /// For a model of rules: the instance whose keys are those of its sweep, and are all zeros at the start. Its steps have no code.
    pub fn with_steps(&self, layout: Layout, steps: usize) -> Instance {
        let schedule = (0..steps).map(Schedule::Step).collect();
        Instance { schedule, ..Instance::new(self.model, self.constants.clone(), layout) }
    }

    /// What the host keeps with this instance. It always asks for the same type.
    pub fn hosted<T: Any + Default>(&self) -> &T {
        let kept = self.hosted.get_or_init(|| Box::new(T::default()));
        kept.downcast_ref().expect("internal error: the host keeps two things with one instance")
    }

    /// A transition's number as written, and its body.
    pub fn body<'m>(&self, model: &'m Model, transition: Transition) -> (usize, &'m Body) {
        match transition {
            Transition::Move(number) => (number, &model.moves[number].body),
            Transition::Symmetry(number) => (number, &model.symmetries[number]),
            Transition::Step(step) => (self.steps[step].0, &model.steps[self.steps[step].0].body),
        }
    }

    pub fn captured<'a>(&'a self, model: &'a Model, transition: Transition) -> impl Iterator<Item = (Slot, &'a Value)> {
        let step = if let Transition::Step(step) = transition { Some(&self.steps[step]) } else { None };
        step.into_iter()
            .flat_map(|(number, values)| model.steps[*number].captures.iter().copied().zip(values.as_list()))
    }
}
