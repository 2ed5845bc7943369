//! Loops, and the folds and comprehensions that are made of them.

use super::patterns::bind;
use super::{Evaluator, Exit, Flow, Frame};
use crate::base::diagnostic::{Fault, Outcome, fault, limit};
use crate::base::limits;
use crate::ir::{Expr, Fold, Kind, Member, Pattern, Question, Slot};
use crate::value::{self, Cost, NOTHING, Op, Text, Value};
use std::rc::Rc;

impl Evaluator {
    /// The bounds of `values` if it is written as a range, which then needn't be built.
    pub(super) fn bounds(&self, values: &Expr, frame: &mut Frame) -> Flow<Option<[Value; 2]>> {
        match &values.kind {
            Kind::Apply(Op::Range, bounds) => Ok(Some([self.eval(&bounds[0], frame)?, self.eval(&bounds[1], frame)?])),
            _ => Ok(None),
        }
    }

    /// Runs a loop's body, and tells whether to go on.
    #[inline(always)]
    fn round(&self, body: &Expr, frame: &mut Frame) -> Flow<bool> {
        self.watch.check()?;
        self.fuel.spend(1)?;
        match self.eval(body, frame) {
            Ok(_) | Err(Exit::Continue) => Ok(true),
            Err(Exit::Break) => Ok(false),
            Err(exit) => Err(exit),
        }
    }

    #[inline(never)]
    pub(super) fn for_loop(&self, pattern: &Pattern, values: &Expr, body: &Expr, frame: &mut Frame) -> Flow<Value> {
        let mut walk = self.walk(values, frame)?;
        while let Some(item) = walk.next(self).map_err(|error| error.at(values.span))? {
            bind(pattern, item, frame).map_err(|error| error.at(values.span))?;
            if !self.round(body, frame).map_err(|exit| exit.at(values))? {
                break;
            }
        }
        Ok(NOTHING)
    }

    #[inline(never)]
    fn walk(&self, values: &Expr, frame: &mut Frame) -> Flow<Walk> {
        if let Some([next, end]) = self.bounds(values, frame)? {
            return Ok(Walk::Count { next, end, runs: None, rounds: 0 });
        }
        Ok(match self.eval(values, frame)? {
            runs @ Value::Object(_) => {
                let end = self.ask(&Question::Read(Member::Length), std::slice::from_ref(&runs))?;
                Walk::Count { next: Value::Int(0), end, runs: Some(runs), rounds: 0 }
            }
            Value::Str(text) => Walk::Characters { text, offset: 0 },
            other => {
                self.afford(Cost::of_listing(&other))?;
                Walk::Items(other.items(), 0)
            }
        })
    }

    pub(super) fn while_loop(&self, condition: &Expr, body: &Expr, frame: &mut Frame) -> Flow<()> {
        for _ in 0..limits::WHILE_ROUNDS {
            if !self.eval(condition, frame)?.is_true() || !self.round(body, frame)? {
                return Ok(());
            }
        }
        Err(endless_loop().into())
    }

    #[inline(never)]
    pub(super) fn gather(&self, expr: &Expr, fold: Fold, slot: Slot, loops: &Expr, frame: &mut Frame) -> Flow<Value> {
        frame.locals[slot] = match fold {
            Fold::Sum | Fold::Any => Value::Int(0),
            Fold::Product | Fold::All => Value::Int(1),
            // The least or greatest so far is kept in a list, which is empty until there is one.
            Fold::List | Fold::Set | Fold::Map | Fold::Min | Fold::Max => Value::list([]),
        };
        match self.eval(loops, frame) {
            Ok(_) | Err(Exit::Decided) => conclude(self, fold, std::mem::replace(&mut frame.locals[slot], NOTHING))
                .map_err(|error| error.at(expr.span).into()),
            Err(exit) => Err(exit),
        }
    }
}

/// A `for` loop's place among its values.
enum Walk {
    /// Counts, and gives the numbers or the runs at those places.
    Count {
        next: Value,
        end: Value,
        runs: Option<Value>,
        rounds: u64,
    },
    Items(Rc<Vec<Value>>, usize),
    Characters {
        text: Rc<Text>,
        offset: usize,
    },
}

impl Walk {
    #[inline(always)]
    fn next(&mut self, evaluator: &Evaluator) -> Outcome<Option<Value>> {
        match self {
            Walk::Items(items, place) => {
                *place += 1;
                Ok(items.get(*place - 1).cloned())
            }
            Walk::Characters { text, offset } => {
                let character = text.as_str()[*offset..].chars().next();
                *offset += character.map_or(0, char::len_utf8);
                Ok(character.map(Value::text))
            }
            Walk::Count { next: Value::Int(next), end: Value::Int(end), runs: None, .. }
                if i64::abs_diff(*end, *next) <= limits::LONG_RANGE =>
            {
                let item = (*next < *end).then_some(Value::Int(*next));
                *next = next.wrapping_add(1);
                Ok(item)
            }
            Walk::Count { next, end, .. } if *next >= *end => Ok(None),
            Walk::Count { rounds: limits::WHILE_ROUNDS.., .. } => Err(endless_loop()),
            Walk::Count { next, runs, rounds, .. } => {
                *rounds += 1;
                let following = value::add(next, &Value::Int(1))?;
                let place = std::mem::replace(next, following);
                match runs {
                    Some(runs) => evaluator.ask(&Question::Read(Member::At), &[runs.clone(), place]).map(Some),
                    None => Ok(Some(place)),
                }
            }
        }
    }
}

fn endless_loop() -> Fault {
    limit(format!("this loop has gone round {} times with no end in sight", limits::WHILE_ROUNDS))
}

#[inline(never)]
pub(super) fn accumulate(fold: Fold, so_far: &mut Value, item: Value) -> Flow<()> {
    match (fold, &mut *so_far) {
        (Fold::Sum, _) => *so_far = value::add(so_far, &item)?,
        (Fold::Product, _) => *so_far = value::multiply(so_far, &item)?,
        (Fold::Any | Fold::All, truth) if item == *truth => {}
        (Fold::Any | Fold::All, _) => {
            *so_far = item;
            return Err(Exit::Decided);
        }
        (_, Value::List(items)) => match (fold, &mut Rc::make_mut(items)[..]) {
            (Fold::Min, [best]) if item < *best => *best = item,
            (Fold::Max, [best]) if item > *best => *best = item,
            (Fold::Min | Fold::Max, [_]) => {}
            (_, earlier) => {
                value::allow_items(earlier.len() + 1)?;
                Rc::make_mut(items).push(item);
            }
        },
        _ => {}
    }
    Ok(())
}

#[inline(never)]
fn conclude(evaluator: &Evaluator, fold: Fold, gathered: Value) -> Outcome<Value> {
    match fold {
        Fold::Set => evaluator.operate(Op::ToSet, &[gathered]),
        Fold::Map => evaluator.operate(Op::ToMap, &[gathered]),
        Fold::Min | Fold::Max => {
            let name = if fold == Fold::Min { "min" } else { "max" };
            let empty = || {
                fault(format!("`{name}` needs at least one item"))
                    .help(format!("write `{name}(items, default = value)` to allow for none"))
            };
            gathered.parts().first().cloned().ok_or_else(empty)
        }
        _ => Ok(gathered),
    }
}
