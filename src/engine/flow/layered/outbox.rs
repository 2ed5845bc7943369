//! A layer that is being made. Records are sorted by address a round at a time, and each round's buckets become
//! blocks, which go to the processes that own them and from there to memory or to a file.
//!
//! A process exchanges a round whenever it has one, and so waits for the others to have theirs. Once it has no more,
//! it goes on exchanging empty ones until nobody has.

use super::super::Engine;
use super::super::drive::Stretch;
use super::super::scatter::{Route, Scatter};
use super::super::spread::Workspace;
use super::open::Part;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Keys, Task};
use crate::disk::Shelf;
use crate::engine::store::Depot;
use crate::engine::store::algebra::Weights;
use crate::engine::store::block::{self, Header, Span};
use crate::engine::store::layer::{Block, Body, Layer};
use crate::engine::store::table::{Sorting, Table};
use std::sync::Arc;

/// Small blocks are shared between threads better, and read within the cache.
const MOST_BLOCK_WORDS: usize = 1 << 16;
/// Until it is known how many records each source makes, a round has at most this many times the sources so far.
const ROUND_GROWTH: usize = 16;
/// Edges for each source, from which it is worth trying to combine them.
const COMBINED_FAN_OUT: usize = 3;

/// Sorts the records that some sources make.
pub(super) type Filler<'f> = &'f mut dyn FnMut(&[Keys], &mut Workspace, Route) -> Attempt<()>;

pub struct Outbox<'e> {
    engine: &'e Engine<'e>,
    depot: &'e Depot<'e>,
    width: usize,
    limbs: usize,
    /// Whether this process owns every record already.
    is_local: bool,
    /// The spans for each process.
    cuts: usize,
    workspace: Workspace,
    may_combine: bool,
    /// Sources taken so far, and the words that they have made.
    sources: usize,
    words: usize,
    blocks: Vec<Block>,
    shelf: Option<Arc<Shelf>>,
    /// Whether no block may stay in memory.
    is_for_keeping: bool,
    folding: Option<Folding>,
    /// Whether every weight has fitted. If not, the rest of the work is skipped.
    pub is_sound: bool,
}

/// Merges the blocks into one table, if there is no disk for them or they turn out to be few.
struct Folding {
    weights: Weights,
    table: Table,
    expected: usize,
    stretches: Vec<Stretch<Scatter>>,
}

/// Records of one bucket, on their way to being a block.
struct Encoding<'a> {
    bucket: usize,
    pieces: Vec<&'a [u64]>,
    bytes: Vec<u8>,
}

