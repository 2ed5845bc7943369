//! Loops: unrolled where that pays or is needed, and otherwise run with what they change in registers.

use super::{Boldness, Lowering, Nesting, TargetKind};
use crate::base::limits;
use crate::base::usage::Technique;
use crate::ir::{Expr, Fold, Kind, Pattern, Root};
use crate::kernel::build::Range;
use crate::kernel::form::{Exit, ONE, Operand, Statement, ZERO};
use crate::kernel::symbols::{Flow, LIST_ITEMS, Sequence, Shape, Stop, Symbol, UNIT};
use crate::value::{Op, Value};
use std::collections::BTreeMap;

/// The most copies of one loop's body, and of nested ones, that are made just for speed.
const UNROLLED_ROUNDS: u128 = 128;
const UNROLLED_COPIES: u128 = 1024;
const SETTLING_TRIES: usize = 8;
/// The lengths of the loops whose items are sifted. A shorter one is unrolled, which does as much.
const FEW_ITEMS: usize = UNROLLED_ROUNDS as usize + 1;
const MOST_SIFTED: usize = 1 << 14;

/// The condition, if the body is only an `if` without an `else`, and changes nothing that the condition reads.
fn condition_of(body: &Expr) -> Option<&Expr> {
    match &body.kind {
        Kind::Block(lines) if let [only] = &lines[..] => condition_of(only),
        Kind::If(parts) if matches!(parts[2].kind, Kind::Nothing) => {
            let is_read = |slot| parts[0].contains(&mut |inner| matches!(inner.kind, Kind::Local(own) if own == slot));
            let changes = parts[1].contains(&mut |inner| match &inner.kind {
                Kind::Assign(assignment) => matches!(assignment.root, Root::Local(slot) if is_read(slot)),
                _ => false,
            });
            (!changes).then_some(&parts[0])
        }
        _ => None,
    }
}

