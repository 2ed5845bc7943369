//! The folder of `--disk`: its lock, its documents and its files of blocks. `docs/large-runs.md` has the format.

mod document;
mod folder;
mod label;
mod shelf;
mod trouble;

pub use document::Digest;
pub use folder::{Allowance, Checkpoint, Folder, Invitation};
pub use label::Identity;
pub use shelf::{Shelf, ShelfReader};
