//! The sweeps that are derived from rules, kept beside the work that rests on them, as a later release may derive others.

use super::JobSpec;
use super::archive::Entry;
use crate::base::diagnostic::Outcome;
use crate::query::{Context, Subject};

fn entry_of(context: Context, subject: &Subject) -> Outcome<Option<Entry>> {
    let job = JobSpec { name: "sweep", operands: &[] };
    let archive = context.services.resources.get().and_then(|resources| resources.archive.as_ref());
    let entry =
        |(archive, parcel): (&super::Archive, Vec<u8>)| archive.question(context, &subject.instance, job.name, &parcel);
    archive.zip(job.parcel(context, subject)).map(entry).transpose()
}

impl Subject {
    /// What the engine is to work on: for a model of rules, its sweep.
    pub(in crate::query) fn for_engine(self, context: Context) -> Outcome<Subject> {
        self.derived(context, |subject| kept_sweep(context, subject))
    }
}

fn kept_sweep(context: Context, subject: &Subject) -> Outcome<Option<Vec<u8>>> {
    match entry_of(context, subject)?.map(|entry| entry.folder.recall(&entry.key)).transpose() {
        Ok(kept) => Ok(kept.flatten().map(|(_, bytes)| bytes)),
        Err(error) => {
            context.runtime.monitor.complain(format!("{}, so that sweep is derived again", error.message));
            Ok(None)
        }
    }
}

pub(super) fn keep_sweep(context: Context, subject: &Subject, bytes: &[u8]) -> Outcome<()> {
    let Some(entry) = entry_of(context, subject)?.filter(|entry| !entry.folder.has_answer(&entry.key)) else {
        return Ok(());
    };
    entry.list()?;
    entry.folder.remember(&entry.key, &[], bytes, true)
}
