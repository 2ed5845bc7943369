//! Answers as a terminal shows them, and other output that must stay as it is.

use crate::Folder;
use trellis::{Session, Settings, Style};

fn drawn(expression: &str, colour: bool, width: Option<usize>) -> String {
    let settings = Settings::new();
    let session = Session::parse("p.problem", &format!("ask a = {expression}"), &settings).unwrap();
    let mut style = Style::default();
    (style.colour, style.width) = (colour, width);
    session.ask("a", &settings).unwrap().to_text(style)
}

#[test]
fn a_heat_map_colours_equal_cells_alike_and_keeps_their_numbers() {
    let text = drawn("[[1, 50, 9], [9, 99, 1]]", true, Some(80));
    assert_eq!(
        anstream::adapter::strip_str(&text).to_string().split_whitespace().collect::<Vec<_>>().join(" "),
        "a = A B C 1 1 50 9 2 9 99 1"
    );
    let backgrounds: Vec<&str> = text.split("\u{1b}[48;").skip(1).map(|rest| rest.split('m').next().unwrap()).collect();
    let [one, fifty, nine, nine_again, ninety_nine, one_again] = backgrounds[..] else { panic!("{text:?}") };
    assert!(one == one_again && nine == nine_again && one != fifty && fifty != ninety_nine, "{text:?}");
}

#[test]
fn a_terminal_gets_what_fits_and_a_pipe_gets_it_all() {
    let table = "[[10 ** 12 + 7 * row + col for col in 0..6] for row in 0..2]";
    let (fitted, whole) = (drawn(table, false, Some(60)), drawn(table, false, None));
    assert!(fitted.lines().all(|line| line.chars().count() <= 60) && fitted.contains("--full"), "{fitted}");
    assert!(whole.contains("1000000000012") && !whole.contains("--full"), "{whole}");

    let (fitted, whole) = (drawn("list(0..5000)", false, Some(50)), drawn("list(0..5000)", false, None));
    assert!(fitted.len() < 5000 && fitted.contains("--full"), "{fitted}");
    assert!(whole.contains("2499, 2500, 2501"));
}

#[test]
fn a_seed_gives_the_sample_that_it_gave_in_the_release() {
    Folder::with("model M { for _ in 0..4 { step { choose digit in 0..10; mark digit } } }")
        .run(&["--json", "--eval", "[run.marks for run in sample(M, 3, seed = 7)]"])
        .prints(r#"{"[run.marks for run in sample(M, 3, seed = 7)]":[[3,1,8,4],[2,0,1,6],[2,4,9,8]]}"#);
}

#[test]
fn both_intermediate_forms_can_be_printed() {
    let folder = Folder::with(
        "memo fn halves(n: 0..100) -> int { if n < 2 { 0 } else { 1 + n // 2 } }
model M(top: int) {
  state bits: [0..size for size in [2, 4]]
  move flip(k in 0..2) { require bits[k] < top; bits[k] += 1; score k }
  goal sum(bits) == 2
}
ask best = minimize(M(1)).value",
    );
    let text = folder.trellis(&["explain", "p.problem", "--code"]).output;
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("intermediate_forms", text);
    });
}
