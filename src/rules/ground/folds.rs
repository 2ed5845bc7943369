//! Comprehensions on unknowns: each item is kept with the condition on which it is there, and then all are folded.

use super::{Exit, Flow, Grounder};
use crate::base::diagnostic::internal;
use crate::base::source::Span;
use crate::ir::{Expr, Fold, Kind};
use crate::rules::symbol::{BLANK, Item, Symbol};
use crate::rules::terms::{FALSE, LARGEST, TRUE, Term};
use crate::value::{Op, Value};

struct Gathering {
    fold: Fold,
    /// How many conditions there were at its start.
    depth: usize,
    /// If it is the `all` of a `require`: where that is, and any part of an `and` that it is in.
    rule: Option<(Span, Option<Span>)>,
    items: Vec<Item>,
}

impl Grounder<'_> {
    pub(super) fn gather(&mut self, fold: Fold, loops: &Expr, rule: Option<(Span, Option<Span>)>) -> Flow<Symbol> {
        let premises = self.premises.len();
        let mut gathering = Gathering { fold, depth: self.conditions.len(), rule, items: Vec::new() };
        let ended = self.rounds(loops, &mut gathering);
        self.premises.truncate(premises);
        match ended {
            Ok(()) | Err(Exit::Decided) => self.fold(fold, gathering.items),
            // No values come to that item, so the earlier ones always decide.
            Err(Exit::Dead) if matches!(fold, Fold::Any | Fold::All) => self.fold(fold, gathering.items),
            Err(exit) => Err(exit),
        }
    }

    /// Nothing in a comprehension jumps or assigns, so its ways need no merging.
    fn rounds(&mut self, loops: &Expr, gathering: &mut Gathering) -> Flow<()> {
        match &loops.kind {
            Kind::For(pattern, parts) => {
                let values = self.eval(&parts[0])?;
                self.check_limits()?;
                let mut rounds = 0;
                let mut round = |this: &mut Self, guard, item: &Symbol| {
                    rounds += 1;
                    this.provided(guard, |this| match gathering.rule {
                        Some(_) => this.round(pattern, (rounds - 1, item), |this| this.rounds(&parts[1], gathering)),
                        None => this.bind(pattern, item.clone()).and_then(|()| this.rounds(&parts[1], gathering)),
                    })
                };
                match &values {
                    Symbol::Set(members) => members
                        .iter()
                        .try_for_each(|member| round(self, member.guard, &Symbol::Known(member.key.clone()))),
                    _ => self.walked(&values)?.iter().try_for_each(|item| round(self, item.guard, &item.symbol)),
                }
            }
            Kind::If(parts) => {
                let filter = self.condition(&parts[0])?;
                self.provided(filter, |this| this.rounds(&parts[1], gathering))
            }
            Kind::Yield(_, _, item) => {
                let symbol = match gathering.rule {
                    Some((span, part)) => self.require(item, span, part).map(|term| self.number(term))?,
                    None => self.eval(item)?,
                };
                self.take(symbol, gathering)
            }
            _ => Err(internal("a comprehension has more than loops and filters").into()),
        }
    }

    fn provided(&mut self, condition: Term, work: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        match self.case_term(condition)? {
            FALSE => Ok(()),
            TRUE => work(self),
            condition => {
                let depth = self.conditions.len();
                self.conditions.push(condition);
                let result = work(self);
                self.conditions.truncate(depth);
                if let Err(Exit::Dead) = result { Ok(()) } else { result }
            }
        }
    }

    fn take(&mut self, symbol: Symbol, gathering: &mut Gathering) -> Flow<()> {
        match (gathering.fold, symbol.known()) {
            (Fold::Sum | Fold::Any, Some(Value::Int(0))) | (Fold::All, Some(Value::Int(1))) => return Ok(()),
            _ => {}
        }
        let guard = self.guard_from(gathering.depth);
        if !matches!(gathering.fold, Fold::Any | Fold::All) {
            gathering.items.push(Item { guard, symbol });
            return Ok(());
        }
        // All that is kept of these is that the item doesn't decide the fold.
        let truth = self.term(&symbol)?;
        let is_idle = if gathering.fold == Fold::All { truth } else { self.terms.not(truth) };
        let goes_on = self.terms.implies(guard, is_idle);
        gathering.items.push(Item { guard: goes_on, symbol: BLANK });
        self.premises.push(goes_on);
        if goes_on == FALSE { Err(Exit::Decided) } else { Ok(()) }
    }

    fn fold(&mut self, fold: Fold, items: Vec<Item>) -> Flow<Symbol> {
        let numbers = items.iter().map(|item| item.symbol.term(self.terms)).collect::<Option<Vec<_>>>();
        let total =
            |numbers: &Vec<Term>| numbers.iter().map(|&term| i128::from(self.terms.magnitude(term))).sum::<i128>();
        let numbers = numbers.filter(|numbers| total(numbers) <= LARGEST.into());
        let term = match (fold, numbers) {
            (Fold::List, _) => return Ok(Symbol::list(items)),
            (Fold::Set, _) => return self.operate(Op::ToSet, &[Symbol::list(items)]),
            (Fold::Map, _) => return self.operate(Op::ToMap, &[Symbol::list(items)]),
            (Fold::All | Fold::Any, _) => {
                let is_undecided = self.terms.all(items.iter().map(|item| item.guard));
                if fold == Fold::All { is_undecided } else { self.terms.not(is_undecided) }
            }
            (Fold::Sum, Some(numbers)) => {
                let summands: Vec<Term> =
                    items.iter().zip(numbers).map(|(item, term)| self.terms.product(item.guard, term)).collect();
                self.terms.count(summands)
            }
            (Fold::Sum | Fold::Product, _) => {
                let op = if fold == Fold::Sum { Op::Add } else { Op::Multiply };
                let unit = Symbol::Known(crate::eval::start_of(fold));
                return items.into_iter().try_fold(unit.clone(), |so_far, item| {
                    let operand = self.merge(item.guard, &[unit.clone(), item.symbol])?;
                    self.operate(op, &[so_far, operand])
                });
            }
            (Fold::Min | Fold::Max, numbers) => return self.extreme(fold, items, numbers),
        };
        Ok(self.number(term))
    }

    fn extreme(&mut self, fold: Fold, items: Vec<Item>, numbers: Option<Vec<Term>>) -> Flow<Symbol> {
        let evaluator = self.evaluator;
        let has_any = self.terms.any(items.iter().map(|item| item.guard));
        let is_empty = self.terms.not(has_any);
        self.refuse_if(is_empty, &[], &|_| evaluator.conclude(fold, crate::eval::start_of(fold)))?;
        if let Some(numbers) = numbers {
            let sign = if fold == Fold::Min { -1 } else { 1 };
            let floor = numbers.iter().map(|&term| self.terms.scaled_bounds(term, sign).0).fold(i64::MAX, i64::min);
            let floor = self.terms.constant(floor);
            let part = |(item, term): (&Item, Term)| {
                let signed = self.terms.sum(0, [(term, sign)]);
                self.terms.select(item.guard, vec![floor, signed])
            };
            let parts: Vec<Term> = items.iter().zip(numbers).map(part).collect();
            let greatest = self.terms.max(parts);
            let extreme = self.terms.sum(0, [(greatest, sign)]);
            return Ok(self.number(extreme));
        }
        let mut items = items.into_iter();
        let mut best = items.next().ok_or(Exit::Dead)?;
        for item in items {
            let both = self.operate(
                if fold == Fold::Min { Op::Min } else { Op::Max },
                &[best.symbol.clone(), item.symbol.clone()],
            )?;
            let with_item = self.merge(best.guard, &[item.symbol, both])?;
            best = Item {
                guard: self.terms.any([best.guard, item.guard]),
                symbol: self.merge(item.guard, &[best.symbol, with_item])?,
            };
        }
        Ok(best.symbol)
    }
}
