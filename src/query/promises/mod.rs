//! The promises that are proved: a tally's top and a `symmetry`. Those that are only checked are in `optimum`.

pub mod symmetries;
pub mod tallies;
