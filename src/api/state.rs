//! A session's problem, its parameters and what has been worked out, as its own thread holds them.

use super::advice::advised;
use super::answer::Answer;
use super::error::Error;
use super::files::Files;
use super::names::{self, Sought};
use super::parameters;
use super::recipe::{Input, Recipe};
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::{ErrorKind, Fault, Outcome, bad_input, internal};
use crate::base::tuning::Tuning;
use crate::base::watch::{DiskUse, Phase, Watch};
#[cfg(not(target_family = "wasm"))]
use crate::base::{events::LineTime, sorting::ColdSort};
use crate::crew::Team;
use crate::disk::Folder;
use crate::eval::Extent;
use crate::ir::{Facet, GlobalId, Id, Member, Program, Question, Type};
use crate::query::play::PlayState;
use crate::query::{self, Archive, Context, Dependencies, Resources, Runtime, Scope, ScopeSnapshot};
use crate::syntax::tree;
use crate::value::Value;
use crate::{check, syntax};
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

pub struct SessionState {
    pub runtime: Rc<Runtime>,
    pub files: Files,
    path: String,
    pub folder: Option<Arc<Folder>>,
    dependencies: OnceCell<Rc<Dependencies>>,
    pub team: Option<Arc<Team>>,
    /// The expressions that have been defined, which are the program's last values.
    extras: Vec<Arc<tree::Expr>>,
    pub program: Rc<Program>,
    pub parameters: Vec<(GlobalId, Value)>,
    /// What has been worked out with these parameters, once they have passed the file's `require`s.
    scope: Option<Scope>,
    /// The game in progress, with the number of the `Play` that it belongs to.
    pub game: Option<(u64, PlayState)>,
}

impl SessionState {
    pub fn new(runtime: Runtime) -> SessionState {
        SessionState {
            runtime: Rc::new(runtime),
            files: Files::default(),
            path: String::new(),
            folder: None,
            dependencies: OnceCell::new(),
            team: None,
            extras: Vec::new(),
            program: Rc::default(),
            parameters: Vec::new(),
            scope: None,
            game: None,
        }
    }

    pub fn configure(&self, threads: usize, tuning: Tuning, engine: EngineChoice) {
        self.runtime.workers.configure(threads, &tuning);
        self.runtime.tuning.set(tuning);
        self.runtime.tiering.choice.set(engine);
    }

    pub fn watch(&self) -> Arc<Watch> {
        self.runtime.watch.clone()
    }

    pub fn error(&self, fault: Fault) -> Error {
        self.errors(vec![fault])
    }

    fn errors(&self, mut faults: Vec<Fault>) -> Error {
        if let Some(stop) = self.runtime.watch.stop() {
            let advise = |fault: Fault| if fault.kind == ErrorKind::Limit { advised(fault, stop) } else { fault };
            faults = faults.into_iter().map(advise).collect();
        }
        Error::all(&faults, &self.files.sources)
    }

    /// Builds the problem that the recipe describes.
    pub fn follow(&mut self, recipe: &Recipe) -> Result<(), Error> {
        let watch = self.watch();
        let _checking = watch.enter(Phase::Checking);
        self.path = recipe.path.display().to_string();
        self.folder = recipe.folder.clone();
        self.team = recipe.team.clone();
        self.files.texts = recipe.texts.clone();
        self.files.add(&recipe.path, &watch).map_err(|fault| self.error(fault))?;
        self.program = self.check().map_err(|faults| self.errors(faults))?;
        for expression in &recipe.expressions {
            self.define(expression)?;
        }
        recipe.inputs.iter().try_for_each(|input| self.set(input))
    }

    fn check(&self) -> Result<Rc<Program>, Vec<Fault>> {
        check::check(&self.files.sources, &self.files.units, &self.extras).map(Rc::new)
    }

    /// Adds an expression as the program's last value.
    pub fn define(&mut self, expression: &str) -> Result<GlobalId, Error> {
        let watch = self.watch();
        let _checking = watch.enter(Phase::Checking);
        let parsed = self.files.add_text("expression", expression).and_then(syntax::parse_expression);
        let checked = parsed.map_err(|fault| vec![fault]).and_then(|extra| {
            self.extras.push(Arc::new(extra));
            self.check().inspect_err(|_| _ = self.extras.pop())
        });
        match checked {
            Ok(program) => self.adopt(program),
            Err(faults) => {
                let kind = if faults.iter().all(|fault| fault.is_slip) { ErrorKind::Problem } else { ErrorKind::Input };
                let mut error = self.errors(faults);
                error.kind = kind;
                self.files.sources.forget_last();
                return Err(error);
            }
        }
        self.program.globals.last_id().ok_or_else(|| self.error(internal("a defined value is missing")))
    }

    /// The value of an expression, which is then forgotten.
    pub fn eval(&mut self, expression: &str) -> Result<Answer, Error> {
        let before = self.program.clone();
        let id = self.define(expression)?;
        let answer = self.answer(id).map_err(|fault| self.error(fault));
        self.extras.pop();
        self.files.sources.forget_last();
        self.adopt(before);
        answer
    }

    /// What is known stays true, unless the last value settles a type that the file had left open.
    fn adopt(&mut self, program: Rc<Program>) {
        if !self.program.inferred.iter().zip(&program.inferred).all(|(before, after)| before == after) {
            self.forget();
        }
        if let Some(scope) = &mut self.scope {
            scope.evaluator.adopt(program.clone());
        }
        self.program = program;
    }

    pub fn forget_expressions(&mut self) {
        self.forget();
        while self.extras.pop().is_some() {
            self.files.sources.forget_last();
        }
    }

