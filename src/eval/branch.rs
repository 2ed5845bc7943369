//! Runs a transition. Each branch runs the body from the top, following a trail of choices.

use super::patterns::bind;
use super::{Activity, Evaluator, Exit, Flow, Frame, Instance, Transition, new_locals};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Body, Choice, Id, SiteId};
use crate::value::{Items, NOTHING, Op, Value, allow_items};
use dashu_ratio::RBig;
use std::ops::ControlFlow;

/// What became of one branch.
pub enum Successor<'s, 'b> {
    /// A set of choices has come to its first `roll`. Its outcomes follow.
    Rolls(&'s Branch<'b>),
    /// It ended in this key, tallies included.
    Reaches(&'s Branch<'b>, &'s [u64]),
    /// A `require` failed here, or there was nothing to choose.
    Dropped(Span),
    /// It passed the top of this tally.
    Passes(usize),
}

pub struct Branch<'b> {
    instance: &'b Instance,
    source: &'b [Value],
    /// The number of the move, or of the step as written.
    number: usize,
    pub fields: Vec<Value>,
    pub score: Value,
    pub marks: Vec<Value>,
    pub chance: Option<RBig>,
    pub(super) dropped_at: Option<Span>,
    mover: Option<Value>,
    trail: Vec<Fork>,
    /// How much of the trail this run of the body has followed.
    followed: usize,
    opened_roll: bool,
    /// Choices that a replay dictates, each a site and a value.
    dictated: &'b [Value],
}

struct Fork {
    site: SiteId,
    roll: bool,
    options: Options,
    count: usize,
    taken: usize,
    /// One for each option; without them the options are equally likely.
    chances: Vec<RBig>,
}

enum Options {
    From(i64),
    Listed(Items),
}

impl Fork {
    fn value(&self) -> Value {
        match &self.options {
            Options::From(first) => Value::Int(first + self.taken as i64),
            Options::Listed(values) => values[self.taken].clone(),
        }
    }

    /// Leaves only `value` to take, if it is an option.
    fn narrow(&mut self, value: &Value) -> Option<()> {
        self.taken = match &self.options {
            Options::From(first) => {
                usize::try_from(value.small()?.checked_sub(*first)?).ok().filter(|&place| place < self.count)?
            }
            Options::Listed(values) => values.iter().position(|option| option == value)?,
        };
        self.count = self.taken + 1;
        Some(())
    }
}

impl<'b> Branch<'b> {
    fn new(instance: &'b Instance, source: &'b [Value], number: usize, dictated: &'b [Value]) -> Self {
        let fields = source.to_vec();
        let marks = Vec::new();
        let trail = Vec::new();
        Branch {
            instance,
            source,
            number,
            fields,
            score: NOTHING,
            marks,
            chance: None,
            dropped_at: None,
            mover: None,
            trail,
            followed: 0,
            opened_roll: false,
            dictated,
        }
    }

    /// The move as a value: its number, and each choice's site and value.
    pub fn as_move(&self) -> Value {
        self.move_of(&self.trail)
    }

    /// The move without what the dice gave.
    pub fn as_decision(&self) -> Value {
        self.move_of(&self.trail[..self.trail.iter().take_while(|fork| !fork.roll).count()])
    }

    fn move_of(&self, forks: &[Fork]) -> Value {
        Value::tuple([
            self.number.into(),
            Value::list(forks.iter().map(|fork| Value::tuple([fork.site.place().into(), fork.value()]))),
        ])
    }

    /// Moves on to the next branch, if there is one.
    fn backtrack(&mut self) -> bool {
        while self.trail.pop_if(|fork| fork.taken + 1 >= fork.count).is_some() {}
        let Some(fork) = self.trail.last_mut() else { return false };
        fork.taken += 1;
        self.fields.clone_from_slice(self.source);
        self.marks.clear();
        (self.score, self.chance, self.followed, self.opened_roll) = (NOTHING, None, 0, false);
        true
    }
}

