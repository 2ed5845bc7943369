//! Code that may fail. That is an error if any values of the unknowns lead to it, whatever the other rules say.

use super::{Exit, Flow, Grounder};
use crate::base::diagnostic::{Outcome, abridge, internal, limit};
use crate::base::limits;
use crate::ir::Type;
use crate::rules::symbol::{Sort, Symbol};
use crate::rules::terms::{FALSE, Memo, TRUE, Term, Terms, Variable};
use crate::value::{Op, Value};
use hashbrown::{HashMap, HashSet};

/// What the evaluator does with the values of some operands.
pub(super) type Work<'w> = &'w dyn Fn(&[Value]) -> Outcome<Value>;

/// The values of some variables. The others have their first.
type Witness = HashMap<Variable, usize, ahash::RandomState>;

impl Grounder<'_> {
    /// Takes what the evaluator has made of known values.
    pub(super) fn settle(&mut self, outcome: Outcome<Value>) -> Flow<Symbol> {
        let error = match outcome {
            Ok(value) => return Ok(Symbol::Known(value)),
            Err(error) => error,
        };
        if self.evaluator.check_progress().is_err() {
            return Err(error.into());
        }
        self.refuse_if(TRUE, &[], &|_| Err(error.clone()))?;
        Err(Exit::Dead)
    }

    /// For an operation that fails just when the condition holds.
    pub(super) fn fails_if(&mut self, condition: Term, op: Op, operands: &[Symbol]) -> Flow<()> {
        let evaluator = self.evaluator;
        self.refuse_if(condition, operands, &|values| evaluator.operate(op, values))
    }

    /// Seeks values that come here and meet the condition. With those, `work` gives the error.
    pub(super) fn refuse_if(&mut self, condition: Term, operands: &[Symbol], work: Work) -> Flow<()> {
        if condition == FALSE {
            return Ok(());
        }
        let mut needs: Vec<Term> = std::iter::once(condition).chain(self.conditions.iter().rev().copied()).collect();
        let mut witness = self.witness(&needs)?;
        let is_sure = needs.iter().chain(&self.premises).all(|&need| need == TRUE);
        let mut shown = needs.clone();
        if witness.is_some() && !self.premises.is_empty() {
            needs.extend(self.premises.iter().rev());
            witness = self.witness(&needs)?;
        }
        let Some(witness) = witness else { return if condition == TRUE { Err(Exit::Dead) } else { Ok(()) } };
        let mut memo = Memo::default();
        let mut of =
            |term| self.terms.evaluate(term, &|variable| witness.get(&variable).copied().unwrap_or(0), &mut memo);
        let values: Vec<Value> = operands.iter().map(|operand| operand.value(&mut of)).collect();
        let error = work(&values).err().ok_or_else(|| internal("a rule that must fail for some values doesn't"))?;
        if is_sure {
            return Err(error.into());
        }
        if shown.iter().all(|&need| need == TRUE) {
            shown = needs;
        }
        let variables: HashSet<Variable> =
            self.terms.support(shown).into_iter().map(|(variable, _)| variable).collect();
        let mut lines = Vec::new();
        for (field, symbol) in self.program.models[self.instance.model].fields.iter().zip(&self.fields) {
            self.describe((&field.name, &field.ty, symbol), &variables, &mut of, &mut lines);
        }
        let error = error
            .note(format!("this happens where {}", abridge(&lines.join(", "), 600)))
            .note("no other rule excuses it; guard it in the same rule, with `and` or `if`");
        Err(error.into())
    }

    /// Values for which all the conditions hold, by a depth-first search that remembers its dead ends.
    fn witness(&mut self, needs: &[Term]) -> Outcome<Option<Witness>> {
        let whole = self.terms.all(needs.iter().copied());
        let mut seen = HashSet::<Variable>::new();
        let variables = needs.iter().flat_map(|&need| self.terms.support([need]));
        let order: Vec<(Variable, usize)> = variables.filter(|&(variable, _)| seen.insert(variable)).collect();
        let mut terms = Terms::default();
        let mut trail = vec![(terms.renumbered(self.terms, whole, &order), 0)];
        let mut dead = HashSet::<Term, ahash::RandomState>::from_iter([FALSE]);
        while let Some(&(term, tried)) = trail.last() {
            let Some(variable) = terms.first_variable(term).filter(|&variable| tried < order[variable as usize].1)
            else {
                trail.pop();
                if term == TRUE {
                    let chosen = |&(term, tried): &(Term, usize)| {
                        Some((order[terms.first_variable(term)? as usize].0, tried - 1))
                    };
                    return Ok(Some(trail.iter().filter_map(chosen).collect()));
                }
                dead.insert(term);
                continue;
            };
            self.evaluator.watch.check()?;
            if terms.work > limits::AUTOMATON_WORK {
                return Err(limit("it is too hard to show that this never fails")
                    .help("test for the values that it can't take just before it, with `and` or `if`; if it is in a `while` or a recursion on many unknowns, say that with `connected` or with a list of the cases"));
            }
            trail.last_mut().into_iter().for_each(|(_, tried)| *tried += 1);
            let next = terms.assign(term, variable, tried, &mut Memo::default());
            trail.extend((!dead.contains(&next)).then_some((next, 0)));
        }
        self.terms.work += terms.work;
        Ok(None)
    }

    /// Adds a line for each part of an unknown that has one of the variables.
    fn describe(
        &self,
        (name, ty, symbol): (&str, &Type, &Symbol),
        variables: &HashSet<Variable>,
        of: &mut dyn FnMut(Term) -> i64,
        lines: &mut Vec<String>,
    ) {
        let is_shown = |term| self.terms.first_variable(term).is_some_and(|variable| variables.contains(&variable));
        match (symbol, self.program.resolve(ty)) {
            _ if symbol.all_terms(&mut |term| !is_shown(term)) => {}
            (Symbol::List(list), Type::List(ty)) if list.items.iter().all(|item| item.guard == TRUE) => {
                for (place, item) in list.items.iter().enumerate() {
                    self.describe((&format!("{name}[{place}]"), ty, &item.symbol), variables, of, lines);
                }
            }
            (Symbol::Set(entries) | Symbol::Map(entries), Type::Set(key) | Type::Map(key, _)) => {
                for entry in entries.iter() {
                    let key = || self.evaluator.brief(key, &entry.key);
                    let is_there = of(entry.guard) != 0;
                    if is_shown(entry.guard) {
                        lines.push(format!("{} {} {name}", key(), if is_there { "in" } else { "not in" }));
                    }
                    if let (Type::Map(_, ty), Sort::Map, true) = (self.program.resolve(ty), symbol.sort(), is_there) {
                        self.describe((&format!("{name}[{}]", key()), ty, &entry.symbol), variables, of, lines);
                    }
                }
            }
            _ => lines.push(format!("{name} = {}", self.evaluator.brief(ty, &symbol.value(of)))),
        }
    }
}
