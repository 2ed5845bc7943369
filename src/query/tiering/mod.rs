//! Tiered compilation: decides what is compiled, and when.
//!
//! Everything starts in the evaluator, and is compiled once the work done there, or about to be,
//! would have paid for compiling it. Steps and instances share machine code, so the work is counted
//! for a transition as it is written, and fitting its code to one more step takes much less.
//! How much is known from the last step, so a transition with very long code waits for a larger layer.
//!
//! The compiler may work out values that no run has asked for, but only on an allowance of fuel that
//! grows with the evaluator's work on the same code. Code that lacks a value for want of fuel is
//! provisional, and is made again each time that the allowance has doubled.

pub mod expand;
mod interpret;
pub mod memos;
pub mod rounds;
pub mod witness;
mod worker_evaluators;

use super::{Context, Hosted};
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::{Outcome, fault};
use crate::base::tuning::Tuning;
use crate::base::usage::Technique;
use crate::contract::Wants;
use crate::eval::{GeneralCode, Unit};
use crate::ir::ModelId;
use crate::kernel::{Compiled, Compiler, Job, NativeKernel, Obstacle, Subject, Surroundings};
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// Fuel for speculation before the evaluator has done any work: about a fifth of a second.
pub const FIRST_ALLOWANCE: u64 = 4_000_000;
/// What each unit of the evaluator's work adds to that.
const ALLOWANCE_RATE: u64 = 8;

/// The effort of compiling that one branch in general code is worth.
const EFFORT_FOR_A_BRANCH: usize = 16;

fn allowance_after(fuel: u64) -> u64 {
    FIRST_ALLOWANCE.saturating_add(fuel.saturating_mul(ALLOWANCE_RATE))
}

/// Work of the evaluator, done or allowed.
#[derive(Clone, Copy, Default)]
struct Work {
    branches: usize,
    fuel: u64,
}

#[derive(Default)]
pub struct Tiering {
    pub choice: Cell<EngineChoice>,
    records: RefCell<HashMap<(ModelId, Job), Record>>,
}

impl Tiering {
    /// The fuel spent on a function or a loop after which it gets general code.
    #[inline]
    pub fn patience(&self, tuning: &Tuning) -> Option<u64> {
        match self.choice.get() {
            EngineChoice::Reference => None,
            EngineChoice::Native => Some(0),
            EngineChoice::Auto => Some(tuning.fuel_worth_compiling),
        }
    }
}

/// Of one transition as written, over all its steps and instances.
#[derive(Clone, Copy, Default)]
struct Record {
    work: Work,
    was_compiled: bool,
    refusals: u32,
    /// That of the latest compilation.
    effort: usize,
}

/// Of one job of one instance.
#[derive(Clone)]
enum CodeStatus {
    Untried { branches: usize },
    Tried { compiled: Compiled<Arc<NativeKernel>>, allowance: u64 },
}

type KernelIfAny = Option<Arc<NativeKernel>>;

#[derive(Default)]
pub struct CodeStatuses(RefCell<HashMap<(Job, Wants), CodeStatus, ahash::RandomState>>);

impl<'a> Context<'a> {
    pub(super) fn surroundings(self, allowance: u64) -> Surroundings<'a> {
        Surroundings {
            evaluator: self.evaluator,
            groundwork: &self.services.groundwork,
            allowance,
            marks_choices: false,
            is_interpreted: self.tuning().interprets_form,
        }
    }

    pub(super) fn general_code(self, unit: Unit) -> Outcome<Option<Rc<dyn GeneralCode>>> {
        self.evaluator.watch.check()?;
        let code = self.runtime.compiler.general(self.evaluator, &self.services.entries, unit);
        self.report_failure_to_compile();
        let technique = match unit {
            Unit::Function(_) => Technique::GeneralFunction,
            Unit::Loop(_) => Technique::GeneralLoop,
            Unit::Body(_) => Technique::GeneralBody,
        };
        self.runtime.usage.add(technique, code.is_some().into());
        Ok(code)
    }

    fn report_failure_to_compile(self) {
        if let Some(failure) = self.runtime.compiler.take_failure() {
            self.runtime.monitor.complain(format!("{failure}, so the slower evaluator runs everything"));
        }
    }
}

/// The kernels of one instance, for one set of columns.
#[derive(Clone, Copy)]
pub struct Kernels<'a> {
    pub context: Context<'a>,
    pub subject: Subject<'a>,
}

