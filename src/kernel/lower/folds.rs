//! Comprehensions, and `sum`, `min`, `any` and the like.

use super::{Lowering, TargetKind};
use crate::ir::{Expr, Fold, Kind, Pattern, Slot};
use crate::kernel::build::Range;
use crate::kernel::form::{ONE, Operand, ZERO};
use crate::kernel::symbols::{Flow, List, NO_COMMON_FORM, Symbol, UNIT};
use crate::value::{NOTHING, Op, Value};

/// What `min` or `max` holds before its first item. A result equal to it is left to the evaluator.
fn none_yet(fold: Fold) -> Operand {
    if fold == Fold::Min { i64::MAX } else { i64::MIN }.into()
}

impl Lowering<'_> {
    pub(super) fn gather(&mut self, expr: &Expr, fold: Fold, slot: Slot, loops: &Expr) -> Flow<Symbol> {
        if let Some(locals) = self.known_inputs(expr) {
            let evaluator = self.calc.evaluator;
            let constants = self.constants();
            return self.calc.settled(|| evaluator.run_with(expr, locals.into_iter(), constants));
        }
        if let Some(result) = self.fold_by_tables(fold, loops)? {
            return Ok(result);
        }
        let variable = self.nesting.base + slot;
        let of_numbers = self.range_of(&expr.ty).is_some();
        self.path.variables[variable] = match fold {
            Fold::Sum | Fold::Any => ZERO.into(),
            Fold::Product | Fold::All => ONE.into(),
            Fold::Min | Fold::Max if of_numbers => none_yet(fold).into(),
            Fold::List | Fold::Min | Fold::Max => Symbol::List(List::of(Vec::new())),
            Fold::Set => Symbol::Known(Value::set([])),
            Fold::Map => return self.calc.unsupported("it builds a map"),
        };
        self.fed.insert(variable, Range::below(0));
        self.with_target(TargetKind::Decided, |this| this.expr(loops))?;
        let result = std::mem::replace(&mut self.path.variables[variable], Symbol::Unset);
        match fold {
            _ if matches!(result, Symbol::Unusable) => self.calc.unsupported(NO_COMMON_FORM),
            Fold::Min | Fold::Max if of_numbers => {
                let best = self.calc.number(&result)?;
                let found = self.calc.code.not_equal(best, none_yet(fold));
                self.calc.insist(found).map(|()| self.calc.code.assume(best, self.fed[&variable]).into())
            }
            Fold::Min | Fold::Max => self.calc.operation(Op::Last, &[result]),
            _ => Ok(result),
        }
    }

    /// A sum or a set of what is known for each member of a set in a variable needs no loop.
    fn fold_by_tables(&mut self, fold: Fold, loops: &Expr) -> Flow<Option<Symbol>> {
        let (Fold::Sum | Fold::Set, Kind::For(pattern @ Pattern::Slot(_), parts)) = (fold, &loops.kind) else {
            return Ok(None);
        };
        let [values, Expr { kind: Kind::Yield(_, _, item), .. }] = &**parts else { return Ok(None) };
        if !matches!(values.kind, Kind::Field(_) | Kind::Local(_)) {
            return Ok(None);
        }
        let Symbol::Set(set) = self.expr(values)? else { return Ok(None) };
        let evaluator = self.calc.evaluator;
        let constants = self.constants();
        let mut weights = Vec::new();
        for member in set.window.low..=set.window.high {
            self.bind(pattern, Symbol::Known(Value::Int(member)))?;
            let locals = self.known_inputs(item);
            self.unbind(pattern);
            let work_out =
                |locals: Vec<Value>| self.calc.tried(|| evaluator.run_with(item, locals.into_iter(), constants));
            let Some(Ok(weight)) = locals.and_then(work_out).and_then(|weight| weight.small()).map(i32::try_from)
            else {
                return Ok(None);
            };
            weights.push(weight.into());
        }
        Ok(if fold == Fold::Sum { self.calc.weight(&set, &weights) } else { self.calc.image(&set, &weights) })
    }

    /// The frame for the evaluator, if `expr` needs nothing that varies and has no effect.
    pub(super) fn known_inputs(&self, expr: &Expr) -> Option<Vec<Value>> {
        let mut locals = vec![NOTHING; self.path.variables.len() - self.nesting.base];
        let varies = expr.contains(&mut |inner| match &inner.kind {
            Kind::Local(slot) => match &self.path.variables[self.nesting.base + slot] {
                Symbol::Unset => false,
                symbol => symbol.known().map(|value| locals[*slot] = value).is_none(),
            },
            Kind::Call(id, _) => self.calc.evaluator.program.functions[*id].effects != Default::default(),
            Kind::Field(_)
            | Kind::Mover
            | Kind::Stuck
            | Kind::Assign(_)
            | Kind::Return(_)
            | Kind::Break
            | Kind::Continue => true,
            Kind::Choose(_) | Kind::Require(_) | Kind::Score(_) | Kind::Mark(_) => true,
            _ => false,
        });
        (!varies).then_some(locals)
    }

    pub(super) fn feed(&mut self, fold: Fold, slot: Slot, item: &Expr) -> Flow<()> {
        let variable = self.nesting.base + slot;
        let so_far = self.path.variables[variable].clone();
        if matches!(fold, Fold::Any | Fold::All) {
            return self.decide(fold == Fold::Any, variable, item);
        }
        // The only map that gets this far is one of chances.
        let item = if fold == Fold::Map { self.outcome(item)? } else { self.expr(item)? };
        let extreme = if fold == Fold::Min { Op::Min } else { Op::Max };
        let alone = |item: Symbol| Symbol::List(List::of(vec![item]));
        self.path.variables[variable] = match fold {
            Fold::Sum => self.calc.operation(Op::Add, &[so_far, item])?,
            Fold::Product => self.calc.operation(Op::Multiply, &[so_far, item])?,
            Fold::List | Fold::Map => self.calc.list_operation(Op::Concat, &[so_far, alone(item)])?,
            Fold::Set => self.calc.with_member(&so_far, &item, ONE)?,
            // An item too large for a register must not lose to the stand-in for none.
            _ if so_far.is_number() => {
                let item = self.calc.number(&item)?;
                self.fed.entry(variable).and_modify(|range| *range = range.hull(self.calc.code.range(item)));
                self.calc.operation(extreme, &[so_far, item.into()])?
            }
            _ => match self.calc.as_list(&so_far)? {
                List { items, length } if !items.is_empty() => {
                    let better = self.calc.operation(extreme, &[items[0].clone(), item.clone()])?;
                    let is_first = self.calc.code.equal(length, ZERO);
                    alone(self.calc.select(is_first, &item, &better)?)
                }
                _ => alone(item),
            },
        };
        Ok(())
    }

    /// An unrolled `any` or `all` goes on to the end, so that its tests can join into masks.
    fn decide(&mut self, decisive: bool, variable: usize, item: &Expr) -> Flow<()> {
        let decided = Operand::from(i64::from(decisive));
        let so_far = self.calc.number(&self.path.variables[variable])?;
        let result = if decisive {
            self.branch(so_far, |_| Ok(ONE.into()), |this| this.expr(item))?
        } else {
            self.branch(so_far, |this| this.expr(item), |_| Ok(ZERO.into()))?
        };
        let truth = self.calc.number(&result)?;
        self.path.variables[variable] = result;
        let in_real_loop = self
            .targets
            .iter()
            .rfind(|target| target.kind == TargetKind::Decided)
            .is_some_and(|target| target.loop_depth < self.nesting.loop_depth);
        if truth == decided || in_real_loop {
            let is_decided = self.calc.code.equal(truth, decided);
            let stop = |this: &mut Self| {
                this.path.variables[variable] = decided.into();
                this.jump(TargetKind::Decided, UNIT)
            };
            self.branch(is_decided, stop, |_| Ok(UNIT))?;
            self.path.variables[variable] = Operand::from(i64::from(!decisive)).into();
        }
        Ok(())
    }
}
