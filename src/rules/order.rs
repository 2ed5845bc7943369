//! The orders of the variables that are worth trying. No one serves every model.

use super::constraints::Coded;
use super::parts::{Duty, Parts};
use super::terms::Variable;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What a greedy order's whole rule is worth. Its scores are integers, so that every machine agrees.
const UNIT: i64 = 1 << 20;

pub const DECLARED: &str = "as declared";

pub struct Order {
    pub name: &'static str,
    /// Whether it owes nothing to how the file is written.
    pub is_greedy: bool,
    pub variables: Vec<Variable>,
    /// A rough measure of the widest state, in bits.
    pub cutwidth: f64,
}

/// The variables that one rule ties together.
struct Scope {
    variables: Vec<Variable>,
    coordinates: Vec<i64>,
}

struct Hypergraph {
    scopes: Vec<Scope>,
    /// For each variable, the scopes that have it.
    readers: Vec<Vec<usize>>,
    bits: Vec<f64>,
}

/// The base-2 logarithm, to a sixteenth, with no rounding that could differ between machines.
pub fn bits(count: usize) -> f64 {
    let whole = count.ilog2();
    f64::from(whole) + ((count as u128 * 16) >> whole) as f64 / 16.0 - 1.0
}

/// The place of each variable.
pub fn places_in(order: &[Variable]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &variable)| places[variable as usize] = place);
    places
}

/// After each pair of changes, the lesser of the two running totals.
pub fn lesser_totals(changes: &[[f64; 2]]) -> impl Iterator<Item = f64> {
    changes.iter().scan([0.0f64; 2], |totals, change| {
        *totals = [totals[0] + change[0], totals[1] + change[1]];
        Some(totals[0].min(totals[1]))
    })
}

/// With rows and columns swapped: in a cell, in both ends of an edge, or in a corner and a size.
fn turned(coordinates: &[i64]) -> Vec<i64> {
    coordinates.chunks(2).flat_map(|pair| pair.iter().rev()).copied().collect()
}

fn reversed(coordinates: &[i64]) -> Vec<i64> {
    coordinates.iter().rev().copied().collect()
}

fn sorted_by<'c>(coordinates: impl Iterator<Item = &'c Vec<i64>>, key: fn(&[i64]) -> Vec<i64>) -> Vec<usize> {
    let mut keyed: Vec<(Vec<i64>, usize)> = coordinates.map(|own| key(own)).zip(0..).collect();
    keyed.sort();
    keyed.into_iter().map(|(_, place)| place).collect()
}

/// An auxiliary variable comes straight after the last of its inputs, so that it never has to be guessed.
fn place_of(variable: Variable, coded: &[Coded], places: &mut [Option<(usize, usize)>]) -> (usize, usize) {
    if let Some(known) = places[variable as usize] {
        return known;
    }
    let inputs = coded[variable as usize].inputs.iter().map(|&input| place_of(input, coded, places));
    let (place, depth) = inputs.fold((0, 0), Ord::max);
    *places[variable as usize].insert((place, depth + 1))
}

/// All different, the most natural first.
pub fn orders(parts: &Parts) -> Vec<Order> {
    let graph = Hypergraph::of(parts);
    let coded = &parts.constraints.variables;
    let by_variables =
        |key| sorted_by(coded.iter().map(|own| &own.coordinates), key).into_iter().map(|own| own as Variable).collect();
    let by_rules = |key| graph.first_mention(sorted_by(graph.scopes.iter().map(|scope| &scope.coordinates), key));
    let suggested = [
        (DECLARED, (0..coded.len() as Variable).collect()),
        ("by rows", by_variables(<[i64]>::to_vec)),
        ("by columns", by_variables(turned)),
        ("by the last index", by_variables(reversed)),
        ("by first mention", graph.first_mention((0..graph.scopes.len()).collect())),
        ("by first mention, with the rules by rows", by_rules(<[i64]>::to_vec)),
        ("by first mention, with the rules by columns", by_rules(turned)),
    ];
    let greedy = [("closing rules soonest", graph.closing_soonest()), ("opening fewest rules", graph.opening_fewest())];
    let mut orders: Vec<Order> = Vec::new();
    for ((name, mut variables), is_greedy) in
        suggested.map(|own| (own, false)).into_iter().chain(greedy.map(|own| (own, true)))
    {
        let mut places = vec![None; coded.len()];
        let chosen = variables.iter().enumerate().filter(|&(_, &variable)| coded[variable as usize].inputs.is_empty());
        chosen.for_each(|(place, &variable)| places[variable as usize] = Some((place, 0)));
        variables.sort_by_cached_key(|&variable| place_of(variable, coded, &mut places));
        if orders.iter().all(|other| other.variables != variables) {
            orders.push(Order { name, is_greedy, cutwidth: graph.cutwidth(&variables), variables });
        }
    }
    orders
}

