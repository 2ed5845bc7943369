//! A stage on its way to the folder, and back.

use super::super::Engine;
use super::outbox::Outbox;
use super::scan::Part;
use super::stage::{Stage, StageFacts};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::system::Instant;
use crate::base::usage::Technique;
use crate::contract::Attempt;
use crate::disk::{Checkpoint, Folder, Shelf, ShelfReader};
use crate::engine::store::CheckpointId;
use crate::engine::store::block::{HEADER_BYTES, Header, Span};
use crate::engine::store::invariants::Invariants;
use crate::engine::store::layer::{Block, Body, Layer, Place};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
struct SavedStage {
    meaning: Meaning,
    facts: StageFacts,
    /// How many of the layers after the first are behind. The rest are ahead.
    behind: usize,
    layers: Vec<SavedLayer>,
}

/// What the keys stand for. It is written out, so that a later release can repack them.
#[derive(PartialEq, Serialize, Deserialize)]
struct Meaning {
    fields: String,
    start: Vec<u64>,
    /// The bits of a key's first word that have no say in its address.
    loose_bits: u64,
    uses_symmetry: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedLayer {
    width: usize,
    limbs: usize,
    total: u64,
    is_merged: bool,
    invariants: Option<Arc<Invariants>>,
    extents: Vec<Extent>,
}

/// Blocks that follow each other in a file.
#[derive(Serialize, Deserialize)]
struct Extent {
    file: String,
    offset: u64,
    bytes: u64,
    /// Only the records with these addresses count.
    share: Span,
    /// The sum of the blocks' checksums.
    check: u32,
}

impl SavedStage {
    /// Adds another process's blocks.
    fn join(mut self, other: SavedStage) -> Option<SavedStage> {
        let outline = |stage: &SavedStage| -> Vec<_> {
            stage.layers.iter().map(|layer| (layer.width, layer.limbs, layer.total, stage.behind)).collect()
        };
        if self.facts != other.facts || outline(&self) != outline(&other) {
            return None;
        }
        self.layers.iter_mut().zip(other.layers).for_each(|(layer, more)| layer.extents.extend(more.extents));
        Some(self)
    }
}

/// Makes the blocks' files safe, and lists them. All the blocks are in files.
fn extents_of(blocks: &[Block], own: Span) -> Outcome<Vec<Extent>> {
    let mut extents: Vec<Extent> = Vec::new();
    for Block { header, share, place } in blocks {
        let Place::File(shelf, offset) = place else { return Err(internal("a block was left out of a checkpoint")) };
        shelf.keep()?;
        // One span for all the blocks that are wholly this process's lets them be listed together.
        let share = if *share == header.span { own } else { *share };
        match extents.last_mut() {
            Some(last) if last.file == shelf.name && last.offset + last.bytes == *offset && last.share == share => {
                last.bytes += u64::from(header.bytes);
                last.check = last.check.wrapping_add(header.check);
            }
            _ => extents.push(Extent {
                file: shelf.name.clone(),
                offset: *offset,
                bytes: header.bytes.into(),
                share,
                check: header.check,
            }),
        }
    }
    Ok(extents)
}

/// Reads the headers of an extent's blocks, and adds those that have records in `share`.
fn adopt(extent: &Extent, shelf: &Arc<Shelf>, share: Span, blocks: &mut Vec<Block>) -> Outcome<()> {
    let mut reader = ShelfReader::default();
    let mut offset = extent.offset;
    let mut check = 0u32;
    while offset < extent.offset + extent.bytes {
        let mut bytes = [0; HEADER_BYTES];
        reader.read(shelf, offset, &mut bytes)?;
        let header = Header::read(&bytes).ok_or_else(|| shelf.damaged())?;
        let place = Place::File(shelf.clone(), offset);
        blocks.extend(header.span.overlap(share).map(|share| Block { header, share, place }));
        offset += u64::from(header.bytes);
        check = check.wrapping_add(header.check);
    }
    if offset == extent.offset + extent.bytes && check == extent.check { Ok(()) } else { Err(shelf.damaged()) }
}

impl Engine<'_> {
    fn meaning(&self) -> Meaning {
        Meaning {
            fields: self.depot().checkpoint_id.fields.clone(),
            start: self.space.start.clone(),
            loose_bits: self.space.loose_bits,
            uses_symmetry: self.is_merging(),
        }
    }

    /// A layer's blocks, all in files. Those that were in memory leave it, so that they are written only once.
    fn put_on(&self, shelf: &Arc<Shelf>, layer: &mut Layer) -> Attempt<Vec<Block>> {
        let blocks = match &mut layer.body {
            Body::Cut(blocks) => blocks,
            Body::Whole(table) => {
                let mut outbox = Outbox::local(self, table.width, table.limbs).onto(shelf);
                outbox.add(&table.slices(), Part::ALL)?;
                return Ok(outbox.into_merged().blocks().to_vec());
            }
        };
        self.move_to(shelf, blocks)?;
        Ok(blocks.clone())
    }

