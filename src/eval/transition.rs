//! Runs a transition, a branch at a time, and evaluates goals and the like in a state.

use super::branch::{Branch, Fork};
use super::heat::Warmth;
use super::{Activity, Evaluator, Exit, Flow, Frame, Instance, Landmark, Locals, Transition, new_locals};
use crate::base::diagnostic::{Fault, Outcome, abridge, fault, internal};
use crate::base::profile::Spot;
use crate::base::source::Span;
use crate::ir::Body;
use crate::value::{NOTHING, Value};
use smallvec::{SmallVec, smallvec};
use std::ops::ControlFlow;

/// What became of one branch.
pub enum Successor<'s, 'b> {
    /// A set of choices has come to its first `roll`. Its outcomes follow.
    Rolls(&'s Branch<'b>),
    /// It ended in this key, tallies included.
    Reaches(&'s Branch<'b>, &'s [u64]),
    /// A `require` failed here, or there was nothing to choose.
    Dropped(Span),
    /// It passed the top of this tally, and perhaps of later ones.
    Passes(&'s Branch<'b>, usize),
}

type Visitor<'v> = &'v mut dyn FnMut(Successor) -> Outcome<ControlFlow<()>>;

/// After this many dropped branches general code returns, so that the limits are seen to.
const SKIPS_IN_A_ROW: u32 = 64;

impl Evaluator {
    /// Tells `visit` of each branch of a transition from `state`, in written choice order.
    pub fn branches(
        &self,
        instance: &Instance,
        transition: Transition,
        state: &[Value],
        dictated: &[Value],
        visit: Visitor,
    ) -> Outcome<ControlFlow<()>> {
        self.branches_with_skips(instance, transition, state, dictated, 0, visit)
    }

    /// The same, though `visit` may hear of only some of the branches that are dropped.
    pub fn live_branches(
        &self,
        instance: &Instance,
        transition: Transition,
        state: &[Value],
        visit: Visitor,
    ) -> Outcome<ControlFlow<()>> {
        self.branches_with_skips(instance, transition, state, &[], SKIPS_IN_A_ROW, visit)
    }

    fn branches_with_skips(
        &self,
        instance: &Instance,
        transition: Transition,
        state: &[Value],
        dictated: &[Value],
        skips: u32,
        visit: Visitor,
    ) -> Outcome<ControlFlow<()>> {
        let model = &self.program.models[instance.model];
        let (number, body) = instance.body(model, transition);
        let warmth = self.heat.of_body(body);
        let mut branch = Branch::new(instance, state, number, dictated);
        let mut key: SmallVec<[u64; 4]> = smallvec![0; instance.layout.width];
        let mut locals = new_locals(body.slots);
        let mut from = Landmark::TOP;
        loop {
            self.watch.check()?;
            self.fuel.spend(1)?;
            branch.skips_left = skips;
            if from == Landmark::TOP {
                instance.captured(model, transition).for_each(|(slot, value)| locals[slot] = value.clone());
            }
            let run = || self.run_body(body, &warmth, &mut locals, &mut branch, from);
            let ended = self.watch.profile.visit(Spot::of(body.expr.span), run);
            let skipped = u64::from(skips - branch.skips_left);
            self.skipped_branches.update(|so_far| so_far + skipped);
            self.fuel.spend(skipped)?;
            if branch.opened_roll && visit(Successor::Rolls(&branch))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            let successor = match ended {
                Err(Exit::Failed(error)) => Err(error),
                Err(Exit::Dropped) => Ok(Successor::Dropped(branch.dropped_at.unwrap_or(body.expr.span))),
                _ if branch.trail.len() < dictated.len() => Ok(Successor::Dropped(body.expr.span)),
                _ => self.pack(instance, &branch.fields, &mut key).map(|passed| match passed {
                    Some(tally) => Successor::Passes(&branch, tally),
                    None => Successor::Reaches(&branch, &key),
                }),
            };
            let successor =
                successor.map_err(|error| self.within_transition(error.at(body.expr.span), &branch, transition))?;
            if visit(successor)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            let Some(landmark) = branch.backtrack(&mut locals) else { return Ok(ControlFlow::Continue(())) };
            from = landmark;
        }
    }

    /// Only general code leaves landmarks, and once a body has such code it is always used.
    #[inline]
    fn run_body(
        &self,
        body: &Body,
        warmth: &Warmth,
        locals: &mut Locals,
        branch: &mut Branch,
        from: Landmark,
    ) -> Flow<Value> {
        let code = self.code_of_body(body, warmth)?;
        if let Some(code) = code {
            locals.resize(code.slots(), NOTHING);
        }
        let mut frame = Frame::new(locals, &branch.instance.constants, Activity::Transition(branch));
        let fuel_before = self.fuel.reading();
        let ended = match code {
            Some(code) => {
                let (locals, scope) = frame.split();
                code.proceed(self, locals, scope, from)?.into_flow(&mut frame)
            }
            None => self.eval(&body.expr, &mut frame),
        };
        warmth.note_branch(self.fuel.reading().saturating_sub(fuel_before));
        if let Err(Exit::Return) = ended { Ok(frame.returned) } else { ended }
    }

