//! Finds and opens the files that a command reads.

use super::arguments::Input;
use super::{Ending, Failure};
use std::io::Read;
use std::path::{Path, PathBuf};
use trellis::{Session, Settings};

/// The problem, with its parameters set.
pub fn load(input: &Input, settings: &Settings) -> Ending<Session> {
    let mut session = Session::load(&input.file, settings)?;
    if input.data_files().filter(|path| path.as_os_str() == "-").count() > 1 {
        return Err(Failure::usage("standard input can be read only once"));
    }
    for path in &input.data {
        let (name, contents) = open(path)?;
        session.set_from_data_file(&name, contents, settings)?;
    }
    for (parameter, value) in &input.set {
        match value.strip_prefix('@') {
            Some(path) => {
                let (name, contents) = open(Path::new(path))?;
                session.set_from_file(parameter, &name, contents, settings)?;
            }
            None => session.set_from_text(parameter, value, settings)?,
        }
    }
    Ok(session)
}

/// A file's name for messages, and its contents. `-` is standard input.
pub fn open(path: &Path) -> Ending<(String, Box<dyn Read + Send>)> {
    if path.as_os_str() == "-" {
        return Ok(("standard input".to_owned(), Box::new(std::io::stdin())));
    }
    let name = path.display().to_string();
    match path.metadata() {
        Ok(_) => Ok((name, Box::new(super::pipes::LazyFile::Closed(path.to_owned())))),
        Err(error) => Err(Failure::unreadable(name, error)),
    }
}

/// The files named, and the `.problem` files under the folders named.
pub fn problem_files(paths: &[PathBuf]) -> Ending<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut waiting = paths.iter().rev().cloned().collect::<Vec<_>>();
    while let Some(path) = waiting.pop() {
        let unreadable = |error: std::io::Error| Failure::unreadable(path.display(), error);
        if !path.metadata().map_err(unreadable)?.is_dir() {
            files.push(path);
            continue;
        }
        let entries = path.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(unreadable)?;
        // Linked folders are not followed, as they may form a loop. Hidden files are the locks and copies that editors
        // and file systems keep, such as `.#a.problem` and `._a.problem`, and hidden folders those of tools.
        let wanted = |entry: &std::fs::DirEntry| {
            let is_problem = entry.path().extension().is_some_and(|extension| extension == "problem");
            !entry.file_name().as_encoded_bytes().starts_with(b".")
                && (entry.file_type().is_ok_and(|kind| kind.is_dir()) || is_problem && !is_special(&entry.path()))
        };
        let mut inside: Vec<PathBuf> = entries.into_iter().filter(wanted).map(|entry| entry.path()).collect();
        inside.sort();
        waiting.extend(inside.into_iter().rev());
    }
    if files.is_empty() { Err(Failure::usage("there are no `.problem` files there")) } else { Ok(files) }
}

/// A link to a folder, or a pipe or a device, which could be read for ever. A broken link is not one, so that it is reported.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}
