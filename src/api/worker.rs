//! The thread on which a session's problem lives, and the watch that its caller keeps over it.
//!
//! A job is told to stop when it reaches a limit. Nearly all do so at once. One that can't, such as
//! a single operation on a huge number, is abandoned after a short grace: the caller gets its report
//! on time, and the thread ends by itself when that operation does.

use super::advice;
use super::error::Error;
use super::guests::Guest;
use super::settings::Settings;
use super::state::SessionState;
use crate::base::diagnostic::{internal, limit};
use crate::base::events::{Event, Progress};
use crate::base::sizes::saturating_usize;
use crate::base::watch::{Cause, Watch};
use crate::base::{limits, system};
use crate::query::Runtime;
use std::any::Any;
use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// How long a job may take to stop.
const GRACE: Duration = Duration::from_millis(600);
/// How far past the limit its memory may grow meanwhile: this part of the limit, or the least.
const MEMORY_GRACE: u64 = 10;
const LEAST_MEMORY_GRACE: u64 = 16_000_000;
/// How long a job that can spill may stay further past it than that. Busy threads get there between two looks.
const GRACE_TO_SPILL: Duration = Duration::from_secs(5);
/// The fastest that memory is taken to fill, in bytes a second, which sets how often it is sampled.
const FILLING_RATE: f64 = 20e9;
const SAMPLING: std::ops::Range<Duration> = Duration::from_micros(500)..Duration::from_millis(10);
/// How long a thread that is no longer wanted is given to free its memory.
const PARTING: Duration = Duration::from_secs(10);
/// Events that may wait for a slow listener before the job waits too.
const WAITING_EVENTS: usize = 256;

type Job = Box<dyn FnOnce(&mut SessionState) + Send>;

/// A job's result, of any type. One copy of the channel and the watchdog then serves all jobs.
type Ended = Result<Box<dyn Any + Send>, Error>;

enum Message {
    Event(Event),
    Done(Ended),
}

pub struct Worker {
    /// `None` once the thread has been told to end.
    jobs: Option<Sender<Job>>,
    /// Is closed when the thread has ended. `None` if that is not worth waiting for.
    ended: Option<Receiver<()>>,
    watch: Arc<Watch>,
    default_memory: OnceCell<u64>,
    default_threads: OnceCell<usize>,
    /// Where the host's memory is ignored: how much the process has grown during this thread's jobs.
    own_bytes: u64,
    /// The one that has the thread. A forked child has none.
    process: u32,
}

impl Worker {
    /// Takes as large a stack as the system grants, so that recursion can go deep. It is address
    /// space only, until it is used.
    pub fn start() -> Result<Worker, Error> {
        system::check_address_space().map_err(Error::plain)?;
        let least = 2 * limits::STACK_RESERVE;
        let share = saturating_usize(system::address_space_share());
        let mut stack = limits::STACK_BYTES.min(share).max(least);
        loop {
            match Worker::with_stack(stack) {
                Ok(worker) => return Ok(worker),
                Err(_) if stack > least => stack = (stack / 2).max(least),
                Err(error) => {
                    let refusal = limit(format!("the system won't start a thread to work on: {error}"));
                    return Err(Error::plain(refusal.help("check the limits on processes, such as `ulimit -u`")));
                }
            }
        }
    }

    fn with_stack(bytes: usize) -> std::io::Result<Worker> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let (running, ended) = mpsc::channel();
        let watch = Arc::new(Watch::new());
        let own_watch = watch.clone();
        std::thread::Builder::new().name("trellis".into()).stack_size(bytes).spawn(move || {
            let mut inner = SessionState::new(Runtime::new(own_watch));
            for job in queue {
                job(&mut inner);
            }
            drop(inner);
            drop::<Sender<()>>(running);
        })?;
        Ok(Worker {
            jobs: Some(jobs),
            ended: Some(ended),
            watch,
            default_memory: OnceCell::new(),
            default_threads: OnceCell::new(),
            own_bytes: 0,
            process: std::process::id(),
        })
    }

    /// Whether it can take another job. One that ran out of memory is replaced, to free all of it.
    pub fn is_usable(&self) -> bool {
        self.jobs.is_some() && self.process == std::process::id()
    }

    pub fn ran_out_of_memory(&self) -> bool {
        self.watch.stop().is_some_and(|stop| matches!(stop.cause, Cause::Memory(_)))
    }

    /// Waits for the thread to end, and hands its memory back to the system.
    pub fn retire(self) {
        drop(self);
        system::release_free_memory();
    }

    /// Runs `work` on the thread, within the limits of `settings`.
    pub fn call<T: Send + 'static>(
        &mut self,
        settings: &Settings,
        work: impl FnOnce(&mut SessionState) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let ended = self.call_boxed(settings, Box::new(|inner| Ok(Box::new(work(inner)?))))?;
        ended.downcast().map(|result| *result).map_err(|_| Error::plain(internal("a job's result has another type")))
    }

    fn call_boxed(&mut self, settings: &Settings, work: Box<dyn FnOnce(&mut SessionState) -> Ended + Send>) -> Ended {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let sharers = 1 + settings.neighbours;
        let own_cores = || (self.default_threads.get_or_init(cores) / sharers).max(1);
        let threads = system::affordable_threads(settings.threads.unwrap_or_else(own_cores));
        let engine = settings.engine;
        let tuning = settings.tuning;
        let (sender, messages) = mpsc::sync_channel(WAITING_EVENTS);
        let job = move |inner: &mut SessionState| {
            let events = sender.clone();
            inner.configure(threads, tuning, engine);
            inner.runtime.monitor.listen(Some(Box::new(move |event| _ = events.send(Message::Event(event)))));
            let result = work(inner);
            inner.runtime.monitor.listen(None);
            let lines = inner.time_spent();
            if !lines.is_empty() {
                _ = sender.send(Message::Event(Event::TimeSpent(lines)));
            }
            _ = sender.send(Message::Done(result));
        };
        let host_bytes =
            if settings.ignores_host { system::resident_memory().saturating_sub(self.own_bytes) } else { 0 };
        self.watch.budget.ignore(host_bytes);
        let machine = || *self.default_memory.get_or_init(|| system::default_memory_limit(host_bytes));
        let allowed = settings.memory.unwrap_or_else(|| machine() / sharers as u64);
        self.watch.rearm(allowed);
        let guest = settings.ignores_host.then(|| Guest::arrive(&self.watch, host_bytes, machine()));
        let mut watchdog = Watchdog::new(&self.watch, settings);
        watchdog.read_clock();
        if let Some(jobs) = &self.jobs {
            _ = jobs.send(Box::new(job));
        }
        let ending = watchdog.wait(&messages);
        if let Some(guest) = guest {
            let measured = self.watch.budget.measure();
            // What the process has gained beside another call may be that call's.
            self.own_bytes = if guest.was_alone() { measured } else { self.own_bytes.min(measured) };
        }
        let is_out_of_memory = self.ran_out_of_memory();
        if is_out_of_memory || ending.is_err() {
            self.jobs = None;
        }
        if !is_out_of_memory && ending.is_err() {
            self.ended = None;
        }
        ending.flatten()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            // The channels may be locked by the thread that the fork left behind.
            std::mem::forget((self.jobs.take(), self.ended.take()));
        }
        self.jobs = None;
        if let Some(ended) = &self.ended {
            _ = ended.recv_timeout(PARTING);
        }
    }
}

