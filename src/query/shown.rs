//! Turns a value and its type into the plain tree that reports are made from.

use super::ask::read;
use super::games::solution::Solution;
use super::games::strategy::{Strategy, TREE_POSITIONS, too_large};
use super::optimum::beam::Beamed;
use super::runs::Run;
use super::{Context, mismatch};
use crate::base::diagnostic::Outcome;
use crate::contract::{Player, Verdict};
use crate::eval::{Evaluator, Extent, Instance};
use crate::ir::{Facet, Id, Member, Model, ModelId, SiteId, Type};
use crate::report::{self, Move, Position, Shown};
use crate::value::Value;

/// How many of `runs(m)` are listed when it is shown whole.
const LISTED_RUNS: usize = 10;
/// Items of each collection that a message has room for.
const GLIMPSED_ITEMS: usize = 80;

pub fn shown(context: Context, ty: &Type, value: &Value, extent: Extent) -> Outcome<Shown> {
    Viewer { context, evaluator: context.evaluator, whole: extent == Extent::Whole }.view(ty, value)
}

struct Viewer<'a> {
    context: Context<'a>,
    evaluator: &'a Evaluator,
    whole: bool,
}

impl Viewer<'_> {
    fn view(&self, ty: &Type, value: &Value) -> Outcome<Shown> {
        self.evaluator.watch.check()?;
        let program = &self.evaluator.program;
        let most = if self.whole { usize::MAX } else { GLIMPSED_ITEMS };
        self.evaluator.watch.charge(value.length().min(most) * size_of::<Shown>())?;
        let all =
            |ty: &Type| value.items().iter().take(most).map(|item| self.view(ty, item)).collect::<Outcome<Vec<_>>>();
        Ok(match (program.resolve(ty), value) {
            (Type::Bool, _) => Shown::Bool(value.is_true()),
            (Type::Int, _) => Shown::Int(value.to_big().into_owned()),
            (Type::Ratio, _) => Shown::Ratio(Box::new(value.to_ratio())),
            (Type::Float, _) => Shown::Float(value.to_f64()),
            (Type::Str, _) => Shown::Text(value.as_str().to_owned()),
            (Type::Enum(id), _) => Shown::Name(program.enums[*id].constants[value.place()?].clone()),
            (Type::Tuple(types), _) => Shown::Tuple(
                types.iter().zip(&value.parts()).map(|(ty, part)| self.view(ty, part)).collect::<Outcome<_>>()?,
            ),
            (Type::Record(names, types), _) => {
                let part = |((name, ty), part): ((&String, &Type), &Value)| Ok((name.clone(), self.view(ty, part)?));
                Shown::Record(names.iter().zip(types.iter()).zip(&value.parts()).map(part).collect::<Outcome<_>>()?)
            }
            (&Type::Recurrence { is_whole }, _) => {
                Shown::Recurrence(Box::new(self.view(&Type::recurrence_parts(is_whole), value)?))
            }
            (Type::List(item), _) => Shown::List(all(item)?),
            (Type::Set(item), _) => Shown::Set(all(item)?),
            (Type::Variable(_), _) if value.is_set() => Shown::Set(Vec::new()),
            (Type::Map(key, item), Value::Map(entries)) => Shown::Map {
                entries: entries
                    .iter()
                    .take(most)
                    .map(|(name, value)| Ok((self.view(key, name)?, self.view(item, value)?)))
                    .collect::<Outcome<_>>()?,
                plain_keys: matches!(
                    program.resolve(key),
                    Type::Str | Type::Int | Type::Ratio | Type::Float | Type::Bool | Type::Enum(_) | Type::Variable(_)
                ),
            },
            (Type::Of(model, facet), _) => self.facet(*model, *facet, value)?,
            _ => Shown::Tuple(Vec::new()),
        })
    }

    fn facet(&self, id: ModelId, facet: Facet, value: &Value) -> Outcome<Shown> {
        let model = &self.evaluator.program.models[id];
        let of = |facet| Type::Of(id, facet);
        let part = |member: Member| read(self.context, &member, value, &[]);
        let entry = |name: &str, member: Member, ty: Type| Ok((name.to_owned(), self.view(&ty, &part(member)?)?));
        let amount = |exact: bool| {
            if !model.effects.rolls {
                Type::Int
            } else if exact {
                Type::Ratio
            } else {
                Type::Float
            }
        };
        let entries: Vec<Outcome<(String, Shown)>> = match (facet, value) {
            (Facet::State, _) => model
                .fields
                .iter()
                .zip(&value.parts())
                .filter(|(field, _)| !field.is_hidden())
                .map(|(field, value)| Ok((field.name.clone(), self.view(&field.ty, value)?)))
                .collect(),
            (Facet::Move, _) => return self.action(model, value).map(|action| Shown::Move(Box::new(action))),
            (Facet::Instance, _) => {
                let instance = value.content::<Instance>().ok_or_else(mismatch)?;
                let arguments = model
                    .formals
                    .iter()
                    .zip(&instance.constants)
                    .map(|((_, ty), value)| self.view(ty, value))
                    .collect::<Outcome<_>>()?;
                return Ok(Shown::Name(Move { name: model.name.clone(), arguments, chosen: Vec::new() }.to_string()));
            }
            _ if !self.whole => return Ok(Shown::Name(self.evaluator.program.type_name(&of(facet)))),
            (Facet::Run, _) => return self.run(id, &*value.content::<Run>().ok_or_else(mismatch)?),
            (Facet::Strategy, _) => {
                return self
                    .position(id, &*value.content::<Strategy>().ok_or_else(mismatch)?, &mut Vec::new(), &mut 0)
                    .map(|position| Shown::Strategy(Box::new(position)));
            }
            (Facet::Runs, _) => {
                // Ranked runs may have no end. Any others are counted first, which saves seeking each.
                let count = entry("count", Member::Length, Type::Int);
                let mut first = Vec::new();
                while first.len() < LISTED_RUNS
                    && read(self.context, &Member::Has, value, &[first.len().into()])?.is_true()
                {
                    first.push(read(self.context, &Member::At, value, &[first.len().into()])?);
                }
                let first = self.view(&Type::list(of(Facet::Run)), &Value::list(first))?;
                count.into_iter().chain([("first".into(), first)]).map(Ok).collect()
            }
            (Facet::Best { exact }, _) => {
                // Asking for the run first saves a second pass.
                let run = (!model.effects.rolls).then(|| entry("run", Member::Run, of(Facet::Run)));
                let found = part(Member::Found)?.is_true();
                let mut entries = vec![Ok(("found".into(), Shown::Bool(found)))];
                if found {
                    entries.push(entry("value", Member::Value, amount(exact)));
                    entries.push(match run {
                        Some(run) => run,
                        None => entry("best_moves", Member::BestMoves, Type::list(of(Facet::Move))),
                    });
                }
                entries
            }
            (Facet::Beam, _) => {
                let found = part(Member::Found)?.is_true();
                let has_bound = value.content::<Beamed>().ok_or_else(mismatch)?.bound.is_some();
                let parts = [
                    (true, "found", Member::Found, Type::Bool),
                    (found, "value", Member::Value, Type::Int),
                    (has_bound, "bound", Member::Bound, Type::Int),
                    (true, "proved", Member::Proved, Type::Bool),
                    (found, "run", Member::Run, of(Facet::Run)),
                ];
                let present = parts.into_iter().filter(|(is_there, ..)| *is_there);
                present.map(|(_, name, member, ty)| entry(name, member, ty)).collect()
            }
            (Facet::Solution { exact }, _) => {
                // The positions are counted in any case, so a search would only add to the work.
                value.content::<Solution>().ok_or_else(mismatch)?.list_positions(self.context)?;
                let decided = part(Member::Value)?.is_true() && !model.effects.rolls;
                let players = Type::Enum(model.game.as_ref().ok_or_else(mismatch)?.players);
                let winner = decided.then(|| entry("winner", Member::Winner, players));
                let plies = (decided && !model.effects.scores).then(|| entry("plies", Member::Plies, Type::Int));
                let rest = [
                    entry("best_moves", Member::BestMoves, Type::list(of(Facet::Move))),
                    entry("positions", Member::Positions, Type::Int),
                ];
                std::iter::once(entry("value", Member::Value, amount(exact)))
                    .chain(winner)
                    .chain(plies)
                    .chain(rest)
                    .collect()
            }
        };
        Ok(Shown::Record(entries.into_iter().collect::<Outcome<_>>()?))
    }

    fn action(&self, model: &Model, value: &Value) -> Outcome<Move> {
        let written = model.moves.get(value.parts()[0].place()?);
        let mut chosen = Vec::new();
        for choice in &value.parts()[1].parts() {
            let site = &model.sites[SiteId::at(choice.parts()[0].place()?)];
            chosen.push((site.label.clone(), self.view(&site.ty, &choice.parts()[1])?));
        }
        let arguments = chosen
            .drain(..written.map_or(0, |action| action.arguments.len()).min(chosen.len()))
            .map(|(_, value)| value)
            .collect();
        Ok(Move { name: written.map_or("step", |action| &action.name).to_owned(), arguments, chosen })
    }

    fn run(&self, id: ModelId, run: &Run) -> Outcome<Shown> {
        let model = &self.evaluator.program.models[id];
        if model.rules.is_some() {
            let parts = [
                (true, "last", Member::Last, Type::Of(id, Facet::State)),
                (model.effects.marks, "marks", Member::Marks, Type::list(model.mark_type.clone())),
                (model.effects.scores, "score", Member::Score, Type::Int),
            ];
            let part = |(_, name, member, ty): (_, &str, _, _)| {
                Ok((name.to_owned(), self.view(&ty, &run.read(self.evaluator, &member)?)?))
            };
            return parts
                .into_iter()
                .filter(|(is_there, ..)| *is_there)
                .map(part)
                .collect::<Outcome<_>>()
                .map(Shown::Record);
        }
        Ok(Shown::Run(Box::new(report::Run {
            moves: run.moves.iter().map(|value| self.action(model, value)).collect::<Outcome<_>>()?,
            states: run
                .states(self.evaluator)?
                .iter()
                .map(|state| self.facet(id, Facet::State, state))
                .collect::<Outcome<_>>()?,
            marks: self.view(&Type::list(model.mark_type.clone()), &run.read(self.evaluator, &Member::Marks)?)?,
            score: run.score.to_big().into_owned(),
            is_scored: model.effects.scores,
        })))
    }

    fn position(
        &self,
        id: ModelId,
        strategy: &Strategy,
        ancestors: &mut Vec<usize>,
        size: &mut usize,
    ) -> Outcome<Position> {
        *size += 1;
        if *size > TREE_POSITIONS || ancestors.len() > crate::base::limits::EXPRESSION_DEPTH {
            return Err(too_large());
        }
        let model = &self.evaluator.program.models[id];
        let names = &self.evaluator.program.enums[model.game.as_ref().ok_or_else(mismatch)?.players].constants;
        let verdict = strategy.verdict(self.evaluator)?;
        let repeats = ancestors.contains(&strategy.position.number);
        let mut branches = Vec::new();
        ancestors.push(strategy.position.number);
        for (advance, next) in if repeats { Vec::new() } else { strategy.branches(self.evaluator)? } {
            branches.push((self.action(model, &advance.as_move)?, self.position(id, &next, ancestors, size)?));
        }
        ancestors.pop();
        let label = match verdict {
            Verdict::Won(winner) => format!("{} wins", names[winner.place()]),
            Verdict::Drawn => "draw".into(),
            _ if branches.is_empty() => if repeats { "repeats" } else { "end" }.into(),
            Verdict::ToMove(mover) => names[mover.place()].clone(),
        };
        let state = Box::new(self.facet(id, Facet::State, &strategy.state())?);
        Ok(Position { label, second_moves: verdict == Verdict::ToMove(Player::Second), state, branches })
    }
}
