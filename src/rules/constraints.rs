//! What grounding leaves: statements about variables. They are made again whenever the variables are recoded.

use super::sweep::Setting;
use super::terms::{FALSE, Memo, Node, Term, Terms, Variable};
use super::unknowns::Declared;
use crate::base::diagnostic::{Fault, limit};
use crate::base::source::Span;
use crate::value::Value;
use hashbrown::HashSet;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Role {
    /// The term must hold.
    Rule,
    /// It is added to the score.
    Score,
    /// Where it is 1, this is marked.
    Mark(Value),
}

pub struct Origin {
    pub span: Span,
    /// The numbers in the values of the loops around it.
    pub coordinates: Vec<i64>,
    /// What a user's rule is called, if that was asked for.
    pub label: Option<String>,
}

pub fn large_score() -> Fault {
    limit("a score among rules must lie within 2 ** 60 of zero")
}

#[derive(Clone)]
pub struct Statement {
    pub role: Role,
    pub term: Term,
    pub origin: Rc<Origin>,
}

/// A variable as it is coded now.
#[derive(Clone)]
pub struct Coded {
    /// What each of its values says of a declared one, if anything.
    pub meanings: Vec<Option<Setting>>,
    pub coordinates: Vec<i64>,
    /// For an auxiliary variable: those that decide it, which must come before it.
    pub inputs: Vec<Variable>,
}

#[derive(Clone)]
pub struct Constraints {
    pub terms: Terms,
    pub variables: Vec<Coded>,
    pub statements: Vec<Statement>,
    /// The value of each declared variable, unless a coded one says otherwise.
    pub settled: Vec<u32>,
}

/// What becomes of a variable.
enum Recoding {
    /// Its values that are left. If there are several, they are those of this new variable.
    Among(Vec<usize>, Variable),
    /// A bool for each value, from this one on.
    OneHot(Variable),
}

impl Coded {
    pub fn size(&self) -> usize {
        self.meanings.len()
    }
}

impl Constraints {
    pub fn new(terms: Terms, declared: &[Declared], statements: Vec<Statement>) -> Constraints {
        let coded = |(Declared { size, coordinates }, variable): (&Declared, Variable)| Coded {
            meanings: (0..*size as u32).map(|value| Some((variable, value))).collect(),
            coordinates: coordinates.clone(),
            inputs: Vec::new(),
        };
        let variables = declared.iter().zip(0..).map(coded).collect();
        let mut constraints =
            Constraints { terms, variables, statements: Vec::new(), settled: vec![0; declared.len()] };
        constraints.add(statements);
        constraints
    }

    /// Splits the rules into their parts, and leaves out whatever does nothing.
    fn add(&mut self, statements: Vec<Statement>) {
        let mut seen = HashSet::<Term, ahash::RandomState>::default();
        for statement in statements {
            if statement.role != Role::Rule {
                self.statements.extend((statement.term != FALSE).then_some(statement));
                continue;
            }
            let parts = self.terms.conjuncts(statement.term).into_iter().filter(|&part| seen.insert(part));
            self.statements.extend(parts.map(|term| Statement { term, ..statement.clone() }));
        }
    }

