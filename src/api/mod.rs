//! The public interface. Everything else in the library is private.
//!
//! A [`Session`] keeps its problem on a thread of its own, which has a deep stack and owns all the
//! values. Each call is a job for that thread, while the calling one passes events on and watches the
//! limits.

mod advice;
mod answer;
mod disk;
#[allow(missing_docs, reason = "it is public only for the command")]
pub mod draft;
mod error;
mod files;
#[cfg(not(target_family = "wasm"))]
mod guests;
mod names;
mod parameters;
mod play;
mod recipe;
mod session;
mod settings;
mod state;
mod team;
mod testing;
#[cfg_attr(target_family = "wasm", path = "inline_worker.rs")]
mod worker;

pub use answer::{Answer, Format};
pub use disk::Disk;
pub use error::{Diagnostic, Error, Location};
pub use files::examples;
pub use play::Play;
pub use session::Session;
pub use settings::{Canceller, Settings};
pub use testing::TestResult;
