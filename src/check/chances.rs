//! In a map of chances a decimal means just what it says, so arithmetic on it there is exact: `1 - 0.98` is `1 / 50`.

use super::{Checker, apply, node};
use crate::ir::{Expr, Fold, Kind, Type};
use crate::value::Op;

impl Checker<'_> {
    /// A map that is made elsewhere keeps its floats, and each is read as a decimal when it is rolled.
    pub(super) fn with_exact_chances(&self, map: Expr, key: &Type) -> Expr {
        let has_float = |ty: &Type| self.program.type_contains(ty, &mut |part| *part == Type::Float);
        if has_float(key) || !has_float(&map.ty) {
            return map;
        }
        let kind = match map.kind {
            Kind::Apply(Op::Map, entries) => {
                Kind::Apply(Op::Map, entries.into_iter().map(|own| self.exact_entry(own)).collect())
            }
            Kind::Gather(Fold::Map, slot, loops) => Kind::Gather(Fold::Map, slot, Box::new(self.exact_entry(*loops))),
            _ => return map,
        };
        node(kind, Type::map(key.clone(), Type::Ratio), map.span)
    }

    /// Of an entry, or of the loops that yield one.
    fn exact_entry(&self, code: Expr) -> Expr {
        let kind = match code.kind {
            Kind::Widen(entry) => return self.exact_entry(*entry),
            Kind::Apply(Op::Tuple, mut parts) => {
                parts[1] = self.exact(std::mem::take(&mut parts[1]));
                let ty = Type::tuple(parts.iter().map(|part| part.ty.clone()));
                return apply(Op::Tuple, parts, ty, code.span);
            }
            Kind::Yield(fold, slot, entry) => Kind::Yield(fold, slot, Box::new(self.exact_entry(*entry))),
            Kind::For(pattern, mut parts) => {
                parts[1] = self.exact_entry(std::mem::take(&mut parts[1]));
                Kind::For(pattern, parts)
            }
            Kind::If(mut parts) => {
                parts[1] = self.exact_entry(std::mem::take(&mut parts[1]));
                Kind::If(parts)
            }
            other => other,
        };
        Expr { kind, ..code }
    }

    fn exact(&self, chance: Expr) -> Expr {
        if self.type_of(&chance) != Type::Float {
            return chance;
        }
        let all = |operands: Vec<Expr>| operands.into_iter().map(|operand| self.exact(operand)).collect();
        let kind = match chance.kind {
            Kind::Widen(inner) => return self.exact(*inner),
            Kind::Apply(op @ (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Min | Op::Max), operands) => {
                Kind::Apply(op, all(operands))
            }
            Kind::Apply(Op::Power, operands) if self.type_of(&operands[1]) == Type::Int => {
                Kind::Apply(Op::RatioPower, all(operands))
            }
            Kind::If(parts) => Kind::If(Box::new(parts.map(|part| self.exact(part)))),
            kind => Kind::Apply(Op::Decimal, vec![node(kind, Type::Float, chance.span)]),
        };
        node(kind, Type::Ratio, chance.span)
    }
}
