//! A problem that keeps what it has worked out from one question to the next.

use super::answer::{Answer, Format, with_stack_for};
use super::error::Error;
use super::files::read_all;
use super::recipe::{Input, Recipe};
use super::settings::Settings;
use super::state::SessionState;
use super::worker::Worker;
use crate::base::data::{Data, Integer};
use crate::base::diagnostic::Outcome;
use crate::base::locks::locked;
use crate::base::text::printable_lines;
use crate::base::usage::Usage;
use crate::base::watch::Phase;
use crate::ir::{Program, Role};
use crate::query::explain::{Detail, explain, explain_model};
use crate::report;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

/// A checked problem with its parameters, its `memo` tables and its compiled code.
///
/// Each value is computed at most once until a parameter changes. Every call takes its own
/// [`Settings`], and comes back within a second of reaching a limit; the session is still usable then.
/// It may be moved between threads. Calls that overlap each work alone, and share nothing.
pub struct Session {
    pub(super) recipe: Recipe,
    pub(super) outline: Outline,
    idle: Mutex<Option<Worker>>,
}

/// What can be said of a problem without working anything out.
#[derive(Clone)]
pub(super) struct Outline {
    doc: String,
    asks: Vec<String>,
    parameters: Vec<String>,
    pub tests: Vec<TestLine>,
}

#[derive(Clone)]
pub(super) struct TestLine {
    pub line: usize,
    pub is_slow: bool,
}

impl Outline {
    fn of(program: &Program) -> Outline {
        let named = |role: Role| {
            program.globals.iter().filter(|global| global.role == role).map(|global| global.name.clone()).collect()
        };
        let tests =
            program.tests.iter().map(|test| TestLine { line: program.sources.line(test.span), is_slow: test.slow });
        Outline {
            doc: program.doc.clone(),
            asks: named(Role::Ask),
            parameters: named(Role::Parameter),
            tests: tests.collect(),
        }
    }
}

impl Session {
    /// Reads a problem file, and the files that it uses.
    pub fn load(path: impl AsRef<Path>, settings: &Settings) -> Result<Session, Error> {
        Session::open(Recipe::new(path.as_ref().to_owned()), settings)
    }

    /// Takes a problem from text. Messages call it `path`, and `use` looks beside that.
    pub fn parse(path: impl AsRef<Path>, text: &str, settings: &Settings) -> Result<Session, Error> {
        Session::from_texts(&path, [(path.as_ref().to_owned(), text.to_owned())], settings)
    }

    /// Like [`Session::load`], but any of these files is taken from its text, and not read.
    pub fn from_texts(
        path: impl AsRef<Path>,
        texts: impl IntoIterator<Item = (PathBuf, String)>,
        settings: &Settings,
    ) -> Result<Session, Error> {
        let mut recipe = Recipe::new(path.as_ref().to_owned());
        recipe.texts.extend(texts.into_iter().map(|(path, text)| (path, text.into())));
        Session::open(recipe, settings)
    }

    /// Another session with the same files and parameters, which takes over what this one has worked out, unless a call
    /// is using that. It can be changed while this one is still in use.
    pub fn successor(&self) -> Session {
        Session { recipe: self.recipe.clone(), outline: self.outline.clone(), idle: Mutex::new(self.idle().take()) }
    }

    pub(super) fn open(mut recipe: Recipe, settings: &Settings) -> Result<Session, Error> {
        let mut worker = Worker::start()?;
        let (recipe, outline) = worker.call(settings, move |inner| {
            inner.follow(&recipe)?;
            inner.runtime.monitor.warn_of_text(&inner.program);
            recipe.texts = inner.files.texts.clone();
            Ok((recipe, Outline::of(&inner.program)))
        })?;
        Ok(Session { recipe, outline, idle: Mutex::new(Some(worker)) })
    }

