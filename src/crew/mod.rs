//! Several processes on one question. The first runs the problem, and gives the others orders.
//!
//! All that they say to each other is an *exchange*, in which each sends to each and waits for all. As there is
//! only that one kind of call, a process that fails can join whichever exchange the others are in, and tell them.

mod shift;
mod team;

pub use shift::{Crew, Health};
pub use team::{Peers, Team};
