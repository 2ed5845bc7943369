//! Comprehensions, and the functions that fold them, written out as loops.

use super::arguments::Given;
use super::orders::{Reading, retarget};
use super::{Checker, apply, node, only_if, widen};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Fold, Kind, Pattern, Rounding, Slot, Type};
use crate::syntax::tree::{self, Generator};
use crate::value::Op;

type MakeItem<'m, C> = &'m mut dyn FnMut(&mut C) -> Outcome<Expr>;

impl<'a> Checker<'a> {
    /// The type of what `for` takes from `values`.
    pub(super) fn item_type(&mut self, values: &Expr) -> Outcome<Type> {
        if self.is_unknown(&values.ty) {
            let list = Type::list(self.fresh());
            self.join(&values.ty, &list);
        }
        match self.concrete(values) {
            Type::List(item) | Type::Set(item) | Type::Map(item, _) => Ok(Type::clone(&item)),
            ty @ (Type::Str | Type::Never) => Ok(ty),
            Type::Of(model, Facet::Runs) => Ok(Type::Of(model, Facet::Run)),
            other => {
                let error = fault(format!("expected a list, set, map or string, but this is {}", self.name_of(&other)))
                    .at(values.span);
                Err(if other == Type::Int { error.help("write `0..n` for the numbers below `n`") } else { error })
            }
        }
    }

    /// Checks `pattern in values`, and declares the pattern's names.
    pub(super) fn source(&mut self, pattern: &'a tree::Pattern, values: Expr) -> (Pattern, Expr, Type) {
        let item = self.item_type(&values).unwrap_or_else(|error| {
            self.errors.push(error);
            Type::Never
        });
        let errors = self.errors.len();
        let pattern = self.bind(pattern, &item, false);
        if let (Type::Map(..), Some(error)) = (self.type_of(&values), self.errors.get_mut(errors)) {
            error.help.get_or_insert("walking a map gives its keys; `items(...)` gives `(key, value)` pairs".into());
        }
        (pattern, values, item)
    }

    pub(super) fn listed(&mut self, values: Expr) -> Outcome<Expr> {
        let item = self.item_type(&values)?;
        let span = values.span;
        match self.type_of(&values) {
            Type::List(_) | Type::Never => Ok(values),
            Type::Of(..) => self.fold_over(Fold::List, values, span, &mut |_, run| Ok(run)),
            _ => Ok(apply(Op::ToList, [values], Type::list(item), span)),
        }
    }

    pub(super) fn collected_in_set(&mut self, values: Expr) -> Outcome<Expr> {
        let item = self.item_type(&values)?;
        let span = values.span;
        match (self.type_of(&values), values.kind) {
            (_, Kind::Gather(Fold::List, slot, mut loops)) => {
                retarget(&mut loops, Fold::Set);
                Ok(node(Kind::Gather(Fold::Set, slot, loops), Type::set(item), span))
            }
            (Type::Set(_), kind) => Ok(Expr { kind, ..values }),
            (_, kind) => Ok(apply(Op::ToSet, [self.listed(Expr { kind, ..values })?], Type::set(item), span)),
        }
    }

    pub(super) fn gather(
        &mut self,
        fold: Fold,
        generators: &'a [Generator],
        span: Span,
        item: MakeItem<Self>,
    ) -> Outcome<Expr> {
        self.sealed("a comprehension", |checker| {
            let slot = checker.context.new_slot();
            let (loops, ty) = checker.loops(fold, slot, generators, item)?;
            Ok(checker.gathered(fold, slot, loops, ty, span))
        })
    }

    fn loops(
        &mut self,
        fold: Fold,
        slot: Slot,
        generators: &'a [Generator],
        item: MakeItem<Self>,
    ) -> Outcome<(Expr, Type)> {
        Ok(match generators {
            [] => item(self).and_then(|item| self.feed(fold, slot, item))?,
            [Generator::If(condition), rest @ ..] => {
                let condition = self.expect(condition, &Type::Bool);
                let (body, ty) = self.loops(fold, slot, rest, item)?;
                (only_if(condition, body), ty)
            }
            [Generator::For(pattern, values), rest @ ..] => {
                let span = values.span;
                let values = self.value(values);
                let (pattern, values, _) = self.source(pattern, values);
                let (body, ty) = self.loops(fold, slot, rest, item)?;
                (node(Kind::For(pattern, Box::new([values, body])), Type::Unit, span), ty)
            }
        })
    }

    /// Hands one item to the fold, and gives the fold's type.
    fn feed(&mut self, fold: Fold, slot: Slot, item: Expr) -> Outcome<(Expr, Type)> {
        let span = item.span;
        let ty = match fold {
            Fold::List => Type::list(item.ty.clone()),
            Fold::Set => Type::set(item.ty.clone()),
            Fold::Map => {
                let [key, value] = super::pair(self.parts_of(&item.ty, 2)?)?;
                Type::map(key, value)
            }
            Fold::Min | Fold::Max => item.ty.clone(),
            Fold::Any | Fold::All => {
                self.coerce(node(Kind::Nothing, item.ty.clone(), span), &Type::Bool).map(|_| Type::Bool)?
            }
            Fold::Sum | Fold::Product => match self.concrete(&item) {
                Type::Bool => Type::Int,
                // Of no items there is still a sum.
                Type::Never if self.errors.is_empty() => Type::Int,
                ty if ty.is_number() || ty == Type::Never => ty,
                ty => return Err(fault(format!("expected numbers, but these are {}", self.name_of(&ty))).at(span)),
            },
        };
        Ok((node(Kind::Yield(fold, slot, Box::new(item)), Type::Unit, span), ty))
    }

    fn gathered(&self, fold: Fold, slot: Slot, loops: Expr, ty: Type, span: Span) -> Expr {
        let result = node(Kind::Gather(fold, slot, Box::new(loops)), ty, span);
        // The sum of no floats starts as the integer 0.
        if self.type_of(&result) == Type::Float { widen(result, Type::Float, Rounding::Asked) } else { result }
    }

    pub(super) fn fold_over(
        &mut self,
        fold: Fold,
        values: Expr,
        span: Span,
        map: &mut dyn FnMut(&mut Self, Expr) -> Outcome<Expr>,
    ) -> Outcome<Expr> {
        let slot = self.context.new_slot();
        let each = self.context.new_slot();
        let ty = self.item_type(&values)?;
        let item = map(self, node(Kind::Local(each), ty, values.span))?;
        let (body, ty) = self.feed(fold, slot, item)?;
        let loops = node(Kind::For(Pattern::Slot(each), Box::new([values, body])), Type::Unit, span);
        Ok(self.gathered(fold, slot, loops, ty, span))
    }

    /// Folds an argument without building the list, when it is a comprehension.
    pub(super) fn fold(&mut self, fold: Fold, argument: Given<'a>, span: Span) -> Outcome<Expr> {
        if let Some((item, generators)) = argument.comprehension() {
            return self.gather(fold, generators, span, &mut |checker| Ok(checker.value(item)));
        }
        let values = self.given(argument);
        let counts_repeats = matches!(fold, Fold::Sum | Fold::Product);
        self.check_reading_of(&values, if counts_repeats { Reading::Amounts } else { Reading::Members })?;
        self.fold_over(fold, values, span, &mut |_, item| Ok(item))
    }
}
