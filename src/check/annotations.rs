//! Reads expressions as types, and as domains: types with bounds.

use super::{Checker, Entity, apply, node, number, successor};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Fold, Kind, Type, domain_tag};
use crate::syntax::tree::{self, Form, Operator};
use crate::value::{Op, Value};

impl<'a> Checker<'a> {
    /// A value with the type written for it, if one was.
    pub(super) fn annotated(&mut self, annotation: Option<&'a tree::Expr>, value: &'a tree::Expr) -> Expr {
        let Some(annotation) = annotation else { return self.value(value) };
        let ty = self.annotation(annotation);
        let value = self.expect(value, &ty);
        Expr { ty, ..value }
    }

    pub(super) fn annotation(&mut self, tree: &'a tree::Expr) -> Type {
        self.try_annotation(tree).unwrap_or_else(|error| {
            self.errors.push(error.at(tree.span));
            Type::Never
        })
    }

    fn try_annotation(&mut self, tree: &'a tree::Expr) -> Outcome<Type> {
        use tree::Kind::*;
        Ok(match &tree.kind {
            Name(name) => self.named_type(name).ok_or_else(|| self.unknown_type(name))?,
            Tuple(parts) => Type::Tuple(parts.iter().map(|part| self.annotation(part)).collect()),
            List(items) if items.len() == 1 => Type::list(self.annotation(&items[0])),
            Set(items) if items.len() == 1 => Type::set(self.annotation(&items[0])),
            Map(entries) if entries.len() == 1 => {
                Type::map(self.annotation(&entries[0].0), self.annotation(&entries[0].1))
            }
            Call(callee, parts) if matches!(&callee.kind, Name(name) if name == "record") => {
                let names = super::calls::part_names(parts.iter().map(|part| part.name.as_ref()))?;
                Type::Record(names, parts.iter().map(|part| self.annotation(&part.value)).collect())
            }
            Member(owner, facet) => match (self.annotation(owner), facet.text.as_str()) {
                (Type::Of(model, Facet::Instance), "State") => Type::Of(model, Facet::State),
                (Type::Of(model, Facet::Instance), "Move") => Type::Of(model, Facet::Move),
                (Type::Of(model, Facet::Instance), "Run") => Type::Of(model, Facet::Run),
                (Type::Of(model, Facet::Instance), "Strategy") => Type::Of(model, Facet::Strategy),
                (Type::Never, _) => Type::Never,
                _ => {
                    return Err(fault("this is not a type")
                        .help("a model `M` has the types `M.State`, `M.Move`, `M.Run` and `M.Strategy`"));
                }
            },
            Binary(Operator::Range | Operator::RangeInclusive, ..) | Copies(..) | Comprehension { .. } => {
                return Err(fault("only fields and the arguments of a `memo fn` have bounds")
                    .help("write a plain type, such as `int` or `[int]`"));
            }
            _ => return Err(fault("this is not a type").help(TYPES)),
        })
    }

    fn named_type(&self, name: &str) -> Option<Type> {
        match (self.entity(name), name) {
            (Some(Entity::Enum(id)), _) => Some(Type::Enum(id)),
            (Some(Entity::Model(id)), _) => Some(Type::Of(id, Facet::Instance)),
            (_, "bool") => Some(Type::Bool),
            (_, "int") => Some(Type::Int),
            (_, "ratio") => Some(Type::Ratio),
            (_, "float") => Some(Type::Float),
            (_, "str") => Some(Type::Str),
            _ => None,
        }
    }

    fn unknown_type(&self, name: &str) -> Fault {
        fault(format!("`{name}` is not a type")).help(TYPES).suggest(name, ["bool", "int", "ratio", "float", "str"])
    }

    /// Code that describes the domain to `layout::Domain`, and the type of its values.
    pub(super) fn domain(&mut self, tree: &'a tree::Expr) -> (Expr, Type) {
        self.try_domain(tree).unwrap_or_else(|error| (self.recover(Err(error), tree.span), Type::Never))
    }

    fn try_domain(&mut self, tree: &'a tree::Expr) -> Outcome<(Expr, Type)> {
        use tree::Kind::*;
        let span = tree.span;
        let list = |items: Vec<Expr>| apply(Op::List, items, Type::Unit, span);
        Ok(match &tree.kind {
            Binary(dots @ (Operator::Range | Operator::RangeInclusive), from, to) => {
                let (from, to) = (self.expect(from, &Type::Int), self.expect(to, &Type::Int));
                (
                    described(
                        domain_tag::RANGE,
                        [from, if *dots == Operator::Range { to } else { successor(to) }],
                        span,
                    ),
                    Type::Int,
                )
            }
            Copies(item, count) => {
                let ((item, ty), count) = (self.domain(item), self.expect(count, &Type::Int));
                (
                    described(domain_tag::LIST, [apply(Op::Repeat, [list(vec![item]), count], Type::Unit, span)], span),
                    Type::list(ty),
                )
            }
            Comprehension { form: Form::List, item, generators } => {
                let mut ty = Type::Never;
                let items = self.gather(Fold::List, generators, span, &mut |checker| {
                    let domain;
                    (domain, ty) = checker.domain(item);
                    Ok(domain)
                })?;
                (described(domain_tag::LIST, [items], span), Type::list(ty))
            }
            Tuple(parts) => {
                let (domains, types): (Vec<_>, Vec<_>) = parts.iter().map(|part| self.domain(part)).unzip();
                (described(domain_tag::TUPLE, [list(domains)], span), Type::tuple(types))
            }
            Set(items) if items.len() == 1 => {
                let (item, ty) = self.domain(&items[0]);
                (described(domain_tag::SUBSET, [item], span), Type::set(ty))
            }
            List(items) if items.len() != 1 || matches!(items[0].kind, Binary(..) | Copies(..)) => {
                return Err(fault("this is not a domain")
                    .help("write `[0..=9; n]` for `n` digits, or `[int]` for a list of any length"));
            }
            Name(name)
                if self.named_type(name).is_none()
                    && (self.entity(name).is_some() || self.context.local(name).is_some()) =>
            {
                (described(domain_tag::NAMED, [self.expect(tree, &Type::list(Type::Int))], span), Type::Int)
            }
            _ => {
                let ty = self.try_annotation(tree)?;
                let up_to = |count: usize| {
                    described(domain_tag::RANGE, [0, count as i64].map(|end| number(end, Type::Int, span)), span)
                };
                let domain = match ty {
                    Type::Bool => up_to(2),
                    Type::Enum(id) => up_to(self.program.enums[id].constants.len()),
                    Type::Int => described(domain_tag::ANY_INT, [], span),
                    _ => described(
                        domain_tag::ANY,
                        empty_value(&ty).map(|empty| node(Kind::Literal(empty), ty.clone(), span)),
                        span,
                    ),
                };
                (domain, ty)
            }
        })
    }
}

const TYPES: &str = "the types are `bool`, `int`, `ratio`, `float`, `str`, enums, `(A, B)`, `[T]`, `{T}` and `{K: V}`";

pub(super) fn described(tag: i64, parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    apply(Op::Tuple, std::iter::once(number(tag, Type::Int, span)).chain(parts).collect::<Vec<_>>(), Type::Unit, span)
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
