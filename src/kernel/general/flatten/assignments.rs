//! Bindings, assignments, and operations that can be done in the place of their first operand.

use super::{Flattener, like};
use crate::ir::{Access, Assignment, Expr, Kind, Pattern, Root, Slot, Type};
use crate::kernel::general::plain::is_plain;
use crate::kernel::general::steps::Step;
use crate::value::Op;

impl Flattener<'_> {
    pub(super) fn bind(&mut self, whole: &Expr, pattern: &Pattern, value: &Expr) {
        match (pattern, &value.kind) {
            (Pattern::Slot(slot), _) => self.statement(value, Some(*slot)),
            (Pattern::Tuple(patterns), Kind::Apply(Op::Tuple, parts))
                if patterns.iter().all(|pattern| matches!(pattern, Pattern::Slot(_))) =>
            {
                for (pattern, part) in patterns.iter().zip(parts) {
                    self.bind(whole, pattern, part);
                }
            }
            (Pattern::Tuple(_), _) => {
                let value = self.plain(value);
                self.steps.push(Step::Unpack(like(whole, Kind::Bind(pattern.clone(), Box::new(value)))));
            }
        }
    }

    /// Does `(a, b) = (b, a)` without making the tuple. Tells whether the lines are such an assignment.
    pub(super) fn assign_together(&mut self, lines: &[Expr]) -> bool {
        let [Expr { kind: Kind::Bind(Pattern::Slot(slot), value), .. }, rest] = lines else { return false };
        let Kind::Apply(Op::Tuple, parts) = &value.kind else { return false };
        if !only_assigns_parts(rest, *slot) {
            return false;
        }
        let slots = parts.iter().map(|part| self.stored(part)).collect();
        self.spread.insert(*slot, slots);
        self.statement(rest, None);
        self.spread.remove(slot);
        true
    }

    pub(super) fn assign(&mut self, whole: &Expr, assignment: &Assignment) {
        let Assignment { root, path, op, value } = assignment;
        if let (Root::Local(slot), [], None, None) = (*root, &path[..], op, assignment.shortening()) {
            return self.statement(value, Some(slot));
        }
        let mut operands = Vec::new();
        for access in path {
            access.each_operand(&mut |operand| operands.push(operand));
        }
        // A key that may be new is kept by its map, so it is made.
        let keys = operands.len() - usize::from(op.is_none() && matches!(path.last(), Some(Access::Key(_))));
        // These two are done without making their value.
        let keeps_shape = assignment.shortening().is_some() || assignment.single_item().is_some();
        if keeps_shape {
            value.each_child(&mut |operand| operands.push(operand));
        } else {
            operands.push(value);
        }
        let mut operands = self.plain_operands(&operands, |place| place < keys).into_iter();
        let mut next = || operands.next().expect("internal error: an assignment has lost an operand");
        let mut access = |access: &Access| match access {
            Access::Index(_) => Access::Index(next()),
            Access::Key(_) => Access::Key(next()),
            Access::Part(place) => Access::Part(*place),
            Access::Slice(_, to) => Access::Slice(next(), to.as_ref().map(|_| next())),
        };
        let path: Vec<Access> = path.iter().map(&mut access).collect();
        let value = match &value.kind {
            Kind::Apply(op, parts) if keeps_shape => {
                like(value, Kind::Apply(*op, parts.iter().map(|_| next()).collect()))
            }
            _ => next(),
        };
        self.push_assignment(whole, Assignment { root: *root, path, op: *op, value });
    }

    /// Its operands are plain by now.
    pub(super) fn push_assignment(&mut self, whole: &Expr, assignment: Assignment) {
        let is_of_text = assignment.shortening().is_some() && *self.program.resolve(&assignment.value.ty) == Type::Str;
        let step = match assignment.root {
            Root::Local(slot) if is_of_text => Step::Make { slot, value: assignment.value },
            _ if matches!(assignment.path.last(), Some(Access::Slice(..))) => {
                Step::Evaluate { into: None, expr: like(whole, Kind::Assign(Box::new(assignment))) }
            }
            _ => Step::Assign(like(whole, Kind::Assign(Box::new(assignment)))),
        };
        self.steps.push(step);
    }

    /// Whether the result is the first operand with a change, and that may have no other use.
    pub(super) fn may_reuse(&self, op: Op, operands: &[Expr]) -> bool {
        let changes = match op {
            Op::Concat | Op::Union | Op::Difference | Op::Merge | Op::Without => true,
            Op::Slice => matches!(self.program.resolve(&operands[0].ty), Type::List(_)),
            _ => false,
        };
        changes && (matches!(operands[0].kind, Kind::Local(_)) || !is_plain(self.program, &operands[0]))
    }

    /// Does `a + b` as `own = a; own += b`, which copies nothing if that is the last use of `a`.
    pub(super) fn reuse(&mut self, whole: &Expr, op: Op, operands: &[Expr], into: Option<Slot>) {
        let later: Vec<&Expr> = operands[1..].iter().collect();
        let first = self.atom_before(&operands[0], &later);
        let slot = self.new_slot();
        let own = like(whole, Kind::Local(slot));
        let (op, value) = match &operands[1].kind {
            _ if op == Op::Slice => {
                (None, like(whole, Kind::Apply(op, std::iter::once(own.clone()).chain(self.atoms(later)).collect())))
            }
            Kind::Apply(maker @ (Op::List | Op::Set), item) if item.len() == 1 => {
                (Some(op), like(&operands[1], Kind::Apply(*maker, self.atoms(item))))
            }
            _ => (Some(op), self.atom(&operands[1])),
        };
        self.steps.push(Step::Let { slot, value: first });
        self.push_assignment(whole, Assignment { root: Root::Local(slot), path: Vec::new(), op, value });
        self.steps.extend(into.map(|slot| Step::Let { slot, value: own }));
    }
}

/// Whether the code is assignments that read the tuple in `slot` only as their values, a part each.
fn only_assigns_parts(code: &Expr, slot: Slot) -> bool {
    let Kind::Block(lines) = &code.kind else { return false };
    let is_whole = |expr: &Expr| matches!(expr.kind, Kind::Local(own) if own == slot);
    lines.iter().all(|line| {
        let Kind::Assign(assignment) = &line.kind else { return false };
        let mut is_in_path = false;
        for access in &assignment.path {
            access.each_operand(&mut |operand| is_in_path |= operand.contains(&mut |inner| is_whole(inner)));
        }
        !is_in_path && matches!(&assignment.value.kind, Kind::Apply(Op::Part(_), whole) if is_whole(&whole[0]))
    })
}
