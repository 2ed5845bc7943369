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

/// It names the folder too, so that a copy of that is not taken to be in use.
fn token_of(process: u32, folder: &Path) -> Option<String> {
    Some(format!("{process} {} in {}\n", process_name(process)?, folder.display()))
}

fn owner(folder: &Path) -> Option<String> {
    std::fs::read_to_string(folder.join(OWNER)).ok()
}

/// Only a process of this machine can be seen.
fn has_running_owner(folder: &Path) -> bool {
    let of_today = |token: &str| token_of(token.split(' ').next()?.parse().ok()?, folder);
    owner(folder).is_some_and(|token| of_today(&token) == Some(token))
}

impl Lock {
    /// Messages call the folder `name`.
    pub fn take(folder: &Path, name: &Path) -> Outcome<Lock> {
        // Windows won't lock a file that is open only for appending.
        let opened = File::options().create(true).truncate(false).read(true).write(true).open(folder.join(LOCK));
        let file = opened.map_err(|error| trouble_in(name, &error))?;
        let locking = file.try_lock();
        if matches!(locking, Err(TryLockError::WouldBlock)) || has_running_owner(folder) {
            return Err(in_use(name));
        }
        let process = std::process::id();
        let token = token_of(process, folder).unwrap_or_else(|| format!("{process}\n"));
        let written = File::create(folder.join(OWNER)).and_then(|mut owner| {
            owner.write_all(token.as_bytes())?;
            close(owner)
        });
        match written {
            Err(error) if locking.is_err() => Err(trouble_in(name, &error)),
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
