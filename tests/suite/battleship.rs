//! The three Battleship models against a brute force that lays out every fleet.

use crate::Folder;
use proptest::prelude::*;
use trellis::{Session, Settings};

const ROWS: usize = 4;
const COLS: usize = 5;
const LENGTHS: [usize; 3] = [3, 2, 1];

type Ship = Vec<(usize, usize)>;

fn fleets() -> Vec<Vec<Ship>> {
    let places = |length: usize| {
        let corners = (0..ROWS).flat_map(|row| (0..COLS).map(move |col| (row, col)));
        let ships = corners.flat_map(move |(row, col)| {
            [(0, 1), (1, 0)]
                .into_iter()
                .take(length)
                .map(move |(down, across)| (0..length).map(|k| (row + k * down, col + k * across)).collect::<Ship>())
        });
        ships.filter(|ship| ship.iter().all(|&(row, col)| row < ROWS && col < COLS))
    };
    let apart = |a: &Ship, b: &Ship| a.iter().all(|p| b.iter().all(|q| p.0.abs_diff(q.0) > 1 || p.1.abs_diff(q.1) > 1));
    LENGTHS.into_iter().fold(vec![Vec::new()], |fleets, length| {
        let extended = |fleet: Vec<Ship>| {
            places(length)
                .filter(|ship| fleet.iter().all(|other| apart(ship, other)))
                .map(|ship| [fleet.clone(), vec![ship]].concat())
                .collect::<Vec<_>>()
        };
        fleets.into_iter().flat_map(extended).collect()
    })
}

fn fits(fleet: &[Ship], known: &[Vec<char>]) -> bool {
    (0..ROWS).all(|row| {
        (0..COLS).all(|col| {
            let sunk = fleet
                .iter()
                .find(|ship| ship.contains(&(row, col)))
                .map(|ship| ship.iter().all(|&(row, col)| known[row][col] != '.'));
            matches!(
                (known[row][col], sunk),
                ('.', _) | ('o', None) | ('x', Some(_)) | ('s', Some(true)) | ('w', Some(false))
            )
        })
    })
}

fn answers(model: &str, known: Option<&[Vec<char>]>, names: &[&str]) -> Vec<String> {
    let mut problem = Session::load(format!("problems/{model}.problem"), &Settings::new()).unwrap();
    let known = known.map(|known| ("known", known.iter().map(String::from_iter).collect::<Vec<_>>().join(",")));
    for (name, value) in
        [("rows", ROWS.to_string()), ("cols", COLS.to_string()), ("fleet", "1 1 1".into())].into_iter().chain(known)
    {
        problem.set_from_text(name, &value, &Settings::new()).unwrap();
    }
    names.iter().map(|name| problem.ask(name, &Settings::new()).unwrap().to_string()).collect()
}

fn by_brute_force(known: &[Vec<char>]) -> Vec<String> {
    let fitting: Vec<_> = fleets().into_iter().filter(|fleet| fits(fleet, known)).collect();
    let boards = |cell| fitting.iter().filter(|fleet| fleet.concat().contains(&cell)).count();
    let heat: Vec<Vec<usize>> = (0..ROWS).map(|row| (0..COLS).map(|col| boards((row, col))).collect()).collect();
    vec![fitting.len().to_string(), format!("{heat:?}")]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    /// The grid is what some shots at a real fleet show, with perhaps one cell written down wrong.
    #[test]
    fn the_advisor_agrees(
        fleet in prop::sample::select(fleets()),
        shots in prop::collection::vec((0..ROWS, 0..COLS), 0..14),
        slip in (0..2 * ROWS, 0..COLS, prop::sample::select(vec!['o', 'x', 'w', 's'])),
    ) {
        let mut known = vec![vec!['.'; COLS]; ROWS];
        for &(row, col) in &shots {
            let sunk = fleet.iter().find(|ship| ship.contains(&(row, col))).map(|ship| ship.iter().all(|cell| shots.contains(cell)));
            known[row][col] = sunk.map_or('o', |sunk| if sunk { 's' } else { 'w' });
        }
        if slip.0 < ROWS {
            known[slip.0][slip.1] = slip.2;
        }
        prop_assert_eq!(answers("battleship_ships", Some(&known), &["total", "heat"]), by_brute_force(&known));
        known.iter_mut().flatten().filter(|cell| matches!(cell, 'w' | 's')).for_each(|cell| *cell = 'x');
        for model in ["battleship", "battleship_ships"] {
            prop_assert_eq!(answers(model, Some(&known), &["total", "heat"]), by_brute_force(&known));
        }
    }
}

#[test]
fn the_row_model_agrees() {
    assert_eq!(answers("battleship_rows", None, &["total"]), [fleets().len().to_string()]);
}

#[test]
fn a_grid_may_be_in_either_case_and_spaced() {
    for grid in ["O..\n.W.\n...\n", "o . .\n. w .\n. . .\n\n", "o,.,.\r\n.,w,.\r\n.,.,."] {
        let folder = Folder::with_example("battleship_ships");
        folder.save("grid.txt", grid);
        let options =
            ["total", "best_shot", "-s", "rows=3", "-s", "cols=3", "-s", "fleet=0,1", "-s", "known=@grid.txt"];
        folder.run(&options).prints("total = 4\nbest_shot = B1");
    }
}

#[test]
fn a_tournament_depends_only_on_its_seed() {
    let folder = Folder::with_example("battleship_players");
    let small = ["tournament", "-s", "rows=5", "-s", "cols=5", "-s", "fleet=1,1,1", "-s", "games=8"];
    let play = |seed: &str, threads: &str| folder.run(&[&small[..], &["-s", seed, "--threads", threads]].concat());
    let first = play("seed=1", "1").output;
    play("seed=1", "2").prints(first.trim_end());
    let other = play("seed=2", "1").output;
    assert!(first.contains("interval_95") && other.contains("interval_95") && other != first);
}
