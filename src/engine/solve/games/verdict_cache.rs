//! The latest verdicts of a search, where judging a position is slow. A search comes to most positions by several ways.

use crate::base::diagnostic::Outcome;
use crate::base::sizes::saturating_usize;
use crate::base::usage::Technique;
use crate::contract::{Edges, Keys, Task};
use crate::engine::flow::Engine;
use crate::engine::store::table::hash;

/// Words for each position that the search is allowed, within the most.
const WORDS_FOR_A_POSITION: usize = 16;
const MOST_WORDS: usize = 1 << 20;

/// A direct-mapped cache.
#[derive(Default)]
pub struct VerdictCache {
    /// Each is a key, and a code plus one.
    slots: Vec<u64>,
    missing: Vec<u64>,
    found: Edges,
}

impl VerdictCache {
    /// Readies it for a turn that may search this many positions.
    pub fn prepare(&mut self, engine: &Engine, positions: usize) {
        let stride = engine.space.width() + 1;
        // Native code that gives up is as slow as none.
        if engine.is_fast(Task::Judge) && engine.usage.count(Technique::GivenUpBatch) == 0 {
            self.slots = Vec::new();
        } else if self.slots.is_empty() && engine.usage.takes(Technique::VerdictCache) {
            let words = positions.saturating_mul(WORDS_FOR_A_POSITION).min(MOST_WORDS);
            let words = words.min(saturating_usize(engine.watch.budget.limit() / 128));
            self.slots = vec![0; words.div_ceil(stride) * stride];
        }
    }

    /// Replaces the scores of `verdicts` with the codes of these positions.
    #[inline(always)]
    pub fn judge(&mut self, engine: &Engine, keys: Keys, verdicts: &mut Edges) -> Outcome<()> {
        if self.slots.is_empty() {
            engine.expand_batch(Task::Judge, keys, verdicts)
        } else {
            self.recall(engine, keys, verdicts)
        }
    }

    #[inline(never)]
    fn recall(&mut self, engine: &Engine, keys: Keys, verdicts: &mut Edges) -> Outcome<()> {
        let VerdictCache { slots, missing, found } = self;
        let width = keys.stride;
        let count = slots.len() / (keys.stride + 1);
        let place = |key: &[u64]| hash(key, 0) as usize % count * (width + 1);
        let known =
            |key: &[u64]| Some(&slots[place(key)..][..=width]).filter(|slot| slot[width] != 0 && slot[..width] == *key);
        let codes: Vec<Option<u64>> = keys.records().map(|key| Some(known(key)?[width])).collect();
        missing.clear();
        missing.extend(keys.records().zip(&codes).filter(|(_, code)| code.is_none()).flat_map(|(key, _)| key));
        if !missing.is_empty() {
            engine.expand_batch(Task::Judge, Keys { words: missing, ..keys }, found)?;
        }
        let mut news = found.scores.iter().map(|&code| code as u64 + 1);
        verdicts.clear();
        for (key, code) in keys.records().zip(codes) {
            let code = code.or_else(|| news.next()).expect("internal error: a position was not judged");
            slots[place(key)..][..width].copy_from_slice(key);
            slots[place(key) + width] = code;
            verdicts.scores.push(code as i64 - 1);
        }
        Ok(())
    }
}
