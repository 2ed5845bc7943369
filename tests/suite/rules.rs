//! Models of rules, as their users meet them: what `explain` and a limit say, and what a folder keeps.

use crate::Folder;
use std::time::Duration;
use trellis::unstable::{Deriving, Technique, Tuning};
use trellis::{Disk, ErrorKind, Session, Settings};

/// Kings that don't touch. The multipliers shuffle the cells' names, and the rules.
const KINGS: &str = "
param rows = 8
param cols = 8
param shuffle = (1, 1)
let size = rows * cols
fn name(r: int, c: int) -> int { (r * cols + c) * shuffle.0 % size }
model Kings {
  unknown king: [bool; size]
  for place in [k * shuffle.1 % size for k in 0..size] {
    let (r, c) = (place // cols, place % cols)
    for (y, x) in [(r, c + 1), (r + 1, c - 1), (r + 1, c), (r + 1, c + 1)] {
      if y < rows and x in 0..cols { require not (king[name(r, c)] and king[name(y, x)]) }
    }
  }
}
ask total = count(Kings)
";

#[test]
fn neither_turning_a_board_nor_shuffling_it_makes_it_hard() {
    let count = |options: &[&str]| {
        let ended = Folder::with(KINGS).run(&[options, &["--memory", "200M"]].concat());
        assert_eq!(ended.status, 0, "{}", ended.errors);
        ended.output
    };
    let upright = count(&["-s", "rows=64", "-s", "cols=4"]);
    assert_eq!(count(&["-s", "rows=4", "-s", "cols=64"]), upright);
    assert_eq!(count(&["-s", "rows=4", "-s", "cols=64", "-s", "shuffle=101,77"]), upright);
    // OEIS A063443.
    assert_eq!(count(&["-s", "shuffle=27,13"]), "total = 1355115601\n");
}

#[test]
fn explain_says_what_each_line_has_become() {
    let folder = Folder::with(
        "let cells = {(r, c) for r in 0..4 for c in 0..30}
         model M {
           unknown land: {cells}
           require (0, 0) in land and (3, 29) not in land
           for (r, c) in land { require (r + 1, c + 1) not in land }
           require len(land) == 9
           require connected(land)
         }
         ask total = count(M)",
    );
    let explained = folder.explanation();
    for phrase in [
        "Model M: rules, as a sweep of",
        "and 9 lanes",
        "narrowing: 3 of 120 variables settled",
        "automata of width 2",
        "a tally up to 8",
        "line 7: a frontier of",
        "order taken, by ",
        "Plan for count",
    ] {
        assert!(explained.contains(phrase), "no {phrase:?} in {explained}");
    }
}

#[test]
fn a_limit_names_the_rule_that_makes_the_most_states() {
    let folder = Folder::with(
        "model M {
           unknown x: [0..40; 40]
           require x[0] != x[39]
           require distinct(x)
         }
         ask total = count(M)",
    );
    folder.run(&["--memory", "60M"]).fails(3, &["what each rule must remember", "of them: line 4 has"]);
}