impl Evaluator {
    /// Tells `visit` of each branch of a transition from `state`, in written choice order.
    pub fn branches(
        &self,
        instance: &Instance,
        transition: Transition,
        state: &[Value],
        dictated: &[Value],
        visit: &mut dyn FnMut(Successor) -> Outcome<ControlFlow<()>>,
    ) -> Outcome<ControlFlow<()>> {
        let model = &self.program.models[instance.model];
        let (number, body) = instance.body(model, transition);
        let (mut branch, mut key) = (Branch::new(instance, state, number, dictated), vec![0; instance.layout.width]);
        loop {
            self.watch.check()?;
            self.fuel.spend(1)?;
            let mut locals = new_locals(body.slots);
            let mut frame = Frame::new(&mut locals, &instance.constants, Activity::Transition(&mut branch));
            instance.captured(model, transition).for_each(|(slot, value)| frame.locals[slot] = value.clone());
            let ended = self.eval(&body.expr, &mut frame);
            drop(frame);
            if branch.opened_roll && visit(Successor::Rolls(&branch))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            let successor = match ended {
                Err(Exit::Failed(error)) => Err(error),
                Err(Exit::Dropped) => Ok(Successor::Dropped(branch.dropped_at.unwrap_or(body.expr.span))),
                _ if branch.trail.len() < dictated.len() => Ok(Successor::Dropped(body.expr.span)),
                _ => self
                    .pack(instance, &branch.fields, &mut key)
                    .map(|passed| passed.map_or(Successor::Reaches(&branch, &key), Successor::Passes)),
            };
            let successor =
                successor.map_err(|error| self.within_transition(error.at(body.expr.span), &branch, transition))?;
            if visit(successor)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            if !branch.backtrack() {
                return Ok(ControlFlow::Continue(()));
            }
        }
    }

