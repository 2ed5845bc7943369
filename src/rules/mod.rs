//! Knowledge compilation: from a model's unknowns and rules to a sweep that the engine can run, or to clauses for a SAT solver.
//!
//! `ground` writes the rules out as terms, and `narrow` drops the values that are in no run. `choose` tries several orders: for each,
//! a `draft` has the least automaton of each rule. The state of the sweep is the node that each open automaton is at. `race` gives
//! `clauses` turns beside that. Everything is decided by counts of work, never by the clock, so all threads and processes agree.

mod account;
mod automaton;
mod choose;
mod clash;
mod clauses;
mod conjoin;
mod constraints;
mod derivation;
mod draft;
mod ground;
mod machine;
mod narrow;
mod order;
mod parts;
mod race;
mod search;
mod slots;
mod steps;
mod sweep;
mod symbol;
mod terms;
mod trial;
mod unknowns;

pub use account::Account;
pub use clash::{Clash, Unfinished};
pub use derivation::{Derivation, Settled, settle};
pub use ground::Grounded;
pub use search::Sought;
pub use sweep::{Expansion, Patterns, Slots, Sweep, Tallies};
