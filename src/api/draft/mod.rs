//! A problem file as an editor has it, finished or not: its mistakes, its names and its outline.
//!
//! Nothing here answers a question or runs a test, which takes a `Session`. Only a field's bits and a form's defaults
//! need any value, which gets very little fuel.

mod colours;
mod completion;
mod description;
mod form;
mod outline;
mod study;

pub use completion::Candidate;
pub use description::Sort;
pub use form::{Given, Parameter};
pub use outline::Heading;
pub use study::Place;

use super::error::Error;
use super::files::identity;
use super::recipe::Recipe;
use super::session::Session;
use super::settings::Settings;
use super::worker::Worker;
use crate::base::diagnostic::Diagnostic;
use crate::base::text;
use crate::syntax;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use study::Study;

/// No file should keep an editor waiting longer.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Draft {
    pub path: PathBuf,
    /// Its own text, and that of any other file that is to be taken in place of what is on disk.
    pub texts: BTreeMap<PathBuf, Arc<str>>,
}

pub struct Mistake {
    /// In the draft itself. One in a file that it uses is put at its first `use`.
    pub bytes: Range<usize>,
    pub message: String,
}

pub struct Reference {
    pub place: Place,
    pub definition: Option<Place>,
}

impl Draft {
    fn study<T: Send + 'static>(&self, read: impl FnOnce(&Study) -> T + Send + 'static) -> Result<T, Error> {
        let draft = self.clone();
        Worker::start()?.call(&Settings::unlimited().threads(1).time_limit(PATIENCE), move |inner| {
            let study = Study::of(&draft.path, draft.texts, inner.runtime.clone());
            study.map(|study| read(&study)).map_err(Error::plain)
        })
    }

    /// Every syntax error, and every type error that those don't explain.
    pub fn mistakes(&self) -> Result<Vec<Mistake>, Error> {
        self.mistakes_and_files().map(|(mistakes, _)| mistakes)
    }

    /// The same, with the identities of the files that were read for it.
    pub fn mistakes_and_files(&self) -> Result<(Vec<Mistake>, BTreeSet<PathBuf>), Error> {
        self.study(|study| {
            (study.errors.iter().map(|error| mistake(study, error)).collect(), study.paths().map(identity).collect())
        })
    }

    /// The one path of a file that links and `..` give many.
    pub fn identity(path: &Path) -> PathBuf {
        identity(path)
    }

    /// The problem as these texts have it, to be run.
    pub fn session(&self, settings: &Settings) -> Result<Session, Error> {
        let mut recipe = Recipe::new(self.path.clone());
        recipe.texts = self.texts.clone();
        Session::open(recipe, settings)
    }

    /// Every name in the draft and in the files that it uses. The path of a `use` counts as a name for that file.
    pub fn references(&self) -> Result<Vec<Reference>, Error> {
        self.study(|study| {
            let of_mention = |mention: &crate::check::Mention| {
                Some(Reference {
                    place: study.place(mention.span)?,
                    definition: mention.definition.and_then(|span| study.place(span)),
                })
            };
            let uses =
                study.uses().filter_map(|(span, file)| Some(Reference { place: study.place(span)?, definition: file }));
            study.index.mentions.iter().filter_map(of_mention).chain(uses).collect()
        })
    }

    /// The name at this byte, with what it is as Markdown.
    pub fn describe(&self, byte: usize) -> Result<Option<(Range<usize>, String)>, Error> {
        self.study(move |study| description::at(study, byte))
    }

    /// What could stand for the word that ends at this byte.
    pub fn candidates(&self, byte: usize) -> Result<Vec<Candidate>, Error> {
        let Some(text) = self.texts.get(&self.path) else { return Ok(Vec::new()) };
        let Some((probe, is_member)) = completion::with_cursor(text, byte) else { return Ok(Vec::new()) };
        let mut probing = self.clone();
        probing.texts.insert(self.path.clone(), probe.into());
        probing.study(move |study| completion::candidates(study, is_member))
    }

    pub fn outline(&self) -> Result<Vec<Heading>, Error> {
        self.study(outline::of)
    }

    /// The bytes of each token that has a colour, and the name of that.
    pub fn colours(&self) -> Vec<(Range<usize>, &'static str)> {
        colours::of(self.text())
    }

    /// Gives `None` while the draft has mistakes. None of its code runs unless `finds_defaults`.
    pub fn parameters(&self, given: Vec<Given>, finds_defaults: bool) -> Result<Option<Vec<Parameter>>, Error> {
        self.study(move |study| form::of(study, given, finds_defaults))
    }

    /// Reads a file as it would be for a run.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Draft, Error> {
        let text =
            text::decode(bytes).map_err(|reason| Error::plain(super::files::unreadable(path.display(), reason)))?;
        Ok(Draft { path: path.to_owned(), texts: BTreeMap::from([(path.to_owned(), text.into())]) })
    }

    pub fn text(&self) -> &str {
        self.texts.get(&self.path).map_or("", |text| text)
    }

    /// The text in the usual layout, unless it has a syntax error.
    pub fn formatted(&self) -> Result<String, Error> {
        let name = self.path.display().to_string();
        let text = self.text().to_owned();
        Worker::start()?.call(&Settings::new().threads(1), move |inner| {
            inner.files.add_text(&name, &text).and_then(syntax::format).map_err(|fault| inner.error(fault))
        })
    }
}

fn mistake(study: &Study, error: &Diagnostic) -> Mistake {
    let details = error
        .notes
        .iter()
        .map(|note| format!("\nnote: {note}"))
        .chain(error.help.iter().map(|help| format!("\nhelp: {help}")));
    let message = error.message.clone() + &details.collect::<String>();
    match error.span.and_then(|span| study.place(span)) {
        Some(place) if place.path == study.path => Mistake { bytes: place.bytes, message },
        Some(place) => {
            let line = 1 + text::with_plain_line_ends(&place.text[..place.bytes.start]).matches('\n').count();
            let first_use = study.uses().next().and_then(|(span, _)| study.place(span));
            Mistake {
                bytes: first_use.map_or(0..0, |it| it.bytes),
                message: format!("{}:{line}: {message}", place.path.display()),
            }
        }
        None => Mistake { bytes: 0..0, message },
    }
}
