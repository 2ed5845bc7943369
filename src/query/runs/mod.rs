//! Single runs: following a path, and replaying moves.

pub mod branches;
pub mod refusals;

use super::derived::{derivation, judge};
use super::{Subject, cached, mismatch};
use crate::base::diagnostic::{ErrorKind, Outcome, abridge, fault, internal};
use crate::contract::{Schedule, Task, Verdict};
use crate::eval::{Evaluator, Successor, Transition};
use crate::ir::{Facet, Member, Type, as_factor};
use crate::value::{self, NOTHING, Value};
use branches::{Advance, each_branch, nth_advance, tasks};
use dashu_ratio::RBig;
use std::cell::OnceCell;
use std::ops::ControlFlow;
use std::rc::Rc;

/// A run so far. Its earlier states are found again by replaying it, if they are read.
#[derive(Clone)]
pub struct Run {
    subject: Subject,
    /// What a `start` block did, where that had a say.
    opening: Option<Value>,
    pub moves: Vec<Value>,
    pub state: Vec<Value>,
    pub score: Value,
    /// With those that stand for its factors.
    marks: Vec<Value>,
    lists: Lists,
    /// It then has no moves, and is known by its state.
    is_of_rules: bool,
}

/// A finished run's lists as values, each made when it is first read.
#[derive(Clone, Default)]
struct Lists {
    moves: OnceCell<Value>,
    states: OnceCell<Value>,
    marks: OnceCell<Value>,
}

impl Run {
    pub(super) fn start(subject: &Subject) -> Run {
        Run {
            subject: subject.clone(),
            opening: None,
            moves: Vec::new(),
            state: subject.instance.start.clone(),
            score: NOTHING,
            marks: Vec::new(),
            lists: Lists::default(),
            is_of_rules: false,
        }
    }

    /// The run of a model of rules in which the unknowns have these values.
    pub(super) fn of_unknowns(evaluator: &Evaluator, subject: &Subject, state: Vec<Value>) -> Outcome<Run> {
        let (score, marks) = judge(evaluator, subject, &state)?;
        Ok(Run { state, score, marks, is_of_rules: true, ..Run::start(subject) })
    }

    fn list_of_moves(&self) -> Value {
        self.lists.moves.get_or_init(|| Value::list(self.moves.clone())).clone()
    }

    pub fn into_value(self) -> Value {
        let parts = [self.subject.value.clone(), self.list_of_moves()];
        let unknowns = self.is_of_rules.then(|| Value::tuple(self.state.clone()));
        let identity = Value::tuple(parts.into_iter().chain(self.opening.clone()).chain(unknowns));
        Value::object(identity, Rc::new(self))
    }

    /// In a model without `score`, each move scores one, as `shortest` has it.
    pub fn take(&mut self, evaluator: &Evaluator, advance: Advance) -> Outcome<()> {
        let model = self.subject.model(evaluator);
        let is_opening = model.is_before_start(&self.state);
        self.score = value::add(&self.score, &if model.effects.scores { advance.score } else { (!is_opening).into() })?;
        if is_opening {
            self.opening = Some(advance.as_move);
        } else {
            self.moves.push(advance.as_move);
        }
        self.marks.extend(advance.marks);
        self.state = advance.state;
        self.lists = Lists::default();
        Ok(())
    }

    pub fn weight(&self) -> RBig {
        self.marks.iter().filter_map(as_factor).fold(RBig::ONE, |product, factor| product * factor.to_ratio())
    }

    /// With that of a `start` block first.
    pub fn all_moves(&self) -> Vec<Value> {
        self.opening.iter().chain(&self.moves).cloned().collect()
    }

    pub fn verdict(&self, evaluator: &Evaluator) -> Outcome<Option<Verdict>> {
        self.subject.verdict(evaluator, &self.state)
    }

