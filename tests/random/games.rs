//! Random games on a few places, with cycles or without. Their answers come from trying every depth of play.

use crate::expectation::{Expectation, answered, list, table};
use crate::expressions::Generator;
use std::collections::BTreeSet;

/// Whoever cannot move loses, unless the place is a stalemate. Play that goes on for ever is a draw.
struct Board {
    moves: Vec<Vec<usize>>,
    stalemates: Vec<bool>,
}

impl Board {
    fn wins(&self, place: usize, is_to_move: bool, plies: usize) -> bool {
        let mut onward = self.moves[place].iter().map(|&to| plies > 0 && self.wins(to, !is_to_move, plies - 1));
        match (self.moves[place].is_empty(), is_to_move) {
            (true, _) => !is_to_move && !self.stalemates[place],
            (false, true) => onward.any(|won| won),
            (false, false) => onward.all(|won| won),
        }
    }

    /// The value for the mover, and the plies, unless it is a draw.
    fn outcome(&self, place: usize) -> Option<(i64, usize)> {
        let won = |(value, is_to_move)| {
            (0..=2 * self.moves.len()).find(|&plies| self.wins(place, is_to_move, plies)).map(|plies| (value, plies))
        };
        [(1, true), (-1, false)].into_iter().find_map(won)
    }

    fn value(&self, place: usize) -> i64 {
        self.outcome(place).map_or(0, |(value, _)| value)
    }

    /// Each place that play can reach, with whether the second player is to move there.
    fn positions(&self) -> BTreeSet<(usize, bool)> {
        let mut reached = BTreeSet::new();
        let mut waiting = vec![(0, false)];
        while let Some(position @ (place, is_second)) = waiting.pop() {
            if reached.insert(position) {
                waiting.extend(self.moves[place].iter().map(|&to| (to, !is_second)));
            }
        }
        reached
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let places = 2 + generator.below(6);
    let has_cycles = generator.below(2) == 0;
    let has_stalemates = generator.below(2) == 0;
    let mut moves_from = |place: usize| {
        let least = if has_cycles { 0 } else { place + 1 };
        let count = if least < places { generator.pick(&[0, 1, 2, 2, 2]) } else { 0 };
        (0..count).map(|_| least + generator.below(places - least)).collect()
    };
    let moves = (0..places).map(&mut moves_from).collect();
    let board = Board { moves, stalemates: (0..places).map(|_| has_stalemates && generator.below(2) == 0).collect() };
    let ends = if has_stalemates { "draw when stuck and stalemates[at]\nwin opponent when stuck\n" } else { "" };
    let text = format!(
        "{}{}game M {{\nstate at: 0..len(moves)\nmove go(k in 0..len(moves[at])) {{ at = moves[at][k] }}\n{ends}}}\n",
        table("moves", "[int]", &board.moves),
        table("stalemates", "bool", &board.stalemates),
    );

    let winner = |(value, plies)| format!("({}, {plies}, {plies})", if value > 0 { "First" } else { "Second" });
    let longest = "max(len(line.moves) for line in strategy(M, s.winner).lines)";
    let keeping = (0..board.moves[0].len()).filter(|&k| -board.value(board.moves[0][k]) == board.value(0));
    let positions = board.positions();
    let lengths = positions.iter().filter_map(|&(place, _)| Some(format!("({place}, {})", board.outcome(place)?.1)));
    let values = positions.iter().map(|&(place, is_second)| board.value(place) * if is_second { -1 } else { 1 });
    let expected = [
        (
            format!("[(s.winner, s.plies, {longest}) for s in [solve(M)] if not s.drawn]"),
            list(board.outcome(0).into_iter().map(winner)),
        ),
        ("solve(M).value".into(), board.value(0).to_string()),
        ("[move.k for move in solve(M).best_moves]".into(), list(keeping)),
        ("solve(M).positions".into(), positions.len().to_string()),
        ("sorted((s.at, plies) for (s, plies) in items(solve(M).plies_from))".into(), list(lengths)),
        ("[row.2 for row in sorted((s.at, s.mover, v) for (s, v) in items(solve(M).values))]".into(), list(values)),
    ];
    (text, answered(expected))
}
