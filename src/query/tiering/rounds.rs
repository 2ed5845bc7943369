//! Gives the rounds of a comprehension to all threads, each with an evaluator of its own.
//!
//! Each round is a speculation. So one that warns, or has a question large enough to use the threads itself, stops
//! there, and is left to the session's evaluator.

use crate::base::usage::Technique;
use crate::eval::{Evaluator, Rounds, Snapshot, Timings};
use crate::ir::{GlobalId, Reach, Role};
use crate::query::Context;
use crate::value::Value;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The rounds that are left must take this many times as long as those that were timed.
const TRIALS_LEFT: u32 = 4;

pub fn is_worth_sharing(timings: &Timings) -> bool {
    timings.rounds_left >= u64::from(TRIALS_LEFT * timings.rounds) && 2 * timings.time_in_questions >= timings.time
}

/// The rounds' inputs, the parameters, and the known values that the rounds may read. A thread works out any other.
fn snapshot(evaluator: &Evaluator, rounds: &Rounds) -> Option<Snapshot> {
    let program = &evaluator.program;
    let mut read = Reach::of_code(program, vec![rounds.whole]).globals;
    program.models.iter().for_each(|model| read.append(&mut Reach::of(program, model).globals));
    // A value without bytes can be worked out again, but a parameter that has been set can't.
    let is_parameter = |id: GlobalId| program.globals[id].role == Role::Parameter;
    read.extend(program.globals.entries().map(|(id, _)| id).filter(|&id| is_parameter(id)));
    let lists = [&rounds.locals[..], rounds.constants, rounds.items].map(|values| Value::list(values.to_vec()));
    evaluator.snapshot(read, is_parameter, &Value::tuple(lists))
}

pub fn share(context: Context, rounds: &Rounds) -> Option<Vec<Option<Value>>> {
    let Context { evaluator, runtime, .. } = context;
    let site = evaluator.program.plain_code().iter().position(|&code| std::ptr::eq(code, rounds.whole))?;
    let origin = evaluator.program.origin.clone()?;
    let snapshot = snapshot(evaluator, rounds)?;
    let threads = runtime.workers.threads();
    let tuning = context.tuning();
    let for_a_thread = snapshot.copy_bytes() + runtime.watch.budget.peak() as usize;
    if !runtime.watch.budget.has_room(for_a_thread.saturating_mul(2 * threads)) {
        return None;
    }

    let next = AtomicUsize::new(0);
    let count = rounds.items.len();
    let watch = &*runtime.watch;
    let new_evaluator = runtime.new_evaluator;
    let mut shares: Vec<Vec<(usize, Vec<u8>)>> = vec![Vec::new(); threads];
    runtime.workers.each(usize::MAX, &mut shares, |_, results| {
        let Some(program) = origin() else { return };
        let own = new_evaluator(program, watch.beside(), tuning);
        let whole = own.program.plain_code()[site];
        let inputs = own.restore(&snapshot);
        let inputs = inputs.parts();
        let [locals, constants, items] = [0, 1, 2].map(|place| inputs[place].as_list());
        while let place = next.fetch_add(1, Relaxed)
            && place < count
        {
            let work = || own.fold_round(whole, locals, constants, items[place].clone());
            match own.fuel.speculate(tuning.shared_round_fuel, work).result.and_then(|result| result.ok()?.to_bytes()) {
                Some(bytes) => results.push((place, bytes)),
                // The later rounds are most likely no better.
                None => next.store(count, Relaxed),
            }
        }
    });
    let mut results = vec![None; count];
    for (place, bytes) in shares.into_iter().flatten() {
        runtime.usage.note(Technique::SharedRounds);
        results[place] = Some(Value::from_bytes(&bytes));
    }
    Some(results)
}
