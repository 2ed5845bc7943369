//! Graphs with chance: odds, expected scores and best play, exactly or in floats that know their error.

mod cycles;
mod dice;
mod doubt;
mod flow;
mod linear;
mod number;
mod odds;
mod part;
mod rough;
mod solving;
mod sure;

pub use dice::{Choices, Dice};
pub use number::Number;
pub use odds::{Objective, Odds};
pub use rough::Rough;
