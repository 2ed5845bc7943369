//! Reads expressions as domains: types with bounds.

use super::{Checker, apply, node, number, successor};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Domain, Expr, Fold, Kind, Pattern, Type};
use crate::syntax::tree::{self, Form, Generator, Operator};
use crate::value::{Op, Value};

impl<'a> Checker<'a> {
    /// The domain, and the type of its values.
    pub(super) fn domain(&mut self, tree: &'a tree::Expr) -> (Domain, Type) {
        self.try_domain(tree).unwrap_or_else(|error| {
            self.errors.push(error.at(tree.span));
            (Domain::Any(None), Type::Never)
        })
    }

    fn try_domain(&mut self, tree: &'a tree::Expr) -> Outcome<(Domain, Type)> {
        use tree::Kind::*;
        Ok(match &tree.kind {
            Binary(dots @ (Operator::Range | Operator::RangeInclusive), from, to) => {
                let from = self.expect(from, &Type::Int);
                let to = self.expect(to, &Type::Int);
                (Domain::Range { from, to: if *dots == Operator::Range { to } else { successor(to) } }, Type::Int)
            }
            Copies(item, count) => {
                let (item, ty) = self.domain(item);
                (Domain::Copies { item: Box::new(item), count: self.expect(count, &Type::Int) }, Type::list(ty))
            }
            UpTo { item, most, inclusive } => {
                let (item, ty) = self.domain(item);
                let most = self.expect(most, &Type::Int);
                let most = apply(
                    Op::Subtract,
                    [most, number((!inclusive).into(), Type::Int, tree.span)],
                    Type::Int,
                    tree.span,
                );
                (Domain::UpTo { item: Box::new(item), most }, Type::list(ty))
            }
            Call(callee, parts) if matches!(&callee.kind, Name(name) if name == "record") => {
                let names = super::arguments::part_names(parts.iter().map(|part| part.name.as_ref()))?;
                let (domains, types): (Vec<_>, Vec<_>) = parts.iter().map(|part| self.domain(&part.value)).unzip();
                (Domain::Tuple(domains), Type::Record(names, types.into()))
            }
            Comprehension { form: Form::List, item, generators } => {
                self.domain_for_each(item, generators, tree.span)?
            }
            Tuple(parts) => {
                let (domains, types): (Vec<_>, Vec<_>) = parts.iter().map(|part| self.domain(part)).unzip();
                (Domain::Tuple(domains), Type::tuple(types))
            }
            Set(items) if items.len() == 1 => {
                let (item, ty) = self.domain(&items[0]);
                (Domain::Subset(Box::new(item)), Type::set(ty))
            }
            List(items) if items.len() != 1 || matches!(items[0].kind, Binary(..) | Copies(..) | UpTo { .. }) => {
                return Err(fault("this is not a domain").help(
                    "write `[0..=9; n]` for `n` digits, `[0..=9; ..=n]` for at most `n`, or `[int]` for any list",
                ));
            }
            Name(name)
                if self.named_type(name).is_none()
                    && (self.entity(name).is_some() || self.context.local(name).is_some()) =>
            {
                (Domain::Named(self.expect(tree, &Type::list(Type::Int))), Type::Int)
            }
            _ => {
                let ty = self.try_annotation(tree)?;
                (self.whole_type(&ty, tree.span), ty)
            }
        })
    }

    fn domain_for_each(
        &mut self,
        item: &'a tree::Expr,
        generators: &'a [Generator],
        span: Span,
    ) -> Outcome<(Domain, Type)> {
        // The comprehension's own result takes the next slot, and its variables those after.
        let first_variable = self.context.slots + 1;
        let mut variables = 0..0;
        let mut checked = (Domain::Any(None), Type::Never);
        let rounds = self.gather(Fold::List, generators, span, &mut |checker| {
            variables = first_variable..checker.context.slots;
            checked = checker.domain(item);
            let values: Vec<Expr> = variables.clone().map(|slot| node(Kind::Local(slot), Type::Unit, span)).collect();
            Ok(apply(Op::Tuple, values, Type::Unit, span))
        })?;
        let (item, ty) = checked;
        let pattern = Pattern::Tuple(variables.map(Pattern::Slot).collect());
        Ok((Domain::Each { item: Box::new(item), pattern, rounds }, Type::list(ty)))
    }

    /// The domain of all a type's values.
    pub(super) fn whole_type(&self, ty: &Type, span: Span) -> Domain {
        let below = |count: usize| Domain::Range {
            from: number(0, Type::Int, span),
            to: number(count as i64, Type::Int, span),
        };
        match ty {
            Type::Bool => below(2),
            Type::Enum(id) => below(self.program.enums[*id].constants.len()),
            Type::Int => Domain::AnyInt,
            _ => Domain::Any(empty_value(ty)),
        }
    }
}

fn empty_value(ty: &Type) -> Option<Value> {
    Some(match ty {
        Type::Ratio => Value::Int(0),
        Type::Float => Value::Float(0.0),
        Type::Str => Value::text(""),
        Type::List(_) => Value::list([]),
        Type::Set(_) => Value::set([]),
        Type::Map(..) => Value::map([]),
        _ => return None,
    })
}
