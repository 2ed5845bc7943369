//! Where states and edges are kept, and the threads that work on them. Nothing here expands a state.

pub mod accumulator;
pub mod algebra;
pub mod block;
mod components;
mod depot;
mod difference;
mod fan;
mod graph;
pub mod instructions;
pub mod invariants;
pub mod lanes;
pub mod layer;
mod levels;
mod links;
mod lookup;
pub mod number;
mod numbering;
mod optional_index;
pub mod polynomial;
pub mod rank;
mod reversed;
pub mod table;
pub mod tracked;
pub mod weighted;
mod workers;

pub use components::Components;
pub use depot::{CheckpointId, Depot, Saving};
pub use fan::{Fan, Rule};
pub use graph::{Graph, NodeKeys};
pub use instructions::{prefetch, with_best_instructions};
pub use levels::{Levelled, Sorted};
pub use links::{Links, Loops};
pub use numbering::Numbering;
pub use optional_index::Link;
pub use reversed::Reversed;
pub use workers::Workers;
