//! Maps of chances. One that depends on the state is held as fractions of two registers, which are not reduced.

use super::Lowering;
use crate::base::diagnostic::{Outcome, fault};
use crate::ir::{Expr, Fold, Kind, Type};
use crate::kernel::form::{ONE, Operand, ZERO};
use crate::kernel::symbols::{Flow, List, Stop, Symbol};
use crate::value::{Op, Value};
use std::rc::Rc;

/// The denominator is positive.
#[derive(Clone, Copy)]
struct Fraction {
    above: Operand,
    below: Operand,
}

impl Lowering<'_> {
    /// A list with a tuple for each outcome, in order: its value, its numerator and its denominator.
    pub(super) fn outcomes(&mut self, map: &Expr) -> Flow<Symbol> {
        let path = self.path.clone();
        let block = self.calc.code.current();
        let tabulated = self.expr(map).and_then(|map| self.calc.map_options("chances", &map, &fractions));
        if !matches!(tabulated, Err(Stop::Unsupported(_))) {
            return tabulated;
        }
        self.calc.code.switch_to(block);
        self.path = path;
        let outcomes = match &map.kind {
            Kind::Apply(Op::Map, entries) => {
                List::of(entries.iter().map(|entry| self.outcome(entry)).collect::<Flow<_>>()?)
            }
            Kind::Gather(Fold::Map, slot, loops) => {
                let variable = self.nesting.base + slot;
                self.path.variables[variable] = Symbol::List(List::of(Vec::new()));
                self.expr(loops)?;
                let gathered = std::mem::replace(&mut self.path.variables[variable], Symbol::Unset);
                self.calc.as_list(&gathered)?
            }
            _ => return tabulated,
        };
        self.insist_on_whole(&outcomes)?;
        self.in_order(outcomes)
    }

    /// Of one `value: chance`.
    pub(super) fn outcome(&mut self, entry: &Expr) -> Flow<Symbol> {
        let Kind::Apply(Op::Tuple, parts) = &entry.kind else { return self.calc.unsupported("it builds a map") };
        let value = self.expr(&parts[0])?;
        let Fraction { above, below } = self.fraction(&parts[1])?;
        let is_possible = self.calc.code.less_equal(ZERO, above);
        self.calc.insist(is_possible)?;
        Ok(Symbol::tuple(vec![value, above.into(), below.into()]))
    }

    fn fraction(&mut self, chance: &Expr) -> Flow<Fraction> {
        let is_ratio = *self.calc.evaluator.program.resolve(&chance.ty) == Type::Ratio;
        match &chance.kind {
            Kind::Apply(op @ (Op::Add | Op::Subtract | Op::Multiply | Op::Divide), operands) if is_ratio => {
                let left = self.fraction(&operands[0])?;
                let right = self.fraction(&operands[1])?;
                self.combine(*op, left, right)
            }
            Kind::If(parts) if is_ratio => {
                let arm = |this: &mut Self, arm: usize| {
                    this.fraction(&parts[arm]).map(|own| Symbol::tuple(vec![own.above.into(), own.below.into()]))
                };
                let condition = self.integer(&parts[0])?;
                let taken = self.branch(condition, |this| arm(this, 1), |this| arm(this, 2))?;
                let parts = self.calc.as_tuple(&taken)?;
                Ok(Fraction { above: self.calc.number(&parts[0])?, below: self.calc.number(&parts[1])? })
            }
            _ => {
                let number = self.expr(chance)?;
                if number.is_number() {
                    return Ok(Fraction { above: self.calc.number(&number)?, below: ONE });
                }
                let above = self.calc.operation(Op::Numerator, std::slice::from_ref(&number))?;
                let below = self.calc.operation(Op::Denominator, &[number])?;
                Ok(Fraction { above: self.calc.number(&above)?, below: self.calc.number(&below)? })
            }
        }
    }

    fn combine(&mut self, op: Op, left: Fraction, mut right: Fraction) -> Flow<Fraction> {
        if op == Op::Divide {
            let is_positive = self.calc.code.less(ZERO, right.above);
            self.calc.insist(is_positive)?;
            right = Fraction { above: right.below, below: right.above };
        }
        let code = &mut self.calc.code;
        if matches!(op, Op::Multiply | Op::Divide) {
            let above = code.multiply(left.above, right.above);
            return Ok(Fraction { above, below: code.multiply(left.below, right.below) });
        }
        let [left_factor, right_factor] = match (left.below.constant(), right.below.constant()) {
            _ if left.below == right.below => [ONE, ONE],
            (Some(a), Some(b)) if a % b == 0 => [ONE, (a / b).into()],
            (Some(a), Some(b)) if b % a == 0 => [(b / a).into(), ONE],
            _ => [right.below, left.below],
        };
        let first = code.multiply(left.above, left_factor);
        let second = code.multiply(right.above, right_factor);
        let above = if op == Op::Add { code.add(first, second) } else { code.subtract(first, second) };
        Ok(Fraction { above, below: code.multiply(left.below, left_factor) })
    }

    /// Gives up unless the chances add up to one.
    fn insist_on_whole(&mut self, outcomes: &List) -> Flow<()> {
        let mut sum = Fraction { above: ZERO, below: ONE };
        for (outcome, place) in outcomes.items.iter().zip(0..) {
            let parts = self.calc.as_tuple(outcome)?;
            let above = self.calc.number(&parts[1])?;
            let below = self.calc.number(&parts[2])?;
            let is_present = self.calc.code.less(Operand::Constant(place), outcomes.length);
            let above = self.calc.code.select(is_present, above, ZERO);
            let below = self.calc.code.max(below, ONE);
            sum = self.combine(Op::Add, sum, Fraction { above, below })?;
        }
        let is_whole = self.calc.code.equal(sum.above, sum.below);
        self.calc.insist(is_whole)
    }

    /// Sorts them by their values, and gives up if one comes twice.
    fn in_order(&mut self, outcomes: List) -> Flow<Symbol> {
        let value = |outcome: &Symbol| self.calc.as_tuple(outcome).map(|parts| parts[0].clone());
        let values: Vec<Symbol> = outcomes.items.iter().map(value).collect::<Flow<_>>()?;
        let known: Option<Vec<Value>> = values.iter().map(Symbol::known).collect();
        if known.is_some_and(|values| values.is_sorted_by(|a, b| a < b)) {
            return Ok(Symbol::List(outcomes));
        }
        self.calc.insist_distinct(&Symbol::List(List { items: Rc::new(values), length: outcomes.length }))?;
        self.calc.list_operation(Op::Sorted, &[Symbol::List(outcomes)])
    }
}

fn fractions(map: &Value) -> Outcome<Value> {
    let outcome = |(value, chance): (Value, dashu_ratio::RBig)| {
        let (numerator, denominator) = chance.into_parts();
        let denominator = Value::from(denominator);
        denominator
            .small()
            .map(|_| Value::tuple([value, numerator.into(), denominator]))
            .ok_or_else(|| fault("a chance is too long for native code"))
    };
    Ok(Value::list(crate::eval::chances(map)?.into_iter().map(outcome).collect::<Result<Vec<_>, _>>()?))
}
