//! Random rules on a ring of cells, which look the same when the ring is turned or mirrored, or do but for one state.
//! The answers come from a listing of the runs that knows nothing of that.

use crate::expectation::{Expectation, answered, list, table};
use crate::expressions::Generator;
use std::collections::BTreeSet;

/// The highest value of a cell. A move raises one cell, so play ends.
const TOP: usize = 2;

struct Ring {
    size: usize,
    /// For a cell's value and the sum of its neighbours, by how much it may rise and what that scores.
    rules: Vec<Vec<(usize, i64)>>,
    target: usize,
    /// The state that breaks the symmetry, and how.
    odd: (Vec<usize>, Oddity),
}

#[derive(Clone, Copy, PartialEq)]
enum Oddity {
    None,
    Wall,
    Prize,
    Goal,
}

/// The cells that were raised, and the score.
type Run = (Vec<usize>, i64);

impl Ring {
    fn is_odd(&self, cells: &[usize], oddity: Oddity) -> bool {
        self.odd.0 == cells && self.odd.1 == oddity
    }

    fn moves(&self, cells: &[usize]) -> Vec<(usize, Vec<usize>, i64)> {
        let raise = |at: usize| {
            let (rise, gain) =
                self.rules[cells[at]][cells[(at + 1) % self.size] + cells[(at + self.size - 1) % self.size]];
            let mut next = cells.to_vec();
            next[at] += rise;
            let gain = gain + if self.is_odd(&next, Oddity::Prize) { 7 } else { 0 };
            (rise > 0 && !self.is_odd(&next, Oddity::Wall)).then_some((at, next, gain))
        };
        (0..self.size).filter_map(raise).collect()
    }

    fn runs(&self, cells: &[usize]) -> Vec<Run> {
        if cells.iter().sum::<usize>() >= self.target || self.is_odd(cells, Oddity::Goal) {
            return vec![(Vec::new(), 0)];
        }
        let onward = |(at, next, gain): (usize, Vec<usize>, i64)| {
            self.runs(&next).into_iter().map(move |(rest, score)| ([vec![at], rest].concat(), score + gain))
        };
        self.moves(cells).into_iter().flat_map(onward).collect()
    }

    /// The mover's lead, or with no scores 1 for a win and -1 for a loss.
    fn value(&self, cells: &[usize], scores: bool) -> i64 {
        let values =
            self.moves(cells).into_iter().map(|(_, next, gain)| gain * i64::from(scores) - self.value(&next, scores));
        values.max().unwrap_or(i64::from(scores) - 1)
    }

    fn reach(&self, cells: Vec<usize>, reached: &mut BTreeSet<Vec<usize>>) {
        if reached.insert(cells.clone()) {
            self.moves(&cells).into_iter().for_each(|(_, next, _)| self.reach(next, reached));
        }
    }

    fn of_game(&self, start: &[usize], scores: bool) -> Vec<(String, String)> {
        let value = self.value(start, scores);
        let keeping = self.moves(start).into_iter();
        let keeping = keeping.filter(|(_, next, gain)| gain * i64::from(scores) - self.value(next, scores) == value);
        vec![
            ("solve(M).value".into(), value.to_string()),
            ("[move.at for move in solve(M).best_moves]".into(), list(keeping.map(|(at, _, _)| at))),
        ]
    }