    pub fn reached_goal(&self, evaluator: &Evaluator) -> Outcome<bool> {
        let instance = &self.subject.instance;
        let model = self.subject.model(evaluator);
        match (self.verdict(evaluator)?, &model.goal) {
            (Some(verdict), _) => Ok(verdict.is_final()
                || nth_advance(evaluator, &self.subject, Task::Moves, &self.state, 0, false)?.is_none()),
            _ if model.rules.is_some() => Ok(true),
            _ if model.is_sweep() && (self.moves.len() as u128) < Schedule::length(&instance.schedule) => Ok(false),
            (_, Some(goal)) => Ok(evaluator.probe(instance, goal, &self.state)?.is_true()),
            (_, None) if model.is_sweep() => Ok(true),
            (_, None) => Err(fault(format!("`{}` has no `goal` to reach", model.name))),
        }
    }

    pub fn states(&self, evaluator: &Evaluator) -> Outcome<Vec<Value>> {
        let mut states = Vec::new();
        replay(evaluator, &self.subject, &self.all_moves(), &mut |run| states.push(Value::tuple(run.state.clone())))?;
        Ok(states)
    }

    pub(super) fn read(&self, evaluator: &Evaluator, member: &Member) -> Outcome<Value> {
        Ok(match member {
            Member::Moves => self.list_of_moves(),
            Member::States => cached(&self.lists.states, || self.states(evaluator).map(Value::list))?.clone(),
            Member::Last => Value::tuple(self.state.clone()),
            Member::Marks => self
                .lists
                .marks
                .get_or_init(|| {
                    Value::list(self.marks.iter().filter(|key| as_factor(key).is_none()).cloned().collect::<Vec<_>>())
                })
                .clone(),
            Member::Score => self.score.clone(),
            Member::ReachedGoal => self.reached_goal(evaluator)?.into(),
            _ => return Err(mismatch()),
        })
    }
}

pub(super) fn follow(evaluator: &Evaluator, subject: &Subject, path: &[u32], markers: bool) -> Outcome<Run> {
    if let Some(derivation) = derivation(&subject.instance) {
        return Run::of_unknowns(evaluator, subject, derivation.values(path)?);
    }
    let mut run = Run::start(subject);
    for (&number, task) in path.iter().zip(tasks(evaluator, subject)) {
        let advance = nth_advance(evaluator, subject, task, &run.state, number as usize, markers)?;
        run.take(evaluator, advance.ok_or_else(|| internal("native code and the evaluator disagree about a run"))?)?;
    }
    Ok(run)
}

/// Moves for a message, with the middle of a long list left out.
pub(super) fn describe(evaluator: &Evaluator, subject: &Subject, moves: &[Value]) -> String {
    let ty = Type::Of(subject.instance.model, Facet::Move);
    let all = |moves: &[Value]| {
        moves.iter().map(|value| abridge(&evaluator.brief(&ty, value), 60)).collect::<Vec<_>>().join("; ")
    };
    match moves.len() {
        0 => "none".into(),
        1..=24 => all(moves),
        count => format!("{}; ({} more); {}", all(&moves[..8]), count - 20, all(&moves[count - 12..])),
    }
}

/// One way in which a run may begin.
struct Start {
    state: Vec<Value>,
    opening: Option<Value>,
    /// Those of the `start` block.
    score: Value,
    marks: Vec<Value>,
}

