//! Finds the choices behind one edge with native code, for a transition that has too many branches to try again.

use super::FIRST_ALLOWANCE;
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::{Edges, Keys, Task, Wants};
use crate::eval::{Instance, SoughtEdge, Transition};
use crate::kernel::{Job, Runner, Subject, Surroundings};
use crate::layout::KeyFormat;
use crate::query::Context;
use crate::value::Value;
use std::rc::Rc;

/// Its transition, and each choice's site and value. Gives `None` if native code can't tell.
pub fn choices_of(
    context: Context,
    instance: &Instance,
    sought: SoughtEdge,
) -> Outcome<Option<(Transition, Vec<Value>)>> {
    let evaluator = context.evaluator;
    let may_compile =
        context.runtime.tiering.choice.get() != EngineChoice::Reference && Technique::NativeWitness.is_on();
    if !may_compile || evaluator.fuel.is_speculating() {
        return Ok(None);
    }
    // The choices are marks of a copy, so that no question meets them.
    let domains = (0..instance.layout.domains.len()).map(|field| instance.layout.held(field).clone()).collect();
    let mut instance = evaluator.packed_as(instance, domains)?;
    instance.marks = Rc::default();
    instance.tally_passed = Default::default();
    let instance = &instance;
    let mut key = vec![0; instance.layout.width];
    evaluator.pack(instance, sought.state, &mut key)?;
    let wants = Wants { marks: true, chances: sought.has_markers, ..Wants::default() };
    let subject = Subject { instance, format: &KeyFormat::whole(&instance.layout), wants };
    let surroundings = Surroundings { marks_choices: true, ..context.surroundings(FIRST_ALLOWANCE) };
    let jobs: Vec<(Job, Transition)> = match sought.task {
        Task::Step(step) => vec![(Job::Step(step), Transition::Step(step))],
        _ => {
            let moves = 0..evaluator.program.models[instance.model].moves.len();
            moves.map(|number| (Job::Moves(number..number + 1), Transition::Move(number))).collect()
        }
    };
    let mut number = sought.number;
    let mut edges = Edges::default();
    for (job, transition) in jobs {
        let Ok(kernel) = context.runtime.compiler.kernel(surroundings, subject, &job)?.code else { break };
        let keys = Keys { words: &key, stride: key.len() };
        if !kernel.expand_with(evaluator, instance, &mut Runner::default(), keys, &mut edges) {
            break;
        }
        let Some(later) = number.checked_sub(edges.sources.len()) else {
            context.runtime.usage.note(Technique::NativeWitness);
            let own = edges.marks.iter().filter(|marking| marking.edge as usize == number);
            return Ok(Some((transition, own.map(|marking| instance.marks.value(marking.mark.place())).collect())));
        };
        number = later;
    }
    Ok(None)
}
