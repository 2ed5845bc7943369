//! Which items of a problem's files name which others. A `require` or a `test` is named by none.

use crate::base::diagnostic::Outcome;
use crate::base::sorting::ColdSort;
use crate::base::source::{Sources, Span};
use crate::check::{self, Meaning, Unit};
use crate::disk::Digest;
use crate::syntax::tokens::essence;
use crate::syntax::tree::{ItemKind, Kind};
use std::sync::Arc;

/// The items of all the files, in the order of their spans.
pub struct Dependencies(pub(super) Vec<Item>);

/// A parameter, a value, a function, an enum or a model.
pub(super) struct Item {
    span: Span,
    /// Of its tokens, where `ask` and `let` are alike.
    pub text: Digest,
    /// The places of the other items that it names, in the order of its text.
    pub uses: Vec<usize>,
    /// What it defines.
    names: Vec<String>,
    /// Whether it is a parameter whose default is just written out.
    pub is_literal: bool,
}

impl Dependencies {
    /// The names are resolved by the checker, so a field or a variable never counts as the item whose name it shares.
    pub fn of(sources: &Sources, units: &[Arc<Unit>]) -> Outcome<Dependencies> {
        let mut items = Vec::new();
        for item in units.iter().flat_map(|unit| &unit.file.items) {
            let mut tokens = essence(sources.text(item.span));
            if let Some(word @ &mut "ask") = tokens.iter_mut().find(|token| **token != "\n") {
                *word = "let";
            }
            let is_literal = matches!(&item.kind, ItemKind::Parameter { default, .. }
                if matches!(default.kind, Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Text(_)));
            items.push(Item {
                span: item.span,
                text: Digest::of(tokens),
                uses: Vec::new(),
                names: Vec::new(),
                is_literal,
            });
        }
        items.cold_sort_by_key(|item| item.span.start);
        let mut all = Dependencies(items);
        for mention in check::examine(sources, units)?.2.mentions {
            use Meaning::{Enum, EnumConstant, Function, Global, Model};
            if let Global(_) | Function(_) | Model(_) | Enum(_) | EnumConstant(_) = mention.meaning
                && let Some(user) = all.item_at(mention.span)
                && let Some(used) = mention.definition.and_then(|span| all.item_at(span))
            {
                if user != used {
                    all.0[user].uses.push(used);
                } else if mention.definition == Some(mention.span) {
                    all.0[user].names.push(sources.text(mention.span).to_owned());
                }
            }
        }
        Ok(all)
    }

    /// The place of the item that holds this code.
    pub(super) fn item_at(&self, span: Span) -> Option<usize> {
        let place = self.0.partition_point(|item| item.span.start <= span.start).checked_sub(1)?;
        (span.start < self.0[place].span.end).then_some(place)
    }

    /// For an expression from outside the files: all the items that it names, and perhaps more.
    pub(super) fn named_in(&self, text: &str) -> Vec<usize> {
        (0..self.0.len()).filter(|&place| self.0[place].names.iter().any(|name| text.contains(name))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{self, Expr};
    use crate::syntax;

    /// A use that the checker failed to note would let a stale answer through.
    #[test]
    fn all_that_the_bundled_problems_run_is_among_their_dependencies() {
        stacker::grow(1 << 28, compare_with_the_code);
    }

    fn compare_with_the_code() {
        let mut uses = 0;
        for (name, text) in crate::examples().iter().filter(|(_, text)| !text.contains("\nuse ")) {
            let mut sources = Sources::default();
            let file = syntax::parse_file(sources.add(name, text.to_string()).unwrap()).unwrap();
            let units = [Arc::new(Unit { file, uses: Vec::new() })];
            let Ok(program) = check::check(&sources, &units, &[]) else { panic!("{name} has an error") };
            let found = Dependencies::of(&sources, &units).unwrap();
            let of_models = program.models.ids().flat_map(|model| program.model_code(model));
            for Expr { kind, span, .. } in program.plain_code().into_iter().chain(of_models) {
                let definition = match *kind {
                    ir::Kind::Global(id) => program.globals[id].body.expr.span,
                    ir::Kind::Call(id, _) => program.functions[id].body.expr.span,
                    ir::Kind::Instance(id, _) => program.models[id].span,
                    _ => continue,
                };
                let [user, used] = [*span, definition].map(|span| found.item_at(span).unwrap());
                assert!(user == used || found.0[user].uses.contains(&used), "{name}, line {}", sources.line(*span));
                uses += 1;
            }
        }
        assert!(uses > 100);
    }
}
