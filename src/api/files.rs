//! Reads a problem file and the files that it uses.

use crate::base::diagnostic::{ErrorKind, Fault, Outcome, bad_input, fault, limit};
use crate::base::source::{Source, Sources};
use crate::base::text;
use crate::base::watch::Watch;
use crate::check::Unit;
use crate::disk::Digest;
use crate::syntax::tokens::essence;
use crate::syntax::tree::ItemKind;
use crate::syntax::{self, Damage};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Bytes read between two looks at the limits.
const CHUNK: u64 = 1 << 20;
/// About what parsing and checking take for each byte of a problem.
const BYTES_TO_CHECK_ONE: usize = 16;

/// The bundled problems, each with its name and its text.
pub fn examples() -> &'static [(&'static str, &'static str)] {
    include!(concat!(env!("OUT_DIR"), "/examples.rs"))
}

pub fn unreadable(file: impl std::fmt::Display, reason: impl std::fmt::Display) -> Fault {
    bad_input(format!("can't read {file}: {reason}"))
}

/// Reads to the end, which a device or a pipe may not have.
pub fn read_all(file: &str, mut reader: impl Read, watch: &Watch) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    while reader.by_ref().take(CHUNK).read_to_end(&mut bytes).map_err(|error| unreadable(file, error))? > 0 {
        watch.check()?;
    }
    Ok(bytes)
}

#[derive(Default)]
pub struct Files {
    pub sources: Sources,
    /// Each file comes after those that it uses.
    pub units: Vec<Arc<Unit>>,
    /// The texts that have been given or read, by path. Bundled problems are not among them.
    pub texts: BTreeMap<PathBuf, Arc<str>>,
    /// The path of each file that has been added, in the order of the sources.
    pub paths: Vec<PathBuf>,
    /// If it is there, a syntax error or a failed `use` goes in it, and the rest of the file is kept.
    pub damage: Option<Damage>,
    /// Which file each unit is, and the files still being read.
    finished: Vec<PathBuf>,
    open: Vec<PathBuf>,
}

impl Files {
    pub fn add_text(&mut self, name: &str, text: &str) -> Outcome<&Source> {
        let added = self.sources.add(name, syntax::normalize(text));
        added.ok_or_else(|| limit("a problem's files can't be larger than 4 GB"))
    }

    /// It changes with the problem's meaning, but not with its comments or its files' names.
    pub fn digest(&self) -> Digest {
        let files = self.sources.all()[..self.units.len()].iter();
        Digest::of(files.map(|source| Digest::of(essence(&source.text)).as_str().to_owned()))
    }

    /// Parses a file and those that it uses, and gives its place among the units.
    pub fn add(&mut self, path: &Path, watch: &Watch) -> Outcome<usize> {
        let text = self.text_of(path, watch)?;
        self.add_unit(path, &text, watch)
    }

    /// A text that was given under another path of the same file counts too.
    fn known_text(&self, path: &Path) -> Option<Arc<str>> {
        let by_identity = || {
            let file = identity(path);
            self.texts.iter().find(|(other, _)| identity(other) == file).map(|(_, text)| text)
        };
        self.texts.get(path).or_else(by_identity).cloned()
    }

    fn text_of(&mut self, path: &Path, watch: &Watch) -> Outcome<Arc<str>> {
        let text = match self.known_text(path) {
            Some(text) => text,
            None => {
                let name = path.display().to_string();
                let file = std::fs::File::open(path).map_err(|error| unreadable(&name, error))?;
                let bytes = read_all(&name, file, watch)?;
                text::decode(&bytes).map_err(|reason| unreadable(&name, reason))?.into()
            }
        };
        self.texts.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    fn add_unit(&mut self, path: &Path, text: &str, watch: &Watch) -> Outcome<usize> {
        watch.charge_each(text.len(), BYTES_TO_CHECK_ONE)?;
        let source = self.add_text(&path.display().to_string(), text)?.clone();
        self.paths.push(path.to_owned());
        let file = match &mut self.damage {
            Some(damage) => syntax::salvage(&source, damage),
            None => syntax::parse_file(&source)?,
        };
        self.open.push(identity(path));
        let mut uses = Vec::new();
        for item in &file.items {
            let ItemKind::Use(name) = &item.kind else { continue };
            let used = self.used(path, name, watch).map_err(|mut error| {
                if error.kind == ErrorKind::Input {
                    error.kind = ErrorKind::Problem;
                }
                error.at(item.span)
            });
            match (used, &mut self.damage) {
                (Err(error), Some(damage)) => damage.note_missing_file(error),
                (used, _) => uses.push(used?),
            }
        }
        self.finished.extend(self.open.pop());
        self.units.push(Arc::new(Unit { file, uses }));
        Ok(self.units.len() - 1)
    }

    /// The text of a file that has been added, as it was given. A bundled problem has none among `texts`.
    pub fn given_text(&self, path: &Path) -> Option<Arc<str>> {
        let bundled = || {
            examples().iter().find(|(name, _)| path.file_stem() == Some(name.as_ref())).map(|(_, text)| (*text).into())
        };
        self.texts.get(path).cloned().or_else(bundled)
    }

    /// Looks beside the file that asks, and then among the bundled problems.
    fn used(&mut self, user: &Path, name: &str, watch: &Watch) -> Outcome<usize> {
        if !name.ends_with(".problem") || Path::new(name).has_root() {
            return Err(fault("`use` takes a `.problem` file, by its path from this one")
                .help("pass data in with `--set name=@file`"));
        }
        let path = user.with_file_name("").join(name);
        if self.open.contains(&identity(&path)) {
            return Err(fault(format!("{name} uses itself, directly or through other files"))
                .help("rename this file, or move what they share to a third"));
        }
        if let Some(unit) = self.finished.iter().position(|known| *known == identity(&path)) {
            return Ok(unit);
        }
        match examples().iter().find(|(bundled, _)| name.strip_suffix(".problem") == Some(bundled)) {
            Some((_, text)) if !path.exists() && self.known_text(&path).is_none() => self.add_unit(&path, text, watch),
            _ if path.exists() && !path.is_file() => Err(fault(format!("{} is not a plain file", path.display()))),
            _ => self.add(&path, watch),
        }
    }
}

/// The path without links or `..`. A file that is not saved yet goes by its folder's.
pub fn identity(path: &Path) -> PathBuf {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.to_owned())
}
