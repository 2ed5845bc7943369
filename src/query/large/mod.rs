//! Questions that may outgrow one process's memory, or outlast its run.
//!
//! With a disk or several processes, a question is first tried in memory, as without. If it grows too large or too long
//! for that, it begins again in layers, where the same code gives the engine a [`Depot`].

mod glossary;
mod outfit;
mod recall;
mod trial;

pub use outfit::{Brief, Order, Outfit};
pub use recall::{Portable, recalled_global};
pub use trial::{Aptitude, Trial};

use super::{Context, Subject};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::system::release_free_memory;
use crate::base::watch::DiskUse;
use crate::contract::Plan;
use crate::crew::Crew;
use crate::disk::{Checkpoint, Digest, Folder};
use crate::engine::{Depot, Errand};
use crate::ir::Id;
use crate::value::Value;
use glossary::Names;
use std::sync::Arc;

/// How the question in hand is being worked on.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Plain,
    Trial(&'a Trial),
    Layers(&'a Depot<'a>),
}

/// A question about some model. Its name and operands are part of the checkpoint format.
pub struct Job<'a> {
    pub name: &'static str,
    pub operands: &'a [Value],
    pub aptitude: Aptitude,
}

type Work<'w, T> = &'w mut dyn FnMut(Context) -> Outcome<T>;

/// Answers from the folder, in memory or in layers, as need be. `work` must do the same in every process.
pub(super) fn tackle<T: Portable>(context: Context, subject: &Subject, mut job: Job, work: Work<T>) -> Outcome<T> {
    let watch = &context.runtime.watch;
    let instance = &subject.instance;
    let outfit = context.services.outfit.get();
    if !matches!(context.mode, Mode::Plain)
        || instance.is_restarted
        || context.evaluator.fuel.is_speculating()
        || outfit.is_some_and(|outfit| outfit.is_busy.get())
    {
        return work(context);
    }
    // A checkpoint must be able to say which step it is at, and what its keys name.
    if outfit.is_some() && (Plan::length(&instance.plan) == u128::MAX || instance.layout.interner.share().is_none()) {
        job.aptitude = Aptitude::MemoryOnly;
    }
    let outer = watch.set_disk_use(match (job.aptitude, outfit.is_some_and(|outfit| outfit.folder.is_some())) {
        (Aptitude::MemoryOnly, false) => DiskUse::Nothing,
        (Aptitude::MemoryOnly, true) => DiskUse::CannotHelp,
        (_, false) => DiskUse::WouldHelp,
        (_, true) => DiskUse::Helps,
    });
    let result = match outfit.and_then(|outfit| Undertaking::of(context, subject, outfit, &job)) {
        Some(undertaking) => undertaking.carry_out(work),
        None => work(context),
    };
    watch.set_disk_use(outer);
    result
}

/// A job with the means to spill, spread or save it.
struct Undertaking<'a> {
    context: Context<'a>,
    subject: &'a Subject,
    outfit: &'a Outfit,
    job: &'a Job<'a>,
    /// The model's arguments and the job's operands.
    parcel: Vec<u8>,
    key: Digest,
}

