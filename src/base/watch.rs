//! The flag that stops a run when its time or memory is used up, or when it is cancelled.
//!
//! Long computations poll the flag, and charge large allocations before they make them. The thread
//! that waits for the answer keeps the clock, samples the memory, and raises the flag.

use super::budget::Budget;
use super::diagnostic::{Fault, Outcome, internal, limit};
use super::locks::locked;
use super::profile::Profile;
use super::system::{Instant, release_free_memory, show_bytes};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Smaller allocations are left to the sampling.
const WORTH_CHARGING: usize = 1 << 22;

pub struct Watch {
    alarm: Arc<Alarm>,
    phase: Mutex<Phase>,
    disk: Mutex<DiskUse>,
    /// Whether the work has something to do after a stop, such as saving itself, and must be waited for.
    is_lingering: AtomicBool,
    chore: Mutex<Option<Chore>>,
    pub budget: Arc<Budget>,
    pub profile: Profile,
}

/// Something that the thread which keeps the clock does now and then, as the work itself may not pause for it.
struct Chore {
    interval: Duration,
    last_done: Instant,
    action: Box<dyn Fn() + Send>,
}

/// Every thread reads it all the time, so it shares no line of the cache with anything that is written.
#[derive(Default)]
#[repr(align(128))]
struct Alarm {
    is_raised: AtomicBool,
    stop: Mutex<Option<Stop>>,
}

/// Why a run was stopped, and what it was doing then.
#[derive(Clone, Copy)]
pub struct Stop {
    pub cause: Cause,
    pub phase: Phase,
    pub disk: DiskUse,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Time(Duration),
    Memory(u64),
    Cancelled,
}

impl Cause {
    fn is_crowding(self) -> bool {
        matches!(self, Cause::Memory(_))
    }
}

/// What a disk does for the work in hand.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum DiskUse {
    /// None was given, and none would help.
    #[default]
    Nothing,
    WouldHelp,
    /// One was given, but this work can't use it.
    CannotHelp,
    Helps,
}

/// While it lives, the work goes on after a stop.
#[must_use]
pub struct Lingering<'a>(&'a Watch);

impl Drop for Lingering<'_> {
    fn drop(&mut self) {
        self.0.is_lingering.store(false, Relaxed);
        self.0.budget.keep_reserve(false);
    }
}

/// What a run is doing, which decides what might help if it is stopped.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    Checking,
    ReadingInput,
    #[default]
    Evaluating,
    Compiling,
    /// Finding a model's states, and working with them.
    Exploring,
    /// Writing out rules, and seeking their runs or a sweep.
    WorkingOnRules,
    SolvingOddsExactly,
    SolvingOddsInFloats,
    /// Solving exactly, as floats were asked for but would not do.
    SolvingOddsAgain,
    Writing,
}

/// Ends a phase when it is dropped.
#[must_use]
pub struct Within<'a> {
    watch: &'a Watch,
    outer: Phase,
}

impl Drop for Within<'_> {
    fn drop(&mut self) {
        *locked(&self.watch.phase) = self.outer;
    }
}

impl Default for Watch {
    fn default() -> Watch {
        Watch::new()
    }
}

impl Watch {
    pub fn new() -> Watch {
        Watch::sharing(Arc::default(), Arc::new(Budget::unlimited()), Phase::default())
    }

    /// A watch for another thread, with the same limits, and a phase and a profile of its own.
    pub fn beside(&self) -> Watch {
        Watch::sharing(self.alarm.clone(), self.budget.clone(), *locked(&self.phase))
    }

    fn sharing(alarm: Arc<Alarm>, budget: Arc<Budget>, phase: Phase) -> Watch {
        let is_lingering = AtomicBool::new(false);
        let phase = Mutex::new(phase);
        Watch {
            alarm,
            phase,
            disk: Mutex::default(),
            is_lingering,
            chore: None.into(),
            budget,
            profile: Profile::new(),
        }
    }

    /// Readies it for another call.
    pub fn rearm(&self, memory_limit: u64) {
        *locked(&self.phase) = Phase::default();
        *locked(&self.alarm.stop) = None;
        self.budget.allow(memory_limit);
        self.alarm.is_raised.store(false, Relaxed);
    }

