//! Semirings: the weights that states carry, how they travel along edges, and how they meet.

use super::lanes::{Bits, Lanes};
use crate::contract::{Addition, Edges, MarkId, Marking};
use dashu_int::UBig;

/// Which loops over records a semiring needs, as each adds to the build's time.
pub struct Uses {
    /// Layers are pushed forward with no edge kept.
    pub streams: bool,
    /// Their edges may be combined first.
    pub merges_early: bool,
    /// Edges are kept.
    pub links: bool,
}

pub trait Algebra: Sync {
    const USES: Uses = Uses { streams: true, merges_early: true, links: false };
    /// The widest key that gets loops of its own.
    const WIDEST: usize = 2;

    /// Each word of the weight that adds nothing to another.
    const NOTHING: u64 = 0;

    /// Words in a weight. A constant here lets the compiler unroll the loops over records.
    fn limbs(&self) -> usize;

    /// Its name, if native code can add in it.
    fn addition(&self) -> Option<Addition> {
        None
    }

    /// The weight that arrives by `edge` from a state that has `from`.
    #[inline(always)]
    fn carry(&self, from: &[u64], _edges: &Edges, _edge: usize, to: &mut [u64]) -> Arrival {
        to.copy_from_slice(from);
        Arrival::Whole
    }

    /// Adds a weight to another of the same state, and tells whether that overflowed.
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Whole,
    /// It overflowed, or some lanes passed a tally's top.
    Clipped,
    /// No lane is left.
    Nothing,
    /// The edge only opens a roll, and has no target.
    Nowhere,
}

/// Room for one weight or record, which stays in registers if its length is a small constant.
#[derive(Default)]
pub struct Room {
    compact: [u64; 8],
    spacious: Vec<u64>,
}

impl Room {
    #[inline(always)]
    pub fn for_words(&mut self, count: usize) -> &mut [u64] {
        if count <= self.compact.len() {
            return &mut self.compact[..count];
        }
        self.spacious.resize(count, 0);
        &mut self.spacious
    }
}

/// No weight: only which states there are.
pub struct Presence;

impl Algebra for Presence {
    const USES: Uses = Uses { streams: true, merges_early: true, links: true };

    fn addition(&self) -> Option<Addition> {
        Some(Addition::Presence)
    }

    #[inline(always)]
    fn limbs(&self) -> usize {
        0
    }

    #[inline(always)]
    fn carry(&self, _: &[u64], edges: &Edges, edge: usize, _: &mut [u64]) -> Arrival {
        if edges.leads_on(edge) { Arrival::Whole } else { Arrival::Nowhere }
    }

    #[inline(always)]
    fn gather(&self, _: &mut [u64], _: &[u64]) -> bool {
        false
    }
}

/// An exact count of `LIMBS` words, or for zero of as many as the field says.
pub struct Count<const LIMBS: usize>(pub usize);

impl<const LIMBS: usize> Algebra for Count<LIMBS> {
    const WIDEST: usize = if LIMBS == 0 { 1 } else { 2 };

    fn addition(&self) -> Option<Addition> {
        Some(Addition::Count(self.limbs()))
    }

    #[inline(always)]
    fn limbs(&self) -> usize {
        if LIMBS == 0 { self.0 } else { LIMBS }
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        let mut carry = false;
        for (limb, other) in into.iter_mut().zip(other) {
            (*limb, carry) = limb.carrying_add(*other, carry);
        }
        carry
    }
}

/// The number that has these words, the least significant first.
pub fn whole(limbs: &[u64]) -> UBig {
    UBig::from_le_bytes(&limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect::<Vec<_>>())
}

/// A count modulo a number below 2^63.
pub struct Residue(pub u64);

impl Algebra for Residue {
    fn addition(&self) -> Option<Addition> {
        Some(Addition::Residue(self.0))
    }

    #[inline(always)]
    fn limbs(&self) -> usize {
        1
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        let sum = into[0] + other[0];
        into[0] = sum.min(sum.wrapping_sub(self.0));
        false
    }
}

