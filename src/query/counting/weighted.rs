//! The questions that add up weights where they would count runs, for a model that has a `weigh`.

use super::{check_modulus, graph_by_score, usable_limit};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Method};
use crate::engine::{Arithmetic, Explored, Grouping, Label, Number, Sorted, Total, TrackedFloat, WeighedGraph};
use crate::ir::{Weighing, as_factor};
use crate::query::inquiry::{Inquiry, consult};
use crate::query::large::{JobSpec, run_job};
use crate::query::plan::{Ask, Facts};
use crate::query::promises::tallies::Stakes;
use crate::query::runs::Run;
use crate::query::space::Needs;
use crate::query::{Context, Subject, mismatch};
use crate::value::{self, Op, Value};
use dashu_ratio::RBig;
use std::collections::BTreeMap;

/// Each has a name, which is part of the folder's format.
const ASKS: [(Ask, &str); 6] = [
    (Ask::Count, "weighed count"),
    (Ask::Terms, "weighed terms"),
    (Ask::Scores, "weighed scores"),
    (Ask::Endings, "weighed endings"),
    (Ask::TotalScore, "weighed total_score"),
    (Ask::Marginals, "weighed marginals"),
];

/// The sums of an answer, each with its key. A lone sum and a term have none that matters.
type Sums = Vec<(Value, Total)>;

#[derive(Clone, Copy)]
pub struct WeightQuery<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
    pub ask: Ask,
    /// The optional `mod`, and for `scores` then `up_to`.
    pub options: &'a [Value],
}

/// A kind of number that a stored graph is weighed in.
trait Amount: Number {
    fn total(self) -> Total;
}

impl Amount for RBig {
    fn total(self) -> Total {
        Total::Exact(self)
    }
}

impl Amount for TrackedFloat {
    fn total(self) -> Total {
        Total::Rounded(self)
    }
}

pub(super) fn factors(subject: &Subject, first: usize) -> Vec<RBig> {
    let marks = &subject.instance.marks;
    (first..marks.numbered()).map(|mark| as_factor(&marks.value(mark)).map_or(RBig::ONE, Value::to_ratio)).collect()
}

fn has_floats(context: Context, subject: &Subject) -> bool {
    subject.model(context.evaluator).effects.weighs == Some(Weighing::Floats)
}

/// The part of a model's graph that leads to the goal.
pub(super) fn sorted(inquiry: &Inquiry, explored: &Explored) -> Attempt<Sorted> {
    let sorted = inquiry.in_levels(&explored.graph)?;
    if sorted.levelled.graph.len() == 1 && !sorted.levelled.graph.is_goal(0) {
        inquiry.note_no_runs()?;
    }
    Ok(sorted)
}

impl<'a> WeightQuery<'a> {
    /// Another process's part in the job of this name.
    pub fn follow(context: Context, subject: &Subject, job: &str, operands: &[Value]) -> Outcome<()> {
        let &(ask, _) = ASKS.iter().find(|(_, name)| *name == job).ok_or_else(mismatch)?;
        WeightQuery { context, subject, ask, options: &operands[1..] }.attempt(operands[0].is_true()).map(drop)
    }

