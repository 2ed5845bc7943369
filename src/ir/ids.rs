//! The numbers by which the parts of a program name each other.

use crate::base::ids::ids;
pub use crate::base::ids::{Each, Id};

ids! {
    /// A parameter, an `ask` or a `let` at the top of a file.
    GlobalId,
    FunctionId,
    ModelId,
    EnumId,
    /// One `choose`, `roll` or move argument of a model.
    SiteId,
}
