//! Makes an instance of a model: its constants, its start and the order of its steps.

use super::patterns::bind;
use super::unset::needs_start_value;
use super::{Activity, Evaluator, Exit, Flow, Frame, Instance, Successor, Transition, new_locals};
use crate::base::diagnostic::{Outcome, fault, internal, limit};
use crate::base::limits;
use crate::base::source::Span;
use crate::contract::Schedule;
use crate::ir::{Expr, Id, Model, ModelId};
use crate::layout::{Domain, Layout, Place};
use crate::value::Value;
use hashbrown::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;

pub(super) struct Planner {
    model: ModelId,
    schedule: Vec<Schedule>,
    steps: Vec<(usize, Value)>,
    numbers: HashMap<(usize, Value), usize, ahash::RandomState>,
}

/// What a `start` block leads to.
enum Starts {
    /// With where its last branch ended.
    None { dropped_at: Span },
    /// It makes one state, and does nothing else.
    Only { state: Vec<Value>, key: Vec<u64> },
    /// It stays a move, as it has several ways, or rolls, scores or marks.
    ByMove,
}

impl Planner {
    fn new(model: ModelId) -> Planner {
        Planner { model, schedule: Vec::new(), steps: Vec::new(), numbers: HashMap::default() }
    }
}

impl Evaluator {
    pub fn instantiate(&self, id: ModelId, arguments: Vec<Value>) -> Outcome<Value> {
        let identity = Value::tuple([id.place().into(), Value::tuple(arguments.clone())]);
        Ok(Value::object(identity, Rc::new(self.build_instance(id, arguments, None)?)))
    }

    /// Of a model that has no arguments. Neither its start nor its steps are worked out.
    pub fn layout(&self, id: ModelId) -> Outcome<Layout> {
        let model = &self.program.models[id];
        self.layout_of(model, &self.with_constants(model, Vec::new())?)
    }

    /// The arguments, and then the model's `let`s.
    fn with_constants(&self, model: &Model, mut constants: Vec<Value>) -> Outcome<Vec<Value>> {
        for constant in &model.constants {
            constants.push(self.run(constant, &constants)?);
        }
        Ok(constants)
    }

    fn build_instance(&self, id: ModelId, arguments: Vec<Value>, start: Option<Vec<Value>>) -> Outcome<Instance> {
        let model = &self.program.models[id];
        let constants = self.with_constants(model, arguments)?;
        let layout = self.layout_of(model, &constants)?;
        let written_start =
            || (0..model.fields.len()).map(|place| self.start_value(model, place, &layout, &constants)).collect();
        // Unknowns have no start.
        let start = start.or(model.rules.as_ref().map(|_| Vec::new())).map_or_else(written_start, Ok)?;
        let mut planner = Planner::new(id);
        self.finish(
            &model.schedule.expr,
            &mut Frame::new(&mut new_locals(model.schedule.slots), &constants, Activity::Planning(&mut planner)),
        )?;
        let Planner { schedule, steps, .. } = planner;
        let mut instance = Instance { start, schedule, steps, ..Instance::new(id, constants, layout) };
        let mut key = vec![0; instance.layout.width];
        self.pack(&instance, &instance.start, &mut key)
            .map_err(|error| error.note("at the start").help("give the field a start value inside its domain"))?;
        instance.start_key = key;
        if let Some(opening) = model.moves.last().filter(|_| model.is_before_start(&instance.start)) {
            self.check_opening(&instance, &opening.body)?;
            match self.starts(&instance)? {
                Starts::Only { state, key } => (instance.start, instance.start_key) = (state, key),
                Starts::None { dropped_at } if model.game.is_some() => {
                    let error = fault(format!("no way leads through the `start` block of `{}`", model.name));
                    return Err(error.at(dropped_at).help("a game needs a position to start from"));
                }
                _ => {}
            }
        }
        Ok(instance)
    }

