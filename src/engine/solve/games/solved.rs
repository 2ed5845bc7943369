//! The value of every position, by listing them all.

use super::rules::{Code, Lead, Plies, Stuck};
use super::stored::{self, judge_stuck};
use crate::base::diagnostic::internal;
use crate::contract::{Attempt, Method};
use crate::engine::flow::{Cycles, Engine, Explored, Reached, Snag, Survey};
use crate::engine::store::Numbering;
use std::marker::PhantomData;

/// The value of every position, by its number.
pub struct Solved {
    pub positions: Numbering,
    codes: Codes,
    is_scored: bool,
}

enum Codes {
    Narrow(Vec<i32>),
    Wide(Vec<i64>),
}

impl Solved {
    fn code(&self, position: usize) -> i64 {
        match &self.codes {
            Codes::Narrow(codes) => codes[position].into(),
            Codes::Wide(codes) => codes[position],
        }
    }

    /// For the first player: 1, 0 or -1, or in a game with scores the lead still to be gained.
    pub fn value(&self, position: usize) -> i64 {
        if self.is_scored { self.code(position) } else { self.code(position).signum() }
    }

    /// In a game without scores that isn't drawn: the moves left when the winner hurries and the loser delays.
    pub fn plies(&self, position: usize) -> Option<i64> {
        Some(self.code(position).abs() - 1).filter(|&plies| plies >= 0 && !self.is_scored)
    }
}

impl Engine<'_> {
    pub fn solve(&self, stuck: Stuck) -> Attempt<Solved> {
        let cycles = if self.space.wants.scores { Cycles::NeedEdges } else { Cycles::AreSlow };
        let pulled = |survey| match survey {
            Survey::Graph(reached) => self.solve_bare(*reached, stuck),
            Survey::Sweep(_) => Err(internal("a game is taken for a sweep").into()),
        };
        self.backwards(cycles, |explored| self.solve_stored(explored, stuck), pulled)
    }

    fn solved(&self, positions: Numbering, codes: Codes) -> Solved {
        Solved { positions, codes, is_scored: self.space.wants.scores }
    }

    fn solve_bare(&self, reached: Reached, stuck: Stuck) -> Attempt<Result<Solved, Snag>> {
        let codes = match self.pull_codes::<i32>(&reached, stuck)? {
            Err(Snag::Unfit) => self.pull_codes::<i64>(&reached, stuck)?.map(Codes::Wide),
            narrow => narrow.map(Codes::Narrow),
        };
        match codes {
            Ok(codes) => Ok(Ok(self.solved(reached.numbering, codes))),
            Err(Snag::Cycle) if !self.space.wants.scores => {
                self.abandon_pull(Snag::Cycle);
                if let Some(explored) = self.cyclic_graph_if_it_fits()? {
                    drop(reached);
                    return self.solve_stored(explored, stuck).map(Ok);
                }
                self.observer.abandoned(Method::StoredGraph, "the edges don't fit in memory");
                let found = self.pull_in_rounds(reached, &Plies(stuck, PhantomData))?;
                Ok(found.map(|(positions, codes)| self.solved(positions, Codes::Narrow(codes))).ok_or(Snag::Unfit))
            }
            Err(snag) => Ok(Err(snag)),
        }
    }

    fn pull_codes<T: Code>(&self, reached: &Reached, stuck: Stuck) -> Attempt<Result<Vec<T>, Snag>> {
        if self.space.wants.scores {
            self.pull(reached, &Lead(PhantomData))
        } else {
            self.pull(reached, &Plies(stuck, PhantomData))
        }
    }

    fn solve_stored(&self, Explored { mut graph, keys }: Explored, stuck: Stuck) -> Attempt<Solved> {
        let by_node = if self.space.wants.scores {
            stored::leads(&graph, self.watch)?
        } else {
            judge_stuck(&mut graph, stuck)?;
            stored::retrograde(&graph, self.watch)?
        };
        drop(graph);
        let keys = keys.all();
        self.watch.charge(size_of_val(keys.words) + keys.len() * 24)?;
        let positions = Numbering::of_keys(keys, self.workers, &self.tuning)?;
        let mut codes = vec![0; by_node.len()];
        for (key, code) in keys.records().zip(by_node) {
            codes[positions.of(key)] = code;
        }
        Ok(self.solved(positions, Codes::Wide(codes)))
    }
}
