//! How a problem is run: threads, limits, the engine, and who hears of its progress.

use crate::base::choice::EngineChoice;
use crate::base::events::Event;
use crate::base::system::Instant;
use crate::base::tuning::Tuning;
use crate::crew::Team;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Stops a run from any thread. The run ends with an error of the kind `Limit`.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Stops the current run, and any later one with the same settings.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

type Listener<'a> = Box<dyn Fn(&Event) + 'a>;

/// The default is every core, most of the available memory, and no time limit.
#[derive(Default)]
#[cfg_attr(
    target_family = "wasm",
    expect(dead_code, reason = "a browser has one thread, and its worker is stopped from outside")
)]
pub struct Settings<'a> {
    pub(super) threads: Option<usize>,
    pub(super) memory: Option<u64>,
    pub(super) time: Option<Clock>,
    /// Other processes with which the default threads and memory are shared.
    pub(super) neighbours: usize,
    pub(super) engine: EngineChoice,
    pub(super) tuning: Tuning,
    pub(super) canceller: Canceller,
    pub(super) listener: Option<Listener<'a>>,
    pub(super) should_cancel: Option<Box<dyn Fn() -> bool + 'a>>,
    pub(super) ignores_host: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub allowed: Duration,
    /// Without one, each call starts the clock anew.
    pub started: Option<Instant>,
}

impl<'a> Settings<'a> {
    /// The default settings.
    pub fn new() -> Self {
        Settings::default()
    }

    /// With no limit on memory either.
    pub(super) fn unlimited() -> Self {
        Settings::new().memory_limit(u64::MAX)
    }

    /// Uses this many threads. No answer depends on it.
    pub fn threads(self, threads: usize) -> Self {
        Settings { threads: Some(threads), ..self }
    }

    /// Stops when the whole process holds more than this many bytes.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Settings { memory: Some(bytes), ..self }
    }

    /// Counts against the memory limit only what the session has taken, and not what the rest of the process holds when
    /// a call begins.
    pub fn ignoring_host_memory(self) -> Self {
        Settings { ignores_host: true, ..self }
    }

    /// Calls `should_cancel` many times a second, on the thread that asks, and cancels the call if it gives `true`.
    pub fn cancel_when(self, should_cancel: impl Fn() -> bool + 'a) -> Self {
        Settings { should_cancel: Some(Box::new(should_cancel)), ..self }
    }

    /// Stops this long from now.
    pub fn time_limit(self, time: Duration) -> Self {
        Settings { time: Some(Clock { allowed: time, started: Some(Instant::now()) }), ..self }
    }

    /// Stops each call, and each test, this long after it starts. It replaces a `time_limit`.
    pub fn time_per_call(self, time: Duration) -> Self {
        Settings { time: Some(Clock { allowed: time, started: None }), ..self }
    }

    /// Chooses what runs the transitions.
    pub fn engine(self, engine: EngineChoice) -> Self {
        Settings { engine, ..self }
    }

    /// For the project's own tests.
    #[doc(hidden)]
    pub fn tuning(self, tuning: Tuning) -> Self {
        Settings { tuning, ..self }
    }

    /// For the command: by default, takes only this process's share of the machine.
    #[doc(hidden)]
    pub fn within(self, team: &Team) -> Self {
        Settings { neighbours: team.neighbours() - 1, ..self }
    }

    /// For the command: whether these settings have been cancelled, or their `time_limit` has passed.
    #[doc(hidden)]
    pub fn is_over(&self) -> bool {
        let is_late = |clock: Clock| clock.started.is_some_and(|started| started.elapsed() > clock.allowed);
        self.canceller.is_cancelled() || self.time.is_some_and(is_late)
    }

    /// Calls `listener`, on the thread that asks, with progress and warnings.
    pub fn on_event(self, listener: impl Fn(&Event) + 'a) -> Self {
        Settings { listener: Some(Box::new(listener)), ..self }
    }

    /// A handle that stops runs made with these settings.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }
}