    /// Writes a state's key, unless a tally has passed its top: then it gives that tally.
    pub fn pack(&self, instance: &Instance, state: &[Value], key: &mut [u64]) -> Outcome<Option<usize>> {
        key.fill(0);
        let mut passed = None;
        for (place, (field, value)) in self.program.models[instance.model].fields.iter().zip(state).enumerate() {
            match instance.layout.write(place, value, key) {
                Some(()) => {}
                None if field.tally => passed = passed.or(Some(place)),
                None if instance.layout.guessed.is_some() && instance.layout.domains[place].contains(value) => {
                    instance.misfit.borrow_mut().get_or_insert_with(|| state.to_vec());
                    return Err(internal("a state has outgrown the layout that was guessed for it"));
                }
                None => {
                    let domain = abridge(&instance.layout.domains[place].to_string(), 100);
                    let error = fault(format!(
                        "`{}` would be {}, outside its domain {domain}",
                        field.name,
                        self.brief(&field.ty, value)
                    ));
                    return Err(error.at(field.span).help("widen the domain, or drop such runs with `require`"));
                }
            }
        }
        Ok(passed)
    }

    /// Evaluates a goal, an estimate or a game's rule in `state`.
    pub fn probe(&self, instance: &Instance, body: &Body, state: &[Value]) -> Outcome<Value> {
        self.inspect(instance, body, state, &[]).map_err(|error| self.within_state(error, instance, state))
    }

    /// The same for any code without effects, with these for its first variables, and with no note on an error.
    pub fn inspect(&self, instance: &Instance, body: &Body, state: &[Value], given: &[Value]) -> Outcome<Value> {
        let mut locals: Locals = given.into();
        locals.resize(body.slots, NOTHING);
        let mut branch = Branch::new(instance, state, 0, &[]);
        match self.run_body(body, &self.heat.of_body(body), &mut locals, &mut branch, Landmark::TOP) {
            Err(Exit::Failed(fault)) => Err(fault),
            ended => Ok(ended.unwrap_or(NOTHING)),
        }
    }

    pub(super) fn mover(&self, frame: &mut Frame) -> Flow<Value> {
        let branch = frame.branch()?;
        if let (None, Some(game)) = (&branch.mover, &self.program.models[branch.instance.model].game) {
            branch.mover = Some(self.inspect(branch.instance, &game.turn, branch.source, &[])?);
        }
        Ok(branch.mover.clone().ok_or_else(|| internal("`mover` was used outside a game"))?)
    }

    pub(super) fn is_stuck(&self, Branch { instance, source, .. }: &Branch) -> Outcome<bool> {
        let mut stop_at_first = |successor: Successor| {
            Ok(if let Successor::Reaches(..) = successor { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        for number in 0..self.program.models[instance.model].moves.len() {
            if self.branches(instance, Transition::Move(number), source, &[], &mut stop_at_first)?.is_break() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[cold]
    fn within_transition(&self, mut error: Fault, branch: &Branch, transition: Transition) -> Fault {
        if self.is_unheard() {
            return error;
        }
        let model = &self.program.models[branch.instance.model];
        error =
            self.within_state(error.note(self.place_of(branch.instance, transition)), branch.instance, branch.source);
        let chosen = |fork: &Fork| {
            format!("{} = {}", model.sites[fork.site].label, self.brief(&model.sites[fork.site].ty, &fork.value()))
        };
        let choices: Vec<String> = branch.trail[..branch.followed].iter().map(chosen).collect();
        if choices.is_empty() {
            error
        } else {
            error.note(format!("after choosing {}", abridge(&choices.join(", "), 400)))
        }
    }

    pub fn place_of(&self, instance: &Instance, transition: Transition) -> String {
        let model = &self.program.models[instance.model];
        match transition {
            Transition::Move(number) => format!("in the move `{}`", model.moves[number].name),
            Transition::Symmetry(_) => "in a `symmetry`".to_owned(),
            Transition::Step(_) => {
                let step = &model.steps[instance.body(model, transition).0];
                let values = instance.captured(model, transition).zip(&step.labels);
                let values: Vec<String> =
                    values.map(|((_, value), (name, ty))| format!("{name} = {}", self.brief(ty, value))).collect();
                let line = self.program.sources.line(step.body.expr.span);
                format!(
                    "in the step on line {line}{}{}",
                    if values.is_empty() { "" } else { ", with " },
                    values.join(", ")
                )
            }
        }
    }

    /// Leaves the tallies out: no transition reads them, and a dense sweep doesn't know them.
    #[cold]
    pub fn within_state(&self, error: Fault, instance: &Instance, state: &[Value]) -> Fault {
        let fields = self.program.models[instance.model]
            .fields
            .iter()
            .zip(state)
            .filter(|(field, _)| !field.tally && !field.is_hidden());
        let values: Vec<String> =
            fields.map(|(field, value)| format!("{} = {}", field.name, self.brief(&field.ty, value))).collect();
        if values.is_empty() || self.is_unheard() {
            error
        } else {
            error.note(format!("in the state {}", values.join(", ")))
        }
    }
}
