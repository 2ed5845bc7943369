//! What the editor has said that it can take, and so the form of each answer.

use line_index::WideEncoding;
use lsp_types::{self as lsp, CompletionItemKind, MarkupKind, PositionEncodingKind, SymbolKind};
use serde_json::Value;
use trellis::unstable::Sort;

/// Its capabilities stay JSON, so that one which is newer than this server, or malformed, spoils no other.
pub struct Client(pub Value);

impl Client {
    fn offers(&self, pointer: &str) -> bool {
        self.0.pointer(pointer).is_some_and(|value| *value == true || value.is_array())
    }

    /// The first of the client's list that the server knows too.
    fn choice<'k>(&self, pointer: &str, known: &[&'k str]) -> Option<&'k str> {
        let listed = self.0.pointer(pointer)?.as_array()?;
        listed.iter().find_map(|offer| known.iter().copied().find(|known| offer == known))
    }

    /// What columns are counted in: its name, and `None` for bytes.
    pub fn encoding(&self) -> (PositionEncodingKind, Option<WideEncoding>) {
        match self.choice("/general/positionEncodings", &["utf-8", "utf-16", "utf-32"]) {
            Some("utf-8") => (PositionEncodingKind::UTF8, None),
            Some("utf-32") => (PositionEncodingKind::UTF32, Some(WideEncoding::Utf32)),
            _ => (PositionEncodingKind::UTF16, Some(WideEncoding::Utf16)),
        }
    }

    pub fn takes_symbol_trees(&self) -> bool {
        self.offers("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport")
    }

    pub fn watches_files(&self) -> bool {
        self.offers("/workspace/didChangeWatchedFiles/dynamicRegistration")
    }

    fn markup(&self, formats: &str, markdown: String) -> lsp::MarkupContent {
        if self.choice(formats, &["markdown", "plaintext"]) == Some("markdown") {
            return lsp::MarkupContent { kind: MarkupKind::Markdown, value: markdown };
        }
        let lines: Vec<&str> = markdown.lines().filter(|line| !line.starts_with("```")).collect();
        lsp::MarkupContent { kind: MarkupKind::PlainText, value: lines.join("\n") }
    }

    pub fn hover(&self, markdown: String) -> lsp::HoverContents {
        lsp::HoverContents::Markup(self.markup("/textDocument/hover/contentFormat", markdown))
    }

    pub fn documentation(&self, markdown: String) -> lsp::Documentation {
        match self.markup("/textDocument/completion/completionItem/documentationFormat", markdown) {
            content if content.kind == MarkupKind::Markdown => lsp::Documentation::MarkupContent(content),
            content => lsp::Documentation::String(content.value),
        }
    }

    /// A client that lists no kinds knows only those of the protocol's first version.
    pub fn completion_kind(&self, sort: Sort) -> CompletionItemKind {
        let knows_all = self.offers("/textDocument/completion/completionItemKind/valueSet");
        match sort {
            Sort::Parameter | Sort::Value | Sort::Ask if knows_all => CompletionItemKind::CONSTANT,
            Sort::EnumConstant if knows_all => CompletionItemKind::ENUM_MEMBER,
            Sort::Parameter | Sort::Value | Sort::Ask | Sort::EnumConstant => CompletionItemKind::VALUE,
            Sort::Variable => CompletionItemKind::VARIABLE,
            Sort::Function => CompletionItemKind::FUNCTION,
            Sort::Model => CompletionItemKind::CLASS,
            Sort::Enum => CompletionItemKind::ENUM,
            Sort::Field | Sort::Member => CompletionItemKind::FIELD,
            Sort::Move => CompletionItemKind::METHOD,
            Sort::Test | Sort::Keyword => CompletionItemKind::KEYWORD,
        }
    }

    pub fn symbol_kind(&self, sort: Sort) -> SymbolKind {
        let knows_all = self.offers("/textDocument/documentSymbol/symbolKind/valueSet");
        match sort {
            Sort::EnumConstant if knows_all => SymbolKind::ENUM_MEMBER,
            Sort::Test | Sort::Keyword if knows_all => SymbolKind::EVENT,
            Sort::Parameter | Sort::Value | Sort::Ask | Sort::EnumConstant => SymbolKind::CONSTANT,
            Sort::Variable => SymbolKind::VARIABLE,
            Sort::Function | Sort::Test | Sort::Keyword => SymbolKind::FUNCTION,
            Sort::Model => SymbolKind::CLASS,
            Sort::Enum => SymbolKind::ENUM,
            Sort::Field | Sort::Member => SymbolKind::FIELD,
            Sort::Move => SymbolKind::METHOD,
        }
    }
}
