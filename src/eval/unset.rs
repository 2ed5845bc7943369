//! Definite assignment: a `start` block must set what has no start value, on every path and before any read.
//!
//! It is an abstract interpretation of one instance, which follows the parts that may still be unset. What no choice
//! or field decides is worked out, so `for i in 0..n { cells[i] = ... }` is seen to set every cell.

use super::patterns::bind;
use super::{Activity, Branch, Evaluator, Frame, Instance, Locals, new_locals};
use crate::base::diagnostic::{Fault, Outcome, fault, internal};
use crate::ir::{Access, Assignment, Body, Expr, Field, Kind, Model, Pattern, Root};
use crate::layout::Domain;
use crate::value::{Op, Value};
use std::mem::{replace, take};
use std::ops::Range;

/// After this many rounds in all, a loop is taken for one that may go round any number of times.
const MOST_ROUNDS: usize = 1 << 21;

/// The numbers of the parts that some path to here has not set, in order. Where no path leads, there are none.
type Unset = Vec<usize>;

struct Analysis<'a> {
    evaluator: &'a Evaluator,
    instance: &'a Instance,
    model: &'a Model,
    opening: &'a Body,
    /// The numbers in the state that have no start value, in order: each is a field and the places within it.
    parts: Vec<Vec<usize>>,
    unset: Unset,
    rounds_left: usize,
}

/// One body's variables, and what is unset where it jumps away.
struct Call {
    locals: Locals,
    is_unknown: Vec<bool>,
    is_assigned: Vec<bool>,
    returned: Unset,
    broken: Unset,
    continued: Unset,
}

/// A field, or as much of the way into it as is known.
struct Place {
    path: Vec<usize>,
    is_exact: bool,
    /// The items of a slice.
    items: Option<Range<usize>>,
}

pub(super) fn needs_start_value(field: &Field) -> Fault {
    fault(format!("`{}` needs a start value, as its domain doesn't begin at 0", field.name))
        .help("add `= value` after the domain")
}

impl Evaluator {
    /// The instance's start has the least value of its domain in each part that is unset.
    pub(super) fn check_opening(&self, instance: &Instance, opening: &Body) -> Outcome<()> {
        let model = &self.program.models[instance.model];
        let mut parts = Vec::new();
        for (place, _) in model.fields.iter().enumerate().filter(|(_, field)| field.start.is_none()) {
            add_parts(&instance.layout.domains[place], &mut vec![place], &mut parts);
        }
        let unset = (0..parts.len()).collect();
        let mut analysis =
            Analysis { evaluator: self, instance, model, opening, parts, unset, rounds_left: MOST_ROUNDS };
        // Whose turn it is goes by the state before the block.
        if let Some(game) = model.game.as_ref().filter(|_| self.asks_mover(opening)) {
            analysis.call(&game.turn, Vec::new())?;
        }
        analysis.call(opening, Vec::new())?;
        let Some(&part) = analysis.unset.first() else { return Ok(()) };
        let field = &model.fields[analysis.parts[part][0]];
        Err(needs_start_value(field).at(field.span).note("the `start` block may end without having set all of it"))
    }

    fn asks_mover(&self, body: &Body) -> bool {
        body.expr.contains(&mut |inner| match inner.kind {
            Kind::Call(id, _) => self.program.functions[id].effects.asks_mover,
            _ => matches!(inner.kind, Kind::Mover),
        })
    }
}

fn add_parts(domain: &Domain, path: &mut Vec<usize>, parts: &mut Vec<Vec<usize>>) {
    match domain {
        Domain::List(inner) | Domain::Tuple(inner) => {
            for (place, inner) in inner.iter().enumerate() {
                path.push(place);
                add_parts(inner, path, parts);
                path.pop();
            }
        }
        _ if domain.default_value().is_none() => parts.push(path.clone()),
        _ => {}
    }
}

fn merge(unset: &mut Unset, other: Unset) {
    if *unset != other {
        unset.extend(other);
        unset.sort();
        unset.dedup();
    }
}

