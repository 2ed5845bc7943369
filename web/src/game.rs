//! The game in progress. Each has an instance of the engine to itself, whose end frees it.

use crate::problem::Problem;
use crate::running::settings;
use serde_json::{Value, json};
use std::cell::RefCell;
use trellis::{Error, Play, Style};

thread_local! {
    static GAME: RefCell<Option<Play<'static>>> = const { RefCell::new(None) };
}

fn with_game(work: impl FnOnce(&mut Play) -> Result<Value, Error>) -> Result<Value, Error> {
    GAME.with_borrow_mut(|game| work(game.as_mut().expect("internal error: no game has been started")))
}

fn position(play: &Play) -> Result<Value, Error> {
    let picture = play.describe(Style::default())?;
    Ok(json!({"picture": picture, "players": play.players(), "mover": play.mover()?, "moves": play.moves()?}))
}

/// With a blank `model`, it is the file's last game or model.
pub fn start(problem: &Problem, memory: u64, model: &str, seed: u64) -> Result<Value, Error> {
    let settings = Box::leak(Box::new(settings(memory)));
    let session = Box::leak(Box::new(problem.session(settings)?));
    let name = (!model.trim().is_empty()).then(|| session.define(model, settings)).transpose()?;
    GAME.set(Some(session.play(name.as_deref(), seed, settings)?));
    with_game(|play| position(play))
}

pub fn make(place: usize) -> Result<Value, Error> {
    with_game(|play| Ok(json!({"made": play.make(place)?, "position": position(play)?})))
}

pub fn undo(moves: usize) -> Result<Value, Error> {
    with_game(|play| {
        (0..moves).for_each(|_| _ = play.undo());
        position(play)
    })
}

pub fn advise() -> Result<Value, Error> {
    with_game(|play| play.advice().map(|(best, outlook)| json!({"best": best, "outlook": outlook})))
}
