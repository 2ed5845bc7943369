//! The algorithms, one family to a module.

mod best;
mod chance;
mod counts;
mod distances;
mod dive;
mod games;
mod layers;
mod lone;
mod paths;
mod recount;
mod scores;
mod sense;
mod squaring;
mod symmetry;
mod ways;
mod weight;

pub use best::{Aim, Glimpse, Mismatch, Optimum, Ranked, Scrutiny, Wanted};
pub use chance::{Choices, Dice, LinearSolver, Number, Objective, Odds, Rough, Wager};
pub use counts::Grouping;
pub use distances::Distances;
pub use games::{Decided, Experience, Opening, Solved, Sought, Stuck};
pub use lone::{Lone, Walked};
pub use recount::Label;
pub use scores::split_by_score;
pub use sense::Sense;
pub use symmetry::Finding;
pub use ways::{Finish, Purpose, Ways};
