//! What follows a dot: enum constants, moves, fields of states and parts of answers.

use super::arguments::Argument;
use super::index::{Defined, Meaning};
use super::{Checker, Entity, apply, node, number};
use crate::base::diagnostic::{Fault, Outcome, abridge, fault};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Id, Kind, Member, ModelId, Question, SiteId, Type};
use crate::syntax::{foreign_word, tree};
use crate::value::{Op, Value};

impl<'a> Checker<'a> {
    /// The enum or model that `owner` names, if it does.
    pub(super) fn namespace(&self, owner: &tree::Expr) -> Option<Entity> {
        match &owner.kind {
            tree::Kind::Name(name) if self.context.local(name).is_none() => {
                self.note_name(name, owner.span);
                self.entity(name).filter(|entity| matches!(entity, Entity::Enum(_) | Entity::Model(_)))
            }
            _ => None,
        }
    }

    pub(super) fn member(&mut self, owner: &'a tree::Expr, name: &'a tree::Name, span: Span) -> Outcome<Expr> {
        match self.namespace(owner) {
            Some(Entity::Model(model)) => return self.move_value(model, name, &[], span),
            Some(Entity::Enum(id)) => {
                let constants = &self.program.enums[id].constants;
                let place = self.places.get(&(Entity::Enum(id), name.text.as_str())).copied();
                let place = place.ok_or_else(|| {
                    self.no_member(&Type::Enum(id), name, constants.iter().map(String::as_str).collect())
                })?;
                self.note_entity(&name.text, name.span, Entity::EnumConstant(id, place), None);
                return Ok(number(place as i64, Type::Enum(id), span));
            }
            _ => {}
        }
        let owner = self.value(owner);
        let member = self.member_of(owner, name, span)?;
        self.note(name.span, || (Meaning::Part(Some(member.ty.clone())), None));
        Ok(member)
    }

    pub(super) fn member_of(&mut self, owner: Expr, name: &tree::Name, span: Span) -> Outcome<Expr> {
        match (self.type_of(&owner), name.text.parse()) {
            (Type::Never, _) => Ok(owner),
            (_, Ok(place)) => self.part(owner, place, span),
            (Type::Recurrence { is_whole }, _) => {
                let span_of_owner = owner.span;
                self.member_of(apply(Op::Same, [owner], Type::recurrence_parts(is_whole), span_of_owner), name, span)
            }
            (Type::Record(names, parts), _) => {
                let place = names.iter().position(|known| *known == name.text);
                let place =
                    place.ok_or_else(|| self.no_member(&owner.ty, name, names.iter().map(String::as_str).collect()))?;
                Ok(apply(Op::Part(place), [owner], parts[place].clone(), span))
            }
            (Type::Of(model, facet), _) => {
                self.need_model(model).and_then(|()| self.model_member(owner, model, facet, name, span))
            }
            (other, _) => Err(self.no_member(&other, name, Vec::new())),
        }
    }

    fn no_member(&self, ty: &Type, name: &tree::Name, known: Vec<&str>) -> Fault {
        self.offer(&name.text, || known.iter().map(|&known| (known.to_owned(), Meaning::Part(None))).collect());
        let error = fault(format!("{} has no `.{}`", self.name_of(ty), name.text)).at(name.span);
        match foreign_word(&name.text) {
            _ if !known.is_empty() => {
                let listed = abridge(&format!("`.{}`", known.join("`, `.")), 300);
                error.help(format!("it has {listed}")).suggest(&name.text, known)
            }
            Some(help) => error.help(help),
            None => error,
        }
    }

