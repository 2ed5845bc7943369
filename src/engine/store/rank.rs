//! A perfect hash for a set of one-word keys, found from some of the keys themselves.
//!
//! Cut each key in two. In many models, which minor halves go with a major half depends only on a small summary of it: the depth of
//! its brackets, how many bits it has set, which items of a permutation it has used. So join the two halves of each key that is seen, and
//! take the connected components for *classes*. Every major half of a class is then taken to go with every minor half of it, and
//! a rank is the start of the major half's row plus the place of the minor half. It is a decision diagram of two levels, and for
//! paths on a grid it is the minimal perfect hash of Iwashita and others. A key that was never seen may have a rank; that only wastes a cell.

use crate::base::sizes::saturating_usize;
use crate::contract::{Cut, Digit, RankTables, Space};
use hashbrown::HashMap;

/// A half has a table with an entry for each of its values, of which only the pages that are used take memory.
const MOST_HALF_BITS: u32 = 26;
/// Cuts are tried up to this many bits from the middle, so that one of them falls between two fields.
const CUTS_EITHER_WAY: u32 = 2;
/// Above a rank, an entry has its class. That cancels out in the sum of two entries only if they are of one class.
const CLASS_SHIFT: u32 = 36;
pub const MOST_RANKS: u64 = 1 << (CLASS_SHIFT - 1);

/// The halves that have been seen, in a union-find structure.
#[derive(Clone)]
pub struct Classes {
    cut: Cut,
    /// For the major and for the minor halves, each one's node.
    nodes: [HashMap<u32, u32, ahash::RandomState>; 2],
    parents: Vec<u32>,
    /// For a root, the numbers of its major and of its minor halves.
    counts: Vec<[u32; 2]>,
    size: u64,
    greatest_minor: u64,
}

impl Classes {
    /// Empty ones, for each cut that may suit keys of this length. Loose bits at the top go with the minor half.
    pub fn candidates(key_bits: u32, &Space { loose_bits, ref digits, .. }: &Space) -> Vec<Classes> {
        let is_seam = |bit: u32| {
            let is_within = |digit: &Digit| bit > digit.shift && (digit.values - 1) >> (bit - digit.shift) != 0;
            !digits.iter().any(|digit| digit.values <= 1 << (2 * CUTS_EITHER_WAY + 1) && is_within(digit))
        };
        let top = (0..key_bits).rfind(|bit| loose_bits >> bit & 1 == 0).map_or(0, |bit| bit + 1);
        let middle = top.min(key_bits / 2);
        let mut lengths = Vec::from_iter(middle.saturating_sub(CUTS_EITHER_WAY)..=top.min(middle + CUTS_EITHER_WAY));
        lengths.retain(|&bits| bits.max(key_bits - bits) <= MOST_HALF_BITS && is_seam(top - bits));
        lengths.sort_by_key(|bits| bits.abs_diff(middle));
        lengths.into_iter().map(|bits| Classes::new(Cut { shift: top - bits, bits })).collect()
    }

    fn new(cut: Cut) -> Classes {
        Classes { cut, nodes: Default::default(), parents: Vec::new(), counts: Vec::new(), size: 0, greatest_minor: 0 }
    }

    pub fn cut(&self) -> Cut {
        self.cut
    }

    /// About the room that it and its rank take.
    pub fn words(&self) -> usize {
        let entries = saturating_usize((1 << self.cut.bits) + self.greatest_minor);
        entries.min(64 * self.halves()) + 4 * self.halves()
    }

