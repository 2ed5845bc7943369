//! Loops: unrolled where that pays or is needed, and otherwise run with what they change in registers.

use super::axes::Axes;
use super::shape::Shape;
use super::symbol::{LIST_ITEMS, Set, Symbol, TupleSet, UNIT};
use super::{Boldness, Flow, Lowering, Stop, TargetKind};
use crate::ir::{Expr, Fold, Kind, Pattern};
use crate::kernel::build::Range;
use crate::kernel::form::{Code, Exit, ONE, Operand, Statement, ZERO};
use crate::value::{Op, Value};
use std::collections::BTreeMap;

/// The most copies of one loop's body, and of nested ones, that are made just for speed.
const UNROLLED_ROUNDS: u128 = 128;
const UNROLLED_COPIES: u128 = 1024;
const SETTLING_TRIES: usize = 8;

/// What a `for` or a choice goes through, as the cursors `from..to`.
pub struct Sequence {
    pub from: Operand,
    pub to: Operand,
    source: Source,
}

enum Source {
    /// The cursor is the item.
    Numbers,
    Items(Symbol),
    /// The cursor is the item, or with axes its rank, if the set has it.
    Members(Set, Option<Axes>),
}

impl Sequence {
    pub fn count(&self) -> Option<usize> {
        let count = self.to.constant()?.checked_sub(self.from.constant()?)?;
        (!matches!(self.source, Source::Members(..))).then_some(count.max(0) as usize)
    }

    /// A set in one word is walked by taking out its lowest bit.
    fn single_word(&self) -> Option<(Operand, Range)> {
        match &self.source {
            Source::Members(Set { window, words }, _) if words.len() == 1 => Some((words[0], *window)),
            _ => None,
        }
    }
}

