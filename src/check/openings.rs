//! A graph's `start` block. It becomes the last move, and the only one that can be made before a hidden field is set.
//!
//! So the engine sees one start like any other. The answers leave out that move, and the state before it.

use super::context::Place;
use super::{Checker, apply, node, number, only_if, set_field};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::contract::Verdict;
use crate::ir::{self, Body, Bounds, Expr, Kind, ModelId, Type};
use crate::syntax::tree;
use crate::value::Op;

/// Stands for an estimate that promises nothing.
const FAR: i64 = 1 << 62;

impl<'a> Checker<'a> {
    /// All the model's other clauses must have been checked.
    pub(super) fn opening(&mut self, id: ModelId, block: &'a tree::Expr) -> Outcome<()> {
        let span = block.span;
        let model = &self.program.models[id];
        if model.has_opening() {
            return Err(fault("a model has one `start`").at(span));
        }
        if model.is_sweep() {
            return Err(fault("only a model with moves has a `start` block")
                .at(span)
                .help("in a sweep, make it the first `step`"));
        }
        let field = model.fields.len();
        let has_begun = node(Kind::Field(field), Type::Bool, span);
        let require = |condition: Expr| node(Kind::Require(Box::new(condition)), Type::Unit, span);
        let body = self.model_body(id, Place::Transition, |checker| {
            checker.context.permitted.result = Some(Type::Unit);
            let lines = vec![
                require(apply(Op::Not, [has_begun.clone()], Type::Bool, span)),
                set_field(field, number(1, Type::Bool, span), span),
                checker.statement(block),
            ];
            node(Kind::Block(lines), Type::Unit, span)
        });
        let bounds = Bounds { domain: self.whole_type(&Type::Bool, span), slots: 0, span };
        let model = &mut self.program.models[id];
        for ir::Move { body: Body { expr, .. }, .. } in &mut model.moves {
            let span = expr.span;
            *expr = node(Kind::Block(vec![require(has_begun.clone()), std::mem::take(expr)]), Type::Unit, span);
        }
        wait_for(&has_begun, model, span);
        model.moves.push(ir::Move { name: "start".into(), arguments: Vec::new(), body });
        let name = ir::BEGUN.into();
        model.fields.push(ir::Field { name, span, ty: Type::Bool, tally: false, bounds, start: None });
        Ok(())
    }
}

/// Keeps the clauses that read a state from reading the one before the start.
fn wait_for(has_begun: &Expr, model: &mut ir::Model, span: Span) {
    let otherwise = |body: &mut Body, before: i64| {
        let own = std::mem::take(&mut body.expr);
        let ty = own.ty.clone();
        let own_span = own.span;
        body.expr = node(Kind::If(Box::new([has_begun.clone(), own, number(before, ty.clone(), span)])), ty, own_span);
    };
    if let Some(goal) = &mut model.goal {
        otherwise(goal, 0);
    }
    for symmetry in &mut model.symmetries {
        // The images are chosen first, as every state must have as many.
        if let Kind::Block(lines) = &mut symmetry.expr.kind
            && let Some(rewriting) = lines.pop()
        {
            lines.push(only_if(has_begun.clone(), rewriting));
        }
    }
    if let Some(game) = &mut model.game {
        otherwise(&mut game.judge, Verdict::OPEN.code());
    }
    if let Some(estimate) = &mut model.estimate {
        otherwise(&mut estimate.bound, if estimate.at_least { -FAR } else { FAR });
        if let Some(fine) = &mut estimate.fine {
            otherwise(fine, 0);
        }
    }
}
