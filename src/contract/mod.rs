//! What the engine and a model agree on. Neither needs to know more of the other.

mod edges;
mod plan;
mod verdict;

pub use edges::{CERTAIN, Edges, Kernel, Keys, OPENS_ROLL, Wants};
pub use plan::{Plan, Task, steps};
pub use verdict::{Player, Verdict};
