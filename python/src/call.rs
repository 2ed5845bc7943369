//! One call on a session, while other Python threads run and Ctrl-C is heard.

use pyo3::prelude::*;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};
use trellis::{Error, ErrorKind, Event, Progress, Settings};

/// Hearing of Ctrl-C takes the interpreter's lock, so it is not done at every chance.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// As `trellis._problem.Options`, which has checked them.
#[derive(FromPyObject)]
pub struct Options {
    time: Option<f64>,
    threads: Option<usize>,
    memory: Option<u64>,
    /// A `trellis._reporting.Reporter`.
    reporter: Py<PyAny>,
}

/// An exception of a class in `trellis._errors`.
pub fn error_of_class(py: Python, class: &str, message: String) -> PyErr {
    let made = py.import("trellis._errors").and_then(|errors| errors.call_method1(class, (message,)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

fn exception(py: Python, error: &Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Input => "InputError",
        ErrorKind::Limit => "LimitError",
        _ => "ProblemError",
    };
    error_of_class(py, class, error.to_string())
}

impl Options {
    pub fn call<T: Send>(&self, py: Python, work: impl FnOnce(&Settings) -> Result<T, Error> + Send) -> PyResult<T> {
        match py.detach(|| self.watch(work)) {
            (_, Some(raised)) => Err(raised),
            (result, None) => result.map_err(|error| exception(py, &error)),
        }
    }

    /// Gives the result, and any exception that Python has raised meanwhile, which cancels the work.
    fn watch<T>(&self, work: impl FnOnce(&Settings) -> T) -> (T, Option<PyErr>) {
        let raised = RefCell::new(None);
        let latest: RefCell<Option<Progress>> = RefCell::new(None);
        let started = Instant::now();
        let next_look = Cell::new(BETWEEN_LOOKS);
        let in_python = |chore: &dyn Fn(&Bound<PyAny>) -> PyResult<()>| {
            if raised.borrow().is_none() {
                raised.replace(Python::attach(|py| chore(self.reporter.bind(py))).err());
            }
        };
        let hear = |event: &Event| match event {
            Event::Progress(progress) => _ = latest.replace(Some(progress.clone())),
            Event::Finished(_) => _ = latest.take(),
            Event::Warning(text) => in_python(&|reporter| reporter.call_method1("warn", (text,)).map(drop)),
            Event::Trace(text) => in_python(&|reporter| reporter.call_method1("trace", (text,)).map(drop)),
            _ => {}
        };
        let should_cancel = || {
            if started.elapsed() >= next_look.get() {
                let place = latest.borrow().clone().map(|it| (it.model, it.step, it.steps, it.states_so_far, it.best));
                in_python(&|reporter| {
                    reporter.py().check_signals()?;
                    reporter.call_method1("tick", (started.elapsed().as_secs_f64(), place.clone())).map(drop)
                });
                next_look.set(started.elapsed() + BETWEEN_LOOKS);
            }
            raised.borrow().is_some()
        };
        let mut settings = Settings::new().ignoring_host_memory().on_event(hear).cancel_when(should_cancel);
        let time = self.time.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        settings = time.into_iter().fold(settings, Settings::time_per_call);
        settings = self.threads.into_iter().fold(settings, Settings::threads);
        settings = self.memory.into_iter().fold(settings, Settings::memory_limit);
        (work(&settings), raised.take())
    }
}
