//! A position of a solved game without dice. No moves were stored, so the evaluator makes them again.

use crate::base::diagnostic::Outcome;
use crate::contract::{Task, Verdict};
use crate::engine::Solved;
use crate::eval::{Evaluator, Successor};
use crate::query::runs::branches::{Advance, each_branch};
use crate::query::{Subject, mismatch};
use crate::value::Value;
use std::ops::ControlFlow;

#[derive(Clone)]
pub struct Position {
    /// Among those of the solution.
    pub number: usize,
    pub state: Vec<Value>,
}

/// A solved game, with the means to move in it.
#[derive(Clone, Copy)]
pub struct Board<'a> {
    pub evaluator: &'a Evaluator,
    pub subject: &'a Subject,
    pub solved: &'a Solved,
}

impl Board<'_> {
    pub fn position(self, state: &[Value]) -> Outcome<Position> {
        let key = self.subject.key(self.evaluator, state)?;
        Ok(Position { number: self.solved.positions.find(&key).ok_or_else(mismatch)?, state: state.to_vec() })
    }

    /// By the rules alone, which say nothing of a player who has no move.
    fn judged(self, position: &Position) -> Outcome<Verdict> {
        self.subject.verdict(self.evaluator, &position.state)?.ok_or_else(mismatch)
    }

    pub fn verdict(self, position: &Position) -> Outcome<Verdict> {
        Ok(match self.judged(position)? {
            Verdict::ToMove(mover) if self.solved.plies(position.number) == Some(0) => Verdict::Won(mover.other()),
            verdict => verdict,
        })
    }

    /// Each move in choice order, with the number of the position that it leads to.
    pub fn moves(self, position: &Position) -> Outcome<Vec<(Advance, usize)>> {
        let mut moves = Vec::new();
        if !self.judged(position)?.is_final() {
            each_branch(self.evaluator, self.subject, Task::Moves, &position.state, &mut |successor| {
                if let Successor::Reaches(branch, key) = successor {
                    moves.push((Advance::of(branch), self.solved.positions.of(key)));
                }
                ControlFlow::Continue(())
            })?;
        }
        Ok(moves)
    }

    /// The places among `moves` of those that keep the position's value.
    pub fn best_moves(self, position: &Position, moves: &[(Advance, usize)]) -> Outcome<Vec<usize>> {
        let Some(mover) = self.judged(position)?.mover() else { return Ok(Vec::new()) };
        let mut best = Vec::new();
        for (place, (advance, next)) in moves.iter().enumerate() {
            let gain = i128::from(mover.sign()) * i128::from(advance.score.small().ok_or_else(mismatch)?);
            if gain + i128::from(self.solved.value(*next)) == self.solved.value(position.number).into() {
                best.push(place);
            }
        }
        Ok(best)
    }

    /// The first of the best moves that wins soonest or loses latest.
    pub fn perfect_move(self, position: &Position, moves: &[(Advance, usize)]) -> Outcome<Option<usize>> {
        let plies_after = self.solved.plies(position.number).map(|plies| plies - 1);
        let best = self.best_moves(position, moves)?;
        Ok(best.into_iter().find(|&place| self.solved.plies(moves[place].1) == plies_after))
    }
}
