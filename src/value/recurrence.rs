//! The shortest linear recurrence that some terms obey, by Berlekamp and Massey's algorithm over the ratios.

use super::Value;
use crate::base::diagnostic::{Outcome, fault, plural};
use dashu_ratio::RBig;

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
            .help("give more terms; if the order keeps growing with them, there is no such recurrence"));
    }
    if must_be_whole && !denominator.iter().all(RBig::is_int) {
        return Err(fault("the recurrence of these terms has coefficients that aren't whole")
            .help("give the terms as ratios: `[ratio(x) for x in terms]`"));
    }
    let coefficients = Value::list(denominator[1..].iter().map(|coefficient| (-coefficient).into()));
    let numerator = (0..order).map(|place| convolution(&denominator, &terms, place)).collect();
    Ok(Value::tuple([coefficients, polynomial(numerator), polynomial(denominator)]))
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
