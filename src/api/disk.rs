//! A folder for what doesn't fit in memory, and for resuming.

use super::desk::Desk;
use super::error::Error;
use super::session::Session;
use super::settings::Settings;
use crate::base::diagnostic::internal;
use crate::disk::{Allowance, Folder, Identity};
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
    /// The folder is refused if it is in use, or was for another problem, or for other parameters than those that are
    /// set now. Any that are set later have their own answers in it. A call may overrun a limit to save its work.
    pub fn use_disk(&mut self, disk: Disk, settings: &Settings) -> Result<(), Error> {
        self.recipe.folder = Some(self.call(settings, move |desk: &mut Desk| {
            let brief = desk.brief(&desk.parameters).ok_or_else(|| internal("a parameter was set to a model"))?;
            let identity = Identity { parameters: desk.digest_of_parameters(&brief), source: brief.source };
            let folder = Arc::new(Folder::open(&disk.folder, &identity, disk.allowance)?);
            desk.folder = Some(folder.clone());
            desk.forget();
            Ok(folder)
        })?);
        Ok(())
    }
}