    /// Writes a state's key, unless a tally has passed its top: then it gives that tally.
    pub fn pack(&self, instance: &Instance, state: &[Value], key: &mut [u64]) -> Outcome<Option<usize>> {
        key.fill(0);
        let mut passed = None;
        for (place, (field, value)) in self.program.models[instance.model].fields.iter().zip(state).enumerate() {
            match instance.layout.write(place, value, key) {
                Some(()) => {}
                // A tally that the goal doesn't mention is the one to warn about.
                None if field.tally => passed = passed.filter(|_| field.in_goal).or(Some(place)),
                None => {
                    let domain = crate::base::diagnostic::abridge(&instance.layout.domains[place].to_string(), 100);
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
        self.inspect(instance, body, state).map_err(|error| self.within_state(error, instance, state))
    }

    fn inspect(&self, instance: &Instance, body: &Body, state: &[Value]) -> Outcome<Value> {
        let mut branch = Branch::new(instance, state, 0, &[]);
        self.finish(
            &body.expr,
            &mut Frame::new(&mut new_locals(body.slots), &instance.constants, Activity::Transition(&mut branch)),
        )
    }

    pub(super) fn mover(&self, frame: &mut Frame) -> Flow<Value> {
        let branch = frame.branch()?;
        if let (None, Some(game)) = (&branch.mover, &self.program.models[branch.instance.model].game) {
            branch.mover = Some(self.inspect(branch.instance, &game.turn, branch.source)?);
        }
        Ok(branch.mover.clone().unwrap_or(NOTHING))
    }

    pub(super) fn choose(&self, choice: &Choice, span: Span, frame: &mut Frame) -> Flow<()> {
        let branch = frame.branch()?;
        if !choice.roll && branch.chance.is_some() {
            return Err(fault("a `choose` can't follow a `roll` in one transition")
                .help("store the roll in a field, and choose in the next step or move")
                .into());
        }
        if branch.followed == branch.trail.len() {
            let mut fork = self.fork(choice, frame)?;
            let branch = frame.branch()?;
            let allowed = match branch.dictated.get(branch.followed).map(Value::parts) {
                Some([site, value]) => site.position() == Some(choice.site.place()) && fork.narrow(value).is_some(),
                _ => fork.count > 0,
            };
            if !allowed {
                branch.dropped_at = Some(span);
                return Err(Exit::Dropped);
            }
            branch.opened_roll |= choice.roll && branch.chance.is_none();
            branch.trail.push(fork);
        }
        let branch = frame.branch()?;
        let fork = &branch.trail[branch.followed];
        branch.followed += 1;
        if choice.roll {
            let chance =
                fork.chances.get(fork.taken).cloned().unwrap_or_else(|| RBig::from_parts(1.into(), fork.count.into()));
            branch.chance = Some(branch.chance.take().unwrap_or(RBig::ONE) * chance);
        }
        Ok(bind(&choice.pattern, fork.value(), frame)?)
    }

    fn fork(&self, choice: &Choice, frame: &mut Frame) -> Flow<Fork> {
        let fork =
            |options, count, chances| Fork { site: choice.site, roll: choice.roll, options, count, taken: 0, chances };
        let listed = |values: Items, chances| fork(Options::Listed(values.clone()), values.len(), chances);
        let made = match self.bounds(&choice.values, frame)? {
            Some([Value::Int(from), Value::Int(to)]) => {
                fork(Options::From(from), allow_items((i128::from(to) - i128::from(from)).max(0))?, Vec::new())
            }
            Some(bounds) => listed(self.operate(Op::Range, &bounds)?.items(), Vec::new()),
            None => match self.eval(&choice.values, frame)? {
                map if choice.weighted => {
                    let (values, chances): (Vec<_>, _) = chances(&map)?.into_iter().unzip();
                    listed(values.into_iter().collect(), chances)
                }
                values => {
                    self.refuse_repeats(choice, &values.items(), frame)?;
                    listed(values.items(), Vec::new())
                }
            },
        };
        if choice.roll && made.count == 0 { Err(fault("there is nothing to roll").into()) } else { Ok(made) }
    }

    fn refuse_repeats(&self, choice: &Choice, values: &[Value], frame: &mut Frame) -> Outcome<()> {
        if values.is_sorted_by(|a, b| a < b) {
            return Ok(());
        }
        let mut sorted: Vec<&Value> = values.iter().collect();
        sorted.sort();
        let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) else { return Ok(()) };
        let ty = &self.program.models[frame.branch()?.instance.model].sites[choice.site].ty;
        let help = if choice.roll {
            "give the chances as a map, or roll an index into the list"
        } else {
            "write `set(values)` to take it once, or choose an index to take it each time"
        };
        Err(fault(format!("{} is offered twice", self.brief(ty, pair[0]))).at(choice.values.span).help(help))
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
            error.note(format!("after choosing {}", crate::base::diagnostic::abridge(&choices.join(", "), 400)))
        }
    }

    pub fn place_of(&self, instance: &Instance, transition: Transition) -> String {
        let model = &self.program.models[instance.model];
        match transition {
            Transition::Move(number) => format!("in the move `{}`", model.moves[number].name),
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
        let fields = self.program.models[instance.model].fields.iter().zip(state).filter(|(field, _)| !field.tally);
        let values: Vec<String> =
            fields.map(|(field, value)| format!("{} = {}", field.name, self.brief(&field.ty, value))).collect();
        if values.is_empty() || self.is_unheard() {
            error
        } else {
            error.note(format!("in the state {}", values.join(", ")))
        }
    }
}

/// The outcomes of a map of chances that can happen.
pub fn chances(map: &Value) -> Outcome<Vec<(Value, RBig)>> {
    let Value::Map(entries) = map else { return Ok(Vec::new()) };
    if entries.values().any(Value::is_negative) {
        return Err(fault("a chance can't be negative"));
    }
    let outcomes: Vec<_> = entries
        .iter()
        .filter(|(_, chance)| chance.is_true())
        .map(|(value, chance)| (value.clone(), chance.to_ratio()))
        .collect();
    let sum = outcomes.iter().fold(RBig::ZERO, |sum, (_, chance)| sum + chance);
    if sum.is_one() { Ok(outcomes) } else { Err(fault(format!("these chances add up to {sum}, not 1"))) }
}
