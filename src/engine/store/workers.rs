//! The threads that share a question's work.

use crate::base::locks::locked;
use crate::base::system::{self, Instant, worker_stack_bytes};
use crate::base::tuning::Tuning;
use crate::base::usage::{Technique, Usage};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The threads start only when there is work enough for them.
pub struct Workers {
    threads: Cell<usize>,
    /// The least work in a stretch.
    stretch: Cell<usize>,
    /// Memory may allow fewer than the threads would like.
    most_stretches: Cell<usize>,
    usage: Arc<Usage>,
    pool: RefCell<Option<Rc<rayon_core::ThreadPool>>>,
    /// Why the threads could not be started, until that has been reported.
    failure: Cell<Option<String>>,
}

/// Each thread gets this many stretches, so that uneven ones even out. Less work than that isn't shared.
const STRETCHES: usize = 4;
/// A shorter wait, for the other threads or for more work, is spent awake.
const WORTH_SLEEPING: Duration = Duration::from_millis(1);

thread_local! {
    static IS_LINGERING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps a thread of the pool at work for as long as tasks follow each other closely. By itself it would fall asleep
/// between two, and waking it can take longer than the next one does.
fn linger() {
    if IS_LINGERING.replace(true) {
        return;
    }
    let mut idle_since = Instant::now();
    while idle_since.elapsed() < WORTH_SLEEPING {
        match rayon_core::yield_now() {
            Some(rayon_core::Yield::Executed) => idle_since = Instant::now(),
            _ => std::thread::yield_now(),
        }
    }
    IS_LINGERING.set(false);
}

impl Workers {
    pub fn new(usage: Arc<Usage>) -> Workers {
        let stretch = Cell::new(Tuning::STANDARD.stretch);
        let most_stretches = Cell::new(usize::MAX);
        Workers {
            threads: Cell::new(1),
            stretch,
            most_stretches,
            usage,
            pool: RefCell::new(None),
            failure: Cell::new(None),
        }
    }

    pub fn configure(&self, threads: usize, tuning: &Tuning) {
        self.stretch.set(tuning.stretch);
        if self.threads.replace(threads.max(1)) != threads.max(1) {
            self.pool.take();
        }
    }

    pub fn threads(&self) -> usize {
        self.threads.get()
    }

    pub fn take_failure(&self) -> Option<String> {
        self.failure.take()
    }

    /// Into how many stretches to cut `work`.
    pub fn stretches(&self, work: usize) -> usize {
        let threads = self.threads.get();
        let most = work / self.stretch.get();
        if threads == 1 || most < STRETCHES { 1 } else { most.min(threads * STRETCHES).min(self.most_stretches.get()) }
    }

    /// Does `work` in no more stretches at a time than this, which is at least one.
    pub fn within<T>(&self, most_stretches: usize, work: impl FnOnce() -> T) -> T {
        let outer = self.most_stretches.replace(most_stretches.min(self.most_stretches.get()));
        let result = work();
        self.most_stretches.set(outer);
        result
    }

    /// Without the other threads, the calling one does everything.
    fn pool(&self) -> Option<Rc<rayon_core::ThreadPool>> {
        let mut pool = self.pool.borrow_mut();
        if pool.is_none() {
            let builder = rayon_core::ThreadPoolBuilder::new().num_threads(self.threads.get() - 1);
            let prepares = self.usage.takes(Technique::PreparedHeap);
            let prepare = move || _ = prepares.then(system::prepare_own_heap);
            prepare();
            let builder = builder.start_handler(move |_| prepare());
            match builder.stack_size(worker_stack_bytes(self.threads.get())).build() {
                Ok(started) => *pool = Some(Rc::new(started)),
                Err(error) => {
                    self.failure.set(Some(error.to_string()));
                    self.threads.set(1);
                }
            }
        }
        pool.clone()
    }

    /// Runs `chore` on this thread, and on each other that has been started.
    pub fn on_every_thread(&self, chore: impl Fn() + Sync) {
        if let Some(pool) = &*self.pool.borrow() {
            pool.broadcast(|_| chore());
        }
        chore();
    }

    /// Has the threads keep, between them, no more than about this many bytes that they have freed.
    pub fn cap_free_memory(&self, bytes: usize) {
        system::cap_free_memory(bytes / self.threads());
        self.on_every_thread(system::trim_own_heap);
    }

    /// Runs `main` on this thread, and a `chore` of the size `work` on another meanwhile.
    pub fn beside<R>(&self, work: usize, chore: impl FnOnce() + Send, main: impl FnOnce() -> R) -> R {
        let Some(pool) = (self.stretches(work) > 1).then(|| self.pool()).flatten() else {
            chore();
            return main();
        };
        pool.in_place_scope(|scope| {
            scope.spawn(|_| chore());
            main()
        })
    }

    /// The calling thread takes its share too, as waking it again would cost as much as a small task.
    pub fn each<T: Send>(&self, work: usize, items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
        self.each_by(work, items, &task);
    }

    #[inline(never)]
    fn each_by<T: Send>(&self, work: usize, items: &mut [T], task: &(dyn Fn(usize, &mut T) + Sync)) {
        let helpers = self.threads.get().min(items.len()).min(self.stretches(work)).saturating_sub(1);
        if helpers == 0 {
            return items.iter_mut().enumerate().for_each(|(place, item)| task(place, item));
        }
        let queue = Mutex::new(items.iter_mut().enumerate());
        let next = || locked(&queue).next();
        self.together(helpers, &|| std::iter::from_fn(next).for_each(|(place, item)| task(place, item)));
    }

    /// Runs `work_off` on this thread and on some others.
    fn together(&self, helpers: usize, work_off: &(dyn Fn() + Sync)) {
        let Some(pool) = self.pool() else { return work_off() };
        self.usage.note(Technique::Threads);
        let busy = AtomicUsize::new(0);
        pool.in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| {
                    busy.fetch_add(1, Ordering::Relaxed);
                    work_off();
                    busy.fetch_sub(1, Ordering::Relaxed);
                    if !IS_LINGERING.get() {
                        rayon_core::spawn(linger);
                    }
                });
            }
            work_off();
            let finished = Instant::now();
            while busy.load(Ordering::Relaxed) > 0 && finished.elapsed() < WORTH_SLEEPING {
                std::thread::yield_now();
            }
        });
    }
}
