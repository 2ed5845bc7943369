//! A folder of answers and checkpoints, each under a key that stands for all that it depends on.
//! Every file that Trellis may delete there begins with the folder's random id.

use super::document::{self, ANSWER, CHECKPOINT, Care, DRAFT, Digest, TRIAL};
use super::durable::{create_folder, sync_folder};
use super::label::{Label, Legacy, has_id, random_name};
use super::lock::Lock;
use super::trouble::{damage_in, trouble_in};
use crate::base::diagnostic::{Fault, Outcome, bad_input, limit};
use crate::base::locks::locked;
use crate::base::sorting::ColdSort;
use crate::base::system::{free_disk_space, show_bytes};
use hashbrown::{HashMap, HashSet};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

/// The ending of a file of blocks.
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
    /// So is this: the problem files and parameters that it was last run with. Format 1 has none.
    #[serde(default)]
    pub origin: String,
    /// The files of blocks that it needs.
    pub files: Vec<String>,
    /// `None` if it has to start from the beginning.
    pub stage: Option<Stage>,
}

pub struct Folder {
    place: Invitation,
    pub between_checkpoints: Option<Duration>,
    /// It is there if the folder began in format 1.
    pub legacy: Option<Legacy>,
    /// The leader holds it for the whole run.
    lock: Option<Lock>,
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
    /// Without their stages.
    checkpoints: HashMap<Digest, Checkpoint<()>>,
    trials: HashSet<Digest>,
}

impl<Stage> Checkpoint<Stage> {
    fn outline(&self) -> Checkpoint<()> {
        let Checkpoint { question, origin, files, stage } = self;
        let stage = stage.as_ref().map(|_| ());
        Checkpoint { question: question.clone(), origin: origin.clone(), files: files.clone(), stage }
    }
}

