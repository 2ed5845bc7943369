//! Lets go of each collection after its last use, so that whoever else holds it can change it in place.
//!
//! That is what makes `heap = push(heap, item)` as cheap as a change to `heap` itself. The steps are gone
//! through backwards, with the slots that will still be read.

use super::plain::{Sort, sort_of};
use super::steps::{Flattened, For, Step, While};
use crate::eval::Unit;
use crate::ir::{Expr, Kind, Pattern, Program, Root, Slot};
use std::collections::{BTreeMap, BTreeSet};

/// The slots that will be read, each with whether it may hold a collection.
type Live = BTreeMap<Slot, bool>;

/// What is live where each jump leads.
#[derive(Clone, Copy)]
struct Targets<'a> {
    onward: &'a Live,
    out: &'a Live,
    decided: &'a Live,
}

struct Pass<'a> {
    program: &'a Program,
    arguments: usize,
    /// The arguments that share something with another variable. There is no gain in letting go of the others.
    copied: BTreeSet<Slot>,
    at_end: Live,
}

pub fn let_go_early(program: &Program, unit: Unit, flattened: &mut Flattened) {
    let mut pass = Pass { program, arguments: 0, copied: BTreeSet::new(), at_end: [(flattened.result, false)].into() };
    match unit {
        Unit::Function(_) => pass.arguments = flattened.inputs,
        Unit::Body(_) => {}
        // The evaluator goes on with all the variables but the loop's own.
        Unit::Loop(whole) => {
            pass.at_end.extend((0..flattened.inputs).map(|slot| (slot, true)));
            whole.contains(&mut |inner| {
                match &inner.kind {
                    Kind::Bind(pattern, _) | Kind::For(pattern, _) => forget(pattern, &mut pass.at_end),
                    Kind::Choose(choice) => forget(&choice.pattern, &mut pass.at_end),
                    Kind::Gather(_, slot, _) => _ = pass.at_end.remove(slot),
                    _ => {}
                }
                false
            });
        }
    }
    pass.find_copies(&flattened.steps);
    let at_end = &pass.at_end;
    pass.rewrite(&mut flattened.steps, at_end, Targets { onward: at_end, out: at_end, decided: at_end });
}

fn forget(pattern: &Pattern, live: &mut Live) {
    pattern.slots().iter().for_each(|slot| _ = live.remove(slot));
}

fn joined(mut live: Live, more: &Live) -> Live {
    more.iter().for_each(|(slot, is_owning)| *live.entry(*slot).or_default() |= is_owning);
    live
}

