//! Games without chance.

mod alpha_beta;
mod opening;
mod rules;
mod solved;
mod stored;
mod tiers;
mod transpositions;
mod verdict_cache;

pub use alpha_beta::SearchTables;
pub use opening::{Decided, Opening, Sought};
pub use rules::Stuck;
pub use solved::Solved;
pub(super) use stored::judge_stuck;
