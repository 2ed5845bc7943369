//! `choose`, `roll` and `require`. A choice is a loop around all the code that follows it.

use super::state::Special;
use super::{Boldness, Lowering};
use crate::base::limits;
use crate::ir::{Choice, Expr, Id, Kind};
use crate::kernel::build::Range;
use crate::kernel::form::{BlockId, Exit, ONE, Operand, ZERO};
use crate::kernel::symbols::{Flow, Sequence, Stop, Symbol, UNIT};

/// The most copies of a transition's code that are made so that each knows what was chosen.
const CHOICE_COPIES: usize = 32;

/// The lines that are left to run, innermost block first.
pub struct Rest<'r> {
    lines: &'r [Expr],
    outer: Option<&'r Rest<'r>>,
}

/// The values of a choice. For a map of chances each is a tuple: value, numerator, denominator.
struct Offer {
    sequence: Sequence,
    count: Operand,
}

impl Lowering<'_> {
    /// Lowers `lines` and all that follows them, to the end of the transition.
    pub(super) fn complete(&mut self, lines: &[Expr], outer: Option<&Rest>) -> Flow<()> {
        for (place, line) in lines.iter().enumerate() {
            let rest = Rest { lines: &lines[place + 1..], outer };
            let unrolls = self.boldness == Boldness::UnrollChoices && self.nesting.copies * 2 <= CHOICE_COPIES;
            match &line.kind {
                Kind::Block(inner) if unrolls && has_choice(line) => return self.complete(inner, Some(&rest)),
                Kind::If(parts) if unrolls && has_choice(line) => {
                    let condition = self.integer(&parts[0])?;
                    let factor = if self.calc.code.simplify(condition).constant().is_some() { 1 } else { 2 };
                    let arm =
                        |this: &mut Self, arm: usize| this.complete(&parts[arm..=arm], Some(&rest)).map(|()| UNIT);
                    return self.copied(factor, |this| {
                        this.branch(condition, |this| arm(this, 1), |this| arm(this, 2)).map(drop)
                    });
                }
                Kind::Choose(choice) if unrolls => {
                    self.calc.span = line.span;
                    let offer = self.offer(choice)?;
                    let is_few = |count: &usize| count.saturating_mul(self.nesting.copies) <= CHOICE_COPIES;
                    match offer.sequence.count().filter(is_few) {
                        Some(count) => {
                            return self.copied(count.max(1), |this| this.each_value(choice, &offer, count, &rest));
                        }
                        None => self.choice_loop(choice, &offer)?,
                    }
                }
                _ => _ = self.expr(line)?,
            }
        }
        match outer {
            Some(rest) => self.complete(rest.lines, rest.outer),
            None => self.emit(),
        }
    }

    fn each_value(&mut self, choice: &Choice, offer: &Offer, count: usize, rest: &Rest) -> Flow<()> {
        for place in 0..count {
            self.alternative(|this| {
                let cursor = this.calc.code.add(offer.sequence.from, (place as i64).into());
                let (item, _) = this.calc.item_at(&offer.sequence, cursor)?;
                this.take(choice, offer, item)?;
                this.complete(rest.lines, rest.outer)
            })?;
        }
        self.backtrack()
    }

    /// Lowers `work` to its end, and goes on from where it began once its branches are done.
    pub(super) fn alternative(&mut self, work: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let path = self.path.clone();
        let next = self.calc.code.new_block();
        let own = self.calc.code.new_block();
        self.calc.code.step_into(own, Vec::new());
        self.fork_at(next);
        match work(self) {
            Ok(()) | Err(Stop::Ended) => {}
            Err(other) => return Err(other),
        }
        self.calc.code.switch_to(next);
        self.path = path;
        Ok(())
    }

    /// Makes `next` the block that this path goes to when its branch is over.
    pub(super) fn fork_at(&mut self, next: BlockId) {
        self.path.forks = vec![self.forks.len()];
        self.set_special(Special::Fork, (self.forks.len() as i64).into());
        self.forks.push(next);
    }

    /// Ends this branch, and goes on with the next value of the latest choice.
    pub(super) fn backtrack<T>(&mut self) -> Flow<T> {
        let latest = self.special(Special::Fork)?;
        let forks = self.path.forks.clone();
        for (place, &fork) in forks.iter().enumerate() {
            let is_latest =
                if place + 1 == forks.len() { ONE } else { self.calc.code.equal(latest, (fork as i64).into()) };
            let otherwise = self.calc.code.new_block();
            self.calc.code.exit(if is_latest == ONE {
                Exit::Jump(self.forks[fork], Vec::new())
            } else {
                Exit::Branch(is_latest, self.forks[fork], otherwise)
            });
            self.calc.code.switch_to(otherwise);
        }
        Err(Stop::Ended)
    }

    pub(super) fn require(&mut self, condition: Operand) -> Flow<()> {
        self.branch(condition, |_| Ok(UNIT), |this| this.backtrack()).map(drop)
    }

    pub(super) fn choose(&mut self, choice: &Choice) -> Flow<()> {
        let offer = self.offer(choice)?;
        self.choice_loop(choice, &offer)
    }

    fn choice_loop(&mut self, choice: &Choice, offer: &Offer) -> Flow<()> {
        if self.nesting.loop_depth > 0 {
            return self.calc.unsupported("it chooses inside a loop that has no small bound");
        }
        self.calc.poll();
        let sequence = &offer.sequence;
        let head = self.calc.code.new_block();
        let (first, cursors) = self.calc.first_cursor(sequence);
        let cursor = self.calc.code.parameter(head, cursors);
        self.calc.code.step_into(head, vec![first]);
        let more = self.calc.has_more(sequence, cursor);
        self.require(more)?;
        let next = self.calc.code.new_block();
        let body = self.calc.code.new_block();
        self.calc.code.exit(Exit::Jump(body, Vec::new()));
        self.calc.code.switch_to(next);
        let following = self.calc.next_cursor(sequence, cursor);
        self.calc.code.exit(Exit::Jump(head, vec![following]));
        self.calc.code.switch_to(body);
        self.fork_at(next);
        let (item, present) = self.calc.current_item(sequence, cursor)?;
        self.require(present)?;
        self.take(choice, offer, item)
    }

    /// Lowers the values, with the checks that the evaluator makes of them.
    fn offer(&mut self, choice: &Choice) -> Flow<Offer> {
        let rolled = self.special(Special::Denominator)?;
        let is_first_roll = self.calc.code.equal(rolled, ZERO);
        if !choice.roll {
            self.calc.insist(is_first_roll)?;
        }
        let sequence = if choice.weighted {
            self.outcomes(&choice.values).and_then(|outcomes| self.calc.sequence_of_symbol(outcomes))?
        } else {
            self.sequence(&choice.values)?
        };
        if let Some(items) = sequence.items().filter(|_| choice.distinct) {
            self.calc.insist_distinct(items)?;
        }
        let count = self.calc.count_of(&sequence)?;
        let count = self.calc.code.guard_within(count, Range::new(choice.roll.into(), limits::ITEMS as i64));
        if choice.roll && self.wants().chances {
            self.branch(is_first_roll, |this| this.emit_roll_marker().map(|()| UNIT), |_| Ok(UNIT))?;
        }
        Ok(Offer { sequence, count })
    }

    fn take(&mut self, choice: &Choice, offer: &Offer, mut item: Symbol) -> Flow<()> {
        let mut numerator = ONE;
        let mut denominator = offer.count;
        if choice.weighted {
            let parts = self.calc.as_tuple(&item)?;
            item = parts[0].clone();
            numerator = self.calc.number(&parts[1])?;
            denominator = self.calc.number(&parts[2])?;
            let can_happen = self.calc.code.less(ZERO, numerator);
            self.require(can_happen)?;
        }
        if choice.roll && self.wants().chances {
            let above = self.special(Special::Numerator)?;
            let below = self.special(Special::Denominator)?;
            let below = self.calc.code.max(below, ONE);
            numerator = self.calc.code.multiply(above, numerator);
            denominator = self.calc.code.multiply(below, denominator);
            self.set_special(Special::Numerator, numerator);
        }
        if choice.roll {
            self.set_special(Special::Denominator, if self.wants().chances { denominator } else { ONE });
        }
        if self.marks_choices {
            self.mark(Symbol::tuple(vec![Symbol::Known(choice.site.place().into()), item.clone()]))?;
        }
        self.bind(&choice.pattern, item)
    }
}

/// Whether a choice stands in `expr` outside any loop or call.
fn has_choice(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Choose(_) => true,
        Kind::Block(lines) => lines.iter().any(has_choice),
        Kind::If(parts) => parts[1..].iter().any(has_choice),
        _ => false,
    }
}