impl Lowering<'_> {
    pub(super) fn sequence(&mut self, values: &Expr) -> Flow<Sequence> {
        if let Kind::Apply(Op::Range, bounds) = &values.kind {
            return Ok(Sequence::numbers(self.integer(&bounds[0])?, self.integer(&bounds[1])?));
        }
        let values = self.expr(values)?;
        self.calc.sequence_of_symbol(values)
    }

    /// Choices, marks and growing lists have their own registers for each round.
    fn must_unroll(&self, body: &Expr) -> bool {
        let functions = &self.calc.evaluator.program.functions;
        let mut inner_folds = Vec::new();
        body.contains(&mut |expr| match &expr.kind {
            Kind::Choose(_) => true,
            Kind::Mark(_) => self.wants().marks,
            Kind::Call(id, _) => {
                functions[*id].effects.chooses
                    || functions[*id].effects.rolls
                    || ((functions[*id].effects.marks || functions[*id].effects.weighs.is_some()) && self.wants().marks)
            }
            Kind::Gather(_, slot, _) => {
                inner_folds.push(*slot);
                false
            }
            Kind::Yield(Fold::List | Fold::Map, slot, _) => !inner_folds.contains(slot),
            Kind::Assign(assignment) => assignment.op == Some(Op::Concat),
            _ => false,
        })
    }

    pub(super) fn for_loop(&mut self, pattern: &Pattern, values: &Expr, body: &Expr) -> Flow<Symbol> {
        let sequence = match &values.kind {
            Kind::Apply(Op::Slice, operands) => {
                let operands = self.all(operands)?;
                self.calc.sequence_of_slice(operands[0].clone(), &operands[1], operands.get(2))?
            }
            _ => self.sequence(values)?,
        };
        let sequence = self.sifted(sequence, pattern, body)?;
        let most_rounds = (i128::from(self.calc.code.range(sequence.to).high)
            - i128::from(self.calc.code.range(sequence.from).low))
        .max(0) as u128;
        let pays = sequence.count().is_some()
            && self.boldness > Boldness::Compact
            && most_rounds <= UNROLLED_ROUNDS
            && most_rounds * self.nesting.copies as u128 <= UNROLLED_COPIES;
        let round = |this: &mut Self, (item, present): (Symbol, Operand)| {
            let run = |this: &mut Self| {
                this.bind(pattern, item).and_then(|()| this.with_target(TargetKind::Continue, |this| this.expr(body)))
            };
            this.branch(present, run, |_| Ok(UNIT))?;
            this.unbind(pattern);
            Ok(())
        };
        if pays || most_rounds <= 1 || (most_rounds <= LIST_ITEMS as u128 && self.must_unroll(body)) {
            let unrolled = |this: &mut Self| {
                let mut cursor = sequence.from;
                for _ in 0..most_rounds {
                    let more = this.calc.code.less(cursor, sequence.to);
                    this.go_on_if(more)?;
                    this.calc.item_at(&sequence, cursor).and_then(|item| round(this, item))?;
                    cursor = this.calc.code.add(cursor, ONE);
                }
                Ok(UNIT)
            };
            return self.copied(most_rounds.max(1) as usize, |this| this.with_target(TargetKind::Break, unrolled));
        }
        // Short loops within each other can be as long as any.
        self.calc.poll();
        let at_cursor = |this: &mut Self, cursor: Operand| {
            let more = this.calc.has_more(&sequence, cursor);
            this.go_on_if(more)?;
            if most_rounds > u128::from(limits::WHILE_ROUNDS) {
                this.calc.poll();
            }
            this.calc.current_item(&sequence, cursor).and_then(|item| round(this, item))
        };
        let endless = most_rounds > u128::from(limits::LONG_RANGE);
        if !(self.peels(&sequence, body) && self.calc.code.takes(Technique::PeeledLoop)) {
            return self.real_loop(Some(&sequence), endless, &at_cursor);
        }
        self.with_target(TargetKind::Break, |this| {
            at_cursor(this, sequence.from)?;
            let rest = Sequence::numbers(this.calc.code.add(sequence.from, ONE), sequence.to);
            this.real_loop(Some(&rest), endless, &at_cursor)
        })
    }

    /// A long loop through known items, whose body is an `if` on those, needs only the items that may pass.
    fn sifted(&mut self, sequence: Sequence, pattern: &Pattern, body: &Expr) -> Flow<Sequence> {
        let is_long = sequence.count().is_some_and(|count| (FEW_ITEMS..=MOST_SIFTED).contains(&count));
        let Some(condition) = condition_of(body).filter(|_| is_long && Technique::SiftedLoop.is_on()) else {
            return Ok(sequence);
        };
        let (Some(from), Some(to)) = (sequence.from.constant(), sequence.to.constant()) else { return Ok(sequence) };
        let items: Vec<Value> = match sequence.items() {
            None => (from..to).map(Value::Int).collect(),
            Some(Symbol::Known(Value::List(items))) => items[from as usize..to as usize].to_vec(),
            Some(_) => return Ok(sequence),
        };
        let evaluator = self.calc.evaluator;
        let constants = self.constants();
        let mut kept = Vec::new();
        for item in items {
            self.calc.check_budget()?;
            let locals = self.known_with(pattern, &item).then(|| self.known_inputs(condition)).flatten();
            self.unbind(pattern);
            let Some(locals) = locals else { return Ok(sequence) };
            let passes = self.calc.tried(|| evaluator.run_with(condition, locals.into_iter(), constants));
            kept.extend(passes.is_none_or(|passes| passes.is_true()).then_some(item));
        }
        if kept.len() > UNROLLED_ROUNDS as usize {
            return Ok(sequence);
        }
        self.calc.code.techniques.push(Technique::SiftedLoop);
        self.calc.sequence_of_symbol(Symbol::Known(Value::list(kept)))
    }

    /// Binds a known value, unless it has other parts than the pattern.
    fn known_with(&mut self, pattern: &Pattern, value: &Value) -> bool {
        match pattern {
            Pattern::Slot(slot) => {
                self.path.variables[self.nesting.base + slot] = Symbol::Known(value.clone());
                true
            }
            Pattern::Tuple(patterns) => {
                patterns.len() == value.length()
                    && patterns.iter().zip(&value.parts()).all(|(pattern, part)| self.known_with(pattern, part))
            }
        }
    }

    /// A recurrence spends its time in its innermost loop. With the first round done ahead of that
    /// loop, the others reuse whatever doesn't change.
    fn peels(&self, sequence: &Sequence, body: &Expr) -> bool {
        self.subject.is_none()
            && self.boldness > Boldness::Compact
            && sequence.is_numbers()
            && !body.contains(&mut |inner| matches!(inner.kind, Kind::For(..) | Kind::While(_)))
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &Expr) -> Flow<Symbol> {
        if self.must_unroll(body) && self.subject.is_some() {
            return self.unrolled_while(condition, body);
        }
        self.real_loop(None, true, &|this, _| {
            this.integer(condition).and_then(|more| this.go_on_if(more))?;
            this.calc.poll();
            this.with_target(TargetKind::Continue, |this| this.expr(body)).map(drop)
        })
    }

    /// Copies the body until the ranges show that the condition has failed. If they never do, the evaluator
    /// does the runs that go round more often than there are copies.
    fn unrolled_while(&mut self, condition: &Expr, body: &Expr) -> Flow<Symbol> {
        let rounds = match self.boldness {
            Boldness::UnrollChoices => UNROLLED_ROUNDS,
            Boldness::UnrollLoops => UNROLLED_ROUNDS / 4,
            Boldness::Compact => UNROLLED_ROUNDS / 16,
        };
        let unrolled = |this: &mut Self| {
            for _ in 0..rounds {
                this.integer(condition).and_then(|more| this.go_on_if(more))?;
                this.with_target(TargetKind::Continue, |this| this.expr(body))?;
            }
            this.integer(condition).and_then(|more| this.go_on_if(more))?;
            this.calc.give_up()
        };
        self.copied(rounds as usize, |this| this.with_target(TargetKind::Break, unrolled))
    }

    /// Leaves the innermost loop unless the condition holds.
    fn go_on_if(&mut self, condition: Operand) -> Flow<()> {
        match self.calc.code.simplify(condition) {
            ZERO => return self.jump(TargetKind::Break, UNIT),
            Operand::Constant(_) => {}
            _ => {
                let leaving = self.split(condition);
                self.send(TargetKind::Break, leaving);
            }
        }
        self.calc.check_budget()
    }

    /// Lowers the loop again and again, until the shapes of the variables it carries hold them.
    fn real_loop(
        &mut self,
        sequence: Option<&Sequence>,
        endless: bool,
        round: &dyn Fn(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<Symbol> {
        self.with_target(TargetKind::Break, |this| {
            let entry = this.path.clone();
            let block = this.calc.code.current();
            let waiting: Vec<usize> = this.targets.iter().map(|target| target.arrivals.len()).collect();
            let mut carried = BTreeMap::new();
            for attempt in 0..SETTLING_TRIES {
                let inside = Nesting { loop_depth: this.nesting.loop_depth + 1, ..this.nesting };
                let changes = this.nested(inside, |this| this.try_loop(sequence, endless, &carried, round))?;
                this.calc.code.switch_to(block);
                if changes.is_empty() {
                    return Err(Stop::Ended);
                }
                for (variable, shape) in changes {
                    let before =
                        carried.remove(&variable).unwrap_or_else(|| this.calc.shape(&entry.variables[variable]));
                    let boldly = attempt >= if matches!(before, Shape::Number(_)) { 1 } else { 3 };
                    carried.insert(variable, before.clone().join(shape).widened(&before, boldly));
                }
                this.path = entry.clone();
                this.targets.iter_mut().zip(&waiting).for_each(|(target, &count)| target.arrivals.truncate(count));
            }
            this.calc.unsupported("a list or set grows in a loop that has no small bound")
        })
    }

    /// Gives the variables that the loop changes beyond what `carried` allows for.
    fn try_loop(
        &mut self,
        sequence: Option<&Sequence>,
        endless: bool,
        carried: &BTreeMap<usize, Shape>,
        round: &dyn Fn(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<Vec<(usize, Shape)>> {
        let (first, cursors) = sequence.map_or((ZERO, Range::only(0)), |sequence| self.calc.first_cursor(sequence));
        let arguments = self.carried_operands(first, carried)?;
        let head = self.calc.code.new_block();
        let ranges = std::iter::once(cursors).chain(carried.values().flat_map(Shape::leaves));
        let mut parameters = ranges.map(|range| self.calc.code.parameter(head, range)).collect::<Vec<_>>().into_iter();
        self.calc.code.step_into(head, arguments);
        let cursor = parameters.next().expect("internal error: a loop has no cursor");
        for (&variable, shape) in carried {
            self.path.variables[variable] = self.calc.rebuild(shape, &mut parameters);
        }
        if endless {
            self.calc.code.push(Statement::Tick);
        }
        let before = self.path.variables.clone();
        match round(self, cursor) {
            Err(Stop::Ended) => return Ok(Vec::new()),
            other => other?,
        }
        let changed = before
            .iter()
            .zip(&self.path.variables)
            .enumerate()
            .filter(|(_, (before, after))| !matches!(before, Symbol::Unset) && !before.is(after));
        let shapes = changed.map(|(variable, (_, after))| (variable, self.calc.shape(after)));
        let changes: Vec<_> = shapes
            .filter(|(variable, shape)| {
                carried.get(variable).is_none_or(|held| held.clone().join(shape.clone()) != *held)
            })
            .collect();
        if changes.is_empty() {
            let next = sequence.map_or(ZERO, |sequence| self.calc.next_cursor(sequence, cursor));
            let arguments = self.carried_operands(next, carried)?;
            self.calc.code.exit(Exit::Jump(head, arguments));
        }
        Ok(changes)
    }

    fn carried_operands(&mut self, cursor: Operand, carried: &BTreeMap<usize, Shape>) -> Flow<Vec<Operand>> {
        let mut operands = vec![cursor];
        for (&variable, shape) in carried {
            self.calc.flatten(shape, Some(&self.path.variables[variable]), &mut operands)?;
        }
        Ok(operands)
    }
}
