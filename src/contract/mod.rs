//! What the engine and a model agree on. Neither needs to know more of the other.

mod chance;
mod edges;
mod machine;
mod method;
mod ranks;
mod refusal;
mod schedule;
mod space;
mod verdict;

pub use chance::{Chance, PackedChance};
pub use edges::{Edges, Keys, MarkId, Marking, Wants};
pub use machine::{Expand, Glossary, Kernel, MarkNames, Observer, Unobserved};
pub use method::{Method, Methods};
pub use ranks::{Added, Addition, Cut, RankTables, Region};
pub use refusal::{Attempt, Halt, Lasso, Path, Refusal};
pub use schedule::{FINE_UNITS, Schedule, Task, steps};
pub use space::{Digit, Ending, MOST_LANES, Preference, Space};
pub use verdict::{Player, Verdict};
