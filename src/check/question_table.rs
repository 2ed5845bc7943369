//! Every question: its name, its arguments, the models that can answer it, and its answer's type.

use crate::ir::{Facet, Question, Type};
use Condition::*;

pub(super) struct Form {
    pub name: &'static str,
    /// The first is the model. One that is called `exact` decides the type of the amounts. Any other that may
    /// be left out is passed on as a list of one value or none.
    pub arguments: &'static [&'static str],
    pub required: usize,
    /// In the order in which their lack is reported.
    pub conditions: &'static [Condition],
    /// The question and the type of its answer.
    pub meaning: fn(&Terms) -> (Question, Type),
}

/// What the meaning of a question may depend on.
pub(super) struct Terms {
    pub exact: bool,
    /// The type of a sum over the runs: that of a count, unless chance comes into it.
    pub amount: Type,
    /// That of a count of runs, in which a `roll` is a plain branch: whole, unless there are weights.
    pub count: Type,
    pub has_beam: bool,
    pub mark: Type,
    pub model: crate::ir::ModelId,
}

impl Terms {
    fn of(&self, facet: Facet) -> Type {
        Type::Of(self.model, facet)
    }

    fn best(&self) -> Type {
        self.of(if self.has_beam { Facet::Beam } else { Facet::Best { exact: self.exact } })
    }

    fn amounts_by(&self, key: Type) -> Type {
        Type::map(key, self.amount.clone())
    }
}

/// Something that a model must have, or must not be.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Game,
    NoGame,
    NoGameWithDice,
    /// As `NoGameWithDice`, for a question that only games can answer.
    CertainGame,
    /// Its runs come to an end.
    Ending,
    Rolls,
    Graph,
    /// It has steps or moves, and not rules.
    Transitions,
    Rules,
    /// It has no dice and no players.
    Puzzle,
    OneLoop,
    /// It doesn't both choose and roll.
    Unmixed,
    Scores,
    Marks,
}

/// A question whose amounts may be floats.
const fn weighing(
    name: &'static str,
    conditions: &'static [Condition],
    meaning: fn(&Terms) -> (Question, Type),
) -> Form {
    Form { name, arguments: &["model", "exact"], required: 1, conditions, meaning }
}

/// A question whose amounts are counts, or with dice chances.
const fn counting(
    name: &'static str,
    conditions: &'static [Condition],
    meaning: fn(&Terms) -> (Question, Type),
) -> Form {
    Form { name, arguments: &["model", "exact", "mod"], required: 1, conditions, meaning }
}

/// A question about the best run, or with dice the best play.
const fn seeking(
    name: &'static str,
    conditions: &'static [Condition],
    meaning: fn(&Terms) -> (Question, Type),
) -> Form {
    Form { name, arguments: &["model", "exact", "beam"], required: 1, conditions, meaning }
}

#[rustfmt::skip]
pub(super) const QUESTIONS: &[Form] = &[
    Form {
        name: "count", arguments: &["model", "mod"], required: 1, conditions: &[Ending],
        meaning: |terms| (Question::Count, terms.count.clone()),
    },
    Form {
        name: "layers", arguments: &["model", "up_to"], required: 1, conditions: &[Transitions],
        meaning: |_| (Question::Layers, Type::list(Type::Int)),
    },
    Form {
        name: "distances", arguments: &["model", "up_to"], required: 1, conditions: &[Transitions, Graph],
        meaning: |terms| (Question::Distances, Type::map(terms.of(Facet::State), Type::Int)),
    },
    Form {
        name: "terms", arguments: &["model", "mod"], required: 1, conditions: &[Transitions, OneLoop],
        meaning: |terms| (Question::Terms, Type::list(terms.count.clone())),
    },
    Form {
        name: "runs", arguments: &["model"], required: 1, conditions: &[Ending],
        meaning: |terms| (Question::Runs, terms.of(Facet::Runs)),
    },
    Form {
        name: "sample", arguments: &["model", "n", "seed"], required: 2, conditions: &[Ending, NoGameWithDice, Unmixed],
        meaning: |terms| (Question::Sample, Type::list(terms.of(Facet::Run))),
    },
    Form {
        name: "solutions", arguments: &["model", "most"], required: 1, conditions: &[Puzzle, Ending],
        meaning: |terms| (Question::Solutions, Type::list(terms.of(Facet::Run))),
    },
    Form {
        name: "unique", arguments: &["model"], required: 1, conditions: &[Puzzle, Ending],
        meaning: |_| (Question::Unique, Type::Bool),
    },
    Form {
        name: "possible", arguments: &["model"], required: 1, conditions: &[Puzzle, Ending, Marks],
        meaning: |terms| (Question::Possible, Type::set(terms.mark.clone())),
    },
    Form {
        name: "forced", arguments: &["model"], required: 1, conditions: &[Puzzle, Ending, Marks],
        meaning: |terms| (Question::Forced, Type::set(terms.mark.clone())),
    },
    Form {
        name: "clash", arguments: &["model"], required: 1, conditions: &[Rules],
        meaning: |_| (Question::Clash, Type::list(Type::Str)),
    },
    Form {
        name: "replay", arguments: &["model", "moves", "from"], required: 2, conditions: &[Transitions],
        meaning: |terms| (Question::Replay, terms.of(Facet::Run)),
    },
    Form {
        name: "strategy", arguments: &["game", "player"], required: 2, conditions: &[Game, CertainGame],
        meaning: |terms| (Question::Strategy, terms.of(Facet::Strategy)),
    },
    Form {
        name: "scores", arguments: &["model", "exact", "mod", "up_to"], required: 1,
        conditions: &[Ending, Unmixed, Scores],
        meaning: |terms| (Question::Scores { exact: terms.exact }, terms.amounts_by(Type::Int)),
    },
    counting("endings", &[Ending, Unmixed], |terms| {
        (Question::Endings { exact: terms.exact }, terms.amounts_by(terms.of(Facet::State)))
    }),
    counting("marginals", &[Ending, Unmixed, Marks], |terms| {
        (Question::Marginals { exact: terms.exact }, terms.amounts_by(terms.mark.clone()))
    }),
    counting("total_score", &[Ending, Unmixed, Scores], |terms| {
        (Question::TotalScore { exact: terms.exact }, terms.amount.clone())
    }),
    weighing("probability", &[NoGame, Ending, Rolls, Unmixed], |terms| {
        (Question::Probability { exact: terms.exact }, terms.amount.clone())
    }),
    weighing("expected", &[NoGame, Ending, Rolls, Unmixed, Scores], |terms| {
        (Question::Expected { exact: terms.exact }, terms.amount.clone())
    }),
    seeking("minimize", &[NoGame, Ending, Scores], |terms| (Question::Minimize { exact: terms.exact }, terms.best())),
    seeking("maximize", &[NoGame, Ending, Scores], |terms| (Question::Maximize { exact: terms.exact }, terms.best())),
    seeking("shortest", &[Transitions, Ending, NoGameWithDice], |terms| (Question::Shortest { exact: terms.exact }, terms.best())),
    weighing("best_chance", &[NoGame, Ending, Rolls], |terms| {
        (Question::BestChance { exact: terms.exact }, terms.best())
    }),
    weighing("worst_chance", &[NoGame, Ending, Rolls], |terms| {
        (Question::WorstChance { exact: terms.exact }, terms.best())
    }),
    weighing("solve", &[Game], |terms| {
        (Question::Solve { exact: terms.exact }, terms.of(Facet::Solution { exact: terms.exact }))
    }),
];

pub(super) fn find(name: &str) -> Option<&'static Form> {
    QUESTIONS.iter().find(|form| form.name == name)
}
