//! The same services in a browser, as far as it has them. `web/page/engine.ts` is the host.
//!
//! There is one thread, and so no watchdog. Where the memory or the browser's own stack runs out, the host gets an exception and
//! throws this instance away.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

#[link(wasm_import_module = "host")]
#[allow(improper_ctypes, reason = "the host only passes the closure's address back")]
unsafe extern "C" {
    /// Since some fixed time. It never goes back.
    safe fn milliseconds() -> f64;
    safe fn out_of_memory() -> !;
    /// Calls the function on a new stack, or on this one if the browser can't make any. It comes back even if that has thrown.
    safe fn call_on_new_stack(function: extern "C" fn(&mut &mut dyn FnMut()), argument: &mut &mut dyn FnMut());
    safe fn throw_again() -> !;
}

/// As that of the standard library, which has no clock here.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(Duration);

impl Instant {
    pub fn now() -> Instant {
        Instant(Duration::from_secs_f64(milliseconds() / 1e3))
    }

    pub fn elapsed(&self) -> Duration {
        Instant::now().0.saturating_sub(self.0)
    }

    pub fn checked_add(&self, time: Duration) -> Option<Instant> {
        self.0.checked_add(time).map(Instant)
    }
}

impl std::ops::Add<Duration> for Instant {
    type Output = Instant;

    fn add(self, time: Duration) -> Instant {
        Instant(self.0 + time)
    }
}

static BYTES_IN_USE: AtomicUsize = AtomicUsize::new(0);
static MOST_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The allocator that the module must have. WebAssembly's memory never shrinks, so its size doesn't tell what is in use.
pub struct MeteredAllocator;

fn metered(freed: usize, taken: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let in_use = (BYTES_IN_USE.load(Relaxed) - freed).saturating_add(taken);
    let block = if in_use <= MOST_BYTES.load(Relaxed) { allocate() } else { out_of_memory() };
    if block.is_null() {
        out_of_memory();
    }
    BYTES_IN_USE.store(in_use, Relaxed);
    block
}

// SAFETY: each call goes on to the system's allocator as it came, or never returns.
unsafe impl GlobalAlloc for MeteredAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        metered(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        metered(layout.size(), size, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES_IN_USE.store(BYTES_IN_USE.load(Relaxed) - layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn refuse_memory_above(bytes: u64) {
    MOST_BYTES.store(usize::try_from(bytes).unwrap_or(usize::MAX), Relaxed);
}

pub fn resident_memory() -> u64 {
    BYTES_IN_USE.load(Relaxed) as u64
}

/// Of the 4 GB that can be addressed. The rest is left for the gaps between blocks.
pub fn available_memory() -> u64 {
    2_500_000_000
}

pub type Pages = Vec<u8>;

/// They take memory at once, so a very large table is better hashed.
pub fn zeroed_pages(bytes: usize) -> Option<Pages> {
    (bytes <= 1 << 28).then(|| vec![0; bytes])
}

/// Of the stack in the module's memory, which the linker puts first, to grow down to zero.
pub fn remaining_stack() -> Option<usize> {
    let here = 0u8;
    Some((&raw const here).addr())
}

/// A browser's own stack holds only some hundreds of the evaluator's calls, so each this many get a new one.
const LEVELS_ON_A_STACK: usize = 64;
static LEVELS: AtomicUsize = AtomicUsize::new(1);

#[inline(always)]
pub fn nested<T>(work: impl FnOnce() -> T) -> T {
    let level = LEVELS.fetch_add(1, Relaxed);
    let result = if level.is_multiple_of(LEVELS_ON_A_STACK) { on_new_stack(work) } else { work() };
    LEVELS.store(level, Relaxed);
    result
}

#[cold]
#[inline(never)]
fn on_new_stack<T>(work: impl FnOnce() -> T) -> T {
    extern "C" fn call(work: &mut &mut dyn FnMut()) {
        work()
    }
    let mut work = Some(work);
    let mut result = None;
    let mut once: &mut dyn FnMut() = &mut || result = work.take().map(|work| work());
    call_on_new_stack(call, &mut once);
    result.unwrap_or_else(|| throw_again())
}

pub fn with_stack<T>(_needed: usize, _growth: usize, work: impl FnOnce() -> T) -> T {
    nested(work)
}

pub fn process_name(_: u32) -> Option<String> {
    None
}

pub fn free_disk_space(_: &Path) -> io::Result<u64> {
    Err(ErrorKind::Unsupported.into())
}

pub fn fill_at_random(_: &mut [u8]) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}
