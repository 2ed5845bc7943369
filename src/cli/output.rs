//! Files that a run writes: each whole or not at all, and never over one that it reads.

use super::{Ending, Failure, pipes};
use same_file::Handle;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;
use trellis::Settings;

/// A path that has been found fit to write to.
pub struct Output {
    given: PathBuf,
    /// With links followed, so that a link stays one.
    target: PathBuf,
}

impl Output {
    /// Finds out before the work whether the file can be written. `-` among the inputs is standard input.
    pub fn prepare(path: &Path, inputs: &[&Path]) -> Ending<Output> {
        let target = path.canonicalize().or_else(|_| in_its_real_folder(path));
        let output = Output { given: path.to_owned(), target: target.map_err(|error| unwritable(path, error))? };
        if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(unwritable(path, "it is a folder"));
        }
        if output.is_stream() {
            return Ok(output);
        }
        if path.exists() {
            let opened = std::fs::OpenOptions::new().append(true).open(path).and_then(Handle::from_file);
            let own = opened.map_err(|error| unwritable(path, error))?;
            let handle = |input: &Path| match input.as_os_str() == "-" {
                true => Handle::stdin().ok(),
                false => input.is_file().then(|| Handle::from_path(input).ok()).flatten(),
            };
            if inputs.iter().any(|input| handle(input).as_ref() == Some(&own)) {
                return Err(unwritable(path, "it is one of the files that this run reads"));
            }
        }
        output.draft().map_err(|error| unwritable(path, error))?;
        Ok(output)
    }

    pub fn is_same_file(&self, other: &Output) -> bool {
        self.target == other.target && !self.is_stream()
    }

    /// A pipe, a device or standard output, which can't be replaced.
    fn is_stream(&self) -> bool {
        let is_output =
            || Handle::stdout().is_ok_and(|own| Handle::from_path(&self.given).is_ok_and(|other| own == other));
        self.given.exists() && (!self.given.is_file() || is_output())
    }

    /// A file beside the target, which is deleted unless it takes the target's place.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let create = |path: &Path| std::fs::File::create_new(path);
        tempfile::Builder::new().prefix(".trellis").make_in(self.target.with_file_name(""), create)
    }

    /// The text comes in pieces, as there may be no memory for joining them.
    pub fn save(&self, pieces: Vec<String>, settings: &Settings) -> Ending {
        let written = if self.is_stream() {
            let path = self.given.clone();
            let write = move || write_all(&std::fs::OpenOptions::new().append(true).open(path)?, &pieces);
            pipes::unless_stopped(settings, write).ok_or_else(|| Failure {
                status: 3,
                message: format!("error: the run was stopped while it waited for {} to be read", self.given.display()),
            })?
        } else {
            self.replace(&pieces)
        };
        written.map_err(|error| unwritable(&self.given, error))
    }

    fn replace(&self, pieces: &[String]) -> io::Result<()> {
        let draft = self.draft()?;
        write_all(draft.as_file(), pieces)?;
        if let Ok(old) = self.target.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&self.target).map(drop).map_err(|error| error.error)
    }
}

fn write_all(mut file: &std::fs::File, pieces: &[String]) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| file.write_all(piece.as_bytes()))
}

fn in_its_real_folder(path: &Path) -> io::Result<PathBuf> {
    let whole = std::path::absolute(path)?;
    let name = whole.file_name().ok_or(io::ErrorKind::InvalidInput)?;
    Ok(whole.with_file_name("").canonicalize()?.join(name))
}

fn unwritable(path: &Path, reason: impl std::fmt::Display) -> Failure {
    Failure::usage(format!("can't write {}: {reason}", path.display()))
}
