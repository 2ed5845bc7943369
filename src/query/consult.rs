//! Sets the engine to work on a model instance, and makes its failures into messages.

use super::expand::{Expander, Failure};
use super::history::{History, Unobserved};
use super::policy::Kernels;
use super::reasons::Reasons;
use super::refusals::Wording;
use super::space::Needs;
use super::{Context, Subject};
use crate::base::diagnostic::{Fault, Outcome};
use crate::base::profile::Spot;
use crate::base::watch::{Phase, Watch};
use crate::contract::{Attempt, Halt, Refusal};
use crate::engine::{Engine, Graph, Sorted};
use crate::kernel;
use crate::layout::KeyFormat;

/// Finding the run behind an error stores the edges up to it, which is not worth it beyond this.
const TRACED_STATES: u64 = 20_000_000;

/// One question at work.
pub struct Inquiry<'a> {
    pub engine: Engine<'a>,
    pub format: &'a KeyFormat,
    pub is_sweep: bool,
    pub watch: &'a Watch,
    expander: &'a Expander<'a>,
    reasons: Reasons<'a>,
}

impl Inquiry<'_> {
    /// The part of a graph that leads to the goal. A cycle there is refused, as it makes endless runs.
    pub fn in_levels(&self, graph: &Graph) -> Attempt<Sorted> {
        Ok(graph.in_levels(self.watch)?.map_err(Refusal::EndlessRuns)?)
    }

    /// Warns that no run meets the goal, and says where the last one ended.
    pub fn note_no_runs(&self) -> Outcome<()> {
        self.reasons.warn_of_no_runs(self.expander.last_transition.get())
    }
}

pub fn consult<T>(
    context: Context,
    subject: &Subject,
    needs: Needs,
    work: impl FnOnce(&Inquiry) -> Attempt<T>,
) -> Outcome<T> {
    let Context { evaluator, runtime, .. } = context;
    let _exploring = runtime.watch.enter(Phase::Exploring);
    let instance = &*subject.instance;
    let format = &needs.key_format(instance, subject.model(evaluator));
    let space = &needs.space(&evaluator.program, instance, format);
    let expander =
        &Expander::new(Kernels { context, subject: kernel::Subject { instance, format, wants: space.wants } });
    let history = &History::new(context, subject, format.field_width());
    let reasons = Reasons { context, subject, history, field_width: format.field_width() };
    let means = context.means();
    let wording = Wording { evaluator, subject, has_markers: needs.chances };

    let with_cause = |halt: Halt| match (halt, expander.failure.take()) {
        (Halt::Failed(error), _) if runtime.watch.stopped() => reasons.with_growth(error),
        (Halt::Failed(error), Some(failure)) if history.pass().states < TRACED_STATES => {
            with_run(error, &failure, &Engine::new(space, expander, &Unobserved, means), &wording)
        }
        (halt, _) => wording.of(halt),
    };
    let engine = Engine::new(space, expander, history, means);
    let inquiry = Inquiry { engine, format, is_sweep: space.plan.is_some(), watch: &runtime.watch, expander, reasons };
    let spot = Spot::of(subject.model(evaluator).span);
    let result = runtime.watch.profile.visit(spot, || work(&inquiry)).map_err(with_cause);

    if let Some(failure) = runtime.workers.take_failure() {
        runtime.monitor.complain(format!("no more threads could be started ({failure}), so one does all the work"));
    }
    if instance.tally_passed.swap(false, std::sync::atomic::Ordering::Relaxed) && result.is_ok() {
        reasons.warn_of_passed_tally()?;
    }
    history.tell_statistics();
    result
}

fn with_run(error: Fault, failure: &Failure, engine: &Engine, wording: &Wording) -> Fault {
    match engine.trace(failure.task, &failure.key) {
        Ok(Some(path)) if path.is_empty() => error.note("that is the start state"),
        Ok(Some(path)) => error.note(format!("the run that got there: {}", wording.moves(&path, 0))),
        _ => error,
    }
}
