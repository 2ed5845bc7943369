//! A `for` loop's place among its values.
//!
//! A range is never listed, nor is what `step_by`, `reversed` or a slice makes of a range or a list:
//! each is a [`Stride`] through the numbers, or through the places of the list.

use super::{Evaluator, Flow, Frame};
use crate::base::diagnostic::{Fault, Outcome, limit};
use crate::base::limits;
use crate::ir::{Expr, Kind, Member, Question};
use crate::value::{self, Cost, Entries, Items, Op, Shared, Value, slice_bounds};

/// Evenly spaced numbers. The arithmetic wraps, but every number that is given fits.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stride {
    pub next: i64,
    pub step: i64,
    pub left: u64,
}

/// The numbers of a stride, or with `items` those at such places.
pub struct Course {
    pub stride: Stride,
    pub items: Option<Items>,
}

pub(super) enum Walk {
    Course(Course),
    Characters {
        text: Value,
        offset: usize,
    },
    /// The keys of a packed map, or with `pairs` its entries.
    Packed {
        entries: Shared<Entries>,
        rank: usize,
        pairs: bool,
    },
    /// Counts too far for a stride.
    Count {
        next: Value,
        end: Value,
        rounds: u64,
    },
    /// Their number is not asked for, as a loop that ends early needs no count.
    Runs {
        runs: Value,
        rounds: u64,
    },
}

/// The value of an expression, as far as it has been worked out.
enum View {
    Course(Course),
    LongRange([Value; 2]),
    Whole(Value),
}

impl Stride {
    pub fn below(count: u64) -> Stride {
        Stride { next: 0, step: 1, left: count }
    }

    fn of_range(from: &Value, to: &Value) -> Option<Stride> {
        let next = from.small()?;
        let left = to.small()?.max(next).abs_diff(next);
        (left <= limits::LONG_RANGE).then_some(Stride { next, step: 1, left })
    }

    fn at(self, place: u64) -> i64 {
        self.next.wrapping_add(self.step.wrapping_mul(place as i64))
    }

    /// What the operation leaves of it. Gives `None` where that is an error.
    fn after(self, op: Op, operands: &[Value]) -> Option<Stride> {
        Some(match (op, operands) {
            (Op::Reversed, []) => {
                Stride { next: self.at(self.left.wrapping_sub(1)), step: self.step.wrapping_neg(), ..self }
            }
            (Op::StepBy, &[Value::Int(by @ 1..)]) => {
                Stride { step: self.step.wrapping_mul(by), left: self.left.div_ceil(by as u64), ..self }
            }
            (Op::Slice, [from, to @ ..]) => {
                let kept = slice_bounds(from, to.first(), self.left.try_into().ok()?).ok()?;
                Stride { next: self.at(kept.start as u64), left: kept.len() as u64, ..self }
            }
            _ => return None,
        })
    }
}

impl Course {
    fn through(items: Items) -> Course {
        Course { stride: Stride::below(items.len() as u64), items: Some(items) }
    }

    /// Whether a loop goes through what this operation makes of its first operand without making it.
    pub fn follows(op: Op) -> bool {
        matches!(op, Op::Reversed | Op::StepBy | Op::Slice)
    }

    /// Whether the course through these values is one of numbers, unless they are too large.
    pub fn is_of_numbers(values: &Expr) -> bool {
        match &values.kind {
            Kind::Apply(op, operands) if Course::follows(*op) => Course::is_of_numbers(&operands[0]),
            Kind::Apply(op, _) => *op == Op::Range,
            _ => false,
        }
    }
}

impl Iterator for Course {
    type Item = Value;

    #[inline(always)]
    fn next(&mut self) -> Option<Value> {
        let number = self.stride.next;
        self.stride.left = self.stride.left.checked_sub(1)?;
        self.stride.next = self.stride.at(1);
        let item = |items: &Items| items.item(number as usize).expect("internal error: a loop has left its list");
        Some(self.items.as_ref().map_or(Value::Int(number), item))
    }
}

impl Evaluator {
    /// The bounds of `values` if it is written as a range, which then needn't be built.
    pub(super) fn bounds(&self, values: &Expr, frame: &mut Frame) -> Flow<Option<[Value; 2]>> {
        match &values.kind {
            Kind::Apply(Op::Range, bounds) => Ok(Some([self.eval(&bounds[0], frame)?, self.eval(&bounds[1], frame)?])),
            _ => Ok(None),
        }
    }

