//! Questions about models that roll dice.

pub mod odds;
pub mod policy;
pub mod precision;
pub mod value;
