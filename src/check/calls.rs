//! Calls: what a name stands for where it is called, and the calls of functions and models.

use super::arguments::{Argument, Given};
use super::context::Place;
use super::index::Defined;
use super::{Checker, Entity, ambiguous, node};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, FunctionId, Kind, ModelId, Type};
use crate::syntax::tree;

impl<'a> Checker<'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a tree::Expr,
        arguments: &'a [tree::Argument],
        span: Span,
    ) -> Outcome<Expr> {
        let mut arguments: Vec<Argument> =
            arguments.iter().map(|argument| (argument.name.as_ref(), Given::Tree(&argument.value))).collect();
        let (name, name_span) = match &callee.kind {
            tree::Kind::Name(name) => (name, callee.span),
            tree::Kind::Member(owner, name) => {
                if let Some(Entity::Model(model)) = self.namespace(owner) {
                    return self.move_value(model, name, &arguments, span);
                }
                arguments.insert(0, (None, Given::Tree(owner)));
                (&name.text, name.span)
            }
            _ => return Err(fault("only a name can be called").at(callee.span).help("write a product with `*`")),
        };
        self.note_callee(name, name_span);
        // Functions and values have names of their own, so `let count = count(m)` works.
        match self.entity(name) {
            Some(Entity::Function(id)) => self.call_function(id, &arguments, span),
            Some(Entity::Model(id)) => self.instance(id, &arguments, span),
            Some(Entity::Ambiguous) => Err(ambiguous(name)),
            _ if super::special_forms::names().any(|known| known == name) => self.special_form(name, arguments, span),
            _ if crate::ir::BUILTINS.iter().any(|builtin| builtin.name == name) => self.builtin(name, arguments, span),
            None if self.context.local(name).is_none() => Err(self.unknown_name(name).at(name_span)),
            _ => Err(fault(format!("`{name}` is not a function"))
                .at(name_span)
                .help("index a list with square brackets")),
        }
    }

    fn call_function(&mut self, id: FunctionId, arguments: &[Argument<'a>], span: Span) -> Outcome<Expr> {
        self.need_function(id)?;
        let function = &self.program.functions[id];
        let name = function.name.clone();
        let formals = function.formals.clone();
        let result = function.result.clone();
        let effects = function.effects;
        if result == Type::Never && formals.is_empty() && !arguments.is_empty() {
            return Err(fault(format!("the bounds of `{name}` depend on a call of it")));
        }
        self.note_labels(arguments, |label| Defined::Formal(id, label));
        let arguments = self.typed_arguments(&name, &formals, arguments)?;
        self.perform(effects, &format!("`{name}`"))?;
        if self.context.place == Place::Turn && effects.asks_mover {
            return Err(fault(format!("`turn` decides who the mover is, so it can't call `{name}`, which asks")));
        }
        Ok(self.instantiate(node(Kind::Call(id, arguments), result, span)))
    }

    pub(super) fn instance(&mut self, id: ModelId, arguments: &[Argument<'a>], span: Span) -> Outcome<Expr> {
        self.need_model(id)?;
        let name = self.program.models[id].name.clone();
        let formals = self.program.models[id].formals.clone();
        self.note_labels(arguments, |label| Defined::InModel(id, label));
        let arguments = self.typed_arguments(&name, &formals, arguments)?;
        Ok(node(Kind::Instance(id, arguments), Type::Of(id, Facet::Instance), span))
    }
}
