//! The folder of `--disk`: its lock, its documents and its files of blocks. `docs/large-runs.md` has the format.

mod document;
mod folder;
mod shelf;

pub use document::Digest;
pub use folder::{Allowance, Checkpoint, Folder, Identity, Invitation};
pub use shelf::{Shelf, ShelfReader};