    pub fn forget(&mut self) {
        self.game = None;
        self.scope = None;
    }

    /// Sets all the parameters that the input gives, or on an error none.
    pub fn set(&mut self, input: &Input) -> Result<(), Error> {
        let watch = self.watch();
        let _reading = watch.enter(Phase::ReadingInput);
        let values = parameters::read(&self.program, input, &watch).map_err(|fault| self.error(fault))?;
        self.forget();
        for (id, value) in values {
            self.parameters.retain(|(other, _)| *other != id);
            self.parameters.push((id, value));
        }
        Ok(())
    }

    /// A parameter, an `ask`, a `let` or a defined expression.
    pub fn find_value(&self, name: &str) -> Outcome<GlobalId> {
        names::find(&self.program, name, Sought::Value)
    }

    /// A new scope for these parameters, if they pass the file's `require`s.
    pub fn scope_for(&self, parameters: &[(GlobalId, Value)]) -> Outcome<Scope> {
        let scope = Scope::new(&self.runtime, &self.program, parameters);
        self.runtime.watch.set_disk_use(if self.folder.is_some() { DiskUse::CannotHelp } else { DiskUse::Nothing });
        if (self.folder.is_some() || self.team.is_some())
            && let Some(snapshot) = self.snapshot(parameters)
        {
            let files = (self.files.units.len(), &snapshot.source);
            let archive =
                |folder| Archive::new(folder, self.dependencies()?, scope.context(), &snapshot.parameters, files);
            scope.equip(Resources::new(self.folder.as_ref().map(archive).transpose()?, self.team.clone(), snapshot));
        }
        scope.evaluator.check_requirements().map(|()| scope)
    }

    /// What another process needs to make the same scope. A parameter that a test has set to a model has no bytes.
    pub fn snapshot(&self, parameters: &[(GlobalId, Value)]) -> Option<ScopeSnapshot> {
        let Files { sources, units, texts, .. } = &self.files;
        let parameters = parameters.iter().map(|(id, value)| Some((id.place(), value.to_bytes()?)));
        Some(ScopeSnapshot {
            path: self.path.clone(),
            texts: texts.iter().map(|(path, text)| (path.display().to_string(), text.to_string())).collect(),
            source: self.files.digest(),
            expressions: sources.all()[units.len()..].iter().map(|source| source.text.to_string()).collect(),
            parameters: parameters.collect::<Option<_>>()?,
        })
    }

    /// They are worked out only for a folder.
    pub fn dependencies(&self) -> Outcome<&Rc<Dependencies>> {
        if let Some(known) = self.dependencies.get() {
            return Ok(known);
        }
        let _checking = self.runtime.watch.enter(Phase::Checking);
        let found = Dependencies::of(&self.files.sources, &self.files.units)?;
        Ok(self.dependencies.get_or_init(|| found.into()))
    }

    /// The context of the session's own parameters, and the game in progress.
    pub fn context_and_game(&mut self) -> Outcome<(Context<'_>, &mut Option<(u64, PlayState)>)> {
        self.runtime.watch.check()?;
        let scope = match self.scope.take() {
            Some(scope) => scope,
            None => self.scope_for(&self.parameters)?,
        };
        Ok((self.scope.insert(scope).context(), &mut self.game))
    }

    pub fn context(&mut self) -> Outcome<Context<'_>> {
        Ok(self.context_and_game()?.0)
    }

    /// The lines that have taken time since this was last asked.
    #[cfg(not(target_family = "wasm"))]
    pub fn time_spent(&self) -> Vec<LineTime> {
        let mut lines: Vec<LineTime> = Vec::new();
        for (spot, time) in self.runtime.watch.profile.take() {
            let Some((source, bytes)) = self.program.sources.locate(spot.span()) else { continue };
            let (line, _) = source.position(bytes.start);
            match lines.last_mut().filter(|last| last.line == line && last.file == source.name) {
                Some(same) => same.time += time,
                None => {
                    let text = source.text.lines().skip(line - 1).take(1).map(str::trim).collect();
                    lines.push(LineTime { file: source.name.clone(), line, text, time });
                }
            }
        }
        lines.cold_sort_by_key(|line| std::cmp::Reverse(line.time));
        lines
    }

    pub fn answer(&mut self, id: GlobalId) -> Outcome<Answer> {
        let context = self.context()?;
        let global = &context.evaluator.program.globals[id];
        let value = query::asked_value(context, id)?;
        let _writing = context.runtime.watch.enter(Phase::Writing);
        let shown = query::shown(context, &global.ty, &value, Extent::Whole);
        let mut answer = Answer::new(
            global.name.clone(),
            global.doc.clone(),
            shown.map_err(|fault| fault.at(global.body.expr.span))?,
        );
        answer.is_runs = matches!(context.evaluator.program.resolve(&global.ty), Type::Of(_, Facet::Runs));
        Ok(answer)
    }

    pub fn run_at(&mut self, id: GlobalId, place: Value) -> Outcome<Answer> {
        let context = self.context()?;
        let evaluator = context.evaluator;
        let global = &evaluator.program.globals[id];
        let &Type::Of(model, Facet::Runs) = evaluator.program.resolve(&global.ty) else {
            return Err(bad_input(format!("`{}` is not a sequence of runs", global.name)));
        };
        let run = evaluator.ask(&Question::Read(Member::At), &[evaluator.global(id)?, place])?;
        let shown = query::shown(context, &Type::Of(model, Facet::Run), &run, Extent::Whole)?;
        Ok(Answer::new(global.name.clone(), String::new(), shown))
    }
}
