//! The folder as one scope uses it: the key of each question and value, and where they come from.

use super::dependencies::Dependencies;
use super::fingerprints::Fingerprints;
use crate::base::diagnostic::Outcome;
use crate::disk::{Digest, Folder, Origin};
use crate::eval::Instance;
use crate::ir::{GlobalId, Id, Model, Role};
use crate::query::Context;
use crate::query::promises::tallies;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

pub struct Archive {
    pub(super) folder: Arc<Folder>,
    pub(super) origin: Arc<Origin>,
    fingerprints: Fingerprints,
    former: Option<Former>,
}

/// What the keys of format 1 are found by.
struct Former {
    text: Fingerprints,
    /// Of the names and bytes of all those that are set.
    parameters: Digest,
    /// Whether no token of the problem has changed since.
    is_unchanged: bool,
}

/// A question or a value, as the folder knows it.
#[derive(Clone)]
pub(super) struct Entry {
    pub folder: Arc<Folder>,
    pub origin: Arc<Origin>,
    pub key: Digest,
    /// For people to read.
    pub subject: String,
}

impl Entry {
    /// Adds it to the folder's index, ahead of the first thing that is kept for it.
    pub fn list(&self) -> Outcome<()> {
        if self.folder.has(&self.key) {
            return Ok(());
        }
        self.folder.list(self.key.as_str(), &self.subject, &self.origin).map_err(|error| self.folder.trouble(&error))
    }

    /// Takes over what format 1 has kept under the key `old`, unless that may rest on a promise which nothing checked.
    fn inherit(
        self,
        context: Context,
        old: Option<Digest>,
        is_sound: impl FnOnce(&Digest) -> Outcome<bool>,
    ) -> Outcome<Entry> {
        let Some(old) = old.filter(|old| self.folder.has(old) && !self.folder.has(&self.key)) else { return Ok(self) };
        if is_sound(&old)? {
            self.list()?;
            self.folder.rekey(&old, &self.key, &self.origin.line)?;
        } else {
            context.runtime.monitor.complain(format!(
                "{} is worked out again, as the release that stored it took a model's promises on trust",
                self.subject
            ));
        }
        Ok(self)
    }
}

/// Whether it has a promise that only a search in memory uses.
fn is_guided(model: &Model) -> bool {
    model.estimate.is_some() || !model.preferences.is_empty()
}

fn makes_promises(model: &Model) -> bool {
    model.fields.iter().any(|field| field.tally) || !model.symmetries.is_empty() || is_guided(model)
}

impl Archive {
    /// `set` has the bytes of each parameter that has been set, by its place. The problem has this many `files`, whose
    /// tokens have the digest `source`.
    pub fn new(
        folder: &Arc<Folder>,
        dependencies: &Rc<Dependencies>,
        context: Context,
        set: &BTreeMap<usize, Vec<u8>>,
        (files, source): (usize, &Digest),
    ) -> Outcome<Archive> {
        let evaluator = context.evaluator;
        let program = &*evaluator.program;
        let mut fingerprints = Fingerprints::of_text(dependencies, program);
        let former = folder.legacy.as_ref().map(|legacy| {
            let name = |place: usize| program.globals[GlobalId::at(place)].name.as_bytes();
            let parameters = Digest::of(set.iter().flat_map(|(&place, bytes)| [name(place), bytes]));
            Former { text: fingerprints.clone(), parameters, is_unchanged: legacy.source == *source }
        });
        let mut given = Vec::new();
        for (id, global) in program.globals.entries().filter(|(_, global)| global.role == Role::Parameter) {
            if let Some(bytes) = set.get(&id.place()) {
                fingerprints.give(program, id, bytes)?;
                given.push(format!("{} = {}", global.name, evaluator.brief(&global.ty, &evaluator.global(id)?)));
            } else if fingerprints.is_literal(program, id)
                && let Some(bytes) = evaluator.global(id)?.to_bytes()
            {
                fingerprints.give(program, id, &bytes)?;
            }
        }
        let origin = Arc::new(folder.origin(&program.sources.all()[..files], &given));
        Ok(Archive { folder: folder.clone(), origin, fingerprints, former })
    }

    fn entry(&self, key: Digest, subject: String) -> Entry {
        Entry { folder: self.folder.clone(), origin: self.origin.clone(), key, subject }
    }

    /// `parcel` has the model's arguments and the job's operands.
    pub(super) fn question(&self, context: Context, instance: &Instance, job: &str, parcel: &[u8]) -> Outcome<Entry> {
        let program = &*context.evaluator.program;
        let model = instance.model;
        let name = &program.models[model].name;
        let key = |texts: &[&str]| Digest::of(texts.iter().map(|text| text.as_bytes()).chain([parcel]));
        let old = match self.former.as_ref().zip(self.folder.legacy.as_ref()) {
            Some((former, legacy)) => (legacy.places.get(&former.text.of_model(program, model)?))
                .map(|place| key(&[former.parameters.as_str(), job, name, &place.to_string()])),
            None => None,
        };
        let fingerprint = self.fingerprints.of_model(program, model)?;
        let is_sound = |old: &Digest| {
            let model = &program.models[model];
            let has_harmless_tops = tallies::unwatched(context.evaluator, instance)?.iter().all(|&is_capped| is_capped);
            Ok(has_harmless_tops && model.symmetries.is_empty() && !(is_guided(model) && self.folder.has_answer(old)))
        };
        self.entry(key(&["question", fingerprint.as_str(), job]), format!("{job} of {name}"))
            .inherit(context, old, is_sound)
    }

    pub(super) fn value(&self, context: Context, id: GlobalId) -> Outcome<Entry> {
        let program = &*context.evaluator.program;
        let global = &program.globals[id];
        let old = self.former.as_ref().zip(self.folder.legacy.as_ref()).and_then(|(former, legacy)| {
            let is_same = (former.is_unchanged && global.role != Role::Hidden)
                || legacy.places.contains_key(&former.text.of_value(program, id));
            is_same.then(|| Digest::of([former.parameters.as_str(), "value", &global.name]))
        });
        self.entry(self.fingerprints.of_value(program, id), format!("`{}`", global.name))
            .inherit(context, old, |_| Ok(!program.models.iter().any(makes_promises)))
    }
}
