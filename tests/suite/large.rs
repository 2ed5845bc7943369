//! Runs with `--disk`: spilling, stopping, resuming, and what a folder's work may be used for.

use crate::{Ended, Folder, files_in};
use std::path::PathBuf;
use std::time::Duration;
use trellis::unstable::{Technique, Tuning};
use trellis::{Disk, Event, Session, Settings};

/// OEIS A007764.
const PATHS_11: &str = "total = 1568758030464750013214100";
const PATHS_13: &str = "total = 64528039343270018963357185158482118";

const SMALL: [&str; 6] = ["--set", "n=11", "--disk", "d", "--checkpoint-every", "0"];

impl Folder {
    fn files(&self, extension: &str) -> Vec<PathBuf> {
        files_in(&self.0.path().join("d"), extension)
    }

    /// Leaves a checkpoint of rook paths, some way into the sweep.
    fn stopped() -> Folder {
        let folder = Folder::with_example("rook_paths");
        let options = ["--set", "n=13", "--disk", "d", "--checkpoint-every", "0", "--disk-limit", "1M"];
        folder.run(&options).fails(3, &["the disk limit of 1 MB was reached", "saved"]);
        assert!(!folder.files("blocks").is_empty());
        folder
    }

    fn resume(&self) -> Ended {
        self.trellis(&["run", "p.problem", "--set", "n=13", "--disk", "d"])
    }
}

#[test]
fn a_search_that_does_not_fit_finishes_on_disk() {
    let folder = Folder::with_example("pancake_sorting");
    let options = ["most_flips", "--set", "n=10", "--memory", "60M", "--stats", "--without", "RankedSearch"];
    folder.run(&options[..5]).prints("most_flips = 11");
    folder.run(&options).fails(3, &["memory limit", "`--disk DIR`"]);
    let ended = folder.run(&[&options[..], &["--disk", "d"]].concat());
    // OEIS A058986 and A092113.
    ended.prints("most_flips = 11");
    assert!(ended.errors.contains(" 73232\n") && ended.errors.contains("MB to disk"), "{}", ended.errors);
    assert!(folder.files("blocks").is_empty() && folder.files("checkpoint").is_empty());
}

#[test]
fn a_question_that_cannot_spill_says_so() {
    let folder =
        Folder::with("model M { state x: int\nmove up(by in [1, 2]) { x += by }\ngoal x < 0 }\nask a = count(M)");
    folder.run(&["--memory", "60M", "--disk", "d"]).fails(3, &["memory limit", "can't spill to disk"]);
}

#[test]
fn a_run_resumes_after_a_full_disk_and_deletes_only_its_own_files() {
    let folder = Folder::stopped();
    let strangers = ["d/notes.txt", "d/0123456789abcdef01234567-0123.blocks", "d/old.checkpoint"];
    strangers.iter().for_each(|name| folder.save(name, "mine"));
    folder
        .save("p.problem", format!("# A comment changes nothing.\n\n{}", folder.read("p.problem").replace("  ", "\t")));
    let ended = folder.resume();
    ended.prints(PATHS_13);
    assert!(ended.errors.contains("resuming `Path` from its checkpoint"), "{}", ended.errors);
    strangers.iter().for_each(|name| assert_eq!(folder.read(name), "mine"));
    assert_eq!(folder.files("blocks").len(), 1);
}

#[test]
fn a_folder_in_use_is_refused() {
    let folder = Folder::stopped();
    let held = std::fs::File::open(folder.0.path().join("d/trellis.lock")).unwrap();
    held.lock().unwrap();
    folder.resume().fails(2, &["another run is using d"]);
    folder.run(&["--disk", "p.problem"]).fails(2, &["can't use p.problem"]);
}

#[test]
fn a_checkpoint_for_other_parameters_is_named_and_kept() {
    let folder = Folder::stopped();
    let other = folder.run(&["--set", "n=3", "--disk", "d"]);
    other.prints("total = 12");
    assert!(other.errors.contains("starts from the beginning") && other.errors.contains("n = 13"), "{}", other.errors);
    let index = folder.read("d/trellis.index");
    assert!(index.contains("count of Path, from p.problem") && index.contains("with n = 3\n"), "{index}");
    let copies: Vec<String> =
        folder.files("source").iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert_eq!(copies, [folder.read("p.problem")]);
    assert!(folder.resume().errors.contains("resuming `Path`"));
}

#[test]
fn a_run_stops_when_another_has_got_past_the_lock() {
    let folder = Folder::with("ask a = 1");
    let settings = Settings::new().tuning(Tuning::TINY);
    let mut session = Session::parse("p.problem", "model M { step { } }\nask a = count(M)", &settings).unwrap();
    session.use_disk(Disk::new(folder.0.path().join("d")), &settings).unwrap();
    folder.save("d/trellis.owner", "1 on another machine since 0\n");
    let error = session.ask("a", &settings).unwrap_err().to_string();
    assert!(error.contains("another run is using") && folder.files("checkpoint").is_empty(), "{error}");
}

