//! Playing a model or a game one move at a time.

use super::{Error, Problem};
use crate::base::diagnostic::Outcome;
use crate::query::play::Table;
use crate::report::Style;

/// A run in progress. See [`Solver::play`](super::Solver::play). Moves are named by their place in
/// [`Play::moves`].
pub struct Play<'a> {
    pub(super) problem: &'a Problem,
    pub(super) table: Table<'a>,
}

impl Play<'_> {
    fn explained<T>(&self, outcome: Outcome<T>) -> Result<T, Error> {
        outcome.map_err(|fault| self.problem.error(fault))
    }

    /// The state as text, drawn by the file's `fn picture` if it has one, and how things stand.
    pub fn describe(&self, style: Style) -> Result<String, Error> {
        let state = self.table.picture().and_then(|picture| picture.map_or_else(|| self.table.state(), Ok));
        let state = style.unnamed(&self.explained(state)?);
        Ok(self.explained(self.table.status())?.map_or(state.clone(), |status| format!("{state}\n{status}")))
    }

    /// The two players of a game; none for a model.
    pub fn players(&self) -> &[String] {
        self.table.players()
    }

    /// Which player is to move, if this is a game that is not over.
    pub fn mover(&self) -> Result<Option<usize>, Error> {
        self.explained(self.table.mover())
    }

    /// The moves that can be made now.
    pub fn moves(&self) -> Result<Vec<String>, Error> {
        self.explained(self.table.moves())
    }

    /// Makes a move, and gives it with what its dice gave; `None` if they failed a `require`.
    pub fn make(&mut self, place: usize) -> Result<Option<String>, Error> {
        let made = self.table.make(place);
        self.explained(made)
    }

    /// Takes back the last move, if there is one.
    pub fn undo(&mut self) -> bool {
        self.table.undo()
    }

    /// The best moves, the very best first, and a sentence on what they lead to.
    pub fn advice(&self) -> Result<(Vec<usize>, String), Error> {
        self.explained(self.table.advice())
    }
}