    /// The number of ranks.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn halves(&self) -> usize {
        self.parents.len()
    }

    /// Whether it has no more ranks than this, and tables that are not far longer.
    pub fn fits(&self, ranks: u64) -> bool {
        let entries = self.greatest_minor.max(1 << self.cut.bits);
        // A rank is an index, which in a browser has 32 bits.
        self.size <= ranks.min(MOST_RANKS).min(isize::MAX as u64)
            && entries <= ranks.saturating_mul(8).min(1 << MOST_HALF_BITS)
    }

    #[inline(always)]
    fn root(&mut self, mut node: usize) -> usize {
        while self.parents[node] as usize != node {
            self.parents[node] = self.parents[self.parents[node] as usize];
            node = self.parents[node] as usize;
        }
        node
    }

    /// A half that is new gets a class of its own.
    #[inline(always)]
    fn class_of(&mut self, side: usize, half: u32) -> usize {
        if let Some(&node) = self.nodes[side].get(&half) {
            return self.root(node as usize);
        }
        let node = self.parents.len();
        self.nodes[side].insert(half, node as u32);
        self.parents.push(node as u32);
        self.counts.push([1 - side as u32, side as u32]);
        node
    }

    fn ranks_of(&self, root: usize) -> u64 {
        self.counts[root].iter().map(|&count| u64::from(count)).product()
    }

    /// Gives these keys ranks, and tells how many had none.
    pub fn add(&mut self, keys: &[u64]) -> usize {
        let mut news = 0;
        for &key in keys {
            // A longer half would never fit.
            let halves = self.cut.halves(key).map(|half| half.min(u32::MAX.into()) as u32);
            let a = self.class_of(0, halves[0]);
            let b = self.class_of(1, halves[1]);
            if a != b {
                let (kept, joined) = if self.counts[a] < self.counts[b] { (b, a) } else { (a, b) };
                self.size -= self.ranks_of(a) + self.ranks_of(b);
                self.counts[kept] = [0, 1].map(|side| self.counts[a][side] + self.counts[b][side]);
                self.parents[joined] = kept as u32;
                self.size += self.ranks_of(kept);
                self.greatest_minor = self.greatest_minor.max(halves[1].into());
                news += 1;
            }
        }
        news
    }

    /// They must [fit](Self::fits). Ranks follow the major halves, and then keys that differ only in loose bits lie together.
    pub fn rank(&mut self, loose_bits: u64) -> Rank {
        let cut = self.cut;
        let [mut majors, mut minors] = [0, 1].map(|side| {
            let nodes: Vec<(u64, u32)> = self.nodes[side].iter().map(|(&half, &node)| (half.into(), node)).collect();
            let key_of = |half| cut.key(if side == 0 { [half, 0] } else { [0, half] });
            nodes.into_iter().map(|(half, node)| (key_of(half), self.root(node as usize))).collect::<Vec<_>>()
        });
        majors.sort_unstable();
        minors.sort_unstable_by_key(|&(bits, class)| (class, bits & !loose_bits, bits));
        let mut tables =
            RankTables { cut, majors: vec![0; 1 << cut.bits], minors: vec![0; self.greatest_minor as usize + 2] };
        let tag = |class: usize| (class as u64 + 1) << CLASS_SHIFT;
        let mut firsts = vec![0; self.halves()];
        for (place, &(bits, class)) in minors.iter().enumerate() {
            if place == 0 || minors[place - 1].1 != class {
                firsts[class] = place;
            }
            tables.minors[cut.halves(bits)[1] as usize] =
                RankTables::BIAS - tag(class) + (place - firsts[class]) as u64;
        }
        let mut rows = Vec::with_capacity(majors.len());
        let mut first = 0;
        for (bits, class) in majors {
            tables.majors[cut.halves(bits)[0] as usize] = tag(class) + first as u64;
            let end = first + self.counts[class][1] as usize;
            rows.push(Row { bits, end, to_minor: firsts[class].wrapping_sub(first) });
            first = end;
        }
        Rank { tables, rows, minors: minors.into_iter().map(|(bits, _)| bits).collect() }
    }
}

pub struct Rank {
    pub tables: RankTables,
    rows: Vec<Row>,
    /// The minor halves as they lie in a key, a class at a time.
    minors: Vec<u64>,
}

/// The ranks of one major half.
struct Row {
    /// The half as it lies in a key.
    bits: u64,
    end: usize,
    /// From a rank to the place of its minor half.
    to_minor: usize,
}

impl Rank {
    pub fn size(&self) -> usize {
        self.rows.last().map_or(0, |row| row.end)
    }

    /// Frees most of its memory. It can then only give keys.
    pub fn drop_tables(&mut self) {
        (self.tables.majors, self.tables.minors) = Default::default();
    }

    /// The number of ranks whose major half is less than this key's.
    pub fn ranks_before(&self, key: u64) -> usize {
        let bits = self.tables.cut.key([self.tables.cut.halves(key)[0], 0]);
        self.rows[..self.rows.partition_point(|row| row.bits < bits)].last().map_or(0, |row| row.end)
    }

    /// Gives the key of each rank that it is asked for. They must rise, from `first` on.
    #[inline(always)]
    pub fn keys_from(&self, first: usize) -> impl FnMut(usize) -> u64 {
        let mut rows = &self.rows[self.rows.partition_point(|row| row.end <= first)..];
        #[inline(always)]
        move |rank| {
            while rank >= rows[0].end {
                rows = &rows[1..];
            }
            rows[0].bits | self.minors[rank.wrapping_add(rows[0].to_minor)]
        }
    }
}

/// The places of a word's one-bits, from the lowest.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    #[test]
    fn the_permutations_of_six_have_720_ranks() {
        let is_permutation =
            |key: &u64| (0..6).fold(0, |used, place| used | 1 << (key >> (3 * place) & 7)) == 0b11_1111;
        let mut classes = Classes::new(Cut { shift: 9, bits: 9 });
        classes.add(&Vec::from_iter((0..1 << 18).filter(is_permutation)));
        assert_eq!(classes.size(), 720);
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_key_has_its_own_rank_or_none(keys in vec(0u64..600, 1..40), loose_bits in 0u64..512, shift in 0u32..5, bits in 0u32..6) {
            let mut classes = Classes::new(Cut { shift, bits });
            classes.add(&keys);
            let rank = classes.rank(loose_bits);
            let rank_of = |key| Some(rank.tables.ranker()(key)).filter(|&own| own < MOST_RANKS).map(|own| own as usize);
            prop_assert!(keys.iter().all(|&key| rank_of(key).is_some()));
            let ranked: Vec<u64> = (0..2000).chain([u64::MAX]).filter(|&key| rank_of(key).is_some()).collect();
            prop_assert_eq!(ranked.len(), rank.size());
            prop_assert_eq!(rank.size() as u64, classes.size());
            prop_assert!(ranked.iter().all(|&key| rank_of(key).map(rank.keys_from(0)) == Some(key)));
        }
    }
}
