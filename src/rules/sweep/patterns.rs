//! A step that reads only a few small slots, worked out once for every pattern that they can have.

use super::expand::Tallies;
use super::frontier::{get, set};
use super::{Expansion, Touch};
use crate::base::ranking::Ranking;
use crate::contract::{Edges, Keys, Marking};
use crate::layout::Bits;

/// With more, the table would leave the cache.
const MOST_PATTERNS: u64 = 4096;

/// The slots that a step reads, each with its number of nodes.
pub struct Slots {
    bits: Vec<Bits>,
    ranking: Ranking,
}

/// The edges of the keys, of one word, that have nothing but a pattern.
pub struct Patterns {
    /// For each slot: its shift, its mask, and what one more there adds to a pattern's number.
    slots: Vec<(u32, u64, u64)>,
    /// The bits that the step leaves as they are.
    unread: u64,
    edges: Edges,
    /// Where each pattern's edges and marks begin, and the last end.
    starts: Vec<[usize; 2]>,
}

impl Slots {
    /// Gives `None` if the step has too many patterns, or reads more than its automata's slots.
    pub fn of(&Expansion { step, tallies, width, .. }: &Expansion) -> Option<Slots> {
        let has_tallies = matches!(tallies, Tallies::InKey(slots) if !slots.is_empty());
        (width == 1 && step.counts.is_empty() && step.frontiers.is_empty() && !has_tallies).then_some(())?;
        let row = 1 + step.options.len().div_ceil(64);
        // A first layer may have nodes that no run reaches, and that its slot has no bits for.
        let nodes = |touch: &Touch| ((touch.rows.len() / row) as u64).min(touch.from.mask() + 1);
        let ranking = Ranking::new(step.touches.iter().map(nodes))?;
        let bits = step.touches.iter().map(|touch| touch.from).collect();
        (1..=MOST_PATTERNS).contains(&ranking.count()).then_some(Slots { bits, ranking })
    }

    pub fn patterns(&self) -> usize {
        self.ranking.count() as usize
    }

    pub fn tabulate(&self, expansion: &Expansion) -> Patterns {
        let key_of = |pattern: u64| {
            let mut key = [0];
            self.bits.iter().zip(self.ranking.digits(pattern)).for_each(|(&slot, node)| set(&mut key, slot, node));
            debug_assert!(
                self.bits.iter().map(|&slot| get(&key, slot)).eq(self.ranking.digits(pattern)),
                "slots overlap"
            );
            key[0]
        };
        let words: Vec<u64> = (0..self.ranking.count()).map(key_of).collect();
        let mut edges = Edges::default();
        expansion.run(Keys { words: &words, stride: 1 }, &mut edges, None);
        let ends = [0].into_iter().chain(edges.by_source(words.len()).map(|own| own.end));
        Patterns {
            slots: self
                .bits
                .iter()
                .zip(self.ranking.strides())
                .map(|(bits, stride)| (bits.shift, bits.mask(), stride))
                .collect(),
            unread: self.bits.iter().fold(u64::MAX, |unread, bits| unread & !(bits.mask() << bits.shift)),
            starts: ends.map(|end| [end, edges.marks.partition_point(|mark| (mark.edge as usize) < end)]).collect(),
            edges,
        }
    }
}

impl Patterns {
    /// As [`Expansion::run`].
    pub fn run(&self, keys: Keys, edges: &mut Edges) {
        edges.clear();
        let known = &self.edges;
        let has_effects = !(known.scores.is_empty() && known.shifts.is_empty() && known.marks.is_empty());
        for (key, source) in keys.words.iter().step_by(keys.stride).zip(0..) {
            let pattern =
                self.slots.iter().map(|&(shift, mask, stride)| (key >> shift & mask) * stride).sum::<u64>() as usize;
            let ([first, first_mark], [end, end_mark]) = (self.starts[pattern], self.starts[pattern + 1]);
            let row = edges.sources.len();
            for &bits in &known.keys[first..end] {
                edges.sources.push(source);
                edges.keys.push(key & self.unread | bits);
            }
            if has_effects {
                known.scores.get(first..end).into_iter().flatten().for_each(|&score| edges.scores.push(score));
                known.shifts.get(first..end).into_iter().flatten().for_each(|&shift| edges.shifts.push(shift));
                edges
                    .marks
                    .extend(known.marks[first_mark..end_mark].iter().map(|&mark| Marking::moved(mark, first, row)));
            }
        }
    }
}
