//! The requests that only read: each is one question to a draft, put in the protocol's terms.

use super::Reply;
use super::client::Client;
use super::documents::{Document, Documents};
use super::params::{AtPosition, OfDocument};
use lsp_types as lsp;
use serde_json::{Value, json};
use trellis::unstable::{Candidate, Draft, Heading, Reference};

pub fn hover(documents: &Documents, client: &Client, params: AtPosition) -> Reply<Option<lsp::Hover>> {
    let (document, draft, byte) = documents.at(&params.text_document, params.position)?;
    let hover = |(bytes, text)| lsp::Hover { contents: client.hover(text), range: Some(document.lines.range(&bytes)) };
    Ok(draft.describe(byte).map_err(|error| error.to_string())?.map(hover))
}

/// The name at this byte of a draft.
pub fn reference_at(draft: &Draft, byte: usize) -> Reply<Option<Reference>> {
    let is_there = |Reference { place, .. }: &Reference| {
        place.path == draft.path && (place.bytes.start..=place.bytes.end).contains(&byte)
    };
    Ok(draft.references().map_err(|error| error.to_string())?.into_iter().find(is_there))
}

pub fn definition(documents: &Documents, params: AtPosition) -> Reply<Option<Value>> {
    let (_, draft, byte) = documents.at(&params.text_document, params.position)?;
    let definition = reference_at(&draft, byte)?.and_then(|reference| reference.definition);
    Ok(definition.and_then(|place| documents.location(&place)))
}

pub fn completion(documents: &Documents, client: &Client, params: AtPosition) -> Reply<Vec<lsp::CompletionItem>> {
    let (_, draft, byte) = documents.at(&params.text_document, params.position)?;
    let item = |Candidate { name, sort, detail, documentation }| lsp::CompletionItem {
        kind: Some(client.completion_kind(sort)),
        detail: Some(detail).filter(|detail| !detail.is_empty() && *detail != name),
        documentation: (!documentation.is_empty()).then(|| client.documentation(documentation)),
        label: name,
        ..Default::default()
    };
    Ok(draft.candidates(byte).map_err(|error| error.to_string())?.into_iter().map(item).collect())
}

fn symbol_tree(heading: &Heading, document: &Document, client: &Client) -> Value {
    json!({
        "name": heading.name,
        "kind": client.symbol_kind(heading.sort),
        "range": document.lines.range(&heading.bytes),
        "selectionRange": document.lines.range(&heading.name_bytes),
        "children": Vec::from_iter(heading.parts.iter().map(|part| symbol_tree(part, document, client))),
    })
}

fn flat_symbols(heading: &Heading, document: &Document, client: &Client) -> Vec<Value> {
    let mut symbols = vec![json!({
        "name": heading.name,
        "kind": client.symbol_kind(heading.sort),
        "location": {"uri": document.uri, "range": document.lines.range(&heading.bytes)},
    })];
    for mut part in heading.parts.iter().flat_map(|part| flat_symbols(part, document, client)) {
        part["containerName"] = heading.name.as_str().into();
        symbols.push(part);
    }
    symbols
}

pub fn outline(documents: &Documents, client: &Client, params: OfDocument) -> Reply<Vec<Value>> {
    let document = documents.get(&params.text_document.uri)?;
    let headings = documents.draft(&document.path).outline().map_err(|error| error.to_string())?;
    Ok(if client.takes_symbol_trees() {
        headings.iter().map(|heading| symbol_tree(heading, document, client)).collect()
    } else {
        headings.iter().flat_map(|heading| flat_symbols(heading, document, client)).collect()
    })
}

/// A file with a syntax error is left as it is, as the error is shown already.
pub fn formatting(documents: &Documents, params: OfDocument) -> Reply<Option<Vec<lsp::TextEdit>>> {
    let Document { path, lines, .. } = documents.get(&params.text_document.uri)?;
    let Ok(formatted) = documents.draft(path).formatted() else { return Ok(None) };
    let formatted = formatted.replace('\n', lines.line_end());
    let edit = (formatted != *lines.text).then(|| lsp::TextEdit::new(lines.range(&(0..lines.text.len())), formatted));
    Ok(Some(Vec::from_iter(edit)))
}