    fn of_model(&self, starts: &[(Vec<usize>, i64)]) -> Vec<(String, String)> {
        let from = |(cells, first): &(Vec<usize>, i64)| {
            self.runs(cells).into_iter().map(|(moves, score)| (moves, score + first)).collect::<Vec<Run>>()
        };
        let runs: Vec<Run> = starts.iter().flat_map(from).collect();
        let shown = |run: &Run| format!("{:?}", run.0);
        let least = runs.iter().min_by_key(|run| run.1);
        let ties = runs.iter().filter(|run| Some(run.1) == least.map(|least| least.1));
        let mut reached = BTreeSet::new();
        starts.iter().for_each(|(cells, _)| self.reach(cells.clone(), &mut reached));
        let if_found = |part: &str, question: &str| format!("[{part} for b in [{question}(M)] if b.found]");
        vec![
            ("count(M)".into(), runs.len().to_string()),
            ("total_score(M)".into(), runs.iter().map(|run| run.1).sum::<i64>().to_string()),
            ("sum(layers(M))".into(), reached.len().to_string()),
            ("minimize(M).ties".into(), ties.count().to_string()),
            (if_found("b.any_run.score", "maximize"), list(runs.iter().map(|run| run.1).max().iter())),
            (if_found("[move.at for move in b.run.moves]", "minimize"), list(least.into_iter().map(shown))),
            (
                if_found("[move.at for move in b.run.moves]", "shortest"),
                list(runs.iter().min_by_key(|run| run.0.len()).into_iter().map(shown)),
            ),
        ]
    }
}

pub fn random(generator: &mut Generator, is_honest: bool) -> (String, Vec<Expectation>) {
    let size = 3 + generator.below(2);
    let least_gain = generator.pick(&[-1, 0, 1]);
    let mut rule =
        |own: usize| (generator.pick(&[0, 1, 1, 1, 2]).min(TOP - own), least_gain + generator.below(3) as i64);
    let rules = (0..=TOP).map(|own| (0..=2 * TOP).map(|_| rule(own)).collect()).collect();
    let oddity = if is_honest { Oddity::None } else { generator.pick(&[Oddity::Wall, Oddity::Prize, Oddity::Goal]) };
    let odd = ((0..size).map(|_| generator.pick(&[0, 1, 1, 2])).collect(), oddity);
    let ring = Ring { size, rules, target: 2 + generator.below(2 * size - 2), odd };
    let is_odd = |kind: Oddity| if oddity == kind { format!("cells == {:?}", ring.odd.0) } else { "false".to_owned() };
    let start: Vec<usize> = (0..size).map(|_| generator.pick(&[0, 0, 0, 1])).collect();

    let is_game = generator.below(3) == 0;
    let has_opening = generator.below(3) == 0;
    let scores = !is_game || generator.below(2) == 0;
    let mirror = "symmetry { cells = reversed(cells) }";
    let turns = "symmetry (k in 1..n) { cells = cells[k..] + cells[..k] }";
    let step = "symmetry { cells = [cells[(at + 1) % n] for at in 0..n] }";
    let mut clauses = generator.pick(&[&[mirror][..], &[turns], &[step], &[mirror, step]]).to_vec();
    if !is_honest && generator.below(4) == 0 {
        let forgetful = "symmetry { cells = if cells[0] == 2 { sorted(cells) } else { reversed(cells) } }";
        clauses = vec![generator.pick(&["symmetry { cells = sorted(cells) }", forgetful])];
    }
    let goal = format!("goal sum(cells) >= target or {}", is_odd(Oddity::Goal));
    let mut starts = vec![(start.clone(), 0)];
    if !is_game {
        clauses.push(&goal);
    }
    if !is_game && has_opening {
        clauses.push("start { choose first in 0..n; cells[first] = 2; score first }");
        let opened = |first: usize| ([&start[..first], &[TOP], &start[first + 1..]].concat(), first as i64);
        starts = (0..size).map(opened).collect();
    }
    let text = format!(
        "{}let (n, target) = ({size}, {})
         {} M {{
           state cells: [0..={TOP}; n] = {start:?}
           move raise(at in 0..n) {{
             let (rise, gain) = rules[cells[at]][cells[(at + 1) % n] + cells[(at - 1) % n]]
             require rise > 0
             cells[at] += rise
             require not ({})
             {}
           }}
           {}
         }}\n",
        table("rules", "[(int, int)]", &ring.rules),
        ring.target,
        if is_game { "game" } else { "model" },
        is_odd(Oddity::Wall),
        if scores { format!("score gain + 7 * int({})", is_odd(Oddity::Prize)) } else { String::new() },
        clauses.join("\n"),
    );
    let expected = if is_game { ring.of_game(&start, scores) } else { ring.of_model(&starts) };
    (text, answered(expected))
}
