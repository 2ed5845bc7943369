//! A problem that starts afresh each time that it is solved.

use super::answer::Answer;
use super::error::Error;
use super::play::Play;
use super::session::Session;
use super::settings::Settings;
use super::testing::TestResult;
use std::io::Cursor;
use std::path::Path;

/// A problem file that has been parsed and checked, with any parameters that have been set.
pub struct Problem {
    session: Session,
}

/// Computes the values of one problem with one set of parameters. See [`Problem::solve`].
pub struct Solver<'a> {
    session: &'a Session,
    settings: &'a Settings<'a>,
}

impl Problem {
    /// Reads a problem file, and the files that it uses.
    pub fn load(path: impl AsRef<Path>) -> Result<Problem, Error> {
        Ok(Problem { session: Session::load(path, &Settings::unlimited())? })
    }

    /// Takes a problem from text. Messages call it `path`, and `use` looks beside that.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Problem, Error> {
        Ok(Problem { session: Session::parse(path, text, &Settings::unlimited())? })
    }

    /// The names of the file's `ask`s, in order.
    pub fn asks(&self) -> Vec<String> {
        self.session.asks().to_vec()
    }

    /// Adds an expression in the file's scope, and gives the name by which to ask for it.
    pub fn define(&mut self, expression: &str) -> Result<String, Error> {
        self.session.define(expression, &Settings::unlimited())
    }

    /// Sets a parameter from text as it would be typed on a command line, or from JSON.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), Error> {
        self.session.set_from_text(name, text, &Settings::unlimited())
    }

    /// Sets a parameter from the bytes of a file, which messages call `file`.
    pub fn set_from_file(&mut self, name: &str, file: &str, bytes: &[u8]) -> Result<(), Error> {
        self.session.set_from_file(name, file, Cursor::new(bytes.to_vec()), &Settings::unlimited())
    }

    /// Sets parameters from the bytes of a JSON or TOML file, which messages call `file`.
    pub fn set_from_data(&mut self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        self.session.set_from_data_file(file, Cursor::new(bytes.to_vec()), &Settings::unlimited())
    }

    /// Checks that [`Solver::ask`] knows this name, without computing anything.
    pub fn check_name(&self, name: &str) -> Result<(), Error> {
        self.session.check_name(name, &Settings::unlimited())
    }

    /// Computes one value.
    pub fn ask(&self, name: &str, settings: &Settings) -> Result<Answer, Error> {
        self.solve(settings, |solver| solver.ask(name))?
    }

    /// Checks the file's `require`s, and lends `work` a solver that computes each value at most once.
    pub fn solve<T>(&self, settings: &Settings, work: impl FnOnce(&Solver) -> T) -> Result<T, Error> {
        self.session.call(settings, |desk| desk.context().map(drop))?;
        let result = work(&Solver { session: &self.session, settings });
        self.session.forget();
        Ok(result)
    }

    /// Runs the file's tests, the slow ones only if `slow`, and tells `report` of each as it ends.
    pub fn test(&self, settings: &Settings, slow: bool, report: impl FnMut(TestResult)) {
        self.session.test(settings, slow, report);
        self.session.forget();
    }
}

impl<'a> Solver<'a> {
    /// The value of a parameter, an `ask`, a `let`, or an expression from [`Problem::define`].
    pub fn ask(&self, name: &str) -> Result<Answer, Error> {
        self.session.ask(name, self.settings)
    }

    /// The parameters and asks, each model's key, and what runs natively.
    pub fn explain(&self) -> Result<String, Error> {
        self.session.explain(self.settings)
    }

    /// One self-contained HTML page with the file's description, its parameters and `answers`. If a parameter can't
    /// be worked out, the page says why.
    pub fn page(&self, title: &str, answers: &[Answer]) -> String {
        let mut failure = None;
        let value = |name: &String| self.ask(name).map_err(|error| _ = failure.get_or_insert(error.to_string())).ok();
        let parameters: Vec<Answer> = self.session.parameters().iter().filter_map(value).collect();
        self.session.page(title, &parameters, answers, failure.as_deref())
    }

    /// Starts to play the named model instance, or else the file's last game or model.
    /// `seed` decides how the dice fall.
    pub fn play(&self, name: Option<&str>, seed: u64) -> Result<Play<'a>, Error> {
        self.session.play(name, seed, self.settings)
    }
}
