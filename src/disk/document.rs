//! A small file that is either whole or known not to be: a line with its format and checksum, a line of JSON,
//! and then any bytes.

use super::durable::close;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use std::io::{self, Write};
use std::path::Path;

/// It covers the documents, their keys, the blocks, the bytes of values, and the meaning of a step. Format 1 differs
/// only in its label and its keys.
const FORMAT: u32 = 2;

/// The endings of the documents.
pub(super) const ANSWER: &str = "answer";
pub(super) const CHECKPOINT: &str = "checkpoint";
pub(super) const TRIAL: &str = "trial";
/// That of a file that is still being written.
pub(super) const DRAFT: &str = "draft";

/// A SHA-256 digest, in hexadecimal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(pub(super) String);

impl Digest {
    /// Each part goes in after its length, so that no two lists have the same bytes.
    pub fn of<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> Digest {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Digest(hexadecimal(&hasher.finalize()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[derive(Serialize, Deserialize)]
struct Seal {
    trellis_format: u32,
    sha256: Digest,
}

pub(super) enum Damage {
    Unreadable(io::Error),
    Damaged,
    LaterFormat(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Care {
    /// After a power cut it may be found damaged.
    Hasty,
    Synced,
}

/// The seal covers the file's name too, so that no document can stand in for another.
fn digest(path: &Path, json: &[u8], tail: &[u8]) -> Digest {
    Digest::of([path.file_name().map_or(&[][..], |name| name.as_encoded_bytes()), json, tail])
}

pub(super) fn write(path: &Path, draft: &Path, body: &impl Serialize, tail: &[u8], care: Care) -> io::Result<()> {
    let json = serde_json::to_vec(body)?;
    let seal = serde_json::to_vec(&Seal { trellis_format: FORMAT, sha256: digest(path, &json, tail) })?;
    replace(path, draft, &[&seal, b"\n", &json, b"\n", tail], care)
}

/// Writes to `draft`, and renames that.
pub(super) fn replace(path: &Path, draft: &Path, pieces: &[&[u8]], care: Care) -> io::Result<()> {
    let mut file = std::fs::File::create_new(draft)?;
    let written = pieces
        .iter()
        .try_for_each(|piece| file.write_all(piece))
        .and_then(|()| if care == Care::Synced { file.sync_all() } else { Ok(()) })
        .and_then(|()| close(file))
        .and_then(|()| std::fs::rename(draft, path));
    written.inspect_err(|_| _ = std::fs::remove_file(draft))
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<(T, Vec<u8>), Damage> {
    let bytes = std::fs::read(path).map_err(Damage::Unreadable)?;
    let [seal, json, tail] = bytes.splitn(3, |&byte| byte == b'\n').collect::<Vec<_>>()[..] else {
        return Err(Damage::Damaged);
    };
    match serde_json::from_slice(seal) {
        Ok(Seal { trellis_format, .. }) if trellis_format > FORMAT => Err(Damage::LaterFormat(trellis_format)),
        Ok(Seal { trellis_format: 1.., sha256 }) if sha256 == digest(path, json, tail) => {
            Ok((serde_json::from_slice(json).map_err(|_| Damage::Damaged)?, tail.to_vec()))
        }
        _ => Err(Damage::Damaged),
    }
}
