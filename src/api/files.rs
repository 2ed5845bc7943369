//! Reads a problem file and the files that it uses. These are the only files that the library opens.

use crate::base::diagnostic::{Fault, Outcome, bad_input, fault};
use crate::base::source::{self, Sources};
use crate::check::Unit;
use crate::syntax::{self, tree::ItemKind};
use std::path::{Path, PathBuf};

/// The bundled problems, each with its name and its text.
pub fn examples() -> &'static [(&'static str, &'static str)] {
    include!(concat!(env!("OUT_DIR"), "/examples.rs"))
}

pub fn read(path: &Path) -> Outcome<String> {
    let unreadable = |reason: String| bad_input(format!("can't read {}: {reason}", path.display()));
    source::decode(&std::fs::read(path).map_err(|error| unreadable(error.to_string()))?).map_err(unreadable)
}

#[derive(Default)]
pub struct Files {
    pub sources: Sources,
    /// Each file comes after those that it uses.
    pub units: Vec<Unit>,
    /// Which file each unit is, and the files still being read.
    finished: Vec<PathBuf>,
    open: Vec<PathBuf>,
}

impl Files {
    pub fn add_text(&mut self, name: &str, text: String) -> Outcome<&source::Source> {
        self.sources
            .add(name, text)
            .ok_or_else(|| crate::base::diagnostic::limit("a problem's files can't be larger than 4 GB"))
    }

    /// Parses a file and those that it uses, and gives its place among the units.
    pub fn add(&mut self, path: &Path, text: String) -> Outcome<usize> {
        let file = syntax::parse_file(self.add_text(&path.display().to_string(), text)?)?;
        self.open.push(identity(path));
        let mut uses = Vec::new();
        for item in &file.items {
            if let ItemKind::Use(name) = &item.kind {
                uses.push(self.used(path, name).map_err(|error| {
                    Fault::new(crate::base::diagnostic::Diagnostic {
                        kind: crate::base::diagnostic::ErrorKind::Problem,
                        ..*error
                    })
                    .at(item.span)
                })?);
            }
        }
        self.finished.extend(self.open.pop());
        self.units.push(Unit { file, uses });
        Ok(self.units.len() - 1)
    }

    /// Looks beside the file that asks, and then among the bundled problems.
    fn used(&mut self, user: &Path, name: &str) -> Outcome<usize> {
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
        let text = match examples().iter().find(|(bundled, _)| name.strip_suffix(".problem") == Some(bundled)) {
            Some((_, text)) if !path.exists() => source::normalize(text),
            _ if path.exists() && !path.is_file() => {
                return Err(fault(format!("{} is not a plain file", path.display())));
            }
            _ => read(&path)?,
        };
        self.add(&path, text)
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
