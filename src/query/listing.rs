//! `runs` and `sample`: the run of any rank.

use super::consult::consult;
use super::counts::Counted;
use super::runs::{Run, follow};
use super::space::Needs;
use super::{Context, Subject, cached};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::{Purpose, Ways};
use crate::value::{Value, allow_items};
use dashu_base::BitTest;
use dashu_int::UBig;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use std::cell::OnceCell;
use std::rc::Rc;

/// All the runs that meet the goal, each made when it is read.
pub struct Runs {
    subject: Subject,
    ways: OnceCell<Ways>,
    /// If it was found before they were all counted.
    first: OnceCell<Value>,
}

const NEEDS: Needs = Needs { lanes: true, chances: false, ..Needs::CHANCES };

impl Runs {
    fn of(subject: Subject) -> Runs {
        Runs { subject, ways: OnceCell::new(), first: OnceCell::new() }
    }

    fn ways(&self, context: Context) -> Outcome<&Ways> {
        cached(&self.ways, || {
            Ok(consult(context, &self.subject, NEEDS, |inquiry| Counted::of(inquiry, Purpose::Runs))?.ways)
        })
    }

    /// Finds the first run, or else counts them all.
    fn seek_first(&self, context: Context) -> Outcome<()> {
        let found = consult(context, &self.subject, NEEDS, |inquiry| {
            inquiry.engine.first_run_or(|engine| Counted::by(engine, inquiry, Purpose::Runs))
        })?;
        match found {
            Ok(path) => _ = self.first.set(follow(context.evaluator, &self.subject, &path, false)?.into_value()),
            Err(counted) => _ = self.ways.set(counted.ways),
        }
        Ok(())
    }

    fn ranked(&self, context: Context, rank: UBig) -> Outcome<Value> {
        follow(context.evaluator, &self.subject, &self.ways(context)?.unrank(rank), false).map(Run::into_value)
    }

    /// The run at `place`, or without one the number of runs.
    pub(super) fn read(&self, context: Context, place: Option<&Value>) -> Outcome<Value> {
        if place == Some(&Value::Int(0)) {
            if self.ways.get().is_none() && self.first.get().is_none() {
                self.seek_first(context)?;
            }
            if let Some(first) = self.first.get() {
                return Ok(first.clone());
            }
        }
        let total = self.ways(context)?.total();
        let Some(place) = place else { return Ok(total.into()) };
        let rank = UBig::try_from(place.to_big().into_owned()).ok().filter(|rank| *rank < total);
        self.ranked(
            context,
            rank.ok_or_else(|| fault(format!("index {} is out of range for {total} runs", place.to_big())))?,
        )
    }
}

pub(super) fn all(subject: Subject) -> Value {
    Value::object(subject.value.clone(), Rc::new(Runs::of(subject)))
}

pub(super) fn sample(context: Context, subject: &Subject, size: &Value, seed: &Value) -> Outcome<Value> {
    if size.is_negative() {
        return Err(fault("a sample's size can't be negative"));
    }
    let size = allow_items(&*size.to_big())?;
    let seed = i128::try_from(&*seed.to_big()).map_err(|_| fault("a seed must fit in 128 bits"))?;
    let mut key = [0; 32];
    key[..16].copy_from_slice(&seed.to_le_bytes());
    let runs = Runs::of(subject.clone());
    let mut random = ChaCha8Rng::from_seed(key);
    let total = runs.ways(context)?.total();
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
    Ok(Value::list((0..size).map(|_| runs.ranked(context, draw())).collect::<Outcome<Vec<_>>>()?))
}
