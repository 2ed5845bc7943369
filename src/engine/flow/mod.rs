//! Expands a model's states into the stores: a batch, a layer, or a whole graph at a time.

mod at_hand;
mod chart;
mod descent;
mod direct;
mod drive;
mod engine;
mod explore;
mod frontier;
mod growing;
pub mod layered;
mod orbit;
mod portfolio;
mod proof;
mod pull;
mod quotient;
mod records;
mod rounds;
mod scatter;
mod seen;
mod spread;
mod survey;
mod sweep;
mod trace;
mod unroll;
mod values;

pub use chart::Cycles;
pub use engine::{Engine, Means};
pub use explore::Explored;
pub use frontier::Frontier;
pub use orbit::{Element, Symmetry};
pub use portfolio::Turns;
pub use proof::{Flaw, FlawKind, Prover, outline, print_of};
pub use quotient::Quotient;
pub use survey::{Reached, Survey};
pub use sweep::Sweep;
pub use values::Snag;
