//! The items of a file: declaring their names, then checking values, requirements and tests.

use super::context::{Context, Place};
use super::{Checker, Entity, Progress, Unit, defined_twice, node};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{self, Body, GlobalId, Kind, Role, Type};
use crate::syntax::tree::{self, ItemKind};
use crate::value::Value;
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) enum PendingGlobal<'a> {
    Value {
        file: usize,
        annotation: Option<&'a tree::Expr>,
        value: &'a tree::Expr,
    },
    /// One name of a tuple pattern: its place among `count` in another global.
    Part {
        whole: GlobalId,
        place: usize,
        count: usize,
        span: Span,
    },
}

impl<'a> Checker<'a> {
    pub(super) fn declare(&mut self, unit: &'a Unit) {
        let file = self.scopes.len();
        self.scopes.push(HashMap::new());
        for item in &unit.file.items {
            match &item.kind {
                ItemKind::Parameter { name, annotation, default } => {
                    let id =
                        self.add_global(PendingGlobal::Value { file, annotation: annotation.as_ref(), value: default });
                    self.name_global(id, name, Role::Parameter, &item.doc);
                }
                ItemKind::Definition { asked, pattern, annotation, value } => {
                    let id = self.add_global(PendingGlobal::Value { file, annotation: annotation.as_ref(), value });
                    if let (false, tree::Pattern::Name(_), None) = (asked, pattern, annotation) {
                        self.note_let(Entity::Global(id), file, None, value);
                    }
                    self.name_pattern(id, pattern, if *asked { Role::Ask } else { Role::Let }, &item.doc);
                }
                ItemKind::Function(function) => {
                    let id = self.add_function(file, None, function);
                    self.define(&function.name, Entity::Function(id));
                }
                ItemKind::Enum { name, constants } => {
                    let id = self.add_enum(&name.text, constants.iter().collect());
                    self.define(name, Entity::Enum(id));
                }
                ItemKind::Model(model) => self.declare_model(file, model),
                ItemKind::Use(_) | ItemKind::Requirement(_) | ItemKind::Test { .. } => {}
            }
        }
        self.import(unit);
    }

    /// A file's own names hide those it uses. `settle_roles` refuses a hidden parameter, which `--set` could not name.
    fn import(&mut self, unit: &'a Unit) {
        let file = self.scopes.len() - 1;
        let mut imported = HashMap::new();
        for (&name, &entity) in unit.uses.iter().flat_map(|&used| &self.scopes[used]) {
            let known = imported.entry(name).or_insert(entity);
            if *known != entity {
                *known = Entity::Ambiguous;
            }
        }
        for (name, entity) in imported {
            self.scopes[file].entry(name).or_insert(entity);
        }
    }

    pub(super) fn define(&mut self, name: &'a tree::Name, entity: Entity) {
        let file = self.scopes.len() - 1;
        self.note_new_entity(name, entity, None);
        if *self.scopes[file].entry(&name.text).or_insert(entity) != entity {
            self.errors.push(defined_twice(name));
        }
    }

    pub(super) fn add_enum(&mut self, name: &str, constants: Vec<&'a tree::Name>) -> ir::EnumId {
        let id = self.new_enum(name, &constants.iter().map(|name| name.text.as_str()).collect::<Vec<_>>());
        for (place, constant) in constants.into_iter().enumerate() {
            self.define(constant, Entity::EnumConstant(id, place));
        }
        id
    }

