//! Graphs with chance: odds, expected scores and best play, exactly or in floats that know their error.

mod carried;
mod cycles;
mod dice;
mod doubt;
mod draw;
mod flow;
mod iterated;
mod linear;
mod odds;
mod part;
mod policy;
mod rolls;
mod solving;
mod start;
mod sure;
mod worth;

pub use dice::{Dice, LinearSolver};
pub use odds::Odds;
pub use rolls::Choices;
pub use worth::{Criterion, Objective};
