//! The shortest linear recurrence that some terms obey, by Berlekamp and Massey's algorithm over the ratios.

use super::Value;
use crate::base::diagnostic::{Outcome, fault, plural};
use dashu_ratio::RBig;

const MORE_TERMS: &str = "give more terms; if the order keeps growing with them, there is no such recurrence";

/// A tuple of its coefficients, and of the numerator and the denominator of the generating function.
pub fn shortest(terms: &[Value], must_be_whole: bool) -> Outcome<Value> {
    let terms: Vec<RBig> = terms.iter().map(Value::to_ratio).collect();
    let denominator = connection(&terms);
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

/// The polynomial that begins with 1, has one coefficient more than the order, and whose product with the terms
/// is zero from the order on.
fn connection(terms: &[RBig]) -> Vec<RBig> {
    let mut current = vec![RBig::ONE];
    // The polynomial from before the order last grew, over the error that it then made.
    let mut mender = vec![RBig::ONE];
    let mut shift = 0;
    for place in 0..terms.len() {
        shift += 1;
        let error = convolution(&current, terms, place);
        if error.is_zero() {
            continue;
        }
        let earlier = current.clone();
        current.resize(current.len().max(mender.len() + shift), RBig::ZERO);
        for (coefficient, mending) in current[shift..].iter_mut().zip(&mender) {
            *coefficient -= mending * &error;
        }
        if current.len() > earlier.len() {
            mender = earlier.into_iter().map(|coefficient| coefficient / &error).collect();
            shift = 0;
        }
    }
    current
}
