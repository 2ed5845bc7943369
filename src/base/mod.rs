//! What every layer needs, and that needs no other: texts, errors, limits and events.

pub mod choice;
pub mod diagnostic;
pub mod events;
pub mod limits;
pub mod source;
pub mod watch;
