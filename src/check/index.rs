//! For an editor: what each name in the text stands for, and which names could stand at the cursor.

use super::{Checker, Entity};
use crate::base::source::Span;
use crate::ir::{BUILTINS, EnumId, FunctionId, GlobalId, ModelId, Type};
use crate::syntax::tree;
use hashbrown::HashMap;

/// A name that an editor puts at its cursor, to learn what could stand there.
pub const CURSOR: &str = "__cursor__";

#[derive(Clone)]
pub enum Meaning {
    Variable {
        ty: Type,
        mutable: bool,
    },
    Global(GlobalId),
    Function(FunctionId),
    Model(ModelId),
    Enum(EnumId),
    EnumConstant(EnumId),
    Field(ModelId, usize),
    Move(ModelId, usize),
    /// What follows a dot, or names an argument. Its type is not always known.
    Part(Option<Type>),
    Builtin,
}

/// What has a definition. That may be checked later than a name that stands for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Defined {
    At(Span),
    Entity(Entity),
    /// An argument, a `let` or a field.
    InModel(ModelId, String),
    Formal(FunctionId, String),
    Move(ModelId, String),
    /// A name that a choice binds, by which a move's part is read.
    Chosen(ModelId, String),
}

pub struct Mention {
    pub span: Span,
    pub meaning: Meaning,
    pub definition: Option<Span>,
}

#[derive(Default)]
pub struct Index {
    /// In the order of the text, with the definitions among them.
    pub mentions: Vec<Mention>,
    /// What could stand for [`CURSOR`], if the checker has come to that.
    pub candidates: Option<Vec<(String, Meaning)>>,
}

#[derive(Default)]
pub(super) struct Notes {
    mentions: Vec<(Span, Meaning, Option<Defined>)>,
    definitions: HashMap<Defined, Vec<Span>>,
    candidates: Option<Vec<(String, Meaning)>>,
}

/// The functions that every file has.
pub fn builtin_names<'a>() -> impl Iterator<Item = &'a str> {
    BUILTINS.iter().map(|builtin| builtin.name).chain(super::special_forms::names())
}

impl Notes {
    pub fn into_index(self) -> Index {
        // Where a move's part is read by name, all the choices that bind that name are one thing.
        let mut first_of = HashMap::new();
        for (.., defined) in &self.mentions {
            if let Some(chosen @ Defined::Chosen(..)) = defined
                && let Some(spans) = self.definitions.get(chosen)
            {
                first_of.extend(spans.iter().map(|&span| (span, spans[0])));
            }
        }
        let definition = |defined: Defined| match defined {
            Defined::At(span) => Some(span),
            other => self.definitions.get(&other).map(|spans| spans[0]),
        };
        let mention = |(span, meaning, defined): (Span, Meaning, Option<Defined>)| {
            let definition = defined.and_then(definition).map(|span| *first_of.get(&span).unwrap_or(&span));
            Mention { span, meaning, definition }
        };
        let mut mentions: Vec<Mention> = self.mentions.into_iter().map(mention).collect();
        mentions.sort_by_key(|mention| mention.span.start);
        mentions.dedup_by_key(|mention| mention.span);
        Index { mentions, candidates: self.candidates }
    }
}

