//! Files that a run writes: each whole or not at all, and never over one that it reads.

use super::{Ending, Failure};
use same_file::Handle;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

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

    pub fn save(&self, text: &str) -> Ending {
        self.write(text.as_bytes()).map_err(|error| unwritable(&self.given, error))
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        if self.is_stream() {
            return std::fs::OpenOptions::new().append(true).open(&self.given)?.write_all(bytes);
        }
        let mut draft = self.draft()?;
        draft.write_all(bytes)?;
        if let Ok(old) = self.target.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&self.target).map(drop).map_err(|error| error.error)
    }
}

fn in_its_real_folder(path: &Path) -> io::Result<PathBuf> {
    let whole = std::path::absolute(path)?;
    let name = whole.file_name().ok_or(io::ErrorKind::InvalidInput)?;
    Ok(whole.with_file_name("").canonicalize()?.join(name))
}

fn unwritable(path: &Path, reason: impl std::fmt::Display) -> Failure {
    Failure::usage(format!("can't write {}: {reason}", path.display()))
}