impl Kernels<'_> {
    fn statuses(&self) -> &RefCell<HashMap<(Job, Wants), CodeStatus, ahash::RandomState>> {
        &self.subject.instance.hosted::<Hosted>().statuses.0
    }

    fn status(&self, job: &Job) -> CodeStatus {
        self.statuses()
            .borrow()
            .get(&(job.clone(), self.subject.wants))
            .cloned()
            .unwrap_or(CodeStatus::Untried { branches: 0 })
    }

    fn with_record<T>(&self, job: &Job, work: impl FnOnce(&mut Record) -> T) -> T {
        let as_written = match job {
            Job::Step(step) => Job::Step(self.subject.instance.steps[*step].0),
            other => other.clone(),
        };
        let mut records = self.context.runtime.tiering.records.borrow_mut();
        work(records.entry((self.subject.instance.model, as_written)).or_default())
    }

    fn choice(&self) -> EngineChoice {
        self.context.runtime.tiering.choice.get()
    }

    /// Notes work that the evaluator has done for the job.
    fn note(&self, job: &Job, done: Work) {
        self.with_record(job, |record| {
            record.work.branches += done.branches;
            record.work.fuel = record.work.fuel.saturating_add(done.fuel);
        });
        let mut statuses = self.statuses().borrow_mut();
        if let CodeStatus::Untried { branches } =
            statuses.entry((job.clone(), self.subject.wants)).or_insert(CodeStatus::Untried { branches: 0 })
        {
            *branches += done.branches;
        }
    }

    /// Whether the job has been found to have no native form.
    fn is_refused(&self, job: &Job) -> bool {
        matches!(self.status(job), CodeStatus::Tried { compiled: Compiled { code: Err(_), .. }, .. })
    }

    /// Whether the job has native code that needs no evaluator.
    fn is_wholly_native(&self, job: &Job) -> bool {
        let CodeStatus::Tried { compiled: Compiled { code: Ok(kernel), .. }, .. } = self.status(job) else {
            return false;
        };
        self.choice() != EngineChoice::Reference && kernel.first_runtime_call().is_none()
    }

    /// How long the evaluator should work on the job before compiling is considered again. A few
    /// states may have a great many branches, which only trying shows.
    fn patience(&self, job: &Job) -> Work {
        let endless = Work { branches: usize::MAX, fuel: u64::MAX };
        match self.status(job) {
            _ if self.choice() == EngineChoice::Reference => endless,
            CodeStatus::Untried { .. } => Work { branches: 2 * self.context.tuning().worth_compiling, ..endless },
            CodeStatus::Tried { compiled, allowance } if compiled.is_provisional => {
                Work { fuel: allowance / ALLOWANCE_RATE + 1, ..endless }
            }
            CodeStatus::Tried { .. } => endless,
        }
    }

    /// The job's kernel, if it has one, or if `coming` more branches would repay making it.
    fn kernel(&self, job: &Job, coming: usize) -> Outcome<KernelIfAny> {
        let choice = self.choice();
        if choice == EngineChoice::Reference {
            return Ok(None);
        }
        let record = self.with_record(job, |record| *record);
        let code = match self.status(job) {
            CodeStatus::Untried { branches }
                if choice == EngineChoice::Auto && !record.repays(coming + branches, &self.context.tuning()) =>
            {
                return Ok(None);
            }
            CodeStatus::Tried { compiled, allowance }
                if !compiled.is_provisional || allowance_after(record.work.fuel) / 2 < allowance =>
            {
                compiled.code
            }
            _ => self.compile(job)?,
        };
        match code {
            Err(Obstacle { span, reason }) if choice == EngineChoice::Native => {
                let mut error = fault(format!("this can't run natively: {reason}"))
                    .help("with `--engine auto`, general code runs what native code can't");
                error.span = span;
                Err(error)
            }
            code => Ok(code.ok()),
        }
    }

    /// It is compiled too, unless nothing may be.
    pub fn has_native_form(&self, job: &Job) -> Outcome<bool> {
        match self.choice() {
            EngineChoice::Reference => {
                Compiler::has_native_form(self.context.surroundings(FIRST_ALLOWANCE), self.subject, job)
            }
            _ => Ok(self.compile(job)?.is_ok()),
        }
    }

    /// Each of these moves as a job of its own, with its kernel if it has one.
    fn each_move(&self, moves: Range<usize>, states: usize) -> Outcome<Vec<(Job, KernelIfAny)>> {
        let coming = states + self.context.tuning().worth_compiling;
        let jobs = moves.map(|number| Job::Moves(number..number + 1));
        jobs.map(|job| self.kernel(&job, coming).map(|kernel| (job, kernel))).collect()
    }

    pub fn compile(&self, job: &Job) -> Outcome<Result<Arc<NativeKernel>, Obstacle>> {
        let allowance = allowance_after(self.with_record(job, |record| record.work.fuel));
        let surroundings = self.context.surroundings(allowance);
        let compiled = self.context.runtime.compiler.kernel(surroundings, self.subject, job)?;
        self.context.report_failure_to_compile();
        self.with_record(job, |record| {
            record.was_compiled |= compiled.code.is_ok();
            record.refusals += u32::from(compiled.code.is_err());
            record.effort = compiled.effort;
        });
        let code = compiled.code.clone();
        self.statuses()
            .borrow_mut()
            .insert((job.clone(), self.subject.wants), CodeStatus::Tried { compiled, allowance });
        Ok(code)
    }
}

impl Record {
    /// Whether compiling one job pays, if it has this many branches. Each refusal makes the next try rarer.
    fn repays(&self, branches: usize, tuning: &Tuning) -> bool {
        let threshold = tuning.worth_compiling << (2 * self.refusals).min(20);
        // Long code has long branches too, so some number of them repays any.
        let own = (self.effort / EFFORT_FOR_A_BRANCH).min(4 * tuning.worth_compiling).max(tuning.worth_lowering);
        branches >= own && (self.was_compiled || branches + self.work.branches >= threshold)
    }
}
