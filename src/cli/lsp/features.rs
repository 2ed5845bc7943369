//! The requests that only read: each is one question to a draft, put in the protocol's terms.

use super::Reply;
use super::documents::{Document, Documents, Lines};
use lsp_types::{self as lsp, CompletionItemKind, SymbolKind};
use trellis::unstable::{Candidate, Draft, Heading, Mistake, Reference, Sort};

pub fn diagnostics(documents: &Documents, document: &Document) -> lsp::PublishDiagnosticsParams {
    let mistakes = documents.draft(&document.path).mistakes();
    let mistakes = mistakes.unwrap_or_else(|error| vec![Mistake { bytes: 0..0, message: error.to_string() }]);
    let diagnostic = |mistake: Mistake| lsp::Diagnostic {
        range: document.lines.range(&mistake.bytes),
        severity: Some(lsp::DiagnosticSeverity::ERROR),
        source: Some("trellis".into()),
        message: mistake.message,
        ..Default::default()
    };
    lsp::PublishDiagnosticsParams::new(
        document.uri.clone(),
        mistakes.into_iter().map(diagnostic).collect(),
        Some(document.version),
    )
}

fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}

pub fn hover(documents: &Documents, params: lsp::HoverParams) -> Reply<Option<lsp::Hover>> {
    let (document, draft, byte) = documents.at(&params.text_document_position_params)?;
    Ok(draft.describe(byte).map_err(|error| error.to_string())?.map(|(bytes, text)| lsp::Hover {
        contents: lsp::HoverContents::Markup(markdown(text)),
        range: Some(document.lines.range(&bytes)),
    }))
}

/// The name at this byte of a draft.
pub fn reference_at(draft: &Draft, byte: usize) -> Reply<Option<Reference>> {
    let is_there = |Reference { place, .. }: &Reference| {
        place.path == draft.path && (place.bytes.start..=place.bytes.end).contains(&byte)
    };
    Ok(draft.references().map_err(|error| error.to_string())?.into_iter().find(is_there))
}

pub fn definition(
    documents: &Documents,
    params: lsp::GotoDefinitionParams,
) -> Reply<Option<lsp::GotoDefinitionResponse>> {
    let (_, draft, byte) = documents.at(&params.text_document_position_params)?;
    let definition = reference_at(&draft, byte)?.and_then(|reference| reference.definition);
    Ok(definition.and_then(|place| documents.location(&place)).map(Into::into))
}

fn kinds(sort: Sort) -> (CompletionItemKind, SymbolKind) {
    match sort {
        Sort::Parameter | Sort::Value | Sort::Ask => (CompletionItemKind::CONSTANT, SymbolKind::CONSTANT),
        Sort::Variable => (CompletionItemKind::VARIABLE, SymbolKind::VARIABLE),
        Sort::Function => (CompletionItemKind::FUNCTION, SymbolKind::FUNCTION),
        Sort::Model => (CompletionItemKind::CLASS, SymbolKind::CLASS),
        Sort::Enum => (CompletionItemKind::ENUM, SymbolKind::ENUM),
        Sort::EnumConstant => (CompletionItemKind::ENUM_MEMBER, SymbolKind::ENUM_MEMBER),
        Sort::Field | Sort::Member => (CompletionItemKind::FIELD, SymbolKind::FIELD),
        Sort::Move => (CompletionItemKind::METHOD, SymbolKind::METHOD),
        Sort::Test | Sort::Keyword => (CompletionItemKind::KEYWORD, SymbolKind::EVENT),
    }
}

pub fn completion(documents: &Documents, params: lsp::CompletionParams) -> Reply<Option<lsp::CompletionResponse>> {
    let (_, draft, byte) = documents.at(&params.text_document_position)?;
    let item = |Candidate { name, sort, detail, documentation }| lsp::CompletionItem {
        kind: Some(kinds(sort).0),
        detail: Some(detail).filter(|detail| !detail.is_empty() && *detail != name),
        documentation: (!documentation.is_empty()).then(|| lsp::Documentation::MarkupContent(markdown(documentation))),
        label: name,
        ..Default::default()
    };
    let items: Vec<_> = draft.candidates(byte).map_err(|error| error.to_string())?.into_iter().map(item).collect();
    Ok(Some(items.into()))
}

fn symbol(heading: Heading, lines: &Lines) -> lsp::DocumentSymbol {
    #[expect(deprecated, reason = "the protocol's crate has no way to leave the field out")]
    lsp::DocumentSymbol {
        name: heading.name,
        detail: None,
        kind: kinds(heading.sort).1,
        tags: None,
        deprecated: None,
        range: lines.range(&heading.bytes),
        selection_range: lines.range(&heading.name_bytes),
        children: Some(heading.parts.into_iter().map(|part| symbol(part, lines)).collect()),
    }
}

pub fn outline(documents: &Documents, params: lsp::DocumentSymbolParams) -> Reply<Option<lsp::DocumentSymbolResponse>> {
    let document = documents.get(&params.text_document.uri)?;
    let headings = documents.draft(&document.path).outline().map_err(|error| error.to_string())?;
    Ok(Some(headings.into_iter().map(|heading| symbol(heading, &document.lines)).collect::<Vec<_>>().into()))
}

/// A file with a syntax error is left as it is, as the error is shown already.
pub fn formatting(documents: &Documents, params: lsp::DocumentFormattingParams) -> Reply<Option<Vec<lsp::TextEdit>>> {
    let Document { path, lines, .. } = documents.get(&params.text_document.uri)?;
    let Ok(mut formatted) = documents.draft(path).formatted() else { return Ok(None) };
    if lines.text.contains("\r\n") {
        formatted = formatted.replace('\n', "\r\n");
    }
    let edit = (formatted != *lines.text).then(|| lsp::TextEdit::new(lines.range(&(0..lines.text.len())), formatted));
    Ok(Some(Vec::from_iter(edit)))
}
