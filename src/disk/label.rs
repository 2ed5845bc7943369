//! Whose a folder is: the label that says which problem it is for, and the lock of the run that is using it.

use super::document::{self, Care, DRAFT, Digest, Flaw, hexadecimal};
use super::trouble::{flaw_in, trouble_in};
use crate::base::diagnostic::{Outcome, bad_input};
use serde::{Deserialize, Serialize};
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

const LABEL: &str = "trellis.folder";
const LOCK: &str = "trellis.lock";
const RANDOM_BYTES: usize = 12;

/// What a folder is for. It is used for nothing else.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub source: Digest,
    pub parameters: Digest,
}

#[derive(Serialize, Deserialize)]
struct Label {
    id: String,
    identity: Identity,
}

pub(super) fn random_name() -> io::Result<String> {
    let mut bytes = [0; RANDOM_BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hexadecimal(&bytes))
}

pub(super) fn lock(path: &Path) -> Outcome<File> {
    let opened = File::options().create(true).append(true).open(path.join(LOCK));
    let file = opened.map_err(|error| trouble_in(path, &error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(bad_input(format!("another run is using {}", path.display())).help("give each run a folder of its own"))
        }
        Err(TryLockError::Error(error)) => Err(trouble_in(path, &error).note("the folder could not be locked")),
    }
}

/// The id of a folder that is for this problem, or that is for none yet.
pub(super) fn id_for(path: &Path, identity: &Identity) -> Outcome<String> {
    let advice = "give `--disk` another folder, or empty this one to start again";
    match document::read::<Label>(&path.join(LABEL)) {
        Ok((label, _)) if label.identity == *identity => Ok(label.id),
        Ok((label, _)) => {
            let is_same_file = label.identity.source == identity.source;
            let other =
                if is_same_file { "other parameters" } else { "another problem file, or this one before a change" };
            Err(bad_input(format!("{} holds a run of {other}", path.display())).help(advice))
        }
        Err(Flaw::Unreadable(error)) if error.kind() == ErrorKind::NotFound => {
            let created = random_name().and_then(|id| {
                let draft = path.join(format!("{id}-0.{DRAFT}"));
                let label = Label { id, identity: identity.clone() };
                document::write(&path.join(LABEL), &draft, &label, &[], Care::Synced).map(|()| label.id)
            });
            created.map_err(|error| trouble_in(path, &error))
        }
        Err(flaw) => Err(flaw_in(&path.join(LABEL), flaw).help(advice)),
    }
}

pub(super) fn has_id(path: &Path, id: &str) -> bool {
    document::read::<Label>(&path.join(LABEL)).is_ok_and(|(label, _)| label.id == id)
}
