//! Turns a question into calls on the engine, and the results back into values. It prints nothing.

mod appraisal;
mod beam;
mod best;
mod branches;
mod consult;
mod counted;
mod counts;
mod deputies;
mod distances;
mod expand;
pub mod explain;
mod games;
mod history;
mod interpret;
mod large;
mod listing;
mod memo_policy;
mod monitor;
mod obey;
mod odds;
mod plan;
pub mod play;
mod playbook;
mod policy;
mod position;
mod precision;
mod promises;
mod quest;
mod reasons;
mod refusals;
mod rounds;
mod runs;
mod scope;
mod score_range;
mod shown;
mod solution;
mod space;
mod standing;
mod states;
mod strategy;
mod symmetries;
mod tallies;

pub use large::{Archive, Brief, Dependencies, Fingerprints, Order, Outfit, asked_value};
pub use obey::obey;
pub use scope::Scope;
pub use shown::shown;

use crate::base::diagnostic::{Fault, Outcome, bad_input, fault, internal};
use crate::base::tuning::Tuning;
use crate::base::usage::Usage;
use crate::base::watch::Watch;
use crate::contract::{Player, Verdict};
use crate::engine::{Means, Symmetry, Workers};
use crate::eval::{Evaluator, Instance};
use crate::ir::{Id, Member, Model, ModelId, Program, Question};
use crate::kernel::{Compiler, Entries, Groundwork};
use crate::value::Value;
use best::Best;
use counts::Census;
use hashbrown::{HashMap, HashSet};
use large::{Job, Mode, tackle};
use memo_policy::MemoPolicy;
use monitor::Monitor;
use odds::Gamble;
use plan::{Ask, Course, Extent, Facts};
use policy::Policy;
use precision::Precision;
use quest::Merit;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// What outlives a change of parameters: threads, machine code, and the record of what is worth compiling.
pub struct Runtime {
    pub watch: Arc<Watch>,
    pub workers: Workers,
    pub compiler: Compiler,
    pub policy: Policy,
    pub monitor: Monitor,
    pub tuning: Cell<Tuning>,
    pub usage: Arc<Usage>,
    time_in_questions: Cell<std::time::Duration>,
    /// By all passes of all questions.
    states_listed: Cell<u64>,
    new_evaluator: NewEvaluator,
}

/// Makes an evaluator with a host and a runtime of its own, as a question does for each of its threads.
type NewEvaluator = fn(Program, Watch, Tuning) -> Evaluator;

/// The evaluator's host.
struct Services {
    runtime: Rc<Runtime>,
    groundwork: Groundwork,
    memos: MemoPolicy,
    entries: Entries,
    /// The warnings that have been given, by model and topic.
    warned: RefCell<HashSet<(ModelId, &'static str)>>,
    /// How often each `trace` has shown a value, by where it stands.
    traced: RefCell<HashMap<u32, usize>>,
    /// If there is a disk, or there are other processes.
    outfit: OnceCell<Outfit>,
}

/// What is kept with a model instance.
#[derive(Default)]
struct Hosted {
    standings: policy::Standings,
    /// Once it has been learnt, if it is a group.
    symmetry: OnceCell<Option<Arc<Symmetry>>>,
    /// Whether its proof has failed.
    is_symmetry_flawed: Cell<bool>,
    trusts: promises::Trusts,
    tops: tallies::Tops,
}

/// All that a question can use.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub evaluator: &'a Evaluator,
    pub runtime: &'a Runtime,
    services: &'a Services,
    mode: Mode<'a>,
    /// Of the question in hand. A check of the model's promises has none.
    course: Option<&'a Course>,
}

impl<'a> Context<'a> {
    fn tuning(self) -> Tuning {
        self.runtime.tuning.get()
    }

    fn is_in_layers(self) -> bool {
        matches!(self.mode, Mode::Layers(_))
    }

    /// For a check on the side of a question, which this process makes alone and in memory.
    fn aside(self) -> Context<'a> {
        Context { mode: Mode::Plain, course: None, ..self }
    }

    fn means(self) -> Means<'a> {
        let Runtime { workers, watch, usage, .. } = self.runtime;
        Means { workers, watch, usage, tuning: self.tuning() }
    }
}

/// A model instance, as the subject of a question.
#[derive(Clone)]
struct Subject {
    value: Value,
    instance: Rc<Instance>,
}

impl Subject {
    fn of(value: &Value) -> Outcome<Subject> {
        Ok(Subject { value: value.clone(), instance: value.content().ok_or_else(mismatch)? })
    }

    /// For a value that a user has named, which may be anything.
    fn of_named(value: &Value) -> Outcome<Subject> {
        Subject::of(value).map_err(|_| bad_input("this is not a model or a game"))
    }

    fn model<'p>(&self, evaluator: &'p Evaluator) -> &'p Model {
        &evaluator.program.models[self.instance.model]
    }

    fn key(&self, evaluator: &Evaluator, state: &[Value]) -> Outcome<Vec<u64>> {
        let mut key = vec![0; self.instance.layout.width];
        evaluator.pack(&self.instance, state, &mut key)?;
        Ok(key)
    }

    /// Whether runs begin with the move of a `start` block, which no answer counts.
    fn has_prelude(&self, evaluator: &Evaluator) -> bool {
        self.model(evaluator).is_before_start(&self.instance.start)
    }

    /// How a game stands by its rules alone, which say nothing of a player who has no move. `None` if it is no game.
    fn verdict(&self, evaluator: &Evaluator, state: &[Value]) -> Outcome<Option<Verdict>> {
        let Some(game) = &self.model(evaluator).game else { return Ok(None) };
        let code = evaluator.probe(&self.instance, &game.judge, state)?;
        code.small().and_then(Verdict::from_code).ok_or_else(mismatch).map(Some)
    }

    fn state(&self, key: &[u64]) -> Value {
        Value::tuple(self.instance.layout.read(key))
    }
}

