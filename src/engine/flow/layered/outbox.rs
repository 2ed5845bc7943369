//! A layer that is being made. Records are sorted by address a round at a time, and each round's buckets become
//! blocks, which go to the processes that own them and from there to memory or to a file. With no disk, they go as they
//! are, and are merged as they come.
//!
//! A process exchanges a round whenever it has one, and so waits for the others to have theirs. Once it has no more,
//! it goes on exchanging empty ones until nobody has.

use super::super::Engine;
use super::super::drive::Stretch;
use super::super::scatter::Route;
use super::super::spread::Workspace;
use super::folding::{Arriving, Folding};
use super::post::Post;
use super::scan::Part;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Keys, Task};
use crate::disk::Shelf;
use crate::engine::store::Depot;
use crate::engine::store::algebra::Weights;
use crate::engine::store::block::{self, Header, Span};
use crate::engine::store::invariants::Invariants;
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
    are_cuts_fixed: bool,
    invariants: Option<Arc<Invariants>>,
    workspace: Workspace,
    may_combine: bool,
    /// Sources taken so far, and the words that they have made.
    sources: usize,
    words: usize,
    blocks: Vec<Block>,
    shelf: Option<Arc<Shelf>>,
    /// Whether no block may stay in memory.
    is_for_keeping: bool,
    /// How the layer is merged, if it turns out small enough to be a table.
    weights: Option<Weights>,
    folding: Option<Folding>,
    /// Whether every weight has fitted. If not, the rest of the work is skipped.
    pub is_sound: bool,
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
            are_cuts_fixed: false,
            invariants: None,
            workspace: Workspace::default(),
            may_combine: engine.space.loose_bits != 0,
            sources: 0,
            words: 0,
            blocks: Vec::new(),
            shelf: None,
            is_for_keeping: false,
            weights: None,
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

    pub(super) fn in_cuts(self, cuts: usize) -> Outbox<'e> {
        Outbox { cuts, are_cuts_fixed: true, ..self }
    }

    /// With invariants, records can only be added as they are.
    pub(super) fn addressed_by(self, invariants: Option<Arc<Invariants>>) -> Outbox<'e> {
        Outbox { invariants, ..self }
    }

    /// With weights, the layer becomes a table at the end if it is small.
    pub(super) fn or_as_table(self, weights: Option<Weights>) -> Outbox<'e> {
        Outbox { weights, ..self }
    }

    /// The same for a layer of about `expected` states, which with no disk is a table from the start.
    pub(super) fn folding(self, weights: Weights, expected: usize) -> Outbox<'e> {
        let as_it_goes = || Folding::new(self.engine, weights, self.width, self.limbs, expected);
        let folding = self.depot.folder.is_none().then(as_it_goes);
        Outbox { weights: Some(weights), are_cuts_fixed: folding.is_some(), folding, ..self }
    }

    fn stride(&self) -> usize {
        self.width + self.limbs
    }

    fn route(&self) -> Route {
        let buckets = self.cuts * self.depot.crew.count();
        Route { width: self.width, loose_bits: self.engine.space.loose_bits, sorting: Sorting::Addresses, buckets }
    }

    /// Says how many words this process is likely to make in all.
    pub(super) fn expect(&mut self, words: usize) {
        if !self.are_cuts_fixed {
            self.cuts = if self.is_local { self.depot.fine_cuts_for(words) } else { self.depot.cuts_for(words) };
        }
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
        let invariants = self.invariants.clone();
        self.pour(records, part, &mut |round, workspace, route| {
            let count = round.iter().map(|keys| keys.len()).sum();
            let shares = round.chunks(round.len().div_ceil(workers.stretches(count)));
            if workspace.stretches.len() < shares.len() {
                workspace.stretches.resize_with(shares.len(), Stretch::default);
            }
            let mut jobs: Vec<_> = workspace.stretches.iter_mut().zip(shares).collect();
            workers.each(count, &mut jobs, |_, (own, share)| {
                share.iter().for_each(|&keys| own.output.sort_by(invariants.as_deref(), keys, route))
            });
            Ok(())
        })
    }

    /// Adds the successors of `sources`, whose weights are as long as this layer's.
    pub(super) fn push(&mut self, task: Task, sources: &[Keys], weights: Weights, part: Part) -> Attempt<()> {
        let Outbox { engine, limbs, .. } = *self;
        self.pour(sources, part, &mut |round, workspace, route| {
            engine.scatter_by(task, round, route, (weights, limbs), workspace)
        })
    }

    /// The buckets as blocks, each with the process that owns it.
    fn encode(&self) -> Vec<(usize, Vec<u8>)> {
        let Outbox { width, limbs, .. } = *self;
        let stride = self.stride();
        let buckets = self.route().buckets;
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
        let mut words = 0;
        let mut edges = 0;
        for Stretch { output: scatter, .. } in &mut self.workspace.stretches {
            words += scatter.buckets.iter().map(Vec::len).sum::<usize>();
            edges += std::mem::take(&mut scatter.edges);
            self.is_sound &= !std::mem::take(&mut scatter.clipped);
            scatter.empty_buckets();
        }
        self.words += words;
        self.workspace.edges += edges as u64;
        // Combining needs whole shards to show its worth, and the first rounds have less.
        let is_judged = self.workspace.combining && self.sources > self.engine.tuning.combined_batch;
        self.may_combine &= !(is_judged && 2 * words / self.stride() > edges);
        self.workspace.combining =
            self.may_combine && self.workspace.edges >= (COMBINED_FAN_OUT * self.sources.max(1)) as u64;
    }

    /// Tells whether any process has more rounds to come.
    fn flush(&mut self, has_more: bool) -> Attempt<bool> {
        let goes_on = if self.folding.is_some() { self.flush_words(has_more) } else { self.flush_blocks(has_more) }?;
        self.take_stock();
        Ok(goes_on)
    }

    fn flush_blocks(&mut self, has_more: bool) -> Attempt<bool> {
        let encoded = self.encode();
        if self.is_local || self.depot.crew.count() == 1 {
            self.put_away(encoded.into_iter().map(|(_, bytes)| bytes).collect())?;
            return Ok(has_more);
        }
        let mut post = Post::new(self.depot, has_more)?;
        let mut own = Vec::new();
        for (owner, bytes) in encoded {
            if owner == self.depot.crew.rank() { own.push(bytes) } else { post.to(owner).extend_from_slice(&bytes) }
        }
        let delivery = post.send(self.engine.usage)?;
        for mut rest in delivery.parcels() {
            while !rest.is_empty() {
                let block = Header::read(rest).and_then(|header| rest.split_off(..header.bytes as usize));
                own.push(
                    block.ok_or_else(|| internal("a block was damaged on its way from another process"))?.to_vec(),
                );
            }
        }
        self.put_away(own)?;
        Ok(delivery.goes_on)
    }

    /// There is one bucket for each process.
    fn flush_words(&mut self, has_more: bool) -> Attempt<bool> {
        let mut post = Post::new(self.depot, has_more)?;
        let mut arriving = Vec::new();
        for (owner, words) in
            self.workspace.stretches.iter().flat_map(|stretch| stretch.output.buckets.iter().enumerate())
        {
            match owner == self.depot.crew.rank() {
                true => arriving.push(Arriving::Words(words)),
                false => post.add_words(owner, words),
            }
        }
        let delivery = post.send(self.engine.usage)?;
        arriving.extend(delivery.parcels().map(Arriving::Bytes));
        if let Some(folding) = self.folding.as_mut().filter(|_| self.is_sound) {
            self.is_sound = folding.take(self.engine, &arriving)?;
        }
        Ok(delivery.goes_on)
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

    /// The blocks so far. Its total is this process's alone.
    fn take_blocks(&mut self) -> Layer {
        let total = self.blocks.iter().map(|block| u64::from(block.header.records)).sum();
        let body = Body::Cut(std::mem::take(&mut self.blocks));
        Layer {
            width: self.width,
            limbs: self.limbs,
            total,
            is_merged: false,
            invariants: self.invariants.take(),
            body,
        }
    }

    /// This process's share, as one table if it is to be one.
    fn take_share(&mut self) -> Attempt<Layer> {
        if let Some(mut folding) = self.folding.take() {
            self.is_sound &= folding.merge(self.engine)?;
            return Ok(Layer::whole(folding.table));
        }
        let cut = self.take_blocks();
        let records = cut.total as usize;
        let Some(weights) = self.weights.filter(|_| records * self.stride() <= self.depot.table_words()) else {
            return Ok(cut);
        };
        let mut table = Table::with_room(self.width, self.limbs, records, &self.engine.tuning);
        table.loose_bits = self.engine.space.loose_bits;
        self.is_sound &= self.engine.absorb(&mut table, &cut, Span::ALL, weights, &mut Vec::new())?;
        Ok(Layer::whole(table))
    }

    /// For a local one. Its total is this process's alone.
    pub(super) fn into_merged(mut self) -> Layer {
        Layer { is_merged: true, ..self.take_blocks() }
    }

    /// For a shared one. Gives `None` if a weight has overflowed in any process. It ends with an exchange.
    pub(super) fn try_finish(mut self) -> Attempt<Option<Layer>> {
        while self.flush(false)? {}
        self.workspace = Workspace::default();
        let mut layer = self.take_share()?;
        let all = self.depot.crew.share((self.is_sound, layer.is_merged, layer.total))?;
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
