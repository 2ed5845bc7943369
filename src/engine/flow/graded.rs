//! A breadth-first search of a *graded* graph, in which no state comes at two distances, as when each move adds a piece.
//!
//! It needs no set of the states that it has seen, so it goes like a sweep, with two layers at a time. That the layers have nothing in
//! common is proved as it goes, from a small summary of each.

use super::{Engine, Sweep};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Ending, Task};
use crate::engine::store::algebra::Presence;
use crate::engine::store::table::Table;
use crate::engine::store::with_best_instructions;

/// Each layer is compared with all before it.
const MOST_LAYERS: usize = 512;

/// What all the keys of a layer have in common. The words of a key are taken together, by their exclusive or.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// The numbers of one-bits that they have, modulo 64.
    ones: u64,
    /// The bits that some key has set, and those that some has clear.
    set: u64,
    clear: u64,
}

impl Summary {
    fn of(layer: &Table) -> Summary {
        let add = |Summary { ones, set, clear }, key: &[u64]| {
            let (count, word) = key.iter().fold((0, 0), |(count, all), word| (count + word.count_ones(), all ^ word));
            Summary { ones: ones | 1 << (count % 64), set: set | word, clear: clear | !word }
        };
        with_best_instructions(
            #[inline(always)]
            || layer.records().fold(Summary::default(), add),
        )
    }

    fn excludes(self, other: Summary) -> bool {
        self.ones & other.ones == 0 || !self.set & !other.clear != 0 || !self.clear & !other.set != 0
    }
}

impl Engine<'_> {
    /// As [`Engine::sizes_by_distance`]. Gives `None` if two layers may share a state, or if one has a mistake, which a search must find.
    pub(in crate::engine) fn graded_sizes(&self, farthest: usize) -> Attempt<Option<Vec<usize>>> {
        if !Technique::GradedSearch.is_on() {
            return Ok(None);
        }
        let mut sweep = Sweep::begin(self, &[])?;
        let mut sizes = vec![1];
        let mut summaries = vec![Summary::of(&sweep.layer)];
        while sizes.len() <= farthest {
            match self.graded_step(&mut sweep) {
                Err(halt) if self.watch.stopped() => return Err(halt),
                Err(_) => return Ok(None),
                Ok(()) if sweep.layer.len() == 0 => break,
                Ok(()) => {}
            }
            let summary = Summary::of(&sweep.layer);
            if summaries.len() == MOST_LAYERS || !summaries.iter().all(|earlier| earlier.excludes(summary)) {
                return Ok(None);
            }
            sweep.report(self)?;
            sizes.push(sweep.layer.len());
            summaries.push(summary);
        }
        self.usage.note(Technique::GradedSearch);
        Ok(Some(sizes))
    }

    fn graded_step(&self, sweep: &mut Sweep) -> Attempt<()> {
        if self.space.ending != Ending::Nothing {
            let verdicts = self.verdicts(&sweep.layer.slices())?;
            sweep.layer.retain(&verdicts.iter().map(|verdict| !verdict.is_final()).collect::<Vec<_>>());
        }
        sweep.try_step(self, Task::Moves, &Presence).map(drop)
    }
}
