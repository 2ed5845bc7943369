//! The shortest linear recurrence that some terms obey, by Berlekamp and Massey's algorithm.
//!
//! Over the ratios its numbers grow very long on the way, so whole terms are first tried modulo a prime.

use super::Value;
use crate::base::diagnostic::{Outcome, fault, plural};
use dashu_base::{BitTest, ExtendedGcd, RemEuclid};
use dashu_int::IBig;
use dashu_ratio::RBig;

/// For each of these, 2 to that power less one is a prime.
const MERSENNE_EXPONENTS: [usize; 5] = [61, 127, 521, 2203, 9689];

const MORE_TERMS: &str = "give more terms; if the order keeps growing with them, there is no such recurrence";

/// A tuple of its coefficients, and of the numerator and the denominator of the generating function.
pub fn shortest(terms: &[Value], must_be_whole: bool) -> Outcome<Value> {
    let terms: Vec<RBig> = terms.iter().map(Value::to_ratio).collect();
    let denominator = whole_connection(&terms).unwrap_or_else(|| connection(&terms, None));
    let order = denominator.len() - 1;
    // Any 2d terms obey some recurrence of order d, so only a further one shows anything.
    if terms.len() <= 2 * order {
        return Err(fault(format!("{} can't confirm a recurrence", plural(terms.len(), "term")))
            .note(format!(
                "the shortest that fits has order {order}, which takes at least {} to confirm",
                2 * order + 1
            ))
            .help(MORE_TERMS));
    }
    if (2 * order..terms.len()).all(|place| is_padding(&terms, place, order)) {
        return Err(fault(format!("{} can't confirm a recurrence", plural(terms.len(), "term")))
            .note(format!(
                "the shortest that fits has order {order}, and the terms that are left only pad the sequence"
            ))
            .help(MORE_TERMS));
    }
    if must_be_whole && !denominator.iter().all(RBig::is_int) {
        return Err(fault("the recurrence of these terms has coefficients that aren't whole")
            .help("give the terms as ratios: `[ratio(x) for x in terms]`"));
    }
    let coefficients = Value::list(denominator[1..].iter().map(|coefficient| (-coefficient).into()));
    let numerator = (0..order).map(|place| convolution(&denominator, &terms, place)).collect();
    Ok(Value::tuple([coefficients, polynomial(numerator), polynomial(denominator)]))
}

/// Whether a simpler pattern gives the term at this place, so that it says nothing of a rule of this order.
///
/// Every second term, or every third, may be zero, or constant, or a repeat of the term before it. Only if the
/// whole sequence goes on in the same way, and not with zeros, is that pattern the rule itself.
fn is_padding(terms: &[RBig], place: usize, order: usize) -> bool {
    let pads = |view: &dyn Fn(usize) -> RBig, first: usize, stride: usize| {
        let is_constant = |last: usize| (first..=last).rev().step_by(stride).all(|other| view(other) == view(last));
        place >= first + stride
            && is_constant(place)
            && (view(place).is_zero() || !(terms.len() - stride..terms.len()).all(is_constant))
    };
    (2..=order).any(|stride| {
        pads(&|at| terms[at].clone(), 0, stride)
            || pads(&|at| &terms[at] - &terms[at - 1], 1, stride)
            || pads(&|at| &terms[at] + &terms[at - 1], 1, stride)
    })
}

fn polynomial(mut coefficients: Vec<RBig>) -> Value {
    while coefficients.pop_if(|highest| highest.is_zero()).is_some() {}
    Value::list(coefficients.into_iter().map(Value::from))
}

fn convolution(factor: &[RBig], terms: &[RBig], place: usize) -> RBig {
    factor.iter().zip(terms[..=place].iter().rev()).fold(RBig::ZERO, |sum, (a, b)| sum + a * b)
}

/// The [`connection`] modulo a prime, if it holds exactly and there are the terms to confirm it. No shorter one does
/// then: that would divide it, so by Gauss's lemma be whole, and so have been found modulo the prime.
fn whole_connection(terms: &[RBig]) -> Option<Vec<RBig>> {
    let bits =
        terms.iter().map(|term| term.is_int().then(|| term.numerator().bit_len())).collect::<Option<Vec<_>>>()?;
    let longest = bits.into_iter().max()?;
    for exponent in MERSENNE_EXPONENTS {
        let prime = (IBig::ONE << exponent) - 1;
        let residues: Vec<RBig> = terms.iter().map(|term| reduced(term.clone(), Some(&prime))).collect();
        let found = connection(&residues, Some(&prime));
        let order = found.len() - 1;
        if terms.len() > 2 * order && (order..terms.len()).all(|place| convolution(&found, terms, place).is_zero()) {
            return Some(found);
        }
        if terms.len() <= 2 * order || exponent > longest {
            break;
        }
    }
    None
}

/// With a prime, the number must be whole, and becomes its residue that is nearest to zero.
fn reduced(number: RBig, prime: Option<&IBig>) -> RBig {
    let Some(prime) = prime else { return number };
    let half = prime >> 1;
    (IBig::from((number.into_parts().0 + &half).rem_euclid(prime)) - half).into()
}

/// The polynomial that begins with 1, has one coefficient more than the order, and whose product with the terms
/// is zero from the order on.
fn connection(terms: &[RBig], prime: Option<&IBig>) -> Vec<RBig> {
    let mut current = vec![RBig::ONE];
    // The polynomial from before the order last grew, over the error that it then made.
    let mut mender = vec![RBig::ONE];
    let mut shift = 0;
    for place in 0..terms.len() {
        shift += 1;
        let error = reduced(convolution(&current, terms, place), prime);
        if error.is_zero() {
            continue;
        }
        let earlier = current.clone();
        current.resize(current.len().max(mender.len() + shift), RBig::ZERO);
        for (coefficient, mending) in current[shift..].iter_mut().zip(&mender) {
            *coefficient = reduced(&*coefficient - mending * &error, prime);
        }
        if current.len() > earlier.len() {
            let inverse = prime.map_or_else(|| RBig::ONE / &error, |prime| error.numerator().gcd_ext(prime).1.into());
            mender = earlier.into_iter().map(|coefficient| reduced(coefficient * &inverse, prime)).collect();
            shift = 0;
        }
    }
    current
}
