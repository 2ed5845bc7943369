//! Opens a layer: merges it into tables, a part at a time.

use super::super::Engine;
use super::super::drive::Stretch;
use super::super::scatter::Scatter;
use super::outbox::Outbox;
use super::scan::{Part, groups};
use crate::base::diagnostic::internal;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Keys};
use crate::engine::store::algebra::Weights;
use crate::engine::store::block::Span;
use crate::engine::store::layer::{Block, Body, Layer};
use crate::engine::store::table::Table;

/// Beyond this, it is quicker to write the records once more, in finer blocks.
const MOST_REREADINGS: usize = 2;

/// About how often a typical record is read, if the blocks are opened in spans like this one. It is a power of two.
fn rereadings(blocks: &[Block], part: Span) -> usize {
    let sum = |of: &dyn Fn(&Block) -> f64| {
        blocks.iter().map(|block| f64::from(block.header.records) * of(block)).sum::<f64>()
    };
    let doublings =
        sum(&|block| (block.share.size() as f64 / part.size() as f64).log2().max(0.0)) / sum(&|_| 1.0).max(1.0);
    1 << doublings.round() as u32
}

impl Engine<'_> {
    /// The parts in which this many words of this process's share are opened.
    fn parts(&self, words: usize) -> Vec<Part> {
        let depot = self.depot();
        let count = depot.parts_for(words);
        let first = depot.crew.rank() * count;
        let all = depot.crew.count() * count;
        self.usage.add(Technique::Parts, (count > 1).into());
        let size = 1.0 / count as f64;
        (0..count)
            .map(|place| Part { span: Span::of_bucket(first + place, all), before: place as f64 * size, size })
            .collect()
    }

    /// Lends each part as a table whose weights have `limbs` words, for as long as `visit` gives `true`.
    /// Gives `false` if it didn't, or if a weight overflowed.
    pub(super) fn open_each(
        &self,
        layer: &Layer,
        weights: Weights,
        limbs: usize,
        visit: &mut dyn FnMut(&mut Table, Part) -> Attempt<bool>,
    ) -> Attempt<bool> {
        let mut table = Table { loose_bits: self.space.loose_bits, ..Table::default() };
        let mut stretches = Vec::new();
        let records = layer.records();
        self.each_part(layer, records * (layer.width + limbs), &mut |source, part| {
            table.reset(layer.width, limbs, (records as f64 * part.size) as usize, &self.tuning);
            Ok(self.absorb(&mut table, source, part.span, weights, &mut stretches)? && visit(&mut table, part)?)
        })
    }

    /// Goes through as many parts as this many words would need, for as long as `visit` gives `true`, and tells whether
    /// it always did. With each part comes a layer from which it is quickly read.
    pub(super) fn each_part(
        &self,
        layer: &Layer,
        words: usize,
        visit: &mut dyn FnMut(&Layer, Part) -> Attempt<bool>,
    ) -> Attempt<bool> {
        let parts = self.parts(words);
        let rereadings = rereadings(layer.blocks(), parts[0].span);
        for together in parts.chunks(if rereadings > MOST_REREADINGS { rereadings } else { 1 }) {
            let sorted = (together.len() > 1).then(|| self.sorted_again(layer, together, parts.len())).transpose()?;
            for &part in together {
                if !visit(sorted.as_ref().unwrap_or(layer), part)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// The same states, addressed by their whole keys. It ends with an exchange.
    pub(super) fn without_invariants(&self, layer: &Layer) -> Attempt<Layer> {
        let mut outbox = Outbox::shared(self, layer.width, layer.limbs);
        self.stream(layer, |slices, part| outbox.add(slices, part))?;
        outbox.finish()
    }

    /// The records of some parts in a row, in a block or more for each of those. There are `cuts` parts in all.
    fn sorted_again(&self, layer: &Layer, parts: &[Part], cuts: usize) -> Attempt<Layer> {
        self.usage.note(Technique::SortedAgain);
        let span = Span { first: parts[0].span.first, last: parts[parts.len() - 1].span.last };
        let mut outbox =
            Outbox::local(self, layer.width, layer.limbs).in_cuts(cuts).addressed_by(layer.invariants.clone());
        for group in groups(layer.blocks(), span, self.depot().table_words() / 2 / layer.stride()) {
            outbox.round(1.0, |workspace, route| {
                let sort = |own: &mut Stretch<Scatter>, records: Keys| {
                    own.output.sort_by(layer.invariants.as_deref(), records, route)
                };
                Ok(self.scan(&group, layer.reading(span), &mut workspace.stretches, sort).map(drop)?)
            })?;
        }
        Ok(outbox.into_merged())
    }

    /// Lends each part of this process's share as a table. If the layer is whole, that is the layer itself.
    pub(in crate::engine) fn visit(
        &self,
        layer: &mut Layer,
        weights: Weights,
        mut visit: impl FnMut(&mut Table, Part) -> Attempt<()>,
    ) -> Attempt<()> {
        if let Body::Whole(table) = &mut layer.body {
            return visit(table, Part::ALL);
        }
        // No sum of counts can outgrow one more word.
        let limbs = layer.limbs + usize::from(weights.can_widen() && !layer.is_merged);
        match self.open_each(layer, weights, limbs, &mut |table, part| visit(table, part).map(|()| true))? {
            true => Ok(()),
            false => Err(internal("a weight overflowed as its layer was opened").into()),
        }
    }
}