fn mismatch() -> Fault {
    internal("a question has the wrong operands")
}

pub fn ask(context: Context, question: &Question, operands: &[Value]) -> Outcome<Value> {
    let (first, rest) = operands.split_first().ok_or_else(mismatch)?;
    match question {
        Question::Read(member) => return read(context, member, first, rest),
        Question::Trace(span, ty) => return context.trace(*span, ty, first).map(|()| first.clone()),
        _ => {}
    }
    let subject = Subject::of(first)?;
    let optional = |place: usize| rest.get(place).and_then(|given| given.parts().first());
    let best = |merit, exact| match optional(0) {
        Some(width) => beam::Beamed::search(context, &subject, merit, width),
        None => Ok(Best::pending(subject.clone(), merit, Precision::of(exact))),
    };
    let rolls = subject.model(context.evaluator).effects.rolls;
    let up_to = || optional(1).map(distances::as_limit);
    let tackled = |name, exact: bool, (ask, facts), work: &dyn Fn(Context) -> Outcome<Value>| {
        let operands: SmallVec<[Value; 4]> = std::iter::once(exact.into()).chain(rest.iter().cloned()).collect();
        let job = Job { name, operands: &operands };
        context.planned(ask, facts, |context| tackle(context, &subject, job, &mut |context| work(context)))
    };
    let census = |name, ask, work: &dyn Fn(Census) -> Outcome<Value>| {
        let facts = Census::new(context, &subject, optional(0))?.facts();
        tackled(name, true, (ask, facts), &|context| work(Census::new(context, &subject, optional(0))?))
    };
    let gamble = |name, ask, exact, work: &dyn Fn(Gamble) -> Outcome<Value>| {
        let precision = Precision::of(exact);
        let facts = Facts::of(context, &subject);
        tackled(name, exact, (ask, facts), &|context| work(Gamble { context, subject: &subject, precision }))
    };
    match *question {
        Question::Count => census("count", Ask::Count, &|census| census.count()),
        Question::Terms => census("terms", Ask::Terms, &|census| census.terms()),
        Question::Layers => {
            Ok(Value::list(distances::layers(context, &subject, optional(0))?.into_iter().map(Value::from)))
        }
        Question::Distances => distances::distances(context, &subject, optional(0)),
        Question::Runs => Ok(listing::all(subject)),
        Question::Sample => listing::sample(context, &subject, &rest[0], optional(1)),
        Question::Replay => runs::replay_from(context.evaluator, &subject, rest[0].parts(), optional(1)),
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
            gamble("probability", Ask::Probability, exact, &|gamble| gamble.probability())
        }
        Question::Expected { exact } => {
            gamble("expected", Ask::Worth(Extent::Start), exact, &|gamble| gamble.expected())
        }
        Question::Scores { exact } if rolls => gamble("scores", Ask::Scores, exact, &|gamble| gamble.scores(up_to())),
        Question::Endings { exact } if rolls => gamble("endings", Ask::Endings, exact, &|gamble| gamble.endings()),
        Question::TotalScore { exact } if rolls => {
            gamble("total_score", Ask::TotalScore, exact, &|gamble| gamble.total_score())
        }
        Question::Marginals { exact } if rolls => {
            gamble("marginals", Ask::Marginals, exact, &|gamble| gamble.marginals())
        }
        Question::Scores { .. } => census("scores", Ask::Scores, &|census| census.scores(up_to())),
        Question::Endings { .. } => census("endings", Ask::Endings, &|census| census.endings()),
        Question::TotalScore { .. } => census("total_score", Ask::TotalScore, &|census| census.total_score()),
        Question::Marginals { .. } => census("marginals", Ask::Marginals, &|census| census.marginals()),
        Question::Read(_) | Question::Trace(..) => Err(mismatch()),
    }
}

fn read(context: Context, member: &Member, owner: &Value, rest: &[Value]) -> Outcome<Value> {
    if let Member::Chosen(name, sites) = member {
        let choices = owner.parts()[1].parts().iter().map(Value::parts);
        let mut named = choices.filter_map(|choice| {
            Some((&choice[1], &sites.iter().find(|(site, _)| choice[0].position() == Some(site.place()))?.1))
        });
        return match (named.next(), named.next()) {
            (Some((value, path)), None) => Ok(path.iter().fold(value, |value, &place| &value.parts()[place]).clone()),
            (None, _) => Err(fault(format!("this move didn't choose `{name}`"))
                .help("look at `.name` first, or leave out the moves that don't")),
            _ => Err(fault(format!("this move chose `{name}` more than once"))
                .help("record the choices with `mark`, and read the run's `.marks`")),
        };
    }
    if let Some(run) = owner.content::<runs::Run>() {
        run.read(context.evaluator, member)
    } else if let Some(runs) = owner.content::<listing::Runs>() {
        runs.read(context, rest.first())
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

/// Computes a cell's value the first time that it is needed.
fn cached<T>(cell: &OnceCell<T>, compute: impl FnOnce() -> Outcome<T>) -> Outcome<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}
