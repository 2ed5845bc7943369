//! Sets the engine to work on a model instance, and makes its failures into messages.

pub mod history;
pub mod monitor;
pub mod reasons;
pub mod status;

use super::large::Mode;
use super::learning::{Learner, interruption};
use super::plan::{Ask, Facts};
use super::promises::symmetries::Symmetries;
use super::promises::tallies::check_tops;
use super::runs::refusals::Wording;
use super::space::Needs;
use super::tiering::Kernels;
use super::tiering::expand::{Expander, Failure};
use super::{Context, Subject};
use crate::base::diagnostic::{Fault, Outcome, internal, limit};
use crate::base::profile::Spot;
use crate::base::usage::Technique;
use crate::base::watch::{Phase, Watch};
use crate::contract::{Attempt, Halt, Method, Observer, Refusal, Task, Unobserved};
use crate::engine::{Engine, Flaw, Graph, Quotient, Sorted, Symmetry};
use crate::kernel;
use crate::layout::KeyFormat;
use history::History;
use reasons::Reasons;
use std::cell::Cell;
use std::sync::Arc;

/// Finding the run behind an error stores the edges up to it, which is not worth it beyond this.
const TRACED_STATES: u64 = 20_000_000;

/// One question at work.
pub struct Inquiry<'a> {
    pub engine: Engine<'a>,
    /// The one whose keys the engine has.
    pub subject: &'a Subject,
    pub format: &'a KeyFormat,
    pub is_sweep: bool,
    pub watch: &'a Watch,
    expander: &'a Expander<'a>,
    learner: &'a Learner<'a>,
    reasons: Reasons<'a>,
}

impl Inquiry<'_> {
    /// The part of a graph that leads to the goal. A cycle there is refused, as it makes endless runs.
    pub fn in_levels(&self, graph: &Graph) -> Attempt<Sorted> {
        Ok(graph.in_levels(self.watch)?.map_err(Refusal::EndlessRuns)?)
    }

    /// Warns that no run meets the goal, and says where the last one ended.
    pub fn note_no_runs(&self) -> Outcome<()> {
        self.learner.check()?;
        if self.learner.is_guessing() && self.reasons.would_show_a_state() {
            return Err(interruption());
        }
        self.reasons.warn_of_no_runs(self.expander.last_transition.get())
    }
}

/// Has the engine do `work`, by the method whose turn it is.
pub fn consult<T>(
    context: Context,
    subject: &Subject,
    needs: Needs,
    work: impl FnMut(&Inquiry) -> Attempt<T>,
) -> Outcome<T> {
    try_consulting(context, subject, needs, work)?.ok_or_else(|| internal("the last method of a plan gave up"))
}

/// The same for a question that has no facts of its own, and always stays in memory.
pub fn plan_and_consult<T>(
    context: Context,
    subject: &Subject,
    (ask, needs): (Ask, Needs),
    work: impl FnMut(&Inquiry) -> Attempt<T>,
) -> Outcome<T> {
    context.planned(ask, Facts::of(context, subject), |context| consult(context, subject, needs, work))
}

/// As [`consult`], if it is the turn of `method`. Gives `None` if it isn't, or if that gives way to the next.
pub fn try_method<T>(
    context: Context,
    subject: &Subject,
    (method, needs): (Method, Needs),
    work: impl FnMut(&Inquiry) -> Attempt<T>,
) -> Outcome<Option<T>> {
    if context.method() == Some(method) { try_consulting(context, subject, needs, work) } else { Ok(None) }
}

fn try_consulting<T>(
    context: Context,
    subject: &Subject,
    needs: Needs,
    mut work: impl FnMut(&Inquiry) -> Attempt<T>,
) -> Outcome<Option<T>> {
    let mut answer = None;
    let mut work = |inquiry: &Inquiry| {
        let found = work(inquiry)?;
        // A rival may have passed over a state that didn't fit.
        inquiry.learner.check()?;
        answer = Some(found);
        Ok(())
    };
    let needs = Needs { lanes: needs.lanes || context.method() == Some(Method::Lanes), ..needs };
    if !with_symmetry(context, subject, needs, &mut work)? {
        inquire(context, subject, needs, None, &mut work)?;
    }
    Ok(answer)
}

/// Gives `false` if no symmetry can be used, and for any mistake of the model's, which only its real states can show.
/// In layers it would be too long a job to begin again, so there either is an error.
fn with_symmetry(context: Context, subject: &Subject, needs: Needs, work: Work) -> Outcome<bool> {
    let Some(execution) =
        context.execution.filter(|execution| context.method().is_some_and(|method| execution.plan.merges(method)))
    else {
        return Ok(false);
    };
    let effects = subject.model(context.evaluator).effects;
    let whole_edges = Needs { scores: effects.scores, chances: effects.rolls, ..Needs::PLAIN };
    let symmetries = Symmetries { context, subject };
    let learn = || consult(context.aside(), subject, whole_edges, |inquiry| inquiry.engine.find_symmetry());
    let Some(symmetry) = symmetries.usable(learn)? else { return Ok(false) };
    let flaw = Cell::new(None);
    let place = execution.place();
    let error = match inquire(context, subject, needs, Some(Merging { symmetry, flaw: &flaw }), work) {
        Err(error) if !context.runtime.watch.stopped() && !context.is_in_layers() && !context.mode.is_outgrown() => {
            error
        }
        result => return result.map(|()| true),
    };
    let mut reason = "only the real states can show a mistake";
    if let Some((flaw, time)) = flaw.take() {
        if consult(context.aside(), subject, needs, |inquiry| inquiry.engine.is_refuted_by(&flaw, time))? {
            return Err(symmetries.refuted(&flaw));
        }
        symmetries.give_up(error)?;
        reason = "it can't be proved";
    }
    execution.begin_again(place, "merging by symmetry", reason);
    Ok(false)
}

