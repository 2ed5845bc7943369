//! Walks expressions.

use super::folds::accumulate;
use super::patterns::bind;
use super::{Evaluator, Exit, Extent, Flow, Frame, Locals};
use crate::base::diagnostic::Outcome;
use crate::base::profile::Spot;
use crate::base::sizes::saturating_usize;
use crate::ir::{Expr, FunctionId, Kind, Rounding, Type};
use crate::value::{self, Cost, Items, NOTHING, Op, Value};

/// A list of this many like bools starts as a byte for each.
const MANY_TRUTHS: i64 = 64;
const MOST_ITEMS: i64 = crate::base::limits::ITEMS as i64;

impl Evaluator {
    /// Settles the commonest operands without a call.
    #[inline(always)]
    pub(super) fn eval(&self, expr: &Expr, frame: &mut Frame) -> Flow<Value> {
        match &expr.kind {
            Kind::Local(slot) => Ok(frame.locals[*slot].clone()),
            Kind::Literal(value) => Ok(value.clone()),
            Kind::Apply(op, operands) if operands.len() == 2 => {
                self.binary(expr, *op, &operands[0], &operands[1], frame)
            }
            _ => self.compound(expr, frame),
        }
    }

    #[inline(never)]
    fn binary(&self, expr: &Expr, op: Op, left: &Expr, right: &Expr, frame: &mut Frame) -> Flow<Value> {
        let operands = [self.eval(left, frame)?, self.eval(right, frame)?];
        match &operands {
            [Value::Int(a), Value::Int(b)] if let Some(result) = small_arithmetic(op, *a, *b) => {
                std::mem::forget(operands);
                Ok(Value::Int(result))
            }
            [Value::List(items), Value::Int(index @ 0..)]
                if op == Op::Index
                    && let Some(item) = items.item(saturating_usize(*index)) =>
            {
                Ok(item)
            }
            [Value::List(items), Value::Int(count @ MANY_TRUTHS..=MOST_ITEMS)]
                if op == Op::Repeat && items.len() == 1 && self.program.is_list_of_bools(&expr.ty) =>
            {
                self.afford(Cost::of(op, &operands)).map_err(|error| error.at(expr.span))?;
                Ok(Value::List(Items::of_truths(vec![items[0].is_true(); *count as usize].into())))
            }
            _ if op == Op::Tuple => Ok(Value::tuple_of(&operands)),
            _ => self.apply(expr, op, &operands),
        }
    }

    #[inline(never)]
    pub(super) fn apply(&self, expr: &Expr, op: Op, operands: &[Value]) -> Flow<Value> {
        self.operate(op, operands).map_err(|error| match (&expr.kind, op) {
            (Kind::Apply(_, sources), Op::Lookup | Op::IndexOf) => error
                .note(format!("it was asked for {}", self.brief(&sources[1].ty, &operands[1])))
                .at(expr.span)
                .into(),
            _ => error.at(expr.span).into(),
        })
    }

    /// Holds only what recursion passes through, to keep its stack frame small.
    #[inline(never)]
    fn compound(&self, expr: &Expr, frame: &mut Frame) -> Flow<Value> {
        match &expr.kind {
            Kind::Nothing => Ok(NOTHING),
            Kind::Global(id) => self.global(*id).map_err(|error| error.at(expr.span).into()),
            Kind::Constant(place) => Ok(frame.constants[*place].clone()),
            Kind::Field(field) => Ok(frame.branch()?.fields[*field].clone()),
            Kind::And(both) => {
                if self.eval(&both[0], frame)?.is_true() {
                    self.eval(&both[1], frame)
                } else {
                    Ok(false.into())
                }
            }
            Kind::Or(both) => {
                if self.eval(&both[0], frame)?.is_true() {
                    Ok(true.into())
                } else {
                    self.eval(&both[1], frame)
                }
            }
            Kind::If(parts) => {
                let taken = if self.eval(&parts[0], frame)?.is_true() { 1 } else { 2 };
                self.eval(&parts[taken], frame)
            }
            Kind::Block(lines) => {
                let Some((last, others)) = lines.split_last() else { return Ok(NOTHING) };
                for line in others {
                    self.eval(line, frame)?;
                }
                self.eval(last, frame)
            }
            Kind::Bind(pattern, value) => {
                let value = self.eval(value, frame)?;
                bind(pattern, value, frame).map_err(|error| error.at(expr.span).into()).map(|()| NOTHING)
            }
            Kind::Return(value) => {
                frame.returned = self.eval(value, frame)?;
                Err(Exit::Return)
            }
            Kind::Call(id, arguments) => self.call_site(expr, *id, arguments, frame),
            Kind::For(pattern, parts) => {
                self.watch.profile.visit(Spot::of(parts[0].span), || self.for_loop(expr, pattern, parts, frame))
            }
            Kind::Gather(fold, slot, loops) => self.gather(expr, *fold, *slot, loops, frame),
            Kind::Yield(fold, slot, item) => {
                let item = self.eval(item, frame)?;
                accumulate(*fold, &mut frame.locals[*slot], item).map_err(|exit| exit.at(expr)).map(|()| NOTHING)
            }
            _ => self.other(expr, frame).map_err(|exit| exit.at(expr)),
        }
    }

    #[inline(never)]
    fn call_site(&self, expr: &Expr, id: FunctionId, arguments: &[Expr], frame: &mut Frame) -> Flow<Value> {
        let arguments = self.all(arguments, frame)?;
        self.invoke(id, arguments, frame).map_err(|exit| exit.at(expr))
    }

