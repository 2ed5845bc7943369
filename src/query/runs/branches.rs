//! The ways to go on from one state, as the evaluator finds them, in the order in which the engine numbers edges.

use crate::base::diagnostic::{Outcome, internal};
use crate::contract::{Task, steps};
use crate::eval::{Branch, Evaluator, SoughtEdge, Successor, Transition};
use crate::query::Subject;
use crate::value::Value;
use std::ops::ControlFlow;

/// One way to go on from a state.
#[derive(Clone)]
pub struct Advance {
    pub as_move: Value,
    pub state: Vec<Value>,
    pub score: Value,
    pub marks: Vec<Value>,
}

impl Advance {
    pub fn of(branch: &Branch) -> Advance {
        Advance {
            as_move: branch.as_move(),
            state: branch.fields.clone(),
            score: branch.score.clone(),
            marks: branch.marks.clone(),
        }
    }
}

/// What each transition of a run is: the steps of a sweep, or in a graph always the moves.
pub fn tasks<'s>(evaluator: &Evaluator, subject: &'s Subject) -> Box<dyn Iterator<Item = Task> + 's> {
    if subject.model(evaluator).is_sweep() {
        steps(&subject.instance.schedule)
    } else {
        Box::new(std::iter::repeat(Task::Moves))
    }
}

/// Tells `visit` of each branch of a task from `state`, until it says to stop.
pub fn each_branch(
    evaluator: &Evaluator,
    subject: &Subject,
    task: Task,
    state: &[Value],
    visit: &mut dyn FnMut(Successor) -> ControlFlow<()>,
) -> Outcome<()> {
    let moves = (0..subject.model(evaluator).moves.len()).map(Transition::Move);
    let step = if let Task::Step(step) = task { Some(Transition::Step(step)) } else { None };
    let mut visit = |successor: Successor| Ok(visit(successor));
    for transition in moves.chain(step) {
        if evaluator.branches(&subject.instance, transition, state, &[], &mut visit)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// The edge with this number. With `markers`, the start of each roll has a number too.
pub fn nth_advance(
    evaluator: &Evaluator,
    subject: &Subject,
    task: Task,
    state: &[Value],
    number: usize,
    markers: bool,
) -> Outcome<Option<Advance>> {
    let sought = SoughtEdge { task, state, number, has_markers: markers };
    let mut drops = 0..evaluator.host().patience_for_an_edge();
    let mut is_patient = true;
    let found = seek(evaluator, subject, sought, &mut || {
        is_patient = drops.next().is_some();
        is_patient
    })?;
    if is_patient {
        return Ok(found);
    }
    let Some((transition, choices)) = evaluator.host().choices_of(evaluator, &subject.instance, sought)? else {
        return seek(evaluator, subject, sought, &mut || true);
    };
    let mut found = None;
    _ = evaluator.branches(&subject.instance, transition, state, &choices, &mut |successor| {
        if let Successor::Reaches(branch, _) = successor {
            found = Some(Advance::of(branch));
        }
        Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(found)
}

/// Tries the branches in turn, and asks after each that is dropped whether to go on.
fn seek(
    evaluator: &Evaluator,
    subject: &Subject,
    SoughtEdge { task, state, mut number, has_markers }: SoughtEdge,
    goes_on: &mut dyn FnMut() -> bool,
) -> Outcome<Option<Advance>> {
    let mut found = None;
    each_branch(evaluator, subject, task, state, &mut |successor| {
        match successor {
            Successor::Reaches(branch, _) if number == 0 => found = Some(Advance::of(branch)),
            Successor::Reaches(..) => number -= 1,
            Successor::Rolls(_) if has_markers => number = number.saturating_sub(1),
            Successor::Dropped(_) if !goes_on() => return ControlFlow::Break(()),
            _ => {}
        }
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(found)
}

/// The first few sets of choices in a state, as moves.
pub fn decisions(
    evaluator: &Evaluator,
    subject: &Subject,
    task: Task,
    state: &[Value],
    most: usize,
) -> Outcome<Vec<Value>> {
    let mut all = Vec::new();
    each_branch(evaluator, subject, task, state, &mut |successor| {
        match successor {
            Successor::Rolls(branch) => all.push(branch.as_decision()),
            Successor::Reaches(branch, _) if branch.chance.is_none() => all.push(branch.as_move()),
            _ => {}
        }
        if all.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(all)
}

/// Those at the start that have these numbers.
pub fn opening_decisions(evaluator: &Evaluator, subject: &Subject, numbers: &[usize]) -> Outcome<Value> {
    let Some(task) = tasks(evaluator, subject).next().filter(|_| !numbers.is_empty()) else {
        return Ok(Value::list([]));
    };
    let all = decisions(evaluator, subject, task, &subject.instance.start, usize::MAX)?;
    let decision = |&number: &usize| all.get(number).cloned().ok_or_else(|| internal("an opening has no decision"));
    Ok(Value::list(numbers.iter().map(decision).collect::<Outcome<Vec<_>>>()?))
}
