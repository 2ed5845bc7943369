//! The unknowns as variables: a bool for each member that a set may have, and a small number for anything else.
//!
//! A stored sweep names variables and their values by number, so how they are numbered is part of the folder's format.

use super::symbol::{BLANK, Entry, Item, Sort, Symbol};
use super::terms::{TRUE, Term, Terms, Variable};
use crate::base::diagnostic::{Fault, Outcome, internal, limit};
use crate::base::limits;
use crate::eval::{Evaluator, Instance};
use crate::layout::Domain;
use crate::value::Value;
use hashbrown::HashMap;

/// A pair with no more values than this, such as a cell, is one variable.
const WHOLE_PAIR: u64 = 1024;

#[derive(Default)]
pub struct Unknowns {
    pub terms: Terms,
    pub symbols: Vec<Symbol>,
    pub variables: Vec<Declared>,
    /// These fix the variables of an item that isn't there, so that each value of an unknown is one assignment.
    pub padding: Vec<Term>,
    /// Whether some unknown has no value at all. The rest is then unfinished.
    pub is_empty: bool,
}

pub struct Declared {
    pub size: usize,
    /// The numbers in the indices and keys that lead to it.
    pub coordinates: Vec<i64>,
}

pub fn add_coordinates(value: &Value, coordinates: &mut Vec<i64>) {
    match value {
        Value::Int(number) => coordinates.push(*number),
        _ if (value.is_tuple() || value.is_set() || matches!(value, Value::List(_))) && !value.is_bulky() => {
            value.items().iter().for_each(|part| add_coordinates(part, coordinates))
        }
        _ => {}
    }
}

fn is_empty(domain: &Domain) -> bool {
    match domain {
        Domain::List(parts) | Domain::Tuple(parts) | Domain::Keyed(_, parts) => parts.iter().any(is_empty),
        other => other.size() == Some(0),
    }
}

fn too_large() -> Fault {
    limit(format!("an unknown number, or the members that a set may have, can have at most {} values", limits::CASES))
        .help("narrow the domain, or make it of smaller parts, as a number is of its digits")
}

impl Unknowns {
    pub fn of(evaluator: &Evaluator, instance: &Instance) -> Outcome<Unknowns> {
        let model = &evaluator.program.models[instance.model];
        let domains = &instance.layout.domains;
        let mut unknowns = Unknowns { is_empty: domains.iter().any(is_empty), ..Unknowns::default() };
        if unknowns.is_empty {
            return Ok(unknowns);
        }
        for (field, domain) in model.fields.iter().zip(domains) {
            let symbol = unknowns.symbol(domain, &[]).map_err(|error| error.at(field.bounds.span))?;
            unknowns.symbols.push(symbol);
        }
        Ok(unknowns)
    }

    /// What they are where the variables have these values.
    pub fn values(&self, assignment: &[u32]) -> Vec<Value> {
        let mut memo = HashMap::default();
        let mut of = |term| self.terms.evaluate(term, &|variable| assignment[variable as usize] as usize, &mut memo);
        self.symbols.iter().map(|symbol| symbol.value(&mut of)).collect()
    }

    fn variable(&mut self, size: u64, path: &[i64]) -> Outcome<Term> {
        if size > limits::CASES {
            return Err(too_large());
        }
        if self.variables.len() >= limits::VARIABLES || self.terms.work > limits::TERM_WORK {
            return Err(limit(format!(
                "the unknowns can have at most {} parts, and fewer if those are wide",
                limits::VARIABLES
            )));
        }
        self.variables.push(Declared { size: size as usize, coordinates: path.to_vec() });
        Ok(self.terms.variable(self.variables.len() as Variable - 1, size as usize))
    }

