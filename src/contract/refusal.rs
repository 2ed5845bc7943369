//! Why the engine has no answer to a question. Its caller finds the words.

use crate::base::diagnostic::Fault;

/// For each transition of a run, which of its source's edges it takes.
pub type Path = Vec<u32>;

/// A run that ends by going once round a cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Lasso {
    pub path: Path,
    /// How many of its edges come before the cycle.
    pub lead_in: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    ScoreOverflow,
    /// There are more nodes or edges than 32 bits can number.
    TooLarge,
    /// A sweep has too many layers to list.
    TooManyLayers,
    EndlessRuns(Lasso),
    EndlessBestRuns(Lasso),
    /// Without a lasso, the cycle lies too deep for a run to it to be found.
    ImprovingCycle(Option<Lasso>),
    /// The same for an expected score.
    ImprovingGamble(Lasso),
    /// Runs score in a cycle, so their totals have no end.
    EndlessScores(Lasso),
    /// A game with scores returns to a position.
    CycleInScoredGame(Lasso),
    /// A state has several actions, where chance alone was to decide.
    OpenChoice(Path),
    /// In a game, some outcomes of a roll lead to no position.
    LostOutcomes(Path),
    /// A position has no move, and no verdict.
    Unjudged(Path),
    /// `Unjudged` for a game in layers, where the position's key is known but no run to it.
    UnjudgedPosition(Vec<u64>),
    /// `CycleInScoredGame` for a game in layers.
    CycleSomewhereInScoredGame,
}

/// Why an algorithm stopped short.
#[derive(Debug)]
pub enum Halt {
    /// The model had an error, or the run was stopped.
    Failed(Fault),
    Refused(Refusal),
    /// It gives way to another method, for this reason, which goes on from "as".
    Abandoned(&'static str),
}

pub type Attempt<T> = Result<T, Halt>;

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Halt {
        Halt::Failed(fault)
    }
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Halt {
        Halt::Refused(refusal)
    }
}
