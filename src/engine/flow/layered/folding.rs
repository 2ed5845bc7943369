//! Merges a layer's records into one table as they come, where there is no disk for them to wait on.

use super::super::Engine;
use super::super::drive::Stretch;
use super::super::scatter::{Route, Scatter};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Keys};
use crate::engine::store::algebra::Weights;
use crate::engine::store::table::Table;

/// Words of a message that are sorted at a time.
const PIECE_WORDS: usize = 1 << 12;

pub struct Folding {
    weights: Weights,
    pub table: Table,
    /// The table's shards stay as they are while records wait in these.
    stretches: Vec<Stretch<Scatter>>,
    waiting_words: usize,
    /// A merge indexes the whole table again, which fewer new words than this don't repay.
    repaying_words: usize,
}

/// Records as this process has made them, or as another has sent them.
#[derive(Clone, Copy)]
pub enum Arriving<'a> {
    Words(&'a [u64]),
    Bytes(&'a [u8]),
}

impl Folding {
    pub fn new(engine: &Engine, weights: Weights, width: usize, limbs: usize, expected: usize) -> Folding {
        let table =
            Table { loose_bits: engine.space.loose_bits, ..Table::with_room(width, limbs, expected, &engine.tuning) };
        let repaying_words = (2 * expected * table.stride()).max(engine.tuning.round_words / 8);
        Folding { weights, table, stretches: Vec::new(), waiting_words: 0, repaying_words }
    }

    /// Tells whether every weight has fitted.
    pub fn take(&mut self, engine: &Engine, arriving: &[Arriving]) -> Attempt<bool> {
        let stride = self.table.stride();
        let route = Route::into_shards(&self.table);
        let most = PIECE_WORDS.div_ceil(stride) * stride;
        let mut pieces = Vec::new();
        let mut words = 0;
        for records in arriving {
            match *records {
                Arriving::Words(own) => {
                    words += own.len();
                    pieces.extend(own.chunks(most).map(Arriving::Words));
                }
                Arriving::Bytes(sent) => {
                    words += sent.len() / 8;
                    pieces.extend(sent.chunks(8 * most).map(Arriving::Bytes));
                }
            }
        }
        let shares = pieces.chunks(pieces.len().div_ceil(engine.workers.stretches(words / stride)).max(1));
        self.stretches.resize_with(self.stretches.len().max(shares.len()), Stretch::default);
        let mut jobs: Vec<_> = self.stretches.iter_mut().zip(shares).collect();
        engine.workers.each(words / stride, &mut jobs, |_, (own, share)| {
            let mut staged = Vec::new();
            for piece in *share {
                let words = match *piece {
                    Arriving::Words(words) => words,
                    Arriving::Bytes(bytes) => {
                        staged.clear();
                        staged.extend(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes));
                        &staged[..]
                    }
                };
                own.output.sort(Keys { words, stride }, route);
            }
        });
        self.waiting_words += words;
        if self.waiting_words < self.repaying_words.max(self.table.words()) { Ok(true) } else { self.merge(engine) }
    }

    /// Merges all that waits, and tells whether every weight has fitted.
    pub fn merge(&mut self, engine: &Engine) -> Attempt<bool> {
        engine.usage.add(Technique::Folded, (std::mem::take(&mut self.waiting_words) > 0).into());
        for stretch in &mut self.stretches {
            stretch.output.buckets.resize_with(self.table.shards.len(), Vec::new);
        }
        let has_overflowed = engine.merge_by(&mut self.stretches, &mut self.table, self.weights)?;
        self.table.make_room(engine.workers, 0, &engine.tuning);
        Ok(!has_overflowed)
    }
}
