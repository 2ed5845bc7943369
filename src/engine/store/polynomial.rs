//! Generating polynomials: for each score, the number of runs that have it.
//!
//! The coefficients are in carry-save form, as planes of digits with room to spare. So a sum is one vector addition for each
//! plane, and carries are seldom passed on. Multiplying by a power of the variable shares the digits, and copies nothing.

use super::instructions::with_best_instructions;
use dashu_int::UBig;
use std::sync::Arc;

const DIGIT_BITS: usize = 56;
/// Digits that are sums of this many can still be added to as many more.
const MOST_LOAD: u64 = 1 << (62 - DIGIT_BITS);
/// A polynomial may have this many terms for each that isn't zero, and this many more.
const SPARSENESS: u64 = 16;
const SPARE_TERMS: u64 = 64;

#[derive(Clone)]
pub struct Polynomial {
    /// The power of its first term.
    least: i64,
    coefficients: Arc<Coefficients>,
}

struct Coefficients {
    terms: usize,
    /// The least significant plane first. A residue has one, in which the modulus stands for a zero that has runs.
    digits: Vec<u64>,
    /// No digit is more than this many whole ones.
    load: u64,
    /// About how many terms are not zero.
    filled: u64,
}

impl Coefficients {
    fn carry(&mut self) {
        let mut carries = vec![0; self.terms];
        for plane in self.digits.chunks_exact_mut(self.terms) {
            for (digit, carry) in plane.iter_mut().zip(&mut carries) {
                let sum = *digit + *carry;
                (*digit, *carry) = (sum & ((1 << DIGIT_BITS) - 1), sum >> DIGIT_BITS);
            }
        }
        if carries.iter().any(|&carry| carry != 0) {
            self.digits.extend(carries);
        }
        self.load = 1;
    }

    /// `other` begins at this term.
    #[inline(always)]
    fn add(&mut self, other: &Coefficients, first: usize, modulus: Option<u64>) {
        for (plane, own) in self.digits.chunks_exact_mut(self.terms).zip(other.digits.chunks_exact(other.terms)) {
            let pairs = plane[first..].iter_mut().zip(own);
            match modulus {
                Some(modulus) => {
                    pairs.for_each(|(sum, own)| *sum = *sum + own - if *sum + own > modulus { modulus } else { 0 })
                }
                None => pairs.for_each(|(sum, own)| *sum += own),
            }
        }
        if modulus.is_none() {
            self.load += other.load;
        }
    }
}

impl Polynomial {
    pub fn one() -> Polynomial {
        Polynomial { least: 0, coefficients: Arc::new(Coefficients { terms: 1, digits: vec![1], load: 1, filled: 1 }) }
    }

    /// The sum of some, each times a power of the variable. Gives `None` if there are none, if a power overflows, or if the sum
    /// would be mostly zeros. A modulus must be below 2^63.
    pub fn sum<'p>(
        parts: impl Iterator<Item = (&'p Polynomial, i64)> + Clone,
        modulus: Option<u64>,
    ) -> Option<Polynomial> {
        let mut least = i64::MAX;
        let mut end = i64::MIN;
        let mut planes = 0;
        let mut filled = 0;
        let mut count = 0;
        for (Polynomial { least: own, coefficients }, power) in parts.clone() {
            let first = own.checked_add(power)?;
            (least, end) = (least.min(first), end.max(first.checked_add(coefficients.terms as i64)?));
            planes = planes.max(coefficients.digits.len() / coefficients.terms);
            (filled, count) = (filled + coefficients.filled, count + 1);
        }
        if count < 2 {
            return parts.last().map(|(only, _)| Polynomial { least, ..only.clone() });
        }
        let terms = Some(end.abs_diff(least)).filter(|&terms| terms <= SPARSENESS * filled + SPARE_TERMS)?;
        let terms = usize::try_from(terms).ok().filter(|&terms| terms <= isize::MAX as usize / 8 / planes)?;
        let mut sum = Coefficients { terms, digits: vec![0; planes * terms], load: 0, filled: 0 };
        with_best_instructions(
            #[inline(always)]
            || {
                for (part, power) in parts {
                    sum.add(&part.coefficients, (part.least + power - least) as usize, modulus);
                    if sum.load > MOST_LOAD {
                        sum.carry();
                    }
                }
                let filled = |plane: &[u64]| plane.iter().map(|&digit| u64::from(digit != 0)).sum();
                sum.filled = sum.digits.chunks_exact(terms).map(filled).fold(0, u64::max);
            },
        );
        Some(Polynomial { least, coefficients: Arc::new(sum) })
    }

    /// Without its terms above the power `most`, if that leaves any. Tells too whether it had such a term.
    pub fn up_to(self, most: i64) -> (Option<Polynomial>, bool) {
        let Polynomial { least, coefficients: ref old } = self;
        let Some(terms) = usize::try_from(most - least).ok().map(|last| last + 1) else { return (None, true) };
        if terms >= old.terms {
            return (Some(self), false);
        }
        let planes = || old.digits.chunks_exact(old.terms);
        let digits = planes().map(|plane| &plane[..terms]).collect::<Vec<_>>().concat();
        let coefficients = Arc::new(Coefficients { terms, digits, load: old.load, filled: old.filled });
        (Some(Polynomial { least, coefficients }), planes().any(|plane| plane[terms..].iter().any(|&digit| digit != 0)))
    }

    /// Each power that some run has, with its coefficient. A residue may be the modulus.
    pub fn terms(&self) -> impl Iterator<Item = (i64, UBig)> {
        let Coefficients { terms, digits, .. } = &*self.coefficients;
        let whole = |term: usize| {
            digits[term..].iter().step_by(*terms).rev().fold(UBig::ZERO, |sum, &digit| (sum << DIGIT_BITS) + digit)
        };
        (0..*terms).map(move |term| (self.least + term as i64, whole(term))).filter(|(_, runs)| !runs.is_zero())
    }
}
