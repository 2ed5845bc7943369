//! Each command and its options, on small problems.

use crate::Folder;

const SQUARES: &str =
    "## Squares.\n\n## Which one.\nparam n = 3\nlet half = n / 2\nask square = n * n\nask word = \"n, {n}\"\n";

#[test]
fn run_prints_asks_names_and_expressions() {
    let folder = Folder::with(SQUARES);
    folder.run(&[]).prints("square = 9\nword = n, 3");
    folder.run(&["half", "--eval", "-square", "--set", "n=5"]).prints("half = 5/2 ≈ 2.5\n-square = -25");
    folder.run(&["sqare"]).fails(2, &["did you mean `square`?"]);
    folder.run(&["--set", "m=1"]).fails(2, &["did you mean `n`?"]);
    folder.run(&["--eval", "1 +"]).fails(2, &["expected a value"]);
    folder.trellis(&["run", "missing.problem"]).fails(2, &["can't read missing.problem"]);
}

#[test]
fn json_is_exact() {
    let folder =
        Folder::with("enum E { A }\nask a = (10 ** 30, 4 / 2, {2, 1}, {1: A}, {(1, 2): 0.5}, record(x = \"\\\"\"))");
    folder
        .run(&["--json"])
        .prints(r#"{"a":[1000000000000000000000000000000,"2/1",[1,2],{"1":"A"},[[[1,2],0.5]],{"x":"\""}]}"#);
}

#[test]
fn each_gives_tables_csv_and_b_files() {
    let folder = Folder::with(SQUARES);
    folder.run(&["square", "--each", "n=1..3"]).prints("n     square\n1     1\n2     4");
    folder.run(&["--each", "n=2,4", "--csv"]).prints("n,square,word\n2,4,\"n, 2\"\n4,16,\"n, 4\"");
    folder.run(&["square", "--each", "n=1..=3", "--bfile"]).prints("1 1\n2 4\n3 9");
    folder.run(&["square", "--each", "n=1..=2", "--json"]).prints(r#"{"n":[1,2],"square":[1,4]}"#);
    folder.run(&["word", "--each", "n=1..=2", "--bfile"]).fails(2, &["only integers"]);
}

#[test]
fn test_shows_both_sides_and_check_all_errors() {
    let folder = Folder::with("param n = 1\ntest n == 2 with n = 2\ntest [n] == [3]\nslow test false");
    let ended = folder.trellis(&["test", "."]);
    ended.fails(1, &["left: [1]", "right: [3]"]);
    assert!(ended.output.contains("1 passed, 1 failed, 1 slow left out"));
    assert!(folder.trellis(&["test", "p.problem", "--slow"]).output.contains("2 failed"));
    folder.trellis(&["check", "p.problem"]).prints("p.problem: ok");
    Folder::with("let a = b\nlet c = 1 + true")
        .trellis(&["check", "p.problem"])
        .fails(1, &["`b` is not defined", "`+` can't take"]);
}

#[test]
fn check_and_run_warn_of_the_names_that_the_main_file_never_reads() {
    let folder = Folder::with(
        "use \"lib.problem\"\nmodel M { let spare = 1; step { choose k in 0..2 } }\n\
         ask a = { let idle = 1; let _meant = 2; let (used, other) = (3, 4); used + theirs() + count(M) }",
    );
    folder.save("lib.problem", "fn theirs() -> int { let foreign = 0; 5 }");
    for (ended, output) in [(folder.trellis(&["check", "p.problem"]), "p.problem: ok"), (folder.run(&[]), "a = 10")] {
        ended.prints(output);
        let warnings: Vec<&str> = ended.errors.lines().filter(|line| line.starts_with("warning")).collect();
        assert_eq!(warnings, ["warning: `spare` is never read", "warning: `idle` is never read"]);
    }
}

#[test]
fn statistics_explanations_and_formulas_say_all_that_they_know() {
    let folder = Folder::with(
        "model M { state n: int; move up(by in [1, 10]) { n += by } }\n\
         memo fn size(word: str) -> int {\nlen(word)\n}\nask sizes = layers(M, up_to = 2)",
    );
    folder.run(&["--stats"]).reports(&["6 states", "states per layer: 1 2 3\n"]);
    assert!(folder.explanation().contains("has no bounds (line 2: word: str)"));
    assert!(folder.run(&["--eval", "recurrence([1, 2, 4])"]).output.contains("it fits the terms given"));
}

#[test]
fn models_and_answers_of_different_kinds_stay_apart() {
    let folder = Folder::with(
        "model Few(n: int) { step { choose k in 0..n } }\nmodel Many(n: int) { step { choose k in 0..2 * n } }\n\
         game Nim { state pile: 0..=3 = 3; move take(k in 1..=pile) { pile -= k } }\n\
         model Models { step { mark (Few(3), Many(3)) } }\nmodel Answers { step { mark (runs(Nim), solve(Nim)) } }\n\
         ask models = str([(few, many, count(many)) for (few, many) in marginals(Models)])\n\
         ask answers = str([(len(plays), solved.value) for (plays, solved) in marginals(Answers)])",
    );
    folder.run(&[]).prints("models = [(Few(3), Many(3), 6)]\nanswers = [(4, 1)]");
}

#[test]
fn a_slip_in_an_expression_is_not_a_bad_command_line() {
    let folder = Folder::with(SQUARES);
    folder.run(&["--eval", "argmax({5, 9, 7})"]).fails(1, &["a set has no places"]);
    folder.run(&["--eval", "n + true"]).fails(2, &["can't take"]);
}

#[test]
fn use_shares_definitions_and_parameters_but_not_asks() {
    let folder = Folder::with("use \"other.problem\"\nask cube = square * n");
    folder.save("other.problem", SQUARES);
    folder.run(&["--set", "n=4"]).prints("cube = 64");
    folder.save("other.problem", "use \"p.problem\"");
    folder.run(&[]).fails(1, &["uses itself"]);
}

#[test]
fn every_example_works_outside_the_checkout() {
    let folder = Folder::with("");
    let listing = folder.trellis(&["example"]).output;
    for &(name, text) in trellis::examples() {
        assert!(listing.lines().any(|line| line.split(' ').next() == Some(name)), "no {name} in {listing}");
        folder.trellis(&["example", name]).prints(text.trim_end());
        folder.save("p.problem", text);
        folder.trellis(&["check", "p.problem"]).prints("p.problem: ok");
    }
    folder.trellis(&["example", "batleship"]).fails(2, &["`battleship`"]);
}

#[test]
fn explain_gives_the_key_and_what_is_native() {
    let text = Folder::with_example("battleship").explanation();
    assert!(
        text.contains("How many ships of length")
            && text.contains("keys of 1 word")
            && text.contains("10 bits at 0..10"),
        "{text}"
    );
    assert!(text.contains("in 120 lanes") && !text.contains("evaluator"), "{text}");
}

#[test]
fn pictures_keep_text_as_text() {
    let folder = Folder::with(
        "## <b>&</b>\n\nparam p = \"<i>\"\n## <u>\nask odds = {\"<script>\": 1 / 4, \"]]>\": 3 / 4}\nask plain = 1",
    );
    assert_eq!(folder.run(&["--svg", "a.svg", "--html", "a.html"]).status, 0);
    for file in [folder.read("a.svg"), folder.read("a.html")] {
        assert!(
            file.contains("&lt;script&gt;")
                && ["<script", "<b>", "<i>", "<u>", "]]>"].iter().all(|tag| !file.contains(tag))
        );
    }
    folder.run(&["plain", "--svg", "b.svg"]).fails(2, &["has a picture"]);
}

#[test]
fn play_gives_hints_and_undoes() {
    let played = Folder::with_example("pancake_syrup")
        .typing(&["play", "p.problem"], "2\nundo\nhint\n1\nflip 1\n#2\nflip(1)\n")
        .output;
    assert!(
        played.contains("The goal is 4 moves away. Best: flip(1).") && played.contains("The goal is met."),
        "{played}"
    );
    let played = Folder::with_example("word_game").typing(&["play", "p.problem", "--as", "bob"], "1\n").output;
    assert!(
        played.contains("Bob plays write(1).\nAlice plays write(0).") && played.contains("Alice wins."),
        "{played}"
    );
    let queens = "model Queens {
      state cols: [0..4; ..=4]
      for row in 0..4 {
        step {
          choose col in 0..4
          require all(abs(col - other) not in [0, row - above] for (above, other) in enumerate(cols))
          cols += [col]
        }
      }
    }";
    let played = Folder::with(queens).typing(&["play", "p.problem"], "0\nhint\nundo\n1\nhint\n").output;
    assert!(
        played.contains("can't be reached from here") && played.contains("3 moves away. Best: col = 3."),
        "{played}"
    );
}

#[test]
fn stats_and_completions() {
    Folder::with_example("hanoi")
        .run(&["--stats", "--set", "discs=1"])
        .reports(&["states per layer: 1", "peak memory"]);
    assert!(Folder::with("").trellis(&["completions", "bash"]).output.contains("--threads"));
}

#[test]
fn a_trace_goes_to_standard_error_a_few_dozen_times() {
    let ended = Folder::with("\nask total = sum(trace(k * k) for k in 1..=1000)").run(&[]);
    ended.prints("total = 333833500");
    assert_eq!(ended.errors.lines().next(), Some("trace: line 2: k * k = 1"));
    assert!((24..100).contains(&ended.errors.lines().count()), "{}", ended.errors);
}

#[test]
fn explain_describes_a_model_with_arguments() {
    let folder = Folder::with("model Walk(end: int) {\n state at: 0..end\n move go { at += 1 }\n}");
    let ended = folder.trellis(&["explain", "p.problem", "--model", "Walk(1000)"]);
    assert!(ended.output.contains("10 bits"), "{}{}", ended.output, ended.errors);
    folder.trellis(&["explain", "p.problem", "--model", "3"]).fails(2, &["model"]);
}

#[test]
fn a_seed_always_gives_the_same_sample() {
    Folder::with("model M { for _ in 0..4 { step { choose digit in 0..10; mark digit } } }")
        .run(&["--json", "--eval", "[run.marks for run in sample(M, 3, seed = 7)]"])
        .prints(r#"{"[run.marks for run in sample(M, 3, seed = 7)]":[[3,1,8,4],[2,0,1,6],[2,4,9,8]]}"#);
}
