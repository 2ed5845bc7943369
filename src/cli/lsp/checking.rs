//! Keeps the mistakes that the editor shows up to date, checking only the files that a change can affect.

use super::documents::Documents;
use super::wire;
use lsp_types::notification::{Notification as _, PublishDiagnostics};
use lsp_types::{self as lsp, DiagnosticSeverity};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use trellis::unstable::{Draft, Mistake};

#[derive(Default)]
pub struct Checker {
    /// The open files that are to be checked, the most urgent last.
    stale: Vec<PathBuf>,
    /// For each open file, the identities of those that its last check read.
    read: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl Checker {
    pub fn has_work(&self) -> bool {
        !self.stale.is_empty()
    }

    fn put_first(&mut self, path: &Path) {
        self.stale.retain(|other| other != path);
        self.stale.push(path.to_owned());
    }

    pub fn text_changed(&mut self, path: &Path) {
        let real = Draft::identity(path);
        let users = self.read.iter().filter(|(_, read)| read.contains(&real)).map(|(user, _)| user.clone());
        users.collect::<Vec<_>>().iter().for_each(|user| self.put_first(user));
        self.put_first(path);
    }

    /// A file has come, gone or changed on disk, which may also change what a `use` finds.
    pub fn files_changed(&mut self, documents: &Documents) {
        self.read.retain(|path, _| documents.open().contains_key(path));
        documents.open().keys().for_each(|path| self.put_first(path));
    }

    pub fn check_one(&mut self, documents: &Documents) {
        let Some(document) = self.stale.pop().and_then(|path| documents.open().get(&path)) else { return };
        let mistakes = match documents.draft(&document.path).mistakes_and_files() {
            Ok((mistakes, files)) => {
                self.read.insert(document.path.clone(), files);
                mistakes
            }
            Err(error) => vec![Mistake { bytes: 0..0, message: error.to_string() }],
        };
        let diagnostic = |mistake: Mistake| lsp::Diagnostic {
            range: document.lines.range(&mistake.bytes),
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some("trellis".into()),
            message: mistake.message,
            ..Default::default()
        };
        publish(&document.uri, document.version, mistakes.into_iter().map(diagnostic).collect());
    }
}

pub fn publish(uri: &str, version: Option<i32>, diagnostics: Vec<lsp::Diagnostic>) {
    let mut params = json!({"uri": uri, "diagnostics": diagnostics});
    if let Some(version) = version {
        params["version"] = version.into();
    }
    wire::notify(PublishDiagnostics::METHOD, params);
}
