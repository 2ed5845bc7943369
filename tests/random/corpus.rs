//! If `TRELLIS_CORPUS` names a file, adds to it each case whose outcome an oracle has confirmed, as a line of JSON.
//! `web/tests` puts them to the engine in a browser.

use std::fs::File;
use std::io::Write;
use trellis::unstable::Tuning;

/// The outcome is the answer, or the text of the error.
pub fn keep(text: &str, tuning: Tuning, outcome: &Result<String, String>) {
    let Some(path) = std::env::var_os("TRELLIS_CORPUS") else { return };
    let (Ok(outcome) | Err(outcome)) = outcome;
    let is_tiny = tuning.batch == Tuning::TINY.batch;
    let case =
        serde_json::json!({"text": text, "isTiny": is_tiny, "checkedEdges": tuning.checked_edges, "outcome": outcome});
    File::options().append(true).create(true).open(path).unwrap().write_all(format!("{case}\n").as_bytes()).unwrap();
}