    fn symbol(&mut self, domain: &Domain, path: &[i64]) -> Outcome<Symbol> {
        let to = |key: &Value| {
            let mut path = path.to_vec();
            add_coordinates(key, &mut path);
            path
        };
        let is_pair =
            matches!(domain, Domain::Tuple(parts) if matches!(parts[..], [Domain::Range { .. }, Domain::Range { .. }]));
        Ok(match (domain, domain.size()) {
            (Domain::Range { .. } | Domain::Listed(..) | Domain::Tuple(_), Some(size))
                if !matches!(domain, Domain::Tuple(_)) || (is_pair && size <= WHOLE_PAIR) =>
            {
                let index = self.variable(size, path)?;
                Symbol::pick(&mut self.terms, index, &values(domain)?)
            }
            (Domain::Tuple(parts), _) => {
                Symbol::tuple(parts.iter().map(|part| self.symbol(part, path)).collect::<Outcome<_>>()?)
            }
            (Domain::List(items), _) => {
                let items = items.iter().enumerate().map(|(place, item)| self.symbol(item, &to(&place.into())));
                Symbol::sure_list(items.collect::<Outcome<Vec<_>>>()?)
            }
            (Domain::UpTo(items), _) => {
                let most = if items.iter().any(is_empty) { 0 } else { items.len() };
                let length = self.variable(most as u64 + 1, &[])?;
                let item = |place: usize| {
                    let guard = self.terms.at_least(length, place as i64 + 1);
                    Ok(Item { guard, symbol: self.optional(guard, &items[place], &to(&place.into()))? })
                };
                Symbol::list((0..most).map(item).collect::<Outcome<_>>()?)
            }
            (Domain::Subset(member) | Domain::LargeSubset(member), _) => {
                let entry = |key: Value| Ok(Entry { guard: self.variable(2, &to(&key))?, key, symbol: BLANK });
                Symbol::keyed(Sort::Set, values(member)?.into_iter().map(entry).collect::<Outcome<_>>()?)
            }
            (Domain::Keyed(keys, items), _) => {
                let entry = |(key, item)| {
                    Ok(Entry { guard: TRUE, symbol: self.symbol(item, &to(key))?, key: Value::clone(key) })
                };
                Symbol::keyed(Sort::Map, keys.iter().zip(items).map(entry).collect::<Outcome<_>>()?)
            }
            (Domain::Entries(domains), _) => {
                let keys = if is_empty(&domains[1]) { Vec::new() } else { values(&domains[0])? };
                let entry = |key: Value| {
                    let guard = self.variable(2, &to(&key))?;
                    Ok(Entry { guard, symbol: self.optional(guard, &domains[1], &to(&key))?, key })
                };
                Symbol::keyed(Sort::Map, keys.into_iter().map(entry).collect::<Outcome<_>>()?)
            }
            _ => return Err(internal("an unknown has no finite domain")),
        })
    }

    fn optional(&mut self, guard: Term, domain: &Domain, path: &[i64]) -> Outcome<Symbol> {
        let first = self.variables.len();
        let symbol = self.symbol(domain, path)?;
        for variable in first..self.variables.len() {
            let own = self.terms.variable(variable as Variable, self.variables[variable].size);
            let is_zero = self.terms.is(own, 0);
            self.padding.push(self.terms.any([guard, is_zero]));
        }
        Ok(symbol)
    }
}

/// All those of a domain, in order.
fn values(domain: &Domain) -> Outcome<Vec<Value>> {
    match domain.size() {
        _ if is_empty(domain) => return Ok(Vec::new()),
        Some(size @ ..=limits::CASES) => {
            let mut all: Vec<Value> = (0..size).map(|rank| domain.unrank(rank)).collect();
            all.sort();
            return Ok(all);
        }
        Some(_) => return Err(too_large()),
        None => {}
    }
    // It has no ranks, so every assignment of its variables is tried.
    let mut own = Unknowns::default();
    let symbol = own.symbol(domain, &[])?;
    own.symbols.push(symbol);
    let ranking = crate::base::ranking::Ranking::new(own.variables.iter().map(|variable| variable.size as u64));
    let ranking = ranking.filter(|ranking| ranking.count() <= limits::CASES).ok_or_else(too_large)?;
    let value = |rank| own.values(&ranking.digits(rank).map(|digit| digit as u32).collect::<Vec<_>>());
    Ok(Value::set((0..ranking.count()).flat_map(value)).items().to_vec())
}
