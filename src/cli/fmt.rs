//! `trellis fmt`.

use super::console::Console;
use super::files::{open, problem_files};
use super::output::Output;
use super::{Ending, Failure, with_status};
use std::io::Read;
use std::path::{Path, PathBuf};
use trellis::unstable::Draft;

/// No problem file is nearly this long, but a device may be.
const MOST_BYTES: u64 = 1 << 28;

pub fn fmt(paths: &[PathBuf], only_checks: bool, console: &Console) -> Ending {
    let files = if paths == [Path::new("-")] { paths.to_vec() } else { problem_files(paths)? };
    let mut status = 0;
    for file in files {
        if let Err(failure) = format_file(&file, only_checks, console) {
            console.complain(&failure.message);
            status = status.max(failure.status);
        }
    }
    with_status(status)
}

/// A file that differs only in its encoding or its line ends is left as it is.
fn format_file(path: &Path, only_checks: bool, console: &Console) -> Ending {
    let (name, contents) = open(path)?;
    let mut bytes = Vec::new();
    let read = contents.take(MOST_BYTES).read_to_end(&mut bytes);
    let length = read.map_err(|error| Failure::unreadable(&name, error))?;
    if length as u64 == MOST_BYTES {
        return Err(Failure::usage(format!("{name} is too long to format")));
    }
    let draft = Draft::decode(Path::new(&name), &bytes)?;
    let formatted = draft.formatted()?;
    let is_changed = formatted != draft.text();
    match (only_checks, is_changed) {
        (true, true) => {
            console.say_if_heard(&format!("{name}: would change"))?;
            with_status(1)
        }
        (false, _) if path.as_os_str() == "-" => console.pass_on(&formatted),
        (false, true) => Output::prepare(path, &[])?.save(vec![formatted], &trellis::Settings::new()),
        (_, false) => Ok(()),
    }
}
