//! The progress line, which appears once a run has taken a second.

use indicatif::{DecimalBytes, HumanCount, HumanDuration, ProgressBar, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use trellis::Progress;

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
/// A log gets a line this often, where a terminal has one line that changes.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Meter(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    latest: Option<Progress>,
    bar: Option<ProgressBar>,
    /// When the work since the last output began; `None` while waiting for the user.
    busy_since: Option<Instant>,
    logged: Option<Instant>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Meter {
    pub fn start(&self) {
        lock(&self.0).busy_since = Some(Instant::now());
        let shared = Arc::downgrade(&self.0);
        let started = std::thread::Builder::new().spawn(move || {
            while let Some(state) = shared.upgrade() {
                lock(&state).draw();
                drop(state);
                std::thread::sleep(TICK);
            }
        });
        if let Err(error) = started {
            _ = writeln!(std::io::stderr(), "warning: progress can't be shown, as no thread would start: {error}");
        }
    }

    pub fn update(&self, progress: Option<Progress>) {
        lock(&self.0).latest = progress;
    }

    /// Clears the line, and keeps it away while `work` prints or reads.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut state = lock(&self.0);
        state.bar.take().inspect(|bar| bar.finish_and_clear());
        let result = work();
        state.busy_since = state.busy_since.map(|_| Instant::now());
        result
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.aside(|| ());
        lock(&self.0).busy_since = None;
    }
}

impl State {
    fn draw(&mut self) {
        let Some(elapsed) = self.busy_since.map(|since| since.elapsed()).filter(|elapsed| *elapsed > PATIENCE) else {
            return;
        };
        let memory = bytes(memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64));
        let line = self.latest.as_ref().map_or_else(
            || format!("working for {} s, {memory}", elapsed.as_secs()),
            |progress| describe(progress, &memory),
        );
        if std::io::stderr().is_terminal() {
            let style = || {
                ProgressStyle::with_template("{spinner} {wide_msg}")
                    .unwrap_or_else(|_| ProgressStyle::default_spinner())
            };
            let bar = self.bar.get_or_insert_with(|| ProgressBar::new_spinner().with_style(style()));
            bar.set_message(line);
            bar.tick();
        } else if self.logged.is_none_or(|logged| logged.elapsed() > LOG_INTERVAL) {
            self.logged = Some(Instant::now());
            _ = writeln!(std::io::stderr(), "progress: {line}");
        }
    }
}

pub fn bytes(count: u64) -> String {
    DecimalBytes(count).to_string()
}

fn describe(progress: &Progress, memory: &str) -> String {
    let Progress { model, step, steps, states, states_so_far, elapsed, .. } = progress;
    let rate = *states_so_far as f64 / elapsed.as_secs_f64().max(1e-3);
    let place = steps.map_or(format!("layer {step}"), |steps| format!("step {step}/{steps}"));
    // The guess is that the layers stay as large as they are.
    let left = steps.and_then(|steps| {
        Duration::try_from_secs_f64(steps.saturating_sub((*step).into()) as f64 * *states as f64 / rate).ok()
    });
    let left = left
        .filter(|left| left.as_secs() < 1 << 40)
        .map(|left| format!(", about {:#} left", HumanDuration(left)))
        .unwrap_or_default();
    let best = progress.best.map(|best| format!("best {best}, ")).unwrap_or_default();
    let bound = progress.bound.map(|bound| format!("bound {bound}, ")).unwrap_or_default();
    format!(
        "{model}: {best}{bound}{place}, {} states, {:.1}M/s, {memory}{left}",
        HumanCount(*states as u64),
        rate / 1e6
    )
}
