//! Sends each operation on unknowns to the code for its operands, or failing that to a table. Arithmetic and comparisons are here.

use super::{Flow, Grounder};
use crate::ir::{Rounding, Type};
use crate::rules::symbol::{Entry, Item, Sort, Source, Symbol};
use crate::rules::terms::{FALSE, LARGEST, TRUE, Term};
use crate::value::Op;

impl Grounder<'_> {
    pub(super) fn operate(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        let evaluator = self.evaluator;
        if let Some(values) =
            operands.iter().map(|operand| operand.known().cloned()).collect::<Option<smallvec::SmallVec<[_; 3]>>>()
        {
            return self.settle(evaluator.operate(op, &values));
        }
        match (op, operands) {
            (Op::Same, [only]) => return Ok(only.clone()),
            (Op::Tuple, parts) => return Ok(Symbol::tuple(parts.to_vec())),
            (Op::List, items) => return Ok(Symbol::sure_list(items.iter().cloned())),
            _ => {}
        }
        let numbers =
            operands.iter().map(|operand| operand.term(self.terms)).collect::<Option<smallvec::SmallVec<[_; 3]>>>();
        if let Some(term) = numbers.and_then(|numbers| self.arithmetic(op, &numbers)) {
            return Ok(self.number(term));
        }
        if !self.read_one_variable(operands) {
            if let Some(term) = self.compare(op, operands)? {
                return Ok(self.number(term));
            }
            if let Some(symbol) = self.on_collections(op, operands)? {
                return Ok(symbol);
            }
            if let Some(symbol) = self.global(op, operands)? {
                return Ok(symbol);
            }
        }
        self.tabulate(operands, &|values| evaluator.operate(op, values))
    }

    /// Of an operation that gives a bool.
    pub(super) fn test(&mut self, op: Op, a: &Symbol, b: &Symbol) -> Flow<Term> {
        let truth = self.operate(op, &[a.clone(), b.clone()])?;
        self.term(&truth)
    }

    /// Gives `None` if it has no term, or that might be too large.
    fn arithmetic(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let terms = &mut *self.terms;
        let magnitudes = operands.iter().map(|&operand| i128::from(terms.magnitude(operand)));
        let magnitude: i128 = if op == Op::Multiply { magnitudes.product() } else { magnitudes.sum() };
        if magnitude > LARGEST.into() {
            return None;
        }
        let positive = operands.last().and_then(|&last| terms.as_constant(last)).filter(|&value| value > 0);
        let mut negated = |term| terms.difference(FALSE, term);
        Some(match (op, operands, positive) {
            (Op::Negate, &[a], _) => negated(a),
            (Op::Abs, &[a], _) => {
                let parts = [a, negated(a), FALSE];
                terms.max(parts)
            }
            (Op::Min, &[a, b], _) => {
                let parts = [a, b].map(negated);
                let greatest = terms.max(parts);
                terms.difference(FALSE, greatest)
            }
            (Op::Max, &[a, b], _) => terms.max([a, b]),
            (Op::Add, &[a, b], _) => terms.sum(0, [(a, 1), (b, 1)]),
            (Op::Subtract, &[a, b], _) => terms.difference(a, b),
            (Op::Multiply, &[a, b], _) => terms.product(a, b),
            (Op::FloorDivide, &[a, _], Some(divisor)) => terms.quotient(a, divisor),
            (Op::Modulo, &[a, _], Some(divisor)) => terms.remainder(a, divisor),
            (Op::Not, &[a], _) => terms.not(a),
            (Op::Xor, &[a, b], _) if terms.is_condition(a) && terms.is_condition(b) => {
                let count = terms.count([a, b]);
                terms.remainder(count, 2)
            }
            (Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual, &[a, b], _) => {
                let excess = terms.difference(a, b);
                let low = if matches!(op, Op::Equal | Op::NotEqual) { 0 } else { i64::MIN };
                let holds = terms.within(excess, low, -i64::from(op == Op::Less));
                if op == Op::NotEqual { terms.not(holds) } else { holds }
            }
            (Op::InRange, &[value, from, to], _) => match terms.as_constant(from).zip(terms.as_constant(to)) {
                Some((from, to)) => terms.within(value, from, to - 1),
                None => {
                    let both =
                        [self.arithmetic(Op::LessEqual, &[from, value])?, self.arithmetic(Op::Less, &[value, to])?];
                    self.terms.all(both)
                }
            },
            _ => return None,
        })
    }

    /// For operands that have parts.
    fn compare(&mut self, op: Op, operands: &[Symbol]) -> Flow<Option<Term>> {
        let [a, b] = operands else { return Ok(None) };
        Ok(Some(match (op, a.sort()) {
            (_, Sort::Scalar) => return Ok(None),
            (Op::Equal, _) => self.equal(a, b)?,
            (Op::NotEqual, _) => self.equal(a, b).map(|same| self.terms.not(same))?,
            (Op::Less, Sort::Tuple | Sort::List) => self.less(a, b)?,
            (Op::LessEqual, Sort::Tuple | Sort::List) => self.less(b, a).map(|greater| self.terms.not(greater))?,
            _ => return Ok(None),
        }))
    }

    /// What each has at each place, or for each key.
    fn paired(&mut self, a: &Symbol, b: &Symbol) -> Flow<Vec<Vec<Option<Item>>>> {
        let [a, b] = match a.sort() {
            Sort::Tuple => [self.parts(a)?, self.parts(b)?].map(|parts| parts.into_iter().map(Item::sure).collect()),
            Sort::List => [self.by_place(a)?, self.by_place(b)?],
            _ => return Ok(self.side_by_side(&[a.clone(), b.clone()])?.into_iter().map(|(_, items)| items).collect()),
        };
        Ok((0..a.len().max(b.len())).map(|place| vec![a.get(place).cloned(), b.get(place).cloned()]).collect())
    }

    fn equal(&mut self, a: &Symbol, b: &Symbol) -> Flow<Term> {
        if let (Symbol::List(list), Symbol::Known(known)) | (Symbol::Known(known), Symbol::List(list)) = (a, b) {
            match &list.source {
                Some(Source::Streaks(bools)) => return Ok(self.has_streaks(bools, &known.parts())),
                Some(Source::Sorted(items)) => return self.is_arrangement(items, &known.parts()),
                None => {}
            }
        }
        let mut all = Vec::new();
        for pair in self.paired(a, b)? {
            let [a, b] = [0, 1].map(|side| pair[side].as_ref().map_or(FALSE, |item| item.guard));
            let excess = self.terms.difference(a, b);
            all.push(self.terms.is(excess, 0));
            if let [Some(a), Some(b)] = &pair[..] {
                let same = self.test(Op::Equal, &a.symbol, &b.symbol)?;
                all.push(self.terms.implies(a.guard, same));
            }
        }
        Ok(self.terms.all(all))
    }

    /// In dictionary order.
    fn less(&mut self, a: &Symbol, b: &Symbol) -> Flow<Term> {
        let mut less = FALSE;
        for pair in self.paired(a, b)?.iter().rev() {
            if let [Some(a), Some(b)] = &pair[..] {
                let options = vec![self.test(Op::Less, &a.symbol, &b.symbol)?, less];
                let same = self.test(Op::Equal, &a.symbol, &b.symbol)?;
                less = self.terms.select(same, options);
            }
            let [a, b] = [0, 1].map(|side| pair[side].as_ref().map_or(FALSE, |item| item.guard));
            less = self.terms.either(a, TRUE, less);
            less = self.terms.all([b, less]);
        }
        Ok(less)
    }

    pub(super) fn widen(&mut self, symbol: Symbol, ty: &Type, rounding: Rounding) -> Flow<Symbol> {
        let evaluator = self.evaluator;
        let is_changed = &mut |part: &Type| matches!(part, Type::Float | Type::Ratio | Type::Map(..));
        match (&symbol, self.program.resolve(ty)) {
            _ if !self.program.type_contains(ty, is_changed) => Ok(symbol),
            (Symbol::Tuple(parts), Type::Tuple(types) | Type::Record(_, types)) => {
                let parts = parts.iter().zip(types.iter()).map(|(part, ty)| self.widen(part.clone(), ty, rounding));
                Ok(Symbol::tuple(parts.collect::<Flow<_>>()?))
            }
            (Symbol::List(list), Type::List(ty)) => {
                let item = |item: &Item| {
                    Ok(Item { guard: item.guard, symbol: self.widen(item.symbol.clone(), ty, rounding)? })
                };
                Ok(Symbol::list(list.items.iter().map(item).collect::<Flow<_>>()?))
            }
            (Symbol::Map(entries), Type::Map(key, ty)) if !self.program.type_contains(key, is_changed) => {
                let entry =
                    |own: &Entry| Ok(Entry { symbol: self.widen(own.symbol.clone(), ty, rounding)?, ..own.clone() });
                Ok(Symbol::keyed(Sort::Map, entries.iter().map(entry).collect::<Flow<_>>()?))
            }
            _ => self.tabulate(&[symbol], &|values| evaluator.widen(&values[0], ty, rounding)),
        }
    }
}
