//! A model with its arguments: its key layout, start state and order of steps.

use super::{Activity, Evaluator, Flow, Frame, new_locals};
use crate::base::diagnostic::{Outcome, fault, limit};
use crate::base::limits;
use crate::contract::Plan;
use crate::ir::{Body, Expr, Field, Model, ModelId, Slot};
use crate::layout::{Interner, Layout, Place};
use crate::value::Value;
use hashbrown::HashMap;
use std::any::Any;
use std::cell::OnceCell;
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
    pub plan: Vec<Plan>,
    /// Each distinct step: its number as written, and the values that it captures.
    pub steps: Vec<(usize, Value)>,
    pub marks: Interner,
    pub long_chances: Interner,
    /// Set when a run passes the top of a tally that the goal doesn't mention.
    pub tally_passed: Arc<AtomicBool>,
    /// What the host keeps for as long as this instance lives, such as its compiled code.
    pub(super) hosted: OnceCell<Box<dyn Any>>,
}

impl Instance {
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
        step.into_iter().flat_map(|(number, values)| model.steps[*number].captures.iter().copied().zip(values.parts()))
    }
}

pub(super) struct Planner {
    model: ModelId,
    plan: Vec<Plan>,
    steps: Vec<(usize, Value)>,
    numbers: HashMap<(usize, Value), usize, ahash::RandomState>,
}

impl Evaluator {
    pub fn instantiate(&self, id: ModelId, arguments: Vec<Value>) -> Outcome<Value> {
        Ok(Value::object(Value::tuple(arguments.clone()), Rc::new(self.build_instance(id, arguments, None)?)))
    }

    fn build_instance(&self, id: ModelId, mut constants: Vec<Value>, start: Option<Vec<Value>>) -> Outcome<Instance> {
        let model = &self.program.models[id];
        for constant in &model.constants {
            constants.push(self.run(constant, &constants)?);
        }
        let layout = self.layout_of(model, &constants)?;
        let written_start = || {
            model
                .fields
                .iter()
                .enumerate()
                .map(|(place, field)| self.start_value(field, place, &layout, &constants))
                .collect()
        };
        let start = start.map_or_else(written_start, Ok)?;
        let mut planner = Planner { model: id, plan: Vec::new(), steps: Vec::new(), numbers: HashMap::default() };
        self.finish(
            &model.schedule.expr,
            &mut Frame::new(&mut new_locals(model.schedule.slots), &constants, Activity::Planning(&mut planner)),
        )?;
        let Planner { plan, steps, .. } = planner;
        let mut instance = Instance {
            model: id,
            constants,
            start_key: Vec::new(),
            layout,
            start,
            plan,
            steps,
            marks: Interner::default(),
            long_chances: Interner::default(),
            tally_passed: Arc::default(),
            hosted: OnceCell::new(),
        };
        let mut key = vec![0; instance.layout.width];
        self.pack(&instance, &instance.start, &mut key)
            .map_err(|error| error.note("at the start").help("give the field a start value inside its domain"))?;
        instance.start_key = key;
        Ok(instance)
    }

    pub(super) fn layout_of(&self, model: &Model, constants: &[Value]) -> Outcome<Layout> {
        let domains = model.fields.iter().map(|field| self.domain(&field.bounds, constants));
        Ok(Layout::new(domains.collect::<Outcome<_>>()?, |field| model.fields[field].tally))
    }

    /// The same instance, started from `state` with its first `taken` steps behind it.
    pub fn restarted(&self, instance: &Instance, state: Vec<Value>, taken: usize) -> Outcome<Value> {
        let arguments = instance.constants[..self.program.models[instance.model].formals.len()].to_vec();
        let mut restarted = self.build_instance(instance.model, arguments, Some(state))?;
        restarted.plan = Plan::after(&restarted.plan, taken as u128);
        Ok(Value::object(Value::tuple(restarted.start.clone()), Rc::new(restarted)))
    }

    fn start_value(&self, field: &Field, place: usize, layout: &Layout, constants: &[Value]) -> Outcome<Value> {
        if field.tally
            && !layout.places[place].leaves().iter().all(|leaf| matches!(leaf, Place::Number { low: 0, high: 0.., .. }))
        {
            return Err(fault("a tally's counters run from 0 to a top").at(field.bounds.span).help("write `0..=top`"));
        }
        let needed = || {
            fault(format!("`{}` needs a start value, as its domain doesn't begin at 0", field.name))
                .at(field.span)
                .help("add `= value` after the domain")
        };
        match &field.start {
            Some(start) => self.run(start, constants),
            None => layout.domains[place].default_value().ok_or_else(needed),
        }
    }

    pub(super) fn plan_step(&self, number: usize, frame: &mut Frame) -> Outcome<()> {
        let Activity::Planning(planner) = &mut frame.activity else { return Ok(()) };
        if planner.plan.len().max(planner.steps.len()) >= limits::DISTINCT_STEPS {
            let help = "a loop whose steps don't use its variable may be of any length";
            return Err(limit(format!("a sweep can list at most {} steps", limits::DISTINCT_STEPS)).help(help));
        }
        let step = (
            number,
            Value::tuple(
                self.program.models[planner.model].steps[number]
                    .captures
                    .iter()
                    .map(|&slot| frame.locals[slot].clone()),
            ),
        );
        let place = *planner.numbers.entry(step.clone()).or_insert_with(|| {
            planner.steps.push(step);
            planner.steps.len() - 1
        });
        planner.plan.push(Plan::Step(place));
        Ok(())
    }

    pub(super) fn plan_repeat(&self, values: &Expr, body: &Expr, frame: &mut Frame) -> Flow<()> {
        let times = match self.bounds(values, frame)? {
            Some([from, to]) => u128::try_from((&*to.to_big() - &*from.to_big()).max(0.into()))
                .map_err(|_| limit("a loop of steps can go round at most 2 ** 128 - 1 times"))?,
            None => self.eval(values, frame).and_then(|values| self.length(&values))?,
        };
        let (Activity::Planning(planner), 1..) = (&mut frame.activity, times) else { return Ok(()) };
        let before = planner.plan.len();
        self.eval(body, frame)?;
        if let Activity::Planning(planner) = &mut frame.activity
            && planner.plan.len() > before
        {
            let body = planner.plan.split_off(before);
            planner.plan.push(Plan::Repeat { times, body });
        }
        Ok(())
    }

    fn length(&self, values: &Value) -> Flow<u128> {
        if !matches!(values, Value::Object(_)) {
            return Ok(values.length() as u128);
        }
        let count = self.ask(&crate::ir::Question::Read(crate::ir::Member::Length), std::slice::from_ref(values))?;
        Ok(u128::try_from(&*count.to_big()).map_err(|_| limit("there are too many runs to take a step for each"))?)
    }
}
