//! A model in which every edge leads to the state that is kept for its target. To the engine it is a model like any.
//!
//! A goal or a win that a symmetry doesn't respect may be too rare for any sample to have. So every state that is
//! judged has its images judged too.

use super::orbit::{Orbits, Symmetry};
use crate::base::diagnostic::{Outcome, internal};
use crate::contract::{Edges, Expand, Kernel, Keys, Path, Refusal, Task};
use dashu_ratio::RBig;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

pub struct Quotient<'a> {
    inner: &'a dyn Expand,
    symmetry: Arc<Symmetry>,
    width: usize,
    /// The engine takes another address for new code, so the same two kernels are joined only once in a row.
    latest: RefCell<Option<Arc<Merging>>>,
    /// Set when a state and its image are judged differently.
    pub refusal: Cell<Option<Refusal>>,
}

struct Merging {
    task: Task,
    kernel: Arc<dyn Kernel>,
    images: Arc<dyn Kernel>,
    symmetry: Arc<Symmetry>,
    width: usize,
}

#[derive(Default)]
struct Scratch {
    orbits: Orbits,
    words: Vec<u64>,
    verdicts: Edges,
}

thread_local! {
    static SCRATCH: Cell<Scratch> = Cell::default();
}

fn with_scratch<T>(work: impl FnOnce(&mut Scratch) -> T) -> T {
    let mut scratch = SCRATCH.take();
    let result = work(&mut scratch);
    SCRATCH.set(scratch);
    result
}

enum Progress {
    Done,
    GivenUp,
    Differs(Refusal),
}

/// Whether a task is done on the states as they are, with no look at their images.
fn is_left_alone(task: Task) -> bool {
    matches!(task, Task::Estimate | Task::FineEstimate | Task::Images)
}

/// Does a task by `run`, which does any on the states as they are.
fn do_merged(
    (symmetry, width): (&Symmetry, usize),
    task: Task,
    keys: Keys,
    edges: &mut Edges,
    mut run: impl FnMut(Task, Keys, &mut Edges) -> bool,
) -> Progress {
    if !run(task, keys, edges) {
        return Progress::GivenUp;
    }
    with_scratch(|Scratch { orbits, words, verdicts }| {
        let images_of = |keys: Keys, images: &mut Edges| run(Task::Images, keys, images);
        if !task.is_probe() {
            // An edge that only opens a roll has no state in its key.
            for edge in (0..edges.chances.len()).filter(|&edge| !edges.leads_on(edge)).collect::<Vec<_>>() {
                let source = &keys.words[edges.sources[edge] as usize * keys.stride..][..width];
                edges.keys[edge * width..][..width].copy_from_slice(source);
            }
            if !symmetry.fill(Keys { words: &edges.keys, stride: width }, orbits, images_of) {
                return Progress::GivenUp;
            }
            symmetry.keep_least(&mut edges.keys, width, orbits);
            return Progress::Done;
        }
        words.clear();
        keys.records().for_each(|record| words.extend_from_slice(&record[..width]));
        let states = Keys { words, stride: width };
        if !symmetry.fill(states, orbits, images_of) {
            return Progress::GivenUp;
        }
        for images in symmetry.made(orbits, width) {
            if !run(task, images, verdicts) {
                return Progress::GivenUp;
            }
            let by_state = verdicts.scores.chunks_exact(symmetry.generators()).zip(&edges.scores);
            for (state, (theirs, own)) in by_state.enumerate() {
                let Some(generator) = theirs.iter().position(|verdict| verdict != own) else { continue };
                let image = state * symmetry.generators() + generator;
                return Progress::Differs(Refusal::FalseSymmetry {
                    state: states.record(state).to_vec(),
                    image: images.record(image).to_vec(),
                });
            }
        }
        Progress::Done
    })
}

impl Kernel for Merging {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        let run = |task: Task, keys: Keys, edges: &mut Edges| {
            if task == Task::Images { &self.images } else { &self.kernel }.expand(keys, edges)
        };
        matches!(do_merged((&self.symmetry, self.width), self.task, keys, edges, run), Progress::Done)
    }
}

