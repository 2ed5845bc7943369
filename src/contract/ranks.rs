//! A perfect hash of one-word keys, and the array that it indexes, in the form that native code reads and writes.

/// Splits a key in two: a field of bits, its *major* half, and all the rest, its *minor* half.
#[derive(Clone, Copy, PartialEq)]
pub struct Cut {
    pub shift: u32,
    pub bits: u32,
}

impl Cut {
    /// The bits below the major half.
    #[inline(always)]
    pub fn below(self) -> u64 {
        (1 << self.shift) - 1
    }

    #[inline(always)]
    pub fn halves(self, key: u64) -> [u64; 2] {
        [key >> self.shift & ((1 << self.bits) - 1), key & self.below() | key >> self.bits & !self.below()]
    }

    pub fn key(self, [major, minor]: [u64; 2]) -> u64 {
        major << self.shift | minor & self.below() | (minor & !self.below()) << self.bits
    }
}

/// A key's rank is the sum of an entry for each half, less [`RankTables::BIAS`]. For a key that has none, that is 2^35 or more.
pub struct RankTables {
    pub cut: Cut,
    /// One for each value of the half.
    pub majors: Vec<u64>,
    /// The last stands for all greater halves too.
    pub minors: Vec<u64>,
}

impl RankTables {
    pub const BIAS: u64 = 1 << 63;

    /// For a hot loop.
    #[inline(always)]
    pub fn ranker(&self) -> impl Fn(u64) -> u64 {
        let cut = self.cut;
        let majors = &self.majors[..];
        let minors = &self.minors[..];
        #[inline(always)]
        move |key| {
            let [major, minor] = cut.halves(key);
            let minor = minors[minor.min(minors.len() as u64 - 1) as usize];
            majors[major as usize].wrapping_add(minor).wrapping_sub(RankTables::BIAS)
        }
    }
}

/// The semirings that native code can add in.
#[derive(Clone, Copy, PartialEq)]
pub enum Addition {
    Presence,
    /// Of this many words.
    Count(usize),
    Residue(u64),
    /// The least cost, where a cost is a score times this, which is 1 or -1.
    Cheapest(i64),
}

impl Addition {
    pub fn limbs(self) -> usize {
        match self {
            Addition::Presence => 0,
            Addition::Count(limbs) => limbs,
            Addition::Residue(_) | Addition::Cheapest(_) => 1,
        }
    }
}

/// The cells of some ranks in a row, which one thread has to itself.
pub struct Region<'a> {
    pub tables: &'a RankTables,
    pub first: u64,
    /// For each cell, 1 once an edge has led there.
    pub is_reached: &'a mut [u8],
    pub weights: &'a mut [u64],
    pub has_overflowed: bool,
    /// Whether neighbouring states tend to have the same successors in the same order.
    pub caches_cells: bool,
}

/// What has come of asking a kernel to add its edges to a [`Region`].
#[derive(Clone, Copy, PartialEq)]
pub enum Added {
    All,
    /// It has no such code, and has done nothing.
    None,
    /// It gave up part of the way, so the region must be cleared.
    Some,
}