impl Hypergraph {
    fn of(parts: &Parts) -> Hypergraph {
        let terms = &parts.constraints.terms;
        let mut scopes = Vec::new();
        for part in &parts.parts {
            let mut add = |mut variables: Vec<Variable>| {
                variables.sort_unstable();
                variables.dedup();
                scopes.extend(
                    (variables.len() > 1).then(|| Scope { variables, coordinates: part.origin.coordinates.clone() }),
                );
            };
            let Duty::Shape(graph, literals) = &part.duty else {
                add(part.support.iter().map(|&(variable, _)| variable).collect());
                continue;
            };
            // A vertex is open from the first to the last of its edges and its neighbours.
            let (vertices, edges) = graph.split(literals);
            let mut near = vec![Vec::new(); graph.vertices];
            for (edge, &literal) in graph.edges.iter().zip(edges) {
                let literals = edge.iter().filter_map(|&end| vertices.get(end).copied()).chain([literal]);
                let variables: Vec<Variable> = literals.filter_map(|literal| terms.first_variable(literal)).collect();
                edge.iter().for_each(|&end| near[end].extend(&variables));
            }
            near.into_iter().for_each(add);
        }
        let mut readers = vec![Vec::new(); parts.constraints.variables.len()];
        for (number, scope) in scopes.iter().enumerate() {
            scope.variables.iter().for_each(|&variable| readers[variable as usize].push(number));
        }
        Hypergraph {
            scopes,
            readers,
            bits: parts.constraints.variables.iter().map(|coded| bits(coded.size())).collect(),
        }
    }

    /// At the worst cut: the open rules, or the bits of the variables that they have read, whichever are fewer.
    fn cutwidth(&self, order: &[Variable]) -> f64 {
        let places = places_in(order);
        let mut changes = vec![[0.0; 2]; order.len()];
        let mut needed_until = places.clone();
        for scope in &self.scopes {
            let own = || scope.variables.iter().map(|&variable| places[variable as usize]);
            let first = own().fold(usize::MAX, usize::min);
            let last = own().fold(0, usize::max);
            changes[first][0] += 1.0;
            changes[last][0] -= 1.0;
            for &variable in &scope.variables {
                needed_until[variable as usize] = last.max(needed_until[variable as usize]);
            }
        }
        for (variable, bits) in self.bits.iter().enumerate() {
            changes[places[variable]][1] += bits;
            changes[needed_until[variable]][1] -= bits;
        }
        lesser_totals(&changes).fold(0.0, f64::max)
    }

    /// Those that no rule mentions come last.
    fn completed(&self, mentions: impl IntoIterator<Item = Variable>) -> Vec<Variable> {
        let mut is_placed = vec![false; self.readers.len()];
        let all = mentions.into_iter().chain(0..self.readers.len() as Variable);
        all.filter(|&variable| !std::mem::replace(&mut is_placed[variable as usize], true)).collect()
    }