    /// A move is the tuple of its number and its choices, each a site and a value.
    pub(super) fn move_value(
        &mut self,
        id: ModelId,
        name: &tree::Name,
        arguments: &[Argument<'a>],
        span: Span,
    ) -> Outcome<Expr> {
        self.need_model(id)?;
        let model = &self.program.models[id];
        let place = self.places.get(&(Entity::Model(id), name.text.as_str())).copied();
        let Some(place) = place else {
            if name.text == "State" {
                return self.state_value(id, arguments, span);
            }
            let moves = &model.moves[..model.moves.len() - usize::from(model.has_opening())];
            let known = moves.iter().map(|action| action.name.as_str()).chain(["State"]).collect();
            return Err(self.no_member(&Type::Of(id, Facet::Instance), name, known));
        };
        self.note(name.span, || (Meaning::Move(id, place), Some(Defined::Move(id, name.text.clone()))));
        self.note_labels(arguments, |label| Defined::Chosen(id, label));
        let sites = model.moves[place].arguments.clone();
        let formals: Vec<_> =
            sites.iter().map(|&site| &model.sites[site]).map(|site| (site.label.clone(), site.ty.clone())).collect();
        let values = self.typed_arguments(&name.text, &formals, arguments)?;
        let choice = |(site, value): (SiteId, Expr)| {
            apply(Op::Tuple, [number(site.place() as i64, Type::Int, span), value], Type::Unit, span)
        };
        let choices = apply(Op::List, sites.into_iter().zip(values).map(choice).collect::<Vec<_>>(), Type::Unit, span);
        Ok(apply(Op::Tuple, [number(place as i64, Type::Int, span), choices], Type::Of(id, Facet::Move), span))
    }

    /// `M.State(...)`, with a value for each field.
    fn state_value(&mut self, id: ModelId, arguments: &[Argument<'a>], span: Span) -> Outcome<Expr> {
        let model = &self.program.models[id];
        let has_begun = model.has_opening().then(|| number(1, Type::Bool, span));
        let fields = model.fields.iter().filter(|field| !field.is_hidden());
        let formals: Vec<_> = fields.map(|field| (field.name.clone(), field.ty.clone())).collect();
        self.note_labels(arguments, |label| Defined::InModel(id, label));
        let mut values = self.typed_arguments("State", &formals, arguments)?;
        values.extend(has_begun);
        Ok(apply(Op::Tuple, values, Type::Of(id, Facet::State), span))
    }

    fn model_member(&mut self, owner: Expr, id: ModelId, facet: Facet, name: &tree::Name, span: Span) -> Outcome<Expr> {
        let model = &self.program.models[id];
        if facet == Facet::State {
            let place = match self.models[id].names.get(name.text.as_str()) {
                Some(&Entity::Field(place)) => Some(place),
                _ => model.fields.iter().position(|field| field.name == name.text),
            };
            let place = place.ok_or_else(|| {
                self.no_member(
                    &owner.ty,
                    name,
                    model.fields.iter().filter(|field| !field.is_hidden()).map(|field| field.name.as_str()).collect(),
                )
            })?;
            self.note_entity(&name.text, name.span, Entity::Field(place), Some(id));
            return Ok(apply(Op::Part(place), [owner], model.fields[place].ty.clone(), span));
        }
        if facet == Facet::Move {
            return self.move_member(owner, id, name, span);
        }
        let mut members = self.members(id, facet);
        let Some(place) = members.iter().position(|(known, ..)| *known == name.text) else {
            return Err(self.no_member(&owner.ty, name, members.iter().map(|(known, ..)| *known).collect()));
        };
        let (_, member, ty) = members.swap_remove(place);
        if member == Member::Ties && !model.preferences.is_empty() {
            return Err(
                fault("`.ties` can't be counted in a model with `prefer`, which drops runs that may tie").at(name.span)
            );
        }
        Ok(node(Kind::Ask(Question::Read(member), vec![owner]), ty, span))
    }

    fn move_member(&mut self, owner: Expr, id: ModelId, name: &tree::Name, span: Span) -> Outcome<Expr> {
        let model = &self.program.models[id];
        let named = || model.sites.entries().flat_map(|(site, known)| known.names.iter().map(move |name| (site, name)));
        let (sites, types): (Vec<_>, Vec<_>) = named()
            .filter(|(_, bound)| bound.0 == name.text)
            .map(|(site, (_, path, ty))| ((site, path.clone()), ty.clone()))
            .unzip();
        let Some(ty) = types.first() else {
            if name.text != "name" {
                let known: std::collections::BTreeSet<&str> =
                    named().map(|(_, bound)| bound.0.as_str()).chain(["name"]).collect();
                return Err(self.no_member(&owner.ty, name, known.into_iter().collect()));
            }
            let names = model.moves.iter().map(|action| action.name.as_str()).chain(model.steps.iter().map(|_| "step"));
            let names = node(Kind::Literal(Value::list(names.map(Value::text))), Type::list(Type::Str), span);
            return Ok(apply(Op::Index, [names, apply(Op::Part(0), [owner], Type::Int, span)], Type::Str, span));
        };
        self.note(name.span, || (Meaning::Part(Some(ty.clone())), Some(Defined::Chosen(id, name.text.clone()))));
        if !types.iter().all(|other| self.accepts(ty, other) && self.accepts(other, ty)) {
            return Err(fault(format!("`{}` is chosen with different types in this model", name.text))
                .help("give the choices different names"));
        }
        Ok(node(Kind::Ask(Question::Read(Member::Chosen(name.text.clone(), sites)), vec![owner]), ty.clone(), span))
    }

    fn members(&self, id: ModelId, facet: Facet) -> Vec<(&'static str, Member, Type)> {
        let model = &self.program.models[id];
        let of = |facet| Type::Of(id, facet);
        let player = Type::Enum(self.players_of(id));
        let moves = Type::list(of(Facet::Move));
        let mut members = Vec::new();
        match facet {
            Facet::Run => {
                if model.rules.is_none() {
                    members.push(("moves", Member::Moves, moves));
                    members.push(("states", Member::States, Type::list(of(Facet::State))));
                }
                members.extend([
                    ("last", Member::Last, of(Facet::State)),
                    ("marks", Member::Marks, Type::list(model.mark_type.clone())),
                    ("score", Member::Score, Type::Int),
                    ("reached_goal", Member::ReachedGoal, Type::Bool),
                ]);
            }
            Facet::Best { exact } => {
                members.extend([
                    ("found", Member::Found, Type::Bool),
                    ("value", Member::Value, self.amount_type(id, exact)),
                ]);
                if !model.effects.rolls {
                    members.extend([
                        ("run", Member::Run, of(Facet::Run)),
                        ("any_run", Member::AnyRun, of(Facet::Run)),
                        ("ties", Member::Ties, Type::Int),
                        ("runs", Member::Runs, of(Facet::Runs)),
                        ("ranked", Member::Ranked, of(Facet::Runs)),
                        ("bound", Member::Bound, Type::Int),
                        ("proved", Member::Proved, Type::Bool),
                    ]);
                    if model.effects.marks {
                        members.push(("marginals", Member::Marginals, Type::map(model.mark_type.clone(), Type::Int)));
                    }
                } else {
                    // A sweep may be in one state after different numbers of steps.
                    let state =
                        if model.is_sweep() { Type::tuple([Type::Int, of(Facet::State)]) } else { of(Facet::State) };
                    members.extend([
                        ("best_moves", Member::BestMoves, moves),
                        ("values", Member::Values, Type::map(state.clone(), self.amount_type(id, exact))),
                        ("policy", Member::Policy, Type::map(state, of(Facet::Move))),
                    ]);
                }
            }
            Facet::Beam => members.extend([
                ("found", Member::Found, Type::Bool),
                ("value", Member::Value, Type::Int),
                ("run", Member::Run, of(Facet::Run)),
                ("any_run", Member::AnyRun, of(Facet::Run)),
                ("bound", Member::Bound, Type::Int),
                ("proved", Member::Proved, Type::Bool),
            ]),
            Facet::Solution { exact } => {
                members.extend([
                    ("value", Member::Value, self.amount_type(id, exact)),
                    ("best_moves", Member::BestMoves, moves),
                    ("positions", Member::Positions, Type::Int),
                    ("values", Member::Values, Type::map(of(Facet::State), self.amount_type(id, exact))),
                ]);
                if !model.effects.rolls {
                    members.extend([("winner", Member::Winner, player), ("drawn", Member::Drawn, Type::Bool)]);
                } else {
                    members.push(("policy", Member::Policy, Type::map(of(Facet::State), of(Facet::Move))));
                }
                if !model.effects.rolls && !model.effects.scores {
                    members.push(("plies", Member::Plies, Type::Int));
                    members.push(("plies_from", Member::PliesFrom, Type::map(of(Facet::State), Type::Int)));
                }
            }
            Facet::Strategy => members.extend([
                ("state", Member::Last, of(Facet::State)),
                ("mover", Member::Mover, player),
                ("branches", Member::Branches, Type::list(Type::tuple([of(Facet::Move), of(Facet::Strategy)]))),
                ("lines", Member::Lines, Type::list(of(Facet::Run))),
            ]),
            Facet::Instance | Facet::State | Facet::Move | Facet::Runs => {}
        }
        members
    }
}
