//! Proves that the goal is false above a counter's top, by abstract interpretation.
//!
//! The goal is evaluated on what is known of the state: that counter is above its top, the others are not negative,
//! and the fields lie in their domains. Lists keep their places and loops are unrolled, so `found == fleet`,
//! `sum(found) == 3` and `all(found[k] <= fleet[k] for k in 0..n)` are all understood. Whatever is not is unknown.

use crate::base::diagnostic::Outcome;
use crate::eval::{Evaluator, Instance};
use crate::ir::{Body, Expr, Fold, FunctionId, Kind, Pattern, Type};
use crate::layout::Domain;
use crate::query::score_range::{Interval, arithmetic};
use crate::query::tiering::FIRST_ALLOWANCE;
use crate::value::{Op, Value};
use std::rc::Rc;
use std::sync::Arc;

/// Expressions visited for all counters together.
const MOST_VISITS: usize = 4_000_000;
/// Calls within each other that are followed.
const MOST_CALLS: usize = 16;

/// What is known of a value.
#[derive(Clone)]
enum Partial {
    Known(Value),
    /// An integer or a ratio. A bool is 0 or 1.
    Number(Interval),
    /// A list or a tuple.
    Parts(Rc<[Partial]>),
    Unknown,
}

use Partial::{Known, Number, Parts, Unknown};

/// For each counter, whether no state meets the goal with it above its top.
pub fn capped(evaluator: &Evaluator, instance: &Instance) -> Outcome<Arc<[bool]>> {
    let model = &evaluator.program.models[instance.model];
    let mut walker = Walker { evaluator, instance, fields: Vec::new(), calls: 0, visits: 0 };
    let mut is_capped = |above: usize| {
        let Some(goal) = model.goal.as_ref().filter(|_| walker.visits < MOST_VISITS) else { return false };
        let mut counters = 0..;
        let mut of_counter = |_, top: i64| {
            Interval::NATURAL.shifted(if counters.next() == Some(above) { i128::from(top) + 1 } else { 0 })
        };
        let of_field = model.fields.iter().zip(&instance.layout.domains).map(|(field, domain)| match field.tally {
            true => of_domain(domain, &mut of_counter),
            false => of_domain(domain, &mut |low, high| Interval::new(low.into(), high.into())),
        });
        walker.fields = of_field.collect();
        walker.visits += instance.layout.counters();
        walker.body(goal, Vec::new()).number().high == 0
    };
    let capped = (0..instance.layout.counters()).map(&mut is_capped).collect();
    evaluator.check_progress()?;
    Ok(capped)
}

fn of_domain(domain: &Domain, of_range: &mut dyn FnMut(i64, i64) -> Interval) -> Partial {
    match domain {
        Domain::Range { low, high } => Number(of_range(*low, *high)),
        Domain::List(parts) | Domain::Tuple(parts) => {
            Parts(parts.iter().map(|part| of_domain(part, of_range)).collect())
        }
        _ => Unknown,
    }
}

impl Partial {
    fn number(&self) -> Interval {
        match self {
            Known(Value::Int(number)) => Interval::new((*number).into(), (*number).into()),
            Known(ratio @ Value::Ratio(_)) if !ratio.is_negative() => Interval::NATURAL,
            Number(interval) => *interval,
            _ => Interval::ANY,
        }
    }

    fn truth(&self) -> Option<bool> {
        let Interval { low, high } = self.number();
        (low == high).then_some(low != 0)
    }

    /// Of a list, a tuple or a set.
    fn items(&self) -> Option<Rc<[Partial]>> {
        match self {
            Known(whole) if matches!(whole, Value::List(_)) || whole.is_tuple() || whole.is_set() => {
                Some(whole.items().iter().cloned().map(Known).collect())
            }
            Parts(parts) => Some(parts.clone()),
            _ => None,
        }
    }

