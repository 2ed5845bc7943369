//! Models of steps or moves: their transitions, and the clauses that judge their states.

use super::context::Place;
use super::index::{Defined, Meaning};
use super::{Checker, Entity, defined_twice, node};
use crate::base::diagnostic::{Outcome, fault};
use crate::ir::{self, Expr, Kind, ModelId, Type};
use crate::syntax::tree::{self, Clause};

impl<'a> Checker<'a> {
    pub(super) fn transitions(&mut self, id: ModelId, tree: &'a tree::Model) {
        let flip = self.models[id].players.and_then(|players| self.game(id, tree, players));
        let schedule = self.model_body(id, Place::Schedule, |checker| {
            let lines = tree.clauses.iter().filter_map(|clause| match clause {
                Clause::Statement(line) if !matches!(line.kind, tree::Kind::Bind { .. } | tree::Kind::Require(..)) => {
                    Some(line)
                }
                _ => None,
            });
            node(Kind::Block(lines.map(|line| checker.statement(line)).collect()), Type::Unit, tree.name.span)
        });
        self.program.models[id].schedule = schedule;
        for clause in &tree.clauses {
            if let Err(error) = self.clause(id, clause, flip.as_ref()) {
                self.errors.push(error);
            }
        }
        for clause in &tree.clauses {
            if let Clause::Opening(block) = clause
                && let Err(error) = self.opening(id, block)
            {
                self.errors.push(error);
            }
        }
        let model = &self.program.models[id];
        let mistake = match () {
            _ if !model.steps.is_empty() && !model.moves.is_empty() => "a model has steps or moves, never both",
            _ if model.effects.rolls && model.effects.weighs.is_some() => "a model can't both `roll` and `weigh`",
            _ if tree.game && model.moves.is_empty() => "a game needs a `move`",
            _ if model.effects.scores && model.game.as_ref().is_some_and(|game| game.has_endings) => {
                "a game is decided by `score` or by `win` and `draw`, never both"
            }
            _ if tree.game && model.fields.iter().any(|field| field.tally) => "a game can't have a `tally`",
            _ => return,
        };
        self.errors.push(fault(mistake).at(tree.name.span));
    }

    fn clause(&mut self, id: ModelId, clause: &'a Clause, flip: Option<&Expr>) -> Outcome<()> {
        let in_game = self.models[id].players.is_some();
        match clause {
            Clause::Goal(tree::Expr { span, .. })
            | Clause::Estimate { bound: tree::Expr { span, .. }, .. }
            | Clause::Prefer { field: tree::Name { span, .. }, .. }
                if in_game =>
            {
                return Err(fault("a game has no `goal`, `estimate` or `prefer`")
                    .at(*span)
                    .help("end it with `win player when condition`"));
            }
            Clause::Turn(tree::Expr { span, .. })
            | Clause::Ending { condition: tree::Expr { span, .. }, .. }
            | Clause::Players(tree::Name { span, .. }, _)
                if !in_game =>
            {
                return Err(fault("only a game has `players`, `turn`, `win` and `draw`")
                    .at(*span)
                    .help("write `game` in place of `model`"));
            }
            Clause::Move { name, sources, body } => self.action(id, name, sources, body, flip)?,
            Clause::Symmetry { sources, body } => self.symmetry(id, sources, body)?,
            Clause::Goal(condition) => {
                let goal = self.model_body(id, Place::Goal, |checker| checker.expect(condition, &Type::Bool));
                if self.program.models[id].goal.replace(goal).is_some() {
                    return Err(fault("a model has one `goal`")
                        .at(condition.span)
                        .help("join the conditions with `and` or `or`"));
                }
            }
            Clause::Estimate { at_least, bound: tree } => {
                let bound = self.model_body(id, Place::Probe, |checker| checker.expect(tree, &Type::Int));
                let estimate = ir::Estimate { at_least: *at_least, fine: self.unrounded(&bound), bound };
                if self.program.models[id].estimate.replace(estimate).is_some() {
                    return Err(fault("a model has one `estimate`")
                        .at(tree.span)
                        .help("join the bounds with `min` or `max`"));
                }
            }
            Clause::Prefer { less, field } => {
                let is_unordered =
                    &mut |part: &Type| !matches!(part, Type::Int | Type::Bool | Type::List(_) | Type::Never);
                let place = self.program.models[id].fields.iter().position(|other| {
                    other.name == field.text && !other.tally && !self.program.type_contains(&other.ty, is_unordered)
                });
                let Some(place) = place else {
                    let message = format!(
                        "`prefer` needs a `state` field that is a number, a bool or a list of them, which `{}` is not",
                        field.text
                    );
                    return Err(fault(message).at(field.span));
                };
                self.note_entity(&field.text, field.span, Entity::Field(place), Some(id));
                let preferences = &mut self.program.models[id].preferences;
                if preferences.iter().any(|&(other, _)| other == place) {
                    return Err(fault(format!("`{}` has a `prefer` already", field.text)).at(field.span));
                }
                preferences.push((place, *less));
            }
            Clause::Helper(helper) => self.check_helper(id, helper),
            _ => {}
        }
        Ok(())
    }

    fn action(
        &mut self,
        id: ModelId,
        name: &'a tree::Name,
        sources: &'a [(tree::Pattern, tree::Expr)],
        body: &'a tree::Expr,
        flip: Option<&Expr>,
    ) -> Outcome<()> {
        self.refuse_repeated_names(sources.iter().map(|(pattern, _)| pattern));
        let mut arguments = Vec::new();
        let body = self.model_body(id, Place::Transition, |checker| {
            let mut lines: Vec<Expr> = flip.cloned().into_iter().collect();
            for (pattern, values) in sources {
                let choice = checker.choice(false, pattern, values, values.span);
                lines.push(checker.recover(choice, values.span));
                arguments.extend(checker.program.models[id].sites.last_id());
            }
            checker.context.permitted.result = Some(Type::Unit);
            lines.push(checker.statement(body));
            node(Kind::Block(lines), Type::Unit, name.span)
        });
        self.note(name.span, || (Meaning::Move(id, self.program.models[id].moves.len()), Some(Defined::At(name.span))));
        self.note_definition(name.span, || Defined::Move(id, name.text.clone()));
        let moves = &mut self.program.models[id].moves;
        let repeated = self.places.insert((Entity::Model(id), &name.text), moves.len()).is_some();
        moves.push(ir::Move { name: name.text.clone(), arguments, body });
        if repeated { Err(defined_twice(name)) } else { Ok(()) }
    }
}
