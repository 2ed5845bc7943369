//! Where a list is meant, a set has lost the order and the repeats of its items, and a map has keys as well as values.

use super::{Checker, apply, node};
use crate::base::diagnostic::{Fault, Outcome, slip};
use crate::base::source::Span;
use crate::ir::{Expr, Fold, Kind, Pattern, Type};
use crate::syntax::tree::{self, Form};
use crate::value::{Op, Value};

/// What is known of the value of a `let`.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// Where it was written, through any other `let`s.
    pub span: Span,
    /// If it is a constant that a float stands for exactly.
    pub constant: Option<f64>,
}

/// What a written set has lost.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    Order,
    Repeats,
}

/// What a function makes of the items that it is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// It takes whatever `for` walks, so a map's keys.
    Walk,
    /// The same, and it pairs each item with something by its turn.
    Turns,
    /// It looks at the items themselves, which a map has two kinds of.
    Members,
    /// The same, and each repeat counts.
    Amounts,
    /// It goes by places, which only a list has.
    Places,
}

impl Reading {
    pub fn of(op: Op) -> Reading {
        match op {
            Op::Sorted | Op::Reversed | Op::Permutations | Op::Combinations | Op::Join => Reading::Walk,
            Op::Enumerate | Op::Zip | Op::StepBy => Reading::Turns,
            Op::Histogram | Op::Distinct => Reading::Amounts,
            Op::ArgMin | Op::ArgMax | Op::IndexOf | Op::Last | Op::Transpose | Op::Streaks => Reading::Places,
            _ => Reading::Members,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn note_written_set(&mut self, items: &[Value], span: Span) {
        if !items.is_sorted_by(|a, b| a < b) {
            let has_repeats = Value::set(items.iter().cloned()).length() < items.len();
            self.written_sets.insert(span, if has_repeats { Loss::Repeats } else { Loss::Order });
        }
    }

    /// The code of a named value, of the file or of the model.
    pub(super) fn definition_of(&self, name: &Expr) -> Option<&Expr> {
        match name.kind {
            Kind::Global(id) => Some(&self.program.globals[id].body.expr),
            Kind::Constant(place) => {
                let model = &self.program.models[self.context.model?];
                Some(&model.constants.get(place.checked_sub(model.formals.len())?)?.expr)
            }
            _ => None,
        }
    }

    pub(super) fn origin(&self, value: &Expr) -> Origin {
        let span = match value.kind {
            Kind::Local(slot) => self.context.origins.get(&slot).map_or(value.span, |origin| origin.span),
            _ => std::iter::successors(Some(value), |name| self.definition_of(name)).last().unwrap_or(value).span,
        };
        Origin { span, constant: self.exact_float(value) }
    }

    /// Refuses a set or a map that would quietly give another answer than the list that was meant.
    pub(super) fn check_reading_of(&self, items: &Expr, reading: Reading) -> Outcome<()> {
        let loss = || self.written_sets.get(&self.origin(items).span).copied();
        let error = match (self.type_of(items), reading) {
            (Type::Map(..), Reading::Members | Reading::Amounts | Reading::Places) => {
                slip("it is not clear whether the map's keys or values are meant")
                    .help("write `keys(...)` or `values(...)`")
            }
            (Type::Set(_), Reading::Places) => {
                slip("a set has no places").help("keep the items in a list, or put them in order with `sorted(...)`")
            }
            (Type::Set(_), Reading::Turns | Reading::Amounts) if loss() == Some(Loss::Repeats) => written_twice(),
            (Type::Set(_), Reading::Turns) if loss().is_some() => {
                slip("this set is walked in sorted order, and not as it is written")
                    .help("write a list, in square brackets, or `sorted(...)`")
            }
            _ => return Ok(()),
        };
        Err(error.at(items.span))
    }

    /// The error for the first set in a constant that is written with a repeat.
    pub(super) fn repeat_within(&self, constant: Span) -> Option<Fault> {
        let within = self
            .written_sets
            .iter()
            .filter(|&(set, &loss)| loss == Loss::Repeats && constant.start <= set.start && set.end <= constant.end);
        within.map(|(set, _)| *set).min_by_key(|set| set.start).map(|set| written_twice().at(set))
    }

    /// The faces of a die that is written as a set, and whether they must be seen to differ when it is rolled.
    pub(super) fn faces(&self, written: &'a tree::Expr, set: Expr) -> Outcome<(Expr, bool)> {
        self.check_reading_of(&set, Reading::Amounts)?;
        let is_written = matches!(written.kind, tree::Kind::Set(_) | tree::Kind::Comprehension { form: Form::Set, .. });
        let Some(faces) = self.with_repeats(&set).filter(|_| is_written) else { return Ok((set, false)) };
        let ty = faces.ty.clone();
        Ok((apply(Op::Sorted, [faces], ty, set.span), true))
    }

    /// For a set that is written in braces. If it is rolled elsewhere, its items must be seen to differ here.
    pub(super) fn kept_fair(&self, set: Expr) -> Expr {
        match self.rolled.contains(&set.span).then(|| self.with_repeats(&set)).flatten() {
            Some(faces) => apply(Op::Faces, [faces], set.ty, set.span),
            None => set,
        }
    }

    /// The list of what goes into a set that is made here, if that may repeat.
    fn with_repeats(&self, set: &Expr) -> Option<Expr> {
        let Type::Set(item) = self.type_of(set) else { return None };
        let listed = match set.kind.clone() {
            Kind::Apply(Op::Set, items) => Kind::Apply(Op::List, items),
            Kind::Gather(Fold::Set, slot, mut loops) if !self.only_filters(&loops) => {
                retarget(&mut loops, Fold::List);
                Kind::Gather(Fold::List, slot, loops)
            }
            _ => return None,
        };
        Some(node(listed, Type::List(item), set.span))
    }

    /// Whether a comprehension gives some of the items of a range or a set, which can't repeat.
    fn only_filters(&self, loops: &Expr) -> bool {
        filtered(loops).is_some_and(|source| {
            matches!(source.kind, Kind::Apply(Op::Range, _)) || matches!(self.type_of(source), Type::Set(_))
        })
    }
}

fn written_twice() -> Fault {
    slip("this set is written with an item twice, and holds it once")
        .help("write a list, in square brackets, to have it each time")
}

/// What a comprehension walks, if it only gives some of those items as they are.
pub(super) fn filtered(loops: &Expr) -> Option<&Expr> {
    let Kind::For(Pattern::Slot(each), parts) = &loops.kind else { return None };
    let mut body = &parts[1];
    while let Kind::If(filter) = &body.kind {
        body = &filter[1];
    }
    matches!(&body.kind, Kind::Yield(_, _, item) if matches!(item.kind, Kind::Local(slot) if slot == *each))
        .then_some(&parts[0])
}

/// Makes a comprehension's loops feed another kind of fold.
pub(super) fn retarget(loops: &mut Expr, target: Fold) {
    match &mut loops.kind {
        Kind::Yield(fold, ..) => *fold = target,
        Kind::For(_, parts) => retarget(&mut parts[1], target),
        Kind::If(parts) => retarget(&mut parts[1], target),
        _ => {}
    }
}