    /// One or the other.
    fn join(&self, other: &Partial) -> Partial {
        match (self, other) {
            (Known(a), Known(b)) if a == b => self.clone(),
            (Parts(a), Parts(b)) if a.len() == b.len() => Parts(a.iter().zip(&**b).map(|(a, b)| a.join(b)).collect()),
            (Known(Value::Int(_)) | Number(_), Known(Value::Int(_)) | Number(_)) => {
                Number(self.number().hull(other.number()))
            }
            _ => Unknown,
        }
    }

    fn is_unequal(&self, other: &Partial) -> bool {
        if let (Known(a), Known(b)) = (self, other) {
            return a != b;
        }
        match (self.items(), other.items()) {
            (Some(a), Some(b)) => a.len() != b.len() || a.iter().zip(&*b).any(|(a, b)| a.is_unequal(b)),
            _ => self.number().high < other.number().low || other.number().high < self.number().low,
        }
    }
}

fn bool_from(is_true: bool, is_false: bool) -> Partial {
    Number(Interval::new(is_true.into(), (!is_false).into()))
}

/// An operation of which some operand is not known.
fn apply(op: Op, operands: &[Partial]) -> Option<Partial> {
    let place = |index: &Partial| if let Known(index) = index { index.position() } else { None };
    let pair = |a: Partial, b: &Partial| Parts([a, b.clone()].into());
    let numbers: Vec<Interval> = operands.iter().map(Partial::number).collect();
    Some(match (op, operands, &numbers[..]) {
        (Op::Tuple | Op::List, ..) => Parts(operands.into()),
        (Op::Same, [value], _) => value.clone(),
        (Op::Part(place), [Parts(parts)], _) => parts.get(place)?.clone(),
        (Op::Index, [Parts(parts), index], _) => parts.get(place(index)?)?.clone(),
        (Op::Slice, [Parts(parts), from], _) => Parts(parts.get(place(from)?..)?.into()),
        (Op::Slice, [Parts(parts), from, to], _) => Parts(parts.get(place(from)?..place(to)?)?.into()),
        (Op::Length, [Parts(parts)], _) => Known(parts.len().into()),
        (Op::Enumerate, [Parts(parts)], _) => {
            Parts(parts.iter().enumerate().map(|(place, item)| pair(Known(place.into()), item)).collect())
        }
        (Op::Zip, [a, b], _) => Parts(a.items()?.iter().zip(&*b.items()?).map(|(a, b)| pair(a.clone(), b)).collect()),
        (Op::Not, [truth], _) => Known((!truth.truth()?).into()),
        (Op::Equal, [a, b], _) => bool_from(false, a.is_unequal(b)),
        (Op::NotEqual, [a, b], _) => bool_from(a.is_unequal(b), false),
        (Op::Contains, [whole, item], _) => bool_from(false, whole.items()?.iter().all(|own| own.is_unequal(item))),
        (Op::Less, _, [a, b]) => bool_from(a.high < b.low, a.low >= b.high),
        (Op::LessEqual, _, [a, b]) => bool_from(a.high <= b.low, a.low > b.high),
        (Op::InRange, _, [x, from, to]) => bool_from(false, x.high < from.low || x.low >= to.high),
        _ => return None,
    })
}

/// Some code may have changed a variable or jumped, and can't be followed.
struct Lost;

/// The variables of a call, and what its `return`s have given.
struct Frame {
    /// `None` after a `return`.
    locals: Option<Vec<Partial>>,
    returned: Option<Partial>,
}

struct Walker<'a> {
    evaluator: &'a Evaluator,
    instance: &'a Instance,
    fields: Vec<Partial>,
    calls: usize,
    visits: usize,
}

fn either(first: Option<Partial>, second: Option<Partial>) -> Option<Partial> {
    first.into_iter().chain(second).reduce(|a, b| a.join(&b))
}

