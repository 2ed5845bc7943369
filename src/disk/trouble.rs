//! Words what can go wrong with the folder and its documents.

use super::document::Damage;
use crate::base::diagnostic::{Fault, bad_input, limit};
use std::io::{self, ErrorKind};
use std::path::Path;

pub(super) fn trouble_in(path: &Path, error: &io::Error) -> Fault {
    match error.kind() {
        ErrorKind::FileTooLarge => limit(format!("a file in {} can't grow: {error}", path.display()))
            .help("raise `ulimit -f`, or move the folder to a file system with larger files, and run it again"),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            limit(format!("the disk is full at {}: {error}", path.display())).help("make room, and run it again")
        }
        _ => bad_input(format!("can't use {} for `--disk`: {error}", path.display())),
    }
}

pub(super) fn damage_in(path: &Path, damage: Damage) -> Fault {
    match damage {
        Damage::Unreadable(error) => bad_input(format!("can't read {}: {error}", path.display())),
        Damage::Damaged => bad_input(format!("{} is damaged", path.display())),
        Damage::LaterFormat(format) => {
            bad_input(format!("{} is damaged, or is from a later release, in format {format}", path.display()))
        }
    }
}
