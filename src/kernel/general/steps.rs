//! A unit of code, cut into statements that do one thing each.
//!
//! Their expressions are the typed program's, so the evaluator can run them. An expression that is called
//! plain here is one for which `plain::is_plain` holds, and an atom is a variable or a literal.

use crate::base::source::Span;
use crate::eval::Landmark;
use crate::ir::{Choice, Expr, Fold, FunctionId, Kind, Slot};
use crate::value::Op;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Function(FunctionId),
    Loop,
    Body,
}

pub struct Flattened {
    pub form: Form,
    /// The first slots, which come from the caller. A loop gives them back, and a body works in the caller's own.
    pub inputs: usize,
    pub slots: usize,
    /// Holds what is returned.
    pub result: Slot,
    pub steps: Vec<Step>,
    pub span: Span,
}

pub enum Step {
    /// Stores a plain value.
    Let {
        slot: Slot,
        value: Expr,
    },
    /// Stores the result of any operation on plain operands.
    Make {
        slot: Slot,
        value: Expr,
    },
    /// Stores a variable's value, which has no other use.
    Move {
        from: Slot,
        into: Slot,
    },
    /// An assignment with plain operands, to anything but a slice.
    Assign(Expr),
    /// Binds a pattern of names to a plain value.
    Unpack(Expr),
    /// Feeds a plain number to a `min` or `max`.
    Extreme(Expr),
    /// Anything else, with plain operands. The evaluator does it.
    Evaluate {
        into: Option<Slot>,
        expr: Expr,
    },
    /// Lets go of a value that is no longer needed, so that whoever else holds it may change it in place.
    Clear(Slot),
    /// The same for an argument, if it is bulky. An error shows the others.
    Release(Slot),
    /// The callee takes the arguments out of their slots.
    Call {
        id: FunctionId,
        arguments: Range<Slot>,
        into: Slot,
        span: Span,
    },
    If {
        condition: Expr,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    For(Box<For>),
    While(Box<While>),
    /// The steps feed `slot`, which has been given its start.
    Gather {
        fold: Fold,
        slot: Slot,
        steps: Vec<Step>,
        into: Slot,
        span: Span,
    },
    /// Takes a choice's value from the branch's trail, and stores whether that had one.
    Follow {
        choice: Choice,
        into: Slot,
        span: Span,
    },
    /// Later branches may start here, with what this many slots hold now. It is in no loop.
    Landmark {
        landmark: Landmark,
        slots: usize,
    },
    Break,
    Continue,
    /// Ends the branch, as the `require` here has failed.
    Drop(Span),
    /// The result is in its slot.
    Return,
    /// Leaves the innermost `Gather`, whose answer is in its slot.
    Decide,
}

pub struct For {
    pub item: Slot,
    /// Holds the list, unless the loop goes through numbers.
    pub items: Option<Slot>,
    pub is_of_bools: bool,
    /// The same loop with atoms in its values, for the evaluator if they have no course. Without it
    /// the loop is the unit itself, and its course is given.
    pub whole: Option<Expr>,
    pub body: Vec<Step>,
    pub span: Span,
}

/// The most steps that copies of a loop's body may have between them.
const UNROLLED_STEPS: usize = 24;

impl For {
    /// The numbers that it goes through, if those are known, and a copy of the body for each would be short.
    pub fn few_rounds(&self) -> Option<Range<i64>> {
        let Kind::For(_, parts) = &self.whole.as_ref()?.kind else { return None };
        let Kind::Apply(Op::Range, bounds) = &parts[0].kind else { return None };
        let [Kind::Literal(from), Kind::Literal(to)] = [&bounds[0].kind, &bounds[1].kind] else { return None };
        let numbers = from.small()?..to.small()?;
        let rounds = usize::try_from(numbers.end.checked_sub(numbers.start)?).ok()?;
        (rounds.checked_mul(straight_size(&self.body)?.max(1))? <= UNROLLED_STEPS).then_some(numbers)
    }
}

/// How many steps there are, unless there is a loop among them.
fn straight_size(steps: &[Step]) -> Option<usize> {
    let size = |step: &Step| match step {
        Step::For(_) | Step::While(_) | Step::Gather { .. } => None,
        Step::If { then, otherwise, .. } => Some(1 + straight_size(then)? + straight_size(otherwise)?),
        _ => Some(1),
    };
    steps.iter().map(size).sum()
}

pub struct While {
    /// Whether it is the unit itself, so that the rounds that it is allowed are given.
    pub is_resumed: bool,
    /// These come before the plain condition in each round.
    pub prelude: Vec<Step>,
    pub condition: Expr,
    pub body: Vec<Step>,
    pub span: Span,
}
