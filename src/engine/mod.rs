//! Sweeps, searches, games and chance, on keys and edges. It knows nothing of the language.
//!
//! `store` holds states and edges, `flow` expands a model into them, and `solve` has the algorithms.
//! Every result is the same on any number of threads: work is split into stretches of states
//! whose edges are merged in order.

mod flow;
mod solve;
mod store;

pub use flow::{Arithmetic, Cycles, Engine, Explored, Flaw, FlawKind, Means, Quotient, Symmetry};
pub use solve::{
    Aim, Choices, Criterion, Decided, Dice, Distances, Few, Finding, Finish, Glimpse, Grouping, Label, LinearSolver,
    Lone, Mismatch, Objective, Odds, Opening, Optimum, Purpose, Ranked, Scrutiny, SearchTables, Sense, Solved, Sooner,
    Sought, Stuck, Total, Undrawable, Walked, Wanted, Ways, WeighedGraph, split_by_score,
};
pub use store::algebra::Amount;
pub use store::number::Number;
pub use store::tracked::TrackedFloat;
pub use store::{CheckpointId, Depot, Graph, Levelled, NodeKeys, Saving, Sorted, Workers};