impl<'e> Outbox<'e> {
    /// Every process must make one, and finish it, with no other exchange in between.
    pub fn shared(engine: &'e Engine<'e>, width: usize, limbs: usize) -> Outbox<'e> {
        Outbox {
            engine,
            depot: engine.depot(),
            width,
            limbs,
            is_local: false,
            cuts: 1,
            workspace: Workspace::default(),
            may_combine: engine.space.loose_bits != 0,
            sources: 0,
            words: 0,
            blocks: Vec::new(),
            shelf: None,
            is_for_keeping: false,
            folding: None,
            is_sound: true,
        }
    }

    /// For records that this process owns, and that come a part at a time.
    pub(super) fn local(engine: &'e Engine<'e>, width: usize, limbs: usize) -> Outbox<'e> {
        Outbox { is_local: true, ..Outbox::shared(engine, width, limbs) }
    }

    pub(super) fn onto(self, shelf: &Arc<Shelf>) -> Outbox<'e> {
        Outbox { shelf: Some(shelf.clone()), is_for_keeping: true, ..self }
    }

    /// Lets the layer become a table, of about `expected` states.
    pub(super) fn folding(self, weights: Weights, expected: usize) -> Outbox<'e> {
        Outbox { folding: Some(Folding { weights, table: Table::default(), expected, stretches: Vec::new() }), ..self }
    }

    fn stride(&self) -> usize {
        self.width + self.limbs
    }

    fn route(&self) -> Route {
        let buckets = self.cuts * self.depot.crew.count();
        Route { width: self.width, loose_bits: self.engine.space.loose_bits, sorting: Sorting::Addresses, buckets }
    }

    fn folds_as_it_goes(&self) -> bool {
        self.folding.is_some() && self.depot.folder.is_none()
    }

    /// Says how many words this process is likely to make in all.
    pub(super) fn expect(&mut self, words: usize) {
        self.cuts = match self.is_local {
            true => self.depot.fine_cuts_for(words),
            false if self.folds_as_it_goes() => 1,
            false => self.depot.cuts_for(words),
        };
    }

    pub(super) fn round_words(&self) -> usize {
        self.depot.round_words(if self.is_local { 1 } else { self.route().buckets }, self.engine.workers.threads())
    }

    /// Sends off the records that `fill` sorts. With those, this fraction of the work is done.
    pub(super) fn round(
        &mut self,
        progress: f64,
        fill: impl FnOnce(&mut Workspace, Route) -> Attempt<()>,
    ) -> Attempt<()> {
        let route = self.route();
        fill(&mut self.workspace, route)?;
        self.flush(true)?;
        self.expect((self.words as f64 / progress.max(f64::MIN_POSITIVE)) as usize);
        Ok(())
    }

    /// Takes the sources in rounds of a fair size.
    pub(super) fn pour(&mut self, sources: &[Keys], part: Part, fill: Filler) -> Attempt<()> {
        let all: usize = sources.iter().map(|keys| keys.len()).sum();
        let mut rest: Vec<Keys> = sources.iter().rev().filter(|keys| !keys.words.is_empty()).copied().collect();
        let mut done = 0;
        while done < all && self.is_sound {
            let fitting = (self.round_words() as f64 * self.sources as f64 / self.words.max(1) as f64) as usize;
            let count = fitting.min(ROUND_GROWTH * self.sources).max(self.engine.tuning.batch).min(all - done);
            let round = take_from_end(&mut rest, count);
            done += count;
            self.sources += count;
            self.round(part.progress(done as f64 / all as f64), |workspace, route| fill(&round, workspace, route))?;
        }
        Ok(())
    }

    /// Adds records as they are.
    pub fn add(&mut self, records: &[Keys], part: Part) -> Attempt<()> {
        let workers = self.engine.workers;
        self.pour(records, part, &mut |round, workspace, route| {
            let count = round.iter().map(|keys| keys.len()).sum();
            let shares = round.chunks(round.len().div_ceil(workers.stretches(count)));
            if workspace.stretches.len() < shares.len() {
                workspace.stretches.resize_with(shares.len(), Stretch::default);
            }
            let mut jobs: Vec<_> = workspace.stretches.iter_mut().zip(shares).collect();
            workers
                .each(count, &mut jobs, |_, (own, share)| share.iter().for_each(|&keys| own.output.sort(keys, route)));
            Ok(())
        })
    }

    /// Adds the successors of `sources`, whose weights are as long as this layer's.
    pub(super) fn push(&mut self, task: Task, sources: &[Keys], weights: Weights, part: Part) -> Attempt<()> {
        let (engine, limbs) = (self.engine, self.limbs);
        self.pour(sources, part, &mut |round, workspace, route| {
            engine.scatter_by(task, round, route, (weights, limbs), workspace)
        })
    }

    /// The buckets as blocks, each with the process that owns it.
    fn encode(&self) -> Vec<(usize, Vec<u8>)> {
        let (width, limbs, stride, buckets) = (self.width, self.limbs, self.stride(), self.route().buckets);
        let most = (MOST_BLOCK_WORDS / stride).max(1) * stride;
        let mut jobs: Vec<Encoding> = Vec::new();
        let mut all_words = 0;
        for bucket in 0..buckets {
            let mut words = 0;
            let filled = self.workspace.stretches.iter().filter_map(|stretch| stretch.output.buckets.get(bucket));
            for piece in filled.flat_map(|records| records.chunks(most)) {
                all_words += piece.len();
                words += piece.len();
                match jobs.last_mut() {
                    Some(job) if job.bucket == bucket && words <= most => job.pieces.push(piece),
                    _ => {
                        jobs.push(Encoding { bucket, pieces: vec![piece], bytes: Vec::new() });
                        words = piece.len();
                    }
                }
            }
        }
        self.engine.workers.each(all_words / stride, &mut jobs, |_, Encoding { bucket, pieces, bytes }| {
            *bytes = block::encode(pieces, width, limbs, Span::of_bucket(*bucket, buckets));
        });
        jobs.into_iter().map(|job| (job.bucket / self.cuts, job.bytes)).collect()
    }

    /// Empties the buckets, and learns from what was in them.
    fn take_stock(&mut self) {
        let (mut words, mut edges) = (0, 0);
        for Stretch { output: scatter, .. } in &mut self.workspace.stretches {
            words += scatter.buckets.iter().map(Vec::len).sum::<usize>();
            edges += std::mem::take(&mut scatter.edges);
            self.is_sound &= !std::mem::take(&mut scatter.clipped);
            scatter.empty_buckets();
        }
        self.words += words;
        self.workspace.edges += edges;
        // Combining needs whole shards to show its worth, and the first rounds have less.
        let is_judged = self.workspace.combining && self.sources > self.engine.tuning.combined_batch;
        self.may_combine &= !(is_judged && 2 * words / self.stride() > edges);
        self.workspace.combining = self.may_combine && self.workspace.edges >= COMBINED_FAN_OUT * self.sources.max(1);
    }

    /// Tells whether any process has more rounds to come.
    fn flush(&mut self, has_more: bool) -> Attempt<bool> {
        let encoded = self.encode();
        self.take_stock();
        let (own, goes_on) = match self.is_local || self.depot.crew.count() == 1 {
            true => (encoded.into_iter().map(|(_, bytes)| bytes).collect(), has_more),
            false => self.trade(encoded, has_more)?,
        };
        self.put_away(own)?;
        if self.folds_as_it_goes() && self.is_fold_due() {
            self.fold()?;
        }
        Ok(goes_on)
    }

    /// Each message has whether more will come, the glossary's news after its length, and then the blocks.
    fn trade(&self, encoded: Vec<(usize, Vec<u8>)>, has_more: bool) -> Outcome<(Vec<Vec<u8>>, bool)> {
        let Depot { crew, glossary, .. } = self.depot;
        let news = glossary.news()?;
        let mut outgoing =
            vec![[&[has_more.into()][..], &(news.len() as u64).to_le_bytes(), &news].concat(); crew.count()];
        let mut own = Vec::new();
        for (owner, bytes) in encoded {
            if owner == crew.rank() {
                own.push(bytes);
            } else {
                self.engine.usage.note(Technique::Sent);
                outgoing[owner].extend_from_slice(&bytes);
            }
        }
        let mut goes_on = has_more;
        for (_, message) in crew.exchange(outgoing)?.iter().enumerate().filter(|&(rank, _)| rank != crew.rank()) {
            let (has_more, news) =
                unpack(message, &mut own).ok_or_else(|| internal("the processes are out of step"))?;
            glossary.learn(news)?;
            goes_on |= has_more;
        }
        glossary.caught_up();
        Ok((own, goes_on))
    }

    fn put_away(&mut self, encoded: Vec<Vec<u8>>) -> Outcome<()> {
        if encoded.is_empty() || (!self.is_for_keeping && self.depot.may_hold(encoded.iter().map(Vec::len).sum())) {
            return encoded
                .into_iter()
                .try_for_each(|bytes| self.depot.in_memory(bytes).map(|block| self.blocks.push(block)));
        }
        self.engine.usage.add(Technique::Spilled, (!self.is_for_keeping).into());
        let shelf = self.shelf.take().map_or_else(|| self.depot.new_shelf(), Ok)?;
        let pieces: Vec<&[u8]> = encoded.iter().map(Vec::as_slice).collect();
        self.blocks.extend(self.depot.on_shelf(self.shelf.insert(shelf), &pieces)?);
        Ok(())
    }

    fn waiting_records(&self) -> usize {
        self.blocks.iter().map(|block| block.header.records as usize).sum()
    }

    /// A fold indexes the whole table again, which only many new records repay.
    fn is_fold_due(&self) -> bool {
        let repaying =
            self.folding.as_ref().map_or(0, |folding| folding.expected.max(folding.table.words() / self.stride()));
        self.waiting_records() >= repaying.max(self.round_words() / self.stride())
    }

    fn fold(&mut self) -> Attempt<()> {
        let records = self.waiting_records();
        let Some(Folding { weights, table, expected, stretches }) = &mut self.folding else { return Ok(()) };
        if table.shards.is_empty() {
            table.reset(self.width, self.limbs, records.max(*expected), &self.engine.tuning);
            table.loose_bits = self.engine.space.loose_bits;
        }
        self.engine.usage.add(Technique::Folded, (self.depot.folder.is_none() && records > 0).into());
        let blocks = std::mem::take(&mut self.blocks);
        self.is_sound = self.is_sound && self.engine.absorb(table, &blocks, Span::ALL, *weights, stretches)?;
        Ok(())
    }

    /// For a local one. Its total is this process's alone.
    pub(super) fn into_merged(self) -> Layer {
        let total = self.waiting_records() as u64;
        Layer { width: self.width, limbs: self.limbs, total, is_merged: true, body: Body::Cut(self.blocks) }
    }

    /// For a shared one. Gives `None` if a weight has overflowed in any process. It ends with an exchange.
    pub(super) fn try_finish(mut self) -> Attempt<Option<Layer>> {
        while self.flush(false)? {}
        self.workspace = Workspace::default();
        if self.folds_as_it_goes() || self.waiting_records() * self.stride() <= self.depot.table_words() {
            self.fold()?;
        }
        let table = self.folding.map(|folding| folding.table).filter(|table| !table.shards.is_empty());
        let is_merged = table.is_some();
        let body = table.map_or(Body::Cut(self.blocks), Body::Whole);
        let mut layer = Layer { width: self.width, limbs: self.limbs, total: 0, is_merged, body };
        let all = self.depot.crew.share((self.is_sound, is_merged, layer.records() as u64))?;
        layer.total = all.iter().map(|(.., records)| records).sum();
        layer.is_merged = all.iter().all(|&(_, is_merged, _)| is_merged);
        Ok(all.iter().all(|&(is_sound, ..)| is_sound).then_some(layer))
    }

    /// The same where no weight can overflow.
    pub fn finish(self) -> Attempt<Layer> {
        Ok(self.try_finish()?.ok_or_else(|| internal("a weight overflowed that had room enough"))?)
    }
}

/// Takes `count` records from the slices at the end of the list.
fn take_from_end<'k>(rest: &mut Vec<Keys<'k>>, mut count: usize) -> Vec<Keys<'k>> {
    let mut taken = Vec::new();
    while count > 0
        && let Some(keys) = rest.pop()
    {
        let share = keys.len().min(count);
        taken.push(keys.part(0..share));
        rest.extend((share < keys.len()).then(|| keys.part(share..keys.len())));
        count -= share;
    }
    taken
}

/// Adds a message's blocks to `blocks`, and gives whether more will come, and the news.
fn unpack<'m>(mut message: &'m [u8], blocks: &mut Vec<Vec<u8>>) -> Option<(bool, &'m [u8])> {
    let has_more = *message.split_off_first()? != 0;
    let length = u64::from_le_bytes(*message.split_off(..8)?.first_chunk()?);
    let news = message.split_off(..length as usize)?;
    while !message.is_empty() {
        blocks.push(message.split_off(..Header::read(message)?.bytes as usize)?.to_vec());
    }
    Some((has_more, news))
}
