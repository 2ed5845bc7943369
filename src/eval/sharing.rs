//! Shares the rounds of a comprehension between threads, where each asks questions too small to use them.
//!
//! Rounds are pure, so another evaluator can work one out from a copy of its inputs. Whatever that one can't
//! finish, or would have to report, is done here in its turn. So values, errors and warnings stay as they are.

use super::folds::{accumulate, is_none_yet, start_of};
use super::patterns::bind;
use super::walk::Walk;
use super::{Activity, Evaluator, Flow, Frame, Locals, Rounds, Timings};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::system::Instant;
use crate::ir::{Expr, Fold, Kind, Pattern, Reach, Slot, Type};
use crate::value::{NOTHING, Value};

/// Rounds whose results are held at once.
const MOST_ROUNDS: usize = 1 << 20;

impl Evaluator {
    /// The fold that the body of a comprehension's loop feeds, if the rounds may be folded one by one first.
    fn fed_by(&self, body: &Expr) -> Option<(Fold, Slot)> {
        match &body.kind {
            Kind::If(parts) => self.fed_by(&parts[1]),
            Kind::For(_, parts) => {
                // Sums of floats depend on their order.
                let has_float = &mut |inner: &Expr| *self.program.resolve(&inner.ty) == Type::Float;
                self.fed_by(&parts[1]).filter(|_| !body.contains(has_float))
            }
            Kind::Yield(fold, slot, _) if !matches!(fold, Fold::Any | Fold::All) => Some((*fold, *slot)),
            _ => None,
        }
    }

    /// Times a few rounds of a hot loop, and shares the others if that pays. The walk goes past all that were done.
    #[inline(never)]
    pub(super) fn share_rounds(&self, whole: &Expr, walk: &mut Walk, frame: &mut Frame) -> Flow<()> {
        let (Kind::For(pattern, parts), Activity::None) = (&whole.kind, &frame.activity) else { return Ok(()) };
        let [values, body] = &**parts;
        let (Some(trial), Some((fold, slot))) = (self.host.trial_before_sharing(), self.fed_by(body)) else {
            return Ok(());
        };
        if self.fuel.is_speculating() || !Reach::of_code(&self.program, vec![body]).asks {
            return Ok(());
        }
        let Walk::Course(course) = walk else { return Ok(()) };
        let started = Instant::now();
        let in_questions = self.host.time_in_questions();
        let mut rounds = 0;
        for item in course.by_ref() {
            self.take_round(pattern, item, [values, body], frame)?;
            rounds += 1;
            if started.elapsed() >= trial {
                break;
            }
        }
        let time_in_questions = self.host.time_in_questions() - in_questions;
        let timings = Timings { rounds, time: started.elapsed(), time_in_questions, rounds_left: course.stride.left };
        while course.stride.left > 0 && self.host.is_worth_sharing(&timings) {
            let items: Vec<Value> = course.by_ref().take(MOST_ROUNDS).collect();
            let locals = read_by(body, frame.locals);
            let mut results =
                self.host.share(self, &Rounds { whole, locals, constants: frame.constants, items: &items });
            results.resize(items.len(), None);
            for (item, result) in items.into_iter().zip(results) {
                let Some(result) = result else {
                    self.take_round(pattern, item, [values, body], frame)?;
                    continue;
                };
                let is_listed = matches!(fold, Fold::List | Fold::Set | Fold::Map);
                let parts = if is_listed { result.items() } else { [result].into_iter().collect() };
                for part in parts.iter().filter(|part| !is_none_yet(part)) {
                    accumulate(fold, &mut frame.locals[slot], part.clone()).map_err(|exit| exit.at(body))?;
                }
            }
        }
        Ok(())
    }

    fn take_round(&self, pattern: &Pattern, item: Value, [values, body]: [&Expr; 2], frame: &mut Frame) -> Flow<()> {
        self.watch.check()?;
        bind(pattern, item, frame).map_err(|error| error.at(values.span))?;
        self.eval(body, frame).map(drop).map_err(|exit| exit.at(values))
    }

    /// On another thread: the fold of what one round yields.
    pub fn fold_round(&self, whole: &Expr, locals: &[Value], constants: &[Value], item: Value) -> Outcome<Value> {
        let misplaced = || internal("a shared round is not one of a comprehension");
        let Kind::For(pattern, parts) = &whole.kind else { return Err(misplaced()) };
        let (fold, slot) = self.fed_by(&parts[1]).ok_or_else(misplaced)?;
        let mut locals: Locals = locals.into();
        locals[slot] = start_of(fold);
        let mut frame = Frame::new(&mut locals, constants, Activity::None);
        bind(pattern, item, &mut frame)?;
        self.finish(&parts[1], &mut frame)?;
        Ok(locals.swap_remove(slot))
    }
}

fn read_by(body: &Expr, locals: &[Value]) -> Vec<Value> {
    let mut read = vec![NOTHING; locals.len()];
    body.contains(&mut |inner| {
        if let Kind::Local(slot) = inner.kind {
            read[slot] = locals[slot].clone();
        }
        false
    });
    read
}
