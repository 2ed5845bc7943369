//! `explain` says how a question would be answered, and `--stats` how it was.

use crate::Folder;

/// Its ways from `n` to 0 are the compositions of `n` into ones and twos.
const STAIRS: &str = "param n = 10
model Stairs {
  state left: 0..=n = n
  move down(by in 1..=min(left, 2)) { left -= by }
  goal left == 0
}
ask ways = count(Stairs, mod = 1000)
ask fewest = shortest(Stairs).value";

#[track_caller]
fn assert_in_order(text: &str, phrases: &[&str]) {
    phrases
        .iter()
        .fold(text, |rest, phrase| rest.split_once(phrase).unwrap_or_else(|| panic!("no {phrase:?} in {text}")).1);
}

#[test]
fn explain_gives_each_questions_methods_in_order() {
    let text = Folder::with(STAIRS).explanation();
    let counting =
        ["Plan for count", "small stored graph, as", "failing that: backward pass", "failing that: stored graph"];
    let searching = ["Plan for shortest.value", "breadth-first search, as", "beside that: side beam", "with --disk"];
    assert_in_order(&text, &[counting, searching].concat());
}

#[test]
fn the_statistics_name_the_method_and_what_gave_way_to_it() {
    let folder = Folder::with(STAIRS);
    let small = folder.run(&["ways", "--stats"]);
    small.prints("ways = 89");
    assert!(small.errors.contains("small stored graph") && !small.errors.contains("abandoned"), "{}", small.errors);

    let large = folder.run(&["ways", "--stats", "--set", "n=200000"]);
    let ways = (0..200_000).fold((1, 1), |(ways, next), _| (next, (ways + next) % 1000)).0;
    large.prints(&format!("ways = {ways}"));
    large.reports(&["array filled in order, as", "abandoned", "small stored graph", "the model is large"]);
}
