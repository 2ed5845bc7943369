//! The parts of the editor's messages that the server reads.
//!
//! An address is kept as text: lsp-types refuses one with `[`, `]` or `|`, which some editors send unescaped.

use lsp_types as lsp;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Named {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfDocument {
    pub text_document: Named,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AtPosition {
    pub text_document: Named,
    pub position: lsp::Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct References {
    pub text_document: Named,
    pub position: lsp::Position,
    pub context: lsp::ReferenceContext,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rename {
    pub text_document: Named,
    pub position: lsp::Position,
    pub new_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Actions {
    pub text_document: Named,
    pub range: lsp::Range,
    #[serde(default)]
    pub context: ActionContext,
}

#[derive(Default, Deserialize)]
pub struct ActionContext {
    pub only: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Text {
    pub uri: String,
    pub version: Option<i32>,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub text_document: Text,
}

#[derive(Deserialize)]
pub struct Versioned {
    pub uri: String,
    pub version: Option<i32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    pub text_document: Versioned,
    pub content_changes: Vec<lsp::TextDocumentContentChangeEvent>,
}
