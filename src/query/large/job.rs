//! One question with the means to spill, spread or save it: whether it is worked on in memory or in layers, and when.
//!
//! Only work in layers can be saved, but a short cut in memory may be far quicker. So a run that is stopped in memory
//! notes how long it has tried. The next one first works in layers for that long, and tries memory again with any time
//! that is left. Runs of one length thus get on in layers, and a longer run loses no more than the earlier one took.

use super::archive::Entry;
use super::glossary::Names;
use super::recall::{Portable, Worth, recalled};
use super::resources::Resources;
use super::sweeps::keep_sweep;
use super::trial::{OUTGROWN, Trial};
use super::{JobSpec, Mode, Work};
use crate::base::diagnostic::{ErrorKind, Fault, Outcome, internal, limit};
use crate::base::sizes::saturating_usize;
use crate::base::system::{Instant, release_free_memory};
use crate::base::watch::{Cause, Stop};
use crate::contract::Methods;
use crate::crew::Crew;
use crate::disk::{Checkpoint, Folder};
use crate::engine::{CheckpointId, Depot, Saving};
use crate::query::derived::derivation;
use crate::query::plan::Spilling;
use crate::query::{Context, Runtime, Subject};
use crate::rules::Derivation;
use std::sync::Arc;
use std::time::Duration;

/// The least time between two notes of how long memory has been tried. They are for a run that is killed.
const LEAST_NOTING_INTERVAL: Duration = Duration::from_millis(250);
/// Where memory is short, one part in this many may be free and still not be handed back.
const KEPT_SHARE: u64 = 8;

pub(super) struct LargeJob<'a> {
    context: Context<'a>,
    subject: &'a Subject,
    resources: &'a Resources,
    job: &'a JobSpec<'a>,
    spilling: Spilling,
    /// The model's arguments and the job's operands.
    parcel: Vec<u8>,
    /// For a model of rules, the bytes of its sweep.
    sweep: Option<Vec<u8>>,
    /// If there is a folder.
    entry: Option<Entry>,
    started: Instant,
}

/// An earlier trial that was longer still counts.
fn note_trial(entry: &Entry, time: Duration) -> Outcome<()> {
    entry.list()?;
    entry.folder.note_trial(&entry.key, time.max(entry.folder.trial(&entry.key).unwrap_or_default()))
}

/// A checkpoint with nothing in it tells the next run not to try memory.
fn note_beginning(entry: &Entry) -> Outcome<()> {
    if entry.folder.has_checkpoint(&entry.key) {
        return Ok(());
    }
    entry.list()?;
    let question = entry.subject.clone();
    let origin = entry.origin.line.clone();
    entry.folder.commit(&entry.key, &Checkpoint::<()> { question, origin, files: Vec::new(), stage: None }, &[])
}

fn give_up_memory(entry: &Entry) -> Outcome<()> {
    note_beginning(entry)?;
    entry.folder.forget_trial(&entry.key)
}

