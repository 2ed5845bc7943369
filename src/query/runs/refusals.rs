//! Words the engine's refusals, with the moves that show them.

use crate::base::diagnostic::{Fault, fault, internal, limit};
use crate::base::limits;
use crate::contract::{Halt, Lasso, Refusal};
use crate::eval::Evaluator;
use crate::ir::{Facet, Type};
use crate::query::Subject;

const UNJUDGED: &str = "play reaches a position with no move that no `win` or `draw` covers";
const JUDGE_IT: &str = "add a `draw when ...` or `win ... when ...` for it";
const SCORED_CYCLE: &str = "a game with `score` can't return to an earlier position";

pub fn score_overflow() -> Fault {
    limit("a run's score doesn't fit in 64 bits").help("scale the scores down")
}

pub struct Wording<'a> {
    pub evaluator: &'a Evaluator,
    pub subject: &'a Subject,
    /// Whether the start of each roll has a number among the edges.
    pub has_markers: bool,
}

impl Wording<'_> {
    pub fn of(&self, halt: Halt) -> Fault {
        let refusal = match halt {
            Halt::Failed(fault) => return fault,
            Halt::Refused(refusal) => refusal,
            Halt::Abandoned(reason) => return internal(&format!("the last method of a plan gave up, as {reason}")),
        };
        let improving = "there is no best run: going round a cycle improves the score each time";
        match refusal {
            Refusal::ScoreOverflow => score_overflow(),
            Refusal::TooLarge => limit("this question needs more than 4 billion states or edges in memory at once"),
            Refusal::TooManyLayers => limit(format!("this sweep has more than {} layers", limits::ITEMS)),
            Refusal::EndlessRuns(lasso) => {
                self.round("there are infinitely many runs, as they can go round a cycle", &lasso)
            }
            Refusal::EndlessBestRuns(lasso) => {
                self.round("there are infinitely many best runs: a cycle leaves the score as it is", &lasso)
            }
            Refusal::ImprovingCycle(Some(lasso)) => self.round(improving, &lasso),
            Refusal::ImprovingCycle(None) => fault(improving),
            Refusal::ImprovingGamble(lasso) => {
                self.round("there is no best play: going round a cycle improves the expected score each time", &lasso)
            }
            Refusal::EndlessScores(lasso) => self
                .round("the scores can't be listed, as a run can score in a cycle", &lasso)
                .help("if no score is negative, `up_to = k` lists the totals up to `k`"),
            Refusal::CycleInScoredGame(lasso) => self.round(SCORED_CYCLE, &lasso),
            Refusal::OpenChoice(path) => self
                .after("more than one move is possible here, and chance doesn't say which", &path)
                .help("ask `best_chance`, `maximize` or `minimize`, or let a `roll` decide"),
            Refusal::LostOutcomes(path) => self
                .after("in a game, a `require` after a `roll` would leave no position to play on from", &path)
                .help("use `if` for what the dice decide"),
            Refusal::Unjudged(path) => self.after(UNJUDGED, &path).help(JUDGE_IT),
            Refusal::UnjudgedPosition(key) => {
                fault(UNJUDGED).note(format!("the position: {}", self.state(&key))).help(JUDGE_IT)
            }
            Refusal::CycleSomewhereInScoredGame => fault(SCORED_CYCLE),
        }
    }

    /// The moves of a run from place `from` on.
    pub fn moves(&self, path: &[u32], from: usize) -> String {
        match super::follow(self.evaluator, self.subject, path, self.has_markers) {
            Ok(run) => super::describe(self.evaluator, self.subject, &run.all_moves()[from..]),
            Err(error) => format!("(not shown: {})", error.message),
        }
    }

    pub fn state(&self, key: &[u64]) -> String {
        self.evaluator.in_full(&Type::Of(self.subject.instance.model, Facet::State), &self.subject.state(key))
    }

    fn after(&self, message: &str, path: &[u32]) -> Fault {
        fault(message).note(format!("after the moves: {}", self.moves(path, 0)))
    }

    fn round(&self, message: &str, Lasso { path, lead_in }: &Lasso) -> Fault {
        let error = if *lead_in > 0 { self.after(message, &path[..*lead_in]) } else { fault(message) };
        error.note(format!("these moves can be repeated: {}", self.moves(path, *lead_in)))
    }
}
