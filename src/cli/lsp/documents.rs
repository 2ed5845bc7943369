//! The files that the editor has open, and positions in them. The protocol counts columns in UTF-16.

use super::Reply;
use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{self as lsp, Position, Uri};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use trellis::unstable::{Draft, Place};
use url::Url;

pub struct Lines {
    pub text: Arc<str>,
    index: LineIndex,
}

impl Lines {
    pub fn of(text: Arc<str>) -> Lines {
        Lines { index: LineIndex::new(&text), text }
    }

    /// A position past the end of its line is at that end.
    pub fn byte(&self, Position { line, character }: Position) -> usize {
        let Some(whole) = self.index.line(line) else { return self.text.len() };
        let length = self.text[whole].trim_end_matches(['\r', '\n']).len();
        let wide = WideLineCol { line, col: character.min(length as u32) };
        let column = self.index.to_utf8(WideEncoding::Utf16, wide).map_or(length, |narrow| narrow.col as usize);
        self.text.floor_char_boundary(usize::from(whole.start()) + column.min(length))
    }

    fn position(&self, byte: usize) -> Position {
        let narrow = self.index.try_line_col(TextSize::new(self.text.floor_char_boundary(byte) as u32));
        let wide = narrow.and_then(|narrow| self.index.to_wide(WideEncoding::Utf16, narrow));
        wide.map_or(Position::default(), |wide| Position::new(wide.line, wide.col))
    }

    pub fn range(&self, bytes: &Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(bytes.start), self.position(bytes.end))
    }
}

pub struct Document {
    pub uri: Uri,
    pub path: PathBuf,
    pub version: i32,
    pub lines: Lines,
}

#[derive(Default)]
pub struct Documents {
    open: BTreeMap<PathBuf, Document>,
    /// Holds a copy of each bundled problem that the editor has been sent to.
    copies: std::cell::OnceCell<Option<tempfile::TempDir>>,
}

/// A document that was never saved has no path, and is known by its whole address.
fn path_of(uri: &Uri) -> PathBuf {
    let path =
        Url::parse(uri.as_str()).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    path.unwrap_or_else(|| uri.as_str().into())
}

/// The path without any `..`, as a `use` may have.
pub fn plain(path: &Path) -> PathBuf {
    let url = Url::from_file_path(path).ok().and_then(|url| Url::parse(url.as_str()).ok());
    url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| path.to_owned())
}

impl Documents {
    pub fn put(&mut self, uri: Uri, version: i32, text: &str) {
        let path = path_of(&uri);
        self.open.insert(path.clone(), Document { uri, path, version, lines: Lines::of(text.into()) });
    }

    pub fn change(
        &mut self,
        document: &lsp::VersionedTextDocumentIdentifier,
        change: lsp::TextDocumentContentChangeEvent,
    ) {
        let mut text = change.text;
        if let (Some(range), Ok(Document { lines, .. })) = (change.range, self.get(&document.uri)) {
            text = format!("{}{text}{}", &lines.text[..lines.byte(range.start)], &lines.text[lines.byte(range.end)..]);
        }
        self.put(document.uri.clone(), document.version, &text);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.open.remove(&path_of(uri));
    }

    pub fn open(&self) -> impl Iterator<Item = &Document> {
        self.open.values()
    }

    pub fn get(&self, uri: &Uri) -> Reply<&Document> {
        self.open.get(&path_of(uri)).ok_or_else(|| format!("{} is not open", uri.as_str()))
    }

    /// The file at `path`, which sees every open file as the editor has it.
    pub fn draft(&self, path: &Path) -> Draft {
        let texts = self.open().map(|document| (document.path.clone(), document.lines.text.clone())).collect();
        Draft { path: path.to_owned(), texts }
    }

    /// The draft and the byte that a request is about.
    pub fn at(&self, place: &lsp::TextDocumentPositionParams) -> Reply<(&Document, Draft, usize)> {
        let document = self.get(&place.text_document.uri)?;
        Ok((document, self.draft(&document.path), document.lines.byte(place.position)))
    }

    /// An open file keeps the address that the editor gave it.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        let path = plain(path);
        self.open
            .get(&path)
            .map(|document| document.uri.clone())
            .or_else(|| Url::from_file_path(path).ok()?.as_str().parse().ok())
    }

    pub fn location(&self, place: &Place) -> Option<lsp::Location> {
        let mut path = place.path.clone();
        if place.is_bundled {
            path = self.copies.get_or_init(|| tempfile::tempdir().ok()).as_ref()?.path().join(path.file_name()?);
            std::fs::write(&path, &*place.text).ok()?;
        }
        Some(lsp::Location::new(self.uri(&path)?, Lines::of(place.text.clone()).range(&place.bytes)))
    }
}
