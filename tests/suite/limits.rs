//! Limits on time, memory and depth, and interrupts: each ends the run in good order, and says why.

use crate::{Folder, ended};
use trellis::{ErrorKind, Event, Session, Settings};

fn parse(text: &str) -> Result<Session, trellis::Error> {
    Session::parse("p.problem", text, &Settings::new())
}

const GROWING: &str = "model M {
  state bits: [bool; 60]
  state parity: bool
  for k in 0..60 { step { choose bit in [false, true]; bits[k] = bit; parity = parity != bit } }
}
ask first = 1
ask second = count(M)";

#[test]
fn the_memory_limit_reports_the_growth_and_keeps_earlier_answers() {
    let ended = Folder::with(GROWING).run(&["--memory", "150M", "--json"]);
    ended.fails(3, &["memory limit of 150 MB", "of its 60 steps", "latest layers had", "`bits` has"]);
    assert_eq!(ended.output, "{\"first\":1}\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_on_address_space_is_a_memory_limit() {
    let folder = Folder::with(GROWING);
    for threads in ["2", "32"] {
        let ended = folder.run_under_ulimit("-v 1000000", &["--threads", threads]);
        ended.fails(3, &["memory limit of 204 MB", "of its 60 steps"]);
    }
    folder.run_under_ulimit("-v 150000", &["--threads", "1"]).fails(3, &["allows 153 MB", "needs 500 MB"]);
}

#[test]
fn one_large_list_is_refused_before_it_is_built() {
    Folder::with("ask a = len([0; 90_000_000])").run(&["--memory", "200M"]).fails(3, &["memory limit"]);
}

#[test]
fn the_time_limit_stops_every_kind_of_loop() {
    for problem in [
        "ask a = sum(k for k in 0..10 ** 11)",
        "model M { step { for _ in 0..40 { choose a in 0..9 }; require false } }\nask a = count(M)",
        "memo fn f(k: 0..2) -> int { sum(a * b % 7 for a in 0..10 ** 6 for b in 0..10 ** 6 if k == 0) }\nask a = f(0)",
    ] {
        for engine in ["reference", "native"] {
            Folder::with(problem).run(&["--time", "0.2", "--engine", engine]).fails(3, &["time limit of 0.2 s"]);
        }
    }
}

#[test]
fn an_endless_loop_is_refused() {
    Folder::with("model M { state x: 0..2\nstep { while x == 0 { } } }\nask a = count(M)")
        .run(&[])
        .fails(3, &["no end in sight"]);
}

#[test]
fn a_run_can_be_cancelled() {
    let settings = Settings::new();
    let canceller = settings.canceller();
    let settings = settings.on_event(move |event| {
        if let Event::Progress(_) = event {
            canceller.cancel();
        }
    });
    assert_eq!(parse(GROWING).unwrap().ask("second", &settings).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
#[cfg(unix)]
fn an_interrupt_keeps_earlier_answers() {
    use std::io::{BufRead, BufReader};
    let folder = Folder::with("ask first = 1\nask second = sum(k for k in 0..10 ** 11)");
    let mut child = folder.command(&["run", "p.problem"]).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(line, "first = 1\n");
    ended(child).fails(3, &["interrupted"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with("param n = 1\nask a = n");
    let mut child = folder.command(&["run", "p.problem", "--each", "n=1.."]).spawn().unwrap();
    drop(child.stdout.take());
    let ended = ended(child);
    assert_eq!((ended.status, ended.errors.as_str()), (0, ""));
}

#[test]
fn deep_or_doubling_programs_are_refused() {
    let doubling: String = (1..60).map(|k| format!("let a{k} = (a{0}, a{0})\n", k - 1)).collect();
    for (text, cause) in [
        (format!("ask a = {}1{}", "(".repeat(50_000), ")".repeat(50_000)), "nested more than"),
        (format!("ask a = 1{}", " + 1".repeat(50_000)), "chains more than"),
        (format!("ask a = {}1", "- ".repeat(50_000)), "chains more than"),
        (format!("ask a = {}{{ 1 }}", "if true { 1 } else ".repeat(50_000)), "chains more than"),
        (format!("let a0 = 1\n{doubling}"), "type has more than"),
    ] {
        let message = parse(&text).err().unwrap().to_string();
        assert!(message.contains(cause), "{message:.300}");
    }
}

#[test]
fn helpers_that_each_call_the_last_twice_are_checked_once() {
    let helpers: String = (1..80).map(|k| format!("fn h{k}() -> int {{ h{0}() + h{0}() }}\n", k - 1)).collect();
    let game = |first: &str| {
        let turn = "turn if h79() == 0 { First } else { Second }";
        parse(&format!("game G {{ fn h0() -> int {{ {first} }}\n{helpers}{turn}\nmove m {{ }} }}"))
    };
    assert!(game("0").is_ok());
    assert!(game("int(mover == First)").err().unwrap().to_string().contains("can't call `h79`"));
}

#[test]
fn long_and_nested_programs_are_read() {
    let chain: String = (0..20_000).map(|k| format!("let a{k} = a{} + 1\n", k + 1)).collect();
    let nested =
        (0..60).fold("0".to_owned(), |inner, _| format!("max(k for k in [if true {{ {inner} }} else {{ 1 }}])"));
    let problem = parse(&format!("{chain}let a20000 = {nested}")).unwrap();
    assert_eq!(problem.ask("a0", &Settings::new()).unwrap().to_string(), "20000");
}

#[test]
fn each_test_has_its_own_limits() {
    let folder = Folder::with("test len([0; 90_000_000]) > 0\ntest sum(k for k in 0..10 ** 11) > 0\ntest 1 + 2 == 3");
    let ended = folder.trellis(&["test", "p.problem", "--memory", "200M", "--time", "1"]);
    ended.fails(3, &["memory limit", "time limit"]);
    assert!(ended.output.contains("1 passed, 2 failed"), "{}", ended.output);
}

#[test]
fn the_report_fits_what_was_being_done() {
    let folder = Folder::with("param table = [[1]]\nask a = len(split(\"a \" * 40_000_000))");
    folder.run(&["--memory", "300M"]).fails(3, &["memory limit", "computing a value"]);
    folder.save("table.csv", ("1,".repeat(2999) + "1\n").repeat(3000));
    folder.run(&["--memory", "60M", "--set", "table=@table.csv"]).fails(3, &["memory limit", "reading input"]);
}

#[test]
fn one_long_built_in_is_left_at_the_time_limit() {
    let ended = Folder::with("ask first = 1\nask second = gcd(3 ** 40_000_000 + 1, 5 ** 30_000_000 + 2)")
        .run(&["--json", "--time", "1"]);
    ended.fails(3, &["time limit of 1 s"]);
    assert_eq!(ended.output, "{\"first\":1}\n");
}

#[test]
fn a_mistake_deep_in_nested_requirements_is_found() {
    let nested = (0..60)
        .fold("1".to_owned(), |inner, _| format!("if true {{ require if true {{ true }} else {{ {inner} }}, 1 }}"));
    Folder::with(&format!("fn f() {{ {nested} }}\nask a = 1")).run(&["--time", "60"]).fails(1, &["p.problem:1"]);
}

#[test]
#[cfg(unix)]
fn deep_values_and_calls_do_not_depend_on_the_main_stack() {
    let folder = Folder::with(
        "fn depth(k: int) -> int { if k == 0 { 0 } else { 1 + depth(k - 1) } }
         game Countdown { state pile: 0..=4999 = 4999\nmove take { require pile > 0; pile -= 1 } }
         ask both = (depth(300_000), strategy(Countdown, First))",
    );
    let ended = folder.run_under_ulimit("-s 1024", &["--json"]);
    assert!(ended.status == 0 && ended.output.starts_with("{\"both\":[300000,"), "{}", ended.errors);
}

/// Every subset has a sum of its own, and no bound is given, so no search can finish.
const ENDLESS: &str = "model M {
  state taken: {0..60}
  for k in 0..60 { step { choose take in [false, true]; if take { taken += {k}; score k % 7 - 3 } } }
  goal len(taken) % 2 == 0
}
ask best = maximize(M).value";

#[test]
fn a_stopped_search_reports_its_best_run_and_gives_no_answer() {
    let ended = Folder::with(ENDLESS).run(&["--memory", "300M"]);
    ended.fails(3, &["the best value so far is", "not proved", "the best run so far"]);
    assert_eq!(ended.output, "");
}

#[test]
fn a_page_is_made_within_the_limits_and_never_lacks_a_parameter_silently() {
    let folder = Folder::with("param rows = [0; 90_000_000]\nask a = 1");
    folder.run(&["--memory", "200M", "--html", "page"]).fails(3, &["memory limit", "`rows` was wanted for the page"]);
    assert!(!folder.0.path().join("page").exists());
    folder.save("p.problem", "param share = 1 // 0\nask a = 1");
    folder.run(&["--html", "page"]).fails(1, &["`share` was wanted for the page"]);
    assert!(folder.read("page").contains("Incomplete") && folder.read("page").contains("<h3>a</h3>"));
}

#[test]
#[cfg(unix)]
fn a_pipe_that_nobody_opens_obeys_the_time_limit() {
    let folder = Folder::with("param n = 1\nask a = [[n, 2], [3, 4]]");
    assert!(folder.command_of("mkfifo").arg("pipe").status().unwrap().success());
    for options in [["--set", "n=@pipe"], ["--data", "pipe"]] {
        folder.run(&[&options[..], &["--time", "0.5"]].concat()).fails(3, &["time limit"]);
    }
    for option in ["--html", "--svg"] {
        folder.run(&[option, "pipe", "--time", "2"]).fails(3, &["waited for pipe"]);
    }
    folder.trellis(&["run", "pipe", "--time", "0.5"]).fails(3, &["time limit"]);
}
