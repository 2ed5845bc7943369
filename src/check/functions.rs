//! Functions and helpers. A signature is read apart from its body, so that functions may call each other.

use super::context::{Context, Place};
use super::index::Defined;
use super::{Checker, Progress, defined_twice};
use crate::base::diagnostic::{Outcome, fault};
use crate::ir::{self, Body, FunctionId, ModelId, Type};
use crate::syntax::tree;

#[derive(Clone, Copy)]
pub(super) struct PendingFunction<'a> {
    file: usize,
    model: Option<ModelId>,
    tree: &'a tree::Function,
    signed: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn add_function(&mut self, file: usize, model: Option<ModelId>, tree: &'a tree::Function) -> FunctionId {
        let id = self.functions.push(Progress::Waiting(PendingFunction { file, model, tree, signed: false }));
        self.helpers.extend(model.map(|model| (id, model)));
        self.program.functions.push(ir::Function {
            name: tree.name.text.clone(),
            formal_spans: tree.formals.iter().map(|(name, annotation)| name.span.to(annotation.span)).collect(),
            helper: model.is_some(),
            ..ir::Function::default()
        })
    }

    /// Makes a function ready to be called, checking its body only if its type or effects depend on it.
    pub(super) fn need_function(&mut self, id: FunctionId) -> Outcome<()> {
        match self.functions[id] {
            Progress::Waiting(pending) if pending.model.is_none() && pending.tree.result.is_some() => self.sign(id),
            Progress::Running if self.program.functions[id].helper => {
                let help = "move it out of the model, and pass it the fields that it needs";
                return Err(fault("a model's helper can't call itself").help(help));
            }
            _ => self.check_function(id),
        }
        Ok(())
    }

    /// Reads the types of its arguments and its result, once.
    fn sign(&mut self, id: FunctionId) {
        let Progress::Waiting(pending @ PendingFunction { signed: false, file, model, tree }) = self.functions[id]
        else {
            return;
        };
        self.functions[id] = Progress::Waiting(PendingFunction { signed: true, ..pending });
        let mut domains = Vec::new();
        let (Body { slots, .. }, _) = self.body(Context::of_function(file, model, Place::Setup), |checker| {
            // A bound may name a value that calls this function, which must then fail by itself.
            checker.program.functions[id].result = Type::Never;
            let mut formals = Vec::new();
            for (name, annotation) in &tree.formals {
                let ty = if tree.memo {
                    let (domain, ty) = checker.domain(annotation);
                    domains.push(domain);
                    ty
                } else {
                    checker.annotation(annotation)
                };
                formals.push((name.text.clone(), ty));
            }
            let result = match &tree.result {
                Some(annotation) => checker.annotation(annotation),
                None => checker.fresh(),
            };
            let function = &mut checker.program.functions[id];
            function.formals = formals;
            function.result = result;
            ir::Expr::default()
        });
        self.program.functions[id].memo =
            tree.memo.then_some(ir::Bounds { domain: ir::Domain::Tuple(domains), slots, span: tree.name.span });
    }

    pub(super) fn check_function(&mut self, id: FunctionId) {
        let mark = self.mark();
        self.sign(id);
        let Progress::Waiting(PendingFunction { file, model, tree, .. }) = self.functions[id] else { return };
        self.functions[id] = Progress::Running;
        if tree.memo && model.is_some() {
            self.errors.push(
                fault("a `memo fn` can't be inside a model").at(tree.name.span).help("move it to the top of the file"),
            );
        }
        let place = if model.is_some() { Place::Transition } else { Place::Plain };
        let (body, effects) = self.body(Context::of_function(file, model, place), |checker| {
            let result = checker.program.functions[id].result.clone();
            for ((name, _), (_, ty)) in tree.formals.iter().zip(checker.program.functions[id].formals.clone()) {
                if checker.context.local(&name.text).is_some() {
                    checker.errors.push(defined_twice(name));
                }
                checker.declare_variable(name, ty, false);
                checker.note_definition(name.span, || Defined::Formal(id, name.text.clone()));
            }
            checker.context.permitted.result = Some(result.clone());
            checker.expect(&tree.body, &result)
        });
        self.functions[id] = Progress::Done;
        let function = &mut self.program.functions[id];
        function.body = body;
        function.effects = effects;
        let result = function.result.clone();
        self.generalise(&result, mark);
    }
}
