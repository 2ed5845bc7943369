//! Assignments: what may be changed, and the path to it.

use super::statements::ACTS;
use super::{Checker, Entity, apply, node};
use crate::base::diagnostic::{Outcome, fault, internal, slip};
use crate::base::source::Span;
use crate::ir::{Access, Assignment, Effects, Expr, Kind, Pattern, Root, Type};
use crate::syntax::tree::{self, Operator};
use crate::value::Op;

impl<'a> Checker<'a> {
    pub(super) fn assignment(
        &mut self,
        target: &'a tree::Expr,
        operator: Option<Operator>,
        value: Expr,
        span: Span,
    ) -> Outcome<Expr> {
        if let (tree::Kind::Tuple(targets), None) = (&target.kind, operator) {
            self.refuse_repeated_targets(targets)?;
            return self.with_value(value, |checker, whole| {
                checker.parts_of(&whole.ty, targets.len())?;
                let each = targets.iter().enumerate().map(|(place, target)| {
                    let part = checker.part(whole.clone(), place, whole.span)?;
                    checker.assignment(target, None, part, span)
                });
                Ok(node(Kind::Block(each.collect::<Outcome<_>>()?), Type::Unit, span))
            });
        }
        let (root, path, ty) = self.place(target)?;
        let tally = matches!(root, Root::Field(id) if self.program.models[self.own_model()?].fields[id].tally);
        let (op, value) = match operator {
            _ if *self.program.resolve(&ty) == Type::Never || self.type_of(&value) == Type::Never => {
                return Ok(node(Kind::Block(vec![value]), Type::Never, span));
            }
            Some(Operator::Plus) if tally && *self.program.resolve(&ty) == Type::Int => {
                let amount = self.coerce(value, &Type::Int)?;
                (Some(Op::Add), apply(Op::TallyAmount, [amount], Type::Int, span))
            }
            _ if tally => {
                return Err(fault("a tally can only be added to, one counter at a time")
                    .help("write `+=`, or make it a `state` field"));
            }
            None => in_place(root, &path, self.coerce(value, &ty)?),
            Some(_) if matches!(path.last(), Some(Access::Slice(..))) => {
                return Err(fault("a slice can only be replaced, with `=`"));
            }
            Some(operator @ (Operator::Plus | Operator::Minus))
                if matches!(self.program.resolve(&ty), Type::Tuple(_)) =>
            {
                return self.update_of_parts((root, path), node(Kind::Nothing, ty, target.span), operator, value, span);
            }
            Some(operator) => self.update(node(Kind::Nothing, ty, target.span), operator, value, span)?,
        };
        Ok(node(Kind::Assign(Box::new(Assignment { root, path, op, value })), Type::Unit, span))
    }

    /// The operation of `+=` or its like, and its second operand. `target` has only a type and a span.
    fn update(&mut self, target: Expr, operator: Operator, value: Expr, span: Span) -> Outcome<(Option<Op>, Expr)> {
        let ty = target.ty.clone();
        if self.is_unknown(&ty) && self.type_of(&value) == Type::Float {
            self.join(&ty, &Type::Float);
        }
        let mut result = self.binary(operator, target, value, span)?;
        if let (Kind::Apply(op @ Op::FloorDivide, _), Type::Float) = (&mut result.kind, self.program.resolve(&ty)) {
            (*op, result.ty) = (Op::FloatQuotient, Type::Float);
        }
        match self.coerce(result, &ty)?.kind {
            Kind::Apply(op, mut operands) if matches!(operands[0].kind, Kind::Nothing) => {
                Ok((Some(op), operands.swap_remove(1)))
            }
            _ => Err(internal("an assignment takes more than one operation")),
        }
    }

    /// `+=` or `-=` on a tuple changes each of its parts. The indices on the way to it are worked out once.
    fn update_of_parts(
        &mut self,
        (root, mut path): (Root, Vec<Access>),
        target: Expr,
        operator: Operator,
        mut value: Expr,
        span: Span,
    ) -> Outcome<Expr> {
        if self.is_unknown(&value.ty) {
            self.join(&target.ty, &value.ty);
        }
        let count = self.count_of_summands(operator, &target.ty, &value.ty)?;
        let indices = path.iter_mut().filter_map(|access| match access {
            Access::Index(index) | Access::Key(index) => Some(index),
            _ => None,
        });
        let mut lines = Vec::new();
        for operand in indices.chain([&mut value]) {
            let slot = self.context.new_slot();
            let kept = std::mem::replace(operand, node(Kind::Local(slot), operand.ty.clone(), operand.span));
            lines.push(node(Kind::Bind(Pattern::Slot(slot), Box::new(kept)), Type::Unit, span));
        }
        for place in 0..count {
            let own = node(Kind::Nothing, self.part(target.clone(), place, span)?.ty, target.span);
            let amount = self.part(value.clone(), place, value.span)?;
            let (op, value) = self.update(own, operator, amount, span)?;
            let path = path.iter().cloned().chain([Access::Part(place)]).collect();
            lines.push(node(Kind::Assign(Box::new(Assignment { root, path, op, value })), Type::Unit, span));
        }
        Ok(node(Kind::Block(lines), Type::Unit, span))
    }

