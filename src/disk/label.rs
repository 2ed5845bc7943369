//! The label that gives a folder its random id, and brings a folder of format 1 up to date.

use super::document::{self, Care, DRAFT, Damage, Digest, hexadecimal};
use super::durable::sync_folder;
use super::trouble::{damage_in, trouble_in};
use crate::base::diagnostic::{Outcome, bad_input};
use crate::base::sorting::ColdSort;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

const LABEL: &str = "trellis.folder";
const RANDOM_BYTES: usize = 12;

/// The problem that a folder of format 1 belonged to. Its keys left the problem out, so they hold only for this one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Legacy {
    /// The digest of all its tokens.
    pub source: Digest,
    /// The place of each of its models and values, by the fingerprint of the text that it depends on.
    pub places: BTreeMap<Digest, usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Label {
    pub id: String,
    pub legacy: Option<Legacy>,
    /// Only a label of format 1 has it.
    #[serde(skip_serializing)]
    identity: Option<Identity>,
}

#[derive(Deserialize)]
struct Identity {
    source: Digest,
}

pub(super) fn random_name() -> io::Result<String> {
    let mut bytes = [0; RANDOM_BYTES];
    crate::base::system::fill_at_random(&mut bytes)?;
    Ok(hexadecimal(&bytes))
}

/// The ids that the folder's sound documents begin with, in order.
fn ids_in_use(folder: &Path) -> Outcome<impl Iterator<Item = String>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = entries.map_err(|error| trouble_in(folder, &error))?;
    paths.cold_sort();
    Ok(paths.into_iter().filter_map(|path| {
        let (id, _) = path.file_name()?.to_str()?.split_once('-')?;
        let is_document = [document::ANSWER, document::CHECKPOINT].contains(&path.extension()?.to_str()?);
        (id.len() == 2 * RANDOM_BYTES && is_document && document::read::<IgnoredAny>(&path).is_ok()).then(|| id.into())
    }))
}

impl Label {
    /// `legacy` describes the problem in hand, and is called if the folder is of format 1 and holds any work.
    pub fn of(folder: &Path, legacy: impl FnOnce() -> Outcome<Legacy>) -> Outcome<Label> {
        let label = match document::read::<Label>(&folder.join(LABEL)) {
            Ok((label @ Label { identity: None, .. }, _)) => return Ok(label),
            Ok((Label { id, identity: Some(identity), .. }, _)) => {
                let legacy = ids_in_use(folder)?.any(|used| used == id).then(legacy).transpose()?;
                if legacy.as_ref().is_some_and(|legacy| legacy.source != identity.source) {
                    let message = "holds a run of another problem file, or of this one before a change";
                    return Err(bad_input(format!("{} {message}", folder.display()))
                        .note("the release that wrote it kept no record of what each answer depends on")
                        .help(
                            "run the file once as it was, and from then on edits keep the work; or use another folder",
                        ));
                }
                Label { id, legacy, identity: None }
            }
            // A label that was lost is made again, so that the work is found.
            Err(Damage::Unreadable(error)) if error.kind() == ErrorKind::NotFound => {
                let id = ids_in_use(folder)?.next().map_or_else(random_name, Ok);
                Label { id: id.map_err(|error| trouble_in(folder, &error))?, legacy: None, identity: None }
            }
            Err(damage @ Damage::Damaged) => {
                return Err(damage_in(&folder.join(LABEL), damage).help("delete it, and it is made again"));
            }
            Err(damage) => return Err(damage_in(&folder.join(LABEL), damage)),
        };
        label.write(folder).map_err(|error| trouble_in(folder, &error))?;
        Ok(label)
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        let draft = folder.join(format!("{}-{}.{DRAFT}", self.id, random_name()?));
        document::write(&folder.join(LABEL), &draft, self, &[], Care::Synced)?;
        sync_folder(folder)
    }
}

pub(super) fn has_id(path: &Path, id: &str) -> bool {
    document::read::<Label>(&path.join(LABEL)).is_ok_and(|(label, _)| label.id == id)
}
