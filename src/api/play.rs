//! Playing a model or a game one move at a time.

use super::error::Error;
use super::session::Session;
use super::settings::Settings;
use super::state::SessionState;
use crate::base::diagnostic::Outcome;
use crate::contract::Player;
use crate::query::Context;
use crate::query::play::PlayState;
use crate::report::Style;
use std::sync::atomic::{AtomicU64, Ordering};

/// Numbers the games, so that a session's thread can tell which one it holds.
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);

/// A run in progress. See [`Session::play`]. Moves are named by their place in [`Play::moves`].
pub struct Play<'a> {
    session: &'a Session,
    settings: &'a Settings<'a>,
    record: Record,
    players: Vec<String>,
    /// The moves made and not taken back.
    length: usize,
}

/// All that has happened in a game, from which the session's thread can play it again.
#[derive(Clone)]
struct Record {
    name: Option<String>,
    seed: u64,
    actions: Vec<Action>,
    number: u64,
}

#[derive(Clone, Copy)]
enum Action {
    /// The move that has this place.
    Make(usize),
    Undo,
}

impl Record {
    /// The game that the thread holds, brought up to date, or else played again from the start.
    fn game<'d>(&self, inner: &'d mut SessionState) -> Outcome<(Context<'d>, &'d mut (u64, PlayState))> {
        let id = self.name.as_ref().map(|name| inner.find_value(name)).transpose()?;
        let (context, held) = inner.context_and_game()?;
        let mut game = match held.take() {
            Some((number, game)) if number == self.number => game,
            _ => PlayState::new(context.evaluator, id.map(|id| context.evaluator.global(id)).transpose()?, self.seed)?,
        };
        for action in &self.actions[game.actions_taken()..] {
            match *action {
                Action::Make(place) => _ = game.make(context, place)?,
                Action::Undo => game.undo(),
            }
        }
        Ok((context, held.insert((self.number, game))))
    }
}

impl Session {
    /// Starts to play the named model instance, or else the file's last game or model.
    /// `seed` decides how the dice fall.
    pub fn play<'a>(&'a self, name: Option<&str>, seed: u64, settings: &'a Settings) -> Result<Play<'a>, Error> {
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        let record = Record { name: name.map(str::to_owned), seed, actions: Vec::new(), number };
        let mut play = Play { session: self, settings, record, players: Vec::new(), length: 0 };
        play.players = play.with_game(|context, game| Ok(game.players(context.evaluator).to_vec()))?;
        Ok(play)
    }
}

impl Play<'_> {
    fn with_game<T: Send + 'static>(
        &self,
        work: impl FnOnce(Context, &mut PlayState) -> Outcome<T> + Send + 'static,
    ) -> Result<T, Error> {
        let record = self.record.clone();
        self.session.call(self.settings, move |inner| {
            let (context, (_, game)) = record.game(inner)?;
            work(context, game)
        })
    }

    /// The state as text, drawn by the file's `fn picture` if it has one, and how things stand.
    pub fn describe(&self, style: Style) -> Result<String, Error> {
        self.with_game(move |context, game| {
            let state = style.unnamed(&game.picture(context)?);
            Ok(game.status(context.evaluator)?.map_or(state.clone(), |status| format!("{state}\n{status}")))
        })
    }

    /// The two players of a game; none for a model.
    pub fn players(&self) -> &[String] {
        &self.players
    }

    /// Which player is to move, if this is a game that is not over.
    pub fn mover(&self) -> Result<Option<usize>, Error> {
        self.with_game(|context, game| Ok(game.mover(context.evaluator)?.map(Player::place)))
    }

    /// The moves that can be made now.
    pub fn moves(&self) -> Result<Vec<String>, Error> {
        self.with_game(|context, game| game.moves(context))
    }

    /// Makes a move, and gives it with what its dice gave; `None` if they failed a `require`.
    pub fn make(&mut self, place: usize) -> Result<Option<String>, Error> {
        let made = self.with_game(move |context, game| game.make(context, place))?;
        self.record.actions.push(Action::Make(place));
        self.length += usize::from(made.is_some());
        Ok(made)
    }

    /// Takes back the last move, if there is one.
    pub fn undo(&mut self) -> bool {
        let Some(shorter) = self.length.checked_sub(1) else { return false };
        self.length = shorter;
        self.record.actions.push(Action::Undo);
        true
    }

    /// The best moves, the very best first, and a sentence on what they lead to.
    pub fn advice(&self) -> Result<(Vec<usize>, String), Error> {
        self.with_game(|context, game| game.advice(context))
    }
}
