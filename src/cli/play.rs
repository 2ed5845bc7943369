//! `trellis play`.

use super::console::{Console, Listen};
use super::files::load;
use super::{Ending, Failure, arguments};
use std::time::SystemTime;
use trellis::Play;

const HELP: &str = "Type a move, or just its argument, or its #number. Also: hint, undo, moves, quit.";
/// Moves listed unasked.
const LISTED_MOVES: usize = 24;

pub fn play(options: &arguments::Play, console: &Console) -> Ending {
    let settings = console.settings(&options.resources, Listen::ProgressOnly);
    let mut session = load(&options.input, &settings)?;
    let name = options.model.as_deref().map(|expression| session.define(expression, &settings)).transpose()?;
    let seed =
        options.seed.unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64));
    let play = session.play(name.as_deref(), seed, &settings)?;
    let opponent = opponent(play.players(), options.side.as_deref())?;
    Sitting { play, opponent, console }.run()
}

/// The player whose moves the engine makes.
fn opponent(players: &[String], side: Option<&str>) -> Ending<Option<usize>> {
    match side {
        _ if players.is_empty() => Ok(None),
        Some("both") => Ok(None),
        None => Ok(Some(1)),
        Some(side) => match players.iter().position(|player| player.eq_ignore_ascii_case(side)) {
            Some(own) => Ok(Some(1 - own)),
            None => Err(Failure::usage(format!("`--as` takes {} or both, not `{side}`", players.join(", ")))),
        },
    }
}

struct Sitting<'a> {
    play: Play<'a>,
    opponent: Option<usize>,
    console: &'a Console,
}

impl Sitting<'_> {
    fn run(&mut self) -> Ending {
        self.console.say(HELP)?;
        // For each of the user's moves, how many moves have been made since, itself included.
        let mut turns: Vec<usize> = Vec::new();
        loop {
            while self.opponent.is_some()
                && self.play.mover()? == self.opponent
                && let Some(&best) = self.play.advice()?.0.first()
            {
                self.make(best)?;
                if let Some(moves) = turns.last_mut() {
                    *moves += 1;
                }
            }
            self.console.show(&format!("\n{}", self.play.describe(self.console.style(false))?))?;
            match self.ask()? {
                Request::Quit => return Ok(()),
                Request::Move(place) => turns.extend(self.make(place)?.then_some(1)),
                Request::Undo => match turns.pop() {
                    Some(moves) => (0..moves).for_each(|_| _ = self.play.undo()),
                    None => self.console.say("There is nothing to undo.")?,
                },
            }
        }
    }

    /// Tells whether the move happened.
    fn make(&mut self, place: usize) -> Ending<bool> {
        let who = match self.play.mover()? {
            Some(mover) => format!("{} plays", self.play.players()[mover]),
            None => "You play".to_owned(),
        };
        let made = self.play.make(place)?;
        match &made {
            Some(made) => self.console.say(&format!("{who} {made}."))?,
            None => self.console.say("That roll fails a `require`, which would end the run. Try again.")?,
        }
        Ok(made.is_some())
    }

    fn list(&self, moves: &[String], most: usize) -> Ending {
        let listed: Vec<String> =
            moves.iter().zip(1..).take(most).map(|(action, number)| format!("#{number} {action}")).collect();
        let rest = if moves.len() > most { format!("   and {} more", moves.len() - most) } else { String::new() };
        self.console.say(&if moves.is_empty() {
            "You may undo or quit.".to_owned()
        } else {
            format!("Moves: {}{rest}", listed.join("   "))
        })
    }

    fn ask(&self) -> Ending<Request> {
        let moves = self.play.moves()?;
        self.list(&moves, LISTED_MOVES)?;
        loop {
            let mover = self.play.mover()?.map_or("", |mover| &self.play.players()[mover]);
            self.console.prompt(&format!("{mover}> "))?;
            let mut line = String::new();
            let read = self.console.meter.aside(|| std::io::stdin().read_line(&mut line));
            if read.map_err(|error| Failure::unreadable("the move", error))? == 0 {
                return self.console.say("").map(|()| Request::Quit);
            }
            match (matching(&moves, &line), line.trim().to_lowercase().as_str()) {
                (_, "quit" | "exit") | (None, "q") => return Ok(Request::Quit),
                (_, "undo") | (None, "u") => return Ok(Request::Undo),
                (_, "hint") | (None, "h" | "?") => {
                    let (best, outlook) = self.play.advice()?;
                    let best: Vec<&str> = best.iter().map(|&place| moves[place].as_str()).collect();
                    self.console.say(&if best.is_empty() {
                        outlook
                    } else {
                        format!("{outlook} Best: {}.", best.join(" or "))
                    })?;
                }
                (Some(place), _) => return Ok(Request::Move(place)),
                (_, "moves") => self.list(&moves, usize::MAX)?,
                _ => self.console.say(HELP)?,
            }
        }
    }
}

enum Request {
    Move(usize),
    Undo,
    Quit,
}

/// The one move that the text names: by `#number`, in full, or by its last words.
fn matching(moves: &[String], text: &str) -> Option<usize> {
    if let Some(number) = text.trim().strip_prefix('#') {
        return number.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < moves.len());
    }
    let words = |text: &str| {
        text.to_lowercase()
            .split(|c: char| c.is_whitespace() || "(),=\"[]".contains(c))
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let typed = words(text);
    let only = |fits: &dyn Fn(&[String]) -> bool| {
        let mut places = (0..moves.len()).filter(|&place| fits(&words(&moves[place])));
        places.next().filter(|_| places.next().is_none())
    };
    only(&|words| words == typed).or_else(|| only(&|words| words.ends_with(&typed)))
}