    pub fn enter(&self, phase: Phase) -> Within<'_> {
        Within { watch: self, outer: std::mem::replace(&mut locked(&self.phase), phase) }
    }

    /// Gives the use that this replaces.
    pub fn set_disk_use(&self, disk: DiskUse) -> DiskUse {
        std::mem::replace(&mut locked(&self.disk), disk)
    }

    /// Asks to be waited for after a stop, and keeps memory in reserve for what is to be done then.
    pub fn linger(&self) -> Lingering<'_> {
        self.is_lingering.store(true, Relaxed);
        self.budget.keep_reserve(true);
        Lingering(self)
    }

    pub fn is_lingering(&self) -> bool {
        self.is_lingering.load(Relaxed)
    }

    /// Has `action` done after each `interval` for as long as `work` runs, and never after that.
    pub fn meanwhile<T>(&self, interval: Duration, action: Box<dyn Fn() + Send>, work: impl FnOnce() -> T) -> T {
        *locked(&self.chore) = Some(Chore { interval, last_done: Instant::now(), action });
        let result = work();
        *locked(&self.chore) = None;
        result
    }

    /// Does that action, if it is due.
    pub fn do_chore(&self) {
        if let Some(chore) = locked(&self.chore).as_mut().filter(|chore| chore.last_done.elapsed() >= chore.interval) {
            (chore.action)();
            chore.last_done = Instant::now();
        }
    }

    /// The first cause is the one that is kept.
    pub fn raise(&self, cause: Cause) {
        self.raise_in(&mut locked(&self.alarm.stop), cause);
    }

    fn raise_in(&self, stop: &mut Option<Stop>, cause: Cause) {
        stop.get_or_insert(Stop { cause, phase: *locked(&self.phase), disk: *locked(&self.disk) });
        self.alarm.is_raised.store(true, Relaxed);
    }

    /// Stops the run if it is past its limit, and gives the bytes in use. The lock keeps a reading that was taken
    /// before a recovery from stopping the work after it.
    pub fn check_memory(&self) -> u64 {
        let mut stop = locked(&self.alarm.stop);
        let mut used = self.budget.measure();
        // What has been freed is no reason to give up a step.
        if used > self.budget.limit() && self.is_lingering() && stop.is_none() {
            release_free_memory();
            used = self.budget.measure();
        }
        if used > self.budget.limit() {
            self.raise_in(&mut stop, Cause::Memory(self.budget.allowed()));
        }
        used
    }

    /// Whether the run was stopped for want of memory.
    pub fn is_crowded(&self) -> bool {
        self.stop().is_some_and(|stop| stop.cause.is_crowding())
    }

    /// Lets a run that was crowded go on, once it has let go of what filled the memory.
    pub fn recover(&self) {
        release_free_memory();
        let mut stop = locked(&self.alarm.stop);
        if stop.take_if(|stop| stop.cause.is_crowding()).is_some() {
            self.alarm.is_raised.store(false, Relaxed);
        }
    }

    pub fn stop(&self) -> Option<Stop> {
        *locked(&self.alarm.stop)
    }

    #[inline]
    pub fn stopped(&self) -> bool {
        self.alarm.is_raised.load(Relaxed)
    }

    #[inline]
    pub fn check(&self) -> Outcome<()> {
        if self.stopped() { Err(self.reason()) } else { Ok(()) }
    }

    /// Stops the run ahead of an allocation that would pass the limit at one stroke.
    #[inline]
    pub fn charge(&self, bytes: usize) -> Outcome<()> {
        if bytes > WORTH_CHARGING && !self.budget.has_room(bytes) {
            self.raise(Cause::Memory(self.budget.allowed()));
        }
        self.check()
    }

    /// The same for `count` things of `bytes` each, whose product may be too much for 32 bits.
    #[inline]
    pub(crate) fn charge_each(&self, count: usize, bytes: usize) -> Outcome<()> {
        self.charge(count.saturating_mul(bytes))
    }

    /// The byte that generated code polls; it is zero while the run may go on.
    pub fn flag_address(&self) -> i64 {
        self.alarm.is_raised.as_ptr() as i64
    }

    #[cold]
    pub fn reason(&self) -> Fault {
        self.stop().map_or_else(|| internal("a run stopped without a cause"), |stop| limit(stop.cause.to_string()))
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Cause::Time(time) => write!(formatter, "the time limit of {} s was reached", time.as_secs_f64()),
            Cause::Memory(bytes) => write!(formatter, "the memory limit of {} was reached", show_bytes(*bytes)),
            Cause::Cancelled => formatter.write_str("the run was interrupted"),
        }
    }
}
