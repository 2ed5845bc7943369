//! One problem's folder. Every file that Trellis may delete there begins with the folder's random id.

use super::document::{self, Care, DRAFT, Digest};
use super::label::{Identity, has_id, id_for, lock, random_name};
use super::trouble::{flaw_in, trouble_in};
use crate::base::diagnostic::{Fault, Outcome, bad_input, limit};
use crate::base::system::show_bytes;
use hashbrown::{HashMap, HashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The endings of the files that have the folder's id, other than drafts.
const ANSWER: &str = "answer";
const CHECKPOINT: &str = "checkpoint";
pub(super) const BLOCKS: &str = "blocks";

/// `None` is for the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    pub bytes: Option<u64>,
    pub between_checkpoints: Option<Duration>,
}

/// What another process of the same run needs to use the folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct Invitation {
    path: PathBuf,
    id: String,
    most_bytes: u64,
}

/// A question that was begun in layers.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint<Stage> {
    /// For people to read.
    pub question: String,
    /// The files of blocks that it needs.
    pub files: Vec<String>,
    /// `None` if it has to start from the beginning.
    pub stage: Option<Stage>,
}

pub struct Folder {
    place: Invitation,
    pub between_checkpoints: Option<Duration>,
    /// The leader holds it for the whole run.
    _lock: Option<File>,
    contents: Mutex<Contents>,
    /// The bytes of blocks that all the processes have there, as far as this one can tell.
    pub(super) bytes_held: AtomicU64,
    pub bytes_written: AtomicU64,
    pub bytes_read: AtomicU64,
    is_claimed: AtomicBool,
}

#[derive(Default)]
struct Contents {
    answers: HashSet<Digest>,
    /// With the files that each needs.
    checkpoints: HashMap<Digest, Vec<String>>,
}

fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

impl Folder {
    /// Creates the folder if need be, locks it, and clears away what a killed run has left.
    pub fn open(path: &Path, identity: &Identity, allowance: Allowance) -> Outcome<Folder> {
        let made = std::fs::create_dir_all(path).and_then(|()| std::path::absolute(path));
        let whole_path = made.map_err(|error| trouble_in(path, &error))?;
        let lock = lock(path)?;
        let place = Invitation { path: whole_path, id: id_for(path, identity)?, most_bytes: 0 };
        let mut folder = Folder { between_checkpoints: allowance.between_checkpoints, ..Folder::at(place, Some(lock)) };
        for (middle, ending) in folder.own_files()? {
            let key = Digest(middle);
            if ending == ANSWER {
                folder.contents().answers.insert(key);
            } else if ending == CHECKPOINT {
                let (checkpoint, _) = folder.read_checkpoint::<serde::de::IgnoredAny>(&key)?;
                folder.contents().checkpoints.insert(key, checkpoint.files);
            }
        }
        folder.clear_leftovers()?;
        let free = fs4::available_space(path).map_err(|error| folder.trouble(&error))?;
        folder.place.most_bytes = allowance.bytes.unwrap_or(folder.bytes_held() + free / 10 * 9);
        Ok(folder)
    }

    /// The same folder in another process.
    pub fn join(invitation: Invitation) -> Outcome<Folder> {
        if !has_id(&invitation.path, &invitation.id) {
            return Err(bad_input(format!("not every process sees the same {}", invitation.path.display()))
                .help("give `--disk` a folder on a file system that they share"));
        }
        Ok(Folder::at(invitation, None))
    }

    fn at(place: Invitation, lock: Option<File>) -> Folder {
        Folder {
            place,
            between_checkpoints: None,
            _lock: lock,
            contents: Mutex::default(),
            bytes_held: AtomicU64::new(0),
            bytes_written: AtomicU64::new(0),
            bytes_read: AtomicU64::new(0),
            is_claimed: AtomicBool::new(false),
        }
    }

    pub fn invitation(&self) -> Invitation {
        self.place.clone()
    }

    pub fn path(&self) -> &Path {
        &self.place.path
    }

    /// Only one question at a time may have blocks here, as a checkpoint clears away all others.
    pub fn claim(&self) -> bool {
        !self.is_claimed.swap(true, Relaxed)
    }

    pub fn release(&self) {
        self.is_claimed.store(false, Relaxed);
    }

    pub fn bytes_held(&self) -> u64 {
        self.bytes_held.load(Relaxed)
    }

    /// Takes the leader's count.
    pub fn set_bytes_held(&self, bytes: u64) {
        self.bytes_held.store(bytes, Relaxed);
    }

    pub(super) fn make_room(&self, bytes: u64) -> Outcome<()> {
        if self.bytes_held() + bytes > self.place.most_bytes {
            return Err(limit(format!("the disk limit of {} was reached", show_bytes(self.place.most_bytes)))
                .help("make room or raise `--disk-limit`, and run it again"));
        }
        self.bytes_held.fetch_add(bytes, Relaxed);
        Ok(())
    }

    pub(super) fn trouble(&self, error: &io::Error) -> Fault {
        trouble_in(self.path(), error)
    }