    pub(super) fn new_enum(&mut self, name: &str, constants: &[&'a str]) -> ir::EnumId {
        let id = self.program.enums.next_id();
        self.places.extend(constants.iter().map(|&constant| (Entity::Enum(id), constant)).zip(0..));
        self.enum_lists.push(Value::list((0..constants.len()).map(Value::from)));
        let constants = constants.iter().map(|&constant| constant.to_owned()).collect();
        self.program.enums.push(ir::Enum { name: name.to_owned(), constants });
        id
    }

    fn add_global(&mut self, pending: PendingGlobal<'a>) -> GlobalId {
        self.globals.push(Progress::Waiting(pending));
        self.program.globals.push(ir::Global::default())
    }

    fn name_global(&mut self, id: GlobalId, name: &'a tree::Name, role: Role, doc: &str) {
        if name.text != "_" {
            self.program.globals[id] =
                ir::Global { name: name.text.clone(), doc: doc.to_owned(), role, ..ir::Global::default() };
            self.define(name, Entity::Global(id));
        }
    }

    fn name_pattern(&mut self, whole: GlobalId, pattern: &'a tree::Pattern, role: Role, doc: &str) {
        match pattern {
            tree::Pattern::Name(name) => self.name_global(whole, name, role, doc),
            tree::Pattern::Tuple(parts, span) => {
                for (place, part) in parts.iter().enumerate() {
                    let id = self.add_global(PendingGlobal::Part { whole, place, count: parts.len(), span: *span });
                    self.name_pattern(id, part, role, doc);
                }
            }
        }
    }

    pub(super) fn check_items(&mut self, units: &'a [Arc<Unit>], extras: &'a [Arc<tree::Expr>]) {
        let main = units.len() - 1;
        self.program.doc = units[main].file.doc.clone();
        // These fail only for an item that is being checked, and here none is.
        for id in self.globals.ids() {
            _ = self.global_type(id);
        }
        for id in self.models.ids() {
            _ = self.need_model(id);
        }
        for id in self.functions.ids() {
            self.check_function(id);
        }
        for (file, unit) in units.iter().enumerate() {
            for item in &unit.file.items {
                match &item.kind {
                    ItemKind::Requirement(requirement) => {
                        let body = self.plain_body(file, |checker| checker.expr(requirement));
                        self.program.requirements.push(body);
                    }
                    ItemKind::Test { slow, condition, settings } if file == main => {
                        let condition = self.plain_body(file, |checker| checker.expect(condition, &Type::Bool));
                        let mut named = HashSet::new();
                        for (name, _) in settings.iter().filter(|(name, _)| !named.insert(&name.text)) {
                            self.errors.push(fault(format!("`{}` is set twice", name.text)).at(name.span));
                        }
                        let settings =
                            settings.iter().filter_map(|(name, value)| self.setting(file, name, value)).collect();
                        self.program.tests.push(ir::Test { slow: *slow, span: item.span, condition, settings });
                    }
                    _ => {}
                }
            }
        }
        self.settle_roles(units);
        for value in extras {
            let id = self.add_global(PendingGlobal::Value { file: main, annotation: None, value });
            self.program.globals[id].name =
                self.program.sources.locate(value.span).map_or("", |(source, _)| source.text.trim()).to_owned();
            self.program.globals[id].role = Role::Let;
            _ = self.global_type(id);
        }
    }

    /// Leaves callers the names that the main file sees, and only its own asks.
    fn settle_roles(&mut self, units: &[Arc<Unit>]) {
        let main = units.len() - 1;
        let main_start = units[main].file.items.first().map(|item| item.span);
        let main_offset =
            main_start.and_then(|span| self.program.sources.locate(span)).map(|(source, _)| source.offset);
        for id in self.program.globals.ids() {
            let global = &self.program.globals[id];
            let span = global.body.expr.span;
            let visible = self.scopes[main].get(global.name.as_str()) == Some(&Entity::Global(id));
            let own = self.program.sources.locate(span).map(|(source, _)| source.offset) == main_offset;
            if global.role == Role::Parameter && !visible {
                let error = fault(format!("the parameter `{}` has the name of something in another file", global.name));
                self.errors.push(error.at(span).help("rename one of them"));
            } else if global.role == Role::Parameter
                && self.program.type_contains(&global.ty, &mut |ty| matches!(ty, Type::Variable(_)))
            {
                let error = fault(format!("the type of the parameter `{}` is not clear from its default", global.name));
                self.errors.push(error.at(span).help(format!("write it, as in `param {}: [int] = []`", global.name)));
            }
            self.program.globals[id].role = match global.role {
                _ if !visible => Role::Hidden,
                Role::Ask if !own => Role::Let,
                role => role,
            };
        }
    }

    fn plain_body(&mut self, file: usize, check: impl FnOnce(&mut Self) -> ir::Expr) -> Body {
        self.body(Context::new(file, None, Place::Plain), check).0
    }

    fn setting(&mut self, file: usize, name: &tree::Name, value: &'a tree::Expr) -> Option<(GlobalId, Body)> {
        match self.scopes[file].get(name.text.as_str()) {
            Some(&Entity::Global(id)) if self.program.globals[id].role == Role::Parameter => {
                self.note_entity(&name.text, name.span, Entity::Global(id), None);
                let ty = self.program.globals[id].ty.clone();
                Some((id, self.plain_body(file, |checker| checker.expect(value, &ty))))
            }
            _ => {
                let parameters = self.program.globals.iter().filter(|global| global.role == Role::Parameter);
                let error = fault(format!("`{}` is not a parameter", name.text)).at(name.span);
                self.errors.push(error.suggest(&name.text, parameters.map(|global| global.name.as_str())));
                None
            }
        }
    }

    pub(super) fn global_type(&mut self, id: GlobalId) -> Outcome<Type> {
        let pending = match self.globals[id] {
            Progress::Waiting(pending) => pending,
            Progress::Done => return Ok(self.program.globals[id].ty.clone()),
            Progress::Running => {
                let error = fault(format!("`{}` is defined in terms of itself", self.program.globals[id].name));
                return Err(error.help("for a recurrence, write a `memo fn`"));
            }
        };
        self.globals[id] = Progress::Running;
        let mark = self.mark();
        let body = match pending {
            _ if let Some(stand_in) = self.check_if_only_domain(Entity::Global(id), None) => {
                self.program.globals[id].role = Role::Hidden;
                stand_in
            }
            PendingGlobal::Value { file, annotation, value } => {
                self.plain_body(file, |checker| checker.annotated(annotation, value))
            }
            PendingGlobal::Part { whole, place, count, span } => {
                self.plain_body(0, |checker| match checker.global_type(whole) {
                    Ok(ty) => checker.unpack(node(Kind::Global(whole), ty, span), place, count),
                    Err(error) => checker.recover(Err(error), span),
                })
            }
        };
        self.globals[id] = Progress::Done;
        let global = &mut self.program.globals[id];
        global.ty = body.expr.ty.clone();
        global.body = body;
        let ty = global.ty.clone();
        self.generalise(&ty, mark);
        Ok(ty)
    }

    /// The value for one of the `count` names of a pattern.
    pub(super) fn unpack(&mut self, whole: ir::Expr, place: usize, count: usize) -> ir::Expr {
        let span = whole.span;
        let ty = match self.parts_of(&whole.ty, count) {
            Ok(mut parts) => parts.swap_remove(place),
            Err(error) => return self.recover(Err(error), span),
        };
        let first = self.context.slots;
        let slots = ir::Pattern::Tuple((0..count).map(|_| ir::Pattern::Slot(self.context.new_slot())).collect());
        let bind = node(Kind::Bind(slots, Box::new(whole)), Type::Unit, span);
        node(Kind::Block(vec![bind, node(Kind::Local(first + place), ty.clone(), span)]), ty, span)
    }
}
