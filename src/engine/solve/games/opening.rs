//! How things stand in one position. A large game is searched for that, and a small one is listed whole.

use super::alpha_beta::{AlphaBeta, SearchTables, Stop};
use super::rules::{Stuck, gain};
use super::solved::Solved;
use crate::base::diagnostic::internal;
use crate::base::sizes::saturating_usize;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Method, Task, Verdict};
use crate::engine::flow::{Engine, Turns};

/// A search mostly wins, so it gets the larger share of the work.
const SEARCHED_FOR_EACH_LISTED: usize = 8;
/// Past this many positions the listing waits for the search to end.
const LARGE_GAME: usize = 500_000;
/// The bytes to allow for each word of a listed position: its edges, and a next layer that is several times as large.
const ROOM_FOR_A_WORD: usize = 1024;

/// Each takes more work than the one before, and includes it. Checkpoints hold their numbers.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Sought {
    Value,
    BestMove,
    BestMoves,
}

#[derive(Clone)]
pub struct Opening {
    pub extent: Sought,
    /// For the first player.
    pub value: i64,
    /// The numbers of the moves that keep it.
    pub best: Vec<usize>,
}

pub enum Decided {
    Listed(Solved),
    Searched(Opening),
}

/// What has come of a turn of the search.
enum Turn {
    Won(Opening),
    Over,
    /// The game doesn't suit it.
    Withdrawn,
}

impl Engine<'_> {
    /// Once a game has been searched, its `tables` show that it is large, and make the next search quicker.
    pub fn decide(&self, stuck: Stuck, key: &[u64], sought: Sought, tables: &mut SearchTables) -> Attempt<Decided> {
        if !self.may_use(Method::AlphaBeta) {
            return self.solve(stuck).map(Decided::Listed);
        }
        if !tables.is_empty() {
            return match self.take_turn(stuck, (key, sought), tables, usize::MAX)? {
                Turn::Won(opening) => Ok(Decided::Searched(opening)),
                Turn::Over | Turn::Withdrawn => self.solve(stuck).map(Decided::Listed),
            };
        }
        let mut is_in_play = true;
        let rival = |_: &Engine, listed: usize| {
            if is_in_play {
                match self.take_turn(stuck, (key, sought), tables, self.allowance_beside(listed))? {
                    Turn::Won(opening) => return Ok(Some(Decided::Searched(opening))),
                    Turn::Over => {}
                    Turn::Withdrawn => is_in_play = false,
                }
            }
            Ok(None)
        };
        let turns = Turns { first: self.tuning.listed_positions, count_each_pass_anew: true, heeds_errors: true };
        let decided = self.portfolio_with(turns, |engine| engine.solve(stuck).map(Decided::Listed), rival);
        if !matches!(decided, Ok(Decided::Searched(_))) {
            *tables = SearchTables::default();
        }
        decided
    }

    /// The positions that the search may take in all. It goes on to the end if the listing may soon fill the memory.
    fn allowance_beside(&self, listed: usize) -> usize {
        let room = saturating_usize(self.watch.budget.limit()) / (ROOM_FOR_A_WORD * self.space.width());
        if listed > room.min(LARGE_GAME) { usize::MAX } else { listed * SEARCHED_FOR_EACH_LISTED }
    }

    fn take_turn(
        &self,
        stuck: Stuck,
        (key, sought): (&[u64], Sought),
        tables: &mut SearchTables,
        allowance: usize,
    ) -> Attempt<Turn> {
        match self.search_opening(stuck, (key, sought), tables, allowance) {
            Ok(opening) => {
                self.observer.won_by(Method::AlphaBeta);
                Ok(Turn::Won(opening))
            }
            Err(Stop::Halt(halt)) => Err(halt),
            Err(Stop::TurnOver) => Ok(Turn::Over),
            Err(Stop::Unsuited) => {
                self.observer.abandoned(Method::AlphaBeta, "the game has a cycle or a mistake, or is better listed");
                *tables = SearchTables::default();
                Ok(Turn::Withdrawn)
            }
        }
    }

    fn search_opening(
        &self,
        stuck: Stuck,
        (key, sought): (&[u64], Sought),
        tables: &mut SearchTables,
        allowance: usize,
    ) -> Result<Opening, Stop> {
        let engine = &self.unmerged();
        let keys = Keys { words: key, stride: key.len() };
        let sign = match engine.verdicts(&[keys])?[0] {
            Verdict::ToMove(mover) => mover.sign(),
            ended => return Ok(Opening { extent: Sought::BestMoves, value: ended.value(), best: Vec::new() }),
        };
        let mut search = AlphaBeta::new(engine, self.quotient, stuck, tables, allowance);
        let value = value_by_tests(self.space.wants.scores, |need| search.test(key, sign, need))?;

        let mut edges = Edges::default();
        let mut best = Vec::new();
        if sought > Sought::Value {
            engine.expand_batch(Task::Moves, keys, &mut edges)?;
        }
        let targets = Keys { words: &edges.keys, ..keys };
        for (edge, (target, verdict)) in targets.records().zip(engine.verdicts(&[targets])?).enumerate() {
            let need = value - gain(&edges, edge);
            let keeps_value = match verdict {
                _ if need == -1 && !self.space.wants.scores => true,
                Verdict::ToMove(mover) if mover.sign() == sign => search.test(target, sign, need)? >= need,
                Verdict::ToMove(_) => -search.test(target, -sign, 1 - need)? >= need,
                ended => sign * ended.value() >= need,
            };
            best.extend(keeps_value.then_some(edge));
            if keeps_value && sought == Sought::BestMove {
                break;
            }
        }
        self.usage.note(Technique::AlphaBeta);
        Ok(Opening { extent: sought, value: sign * value, best })
    }

    /// Of the start, in a game that this engine has solved.
    pub fn opening_of(&self, solved: &Solved) -> Attempt<Opening> {
        let start = Keys { words: &self.space.start, stride: self.space.width() };
        let value = solved.value(solved.positions.of(start.words));
        let mut best = Vec::new();
        if let Some(mover) = self.verdicts(&[start])?[0].mover() {
            let mut edges = Edges::default();
            self.expand_batch(Task::Moves, start, &mut edges)?;
            for (edge, target) in edges.keys.chunks_exact(start.stride).enumerate() {
                let target = solved.positions.find(target).ok_or_else(|| internal("a move leads to no position"))?;
                let lead = i128::from(mover.sign()) * i128::from(gain(&edges, edge));
                best.extend((lead + i128::from(solved.value(target)) == value.into()).then_some(edge));
            }
        }
        Ok(Opening { extent: Sought::BestMoves, value, best })
    }
}

/// Steps out from zero until the value is bounded on both sides, and then halves the gap.
fn value_by_tests(is_scored: bool, mut test: impl FnMut(i64) -> Result<i64, Stop>) -> Result<i64, Stop> {
    let (mut least, mut most) = if is_scored { (None, None) } else { (Some(-1), Some(1)) };
    let mut step = 1;
    loop {
        let need = match (least, most) {
            (Some(least), Some(most)) if least >= most => return Ok(least),
            (Some(least), Some(most)) => most - (most - least - 1) / 2,
            (Some(least), None) => least + step,
            (None, Some(most)) => most + 1 - step,
            (None, None) => 0,
        };
        step *= 2;
        match test(need)? {
            bound if bound >= need => least = Some(bound),
            bound => most = Some(bound),
        }
    }
}
