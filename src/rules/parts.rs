//! Takes the statements apart into what a sweep can carry, whatever its order: tests, amounts and shapes.
//!
//! A sum over a large share of the variables becomes a tally. A summand that reads several variables gets an automaton of its own.

use super::automaton::{Builder, Built, Use};
use super::constraints::{Constraints, Origin, Role, Statement, large_score};
use super::terms::{FALSE, Graph, LARGEST, Memo, Node, Term, Terms, Variable};
use crate::base::diagnostic::Outcome;
use crate::base::tuning::Deriving;
use crate::base::usage::{Technique, Usage};
use crate::contract::MOST_LANES;
use crate::value::Value;
use hashbrown::HashMap;
use std::rc::Rc;

/// Sums that can only be 0 or 1 are tallies if there are no more than this. More make an exact cover, whose lanes are mostly empty.
const FLAGS_AS_TALLIES: usize = 4;
/// The most values of an auxiliary variable.
const AUXILIARY_VALUES: u64 = 1024;

/// What an amount is added to.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Score,
    Counter(usize),
    Mark(usize),
}

pub enum Duty {
    Holds(Term),
    Adds(Term, Target),
    /// Each literal reads at most one variable. That of an edge comes no earlier than those of its ends.
    Shape(Rc<Graph>, Vec<Term>),
}

pub struct Part {
    pub duty: Duty,
    pub origin: Rc<Origin>,
    /// The variables that it reads, with their sizes.
    pub support: Vec<(Variable, usize)>,
    /// The auxiliary variable that it gives a value to.
    defines: Option<usize>,
    /// What its auxiliary variables may still take. With more bits than its own variables have, they would only make it larger.
    spare_bits: u32,
}

/// A rule that bounds a sum, with amounts that are never negative.
pub struct Bounded {
    pub least: i64,
    pub top: i64,
    pub amounts: Vec<Term>,
}

pub struct Parts {
    pub constraints: Constraints,
    pub parts: Vec<Part>,
    /// The first counters.
    pub tallies: Vec<(Bounded, Rc<Origin>)>,
    pub marks: Vec<Value>,
}

impl Bounded {
    pub fn suits(terms: &Terms, rule: Term) -> bool {
        matches!(*terms.node(rule), Node::Within(sum, ..) if matches!(terms.node(sum), Node::Sum(..)))
    }

    /// It counts up from the least that the sum could be, or down from the most, whichever has the lower top.
    pub fn of(terms: &mut Terms, rule: Term) -> Option<Bounded> {
        let Node::Within(sum, low, high) = *terms.node(rule) else { return None };
        let Node::Sum(_, parts) = terms.node(sum).clone() else { return None };
        let (least, most) = terms.bounds(sum);
        let (sign, least, top) =
            if high - least <= most - low { (1, low - least, high - least) } else { (-1, most - high, most - low) };
        let amount = |&(part, times): &(Term, i64)| {
            terms.sum(-terms.scaled_bounds(part, sign * times).0, [(part, sign * times)])
        };
        Some(Bounded { least, top, amounts: parts.iter().map(amount).collect() })
    }
}

impl Parts {
    pub fn of(
        mut constraints: Constraints,
        settings: &Deriving,
        builder: &mut Builder,
        usage: &Usage,
    ) -> Outcome<Parts> {
        let mut waiting = std::mem::take(&mut constraints.statements);
        let mut parts = Parts { constraints, parts: Vec::new(), tallies: Vec::new(), marks: Vec::new() };
        parts.take_tallies(&mut waiting, settings);
        usage.add(Technique::SumAsTally, parts.tallies.len());
        let mut marks = HashMap::new();
        let mut most_score = 0i128;
        for Statement { role, term, origin } in waiting {
            let target = match role {
                Role::Rule => {
                    parts.add_rule(term, &origin);
                    continue;
                }
                Role::Score => {
                    most_score += i128::from(parts.constraints.terms.magnitude(term));
                    Target::Score
                }
                Role::Mark(key) => Target::Mark(*marks.entry(key).or_insert_with_key(|key| {
                    parts.marks.push(key.clone());
                    parts.marks.len() - 1
                })),
            };
            if most_score > LARGEST.into() {
                return Err(large_score().at(origin.span));
            }
            let terms = &mut parts.constraints.terms;
            let (offset, summands) =
                if target == Target::Score { terms.summands(term) } else { (0, [(term, 1)].into()) };
            let offset = terms.constant(offset);
            let amounts: Vec<Term> = summands.iter().map(|&summand| terms.sum(0, [summand])).chain([offset]).collect();
            for amount in amounts.into_iter().filter(|&amount| amount != FALSE) {
                parts.add(Duty::Adds(amount, target), &origin);
            }
        }
        let declared = parts.constraints.variables.len();
        let mut place = 0;
        while place < parts.parts.len() {
            place += usize::from(!parts.loosen(place, settings, builder)?);
        }
        usage.add(Technique::AuxiliarySum, parts.constraints.variables.len() - declared);
        Ok(parts)
    }

    fn add(&mut self, duty: Duty, origin: &Rc<Origin>) {
        let support = match &duty {
            Duty::Holds(term) | Duty::Adds(term, _) => self.constraints.terms.support([*term]),
            Duty::Shape(_, literals) => self.constraints.terms.support(literals.iter().copied()),
        };
        let spare_bits = support.iter().map(|&(_, size)| size.next_power_of_two().ilog2()).sum();
        self.parts.push(Part { duty, origin: origin.clone(), support, defines: None, spare_bits });
    }

