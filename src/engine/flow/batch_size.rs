//! Keeps batches short once some states have been seen to have very many edges, whose columns would otherwise fill the memory.

use crate::base::tuning::Tuning;

#[derive(Clone, Copy, Default)]
pub struct BatchSize {
    /// The most edges for each state that a batch has had.
    fan_out: usize,
    /// The short batches that the edges so far have paid for.
    credit: usize,
}

impl BatchSize {
    /// The edges for each of its states that a full batch has room for.
    const EDGES: usize = 256;
    const EDGES_FOR_A_BATCH: usize = 16;

    pub fn batch(self, tuning: &Tuning) -> usize {
        if self.credit == 0 {
            tuning.batch
        } else {
            (tuning.batch * BatchSize::EDGES / self.fan_out.max(BatchSize::EDGES)).max(1)
        }
    }

    pub fn after(self, states: usize, edges: usize) -> BatchSize {
        let room = states.saturating_mul(self.fan_out.max(BatchSize::EDGES));
        let fan_out = if edges > room { edges / states } else { self.fan_out };
        BatchSize {
            fan_out,
            credit: self.credit.saturating_add(edges / BatchSize::EDGES_FOR_A_BATCH).saturating_sub(1),
        }
    }
}