impl Checker<'_> {
    /// Of several notes about one name, the first is kept.
    pub(super) fn note(&self, span: Span, what: impl FnOnce() -> (Meaning, Option<Defined>)) {
        if let Some(notes) = &self.notes {
            let (meaning, defined) = what();
            notes.borrow_mut().mentions.push((span, meaning, defined));
        }
    }

    pub(super) fn note_definition(&self, span: Span, defined: impl FnOnce() -> Defined) {
        if let Some(notes) = &self.notes {
            notes.borrow_mut().definitions.entry(defined()).or_default().push(span);
        }
    }

    fn meaning_of(&self, name: &str, entity: Entity, model: Option<ModelId>) -> (Meaning, Option<Defined>) {
        let meaning = match (entity, model) {
            (Entity::Global(id), _) => Meaning::Global(id),
            (Entity::Function(id), _) => Meaning::Function(id),
            (Entity::Model(id), _) => Meaning::Model(id),
            (Entity::Enum(id), _) => Meaning::Enum(id),
            (Entity::EnumConstant(id, _), _) => Meaning::EnumConstant(id),
            (Entity::Field(place), Some(model)) => {
                return (Meaning::Field(model, place), Some(Defined::InModel(model, name.to_owned())));
            }
            (Entity::Constant(place), Some(model)) => {
                let ty = self.models[model].constants[place].clone();
                return (Meaning::Variable { ty, mutable: false }, Some(Defined::InModel(model, name.to_owned())));
            }
            (Entity::Derived(place), Some(model)) => {
                let ty = self.models[model].derived[place].clone();
                return (Meaning::Variable { ty, mutable: false }, Some(Defined::InModel(model, name.to_owned())));
            }
            _ => return (Meaning::Part(None), None),
        };
        (meaning, Some(Defined::Entity(entity)))
    }

    /// A name that is not a variable's, where it is used.
    pub(super) fn note_entity(&self, name: &str, span: Span, entity: Entity, model: Option<ModelId>) {
        self.note(span, || self.meaning_of(name, entity, model));
    }

    /// The same where it is defined.
    pub(super) fn note_new_entity(&self, name: &tree::Name, entity: Entity, model: Option<ModelId>) {
        self.note_entity(&name.text, name.span, entity, model);
        self.note_definition(name.span, || {
            self.meaning_of(&name.text, entity, model).1.unwrap_or(Defined::At(name.span))
        });
    }

    /// A name that stands for a value or a type.
    pub(super) fn note_name(&self, name: &str, span: Span) {
        match (&self.notes, self.context.local(name)) {
            (None, _) => {}
            (_, Some(local)) => {
                self.note(span, || {
                    (Meaning::Variable { ty: local.ty.clone(), mutable: local.mutable }, Some(Defined::At(local.span)))
                });
            }
            (_, None) => self.note_outer_name(name, span, |_| true),
        }
    }

    /// A name that is called. Functions and values have names of their own.
    pub(super) fn note_callee(&self, name: &str, span: Span) {
        if self.notes.is_some() {
            self.note_outer_name(name, span, |entity| matches!(entity, Entity::Function(_) | Entity::Model(_)));
        }
    }

    fn note_outer_name(&self, name: &str, span: Span, suits: fn(Entity) -> bool) {
        match self.entity(name).filter(|&entity| suits(entity)) {
            Some(entity) => self.note_entity(name, span, entity, self.context.model),
            None if builtin_names().any(|known| known == name) => self.note(span, || (Meaning::Builtin, None)),
            None => self.offer(name, || self.visible_names()),
        }
    }

    /// The arguments that are given by name.
    pub(super) fn note_labels<T>(&self, arguments: &[(Option<&tree::Name>, T)], defined: impl Fn(String) -> Defined) {
        for label in arguments.iter().filter_map(|(label, _)| *label) {
            self.note(label.span, || (Meaning::Part(None), Some(defined(label.text.clone()))));
        }
    }

    /// Keeps the candidates, if this name is the cursor.
    pub(super) fn offer(&self, name: &str, candidates: impl FnOnce() -> Vec<(String, Meaning)>) {
        if let Some(notes) = self.notes.as_ref().filter(|_| name == CURSOR) {
            notes.borrow_mut().candidates = Some(candidates());
        }
    }

    fn visible_names(&self) -> Vec<(String, Meaning)> {
        let of_name = |name: &str| {
            let meaning = match self.context.local(name) {
                Some(local) => Meaning::Variable { ty: local.ty.clone(), mutable: local.mutable },
                None => self.meaning_of(name, self.entity(name)?, self.context.model).0,
            };
            Some((name.to_owned(), meaning))
        };
        self.names_in_scope().filter_map(of_name).collect()
    }
}
