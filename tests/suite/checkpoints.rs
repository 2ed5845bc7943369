//! A folder of each format that was ever released must resume, whole.

use crate::files_in;
use std::path::Path;
use std::time::Duration;
use tempfile::TempDir;
use trellis::unstable::{Technique, Tuning};
use trellis::{Disk, Error, ErrorKind, Session, Settings};

pub fn copy_of(format: impl std::fmt::Display) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for entry in std::fs::read_dir(format!("tests/checkpoints/{format}/folder")).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    copy
}

fn text_of(format: u32) -> String {
    std::fs::read_to_string(format!("tests/checkpoints/{format}/stopped.problem")).unwrap()
}

fn open(text: &str, disk: Disk, settings: &Settings) -> Result<Session, Error> {
    let mut session = Session::parse("stopped.problem", text, settings)?;
    if session.parameters().iter().any(|name| name == "pancakes") {
        session.set_from_text("pancakes", "6", settings)?;
    }
    session.use_disk(disk, settings).map(|()| session)
}

fn resumes_whole(text: &str, folder: &Path) {
    let settings = Settings::new();
    let session = open(text, Disk::new(folder), &settings).unwrap();
    let ask = |name: &str| session.ask(name, &settings).unwrap().to_string();
    assert_eq!(ask("finished"), "42");
    assert_eq!(session.usage().unwrap().count(Technique::Recalled), 1);
    // Each toss is a head in 29 choose 14 runs. The pancakes are OEIS A092113, and the Nim sum is 1.
    let heads = 15 * 77_558_760;
    let marks = format!("{{0: {heads}, 1: {heads}}}");
    let expected = ["1048576", &marks, "330", "[1, 5, 20, 79, 199, 281, 133, 2]", "(1, 3)", "256"];
    assert_eq!(["words", "heads", "best", "stacks", "nim", "bulbs"].map(ask), expected);
    assert_eq!(session.usage().unwrap().count(Technique::Resumed), 6);
    let left = [files_in(folder, "checkpoint"), files_in(folder, "blocks")].concat();
    assert!(left.is_empty(), "{left:?}");
}

/// It moves every item, and its values have the names of fields.
fn with_more_items(text: &str) -> String {
    format!("model Other {{ step {{ }} }}\nask tail = 1\nask lit = count(Other)\n{text}")
}

#[test]
fn a_folder_of_each_format_resumes() {
    for format in [1, 2] {
        resumes_whole(&text_of(format), copy_of(format).path());
    }
}

#[test]
fn a_folder_of_format_2_resumes_after_an_edit_and_without_its_label() {
    let copy = copy_of(2);
    std::fs::remove_file(copy.path().join("trellis.folder")).unwrap();
    resumes_whole(&with_more_items(&text_of(2)), copy.path());
}

#[test]
fn a_folder_of_format_1_outlasts_edits_once_it_has_been_opened() {
    let copy = copy_of(1);
    let text = text_of(1);
    let settings = Settings::new();
    let open = |text: &str| open(text, Disk::new(copy.path()), &settings);
    let refusal = open(&with_more_items(&text)).err().unwrap().to_string();
    assert!(refusal.contains("run the file once as it was"), "{refusal}");
    drop(open(&text).unwrap());

    let changed = open(&text.replace("6 * 7", "6 * 8").replace("0..20", "0..5")).unwrap();
    assert_eq!(["finished", "words"].map(|name| changed.ask(name, &settings).unwrap().to_string()), ["48", "32"]);
    drop(changed);
    resumes_whole(&with_more_items(&text), copy.path());
}

#[test]
fn an_answer_of_format_1_that_trusted_a_promise_is_not_given_again() {
    let copy = copy_of("1/trusting");
    let settings = Settings::new();
    let text = std::fs::read_to_string("tests/checkpoints/1/trusting/tosses.problem").unwrap();
    let error = open(&text, Disk::new(copy.path()), &settings).unwrap().ask("ways", &settings).unwrap_err();
    assert!(error.to_string().contains("`heads`"), "{error}");
}

/// For a new format: copy the problem to a folder of its own, and run this with `TRELLIS_FORMAT` set to that.
#[test]
#[ignore = "it writes to the repository"]
fn write_a_folder_of_this_format() {
    let format = std::env::var("TRELLIS_FORMAT").unwrap().parse().unwrap();
    let folder = Path::new(&format!("tests/checkpoints/{format}")).join("folder");
    std::fs::create_dir(&folder).unwrap();
    let settings = || Settings::new().threads(1).tuning(Tuning { batch: 256, opened_words: 256, ..Tuning::TINY });
    let files = |extension: &str| files_in(&folder, extension).into_iter();
    let ask = |name: &str, disk: Disk, settings: &Settings| {
        let session = open(&text_of(format), disk, &Settings::new()).unwrap();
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
    for tries in (1..).take_while(|_| !files("checkpoint").any(has_invariants)) {
        let briefly = settings().time_per_call(Duration::from_millis(20 * tries));
        assert_eq!(ask("bulbs", Disk::new(&folder), &briefly), Some(ErrorKind::Limit));
    }
}
