//! What every layer needs, and that needs no other: texts, errors, limits and events.

pub mod budget;
pub mod choice;
pub mod data;
pub mod diagnostic;
pub mod events;
pub mod ids;
pub mod limits;
pub mod locks;
pub mod profile;
pub mod ranking;
pub mod sizes;
pub mod sorting;
pub mod source;
pub mod system;
pub mod text;
pub mod tuning;
pub mod usage;
pub mod watch;