    #[inline(always)]
    pub(super) fn all(&self, exprs: &[Expr], frame: &mut Frame) -> Flow<Locals> {
        let mut values = Locals::new();
        for expr in exprs {
            values.push(self.eval(expr, frame)?);
        }
        Ok(values)
    }

    #[inline(never)]
    fn other(&self, expr: &Expr, frame: &mut Frame) -> Flow<Value> {
        match &expr.kind {
            Kind::Apply(Op::Tuple, parts) => return Ok(Value::tuple_of(&self.all(parts, frame)?)),
            Kind::Apply(op, operands) => {
                return self.all(operands, frame).and_then(|operands| self.apply(expr, *op, &operands));
            }
            Kind::Empty => return Ok(self.empty(&expr.ty)),
            Kind::Stuck => return Ok(self.is_stuck(frame.branch()?)?.into()),
            Kind::Mover => return self.mover(frame),
            Kind::Show(inner) => {
                let value = self.eval(inner, frame)?;
                return Ok(self.show(&inner.ty, &value)?);
            }
            Kind::Widen(inner, rounding) => return Ok(self.widen(&self.eval(inner, frame)?, &expr.ty, *rounding)?),
            Kind::Instance(model, arguments) => {
                return Ok(self.instantiate(*model, self.all(arguments, frame)?.into_vec())?);
            }
            Kind::Ask(question, operands) => {
                let operands = self.all(operands, frame)?;
                return Ok(self.ask(question, &operands)?);
            }
            Kind::Break => return Err(Exit::Break),
            Kind::Continue => return Err(Exit::Continue),
            Kind::Refuse(message) => return Err(Self::refusal(&self.eval(message, frame)?, frame).into()),
            Kind::Assign(assignment) => self.assign(assignment, frame)?,
            Kind::While(parts) => {
                self.watch.profile.visit(Spot::of(expr.span), || self.while_loop(expr, parts, frame))?
            }
            Kind::Choose(choice) => self.choose(choice, expr.span, frame)?,
            Kind::Require(condition) => {
                if !self.eval(condition, frame)?.is_true() {
                    frame.branch()?.dropped_at = Some(expr.span);
                    return Err(Exit::Dropped);
                }
            }
            Kind::Score(amount) => {
                let amount = self.eval(amount, frame)?;
                let branch = frame.branch()?;
                branch.score.assign(value::add(&branch.score, &amount)?);
            }
            Kind::Mark(key) => {
                let key = self.eval(key, frame)?;
                frame.branch()?.marks.push(key);
            }
            Kind::Step(step) => self.plan_step(*step, frame)?,
            Kind::Repeat(parts) => self.plan_repeat(&parts[0], &parts[1], frame)?,
            _ => return self.eval(expr, frame),
        }
        Ok(NOTHING)
    }

    pub fn empty(&self, ty: &Type) -> Value {
        if matches!(self.program.resolve(ty), Type::Map(..)) { Value::map([]) } else { Value::set([]) }
    }

    pub fn show(&self, ty: &Type, value: &Value) -> Outcome<Value> {
        if value.is_text() {
            Ok(value.clone())
        } else {
            Ok(Value::text(self.host.write(self, ty, value, Extent::Whole)?))
        }
    }

    pub fn widen(&self, value: &Value, ty: &Type, rounding: Rounding) -> Outcome<Value> {
        let all =
            |ty: &Type| value.items().iter().map(|item| self.widen(item, ty, rounding)).collect::<Outcome<Vec<_>>>();
        Ok(match (self.program.resolve(ty), value) {
            (Type::Float, _) if rounding == Rounding::Asked => value.to_float()?,
            (Type::Float, _) => value.to_float_with_units()?,
            (Type::Ratio, &Value::Float(chance)) => value::exact_chance(chance)?,
            (Type::Map(..), _) if value.is_set() => Value::map([]),
            (Type::List(item), _) => Value::list(all(item)?),
            (Type::Set(item), _) => Value::set(all(item)?),
            (Type::Tuple(types) | Type::Record(_, types), _) => Value::tuple(
                value
                    .parts()
                    .iter()
                    .zip(types.iter())
                    .map(|(part, ty)| self.widen(part, ty, rounding))
                    .collect::<Outcome<Vec<_>>>()?,
            ),
            (Type::Map(key, item), Value::Map(entries)) => Value::map(
                all(key)?
                    .into_iter()
                    .zip(entries.values().map(|value| self.widen(value, item, rounding)).collect::<Outcome<Vec<_>>>()?),
            ),
            _ => value.clone(),
        })
    }
}

#[inline(always)]
fn small_arithmetic(op: Op, a: i64, b: i64) -> Option<i64> {
    match op {
        Op::Add => a.checked_add(b),
        Op::Subtract => a.checked_sub(b),
        Op::Multiply => a.checked_mul(b),
        Op::FloorDivide if b > 0 => Some(a.div_euclid(b)),
        Op::Modulo if b > 0 => Some(a.rem_euclid(b)),
        Op::Equal => Some((a == b).into()),
        Op::NotEqual => Some((a != b).into()),
        Op::Less => Some((a < b).into()),
        Op::LessEqual => Some((a <= b).into()),
        Op::Min => Some(a.min(b)),
        Op::Max => Some(a.max(b)),
        Op::BitAnd => Some(a & b),
        Op::BitOr => Some(a | b),
        Op::Xor => Some(a ^ b),
        _ => None,
    }
}