impl<'a> LargeJob<'a> {
    pub fn new(
        context: Context<'a>,
        subject: &'a Subject,
        resources: &'a Resources,
        (job, spilling): (&'a JobSpec<'a>, Spilling),
        parcel: Vec<u8>,
    ) -> Outcome<LargeJob<'a>> {
        let sweep = derivation(&subject.instance).and_then(Derivation::to_bytes);
        // Keys and runs mean nothing in another sweep.
        let identity = [&parcel[..], sweep.as_deref().unwrap_or(&[])].concat();
        let entry =
            resources.archive.as_ref().map(|archive| archive.question(context, &subject.instance, job.name, &identity));
        Ok(LargeJob {
            context,
            subject,
            resources,
            job,
            spilling,
            parcel,
            sweep,
            entry: entry.transpose()?,
            started: Instant::now(),
        })
    }

    pub fn carry_out<T: Portable>(&self, work: Work<T>) -> Outcome<T> {
        let watch = &self.context.runtime.watch;
        let answer = recalled(self.context, self.entry.as_ref(), Worth::IfSlow, || {
            let folder = self.resources.folder();
            if self.spilling == Spilling::Never || folder.is_some_and(|folder| !folder.claim()) {
                return work(self.context);
            }
            self.resources.is_busy.set(true);
            let lingering = watch.linger();
            let result = self.by_any_means(work);
            drop(lingering);
            // The reserve may have been reached only as the work ended.
            if result.is_ok() && watch.is_crowded() {
                watch.recover();
            }
            self.resources.is_busy.set(false);
            folder.inspect(|folder| folder.release());
            result
        })?;
        if self.entry.as_ref().is_some_and(|entry| entry.folder.has_answer(&entry.key))
            && let Err(error) = self.keep_sweep()
        {
            self.context.runtime.monitor.complain(format!("a sweep could not be saved, as {}", error.message));
        }
        if let Some(Entry { folder, key, .. }) = &self.entry
            && (folder.has_answer(key) || !folder.has_stage(key))
            && folder.claim()
        {
            let discarded = folder.discard(key);
            folder.release();
            if let Err(error) = discarded {
                self.context.runtime.monitor.complain(format!("a checkpoint was not deleted, as {}", error.message));
            }
        }
        Ok(answer)
    }

    fn keep_sweep(&self) -> Outcome<()> {
        self.sweep.iter().try_for_each(|bytes| keep_sweep(self.context, self.subject, bytes))
    }

    fn by_any_means<T>(&self, work: Work<T>) -> Outcome<T> {
        let watch = &self.context.runtime.watch;
        if let Some(entry) = &self.entry {
            self.warn_of_other_checkpoints(entry);
            if let Some(tried) = entry.folder.trial(&entry.key) {
                note_beginning(entry)?;
                match self.in_layers(self.started.checked_add(tried), work) {
                    // Its turn is over, or it has met a limit or a state that a short cut may never meet.
                    Err(error) if error.kind != ErrorKind::Input && (watch.is_crowded() || !watch.stopped()) => {
                        self.recover();
                    }
                    result => return result,
                }
            } else if entry.folder.has_checkpoint(&entry.key) {
                return self.in_layers(None, work);
            }
        }
        self.try_in_memory(work).transpose().unwrap_or_else(|| self.in_layers(None, work))
    }

    /// Goes on from an attempt that was given up. If it filled the memory, the threads must not keep what it has freed.
    fn recover(&self) {
        let Runtime { watch, workers, .. } = self.context.runtime;
        if let Some(Stop { cause: Cause::Memory(allowed), .. }) = watch.stop() {
            workers.cap_free_memory(saturating_usize(allowed / KEPT_SHARE));
        }
        watch.recover();
    }

    /// An edit that was not meant to matter would otherwise begin a long job again without a word.
    fn warn_of_other_checkpoints(&self, Entry { folder, origin, key, subject }: &Entry) {
        if folder.has_stage(key) {
            return;
        }
        for (path, theirs) in folder.checkpoints_of(subject).into_iter().filter(|(_, theirs)| *theirs != origin.line) {
            let theirs = if theirs.is_empty() { "an earlier release" } else { &theirs };
            self.context.runtime.monitor.complain(format!(
                "{subject} starts from the beginning, as its checkpoint is for other code, parameters or arguments\n  \
                 = note: that came from {theirs}\n  \
                 = help: run that again to resume it, or free its room by deleting {}",
                path.display()
            ));
        }
    }

    /// Gives `None` if the question is to be done in layers.
    fn try_in_memory<T>(&self, work: Work<T>) -> Outcome<Option<T>> {
        let watch = &self.context.runtime.watch;
        let is_sweep = self.subject.model(self.context.evaluator).is_sweep();
        let trial = Trial::new(self.spilling, is_sweep, self.resources, self.context.tuning());
        let mut attempt = || work(Context { mode: Mode::Trial(&trial), ..self.context });
        let result = match &self.entry {
            Some(entry) => {
                let interval = Depot::interval(&entry.folder).max(LEAST_NOTING_INTERVAL);
                let entry = entry.clone();
                let started = self.started;
                watch.meanwhile(interval, Box::new(move || _ = note_trial(&entry, started.elapsed())), attempt)
            }
            None => attempt(),
        };
        match (result, &self.entry) {
            (Err(_), entry) if watch.is_crowded() || (trial.is_over() && !watch.stopped()) => {
                let reason = if trial.is_over() { OUTGROWN } else { "memory is full" };
                self.context
                    .execution
                    .inspect(|execution| execution.begin_again(Methods::default(), "work in memory", reason));
                self.recover();
                entry.iter().try_for_each(give_up_memory).map(|()| None)
            }
            (Err(error), Some(entry)) if watch.stopped() => Err(self.stopped_in_memory(error, entry, &trial)),
            (result, _) => result.map(Some),
        }
    }

    fn stopped_in_memory(&self, error: Fault, entry: &Entry, trial: &Trial) -> Fault {
        let error = error.note(match entry.folder.has_stage(&entry.key) {
            true => "its work in layers is saved, but not what it has since tried in memory",
            false => "it was being tried in memory, so none of that work is saved",
        });
        let noted =
            if trial.is_worth_saving() { give_up_memory(entry) } else { note_trial(entry, self.started.elapsed()) };
        match noted {
            Ok(()) => error.note("the same command now works on it in layers, with checkpoints"),
            Err(trouble) => error.note(format!("the same command begins it in memory again, as {}", trouble.message)),
        }
    }

    fn in_layers<T>(&self, turn_ends: Option<Instant>, work: Work<T>) -> Outcome<T> {
        let LargeJob { context, subject, resources, .. } = *self;
        self.keep_sweep()?;
        if let Some(team) = &resources.team
            && !team.order(&resources.order(subject.instance.model, self.job.name, &self.parcel, self.sweep.clone())?)
        {
            return Err(internal("the other processes are still at an earlier question"));
        }
        let checkpoint_id = self.entry.as_ref().map_or_else(CheckpointId::default, |entry| CheckpointId {
            key: entry.key.clone(),
            question: entry.subject.clone(),
            origin: entry.origin.line.clone(),
            turn_ends: turn_ends.map(|time| (time, limit("the question's turn in layers is over"))),
            ..CheckpointId::default()
        });
        in_depot(context, subject, &Crew::new(resources.team.clone()), resources.folder(), checkpoint_id, work)
    }
}

