//! A model in which every edge leads to the state that is kept for its target. No algorithm need know of it.
//!
//! Each state's images are expanded and judged beside it, which proves the symmetry there.

use super::orbit::Symmetry;
use super::proof::{Flaw, Prover, Run, Unproved, fill_markers};
use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::contract::{Edges, Expand, Kernel, Keys, Path, Task};
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub struct Quotient<'a> {
    inner: &'a dyn Expand,
    merger: Arc<Merger>,
    /// The engine takes another address for new code, so the same two kernels are joined only once in a row.
    latest: RefCell<Option<Arc<Merging>>>,
    /// Hears why the proof has failed, and gives the error that ends the work.
    on_flaw: &'a dyn Fn(Flaw) -> Fault,
}

struct Merger {
    symmetry: Arc<Symmetry>,
    width: usize,
    /// Whether every state has been met, so that none needs the proof again.
    is_proved: AtomicBool,
}

struct Merging {
    task: Task,
    kernel: Arc<dyn Kernel>,
    images: Arc<dyn Kernel>,
    merger: Arc<Merger>,
}

thread_local! {
    static PROVER: Cell<Prover> = Cell::default();
}

impl Merger {
    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges, run: Run) -> Result<(), Unproved> {
        if !run(task, keys, edges) {
            return Err(Unproved::GivenUp);
        }
        let mut prover = PROVER.take();
        let result = self.merge(&mut prover, task, keys, edges, run);
        PROVER.set(prover);
        result
    }

    fn merge(&self, prover: &mut Prover, task: Task, keys: Keys, edges: &mut Edges, run: Run) -> Result<(), Unproved> {
        let Merger { symmetry, width, .. } = self;
        let is_proved = self.is_proved.load(Relaxed);
        if task.is_probe() {
            return if is_proved {
                Ok(())
            } else {
                prover.check_verdicts(symmetry, task, (keys, *width), &edges.scores, run)
            };
        }
        let mut targets = std::mem::take(&mut edges.keys);
        fill_markers(&mut targets, *width, edges, keys);
        edges.keys = targets;
        if is_proved {
            return prover.represent_again(symmetry, &mut edges.keys, *width, run);
        }
        prover.represent(symmetry, &mut edges.keys, *width, run)?;
        prover.check_edges(symmetry, task, (keys, *width), edges, run)
    }
}

impl Kernel for Merging {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        let mut run = |task: Task, keys: Keys, edges: &mut Edges| {
            if task == Task::Images { &self.images } else { &self.kernel }.expand(keys, edges)
        };
        self.merger.expand(self.task, keys, edges, &mut run).is_ok()
    }
}

impl<'a> Quotient<'a> {
    pub fn new(
        inner: &'a dyn Expand,
        symmetry: Arc<Symmetry>,
        width: usize,
        on_flaw: &'a dyn Fn(Flaw) -> Fault,
    ) -> Quotient<'a> {
        let merger = Arc::new(Merger { symmetry, width, is_proved: AtomicBool::new(false) });
        Quotient { inner, merger, latest: RefCell::new(None), on_flaw }
    }

    pub(super) fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        let kernel = self.inner.kernel(task, states)?;
        let Some((kernel, images)) = kernel.zip(self.inner.kernel(Task::Images, states)?) else { return Ok(None) };
        let mut latest = self.latest.borrow_mut();
        latest.take_if(|known| !(Arc::ptr_eq(&known.kernel, &kernel) && Arc::ptr_eq(&known.images, &images)));
        let join = || Arc::new(Merging { task, kernel, images, merger: self.merger.clone() });
        Ok(Some(latest.get_or_insert_with(join).clone()))
    }

    pub(super) fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        self.proving(|task, keys, edges| self.run(task, keys, edges), |run| self.merger.expand(task, keys, edges, run))
    }

    /// Every state that runs reach has been expanded or judged.
    pub(super) fn note_proved(&self) {
        self.merger.is_proved.store(true, Relaxed);
    }

    /// Makes some checks, whose tasks `expand` does on the states as they are.
    #[inline]
    pub(in crate::engine) fn proving(
        &self,
        mut expand: impl FnMut(Task, Keys, &mut Edges) -> Outcome<()>,
        checks: impl FnOnce(Run) -> Result<(), Unproved>,
    ) -> Outcome<()> {
        let mut failure = None;
        let proved = checks(&mut |task, keys, edges| {
            failure = expand(task, keys, edges).err();
            failure.is_none()
        });
        proved.map_err(|unproved| match unproved {
            Unproved::Flawed(flaw) => (self.on_flaw)(flaw),
            Unproved::GivenUp => failure.unwrap_or_else(|| internal("some states have more images than others")),
        })
    }

    pub(in crate::engine) fn symmetry(&self) -> &Symmetry {
        &self.merger.symmetry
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
        let width = self.merger.width;
        let mut kept = start.to_vec();
        let mut real = start.to_vec();
        let mut from_kept = Edges::default();
        let mut from_real = Edges::default();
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
