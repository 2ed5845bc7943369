//! The questions that can be put to a model, and which models can answer them.

use super::calls::{Argument, Given, arrange};
use super::{Checker, node, number};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Kind, Model, ModelId, Question, Type};

impl<'a> Checker<'a> {
    pub(super) fn question(&mut self, name: &str, arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        let (names, required): (&[&str], usize) = match name {
            "count" => (&["model", "mod"], 1),
            "sample" => (&["model", "n", "seed"], 2),
            "replay" => (&["model", "moves"], 2),
            "strategy" => (&["game", "player"], 2),
            "runs" | "layers" => (&["model"], 1),
            _ => (&["model", "exact"], 1),
        };
        let mut given = arrange(name, names, required, &arguments)?.into_iter();
        let subject = given.next().flatten().map(|subject| self.given(subject)).unwrap_or_default();
        let id = match self.type_of(&subject) {
            Type::Of(id, Facet::Instance) => id,
            Type::Never => return Ok(subject),
            other => {
                return Err(fault(format!("`{name}` needs a model, not {}", self.name_of(&other))).at(subject.span));
            }
        };
        self.need_model(id)?;
        suits(name, &self.program.models[id])?;
        let exact = names.get(1) != Some(&"exact") || self.exactness(given.next().flatten())?;
        let (question, ty) = self.answer_type(name, id, exact);
        let extra = match question {
            Question::Replay => Type::list(Type::Of(id, Facet::Move)),
            Question::Strategy => Type::Enum(self.players_of(id)),
            _ => Type::Int,
        };
        let mut operands = vec![subject];
        for argument in given.flatten() {
            let argument = self.given(argument);
            operands.push(self.coerce(argument, &extra)?);
        }
        if question == Question::Sample && operands.len() == 2 {
            operands.push(number(0, Type::Int, span));
        }
        Ok(node(Kind::Ask(question, operands), ty, span))
    }

    fn exactness(&mut self, argument: Option<Given<'a>>) -> Outcome<bool> {
        match argument.map(|argument| self.given(argument)) {
            None => Ok(true),
            Some(Expr { kind: Kind::Literal(truth), ty: Type::Bool, .. }) => Ok(truth.is_true()),
            Some(other) => {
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

    fn answer_type(&self, name: &str, id: ModelId, exact: bool) -> (Question, Type) {
        let (amount, of) = (self.amount_type(id, exact), |facet| Type::Of(id, facet));
        match name {
            "count" => (Question::Count, Type::Int),
            "scores" => (Question::Scores { exact }, Type::map(Type::Int, amount)),
            "endings" => (Question::Endings { exact }, Type::map(of(Facet::State), amount)),
            "total_score" => (Question::TotalScore { exact }, amount),
            "marginals" => {
                (Question::Marginals { exact }, Type::map(self.program.models[id].mark_type.clone(), amount))
            }
            "minimize" => (Question::Minimize { exact }, of(Facet::Best { exact })),
            "maximize" => (Question::Maximize { exact }, of(Facet::Best { exact })),
            "shortest" => (Question::Shortest { exact }, of(Facet::Best { exact })),
            "best_chance" => (Question::BestChance { exact }, of(Facet::Best { exact })),
            "probability" => (Question::Probability { exact }, amount),
            "expected" => (Question::Expected { exact }, amount),
            "solve" => (Question::Solve { exact }, of(Facet::Solution { exact })),
            "runs" => (Question::Runs, of(Facet::Runs)),
            "sample" => (Question::Sample, Type::list(of(Facet::Run))),
            "replay" => (Question::Replay, of(Facet::Run)),
            "layers" => (Question::Layers, Type::list(Type::Int)),
            _ => (Question::Strategy, of(Facet::Strategy)),
        }
    }
}

fn suits(question: &str, model: &Model) -> Outcome<()> {
    let (effects, game) = (model.effects, model.game.is_some());
    let weighs = matches!(question, "probability" | "expected" | "scores" | "endings" | "total_score" | "marginals");
    let (lack, help) = match question {
        "replay" | "layers" => return Ok(()),
        "solve" | "strategy" if !game => {
            ("is not a game", "write `game` in place of `model`, or ask `minimize`, `maximize` or `shortest`")
        }
        "strategy" if effects.rolls => {
            ("has dice", "give the game a start position as arguments, and read `solve(...).best_moves`")
        }
        "solve" | "strategy" => return Ok(()),
        "minimize" | "maximize" | "best_chance" | "probability" | "expected" if game => ("is a game", "ask `solve`"),
        _ if !game && !model.is_sweep() && model.goal.is_none() => {
            ("has no `goal`, so its runs never end", "add one, or explore it with `layers`")
        }
        "probability" | "expected" | "best_chance" if !effects.rolls => {
            ("has no `roll`", "write `roll` in place of `choose` for what is left to chance")
        }
        _ if weighs && effects.rolls && effects.chooses => (
            "makes choices as well as rolling",
            "ask `best_chance` for the goal, or `maximize` or `minimize` for the expected score",
        ),
        "minimize" | "maximize" | "expected" | "scores" | "total_score" if !effects.scores => {
            ("has no `score`", "add `score amount` to its transitions; `shortest` counts the moves by itself")
        }
        "marginals" if !effects.marks => ("has no `mark`", "add `mark key` where a run does what you want counted"),
        "shortest" if game && effects.rolls => ("is a game", "ask `solve`"),
        "sample" if effects.rolls => (
            "has a `roll`, whose runs are not equally likely",
            "write `choose` for it, or ask `endings` or `scores` for the odds",
        ),
        _ => return Ok(()),
    };
    Err(fault(format!("`{question}` can't be asked of `{}`, which {lack}", model.name)).help(help))
}
