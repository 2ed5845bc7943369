//! Where states and edges are kept, and the threads that work on them. Nothing here expands a state.

pub mod algebra;
mod components;
mod graph;
pub mod lanes;
mod levels;
mod link;
mod links;
mod reversed;
pub mod table;
mod workers;

pub use components::Components;
pub use graph::{Graph, NodeKeys};
pub use levels::{Levelled, Sorted};
pub use link::Link;
pub use links::Links;
pub use reversed::Reversed;
pub use workers::{Workers, with_best_instructions};
