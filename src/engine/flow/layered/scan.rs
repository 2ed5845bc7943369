//! Reads blocks, on all threads.

use super::super::Engine;
use super::super::drive::Stretch;
use super::super::scatter::{Route, Scatter};
use crate::base::diagnostic::Outcome;
use crate::contract::{Attempt, Keys};
use crate::engine::store::algebra::Weights;
use crate::engine::store::block::Span;
use crate::engine::store::layer::{Block, BlockReader, Body, Layer, Reading};
use crate::engine::store::table::Table;

/// Some of this process's share of a layer.
#[derive(Clone, Copy)]
pub struct Part {
    pub span: Span,
    /// The fractions of the share that come before it, and that it holds.
    pub before: f64,
    pub size: f64,
}

impl Part {
    pub const ALL: Part = Part { span: Span::ALL, before: 0.0, size: 1.0 };

    /// For more work on it, once all of it counts as done.
    pub fn end(self) -> Part {
        Part { before: self.before + self.size, size: 0.0, ..self }
    }

    /// Unless it has only one address.
    pub fn halves(self) -> Option<[Part; 2]> {
        let Part { span: Span { first, last }, before, size } = self;
        let middle = first.midpoint(last);
        let size = size / 2.0;
        (first < last).then(|| {
            let lower = Part { span: Span { first, last: middle }, before, size };
            [lower, Part { span: Span { first: middle + 1, last }, before: before + size, size }]
        })
    }

    /// The fraction of the share that is done, once this fraction of the part is.
    pub fn progress(self, fraction: f64) -> f64 {
        self.before + self.size * fraction
    }
}

/// The blocks that have records in `span`, in groups of about `most` of those records.
pub(super) fn groups<'b>(blocks: impl IntoIterator<Item = &'b Block>, span: Span, most: usize) -> Vec<Vec<&'b Block>> {
    let mut groups: Vec<Vec<&Block>> = Vec::new();
    let mut records = 0;
    for block in blocks.into_iter().filter(|block| block.overlaps(span)) {
        records += block.records_in(span);
        match groups.last_mut() {
            Some(group) if records <= most => group.push(block),
            _ => {
                groups.push(vec![block]);
                records = block.records_in(span);
            }
        }
    }
    groups
}

pub(super) fn records_in(blocks: &[&Block], span: Span) -> usize {
    blocks.iter().map(|block| block.records_in(span)).sum()
}

impl Engine<'_> {
    /// Hands `take` the records that are wanted of these blocks, on all threads. It is given as many of the `outputs`
    /// as are needed, and the number of those is returned.
    pub(super) fn scan<S: Send + Default>(
        &self,
        blocks: &[&Block],
        reading: Reading,
        outputs: &mut Vec<S>,
        take: impl Fn(&mut S, Keys) + Sync,
    ) -> Outcome<usize> {
        let records = records_in(blocks, reading.span);
        let shares = blocks.chunks(blocks.len().div_ceil(self.workers.stretches(records)).max(1));
        if outputs.len() < shares.len() {
            outputs.resize_with(shares.len(), S::default);
        }
        let mut jobs: Vec<_> = outputs.iter_mut().zip(shares).map(|(output, share)| (output, share, Ok(()))).collect();
        let watch = self.watch;
        let loose_bits = self.space.loose_bits;
        self.workers.each(records, &mut jobs, |_, (output, share, ending)| {
            let mut reader = BlockReader::default();
            *ending = share.iter().try_for_each(|block| {
                watch.check()?;
                take(output, Keys { words: reader.read(block, reading, loose_bits)?, stride: reading.stride });
                Outcome::Ok(())
            });
        });
        let used = jobs.len();
        jobs.into_iter().try_for_each(|(.., ending)| ending).map(|()| used)
    }

    /// Merges into `table` what a layer has in `span`, and tells whether every weight fitted.
    pub(super) fn absorb(
        &self,
        table: &mut Table,
        layer: &Layer,
        span: Span,
        weights: Weights,
        stretches: &mut Vec<Stretch<Scatter>>,
    ) -> Attempt<bool> {
        let stride = table.stride();
        let most_words = self.depot().table_words();
        let reading = Reading { stride, ..layer.reading(span) };
        for group in groups(layer.blocks(), span, (most_words + most_words / 4) / stride) {
            table.make_room(self.workers, 0, &self.tuning);
            let route = Route::into_shards(table);
            let used = self.scan(&group, reading, stretches, |own, records| own.output.sort(records, route))?;
            if self.merge_by(&mut stretches[..used], table, weights)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Lends the records of a layer as they lie, which takes no table.
    pub(in crate::engine) fn stream(
        &self,
        layer: &Layer,
        mut take: impl FnMut(&[Keys], Part) -> Attempt<()>,
    ) -> Attempt<()> {
        if let Body::Whole(table) = &layer.body {
            return take(&table.slices(), Part::ALL);
        }
        let stride = layer.stride();
        let all = layer.records() as f64;
        let mut buffers: Vec<Vec<u64>> = Vec::new();
        let mut before = 0.0;
        for group in groups(layer.blocks(), Span::ALL, self.depot().round_words(1, self.workers.threads()) / stride) {
            self.scan(&group, layer.reading(Span::ALL), &mut buffers, |buffer, records| {
                buffer.extend_from_slice(records.words)
            })?;
            let size = records_in(&group, Span::ALL) as f64 / all;
            let slices: Vec<Keys> = buffers.iter().map(|words| Keys { words, stride }).collect();
            take(&slices, Part { span: Span::ALL, before, size })?;
            before += size;
            buffers.iter_mut().for_each(Vec::clear);
        }
        Ok(())
    }
}
