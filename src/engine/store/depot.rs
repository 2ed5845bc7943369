//! What a question in layers has to work with: memory, perhaps a folder, and perhaps other processes.

use super::block::{Header, Span};
use super::layer::{Block, Held, Place};
use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::base::sizes::saturating_usize;
use crate::base::system::Instant;
use crate::base::tuning::Tuning;
use crate::contract::Glossary;
use crate::crew::Crew;
use crate::disk::{Digest, Folder, Shelf};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Memory is shared out in this many parts. An opened span, with its buckets and its index, takes about three; a round
/// of new records, with their bytes, two; blocks that wait in memory, one; and the threads' own buffers, one.
const SHARES: usize = 8;
const LEAST_SHARE_WORDS: usize = 1 << 15;
/// When a step proves too large for memory the shares are halved, until they are too small to be the cause.
const NEGLIGIBLE_WORDS: usize = 1 << 13;
/// About what a thread's stretch of work holds besides its records: a block that it reads, and a batch's edges.
const STRETCH_WORDS: usize = 1 << 16;
/// Spans no larger than this are merged faster, so a layer is cut that finely unless it takes too many cuts.
const QUICK_WORDS: usize = 1 << 20;
const MANY_CUTS: usize = 256;
const MOST_CUTS: usize = 1 << 16;
/// A round is at least this long for each thread, and has about this much for each block.
const ROUND_WORDS: usize = 1 << 18;
const GOOD_BLOCK_WORDS: usize = 1 << 14;

const USUAL_INTERVAL: Duration = Duration::from_secs(600);
/// Unless an interval was asked for, checkpoints take at most one part in this many of the time.
const WORK_FOR_A_SAVE: u32 = 20;

/// The question, as its checkpoint knows it.
#[derive(Default)]
pub struct CheckpointId {
    pub key: Digest,
    pub question: String,
    pub origin: String,
    /// Where each field lies in a key.
    pub fields: String,
    /// After the first step that ends later than this time, the work is saved, and stops with this error.
    pub turn_ends: Option<(Instant, Fault)>,
}

/// What has come of saving the work at a stop.
#[derive(Default)]
pub enum Saving {
    #[default]
    NotTried,
    Done,
    Failed(String),
}

pub struct Depot<'a> {
    pub crew: &'a Crew,
    pub folder: Option<&'a Arc<Folder>>,
    pub glossary: &'a dyn Glossary,
    pub checkpoint_id: CheckpointId,
    pub saving: Cell<Saving>,
    /// The steps that have been begun, less those that were given up to be tried again.
    pub steps_begun: Cell<u64>,
    share_words: Cell<usize>,
    most_table_words: usize,
    block_words: usize,
    held_bytes: Arc<AtomicUsize>,
    next_save: Cell<Option<Instant>>,
}

