//! `trellis test`.

use super::arguments::ResourceOptions;
use super::console::{Console, Listen};
use super::files::problem_files;
use super::{Ending, with_status};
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

pub fn test(paths: &[PathBuf], slow: bool, resources: &ResourceOptions, console: &Console) -> Ending {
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
    with_status(status)
}
