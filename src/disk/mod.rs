//! The folder of `--disk`: its lock, its documents and its files of blocks. `docs/large-runs.md` has the format.

mod document;
mod durable;
mod folder;
mod index;
mod label;
mod lock;
mod shelf;
mod trouble;

pub use document::Digest;
pub use folder::{Allowance, Checkpoint, Folder, Invitation};
pub use index::Origin;
pub use label::Legacy;
pub use shelf::{Shelf, ShelfReader};