#[test]
fn rules_are_not_played_and_a_run_shows_its_unknowns() {
    let folder = Folder::with_example("queens");
    folder.trellis(&["play", "p.problem"]).fails(2, &["no steps or moves to play"]);
    let ended = folder.run(&["-s", "n=4", "-e", "runs(Queens)[0]", "--json"]);
    let shown: String = ended.output.split_whitespace().collect();
    assert!(shown.contains(r#"{"last":{"col":[1,3,0,2]},"marks":[[0,1],[1,3],[2,0],[3,2]]}"#), "{shown}");
}

fn count_kings(order: usize, disk: Disk) -> (Result<String, ErrorKind>, Session) {
    let deriving = Deriving { order: Some(order), ..Deriving::STANDARD };
    let settings = Settings::new().tuning(Tuning { deriving, ..Tuning::TINY });
    let mut session = Session::parse("kings.problem", KINGS, &settings).unwrap();
    session.use_disk(disk.checkpoint_every(Duration::ZERO), &settings).unwrap();
    (session.ask("total", &settings).map(|answer| answer.to_string()).map_err(|error| error.kind()), session)
}

fn resumes_in_its_own_order(folder: &std::path::Path) {
    let (answer, session) = count_kings(0, Disk::new(folder));
    assert_eq!(answer.as_deref(), Ok("1355115601"));
    assert_eq!(session.usage().unwrap().count(Technique::Resumed), 1);
}

#[test]
fn a_stored_run_resumes_though_another_order_would_be_derived() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(count_kings(2, Disk::new(folder.path()).limit(1000)).0, Err(ErrorKind::Limit));
    resumes_in_its_own_order(folder.path());
}

#[test]
fn a_sweep_that_format_2_has_stored_resumes() {
    resumes_in_its_own_order(crate::checkpoints::copy_of("2_rules").path());
}

#[test]
fn fields_may_have_the_domains_of_unknowns() {
    let text = r#"
let Heights = [0..=top for top in [1, 2]]
let stops = [(0, 0), (2, 5), (7, 1)]
let routes = [[a, a + 1] for a in 0..3]

model Shop {
  let Stock = {fruit: 0..=2 for fruit in ["fig", "apple"]}
  state stock: Stock
  state owner: ["Ann", "Bo"]
  state seen: {stops}
  state prices: {["fig", "apple"]: 1..=2}
  state heights: Heights
  state route: routes = [0, 1]
  move buy(fruit in keys(stock)) {
    require stock[fruit] < 2
    stock[fruit] += 1
    prices[fruit] = stock[fruit]
    seen += {stops[stock[fruit]]}
    owner = if owner == "Ann" { "Bo" } else { "Ann" }
    heights[1] = stock["fig"]
    route = routes[stock["apple"]]
  }
  goal sum(values(stock)) == 4
}

# The orders of two pairs.
test count(Shop) == 6 and runs(Shop)[0].last.owner == "Ann" and runs(Shop)[0].last.prices == {"fig": 2, "apple": 2}
test runs(Shop)[0].last.seen == {(2, 5), (7, 1)} and runs(Shop)[0].last.route == [2, 3]
"#;
    let ended = Folder::with(text).trellis(&["test", "p.problem"]);
    assert_eq!(ended.status, 0, "{}{}", ended.output, ended.errors);
}

const STARS: &str = "
param n = 30
model Stars {
  unknown starred: {(0..n, 0..n)}
  for k in 0..n {
    require count((k, c) in starred for c in 0..n) == 5 and count((r, k) in starred for r in 0..n) == 5
  }
  for (r, c) in starred {
    require not any(near in starred for near in [(r, c + 1), (r + 1, c - 1), (r + 1, c), (r + 1, c + 1)])
    mark (r, c)
  }
}
";

#[test]
fn a_setter_needs_no_count() {
    let folder = Folder::with(STARS);
    let ended =
        folder.run(&["-e", "(unique(Stars), [len(run.marks) for run in solutions(Stars, most = 2)])", "--stats"]);
    assert!(ended.output.contains("(false, [150, 150])"), "{}", ended.output);
    assert!(ended.errors.contains("method: clause learning"), "{}", ended.errors);
}

#[test]
fn clause_learning_heeds_the_limits() {
    // Rows want more stars than the columns allow, and neither method can count that far.
    let folder = Folder::with(&STARS.replace("for r in 0..n) == 5", "for r in 0..n) == 5 - int(k == 0)"));
    folder.run(&["-e", "unique(Stars)", "--time", "0.5"]).fails(3, &["time limit", "clause learning"]);
    folder.run(&["-e", "clash(Stars)", "-s", "n=400", "--memory", "60M"]).fails(3, &["memory limit"]);
}

#[test]
fn a_sweep_refutes_what_clauses_cannot() {
    // The mutilated chessboard.
    let folder = Folder::with(
        "let cells = {(r, c) for r in 0..14 for c in 0..14} - {(0, 0), (13, 13)}
         let places = {{(r, c), next} for (r, c) in cells for next in [(r, c + 1), (r + 1, c)] if next in cells}
         model M {
           unknown laid: {places}
           for cell in cells { require count(place in laid for place in places if cell in place) == 1 }
         }
         ask found = solutions(M)",
    );
    let ended = folder.run(&["--stats"]);
    assert_eq!(ended.output, "found = []\n");
    assert!(
        ended.errors.contains("abandoned: clause learning") && ended.errors.contains("`clash`"),
        "{}",
        ended.errors
    );
}

#[test]
fn a_few_runs_come_from_a_graph_without_end() {
    let folder = Folder::with(
        "model M {
           state at: int = 1
           move double { at *= 2 }
           move less { at -= 3 }
           goal at == 10
         }
         ask ends = [run.last.at for run in solutions(M, most = 3)]
         ask one = unique(M)",
    );
    folder.run(&[]).prints("ends = [10, 10, 10]\none = false");
}
