//! Errors as the caller gets them: written out, and as data.

use crate::base::diagnostic::{self, ErrorKind, Fault, plural};
use crate::base::source::Sources;
use std::ops::Range;

/// The most errors of one file that are written out.
const LISTED_ERRORS: usize = 100;

/// What went wrong. `Display` writes it for the user, with the source line where there is one.
#[derive(Clone, Debug)]
pub struct Error {
    pub(super) kind: ErrorKind,
    text: String,
    diagnostics: Vec<Diagnostic>,
}

/// One mistake, or one limit that was reached.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// Where it is, if it is in a problem file or an expression.
    pub location: Option<Location>,
    /// What led to it.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A stretch of a source text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Location {
    /// The file, by the path that it was given.
    pub file: String,
    /// Each end as a line and a character in it, both counted from 1.
    pub span: Range<(usize, usize)>,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Each mistake, in the order of the source. Only checking a file gives more than one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// For an error that points at no source.
    pub(super) fn plain(fault: Fault) -> Error {
        Error::all(&[fault], &Sources::default())
    }

    pub(super) fn all(faults: &[Fault], sources: &Sources) -> Error {
        let mut paragraphs: Vec<String> =
            faults.iter().take(LISTED_ERRORS).map(|fault| fault.render(sources, diagnostic::Severity::Error)).collect();
        if faults.len() > LISTED_ERRORS {
            paragraphs.push(format!("and {}", plural(faults.len() - LISTED_ERRORS, "more error")));
        }
        Error {
            kind: faults.first().map_or(ErrorKind::Problem, |fault| fault.kind),
            text: paragraphs.join("\n\n"),
            diagnostics: faults.iter().map(|fault| Diagnostic::of(fault, sources)).collect(),
        }
    }
}

impl Diagnostic {
    fn of(fault: &diagnostic::Diagnostic, sources: &Sources) -> Diagnostic {
        let location = fault.span.and_then(|span| sources.locate(span)).map(|(source, bytes)| Location {
            file: source.name.clone(),
            span: source.position(bytes.start)..source.position(bytes.end),
        });
        Diagnostic { message: fault.message.clone(), location, notes: fault.notes.clone(), help: fault.help.clone() }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl std::error::Error for Error {}
