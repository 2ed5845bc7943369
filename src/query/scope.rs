//! An evaluator together with the host that answers its questions.

use super::inquiry::monitor::Monitor;
use super::large::{Mode, Resources, needed_value};
use super::tiering::memos::MemoTiering;
use super::tiering::{Tiering, rounds, witness};
use super::{Context, Runtime, Services};
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::Outcome;
use crate::base::tuning::Tuning;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use crate::engine::Workers;
use crate::eval::{Evaluator, Extent, GeneralCode, Host, Instance, Rounds, SoughtEdge, Timings, Transition, Unit};
use crate::ir::{FunctionId, GlobalId, Program, Question, Type};
use crate::kernel::{Compiler, Entries, Groundwork};
use crate::value::Value;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// A problem with one set of parameters, and all that has been worked out for it.
pub struct Scope {
    pub evaluator: Evaluator,
    services: Rc<Services>,
}

impl Runtime {
    pub fn new(watch: Arc<Watch>) -> Runtime {
        let usage = Arc::new(Usage::default());
        Runtime {
            watch,
            workers: Workers::new(usage.clone()),
            usage,
            tuning: Cell::default(),
            compiler: Compiler::new(),
            tiering: Tiering::default(),
            monitor: Monitor::default(),
            time_in_questions: Cell::default(),
            states_listed: Cell::default(),
            new_evaluator,
        }
    }
}

fn new_evaluator(program: Program, watch: Watch, tuning: Tuning) -> Evaluator {
    let runtime = Rc::new(Runtime::new(Arc::new(watch)));
    runtime.tuning.set(tuning);
    Scope::new(&runtime, &Rc::new(program), &[]).evaluator
}

impl Scope {
    pub fn new(runtime: &Rc<Runtime>, program: &Rc<Program>, parameters: &[(GlobalId, Value)]) -> Scope {
        let services = Rc::new(Services {
            runtime: runtime.clone(),
            groundwork: Groundwork::default(),
            memos: MemoTiering::new(program),
            entries: Entries::new(program),
            derived: Default::default(),
            warned: RefCell::default(),
            traced: RefCell::default(),
            resources: OnceCell::new(),
        });
        let evaluator = Evaluator::new(program.clone(), runtime.watch.clone(), services.clone());
        for (id, value) in parameters {
            evaluator.set(*id, value.clone());
        }
        Scope { evaluator, services }
    }

    /// Lets its questions use a disk, or other processes.
    pub fn equip(&self, resources: Resources) {
        _ = self.services.resources.set(resources);
    }

    pub fn context(&self) -> Context<'_> {
        self.services.context(&self.evaluator)
    }
}

impl Services {
    fn context<'a>(&'a self, evaluator: &'a Evaluator) -> Context<'a> {
        Context { evaluator, runtime: &self.runtime, services: self, mode: Mode::Plain, execution: None }
    }
}

impl Host for Services {
    fn ask(&self, evaluator: &Evaluator, question: &Question, operands: &[Value]) -> Outcome<Value> {
        super::ask::ask(self.context(evaluator), question, operands)
    }

    fn global(&self, evaluator: &Evaluator, id: GlobalId, compute: &dyn Fn() -> Outcome<Value>) -> Outcome<Value> {
        needed_value(self.context(evaluator), id, compute)
    }

    fn write(&self, evaluator: &Evaluator, ty: &Type, value: &Value, extent: Extent) -> Outcome<String> {
        Ok(super::shown(self.context(evaluator), ty, value, extent)?.inline())
    }

    fn prepare_memo(&self, evaluator: &Evaluator, id: FunctionId) -> Outcome<bool> {
        self.memos.prepare(self.context(evaluator), id)
    }

    fn memo_gave_up(&self, evaluator: &Evaluator, id: FunctionId) {
        self.memos.note_giving_up(self.context(evaluator), id);
    }

    fn patience(&self) -> Option<u64> {
        self.runtime.tiering.patience(&self.runtime.tuning.get())
    }

    fn compile(&self, evaluator: &Evaluator, unit: Unit) -> Outcome<Option<Rc<dyn GeneralCode>>> {
        self.context(evaluator).general_code(unit)
    }

    fn patience_for_an_edge(&self) -> usize {
        self.runtime.tuning.get().worth_a_witness
    }

    fn choices_of(
        &self,
        evaluator: &Evaluator,
        instance: &Instance,
        edge: SoughtEdge,
    ) -> Outcome<Option<(Transition, Vec<Value>)>> {
        witness::choices_of(self.context(evaluator), instance, edge)
    }

    fn trial_before_sharing(&self) -> Option<Duration> {
        let Runtime { workers, tiering, tuning, .. } = &*self.runtime;
        (workers.threads() > 1 && tiering.choice.get() == EngineChoice::Auto && Technique::SharedRounds.is_on())
            .then(|| tuning.get().sharing_trial)
    }

    fn usage(&self) -> &Usage {
        &self.runtime.usage
    }

    fn time_in_questions(&self) -> Duration {
        self.runtime.time_in_questions.get()
    }

    fn is_worth_sharing(&self, timings: &Timings) -> bool {
        rounds::is_worth_sharing(timings)
    }

    fn share(&self, evaluator: &Evaluator, rounds: &Rounds) -> Vec<Option<Value>> {
        rounds::share(self.context(evaluator), rounds).unwrap_or_default()
    }
}