impl<'a> Undertaking<'a> {
    /// Gives `None` if an argument has no bytes.
    fn of(context: Context<'a>, subject: &'a Subject, outfit: &'a Outfit, job: &'a Job<'a>) -> Option<Undertaking<'a>> {
        let model = subject.model(context.evaluator);
        let arguments = &subject.instance.constants[..model.formals.len()];
        let parcel = Value::tuple([arguments, job.operands].map(|values| Value::list(values.to_vec()))).to_bytes()?;
        let place = subject.instance.model.place().to_string();
        let texts = [outfit.parameters.as_str(), job.name, &model.name, &place];
        let key = Digest::of(texts.iter().map(|text| text.as_bytes()).chain([&parcel[..]]));
        Some(Undertaking { context, subject, outfit, job, parcel, key })
    }

    fn question(&self) -> String {
        format!("{} of {}", self.job.name, self.subject.model(self.context.evaluator).name)
    }

    fn carry_out<T: Portable>(&self, work: Work<T>) -> Outcome<T> {
        let folder = self.outfit.folder.as_deref();
        let least_time = self.context.tuning().worth_remembering;
        let answer = recall::recalled(self.context, folder, &self.key, least_time, || {
            if self.job.aptitude == Aptitude::MemoryOnly || folder.is_some_and(|folder| !folder.claim()) {
                return work(self.context);
            }
            self.outfit.is_busy.set(true);
            let lingering = self.context.runtime.watch.linger();
            let result = self.try_in_memory(work).transpose().unwrap_or_else(|| self.in_layers(work));
            drop(lingering);
            // The reserve may have been reached only as the work ended.
            if result.is_ok() && self.context.runtime.watch.is_crowded() {
                self.context.runtime.watch.recover();
            }
            self.outfit.is_busy.set(false);
            if let Some(folder) = folder {
                folder.release();
            }
            result
        })?;
        if let Some(folder) = folder
            && folder.has_answer(&self.key)
        {
            folder.discard(&self.key)?;
        }
        Ok(answer)
    }

    /// Gives `None` if the question is to be done in layers.
    fn try_in_memory<T>(&self, work: Work<T>) -> Outcome<Option<T>> {
        let watch = &self.context.runtime.watch;
        if self.outfit.folder.as_ref().is_some_and(|folder| folder.has_checkpoint(&self.key)) {
            return Ok(None);
        }
        let is_sweep = self.subject.model(self.context.evaluator).is_sweep();
        let trial = Trial::new(self.job.aptitude, is_sweep, self.outfit, self.context.tuning());
        match work(Context { mode: Mode::Trial(&trial), ..self.context }) {
            Err(_) if watch.is_crowded() => {
                watch.recover();
                self.note_beginning().map(|()| None)
            }
            Err(error) if watch.stopped() && trial.is_worth_saving() => Err(match self.note_beginning() {
                Ok(()) => error.note("it was still being tried in memory; the same command begins it with checkpoints"),
                Err(_) => error,
            }),
            result => result.map(Some),
        }
    }

    /// A checkpoint with nothing in it tells the next run not to try memory.
    fn note_beginning(&self) -> Outcome<()> {
        let empty = Checkpoint::<()> { question: self.question(), files: Vec::new(), stage: None };
        self.outfit.folder.as_ref().map_or(Ok(()), |folder| folder.commit(&self.key, &empty, &[]))
    }

    fn in_layers<T>(&self, work: Work<T>) -> Outcome<T> {
        let Undertaking { context, subject, outfit, .. } = *self;
        if let Some(team) = &outfit.team
            && !team.order(&outfit.order(subject.instance.model, self.job.name, &self.parcel)?)
        {
            return Err(internal("the other processes are still at an earlier question"));
        }
        let crew = Crew::new(outfit.team.clone());
        in_depot(context, subject, &crew, outfit.folder.as_ref(), (self.key.clone(), self.question()), work)
    }
}

/// This process's part in a question in layers, up to where all agree on how it has ended.
pub(super) fn in_depot<T>(
    context: Context,
    subject: &Subject,
    crew: &Crew,
    folder: Option<&Arc<Folder>>,
    (key, question): (Digest, String),
    work: Work<T>,
) -> Outcome<T> {
    let budget = &context.runtime.watch.budget;
    release_free_memory();
    let room = budget.limit().saturating_sub(budget.measure());
    let names = Names::of(&subject.instance);
    let fields = subject.model(context.evaluator).fields.iter().map(|field| field.name.as_str());
    let errand = Errand { key, question, fields: subject.instance.layout.outline(fields) };
    let depot = Depot::new(crew, folder, &names, errand, room, &context.tuning());
    crew.conclude(work(Context { mode: Mode::Layers(&depot), ..context })).map_err(|error| match folder {
        Some(folder) if depot.is_saved.get() => error
            .note(format!("the work so far is saved in {}, and the same command resumes it", folder.path().display())),
        _ => error,
    })
}
