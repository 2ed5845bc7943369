//! A checked problem and its parameters.

use super::files::{self, Files};
use super::{Answer, Error, Settings, Solver, with_deep_stack};
use crate::base::diagnostic::{ErrorKind, Fault, Outcome, bad_input};
use crate::base::{source, watch};
use crate::ir::{GlobalId, Program, Role, Type};
use crate::value::Value;
use crate::{check, input, syntax};
use std::path::Path;

/// A problem file that has been parsed and checked, with any parameters that have been set.
pub struct Problem {
    files: Files,
    extras: Vec<syntax::tree::Expr>,
    pub(super) program: Program,
    pub(super) parameters: Vec<(GlobalId, Value)>,
}

impl Problem {
    /// Reads a problem file, and the files that it uses.
    pub fn load(path: impl AsRef<Path>) -> Result<Problem, Error> {
        let text = files::read(path.as_ref()).map_err(|fault| Error::new(fault, &source::Sources::default()))?;
        Problem::parse(path, &text)
    }

    /// Takes a problem from text. Messages call it `path`, and `use` looks beside that.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Problem, Error> {
        watch::check_address_space().map_err(|fault| Error::new(fault, &source::Sources::default()))?;
        with_deep_stack(|| {
            let mut files = Files::default();
            files.add(path.as_ref(), source::normalize(text)).map_err(|fault| Error::new(fault, &files.sources))?;
            let program = check::check(&files.sources, &files.units, &[])
                .map_err(|faults| Error::all(&faults, &files.sources))?;
            Ok(Problem { files, extras: Vec::new(), program, parameters: Vec::new() })
        })
    }

    /// The names of the file's `ask`s, in order.
    pub fn asks(&self) -> Vec<String> {
        self.program
            .globals
            .iter()
            .filter(|global| global.role == Role::Ask)
            .map(|global| global.name.clone())
            .collect()
    }

    /// Adds an expression in the file's scope, and gives the name by which to ask for it.
    pub fn define(&mut self, expression: &str) -> Result<String, Error> {
        with_deep_stack(|| {
            let parsed =
                self.files.add_text("expression", source::normalize(expression)).and_then(syntax::parse_expression);
            let checked = parsed.map_err(|fault| vec![fault]).and_then(|extra| {
                self.extras.push(extra);
                check::check(&self.files.sources, &self.files.units, &self.extras)
                    .inspect_err(|_| _ = self.extras.pop())
            });
            self.program = checked
                .map_err(|faults| Error { kind: ErrorKind::Input, ..Error::all(&faults, &self.files.sources) })?;
            Ok(self.program.globals.last().map(|global| global.name.clone()).unwrap_or_default())
        })
    }

    /// Sets a parameter from text as it would be typed on a command line, or from JSON.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), Error> {
        self.assign(name, None, |program, ty| input::from_argument(program, ty, &source::normalize(text)))
    }

    /// Sets a parameter from the bytes of a file, which messages call `file`.
    pub fn set_from_file(&mut self, name: &str, file: &str, bytes: &[u8]) -> Result<(), Error> {
        self.assign(name, Some(file), |program, ty| {
            input::from_file(program, ty, &source::decode(bytes).map_err(bad_input)?)
        })
    }

    /// Sets parameters from the bytes of a JSON or TOML file, which messages call `file`.
    pub fn set_from_data(&mut self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        let entries = source::decode(bytes).map_err(bad_input).and_then(|text| input::data_file(&text));
        let entries = entries.map_err(|fault| self.error(prefixed(fault, &format!("can't read {file}"))))?;
        entries.iter().try_for_each(|(name, json)| {
            self.assign(name, Some(file), |program, ty| input::from_json(program, ty, json))
        })
    }

    fn assign(
        &mut self,
        name: &str,
        file: Option<&str>,
        read: impl FnOnce(&Program, &Type) -> Outcome<Value>,
    ) -> Result<(), Error> {
        let id = self.find(name, true).map_err(|fault| {
            self.error(if let Some(file) = file { fault.note(format!("while reading {file}")) } else { fault })
        })?;
        let ty = &self.program.globals[id].ty;
        let origin = file.map(|file| format!(" from {file}")).unwrap_or_default();
        let value = read(&self.program, ty).map_err(|fault| {
            self.error(
                prefixed(fault, &format!("can't set `{name}`{origin}"))
                    .note(format!("`{name}` has the type `{}`", self.program.type_name(ty))),
            )
        })?;
        self.parameters.retain(|(other, _)| *other != id);
        self.parameters.push((id, value));
        Ok(())
    }

    /// A named value, or with `parameter` only a parameter.
    pub(super) fn find(&self, name: &str, parameter: bool) -> Outcome<GlobalId> {
        let suitable = || {
            self.program.globals.iter().enumerate().filter(|(_, global)| {
                if parameter { global.role == Role::Parameter } else { global.role != Role::Hidden }
            })
        };
        suitable().find(|(_, global)| global.name == name).map(|(id, _)| id).ok_or_else(|| {
            let (names, noun): (Vec<&str>, _) = (
                suitable().map(|(_, global)| global.name.as_str()).collect(),
                if parameter { "parameter" } else { "value" },
            );
            let known = if names.is_empty() {
                format!("it has no {noun}s")
            } else {
                format!("its {noun}s are {}", crate::base::diagnostic::abridge(&names.join(", "), 300))
            };
            bad_input(format!("this problem has no {noun} `{name}`")).help(known).suggest(name, names)
        })
    }

    /// Checks that [`Solver::ask`] knows this name, without computing anything.
    pub fn check_name(&self, name: &str) -> Result<(), Error> {
        self.find(name, false).map(drop).map_err(|fault| self.error(fault))
    }

    pub(super) fn error(&self, fault: Fault) -> Error {
        Error::new(fault, &self.program.sources)
    }

    /// Computes one value.
    pub fn ask(&self, name: &str, settings: &Settings) -> Result<Answer, Error> {
        self.solve(settings, |solver| solver.ask(name))?
    }

    /// Checks the file's `require`s, and lends `work` a solver that computes each value at most once.
    pub fn solve<T>(&self, settings: &Settings, work: impl FnOnce(&Solver) -> T) -> Result<T, Error> {
        settings.apply(|runtime| {
            let evaluator = runtime.evaluator(&self.program, &self.parameters);
            evaluator.check_requirements().map_err(|fault| self.error(fault))?;
            Ok(work(&Solver { problem: self, evaluator: &evaluator }))
        })
    }
}

impl Drop for Problem {
    /// The trees may be too deep to drop on the caller's stack.
    fn drop(&mut self) {
        with_deep_stack(|| {
            drop((std::mem::take(&mut self.files), std::mem::take(&mut self.extras), std::mem::take(&mut self.program)))
        });
    }
}

fn prefixed(mut fault: Fault, prefix: &str) -> Fault {
    fault.message = format!("{prefix}: {}", fault.message);
    fault.kind = ErrorKind::Input;
    fault
}
