//! `runs` and `sample`: the run of any rank.

use super::consult::consult;
use super::counts::Counted;
use super::runs::{Run, follow};
use super::space::Needs;
use super::{Context, Subject};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::{Purpose, Ways};
use crate::eval::Evaluator;
use crate::value::{Value, allow_items};
use dashu_base::BitTest;
use dashu_int::UBig;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use std::rc::Rc;

/// All the runs that meet the goal, each made when it is read.
pub struct Runs {
    subject: Subject,
    ways: Ways,
}

impl Runs {
    fn of(context: Context, subject: Subject) -> Outcome<Runs> {
        let needs = Needs { lanes: true, ..Needs::default() };
        let ways = consult(context, &subject, needs, |inquiry| Counted::of(inquiry, Purpose::Runs))?.ways;
        Ok(Runs { subject, ways })
    }

    fn ranked(&self, evaluator: &Evaluator, rank: UBig) -> Outcome<Value> {
        follow(evaluator, &self.subject, &self.ways.unrank(rank), false).map(Run::into_value)
    }

    /// The run at `place`, or without one the number of runs.
    pub(super) fn read(&self, evaluator: &Evaluator, place: Option<&Value>) -> Outcome<Value> {
        let (total, Some(place)) = (self.ways.total(), place) else { return Ok(self.ways.total().into()) };
        let rank = UBig::try_from(place.to_big().into_owned()).ok().filter(|rank| *rank < total);
        self.ranked(
            evaluator,
            rank.ok_or_else(|| fault(format!("index {} is out of range for {total} runs", place.to_big())))?,
        )
    }
}

pub(super) fn all(context: Context, subject: Subject) -> Outcome<Value> {
    Ok(Value::object(subject.value.clone(), Rc::new(Runs::of(context, subject)?)))
}

pub(super) fn sample(context: Context, subject: &Subject, size: &Value, seed: &Value) -> Outcome<Value> {
    if size.is_negative() {
        return Err(fault("a sample's size can't be negative"));
    }
    let size = allow_items(&*size.to_big())?;
    let seed = i128::try_from(&*seed.to_big()).map_err(|_| fault("a seed must fit in 128 bits"))?;
    let mut key = [0; 32];
    key[..16].copy_from_slice(&seed.to_le_bytes());
    let runs = Runs::of(context, subject.clone())?;
    let mut random = ChaCha8Rng::from_seed(key);
    let total = runs.ways.total();
    if total.is_zero() && size > 0 {
        return Err(fault("there is nothing to sample, as no run meets the goal"));
    }
    // Drawing just enough bits, and again if they are too many, makes every rank equally likely.
    let mut draw = || loop {
        let mut bytes = vec![0; total.bit_len().div_ceil(8)];
        random.fill_bytes(&mut bytes);
        let rank = UBig::from_le_bytes(&bytes) >> (bytes.len() * 8 - total.bit_len());
        if rank < total {
            return rank;
        }
    };
    Ok(Value::list((0..size).map(|_| runs.ranked(context.evaluator, draw())).collect::<Outcome<Vec<_>>>()?))
}
