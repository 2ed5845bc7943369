//! The semirings of weighted counts, in which each edge multiplies by its factor.

use super::algebra::{Algebra, Arrival, Count, Residue, Uses, whole};
use super::tracked::TrackedFloat;
use crate::contract::Edges;
use dashu_int::{IBig, Sign, UBig};

/// An integer: a word that is 1 if it is negative, and then its magnitude, so that more words can be added at the end.
///
/// A factor is one `i64`, or else has that same form. A batch whose factors have no words makes the step fail.
pub struct Signed(pub usize);

pub fn integer(words: &[u64]) -> IBig {
    IBig::from_parts(Sign::from(words[0] == 1), whole(&words[1..]))
}

/// As many as it needs, and at least two.
pub fn words_of(number: IBig) -> Vec<u64> {
    let (sign, magnitude) = number.into_parts();
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let mut words = vec![u64::from(sign == Sign::Negative)];
    words.extend(UBig::to_le_bytes(&magnitude).chunks(8).map(word));
    words.resize(words.len().max(2), 0);
    words
}

#[cold]
fn long_product(from: &[u64], factor: &[u64], to: &mut [u64]) -> Arrival {
    match (!factor.is_empty()).then(|| words_of(integer(from) * integer(factor))) {
        Some(product) if product.len() <= to.len() => {
            to.fill(0);
            to[..product.len()].copy_from_slice(&product);
            Arrival::Whole
        }
        _ => Arrival::Clipped,
    }
}

impl Algebra for Signed {
    const WIDEST: usize = 1;

    #[inline(always)]
    fn limbs(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        let &[factor] = edges.factor(edge) else { return long_product(from, edges.factor(edge), to) };
        to[0] = from[0] ^ (factor >> 63);
        let magnitude = (factor as i64).unsigned_abs();
        let mut carry = 0;
        for (limb, from) in to[1..].iter_mut().zip(&from[1..]) {
            (*limb, carry) = from.carrying_mul(magnitude, carry);
        }
        if carry == 0 { Arrival::Whole } else { Arrival::Clipped }
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        if into[0] == other[0] {
            return Count::<0>(self.0 - 1).gather(&mut into[1..], &other[1..]);
        }
        let is_less = into[1..].iter().rev().lt(other[1..].iter().rev());
        into[0] ^= u64::from(is_less);
        let mut borrow = false;
        for (limb, &other) in into[1..].iter_mut().zip(&other[1..]) {
            (*limb, borrow) =
                if is_less { other.borrowing_sub(*limb, borrow) } else { limb.borrowing_sub(other, borrow) };
        }
        false
    }
}

/// A factor is one residue.
pub struct Scaled(pub Residue);

pub fn product_modulo(a: u64, b: u64, modulus: u64) -> u64 {
    match a.checked_mul(b) {
        Some(product) if product < modulus => product,
        Some(product) => product % modulus,
        None => (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64,
    }
}

impl Algebra for Scaled {
    const WIDEST: usize = 1;

    #[inline(always)]
    fn limbs(&self) -> usize {
        1
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        to[0] = product_modulo(from[0], edges.factors[edge], self.0.0);
        Arrival::Whole
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        self.0.gather(into, other)
    }
}

/// A factor is one more such float. They are never merged early, so that their rounding doesn't depend on the threads.
pub struct Rounded;

impl Algebra for Rounded {
    const USES: Uses = Uses { streams: true, merges_early: false, links: false };
    const WIDEST: usize = 1;

    #[inline(always)]
    fn limbs(&self) -> usize {
        4
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        to.copy_from_slice(&(TrackedFloat::from_words(from) * TrackedFloat::from_words(edges.factor(edge))).to_words());
        Arrival::Whole
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        into.copy_from_slice(&(TrackedFloat::from_words(into) + TrackedFloat::from_words(other)).to_words());
        false
    }
}
