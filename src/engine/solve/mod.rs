//! The algorithms, one family to a module.

mod best;
mod chance;
mod counts;
mod depth_first;
mod distances;
mod few_runs;
mod games;
mod layers;
mod lone;
mod marks;
mod paths;
mod polynomials;
mod recount;
mod reweigh;
mod scores;
mod sense;
mod squaring;
mod symmetry;
mod ways;
mod weight;
mod weighted;

pub use best::{Aim, Glimpse, Mismatch, Optimum, Ranked, Scrutiny, Wanted};
pub use chance::{Choices, Criterion, Dice, LinearSolver, Objective, Odds};
pub use counts::Grouping;
pub use distances::Distances;
pub use few_runs::{Few, Sooner};
pub use games::{Decided, Opening, SearchTables, Solved, Sought, Stuck};
pub use lone::{Lone, Walked};
pub use recount::Label;
pub use reweigh::Undrawable;
pub use scores::split_by_score;
pub use sense::Sense;
pub use symmetry::Finding;
pub use ways::{Finish, Purpose, Ways};
pub use weighted::{Total, WeighedGraph};
