//! The files that the editor has open, and the addresses of those and of others.

use super::Reply;
use super::lines::Lines;
use super::params::{Changed, Named, Text};
use line_index::WideEncoding;
use lsp_types::Position;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use trellis::unstable::{Draft, Place};
use url::Url;

pub struct Document {
    /// As the editor spells it.
    pub uri: String,
    pub path: PathBuf,
    pub version: Option<i32>,
    pub lines: Lines,
}

pub struct Documents {
    open: BTreeMap<PathBuf, Document>,
    encoding: Option<WideEncoding>,
    /// Holds a copy of each bundled problem that the editor has been sent to.
    copies: OnceCell<Option<tempfile::TempDir>>,
}

/// A document that was never saved has no path, and is known by its whole address.
pub fn path_of(uri: &str) -> PathBuf {
    let path = Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    path.unwrap_or_else(|| uri.into())
}

/// The address of a file that is not open. It goes through the same links as `path`, as the editor's folder does,
/// unless a `..` climbs out of one.
fn address_of(path: &Path) -> Option<String> {
    let real = Draft::identity(path);
    let plain = Url::from_file_path(path).ok().and_then(|url| Url::parse(url.as_str()).ok());
    let is_same = |url: &Url| url.to_file_path().is_ok_and(|path| Draft::identity(&path) == real);
    let url = plain.filter(is_same).or_else(|| Url::from_file_path(&real).ok())?;
    // A browser takes these as they are, but the protocol's standard for addresses does not.
    let escape = |text: String, odd: char| text.replace(odd, &format!("%{:02X}", u32::from(odd)));
    Some("[]|^\\".chars().fold(url.into(), escape))
}

impl Documents {
    pub fn new(encoding: Option<WideEncoding>) -> Documents {
        Documents { open: BTreeMap::new(), encoding, copies: OnceCell::new() }
    }

    pub fn lines(&self, text: Arc<str>) -> Lines {
        Lines::of(text, self.encoding)
    }

    pub fn put(&mut self, Text { uri, version, text }: Text) {
        let path = path_of(&uri);
        self.open.insert(path.clone(), Document { uri, path, version, lines: self.lines(text.into()) });
    }

    pub fn change(&mut self, Changed { text_document, content_changes }: Changed) {
        let Some(Document { lines, version, .. }) = self.open.get_mut(&path_of(&text_document.uri)) else { return };
        *version = text_document.version;
        for change in content_changes {
            let mut text = change.text;
            if let Some(range) = change.range {
                let start = lines.byte(range.start);
                text = format!("{}{text}{}", &lines.text[..start], &lines.text[lines.byte(range.end).max(start)..]);
            }
            *lines = Lines::of(text.into(), self.encoding);
        }
    }

    pub fn close(&mut self, path: &Path) {
        self.open.remove(path);
    }

    pub fn open(&self) -> &BTreeMap<PathBuf, Document> {
        &self.open
    }

    pub fn get(&self, uri: &str) -> Reply<&Document> {
        self.open.get(&path_of(uri)).ok_or_else(|| format!("{uri} is not open"))
    }

    /// The file at `path`, which sees every open file as the editor has it.
    pub fn draft(&self, path: &Path) -> Draft {
        let texts = self.open.values().map(|document| (document.path.clone(), document.lines.text.clone())).collect();
        Draft { path: path.to_owned(), texts }
    }

    /// The draft and the byte that a request is about.
    pub fn at(&self, named: &Named, position: Position) -> Reply<(&Document, Draft, usize)> {
        let document = self.get(&named.uri)?;
        Ok((document, self.draft(&document.path), document.lines.byte(position)))
    }

    /// An open file keeps the address that the editor gave it, by whichever path it is reached.
    pub fn uri(&self, path: &Path) -> Option<String> {
        let real = Draft::identity(path);
        let by_another_path = || self.open.values().find(|document| Draft::identity(&document.path) == real);
        self.open.get(path).or_else(by_another_path).map(|document| document.uri.clone()).or_else(|| address_of(path))
    }

    pub fn location(&self, place: &Place) -> Option<Value> {
        let mut path = place.path.clone();
        if place.is_bundled {
            path = self.copies.get_or_init(|| tempfile::tempdir().ok()).as_ref()?.path().join(path.file_name()?);
            std::fs::write(&path, &*place.text).ok()?;
        }
        Some(json!({"uri": self.uri(&path)?, "range": self.lines(place.text.clone()).range(&place.bytes)}))
    }
}
