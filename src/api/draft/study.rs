//! A draft, parsed as far as it can be and checked, with the way back from a span to the text as the editor has it.

use super::super::files::{Files, identity};
use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::base::sorting::ColdSort;
use crate::base::source::{Source, Span};
use crate::base::text::plain_character;
use crate::check::{self, Index};
use crate::ir::Program;
use crate::query::Runtime;
use crate::syntax::Damage;
use crate::syntax::tree::{File, ItemKind};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Bytes of a file's text, as that was given or read.
#[derive(Clone, Debug)]
pub struct Place {
    pub path: PathBuf,
    pub text: Arc<str>,
    /// Whether it is a bundled problem, which is not on disk.
    pub is_bundled: bool,
    pub bytes: Range<usize>,
}

pub struct Study {
    pub path: PathBuf,
    pub runtime: Rc<Runtime>,
    pub program: Rc<Program>,
    pub errors: Vec<Fault>,
    pub index: Index,
    files: Files,
    /// In the order of the sources.
    originals: Vec<Original>,
}

/// A file as it was given, before its line ends and its unseen characters were made plain.
struct Original {
    whole: Place,
    /// From each of these bytes of the plain text on, the given text is this many bytes ahead.
    leads: Vec<(usize, usize)>,
}

fn leads(given: &str, plain: &str) -> Vec<(usize, usize)> {
    let mut leads = vec![(0, 0)];
    let mut place = 0;
    for (start, character) in given.char_indices() {
        let made = match character {
            _ if plain[place..].starts_with(character) => Some(character),
            '\r' => (!given[start..].trim_start_matches('\r').starts_with('\n')).then_some('\n'),
            _ => plain_character(character),
        };
        place += made.filter(|&made| plain[place..].starts_with(made)).map_or(0, char::len_utf8);
        if made != Some(character) {
            leads.push((place, start + character.len_utf8() - place));
        }
    }
    leads
}

impl Original {
    /// A stretch takes in nothing that was dropped just before it, or just after.
    fn bytes(&self, plain: Range<usize>) -> Range<usize> {
        let lead = |known: usize| self.leads[known.max(1) - 1].1;
        let start = plain.start + lead(self.leads.partition_point(|&(from, _)| from <= plain.start));
        let end = plain.end + lead(self.leads.partition_point(|&(from, _)| from < plain.end));
        let text = &self.whole.text;
        text.floor_char_boundary(start)..text.ceil_char_boundary(end.max(start))
    }
}

impl Study {
    pub fn of(path: &Path, texts: BTreeMap<PathBuf, Arc<str>>, runtime: Rc<Runtime>) -> Outcome<Study> {
        let mut files = Files::default();
        files.texts = texts;
        files.damage = Some(Damage::default());
        files.add(path, &runtime.watch)?;
        let mut damage = files.damage.take().ok_or_else(|| internal("the syntax errors of a draft were lost"))?;
        let (program, type_errors, index) = check::examine(&files.sources, &files.units)?;
        let mut errors = std::mem::take(&mut damage.errors);
        errors.extend(type_errors.into_iter().filter(|error| !damage.explains(error, &files.sources)));
        errors.cold_sort_by_key(|error| error.span.map(|span| span.start));
        let original = |(source, path): (&Source, &PathBuf)| {
            let path = path.clone();
            let text = files.given_text(&path).unwrap_or_else(|| source.text.clone());
            let leads = if text == source.text { vec![(0, 0)] } else { leads(&text, &source.text) };
            Original { whole: Place { is_bundled: !files.texts.contains_key(&path), path, text, bytes: 0..0 }, leads }
        };
        let originals = files.sources.all().iter().zip(&files.paths).map(original).collect();
        Ok(Study { path: path.to_owned(), runtime, program: Rc::new(program), errors, index, files, originals })
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let (source, bytes) = self.files.sources.locate(span)?;
        let original = &self.originals[self.files.sources.all().partition_point(|other| other.offset < source.offset)];
        Some(Place { bytes: original.bytes(bytes), ..original.whole.clone() })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.paths.iter().map(PathBuf::as_path)
    }

    pub fn file(&self) -> Option<&File> {
        self.files.units.last().map(|unit| &unit.file)
    }

    /// Each `use` of the draft, with the start of the file that it names.
    pub fn uses(&self) -> impl Iterator<Item = (Span, Option<Place>)> {
        self.file().into_iter().flat_map(|file| &file.items).filter_map(|item| {
            let ItemKind::Use(name) = &item.kind else { return None };
            let path = identity(&self.path.with_file_name("").join(name));
            let mut files = self.originals.iter().map(|original| &original.whole);
            Some((item.span, files.find(|file| identity(&file.path) == path).cloned()))
        })
    }
}
