//! Threads, and the choice of instructions by the processor at hand.

use rayon::prelude::*;
use std::cell::OnceCell;

/// The threads start only when there is work enough for them.
pub struct Workers {
    threads: usize,
    pool: OnceCell<Option<rayon::ThreadPool>>,
}

/// Below this many states or edges, waking a thread costs more than it saves.
const WORTH_SHARING: usize = 4096;

impl Workers {
    pub fn new(threads: usize) -> Workers {
        Workers { threads: threads.max(1), pool: OnceCell::new() }
    }

    /// Into how many stretches to cut `work`, so that uneven ones even out.
    pub fn stretches(&self, work: usize) -> usize {
        if self.threads == 1 || work < WORTH_SHARING { 1 } else { (self.threads * 2).min(work / 1024) }
    }

    pub fn each<T: Send>(&self, work: usize, items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
        let start = || rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().ok();
        if items.len() > 1
            && self.stretches(work) > 1
            && let Some(pool) = self.pool.get_or_init(start)
        {
            pool.install(|| items.par_iter_mut().enumerate().for_each(|(place, item)| task(place, item)));
        } else {
            items.iter_mut().enumerate().for_each(|(place, item)| task(place, item));
        }
    }
}

/// Runs `work`, which must be marked for inlining, compiled for vectors and bit counting if the
/// processor has them.
#[inline(always)]
pub fn with_best_instructions<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn modern<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            // SAFETY: the processor has every feature that `modern` enables.
            return unsafe { modern(work) };
        }
    }
    work()
}