    /// The error for a checkpoint that this release would read with another meaning.
    pub fn unsuited(&self, what: &str) -> Fault {
        bad_input(format!("the checkpoint in {} has {what}", self.path().display())).help(
            "resume with the release that wrote it, or delete its `.checkpoint` file to begin that question again",
        )
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn name(&self, middle: &str, ending: &str) -> String {
        format!("{}-{middle}.{ending}", self.place.id)
    }

    pub(super) fn new_name(&self, ending: &str) -> Outcome<String> {
        Ok(self.name(&random_name().map_err(|error| self.trouble(&error))?, ending))
    }

    fn path_of(&self, key: &Digest, ending: &str) -> PathBuf {
        self.path().join(self.name(&key.0, ending))
    }

    /// The middle and the ending of each name that is of Trellis's making.
    fn own_files(&self) -> Outcome<Vec<(String, String)>> {
        let mut found = Vec::new();
        for entry in std::fs::read_dir(self.path()).map_err(|error| self.trouble(&error))? {
            let name = entry.map_err(|error| self.trouble(&error))?.file_name();
            let parts =
                name.to_str().and_then(|name| name.strip_prefix(&self.place.id)?.strip_prefix('-')?.split_once('.'));
            let own = parts.filter(|(middle, _)| middle.bytes().all(|byte| byte.is_ascii_hexdigit()));
            found.extend(own.map(|(middle, ending)| (middle.to_owned(), ending.to_owned())));
        }
        Ok(found)
    }

    /// Deletes the blocks that no checkpoint needs, and counts the bytes of the rest.
    fn clear_leftovers(&self) -> Outcome<()> {
        let needed: HashSet<String> = self.contents().checkpoints.values().flatten().cloned().collect();
        let mut held = 0;
        for (middle, ending) in self.own_files()? {
            let name = self.name(&middle, &ending);
            let path = self.path().join(&name);
            if needed.contains(&name) {
                held += path.metadata().map_or(0, |metadata| metadata.len());
            } else if ending == BLOCKS || ending == DRAFT {
                // The process that wrote it may be deleting it too.
                _ = std::fs::remove_file(path);
            }
        }
        self.set_bytes_held(held);
        Ok(())
    }

    fn write(&self, path: &Path, body: &impl Serialize, tail: &[u8], care: Care) -> Outcome<()> {
        let draft = self.path().join(self.new_name(DRAFT)?);
        document::write(path, &draft, body, tail, care)
            .and_then(|()| if care == Care::Synced { sync_folder(self.path()) } else { Ok(()) })
            .map_err(|error| self.trouble(&error))
    }

    /// A finished value's warnings and bytes. After an error, the value must be worked out again.
    pub fn recall(&self, key: &Digest) -> Outcome<Option<(Vec<String>, Vec<u8>)>> {
        if !self.has_answer(key) {
            return Ok(None);
        }
        let path = self.path_of(key, ANSWER);
        document::read(&path).map(Some).map_err(|flaw| flaw_in(&path, flaw))
    }

    /// Only a `costly` value is made safe from a power cut.
    pub fn remember(&self, key: &Digest, warnings: &[String], bytes: &[u8], costly: bool) -> Outcome<()> {
        self.write(&self.path_of(key, ANSWER), &warnings, bytes, if costly { Care::Synced } else { Care::Hasty })?;
        self.contents().answers.insert(key.clone());
        Ok(())
    }

    pub fn has_answer(&self, key: &Digest) -> bool {
        self.contents().answers.contains(key)
    }

    pub fn has_checkpoint(&self, key: &Digest) -> bool {
        self.contents().checkpoints.contains_key(key)
    }

    pub fn read_checkpoint<Stage: DeserializeOwned>(&self, key: &Digest) -> Outcome<(Checkpoint<Stage>, Vec<u8>)> {
        let path = self.path_of(key, CHECKPOINT);
        document::read(&path).map_err(|flaw| flaw_in(&path, flaw).help("delete it to begin that question again"))
    }

    /// Replaces a question's checkpoint at one stroke. Its files must have been synced.
    pub fn commit(&self, key: &Digest, checkpoint: &Checkpoint<impl Serialize>, tail: &[u8]) -> Outcome<()> {
        // The names of those files must be safe before a document that needs them.
        sync_folder(self.path()).map_err(|error| self.trouble(&error))?;
        self.write(&self.path_of(key, CHECKPOINT), checkpoint, tail, Care::Synced)?;
        self.contents().checkpoints.insert(key.clone(), checkpoint.files.clone());
        self.clear_leftovers()
    }

    /// Deletes a question's checkpoint, with its blocks.
    pub fn discard(&self, key: &Digest) -> Outcome<()> {
        if self.contents().checkpoints.remove(key).is_none() {
            return Ok(());
        }
        let removed = std::fs::remove_file(self.path_of(key, CHECKPOINT)).and_then(|()| sync_folder(self.path()));
        removed.map_err(|error| self.trouble(&error))?;
        self.clear_leftovers()
    }
}