    /// Frees the blocks that wait in memory.
    pub(super) fn spill(&self, stage: &mut Stage) -> Outcome<()> {
        let shelf = self.depot().new_shelf()?;
        for layer in stage.layers_mut() {
            if let Body::Cut(blocks) = &mut layer.body {
                self.move_to(&shelf, blocks)?;
            }
        }
        Ok(())
    }

    fn move_to(&self, shelf: &Arc<Shelf>, blocks: &mut [Block]) -> Outcome<()> {
        let held = blocks.iter().filter_map(|block| match &block.place {
            Place::Memory(held) => Some(&held.bytes[..]),
            Place::File(..) => None,
        });
        let written = self.depot().on_shelf(shelf, &held.collect::<Vec<_>>())?;
        let moved = blocks.iter_mut().filter(|block| matches!(block.place, Place::Memory(_)));
        moved.zip(written).for_each(|(block, on_shelf)| *block = on_shelf);
        Ok(())
    }

    /// Every process syncs its files, and then the leader replaces the checkpoint. It heeds no stop.
    pub(super) fn save(&self, folder: &Folder, stage: &mut Stage) -> Attempt<()> {
        let depot = self.depot();
        let started = Instant::now();
        let shelf = depot.new_shelf()?;
        let written: Vec<Vec<Block>> =
            stage.layers_mut().map(|layer| self.put_on(&shelf, layer)).collect::<Attempt<_>>()?;
        let mut layers = Vec::new();
        for (&mut Layer { width, limbs, total, is_merged, ref invariants, .. }, blocks) in
            stage.layers_mut().zip(written)
        {
            let extents = extents_of(&blocks, depot.own_span())?;
            layers.push(SavedLayer { width, limbs, total, is_merged, invariants: invariants.clone(), extents });
        }
        let own =
            SavedStage { meaning: self.meaning(), facts: stage.facts.clone(), behind: stage.behind.len(), layers };
        let mut all = depot.crew.report(own)?.into_iter();
        if let Some(first) = all.next() {
            let stage =
                all.try_fold(first, SavedStage::join).ok_or_else(|| internal("the processes are out of step"))?;
            let extents = stage.layers.iter().flat_map(|layer| &layer.extents);
            let files = extents.map(|extent| extent.file.clone()).collect::<BTreeSet<_>>().into_iter().collect();
            let CheckpointId { question, origin, .. } = &depot.checkpoint_id;
            let checkpoint =
                Checkpoint { question: question.clone(), origin: origin.clone(), files, stage: Some(stage) };
            folder.commit(&depot.checkpoint_id.key, &checkpoint, &depot.glossary.whole()?)?;
        }
        folder.set_bytes_held(depot.crew.share(folder.bytes_held())?[0]);
        depot.plan_next_save(started.elapsed());
        self.usage.note(Technique::Checkpoint);
        Ok(())
    }

    /// This process's share of the checkpoint, if there is one. No block is copied, and none is checked until it is read.
    pub(super) fn restore(&self, folder: &Arc<Folder>) -> Attempt<Option<Stage>> {
        let depot = self.depot();
        let (stage, names) = match depot.crew.is_leader() && folder.has_checkpoint(&depot.checkpoint_id.key) {
            true => folder
                .read_checkpoint::<SavedStage>(&depot.checkpoint_id.key)
                .map(|(saved, names)| (saved.stage, names))?,
            false => (None, Vec::new()),
        };
        let (stage, bytes_held) = depot.crew.share((stage, folder.bytes_held()))?.swap_remove(0);
        folder.set_bytes_held(bytes_held);
        let Some(SavedStage { meaning, facts, behind, layers }) = stage else { return Ok(None) };
        if meaning != self.meaning() {
            return Err(folder.unsuited("its states packed in another way").into());
        }
        depot.glossary.learn(&depot.crew.share_bytes(names)?[0])?;

        let mut shelves = BTreeMap::new();
        let mut restored = Vec::new();
        for SavedLayer { width, limbs, total, is_merged, invariants, extents } in layers {
            let mut blocks = Vec::new();
            for extent in extents {
                self.watch.check()?;
                let Some(share) = extent.share.overlap(depot.own_span()) else { continue };
                let shelf = shelves.entry(extent.file.clone()).or_insert_with(|| Shelf::kept(folder, &extent.file));
                adopt(&extent, shelf, share, &mut blocks)?;
            }
            restored.push(Layer { width, limbs, total, is_merged, invariants, body: Body::Cut(blocks) });
        }
        let mut restored = restored.into_iter();
        let current = restored.next().ok_or_else(|| folder.unsuited("no layer"))?;
        let behind = restored.by_ref().take(behind).collect();
        depot.crew.agree()?;
        depot.plan_next_save(Default::default());
        self.usage.note(Technique::Resumed);
        self.observer.resumed(facts.taken);
        Ok(Some(Stage { facts, current, behind, ahead: restored.collect(), reported: None }))
    }
}
