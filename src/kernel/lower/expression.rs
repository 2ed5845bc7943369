//! Expressions, variables and assignment.

use super::state::FIRST_FIELD;
use super::{Lowering, TargetKind};
use crate::base::diagnostic::Outcome;
use crate::ir::{Access, Assignment, Expr, Kind, Pattern, Root};
use crate::kernel::form::{ONE, Operand, ZERO};
use crate::kernel::symbols::{Dress, Flow, NO_COMMON_FORM, Stop, Symbol, UNIT};
use crate::value::{Op, Value};
use std::rc::Rc;

/// An [`Access`] with its operands lowered.
enum Reached {
    Index(Symbol),
    Key(Symbol),
    Part(usize),
    Slice(Symbol, Option<Symbol>),
}

impl Lowering<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Flow<Symbol> {
        let outer = self.calc.span;
        if expr.span != Default::default() {
            self.calc.span = expr.span;
        }
        let is_runtime_call = self.runtime_call_sites.contains(&std::ptr::from_ref(expr));
        let lowered = if is_runtime_call { self.runtime_call(expr) } else { self.lower(expr) };
        match lowered {
            Err(Stop::Unsupported(_)) => self.propose_runtime_call(expr),
            _ => self.proposed_runtime_call = None,
        }
        let symbol = lowered?;
        self.calc.span = outer;
        Ok(symbol)
    }

    pub(super) fn integer(&mut self, expr: &Expr) -> Flow<Operand> {
        let symbol = self.expr(expr)?;
        self.calc.number(&symbol)
    }

    pub(super) fn all(&mut self, exprs: &[Expr]) -> Flow<Vec<Symbol>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn lower(&mut self, expr: &Expr) -> Flow<Symbol> {
        let evaluator = self.calc.evaluator;
        match &expr.kind {
            Kind::Nothing => Ok(UNIT),
            Kind::Literal(value) => Ok(Symbol::Known(value.clone())),
            Kind::Empty => Ok(Symbol::Known(evaluator.empty(&expr.ty))),
            Kind::Global(id) => self.calc.settled(|| evaluator.global(*id)),
            Kind::Constant(place) => Ok(Symbol::Known(self.constants()[*place].clone())),
            Kind::Local(slot) => self.read(self.nesting.base + slot),
            Kind::Field(field) => self.read(FIRST_FIELD + field),
            Kind::Stuck => self.is_stuck(),
            Kind::Mover => self.mover(),
            Kind::Apply(Op::Combinations, operands) if let Kind::Apply(Op::ToList, whole) = &operands[0].kind => {
                self.combinations(&whole[0], &operands[1])
            }
            Kind::Apply(op, operands) => self.all(operands).and_then(|operands| self.calc.operation(*op, &operands)),
            Kind::Show(inner) => self
                .expr(inner)
                .and_then(|value| self.calc.tabulate(None, &[value], &|values| evaluator.show(&inner.ty, &values[0]))),
            Kind::Widen(inner, rounding) => self.expr(inner).and_then(|value| {
                self.calc.tabulate(None, &[value], &|values| evaluator.widen(&values[0], &expr.ty, *rounding))
            }),
            Kind::And(both) => self
                .integer(&both[0])
                .and_then(|first| self.branch(first, |this| this.expr(&both[1]), |_| Ok(ZERO.into()))),
            Kind::Or(both) => self
                .integer(&both[0])
                .and_then(|first| self.branch(first, |_| Ok(ONE.into()), |this| this.expr(&both[1]))),
            Kind::If(parts) => self
                .integer(&parts[0])
                .and_then(|test| self.branch(test, |this| this.expr(&parts[1]), |this| this.expr(&parts[2]))),
            Kind::Block(lines) => self.block(lines),
            Kind::Bind(pattern, value) => self.expr(value).and_then(|value| self.bind(pattern, value)).map(|()| UNIT),
            Kind::Assign(assignment) => self.assign(assignment).map(|()| UNIT),
            Kind::For(pattern, parts) => self.for_loop(pattern, &parts[0], &parts[1]),
            Kind::While(parts) => self.while_loop(&parts[0], &parts[1]),
            Kind::Break => self.jump(TargetKind::Break, UNIT),
            Kind::Continue => self.jump(TargetKind::Continue, UNIT),
            Kind::Return(value) => self.expr(value).and_then(|value| self.leave(value)),
            Kind::Gather(fold, slot, loops) => self.gather(expr, *fold, *slot, loops),
            Kind::Yield(fold, slot, item) => self.feed(*fold, *slot, item).map(|()| UNIT),
            Kind::Call(id, arguments) => self.all(arguments).and_then(|arguments| self.call(*id, arguments)),
            Kind::Refuse(_) => self.calc.give_up(),
            Kind::Choose(choice) => self.choose(choice).map(|()| UNIT),
            Kind::Require(condition) => {
                self.integer(condition).and_then(|condition| self.require(condition)).map(|()| UNIT)
            }
            Kind::Score(amount) => self.expr(amount).and_then(|amount| self.score(&amount)).map(|()| UNIT),
            Kind::Mark(key) if self.marks_choices => self.expr(key).map(|_| UNIT),
            Kind::Mark(key) => self.expr(key).and_then(|key| self.mark(key)).map(|()| UNIT),
            Kind::Instance(model, arguments) => {
                self.when_known(arguments, &|values| evaluator.instantiate(*model, values))
            }
            Kind::Ask(question, operands) => self.when_known(operands, &|values| evaluator.ask(question, &values)),
            Kind::Step(_) | Kind::Repeat(_) => self.calc.unsupported("it lists steps"),
        }
    }

    /// Of something that is not a list. A set needn't become one.
    fn combinations(&mut self, whole: &Expr, size: &Expr) -> Flow<Symbol> {
        let whole = self.expr(whole)?;
        let size = self.expr(size)?;
        if let Some(list) = self.calc.combinations_of_set(&whole, &size)? {
            return Ok(list);
        }
        let items = self.calc.operation(Op::ToList, &[whole])?;
        self.calc.operation(Op::Combinations, &[items, size])
    }

    fn when_known(&mut self, operands: &[Expr], compute: &dyn Fn(Vec<Value>) -> Outcome<Value>) -> Flow<Symbol> {
        match self.all(operands)?.iter().map(Symbol::known).collect() {
            Some(values) => self.calc.settled(|| compute(values)),
            None => self.calc.unsupported("it asks a question that depends on the state"),
        }
    }

    /// Its place among the path's variables.
    pub(super) fn variable(&self, root: Root) -> usize {
        match root {
            Root::Local(slot) => self.nesting.base + slot,
            Root::Field(field) => FIRST_FIELD + field,
        }
    }

    fn read(&mut self, variable: usize) -> Flow<Symbol> {
        match &self.path.variables[variable] {
            Symbol::Unset => {
                self.calc.unsupported("it uses a field that is interned, or is a set of sets or of very many values")
            }
            Symbol::Unusable => self.calc.unsupported(NO_COMMON_FORM),
            Symbol::Number(operand) => Ok(self.calc.code.simplify(*operand).into()),
            symbol => Ok(symbol.clone()),
        }
    }

    fn block(&mut self, lines: &[Expr]) -> Flow<Symbol> {
        let mut value = UNIT;
        for line in lines {
            value = self.expr(line)?;
        }
        for line in lines {
            match &line.kind {
                Kind::Bind(pattern, _) => self.unbind(pattern),
                Kind::Choose(choice) => self.unbind(&choice.pattern),
                _ => {}
            }
        }
        Ok(value)
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, value: Symbol) -> Flow<()> {
        let patterns = match pattern {
            Pattern::Slot(slot) => {
                self.path.variables[self.nesting.base + slot] = value;
                return Ok(());
            }
            Pattern::Tuple(patterns) => patterns,
        };
        let parts = if value.is_tuple() {
            self.calc.as_tuple(&value)?
        } else {
            let list = self.calc.as_list(&value)?;
            let fits = self.calc.code.equal(list.length, (patterns.len() as i64).into());
            self.calc.insist(fits)?;
            list.items
        };
        patterns.iter().zip(parts.iter()).try_for_each(|(pattern, part)| self.bind(pattern, part.clone()))
    }

    /// Forgets variables that are out of scope, so that no join or loop carries them.
    pub(super) fn unbind(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Slot(slot) => self.path.variables[self.nesting.base + slot] = Symbol::Unset,
            Pattern::Tuple(patterns) => patterns.iter().for_each(|pattern| self.unbind(pattern)),
        }
    }

    fn assign(&mut self, assignment: &Assignment) -> Flow<()> {
        let mut path = Vec::new();
        for access in &assignment.path {
            path.push(match access {
                Access::Index(index) => Reached::Index(self.expr(index)?),
                Access::Part(place) => Reached::Part(*place),
                Access::Slice(from, to) => {
                    Reached::Slice(self.expr(from)?, to.as_ref().map(|to| self.expr(to)).transpose()?)
                }
                Access::Key(key) => Reached::Key(self.expr(key)?),
            });
        }
        let value = self.expr(&assignment.value)?;
        let variable = self.variable(assignment.root);
        let whole = self.read(variable)?;
        self.path.variables[variable] = self.stored(whole, &path, assignment.op, value)?;
        Ok(())
    }

    /// `whole` with the part at `path` changed.
    fn stored(&mut self, whole: Symbol, path: &[Reached], op: Option<Op>, value: Symbol) -> Flow<Symbol> {
        match (path, op) {
            ([], None) => Ok(value),
            ([], Some(op)) => self.calc.operation(op, &[whole, value]),
            ([Reached::Part(place), rest @ ..], _) => {
                let mut parts = self.calc.as_tuple(&whole)?;
                Rc::make_mut(&mut parts)[*place] = self.stored(parts[*place].clone(), rest, op, value)?;
                Ok(Symbol::Tuple(parts))
            }
            ([Reached::Index(index), rest @ ..], _) => {
                let list = self.calc.as_list(&whole)?;
                let index = self.calc.number(index)?;
                let index = self.calc.checked_index(&list, index)?;
                let old = if rest.is_empty() && op.is_none() { UNIT } else { self.calc.item(&list.items, index)? };
                let new = self.stored(old, rest, op, value)?;
                self.calc.with_item(list, index, new).map(Symbol::List)
            }
            ([Reached::Key(key), rest @ ..], _) => {
                let (keys, values) = self.calc.as_map(&whole, key)?;
                let place = self.calc.place_of_key(&keys, key)?;
                let old = if rest.is_empty() && op.is_none() { UNIT } else { self.calc.item(&values.items, place)? };
                let new = self.stored(old, rest, op, value)?;
                self.calc.with_item(values, place, new).map(|values| Symbol::Dressed(Dress::Map(keys), values))
            }
            ([Reached::Slice(from, to), ..], _) => {
                let list = self.calc.as_list(&whole)?;
                let middle = self.calc.as_list(&value)?;
                self.calc.with_slice(list, from, to.as_ref(), middle).map(Symbol::List)
            }
        }
    }
}
