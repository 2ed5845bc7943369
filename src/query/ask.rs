//! Hands each question, and each part of an answer that is read, to the code that answers it.

use super::chance::odds::OddsQuery;
use super::chance::precision::Precision;
use super::counting::weighted::WeightQuery;
use super::counting::{CountQuery, listing, sampling};
use super::games::{solution, strategy};
use super::large::{JobSpec, run_job};
use super::optimum::search::Merit;
use super::optimum::{Best, beam};
use super::plan::{Ask, Coverage, Facts};
use super::{Context, Subject, distances, mismatch, runs, setting};
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::Player;
use crate::ir::{Id, Member, Question};
use crate::value::Value;
use smallvec::SmallVec;

pub fn ask(context: Context, question: &Question, operands: &[Value]) -> Outcome<Value> {
    let (first, rest) = operands.split_first().ok_or_else(mismatch)?;
    match question {
        Question::Read(member) => return read(context, member, first, rest),
        Question::Trace(span, ty) => return context.trace(*span, ty, first).map(|()| first.clone()),
        Question::Solutions | Question::Unique | Question::Possible | Question::Forced | Question::Clash => {
            return setting::ask(context, question, Subject::of(first)?, rest);
        }
        _ => {}
    }
    let subject = Subject::of(first)?.for_engine(context)?;
    let optional = |place: usize| rest.get(place).and_then(|given| given.as_list().first());
    let best = |merit, exact| match optional(0) {
        Some(width) => beam::Beamed::search(context, &subject, merit, width),
        None => Ok(Best::pending(subject.clone(), merit, Precision::of(exact))),
    };
    let up_to = || optional(1).map(super::as_limit);
    let as_job = |name, exact: bool, planned, work: &dyn Fn(Context) -> Outcome<Value>| {
        let operands: SmallVec<[Value; 4]> = std::iter::once(exact.into()).chain(rest.iter().cloned()).collect();
        run_job(context, &subject, planned, JobSpec { name, operands: &operands }, &mut |context| work(context))
    };
    let count_query = |name, ask, work: &dyn Fn(CountQuery) -> Outcome<Value>| {
        let facts = CountQuery::new(context, &subject, optional(0))?.facts();
        as_job(name, true, (ask, facts), &|context| work(CountQuery::new(context, &subject, optional(0))?))
    };
    let odds_query = |name, ask, exact, work: &dyn Fn(OddsQuery) -> Outcome<Value>| {
        let precision = Precision::of(exact);
        let facts = Facts::of(context, &subject);
        as_job(name, exact, (ask, facts), &|context| work(OddsQuery { context, subject: &subject, precision }))
    };
    let weighed = |ask| WeightQuery { context, subject: &subject, ask, options: rest };
    let model = subject.model(context.evaluator);
    let rolls = model.effects.rolls;
    let weighs = model.effects.weighs.is_some();
    let has_rules = model.rules.is_some();
    match *question {
        Question::Count if weighs => weighed(Ask::Count).answer(),
        Question::Terms if weighs => weighed(Ask::Terms).answer(),
        Question::Scores { .. } if weighs => weighed(Ask::Scores).answer(),
        Question::Endings { .. } if weighs && has_rules => {
            weighed(Ask::Endings).of_runs(listing::every_run(context, subject.clone())?)
        }
        Question::Endings { .. } if weighs => weighed(Ask::Endings).answer(),
        Question::TotalScore { .. } if weighs => weighed(Ask::TotalScore).answer(),
        Question::Marginals { .. } if weighs => weighed(Ask::Marginals).answer(),
        Question::Count => count_query("count", Ask::Count, &|query| query.count()),
        Question::Terms => count_query("terms", Ask::Terms, &|query| query.terms()),
        Question::Layers => {
            Ok(Value::list(distances::layers(context, &subject, optional(0))?.into_iter().map(Value::from)))
        }
        Question::Distances => distances::distances(context, &subject, optional(0)),
        Question::Runs => Ok(listing::all(subject)),
        Question::Sample => sampling::sample(context, &subject, &rest[0], optional(1)),
        Question::Replay => runs::replay_from(context.evaluator, &subject, &rest[0].parts(), optional(1)),
        Question::Minimize { exact } => best(Merit::LeastScore, exact),
        Question::Maximize { exact } => best(Merit::MostScore, exact),
        Question::Shortest { exact } => best(Merit::FewestMoves, exact),
        Question::BestChance { exact } => best(Merit::BestChance, exact),
        Question::WorstChance { exact } => best(Merit::WorstChance, exact),
        Question::Solve { exact } => Ok(solution::Solution::pending(subject, Precision::of(exact))),
        Question::Strategy => {
            strategy::Strategy::start(context, subject, if rest[0].is_true() { Player::Second } else { Player::First })
        }
        Question::Probability { exact } => {
            odds_query("probability", Ask::Probability, exact, &|query| query.probability())
        }
        Question::Expected { exact } => {
            odds_query("expected", Ask::Worth(Coverage::Start), exact, &|query| query.expected())
        }
        Question::Scores { exact } if rolls => odds_query("scores", Ask::Scores, exact, &|query| query.scores(up_to())),
        Question::Endings { exact } if rolls => odds_query("endings", Ask::Endings, exact, &|query| query.endings()),
        Question::TotalScore { exact } if rolls => {
            odds_query("total_score", Ask::TotalScore, exact, &|query| query.total_score())
        }
        Question::Marginals { exact } if rolls => {
            odds_query("marginals", Ask::Marginals, exact, &|query| query.marginals())
        }
        Question::Endings { .. } if has_rules => {
            CountQuery::new(context, &subject, optional(0))?.each_once(listing::every_run(context, subject.clone())?)
        }
        Question::Scores { .. } => count_query("scores", Ask::Scores, &|query| query.scores(up_to())),
        Question::Endings { .. } => count_query("endings", Ask::Endings, &|query| query.endings()),
        Question::TotalScore { .. } => count_query("total_score", Ask::TotalScore, &|query| query.total_score()),
        Question::Marginals { .. } => count_query("marginals", Ask::Marginals, &|query| query.marginals()),
        Question::Read(_)
        | Question::Trace(..)
        | Question::Solutions
        | Question::Unique
        | Question::Possible
        | Question::Forced
        | Question::Clash => Err(mismatch()),
    }
}

