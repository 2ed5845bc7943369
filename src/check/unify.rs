//! When one type may stand for another. An `int` is a `ratio`, and either widens to a `float`.

use super::inference::Need;
use super::{Checker, HOW_TO_GIVE_A_VALUE, widen};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::limits;
use crate::ir::{Expr, Rounding, Type};

impl Checker<'_> {
    pub(super) fn fresh(&mut self) -> Type {
        self.program.inferred.push(None);
        Type::Variable(self.program.inferred.len() - 1)
    }

    /// The type of a `{}`.
    pub(super) fn fresh_braces(&mut self) -> Type {
        self.braces.insert(self.program.inferred.len());
        self.fresh()
    }

    /// Runs `check`, and forgets what it inferred if it fails.
    pub(super) fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.settled.len();
        let demands = self.demands.len();
        let checked = check(self);
        if checked.is_none() {
            self.demands.truncate(demands);
            for variable in self.settled.split_off(mark) {
                self.program.inferred[variable] = None;
            }
        }
        checked
    }

    /// The narrowest type that holds both.
    pub(super) fn join(&mut self, a: &Type, b: &Type) -> Option<Type> {
        use Type::*;
        Some(match (self.program.resolve(a).clone(), self.program.resolve(b).clone()) {
            (Never, other) | (other, Never) => other,
            (Variable(a), Variable(b)) if a == b => Variable(a),
            // The variable of a `{}` has to stay. Otherwise the older does, which keeps chains short.
            (Variable(a), Variable(b)) => {
                let rank = |variable: usize| (!self.braces.contains(&variable), variable);
                let (kept, other) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
                self.settle(other, Variable(kept))?
            }
            (Variable(variable), other) | (other, Variable(variable)) => self.settle(variable, other)?,
            (Int, Ratio) | (Ratio, Int) => Ratio,
            (Int | Ratio, Float) | (Float, Int | Ratio) => Float,
            (Tuple(a), Tuple(b)) if a.len() == b.len() => {
                Tuple(a.iter().zip(b.iter()).map(|(a, b)| self.join(a, b)).collect::<Option<_>>()?)
            }
            (Record(names, a), Record(others, b)) if names == others => {
                Record(names, a.iter().zip(b.iter()).map(|(a, b)| self.join(a, b)).collect::<Option<_>>()?)
            }
            (List(a), List(b)) => Type::list(self.join(&a, &b)?),
            (Set(a), Set(b)) => Type::set(self.join(&a, &b)?),
            (Map(a, x), Map(b, y)) => Type::map(self.join(&a, &b)?, self.join(&x, &y)?),
            (a, b) => Some(a).filter(|a| *a == b)?,
        })
    }

    fn settle(&mut self, variable: usize, ty: Type) -> Option<Type> {
        let suits_braces = matches!(ty, Type::Set(_) | Type::Map(..) | Type::Variable(_));
        let mut size = 0;
        let unfit = self.program.type_contains(&ty, &mut |part| {
            size += 1;
            size > limits::TYPE_SIZE || *part == Type::Variable(variable)
        });
        if unfit || (self.braces.contains(&variable) && !suits_braces) {
            return None;
        }
        self.program.inferred[variable] = Some(ty.clone());
        self.settled.push(variable);
        Some(ty)
    }

    /// Whether two types of the same build agree wherever `agree` looks at their plain parts.
    fn alike(&self, a: &Type, b: &Type, agree: fn(&Type, &Type) -> bool) -> bool {
        match (self.program.resolve(a), self.program.resolve(b)) {
            (Type::Tuple(a), Type::Tuple(b)) | (Type::Record(_, a), Type::Record(_, b)) => {
                a.iter().zip(b.iter()).all(|(a, b)| self.alike(a, b, agree))
            }
            (Type::List(a), Type::List(b)) | (Type::Set(a), Type::Set(b)) => self.alike(a, b, agree),
            (Type::Map(a, x), Type::Map(b, y)) => self.alike(a, b, agree) && self.alike(x, y, agree),
            (Type::Never, _) | (_, Type::Never) => true,
            (a, b) => agree(a, b),
        }
    }

    pub(super) fn accepts(&mut self, target: &Type, source: &Type) -> bool {
        self.attempt(|checker| checker.join(target, source).filter(|both| checker.alike(both, target, Type::eq)))
            .is_some()
    }

    /// For a place whose type is given, so that a float there has been asked for.
    pub(super) fn coerce(&mut self, expr: Expr, target: &Type) -> Outcome<Expr> {
        self.convert(expr, target, Rounding::Asked)
    }

    pub(super) fn convert(&mut self, expr: Expr, target: &Type, rounding: Rounding) -> Outcome<Expr> {
        // To be read as a float is no reason to be one.
        if self.is_unknown(&expr.ty) && *self.program.resolve(target) == Type::Float {
            self.demand(Need::Number, &expr.ty, expr.span);
            return Ok(widen(expr, Type::Float, rounding));
        }
        if !self.accepts(target, &expr.ty) {
            let error = fault(format!("expected {}, but this is {}", self.name_of(target), self.name_of(&expr.ty)))
                .at(expr.span);
            return Err(match (self.program.resolve(target), self.type_of(&expr)) {
                (Type::Int, Type::Ratio) => {
                    error.help("`/` is exact; use `//` to round down, or declare the type as `ratio`")
                }
                (Type::Int, Type::Float) => error.help("use `floor`, `ceil` or `round`"),
                (Type::Int, Type::Bool) => error.help("`int(condition)` is 1 or 0"),
                (Type::Bool, Type::Int) => error.help("compare it, as in `x != 0`"),
                (_, Type::Unit) => error.help(HOW_TO_GIVE_A_VALUE),
                _ => error,
            });
        }
        let same_floats = self.alike(&expr.ty, target, |a, b| (*a == Type::Float) == (*b == Type::Float));
        Ok(if same_floats { expr } else { widen(expr, target.clone(), rounding) })
    }

    /// Brings `exprs` to one type. `what` names them in the error.
    pub(super) fn common(&mut self, exprs: Vec<Expr>, what: &str) -> Outcome<(Vec<Expr>, Type)> {
        self.common_with(exprs, what, Rounding::Unasked)
    }

    pub(super) fn common_with(
        &mut self,
        exprs: Vec<Expr>,
        what: &str,
        rounding: Rounding,
    ) -> Outcome<(Vec<Expr>, Type)> {
        let mut ty = if exprs.is_empty() { self.fresh() } else { Type::Never };
        let has_float = exprs.iter().any(|expr| self.type_of(expr) == Type::Float);
        for expr in &exprs {
            if has_float && self.is_unknown(&expr.ty) {
                continue;
            }
            let Some(both) = self.attempt(|checker| checker.join(&ty, &expr.ty)) else {
                return Err(fault(format!(
                    "{what} must have one type, not {} and {}",
                    self.name_of(&ty),
                    self.name_of(&expr.ty)
                ))
                .at(expr.span));
            };
            ty = both;
        }
        Ok((exprs.into_iter().map(|expr| self.convert(expr, &ty, rounding)).collect::<Outcome<_>>()?, ty))
    }

    /// The type of `expr`, where one that nothing has settled yet is taken to be an `int`, or for `{}` a set.
    pub(super) fn concrete(&mut self, expr: &Expr) -> Type {
        if let Type::Variable(variable) = self.type_of(expr) {
            let guess = if self.braces.contains(&variable) { Type::set(self.fresh()) } else { Type::Int };
            self.settle(variable, guess);
        }
        self.type_of(expr)
    }

    /// The type with a new variable for each `Never` in it.
    ///
    /// Code that reads a `Never` is left out, as it can't be reached. But a list of them is merely empty,
    /// and a variable that holds it can be given another. After an error nothing runs, so they stay.
    pub(super) fn inhabited(&mut self, ty: &Type) -> Type {
        if !self.errors.is_empty() || !self.program.type_contains(ty, &mut |part| *part == Type::Never) {
            return ty.clone();
        }
        match self.program.resolve(ty).clone() {
            Type::Tuple(parts) => Type::Tuple(parts.iter().map(|part| self.inhabited(part)).collect()),
            Type::Record(names, parts) => Type::Record(names, parts.iter().map(|part| self.inhabited(part)).collect()),
            Type::List(item) => Type::list(self.inhabited(&item)),
            Type::Set(item) => Type::set(self.inhabited(&item)),
            Type::Map(key, value) => Type::map(self.inhabited(&key), self.inhabited(&value)),
            _ => self.fresh(),
        }
    }

    pub(super) fn limit_size(&self, expr: Expr) -> Outcome<Expr> {
        let mut size = 0;
        let too_large = self.program.type_contains(&expr.ty, &mut |_| {
            size += 1;
            size > limits::TYPE_SIZE
        });
        if too_large {
            Err(fault(format!("this value's type has more than {} parts", limits::TYPE_SIZE)).help("use a list"))
        } else {
            Ok(expr)
        }
    }
}
