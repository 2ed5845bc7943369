//! Native code. It knows nothing of the engine's algorithms, and leaves it to its caller to say what
//! is worth compiling.
//!
//! Transitions and `memo` functions are lowered to routines on 64-bit integers, where they can be. A
//! routine never reports an error. On an overflow, a bad index or anything else out of the ordinary it
//! gives up, and the evaluator does that batch again. Any other function or loop becomes `general` code.

mod abi;
mod build;
mod cache;
#[cfg(not(target_family = "wasm"))]
mod codegen;
mod form;
#[cfg(not(target_family = "wasm"))]
mod general;
mod interpreter;
mod job;
mod lower;
mod native;
mod print;
mod runtime_call;
mod symbols;
mod tidy;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(not(target_family = "wasm"))]
use codegen as backend;
#[cfg(target_family = "wasm")]
use wasm::{self as backend, general};

pub use general::Entries;
pub use job::{Compiled, Job, Obstacle, Subject, is_too_long};
pub use native::NativeKernel;
pub use runtime_call::Runner;
pub use symbols::{Groundwork, Surroundings};

use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::base::watch::Phase;
use crate::contract::Wants;
use crate::eval::{CompiledFunction, Evaluator, GeneralCode, Unit};
use crate::ir::FunctionId;
use abi::Optimisation;
use backend::{MachineCode, Target};
use native::{Backend, InterpretedFunction, NativeFunction};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// With more steps than this, a sweep's code is made to be shared between them from the first.
const FEW_STEPS: usize = 8;

/// Describes the processor, for plain or for optimised code.
type DescribeHost = fn(Optimisation) -> Result<Target, String>;

pub struct Compiler {
    pub describe_host: Cell<DescribeHost>,
    host: OnceCell<Result<[Target; 2], String>>,
    code: RefCell<cache::CodeCache>,
    /// Why the system could not make or run machine code, until that has been reported.
    failure: RefCell<Option<String>>,
}

impl Compiler {
    pub fn new() -> Compiler {
        Compiler {
            describe_host: Cell::new(backend::host),
            host: OnceCell::new(),
            code: RefCell::default(),
            failure: RefCell::default(),
        }
    }

    pub fn compilations(&self) -> usize {
        self.code.borrow().compilations
    }

    pub fn take_failure(&self) -> Option<String> {
        self.failure.take()
    }

    fn host(&self, wanted: Optimisation) -> Result<&Target, String> {
        let describe =
            || Ok([self.describe_host.get()(Optimisation::None)?, self.describe_host.get()(Optimisation::Speed)?]);
        match self.host.get_or_init(describe) {
            Ok([_, fast]) if wanted == Optimisation::Speed => Ok(fast),
            Ok([plain, _]) => Ok(plain),
            Err(reason) => Err(format!("there is no native code for this processor ({reason})")),
        }
    }

    /// A routine that divides is optimised in any case, for its much faster division by constants.
    fn host_for(&self, routine: &form::Routine, wanted: Optimisation) -> Result<&Target, String> {
        self.host(if routine.computes(form::Code::divides) { Optimisation::Speed } else { wanted })
    }

    fn failed(&self, reason: String) -> Obstacle {
        self.failure.replace(Some(reason));
        Obstacle { span: None, reason: "no machine code can be made on this system" }
    }

