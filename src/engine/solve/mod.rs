//! The algorithms, one family to a module.

mod best;
mod chance;
mod counts;
mod games;
mod layers;
mod paths;
mod scores;
mod sense;
mod squaring;
mod ways;

pub use best::{Aim, Optimum, Wanted};
pub use chance::{Choices, Dice, Method, Number, Objective, Odds, Rough, Wager};
pub use games::{Solved, Stuck};
pub use scores::split_by_score;
pub use sense::Sense;
pub use ways::{Finish, Purpose, Ways};
