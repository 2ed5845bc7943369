//! A setter's questions: `solutions`, `unique`, `possible`, `forced` and `clash`. None needs a count.

use super::clash::{clash, warn_of_clash};
use super::counting::counted::Counted;
use super::inquiry::history::History;
use super::inquiry::{Inquiry, consult, try_method};
use super::plan::{Ask, Facts};
use super::runs::{Run, follow};
use super::space::Needs;
use super::{Context, Subject, mismatch};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::watch::Phase;
use crate::contract::{Attempt, Halt, Method, Path, Refusal};
use crate::engine::{Engine, Few, Grouping, Purpose, Sooner};
use crate::ir::{Question, as_factor};
use crate::rules::{Settled, Sought, settle};
use crate::value::{Value, allow_items};
use dashu_int::UBig;

pub fn ask(context: Context, question: &Question, subject: Subject, rest: &[Value]) -> Outcome<Value> {
    let (ask, sought) = match question {
        Question::Clash => return clash(context, &subject),
        Question::Solutions => match rest.first().ok_or_else(mismatch)?.parts().first() {
            Some(most) if most.is_negative() => return Err(fault("`most` can't be negative")),
            Some(Value::Int(0)) => return Ok(Value::list([])),
            // More than a list can hold are asked for only to mean all.
            most => (Ask::Solutions, Sought::Runs(most.map_or(1, |most| most.position().unwrap_or(usize::MAX)))),
        },
        Question::Unique => (Ask::Unique, Sought::Runs(2)),
        Question::Possible => (Ask::Possible, Sought::Possible),
        _ => (Ask::Forced, Sought::Forced),
    };
    let has_rules = subject.model(context.evaluator).rules.is_some();
    let subject = match has_rules.then(|| by_clauses(context, &subject, ask, sought)).transpose()? {
        Some(Learnt::Answer(answer)) => return Ok(answer),
        Some(Learnt::Sweep(swept)) => swept,
        None => subject,
    };
    context.planned(ask, Facts::of(context, &subject), |context| {
        if let Some(execution) = context.execution.filter(|_| has_rules) {
            execution.abandon(Method::ClauseLearning, "the sweep was found to be small enough");
        }
        match sought {
            Sought::Runs(_) if ask == Ask::Unique && subject.model(context.evaluator).is_sweep() => {
                consult(context, &subject, Needs::PLAIN, has_one_run).map(Value::from)
            }
            Sought::Runs(most) => {
                let paths = paths(context, &subject, most)?;
                of_runs(ask, paths.iter().map(|path| follow(context.evaluator, &subject, path, false)))
            }
            _ => marks(context, &subject, ask),
        }
    })
}

enum Learnt {
    Answer(Value),
    /// Clause learning has given way to this.
    Sweep(Subject),
}

fn by_clauses(context: Context, subject: &Subject, ask: Ask, sought: Sought) -> Outcome<Learnt> {
    let evaluator = context.evaluator;
    let settled = context.planned(ask, Facts::of(context, subject), |context| {
        let history = History::new(context, subject, 1, Needs::PLAIN);
        let _solving = context.runtime.watch.enter(Phase::WorkingOnRules);
        let settled = settle(evaluator, &subject.instance, sought, &context.tuning().deriving);
        if !matches!(settled, Ok(Settled::Sweep(_))) {
            history.tell_statistics(false, settled.is_ok());
        }
        settled
    })?;
    let (runs, marks) = match settled {
        Settled::Found { runs, marks } => (runs, marks),
        Settled::Sweep(derivation) => return Ok(Learnt::Sweep(subject.clone().swept_as(*derivation))),
    };
    let has_runs = !runs.is_empty();
    if !has_runs {
        warn_of_clash(context, subject, None)?;
    }
    let answer = of_runs(ask, runs.into_iter().map(|run| Run::of_unknowns(evaluator, subject, run)))?;
    Ok(Learnt::Answer(match sought {
        Sought::Runs(_) => answer,
        Sought::Forced if !has_runs => return Err(nothing_is_forced()),
        _ => set_of(marks),
    }))
}