    fn idle(&self) -> MutexGuard<'_, Option<Worker>> {
        locked(&self.idle)
    }

    /// Runs `work` on the session's thread, or on a new one if that is busy or has been given up.
    fn on_thread<T: Send + 'static>(
        &self,
        settings: &Settings,
        work: impl FnOnce(&mut SessionState) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let mut worker = self.take_worker(settings)?;
        let result = worker.call(settings, work);
        let displaced = self.idle().replace(worker);
        drop(displaced);
        result
    }

    fn take_worker(&self, settings: &Settings) -> Result<Worker, Error> {
        let idle = self.idle().take();
        Ok(match idle {
            Some(worker) if worker.is_usable() => worker,
            spent => {
                spent.into_iter().for_each(Worker::retire);
                let mut worker = Worker::start()?;
                let recipe = self.recipe.clone();
                worker.call(settings, move |inner| inner.follow(&recipe))?;
                worker
            }
        })
    }

    pub(super) fn call<T: Send + 'static>(
        &self,
        settings: &Settings,
        work: impl FnOnce(&mut SessionState) -> Outcome<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.on_thread(settings, |inner| work(inner).map_err(|fault| inner.error(fault)))
    }

    /// Whether the last call ran out of memory, or could not be stopped, so that nothing is kept from it.
    pub(super) fn has_lost_its_work(&self) -> bool {
        self.idle().as_ref().is_none_or(|worker| !worker.is_usable())
    }

    pub(super) fn ran_out_of_memory(&self) -> bool {
        self.idle().as_ref().is_some_and(Worker::ran_out_of_memory)
    }

    /// The names of the file's `ask`s, in order.
    pub fn asks(&self) -> &[String] {
        &self.outline.asks
    }

    /// The names of the parameters, in order.
    pub fn parameters(&self) -> &[String] {
        &self.outline.parameters
    }

    /// The problem's path, and those of the files on disk that it uses.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.recipe.texts.keys().map(AsRef::as_ref)
    }

    /// The same with their texts, as they were read.
    pub fn texts(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.recipe.texts.iter().map(|(path, text)| (path.as_path(), &**text))
    }

    /// Sets a parameter. A list may stand for a set or a tuple, and a text is read by the parameter's type.
    pub fn set(&mut self, name: &str, data: Data, settings: &Settings) -> Result<(), Error> {
        let input = Input::Data { name: name.to_owned(), data };
        self.give(settings, |_| Ok(input))
    }

    /// Sets a parameter from text as it would be typed on a command line, or from JSON.
    pub fn set_from_text(&mut self, name: &str, text: &str, settings: &Settings) -> Result<(), Error> {
        let input = Input::Typed { name: name.to_owned(), text: text.to_owned() };
        self.give(settings, |_| Ok(input))
    }

    /// Sets a parameter from the contents of a file, which messages call `file`.
    pub fn set_from_file(
        &mut self,
        name: &str,
        file: &str,
        contents: impl Read + Send + 'static,
        settings: &Settings,
    ) -> Result<(), Error> {
        let name = name.to_owned();
        let file = file.to_owned();
        self.give(settings, |inner| Ok(Input::File { bytes: read_all(&file, contents, &inner.watch())?, name, file }))
    }

    /// Sets parameters from the contents of a JSON or TOML file, which messages call `file`.
    pub fn set_from_data_file(
        &mut self,
        file: &str,
        contents: impl Read + Send + 'static,
        settings: &Settings,
    ) -> Result<(), Error> {
        let file = file.to_owned();
        self.give(settings, |inner| Ok(Input::DataFile { bytes: read_all(&file, contents, &inner.watch())?, file }))
    }

    fn give(
        &mut self,
        settings: &Settings,
        fetch: impl FnOnce(&SessionState) -> Outcome<Input> + Send + 'static,
    ) -> Result<(), Error> {
        let input = self.on_thread(settings, |inner| {
            let watch = inner.watch();
            let _reading = watch.enter(Phase::ReadingInput);
            let input = fetch(inner).map_err(|fault| inner.error(fault))?;
            inner.set(&input).map(|()| input)
        })?;
        self.recipe.add(input.into());
        Ok(())
    }

    /// Adds an expression in the file's scope, and gives the name by which to ask for it.
    pub fn define(&mut self, expression: &str, settings: &Settings) -> Result<String, Error> {
        let text = expression.to_owned();
        let name = self
            .on_thread(settings, move |inner| inner.define(&text).map(|id| inner.program.globals[id].name.clone()))?;
        self.recipe.expressions.push(expression.to_owned());
        Ok(name)
    }

    /// Checks that [`Session::ask`] knows this name, without computing anything.
    pub fn check_name(&self, name: &str, settings: &Settings) -> Result<(), Error> {
        let name = name.to_owned();
        self.call(settings, move |inner| inner.find_value(&name).map(drop))
    }

    /// The value of a parameter, an `ask`, a `let`, or an expression from [`Session::define`].
    pub fn ask(&self, name: &str, settings: &Settings) -> Result<Answer, Error> {
        let name = name.to_owned();
        self.call(settings, move |inner| inner.answer(inner.find_value(&name)?))
    }

    /// One of the runs that such a name has for its value, by its place from zero. See [`Answer::is_runs`].
    pub fn run_at(&self, name: &str, place: &Integer, settings: &Settings) -> Result<Answer, Error> {
        let name = name.to_owned();
        let place = place.0.clone();
        self.call(settings, move |inner| inner.run_at(inner.find_value(&name)?, place.into()))
    }

    /// The value of an expression in the file's scope.
    pub fn eval(&self, expression: &str, settings: &Settings) -> Result<Answer, Error> {
        let expression = expression.to_owned();
        self.on_thread(settings, move |inner| inner.eval(&expression))
    }

    /// Writes an answer within the limits, which a very large one may need.
    pub fn write(&self, answer: &Answer, format: Format, settings: &Settings) -> Result<String, Error> {
        let answer = answer.clone();
        self.call(settings, move |inner| {
            let _writing = inner.runtime.watch.enter(Phase::Writing);
            Ok(answer.write(format))
        })
    }

    /// The parameters and asks, each model's key, and what runs natively.
    pub fn explain(&self, settings: &Settings) -> Result<String, Error> {
        self.call(settings, |inner| Ok(printable_lines(&explain(inner.context()?, Detail::ForUsers)?)))
    }

    /// The key and the kinds of code of the model that has this name, which [`Session::define`] may have given.
    pub fn explain_model(&self, name: &str, settings: &Settings) -> Result<String, Error> {
        let name = name.to_owned();
        self.call(settings, move |inner| {
            let id = inner.find_value(&name)?;
            Ok(printable_lines(&explain_model(inner.context()?, id)?))
        })
    }

    /// For those who work on Trellis: [`Session::explain`] with both intermediate forms, whose text may change in any release.
    #[doc(hidden)]
    pub fn explain_with_code(&self, settings: &Settings) -> Result<String, Error> {
        self.call(settings, |inner| Ok(printable_lines(&explain(inner.context()?, Detail::WithCode)?)))
    }

    /// One self-contained HTML page with the file's description and these values. With a `failure`
    /// it says that it is incomplete, and why.
    pub fn page(&self, title: &str, parameters: &[Answer], answers: &[Answer], failure: Option<&str>) -> String {
        fn entries(answers: &[Answer]) -> Vec<report::Entry<'_>> {
            answers.iter().map(|answer| (answer.name(), answer.doc.as_str(), answer.shown())).collect()
        }
        let depth = parameters.iter().chain(answers).map(Answer::depth).fold(0, usize::max);
        with_stack_for(depth, || {
            report::page(title, &self.outline.doc, &entries(parameters), &entries(answers), failure)
        })
    }

    /// For the command, which writes a page's parts within the limits: what comes before the [`Format::PageRow`]s,
    /// between those and the [`Format::PageSection`]s, and at the end.
    #[doc(hidden)]
    pub fn page_frame(&self, title: &str, failure: Option<&str>) -> [String; 3] {
        report::frame(title, &self.outline.doc, !self.parameters().is_empty(), failure)
    }

    /// For the project's own tests: how often each technique has been used.
    #[doc(hidden)]
    pub fn usage(&self) -> Result<Arc<Usage>, Error> {
        self.on_thread(&Settings::new(), |inner| {
            inner.runtime.usage.collect_from_thread();
            Ok(inner.runtime.usage.clone())
        })
    }

    /// For the project's own tests: acts as on a processor for which there is no back end.
    #[doc(hidden)]
    pub fn lose_back_end(&self) -> Result<(), Error> {
        self.on_thread(&Settings::new(), |inner| {
            inner.runtime.compiler.describe_host.set(|_| Err("unsupported architecture".into()));
            Ok(())
        })
    }

    /// Frees all that has been worked out. The parameters and the machine code stay.
    pub fn forget(&self) {
        if !self.has_lost_its_work() {
            _ = self.on_thread(&Settings::unlimited(), |inner| {
                inner.forget();
                Ok(())
            });
        }
    }
}
