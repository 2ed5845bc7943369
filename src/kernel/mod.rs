//! Native code for transitions and `memo` functions. It knows nothing of the engine's algorithms.
//!
//! Native code works on 64-bit integers and never reports an error. On an overflow, a bad index or
//! anything else out of the ordinary it gives up, and the evaluator does that batch again.

mod build;
mod cache;
mod codegen;
mod form;
mod lower;
mod native;
mod tidy;

pub use lower::{Obstacle, TableCache};
pub use native::NativeFunction;

use crate::base::choice::EngineChoice;
use crate::base::diagnostic::Outcome;
use crate::contract::{Kernel, Task, Wants};
use crate::eval::{Evaluator, Instance, Memo};
use crate::ir::FunctionId;
use cranelift_codegen::isa::OwnedTargetIsa;
use hashbrown::HashMap;
use native::{MachineCode, NativeKernel};
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Calls of a `memo fn` that the evaluator makes before compiling it is likely to pay.
const CALLS_WORTH_COMPILING: usize = 200;

/// What one kernel does for each state.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Job {
    Step(usize),
    Moves(std::ops::Range<usize>),
    Probe(Task),
}

pub type Compiled = Result<Arc<dyn Kernel>, Obstacle>;

/// The kernels of one instance.
#[derive(Default)]
pub struct Kernels {
    compiled: RefCell<HashMap<(Job, Wants), Compiled, ahash::RandomState>>,
    /// Set when a run passes the top of a tally that the goal doesn't mention.
    tally_flag: Arc<AtomicBool>,
}

impl Kernels {
    pub fn ready(&self, job: &Job, wants: Wants) -> Option<Compiled> {
        self.compiled.borrow().get(&(job.clone(), wants)).cloned()
    }

    pub fn raise_tally_flag(&self) {
        self.tally_flag.store(true, Relaxed);
    }

    pub fn take_tally_flag(&self) -> bool {
        self.tally_flag.swap(false, Relaxed)
    }

    fn tally_flag_address(&self) -> i64 {
        self.tally_flag.as_ptr() as i64
    }
}

pub struct Compiler {
    pub choice: EngineChoice,
    /// Describes the processor, for plain or for optimised code.
    pub describe_host: fn(bool) -> Result<OwnedTargetIsa, String>,
    host: OnceCell<Result<[OwnedTargetIsa; 2], String>>,
    code: RefCell<cache::CodeCache>,
}

impl Compiler {
    pub fn new(choice: EngineChoice) -> Compiler {
        Compiler { choice, describe_host: native::host, host: OnceCell::new(), code: RefCell::default() }
    }

    pub fn compilations(&self) -> usize {
        self.code.borrow().compilations
    }

    /// A routine that divides is optimised in any case, for its much faster division by constants.
    fn host(&self, evaluator: &Evaluator, routine: &form::Routine, optimised: bool) -> Option<&OwnedTargetIsa> {
        let describe = || {
            let both = (self.describe_host)(false).and_then(|plain| Ok([plain, (self.describe_host)(true)?]));
            both.inspect_err(|reason| evaluator.monitor.no_native_code(reason))
        };
        let optimised = optimised || routine.computes(form::Code::divides);
        self.host.get_or_init(describe).as_ref().ok().map(|hosts| &hosts[usize::from(optimised)])
    }

    pub fn kernel(&self, evaluator: &Evaluator, instance: &Instance, job: &Job, wants: Wants) -> Outcome<Compiled> {
        if let Some(compiled) = instance.kernels.ready(job, wants) {
            return Ok(compiled);
        }
        let many_alike = matches!(job, Job::Step(_)) && instance.steps.len() > 8;
        let compiled = lower::transition(evaluator, instance, job, wants)?.and_then(|lowered| {
            // With dense tallies the lanes take nearly all the time, so quick compiling matters more.
            let code = self
                .host(evaluator, &lowered.routine, !wants.shifts)
                .and_then(|isa| self.code.borrow_mut().code(isa, lowered.routine, many_alike));
            let (code, constants) = code
                .ok_or(Obstacle { span: Default::default(), reason: "no machine code can be made on this system" })?;
            let width = if wants.shifts && *job != Job::Probe(Task::Goal) {
                instance.layout.leading_width
            } else {
                instance.layout.width
            };
            let (target_width, columns) =
                if let Job::Probe(_) = job { (0, Wants { scores: true, ..Wants::default() }) } else { (width, wants) };
            let (watch, _tally_flag) = (evaluator.watch.clone(), instance.kernels.tally_flag.clone());
            Ok(Arc::new(NativeKernel {
                code,
                constants,
                source_width: width,
                target_width,
                columns,
                watch,
                _tables: lowered.tables,
                _tally_flag,
            }) as Arc<dyn Kernel>)
        });
        instance.kernels.compiled.borrow_mut().insert((job.clone(), wants), compiled.clone());
        Ok(compiled)
    }

    /// The least and greatest score that a job can give, if its native form shows them.
    pub fn score_bounds(evaluator: &Evaluator, instance: &Instance, job: &Job) -> Outcome<Option<(i64, i64)>> {
        let lowered = lower::transition(evaluator, instance, job, Wants { scores: true, ..Wants::default() })?;
        let covers_all =
            |lowered: &lower::Lowered| !lowered.is_partial && !lowered.routine.computes(form::Code::can_fault);
        Ok(lowered.ok().filter(covers_all).map(|lowered| (lowered.scores.low, lowered.scores.high)))
    }

    /// Whether a `memo fn` can be compiled, without doing so.
    pub fn memo_obstacle(evaluator: &Evaluator, id: FunctionId) -> Outcome<Option<Obstacle>> {
        Ok(lower::function(evaluator, id)?.err())
    }

    /// Compiles a `memo fn` and those it calls, once its `misses` make that worthwhile.
    /// Tells whether it has native code.
    pub fn prepare_memo(&self, evaluator: &Evaluator, id: FunctionId, memo: &Memo, misses: usize) -> Outcome<bool> {
        let due = match self.choice {
            EngineChoice::Reference => return Ok(false),
            EngineChoice::Native => 1,
            EngineChoice::Auto => CALLS_WORTH_COMPILING,
        };
        let mut waiting = if misses == due { vec![id] } else { Vec::new() };
        while let Some(id) = waiting.pop() {
            let memo = evaluator.memo(id)?;
            if memo.native.get().is_none() {
                let native = lower::function(evaluator, id)?.ok().and_then(|lowered| {
                    waiting.extend(lowered.callees);
                    // The optimiser repeats cheap operations inside loops, which slows a recurrence.
                    let isa = self.host(evaluator, &lowered.routine, false).cloned();
                    Some(NativeFunction {
                        code: MachineCode::compile(isa?, &lowered.routine)?,
                        width: memo.layout.width,
                        _tables: lowered.tables,
                    })
                });
                _ = memo.native.set(native);
            }
        }
        Ok(matches!(memo.native.get(), Some(Some(_))))
    }
}