    pub fn rules(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| statement.role == Role::Rule)
    }

    /// With only the values that are possible. Each variable must have one.
    pub fn restricted(&self, possible: &[Vec<bool>]) -> Constraints {
        let mut settled = self.settled.clone();
        let mut variables = Vec::new();
        let recode = |(coded, possible): (&Coded, &Vec<bool>)| {
            let kept: Vec<usize> = (0..coded.size()).filter(|&value| possible[value]).collect();
            let variable = variables.len() as Variable;
            match kept[..] {
                [only] => {
                    if let Some((declared, value)) = coded.meanings[only] {
                        settled[declared as usize] = value;
                    }
                }
                _ => variables.push(Coded {
                    meanings: kept.iter().map(|&value| coded.meanings[value]).collect(),
                    ..coded.clone()
                }),
            }
            Recoding::Among(kept, variable)
        };
        let recodings: Vec<Recoding> = self.variables.iter().zip(possible).map(recode).collect();
        self.recoded(&recodings, variables, settled)
    }

    /// The direct encoding, for each wide variable of which every rule reads only a few values, as in an exact cover. The order
    /// can then take its values apart. Gives `None` if there is no such variable.
    pub fn one_hot(&self, least_size: usize) -> Option<Constraints> {
        let mut origins: Vec<Option<&Rc<Origin>>> = vec![None; self.variables.len()];
        let mut suits: Vec<bool> = self.variables.iter().map(|coded| coded.size() >= least_size).collect();
        for Statement { role, term, origin } in &self.statements {
            // Only a sum of tables keeps its meaning, as the bounds of a sum of bools can't know that just one is true.
            let sum = if let Node::Within(sum, ..) = self.terms.node(*term) { *sum } else { *term };
            let is_linear = self.terms.magnitude(sum) < 1 << 30 && self.terms.is_linear(sum);
            for (variable, values) in self.terms.walk([*term]).filter_map(|part| self.terms.as_table(part)) {
                let usual = usual_value(values);
                let is_sparse = 2 * values.iter().filter(|&&value| value != usual).count() <= values.len();
                suits[variable as usize] &= is_linear && (*role != Role::Rule || (is_sparse && sum != *term));
                if *role == Role::Rule {
                    origins[variable as usize] = Some(origin);
                }
            }
        }
        let mut variables = Vec::new();
        let mut choices = Vec::new();
        let mut recodings = Vec::new();
        for (coded, origin) in
            self.variables.iter().zip(origins.into_iter().zip(suits).map(|(origin, suits)| origin.filter(|_| suits)))
        {
            let first = variables.len() as Variable;
            let Some(origin) = origin else {
                variables.push(coded.clone());
                recodings.push(Recoding::Among((0..coded.size()).collect(), first));
                continue;
            };
            variables
                .extend(coded.meanings.iter().map(|&meaning| Coded { meanings: vec![None, meaning], ..coded.clone() }));
            choices.push((
                first..variables.len() as Variable,
                Origin { span: origin.span, coordinates: vec![i64::MAX], label: None },
            ));
            recodings.push(Recoding::OneHot(first));
        }
        let mut split = (!choices.is_empty()).then(|| self.recoded(&recodings, variables, self.settled.clone()))?;
        for (bools, origin) in choices {
            let bools: Vec<Term> = bools.map(|variable| split.terms.variable(variable, 2)).collect();
            let count = split.terms.count(bools);
            let term = split.terms.is(count, 1);
            split.statements.push(Statement { role: Role::Rule, term, origin: Rc::new(origin) });
        }
        Some(split)
    }

    fn recoded(&self, recodings: &[Recoding], variables: Vec<Coded>, settled: Vec<u32>) -> Constraints {
        let table = |terms: &mut Terms, variable: Variable, values: &Rc<[i64]>| match &recodings[variable as usize] {
            Recoding::Among(kept, variable) => {
                terms.table(*variable, kept.iter().map(|&value| values[value]).collect())
            }
            Recoding::OneHot(first) => {
                let usual = usual_value(values);
                let unusual = (*first..).zip(values.iter()).filter(|(_, value)| **value != usual);
                let summands: Vec<_> =
                    unusual.map(|(variable, value)| (terms.variable(variable, 2), value - usual)).collect();
                terms.sum(usual, summands)
            }
        };
        let mut terms = Terms::default();
        let mut memo = Memo::default();
        let statement = |old: &Statement| {
            let term = terms.copy(&self.terms, old.term, &table, &mut memo);
            // A mark can't be taken back, as it would be on the edges of `1 - a - b`.
            let takes_back = matches!(old.role, Role::Mark(_)) && terms.bounds(term).0 < 0;
            Statement { term: if takes_back { terms.is(term, 1) } else { term }, ..old.clone() }
        };
        let statements = self.statements.iter().map(statement).collect();
        let mut constraints = Constraints { terms, variables, statements: Vec::new(), settled };
        constraints.add(statements);
        constraints
    }

    /// A new variable that must equal the term, as in the Tseitin transformation. It has one value in each run, so no count changes.
    /// Gives it, and the rule that defines it.
    pub fn auxiliary(&mut self, term: Term, after: &[Term]) -> (Term, Term) {
        let (low, high) = self.terms.bounds(term);
        let inputs =
            self.terms.support(after.iter().copied().chain([term])).into_iter().map(|(variable, _)| variable).collect();
        let own = self.terms.table(self.variables.len() as Variable, (low..=high).collect());
        self.variables.push(Coded { meanings: vec![None; (high - low + 1) as usize], coordinates: Vec::new(), inputs });
        let excess = self.terms.difference(term, own);
        (own, self.terms.is(excess, 0))
    }
}

/// The value that most of them have, if one does, by the Boyer-Moore vote.
fn usual_value(values: &[i64]) -> i64 {
    let vote = |(leader, lead): (i64, usize), &value: &i64| match lead {
        0 => (value, 1),
        _ if value == leader => (leader, lead + 1),
        _ => (leader, lead - 1),
    };
    values.iter().fold((0, 0), vote).0
}
