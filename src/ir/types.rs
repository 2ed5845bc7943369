//! Types, and their names as users write them.

use super::{EnumId, ModelId, Program};
use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    /// The type of a statement.
    #[default]
    Unit,
    /// The type of code that gives no value, as it jumps away or has an error. It fits anywhere.
    Never,
    Bool,
    Int,
    Ratio,
    Float,
    Str,
    Enum(EnumId),
    Tuple(Rc<[Type]>),
    /// A tuple whose parts have names.
    Record(Rc<[String]>, Rc<[Type]>),
    List(Rc<Type>),
    Set(Rc<Type>),
    Map(Rc<Type>, Rc<Type>),
    /// A tuple of the lists that [`Type::recurrence_parts`] names, which is shown as a formula.
    Recurrence {
        is_whole: bool,
    },
    /// A type that later code settles, such as that of the items of `[]`.
    Variable(usize),
    Of(ModelId, Facet),
}

/// The kinds of value that belong to a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Facet {
    Instance,
    State,
    Move,
    Run,
    Runs,
    Best {
        exact: bool,
    },
    /// The best that a beam of a given width has found.
    Beam,
    Solution {
        exact: bool,
    },
    Strategy,
}

impl Type {
    pub fn list(item: Type) -> Type {
        Type::List(Rc::new(item))
    }

    pub fn set(item: Type) -> Type {
        Type::Set(Rc::new(item))
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(Rc::new(key), Rc::new(value))
    }

    pub fn tuple(parts: impl IntoIterator<Item = Type>) -> Type {
        Type::Tuple(parts.into_iter().collect())
    }

    pub fn recurrence_parts(is_whole: bool) -> Type {
        let names = ["coefficients", "numerator", "denominator"];
        let part = Type::list(if is_whole { Type::Int } else { Type::Ratio });
        Type::Record(names.map(str::to_owned).into(), names.map(|_| part.clone()).into())
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Int | Type::Ratio | Type::Float)
    }
}

impl Program {
    pub fn is_list_of_bools(&self, ty: &Type) -> bool {
        matches!(self.resolve(ty), Type::List(item) if *self.resolve(item) == Type::Bool)
    }

    /// Follows variables until the outermost part of the type is known.
    pub fn resolve<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Type::Variable(variable) = ty
            && let Some(known) = &self.inferred[*variable]
        {
            ty = known;
        }
        ty
    }

    /// Whether `test` holds for the type or any part of it.
    pub fn type_contains(&self, ty: &Type, test: &mut dyn FnMut(&Type) -> bool) -> bool {
        let ty = self.resolve(ty);
        test(ty)
            || match ty {
                Type::Tuple(parts) | Type::Record(_, parts) => parts.iter().any(|part| self.type_contains(part, test)),
                Type::List(item) | Type::Set(item) => self.type_contains(item, test),
                Type::Map(key, value) => self.type_contains(key, test) || self.type_contains(value, test),
                _ => false,
            }
    }

    /// The type with what `change` makes of each part that has no parts itself.
    pub fn with_leaves(&self, ty: &Type, change: &mut dyn FnMut(&Type) -> Type) -> Type {
        let mut changed = |part: &Type| self.with_leaves(part, change);
        match self.resolve(ty) {
            Type::Tuple(parts) => Type::tuple(parts.iter().map(changed)),
            Type::Record(names, parts) => Type::Record(names.clone(), parts.iter().map(changed).collect()),
            Type::List(item) => Type::list(changed(item)),
            Type::Set(item) => Type::set(changed(item)),
            Type::Map(key, value) => Type::map(changed(key), changed(value)),
            leaf => change(leaf),
        }
    }

    pub fn type_name(&self, ty: &Type) -> String {
        match self.resolve(ty) {
            Type::Unit => "nothing".into(),
            Type::Never | Type::Variable(_) => "_".into(),
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Ratio => "ratio".into(),
            Type::Float => "float".into(),
            Type::Str => "str".into(),
            Type::Recurrence { .. } => "recurrence".into(),
            Type::Enum(id) => self.enums[*id].name.clone(),
            Type::Tuple(parts) if let [only] = &parts[..] => format!("({},)", self.type_name(only)),
            Type::Tuple(parts) => {
                format!("({})", parts.iter().map(|part| self.type_name(part)).collect::<Vec<_>>().join(", "))
            }
            Type::Record(names, parts) => {
                let parts: Vec<String> = names
                    .iter()
                    .zip(parts.iter())
                    .map(|(name, part)| format!("{name} = {}", self.type_name(part)))
                    .collect();
                format!("record({})", parts.join(", "))
            }
            Type::List(item) => format!("[{}]", self.type_name(item)),
            Type::Set(item) => format!("{{{}}}", self.type_name(item)),
            Type::Map(key, value) => format!("{{{}: {}}}", self.type_name(key), self.type_name(value)),
            Type::Of(model, facet) => {
                let suffix = match facet {
                    Facet::Instance => "",
                    Facet::State => ".State",
                    Facet::Move => ".Move",
                    Facet::Run => ".Run",
                    Facet::Runs => ".Runs",
                    Facet::Best { .. } | Facet::Beam => ".Best",
                    Facet::Solution { .. } => ".Solution",
                    Facet::Strategy => ".Strategy",
                };
                format!("{}{suffix}", self.models[*model].name)
            }
        }
    }
}
