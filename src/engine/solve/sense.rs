//! Which way a score is to go.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sense {
    Minimize,
    Maximize,
}

impl Sense {
    /// A score times this is a cost, of which less is better.
    pub fn sign(self) -> i64 {
        match self {
            Sense::Minimize => 1,
            Sense::Maximize => -1,
        }
    }
}
