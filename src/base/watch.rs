//! Ends a run when its time or memory is used up, or when it is cancelled.

use crate::base::diagnostic::{Fault, Outcome, limit};
use crate::base::limits;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

const RUNNING: u8 = 0;
const OUT_OF_TIME: u8 = 1;
const OUT_OF_MEMORY: u8 = 2;
const CANCELLED: u8 = 3;

/// A flag that long computations poll, raised by a background thread.
pub struct Watch {
    state: AtomicU8,
    /// When the clock started, and how long it may run.
    time: Option<(Instant, Duration)>,
    peak_memory: AtomicU64,
    memory: u64,
    cancel: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(time: Option<(Instant, Duration)>, memory: Option<u64>, cancel: Arc<AtomicBool>) -> Watch {
        let memory = memory.unwrap_or_else(|| (available_memory() / 10 * 8).min(address_space_share()));
        Watch { state: AtomicU8::new(RUNNING), peak_memory: AtomicU64::new(0), time, memory, cancel }
    }

    /// Runs `work` while a second thread keeps an eye on the limits.
    pub fn over<T>(&self, work: impl FnOnce() -> T) -> T {
        self.inspect();
        std::thread::scope(|scope| {
            let (_running, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                while finished.recv_timeout(Duration::from_millis(4)) == Err(mpsc::RecvTimeoutError::Timeout) {
                    self.inspect();
                }
            });
            work()
        })
    }

    fn inspect(&self) {
        if self.cancel.load(Relaxed) {
            self.raise(CANCELLED);
        } else if self.time.is_some_and(|(started, time)| started.elapsed() > time) {
            self.raise(OUT_OF_TIME);
        } else if self.peak_memory() > self.memory {
            self.raise(OUT_OF_MEMORY);
        }
    }

    pub fn peak_memory(&self) -> u64 {
        let now = resident_memory();
        self.peak_memory.fetch_max(now, Relaxed).max(now)
    }

    fn raise(&self, reason: u8) {
        _ = self.state.compare_exchange(RUNNING, reason, Relaxed, Relaxed);
    }

    #[inline]
    pub fn stopped(&self) -> bool {
        self.state.load(Relaxed) != RUNNING
    }

    #[inline]
    pub fn check(&self) -> Outcome<()> {
        if self.stopped() { Err(self.reason()) } else { Ok(()) }
    }

    /// Stops the run ahead of an allocation that would pass the limit at one stroke.
    pub fn reserve(&self, bytes: usize) -> Outcome<()> {
        if bytes > 1 << 22 && !self.has_room(bytes) {
            self.raise(OUT_OF_MEMORY);
        }
        self.check()
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        resident_memory().saturating_add(bytes as u64) <= self.memory
    }

    /// The byte that generated code polls; it is zero while the run may go on.
    pub fn flag_address(&self) -> i64 {
        self.state.as_ptr() as i64
    }

    #[cold]
    pub fn reason(&self) -> Fault {
        match self.state.load(Relaxed) {
            OUT_OF_TIME => limit(format!(
                "the time limit of {} s was reached",
                self.time.map_or(0.0, |(_, time)| time.as_secs_f64())
            )),
            OUT_OF_MEMORY => limit(format!("the memory limit of {} was reached", show_bytes(self.memory))),
            _ => limit("the run was interrupted"),
        }
    }
}

fn resident_memory() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// What the machine has free, or what a container allows if that is less.
fn available_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    let machine = system.available_memory().saturating_add(resident_memory());
    let own = sysinfo::get_current_pid().ok().and_then(|id| {
        let nothing = sysinfo::ProcessRefreshKind::nothing().without_tasks();
        _ = system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[id]), false, nothing);
        system.process(id)?.cgroup_limits()
    });
    let container = own.or_else(|| system.cgroup_limits()).map_or(u64::MAX, |limits| limits.total_memory);
    if system.total_memory() == 0 { u64::MAX } else { machine.min(container) }
}

/// The lesser of `ulimit -v` and `ulimit -d`.
fn address_space() -> u64 {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit};
        let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
        limits.into_iter().flatten().min().unwrap_or(u64::MAX)
    }
    #[cfg(not(unix))]
    u64::MAX
}

/// What the stack, the data and the threads may each take of the address space. The rest is left for
/// the room that buffers keep to grow into.
pub fn address_space_share() -> u64 {
    address_space() / 5
}

/// Refuses an address space so small that an allocation would fail before a limit could be reported.
pub fn check_address_space() -> Outcome<()> {
    let (allowed, least) = (address_space(), limits::LEAST_ADDRESS_SPACE);
    if allowed >= least {
        return Ok(());
    }
    let message = format!("`ulimit` allows {}, and Trellis needs {}", show_bytes(allowed), show_bytes(least));
    Err(limit(message).help("raise `ulimit -v` and `ulimit -d`; `--memory` limits the memory really in use"))
}

/// As many of the `wanted` threads as the address space has room for.
pub fn affordable_threads(wanted: usize) -> usize {
    usize::try_from(1 + address_space_share() / limits::THREAD_BYTES).map_or(wanted, |most| wanted.min(most))
}

fn show_bytes(bytes: u64) -> String {
    match bytes {
        0..1_000_000 => format!("{} kB", bytes / 1000),
        1_000_000..1_000_000_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
