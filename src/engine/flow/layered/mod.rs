//! What algorithms do with a [`Layer`](crate::engine::store::layer::Layer): push it forward, pull values back to it,
//! and visit it. They are the same in memory, on disk and over several processes.
//!
//! Every process runs the same algorithm on its own share, and so makes the same calls in the same order. All weights
//! are gathered by operations that commute, so no answer depends on the order in which records arrive.

mod carrier;
mod checkpoint;
mod folding;
mod journey;
mod legs;
mod open;
mod outbox;
mod pass;
mod post;
mod pull;
mod sampler;
mod scan;
mod search;
mod stage;
mod summary;
mod tidy;

pub use legs::Itinerary;
pub use outbox::Outbox;
pub use pass::Pass;
pub use pull::{Inquirer, Replies};
pub use search::{Until, verdict_in};
pub use stage::Stage;
