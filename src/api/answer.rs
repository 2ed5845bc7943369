//! A computed value, and the forms that it can be written in.

use crate::report::{Shown, Style};

/// A value with its name. `Display` writes the value on one line, and a string without quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) shown: Shown,
}

impl Answer {
    /// The name that was asked for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The value as JSON, with integers of any size exact.
    pub fn to_json(&self) -> String {
        self.shown.json().to_string()
    }

    /// The name and the value as `trellis run` prints them: grids as grids, strategies as trees.
    pub fn to_text(&self, style: Style) -> String {
        style.named(&self.name, &self.shown)
    }

    /// A picture, if the value is a heat map, a grid, a strategy or a distribution.
    pub fn to_svg(&self) -> Option<String> {
        self.shown.svg(&self.name)
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&self.shown.bare())
    }
}