impl Frame {
    fn bind(&mut self, pattern: &Pattern, value: Partial) {
        match (pattern, &mut self.locals) {
            (Pattern::Slot(slot), Some(locals)) => locals[*slot] = value,
            (Pattern::Slot(_), None) => {}
            (Pattern::Tuple(patterns), _) => {
                let parts = value.items().unwrap_or_default();
                for (place, pattern) in patterns.iter().enumerate() {
                    self.bind(pattern, parts.get(place).cloned().unwrap_or(Unknown));
                }
            }
        }
    }

    fn read(&self, slot: usize) -> Partial {
        self.locals.as_ref().map_or(Unknown, |locals| locals[slot].clone())
    }
}

impl Walker<'_> {
    fn body(&mut self, body: &Body, mut arguments: Vec<Partial>) -> Partial {
        arguments.resize(body.slots, Unknown);
        let mut frame = Frame { locals: Some(arguments), returned: None };
        match self.expr(&body.expr, &mut frame) {
            Ok(value) => either(frame.locals.map(|_| value), frame.returned).unwrap_or(Unknown),
            Err(Lost) => Unknown,
        }
    }

    fn expr(&mut self, expr: &Expr, frame: &mut Frame) -> Result<Partial, Lost> {
        self.visits += 1;
        if self.visits > MOST_VISITS {
            return Err(Lost);
        }
        if frame.locals.is_none() {
            return Ok(Unknown);
        }
        Ok(match (self.evaluator.program.resolve(&expr.ty), self.value(expr, frame)?) {
            (Type::Bool, Unknown) => Number(Interval::BOOL),
            // Rounding can move a float past a bound.
            (Type::Float, Number(_)) => Unknown,
            (_, value) => value,
        })
    }

    fn value(&mut self, expr: &Expr, frame: &mut Frame) -> Result<Partial, Lost> {
        let constant = |truth: bool| Expr { kind: Kind::Literal(truth.into()), ..Expr::default() };
        Ok(match &expr.kind {
            Kind::Literal(value) => Known(value.clone()),
            Kind::Local(slot) => frame.read(*slot),
            Kind::Field(field) => self.fields[*field].clone(),
            Kind::Constant(place) => Known(self.instance.constants[*place].clone()),
            Kind::Global(id) => self.evaluator.global(*id).map_or(Unknown, Known),
            Kind::Apply(op, operands) => {
                let operands = self.each(operands, frame)?;
                self.operation(*op, &operands, &expr.ty)
            }
            Kind::Call(id, arguments) => {
                let arguments = self.each(arguments, frame)?;
                self.call(*id, arguments)
            }
            Kind::If(parts) => self.branch(&parts[0], &parts[1], &parts[2], frame)?,
            Kind::And(both) => self.branch(&both[0], &both[1], &constant(false), frame)?,
            Kind::Or(both) => self.branch(&both[0], &constant(true), &both[1], frame)?,
            Kind::Block(lines) => self.each(lines, frame)?.pop().unwrap_or(Unknown),
            Kind::Gather(fold, slot, loops) if !loops.assigns() => {
                frame.bind(&Pattern::Slot(*slot), start_of(*fold));
                self.expr(loops, frame).map_or(Unknown, |_| frame.read(*slot))
            }
            _ => self.statement(expr, frame).map(|()| Unknown)?,
        })
    }

    fn statement(&mut self, expr: &Expr, frame: &mut Frame) -> Result<(), Lost> {
        match &expr.kind {
            Kind::Bind(pattern, value) => {
                let value = self.expr(value, frame)?;
                frame.bind(pattern, value);
            }
            Kind::For(pattern, parts) => {
                for item in self.expr(&parts[0], frame)?.items().ok_or(Lost)?.iter() {
                    frame.bind(pattern, item.clone());
                    self.expr(&parts[1], frame)?;
                }
            }
            Kind::Yield(fold, slot, item) => {
                let item = self.expr(item, frame)?;
                frame.bind(&Pattern::Slot(*slot), with_item(*fold, frame.read(*slot), item));
            }
            Kind::Return(value) => {
                let value = self.expr(value, frame)?;
                frame.returned = either(frame.returned.take(), frame.locals.take().map(|_| value));
            }
            _ => {
                let is_effect = |kind: &Kind| {
                    matches!(kind, Kind::Assign(_) | Kind::Return(_) | Kind::Break | Kind::Continue | Kind::While(_))
                };
                if expr.contains(&mut |inner| is_effect(&inner.kind)) {
                    return Err(Lost);
                }
            }
        }
        Ok(())
    }

    fn each(&mut self, exprs: &[Expr], frame: &mut Frame) -> Result<Vec<Partial>, Lost> {
        exprs.iter().map(|expr| self.expr(expr, frame)).collect()
    }

    fn branch(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, frame: &mut Frame) -> Result<Partial, Lost> {
        if let Some(truth) = self.expr(condition, frame)?.truth() {
            return self.expr(if truth { then } else { otherwise }, frame);
        }
        let before = frame.locals.clone();
        let first = self.expr(then, frame)?;
        let after_first = std::mem::replace(&mut frame.locals, before);
        let second = self.expr(otherwise, frame)?;
        let value = either(after_first.as_ref().map(|_| first), frame.locals.as_ref().map(|_| second));
        let join = |a: Vec<Partial>, b: Vec<Partial>| a.iter().zip(&b).map(|(a, b)| a.join(b)).collect();
        frame.locals = after_first.into_iter().chain(frame.locals.take()).reduce(join);
        Ok(value.unwrap_or(Unknown))
    }

    /// The code may be on a path that no run takes, so it gets only so much fuel.
    fn attempt(&self, operands: &[Partial], work: impl FnOnce(&[Value]) -> Outcome<Value>) -> Option<Partial> {
        let value = |operand: &Partial| if let Known(value) = operand { Some(value.clone()) } else { None };
        let values: Vec<Value> = operands.iter().map(value).collect::<Option<_>>()?;
        let result = self.evaluator.fuel.speculate(FIRST_ALLOWANCE / 64, || work(&values)).result;
        Some(result.and_then(Result::ok).map_or(Unknown, Known))
    }

    fn operation(&self, op: Op, operands: &[Partial], ty: &Type) -> Partial {
        let is_exact = matches!(self.evaluator.program.resolve(ty), Type::Int | Type::Ratio);
        let numbers: Vec<Interval> = operands.iter().map(Partial::number).collect();
        self.attempt(operands, |values| self.evaluator.operate(op, values))
            .or_else(|| apply(op, operands))
            .or_else(|| arithmetic(op, &numbers).filter(|_| is_exact).map(Number))
            .unwrap_or(Unknown)
    }

    fn call(&mut self, id: FunctionId, arguments: Vec<Partial>) -> Partial {
        let function = &self.evaluator.program.functions[id];
        if !function.effects.reads_fields
            && let Some(result) =
                self.attempt(&arguments, |values| self.evaluator.call(id, values, &self.instance.constants))
        {
            return result;
        }
        if self.calls == MOST_CALLS {
            return Unknown;
        }
        self.calls += 1;
        let result = self.body(&function.body, arguments);
        self.calls -= 1;
        result
    }
}

/// What a fold holds before its first item.
fn start_of(fold: Fold) -> Partial {
    match fold {
        Fold::Sum | Fold::Any => Known(Value::Int(0)),
        Fold::Product | Fold::All => Known(Value::Int(1)),
        Fold::List => Parts([].into()),
        Fold::Min | Fold::Max | Fold::Set | Fold::Map => Unknown,
    }
}

fn with_item(fold: Fold, so_far: Partial, item: Partial) -> Partial {
    let a = so_far.number();
    let b = item.number();
    match (fold, so_far) {
        (Fold::Sum, _) => Number(a.add(b)),
        (Fold::Product, _) => Number(a.multiply(b)),
        (Fold::Any | Fold::Max, _) => Number(a.max(b)),
        (Fold::All | Fold::Min, _) => Number(a.min(b)),
        (Fold::List, Parts(items)) => Parts(items.iter().cloned().chain([item]).collect()),
        _ => Unknown,
    }
}
