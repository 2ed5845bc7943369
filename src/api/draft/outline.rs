//! A draft's items, and the clauses of its models.

use super::description::Sort;
use super::study::Study;
use crate::base::diagnostic::abridge;
use crate::base::source::Span;
use crate::syntax::tree::{Clause, Item, ItemKind, Name, Pattern};
use std::ops::Range;

pub struct Heading {
    pub name: String,
    pub sort: Sort,
    /// Of all of it, and of its name.
    pub bytes: Range<usize>,
    pub name_bytes: Range<usize>,
    pub parts: Vec<Heading>,
}

fn heading(study: &Study, name: &Name, sort: Sort, whole: Span, parts: Vec<Heading>) -> Option<Heading> {
    let bytes = study.place(whole)?.bytes;
    let name_bytes = study.place(name.span)?.bytes;
    Some(Heading { name: name.text.clone(), sort, bytes, name_bytes, parts })
}

fn names_in(pattern: &Pattern) -> Vec<&Name> {
    match pattern {
        Pattern::Name(name) => Vec::from_iter((name.text != "_").then_some(name)),
        Pattern::Tuple(parts, _) => parts.iter().flat_map(names_in).collect(),
    }
}

fn of_clause(study: &Study, clause: &Clause) -> Option<Heading> {
    let (name, sort, last) = match clause {
        Clause::Field { name, domain, start, .. } => (name, Sort::Field, start.as_ref().or(domain.as_ref())?),
        Clause::Unknown { name, domain } => (name, Sort::Field, domain),
        Clause::Helper(helper) => (&helper.name, Sort::Function, &helper.body),
        Clause::Move { name, body, .. } => (name, Sort::Move, body),
        _ => return None,
    };
    heading(study, name, sort, name.span.to(last.span), Vec::new())
}

fn of_item(study: &Study, item: &Item) -> Vec<Heading> {
    let one = |name: &Name, sort: Sort, parts: Vec<Heading>| heading(study, name, sort, item.span, parts);
    Vec::from_iter(match &item.kind {
        ItemKind::Definition { asked, pattern, .. } => {
            let sort = if *asked { Sort::Ask } else { Sort::Value };
            return names_in(pattern).into_iter().filter_map(|name| one(name, sort, Vec::new())).collect();
        }
        ItemKind::Parameter { name, .. } => one(name, Sort::Parameter, Vec::new()),
        ItemKind::Function(function) => one(&function.name, Sort::Function, Vec::new()),
        ItemKind::Enum { name, constants } => {
            let constant = |name: &Name| heading(study, name, Sort::EnumConstant, name.span, Vec::new());
            one(name, Sort::Enum, constants.iter().filter_map(constant).collect())
        }
        ItemKind::Model(model) => {
            one(&model.name, Sort::Model, model.clauses.iter().filter_map(|clause| of_clause(study, clause)).collect())
        }
        ItemKind::Test { .. } => {
            let text = abridge(study.program.sources.text(item.span).lines().next().unwrap_or("test"), 50);
            one(&Name { text, span: item.span }, Sort::Test, Vec::new())
        }
        ItemKind::Use(_) | ItemKind::Requirement(_) => None,
    })
}

pub fn of(study: &Study) -> Vec<Heading> {
    study.file().into_iter().flat_map(|file| &file.items).flat_map(|item| of_item(study, item)).collect()
}
