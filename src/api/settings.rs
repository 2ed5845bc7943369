//! How a problem is run: threads, limits, the engine, and who hears of its progress.

use super::with_deep_stack;
use crate::base::choice::EngineChoice;
use crate::base::events::Event;
use crate::base::watch::{Watch, affordable_threads};
use crate::engine::Workers;
use crate::eval::Evaluator;
use crate::ir::{GlobalId, Program};
use crate::kernel::Compiler;
use crate::query::Monitor;
use crate::value::Value;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Stops a run from any thread. The run ends with an error of the kind `Limit`.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Stops the current run, and any later one with the same settings.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

type Listener<'a> = Box<dyn Fn(&Event) + 'a>;

/// The default is every core, most of the available memory, and no time limit.
#[derive(Default)]
pub struct Settings<'a> {
    threads: Option<usize>,
    memory: Option<u64>,
    time: Option<(Instant, Duration)>,
    engine: EngineChoice,
    canceller: Canceller,
    listener: Option<Listener<'a>>,
}

/// What the evaluators of one run share.
pub(super) struct Runtime<'a> {
    watch: Arc<Watch>,
    workers: Workers,
    compiler: Compiler,
    monitor: Monitor<'a>,
}

impl<'a> Settings<'a> {
    /// The default settings.
    pub fn new() -> Self {
        Settings::default()
    }

    /// Uses this many threads. No answer depends on it.
    pub fn threads(self, threads: usize) -> Self {
        Settings { threads: Some(threads), ..self }
    }

    /// Stops when the whole process holds more than this many bytes.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Settings { memory: Some(bytes), ..self }
    }

    /// Stops this long from now.
    pub fn time_limit(self, time: Duration) -> Self {
        Settings { time: Some((Instant::now(), time)), ..self }
    }

    /// Chooses what runs the transitions.
    pub fn engine(self, engine: EngineChoice) -> Self {
        Settings { engine, ..self }
    }

    /// Calls `listener`, on the thread that asks, with progress and warnings.
    pub fn on_event(self, listener: impl Fn(&Event) + 'a) -> Self {
        Settings { listener: Some(Box::new(listener)), ..self }
    }

    /// A handle that stops runs made with these settings.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    pub(super) fn apply<T>(&self, work: impl FnOnce(&Runtime) -> T) -> T {
        self.runtime().run(work)
    }

    fn runtime(&self) -> Runtime<'_> {
        let threads = self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let watch = Arc::new(Watch::new(self.time, self.memory, self.canceller.0.clone()));
        Runtime {
            watch,
            workers: Workers::new(affordable_threads(threads)),
            compiler: Compiler::new(self.engine),
            monitor: Monitor::new(self.listener.as_deref()),
        }
    }
}

impl Runtime<'_> {
    fn run<T>(&self, work: impl FnOnce(&Runtime) -> T) -> T {
        self.watch.over(|| with_deep_stack(|| work(self)))
    }

    pub fn evaluator<'p>(&'p self, program: &'p Program, parameters: &[(GlobalId, Value)]) -> Evaluator<'p> {
        let evaluator = Evaluator::new(program, self.watch.clone(), &self.workers, &self.compiler, &self.monitor);
        parameters.iter().for_each(|(id, value)| evaluator.set(*id, value.clone()));
        evaluator
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Problem, Solver};
    use std::cell::RefCell;

    #[test]
    fn the_evaluator_takes_over_on_a_processor_without_a_back_end() {
        let text = "model M { state x: 0..5000\nfor _ in 0..2 { step { choose by in 0..70; x += by } } }
                    memo fn sum_to(k: 0..=1000) -> int { if k == 0 { 0 } else { k + sum_to(k - 1) } }
                    ask both = (count(M), sum_to(1000))";
        let (problem, warnings) = (Problem::parse("p.problem", text).unwrap(), RefCell::new(Vec::new()));
        let settings = Settings::new().on_event(|event| match event {
            Event::Warning(warning) => warnings.borrow_mut().push(warning.clone()),
            Event::Finished(statistics) => assert_eq!(statistics.compilations, 0),
            Event::Progress(_) => {}
        });
        let mut runtime = settings.runtime();
        runtime.compiler.describe_host = |_| Err("unsupported architecture".into());
        let both = runtime.run(|runtime| {
            Solver { problem: &problem, evaluator: &runtime.evaluator(&problem.program, &[]) }.ask("both")
        });
        assert_eq!(both.unwrap().to_string(), "(4900, 500500)");
        let [warning] = &warnings.take()[..] else { panic!("it should warn once") };
        assert!(warning.contains("no native code for this processor (unsupported architecture)"), "{warning}");
    }
}
