//! What a scope has beyond its own memory, and what it tells other processes.

use super::archive::Archive;
use crate::base::diagnostic::{Outcome, bad_input};
use crate::crew::Team;
use crate::disk::{Digest, Folder, Invitation};
use crate::ir::{Id, ModelId};
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct Resources {
    pub(super) archive: Option<Archive>,
    /// Only if it has other processes.
    pub(super) team: Option<Arc<Team>>,
    snapshot: ScopeSnapshot,
    /// A question that another one asks, in a transition, stays in this process's memory.
    pub(super) is_busy: Cell<bool>,
}

/// All that another process needs to build the same scope.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ScopeSnapshot {
    pub path: String,
    /// By their paths.
    pub texts: Vec<(String, String)>,
    pub source: Digest,
    pub expressions: Vec<String>,
    /// The bytes of each that has been set, by its place.
    pub parameters: BTreeMap<usize, Vec<u8>>,
}

/// A question for the other processes to join.
#[derive(Serialize, Deserialize)]
pub struct Order {
    release: String,
    pub snapshot: ScopeSnapshot,
    pub(in crate::query) invitation: Option<Invitation>,
    pub(in crate::query) model: usize,
    pub(in crate::query) job: String,
    pub(in crate::query) parcel: Vec<u8>,
    /// For a model of rules, the bytes of its sweep.
    pub(in crate::query) sweep: Option<Vec<u8>>,
}

impl Resources {
    pub fn new(archive: Option<Archive>, team: Option<Arc<Team>>, snapshot: ScopeSnapshot) -> Resources {
        Resources { archive, team, snapshot, is_busy: Cell::new(false) }
    }

    pub(super) fn folder(&self) -> Option<&Arc<Folder>> {
        self.archive.as_ref().map(|archive| &archive.folder)
    }

    pub(super) fn order(&self, model: ModelId, job: &str, parcel: &[u8], sweep: Option<Vec<u8>>) -> Outcome<Vec<u8>> {
        let order = Order {
            release: RELEASE.to_owned(),
            snapshot: self.snapshot.clone(),
            invitation: self.folder().map(|folder| folder.invitation()),
            model: model.place(),
            job: job.to_owned(),
            parcel: parcel.to_vec(),
            sweep,
        };
        serde_json::to_vec(&order)
            .map_err(|error| bad_input(format!("can't tell the other processes what to do: {error}")))
    }
}

impl Order {
    pub fn read(bytes: &[u8]) -> Outcome<Order> {
        let order = serde_json::from_slice(bytes).ok().filter(|order: &Order| order.release == RELEASE);
        order.ok_or_else(|| bad_input("the processes are not all of the same release of Trellis"))
    }
}
