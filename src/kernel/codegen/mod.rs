//! The back end for processors, by way of Cranelift.

mod machine_code;
mod translate;

pub use machine_code::{Executable, MachineCode, Target, host};