    fn option(self, place: usize) -> Option<&'a Value> {
        self.options.get(place)?.as_list().first()
    }

    /// Floats are tried first. If they lack the promised digits, as where terms cancel, the work is done again exactly.
    pub fn answer(self) -> Outcome<Value> {
        check_modulus(self.option(0))?;
        if has_floats(self.context, self.subject) {
            if let [answer] = &*self.attempt(false)?.parts() {
                return Ok(answer.clone());
            }
            self.context.runtime.usage.note(Technique::ExactAfterFloats);
        }
        self.attempt(true)?.parts().first().cloned().ok_or_else(mismatch)
    }

    /// Gives a list with the answer, or without.
    fn attempt(self, is_exact: bool) -> Outcome<Value> {
        let &(_, name) = ASKS.iter().find(|(ask, _)| *ask == self.ask).ok_or_else(mismatch)?;
        let operands: Vec<Value> = std::iter::once(is_exact.into()).chain(self.options.iter().cloned()).collect();
        let facts = Facts::of(self.context, self.subject);
        run_job(self.context, self.subject, (self.ask, facts), JobSpec { name, operands: &operands }, &mut |context| {
            let query = WeightQuery { context, ..self };
            let sums = match (context.method(), is_exact) {
                (Some(Method::ForwardSweep), _) => query.swept(is_exact)?,
                (Some(Method::ForwardBackward), _) => query.both_ways(is_exact)?,
                (_, true) => query.stored::<RBig>()?,
                (_, false) => query.stored::<TrackedFloat>()?,
            };
            query.value(sums).map(Value::list)
        })
    }

    fn most_score(self) -> Outcome<Option<i64>> {
        usable_limit(self.context, self.subject, self.option(1).map(crate::query::as_limit))
    }

    fn arithmetic(self, is_exact: bool) -> Arithmetic {
        match (self.subject.model(self.context.evaluator).effects.weighs, self.option(0).and_then(Value::small)) {
            _ if !is_exact => Arithmetic::Floats,
            (_, Some(modulus)) => Arithmetic::Residues(modulus as u64),
            (Some(Weighing::Integers), _) => Arithmetic::Integers,
            _ => Arithmetic::Ratios,
        }
    }

    /// The marginals or the total score, in layers.
    fn both_ways(self, is_exact: bool) -> Outcome<Sums> {
        let WeightQuery { context, subject, ask, .. } = self;
        let label = if ask == Ask::Marginals { Label::Mark } else { Label::Score };
        let needs = Needs { marks: true, scores: label == Label::Score, keeps_order: !is_exact, ..Needs::PLAIN };
        let uses = consult(context, subject, needs, |inquiry| {
            let uses = inquiry.engine.weigh_uses(self.arithmetic(is_exact), &|first| factors(subject, first), label)?;
            if uses.is_none() {
                inquiry.note_no_runs()?;
            }
            Ok(uses.unwrap_or_default())
        })?;
        if label == Label::Mark {
            let marks = uses.into_iter().map(|(name, weight)| (subject.instance.marks.named(name), weight));
            return Ok(marks.filter(|(key, _)| as_factor(key).is_none()).collect());
        }
        let mut exact = RBig::ZERO;
        let mut rounded = TrackedFloat::default();
        for (score, weight) in uses {
            match weight {
                Total::Exact(weight) => exact.add_product(&weight, &RBig::whole(score as i64)),
                Total::Rounded(weight) => rounded.add_product(&weight, &TrackedFloat::whole(score as i64)),
            }
        }
        Ok(vec![(value::NOTHING, if is_exact { exact.total() } else { rounded.total() })])
    }

    fn swept(self, is_exact: bool) -> Outcome<Sums> {
        let WeightQuery { context, subject, ask, .. } = self;
        let arithmetic = self.arithmetic(is_exact);
        let factors = &|first| factors(subject, first);
        let needs = Needs { marks: true, keeps_order: !is_exact, ..Needs::PLAIN };
        let (needs, grouping) = match ask {
            Ask::Terms => {
                let lengths = context.evaluator.round_lengths(&subject.instance)?;
                let terms = |inquiry: &Inquiry| inquiry.engine.weigh_terms(arithmetic, factors, &lengths);
                let terms = consult(context, subject, Needs { stakes: Stakes::GoalAtAnyStep, ..needs }, terms)?;
                return Ok(terms.into_iter().map(|term| (value::NOTHING, term)).collect());
            }
            Ask::Scores => (
                Needs { scores: true, score_in_key: true, most_score: self.most_score()?, ..needs },
                Grouping::LastWord,
            ),
            Ask::Endings => (needs, Grouping::EachState),
            _ => (needs, Grouping::All),
        };
        consult(context, subject, needs, |inquiry| {
            let groups = inquiry.engine.weigh_endings(arithmetic, factors, grouping)?;
            if groups.is_empty() && ask == Ask::Count {
                inquiry.note_no_runs()?;
            }
            let key = |words: &[u64]| match grouping {
                Grouping::All => value::NOTHING,
                Grouping::LastWord => Value::Int(words[0] as i64),
                Grouping::EachState => subject.state(words),
            };
            Ok(groups.into_iter().map(|(words, total)| (key(&words), total)).collect())
        })
    }

    fn stored<N: Amount>(self) -> Outcome<Sums> {
        let WeightQuery { context, subject, ask, .. } = self;
        let most_score = if ask == Ask::Scores { self.most_score()? } else { None };
        let scores = matches!(ask, Ask::Scores | Ask::TotalScore);
        let needs = Needs { marks: true, scores, score_in_key: most_score.is_some(), most_score, ..Needs::PLAIN };
        let sums = consult(context, subject, needs, |inquiry| {
            let flows = |sorted: &Sorted| {
                WeighedGraph::<N>::new(&inquiry.engine, &sorted.levelled.graph, &|first| factors(subject, first))?
                    .flows()
            };
            if ask == Ask::Scores {
                let (graph, scores) = graph_by_score(inquiry, most_score)?;
                let sorted = inquiry.in_levels(&graph)?;
                let score = |(node, weight): (usize, N)| (Value::Int(scores[sorted.origins[node] as usize]), weight);
                return Ok(flows(&sorted)?.ends.into_iter().map(score).collect());
            }
            let explored = inquiry.engine.graph()?;
            let sorted = sorted(inquiry, &explored)?;
            let flows = flows(&sorted)?;
            let ending =
                |(node, weight): (usize, N)| (subject.state(explored.keys.of(sorted.origins[node] as usize)), weight);
            match ask {
                Ask::Count => Ok(flows.ends.into_iter().map(|(_, weight)| (value::NOTHING, weight)).collect()),
                Ask::TotalScore => Ok(vec![(value::NOTHING, flows.score)]),
                Ask::Endings => Ok(flows.ends.into_iter().map(ending).collect::<Vec<_>>()),
                _ => {
                    let marks =
                        flows.marks.into_iter().map(|(mark, weight)| (subject.instance.marks.value(mark), weight));
                    Ok(marks.filter(|(key, _)| as_factor(key).is_none()).collect())
                }
            }
        })?;
        let mut merged = BTreeMap::<Value, N>::new();
        for (key, weight) in sums {
            let sum = merged.entry(key).or_default();
            *sum = std::mem::take(sum) + weight;
        }
        Ok(merged.into_iter().map(|(key, sum)| (key, sum.total())).collect())
    }

    /// The endings of a model of rules, which are its runs.
    pub fn of_runs(self, runs: Vec<Run>) -> Outcome<Value> {
        check_modulus(self.option(0))?;
        let weighed = |run: Run| (Value::tuple(run.state.clone()), Total::Exact(run.weight()));
        self.value(runs.into_iter().map(weighed).collect())?.ok_or_else(mismatch)
    }

    /// Gives `None` unless every float has the promised digits.
    fn value(self, mut sums: Sums) -> Outcome<Option<Value>> {
        sums.retain(|(score, _)| self.ask != Ask::Scores || self.option(1).is_none_or(|most| score <= most));
        if sums.iter().any(|(_, sum)| matches!(sum, Total::Rounded(float) if !float.is_accurate())) {
            return Ok(None);
        }
        let entries = sums.into_iter().map(|(key, sum)| Ok((key, self.amount(sum)?))).collect::<Outcome<Vec<_>>>()?;
        Ok(Some(match self.ask {
            Ask::Terms => Value::list(entries.into_iter().map(|(_, term)| term)),
            Ask::Count | Ask::TotalScore => match entries.into_iter().next() {
                Some((_, sum)) => sum,
                None => self.amount(Total::Exact(RBig::ZERO))?,
            },
            _ => Value::map(entries),
        }))
    }

    fn amount(self, sum: Total) -> Outcome<Value> {
        let (nearest, is_zero) = match (sum, self.option(0)) {
            (Total::Rounded(float), _) => (float.approximately(), float.is_nothing()),
            (Total::Exact(exact), _) if has_floats(self.context, self.subject) => {
                (exact.to_f64().value(), exact.is_zero())
            }
            (Total::Exact(exact), Some(modulus)) => return value::apply(Op::Modulo, &[exact.into(), modulus.clone()]),
            (Total::Exact(exact), None) => return Ok(exact.into()),
        };
        if nearest.is_finite() && (is_zero || nearest.abs() >= f64::MIN_POSITIVE) {
            return Value::float(nearest);
        }
        let size = if nearest.is_finite() { "small" } else { "large" };
        Err(fault(format!(
            "a sum of the weights of `{}` is too {size} for a float",
            self.subject.model(self.context.evaluator).name
        ))
        .help("divide each weight by a typical one, and allow for that afterwards; or weigh by ratios"))
    }
}
