//! The number of a node or an edge that may be missing, in four bytes.

use crate::contract::Refusal;

/// As an edge's target, none means that no run takes the edge. It keeps its place, so that edge numbers hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(u32);

impl Link {
    pub const NONE: Link = Link(u32::MAX);

    /// Refuses more nodes or edges than can be numbered.
    pub fn check_count(count: usize) -> Result<u32, Refusal> {
        u32::try_from(count).ok().filter(|&count| count != Link::NONE.0).ok_or(Refusal::TooLarge)
    }

    #[inline(always)]
    pub fn to(number: usize) -> Link {
        Link(number as u32)
    }

    #[inline(always)]
    pub fn get(self) -> Option<usize> {
        (self != Link::NONE).then_some(self.0 as usize)
    }
}