    pub fn kernel(
        &self,
        surroundings: Surroundings,
        subject: Subject,
        job: &Job,
    ) -> Outcome<Compiled<Arc<NativeKernel>>> {
        let _compiling = surroundings.evaluator.watch.enter(Phase::Compiling);
        let Subject { instance, format, wants } = subject;
        let many_alike = matches!(job, Job::Step(_)) && instance.steps.len() > FEW_STEPS;
        // With tallies in lanes, those take nearly all the time, so quick compiling matters more.
        let optimisation = if wants.shifts { Optimisation::None } else { Optimisation::Speed };
        let is_probe = matches!(job, Job::Probe(_));
        let Compiled { code, is_provisional, effort } = lower::transition(surroundings, subject, job)?;
        let compilations = self.compilations();
        let code = code.and_then(|lowered| {
            lowered.techniques.iter().for_each(|&technique| surroundings.evaluator.usage().note(technique));
            let code = if surroundings.is_interpreted {
                surroundings.evaluator.usage().note(Technique::InterpretedForm);
                Backend::Interpreted(lowered.routine)
            } else {
                let (code, constants) = self
                    .host_for(&lowered.routine, optimisation)
                    .and_then(|isa| self.code.borrow_mut().code(isa, lowered.routine, many_alike))
                    .map_err(|reason| self.failed(reason))?;
                surroundings.evaluator.usage().add(Technique::SharedCode, (self.compilations() == compilations).into());
                Backend::Machine(code, constants)
            };
            Ok(Arc::new(NativeKernel {
                code,
                source_width: format.source_width(job.task()),
                target_width: if is_probe { 0 } else { format.field_width() },
                has_spare_bits: instance.layout.used_bits() < u64::BITS,
                columns: if is_probe { Wants { scores: true, ..Wants::default() } } else { wants },
                watch: surroundings.evaluator.watch.clone(),
                tables: lowered.tables,
                tally_flag: instance.tally_passed.clone(),
                runtime_calls: lowered.runtime_calls,
            }))
        });
        Ok(Compiled { code, is_provisional, effort })
    }

    pub fn has_native_form(surroundings: Surroundings, subject: Subject, job: &Job) -> Outcome<bool> {
        let _compiling = surroundings.evaluator.watch.enter(Phase::Compiling);
        Ok(lower::transition(surroundings, subject, job)?.code.is_ok())
    }

    /// `entries` must be the evaluator's own.
    pub fn general(&self, evaluator: &Evaluator, entries: &Entries, unit: Unit) -> Option<Rc<dyn GeneralCode>> {
        let _compiling = evaluator.watch.enter(Phase::Compiling);
        let code = self.host(Optimisation::Speed).and_then(|isa| general::compile(isa, evaluator, entries, unit));
        code.map_err(|reason| self.failed(reason)).ok()?
    }

    /// The integer form of a `memo fn` as text, or what keeps it from having one.
    pub fn function_listing(surroundings: Surroundings, id: FunctionId) -> Outcome<Result<String, Obstacle>> {
        Ok(lower::function(surroundings, id)?.code.map(|lowered| lowered.routine.to_string()))
    }

    /// The same for a job.
    pub fn kernel_listing(
        surroundings: Surroundings,
        subject: Subject,
        job: &Job,
    ) -> Outcome<Result<String, Obstacle>> {
        Ok(lower::transition(surroundings, subject, job)?.code.map(|lowered| lowered.routine.to_string()))
    }

    /// Compiles a `memo fn`, and adds to `callees` the others that its code calls.
    pub fn function(
        &self,
        surroundings: Surroundings,
        id: FunctionId,
        callees: &mut Vec<FunctionId>,
    ) -> Outcome<Compiled<Box<dyn CompiledFunction>>> {
        let _compiling = surroundings.evaluator.watch.enter(Phase::Compiling);
        let width = surroundings.evaluator.memo(id)?.layout.width;
        let Compiled { code, is_provisional, effort } = lower::function(surroundings, id)?;
        callees.extend(code.iter().flat_map(|lowered| &lowered.callees));
        let memos = callees.iter().map(|&id| surroundings.evaluator.memo(id).map(|memo| Rc::downgrade(&memo)));
        let memos = if surroundings.is_interpreted { Some(memos.collect::<Outcome<_>>()?) } else { None };
        let code = code.and_then(|lowered| {
            lowered.techniques.iter().for_each(|&technique| surroundings.evaluator.usage().note(technique));
            if let Some(memos) = memos {
                surroundings.evaluator.usage().note(Technique::InterpretedMemo);
                let watch = surroundings.evaluator.watch.clone();
                let function = InterpretedFunction { routine: lowered.routine, tables: lowered.tables, memos, watch };
                return Ok(Box::new(function) as Box<dyn CompiledFunction>);
            }
            // The optimiser repeats cheap operations inside loops, which slows a recurrence.
            let code = self
                .host_for(&lowered.routine, Optimisation::None)
                .and_then(|isa| MachineCode::compile(isa.clone(), lowered.routine))
                .map_err(|reason| self.failed(reason))?;
            surroundings.evaluator.usage().note(Technique::NativeMemo);
            Ok(Box::new(NativeFunction { code, width, _tables: lowered.tables }) as Box<dyn CompiledFunction>)
        });
        Ok(Compiled { code, is_provisional, effort })
    }
}
