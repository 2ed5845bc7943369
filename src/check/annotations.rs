//! Reads expressions as types.

use super::{Checker, Entity};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::ir::{Expr, Facet, Type};
use crate::syntax::tree::{self, Operator};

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

    pub(super) fn try_annotation(&mut self, tree: &'a tree::Expr) -> Outcome<Type> {
        use tree::Kind::*;
        Ok(match &tree.kind {
            Name(name) => {
                self.note_name(name, tree.span);
                match self.named_type(name) {
                    Some(ty) => ty,
                    None if self.names_a_value(name) => self.reading(tree)?.ok_or_else(|| self.unknown_type(name))?.1,
                    None => return Err(self.unknown_type(name)),
                }
            }
            Tuple(parts) => Type::Tuple(parts.iter().map(|part| self.annotation(part)).collect()),
            List(items) if items.len() == 1 => Type::list(self.annotation(&items[0])),
            Set(items) if items.len() == 1 => Type::set(self.annotation(&items[0])),
            Map(entries) if entries.len() == 1 => {
                Type::map(self.annotation(&entries[0].0), self.annotation(&entries[0].1))
            }
            Call(callee, parts) if matches!(&callee.kind, Name(name) if name == "record") => {
                let names = super::arguments::part_names(parts.iter().map(|part| part.name.as_ref()))?;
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
            Binary(Operator::Range | Operator::RangeInclusive, ..)
            | Copies(..)
            | UpTo { .. }
            | Comprehension { .. } => {
                return Err(fault("only unknowns, fields and the arguments of a `memo fn` have bounds")
                    .help("write a plain type, such as `int` or `[int]`"));
            }
            _ => return Err(fault("this is not a type").help(TYPES)),
        })
    }

    pub(super) fn named_type(&self, name: &str) -> Option<Type> {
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
}

const TYPES: &str = "the types are `bool`, `int`, `ratio`, `float`, `str`, enums, `(A, B)`, `[T]`, `{T}` and `{K: V}`";