/// A residue of the count, and one of the sum of some amount over those runs.
pub struct Moment {
    pub residue: Residue,
    pub amount: Amount,
}

#[derive(Clone, Copy)]
pub enum Amount {
    Score,
    Mark(MarkId),
}

/// Set in the word of a sum once some run has had an amount, which a residue of zero can't show.
pub const HAS_AMOUNT: u64 = 1 << 63;

impl Algebra for Moment {
    const WIDEST: usize = 0;

    #[inline(always)]
    fn limbs(&self) -> usize {
        2
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        let amount = match self.amount {
            Amount::Score => edges.scores[edge],
            Amount::Mark(mark) => {
                Marking::among(&edges.marks, edge..edge + 1).iter().filter(|own| own.mark == mark).count() as i64
            }
        };
        to.copy_from_slice(from);
        if amount != 0 {
            let sum = i128::from(from[1] & !HAS_AMOUNT) + i128::from(from[0]) * i128::from(amount);
            to[1] = sum.rem_euclid(self.residue.0.into()) as u64 | HAS_AMOUNT;
        }
        Arrival::Whole
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        let has_amount = (into[1] | other[1]) & HAS_AMOUNT;
        into[1] &= !HAS_AMOUNT;
        self.residue.gather(into, other);
        self.residue.gather(&mut into[1..], &[other[1] & !HAS_AMOUNT]);
        into[1] |= has_amount;
        false
    }
}

/// The least cost so far, where a cost is a score times the field.
pub struct Cheapest(pub i64);

impl Cheapest {
    /// The cost after an edge, if it fits. Without a column of scores, every edge costs one.
    #[inline(always)]
    pub fn after(&self, cost: i64, edges: &Edges, edge: usize) -> Option<i64> {
        edges.scores.get(edge).map_or(Some(1), |score| score.checked_mul(self.0))?.checked_add(cost)
    }
}

impl Algebra for Cheapest {
    const NOTHING: u64 = i64::MAX as u64;

    fn addition(&self) -> Option<Addition> {
        Some(Addition::Cheapest(self.0))
    }

    #[inline(always)]
    fn limbs(&self) -> usize {
        1
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        let Some(cost) = self.after(from[0] as i64, edges, edge) else { return Arrival::Clipped };
        to[0] = cost as u64;
        Arrival::Whole
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        into[0] = (into[0] as i64).min(other[0] as i64) as u64;
        false
    }
}

/// The set of tally values with which a state can be reached.
pub struct Reach<'a, const WORDS: usize>(pub &'a Lanes);

impl<const WORDS: usize> Algebra for Reach<'_, WORDS> {
    const USES: Uses = Uses { streams: false, merges_early: false, links: true };
    const WIDEST: usize = if WORDS <= 2 { 2 } else { 1 };

    #[inline(always)]
    fn limbs(&self) -> usize {
        WORDS
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        let from = Bits::<WORDS>::at(from, 0);
        let shift = edges.shifts[edge] as usize;
        let fitting = from.and(self.0.fitting(shift));
        to.copy_from_slice(&fitting.up(shift).0);
        match fitting {
            _ if fitting == from => Arrival::Whole,
            _ if fitting.is_empty() => Arrival::Nothing,
            _ => Arrival::Clipped,
        }
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        into.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
        false
    }
}

/// The algebras of a [`Layer`](super::layer::Layer), as a value.
#[derive(Clone, Copy)]
pub enum Weights {
    Presence,
    Count,
    Residue(u64),
    Moment(u64, Amount),
    Cheapest(i64),
    Signed,
    Scaled(u64),
    Rounded,
}

impl Weights {
    /// Whether one that overflows can be given more words.
    pub fn can_widen(self) -> bool {
        matches!(self, Weights::Count | Weights::Signed)
    }

    pub fn modulus(self) -> Option<u64> {
        match self {
            Weights::Residue(modulus) | Weights::Scaled(modulus) | Weights::Moment(modulus, _) => Some(modulus),
            _ => None,
        }
    }
}
