//! Large cycles in floats, by iteration. Elimination fills such a cycle in, and takes the cube of its width.
//!
//! Every result is proved to lie between two bounds. Where that fails, as in a stiff chain, elimination takes over.

mod bounds;
mod idling;
mod krylov;
mod system;

use super::dice::{Errors, LinearSolver};
use super::odds::Odds;
use super::part::Part;
use super::rolls::Action;
use super::worth::Objective;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::Player;
use crate::engine::flow::Means;
use crate::engine::store::Reversed;
use crate::engine::store::number::{Interval, Number};
use bounds::bounds;
use idling::{Merged, merge_idling};
use system::System;

/// Bounds that are further apart than this part of the largest value are of no use.
const WIDEST_GAP: f64 = 2e-9;
/// Those in making a float of a fraction.
const ROUNDINGS_IN_A_CHANCE: u32 = 3;

impl LinearSolver {
    /// How iteration should be tried, if at all.
    fn errors_for(self, part: &Part) -> Option<Errors> {
        let LinearSolver::Iteration { small, thin, errors } = self else { return None };
        (part.len() > small && part.len() > thin * depth(part)).then_some(errors)
    }
}

/// The greatest distance from the part's last node, at which it was entered.
fn depth(part: &Part) -> usize {
    let mut is_seen = vec![false; part.len()];
    let mut layer = vec![part.len() - 1];
    let mut depth = 0;
    while !layer.is_empty() {
        let successors = layer.iter().flat_map(|&place| part.dice.graph.successors(part.node(place)));
        let inner = successors.filter_map(|(_, node)| part.place(node));
        layer = inner.filter(|&place| !std::mem::replace(&mut is_seen[place], true)).collect();
        depth += 1;
    }
    depth
}

fn plain_chance<N: Number>(part: &Part, edge: usize) -> Option<f64> {
    let chance: N = part.dice.chance(edge);
    chance.interval().map(|_| chance.approximately())
}

/// The solution, if bounds on it can be proved that are close enough.
fn proved<N: Number>(system: System, errors: Errors, means: Means) -> Outcome<Option<Vec<N>>> {
    if system.actions.iter().all(|action| action.constant.size == 0.0) {
        return Ok(Some(vec![N::default(); system.len()]));
    }
    let Some(intervals) = bounds(&system, errors, means.watch)? else { return Ok(None) };
    drop(system);
    let largest = intervals.iter().map(|interval| interval.high.abs()).fold(0.0, f64::max);
    if intervals.iter().any(|interval| interval.high - interval.low > WIDEST_GAP * largest) {
        return Ok(None);
    }
    means.usage.note(if errors == Errors::Relative { Technique::RelativeBounds } else { Technique::ProvedBounds });
    Ok(intervals.into_iter().map(N::within).collect())
}

impl<N: Number> Odds<N> {
    /// Gives the part's nodes their values, if iteration suits it and succeeds, and tells whether it did.
    pub(super) fn iterate_values(&mut self, part: &Part, means: Means) -> Outcome<bool> {
        let Some(errors) = self.method.errors_for(part) else { return Ok(false) };
        let edges: usize = part.nodes.iter().map(|&node| part.dice.graph.links.of(node as usize).len()).sum();
        means.watch.charge(edges.saturating_mul(80).saturating_add(part.len().saturating_mul(100)))?;
        let Some(system) = self.equations(part) else { return Ok(false) };
        // Whoever wants the goal missed is content to idle.
        let sign = if self.objective.wants_more(Player::First) { 1.0 } else { -1.0 };
        let has_one_player =
            (0..system.len()).all(|place| system.signs[place] == sign || system.actions_of(place).len() < 2);
        let merged = if has_one_player { merge_idling(&system, sign, means.watch)? } else { None };
        means.usage.add(Technique::MergedIdling, merged.is_some().into());
        let (system, classes) = merged.map_or((system, None), |Merged { system, classes }| (system, Some(classes)));
        let Some(values) = proved::<N>(system, errors, means)? else { return Ok(false) };
        for (place, &node) in part.nodes.iter().enumerate() {
            let unknown = classes.as_ref().map_or(place, |classes| classes[place] as usize);
            self.values[node as usize] = Some(values[unknown].clone());
        }
        Ok(true)
    }

    /// Gives `None` if a number is out of the range of plain floats.
    fn equations(&self, part: &Part) -> Option<System> {
        let dice = part.dice;
        let mut system = System::new();
        let mut terms = Vec::new();
        for node in part.nodes.iter().map(|&node| node as usize) {
            for action in dice.actions(node).filter(|action| self.is_allowed(part, action)) {
                let mut constant = N::default();
                terms.clear();
                for edge in action.clone() {
                    let mut gain: N = self.reward(node, edge);
                    match part.inner(edge) {
                        Some(place) => terms.push((place as u32, plain_chance::<N>(part, edge)?)),
                        None => gain = gain + self.values[dice.target(edge)].clone()?,
                    }
                    if !gain.is_nothing() {
                        constant.add_product(&dice.chance(edge), &gain);
                    }
                }
                let leaves = terms.len() < action.len() || !dice.is_complete(&action);
                system.add_action(&mut terms, constant.interval()?, ROUNDINGS_IN_A_CHANCE, leaves);
            }
            system.end_unknown(if self.wants_more(node) { 1.0 } else { -1.0 });
        }
        Some(system)
    }

    /// For a score, only those that don't risk missing the goal are.
    fn is_allowed(&self, part: &Part, action: &Action) -> bool {
        let has_value = |edge: usize| part.inner(edge).is_some() || self.values[part.dice.target(edge)].is_some();
        self.objective == Objective::Success || (action.clone().all(has_value) && part.dice.is_complete(action))
    }

    /// The expected visits to each node of a part without choices, if iteration suits it and succeeds.
    pub(super) fn iterate_visits(&self, part: &Part, entries: &[N], means: Means) -> Outcome<Option<Vec<N>>> {
        let Some(errors) = self.method.errors_for(part) else { return Ok(None) };
        let Some(system) = visiting_equations(part, entries) else { return Ok(None) };
        proved(system, errors, means)
    }
}

/// A node is visited as often as it is entered from outside, and from each node within.
fn visiting_equations<N: Number>(part: &Part, entries: &[N]) -> Option<System> {
    let outgoing = |source: usize| part.dice.graph.successors(part.node(source)).map(move |(edge, _)| (source, edge));
    let edges: Vec<(usize, usize)> = (0..part.len()).flat_map(outgoing).collect();
    let arrows = || edges.iter().enumerate().filter_map(|(number, &(_, edge))| Some((number, part.inner(edge)?)));
    let arrivals = Reversed::new(part.len(), arrows);
    let mut system = System::new();
    for (place, entry) in entries.iter().enumerate() {
        let term = |number: usize| Some((edges[number].0 as u32, plain_chance::<N>(part, edges[number].1)?));
        let mut terms: Vec<(u32, f64)> = arrivals.of(place).map(term).collect::<Option<_>>()?;
        let constant: Interval = entry.interval()?;
        // The chain as a whole is known to end.
        system.add_action(&mut terms, constant, ROUNDINGS_IN_A_CHANCE, true);
        system.end_unknown(1.0);
    }
    Some(system)
}
