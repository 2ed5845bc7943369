//! A folder for what doesn't fit in memory, and for resuming.

use super::error::Error;
use super::session::Session;
use super::settings::Settings;
use super::state::SessionState;
use crate::disk::{Allowance, Folder};
use crate::query::Fingerprints;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Where a session keeps large layers, checkpoints and finished answers. See [`Session::use_disk`].
#[derive(Clone, Debug)]
pub struct Disk {
    folder: PathBuf,
    allowance: Allowance,
}

impl Disk {
    /// The folder is created if need be.
    pub fn new(folder: impl Into<PathBuf>) -> Disk {
        Disk { folder: folder.into(), allowance: Allowance::default() }
    }

    /// Stops before the layers there take more than this many bytes. By default, most of what is free.
    pub fn limit(mut self, bytes: u64) -> Disk {
        self.allowance.bytes = Some(bytes);
        self
    }

    /// Takes a checkpoint after the first step that ends this long after the last one. By default, ten minutes.
    pub fn checkpoint_every(mut self, time: Duration) -> Disk {
        self.allowance.between_checkpoints = Some(time);
        self
    }
}

impl Session {
    /// Lets questions spill to a folder, and resume from what an earlier run has left there.
    ///
    /// Each answer and checkpoint there is used only while all that it depends on, in the text and among the parameters,
    /// is the same. The folder is refused if it is in use. A call may overrun a limit to save its work.
    pub fn use_disk(&mut self, disk: Disk, settings: &Settings) -> Result<(), Error> {
        self.recipe.folder = Some(self.call(settings, move |inner: &mut SessionState| {
            let mut is_migrated = false;
            let folder = Arc::new(Folder::open(&disk.folder, disk.allowance, || {
                is_migrated = true;
                Fingerprints::of_text(inner.dependencies()?, &inner.program)
                    .legacy(&inner.program, inner.files.digest())
            })?);
            if is_migrated {
                let origin = folder.origin(&inner.files.sources.all()[..inner.files.units.len()], &[]);
                folder.list("others", "the work of format 1", &origin).map_err(|error| folder.trouble(&error))?;
            }
            inner.folder = Some(folder.clone());
            inner.forget();
            Ok(folder)
        })?);
        Ok(())
    }
}
