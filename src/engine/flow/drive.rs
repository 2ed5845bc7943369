//! Runs a task on many states: native code on all threads, and the evaluator on what that leaves.

use super::Engine;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::{Edges, Ending, Kernel, Keys, Task, Verdict};
use smallvec::SmallVec;
use std::sync::Arc;

/// A thread's share of the states, and what it has made of them.
#[derive(Default)]
pub struct Stretch<S> {
    pub(super) edges: Edges,
    pub output: S,
}

/// A stretch with the batches that it has still to expand.
pub(super) struct Share<'a, S> {
    pub stretch: &'a mut Stretch<S>,
    pub rest: &'a [Keys<'a>],
}

type Natively<'a, S> = &'a (dyn Fn(&dyn Kernel, &mut S, Keys, &mut Edges) -> bool + Sync);

pub(super) fn batches_of<'a>(sources: &[Keys<'a>], size: usize) -> Vec<Keys<'a>> {
    sources.iter().flat_map(|keys| keys.batches(size)).collect()
}

impl Engine<'_> {
    pub(in crate::engine) fn batches<'k>(&self, sources: &[Keys<'k>]) -> Vec<Keys<'k>> {
        batches_of(sources, self.tuning.batch)
    }

    /// Expands one batch on this thread, at little cost however small it is.
    #[inline]
    pub(in crate::engine) fn expand_batch(&self, task: Task, batch: Keys, edges: &mut Edges) -> Outcome<()> {
        self.watch.check()?;
        let at_hand = &mut *self.at_hand.borrow_mut();
        if let Some(kernel) = at_hand.kernel(task, batch.len(), |states| self.kernel(task, states))? {
            if kernel.expand(batch, edges) {
                self.usage.note(Technique::NativeBatch);
                return Ok(());
            }
            self.watch.check()?;
            self.usage.note(Technique::GivenUpBatch);
            at_hand.forget(task);
        }
        self.expand(task, batch, edges)
    }

    /// Hands the edges of `sources` to `consume`, on this thread.
    #[inline]
    pub(in crate::engine) fn expand_in_order(
        &self,
        task: Task,
        sources: Keys,
        edges: &mut Edges,
        mut consume: impl FnMut(Keys, &Edges) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut taken = 0;
        while taken < sources.len() {
            let batch = sources.part(taken..sources.len().min(taken + self.batch_size.get().batch(&self.tuning)));
            self.expand_batch(task, batch, edges)?;
            self.batch_size.update(|size| size.after(batch.len(), edges.sources.len()));
            consume(batch, edges)?;
            taken += batch.len();
        }
        Ok(())
    }

    /// Whether this many states are worth more threads than one.
    pub(in crate::engine) fn is_shared(&self, states: usize) -> bool {
        self.workers.stretches(states) > 1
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
        self.drive_within(usize::MAX, task, batches, stretches, &consume)
    }

    /// The same in at most this many stretches.
    #[inline(never)]
    pub(super) fn drive_within<S: Send + Default>(
        &self,
        most_stretches: usize,
        task: Task,
        batches: &[Keys],
        stretches: &mut Vec<Stretch<S>>,
        consume: &(dyn Fn(&mut S, Keys, &Edges) + Sync),
    ) -> Outcome<usize> {
        let states = batches.iter().map(|batch| batch.len()).sum();
        let mut kernel = if states == 0 { None } else { self.kernel(task, states)? };
        let count = if kernel.is_some() { self.workers.stretches(states).min(most_stretches) } else { 1 };
        if stretches.len() < count {
            stretches.resize_with(count, Stretch::default);
        }
        let parts = batches.chunks(batches.len().div_ceil(count).max(1));
        let mut shares: SmallVec<[Share<S>; 4]> =
            stretches.iter_mut().zip(parts).map(|(stretch, rest)| Share { stretch, rest }).collect();
        self.drive_shares(
            task,
            &mut kernel,
            &mut shares,
            &|kernel, _, batch, edges| kernel.expand(batch, edges),
            consume,
        )?;
        Ok(shares.len())
    }

    /// Expands each share's batches in order, by `natively` where that succeeds. It leaves the latest kernel in `kernel`.
    pub(super) fn drive_shares<S: Send>(
        &self,
        task: Task,
        kernel: &mut Option<Arc<dyn Kernel>>,
        shares: &mut [Share<S>],
        natively: Natively<S>,
        consume: &(dyn Fn(&mut S, Keys, &Edges) + Sync),
    ) -> Outcome<()> {
        let watch = self.watch;
        let states = shares.iter().flat_map(|share| share.rest).map(|batch| batch.len()).sum();
        let mut native_batches = shares.iter().map(|share| share.rest.len()).sum();
        let run_natively = |kernel: &dyn Kernel, share: &mut Share<S>| {
            while let [batch, later @ ..] = share.rest
                && !watch.stopped()
                && natively(kernel, &mut share.stretch.output, *batch, &mut share.stretch.edges)
            {
                consume(&mut share.stretch.output, *batch, &share.stretch.edges);
                share.rest = later;
            }
        };
        if let Some(kernel) = &kernel {
            self.workers.each(states, shares, |_, share| run_natively(&**kernel, share));
        }
        // What native code has left is done in order, so the same error is met on any number of threads.
        for place in 0..shares.len() {
            while let Share { stretch, rest: [batch, later @ ..] } = &mut shares[place] {
                watch.check()?;
                native_batches -= 1;
                self.usage.add(Technique::GivenUpBatch, kernel.is_some().into());
                self.expand(task, *batch, &mut stretch.edges)?;
                consume(&mut stretch.output, *batch, &stretch.edges);
                shares[place].rest = later;
                // That work may have paid for compiling, or for compiling better.
                let Some(latest) = self.kernel(task, 0)? else { continue };
                if kernel.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, &latest)) {
                    run_natively(&*latest, &mut shares[place]);
                } else {
                    self.workers.each(states, &mut shares[place..], |_, share| run_natively(&*latest, share));
                    *kernel = Some(latest);
                }
            }
        }
        self.usage.add(Technique::NativeBatch, native_batches);
        Ok(())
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
        let mut verdicts = Vec::new();
        self.add_verdicts(sources, &mut Edges::default(), &mut verdicts)?;
        Ok(verdicts)
    }

    /// The same for states that are to be given this task. A sweep's have no verdict until it has no step left.
    pub(in crate::engine) fn verdicts_before(&self, task: Option<Task>, states: Keys) -> Outcome<Vec<Verdict>> {
        if let Some(Task::Step(_)) = task { Ok(vec![Verdict::OPEN; states.len()]) } else { self.verdicts(&[states]) }
    }

    /// As `verdicts`, with buffers of the caller's.
    #[inline]
    pub(in crate::engine) fn add_verdicts(
        &self,
        sources: &[Keys],
        scratch: &mut Edges,
        verdicts: &mut Vec<Verdict>,
    ) -> Outcome<()> {
        let states: usize = sources.iter().map(|keys| keys.len()).sum();
        let task = match self.space.ending {
            Ending::Nothing => {
                verdicts.resize(verdicts.len() + states, Verdict::of_goal(self.space.schedule.is_some()));
                return Ok(());
            }
            Ending::Goal => Task::Goal,
            Ending::Judge => Task::Judge,
        };
        let verdict = |&value: &i64| match task {
            Task::Goal => Verdict::of_goal(value != 0),
            _ => Verdict::from_code(value).expect("internal error: a position has no verdict"),
        };
        let add =
            |verdicts: &mut Vec<Verdict>, _: Keys, edges: &Edges| verdicts.extend(edges.scores.iter().map(verdict));
        if let [keys] = sources
            && states <= self.tuning.batch
        {
            return self.expand_in_order(task, *keys, scratch, |batch, edges| {
                add(verdicts, batch, edges);
                Ok(())
            });
        }
        let mut stretches = Vec::new();
        self.drive(task, &self.batches(sources), &mut stretches, add)?;
        stretches.iter().for_each(|stretch| verdicts.extend(&stretch.output));
        Ok(())
    }
}