const USED: &str = "enum Side { Left, Right }
let hidden = 1
fn bonus() -> int { hidden }";

const USER: &str = r#"use "used.problem"
param n = 3
param side = Right
param spare = 1
let hidden = 100
let (low, high) = (0, 2)
let nothing = {}
fn twice(k: int) -> int { 2 * k }
model M(extra: int) {
  state ones: 0..=99
  for _ in 0..n + extra { step { choose bit in low..high; ones += bit.twice() + bonus(); score bit } }
}
let ways = count(M(0))
ask a = trace("{ways} {maximize(M(1)).run.last.ones} {side} {nothing}")
ask other = spare + hidden + len(nothing | {1})
"#;

#[test]
fn an_answer_is_read_back_just_when_nothing_that_it_depends_on_has_changed() {
    let folder = Folder::with(USER);
    let run = |from: &str, to: &str, options: &[&str]| {
        folder.save("p.problem", USER.replacen(from, to, 1));
        folder.save("used.problem", USED.replacen(from, to, 1));
        let kept = folder.run(&[&["a", "--disk", "d"], options].concat());
        kept.prints(folder.run(&[&["a"], options].concat()).output.trim_end());
        !kept.errors.contains("trace:")
    };
    assert!(!run("", "", &[]));
    for (from, to) in [
        ("ask other", "ask ones = 1\nask score = 2\nask bit = 3\nask other"),
        ("param n", "model First_ { step { } }\nenum Early { Bird }\nparam n"),
        ("hidden = 100", "hidden = 101"),
        ("spare = 1", "spare = 2"),
        ("let ways", "ask ways"),
        ("fn twice", "# A comment.\ntest n == 3\nrequire n > 0\nfn  twice"),
    ] {
        assert!(run(from, to, &[]), "{to}");
    }
    assert!(run("", "", &["--set", "spare=5", "--set", "n=3"]));
    assert!(run("n = 3", "n = 2 + 2", &["--set", "n=3"]));
    for (from, to) in [
        ("n = 3", "n = 4"),
        ("hidden = 1\n", "hidden = 2\n"),
        ("{ hidden }", "{ hidden + 2 }"),
        ("(0, 2)", "(0, 3)"),
        ("2 * k", "3 * k"),
        ("score bit", "score -bit"),
        ("M(0)", "M(2)"),
        ("fn twice", "fn bonus() -> int { 7 }\nfn twice"),
        ("fn twice", "fn count(m: M) -> int { 7 }\nfn twice"),
        ("Left, Right", "Right, Left"),
    ] {
        assert!(!run(from, to, &[]), "{to}");
    }
    assert!(!run("", "", &["--set", "n=5"]));
    assert!(!run("", "", &["--set", "side=Left"]));
    assert!(!run("Left, Right", "Port, Right", &["--set", "side=Port"]));
    assert!(run("", "", &[]));
}

#[test]
fn a_finished_value_is_read_back_for_another() {
    let folder = Folder::with("ask a = trace(6 * 7)");
    folder.run(&["--disk", "d"]).prints("a = 42");
    let ended = folder.run(&["--disk", "d", "--eval", "a + 1"]);
    ended.prints("a + 1 = 43");
    assert_eq!(ended.errors, "");
}

/// Asks for `a`, and is interrupted at the first trace. Gives the error, and whether a checkpoint was resumed.
fn interrupted(folder: &Folder) -> (String, bool) {
    let mut session = Session::load(folder.0.path().join("p.problem"), &Settings::new()).unwrap();
    session.use_disk(Disk::new(folder.0.path().join("d")), &Settings::new()).unwrap();
    let settings = Settings::new().threads(1);
    let canceller = settings.canceller();
    let settings = settings.on_event(move |event| {
        if let Event::Trace(_) = event {
            canceller.cancel();
        }
    });
    let ending = session.ask("a", &settings).unwrap_err().to_string();
    (ending, session.usage().unwrap().count(Technique::Resumed) > 0)
}

#[test]
fn a_question_with_a_short_cut_gets_on_in_layers_after_a_stop() {
    // The third step goes on until the run is stopped.
    let model = "model M { state last: bool; tally ones: 0..=9
        for k in 0..9 { step {
          choose bit in [false, true]; last = bit; ones += int(bit)
          if k == 2 { require sum(i % 7 for i in 0..trace(10 ** 11)) > 0 }
        } }
        goal ones == 4 }";
    for question in ["count(M)", "shortest(M).found"] {
        let folder = Folder::with(&format!("{model}\nask a = {question}"));
        let (first, _) = interrupted(&folder);
        assert!(first.contains("none of that work is saved") && first.contains("in layers"), "{first}");
        let (second, _) = interrupted(&folder);
        assert!(second.contains("is saved") && !second.contains("none of"), "{second}");
        assert!(interrupted(&folder).1, "{question}");
    }
}

