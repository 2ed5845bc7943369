//! Keeps a folder to one run at a time.
//!
//! A cluster's file system may have no locks, or locks that only one machine sees. So a run also writes its name in the
//! folder, as a fencing token, and looks at that before it replaces or deletes anything. If a second run gets past the
//! lock, the first then stops, and the checkpoints are safe.

use super::durable::close;
use super::trouble::trouble_in;
use crate::base::diagnostic::{Fault, Outcome, bad_input};
use crate::base::system::process_name;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

const LOCK: &str = "trellis.lock";
const OWNER: &str = "trellis.owner";

pub(super) struct Lock {
    _file: File,
    folder: PathBuf,
    /// `None` if there was no room to write it, and the lock has to do.
    token: Option<String>,
}

fn in_use(folder: &Path) -> Fault {
    bad_input(format!("another run is using {}", folder.display())).help("give each run a folder of its own")
}

fn token_of(process: u32) -> Option<String> {
    Some(format!("{process} {}\n", process_name(process)?))
}

fn owner(folder: &Path) -> Option<String> {
    std::fs::read_to_string(folder.join(OWNER)).ok()
}

/// Only a process of this machine can be seen.
fn is_running(token: String) -> bool {
    token.split(' ').next().and_then(|process| token_of(process.parse().ok()?)) == Some(token)
}

impl Lock {
    /// Messages call the folder `name`.
    pub fn take(folder: &Path, name: &Path) -> Outcome<Lock> {
        // Windows won't lock a file that is open only for appending.
        let opened = File::options().create(true).truncate(false).read(true).write(true).open(folder.join(LOCK));
        let file = opened.map_err(|error| trouble_in(name, &error))?;
        let is_locked = match file.try_lock() {
            Ok(()) => true,
            Err(TryLockError::Error(_)) if !owner(folder).is_some_and(is_running) => false,
            Err(_) => return Err(in_use(name)),
        };
        let token = token_of(std::process::id()).unwrap_or_else(|| format!("{}\n", std::process::id()));
        let written = File::create(folder.join(OWNER)).and_then(|mut owner| {
            owner.write_all(token.as_bytes())?;
            close(owner)
        });
        match written {
            Err(error) if !is_locked => Err(trouble_in(name, &error)),
            written => Ok(Lock { _file: file, folder: folder.to_owned(), token: written.ok().map(|()| token) }),
        }
    }

    /// Fails if another run has taken the folder over.
    pub fn check(&self) -> Outcome<()> {
        match (&self.token, owner(&self.folder)) {
            (Some(own), Some(owner)) if *own != owner => {
                Err(in_use(&self.folder).note("it began after this one, and the file system's locks did not stop it"))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Lock {
    /// The process may live on, so the token must no longer name it.
    fn drop(&mut self) {
        if self.check().is_ok() {
            _ = std::fs::write(self.folder.join(OWNER), "");
        }
    }
}
