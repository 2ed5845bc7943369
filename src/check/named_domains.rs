//! Domains that a `let` has named.
//!
//! `let Cell = (0..6, 0..6)` is a value too, and `let Row = [bool; n]` is none. Where such a name stands for a domain, its
//! text is read again as one. How it is written decides between that and taking the items of its value.

use super::context::Context;
use super::{Checker, Entity, node};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Body, Bounds, Domain, Kind, ModelId, Type};
use crate::syntax::tree::{self, Form, Generator, Operator};

/// How much an expression looks like a domain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Writing {
    Plain,
    /// It is one if its parts are lists or sets, as in `(cells, colours)`.
    Possible,
    /// It has a range or an enum.
    Likely,
    /// It is no value.
    Certain,
}

#[derive(Clone, Copy)]
pub(super) struct Let<'a> {
    file: usize,
    tree: &'a tree::Expr,
    /// How many names its model had by then. A later one must not hide what the text meant.
    names_above: usize,
    writing: Option<Writing>,
    is_being_read: bool,
}

type Key = (Entity, Option<ModelId>);

impl<'a> Checker<'a> {
    pub(super) fn note_let(&mut self, entity: Entity, file: usize, model: Option<ModelId>, tree: &'a tree::Expr) {
        let names_above = model.map_or(0, |model| self.models[model].names.len());
        self.lets.insert((entity, model), Let { file, tree, names_above, writing: None, is_being_read: false });
    }

    fn key_of(&self, name: &str) -> Option<Key> {
        let entity = self.entity(name).filter(|_| self.context.local(name).is_none())?;
        Some((entity, self.context.model.filter(|_| matches!(entity, Entity::Constant(_)))))
    }

    fn writing_of(&mut self, key: Key) -> Writing {
        let Some(own) = self.lets.get_mut(&key) else { return Writing::Plain };
        if let Some(writing) = own.writing {
            return writing;
        }
        // One that names itself is a plain value, and a mistake.
        own.writing = Some(Writing::Plain);
        let Let { file, tree, names_above, .. } = *own;
        let mut writing = Writing::Plain;
        self.body(Context::of_let(file, key.1, names_above), |checker| {
            writing = checker.writing(tree, &[]);
            Default::default()
        });
        self.lets.entry(key).and_modify(|own| own.writing = Some(writing));
        writing
    }

    /// `variables` are those of the comprehensions around it.
    pub(super) fn writing(&mut self, tree: &'a tree::Expr, variables: &[&str]) -> Writing {
        use tree::Kind::*;
        let mut of_parts = |parts: &mut dyn Iterator<Item = &'a tree::Expr>| {
            parts.map(|part| self.writing(part, variables)).fold(Writing::Possible, Writing::max)
        };
        match &tree.kind {
            Binary(Operator::Range | Operator::RangeInclusive, ..) => Writing::Likely,
            UpTo { .. } => Writing::Certain,
            Set(items)
                if matches!(
                    &items[..],
                    [tree::Expr { kind: Binary(Operator::Range | Operator::RangeInclusive, ..), .. }]
                ) =>
            {
                Writing::Certain
            }
            Copies(item, _) => of_parts(&mut std::iter::once(&**item)),
            Tuple(parts) => of_parts(&mut parts.iter()),
            Set(items) if items.len() == 1 => of_parts(&mut items.iter()),
            List(items) if items.len() == 1 && of_parts(&mut items.iter()) == Writing::Certain => Writing::Certain,
            Map(entries) if let [(key, item)] = &entries[..] => of_parts(&mut [key, item].into_iter()),
            Call(callee, parts) if matches!(&callee.kind, Name(name) if name == "record") => {
                of_parts(&mut parts.iter().map(|part| &part.value))
            }
            Comprehension { form: form @ (Form::List | Form::Map), item, generators } => {
                let mut variables = variables.to_vec();
                for generator in generators {
                    if let Generator::For(pattern, _) = generator {
                        variables.extend(pattern.names().into_iter().map(|name| name.text.as_str()));
                    }
                }
                match self.writing(item, &variables) {
                    // A list of lists is far more often a list of choices.
                    Writing::Possible if *form == Form::List => Writing::Plain,
                    writing => writing,
                }
            }
            Name(name) if variables.contains(&name.as_str()) || self.context.local(name).is_some() => Writing::Plain,
            Name(name) => match self.key_of(name) {
                Some((Entity::Enum(_), _)) => Writing::Likely,
                Some(key) => self.writing_of(key),
                None if self.named_type(name).is_some() => Writing::Certain,
                None => Writing::Plain,
            },
            _ => Writing::Plain,
        }
    }

    pub(super) fn is_only_domain(&mut self, name: &str) -> bool {
        self.key_of(name).is_some_and(|key| self.writing_of(key) == Writing::Certain)
    }

    /// If the `let` is no value: checks it, and gives code to stand in its place.
    pub(super) fn check_if_only_domain(&mut self, entity: Entity, model: Option<ModelId>) -> Option<Body> {
        let key = (entity, model);
        if self.writing_of(key) != Writing::Certain {
            return None;
        }
        let Let { file, tree, names_above, .. } = *self.lets.get(&key)?;
        let check = |checker: &mut Self| node(Kind::Nothing, checker.domain(tree).1, tree.span);
        Some(self.body(Context::of_let(file, model, names_above), check).0)
    }

    /// Gives `None` if the name is just that of a value.
    pub(super) fn named_domain(&mut self, name: &str, span: Span) -> Outcome<Option<(Domain, Type)>> {
        let Some(key) = self.key_of(name).filter(|&key| self.writing_of(key) > Writing::Plain) else { return Ok(None) };
        let own = self.lets[&key];
        if own.is_being_read {
            return Err(fault(format!("`{name}` is defined in terms of itself")));
        }
        self.note_name(name, span);
        if let (Entity::Constant(place), Some(model)) = key {
            self.models[model].unread.remove(&place);
        }
        self.lets.insert(key, Let { is_being_read: true, ..own });
        let mut reading = Ok(None);
        let (Body { slots, .. }, _) = self.body(Context::of_let(own.file, key.1, own.names_above), |checker| {
            reading = checker.reading(own.tree);
            Default::default()
        });
        self.lets.insert(key, own);
        let Some((domain, ty)) = reading? else { return Ok(None) };
        let ty = self.limit_size(node(Kind::Nothing, ty, span))?.ty;
        Ok(Some((Domain::Named(Box::new(Bounds { domain, slots, span: own.tree.span })), ty)))
    }
}
