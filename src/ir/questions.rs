//! What can be asked of a model, and read from an answer.

use super::{SiteId, Type};
use crate::base::source::Span;

/// A question put to a model, or a part read from an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Count,
    Scores {
        exact: bool,
    },
    Endings {
        exact: bool,
    },
    TotalScore {
        exact: bool,
    },
    Marginals {
        exact: bool,
    },
    Minimize {
        exact: bool,
    },
    Maximize {
        exact: bool,
    },
    Shortest {
        exact: bool,
    },
    BestChance {
        exact: bool,
    },
    WorstChance {
        exact: bool,
    },
    Probability {
        exact: bool,
    },
    Expected {
        exact: bool,
    },
    Solve {
        exact: bool,
    },
    Runs,
    Sample,
    Replay,
    Layers,
    Distances,
    Terms,
    Strategy,
    Solutions,
    Unique,
    Possible,
    Forced,
    Clash,
    Read(Member),
    /// Not a question, but it too needs the host: shows the value of the code at this place.
    Trace(Span, Type),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Member {
    Found,
    Value,
    Run,
    AnyRun,
    Ties,
    Runs,
    Marginals,
    Ranked,
    Bound,
    Proved,
    Moves,
    States,
    Last,
    Marks,
    Score,
    ReachedGoal,
    Winner,
    Drawn,
    Plies,
    BestMoves,
    Positions,
    Values,
    Policy,
    PliesFrom,
    Mover,
    Branches,
    Lines,
    Length,
    /// Whether there is a run at some place, for a loop over them.
    Has,
    /// One of `runs(m)` by its place.
    At,
    /// What a move chose for a name: the name, and the sites that bind it with their paths.
    Chosen(String, Vec<(SiteId, Vec<usize>)>),
}