impl Expand for Quotient<'_> {
    fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        let kernel = self.inner.kernel(task, states)?;
        if is_left_alone(task) {
            return Ok(kernel);
        }
        let Some((kernel, images)) = kernel.zip(self.inner.kernel(Task::Images, states)?) else { return Ok(None) };
        let mut latest = self.latest.borrow_mut();
        latest.take_if(|known| !(Arc::ptr_eq(&known.kernel, &kernel) && Arc::ptr_eq(&known.images, &images)));
        let join = || Arc::new(Merging { task, kernel, images, symmetry: self.symmetry.clone(), width: self.width });
        Ok(Some(latest.get_or_insert_with(join).clone()))
    }

    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        if is_left_alone(task) {
            return self.inner.expand(task, keys, edges);
        }
        let mut failure = None;
        let run = |task: Task, keys: Keys, edges: &mut Edges| {
            failure = self.run(task, keys, edges).err();
            failure.is_none()
        };
        match do_merged((&self.symmetry, self.width), task, keys, edges, run) {
            Progress::Done => return Ok(()),
            Progress::GivenUp => {}
            Progress::Differs(refusal) => self.refusal.set(Some(refusal)),
        }
        Err(failure.unwrap_or_else(|| internal("a symmetry has failed")))
    }

    fn is_fast(&self, task: Task) -> bool {
        self.inner.is_fast(task) && self.inner.is_fast(Task::Images)
    }

    fn least_cost(&self, sign: i64) -> Outcome<Option<i64>> {
        self.inner.least_cost(sign)
    }

    fn join_lane(&self, key: &[u64], lane: usize, keys: &mut Vec<u64>) {
        self.inner.join_lane(key, lane, keys);
    }

    fn long_chances(&self) -> Vec<RBig> {
        self.inner.long_chances()
    }
}

impl<'a> Quotient<'a> {
    pub fn new(inner: &'a dyn Expand, symmetry: Arc<Symmetry>, width: usize) -> Quotient<'a> {
        Quotient { inner, symmetry, width, latest: RefCell::new(None), refusal: Cell::new(None) }
    }

    pub(super) fn inner(&self) -> &dyn Expand {
        self.inner
    }

    pub(in crate::engine) fn symmetry(&self) -> &Symmetry {
        &self.symmetry
    }

    /// On the states as they are, by the best code that there is.
    fn run(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        match self.inner.kernel(task, keys.len())? {
            Some(kernel) if kernel.expand(keys, edges) => Ok(()),
            _ => self.inner.expand(task, keys, edges),
        }
    }

    /// Walks both models side by side, taking the first real edge that matches each of `edges`.
    pub(super) fn real_path(&self, start: &[u64], edges: impl Iterator<Item = (Task, u32)>) -> Outcome<Path> {
        let width = self.width;
        let mut kept = start.to_vec();
        let mut real = start.to_vec();
        let [mut from_kept, mut from_real] = [Edges::default(), Edges::default()];
        let mut path = Path::new();
        for (task, number) in edges {
            self.expand(task, Keys { words: &kept, stride: width }, &mut from_kept)?;
            self.expand(task, Keys { words: &real, stride: width }, &mut from_real)?;
            kept.copy_from_slice(&from_kept.keys[number as usize * width..][..width]);
            let matches = |(edge, key): &(usize, &[u64])| {
                **key == kept && from_real.scores.get(*edge) == from_kept.scores.get(number as usize)
            };
            let matching = from_real.keys.chunks_exact(width).enumerate().find(matches);
            let (edge, _) = matching.ok_or_else(|| internal("a run between images has no real one"))?;
            self.run(task, Keys { words: &real, stride: width }, &mut from_real)?;
            real.copy_from_slice(&from_real.keys[edge * width..][..width]);
            path.push(edge as u32);
        }
        Ok(path)
    }
}
