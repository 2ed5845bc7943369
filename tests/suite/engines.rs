//! The evaluator, native code and general code: which of them runs what, and what `explain` and `--stats` say of that.

use crate::Folder;

const MIXED: &str = "model M {
  state word: {int: str}
  state at: 0..=400
  move write(letter in \"ab\") { require len(word) < 3; word[len(word)] = letter }
  move walk(by in 1..=2) { require at + by <= 400; at += by }
  goal at == 400 and len(word) == 3
}
ask sizes = sum(layers(M))
ask first = [move.name for move in shortest(M).run.moves[2..5]]";

#[test]
fn a_transition_without_native_code_falls_back_alone() {
    let folder = Folder::with(MIXED);
    for engine in ["auto", "reference"] {
        folder.run(&["--engine", engine]).prints("sizes = 6015\nfirst = [\"write\", \"walk\", \"walk\"]");
    }
    folder.run(&["--engine", "native"]).fails(1, &["can't run natively", "interned"]);
    let text = folder.explanation();
    assert!(
        text.contains("move write: general code")
            && text.contains("(line 4: word)")
            && text.contains("move walk: native"),
        "{text}"
    );
}

#[test]
fn large_layers_give_the_same_output_on_any_number_of_threads() {
    for (name, options) in [
        ("tsp", &["--set", "n=15"][..]),
        ("battleship_ships", &["--eval", "(heat, sample(Board(cells), 2))"]),
        ("hanoi", &["--set", "discs=8", "--eval", "(best.ties, best.run)"]),
        ("connect_four", &["--eval", "solution"]),
    ] {
        let folder = Folder::with_example(name);
        let [one, two, five] =
            ["1", "2", "5"].map(|threads| folder.run(&[options, &["--json", "--threads", threads]].concat()));
        two.prints(one.output.trim_end());
        five.prints(one.output.trim_end());
    }
}

#[test]
fn steps_and_instances_share_machine_code() {
    let folder = Folder::with(
        "model M(offset: int) {
           state sum: 0..7
           for k in 0..500 { step { choose take in [0, 1]; sum = (sum + take * (k + offset)) % 7 } }
         }
         ask right = all(count(M(offset)) == 2 ** 500 for offset in 10..14)",
    );
    let ended = folder.run(&["--engine", "native", "--stats"]);
    ended.prints("right = true");
    let compiled: usize = ended.errors.rsplit(" routines").nth(1).unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    assert!((1..=4).contains(&compiled), "{compiled} routines for 2000 steps");
}

#[test]
fn a_layer_too_large_for_one_round_is_merged_whole() {
    // Each state is reached from both ends of the layer, by edges that move its tally differently.
    let folder = Folder::with(
        "model M {
           state x: 0..600_000
           tally far: 0..=1
           step { choose k in 0..600_000; x = k }
           step { choose by in 0..2; x = (x + 300_000 * by) % 600_000; far += by; choose _ in 0..4 }
           goal far == 1
         }
         ask both = (count(M), layers(M))",
    );
    folder.run(&[]).prints("both = (2400000, [1, 600000, 1200000])");
}

#[test]
fn compiling_does_not_work_out_what_no_run_reaches() {
    let folder = Folder::with(
        "fn fib(n: int) -> int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
         let costly = sum(k for k in 0..10 ** 11)
         model M {
           state at: 0..=90
           state pad: 0..2000
           step { choose k in 0..2000; pad = k; at = k % 5 }
           step { score if at == 90 { costly } else { fib(at) } }
         }
         ask both = (total_score(M), maximize(M).value)",
    );
    for engine in ["auto", "native", "reference"] {
        folder.run(&["--engine", engine, "--time", "60"]).prints("both = (2800, 3)");
    }
}

#[test]
fn the_statistics_count_the_batches_that_native_code_gives_up() {
    let folder = Folder::with(
        "param scale = 1
         model M { state x: 0..100\nstep { choose k in 0..100; x = k }\nstep { x = (x * scale) * (x * scale) % 7 } }
         ask runs = count(M)",
    );
    let gives_up = |scale: &str| {
        let ended = folder.run(&["--engine", "native", "--stats", "--set", scale]);
        ended.prints("runs = 100");
        ended.reports(&["native code gave up: "]);
        !ended.errors.contains("native code gave up: 0")
    };
    assert!(gives_up("scale=2**40") && !gives_up("scale=1"));
}

#[test]
fn a_set_too_large_for_bits_is_still_held_to_its_domain() {
    Folder::with("model M { state s: {(0..2000, 0..2000)}\nstep { s |= {(-5, 99999)} } }\nask a = count(M)")
        .run(&[])
        .fails(1, &["outside its domain"]);
}

#[test]
fn the_statistics_name_the_line_that_took_the_time() {
    let folder = Folder::with(
        "fn spin(k: int) -> int {\n  var total = 0\n  for j in 0..10 ** 11 { total += j % k }\n  total\n}\nask a = spin(7)",
    );
    for engine in ["reference", "auto"] {
        let ended = folder.run(&["--stats", "--time", "0.5", "--engine", engine]);
        let costliest = ended.errors.lines().skip_while(|line| !line.contains("took the most time")).nth(1);
        assert!(costliest.is_some_and(|line| line.contains("p.problem:3  for j in")), "{}", ended.errors);
    }
}

#[test]
fn explain_says_what_runs_each_function() {
    let folder = Folder::with(
        "fn plain(k: int) -> int { k }\nmemo fn whole(k: 0..9) -> int { k }\nmemo fn part(k: 0..9) -> float { k / 2 }",
    );
    let text = folder.explanation();
    for line in
        ["Fn plain: general code", "whole: a flat table, native", "part: a flat table, general code, as its result"]
    {
        assert!(text.contains(line), "{text}");
    }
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

#[test]
fn the_evaluator_takes_over_on_a_processor_without_a_back_end() {
    let text = "model M { state x: 0..5000\nfor _ in 0..2 { step { choose by in 0..70; x += by } } }
                memo fn sum_to(k: 0..=300) -> int { if k == 0 { 0 } else { k + sum_to(k - 1) } }
                ask both = (count(M), sum(sum_to(k) for k in 0..=300))";
    let warnings = std::cell::RefCell::new(Vec::new());
    let settings = trellis::Settings::new().on_event(|event| match event {
        trellis::Event::Warning(text) => warnings.borrow_mut().push(text.clone()),
        trellis::Event::Finished(statistics) => assert_eq!(statistics.compilations, 0),
        _ => {}
    });
    let session = trellis::Session::parse("p.problem", text, &settings).unwrap();
    session.lose_back_end().unwrap();
    assert_eq!(session.ask("both", &settings).unwrap().to_string(), format!("(4900, {})", 300 * 301 * 302 / 6));
    let [warning] = &warnings.take()[..] else { panic!("it should warn once") };
    assert!(warning.contains("no native code for this processor (unsupported architecture)"), "{warning}");
}
