//! A `symmetry` clause: a transition that only rewrites the state, and is no part of any run.

use super::context::Place;
use super::{Checker, node};
use crate::base::diagnostic::{Outcome, fault};
use crate::ir::{Expr, Kind, ModelId, Root, Type};
use crate::syntax::tree;

impl<'a> Checker<'a> {
    pub(super) fn symmetry(
        &mut self,
        id: ModelId,
        sources: &'a [(tree::Pattern, tree::Expr)],
        block: &'a tree::Expr,
    ) -> Outcome<()> {
        self.refuse_repeated_names(sources.iter().map(|(pattern, _)| pattern));
        let effects_of_runs = self.program.models[id].effects;
        let mut mistake = None;
        let body = self.model_body(id, Place::Transition, |checker| {
            let mut lines = Vec::new();
            for (pattern, values) in sources {
                let choice = checker.choice(false, pattern, values, values.span);
                lines.push(checker.recover(choice, values.span));
                let sites = &mut checker.program.models[id].sites;
                if let Some(site) = sites.last_id() {
                    sites[site].names.clear();
                }
            }
            if std::mem::take(&mut checker.context.effects).reads_fields {
                mistake = Some(fault("the values of a `symmetry` can't depend on the state").at(sources[0].1.span));
            }
            checker.context.permitted.result = Some(Type::Unit);
            let rewriting = checker.statement(block);
            if checker.does_more_than_rewrite(id, &rewriting) {
                let help = "it has no `choose`, `roll`, `require`, `score`, `mark` or tally; to do nothing, use `if`";
                mistake = Some(fault("a `symmetry` may only change `state` fields").at(block.span).help(help));
            }
            lines.push(rewriting);
            node(Kind::Block(lines), Type::Unit, block.span)
        });
        let model = &mut self.program.models[id];
        model.effects = effects_of_runs;
        model.symmetries.push(body);
        mistake.map_or(Ok(()), Err)
    }

    fn does_more_than_rewrite(&self, id: ModelId, code: &Expr) -> bool {
        code.contains(&mut |inner| match &inner.kind {
            Kind::Choose(_) | Kind::Require(_) | Kind::Score(_) | Kind::Mark(_) => true,
            Kind::Assign(change) => {
                matches!(change.root, Root::Field(field) if self.program.models[id].fields[field].tally)
            }
            Kind::Call(function, _) => {
                let function = &self.program.functions[*function];
                function.effects.acts && self.does_more_than_rewrite(id, &function.body.expr)
            }
            _ => false,
        })
    }
}
