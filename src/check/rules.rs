//! Models of rules. The unknowns are checked as fields, and the rules as one step that only reads them.

use super::context::Place;
use super::{Checker, Entity, node};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::source::Span;
use crate::ir::{self, Body, Effects, Expr, Kind, ModelId, Type};
use crate::syntax::tree::{self, Clause};

pub(super) fn no_transitions() -> Fault {
    fault("a model has steps, moves or unknowns, and only one of the three")
}

pub(super) fn else_on_a_rule() -> Fault {
    fault("a `require` with `else` checks the model's arguments, so it can't read an unknown")
        .help("leave out the `else` to make it a rule; a `##` comment above a rule is its name")
}

/// Where a clause that no model of rules may have is, and what to do without it.
fn misfit(clause: &Clause) -> Option<(Span, &'static str)> {
    const BY_ITSELF: &str = "Trellis finds the state by itself, so only the rules are needed";
    Some(match clause {
        Clause::Unknown { .. } | Clause::Helper(_) | Clause::Statement(_) => return None,
        Clause::Goal(condition) => (condition.span, "write `require` in place of `goal`"),
        Clause::Field { name, .. } => {
            (name.span, "declare it with `unknown`, or work it out from the unknowns with `let`")
        }
        Clause::Move { name, .. } | Clause::Prefer { field: name, .. } | Clause::Players(name, _) => {
            (name.span, BY_ITSELF)
        }
        Clause::Symmetry { body: code, .. }
        | Clause::Opening(code)
        | Clause::Estimate { bound: code, .. }
        | Clause::Turn(code)
        | Clause::Ending { condition: code, .. } => (code.span, BY_ITSELF),
    })
}

impl<'a> Checker<'a> {
    pub(super) fn reads_unknowns(&self, code: &Expr) -> bool {
        code.contains(&mut |inner| match inner.kind {
            Kind::Call(id, _) => self.program.functions[id].effects.reads_fields,
            _ => matches!(inner.kind, Kind::Field(_)),
        })
    }

    /// Names a value that is worked out from the unknowns.
    pub(super) fn derive(&mut self, id: ModelId, pattern: &'a tree::Pattern, body: Body) {
        let ty = body.expr.ty.clone();
        let place = self.models[id].derived.len();
        self.models[id].derived.push(ty.clone());
        self.program.models[id].rules.get_or_insert_default().definitions.push(body);
        match pattern {
            tree::Pattern::Name(name) if name.text == "_" => {}
            tree::Pattern::Name(name) => self.name_in(id, name, Entity::Derived(place)),
            tree::Pattern::Tuple(parts, span) => {
                let whole = node(Kind::Field(self.models[id].unknowns + place), ty, *span);
                for (place, part) in parts.iter().enumerate() {
                    let body =
                        self.model_body(id, Place::Probe, |checker| checker.unpack(whole.clone(), place, parts.len()));
                    self.derive(id, part, body);
                }
            }
        }
    }

    pub(super) fn read_derived(&mut self, name: &str, place: usize, span: Span) -> Outcome<Expr> {
        self.perform(Effects { reads_fields: true, ..Effects::default() }, &format!("`{name}`"))?;
        let scope = &self.models[self.own_model()?];
        Ok(node(Kind::Field(scope.unknowns + place), scope.derived[place].clone(), span))
    }

    pub(super) fn rules(&mut self, id: ModelId, tree: &'a tree::Model) {
        let span = tree.name.span;
        if tree.game {
            self.errors
                .push(fault("a game has moves, and no unknowns").at(span).help("write `model` in place of `game`"));
        }
        let misfits: Vec<_> = tree.clauses.iter().filter_map(misfit).collect();
        for &(span, help) in &misfits {
            self.errors.push(fault("this has no place in a model with unknowns").at(span).help(help));
        }
        let fields = self.program.models[id].fields.iter().filter(|_| misfits.is_empty());
        for field in fields.filter(|field| field.ty != Type::Never && !field.bounds.domain.is_finite()) {
            let help = "give it bounds, as in `0..=9`, `[0..=9; n]`, `{cells}` or a list of its values";
            self.errors.push(fault("an unknown needs a finite domain").at(field.bounds.span).help(help));
        }
        let body = self.model_body(id, Place::Transition, |checker| {
            let lines = tree.clauses.iter().filter_map(|clause| match clause {
                Clause::Statement(line)
                    if !matches!(line.kind, tree::Kind::Bind { .. } | tree::Kind::Require(_, Some(_))) =>
                {
                    Some(line)
                }
                _ => None,
            });
            node(Kind::Block(lines.map(|line| checker.statement(line)).collect()), Type::Unit, span)
        });
        for clause in &tree.clauses {
            if let Clause::Helper(helper) = clause {
                self.check_helper(id, helper);
            }
        }
        let model = &mut self.program.models[id];
        model.steps.push(ir::Step { body, captures: Vec::new(), labels: Vec::new() });
        model.schedule.expr = node(Kind::Step(0), Type::Unit, span);
    }
}
