//! Runs with `--disk`: spilling, stopping, resuming, and a folder that must not be used.

use super::Folder;
use std::path::PathBuf;
use std::time::Duration;

/// OEIS A007764.
const PATHS_11: &str = "total = 1568758030464750013214100";
const PATHS_13: &str = "total = 64528039343270018963357185158482118";

const SMALL: [&str; 6] = ["--set", "n=11", "--disk", "d", "--checkpoint-every", "0"];

impl Folder {
    fn files(&self, ending: &str) -> Vec<PathBuf> {
        let all = self.0.path().join("d").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        all.filter(|path| path.extension().is_some_and(|own| own == ending)).collect()
    }

    /// Leaves a checkpoint of rook paths, some way into the sweep.
    fn stopped() -> Folder {
        let folder = Folder::with_example("rook_paths");
        let options = ["--set", "n=13", "--disk", "d", "--checkpoint-every", "0", "--disk-limit", "1M"];
        folder.run(&options).fails(3, &["the disk limit of 1 MB was reached"]);
        assert!(!folder.files("blocks").is_empty());
        folder
    }

    fn resume(&self) -> super::Ended {
        self.trellis(&["run", "p.problem", "--set", "n=13", "--disk", "d"])
    }
}

#[test]
fn a_search_that_does_not_fit_finishes_on_disk() {
    let folder = Folder::with_example("pancake_sorting");
    let options = ["most_flips", "--set", "n=10", "--memory", "60M", "--stats"];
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
fn a_folder_for_something_else_is_refused() {
    let folder = Folder::stopped();
    folder.run(&["--set", "n=12", "--disk", "d"]).fails(2, &["other parameters"]);
    let held = std::fs::File::open(folder.0.path().join("d/trellis.lock")).unwrap();
    held.lock().unwrap();
    folder.resume().fails(2, &["another run is using d"]);
    held.unlock().unwrap();
    folder.save("p.problem", folder.read("p.problem").replace("goal ends[n] == Open", "goal ends[n] != Open"));
    folder.resume().fails(2, &["another problem file"]);
    folder.run(&["--disk", "p.problem"]).fails(2, &["can't use p.problem"]);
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
