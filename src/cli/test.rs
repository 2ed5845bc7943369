//! `trellis test`.

use super::arguments::Resources;
use super::console::{Console, Listen};
use super::{Ending, Failure};
use std::path::PathBuf;
use trellis::Session;

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} passed", self.passed)?;
        [(self.failed, "failed"), (self.skipped, "slow left out")]
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(formatter, ", {count} {what}"))
    }
}

pub fn test(paths: &[PathBuf], slow: bool, resources: &Resources, console: &Console) -> Ending {
    let settings = console.settings(resources, Listen::ProgressOnly);
    let mut total = Tally::default();
    let mut status = 0;
    for file in problem_files(paths)? {
        let mut tally = Tally::default();
        let mut record = |outcome: Option<Result<(), trellis::Error>>| match outcome {
            None => tally.skipped += 1,
            Some(Ok(())) => tally.passed += 1,
            Some(Err(error)) => {
                console.complain(&format!("{error}\n\n"));
                status = status.max(if error.kind() == trellis::ErrorKind::Limit { 3 } else { 1 });
                tally.failed += 1;
            }
        };
        match Session::load(&file, &settings) {
            Ok(session) => session.test(&settings, slow, |result| record(result.outcome)),
            Err(error) => record(Some(Err(error))),
        }
        console.say_if_heard(&format!("{}: {tally}", file.display()))?;
        total = Tally {
            passed: total.passed + tally.passed,
            failed: total.failed + tally.failed,
            skipped: total.skipped + tally.skipped,
        };
    }
    console.say_if_heard(&format!("in all: {total}"))?;
    if status == 0 { Ok(()) } else { Err(Failure { status, message: String::new() }) }
}

/// The files named, and the `.problem` files under the folders named.
pub fn problem_files(paths: &[PathBuf]) -> Ending<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut waiting = paths.iter().rev().cloned().collect::<Vec<_>>();
    while let Some(path) = waiting.pop() {
        let unreadable = |error: std::io::Error| Failure::usage(format!("can't read {}: {error}", path.display()));
        if !path.metadata().map_err(unreadable)?.is_dir() {
            files.push(path);
            continue;
        }
        let entries = path.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(unreadable)?;
        // Linked folders are not followed, as they may form a loop.
        let wanted = |entry: &std::fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir())
                || entry.path().extension().is_some_and(|extension| extension == "problem")
        };
        let mut inside: Vec<PathBuf> = entries.into_iter().filter(wanted).map(|entry| entry.path()).collect();
        inside.sort();
        waiting.extend(inside.into_iter().rev());
    }
    if files.is_empty() { Err(Failure::usage("there are no `.problem` files there")) } else { Ok(files) }
}