impl Lowering<'_> {
    pub(super) fn sequence(&mut self, values: &Expr) -> Flow<Sequence> {
        if let Kind::Apply(Op::Range, bounds) = &values.kind {
            return Ok(Sequence {
                from: self.integer(&bounds[0])?,
                to: self.integer(&bounds[1])?,
                source: Source::Numbers,
            });
        }
        let values = self.expr(values)?;
        self.sequence_of_symbol(values)
    }

    pub(super) fn sequence_of_symbol(&mut self, values: Symbol) -> Flow<Sequence> {
        let members = |set: Set, axes: Option<Axes>| Sequence {
            from: set.window.low.into(),
            to: set.window.high.saturating_add(1).into(),
            source: Source::Members(set, axes),
        };
        let list = match values {
            Symbol::Set(set) => return Ok(members(set, None)),
            Symbol::TupleSet(TupleSet { axes, ranks }) => return Ok(members(ranks, Some(axes))),
            Symbol::Known(Value::Object(_)) => return self.unsupported("it walks the runs of a model"),
            Symbol::List(_) => values,
            other => self.operation(Op::ToList, &[other])?,
        };
        let length = self.operation(Op::Length, std::slice::from_ref(&list))?;
        Ok(Sequence { from: ZERO, to: self.number(&length)?, source: Source::Items(list) })
    }

    pub(super) fn items_of<'s>(&self, sequence: &'s Sequence) -> Option<&'s Symbol> {
        if let Source::Items(list) = &sequence.source { Some(list) } else { None }
    }

    pub(super) fn count_of(&mut self, sequence: &Sequence) -> Flow<Operand> {
        if let Source::Members(set, _) = &sequence.source {
            return self.operation(Op::Length, &[Symbol::Set(set.clone())]).and_then(|count| self.number(&count));
        }
        let span = self.code.subtract(sequence.to, sequence.from);
        Ok(self.code.max(span, ZERO))
    }

    /// The item at a cursor before the end, and whether it is really there.
    pub(super) fn item_at(&mut self, sequence: &Sequence, cursor: Operand) -> Flow<(Symbol, Operand)> {
        Ok(match &sequence.source {
            Source::Numbers => (cursor.into(), ONE),
            Source::Members(set, _) => (self.member(sequence, cursor), self.has(set, cursor)),
            Source::Items(list) => (self.operation(Op::Index, &[list.clone(), cursor.into()])?, ONE),
        })
    }

    /// The first cursor of a real loop, and the range of them all.
    pub(super) fn first_cursor(&self, sequence: &Sequence) -> (Operand, Range) {
        match sequence.single_word() {
            Some((word, window)) => (word, Range::of_bits(window.count() as u32)),
            None => (
                sequence.from,
                self.code
                    .range(sequence.from)
                    .hull(Range::new(self.code.range(sequence.from).low, self.code.range(sequence.to).high)),
            ),
        }
    }

    pub(super) fn has_more(&mut self, sequence: &Sequence, cursor: Operand) -> Operand {
        if sequence.single_word().is_some() {
            self.code.not_equal(cursor, ZERO)
        } else {
            self.code.less(cursor, sequence.to)
        }
    }

    pub(super) fn next_cursor(&mut self, sequence: &Sequence, cursor: Operand) -> Operand {
        if sequence.single_word().is_none() {
            return self.code.add(cursor, ONE);
        }
        let below = self.code.compute(Code::Subtract, &[cursor, ONE], Range::ANY);
        self.code.and(cursor, below)
    }

    pub(super) fn current_item(&mut self, sequence: &Sequence, cursor: Operand) -> Flow<(Symbol, Operand)> {
        let Some((_, window)) = sequence.single_word() else { return self.item_at(sequence, cursor) };
        let bit = self.code.count_bits(Code::TrailingZeros, cursor);
        let bit = self.code.assume(bit, Range::below(window.count() as usize));
        let number = self.code.add(bit, window.low.into());
        Ok((self.member(sequence, number), ONE))
    }

    fn member(&mut self, sequence: &Sequence, number: Operand) -> Symbol {
        if let Source::Members(_, Some(axes)) = &sequence.source { self.unranked(axes, number) } else { number.into() }
    }

    /// Choices, marks and growing lists have their own registers for each round.
    fn must_unroll(&self, body: &Expr) -> bool {
        let functions = &self.evaluator.program.functions;
        let mut inner_folds = Vec::new();
        body.contains(&mut |expr| match &expr.kind {
            Kind::Choose(_) => true,
            Kind::Mark(_) => self.wants.marks,
            Kind::Call(id, _) => {
                functions[*id].effects.chooses
                    || functions[*id].effects.rolls
                    || (functions[*id].effects.marks && self.wants.marks)
            }
            Kind::Gather(_, slot, _) => {
                inner_folds.push(*slot);
                false
            }
            Kind::Yield(Fold::List, slot, _) => !inner_folds.contains(slot),
            Kind::Assign(assignment) => assignment.op == Some(Op::Concat),
            _ => false,
        })
    }

    pub(super) fn for_loop(&mut self, pattern: &Pattern, values: &Expr, body: &Expr) -> Flow<Symbol> {
        let sequence = self.sequence(values)?;
        let most_rounds = (i128::from(self.code.range(sequence.to).high)
            - i128::from(self.code.range(sequence.from).low))
        .max(0) as u128;
        let pays = sequence.count().is_some()
            && self.boldness > Boldness::Compact
            && most_rounds <= UNROLLED_ROUNDS
            && most_rounds * self.copies as u128 <= UNROLLED_COPIES;
        let round = |this: &mut Self, (item, present): (Symbol, Operand)| {
            let run = |this: &mut Self| {
                this.bind(pattern, item).and_then(|()| this.with_target(TargetKind::Continue, |this| this.expr(body)))
            };
            this.branch(present, run, |_| Ok(UNIT))?;
            this.unbind(pattern);
            Ok(())
        };
        if pays || most_rounds <= 1 || (most_rounds <= LIST_ITEMS as u128 && self.must_unroll(body)) {
            let outer_copies = self.copies;
            self.copies = outer_copies.saturating_mul(most_rounds.max(1) as usize);
            let result = self.with_target(TargetKind::Break, |this| {
                let mut cursor = sequence.from;
                for _ in 0..most_rounds {
                    let more = this.code.less(cursor, sequence.to);
                    this.go_on_if(more)?;
                    this.item_at(&sequence, cursor).and_then(|item| round(this, item))?;
                    cursor = this.code.add(cursor, ONE);
                }
                Ok(UNIT)
            });
            self.copies = outer_copies;
            return result;
        }
        // Short loops within each other can be as long as any.
        self.poll();
        let at_cursor = |this: &mut Self, cursor: Operand| {
            let more = this.has_more(&sequence, cursor);
            this.go_on_if(more)?;
            if most_rounds > u128::from(crate::base::limits::WHILE_ROUNDS) {
                this.poll();
            }
            this.current_item(&sequence, cursor).and_then(|item| round(this, item))
        };
        let endless = most_rounds > u128::from(crate::base::limits::LONG_RANGE);
        if !self.peels(&sequence, body) {
            return self.real_loop(Some(&sequence), endless, &at_cursor);
        }
        self.with_target(TargetKind::Break, |this| {
            at_cursor(this, sequence.from)?;
            let rest = Sequence { from: this.code.add(sequence.from, ONE), to: sequence.to, source: Source::Numbers };
            this.real_loop(Some(&rest), endless, &at_cursor)
        })
    }

    /// A recurrence spends its time in its innermost loop. With the first round done ahead of that
    /// loop, the others reuse whatever doesn't change.
    fn peels(&self, sequence: &Sequence, body: &Expr) -> bool {
        self.subject.is_none()
            && self.boldness > Boldness::Compact
            && matches!(sequence.source, Source::Numbers)
            && !body.contains(&mut |inner| matches!(inner.kind, Kind::For(..) | Kind::While(_)))
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &Expr) -> Flow<Symbol> {
        self.real_loop(None, true, &|this, _| {
            this.integer(condition).and_then(|more| this.go_on_if(more))?;
            this.poll();
            this.with_target(TargetKind::Continue, |this| this.expr(body)).map(drop)
        })
    }

    pub(super) fn poll(&mut self) {
        self.code.push(Statement::Poll(self.evaluator.watch.flag_address().into()));
    }

    /// Leaves the innermost loop unless the condition holds.
    fn go_on_if(&mut self, condition: Operand) -> Flow<()> {
        match self.code.simplify(condition) {
            ZERO => return self.jump(TargetKind::Break, UNIT),
            Operand::Constant(_) => {}
            _ => {
                let leaving = self.split(condition);
                self.send(TargetKind::Break, leaving);
            }
        }
        self.check_budget()
    }

    /// Lowers the loop again and again, until the shapes of the variables it carries hold them.
    fn real_loop(
        &mut self,
        sequence: Option<&Sequence>,
        endless: bool,
        round: &dyn Fn(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<Symbol> {
        self.with_target(TargetKind::Break, |this| {
            let (entry, block) = (this.path.clone(), this.code.current());
            let waiting: Vec<usize> = this.targets.iter().map(|target| target.arrivals.len()).collect();
            let mut carried = BTreeMap::new();
            for attempt in 0..SETTLING_TRIES {
                this.loop_depth += 1;
                let changes = this.try_loop(sequence, endless, &carried, round);
                this.loop_depth -= 1;
                let changes = changes?;
                this.code.switch_to(block);
                if changes.is_empty() {
                    return Err(Stop::Ended);
                }
                for (variable, shape) in changes {
                    let before = carried.remove(&variable).unwrap_or_else(|| this.shape(&entry.variables[variable]));
                    let boldly = attempt >= if matches!(before, Shape::Number(_)) { 1 } else { 3 };
                    carried.insert(variable, before.clone().join(shape).widened(&before, boldly));
                }
                this.path = entry.clone();
                this.targets.iter_mut().zip(&waiting).for_each(|(target, &count)| target.arrivals.truncate(count));
            }
            this.unsupported("a list or set grows in a loop that has no small bound")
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
        let (first, cursors) = sequence.map_or((ZERO, Range::only(0)), |sequence| self.first_cursor(sequence));
        let arguments = self.carried_operands(first, carried)?;
        let head = self.code.new_block();
        let ranges = std::iter::once(cursors).chain(carried.values().flat_map(Shape::leaves));
        let mut parameters = ranges.map(|range| self.code.parameter(head, range)).collect::<Vec<_>>().into_iter();
        self.code.step_into(head, arguments);
        let cursor = parameters.next().unwrap_or(ZERO);
        for (&variable, shape) in carried {
            self.path.variables[variable] = self.rebuild(shape, &mut parameters);
        }
        if endless {
            self.code.push(Statement::Tick);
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
        let shapes = changed.map(|(variable, (_, after))| (variable, self.shape(after)));
        let changes: Vec<_> = shapes
            .filter(|(variable, shape)| {
                carried.get(variable).is_none_or(|held| held.clone().join(shape.clone()) != *held)
            })
            .collect();
        if changes.is_empty() {
            let next = sequence.map_or(ZERO, |sequence| self.next_cursor(sequence, cursor));
            let arguments = self.carried_operands(next, carried)?;
            self.code.exit(Exit::Jump(head, arguments));
        }
        Ok(changes)
    }

    fn carried_operands(&mut self, cursor: Operand, carried: &BTreeMap<usize, Shape>) -> Flow<Vec<Operand>> {
        let mut operands = vec![cursor];
        for (&variable, shape) in carried {
            self.flatten(shape, Some(&self.path.variables[variable].clone()), &mut operands)?;
        }
        Ok(operands)
    }
}
