//! The flag that stops a run when its time or memory is used up, or when it is cancelled.
//!
//! Long computations poll the flag, and charge large allocations before they make them. The thread
//! that waits for the answer keeps the clock, samples the memory, and raises the flag.

use super::budget::Budget;
use super::diagnostic::{Fault, Outcome, internal, limit};
use super::profile::Profile;
use super::system::show_bytes;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Smaller allocations are left to the sampling.
const WORTH_CHARGING: usize = 1 << 22;

pub struct Watch {
    alarm: Arc<Alarm>,
    phase: Mutex<Phase>,
    pub budget: Arc<Budget>,
    pub profile: Profile,
}

/// Every thread reads it all the time, so it shares no line of the cache with anything that is written.
#[derive(Default)]
#[repr(align(128))]
struct Alarm {
    is_raised: AtomicBool,
    stop: Mutex<Option<Stop>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Why a run was stopped, and what it was doing then.
#[derive(Clone, Copy)]
pub struct Stop {
    pub cause: Cause,
    pub phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Time(Duration),
    Memory(u64),
    Cancelled,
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

impl Watch {
    pub fn new() -> Watch {
        let budget = Arc::new(Budget::unlimited());
        Watch { alarm: Arc::default(), phase: Mutex::default(), budget, profile: Profile::new() }
    }

    /// A watch for another thread, with the same limits, and a phase and a profile of its own.
    pub fn beside(&self) -> Watch {
        let phase = Mutex::new(*locked(&self.phase));
        Watch { alarm: self.alarm.clone(), phase, budget: self.budget.clone(), profile: Profile::new() }
    }

    /// Readies it for another call.
    pub fn rearm(&self, memory_limit: u64) {
        *locked(&self.phase) = Phase::default();
        *locked(&self.alarm.stop) = None;
        self.budget.set_limit(memory_limit);
        self.alarm.is_raised.store(false, Relaxed);
    }

    pub fn enter(&self, phase: Phase) -> Within<'_> {
        Within { watch: self, outer: std::mem::replace(&mut locked(&self.phase), phase) }
    }

    /// The first cause is the one that is kept.
    pub fn raise(&self, cause: Cause) {
        let phase = *locked(&self.phase);
        locked(&self.alarm.stop).get_or_insert(Stop { cause, phase });
        self.alarm.is_raised.store(true, Relaxed);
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
            self.raise(Cause::Memory(self.budget.limit()));
        }
        self.check()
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
