//! One layer in another form: cut into blocks, merged, or gathered into a table that every process has.

use super::super::Engine;
use super::outbox::Outbox;
use super::scan::Part;
use crate::contract::{Attempt, Keys};
use crate::engine::store::algebra::Weights;
use crate::engine::store::layer::Layer;
use crate::engine::store::table::Table;

/// The words that the longest count in a table needs.
fn used_limbs(table: &Table) -> usize {
    let used = |record: &[u64]| record[table.width..].iter().rposition(|&limb| limb != 0).map_or(1, |top| top + 1);
    table.records().map(used).fold(1, usize::max)
}

impl Engine<'_> {
    /// This process's table as blocks.
    pub(super) fn cut(&self, table: &Table) -> Attempt<Layer> {
        let mut outbox = Outbox::local(self, table.width, table.limbs);
        outbox.add(&table.slices(), Part::ALL)?;
        Ok(outbox.into_merged())
    }

    /// The same states, each once, in blocks. It ends with an exchange.
    pub(in crate::engine) fn merged(&self, mut layer: Layer, weights: Weights) -> Attempt<Layer> {
        let is_count = matches!(weights, Weights::Count);
        let mut limbs = if is_count { 1 } else { layer.limbs };
        let mut outbox = None;
        self.visit(&mut layer, weights, |table, part| {
            if is_count {
                limbs = limbs.max(used_limbs(table));
            }
            outbox.get_or_insert_with(|| Outbox::local(self, table.width, table.limbs)).add(&table.slices(), part)
        })?;
        let own = outbox.map_or_else(|| Layer::empty(layer.width, limbs), Outbox::into_merged);
        let all = self.depot().crew.share((own.total, limbs))?;
        let total = all.iter().map(|(states, _)| states).sum();
        Ok(Layer { total, limbs: all.iter().map(|&(_, limbs)| limbs).fold(0, usize::max), ..own })
    }

    /// A table of just these keys, for [`Engine::gather`].
    pub(in crate::engine) fn set_of(&self, keys: Keys) -> Table {
        let mut table = Table::with_room(keys.stride, 0, keys.len(), &self.tuning);
        keys.records().for_each(|key| _ = table.insert(key));
        table.index_all(self.workers);
        table
    }

    /// Gives every process a table of a merged layer's states, or of those that are `wanted`, ready to be looked up.
    pub(in crate::engine) fn gather(&self, layer: &Layer, wanted: Option<&Table>) -> Attempt<Table> {
        let mut bytes = Vec::new();
        self.stream(layer, |slices, _| {
            let records = slices.iter().flat_map(|keys| keys.records());
            let is_wanted = |record: &&[u64]| wanted.is_none_or(|wanted| wanted.find(&record[..layer.width]).is_some());
            records.filter(is_wanted).flatten().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
            Ok(())
        })?;
        let all = self.depot().crew.share_bytes(bytes)?;
        let record_bytes = 8 * layer.stride();
        let states = all.iter().map(Vec::len).sum::<usize>() / record_bytes;
        let mut table = Table::with_room(layer.width, layer.limbs, states, &self.tuning);
        let mut record = Vec::new();
        for message in all {
            for bytes in message.chunks_exact(record_bytes) {
                record.clear();
                record.extend(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes));
                table.add_distinct(&record);
            }
        }
        table.index_all(self.workers);
        Ok(table)
    }
}