    fn auxiliary(&mut self, term: Term, after: &[Term], origin: &Rc<Origin>) -> Term {
        let (own, definition) = self.constraints.auxiliary(term, after);
        let place = self.parts.len();
        self.add(Duty::Holds(definition), origin);
        self.parts[place].defines = Some(self.constraints.variables.len() - 1);
        own
    }

    fn add_rule(&mut self, rule: Term, origin: &Rc<Origin>) {
        let Node::Shape(graph, literals) = self.constraints.terms.node(rule).clone() else {
            return self.add(Duty::Holds(rule), origin);
        };
        let (vertices, edges) = graph.split(&literals);
        let mut plain = Vec::new();
        for &literal in vertices {
            plain.push(if self.constraints.terms.is_leaf(literal) {
                literal
            } else {
                self.auxiliary(literal, &[], origin)
            });
        }
        for (edge, &literal) in graph.edges.iter().zip(edges) {
            let terms = &self.constraints.terms;
            let ends: Vec<Term> = edge.iter().filter(|_| !graph.is_loop).map(|&end| plain[end]).collect();
            let is_plain = terms.as_constant(literal).is_some()
                || (terms.is_leaf(literal) && ends.iter().all(|&end| terms.as_constant(end).is_some()));
            plain.push(if is_plain { literal } else { self.auxiliary(literal, &ends, origin) });
        }
        self.add(Duty::Shape(graph, plain), origin);
    }

    fn take_tallies(&mut self, statements: &mut Vec<Statement>, settings: &Deriving) {
        let terms = &mut self.constraints.terms;
        let least_summands = settings.wide_sum.max(self.constraints.variables.len() / 8);
        let mut wide = Vec::new();
        for (place, statement) in statements.iter().enumerate().filter(|(_, statement)| statement.role == Role::Rule) {
            if let Node::Within(sum, low, high) = *terms.node(statement.term)
                && let (least, most) = terms.bounds(sum)
                // One that only rules out an extreme, as "at least one" does, is a single bit in the key.
                && (low - least) + (most - high) > 1
                && terms.summands(sum).1.len() >= least_summands
                && Technique::SumAsTally.is_on()
            {
                wide.extend(Bounded::of(terms, statement.term).map(|bounded| (place, bounded)));
            }
        }
        if wide.iter().filter(|(_, bounded)| bounded.top == 1).count() > FLAGS_AS_TALLIES {
            wide.retain(|(_, bounded)| bounded.top > 1);
        }
        wide.sort_by_key(|(_, bounded)| std::cmp::Reverse(bounded.top));
        let mut lanes = 1u64;
        let mut is_taken = vec![false; statements.len()];
        for (place, bounded) in wide {
            if let Some(more) = lanes.checked_mul(bounded.top as u64 + 1).filter(|&more| more <= MOST_LANES as u64) {
                (lanes, is_taken[place]) = (more, true);
                let origin = &statements[place].origin;
                for &amount in &bounded.amounts {
                    self.add(Duty::Adds(amount, Target::Counter(self.tallies.len())), origin);
                }
                self.tallies.push((bounded, origin.clone()));
            }
        }
        let mut is_taken = is_taken.into_iter();
        statements.retain(|_| is_taken.next() == Some(false));
    }

    /// If a part is too large for one automaton and has a long sum inside it, gives that sum a variable. Tells whether it did.
    fn loosen(&mut self, place: usize, settings: &Deriving, builder: &mut Builder) -> Outcome<bool> {
        let Part { duty, origin, support, spare_bits, .. } = &self.parts[place];
        let terms = &self.constraints.terms;
        let (term, used) = match *duty {
            Duty::Holds(term) => (term, Use::Test),
            Duty::Adds(term, _) => (term, Use::Amount),
            Duty::Shape(..) => return Ok(false),
        };
        // A bound on a sum can be a counter as it is.
        let inner = terms.walk([term]).skip(if Bounded::suits(terms, term) && used == Use::Test { 2 } else { 1 });
        let Some(sum) = inner
            .filter(|&inner| self.is_long_sum(inner, settings))
            .max_by_key(|&sum| (terms.summands(sum).1.len(), sum))
        else {
            return Ok(false);
        };
        let (low, high) = terms.bounds(sum);
        let Some(spare_bits) = spare_bits.checked_sub(high.abs_diff(low).ilog2() + 1) else { return Ok(false) };
        if !matches!(builder.build(terms, (term, used), support, settings.whole_rule)?, Built::TooLarge) {
            return Ok(false);
        }
        let origin = origin.clone();
        let own = self.auxiliary(sum, &[], &origin);
        let terms = &mut self.constraints.terms;
        let loosened = terms.replace(term, &mut Memo::from_iter([(sum, own)]));
        let part = &mut self.parts[place];
        let variables = &mut self.constraints.variables;
        let newest = variables.len() as Variable - 1;
        if let Some(outer) = part.defines {
            variables[outer].inputs.push(newest);
        }
        (part.support, part.spare_bits) = (terms.support([loosened]), spare_bits);
        if let Duty::Holds(term) | Duty::Adds(term, _) = &mut part.duty {
            *term = loosened;
        }
        Ok(true)
    }

    /// Whether it has many summands, and few values.
    fn is_long_sum(&self, term: Term, settings: &Deriving) -> bool {
        let terms = &self.constraints.terms;
        let Node::Sum(_, parts) = terms.node(term) else { return false };
        let (low, high) = terms.bounds(term);
        parts.len() >= settings.wide_sum / 2 && high.abs_diff(low) < AUXILIARY_VALUES
    }
}
