//! Learns how a model's symmetries combine, and checks their promise, on a sample of its states.
//!
//! A state and its image must be judged alike, and their edges must pair off: the same score and chance, and targets
//! that are images of each other. Where they don't pair off, the promise may still be true, so the two futures
//! are compared as trees. If that shows neither, the symmetry is not used.

mod elements;
mod futures;
mod sample;

use crate::contract::{Attempt, Edges, Halt, Keys, Refusal, Task, Verdict};
use crate::engine::flow::{Engine, Orbits, Symmetry};
use futures::{Futures, Likeness, outline};
use sample::Stage;

/// Images made for the check, after which only a few states of each layer are checked.
const THOROUGH_IMAGES: usize = 1_000_000;
const FEW_STATES: usize = 4;

pub enum Finding {
    Confirmed(Symmetry),
    /// The sample has a mistake of the model's, which the question itself will meet if it matters.
    Untested,
    TooManyImages,
    /// These two keys are not seen to be alike.
    Doubtful([Vec<u64>; 2]),
}

impl Engine<'_> {
    pub fn find_symmetry(&self) -> Attempt<Finding> {
        let Some(stages) = self.unless_mistaken(sample::stages(self))? else { return Ok(Finding::Untested) };
        let Some(symmetry) = elements::learn(self, &stages)? else { return Ok(Finding::TooManyImages) };
        Ok(self.unless_mistaken(self.check(symmetry, &stages))?.unwrap_or(Finding::Untested))
    }

    fn unless_mistaken<T>(&self, attempt: Attempt<T>) -> Attempt<Option<T>> {
        match attempt {
            Err(Halt::Failed(_)) if !self.watch.stopped() => Ok(None),
            other => other.map(Some),
        }
    }

    fn check(&self, symmetry: Symmetry, stages: &[Stage]) -> Attempt<Finding> {
        let width = self.space.width();
        let tasks: Vec<Task> = stages.iter().map_while(|stage| stage.task).collect();
        let mut futures = Futures::new(self, &tasks, stages.last().is_some_and(|stage| stage.task.is_none()));
        let mut images = Edges::default();
        let mut made = 0;
        // A sweep's start is never replaced.
        for (time, stage) in stages.iter().enumerate().skip(self.space.plan.is_some().into()) {
            let mut states = Keys { words: &stage.words, stride: width };
            if made > THOROUGH_IMAGES {
                states = states.part(0..states.len().min(FEW_STATES));
            }
            self.expand_batch(Task::Images, states, &mut images)?;
            let own = self.outlines(&symmetry, stage.task, states, &mut made)?;
            let theirs = self.outlines(&symmetry, stage.task, Keys { words: &images.keys, ..states }, &mut made)?;
            for ((&source, image), outline) in images.sources.iter().zip(images.keys.chunks_exact(width)).zip(theirs) {
                if outline == own[source as usize] {
                    continue;
                }
                let state = &stage.words[source as usize * width..][..width];
                match futures.compare(state, image, time)? {
                    Likeness::Same => {}
                    Likeness::Unknown => return Ok(Finding::Doubtful([state.to_vec(), image.to_vec()])),
                    Likeness::Different => {
                        return Err(Refusal::FalseSymmetry { state: state.to_vec(), image: image.to_vec() }.into());
                    }
                }
            }
        }
        Ok(Finding::Confirmed(symmetry))
    }

    /// For each state, a hash of its verdict and of its edges to the states that are kept.
    fn outlines(&self, symmetry: &Symmetry, task: Option<Task>, states: Keys, made: &mut usize) -> Attempt<Vec<u64>> {
        let width = states.stride;
        let verdicts = self.verdicts_before(task, states)?;
        let open = states.records().zip(&verdicts).filter(|(_, verdict)| !verdict.is_final() && task.is_some());
        let words: Vec<u64> = open.flat_map(|(key, _)| key.iter().copied()).collect();
        let mut edges = Edges::default();
        if let Some(task) = task {
            self.expand_batch(task, Keys { words: &words, stride: width }, &mut edges)?;
        }
        let mut targets: Vec<u64> = edges.targets(width).flatten().copied().collect();
        *made += targets.len() / width * symmetry.images();
        self.represent(symmetry, &mut targets, &mut Orbits::default())?;

        let mut targets = targets.chunks_exact(width).map(futures::hash);
        let mut ranges = edges.by_source(words.len() / width);
        let of_state = |verdict: &Verdict| {
            let own = if verdict.is_final() { None } else { ranges.next() };
            outline(*verdict, &edges, own.unwrap_or(0..0), &mut targets)
        };
        Ok(verdicts.iter().map(of_state).collect())
    }
}
