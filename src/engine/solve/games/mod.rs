//! Games without chance.

mod alpha_beta;
mod memory;
mod opening;
mod rules;
mod solved;
mod stored;
mod tiers;

pub use alpha_beta::Experience;
pub use opening::{Decided, Opening, Sought};
pub use rules::Stuck;
pub use solved::Solved;
pub(super) use stored::judge_stuck;
