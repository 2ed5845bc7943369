//! Counting runs: in all, by score, by final state and by mark.

pub mod counted;
pub mod listing;
pub mod sampling;
pub mod weighted;

use super::inquiry::{Inquiry, consult, try_method};
use super::plan::Facts;
use super::promises::tallies::Stakes;
use super::runs::Run;
use super::score_range::never_improves;
use super::space::Needs;
use super::{Context, Subject};
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::{Attempt, Halt, MarkId, Method, Verdict};
use crate::engine::{Amount, Explored, Finish, Graph, Grouping, Label, Lone, Purpose, Sorted, Walked, split_by_score};
use crate::ir::as_factor;
use crate::value::{self, Op, Value};
use counted::Counted;
use dashu_int::{IBig, UBig};
use std::collections::BTreeMap;

/// A question about the runs of a model, in which a `roll` is a plain branch.
#[derive(Clone, Copy)]
pub struct CountQuery<'a> {
    context: Context<'a>,
    subject: &'a Subject,
    modulus: Option<&'a Value>,
}

impl<'a> CountQuery<'a> {
    pub fn new(context: Context<'a>, subject: &'a Subject, modulus: Option<&'a Value>) -> Outcome<CountQuery<'a>> {
        check_modulus(modulus)?;
        Ok(CountQuery { context, subject, modulus })
    }

    fn consult<T>(self, needs: Needs, work: impl FnMut(&Inquiry) -> Attempt<T>) -> Outcome<T> {
        consult(self.context, self.subject, needs, work)
    }

    pub fn facts(self) -> Facts {
        Facts { has_modulus: self.word_modulus().is_some(), ..Facts::of(self.context, self.subject) }
    }

    /// Works on the stored sweep, if it is the turn of lanes and they pay.
    fn by_lanes<T>(self, purpose: Purpose, work: impl Fn(&Inquiry, Counted) -> Attempt<T>) -> Outcome<Option<T>> {
        try_method(self.context, self.subject, (Method::Lanes, Needs::PLAIN), |inquiry| {
            work(inquiry, Counted::if_worth_it(inquiry, purpose)?)
        })
    }

    fn reduced(self, count: impl Into<Value>) -> Outcome<Value> {
        match self.modulus {
            Some(modulus) => value::apply(Op::Modulo, &[count.into(), modulus.clone()]),
            None => Ok(count.into()),
        }
    }

    fn reduced_map(self, counts: impl IntoIterator<Item = (Value, UBig)>) -> Outcome<Value> {
        let entries = counts.into_iter().map(|(key, count)| Ok((key, self.reduced(count)?)));
        Ok(Value::Map(value::Shared::new(entries.collect::<Outcome<_>>()?)))
    }

    fn word_modulus(self) -> Option<u64> {
        self.modulus?.small().map(|modulus| modulus as u64)
    }

    /// In layers: how often the runs have each label.
    fn uses(inquiry: &Inquiry, label: Label) -> Attempt<BTreeMap<u64, UBig>> {
        let (uses, runs) = inquiry.engine.count_uses(label)?;
        if runs.is_zero() {
            inquiry.note_no_runs()?;
        }
        Ok(uses)
    }

    /// If it is a long sweep that never branches: the runs that meet the goal, which are one or none.
    fn lone_runs(self, needs: Needs) -> Outcome<Option<Vec<Lone>>> {
        try_method(self.context, self.subject, (Method::LoneRun, needs), |inquiry| match inquiry.engine.lone_run()? {
            Walked::MeetsGoal(run) => Ok(vec![run]),
            Walked::NoRun => Ok(Vec::new()),
            Walked::Forks => Err(Halt::Abandoned("the run branches")),
        })
    }

    pub fn count(self) -> Outcome<Value> {
        if let Some(runs) = self.lone_runs(Needs::PLAIN)? {
            return self.reduced(runs.len());
        }
        if let Some(total) = self.by_lanes(Purpose::Count, |_, counted| Ok(counted.ways.total()))? {
            return self.reduced(total);
        }
        let total = self.consult(Needs::PLAIN, |inquiry| {
            let engine = &inquiry.engine;
            let streamed = |modulus| {
                Attempt::Ok(engine.count_endings(modulus, Grouping::All)?.into_iter().map(|(_, runs)| runs).sum())
            };
            let total: UBig = match self.word_modulus() {
                Some(modulus) if inquiry.is_sweep => return streamed(Some(modulus)),
                None if inquiry.is_sweep => streamed(None)?,
                modulus if let Some(runs) = engine.count_paths(modulus)? => return Ok(runs),
                _ => UBig::ZERO,
            };
            if total.is_zero() {
                inquiry.note_no_runs()?;
            }
            Ok(total)
        })?;
        self.reduced(total)
    }

    pub fn terms(self) -> Outcome<Value> {
        let lengths = self.context.evaluator.round_lengths(&self.subject.instance)?;
        let needs = Needs { stakes: Stakes::GoalAtAnyStep, ..Needs::PLAIN };
        let terms = self.consult(needs, |inquiry| inquiry.engine.terms(&lengths, self.word_modulus()))?;
        Ok(Value::list(terms.into_iter().map(|term| self.reduced(term)).collect::<Outcome<Vec<_>>>()?))
    }

    pub fn total_score(self) -> Outcome<Value> {
        let needs = Needs::SCORES;
        if let Some(runs) = self.lone_runs(needs)? {
            return self.reduced(runs.into_iter().map(|run| run.score).sum::<IBig>());
        }
        self.reduced(match (self.context.method(), self.word_modulus()) {
            (Some(Method::ForwardSweep), Some(modulus)) => {
                self.consult(needs, |inquiry| inquiry.engine.total_modulo(Amount::Score, modulus))?.unwrap_or(0).into()
            }
            (Some(Method::ForwardBackward), _) => {
                let uses = self.consult(needs, |inquiry| CountQuery::uses(inquiry, Label::Score))?;
                uses.into_iter().map(|(score, times)| IBig::from(score as i64) * times).sum()
            }
            _ => self.consult(needs, |inquiry| {
                Ok(Counted::of(inquiry, Purpose::Totals)?.ways.totals(&inquiry.engine)?.score)
            })?,
        })
    }

    pub fn marginals(self) -> Outcome<Value> {
        let needs = Needs::MARKS;
        let marks = &self.subject.instance.marks;
        let counts = match (self.lone_runs(needs)?, self.context.method(), self.word_modulus()) {
            (Some(runs), ..) => runs.into_iter().flat_map(|run| run.marks).collect(),
            (_, Some(Method::ForwardBackward), _) => {
                let uses = self.consult(needs, |inquiry| CountQuery::uses(inquiry, Label::Mark))?;
                return self.reduced_map(uses.into_iter().map(|(name, times)| (marks.named(name), times)));
            }
            (_, Some(Method::SweepForEachMark), Some(modulus)) => self.consult(needs, |inquiry| {
                // The first pass finds which marks there are. A mark that is made gets a count that isn't zero.
                let mut counts = Vec::new();
                while counts.len() < marks.numbered().max(1) {
                    let residue = inquiry.engine.total_modulo(Amount::Mark(MarkId::at(counts.len())), modulus)?;
                    counts.push(residue.map_or(UBig::ZERO, |residue| (residue + modulus).into()));
                }
                Ok(counts)
            })?,
            _ => self.consult(needs, |inquiry| {
                Ok(Counted::of(inquiry, Purpose::Totals)?.ways.totals(&inquiry.engine)?.marks)
            })?,
        };
        self.reduced_map(made_marks(self.subject, counts))
    }

    pub fn endings(self) -> Outcome<Value> {
        let subject = self.subject;
        if let Some(runs) = self.lone_runs(Needs::PLAIN)? {
            return self.reduced_map(runs.into_iter().map(|run| (subject.state(&run.key), UBig::ONE)));
        }
        let by_vectors = try_method(
            self.context,
            subject,
            (Method::Polynomials, Needs { lanes: true, ..Needs::PLAIN }),
            |inquiry| as_states(inquiry, subject, inquiry.engine.tally_polynomials(self.word_modulus())?),
        )?;
        if let Some(found) = by_vectors {
            return self.reduced_map(found);
        }
        let of_stored = |inquiry: &Inquiry, counted: Counted| {
            let finishes = counted.ways.endings(&inquiry.engine)?;
            as_states(
                inquiry,
                subject,
                finishes.into_iter().map(|Finish { node, lane, runs }| {
                    let mut key = Vec::new();
                    inquiry.format.join(counted.key(node), lane, &mut key);
                    (key, runs)
                }),
            )
        };
        let found = match self.by_lanes(Purpose::Totals, of_stored)? {
            Some(found) => found,
            None => self.consult(Needs::PLAIN, |inquiry| match inquiry.is_sweep {
                true => {
                    as_states(inquiry, subject, inquiry.engine.count_endings(self.word_modulus(), Grouping::EachState)?)
                }
                false => of_stored(inquiry, Counted::of(inquiry, Purpose::Totals)?),
            })?,
        };
        self.reduced_map(found)
    }

    /// The endings of a model of rules, whose runs all end differently.
    pub fn each_once(self, runs: Vec<Run>) -> Outcome<Value> {
        self.reduced_map(runs.into_iter().map(|run| (Value::tuple(run.state), UBig::ONE)))
    }

    pub fn scores(self, up_to: Option<i64>) -> Outcome<Value> {
        let is_wanted = |(score, _): &(Value, UBig)| up_to.is_none_or(|most| *score <= Value::Int(most));
        if let Some(runs) = self.lone_runs(Needs::SCORES)? {
            let counts = runs.into_iter().map(|run| (run.score.into(), UBig::ONE));
            return self.reduced_map(counts.filter(is_wanted));
        }
        let most_score = usable_limit(self.context, self.subject, up_to)?;
        let score_in_key = most_score.is_some() || self.subject.model(self.context.evaluator).is_sweep();
        let needs = Needs::SCORES;
        let by_vectors =
            try_method(self.context, self.subject, (Method::Polynomials, needs), |inquiry| match most_score {
                Some(_) => Err(Halt::Abandoned("`up_to` drops a state once its score is too high")),
                None => inquiry.engine.score_polynomial(self.word_modulus()),
            })?;
        let by_keys = || {
            self.consult(Needs { score_in_key, most_score, ..needs }, |inquiry| {
                let engine = &inquiry.engine;
                let mut counts = BTreeMap::<i64, UBig>::new();
                if inquiry.is_sweep {
                    for (score, count) in engine.count_endings(self.word_modulus(), Grouping::LastWord)? {
                        *counts.entry(score[0] as i64).or_default() += count;
                    }
                    return Ok(counts);
                }
                let (graph, scores) = graph_by_score(inquiry, most_score)?;
                let Sorted { levelled, origins } = inquiry.in_levels(&graph)?;
                for Finish { node, runs, .. } in engine.ways(levelled, Purpose::Totals)?.endings(engine)? {
                    *counts.entry(scores[origins[node] as usize]).or_default() += runs;
                }
                Ok(counts)
            })
        };
        let counts = by_vectors.map_or_else(by_keys, Ok)?;
        self.reduced_map(counts.into_iter().map(|(score, count)| (Value::Int(score), count)).filter(is_wanted))
    }
}

fn check_modulus(modulus: Option<&Value>) -> Outcome<()> {
    if modulus.is_some_and(|modulus| *modulus < Value::Int(1)) {
        return Err(fault("`mod` must be at least 1"));
    }
    Ok(())
}

fn as_states(
    inquiry: &Inquiry,
    subject: &Subject,
    counts: impl IntoIterator<Item = (Vec<u64>, UBig)>,
) -> Attempt<Vec<(Value, UBig)>> {
    let mut found = Vec::new();
    for (key, count) in counts {
        inquiry.watch.check()?;
        found.push((subject.state(&key), count));
    }
    inquiry.watch.charge(2 * size_of_val(&*found))?;
    Ok(found)
}

/// `counts` is by the marks' numbers.
pub fn made_marks(subject: &Subject, counts: Vec<UBig>) -> impl Iterator<Item = (Value, UBig)> {
    let made = counts.into_iter().enumerate().filter(|(_, count)| !count.is_zero());
    made.map(|(mark, count)| (subject.instance.marks.value(mark), count)).filter(|(key, _)| as_factor(key).is_none())
}

/// The limit on the score, if no run that has passed it can come back under it.
pub fn usable_limit(context: Context, subject: &Subject, up_to: Option<i64>) -> Outcome<Option<i64>> {
    if up_to.is_none() || never_improves(context, &subject.instance, 1)? {
        return Ok(up_to);
    }
    let has_no_loss =
        |inquiry: &Inquiry| Ok(inquiry.engine.graph()?.graph.links.scores.iter().all(|&score| score >= 0));
    let is_usable =
        !subject.model(context.evaluator).is_sweep() && consult(context.aside(), subject, Needs::SCORES, has_no_loss)?;
    Ok(up_to.filter(|_| is_usable))
}

/// A graph with a node for each state and score, and each node's score. With a limit, the keys must have the score.
fn graph_by_score(inquiry: &Inquiry, most_score: Option<i64>) -> Attempt<(Graph, Vec<i64>)> {
    if let Some(most) = most_score {
        return graph_up_to(inquiry, most);
    }
    let graph = inquiry.engine.graph()?.graph;
    inquiry.in_levels(&graph)?;
    split_by_score(&graph, inquiry.watch)
}

/// A graph whose keys have the score, with each node's score. No run ends where that is above `most`.
pub fn graph_up_to(inquiry: &Inquiry, most: i64) -> Attempt<(Graph, Vec<i64>)> {
    let Explored { mut graph, keys } = inquiry.engine.graph()?;
    let scores: Vec<i64> = (0..graph.len()).map(|node| inquiry.format.score(keys.of(node))).collect();
    graph.verdicts =
        (0..graph.len()).map(|node| Verdict::of_goal(graph.is_goal(node) && scores[node] <= most)).collect();
    graph.is_game = false;
    Ok((graph, scores))
}
