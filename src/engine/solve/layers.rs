//! How many states there are after each step of a sweep, or at each distance in a graph.

use crate::base::diagnostic::Outcome;
use crate::base::limits;
use crate::contract::{Attempt, Ending, Keys, Plan, Refusal, Task, Verdict, steps};
use crate::engine::flow::{Engine, Stretch, Sweep, Workspace};
use crate::engine::store::algebra::Presence;
use crate::engine::store::table::Table;

impl Engine<'_> {
    /// It looks at no goal, but a game's play stops where it is decided.
    pub fn layer_sizes(&self) -> Attempt<Vec<usize>> {
        let Some(plan) = self.space.plan else { return self.distances() };
        if Plan::length(plan) > limits::ITEMS as u128 {
            return Err(Refusal::TooManyLayers.into());
        }
        let mut sweep = Sweep::begin(self, &[]);
        let mut sizes = vec![1];
        for task in steps(plan) {
            self.watch.check()?;
            sweep.try_step(self, task, &Presence)?;
            sweep.report(self);
            sizes.push(sweep.layer.len());
        }
        Ok(sizes)
    }

    /// Breadth first, with no edges and no numbers for the states.
    fn distances(&self) -> Attempt<Vec<usize>> {
        let mut seen = Table { lasting: true, ..Table::of_one(&self.space.start, &[]) };
        let mut workspace = Workspace::default();
        let mut open = Vec::new();
        let mut sizes = Vec::new();
        let stride = seen.width;
        loop {
            let layer = seen.newcomers();
            let Some(&sample) = layer.first() else { return Ok(sizes) };
            let size = layer.iter().map(|keys| keys.len()).sum();
            sizes.push(size);
            self.observer.layer(size, sample);
            self.copy_open_states(&layer, size, &mut open)?;
            let sources: Vec<Keys> = open.iter().map(|stretch| Keys { words: &stretch.output, stride }).collect();
            self.spread(Task::Moves, &sources, &mut seen, &Presence, &mut workspace, None)?;
        }
    }

    /// The table is about to grow, so the states to expand are copied out of it.
    fn copy_open_states(&self, layer: &[Keys], size: usize, open: &mut Vec<Stretch<Vec<u64>>>) -> Outcome<()> {
        open.resize_with(open.len().max(self.workers.stretches(size)), Stretch::default);
        for stretch in open.iter_mut() {
            stretch.output.clear();
        }
        if self.space.ending == Ending::Judge {
            self.drive(Task::Judge, &self.batches(layer), open, |open, batch, edges| {
                for (key, &code) in batch.records().zip(&edges.scores) {
                    if !Verdict::from_code(code).expect("internal error: a position has no verdict").is_final() {
                        open.extend(key);
                    }
                }
            })?;
            return Ok(());
        }
        let parts = layer.chunks(layer.len().div_ceil(open.len()));
        self.workers.each(size, &mut open.iter_mut().zip(parts).collect::<Vec<_>>(), |_, (open, part)| {
            for keys in *part {
                open.output.extend(keys.words);
            }
        });
        Ok(())
    }
}
