//! The number of a node or an edge that may be missing, in four bytes.

/// As an edge's target, none means that no run takes the edge. It keeps its place, so that edge numbers hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(u32);

impl Link {
    pub const NONE: Link = Link(u32::MAX);
    /// Nodes and edges are checked against this when they are numbered.
    pub const MOST: u32 = u32::MAX - 1;

    #[inline(always)]
    pub fn to(number: usize) -> Link {
        Link(number as u32)
    }

    #[inline(always)]
    pub fn get(self) -> Option<usize> {
        (self != Link::NONE).then_some(self.0 as usize)
    }
}
