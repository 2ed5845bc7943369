//! How things stand in one position. A large game is searched for that, and a small one is listed whole.

use super::alpha_beta::{AlphaBeta, SearchTables, Stop};
use super::rules::Stuck;
use super::solved::Solved;
use crate::base::diagnostic::internal;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Method, Task, Verdict};
use crate::engine::flow::Engine;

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

impl Engine<'_> {
    /// Once a game has been searched, its `tables` show that it is large, and make the next search quicker.
    pub fn decide(&self, stuck: Stuck, key: &[u64], sought: Sought, tables: &mut SearchTables) -> Attempt<Decided> {
        if !self.may_use(Method::AlphaBeta) {
            return self.solve(stuck).map(Decided::Listed);
        }
        if !tables.is_empty() {
            return match self.try_alpha_beta(stuck, key, sought, tables)? {
                Some(decided) => Ok(decided),
                None => self.solve(stuck).map(Decided::Listed),
            };
        }
        let mut untried = Some(tables);
        // Both sides give an attempt, so that an error of the search ends the listing too.
        let rival = |_: &Engine, listed: usize| {
            let tables = untried.take_if(|_| listed > self.tuning.listed_positions);
            Ok(tables.and_then(|tables| self.try_alpha_beta(stuck, key, sought, tables).transpose()))
        };
        self.portfolio(|engine| Ok(engine.solve(stuck).map(Decided::Listed)), rival)?
    }

    /// Gives `None` if the game doesn't suit it.
    fn try_alpha_beta(
        &self,
        stuck: Stuck,
        key: &[u64],
        sought: Sought,
        tables: &mut SearchTables,
    ) -> Attempt<Option<Decided>> {
        match self.search_opening(stuck, key, sought, tables) {
            Ok(opening) => {
                self.observer.won_by(Method::AlphaBeta);
                Ok(Some(Decided::Searched(opening)))
            }
            Err(Stop::Halt(halt)) => Err(halt),
            Err(Stop::Unsuited) => {
                self.observer.abandoned(Method::AlphaBeta, "the game has a cycle or a mistake, or is better listed");
                *tables = SearchTables::default();
                Ok(None)
            }
        }
    }

    fn search_opening(
        &self,
        stuck: Stuck,
        key: &[u64],
        sought: Sought,
        tables: &mut SearchTables,
    ) -> Result<Opening, Stop> {
        let engine = &self.unmerged();
        let keys = Keys { words: key, stride: key.len() };
        let sign = match engine.verdicts(&[keys])?[0] {
            Verdict::ToMove(mover) => mover.sign(),
            ended => return Ok(Opening { extent: Sought::BestMoves, value: ended.value(), best: Vec::new() }),
        };
        let mut search = AlphaBeta::new(engine, self.quotient, stuck, tables);
        let value = value_by_tests(self.space.wants.scores, |need| search.test(key, sign, need))?;

        let mut edges = Edges::default();
        let mut best = Vec::new();
        if sought > Sought::Value {
            engine.expand_batch(Task::Moves, keys, &mut edges)?;
        }
        let targets = Keys { words: &edges.keys, ..keys };
        for (edge, (target, verdict)) in targets.records().zip(engine.verdicts(&[targets])?).enumerate() {
            let need = value - edges.scores.get(edge).copied().unwrap_or(0);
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
                let gain = i128::from(mover.sign()) * i128::from(edges.scores.get(edge).copied().unwrap_or(0));
                best.extend((gain + i128::from(solved.value(target)) == value.into()).then_some(edge));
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