pub fn read(context: Context, member: &Member, owner: &Value, rest: &[Value]) -> Outcome<Value> {
    if let Member::Chosen(name, sites) = member {
        let owner = owner.parts();
        let mut named = owner[1].as_list().iter().map(Value::parts).filter_map(|choice| {
            let (_, path) = sites.iter().find(|(site, _)| choice[0].position() == Some(site.place()))?;
            Some((choice[1].clone(), path))
        });
        return match (named.next(), named.next()) {
            (Some((value, path)), None) => {
                path.iter().try_fold(value, |value, &place| value.part(place)).ok_or_else(mismatch)
            }
            (None, _) => Err(fault(format!("this move didn't choose `{name}`"))
                .help("look at `.name` first, or leave out the moves that don't")),
            _ => Err(fault(format!("this move chose `{name}` more than once"))
                .help("record the choices with `mark`, and read the run's `.marks`")),
        };
    }
    if let Some(run) = owner.content::<runs::Run>() {
        run.read(context.evaluator, member)
    } else if let Some(runs) = owner.content::<listing::Runs>() {
        runs.read(context, member, rest.first())
    } else if let Some(ranking) = owner.content::<listing::Ranking>() {
        ranking.read(context, member, rest.first())
    } else if let Some(best) = owner.content::<Best>() {
        best.read(context, member)
    } else if let Some(beamed) = owner.content::<beam::Beamed>() {
        beamed.read(member)
    } else if let Some(solution) = owner.content::<solution::Solution>() {
        solution.read(context, member)
    } else {
        owner.content::<strategy::Strategy>().ok_or_else(mismatch)?.read(context.evaluator, member)
    }
}
