//! The native part of the Python module `trellis`. It stands on the library's public interface alone.

mod call;
mod convert;

use call::Options;
use pyo3::prelude::*;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use trellis::{Style, examples};

/// It is changed only before it is shared, so nobody waits for its lock.
#[pyclass(frozen, module = "trellis._native")]
struct Session {
    session: RwLock<trellis::Session>,
    #[pyo3(get)]
    asks: Vec<String>,
    #[pyo3(get)]
    parameters: Vec<String>,
}

#[pyclass(frozen, module = "trellis._native")]
struct Answer(trellis::Answer);

/// A parameter's value, as it was when it was given.
#[pyclass(frozen, module = "trellis._native")]
struct Datum(trellis::Data);

#[pymethods]
impl Datum {
    #[new]
    fn new(value: &Bound<PyAny>) -> PyResult<Datum> {
        convert::to_data(value, 0).map(Datum)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>,)> {
        Ok((convert::Makers::new(py)?.value(self.0.clone())?,))
    }
}

impl Session {
    fn of(session: trellis::Session) -> Session {
        Session { asks: session.asks().to_vec(), parameters: session.parameters().to_vec(), session: session.into() }
    }

    fn read(&self) -> RwLockReadGuard<'_, trellis::Session> {
        self.session.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, trellis::Session> {
        self.session.write().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Session {
    #[staticmethod]
    fn load(py: Python, path: PathBuf, options: Options) -> PyResult<Session> {
        options.call(py, |settings| trellis::Session::load(path, settings)).map(Session::of)
    }

    #[staticmethod]
    fn parse(py: Python, path: PathBuf, text: String, options: Options) -> PyResult<Session> {
        options.call(py, |settings| trellis::Session::parse(path, &text, settings)).map(Session::of)
    }

    #[staticmethod]
    fn from_texts(py: Python, path: PathBuf, texts: HashMap<PathBuf, String>, options: Options) -> PyResult<Session> {
        options.call(py, |settings| trellis::Session::from_texts(path, texts, settings)).map(Session::of)
    }

    fn texts(&self) -> HashMap<OsString, String> {
        self.read().texts().map(|(path, text)| (path.into(), text.to_owned())).collect()
    }

    fn successor(&self) -> Session {
        Session::of(self.read().successor())
    }

    fn set(&self, py: Python, name: String, value: &Datum, options: Options) -> PyResult<()> {
        let data = value.0.clone();
        options.call(py, |settings| self.write().set(&name, data, settings))
    }

    fn set_from_file(&self, py: Python, name: String, file: String, contents: &[u8], options: Options) -> PyResult<()> {
        let contents = std::io::Cursor::new(contents.to_vec());
        options.call(py, |settings| self.write().set_from_file(&name, &file, contents, settings))
    }

    fn define(&self, py: Python, expression: String, options: Options) -> PyResult<String> {
        options.call(py, |settings| self.write().define(&expression, settings))
    }

    fn ask(&self, py: Python, name: String, options: Options) -> PyResult<Answer> {
        options.call(py, |settings| self.read().ask(&name, settings)).map(Answer)
    }

    fn eval(&self, py: Python, expression: String, options: Options) -> PyResult<Answer> {
        options.call(py, |settings| self.read().eval(&expression, settings)).map(Answer)
    }

    fn run_at(&self, py: Python, name: String, place: &Bound<PyAny>, options: Options) -> PyResult<Answer> {
        let place = convert::to_integer(place)?;
        options.call(py, |settings| self.read().run_at(&name, &place, settings)).map(Answer)
    }

    fn explain(&self, py: Python, options: Options) -> PyResult<String> {
        options.call(py, |settings| self.read().explain(settings))
    }
}

#[pymethods]
impl Answer {
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::Makers::new(py)?.value(self.0.to_data())
    }

    fn is_runs(&self) -> bool {
        self.0.is_runs()
    }

    fn svg(&self) -> Option<String> {
        self.0.to_svg()
    }

    fn text(&self) -> String {
        self.0.to_text(Style::default())
    }
}

/// The bundled problems' texts, by name.
#[pyfunction]
fn bundled() -> Vec<(&'static str, &'static str)> {
    examples().to_vec()
}

/// Runs the command, and gives its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| trellis::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Answer, Datum, Session, bundled, command};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
