//! Checks a question against its row of the table.

use super::arguments::{Argument, Given, arrange};
use super::question_table::{self, Condition, Terms};
use super::{Checker, apply, node};
use crate::base::diagnostic::{Outcome, fault, internal};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Kind, Model, ModelId, Type, Weighing};
use crate::value::Op;

impl<'a> Checker<'a> {
    pub(super) fn question(&mut self, name: &str, arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        let form = question_table::find(name).ok_or_else(|| internal("a question is not in the table"))?;
        let mut given = arrange(name, form.arguments, form.required, &arguments)?.into_iter();
        let subject = given.next().flatten().ok_or_else(|| internal("a question needs no model"))?;
        let subject = self.given(subject);
        let id = match self.type_of(&subject) {
            Type::Of(id, Facet::Instance) => id,
            Type::Never => return Ok(subject),
            other => {
                return Err(fault(format!("`{name}` needs a model, not {}", self.name_of(&other))).at(subject.span));
            }
        };
        self.need_model(id)?;
        let model = &self.program.models[id];
        if let Some((lack, help)) = form.conditions.iter().find_map(|&condition| lack(condition, model)) {
            return Err(fault(format!("`{name}` can't be asked of `{}`, which {lack}", model.name)).help(help));
        }
        let rolls = model.effects.rolls;
        let count = match model.effects.weighs {
            Some(Weighing::Floats) => Type::Float,
            Some(Weighing::Ratios) => Type::Ratio,
            Some(Weighing::Integers) | None => Type::Int,
        };
        let is_game = model.game.is_some();
        let mut has_beam = false;
        let mut exact = true;
        let mut operands = vec![subject];
        for (place, (&label, argument)) in (1..).zip(form.arguments[1..].iter().zip(given)) {
            if label == "exact" {
                exact = argument.map_or(Ok(true), |argument| self.exactness(argument))?;
                continue;
            }
            match (label, &argument) {
                ("beam", Some(_)) if rolls || is_game => {
                    return Err(fault("a `beam` needs a model without dice or players"));
                }
                ("beam", Some(_)) => has_beam = true,
                ("mod", Some(_)) if rolls && form.arguments.contains(&"exact") => {
                    return Err(fault("`mod` needs counts, but the answers about a model with dice are chances"));
                }
                ("mod", Some(_)) if count != Type::Int => {
                    return Err(fault("`mod` needs whole numbers, but this model's weights are not"));
                }
                _ => {}
            }
            let ty = self.argument_type(label, id);
            let argument = argument.map(|argument| self.given(argument));
            let argument: Vec<Expr> = argument.into_iter().map(|own| self.coerce(own, &ty)).collect::<Outcome<_>>()?;
            if place < form.required {
                operands.extend(argument);
            } else {
                operands.push(apply(Op::List, argument, Type::list(ty), span));
            }
        }
        if exact && form.arguments.contains(&"exact") {
            self.join(&self.models[id].chance_type.clone(), &Type::Ratio);
        }
        let mark = self.program.models[id].mark_type.clone();
        let amount = if rolls { self.amount_type(id, exact) } else { count.clone() };
        let (question, ty) = (form.meaning)(&Terms { exact, amount, count, has_beam, mark, model: id });
        Ok(node(Kind::Ask(question, operands), ty, span))
    }

    /// An argument has one type in all the questions that take it.
    fn argument_type(&self, label: &str, id: ModelId) -> Type {
        match label {
            "moves" => Type::list(Type::Of(id, Facet::Move)),
            "from" => Type::Of(id, Facet::State),
            "player" => Type::Enum(self.players_of(id)),
            _ => Type::Int,
        }
    }

    fn exactness(&mut self, argument: Given<'a>) -> Outcome<bool> {
        match self.given(argument) {
            Expr { kind: Kind::Literal(truth), ty: Type::Bool, .. } => Ok(truth.is_true()),
            other => {
                Err(fault("`exact` must be a plain `true` or `false`, as it decides the answer's type").at(other.span))
            }
        }
    }

    /// The type of a count or value: whole, unless chance comes into it.
    pub(super) fn amount_type(&self, id: ModelId, exact: bool) -> Type {
        match (self.program.models[id].effects.rolls, exact) {
            (false, _) => Type::Int,
            (true, true) => Type::Ratio,
            (true, false) => Type::Float,
        }
    }
}

/// If the model doesn't meet the condition: what it is like, and what to do.
fn lack(condition: Condition, model: &Model) -> Option<(&'static str, &'static str)> {
    let effects = model.effects;
    let is_game = model.game.is_some();
    Some(match condition {
        Condition::Game if !is_game => (
            "is not a game",
            "for a puzzle, ask `solutions`, `count`, `minimize` or `shortest`; for two players, write `game` in place of `model`",
        ),
        Condition::Transitions if model.rules.is_some() => (
            "has rules, and no steps or moves",
            "ask `solutions`, `count`, `runs`, `sample`, `marginals`, `scores`, `minimize` or `maximize`",
        ),
        Condition::Rolls if model.rules.is_some() => {
            ("has rules, and no dice", "divide the `count` of the runs that you want by the `count` of all")
        }
        Condition::Scores if model.rules.is_some() && !effects.scores => {
            ("has no `score`", "add `score amount` to its rules")
        }
        Condition::Rules if model.rules.is_none() => {
            ("has steps or moves, and no rules", "ask `count`, whose warning says where the last run ended")
        }
        Condition::Puzzle if effects.rolls && !is_game => ("has dice", "ask `probability`, `marginals` or `sample`"),
        Condition::NoGame | Condition::Puzzle if is_game => ("is a game", "ask `solve`"),
        Condition::NoGameWithDice if is_game && effects.rolls => ("is a game", "ask `solve`"),
        Condition::CertainGame if effects.rolls => {
            ("has dice", "give the game a start position as arguments, and read `solve(...).best_moves`")
        }
        Condition::Ending if !is_game && !model.is_sweep() && model.goal.is_none() => {
            ("has no `goal`, so its runs never end", "add one, or explore it with `layers`")
        }
        Condition::Rolls if !effects.rolls => {
            ("has no `roll`", "write `roll` in place of `choose` for what is left to chance")
        }
        Condition::Graph if model.is_sweep() => ("is a sweep", "write `move` in place of `step`, or ask `endings`"),
        Condition::OneLoop if !model.is_sweep() => {
            ("is not a sweep", "write its moves as the choices of one `step`, inside a `for`")
        }
        Condition::OneLoop if model.schedule.only_loop().is_none() => {
            ("is not a sweep of one outer loop", "put all its steps inside one `for`")
        }
        Condition::Unmixed if effects.rolls && effects.chooses => (
            "makes choices as well as rolling",
            "ask `best_chance` for the goal, or `maximize` or `minimize` for the expected score",
        ),
        Condition::Scores if !effects.scores => {
            ("has no `score`", "add `score amount` to its transitions; `shortest` counts the moves by itself")
        }
        Condition::Marks if !effects.marks => {
            ("has no `mark`", "add `mark key` where a run does what you want counted")
        }
        _ => return None,
    })
}
