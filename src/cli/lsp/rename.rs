//! Finds every mention of a name, in the files that are open or lie beside its definition, and renames it if that
//! changes no meaning.

use super::Reply;
use super::documents::Documents;
use super::features::reference_at;
use super::params::{Named, References, Rename};
use lsp_types as lsp;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use trellis::unstable::{Draft, Place, Reference};

/// The mentions of one thing, by the identities of their files and their first bytes.
type Mentions = BTreeMap<(PathBuf, usize), Place>;

/// Each file that sees a definition, with the mentions that it sees.
type Sightings = Vec<(PathBuf, Mentions)>;

fn key(place: &Place) -> (PathBuf, usize) {
    (Draft::identity(&place.path), place.bytes.start)
}

/// The files that might see a definition.
fn neighbours(documents: &Documents, definition: &Place) -> BTreeSet<PathBuf> {
    let home = &definition.path;
    let beside = home.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let is_problem =
        |path: &PathBuf| path.extension().is_some_and(|extension| extension == "problem") && path.is_file();
    let open = documents.open().keys().cloned();
    beside
        .map(|entry| entry.path())
        .filter(is_problem)
        .chain(open)
        .chain((!definition.is_bundled).then(|| home.clone()))
        .collect()
}

/// Those that a draft sees of what is defined at this file and byte.
fn mentions_in(draft: &Draft, definition: &(PathBuf, usize)) -> Mentions {
    let is_of_it = |reference: &Reference| {
        reference
            .definition
            .as_ref()
            .is_some_and(|own| own.bytes.start == definition.1 && !own.bytes.is_empty() && key(own) == *definition)
    };
    // A file that can't be read has none.
    let all = draft.references().into_iter().flatten().filter(is_of_it);
    all.map(|reference| (key(&reference.place), reference.place)).collect()
}

/// The definition of the name at a position, and where that is seen.
fn search(documents: &Documents, named: &Named, position: lsp::Position) -> Reply<Option<(Place, Sightings)>> {
    let (_, draft, byte) = documents.at(named, position)?;
    let definition = reference_at(&draft, byte)?.and_then(|reference| reference.definition);
    let Some(definition) = definition.filter(|place| !place.bytes.is_empty()) else { return Ok(None) };
    let mut found = Sightings::new();
    for path in neighbours(documents, &definition) {
        let mentions = mentions_in(&documents.draft(&path), &key(&definition));
        if !mentions.is_empty() {
            found.push((path, mentions));
        }
    }
    Ok(Some((definition, found)))
}

fn all_of(found: &[(PathBuf, Mentions)]) -> Mentions {
    found.iter().flat_map(|(_, mentions)| mentions.clone()).collect()
}

pub fn references(documents: &Documents, params: References) -> Reply<Option<Vec<Value>>> {
    let Some((definition, found)) = search(documents, &params.text_document, params.position)? else { return Ok(None) };
    let mut all = all_of(&found);
    if !params.context.include_declaration {
        all.remove(&key(&definition));
    }
    Ok(Some(all.values().filter_map(|place| documents.location(place)).collect()))
}

fn first_mistake(draft: &Draft) -> Reply<Option<String>> {
    let mistakes = draft.mistakes().map_err(|error| error.to_string())?;
    Ok(mistakes.into_iter().next().and_then(|mistake| mistake.message.lines().next().map(str::to_owned)))
}

fn file_name(path: &Path) -> impl std::fmt::Display {
    Path::new(path.file_name().unwrap_or(path.as_os_str())).display()
}

pub fn rename(documents: &Documents, params: Rename) -> Reply<Value> {
    let name = &params.new_name;
    let (definition, found) =
        search(documents, &params.text_document, params.position)?.ok_or("there is nothing here to rename")?;
    if definition.is_bundled {
        return Err("this is defined in a bundled problem".into());
    }
    if name.is_empty()
        || name == "_"
        || name.contains(|c: char| c.is_whitespace() || (c.is_ascii_punctuation() && c != '_'))
    {
        return Err(format!("`{name}` is not a name"));
    }
    let all = all_of(&found);
    let mut texts = BTreeMap::new();
    for ((path, _), place) in found.iter().flat_map(|(_, mentions)| mentions) {
        if *texts.entry(path).or_insert(&place.text) != &place.text {
            return Err(format!("{} is open twice, with different texts", file_name(path)));
        }
    }
    // Going from the end of each file leaves the earlier places where they were.
    let mut renamed: BTreeMap<PathBuf, String> = BTreeMap::new();
    for ((path, _), place) in all.iter().rev() {
        renamed.entry(path.clone()).or_insert_with(|| place.text.to_string()).replace_range(place.bytes.clone(), name);
    }
    let (home, start) = key(&definition);
    let earlier = all.range((home.clone(), 0)..(home.clone(), start)).count();
    let moved = (home, start + earlier * name.len() - earlier * definition.bytes.len());
    for (path, before) in &found {
        let mut draft = documents.draft(path);
        if let Some(mistake) = first_mistake(&draft)? {
            return Err(format!("{} must have no errors first: {mistake}", file_name(path)));
        }
        let spellings = before
            .iter()
            .filter_map(|((file, _), place)| Some((place.path.clone(), renamed.get(file)?.as_str().into())));
        draft.texts.extend(spellings);
        if let Some(mistake) = first_mistake(&draft)? {
            return Err(format!("that would make an error in {}: {mistake}", file_name(path)));
        }
        if mentions_in(&draft, &moved).len() != before.len() {
            return Err(format!("`{name}` already means something else in {}", file_name(path)));
        }
    }
    let mut changes = BTreeMap::new();
    for path in renamed.keys() {
        let places: Vec<&Place> = all.iter().filter(|((own, _), _)| own == path).map(|(_, place)| place).collect();
        let lines = documents.lines(places[0].text.clone());
        let edits = places.iter().map(|place| lsp::TextEdit::new(lines.range(&place.bytes), name.clone()));
        let uri = documents.uri(&places[0].path).ok_or_else(|| format!("{} has no address", path.display()))?;
        changes.insert(uri, edits.collect::<Vec<_>>());
    }
    Ok(json!({"changes": changes}))
}