impl<'a> Depot<'a> {
    /// `room` is the bytes of memory that are free.
    pub fn new(
        crew: &'a Crew,
        folder: Option<&'a Arc<Folder>>,
        glossary: &'a dyn Glossary,
        checkpoint_id: CheckpointId,
        room: u64,
        tuning: &Tuning,
    ) -> Depot<'a> {
        let share_words = saturating_usize(room / 8) / SHARES;
        let depot = Depot {
            crew,
            folder,
            glossary,
            checkpoint_id,
            saving: Cell::default(),
            steps_begun: Cell::new(0),
            share_words: Cell::new(share_words.max(LEAST_SHARE_WORDS)),
            most_table_words: tuning.opened_words,
            block_words: tuning.block_words,
            held_bytes: Arc::default(),
            next_save: Cell::new(None),
        };
        depot.plan_next_save(Duration::ZERO);
        depot
    }

    /// The time for which a question may run without a checkpoint.
    pub fn interval(folder: &Folder) -> Duration {
        folder.between_checkpoints.unwrap_or(USUAL_INTERVAL)
    }

    /// `cost` is the time that the latest took.
    pub fn plan_next_save(&self, cost: Duration) {
        let wait =
            |folder: &Arc<Folder>| folder.between_checkpoints.unwrap_or(USUAL_INTERVAL.max(cost * WORK_FOR_A_SAVE));
        self.next_save.set(self.folder.and_then(|folder| Instant::now().checked_add(wait(folder))));
    }

    pub fn is_save_due(&self) -> bool {
        self.next_save.get().is_some_and(|time| Instant::now() >= time)
    }

    /// Whether this run has finished a step.
    pub fn has_advanced(&self) -> bool {
        self.steps_begun.get() > 1
    }

    pub fn check_turn(&self) -> Outcome<()> {
        match &self.checkpoint_id.turn_ends {
            Some((time, ending)) if self.has_advanced() && Instant::now() >= *time => Err(ending.clone()),
            _ => Ok(()),
        }
    }

    pub fn may_shrink(&self) -> bool {
        self.folder.is_some() && self.share_words.get() > NEGLIGIBLE_WORDS
    }

    pub fn shrink(&self) {
        self.steps_begun.update(|steps| steps.saturating_sub(1));
        self.share_words.update(|words| words.div_ceil(2));
    }

    /// The most words of one table.
    pub fn table_words(&self) -> usize {
        self.share_words.get().min(self.most_table_words)
    }

    /// Into how many stretches work may be cut, if each holds this many words more than usual. They have one share, so
    /// that more threads need no more memory. With no disk nothing could be done about that anyway.
    pub fn most_stretches(&self, words: usize) -> usize {
        if self.folder.is_some() { (self.share_words.get() / (STRETCH_WORDS + words)).max(1) } else { usize::MAX }
    }

    /// The addresses that this process owns.
    pub fn own_span(&self) -> Span {
        Span::of_bucket(self.crew.rank(), self.crew.count())
    }

    /// In how many parts to open this many words.
    pub fn parts_for(&self, words: usize) -> usize {
        let part = self.table_words().min(QUICK_WORDS.max(words / MANY_CUTS));
        words.div_ceil(part).min(MOST_CUTS).next_power_of_two()
    }

    /// Into how many spans to sort a layer that comes in no order. Each round gives each span a block, so too many
    /// would make the blocks tiny, or their list too long for memory. Then they are sorted again as they are opened.
    pub fn cuts_for(&self, words: usize) -> usize {
        let rounds = words.div_ceil(self.table_words()).max(1);
        let most_blocks = self.table_words() * size_of::<u64>() / 2 / size_of::<Block>();
        let most = (self.table_words() / self.block_words).min(most_blocks / rounds) / self.crew.count();
        self.parts_for(words.saturating_add(words / 4)).min(1 << most.max(2).ilog2())
    }

    /// The same for one that comes a part at a time. Fine cuts let it be read beside any other layer.
    pub fn fine_cuts_for(&self, words: usize) -> usize {
        self.parts_for(words).max((words / (8 * self.block_words)).min(MOST_CUTS).next_power_of_two())
    }

    /// How many words to make before they are put away in this many buckets.
    pub fn round_words(&self, buckets: usize, threads: usize) -> usize {
        (buckets * GOOD_BLOCK_WORDS).max(threads * ROUND_WORDS).min(self.table_words())
    }

    /// Whether this many more bytes of blocks may stay in memory.
    pub fn may_hold(&self, bytes: usize) -> bool {
        self.folder.is_none() || (self.held_bytes.load(Relaxed) + bytes) / 8 <= self.table_words()
    }

    pub fn new_shelf(&self) -> Outcome<Arc<Shelf>> {
        Shelf::new(self.folder.ok_or_else(|| internal("blocks go to a file with no folder"))?, self.crew.count())
    }

    pub fn in_memory(&self, bytes: Vec<u8>) -> Outcome<Block> {
        let header = header_of(&bytes)?;
        Ok(Block { header, share: header.span, place: Place::Memory(Held::new(bytes, &self.held_bytes)) })
    }

    pub fn on_shelf(&self, shelf: &Arc<Shelf>, encoded: &[&[u8]]) -> Outcome<Vec<Block>> {
        let mut offset = if encoded.is_empty() { 0 } else { shelf.append(encoded)? };
        let mut blocks = Vec::new();
        for bytes in encoded {
            let header = header_of(bytes)?;
            blocks.push(Block { header, share: header.span, place: Place::File(shelf.clone(), offset) });
            offset += bytes.len() as u64;
        }
        Ok(blocks)
    }
}

fn header_of(bytes: &[u8]) -> Outcome<Header> {
    Header::read(bytes).ok_or_else(|| internal("a new block has no header"))
}
