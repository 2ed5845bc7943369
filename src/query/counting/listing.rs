//! `runs`, `.ranked` and `sample`: the run of any rank.

use super::counted::Counted;
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::contract::{Method, Path, Refusal};
use crate::engine::{Few, Purpose, Ranked, Sooner, Ways};
use crate::ir::Member;
use crate::query::inquiry::{Inquiry, consult, plan_and_consult};
use crate::query::large::{JobSpec, run_job};
use crate::query::plan::{Ask, Facts};
use crate::query::runs::refusals::Wording;
use crate::query::runs::{Run, follow};
use crate::query::space::Needs;
use crate::query::{Context, Subject, cached};
use crate::value::{Value, allow_items};
use dashu_base::BitTest;
use dashu_int::UBig;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// A run at a later place than this is not sought depth first.
const EARLY_RUNS: usize = 10_000;

/// All the runs that meet the goal, each made when it is read.
pub struct Runs {
    subject: Subject,
    ways: OnceCell<Ways>,
    /// Those that were found before they were all counted.
    first: RefCell<Vec<Path>>,
}

impl Runs {
    fn of(subject: Subject) -> Runs {
        Runs { subject, ways: OnceCell::new(), first: RefCell::default() }
    }

    pub fn through(subject: Subject, ways: Ways) -> Runs {
        Runs { ways: ways.into(), ..Runs::of(subject) }
    }

    fn ways(&self, context: Context) -> Outcome<&Ways> {
        cached(&self.ways, || {
            Ok(plan_and_consult(context, &self.subject, (Ask::Runs, Needs::PLAIN), |inquiry| {
                Counted::of(inquiry, Purpose::Runs)
            })?
            .ways)
        })
    }

    /// The path at an early place, if it can be found before all are counted.
    fn early(&self, context: Context, place: &Value) -> Outcome<Option<Path>> {
        let Some(place) = place.position().filter(|&place| place < EARLY_RUNS) else { return Ok(None) };
        if self.ways.get().is_none() && self.first.borrow().len() <= place {
            // A loop will soon want more.
            let few = Few { least: place + 1, most: 4 * place + 1, is_in_order: true };
            let found = plan_and_consult(context, &self.subject, (Ask::FirstRuns, Needs::PLAIN), |inquiry| {
                inquiry.engine.few_runs_or(few, |engine| Counted::by(engine, inquiry, Purpose::Runs))
            })?;
            match found {
                Sooner::Runs(paths) => _ = self.first.replace(paths),
                Sooner::Listing(counted) => _ = self.ways.set(counted.ways),
            }
        }
        Ok(self.first.borrow().get(place).cloned())
    }

    /// The run at `place` or whether there is one, or without a place the number of runs.
    pub(in crate::query) fn read(&self, context: Context, member: &Member, place: Option<&Value>) -> Outcome<Value> {
        let Some(place) = place else { return Ok(self.ways(context)?.total().into()) };
        let rank = || {
            Outcome::Ok(
                UBig::try_from(place.to_big().into_owned())
                    .ok()
                    .zip(Some(self.ways(context)?))
                    .filter(|(rank, ways)| *rank < ways.total()),
            )
        };
        let path = match self.early(context, place)? {
            early if *member == Member::Has => return Ok((early.is_some() || rank()?.is_some()).into()),
            Some(path) => path,
            None => match rank()? {
                Some((rank, ways)) => ways.unrank(rank),
                None => return Err(out_of_range(place, self.ways(context)?.total())),
            },
        };
        follow(context.evaluator, &self.subject, &path, false).map(Run::into_value)
    }
}

fn out_of_range(place: &Value, total: impl std::fmt::Display) -> Fault {
    fault(format!("index {} is out of range for {total} runs", place.to_big()))
}

/// The runs from the best to the worst.
pub struct Ranking {
    pub subject: Subject,
    pub ranked: RefCell<Ranked>,
}

impl Ranking {
    pub(in crate::query) fn read(&self, context: Context, member: &Member, place: Option<&Value>) -> Outcome<Value> {
        let Context { evaluator, runtime, .. } = context;
        let wording = Wording { evaluator, subject: &self.subject, has_markers: false };
        let total = self.ranked.borrow().total.clone();
        let Some(place) = place else {
            return match total {
                Ok(total) => Ok(total.into()),
                Err(lasso) => Err(wording.of(Refusal::EndlessRuns(lasso).into())),
            };
        };
        let is_within = |rank: &usize| total.as_ref().map_or(true, |total| UBig::from(*rank) < *total);
        if *member == Member::Has {
            return Ok(place.position().filter(is_within).is_some().into());
        }
        let missing = || out_of_range(place, total.as_ref().map_or("these".into(), UBig::to_string));
        let rank = place.position().filter(is_within).ok_or_else(missing)?;
        let found = self.ranked.borrow_mut().run(rank, &runtime.watch).map(|run| run.map(<[u32]>::to_vec));
        let path = found.map_err(|halt| wording.of(halt))?.ok_or_else(missing)?;
        follow(evaluator, &self.subject, &path, false).map(Run::into_value)
    }
}

