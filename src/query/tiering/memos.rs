//! Decides when a `memo` function gets native code, on the same allowance of fuel as `tiering` gives a transition.

use super::allowance_after;
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::ir::{Each, FunctionId, Program};
use crate::query::Context;
use std::cell::{Cell, RefCell};

/// How each `memo` function of one evaluator stands.
pub struct MemoTiering {
    statuses: Each<FunctionId, Cell<MemoStatus>>,
    /// The functions whose code is provisional.
    provisional: RefCell<Vec<FunctionId>>,
    /// The reading of the evaluator's fuel when a function was first compiled.
    started: Cell<Option<u64>>,
}

#[derive(Clone, Copy)]
enum MemoStatus {
    Untried {
        calls: usize,
    },
    Compiled,
    /// Its code gave up, perhaps for a value that a larger allowance will cover.
    Waiting {
        allowance: u64,
    },
    /// It has no code, or code that gave up and would most likely do so again.
    Interpreted,
}

impl Default for MemoStatus {
    fn default() -> Self {
        MemoStatus::Untried { calls: 0 }
    }
}

impl MemoTiering {
    pub fn new(program: &Program) -> MemoTiering {
        MemoTiering {
            statuses: program.functions.defaults(),
            provisional: RefCell::default(),
            started: Cell::new(None),
        }
    }

    fn allowance(&self, context: Context) -> u64 {
        let now = context.evaluator.fuel.reading();
        let started = self.started.get().unwrap_or(now);
        self.started.set(Some(started));
        allowance_after(now - started)
    }

    /// Counts a call, and compiles the function if that is due. Tells whether it has code to try.
    pub fn prepare(&self, context: Context, id: FunctionId) -> Outcome<bool> {
        let status = &self.statuses[id];
        match (context.runtime.tiering.choice.get(), status.get()) {
            (EngineChoice::Reference, _) => return Ok(false),
            (EngineChoice::Auto, MemoStatus::Untried { calls })
                if calls + 1 < context.tuning().calls_worth_compiling =>
            {
                status.set(MemoStatus::Untried { calls: calls + 1 })
            }
            (_, MemoStatus::Untried { .. }) => self.compile(context, vec![id])?,
            (_, MemoStatus::Waiting { allowance }) if self.allowance(context) >= allowance => {
                status.set(MemoStatus::Compiled);
                self.compile(context, self.provisional.take())?;
            }
            _ => {}
        }
        Ok(matches!(status.get(), MemoStatus::Compiled))
    }

    /// Compiles these functions, and those that they call if they have no code yet.
    fn compile(&self, context: Context, mut waiting: Vec<FunctionId>) -> Outcome<()> {
        let surroundings = context.surroundings(self.allowance(context));
        while let Some(id) = waiting.pop() {
            let mut callees = Vec::new();
            let compiled = context.runtime.compiler.function(surroundings, id, &mut callees)?;
            context.report_failure_to_compile();
            if compiled.is_provisional {
                self.provisional.borrow_mut().push(id);
            }
            let code = compiled.code.ok();
            self.statuses[id].set(if code.is_some() { MemoStatus::Compiled } else { MemoStatus::Interpreted });
            context.evaluator.memo(id)?.compiled.replace(code);
            for callee in callees {
                if matches!(self.statuses[callee].get(), MemoStatus::Untried { .. }) && !waiting.contains(&callee) {
                    waiting.push(callee);
                }
            }
        }
        Ok(())
    }

    pub fn note_giving_up(&self, context: Context, id: FunctionId) {
        context.runtime.usage.note(Technique::GivenUpMemo);
        self.statuses[id].set(if self.provisional.borrow().is_empty() {
            MemoStatus::Interpreted
        } else {
            MemoStatus::Waiting { allowance: self.allowance(context).saturating_mul(2) }
        });
    }
}