#[test]
fn a_short_cut_is_tried_again_in_a_longer_run() {
    let folder = Folder::with(
        "model M { state taken: {0..60}
           for k in 0..60 { step { choose take in [false, true]; if take { taken += {k} } } } }
         ask a = shortest(M).found",
    );
    let run = |tuning: Tuning| {
        let settings = Settings::new().tuning(tuning);
        let mut session = Session::load(folder.0.path().join("p.problem"), &settings).unwrap();
        session.use_disk(Disk::new(folder.0.path().join("d")), &settings).unwrap();
        let canceller = settings.canceller();
        let is_short = tuning != Tuning::STANDARD;
        let settings = settings.on_event(move |event| {
            if is_short && matches!(event, Event::Progress(_)) {
                canceller.cancel();
            }
        });
        (session.ask("a", &settings).map(|answer| answer.to_string()).ok(), session.usage().unwrap())
    };
    assert_eq!(run(Tuning { listed_states: usize::MAX, ..Tuning::STANDARD }).0, None);
    let (answer, usage) = run(Tuning::STANDARD);
    assert_eq!(answer.as_deref(), Some("true"));
    assert!(usage.count(Technique::Checkpoint) > 0 && usage.count(Technique::DepthFirst) > 0);
    assert!(["trial", "checkpoint", "blocks"].iter().all(|ending| folder.files(ending).is_empty()));
}

#[test]
fn work_without_checkpoints_says_so_at_a_stop() {
    let folder = Folder::with("ask a = sum(k for k in 0..10 ** 11)");
    folder.run(&["--disk", "d", "--time", "1"]).fails(3, &["time limit", "this work has no checkpoints"]);
}

#[test]
fn many_threads_spill_within_little_memory() {
    let folder = Folder::with_example("tsp");
    let options = ["route", "--set", "n=19"];
    let spilled = folder.run(&[&options[..], &["--disk", "d", "--memory", "50M", "--threads", "16"]].concat());
    spilled.prints(folder.run(&options).output.trim_end());
}

#[test]
#[cfg(unix)]
fn a_limit_on_the_size_of_files_is_a_stop() {
    let folder = Folder::with_example("rook_paths");
    folder.run_under_ulimit("-f 40", &SMALL).fails(3, &["`ulimit -f`"]);
    folder.run(&SMALL).prints(PATHS_11);
}

#[test]
fn a_damaged_file_is_never_used() {
    let folder = Folder::stopped();
    for path in ["blocks", "checkpoint", "folder"].iter().flat_map(|ending| folder.files(ending)) {
        let sound = std::fs::read(&path).unwrap();
        let flipped = |place: usize| [&sound[..place], &[sound[place] ^ 4], &sound[place + 1..]].concat();
        for bytes in [flipped(5), flipped(sound.len() / 2), flipped(sound.len() - 1), sound[..sound.len() / 2].to_vec()]
        {
            std::fs::write(&path, bytes).unwrap();
            folder.resume().fails(2, &["is damaged"]);
        }
        std::fs::write(&path, sound).unwrap();
    }
    folder.resume().prints(PATHS_13);
    folder.files("answer").iter().for_each(|path| std::fs::write(path, "").unwrap());
    let ended = folder.resume();
    ended.prints(PATHS_13);
    assert!(ended.errors.contains("is damaged, so that answer is worked out again"), "{}", ended.errors);
}

#[test]
fn a_run_that_is_killed_again_and_again_still_gets_it_right() {
    let folder = Folder::with_example("rook_paths");
    for kill in 0..12 {
        let mut child = folder.command(&[&["run", "p.problem"], &SMALL[..]].concat()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(20 + kill * 17));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    folder.run(&SMALL).prints(PATHS_11);
}

#[test]
fn finished_rows_and_their_warnings_come_from_the_folder() {
    let folder = Folder::with(
        "param n = 1
         model M { state x: 0..2\nstep { x = 0 }\ngoal x == 1 }
         ask a = trace(n * n) + count(M)",
    );
    assert_eq!(folder.run(&["--each", "n=1..=2", "--csv", "--disk", "d"]).errors.matches("trace:").count(), 2);
    let ended = folder.run(&["--each", "n=1..=3", "--csv", "--disk", "d"]);
    ended.prints("n,a\n1,1\n2,4\n3,9");
    assert_eq!(ended.errors.matches("trace:").count(), 1);
    assert!(ended.errors.find("no run of `M`") < ended.errors.find("trace:"), "{}", ended.errors);
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_says_how_to_get_it() {
    Folder::with("ask a = 1").run(&["--mpi"]).fails(2, &["--features mpi"]);
}
