//! A folder of each format that was ever released must resume, whole.

use std::path::Path;
use std::time::Duration;
use trellis::unstable::{Technique, Tuning};
use trellis::{Disk, ErrorKind, Session, Settings};

#[test]
fn a_folder_of_format_1_resumes() {
    let copy = tempfile::tempdir().unwrap();
    for entry in Path::new("tests/checkpoints/1/folder").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    let settings = Settings::new();
    let mut session = Session::load("tests/checkpoints/1/stopped.problem", &settings).unwrap();
    session.use_disk(Disk::new(copy.path()), &settings).unwrap();
    // Each toss is a head in 29 choose 14 runs. The pancakes are OEIS A092113, and the Nim sum is 1.
    let heads = 15 * 77_558_760;
    let marks = format!("{{0: {heads}, 1: {heads}}}");
    let expected = ["42", "1048576", &marks, "330", "[1, 5, 20, 79, 199, 281, 133, 2]", "(1, 3)", "256"];
    let answers: Vec<String> =
        session.asks().iter().map(|name| session.ask(name, &settings).unwrap().to_string()).collect();
    assert_eq!(answers, expected);
    let usage = session.usage().unwrap();
    assert_eq!(usage.count(Technique::Resumed), 6);
    assert!(usage.count(Technique::Recalled) > 0);
}

/// For a new format: copy the problem to a folder of its own, and run this with `TRELLIS_FORMAT` set to that.
#[test]
#[ignore = "it writes to the repository"]
fn write_a_folder_of_this_format() {
    let home = Path::new("tests/checkpoints").join(std::env::var("TRELLIS_FORMAT").unwrap());
    let folder = home.join("folder");
    std::fs::create_dir(&folder).unwrap();
    let settings = || Settings::new().threads(1).tuning(Tuning { batch: 256, opened_words: 256, ..Tuning::TINY });
    let files = |ending: &'static str| {
        let all = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        all.filter(move |path| path.extension().is_some_and(|own| own == ending))
    };
    let ask = |name: &str, disk: Disk, settings: &Settings| {
        let mut session = Session::load(home.join("stopped.problem"), settings).unwrap();
        session.use_disk(disk, settings).unwrap();
        session.ask(name, settings).err().map(|error| error.kind())
    };
    for (name, room) in
        [("finished", 0), ("words", 1200), ("heads", 1500), ("best", 1500), ("stacks", 1500), ("nim", 3500)]
    {
        let held: u64 = files("blocks").map(|path| path.metadata().unwrap().len()).sum();
        let disk = Disk::new(&folder).limit(held + room).checkpoint_every(Duration::ZERO);
        assert_eq!(ask(name, disk, &settings()), (room > 0).then_some(ErrorKind::Limit), "{name}");
    }
    // There are legs only if checkpoints are rare, so this one is saved at a stop.
    let has_invariants = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("\"invariants\":[");
    while !files("checkpoint").any(has_invariants) {
        let briefly = settings().time_per_call(Duration::from_millis(20));
        assert_eq!(ask("bulbs", Disk::new(&folder), &briefly), Some(ErrorKind::Limit));
    }
}