    #[inline(never)]
    pub(super) fn walk(&self, values: &Expr, frame: &mut Frame) -> Flow<Walk> {
        let is_packed = |entries: &Entries| entries.packed_entry(0).is_some();
        let view = match &values.kind {
            Kind::Apply(op @ (Op::Items | Op::ToList), operands) => match self.eval(&operands[0], frame)? {
                Value::Map(entries) if is_packed(&entries) => {
                    return Ok(Walk::Packed { entries, rank: 0, pairs: *op == Op::Items });
                }
                whole => View::Course(Course::through(self.apply(values, *op, &[whole])?.items())),
            },
            _ => self.view(values, frame)?,
        };
        Ok(match view {
            View::Whole(Value::Map(entries)) if is_packed(&entries) => Walk::Packed { entries, rank: 0, pairs: false },
            View::Course(course) => Walk::Course(course),
            View::LongRange([next, end]) => Walk::Count { next, end, rounds: 0 },
            View::Whole(runs @ Value::Object(_)) => Walk::Runs { runs, rounds: 0 },
            View::Whole(text) if text.is_text() => Walk::Characters { text, offset: 0 },
            View::Whole(other) => {
                self.afford(Cost::of_listing(&other))?;
                Walk::Course(Course::through(other.items()))
            }
        })
    }

    fn view(&self, expr: &Expr, frame: &mut Frame) -> Flow<View> {
        if let Some([from, to]) = self.bounds(expr, frame)? {
            let stride = Stride::of_range(&from, &to);
            return Ok(
                stride.map_or(View::LongRange([from, to]), |stride| View::Course(Course { stride, items: None }))
            );
        }
        let (op, operands) = match &expr.kind {
            Kind::Apply(op, operands) if Course::follows(*op) => (*op, operands),
            _ => {
                return Ok(match self.eval(expr, frame)? {
                    Value::List(items) => View::Course(Course::through(items)),
                    other => View::Whole(other),
                });
            }
        };
        let inner = self.view(&operands[0], frame)?;
        let mut values = self.all(&operands[1..], frame)?;
        let whole = match inner {
            View::Course(course) => match course.stride.after(op, &values) {
                Some(stride) => return Ok(View::Course(Course { stride, ..course })),
                None => self.listed(course).map_err(|error| error.at(operands[0].span))?,
            },
            View::LongRange(bounds) => self.apply(&operands[0], Op::Range, &bounds)?,
            View::Whole(whole) => whole,
        };
        values.insert(0, whole);
        self.apply(expr, op, &values).map(View::Whole)
    }

    fn listed(&self, course: Course) -> Outcome<Value> {
        self.watch.charge(value::allow_items(course.stride.left)? * size_of::<Value>())?;
        Ok(Value::list(course))
    }
}

impl Walk {
    #[inline(always)]
    pub fn next(&mut self, evaluator: &Evaluator) -> Outcome<Option<Value>> {
        match self {
            Walk::Course(course) => Ok(course.next()),
            Walk::Characters { text, offset } => {
                let Some(character) = text.as_str()[*offset..].chars().next() else { return Ok(None) };
                *offset += character.len_utf8();
                Ok(Some(Value::character(character)))
            }
            Walk::Packed { entries, rank, pairs } => {
                *rank += 1;
                let entry = entries.packed_entry(*rank - 1);
                Ok(entry.map(|(key, value)| if *pairs { Value::tuple_of(&[key, value.clone()]) } else { key }))
            }
            Walk::Count { next, end, .. } if *next >= *end => Ok(None),
            Walk::Count { rounds: limits::WHILE_ROUNDS.., .. } | Walk::Runs { rounds: limits::WHILE_ROUNDS.., .. } => {
                Err(endless_loop())
            }
            Walk::Count { next, rounds, .. } => {
                *rounds += 1;
                let following = value::add(next, &Value::Int(1))?;
                Ok(Some(std::mem::replace(next, following)))
            }
            Walk::Runs { runs, rounds } => {
                let operands = [runs.clone(), Value::Int(*rounds as i64)];
                *rounds += 1;
                let read = |member| evaluator.ask(&Question::Read(member), &operands);
                read(Member::Has)?.is_true().then(|| read(Member::At)).transpose()
            }
        }
    }

    /// What is left of a walk through `values`, if it is a course of the kind that [`Course::is_of_numbers`] expects.
    pub fn course(&self, values: &Expr, evaluator: &Evaluator) -> Outcome<Option<Course>> {
        let course = match self {
            Walk::Course(Course { stride, items }) => Course { stride: *stride, items: items.clone() },
            Walk::Characters { text, offset } => {
                let rest = &text.as_str()[*offset..];
                evaluator.watch.charge(rest.len() * size_of::<Value>())?;
                Course::through(Value::characters(rest, rest.len()))
            }
            Walk::Packed { .. } | Walk::Count { .. } | Walk::Runs { .. } => return Ok(None),
        };
        Ok((course.items.is_none() == Course::is_of_numbers(values)).then_some(course))
    }
}

pub fn endless_loop() -> Fault {
    limit(format!("this loop has gone round {} times with no end in sight", limits::WHILE_ROUNDS))
}
