//! Takes many keys out of a shard at once, within the cache.

use super::table::{Shard, home};

/// Slots of the index for each record. Most keys are not there, and a sparse index says so at its first slot.
const SPARSENESS: usize = 4;

impl Shard {
    /// Drops the states that have these keys, from a shard without weights. `WIDTH` is the key's width, or zero for any.
    pub fn remove<'k, const WIDTH: usize>(&mut self, width: usize, batches: impl Iterator<Item = &'k [u64]>) {
        let width = if WIDTH == 0 { width } else { WIDTH };
        let states = self.records.len() / width;
        let mut index = Vec::new();
        self.reindex(&mut index, width, width, SPARSENESS * states);
        let mask = index.len() - 1;
        let mut is_kept = vec![true; states];
        for batch in batches {
            for key in batch.chunks_exact(width) {
                let mut slot = home(key, mask);
                while let Some(place) = index[slot].checked_sub(1) {
                    if self.records[place as usize * width..].iter().zip(key).all(|(a, b)| a == b) {
                        is_kept[place as usize] = false;
                        break;
                    }
                    slot = (slot + 1) & mask;
                }
            }
        }
        // Every key is copied, and the next overwrites one that goes, as a branch here could not be foreseen.
        let mut end = 0;
        for (place, is_kept) in is_kept.into_iter().enumerate() {
            (0..width).for_each(|word| self.records[end + word] = self.records[place * width + word]);
            end += usize::from(is_kept) * width;
        }
        self.records.truncate(end);
        self.index.clear();
    }
}
