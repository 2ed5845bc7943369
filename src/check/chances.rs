//! In a map of chances a decimal means just what it says, so arithmetic on it there is exact: `1 - 0.98` is `1 / 50`.
//!
//! So is the arithmetic of a `let` that the map names. Any other computed float may have been rounded, which is an error
//! if the model is asked an exact question.

use super::{Checker, apply, node, widen};
use crate::ir::{Expr, Fold, Kind, Role, Rounding, Type};
use crate::value::Op;

/// A `let` with more operations and operands than these, in all that it names, is taken as it was computed.
pub(super) const FORMULA_SIZE: usize = 64;

impl Checker<'_> {
    /// A map that is made elsewhere keeps its floats, and each is read as a decimal when it is rolled.
    pub(super) fn with_exact_chances(&self, map: Expr, key: &Type, chance_type: &Type) -> Expr {
        if !matches!(self.type_of(&map), Type::Map(_, chance) if *self.program.resolve(&chance) == Type::Float) {
            return map;
        }
        let entry = |code: Expr| self.exact_entry(code, chance_type);
        let kind = match map.kind {
            Kind::Apply(Op::Map, entries) if !self.has_float(key) => {
                Kind::Apply(Op::Map, entries.into_iter().map(entry).collect())
            }
            Kind::Gather(Fold::Map, slot, loops) => Kind::Gather(Fold::Map, slot, Box::new(entry(*loops))),
            _ if self.is_written(&map) => return map,
            _ => return widen(map, Type::map(key.clone(), chance_type.clone()), Rounding::Asked),
        };
        node(kind, Type::map(key.clone(), Type::Ratio), map.span)
    }

    fn has_float(&self, ty: &Type) -> bool {
        self.program.type_contains(ty, &mut |part| *part == Type::Float)
    }

    /// Whether all its floats come straight from the text or from a parameter, so that every digit is meant.
    fn is_written(&self, value: &Expr) -> bool {
        let mut waiting = vec![value];
        let mut seen = hashbrown::HashSet::new();
        while let Some(value) = waiting.pop() {
            match &value.kind {
                _ if !self.has_float(&value.ty) || !seen.insert(std::ptr::from_ref(value)) => {}
                Kind::Literal(_) | Kind::Apply(Op::ParseFloat | Op::Floats, _) => {}
                Kind::Apply(Op::Index | Op::Lookup | Op::Part(_) | Op::List | Op::Map | Op::Tuple, operands) => {
                    waiting.extend(operands)
                }
                _ if let Some(definition) = self.definition_of(value) => waiting.push(definition),
                _ => return false,
            }
        }
        true
    }

    /// The code of a `let` that only adds, subtracts, multiplies and divides numbers and other named values.
    fn formula_of(&self, name: &Expr) -> Option<&Expr> {
        let definition = |name: &Expr| match name.kind {
            Kind::Global(id) if self.program.globals[id].role == Role::Parameter => None,
            _ => self.definition_of(name).filter(|_| self.type_of(name) == Type::Float),
        };
        let formula = definition(name)?;
        let mut waiting = vec![formula];
        for _ in 0..FORMULA_SIZE {
            let Some(part) = waiting.pop() else { return Some(formula) };
            match &part.kind {
                Kind::Literal(_) => {}
                Kind::Global(_) | Kind::Constant(_) => waiting.extend(definition(part)),
                Kind::Widen(inner, _) => waiting.push(inner),
                Kind::Apply(Op::Add | Op::Subtract | Op::Multiply | Op::Divide, operands) => waiting.extend(operands),
                _ => return None,
            }
        }
        None
    }

    /// Of an entry, or of the loops that yield one.
    fn exact_entry(&self, code: Expr, chance_type: &Type) -> Expr {
        let kind = match code.kind {
            Kind::Widen(entry, _) => return self.exact_entry(*entry, chance_type),
            Kind::Apply(Op::Tuple, mut parts) => {
                parts[1] = self.exact(std::mem::take(&mut parts[1]), chance_type);
                let ty = Type::tuple(parts.iter().map(|part| part.ty.clone()));
                return apply(Op::Tuple, parts, ty, code.span);
            }
            Kind::Yield(fold, slot, entry) => Kind::Yield(fold, slot, Box::new(self.exact_entry(*entry, chance_type))),
            Kind::For(pattern, mut parts) => {
                parts[1] = self.exact_entry(std::mem::take(&mut parts[1]), chance_type);
                Kind::For(pattern, parts)
            }
            Kind::If(mut parts) => {
                parts[1] = self.exact_entry(std::mem::take(&mut parts[1]), chance_type);
                Kind::If(parts)
            }
            other => other,
        };
        Expr { kind, ..code }
    }

    fn exact(&self, chance: Expr, chance_type: &Type) -> Expr {
        if self.type_of(&chance) != Type::Float {
            return chance;
        }
        let all = |operands: Vec<Expr>| operands.into_iter().map(|operand| self.exact(operand, chance_type)).collect();
        let kind = match chance.kind {
            Kind::Widen(inner, _) => return self.exact(*inner, chance_type),
            Kind::Apply(op @ (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Min | Op::Max), operands) => {
                Kind::Apply(op, all(operands))
            }
            Kind::Apply(Op::Power, operands) if self.type_of(&operands[1]) == Type::Int => {
                Kind::Apply(Op::RatioPower, all(operands))
            }
            Kind::If(parts) => Kind::If(Box::new(parts.map(|part| self.exact(part, chance_type)))),
            kind => {
                let float = node(kind, Type::Float, chance.span);
                if let Some(formula) = self.formula_of(&float) {
                    return self.exact(formula.clone(), chance_type);
                }
                let read =
                    if self.is_written(&float) { float } else { widen(float, chance_type.clone(), Rounding::Asked) };
                Kind::Apply(Op::Decimal, vec![read])
            }
        };
        node(kind, Type::Ratio, chance.span)
    }
}
