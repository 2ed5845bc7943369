//! Questions about games.

pub mod analysis;
pub mod position;
pub mod solution;
pub mod strategy;
