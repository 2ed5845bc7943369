//! Questions that may outgrow one process's memory, or outlast its run.
//!
//! With a disk or several processes, a question is first tried in memory, as without. If it grows too large or too long
//! for that, it begins again in layers, where the same code gives the engine a [`Depot`].

mod archive;
mod dependencies;
mod fingerprints;
mod glossary;
mod job;
mod recall;
mod resources;
mod sweeps;
mod trial;

pub use archive::Archive;
pub use dependencies::Dependencies;
pub use fingerprints::Fingerprints;
pub(super) use job::in_depot;
pub use recall::{Portable, asked_value, needed_value};
pub use resources::{Order, Resources, ScopeSnapshot};
pub use trial::Trial;

use super::plan::{Ask, Facts, Spilling};
use super::{Context, Subject};
use crate::base::diagnostic::Outcome;
use crate::base::watch::DiskUse;
use crate::contract::Schedule;
use crate::engine::Depot;
use crate::value::Value;
use job::LargeJob;

/// How the question in hand is being worked on.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Plain,
    Trial(&'a Trial),
    Layers(&'a Depot<'a>),
}

impl Mode<'_> {
    /// Whether work in memory has been abandoned, so that no other way of doing it there should be tried.
    pub fn is_outgrown(self) -> bool {
        matches!(self, Mode::Trial(trial) if trial.is_over())
    }
}

/// A question about some model. Its name and operands are part of the checkpoint format.
pub struct JobSpec<'a> {
    pub name: &'static str,
    pub operands: &'a [Value],
}

impl JobSpec<'_> {
    /// The bytes of the model's arguments and the job's operands, if they all have any.
    fn parcel(&self, context: Context, subject: &Subject) -> Option<Vec<u8>> {
        let arguments = &subject.instance.constants[..subject.model(context.evaluator).formals.len()];
        Value::tuple([arguments, self.operands].map(|values| Value::list(values.to_vec()))).to_bytes()
    }
}

type Work<'w, T> = &'w mut dyn FnMut(Context) -> Outcome<T>;

/// Plans a question, and answers it from the folder, in memory or in layers, as need be. `work` must do the same in
/// every process.
pub(super) fn run_job<T: Portable>(
    context: Context,
    subject: &Subject,
    (ask, facts): (Ask, Facts),
    job: JobSpec,
    work: Work<T>,
) -> Outcome<T> {
    context.planned(ask, facts, |context| run_planned(context, subject, job, work))
}

fn run_planned<T: Portable>(context: Context, subject: &Subject, job: JobSpec, work: Work<T>) -> Outcome<T> {
    let watch = &context.runtime.watch;
    let instance = &subject.instance;
    let resources = context.services.resources.get();
    if !matches!(context.mode, Mode::Plain)
        || instance.is_restarted
        || context.evaluator.fuel.is_speculating()
        || resources.is_some_and(|resources| resources.is_busy.get())
    {
        return work(context);
    }
    // A derived sweep is stored with its marks.
    let has_bytes = || subject.model(context.evaluator).rules.is_none() || instance.marks.share().is_some();
    let parcel = resources.filter(|_| has_bytes()).and_then(|_| job.parcel(context, subject));
    let mut spilling = context.execution.map_or(Spilling::Never, |execution| execution.plan.spilling());
    // A checkpoint must be able to say what it is for, which step it is at, and what its keys name.
    if resources.is_some()
        && (parcel.is_none()
            || Schedule::length(&instance.schedule) == u128::MAX
            || instance.layout.interner.share().is_none())
    {
        spilling = Spilling::Never;
    }
    let outer = watch.set_disk_use(match (spilling, resources.is_some_and(|resources| resources.folder().is_some())) {
        (Spilling::Never, false) => DiskUse::Nothing,
        (Spilling::Never, true) => DiskUse::CannotHelp,
        (_, false) => DiskUse::WouldHelp,
        (_, true) => DiskUse::Helps,
    });
    let result = match resources.zip(parcel) {
        Some((resources, parcel)) => {
            LargeJob::new(context, subject, resources, (&job, spilling), parcel).and_then(|job| job.carry_out(work))
        }
        None => work(context),
    };
    watch.set_disk_use(outer);
    result
}