pub(in crate::query) fn all(subject: Subject) -> Value {
    Value::object(subject.value.clone(), Rc::new(Runs::of(subject)))
}

pub(in crate::query) fn every_run(context: Context, subject: Subject) -> Outcome<Vec<Run>> {
    let runs = Runs::of(subject);
    let ways = runs.ways(context)?;
    let run = |rank: usize| follow(context.evaluator, &runs.subject, &ways.unrank(rank.into()), false);
    (0..allow_items(ways.total())?).map(run).collect()
}

pub(in crate::query) fn sample(
    context: Context,
    subject: &Subject,
    size: &Value,
    seed: Option<&Value>,
) -> Outcome<Value> {
    let rolls = subject.model(context.evaluator).effects.rolls;
    let run = |path: Path| follow(context.evaluator, subject, &path, rolls).map(Run::into_value);
    sample_paths(context, subject, size, seed)?.into_iter().map(run).collect::<Outcome<Vec<_>>>().map(Value::list)
}

pub(in crate::query) fn sample_paths(
    context: Context,
    subject: &Subject,
    size: &Value,
    seed: Option<&Value>,
) -> Outcome<Vec<Path>> {
    let operands: Vec<Value> = std::iter::once(size).chain(seed).cloned().collect();
    let job = JobSpec { name: "sample", operands: &operands };
    context.planned(Ask::Sample, Facts::of(context, subject), |context| {
        run_job(context, subject, job, &mut |context| draw(context, subject, size, seed))
    })
}

/// Gives numbers below any total, all equally likely, and the same for the same seed.
pub(super) fn lottery(seed: i128) -> impl FnMut(&UBig) -> UBig {
    let mut key = [0; 32];
    key[..16].copy_from_slice(&seed.to_le_bytes());
    let mut random = ChaCha8Rng::from_seed(key);
    // Drawing just enough bits, and again if they are too many, makes every number equally likely.
    move |total: &UBig| loop {
        let mut bytes = vec![0; total.bit_len().div_ceil(8)];
        random.fill_bytes(&mut bytes);
        let rank = UBig::from_le_bytes(&bytes) >> (bytes.len() * 8 - total.bit_len());
        if rank < *total {
            return rank;
        }
    }
}

/// A sample's size and its seed.
pub(super) fn drawing(size: &Value, seed: Option<&Value>) -> Outcome<(usize, i128)> {
    if size.is_negative() {
        return Err(fault("a sample's size can't be negative"));
    }
    let size = allow_items(&*size.to_big())?;
    let seed = seed.map_or(Ok(0), |seed| i128::try_from(&*seed.to_big()));
    Ok((size, seed.map_err(|_| fault("a seed must fit in 128 bits"))?))
}

fn draw(context: Context, subject: &Subject, size: &Value, seed: Option<&Value>) -> Outcome<Vec<Path>> {
    let (size, seed) = drawing(size, seed)?;
    let ranks = |total: &UBig| {
        let mut below = lottery(seed);
        (0..size).map(|_| below(total)).collect::<Vec<_>>()
    };
    let nothing = || fault("there is nothing to sample, as no run meets the goal");
    if subject.model(context.evaluator).effects.rolls {
        let draw = |inquiry: &Inquiry| inquiry.engine.draw_runs(size, &mut lottery(seed));
        return consult(context, subject, Needs::CHANCES, draw)?.ok_or_else(nothing);
    }
    let paths = consult(context, subject, Needs::PLAIN, |inquiry| {
        if context.method() == Some(Method::ForwardBackward) {
            let (paths, total) = inquiry.engine.runs_by_rank(ranks)?;
            if total.is_zero() {
                inquiry.note_no_runs()?;
            }
            return Ok(paths);
        }
        let ways = Counted::of(inquiry, Purpose::Runs)?.ways;
        let ranks = if ways.total().is_zero() { Vec::new() } else { ranks(&ways.total()) };
        ranks.into_iter().map(|rank| Ok(inquiry.watch.check().map(|()| ways.unrank(rank))?)).collect()
    })?;
    if paths.len() < size { Err(nothing()) } else { Ok(paths) }
}