/// Whether it is a field, or a part, an item or a slice of one.
fn is_place(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Apply(Op::Part(_) | Op::Index | Op::Slice, operands) => is_place(&operands[0]),
        kind => matches!(kind, Kind::Field(_)),
    }
}

impl Place {
    fn of(field: usize) -> Place {
        Place { path: vec![field], is_exact: true, items: None }
    }

    fn enter(&mut self, place: Option<usize>) {
        self.is_exact &= self.items.is_none() && place.is_some();
        self.path.extend(place.filter(|_| self.is_exact));
    }

    fn cut(&mut self, items: Option<Range<usize>>) {
        self.is_exact &= self.items.is_none() && items.is_some();
        if self.is_exact {
            self.items = items;
        }
    }
}

impl Call {
    fn bind(&mut self, pattern: &Pattern, value: Option<Value>) {
        let frame = &mut Frame::new(&mut self.locals, &[], Activity::None);
        let is_bound = value.is_some_and(|value| bind(pattern, value, frame).is_ok());
        for slot in pattern.slots() {
            self.is_unknown[slot] = !is_bound || self.is_assigned[slot];
        }
    }
}

impl Analysis<'_> {
    fn call(&mut self, body: &Body, arguments: Vec<Option<Value>>) -> Outcome<()> {
        let mut call = Call {
            locals: new_locals(body.slots),
            is_unknown: vec![false; body.slots],
            is_assigned: vec![false; body.slots],
            returned: Unset::new(),
            broken: Unset::new(),
            continued: Unset::new(),
        };
        body.expr.contains(&mut |inner| {
            if let Kind::Assign(change) = &inner.kind
                && let Root::Local(slot) = change.root
            {
                call.is_assigned[slot] = true;
            }
            false
        });
        for (slot, argument) in arguments.into_iter().enumerate() {
            call.bind(&Pattern::Slot(slot), argument);
        }
        self.follow(&body.expr, &mut call)?;
        merge(&mut self.unset, call.returned);
        Ok(())
    }

    fn follow(&mut self, expr: &Expr, call: &mut Call) -> Outcome<()> {
        if self.unset.is_empty() {
            return Ok(());
        }
        self.evaluator.watch.check()?;
        match &expr.kind {
            _ if is_place(expr) => self.place(expr, call).and_then(|place| self.read(&place, expr))?,
            Kind::Apply(Op::Length, whole) if matches!(whole[0].kind, Kind::Field(_)) => {}
            Kind::Assign(change) => self.assign(change, expr, call)?,
            Kind::Bind(pattern, value) => self.value(value, call).map(|value| call.bind(pattern, value))?,
            Kind::Choose(choice) => self.follow(&choice.values, call).map(|()| call.bind(&choice.pattern, None))?,
            Kind::If(parts) => self.branch(&parts[0], &parts[1], &parts[2], call)?,
            Kind::And(both) => self.branch(&both[0], &both[1], &Expr::default(), call)?,
            Kind::Or(both) => self.branch(&both[0], &Expr::default(), &both[1], call)?,
            Kind::For(pattern, parts) => self.for_loop(pattern, &parts[0], &parts[1], call)?,
            Kind::While(parts) => {
                let is_endless = self.value(&parts[0], call)?.is_some_and(|truth| truth.is_true());
                let skipped = if is_endless { Unset::new() } else { self.unset.clone() };
                self.unset = self.round(&parts[1], call)?;
                merge(&mut self.unset, skipped);
            }
            Kind::Break => merge(&mut call.broken, take(&mut self.unset)),
            Kind::Continue => merge(&mut call.continued, take(&mut self.unset)),
            Kind::Return(value) => {
                self.follow(value, call).map(|()| merge(&mut call.returned, take(&mut self.unset)))?
            }
            Kind::Refuse(message) => self.follow(message, call).map(|()| self.unset.clear())?,
            Kind::Require(condition) => {
                if self.value(condition, call)?.is_some_and(|truth| !truth.is_true()) {
                    self.unset.clear();
                }
            }
            Kind::Call(id, arguments) if self.evaluator.program.functions[*id].helper => {
                let arguments = arguments.iter().map(|argument| self.value(argument, call)).collect::<Outcome<_>>()?;
                self.call(&self.evaluator.program.functions[*id].body, arguments)?;
            }
            _ => {
                let mut operands = Vec::new();
                expr.each_child(&mut |operand| operands.push(operand));
                operands.into_iter().try_for_each(|operand| self.follow(operand, call))?;
            }
        }
        Ok(())
    }

    fn branch(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, call: &mut Call) -> Outcome<()> {
        if let Some(truth) = self.value(condition, call)? {
            return self.follow(if truth.is_true() { then } else { otherwise }, call);
        }
        let before = self.unset.clone();
        self.follow(then, call)?;
        let after_then = replace(&mut self.unset, before);
        self.follow(otherwise, call).map(|()| merge(&mut self.unset, after_then))
    }

    fn for_loop(&mut self, pattern: &Pattern, values: &Expr, body: &Expr, call: &mut Call) -> Outcome<()> {
        let Some(items) = self.items(values, call)? else {
            // Nothing becomes unset again, so the first round stands for all, and there may be none.
            let before = self.unset.clone();
            call.bind(pattern, None);
            return self.round(body, call).map(|_| self.unset = before);
        };
        let mut broken = Unset::new();
        for item in items {
            call.bind(pattern, Some(item));
            merge(&mut broken, self.round(body, call)?);
        }
        merge(&mut self.unset, broken);
        Ok(())
    }

    /// What a loop goes through, if that is known and not too long.
    fn items(&mut self, values: &Expr, call: &mut Call) -> Outcome<Option<Vec<Value>>> {
        let most = self.rounds_left + 1;
        let items: Option<Vec<Value>> = match &values.kind {
            Kind::Apply(Op::Range, bounds) => {
                let from = self.value(&bounds[0], call)?.and_then(|from| from.small());
                let to = self.value(&bounds[1], call)?.and_then(|to| to.small());
                from.zip(to).map(|(from, to)| (from..to).take(most).map(Value::Int).collect())
            }
            _ => {
                let whole = self.value(values, call)?.filter(|whole| !matches!(whole, Value::Object(_)));
                whole.map(|whole| whole.items().iter().take(most).cloned().collect())
            }
        };
        self.rounds_left = self.rounds_left.saturating_sub(items.as_ref().map_or(0, Vec::len));
        Ok(items.filter(|items| items.len() < most))
    }

    /// Follows a loop's body once, and gives what is unset at its `break`s.
    fn round(&mut self, body: &Expr, call: &mut Call) -> Outcome<Unset> {
        let outer_broken = take(&mut call.broken);
        let outer_continued = take(&mut call.continued);
        self.follow(body, call)?;
        merge(&mut self.unset, replace(&mut call.continued, outer_continued));
        Ok(replace(&mut call.broken, outer_broken))
    }

    /// Follows an expression, and gives its value if every path has the same.
    fn value(&mut self, expr: &Expr, call: &mut Call) -> Outcome<Option<Value>> {
        if self.unset.is_empty() || !self.is_constant(expr, call) {
            return self.follow(expr, call).map(|()| None);
        }
        let mut branch = Branch::new(self.instance, &self.instance.start, 0, &[]);
        let frame = &mut Frame::new(&mut call.locals, &self.instance.constants, Activity::Transition(&mut branch));
        // A mistake counts only if a run reaches it.
        let value = self.evaluator.finish(expr, frame).ok();
        self.evaluator.watch.check()?;
        self.evaluator.fuel.spend(1).map(|()| value)
    }

    fn position(&mut self, expr: &Expr, call: &mut Call) -> Outcome<Option<usize>> {
        Ok(self.value(expr, call)?.and_then(|value| value.position()))
    }

    fn slice(&mut self, from: &Expr, to: Option<&Expr>, call: &mut Call) -> Outcome<Option<Range<usize>>> {
        let from = self.position(from, call)?;
        let to = to.map_or(Ok(Some(usize::MAX)), |to| self.position(to, call))?;
        Ok(from.zip(to).map(|(from, to)| from..to.max(from)))
    }

    fn is_constant(&self, expr: &Expr, call: &Call) -> bool {
        let mut is_constant = match &expr.kind {
            Kind::Apply(Op::Length, whole) if let Kind::Field(field) = whole[0].kind => {
                return !self.may_resize(&self.opening.expr, field);
            }
            Kind::Local(slot) => !call.is_unknown[*slot],
            Kind::Call(id, _) => self.evaluator.program.functions[*id].effects == Default::default(),
            Kind::Field(_) | Kind::Mover | Kind::Assign(_) | Kind::Break | Kind::Continue | Kind::Return(_) => false,
            Kind::Choose(_) | Kind::Require(_) | Kind::Score(_) | Kind::Mark(_) => false,
            _ => true,
        };
        expr.each_child(&mut |operand| is_constant = is_constant && self.is_constant(operand, call));
        is_constant
    }

    fn may_resize(&self, code: &Expr, field: usize) -> bool {
        let is_list = matches!(self.instance.layout.domains[field], Domain::List(_));
        code.contains(&mut |inner| match &inner.kind {
            Kind::Assign(change) => change.root == Root::Field(field) && (change.path.is_empty() || !is_list),
            Kind::Call(id, _) => {
                let function = &self.evaluator.program.functions[*id];
                function.effects.acts && self.may_resize(&function.body.expr, field)
            }
            _ => false,
        })
    }

    /// Follows the indices of something that [`is_place`].
    fn place(&mut self, expr: &Expr, call: &mut Call) -> Outcome<Place> {
        let (op, operands) = match &expr.kind {
            Kind::Field(field) => return Ok(Place::of(*field)),
            Kind::Apply(op, operands) => (op, operands),
            _ => return Err(internal("a place is in no field")),
        };
        let mut place = self.place(&operands[0], call)?;
        match op {
            Op::Part(part) => place.enter(Some(*part)),
            Op::Index => place.enter(self.position(&operands[1], call)?),
            _ => place.cut(self.slice(&operands[1], operands.get(2), call)?),
        }
        Ok(place)
    }

    fn assign(&mut self, change: &Assignment, whole: &Expr, call: &mut Call) -> Outcome<()> {
        let mut place = Place { path: Vec::new(), is_exact: false, items: None };
        if let Root::Field(field) = change.root {
            place = Place::of(field);
        }
        for access in &change.path {
            match access {
                Access::Part(part) => place.enter(Some(*part)),
                Access::Index(index) | Access::Key(index) => place.enter(self.position(index, call)?),
                Access::Slice(from, to) => place.cut(self.slice(from, to.as_ref(), call)?),
            }
        }
        self.follow(&change.value, call)?;
        match (change.root, change.op) {
            (Root::Field(_), Some(_)) => self.read(&place, whole)?,
            (Root::Field(_), None) if place.is_exact => _ = self.unset.drain(self.unset_in(&place)),
            _ => {}
        }
        Ok(())
    }

    fn read(&self, place: &Place, reader: &Expr) -> Outcome<()> {
        if self.unset_in(place).is_empty() {
            return Ok(());
        }
        let error = needs_start_value(&self.model.fields[place.path[0]]);
        Err(error.at(reader.span).note("the `start` block may read it here before it has set it"))
    }

    /// Where the parts that lie in the place are among the unset.
    fn unset_in(&self, place: &Place) -> Range<usize> {
        let items = place.items.clone().unwrap_or(0..usize::MAX);
        let before = |item: usize| {
            let bound = [&place.path[..], &[item]].concat();
            // A number has no items, and counts as its own first.
            self.unset.partition_point(|&part| self.parts[part].iter().chain(&[0]).lt(&bound))
        };
        before(items.start)..before(items.end)
    }
}
