//! What every stage reports when something is wrong, and how it is shown.

use super::source::{Sources, Span};
use super::text::printable_lines;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The problem file is wrong, or a test in it failed.
    Problem,
    /// A parameter, a name or a file given by the caller is wrong.
    Input,
    /// Time, memory or a fixed limit ran out, or the run was cancelled.
    Limit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub kind: ErrorKind,
    pub message: String,
    pub span: Option<Span>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Whether it refuses code that has a meaning, but hardly the one that was meant.
    pub is_slip: bool,
}

/// Boxed, so that a `Result` stays small on the paths that succeed.
pub type Fault = Box<Diagnostic>;
pub type Outcome<T> = Result<T, Fault>;

#[cold]
pub fn fault(message: impl Into<String>) -> Fault {
    Box::new(Diagnostic {
        kind: ErrorKind::Problem,
        message: message.into(),
        span: None,
        notes: Vec::new(),
        help: None,
        is_slip: false,
    })
}

/// It is the problem's fault even in an expression from the caller, as a division by zero there is.
pub fn slip(message: impl Into<String>) -> Fault {
    Box::new(Diagnostic { is_slip: true, ..*fault(message) })
}

pub fn bad_input(message: impl Into<String>) -> Fault {
    Box::new(Diagnostic { kind: ErrorKind::Input, ..*fault(message) })
}

pub fn limit(message: impl Into<String>) -> Fault {
    Box::new(Diagnostic { kind: ErrorKind::Limit, ..*fault(message) })
}

/// A broken invariant, which is never the user's doing.
#[cold]
pub fn internal(what: &str) -> Fault {
    fault(format!("internal error: {what}")).note("this is a bug in Trellis; please report it with the file")
}

impl Diagnostic {
    /// Keeps a place already set, since the innermost one is the most exact.
    #[cold]
    pub fn at(mut self: Box<Self>, span: Span) -> Fault {
        self.span.get_or_insert(span);
        self
    }

    pub fn note(mut self: Box<Self>, note: impl Into<String>) -> Fault {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Fault {
        self.help = Some(help.into());
        self
    }

    /// Offers the nearest of `names`, if one is close to `typed`.
    pub fn suggest<'a>(self: Box<Self>, typed: &str, names: impl IntoIterator<Item = &'a str>) -> Fault {
        let typed = typed.to_lowercase();
        let distance = |name: &str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
        let plausible = names.into_iter().filter(|name| name.len().abs_diff(typed.len()) < 8 && name.len() < 80);
        match plausible.map(|name| (distance(name), !name.starts_with(&typed), name)).min() {
            Some((edits, _, name)) if edits <= typed.chars().count().div_ceil(3) => {
                self.help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    pub fn render(&self, sources: &Sources, severity: Severity) -> String {
        let level = if severity == Severity::Warning { Level::WARNING } else { Level::ERROR };
        let mut group = annotate_snippets::Group::with_title(level.primary_title(&self.message));
        if let Some((source, range)) = self.span.and_then(|span| sources.locate(span)) {
            // A construct that spans many lines is shown by its first.
            let end = source.text[range.clone()].find('\n').map_or(range.end, |length| range.start + length);
            let mark = AnnotationKind::Primary.span(range.start..end);
            group = group.element(Snippet::source(&*source.text).path(&source.name).annotation(mark));
        }
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        printable_lines(&Renderer::plain().render(&[group]))
    }
}

/// Keeps the start of a text that is too long for a message.
pub fn abridge(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// "1 item", "2 items".
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