/// The run that makes a user's moves. Of several starts, just one must allow them, or be the one `from`.
pub(super) fn replay_from(
    evaluator: &Evaluator,
    subject: &Subject,
    moves: &[Value],
    from: Option<&Value>,
) -> Outcome<Value> {
    let opening = subject.model(evaluator).moves.len().wrapping_sub(1);
    let is_opening = |first: &Value| first.parts()[0].position() == Some(opening);
    if subject.has_prelude(evaluator) && from.is_none() && moves.first().is_some_and(is_opening) {
        return replay(evaluator, subject, moves, &mut |_| {});
    }
    let mut starts: Vec<Start> = Vec::new();
    if subject.has_prelude(evaluator) {
        each_branch(evaluator, subject, Task::Moves, &subject.instance.start, &mut |successor| {
            if let Successor::Reaches(branch, _) = successor {
                let Advance { as_move, state, score, marks } = Advance::of(branch);
                starts.push(Start { state, opening: Some(as_move), score, marks });
            }
            ControlFlow::Continue(())
        })?;
    } else {
        starts.push(Start { state: subject.instance.start.clone(), opening: None, score: NOTHING, marks: Vec::new() });
    }
    let mut found: Option<(Start, Value)> = None;
    let mut refusal = None;
    for start in starts.into_iter().filter(|start| from.is_none_or(|from| *from.parts() == start.state)) {
        match (replay(evaluator, subject, &[start.opening.as_slice(), moves].concat(), &mut |_| {}), &found) {
            (Err(error), _) if error.kind == ErrorKind::Limit => return Err(error),
            (Err(error), _) => _ = refusal.get_or_insert(error),
            (Ok(run), None) => found = Some((start, run)),
            (Ok(_), Some((earlier, _))) if earlier.state != start.state => {
                return Err(fault("these moves can be made from more than one start")
                    .help("say which, with `from = run.states[0]`"));
            }
            (Ok(_), Some((earlier, _))) if earlier.score != start.score || earlier.marks != start.marks => {
                return Err(fault("the `start` block reaches this state with different scores or marks")
                    .help("keep its choice in a field, so that `from` can say which is meant"));
            }
            (Ok(_), Some(_)) => {}
        }
    }
    found.map(|(_, run)| run).ok_or_else(|| refusal.unwrap_or_else(|| fault("this is not a start of the model")))
}

/// Tells `visit` of the run at its start and after each move. That of a `start` block must come first.
pub(super) fn replay(
    evaluator: &Evaluator,
    subject: &Subject,
    moves: &[Value],
    visit: &mut dyn FnMut(&Run),
) -> Outcome<Value> {
    let mut run = Run::start(subject);
    let mut tasks = tasks(evaluator, subject);
    let model = subject.model(evaluator);
    let prelude = usize::from(model.is_before_start(&run.state));
    if prelude == 0 {
        visit(&run);
    }
    for (place, dictated) in moves.iter().enumerate() {
        let refuse = |reason: &str| {
            fault(format!(
                "move {} of the list, {}, {reason}",
                place + 1 - prelude,
                describe(evaluator, subject, std::slice::from_ref(dictated))
            ))
        };
        let parts = dictated.parts();
        let number = parts[0].place()?;
        let choices = parts[1].as_list();
        let transition = match tasks.next() {
            Some(Task::Step(step)) if subject.instance.steps[step].0 == number => Transition::Step(step),
            Some(Task::Moves) if run.verdict(evaluator)?.is_none_or(|verdict| !verdict.is_final()) => {
                Transition::Move(number)
            }
            Some(Task::Step(_)) => return Err(refuse("belongs to another step")),
            _ => return Err(refuse("comes after the end")),
        };
        let mut advances = Vec::new();
        let mut obstacle = None;
        _ = evaluator.branches(&subject.instance, transition, &run.state, choices, &mut |successor| {
            match successor {
                Successor::Reaches(branch, _) => advances.push(Advance::of(branch)),
                Successor::Dropped(span) => obstacle = Some(span),
                Successor::Passes(_, field) => obstacle = Some(model.fields[field].span),
                Successor::Rolls(_) => {}
            }
            Ok(if advances.len() > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        match advances.pop() {
            Some(only) if advances.is_empty() => run.take(evaluator, only)?,
            Some(_) => {
                return Err(
                    refuse("leaves a choice or a roll open").help("make what it chooses an argument of the move")
                );
            }
            None => {
                return Err(evaluator.within_state(
                    refuse("is not allowed").at(obstacle.unwrap_or_default()),
                    &subject.instance,
                    &run.state,
                ));
            }
        }
        visit(&run);
    }
    Ok(run.into_value())
}
