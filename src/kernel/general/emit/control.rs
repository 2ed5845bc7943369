//! Steps in order, with their branches, jumps and folds.

use super::{Emitter, Held};
use crate::base::profile::Spot;
use crate::base::source::Span;
use crate::eval::NONE_YET;
use crate::ir::{Expr, Fold, Kind, Slot};
use crate::kernel::general::anatomy::{FLOAT, PAYLOAD, VALUE_BYTES};
use crate::kernel::general::runtime::{self, Status};
use crate::kernel::general::steps::Step;
use cranelift_codegen::ir::{Block, InstBuilder};

impl Emitter<'_, '_> {
    pub(super) fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            self.step(step);
        }
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Let { slot, value } => self.attempt(
                |this| {
                    let held = this.plain(value);
                    let slot = this.local(*slot);
                    this.put(held, slot);
                },
                |this| this.evaluate_into(value, Some(*slot)),
            ),
            Step::Make { slot, value } => {
                self.attempt(|this| this.make(value, *slot), |this| this.evaluate_into(value, Some(*slot)))
            }
            Step::Move { from, into } if let Some(&counter) = self.counters.get(from) => {
                let into = self.local(*into);
                self.put(Held::Whole(counter), into);
            }
            Step::Move { from, into } => {
                let [from, into] = [from, into].map(|slot| self.local(*slot));
                self.move_value(from, into);
            }
            Step::Release(slot) => {
                let argument = self.local(*slot);
                self.call(runtime::release as *const (), &[argument]);
            }
            Step::Assign(expr) | Step::Unpack(expr) | Step::Extreme(expr) => self.attempt(
                |this| match &expr.kind {
                    Kind::Assign(assignment) => this.assign(assignment),
                    Kind::Bind(pattern, value) => this.unpack(pattern, value),
                    Kind::Yield(fold, slot, item) => this.feed_extreme(*fold, *slot, item),
                    _ => unreachable!("internal error: a step holds another kind of statement"),
                },
                |this| this.evaluate(expr, None),
            ),
            Step::Evaluate { into, expr } => self.evaluate_into(expr, *into),
            Step::Clear(slot) => {
                let slot = self.local(*slot);
                self.clear(slot);
            }
            Step::Call { id, arguments, into, span } => self.call_function(*id, arguments.clone(), *into, span),
            Step::If { condition, then, otherwise } => {
                let [first, second, onward] = [(); 3].map(|()| self.builder.create_block());
                self.branch(condition, first, second);
                for (block, steps) in [(first, then), (second, otherwise)] {
                    self.builder.switch_to_block(block);
                    self.steps(steps);
                    self.builder.ins().jump(onward, &[]);
                }
                self.builder.switch_to_block(onward);
            }
            Step::For(for_loop) if let Some(numbers) = for_loop.few_rounds() => self.unrolled(for_loop, numbers),
            Step::For(for_loop) => self.visit(for_loop.span, |this| this.for_loop(for_loop)),
            Step::While(while_loop) => self.visit(while_loop.span, |this| this.while_loop(while_loop)),
            Step::Gather { fold, slot, steps, into, span } => {
                let end = self.builder.create_block();
                self.folds.push(end);
                self.steps(steps);
                self.folds.pop();
                self.go_on_in(end);
                self.conclude(fold, *slot, *into, span);
            }
            Step::Follow { choice, into, span } => {
                let count = self.constant(self.sources.unit.slots as i64);
                let arguments = [self.context, self.local(0), count, self.address_of(choice), self.local(*into)];
                let status = self.call(runtime::follow as *const (), &arguments);
                self.finished_or_fail_at(status, span);
            }
            Step::Landmark { landmark, slots } => self.landmark(*landmark, *slots),
            Step::Break | Step::Continue | Step::Return | Step::Decide | Step::Drop(_) => {
                self.jump(step);
                let unreached = self.cold_block();
                self.builder.switch_to_block(unreached);
            }
        }
    }

    fn visit(&mut self, span: Span, work: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.spot, Spot::of(span));
        self.tell_spot();
        work(self);
        self.spot = outer;
        self.tell_spot();
    }

    fn jump(&mut self, step: &Step) {
        let target = match (step, self.loops.last(), self.folds.last()) {
            (Step::Break, Some(exits), _) => exits.out,
            (Step::Continue, Some(exits), _) => exits.onward,
            (Step::Decide, _, Some(&end)) => end,
            (Step::Decide, _, None) => return self.end_with(Status::Decided),
            (Step::Drop(span), ..) => {
                self.try_to_skip();
                let arguments = [self.context, self.address_of(span)];
                self.call(runtime::note_drop as *const (), &arguments);
                return self.end_with(Status::Dropped);
            }
            (Step::Return, ..) => return self.end_with(Status::Returned),
            _ => unreachable!("internal error: a jump has nowhere to go"),
        };
        self.builder.ins().jump(target, &[]);
    }

    fn evaluate_into(&mut self, expr: &Expr, into: Option<Slot>) {
        let into = into.map(|slot| self.local(slot));
        self.evaluate(expr, into);
    }

    /// Ends the block with a branch on a plain condition, by the fast path or the slow one.
    pub(super) fn branch(&mut self, condition: &Expr, then: Block, otherwise: Block) {
        let aside = self.cold_block();
        self.slow = Some(aside);
        self.test(condition, then, otherwise);
        self.slow = None;
        self.builder.switch_to_block(aside);
        let room = self.scratch(VALUE_BYTES);
        self.forget(room);
        self.evaluate(condition, Some(room));
        let truth = self.load(room, PAYLOAD);
        self.builder.ins().brif(truth, then, &[], otherwise, &[]);
    }

    fn conclude(&mut self, fold: &Fold, slot: Slot, into: Slot, span: &Span) {
        let [slot, into] = [slot, into].map(|slot| self.local(slot));
        let by_evaluator = |this: &mut Self| {
            let arguments = [this.context, this.address_of(fold), slot, into];
            let status = this.call(runtime::conclude as *const (), &arguments);
            this.finished_or_fail_at(status, span);
        };
        let if_any = |this: &mut Self| {
            let [tag, payload] = [0, PAYLOAD].map(|offset| this.load(slot, offset));
            let other_tag = this.builder.ins().bxor_imm_s(tag, FLOAT);
            let other_payload = this.builder.ins().bxor_imm_s(payload, NONE_YET.to_bits() as i64);
            let has_item = this.builder.ins().bor(other_tag, other_payload);
            this.check(has_item);
            this.move_value(slot, into);
        };
        match fold {
            Fold::Map => by_evaluator(self),
            Fold::Min | Fold::Max => self.attempt(if_any, by_evaluator),
            Fold::List | Fold::Set | Fold::Sum | Fold::Product | Fold::Any | Fold::All => self.move_value(slot, into),
        }
    }
}
