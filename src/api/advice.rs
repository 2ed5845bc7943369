//! The report on a run that was stopped: what it was doing, and what might help with that.

use crate::base::diagnostic::Fault;
use crate::base::watch::{Cause, DiskUse, Phase, Stop};
#[cfg(not(target_family = "wasm"))]
use crate::base::{diagnostic::limit, events::Progress};

const WHAT_SPILLS: &str = "these can, without dice: counts, scores, best runs, marginals and samples of a sweep; \
                           `layers` and `shortest` of a graph; the value of a game";

/// Adds to the error with which a stopped run has ended.
pub fn advised(mut error: Fault, stop: Stop) -> Fault {
    match (stop.cause, stop.disk) {
        (Cause::Memory(_), DiskUse::WouldHelp) => {
            error = error.note("with `--disk DIR`, this question puts what doesn't fit in files");
        }
        (Cause::Memory(_), DiskUse::CannotHelp) => {
            error = error.note("this work can't spill to disk").note(WHAT_SPILLS);
        }
        (_, DiskUse::CannotHelp) => {
            error =
                error.note("this work has no checkpoints: only the values and questions that it finished are saved");
        }
        _ => {}
    }
    let (activity, help) = match stop.phase {
        Phase::Checking => ("reading and checking the problem", None),
        Phase::ReadingInput => ("reading input", Some("a number in a list takes 16 bytes, and a string about 100")),
        Phase::Evaluating => (
            "computing a value, not exploring a model",
            Some("`memo fn` saves repeated calls, and `sum(x for ...)` needs no list"),
        ),
        Phase::Compiling => ("compiling", Some("`--engine reference` compiles nothing")),
        Phase::Exploring => return error,
        Phase::WorkingOnRules => (
            "working on a model's rules, by clause learning and trials of a sweep",
            Some("a rule that follows from the others, or a narrower domain, can spare much of the search"),
        ),
        Phase::SolvingOddsExactly => (
            "working out exact odds, with all the states found",
            Some("`exact = false` avoids fractions that grow very long"),
        ),
        Phase::SolvingOddsInFloats => (
            "working out the odds, with all the states found",
            Some("fewer states that can lead back to each other make this quicker"),
        ),
        Phase::SolvingOddsAgain => (
            "working out exact odds, as floats could not give nine digits of them",
            Some("rounding matters where large scores cancel, or where ways to play that go round a cycle tie"),
        ),
        Phase::Writing => ("writing a value out", Some("ask for a part of it, or for its `len`")),
    };
    error.help = help.filter(|_| stop.cause != Cause::Cancelled).map(str::to_owned);
    error.note(format!("it was {activity}"))
}

/// The report on a run that could not stop in time to give its own.
#[cfg(not(target_family = "wasm"))]
pub fn for_abandoned(stop: Stop, progress: Option<&Progress>) -> Fault {
    let mut error = limit(stop.cause.to_string());
    if let Some(Progress { model, step, steps, states, states_so_far, .. }) = progress {
        let extent = match steps {
            Some(steps) => format!("had taken {step} of its {steps} steps"),
            None => format!("had been searched to layer {step}"),
        };
        error = error
            .note(format!("`{model}` {extent}, with {states_so_far} states in all"))
            .note(format!("that layer had {states} states"));
    }
    if let Some(best) = progress.and_then(|progress| progress.best) {
        error = error.note(format!("the best value so far is {best}, which is not proved"));
    }
    advised(error, stop)
}
