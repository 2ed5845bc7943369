//! Turns a question into calls on the engine, and the results back into values. It prints nothing.

mod best;
mod counts;
mod expand;
pub mod explain;
mod games;
mod machine;
mod monitor;
mod odds;
pub mod play;
mod reasons;
mod runs;
mod shown;

pub use monitor::Monitor;
pub use shown::{glimpse, shown};

use crate::base::diagnostic::{Outcome, fault};
use crate::contract::Task;
use crate::eval::{Evaluator, Instance};
use crate::ir::{Body, Member, Model, Question};
use crate::value::Value;
use std::rc::Rc;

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

    fn model<'p>(&self, evaluator: &Evaluator<'p>) -> &'p Model {
        &evaluator.program.models[self.instance.model]
    }

    fn state(&self, key: &[u64]) -> Value {
        Value::tuple(self.instance.layout.read(key))
    }
}

fn mismatch() -> crate::base::diagnostic::Fault {
    fault("internal error: a question has the wrong operands")
}

pub fn ask(evaluator: &Evaluator, question: &Question, operands: &[Value]) -> Outcome<Value> {
    let (first, rest) = operands.split_first().ok_or_else(mismatch)?;
    if let Question::Read(member) = question {
        return read(evaluator, member, first, rest);
    }
    let subject = Subject::of(first)?;
    match (question, rest) {
        (Question::Count, []) => counts::count(evaluator, &subject).map(Value::from),
        (Question::Count, [modulus]) => counts::count_modulo(evaluator, &subject, modulus),
        (Question::Layers, []) => {
            counts::layers(evaluator, &subject).map(|sizes| Value::list(sizes.into_iter().map(Value::from)))
        }
        (Question::Runs, []) => runs::all(evaluator, subject),
        (Question::Sample, [size, seed]) => runs::sample(evaluator, &subject, size, seed),
        (Question::Replay, [moves]) => runs::replay(evaluator, &subject, moves.parts(), &mut |_| {}),
        (
            Question::Minimize { .. }
            | Question::Maximize { .. }
            | Question::Shortest { .. }
            | Question::BestChance { .. },
            [],
        ) => Ok(best::Best::pending(subject, question.clone())),
        (Question::Solve { exact }, []) => Ok(games::Solution::pending(subject, *exact)),
        (Question::Strategy, [player]) => games::Strategy::start(evaluator, subject, player.is_true()),
        _ if subject.model(evaluator).effects.rolls => odds::weighed(evaluator, &subject, question),
        _ => counts::weighed(evaluator, &subject, question),
    }
}

fn read(evaluator: &Evaluator, member: &Member, owner: &Value, rest: &[Value]) -> Outcome<Value> {
    if let Member::Chosen(name, sites) = member {
        let choices = owner.parts()[1].parts().iter().map(Value::parts);
        let mut named = choices.filter_map(|choice| {
            Some((&choice[1], &sites.iter().find(|(site, _)| choice[0].position() == Some(*site))?.1))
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
        run.read(evaluator, member)
    } else if let Some(runs) = owner.content::<runs::Runs>() {
        runs.read(evaluator, rest.first())
    } else if let Some(best) = owner.content::<best::Best>() {
        best.read(evaluator, member)
    } else if let Some(solution) = owner.content::<games::Solution>() {
        solution.read(evaluator, member)
    } else {
        owner.content::<games::Strategy>().ok_or_else(mismatch)?.read(evaluator, member)
    }
}

pub fn probe_body(model: &Model, task: Task) -> Option<&Body> {
    match task {
        Task::Goal => model.goal.as_ref(),
        Task::Estimate => model.estimate.as_ref().map(|estimate| &estimate.bound),
        Task::Judge => model.game.as_ref().map(|game| &game.judge),
        Task::Step(_) | Task::Moves => None,
    }
}

/// Computes a cell's value the first time that it is needed.
fn cached<T>(cell: &std::cell::OnceCell<T>, compute: impl FnOnce() -> Outcome<T>) -> Outcome<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}
