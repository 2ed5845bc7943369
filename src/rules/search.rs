//! What clause learning can tell without a count: some of the runs, and the marks that some run or every run makes.

use super::clauses::{Clauses, Lit, Solved};
use super::constraints::{Constraints, Role, Statement};
use super::race::Learner;
use super::terms::{Memo, Term};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::tuning::Deriving;
use crate::base::usage::Usage;
use crate::base::watch::Watch;
use crate::value::Value;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Sought {
    /// This many, or all if there are fewer.
    Runs(usize),
    /// The marks that some run makes: its brave consequences.
    Possible,
    /// Those that every run makes: its backbone.
    Forced,
}

#[derive(Default)]
pub struct Found {
    /// The value of each variable, in order. For marks there is only the first run.
    pub runs: Vec<Vec<u32>>,
    pub marks: Vec<Value>,
}

pub struct Search<'a> {
    clauses: Clauses<'a>,
    rules: Vec<Term>,
    sought: Sought,
    found: Found,
    /// The marks that no run so far has made, or for `Forced` left out, each with the literal that says that one does.
    open: Vec<(Value, Lit)>,
    /// It makes the solver seek such a run.
    switch: Option<Lit>,
}

impl<'a> Search<'a> {
    pub fn new(
        constraints: &Constraints,
        sought: Sought,
        settings: &Deriving,
        watch: &'a Watch,
        usage: &'a Usage,
    ) -> Outcome<Search<'a>> {
        let sizes = constraints.variables.iter().map(|coded| coded.size());
        let mut clauses = Clauses::new(constraints.terms.clone(), sizes, settings, watch, usage)?;
        let mut rules: Vec<Term> = constraints.rules().map(|rule| rule.term).collect();
        // Clues go first, so that the solver can drop the clauses that they settle.
        rules.sort_by_key(|&rule| !constraints.terms.is_leaf(rule));
        rules.iter().try_for_each(|&rule| clauses.require(clauses.formula.truth, rule))?;
        let mut makers = BTreeMap::<&Value, Vec<Lit>>::new();
        for Statement { role, term, .. } in &constraints.statements {
            if let (Role::Mark(key), Sought::Possible | Sought::Forced) = (role, sought) {
                makers.entry(key).or_default().push(clauses.condition(*term));
            }
        }
        let news = |(key, makers): (&Value, Vec<Lit>)| {
            let is_made = clauses.formula.any(makers);
            (key.clone(), if sought == Sought::Forced { !is_made } else { is_made })
        };
        let open = makers.into_iter().map(news).collect();
        Ok(Search { clauses, rules, sought, found: Found::default(), open, switch: None })
    }

    fn take(&mut self, run: Vec<u32>) -> Outcome<()> {
        let Search { clauses, found, open, .. } = self;
        let mut memo = Memo::default();
        let holds =
            |&rule: &Term| clauses.terms.evaluate(rule, &|variable| run[variable as usize] as usize, &mut memo) != 0;
        if !self.rules.iter().all(holds) {
            return Err(internal("a model of the clauses breaks a rule"));
        }
        if let Sought::Runs(_) = self.sought {
            clauses.exclude(&run);
            found.runs.push(run);
            return Ok(());
        }
        found.runs.extend(found.runs.is_empty().then_some(run));
        let formula = &mut clauses.formula;
        found.marks.extend(open.extract_if(.., |(_, is_news)| formula.is_true(*is_news)).map(|(key, _)| key));
        let switch = formula.fresh();
        formula.clause(open.iter().map(|&(_, is_news)| is_news).chain([!switch]));
        if let Some(old) = self.switch.replace(switch) {
            formula.clause([!old]);
        }
        Ok(())
    }
}

impl Learner for Search<'_> {
    type Answer = Found;

    fn turn(&mut self, mut conflicts: u64) -> Outcome<Option<Found>> {
        while self.sought != Sought::Runs(self.found.runs.len()) {
            match self.clauses.solve(self.switch.as_slice(), &mut conflicts)? {
                Solved::Yes(run) => self.take(run)?,
                Solved::No => break,
                Solved::NotYet => return Ok(None),
            }
        }
        let mut found = std::mem::take(&mut self.found);
        found.runs.sort_unstable();
        if self.sought == Sought::Forced {
            found.marks = self.open.drain(..).map(|(key, _)| key).collect();
        }
        Ok(Some(found))
    }

    fn work(&self) -> u64 {
        self.clauses.formula.work()
    }
}
