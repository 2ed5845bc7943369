//! What is sought, and what is found.

use crate::contract::{Attempt, Path, Refusal};
use crate::engine::flow::Engine;
use crate::engine::flow::layered::Stage;
use crate::engine::solve::recount::Runs;
use crate::engine::solve::sense::Sense;
use crate::engine::store::Graph;
use dashu_int::UBig;

/// Stands for a cost where there is no run.
pub const UNREACHED: i64 = i64::MAX;

#[derive(Clone, Copy)]
pub struct Aim {
    pub sense: Sense,
    /// Whether the model's estimate bounds the cost to come from below.
    pub is_estimated: bool,
    /// Whether it also has a finer form.
    pub is_rounded: bool,
    /// Whether it is certain that no edge has a negative cost.
    pub is_monotone: bool,
}

impl Aim {
    /// A cost with one more edge's score, if that fits.
    #[inline]
    pub(super) fn after(self, cost: i64, score: i64) -> Option<i64> {
        score.checked_mul(self.sense.sign())?.checked_add(cost).filter(|&sum| sum != UNREACHED)
    }

    /// Whether an edge with this score is on a best run, given the least costs from its source and from its target.
    #[inline]
    pub(super) fn is_tight(self, from_source: i64, score: i64, from_target: i64) -> bool {
        from_target != UNREACHED && self.after(from_target, score) == Some(from_source)
    }
}

/// Each takes more work than the one before, and includes it. Checkpoints hold their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    /// Only whether there is a run. The cost that comes with this means nothing.
    Existence,
    Cost,
    AnyRun,
    /// The first best run in choice order.
    FirstRun,
    Ties,
    /// The graph of the best runs.
    AllRuns,
}

pub struct Optimum {
    pub cost: i64,
    /// How much has been found.
    pub extent: Wanted,
    /// Where a promise of the model is false, this run may cost less than `cost`.
    pub run: Option<Path>,
    /// The number of best runs.
    pub ties: Option<Result<UBig, Refusal>>,
    /// A graph in which every run is a best one, and every edge has its own number.
    pub graph: Option<Graph>,
}

impl Optimum {
    pub(super) fn of_cost(cost: i64) -> Optimum {
        Optimum { cost, extent: Wanted::Cost, run: None, ties: None, graph: None }
    }

    /// Finds the first best run and counts them all, from a stage that has turned.
    pub(super) fn of_first_run(engine: &Engine, cost: i64, stage: &mut Stage, runs: Runs) -> Attempt<Optimum> {
        let (mut paths, ties) = engine.unrank_all(stage, runs, &|_| vec![UBig::ZERO])?;
        Ok(Optimum { extent: Wanted::Ties, run: paths.pop(), ties: Some(Ok(ties)), ..Optimum::of_cost(cost) })
    }

    /// Reads what is wanted from a graph in which every run is a best one.
    pub(super) fn of_best_runs(engine: &Engine, cost: i64, graph: Graph, wanted: Wanted) -> Attempt<Optimum> {
        if wanted == Wanted::AllRuns {
            return Ok(Optimum { extent: wanted, graph: Some(graph), ..Optimum::of_cost(cost) });
        }
        let run = graph.first_run();
        if wanted < Wanted::Ties {
            return Ok(Optimum { extent: Wanted::FirstRun, run, ..Optimum::of_cost(cost) });
        }
        let ties = engine.count_runs(&graph)?.map_err(Refusal::EndlessBestRuns);
        Ok(Optimum { extent: Wanted::Ties, run, ties: Some(ties), ..Optimum::of_cost(cost) })
    }
}
