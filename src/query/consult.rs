//! Sets the engine to work on a model instance, and makes its failures into messages.

use super::expand::{Expander, Failure};
use super::history::History;
use super::large::Mode;
use super::policy::{Hosted, Kernels};
use super::reasons::Reasons;
use super::refusals::Wording;
use super::space::Needs;
use super::{Context, Subject, cached};
use crate::base::diagnostic::{Fault, Outcome, fault, internal};
use crate::base::limits;
use crate::base::profile::Spot;
use crate::base::watch::{Phase, Watch};
use crate::contract::{Attempt, Halt, Refusal, Task, Unobserved};
use crate::engine::{Engine, Finding, Graph, Quotient, Sorted, Symmetry};
use crate::kernel;
use crate::layout::KeyFormat;
use std::sync::Arc;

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
    mut work: impl FnMut(&Inquiry) -> Attempt<T>,
) -> Outcome<T> {
    let model = subject.model(context.evaluator);
    let needs = Needs { lanes: needs.lanes && !context.is_in_layers(), ..needs };
    let may_merge = needs.symmetry && !model.symmetries.is_empty();
    if may_merge
        && needs.key_format(&subject.instance, model).lanes().is_none()
        && let Some(symmetry) = checked_symmetry(Context { mode: Mode::Plain, ..context }, subject)?
        && let Some(answer) = inquire(context, subject, needs, Some(symmetry), &mut work)?
    {
        return Ok(answer);
    }
    inquire(context, subject, needs, None, &mut work)?.ok_or_else(|| internal("a question has no answer"))
}

fn checked_symmetry(context: Context, subject: &Subject) -> Outcome<Option<Arc<Symmetry>>> {
    let check = || {
        let evaluator = context.evaluator;
        let effects = subject.model(evaluator).effects;
        let needs = Needs { scores: effects.scores, chances: effects.rolls, ..Needs::default() };
        let wording = Wording { evaluator, subject, has_markers: effects.rolls };
        let warning = match consult(context, subject, needs, |inquiry| inquiry.engine.find_symmetry())? {
            Finding::Confirmed(symmetry) => return Ok(Some(Arc::new(symmetry))),
            Finding::Untested => return Ok(None),
            Finding::TooManyImages => {
                fault(format!("this `symmetry` is not used, as a state has over {} images", limits::IMAGES))
                    .at(subject.model(evaluator).symmetries[0].expr.span)
                    .help("for things that are interchangeable, write one image that sorts them")
            }
            Finding::Doubtful([state, image]) => wording.about_images(
                "this `symmetry` is not used, as these two states' moves don't pair off",
                [&state, &image],
            ),
        };
        if context.is_news(subject.instance.model, "symmetry")? {
            context.warn(&warning);
        }
        Ok(None)
    };
    cached(&subject.instance.hosted::<Hosted>().symmetry, check).cloned()
}

/// With a symmetry, gives `None` for any mistake of the model's, which only its real states can show.
/// In layers that would be too long a job, so there the mistake is shown in the state that stands for them.
fn inquire<T>(
    context: Context,
    subject: &Subject,
    needs: Needs,
    symmetry: Option<Arc<Symmetry>>,
    work: &mut dyn FnMut(&Inquiry) -> Attempt<T>,
) -> Outcome<Option<T>> {
    let Context { evaluator, runtime, .. } = context;
    let _exploring = runtime.watch.enter(Phase::Exploring);
    let instance = &*subject.instance;
    let format = &needs.key_format(instance, subject.model(evaluator));
    let space = &needs.space(&evaluator.program, instance, format);
    let expander =
        &Expander::new(Kernels { context, subject: kernel::Subject { instance, format, wants: space.wants } });
    let history = &History::new(context, subject, format.field_width(), needs);
    let reasons = Reasons { context, subject, history, field_width: format.field_width() };
    let means = context.means();
    let wording = Wording { evaluator, subject, has_markers: needs.chances };

    let with_cause = |halt: Halt| match (halt, expander.failure.take()) {
        (Halt::Failed(error), _) if runtime.watch.stopped() => history.standing.add_to(reasons.with_growth(error)),
        (Halt::Failed(error), Some(failure))
            if failure.task != Task::Images && history.pass().states < TRACED_STATES =>
        {
            with_run(error, &failure, &Engine::new(space, expander, &Unobserved, means), &wording)
        }
        (halt, _) => wording.of(halt),
    };
    let quotient = symmetry.map(|symmetry| Quotient::new(expander, symmetry, format.width()));
    let engine = quotient.iter().fold(Engine::new(space, expander, history, means), Engine::merging);
    let engine = if let Mode::Layers(depot) = context.mode { engine.in_layers(depot) } else { engine };
    let inquiry = Inquiry { engine, format, is_sweep: space.plan.is_some(), watch: &runtime.watch, expander, reasons };
    let spot = Spot::of(subject.model(evaluator).span);
    let result = match (runtime.watch.profile.visit(spot, || work(&inquiry)), &quotient) {
        (Err(halt), Some(quotient)) if !runtime.watch.stopped() => match quotient.refusal.take() {
            Some(refusal) => Err(wording.of(refusal.into())),
            None if context.is_in_layers() => Err(wording.of(halt)),
            None => Ok(None),
        },
        (result, _) => result.map(Some).map_err(with_cause),
    };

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