fn of_runs(ask: Ask, runs: impl Iterator<Item = Outcome<Run>>) -> Outcome<Value> {
    let runs = runs.map(|run| run.map(Run::into_value)).collect::<Outcome<Vec<_>>>()?;
    Ok(if ask == Ask::Unique { (runs.len() == 1).into() } else { Value::list(runs) })
}

fn set_of(marks: impl IntoIterator<Item = Value>) -> Value {
    Value::set(marks.into_iter().filter(|key| as_factor(key).is_none()))
}

fn nothing_is_forced() -> Fault {
    fault("`forced` has no answer, as there is no run")
}

/// Of a sweep.
fn has_one_run(inquiry: &Inquiry) -> Attempt<bool> {
    let few = Few { least: 2, most: 2, is_in_order: false };
    let Sooner::Listing(ends) = inquiry.engine.few_runs_or(few, |engine| engine.count_endings(None, Grouping::All))?
    else {
        return Ok(false);
    };
    let total: UBig = ends.into_iter().map(|(_, runs)| runs).sum();
    if total.is_zero() {
        inquiry.note_no_runs()?;
    }
    Ok(total == UBig::ONE)
}

fn paths(context: Context, subject: &Subject, most: usize) -> Outcome<Vec<Path>> {
    let stored = try_method(context, subject, (Method::StoredGraph, Needs::PLAIN), |inquiry| {
        let listing = |engine: &Engine| match Counted::by(engine, inquiry, Purpose::Runs) {
            Err(Halt::Refused(Refusal::EndlessRuns(_))) => Err(Halt::Abandoned("the runs have no end")),
            counted => counted,
        };
        match inquiry.engine.few_runs_or(Few { least: most, most, is_in_order: false }, listing)? {
            Sooner::Runs(paths) => Ok(paths),
            Sooner::Listing(Counted { ways, .. }) => {
                let ranks = 0..allow_items(ways.total().min(most.into()))?;
                ranks.map(|rank| Ok(inquiry.watch.check().map(|()| ways.unrank(rank.into()))?)).collect()
            }
        }
    })?;
    match stored {
        Some(paths) => Ok(paths),
        None => allow_items(most)
            .and_then(|most| consult(context, subject, Needs::PLAIN, |inquiry| inquiry.engine.nearest_runs(most))),
    }
}

fn marks(context: Context, subject: &Subject, ask: Ask) -> Outcome<Value> {
    let needs = Needs::MARKS;
    let by_lanes = try_method(context, subject, (Method::Lanes, needs), |inquiry| {
        let ways = Counted::of(inquiry, Purpose::Totals)?.ways;
        let least = if ask == Ask::Forced { ways.total() } else { UBig::ONE };
        let uses = ways.totals(&inquiry.engine)?.marks;
        let often: Vec<usize> = (0..uses.len()).filter(|&mark| uses[mark] >= least).collect();
        match () {
            _ if ways.total().is_zero() => Ok(None),
            _ if ask == Ask::Possible || often.is_empty() || ways.total() == UBig::ONE => Ok(Some(often)),
            _ => Err(Halt::Abandoned("a mark that is made as often as there are runs may be made twice in one")),
        }
    })?;
    let by_graph = |inquiry: &Inquiry| {
        let graph = inquiry.engine.graph()?.graph;
        Ok(match graph.possible_marks(inquiry.watch)? {
            Some(possible) if ask == Ask::Forced => Some(graph.forced_marks(&possible, inquiry.watch)?),
            None => inquiry.note_no_runs().map(|()| None)?,
            possible => possible,
        })
    };
    match by_lanes.map_or_else(|| consult(context, subject, needs, by_graph), Ok)? {
        None if ask == Ask::Forced => Err(nothing_is_forced()),
        marks => Ok(set_of(marks.into_iter().flatten().map(|mark| subject.instance.marks.value(mark)))),
    }
}