impl Folder {
    /// Creates the folder if need be, locks it, and clears away what a killed run has left. `legacy` describes the
    /// problem in hand, and is called if the folder is of format 1.
    pub fn open(path: &Path, allowance: Allowance, legacy: impl FnOnce() -> Outcome<Legacy>) -> Outcome<Folder> {
        let made = std::path::absolute(path).and_then(|whole| create_folder(&whole).map(|()| whole));
        let whole_path = made.map_err(|error| trouble_in(path, &error))?;
        let lock = Lock::take(&whole_path, path)?;
        let Label { id, legacy, .. } = Label::of(path, legacy)?;
        let mut folder = Folder::at(Invitation { path: whole_path, id, most_bytes: 0 }, Some(lock));
        folder.between_checkpoints = allowance.between_checkpoints;
        folder.legacy = legacy;
        for (middle, ending) in folder.own_files()? {
            let key = Digest(middle);
            match ending.as_str() {
                ANSWER => _ = folder.contents().answers.insert(key),
                TRIAL => _ = folder.contents().trials.insert(key),
                CHECKPOINT => {
                    let (checkpoint, _) = folder.read_checkpoint::<IgnoredAny>(&key)?;
                    folder.contents().checkpoints.insert(key, checkpoint.outline());
                }
                _ => {}
            }
        }
        folder.clear_leftovers()?;
        let free = free_disk_space(path).map_err(|error| folder.trouble(&error))?;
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

    fn at(place: Invitation, lock: Option<Lock>) -> Folder {
        Folder {
            place,
            between_checkpoints: None,
            legacy: None,
            lock,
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

    /// Fails if another run has taken the folder over.
    pub(super) fn check_lock(&self) -> Outcome<()> {
        self.lock.as_ref().map_or(Ok(()), Lock::check)
    }

    pub fn trouble(&self, error: &io::Error) -> Fault {
        trouble_in(self.path(), error)
    }

    /// The error for a checkpoint that this release would read with another meaning.
    pub fn unsuited(&self, what: &str) -> Fault {
        bad_input(format!("the checkpoint in {} has {what}", self.path().display())).help(
            "resume with the release that wrote it, or delete its `.checkpoint` file to begin that question again",
        )
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        locked(&self.contents)
    }

    pub(super) fn name(&self, middle: &str, ending: &str) -> String {
        format!("{}-{middle}.{ending}", self.place.id)
    }

    pub(super) fn new_name(&self, ending: &str) -> io::Result<String> {
        Ok(self.name(&random_name()?, ending))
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
        self.check_lock()?;
        let needed: HashSet<String> =
            self.contents().checkpoints.values().flat_map(|kept| kept.files.clone()).collect();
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
        self.check_lock()?;
        self.new_name(DRAFT)
            .and_then(|draft| document::write(path, &self.path().join(draft), body, tail, care))
            .and_then(|()| if care == Care::Synced { sync_folder(self.path()) } else { Ok(()) })
            .map_err(|error| self.trouble(&error))
    }

    /// A finished value's warnings and bytes. After an error, the value must be worked out again.
    pub fn recall(&self, key: &Digest) -> Outcome<Option<(Vec<String>, Vec<u8>)>> {
        if !self.has_answer(key) {
            return Ok(None);
        }
        let path = self.path_of(key, ANSWER);
        document::read(&path).map(Some).map_err(|damage| {
            self.contents().answers.remove(key);
            damage_in(&path, damage)
        })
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

    /// Whether the question has a checkpoint with any work in it.
    pub fn has_stage(&self, key: &Digest) -> bool {
        self.contents().checkpoints.get(key).is_some_and(|checkpoint| checkpoint.stage.is_some())
    }

    /// Whether anything is kept under this key.
    pub fn has(&self, key: &Digest) -> bool {
        self.has_answer(key) || self.has_checkpoint(key) || self.contents().trials.contains(key)
    }

    /// The file and the origin of each checkpoint with work in it, of those for a question of this name.
    pub fn checkpoints_of(&self, question: &str) -> Vec<(PathBuf, String)> {
        let contents = self.contents();
        let alike = contents.checkpoints.iter().filter(|(_, kept)| kept.question == question && kept.stage.is_some());
        let mut found: Vec<_> = alike.map(|(key, kept)| (self.path_of(key, CHECKPOINT), kept.origin.clone())).collect();
        found.cold_sort();
        found
    }

    pub fn read_checkpoint<Stage: DeserializeOwned>(&self, key: &Digest) -> Outcome<(Checkpoint<Stage>, Vec<u8>)> {
        let path = self.path_of(key, CHECKPOINT);
        document::read(&path).map_err(|damage| damage_in(&path, damage).help("delete it to begin that question again"))
    }

    fn write_checkpoint(&self, key: &Digest, checkpoint: &Checkpoint<impl Serialize>, tail: &[u8]) -> Outcome<()> {
        // From the renaming on, which an error may follow, either checkpoint's files may be the ones that are needed.
        if let Some(earlier) = self.contents().checkpoints.get_mut(key) {
            earlier.files.extend_from_slice(&checkpoint.files);
        }
        self.write(&self.path_of(key, CHECKPOINT), checkpoint, tail, Care::Synced)?;
        self.contents().checkpoints.insert(key.clone(), checkpoint.outline());
        Ok(())
    }

    /// Replaces a question's checkpoint at one stroke. Its files must have been synced.
    pub fn commit(&self, key: &Digest, checkpoint: &Checkpoint<impl Serialize>, tail: &[u8]) -> Outcome<()> {
        // The names of those files must be safe before a document that needs them.
        sync_folder(self.path()).map_err(|error| self.trouble(&error))?;
        self.write_checkpoint(key, checkpoint, tail)?;
        self.clear_leftovers()
    }

    /// The longest that a question has been tried in memory, in a run that was then stopped.
    pub fn trial(&self, key: &Digest) -> Option<Duration> {
        let read = || document::read(&self.path_of(key, TRIAL)).ok();
        let (seconds, _) = self.contents().trials.contains(key).then(read)??;
        Duration::try_from_secs_f64(seconds).ok()
    }

    pub fn note_trial(&self, key: &Digest, time: Duration) -> Outcome<()> {
        self.write(&self.path_of(key, TRIAL), &time.as_secs_f64(), &[], Care::Synced)?;
        self.contents().trials.insert(key.clone());
        Ok(())
    }

    pub fn forget_trial(&self, key: &Digest) -> Outcome<()> {
        if self.contents().trials.remove(key) { self.remove(key, TRIAL) } else { Ok(()) }
    }

    /// Deletes a question's checkpoint, with its blocks.
    pub fn discard(&self, key: &Digest) -> Outcome<()> {
        self.forget_trial(key)?;
        if !self.has_checkpoint(key) {
            return Ok(());
        }
        self.remove(key, CHECKPOINT)?;
        self.contents().checkpoints.remove(key);
        self.clear_leftovers()
    }

    /// Moves what format 1 has kept to its key of today, which has nothing yet.
    pub fn rekey(&self, old: &Digest, new: &Digest, origin: &str) -> Outcome<()> {
        if self.has_checkpoint(old) {
            let (checkpoint, tail) = self.read_checkpoint::<serde_json::Value>(old)?;
            self.write_checkpoint(new, &Checkpoint { origin: origin.to_owned(), ..checkpoint }, &tail)?;
            self.remove(old, CHECKPOINT)?;
            self.contents().checkpoints.remove(old);
        }
        if let Some((warnings, bytes)) = self.recall(old).ok().flatten() {
            self.remember(new, &warnings, &bytes, true)?;
            self.remove(old, ANSWER)?;
            self.contents().answers.remove(old);
        }
        Ok(())
    }

    fn remove(&self, key: &Digest, ending: &str) -> Outcome<()> {
        self.check_lock()?;
        let removed = std::fs::remove_file(self.path_of(key, ending)).and_then(|()| sync_folder(self.path()));
        removed.map_err(|error| self.trouble(&error))
    }
}
