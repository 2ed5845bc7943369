//! From a text's bytes to the protocol's lines and columns, and back.

use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{self as lsp, Position};
use std::ops::Range;
use std::sync::Arc;

pub struct Lines {
    pub text: Arc<str>,
    index: LineIndex,
    /// What columns are counted in, unless that is bytes.
    encoding: Option<WideEncoding>,
}

impl Lines {
    pub fn of(text: Arc<str>, encoding: Option<WideEncoding>) -> Lines {
        // The protocol also ends a line at a lone carriage return, which the index doesn't know.
        let pieces: Vec<String> = text.split("\r\n").map(|piece| piece.replace('\r', "\n")).collect();
        Lines { index: LineIndex::new(&pieces.join("\r\n")), text, encoding }
    }

    /// A position past the end of its line is at that end.
    pub fn byte(&self, Position { line, character }: Position) -> usize {
        let Some(whole) = self.index.line(line) else { return self.text.len() };
        let length = self.text[whole].trim_end_matches(['\r', '\n']).len();
        let col = character.min(length as u32);
        let narrow = |encoding| Some(self.index.to_utf8(encoding, WideLineCol { line, col })?.col);
        let column = self.encoding.map_or(Some(col), narrow).map_or(length, |column| column as usize);
        self.text.floor_char_boundary(usize::from(whole.start()) + column.min(length))
    }

    fn position(&self, byte: usize) -> Option<Position> {
        let narrow = self.index.try_line_col(TextSize::new(self.text.floor_char_boundary(byte) as u32))?;
        let wide = |encoding| Some(self.index.to_wide(encoding, narrow)?.col);
        Some(Position::new(narrow.line, self.encoding.map_or(Some(narrow.col), wide)?))
    }

    pub fn range(&self, bytes: &Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(bytes.start).unwrap_or_default(), self.position(bytes.end).unwrap_or_default())
    }

    /// What the text's first line ends with.
    pub fn line_end(&self) -> &'static str {
        let from_end = &self.text[self.text.find(['\r', '\n']).unwrap_or(self.text.len())..];
        ["\r\n", "\r"].into_iter().find(|end| from_end.starts_with(end)).unwrap_or("\n")
    }
}
