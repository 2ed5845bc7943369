//! Types that are not known yet: the checks that wait for them, and let-polymorphism for those that never are.
//!
//! In `let none = []` nothing settles the items' type, so there are no items, and each use may have its own type.

use super::{Checker, HOW_TO_GIVE_A_VALUE, widen};
use crate::base::diagnostic::{Fault, slip};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Role, Rounding, Type};
use hashbrown::{HashMap, HashSet};

#[derive(Clone, Copy)]
pub(super) enum Need {
    Number,
    Length,
    Value,
    NoValue,
}

pub(super) struct Demand {
    need: Need,
    ty: Type,
    span: Span,
}

/// How far inference had got before a definition was checked.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    variables: usize,
    settled: usize,
}

impl Checker<'_> {
    /// A `{}` is not, as it is some set or map.
    pub(super) fn is_unknown(&self, ty: &Type) -> bool {
        matches!(self.program.resolve(ty), Type::Variable(variable) if !self.braces.contains(variable))
    }

    /// Checks the type once the whole program has had its say.
    pub(super) fn demand(&mut self, need: Need, ty: &Type, span: Span) {
        self.demands.push(Demand { need, ty: ty.clone(), span });
    }

    pub(super) fn check_demands(&mut self) {
        let unmet: Vec<Fault> =
            self.demands.iter().filter_map(|demand| Some(self.unmet(demand)?.at(demand.span))).collect();
        self.errors.extend(unmet);
    }

    fn unmet(&self, Demand { need, ty, .. }: &Demand) -> Option<Fault> {
        let expected = |what: &str| slip(format!("expected {what}, but this turns out to be {}", self.name_of(ty)));
        Some(match (need, self.program.resolve(ty)) {
            (_, Type::Never | Type::Variable(_)) => return None,
            (Need::Number, ty) if !ty.is_number() => expected("a number"),
            (Need::Length, Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Str) => return None,
            (Need::Length, Type::Of(_, Facet::Runs)) => {
                slip("`len` needs to know here that these are runs").help("keep `list(...)` of them, or their `len`")
            }
            (Need::Length, _) => expected("a list, set, map or string"),
            (Need::Value, Type::Unit) => slip("this gives no value").help(HOW_TO_GIVE_A_VALUE),
            (Need::NoValue, ty) if *ty != Type::Unit => slip("this value is computed but not used"),
            _ => return None,
        })
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { variables: self.program.inferred.len(), settled: self.settled.len() }
    }

    /// Frees the variables in the type of a value that can't change, unless something outside it can still fill them.
    pub(super) fn generalise(&mut self, ty: &Type, since: Mark) {
        let mut free = self.variables_in([ty]);
        free.retain(|&variable| variable >= since.variables);
        if free.is_empty() {
            return;
        }
        let older = self.settled[since.settled..].iter().filter(|&&variable| variable < since.variables);
        let parameters = self.program.globals.iter().filter(|global| global.role == Role::Parameter);
        let outside =
            older.filter_map(|&variable| self.program.inferred[variable].as_ref()).chain(parameters.map(|it| &it.ty));
        let bound = self.variables_in(outside);
        self.generic.extend(free.difference(&bound));
    }

    fn variables_in<'t>(&self, types: impl IntoIterator<Item = &'t Type>) -> HashSet<usize> {
        let mut variables = HashSet::new();
        for ty in types {
            self.program.type_contains(ty, &mut |part| {
                if let Type::Variable(variable) = part {
                    variables.insert(*variable);
                }
                false
            });
        }
        variables
    }

    /// One use of a name or a call, with new variables for the generic ones in its type.
    pub(super) fn instantiate(&mut self, expr: Expr) -> Expr {
        let mut generic: Vec<usize> = self.variables_in([&expr.ty]).intersection(&self.generic).copied().collect();
        if generic.is_empty() {
            return expr;
        }
        generic.sort();
        let has_braces = generic.iter().any(|variable| self.braces.contains(variable));
        let mut renewed =
            |variable: usize| if self.braces.contains(&variable) { self.fresh_braces() } else { self.fresh() };
        let new: HashMap<usize, Type> = generic.into_iter().map(|variable| (variable, renewed(variable))).collect();
        let ty = self.program.with_leaves(&expr.ty, &mut |leaf| match leaf {
            Type::Variable(variable) if let Some(ty) = new.get(variable) => ty.clone(),
            _ => leaf.clone(),
        });
        // The value has an empty set for a `{}`, where this use may want a map.
        if has_braces { widen(expr, ty, Rounding::Asked) } else { Expr { ty, ..expr } }
    }
}
