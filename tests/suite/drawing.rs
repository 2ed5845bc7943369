//! Answers as a terminal shows them.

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
    let fitted = drawn(table, false, Some(60));
    let whole = drawn(table, false, None);
    assert!(fitted.lines().all(|line| line.chars().count() <= 60) && fitted.contains("--full"), "{fitted}");
    assert!(whole.contains("1000000000012") && !whole.contains("--full"), "{whole}");

    let fitted = drawn("list(0..5000)", false, Some(50));
    let whole = drawn("list(0..5000)", false, None);
    assert!(fitted.len() < 5000 && fitted.contains("--full"), "{fitted}");
    assert!(whole.contains("2499, 2500, 2501"));
}

#[test]
fn grids_trees_and_runs_are_drawn() {
    Folder::with("ask table = [[1, 20], [3, 4]]").run(&[]).prints("table =\n      A   B\n  1   1  20\n  2   3   4");
    let tree = "plan =\n  Alice: write(0)\n  Alice: write(0)\n  ├─ Bob: write(0)\n  │  Alice: write(1)  => Alice wins\n  └─ Bob: write(1)\n     Alice: write(0)  => Alice wins";
    Folder::with_example("word_game").run(&["plan"]).prints(tree);
    let run = "quickest.run =\n  start    syrup = [true, false]\n  flip(1)  syrup = [false, true]\n  flip(1)  syrup = [true, true]";
    Folder::with_example("pancake_syrup").run(&["--eval", "quickest.run", "--set", "n=1"]).prints(run);
}

fn traced(lines: &str) -> String {
    let folder = Folder::with(&format!("ask a = {lines}"));
    assert_eq!(folder.run(&["--svg", "a.svg"]).status, 0);
    folder.read("a.svg")
}

#[test]
fn line_art_keeps_its_characters_in_a_terminal() {
    let art = r#"["┏━━━┯━━━┓", "┃ ○═╪═# ┃", "┗━━━┷━━━┛"]"#;
    let plain = "a =\n  ┏━━━┯━━━┓\n  ┃ ○═╪═# ┃\n  ┗━━━┷━━━┛";
    assert_eq!(drawn(art, false, None), plain);
    assert_eq!(anstream::adapter::strip_str(&drawn(art, true, Some(80))).to_string(), plain);
    assert_eq!(drawn(r#"["│ │"; 100]"#, false, Some(80)).lines().count(), 101);
}

#[test]
fn line_art_is_traced_with_square_cells_and_centred_labels() {
    let svg = traced(r#"["┏━━━┯━━━┓", "┃12█│ ● ┃", "┗━━━┷━━━┛"]"#);
    assert!(svg.is_ascii(), "{svg}");
    for shape in ["M8 8H88M8 48H88M8 8V48M88 8V48", "M8 8H48V48H8z", "<circle cx=\"68\" cy=\"28\"", "<text x=\"28\""] {
        assert!(svg.contains(shape), "no {shape} in {svg}");
    }
    assert!(svg.contains("fill=\"#fff\">12</text>"), "{svg}");
    let wide = traced(r#"["┌─────┬─────┐", "│¹²3  │ 4╲5 │", "├─────┼─────┤", "│     │     │", "└─────┴─────┘"]"#);
    assert!(wide.contains("M8 8H104") && wide.contains("M8 8V104") && wide.contains("M56 8L104 56"), "{wide}");
}

#[test]
fn text_in_line_art_stays_text() {
    let svg = traced(r#"["┌────────────┐", "│<b>Tom & Al │", "└────────────┘"]"#);
    assert!(svg.contains(">&lt;b&gt;Tom &amp; Al</text>"), "{svg}");
    assert!(traced(r#"["a─b", "c·d"]"#).contains(">─</text>"));
}
