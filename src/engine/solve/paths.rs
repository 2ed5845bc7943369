//! The number of runs through a graph, from each state back to the start.

use super::weight::Weight;
use crate::contract::{Attempt, Halt, Method, Refusal};
use crate::engine::flow::{Cycles, Engine, Explored, Snag, Survey};
use crate::engine::store::{Fan, Rule};
use dashu_int::UBig;
use std::marker::PhantomData;

/// A test of an edge, which is given its place in its fan.
type Takes<'a> = &'a (dyn Fn(Fan, usize) -> bool + Sync);

/// Counts the runs, or those whose edges all pass a test.
struct Exactly<'a, T> {
    is_game: bool,
    takes: Option<Takes<'a>>,
    number: PhantomData<T>,
}

impl<T: Weight> Rule for Exactly<'_, T> {
    type Value = T;

    #[inline(always)]
    fn value(&self, fan: Fan, values: &[T]) -> Option<T> {
        let mut taken = fan.successors().filter(|&(edge, _)| self.takes.is_none_or(|takes| takes(fan, edge)));
        let own = T::from(fan.is_goal(self.is_game).into());
        taken.try_fold(own, |mut sum, (_, target)| (!sum.add(&values[target])).then_some(sum))
    }
}

/// A value is one more than the residue, or zero if there is no run at all.
struct Modulo {
    is_game: bool,
    modulus: u64,
}

impl Rule for Modulo {
    type Value = u64;

    #[inline(always)]
    fn value(&self, fan: Fan, values: &[u64]) -> Option<u64> {
        Some(self.residue(fan, values))
    }
}

impl Modulo {
    #[inline(always)]
    fn residue(&self, fan: Fan, values: &[u64]) -> u64 {
        if fan.is_goal(self.is_game) {
            return 1 + 1 % self.modulus;
        }
        let residues = fan.successors().filter_map(|(_, target)| values[target].checked_sub(1));
        let add = |a: u64, b: u64| (a + b).min((a + b).wrapping_sub(self.modulus));
        residues.reduce(add).map_or(0, |sum| sum + 1)
    }
}

impl Engine<'_> {
    /// The number of a graph's runs that meet the goal, if there are any. A modulus must be below 2^63.
    pub fn count_paths(&self, modulus: Option<u64>) -> Attempt<Option<UBig>> {
        let rule = modulus.map(|modulus| Modulo { is_game: self.is_game(), modulus });
        let of_count = |runs: UBig| Some(runs).filter(|runs| !runs.is_zero());
        let of_residue = |value: u64| value.checked_sub(1).map(UBig::from);
        let stored = |Explored { graph, .. }| {
            let Some(rule) = &rule else {
                return Ok(of_count(self.count_runs(&graph)?.map_err(Refusal::EndlessRuns)?));
            };
            let graph = graph.in_levels(self.watch)?.map_err(Refusal::EndlessRuns)?.levelled.graph;
            let mut values = vec![0; graph.len()];
            for node in (0..graph.len()).rev() {
                values[node] = rule.residue(graph.fan(node), &values);
            }
            Ok(of_residue(values[0]))
        };
        if let Some(explored) = self.graph_if_best(Cycles::NeedEdges)? {
            return stored(explored);
        }
        if self.may_use(Method::Tabulation) {
            match self.tabulate(modulus) {
                Err(Halt::Abandoned(reason)) => self.observer.abandoned(Method::Tabulation, reason),
                counted => return counted.map(Some),
            }
        }
        self.without_edges(stored, |survey| match &rule {
            Some(rule) => Ok(self.pull_to_start(&survey, rule)?.map(of_residue)),
            None => Ok(self.count_taking(&survey, None)?.map(of_count)),
        })
    }

    /// Counts in one word if that will do.
    pub(super) fn count_taking(&self, survey: &Survey, takes: Option<Takes>) -> Attempt<Result<UBig, Snag>> {
        let is_game = self.is_game();
        match self.pull_to_start(survey, &Exactly { is_game, takes, number: PhantomData::<u64> })? {
            Err(Snag::Unfit) => self.pull_to_start(survey, &Exactly { is_game, takes, number: PhantomData::<UBig> }),
            narrow => Ok(narrow.map(UBig::from)),
        }
    }
}