/// This process's part in a question in layers, up to where all agree on how it has ended.
pub(in crate::query) fn in_depot<T>(
    context: Context,
    subject: &Subject,
    crew: &Crew,
    folder: Option<&Arc<Folder>>,
    checkpoint_id: CheckpointId,
    work: Work<T>,
) -> Outcome<T> {
    let budget = &context.runtime.watch.budget;
    release_free_memory();
    let room = budget.limit().saturating_sub(budget.measure());
    let names = Names::of(&subject.instance);
    let fields = subject.model(context.evaluator).fields.iter().map(|field| field.name.as_str());
    let checkpoint_id = CheckpointId { fields: subject.instance.layout.outline(fields), ..checkpoint_id };
    let depot = Depot::new(crew, folder, &names, checkpoint_id, room, &context.tuning());
    let result = work(Context { mode: Mode::Layers(&depot), ..context });
    release_free_memory();
    crew.conclude(result).map_err(|error| match folder {
        Some(folder) if error.kind == ErrorKind::Limit => with_what_is_saved(error, &depot, folder),
        _ => error,
    })
}

fn with_what_is_saved(error: Fault, depot: &Depot, folder: &Folder) -> Fault {
    let place = folder.path().display();
    let saving = depot.saving.take();
    let error = error.note(match saving {
        Saving::Done if depot.has_advanced() => {
            format!("the work up to the step in hand is saved in {place}, and the same command resumes it")
        }
        Saving::Done => format!(
            "the earlier work is saved in {place}, but this run finished no step, so one like it gets no further"
        ),
        _ if folder.has_stage(&depot.checkpoint_id.key) => {
            format!("the work since the last checkpoint in {place} is not saved; the same command resumes from that")
        }
        _ => "none of this question's work is saved, so the same command begins it again".to_owned(),
    });
    match saving {
        Saving::Failed(reason) if reason != error.message => error.note(format!("saving failed, as {reason}")),
        _ => error,
    }
}
