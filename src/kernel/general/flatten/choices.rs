//! Choices and requirements, and the landmarks that spare a branch the work before its last choice.

use super::{Flattener, like};
use crate::ir::{Choice, Expr, FunctionId, Kind, Slot, Type};
use crate::kernel::general::steps::Step;
use crate::value::Op;

impl Flattener<'_> {
    /// The values are worked out only by the first branch to come here.
    pub(super) fn choice(&mut self, whole: &Expr, choice: &Choice) -> Step {
        self.leave_landmark();
        let is_followed = self.new_slot();
        self.steps.push(Step::Follow { choice: choice.clone(), into: is_followed, span: whole.span });
        let fork = self.nested(|this| {
            let values = match choice.values.kind {
                Kind::Apply(Op::Range, _) => this.with_atoms(&choice.values),
                _ => this.atom(&choice.values),
            };
            let choice = Box::new(Choice { values, ..choice.clone() });
            this.steps.push(Step::Evaluate { into: None, expr: like(whole, Kind::Choose(choice)) });
        });
        let condition = Expr { kind: Kind::Local(is_followed), span: whole.span, ty: Type::Bool };
        Step::If { condition, then: Vec::new(), otherwise: fork }
    }

    pub(super) fn requirement(&mut self, whole: &Expr, condition: &Expr) -> Step {
        Step::If { condition: self.plain(condition), then: Vec::new(), otherwise: vec![Step::Drop(whole.span)] }
    }

    /// A loop keeps its place in registers, so a branch that differs within it starts before it.
    pub(super) fn outermost_loop(&mut self, whole: &Expr, into: Option<Slot>) {
        let forks = whole.contains(&mut |inner| match inner.kind {
            Kind::Choose(_) => true,
            Kind::Call(id, _) => self.may_fork(id),
            _ => false,
        });
        if forks {
            self.leave_landmark();
        }
        let latest = self.landmark.take();
        self.statement(whole, into);
        self.landmark = latest;
    }

    pub(super) fn may_fork(&self, id: FunctionId) -> bool {
        let effects = self.program.functions[id].effects;
        effects.chooses || effects.rolls
    }

    pub(super) fn leave_landmark(&mut self) {
        if let Some(landmark) = &mut self.landmark {
            landmark.0 += 1;
            self.steps.push(Step::Landmark { landmark: *landmark, slots: self.first_free });
        }
    }
}