type Work<'w> = &'w mut dyn FnMut(&Inquiry) -> Attempt<()>;

/// A symmetry to be used, with room for why its proof failed, and after how many layers.
#[derive(Clone)]
struct Merging<'a> {
    symmetry: Arc<Symmetry>,
    flaw: &'a Cell<Option<(Flaw, usize)>>,
}

fn inquire(context: Context, subject: &Subject, needs: Needs, merging: Option<Merging>, work: Work) -> Outcome<()> {
    let _exploring = context.runtime.watch.enter(Phase::Exploring);
    let learner = &Learner::new(context, subject, needs)?;
    let place = context.execution.map(|execution| (execution, execution.place()));
    loop {
        let result = attempt(context, (subject, learner), needs, merging.clone(), work);
        if !learner.begins_again(result.is_err()) {
            check_tops(context, &subject.instance, needs.stakes)?;
            return result;
        }
        merging.as_ref().inspect(|merging| merging.flaw.set(None));
        let (what, reason) = learner.move_on()?;
        place.inspect(|(execution, place)| execution.begin_again(*place, what, reason));
    }
}

/// Does the work in the layout that the learner has for it.
fn attempt(
    context: Context,
    (declared, learner): (&Subject, &Learner),
    needs: Needs,
    merging: Option<Merging>,
    work: Work,
) -> Outcome<()> {
    let Context { evaluator, runtime, .. } = context;
    let subject = &learner.begin();
    let instance = &*subject.instance;
    let format = &needs.key_format(evaluator, instance)?;
    runtime.usage.add(Technique::CappedCounter, format.capped.contains(&true).into());
    let methods = context.execution.map(|execution| execution.methods(context.is_in_layers())).unwrap_or_default();
    let space = &needs.space(&evaluator.program, instance, format, methods);
    let expander =
        &Expander::new(Kernels { context, subject: kernel::Subject { instance, format, wants: space.wants } });
    let history = &History::new(context, declared, format.field_width(), needs).heard_by(learner, expander);
    let reasons = Reasons { context, subject, history, field_width: format.field_width() };
    let means = context.means();
    let wording = Wording { evaluator, subject, has_markers: needs.chances };

    let with_cause = |halt: Halt| match (halt, expander.failure.take()) {
        (Halt::Failed(error), _) if runtime.watch.stopped() => history.status.add_to(reasons.with_growth(error)),
        (Halt::Failed(error), _) if learner.begins_again(true) => error,
        (Halt::Failed(error), Some(failure))
            if merging.is_none() && failure.task != Task::Images && history.pass().states < TRACED_STATES =>
        {
            with_run(error, &failure, &Engine::new(space, expander, &Unobserved, means), &wording)
        }
        // It unwinds the rest of the plan, as far as the job that begins again in layers.
        (Halt::Abandoned(reason), _) if context.mode.is_outgrown() => {
            limit(format!("work in memory was given up, as {reason}"))
        }
        (halt, _) => wording.of(halt),
    };
    let on_flaw = |flaw: Flaw| {
        runtime.usage.note(Technique::FlawedSymmetry);
        let error = Symmetries { context, subject }.unproved(&flaw);
        let time = history.pass().layers.saturating_sub(1) as usize;
        merging.as_ref().inspect(|merging| merging.flaw.set(Some((flaw, time))));
        error
    };
    let quotient =
        merging.as_ref().map(|merging| Quotient::new(expander, merging.symmetry.clone(), format.width(), &on_flaw));
    let engine = quotient.iter().fold(Engine::new(space, expander, history, means), Engine::merging);
    let engine = if let Mode::Layers(depot) = context.mode { engine.in_layers(depot) } else { engine };
    let inquiry = Inquiry {
        engine,
        subject,
        format,
        is_sweep: space.schedule.is_some(),
        watch: &runtime.watch,
        expander,
        learner,
        reasons,
    };
    let spot = Spot::of(subject.model(evaluator).span);
    let result = match (runtime.watch.profile.visit(spot, || work(&inquiry)), context.method()) {
        (Err(Halt::Abandoned(reason)), Some(method)) if !context.mode.is_outgrown() => {
            history.abandoned(method, reason);
            Ok(())
        }
        (result, _) => {
            let result = result.map_err(with_cause);
            history.tell_statistics(merging.is_some(), result.is_ok());
            result
        }
    };

    if let Some(failure) = runtime.workers.take_failure() {
        runtime.monitor.complain(format!("no more threads could be started ({failure}), so one does all the work"));
    }
    if result.is_err() {
        instance.tally_passed.store(false, std::sync::atomic::Ordering::Relaxed);
    }
    result
}

fn with_run(error: Fault, failure: &Failure, engine: &Engine, wording: &Wording) -> Fault {
    match engine.trace(failure.task, &failure.key) {
        Ok(Some(path)) if path.is_empty() => error.note("that is the start state"),
        Ok(Some(path)) => error.note(format!("the run that got there: {}", wording.moves(&path, 0))),
        _ => error,
    }
}