    /// A rule over most of the variables says nothing of their order.
    fn first_mention(&self, scopes: Vec<usize>) -> Vec<Variable> {
        let scopes = scopes.into_iter().map(|scope| &self.scopes[scope].variables);
        self.completed(scopes.filter(|variables| 2 * variables.len() <= self.readers.len()).flatten().copied())
    }

    /// Finishes the open rule that has the fewest bits left to choose, and among those the one that was opened first.
    fn closing_soonest(&self) -> Vec<Variable> {
        let weight = |variable: Variable| (self.bits[variable as usize] * 16.0) as i64;
        let mut left: Vec<i64> =
            self.scopes.iter().map(|scope| scope.variables.iter().map(|&own| weight(own)).sum()).collect();
        let mut opened = vec![usize::MAX; self.scopes.len()];
        let entry = |scope: usize, left: i64, opened: usize| Reverse((opened == usize::MAX, left, opened, scope));
        let mut heap: BinaryHeap<_> =
            (0..self.scopes.len()).map(|scope| entry(scope, left[scope], usize::MAX)).collect();
        let mut is_placed = vec![false; self.readers.len()];
        let mut order = Vec::new();
        while let Some(Reverse((_, _, _, scope))) = heap.pop() {
            while left[scope] > 0 {
                // Of its variables, the one that does most for the other open rules.
                let urgency = |&variable: &Variable| {
                    let open = self.readers[variable as usize].iter().filter(|&&reader| opened[reader] != usize::MAX);
                    (open.map(|&reader| UNIT / left[reader]).sum::<i64>(), Reverse(variable))
                };
                let waiting = self.scopes[scope].variables.iter().copied().filter(|&own| !is_placed[own as usize]);
                let Some(variable) = waiting.take(64).max_by_key(urgency) else { break };
                is_placed[variable as usize] = true;
                for &reader in &self.readers[variable as usize] {
                    left[reader] -= weight(variable);
                    opened[reader] = opened[reader].min(order.len());
                    heap.extend((left[reader] > 0).then(|| entry(reader, left[reader], opened[reader])));
                }
                order.push(variable);
            }
        }
        self.completed(order)
    }

    /// Takes next the variable that opens the fewest rules, and does most to close the open ones.
    fn opening_fewest(&self) -> Vec<Variable> {
        let is_narrow = |scope: &usize| self.scopes[*scope].variables.len() <= 64;
        let mut left: Vec<usize> = self.scopes.iter().map(|scope| scope.variables.len()).collect();
        let worth = |scope: usize, left: usize| {
            if left == self.scopes[scope].variables.len() { -UNIT } else { UNIT / left as i64 }
        };
        let own_scopes = |variable: usize| self.readers[variable].iter().copied().filter(is_narrow);
        let mut scores: Vec<i64> =
            (0..self.readers.len()).map(|own| own_scopes(own).map(|scope| worth(scope, left[scope])).sum()).collect();
        let mut reached = vec![usize::MAX; scores.len()];
        let entry =
            |own: usize, score: i64, reached: usize| (reached != usize::MAX, score, Reverse(reached), Reverse(own));
        let starts = (0..scores.len()).filter(|&own| own_scopes(own).next().is_some());
        let mut heap: BinaryHeap<_> = starts.map(|own| entry(own, scores[own], usize::MAX)).collect();
        let mut is_placed = vec![false; scores.len()];
        let mut order = Vec::new();
        while let Some((_, _, _, Reverse(variable))) = heap.pop() {
            // A score only rises, so a variable's first entry to come out is its latest.
            if std::mem::replace(&mut is_placed[variable], true) {
                continue;
            }
            order.push(variable as Variable);
            for scope in own_scopes(variable) {
                left[scope] -= 1;
                for other in
                    self.scopes[scope].variables.iter().map(|&other| other as usize).filter(|&other| !is_placed[other])
                {
                    scores[other] += worth(scope, left[scope]) - worth(scope, left[scope] + 1);
                    reached[other] = reached[other].min(order.len());
                    heap.push(entry(other, scores[other], reached[other]));
                }
            }
        }
        self.completed(order)
    }
}
