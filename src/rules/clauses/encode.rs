//! The Tseitin transformation: a literal for each condition, and for a number one for each of its values.

use super::{Clauses, Lit, Values};
use crate::rules::terms::{Node, Term, deeper, nearest};
use std::collections::BTreeMap;

impl Clauses<'_> {
    /// A literal that is true just where the condition is.
    pub fn condition(&mut self, term: Term) -> Lit {
        if let Some(&known) = self.conditions.get(&term) {
            return known;
        }
        let literal = deeper(|| self.gate(term)).unwrap_or_else(|| {
            let literal = self.formula.fresh();
            self.shape(term, literal);
            self.deferred.push((term, literal));
            literal
        });
        self.conditions.insert(term, literal);
        literal
    }

    /// Gives `None` for what must be deferred.
    fn gate(&mut self, term: Term) -> Option<Lit> {
        match self.terms.node(term).clone() {
            Node::Table(variable, table) => {
                let values: Vec<_> =
                    table.iter().copied().zip(self.variables[variable as usize].iter().copied()).collect();
                Some(self.among(&values, |value| value != 0))
            }
            Node::Within(part, low, high) => self.within(part, low, high),
            Node::Sum(..) => self.within(term, 1, 1),
            Node::Select(index, options) if options.iter().all(|&option| self.terms.is_condition(option)) => {
                let places = self.values(index)?;
                let taken = |&(place, is_taken): &(i64, Lit)| {
                    (is_taken, self.condition(options[nearest(place, options.len())]))
                };
                let cases: Vec<(Lit, Lit)> = places.iter().map(taken).collect();
                let gate = self.formula.fresh();
                for &(is_taken, holds) in &cases {
                    self.formula.clause([!is_taken, !holds, gate]);
                    self.formula.clause([!is_taken, holds, !gate]);
                }
                // These follow, but let the solver know it before the index has a value.
                self.formula.clause(cases.iter().map(|case| case.1).chain([!gate]));
                self.formula.clause(cases.iter().map(|case| !case.1).chain([gate]));
                Some(gate)
            }
            Node::Shape(..) => None,
            _ => self.compound(term).map(|values| self.among(&values, |value| value != 0)),
        }
    }

    /// Whether the one that is true has a value that passes the test.
    pub(super) fn among(&mut self, values: &[(i64, Lit)], test: impl Fn(i64) -> bool) -> Lit {
        let side =
            |passes: bool| values.iter().filter(|own| test(own.0) == passes).map(|own| own.1).collect::<Vec<_>>();
        let passing = side(true);
        let failing = side(false);
        if failing.len() < 2 {
            return !self.formula.any(failing);
        }
        let gate = self.formula.any(passing.iter().copied());
        if passing.len() > 1 {
            failing.iter().for_each(|&literal| self.formula.clause([!literal, !gate]));
            self.formula.clause(failing.into_iter().chain([gate]));
        }
        gate
    }

    pub(super) fn values(&mut self, term: Term) -> Option<Values> {
        if let Some(known) = self.values.get(&term) {
            return known.clone();
        }
        let values = if self.terms.bounds(term) == (0, 1) {
            let holds = self.condition(term);
            Some([(0, !holds), (1, holds)].into())
        } else {
            deeper(|| self.compound(term))
        };
        self.values.insert(term, values.clone());
        values
    }

    /// The values of a term, from those of its parts.
    fn compound(&mut self, term: Term) -> Option<Values> {
        let truth = self.formula.truth;
        match self.terms.node(term).clone() {
            Node::Constant(value) => Some([(value, truth)].into()),
            Node::Table(variable, table) => {
                let cases = table.iter().zip(&self.variables[variable as usize]).map(|(&value, &own)| (value, own));
                Some(self.grouped(cases.collect()))
            }
            Node::Sum(..) => self.sum_values(term, |sum| sum),
            Node::Remainder(part, divisor) => self.sum_values(part, |sum| sum.rem_euclid(divisor)),
            Node::Quotient(part, divisor) => {
                let values = self.values(part)?;
                self.combined(&values, &[(divisor, truth)], i64::div_euclid)
            }
            Node::Product(a, b) => {
                let a = self.values(a)?;
                let b = self.values(b)?;
                self.combined(&a, &b, |a, b| a * b)
            }
            Node::Max(parts) => parts[1..].iter().try_fold(self.values(parts[0])?, |so_far, &part| {
                let own = self.values(part)?;
                self.combined(&so_far, &own, i64::max)
            }),
            Node::Select(index, options) => {
                let mut cases = Vec::new();
                for &(place, is_taken) in self.values(index)?.iter() {
                    let own = self.values(options[nearest(place, options.len())])?;
                    cases.extend(own.iter().map(|&(value, has_it)| (value, [is_taken, has_it])));
                    self.affords(cases.len() as u64).then_some(())?;
                }
                Some(self.of_cases(cases))
            }
            Node::Within(..) | Node::Shape(..) => self.values(term),
        }
    }

    /// `reduced` is applied to each partial sum.
    fn sum_values(&mut self, sum: Term, reduced: impl Fn(i64) -> i64) -> Option<Values> {
        let (offset, parts) = self.terms.summands(sum);
        let start = self.formula.size;
        parts.iter().try_fold([(reduced(offset), self.formula.truth)].into(), |so_far: Values, &(part, times)| {
            let own = self.values(part).filter(|_| self.affords(self.formula.size - start))?;
            self.combined(&so_far, &own, |a, b| reduced(a + times * b))
        })
    }

    fn combined(&mut self, a: &[(i64, Lit)], b: &[(i64, Lit)], operation: impl Fn(i64, i64) -> i64) -> Option<Values> {
        self.affords(a.len() as u64 * b.len() as u64).then_some(())?;
        let operation = &operation;
        let cases =
            a.iter().flat_map(|&(a, first)| b.iter().map(move |&(b, second)| (operation(a, b), [first, second])));
        Some(match (a, b) {
            ([_], _) => self.grouped(cases.map(|(value, [_, own])| (value, own)).collect()),
            (_, [_]) => self.grouped(cases.map(|(value, [own, _])| (value, own)).collect()),
            _ => self.of_cases(cases.collect()),
        })
    }

    /// From literals of which just one is true, and several may have one value.
    fn grouped(&mut self, mut cases: Vec<(i64, Lit)>) -> Values {
        cases.sort_by_key(|&(value, _)| value);
        let groups: Vec<&[(i64, Lit)]> = cases.chunk_by(|a, b| a.0 == b.0).collect();
        if let [first, second] = groups[..] {
            let is_second = self.among(&cases, |value| value == second[0].0);
            return [(first[0].0, !is_second), (second[0].0, is_second)].into();
        }
        groups.iter().map(|same| (same[0].0, self.formula.any(same.iter().map(|own| own.1)))).collect()
    }

    /// From pairs of literals, of which just one has both true.
    fn of_cases(&mut self, cases: Vec<(i64, [Lit; 2])>) -> Values {
        let mut literals: BTreeMap<i64, Lit> = cases.iter().map(|case| (case.0, self.formula.truth)).collect();
        let choice = self.formula.choice(literals.len());
        literals.values_mut().zip(choice).for_each(|(literal, own)| *literal = own);
        cases.into_iter().for_each(|(value, [a, b])| self.formula.clause([!a, !b, literals[&value]]));
        literals.into_iter().collect()
    }
}