impl Pass<'_> {
    fn is_owning(&self, expr: &Expr) -> bool {
        sort_of(self.program, expr) == Sort::Other
    }

    fn find_copies(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Let { value, .. } | Step::Make { value, .. } | Step::Unpack(value) if self.is_owning(value) => {
                    self.copied.extend(self.read_by(value).into_keys())
                }
                Step::If { then, otherwise, .. } => [then, otherwise].iter().for_each(|arm| self.find_copies(arm)),
                Step::Gather { steps, .. } => self.find_copies(steps),
                Step::For(for_loop) => self.find_copies(&for_loop.body),
                Step::While(while_loop) => self.find_copies(&while_loop.body),
                _ => {}
            }
        }
    }

    fn read_by(&self, expr: &Expr) -> Live {
        let mut live = Live::new();
        expr.contains(&mut |inner| {
            let (slot, is_owning) = match &inner.kind {
                Kind::Local(slot) => (*slot, self.is_owning(inner)),
                Kind::Assign(assignment) if let Root::Local(slot) = assignment.root => {
                    (slot, !assignment.path.is_empty() || self.is_owning(&assignment.value))
                }
                Kind::Yield(_, slot, _) => (*slot, false),
                _ => return false,
            };
            *live.entry(slot).or_default() |= is_owning;
            false
        });
        live
    }

    /// The slots that a step without jumps gives new values.
    fn written_by(&self, step: &Step) -> Live {
        match step {
            Step::Let { slot, value } | Step::Make { slot, value } => [(*slot, self.is_owning(value))].into(),
            Step::Evaluate { into: Some(slot), .. } | Step::Call { into: slot, .. } => [(*slot, true)].into(),
            Step::Unpack(Expr { kind: Kind::Bind(pattern, _), .. }) => {
                pattern.slots().into_iter().map(|slot| (slot, true)).collect()
            }
            Step::Follow { choice, into, .. } => {
                choice.pattern.slots().into_iter().map(|slot| (slot, true)).chain([(*into, false)]).collect()
            }
            _ => Live::new(),
        }
    }

    /// What is live before the steps.
    fn before_all(&self, steps: &[Step], after: &Live, targets: Targets) -> Live {
        steps.iter().rfold(after.clone(), |after, step| self.before(step, after, targets))
    }

    fn before(&self, step: &Step, mut after: Live, targets: Targets) -> Live {
        self.written_by(step).keys().for_each(|slot| _ = after.remove(slot));
        match step {
            Step::Let { value: expr, .. } | Step::Make { value: expr, .. } | Step::Evaluate { expr, .. } => {
                joined(after, &self.read_by(expr))
            }
            Step::Assign(expr) | Step::Unpack(expr) | Step::Extreme(expr) => joined(after, &self.read_by(expr)),
            // The callee leaves nothing in their slots.
            Step::Call { arguments, .. } => joined(after, &arguments.clone().map(|slot| (slot, false)).collect()),
            Step::If { condition, then, otherwise } => [then, otherwise]
                .iter()
                .fold(self.read_by(condition), |live, arm| joined(live, &self.before_all(arm, &after, targets))),
            Step::For(for_loop) => match for_loop.whole.as_ref().map(|whole| &whole.kind) {
                Some(Kind::For(_, parts)) => {
                    joined(self.between_rounds(for_loop, &after, targets), &self.read_by(&parts[0]))
                }
                _ => self.between_rounds(for_loop, &after, targets),
            },
            Step::While(while_loop) => {
                let While { prelude, condition, body, .. } = &**while_loop;
                let inside = self.before_all(body, &after, Targets { onward: &after, out: &after, ..targets });
                self.before_all(prelude, &joined(joined(inside, &after), &self.read_by(condition)), targets)
            }
            Step::Gather { slot, steps, into, .. } => {
                after.remove(into);
                after.insert(*slot, false);
                self.before_all(steps, &after, Targets { decided: &after, ..targets })
            }
            Step::Follow { .. } | Step::Landmark { .. } => after,
            Step::Break => targets.out.clone(),
            Step::Continue => targets.onward.clone(),
            Step::Decide => targets.decided.clone(),
            Step::Return | Step::Drop(_) => self.at_end.clone(),
            Step::Move { .. } | Step::Clear(_) | Step::Release(_) => {
                unreachable!("internal error: steps are gone through twice")
            }
        }
    }

    /// One pass through the body finds all that a round reads before it writes it.
    fn between_rounds(&self, for_loop: &For, after: &Live, targets: Targets) -> Live {
        let mut inside = self.before_all(&for_loop.body, after, Targets { onward: after, out: after, ..targets });
        inside.remove(&for_loop.item);
        joined(inside, after)
    }

    /// Steps that let go of what is `held`, unless it is `live`.
    fn letting_go(&self, held: &Live, live: &Live) -> Vec<Step> {
        let dead = held.iter().filter(|&(slot, &is_owning)| is_owning && !live.contains_key(slot));
        let step = |(&slot, _)| match slot < self.arguments {
            true => self.copied.contains(&slot).then_some(Step::Release(slot)),
            false => Some(Step::Clear(slot)),
        };
        dead.filter_map(step).collect()
    }

    /// Adds the steps that let go, and gives what is live before them all.
    fn rewrite(&self, steps: &mut Vec<Step>, after: &Live, targets: Targets) -> Live {
        let mut after = after.clone();
        let mut backwards = Vec::new();
        while let Some(mut step) = steps.pop() {
            let before = self.before(&step, after.clone(), targets);
            let held = self.rewrite_within(&mut step, &before, &after, targets);
            let mut endings = self.letting_go(&held, &after);
            if let Step::Let { slot: into, value: Expr { kind: Kind::Local(from), .. } } = step
                && from != into
                && let Some(place) = endings.iter().position(|step| matches!(step, Step::Clear(slot) if *slot == from))
            {
                endings.remove(place);
                step = Step::Move { from, into };
            }
            backwards.extend(endings.into_iter().chain([step]));
            after = before;
        }
        steps.extend(backwards.into_iter().rev());
        after
    }

    /// Rewrites the steps within one, and gives the slots that may hold something just after it.
    fn rewrite_within(&self, step: &mut Step, before: &Live, after: &Live, targets: Targets) -> Live {
        match step {
            Step::If { then, otherwise, .. } => {
                for arm in [then, otherwise] {
                    let live = self.rewrite(arm, after, targets);
                    arm.splice(0..0, self.letting_go(before, &live));
                }
                Live::new()
            }
            Step::For(for_loop) => {
                let onward = self.between_rounds(for_loop, after, targets);
                self.rewrite(&mut for_loop.body, &onward, Targets { onward: &onward, out: after, ..targets });
                joined(for_loop.items.map(|slot| (slot, true)).into_iter().collect(), before)
            }
            Step::While(while_loop) => {
                let While { prelude, condition, body, .. } = &mut **while_loop;
                let inside = self.rewrite(body, before, Targets { onward: before, out: after, ..targets });
                let tested = joined(joined(self.read_by(condition), after), &inside);
                body.splice(0..0, self.letting_go(&tested, &inside));
                self.rewrite(prelude, &tested, targets);
                tested
            }
            Step::Gather { slot, steps, into, .. } => {
                let mut gathered = after.clone();
                gathered.remove(into);
                gathered.insert(*slot, false);
                self.rewrite(steps, &gathered, Targets { decided: &gathered, ..targets });
                Live::new()
            }
            Step::Break | Step::Continue | Step::Decide | Step::Return | Step::Drop(_) => Live::new(),
            _ => joined(self.written_by(step), before),
        }
    }
}