    fn starts(&self, instance: &Instance) -> Outcome<Starts> {
        let moves = &self.program.models[instance.model].moves;
        let opening = moves.len() - 1;
        let mut starts = Starts::None { dropped_at: moves[opening].body.expr.span };
        let mut has_rolled = false;
        _ = self.branches(instance, Transition::Move(opening), &instance.start, &[], &mut |successor| {
            match (successor, &mut starts) {
                (Successor::Dropped(span), Starts::None { dropped_at }) => *dropped_at = span,
                (Successor::Dropped(_), _) => {}
                (Successor::Rolls(_), Starts::None { .. }) => has_rolled = true,
                (Successor::Reaches(branch, key), Starts::None { .. })
                    if !has_rolled && !branch.score.is_true() && branch.marks.is_empty() =>
                {
                    starts = Starts::Only { state: branch.fields.clone(), key: key.to_vec() };
                }
                _ => {
                    starts = Starts::ByMove;
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(starts)
    }

    /// For a sweep that is one loop: the number of steps in each round.
    pub fn round_lengths(&self, instance: &Instance) -> Outcome<Vec<u128>> {
        let schedule = &self.program.models[instance.model].schedule;
        let mut planner = Planner::new(instance.model);
        let mut locals = new_locals(schedule.slots);
        let frame = &mut Frame::new(&mut locals, &instance.constants, Activity::Planning(&mut planner));
        let (pattern, [values, body]) =
            schedule.only_loop().ok_or_else(|| internal("a sweep is taken for one loop"))?;
        let mut lengths = Vec::new();
        for item in self.finish(values, frame)?.items().iter() {
            self.watch.check()?;
            pattern.map(|pattern| bind(pattern, item.clone(), frame)).transpose()?;
            let ended = self.eval(body, frame);
            if let Activity::Planning(planner) = &mut frame.activity {
                lengths.push(Schedule::length(&std::mem::take(&mut planner.schedule)));
            }
            match ended {
                Err(Exit::Failed(error)) => return Err(error),
                Err(Exit::Break) => break,
                _ => {}
            }
        }
        Ok(lengths)
    }

    pub(super) fn layout_of(&self, model: &Model, constants: &[Value]) -> Outcome<Layout> {
        let domains = model.fields.iter().map(|field| self.domain(&field.bounds, constants));
        Ok(Layout::new(domains.collect::<Outcome<_>>()?, |field| model.fields[field].tally))
    }

    /// The same instance, with keys for only those states that are in these domains. Its start must be.
    pub fn packed_as(&self, instance: &Instance, domains: Vec<Domain>) -> Outcome<Instance> {
        let mut packed = Instance {
            start: instance.start.clone(),
            schedule: instance.schedule.clone(),
            is_restarted: instance.is_restarted,
            steps: instance.steps.clone(),
            marks: instance.marks.clone(),
            long_chances: instance.long_chances.clone(),
            tally_passed: instance.tally_passed.clone(),
            ..Instance::new(instance.model, instance.constants.clone(), instance.layout.narrowed(domains))
        };
        let mut key = vec![0; packed.layout.width];
        self.pack(&packed, &packed.start, &mut key)?;
        packed.start_key = key;
        Ok(packed)
    }

    /// The same instance, started from `state` with its first `taken` steps behind it.
    pub fn restarted(&self, instance: &Instance, state: Vec<Value>, taken: usize) -> Outcome<Value> {
        let arguments = instance.constants[..self.program.models[instance.model].formals.len()].to_vec();
        let identity =
            [instance.model.place().into(), Value::tuple(arguments.clone()), Value::tuple(state.clone()), taken.into()];
        let mut restarted = self.build_instance(instance.model, arguments, Some(state))?;
        restarted.is_restarted = true;
        restarted.schedule = Schedule::after(&restarted.schedule, taken as u128);
        Ok(Value::object(Value::tuple(identity), Rc::new(restarted)))
    }

    fn start_value(&self, model: &Model, place: usize, layout: &Layout, constants: &[Value]) -> Outcome<Value> {
        let field = &model.fields[place];
        if field.tally
            && !layout.places[place].leaves().iter().all(|leaf| matches!(leaf, Place::Number { low: 0, high: 0.., .. }))
        {
            return Err(fault("a tally's counters run from 0 to a top").at(field.bounds.span).help("write `0..=top`"));
        }
        let needed = || needs_start_value(field).at(field.span);
        match &field.start {
            Some(start) => self.run(start, constants),
            None if model.has_opening() => layout.domains[place].least_value().ok_or_else(needed),
            None => layout.domains[place].default_value().ok_or_else(needed),
        }
    }

    pub(super) fn plan_step(&self, number: usize, frame: &mut Frame) -> Outcome<()> {
        let Activity::Planning(planner) = &mut frame.activity else { return Ok(()) };
        if planner.schedule.len().max(planner.steps.len()) >= limits::DISTINCT_STEPS {
            let help = "a loop whose steps don't use its variable may be of any length";
            return Err(limit(format!("a sweep can list at most {} steps", limits::DISTINCT_STEPS)).help(help));
        }
        let step = (
            number,
            Value::list(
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
        planner.schedule.push(Schedule::Step(place));
        Ok(())
    }

    pub(super) fn plan_repeat(&self, values: &Expr, body: &Expr, frame: &mut Frame) -> Flow<()> {
        let times = match self.bounds(values, frame)? {
            Some([from, to]) => u128::try_from((&*to.to_big() - &*from.to_big()).max(0.into()))
                .map_err(|_| limit("a loop of steps can go round at most 2 ** 128 - 1 times"))?,
            None => self.eval(values, frame).and_then(|values| self.length(&values))?,
        };
        let (Activity::Planning(planner), 1..) = (&mut frame.activity, times) else { return Ok(()) };
        let before = planner.schedule.len();
        self.eval(body, frame)?;
        if let Activity::Planning(planner) = &mut frame.activity
            && planner.schedule.len() > before
        {
            let body = planner.schedule.split_off(before);
            planner.schedule.push(Schedule::Repeat { times, body });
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
