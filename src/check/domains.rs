//! Reads expressions as domains: types with bounds.

use super::named_domains::Writing;
use super::{Checker, Entity, apply, node, number, successor};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Domain, Expr, Fold, Kind, Pattern, Type};
use crate::syntax::tree::{self, Form, Generator, Operator};
use crate::value::{Op, Value};

/// A domain, and the type of its values.
type Typed = (Domain, Type);

fn not_a_domain() -> Fault {
    fault("this is not a domain").help(
        "write `0..=9` for a digit, `[0..=9; n]` for `n` digits, `[0..=9; ..=n]` for at most `n`, `[int]` for any list, \
         or a list of the values",
    )
}

impl<'a> Checker<'a> {
    pub(super) fn domain(&mut self, tree: &'a tree::Expr) -> Typed {
        self.reading(tree).and_then(|typed| typed.ok_or_else(not_a_domain)).unwrap_or_else(|error| {
            self.errors.push(error.at(tree.span));
            (Domain::Any(None), Type::Never)
        })
    }

    /// Gives `None` for a plain value, which may yet be an item of a list that is a domain.
    pub(super) fn reading(&mut self, tree: &'a tree::Expr) -> Outcome<Option<Typed>> {
        use tree::Kind::*;
        let composed = match &tree.kind {
            Binary(dots @ (Operator::Range | Operator::RangeInclusive), from, to) => {
                let from = self.expect(from, &Type::Int);
                let to = self.expect(to, &Type::Int);
                Some((Domain::Range { from, to: if *dots == Operator::Range { to } else { successor(to) } }, Type::Int))
            }
            Copies(item, count) => {
                let Some((item, ty)) = self.part_reading(item)? else { return Ok(None) };
                Some((Domain::Copies { item: Box::new(item), count: self.expect(count, &Type::Int) }, Type::list(ty)))
            }
            UpTo { item, most, inclusive } => {
                let (item, ty) = self.domain(item);
                let operands = [self.expect(most, &Type::Int), number((!inclusive).into(), Type::Int, tree.span)];
                let most = apply(Op::Subtract, operands, Type::Int, tree.span);
                Some((Domain::UpTo { item: Box::new(item), most }, Type::list(ty)))
            }
            Call(callee, parts) if matches!(&callee.kind, Name(name) if name == "record") => {
                let names = super::arguments::part_names(parts.iter().map(|part| part.name.as_ref()))?;
                let parts = self.readings(parts.iter().map(|part| &part.value))?;
                return Ok(parts.map(|(domains, types)| (Domain::Tuple(domains), Type::Record(names, types.into()))));
            }
            Tuple(parts) => {
                return Ok(self.readings(parts)?.map(|(domains, types)| (Domain::Tuple(domains), Type::tuple(types))));
            }
            Map(entries) if let [(key, item)] = &entries[..] => {
                let Some((domains, types)) = self.readings([key, item])? else { return Ok(None) };
                let [key, item] = super::pair(types)?;
                Some((Domain::Entries(Box::new(super::pair(domains)?)), Type::map(key, item)))
            }
            Comprehension { form: Form::List, item, generators } => self.for_each(None, item, generators, tree.span)?,
            Comprehension { form: Form::Map, item, generators } if let Tuple(entry) = &item.kind => {
                return self.for_each(Some(&entry[0]), &entry[1], generators, tree.span);
            }
            Set(items) if let [item] = &items[..] => {
                self.part_reading(item)?.map(|(item, ty)| (Domain::Subset(Box::new(item)), Type::set(ty)))
            }
            List(items) if let [item] = &items[..] => match self.part_reading(item)? {
                Some(_) if matches!(item.kind, Binary(..) | Copies(..) | UpTo { .. }) => return Err(not_a_domain()),
                typed => typed.map(|(_, ty)| (Domain::Any(Some(Value::list([]))), Type::list(ty))),
            },
            List(items) | Set(items)
                if items.is_empty() || items.iter().any(|item| self.writing(item, &[]) >= Writing::Likely) =>
            {
                return Err(not_a_domain());
            }
            Name(name) if self.named_type(name).is_none() && self.names_a_value(name) => {
                self.named_domain(name, tree.span)?
            }
            Name(_) => return self.as_type(tree),
            Member(owner, _) if matches!(self.namespace(owner), Some(Entity::Model(_))) => return self.as_type(tree),
            _ => None,
        };
        Ok(composed.or_else(|| self.listed_domain(tree)))
    }

    fn part_reading(&mut self, tree: &'a tree::Expr) -> Outcome<Option<Typed>> {
        self.reading(tree).map_err(|error| error.at(tree.span))
    }

    fn readings(
        &mut self,
        trees: impl IntoIterator<Item = &'a tree::Expr>,
    ) -> Outcome<Option<(Vec<Domain>, Vec<Type>)>> {
        trees.into_iter().map(|tree| self.part_reading(tree)).collect()
    }

    pub(super) fn names_a_value(&self, name: &str) -> bool {
        self.entity(name).is_some() || self.context.local(name).is_some()
    }

    fn as_type(&mut self, tree: &'a tree::Expr) -> Outcome<Option<Typed>> {
        let ty = self.try_annotation(tree)?;
        Ok(Some((self.whole_type(&ty, tree.span), ty)))
    }

    fn listed_domain(&mut self, tree: &'a tree::Expr) -> Option<Typed> {
        let values = self.value(tree);
        match self.type_of(&values) {
            Type::List(item) | Type::Set(item) => Some((Domain::Listed(values), Type::clone(&item))),
            Type::Never => Some((Domain::Listed(values), Type::Never)),
            _ => None,
        }
    }

    /// A list, or with `key` a map, with a domain for each round of a comprehension.
    fn for_each(
        &mut self,
        key: Option<&'a tree::Expr>,
        item: &'a tree::Expr,
        generators: &'a [Generator],
        span: Span,
    ) -> Outcome<Option<Typed>> {
        // The comprehension's own result takes the next slot, and its variables those after.
        let first_variable = self.context.slots + 1;
        let mut variables = 0..0;
        let mut checked = (None, None);
        let rounds = self.gather(Fold::List, generators, span, &mut |checker| {
            variables = first_variable..checker.context.slots;
            checked = (key.map(|key| checker.value(key)), checker.part_reading(item)?);
            let values: Vec<Expr> = variables.clone().map(|slot| node(Kind::Local(slot), Type::Unit, span)).collect();
            Ok(apply(Op::Tuple, values, Type::Unit, span))
        })?;
        let (key, Some((item, ty))) = checked else { return Ok(None) };
        let ty = key.as_ref().map_or(Type::list(ty.clone()), |key| Type::map(key.ty.clone(), ty));
        let pattern = Pattern::Tuple(variables.map(Pattern::Slot).collect());
        Ok(Some((Domain::Each { key, item: Box::new(item), pattern, rounds }, ty)))
    }

    /// The domain of all a type's values, as it would be written: a tuple's part by part.
    pub(super) fn domain_of_parts(&self, ty: &Type, span: Span) -> Domain {
        match self.program.resolve(ty) {
            Type::Tuple(parts) | Type::Record(_, parts) => {
                Domain::Tuple(parts.iter().map(|part| self.domain_of_parts(part, span)).collect())
            }
            ty => self.whole_type(ty, span),
        }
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
