//! Trellis answers questions about a puzzle from its rules: exact counts, best solutions, heat
//! maps, odds and winning strategies. The rules are a `.problem` file.
//!
//! ```
//! use std::time::Duration;
//! use trellis::{Data, Session, Settings};
//!
//! let settings = Settings::new().time_per_call(Duration::from_secs(10)).on_event(|event| eprintln!("{event:?}"));
//! let canceller = settings.canceller(); // Another thread may call `canceller.cancel()`.
//!
//! let text = "param steps = 10
//!     model Climb {
//!       state height: 0..=steps
//!       move up(by in [1, 2]) { require height + by <= steps; height += by }
//!       goal height == steps
//!     }
//!     ask ways = count(Climb)";
//! let mut session = Session::parse("stairs.problem", text, &settings)?;
//! session.set("steps", Data::from(100), &settings)?;
//! assert_eq!(session.ask("ways", &settings)?.to_string(), "573147844013817084101");
//! assert_eq!(session.eval("ways % 10", &settings)?.to_data(), Data::from(1));
//! # Ok::<(), trellis::Error>(())
//! ```
//!
//! A [`Session`] keeps what it has worked out between questions.
//!
//! The library never prints or exits. Progress and warnings arrive as [`Event`]s.

#![deny(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]

// The command names the library as any other program does.
extern crate self as trellis;

mod api;
#[allow(missing_docs, reason = "parts are `unstable`")]
mod base;
mod check;
/// The `trellis` command. It alone prints.
#[cfg(feature = "cli")]
#[doc(hidden)]
#[allow(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]
pub mod cli;
#[allow(missing_docs, reason = "it is `unstable`")]
mod contract;
mod crew;
mod disk;
#[allow(missing_docs, reason = "it is `unstable`")]
mod engine;
mod eval;
mod input;
mod ir;
mod kernel;
mod layout;
mod query;
mod report;
mod rules;
mod syntax;
mod value;

pub use api::{
    Answer, Canceller, Diagnostic, Disk, Error, Format, Location, Play, Session, Settings, TestResult, examples,
};
pub use base::choice::EngineChoice;
pub use base::data::{Data, Integer};
pub use base::diagnostic::ErrorKind;
pub use base::events::{Abandoned, Event, LineTime, Progress, Statistics};
pub use report::Style;

/// What the project's own tests, its command and its page need. It may change in any release.
#[doc(hidden)]
#[allow(missing_docs)]
pub mod unstable {
    pub use crate::api::draft::{Candidate, Draft, Given, Heading, Mistake, Parameter, Place, Reference, Sort};
    #[cfg(target_family = "wasm")]
    pub use crate::base::system::MeteredAllocator;
    pub use crate::base::tuning::{Deriving, Racing, Tuning};
    pub use crate::base::usage::{Technique, Usage};
    pub use crate::crew::{Peers, Team};

    /// Enough to run the engine on a machine that has no language behind it.
    pub mod engine {
        pub use crate::base::diagnostic::Outcome;
        pub use crate::base::watch::Watch;
        pub use crate::contract::*;
        pub use crate::engine::{Aim, Engine, Grouping, Means, Purpose, Sense, Stuck, Wanted, Workers};
    }
}
