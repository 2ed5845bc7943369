//! Rules as clauses, for conflict-driven clause learning in the `batsat` crate.
//!
//! `encode` and `sums` give each condition a literal, and `cuts` sees to connected sets and loops. Anything that they leave out
//! is checked on each model that the solver finds, and if it is broken a *nogood* rules out those values.

mod cuts;
mod encode;
mod formula;
mod sums;

pub use formula::{Formula, Lit};

use super::terms::{Memo, Node, Term, Terms};
use crate::base::diagnostic::Outcome;
use crate::base::tuning::Deriving;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use std::rc::Rc;

/// A model that breaks a rule costs as much as this many conflicts.
const CONFLICTS_FOR_A_MODEL: u64 = 4;
/// All the terms together may take this many times the clauses that one may.
const LARGE_TERMS: u64 = 40;

/// Each value of a term in order, with the literal that says that it has it.
type Values = Rc<[(i64, Lit)]>;

pub struct Clauses<'a> {
    pub formula: Formula<'a>,
    pub terms: Terms,
    /// For each variable, the literal of each value.
    variables: Vec<Vec<Lit>>,
    conditions: Memo<Lit>,
    /// There are none for a term that has too many.
    values: Memo<Option<Values>>,
    /// The order encoding: for each value, whether the term is at least that.
    ladders: Memo<Values>,
    /// The binary digits of a sum, less the least that it could be.
    digits: Memo<Rc<[Lit]>>,
    /// The conditions that are checked on each model.
    deferred: Vec<(Term, Lit)>,
    most_clauses: u64,
    watch: &'a Watch,
    usage: &'a Usage,
}

pub enum Solved {
    /// The value of each variable.
    Yes(Vec<u32>),
    No,
    /// The conflicts have run out.
    NotYet,
}

impl<'a> Clauses<'a> {
    /// With no rules yet. `sizes` are those of the variables.
    pub fn new(
        terms: Terms,
        sizes: impl Iterator<Item = usize>,
        settings: &Deriving,
        watch: &'a Watch,
        usage: &'a Usage,
    ) -> Outcome<Clauses<'a>> {
        let mut formula = Formula::new(watch);
        let variables = sizes.map(|size| watch.check().map(|()| formula.choice(size))).collect::<Outcome<_>>()?;
        Ok(Clauses {
            formula,
            terms,
            variables,
            conditions: Memo::default(),
            values: Memo::default(),
            ladders: Memo::default(),
            digits: Memo::default(),
            deferred: Vec::new(),
            most_clauses: settings.clauses_for_a_term,
            watch,
            usage,
        })
    }

    /// The condition must hold wherever the guard does.
    pub fn require(&mut self, guard: Lit, condition: Term) -> Outcome<()> {
        for rule in self.terms.conjuncts(condition) {
            match self.terms.node(rule).clone() {
                Node::Shape(..) => self.shape(rule, guard),
                Node::Within(sum, low, high) if self.require_within(guard, sum, low, high) => {}
                _ => {
                    let holds = self.condition(rule);
                    self.formula.clause([!guard, holds]);
                }
            }
        }
        self.watch.check()
    }

    /// Whether one term may take this many more clauses.
    fn affords(&self, clauses: u64) -> bool {
        clauses <= self.most_clauses
            && self.formula.size < (LARGE_TERMS * self.most_clauses).max(1 << 16)
            && !self.watch.stopped()
    }

    /// If it is a connected set or a loop, it must hold where the literal does.
    fn shape(&mut self, term: Term, holds: Lit) {
        if let Node::Shape(graph, parts) = self.terms.node(term).clone() {
            let literals: Vec<Lit> = parts.iter().map(|&part| self.condition(part)).collect();
            self.formula.shape(&graph, &literals, holds);
        }
    }

    /// Rules out these values of the variables, all together.
    pub fn exclude(&mut self, assignment: &[u32]) {
        self.formula.clause(self.variables.iter().zip(assignment).map(|(own, &value)| !own[value as usize]));
    }

    pub fn solve(&mut self, assumptions: &[Lit], conflicts: &mut u64) -> Outcome<Solved> {
        loop {
            let verdict = self.formula.solve(assumptions, conflicts)?;
            self.usage.add(Technique::Cut, std::mem::take(&mut self.formula.cuts.conflicts));
            match verdict {
                Some(true) => *conflicts = conflicts.saturating_sub(CONFLICTS_FOR_A_MODEL),
                Some(false) => return Ok(Solved::No),
                None => return Ok(Solved::NotYet),
            }
            let value = |own: &Vec<Lit>| own.iter().take_while(|&&literal| !self.formula.is_true(literal)).count();
            let assignment: Vec<u32> = self.variables.iter().map(|own| value(own) as u32).collect();
            let nogoods = self.nogoods(&assignment);
            if nogoods.is_empty() {
                return Ok(Solved::Yes(assignment));
            }
            self.usage.add(Technique::Nogood, nogoods.len());
            nogoods.into_iter().for_each(|clause| self.formula.clause(clause));
        }
    }

    /// For each deferred condition that the latest model has wrong, a clause that says what it is for those values.
    fn nogoods(&self, assignment: &[u32]) -> Vec<Vec<Lit>> {
        let value_of = |variable| assignment[variable as usize] as usize;
        let mut memo = Memo::default();
        let nogood = |&(term, literal): &(Term, Lit)| {
            let right = if self.terms.evaluate(term, &value_of, &mut memo) != 0 { literal } else { !literal };
            let differs = |(variable, _)| !self.variables[variable as usize][value_of(variable)];
            (!self.formula.is_true(right))
                .then(|| self.terms.support([term]).into_iter().map(differs).chain([right]).collect())
        };
        self.deferred.iter().filter_map(nogood).collect()
    }
}
