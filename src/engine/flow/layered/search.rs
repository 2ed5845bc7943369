//! Finds a graph's states by their distance from the start, and keeps each distance as a layer.
//!
//! No table of all the states is held. Instead each layer's arrivals are merged, and the earlier layers are read again
//! to strike out what is old. So this suits a graph that is wide rather than deep.

use super::super::Engine;
use super::super::drive::Stretch;
use super::super::scatter::{Route, Scatter};
use super::outbox::Outbox;
use super::scan::{Part, groups, records_in};
use super::stage::Stage;
use super::summary::LayerSummary;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Ending, Keys, Task, Verdict};
use crate::engine::store::algebra::Weights;
use crate::engine::store::block::Span;
use crate::engine::store::layer::{Body, Layer, Reading};
use crate::engine::store::table::Table;

/// Where a search ends, if there are states left.
#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    Distance(usize),
    Goal,
}

/// That of a record in a layer that a search has kept. It follows the key, unless every state is open.
#[inline(always)]
pub fn verdict_in(record: &[u64], width: usize) -> Verdict {
    let read = |&code: &u64| Verdict::from_code(code as i64).expect("internal error: a record has no verdict's code");
    record.get(width).map_or(Verdict::OPEN, read)
}

/// Which numbers of one-bits the keys have, modulo 64. Where every move adds a piece, no two layers share one.
fn ones_in(table: &Table) -> u64 {
    table.records().fold(0, |set, key| set | 1 << (key.iter().map(|word| word.count_ones()).sum::<u32>() % 64))
}

impl Engine<'_> {
    /// Leaves the layers behind the stage, and their sizes among its facts.
    pub(in crate::engine) fn search_in_layers(&self, stage: &mut Stage, until: Until) -> Attempt<()> {
        while !stage.facts.is_at_end {
            self.pause(stage)?;
            match stage.behind.last().filter(|_| stage.current.total == 0) {
                Some(latest) => {
                    stage.current = self.arrivals_from(latest)?;
                    stage.facts.is_at_end = stage.current.total == 0;
                }
                None => self.admit(stage, until)?,
            }
        }
        Ok(())
    }

    /// The successors of a layer's open states.
    fn arrivals_from(&self, layer: &Layer) -> Attempt<Layer> {
        let width = layer.width;
        let mut outbox = Outbox::shared(self, width, 0).folding(Weights::Presence, layer.records());
        let mut open = Vec::new();
        self.stream(layer, |slices, part| {
            if layer.limbs == 0 {
                return outbox.push(Task::Moves, slices, Weights::Presence, part);
            }
            open.clear();
            let records = slices.iter().flat_map(|keys| keys.records());
            records
                .filter(|record| !verdict_in(record, width).is_final())
                .for_each(|record| open.extend(&record[..width]));
            outbox.push(Task::Moves, &[Keys { words: &open, stride: width }], Weights::Presence, part)
        })?;
        let mut arrivals = outbox.finish()?;
        // Its tables are sifted as they are opened, which must leave the layer as it is.
        if let Body::Whole(table) = &arrivals.body {
            arrivals.body = self.cut(table)?.body;
        }
        self.agree()?;
        Ok(arrivals)
    }

    /// Makes a layer of the arrivals that are new.
    fn admit(&self, stage: &mut Stage, until: Until) -> Attempt<()> {
        let Stage { facts, current, behind, .. } = stage;
        let is_judged = self.space.ending != Ending::Nothing;
        let mut kept = Outbox::local(self, current.width, is_judged.into());
        let mut summary = LayerSummary::default();
        let mut stretches = Vec::new();
        let mut ones = 0;
        let mut has_met_again = false;
        let mut has_met_goal = false;
        self.visit(current, Weights::Presence, |table, part| {
            let own_ones = ones_in(table);
            let earlier = behind
                .iter()
                .zip(&facts.ones)
                .filter(|(_, theirs)| *theirs & own_ones != 0 || !Technique::SkippedLayer.is_on());
            let earlier: Vec<&Layer> = earlier.map(|(layer, _)| layer).collect();
            self.usage.add(Technique::SkippedLayer, (own_ones != 0 && earlier.len() < behind.len()).into());
            has_met_again |= self.subtract(table, part.span, &earlier, &mut stretches)? > 0;
            ones |= own_ones;
            summary.add(table);
            if !is_judged {
                return kept.add(&table.slices(), part);
            }
            has_met_goal |= self.keep_judged(table, part, &mut kept)?;
            Ok(())
        })?;
        let summary = summary.in_all(self)?;
        for (ones_there, again, goal) in self.share((ones, has_met_again, has_met_goal))? {
            ones |= ones_there;
            facts.has_met_again |= again;
            facts.has_met_goal |= goal;
        }
        *current = Layer::empty(current.width, 0);
        let is_last = if until == Until::Goal { facts.has_met_goal } else { until == Until::Distance(behind.len()) };
        facts.is_at_end = summary.states == 0 || is_last;
        if summary.states > 0 {
            behind.push(Layer { total: summary.states as u64, ..kept.into_merged() });
            facts.taken += 1;
            facts.ones.push(ones);
            facts.sizes.push(summary.states);
            summary.report(self)?;
        }
        Ok(())
    }

    /// Adds the states with their verdicts, and tells whether any is final.
    fn keep_judged(&self, table: &Table, part: Part, kept: &mut Outbox) -> Attempt<bool> {
        let verdicts = self.verdicts(&table.slices())?;
        let mut words = Vec::with_capacity(verdicts.len() * (table.width + 1));
        for (key, verdict) in table.records().zip(&verdicts) {
            key.iter().for_each(|&word| words.push(word));
            words.push(verdict.code() as u64);
        }
        let records = Keys { words: &words, stride: table.width + 1 };
        kept.add(&records.batches(self.tuning.combined_batch).collect::<Vec<_>>(), part)?;
        Ok(verdicts.iter().any(|verdict| verdict.is_final()))
    }

    /// Drops the states that these layers have too, and tells how many went.
    fn subtract(
        &self,
        table: &mut Table,
        span: Span,
        earlier: &[&Layer],
        stretches: &mut Vec<Stretch<Scatter>>,
    ) -> Attempt<usize> {
        let arrivals = table.len();
        let width = table.width;
        let route = Route::into_shards(table);
        let only_keys = Reading { span, stride: width, invariants: None };
        // The latest layers hold most of what is old, and leave a smaller table for the others.
        let blocks = earlier.iter().rev().flat_map(|layer| layer.blocks());
        for group in groups(blocks, span, self.depot().table_words() / 2 / width) {
            let used = self.scan(&group, only_keys, stretches, |own, keys| own.output.sort(keys, route))?;
            let sorted = &stretches[..used];
            self.workers.each(records_in(&group, span), &mut table.shards, |number, shard| {
                let buckets = sorted.iter().map(|stretch| &stretch.output.buckets[number][..]);
                if width == 1 { shard.remove::<1>(width, buckets) } else { shard.remove::<0>(width, buckets) }
            });
            stretches.iter_mut().for_each(|stretch| stretch.output.empty_buckets());
        }
        Ok(arrivals - table.len())
    }
}
