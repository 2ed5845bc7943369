//! A computed value, and the forms that it can be written in.

use crate::base::data::Data;
use crate::base::system::with_stack;
use crate::report::{self, Shown, Style};
use std::sync::Arc;

/// The stack that walking one level of a value may take, and that any walk may.
const STACK_FOR_A_LEVEL: usize = 4 << 10;
const STACK_FOR_A_WALK: usize = 64 << 10;

/// A value with its name. `Display` writes the value on one line, and a string without quotes.
#[derive(Clone)]
pub struct Answer {
    name: String,
    pub(super) doc: String,
    pub(super) is_runs: bool,
    tree: Arc<Tree>,
}

/// A value that may be too deep for the stack of the thread that holds it.
struct Tree {
    shown: Shown,
    depth: usize,
}

/// A way to write an answer. See [`Session::write`](super::Session::write).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Format {
    /// As [`Answer::to_text`].
    Text(Style),
    /// As [`Answer::to_json`].
    Json,
    /// As `Display`.
    Line,
    /// As [`Answer::to_svg`], and empty for a value that has no picture.
    Svg,
    /// For the command: a parameter's part of a page.
    #[doc(hidden)]
    PageRow,
    /// For the command: an answer's part of a page.
    #[doc(hidden)]
    PageSection,
}

/// Runs `work` on a stack that is enough to walk a value of this depth.
pub(super) fn with_stack_for<T>(depth: usize, work: impl FnOnce() -> T) -> T {
    let needed = STACK_FOR_A_WALK + depth * STACK_FOR_A_LEVEL;
    with_stack(needed, needed, work)
}

impl Answer {
    pub(super) fn new(name: String, doc: String, shown: Shown) -> Answer {
        Answer { name, doc, is_runs: false, tree: Arc::new(Tree { depth: shown.depth(), shown }) }
    }

    pub(super) fn shown(&self) -> &Shown {
        &self.tree.shown
    }

    pub(super) fn depth(&self) -> usize {
        self.tree.depth
    }

    fn walk<T>(&self, work: impl FnOnce(&Shown) -> T) -> T {
        with_stack_for(self.depth(), || work(self.shown()))
    }

    /// The name that was asked for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The `##` comment above its definition.
    pub fn doc(&self) -> &str {
        &self.doc
    }

    /// Whether the value reads better as [a picture](Answer::to_svg) than as text.
    pub fn is_picture(&self) -> bool {
        self.walk(Shown::is_picture)
    }

    /// The value itself. A strategy is nested three times as deep as its longest line is long.
    pub fn to_data(&self) -> Data {
        self.walk(Shown::data)
    }

    /// Whether the value is a number, whose text a spreadsheet may take as one.
    pub fn is_number(&self) -> bool {
        matches!(self.shown(), Shown::Int(_) | Shown::Ratio(_) | Shown::Float(_))
    }

    /// Whether the value is a sequence of runs, of which the answer has only the number and the first ten.
    pub fn is_runs(&self) -> bool {
        self.is_runs
    }

    /// The value as JSON, with integers of any size exact.
    pub fn to_json(&self) -> String {
        self.walk(Shown::json)
    }

    /// The name and the value as `trellis run` prints them: grids as grids, strategies as trees.
    pub fn to_text(&self, style: Style) -> String {
        self.walk(|shown| style.named(&self.name, shown))
    }

    /// A picture, if the value is a heat map, a grid, a strategy or a distribution.
    pub fn to_svg(&self) -> Option<String> {
        self.walk(|shown| shown.svg(&self.name))
    }

    pub(super) fn write(&self, format: Format) -> String {
        match format {
            Format::Text(style) => self.to_text(style),
            Format::Json => self.to_json(),
            Format::Line => self.walk(Shown::bare),
            Format::Svg => self.to_svg().into_iter().collect(),
            Format::PageRow => self.walk(|shown| report::row(&(&self.name, &self.doc, shown))),
            Format::PageSection => self.walk(|shown| report::section(&(&self.name, &self.doc, shown))),
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        with_stack_for(self.depth, || self.shown = Shown::Bool(false));
    }
}

impl PartialEq for Answer {
    fn eq(&self, other: &Answer) -> bool {
        self.name == other.name && self.doc == other.doc && self.walk(|shown| shown == other.shown())
    }
}

impl std::fmt::Debug for Answer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Answer").field("name", &self.name).field("value", &self.walk(Shown::inline)).finish()
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&self.write(Format::Line))
    }
}
