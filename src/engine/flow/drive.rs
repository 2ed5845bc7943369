//! Runs a task on many states: native code on all threads, and the evaluator on what that leaves.

use super::Engine;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::Technique;
use crate::contract::{Edges, Ending, Kernel, Keys, Task, Verdict};
use smallvec::SmallVec;
use std::sync::Arc;

/// A thread's share of the states, and what it has made of them.
#[derive(Default)]
pub struct Stretch<S> {
    edges: Edges,
    pub output: S,
}

/// A stretch with the batches that it has still to expand.
struct Share<'a, S> {
    stretch: &'a mut Stretch<S>,
    rest: &'a [Keys<'a>],
}

pub(super) fn batches_of<'a>(sources: &[Keys<'a>], size: usize) -> Vec<Keys<'a>> {
    let cut = |keys: &Keys<'a>| {
        let stride = keys.stride;
        keys.words.chunks(size * stride).map(move |words| Keys { words, stride })
    };
    sources.iter().flat_map(cut).collect()
}

impl Engine<'_> {
    pub(in crate::engine) fn batches<'k>(&self, sources: &[Keys<'k>]) -> Vec<Keys<'k>> {
        batches_of(sources, self.tuning.batch)
    }

    /// Expands `batches` and hands their edges to `consume`, in order within each stretch.
    /// Returns how many stretches were used.
    pub(in crate::engine) fn drive<S: Send + Default>(
        &self,
        task: Task,
        batches: &[Keys],
        stretches: &mut Vec<Stretch<S>>,
        consume: impl Fn(&mut S, Keys, &Edges) + Sync,
    ) -> Outcome<usize> {
        let states = batches.iter().map(|batch| batch.len()).sum();
        let mut kernel = if states == 0 { None } else { self.expander.kernel(task, states)? };
        let count = if kernel.is_some() { self.workers.stretches(states) } else { 1 };
        if stretches.len() < count {
            stretches.resize_with(count, Stretch::default);
        }
        let parts = batches.chunks(batches.len().div_ceil(count).max(1));
        let mut shares: SmallVec<[Share<S>; 4]> =
            stretches.iter_mut().zip(parts).map(|(stretch, rest)| Share { stretch, rest }).collect();
        let watch = self.watch;
        let run_natively = |kernel: &dyn Kernel, share: &mut Share<S>| {
            while let [batch, later @ ..] = share.rest
                && !watch.stopped()
                && kernel.expand(*batch, &mut share.stretch.edges)
            {
                consume(&mut share.stretch.output, *batch, &share.stretch.edges);
                share.rest = later;
            }
        };
        if let Some(kernel) = &kernel {
            self.workers.each(states, &mut shares, |_, share| run_natively(&**kernel, share));
        }
        // What native code has left is done in order, so the same error is met on any number of threads.
        let mut native_batches = batches.len();
        for place in 0..shares.len() {
            while let Share { stretch, rest: [batch, later @ ..] } = &mut shares[place] {
                watch.check()?;
                native_batches -= 1;
                self.usage.add(Technique::GivenUpBatch, kernel.is_some().into());
                self.expander.expand(task, *batch, &mut stretch.edges)?;
                consume(&mut stretch.output, *batch, &stretch.edges);
                shares[place].rest = later;
                // That work may have paid for compiling, or for compiling better.
                let Some(latest) = self.expander.kernel(task, 0)? else { continue };
                if kernel.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, &latest)) {
                    run_natively(&*latest, &mut shares[place]);
                } else {
                    self.workers.each(states, &mut shares[place..], |_, share| run_natively(&*latest, share));
                    kernel = Some(latest);
                }
            }
        }
        self.usage.add(Technique::NativeBatch, native_batches);
        Ok(shares.len())
    }

    /// The value of a probe at each of the keys.
    pub(in crate::engine) fn probe(&self, task: Task, sources: &[Keys]) -> Outcome<Vec<i64>> {
        let mut stretches = Vec::new();
        self.drive(task, &self.batches(sources), &mut stretches, |values: &mut Vec<i64>, _, edges| {
            values.extend(&edges.scores)
        })?;
        Ok(stretches.into_iter().flat_map(|stretch| stretch.output).collect())
    }

    /// How things stand in states of a graph, or of a sweep's last layer.
    pub(in crate::engine) fn verdicts(&self, sources: &[Keys]) -> Outcome<Vec<Verdict>> {
        match self.space.ending {
            Ending::Nothing => {
                let count = sources.iter().map(|keys| keys.len()).sum();
                Ok(vec![Verdict::of_goal(self.space.plan.is_some()); count])
            }
            Ending::Goal => {
                Ok(self.probe(Task::Goal, sources)?.into_iter().map(|met| Verdict::of_goal(met != 0)).collect())
            }
            Ending::Judge => {
                let verdict = |code| Verdict::from_code(code).ok_or_else(|| internal("a position has no verdict"));
                self.probe(Task::Judge, sources)?.into_iter().map(verdict).collect()
            }
        }
    }
}
