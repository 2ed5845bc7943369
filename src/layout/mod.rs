//! From domains to the bits of a key and back. The evaluator and native code share one layout.

mod domain;
mod fields;
mod format;
mod guess;
mod interner;
mod place;
mod pool;

pub use domain::{Domain, LARGEST_BOUND, text_of, too_many_parts};
pub use fields::Layout;
pub use format::KeyFormat;
pub use guess::{Guess, Hints};
pub use interner::Interner;
pub use place::{Bits, Place};
pub use pool::Pool;
