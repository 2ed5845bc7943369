//! Users' text stays text, files are written whole, and a failure is never taken for success.

use crate::{Folder, ended};

const HEAT: &str = "param row = 0\nask heat = [[1, 2], [3, 4]]\nask more = [[5]][row]";

#[test]
fn no_cell_of_a_csv_is_a_formula_but_numbers_stay_numbers() {
    let folder = Folder::with(
        "param n = 1\nask a = \"=1+{n}\"\nask b = \"+1+1\"\nask c = \"-1+1\"\nask d = \"@SUM(1)\"\nask e = -5\nask f = -0.5",
    );
    folder.run(&["--each", "n=1..=1", "--csv"]).prints("n,a,b,c,d,e,f\n1,'=1+1,'+1+1,'-1+1,'@SUM(1),-5,-0.5");
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let folder = Folder::with(
        "## \u{1b}[1m\n\n## \u{9b}4m\nparam n = 1\nlet loud = chr(27) + \"[7m\" + chr(13)\nask a = loud\nask b = [loud]
         let c = error(loud) # \u{1b}[2J\ntest loud == \"\"",
    );
    for arguments in [
        &["explain", "p.problem"][..],
        &["test", "p.problem"],
        &["run", "p.problem"],
        &["run", "p.problem", "c"],
        &["run", "p.problem", "--json"],
        &["run", "p.problem", "--each", "n=1..=2"],
        &["run", "p.problem", "--each", "n=1..=2", "--csv"],
        &["run", "p.problem", "--set", "n=\u{1b}[0m"],
        &["run", "\u{1b}[0m.problem"],
    ] {
        let ended = folder.trellis(arguments);
        let written = ended.output + &ended.errors;
        assert!(!written.is_empty() && !written.contains(['\u{1b}', '\u{9b}', '\r']), "{arguments:?}: {written:?}");
    }
}

#[test]
fn a_b_file_has_consecutive_indices() {
    Folder::with("param n = 1\nask a = n").run(&["--each", "n=2,4,8", "--bfile"]).fails(2, &["consecutive"]);
}

#[test]
fn no_input_is_overwritten() {
    let folder = Folder::with(HEAT);
    folder.save("row.txt", "0");
    folder.run(&["--html", "./p.problem"]).fails(2, &["files that this run reads"]);
    folder.run(&["--set", "row=@row.txt", "--svg", "row.txt"]).fails(2, &["files that this run reads"]);
    folder.run(&["--html", "both", "--svg", "both"]).fails(2, &["the same file"]);
    assert_eq!([folder.read("p.problem"), folder.read("row.txt")], [HEAT, "0"]);
}

#[test]
fn a_bad_path_is_found_before_the_work() {
    let ended = Folder::with(HEAT).run(&["--html", "missing/page.html"]);
    ended.fails(2, &["can't write missing/page.html"]);
    assert_eq!(ended.output, "");
}

#[test]
fn a_page_with_some_of_the_answers_says_so() {
    let folder = Folder::with(HEAT);
    folder.run(&["--html", "page.html", "--set", "row=3"]).fails(1, &["out of range"]);
    let page = folder.read("page.html");
    assert!(page.contains("out of range") && page.trim_end().ends_with("</html>"), "{page}");
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 2, "a draft was left behind");
}

#[test]
fn known_answers_are_given_in_every_format_at_a_limit() {
    let folder = Folder::with("param n = 1\nask a = n\nask b = if n < 2 { 0 } else { len([0; 90_000_000]) }");
    for (options, known) in [
        (&["--set", "n=2"][..], "a = 2\n"),
        (&["--set", "n=2", "--json"], "{\"a\":2}\n"),
        (&["--each", "n=1..=2", "--csv"], "n,a,b\n1,1,0\n"),
        (&["--each", "n=1..=2", "--json"], "{\"n\":[1],\"a\":[1],\"b\":[0]}\n"),
        (&["b", "--each", "n=1..=2", "--bfile"], "1 0\n"),
    ] {
        let ended = folder.run(&[options, &["--memory", "200M"]].concat());
        ended.fails(3, &["memory limit"]);
        assert_eq!(ended.output, known);
    }
}

#[test]
fn a_failed_test_is_a_failure_when_nobody_reads_the_output() {
    let folder = Folder::with("test 1 < 2");
    folder.save("q.problem", "test 1 > 2");
    let mut child = folder.command(&["test", "p.problem", "q.problem"]).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(ended(child).status, 1);
}

#[test]
fn a_table_may_have_a_cell_of_any_width() {
    let zeros = "0".repeat(70_000);
    let gap = " ".repeat(70_000);
    Folder::with("ask a = [[10 ** 70000]]").run(&[]).prints(&format!("a =\n     {gap}A\n  1  1{zeros}"));
}

#[test]
fn a_stopped_sweep_counts_the_steps_that_it_took_by_squaring() {
    let folder = Folder::with(
        "model M {
           state x: 0..3
           state bits: [bool; 60]
           for _ in 0..10 ** 12 { step { choose k in 0..2; x = (x + k) % 3 } }
           for i in 0..60 { step { choose bit in [false, true]; bits[i] = bit } }
         }
         ask a = count(M, mod = 1000003)",
    );
    folder.run(&["--memory", "150MB"]).fails(3, &["had taken 10000000000", "of its 1000000000060 steps"]);
}