    fn refuse_repeated_targets(&self, targets: &[tree::Expr]) -> Outcome<()> {
        let mut seen = hashbrown::HashSet::new();
        let text = |target: &tree::Expr| self.program.sources.text(target.span);
        match targets.iter().find(|target| is_fixed(target) && !seen.insert(text(target))) {
            Some(again) => Err(slip(format!("`{}` is assigned twice", text(again))).at(again.span)),
            None => Ok(()),
        }
    }

    fn place(&mut self, target: &'a tree::Expr) -> Outcome<(Root, Vec<Access>, Type)> {
        let span = target.span;
        let whole = match &target.kind {
            tree::Kind::Name(name) => {
                self.note_name(name, span);
                return self.root(name).map(|(root, ty)| (root, Vec::new(), ty)).map_err(|error| error.at(span));
            }
            tree::Kind::Index(whole, _) | tree::Kind::Slice { whole, .. } | tree::Kind::Member(whole, _) => whole,
            _ => return Err(fault("this can't be assigned to").at(span).help("write `==` to compare")),
        };
        let (root, mut path, ty) = self.place(whole)?;
        let whole = node(Kind::Nothing, ty, whole.span);
        let inner = match (&target.kind, self.type_of(&whole)) {
            (_, Type::Never) => return Ok((root, path, Type::Never)),
            (_, Type::Str) => {
                return Err(fault("a string can't be changed in place")
                    .at(span)
                    .help("build a new one, or keep a list"));
            }
            _ if matches!(path.last(), Some(Access::Slice(..))) => {
                return Err(fault("part of a slice can't be assigned to").at(span));
            }
            (tree::Kind::Slice { from, to, inclusive, .. }, Type::List(_)) => {
                let (from, to) = self.slice_bounds(from.as_deref(), to.as_deref(), *inclusive, span);
                path.push(Access::Slice(from, to));
                return Ok((root, path, whole.ty));
            }
            (tree::Kind::Index(_, index), _) => {
                let index = self.value(index);
                self.index(whole, index, span)?
            }
            (tree::Kind::Member(..), Type::Of(..)) => {
                return Err(fault("a part of a state or of an answer can't be changed").at(span));
            }
            (tree::Kind::Member(_, name), _) => self.member_of(whole, name, span)?,
            _ => whole,
        };
        path.push(match inner.kind {
            Kind::Apply(Op::Index, mut operands) => Access::Index(operands.swap_remove(1)),
            Kind::Apply(Op::Lookup, mut operands) => Access::Key(operands.swap_remove(1)),
            Kind::Apply(Op::Part(place), _) => Access::Part(place),
            _ if inner.ty == Type::Never => Access::Index(node(inner.kind, Type::Never, span)),
            _ => return Err(fault("this can't be assigned to").at(span)),
        });
        Ok((root, path, inner.ty))
    }

    fn root(&mut self, name: &str) -> Outcome<(Root, Type)> {
        match (self.context.local(name), self.entity(name)) {
            (Some(local), _) if !local.mutable => {
                Err(fault(format!("`{name}` can't change")).help(format!("declare it with `var {name} = ...`")))
            }
            (Some(local), _) if local.slot < self.context.permitted.first_assignable => Err(fault(format!(
                "`{name}` can't be changed from inside {}",
                self.context.permitted.sealed_by.unwrap_or("a step")
            ))),
            (Some(local), _) => Ok((Root::Local(local.slot), local.ty.clone())),
            (None, Some(Entity::Field(_))) if self.is_among_rules() => {
                Err(fault(format!("the unknown `{name}` can't change"))
                    .help(format!("say what it must be: `require {name} == ...`")))
            }
            (None, Some(Entity::Field(id))) => {
                self.perform(Effects { reads_fields: true, ..ACTS }, &format!("a change to `{name}`"))?;
                Ok((Root::Field(id), self.program.models[self.own_model()?].fields[id].ty.clone()))
            }
            (None, Some(_)) => {
                Err(fault(format!("`{name}` can't change")).help("only fields and variables declared with `var` can"))
            }
            (None, None) => {
                let error = self.unknown_name(name);
                Err(if error.help.is_some() {
                    error
                } else {
                    error.help(format!("declare it with `var {name} = ...`"))
                })
            }
        }
    }
}

/// Whether the target is a name, or a part of one that is written out.
fn is_fixed(target: &tree::Expr) -> bool {
    match &target.kind {
        tree::Kind::Member(whole, _) => is_fixed(whole),
        tree::Kind::Index(whole, index) => {
            is_fixed(whole) && matches!(index.kind, tree::Kind::Int(_) | tree::Kind::Name(_))
        }
        kind => matches!(kind, tree::Kind::Name(_)),
    }
}

/// Makes `items = items + more` into `items += more`, which doesn't copy them.
fn in_place(root: Root, path: &[Access], mut value: Expr) -> (Option<Op>, Expr) {
    if let (Root::Local(slot), []) = (root, path)
        && let Kind::Apply(op @ (Op::Concat | Op::Union | Op::Difference | Op::Merge | Op::Without), operands) =
            &mut value.kind
        && matches!(operands[0].kind, Kind::Local(own) if own == slot)
        && !operands[1].assigns()
    {
        return (Some(*op), operands.swap_remove(1));
    }
    (None, value)
}
