//! Hashed until dense: a search holds its states in a table, until an array with a place for each key is worth its room.

use super::Engine;
use super::spread::Workspace;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::engine::store::table::Table;

/// An array of numbers takes 32 times the memory of one of bits, but what it replaces is larger too.
const DENSER_THAN_BITS: usize = 8;

/// A table that states are added to, in layers of any size.
pub struct Growing {
    pub table: Table,
    pub workspace: Workspace,
    /// The number of states at which its shards may next need splitting.
    crowded_at: usize,
}

impl Growing {
    pub fn new(start: &[u64]) -> Growing {
        let mut table = Table { lasting: true, ..Table::of_one(start, &[]) };
        table.newcomers();
        Growing { table, workspace: Workspace::default(), crowded_at: 0 }
    }

    /// Whether the successors of this many sources should be scattered, which costs something for every shard.
    /// If not, the table, which has `len` states, is made ready to take them one by one.
    #[inline]
    pub fn scatters(&mut self, engine: &Engine, len: usize, sources: usize) -> bool {
        if sources >= engine.tuning.stretch.max(engine.tuning.scattered_states * self.table.shards.len()) {
            return true;
        }
        if len >= self.crowded_at {
            self.crowded_at = len + len / 2;
            engine.usage.add(Technique::SplitShards, self.table.make_room(engine.workers, 0, &engine.tuning).into());
        }
        false
    }
}

/// What an array has for each key.
#[derive(Clone, Copy)]
pub enum PerKey {
    Bit,
    Number,
}

impl Engine<'_> {
    /// An array of zeros to take the place of a table, if this many states are enough of all the keys.
    #[inline]
    pub(super) fn array_if_dense(&self, states: usize, per_key: PerKey) -> Outcome<Option<Vec<u32>>> {
        let (technique, keys_in_a_word, sparseness) = match per_key {
            PerKey::Bit => (Technique::StatesAsBits, 32, self.tuning.keys_for_a_state),
            PerKey::Number => (Technique::FlatNumbers, 1, self.tuning.keys_for_a_state / DENSER_THAN_BITS),
        };
        let is_dense = |keys: &usize| *keys <= states.saturating_mul(sparseness) && self.usage.takes(technique);
        // Every key must be an index, which in a browser has 32 bits.
        let Some(keys) = self.space.key_bits.and_then(|bits| 1usize.checked_shl(bits)).filter(is_dense) else {
            return Ok(None);
        };
        let words = keys.div_ceil(keys_in_a_word);
        self.watch.charge_each(words, size_of::<u32>())?;
        Ok(Some(vec![0; words]))
    }
}