/// The caller's side of one job.
struct Watchdog<'a> {
    watch: &'a Watch,
    settings: &'a Settings<'a>,
    started: Instant,
    stopped_at: Option<Instant>,
    last_look: Instant,
    /// Of the question in hand.
    progress: Option<Progress>,
}

impl<'a> Watchdog<'a> {
    fn new(watch: &'a Watch, settings: &'a Settings) -> Self {
        let started = settings.time.and_then(|clock| clock.started).unwrap_or_else(Instant::now);
        Watchdog { watch, settings, started, stopped_at: None, last_look: Instant::now(), progress: None }
    }

    /// Gives the job's own result, or an error if the job has been abandoned.
    fn wait(&mut self, messages: &Receiver<Message>) -> Result<Ended, Error> {
        let mut next_look = Instant::now() + SAMPLING.start;
        loop {
            match messages.recv_timeout(next_look.saturating_duration_since(Instant::now())) {
                Ok(Message::Done(result)) => return Ok(result),
                Ok(Message::Event(event)) => self.pass_on(event),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::plain(internal("the working thread has died")));
                }
            }
            if Instant::now() >= next_look {
                next_look = Instant::now() + self.look()?;
            }
        }
    }

    fn pass_on(&mut self, event: Event) {
        if let Some(listener) = &self.settings.listener {
            listener(&event);
        }
        match event {
            Event::Progress(progress) => self.progress = Some(progress),
            Event::Finished(_) if !self.watch.stopped() => self.progress = None,
            _ => {}
        }
    }

    fn read_clock(&self) {
        if self.settings.canceller.is_cancelled() || self.settings.should_cancel.as_ref().is_some_and(|asks| asks()) {
            self.watch.raise(Cause::Cancelled);
        } else if let Some(clock) = self.settings.time.filter(|clock| self.started.elapsed() > clock.allowed) {
            self.watch.raise(Cause::Time(clock.allowed));
        }
    }

    /// Checks the limits, and gives the time until they should be checked again.
    fn look(&mut self) -> Result<Duration, Error> {
        self.watch.profile.sample(std::mem::replace(&mut self.last_look, Instant::now()).elapsed());
        self.read_clock();
        self.watch.do_chore();
        let used = self.watch.check_memory();
        let limit = self.watch.budget.allowed();
        let stop = self.watch.stop();
        let is_far_over = used.saturating_sub(limit) > (limit / MEMORY_GRACE).max(LEAST_MEMORY_GRACE);
        let grace = match (self.watch.is_lingering(), is_far_over) {
            (false, false) => Some(GRACE),
            (false, true) => Some(Duration::ZERO),
            (true, false) => None,
            (true, true) => Some(GRACE_TO_SPILL),
        };
        self.stopped_at.take_if(|_| stop.is_none() || grace.is_none());
        if let Some((stop, grace)) = stop.zip(grace)
            && self.stopped_at.get_or_insert_with(Instant::now).elapsed() >= grace
        {
            return Err(Error::plain(advice::for_abandoned(stop, self.progress.as_ref())));
        }
        let until_full =
            (self.watch.budget.limit().saturating_sub(used) as f64 / FILLING_RATE).min(SAMPLING.end.as_secs_f64());
        Ok(Duration::from_secs_f64(until_full).max(SAMPLING.start))
    }
}
