//! `runs` and `.ranked`: the run of any rank.

use super::counted::Counted;
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::contract::{Path, Refusal};
use crate::engine::{Few, Purpose, Ranked, Sooner, Ways};
use crate::ir::Member;
use crate::query::inquiry::{Inquiry, plan_and_consult};
use crate::query::plan::Ask;
use crate::query::runs::refusals::Wording;
use crate::query::runs::{Run, follow};
use crate::query::space::Needs;
use crate::query::{Context, Subject, cached};
use crate::value::{Value, allow_items};
use dashu_int::UBig;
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
        let count = |inquiry: &Inquiry| Ok(Counted::of(inquiry, Purpose::Runs)?.ways);
        cached(&self.ways, || plan_and_consult(context, &self.subject, (Ask::Runs, Needs::PLAIN), count))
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
        let rank_among =
            |ways: &Ways| UBig::try_from(place.to_big().into_owned()).ok().filter(|rank| *rank < ways.total());
        let path = match self.early(context, place)? {
            early if *member == Member::Has => {
                return Ok((early.is_some() || rank_among(self.ways(context)?).is_some()).into());
            }
            Some(path) => path,
            None => {
                let ways = self.ways(context)?;
                ways.unrank(rank_among(ways).ok_or_else(|| out_of_range(place, ways.total()))?)
            }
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
