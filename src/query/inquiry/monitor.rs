//! Passes progress and warnings to whoever runs the problem.

use crate::base::diagnostic::{Diagnostic, Outcome, Severity, abridge};
use crate::base::events::Event;
use crate::base::source::Span;
use crate::base::text::printable_lines;
use crate::ir::{ModelId, Program, Type};
use crate::query::Context;
use crate::value::Value;
use std::cell::RefCell;

/// The values that one `trace` shows.
const TRACES: usize = 40;

type Listener = Box<dyn Fn(Event)>;

#[derive(Default)]
pub struct Monitor {
    listener: RefCell<Option<Listener>>,
    /// What has been said of the system, which is said once.
    complaints: RefCell<Vec<String>>,
    /// What has been said of the problem, for keeping with the answers that it goes with.
    warnings: RefCell<Vec<String>>,
}

impl Monitor {
    pub fn listen(&self, listener: Option<Listener>) {
        self.listener.replace(listener);
    }

    pub(in crate::query) fn tell(&self, event: impl FnOnce() -> Event) {
        if let Some(listener) = &*self.listener.borrow() {
            listener(event());
        }
    }

    /// Tells of what the checker has found odd.
    pub fn warn_of_text(&self, program: &Program) {
        for warning in &program.warnings {
            self.tell(|| Event::Warning(warning.render(&program.sources, Severity::Warning)));
        }
    }

    pub(in crate::query) fn warn(&self, warning: String) {
        self.tell(|| Event::Warning(warning.clone()));
        self.warnings.borrow_mut().push(warning);
    }

    pub(in crate::query) fn warnings_given(&self) -> usize {
        self.warnings.borrow().len()
    }

    pub(in crate::query) fn warnings_since(&self, given: usize) -> Vec<String> {
        self.warnings.borrow()[given..].to_vec()
    }

    /// Warns that the system can't do something, though the answers will be right without it.
    pub(in crate::query) fn complain(&self, complaint: String) {
        if !self.complaints.borrow().contains(&complaint) {
            self.tell(|| Event::Warning(format!("warning: {complaint}")));
            self.complaints.borrow_mut().push(complaint);
        }
    }
}

impl Context<'_> {
    /// Whether this is the first call about this model and topic. A question that only the compiler
    /// has asked must not warn, so that one fails, to be asked again if a run needs it.
    pub(in crate::query) fn is_news(self, model: ModelId, topic: &'static str) -> Outcome<bool> {
        if self.services.warned.borrow().contains(&(model, topic)) {
            return Ok(false);
        }
        self.evaluator.fuel.insist_on_real_work()?;
        Ok(self.services.warned.borrow_mut().insert((model, topic)))
    }

    /// Shows the value of the code at `span`, the first few times.
    pub(in crate::query) fn trace(self, span: Span, ty: &Type, value: &Value) -> Outcome<()> {
        let times = self.services.traced.borrow().get(&span.start).copied().unwrap_or(0) + 1;
        if times > TRACES {
            return Ok(());
        }
        self.evaluator.fuel.insist_on_real_work()?;
        self.services.traced.borrow_mut().insert(span.start, times);
        let sources = &self.evaluator.program.sources;
        let code = abridge(sources.text(span).lines().next().unwrap_or_default(), 60);
        let ending = if times == TRACES { " (no more are shown)" } else { "" };
        let line =
            format!("trace: line {}: {code} = {}{ending}", sources.line(span), self.evaluator.in_full(ty, value));
        self.runtime.monitor.tell(|| Event::Trace(printable_lines(&line)));
        Ok(())
    }

    pub(in crate::query) fn warn(self, warning: &Diagnostic) {
        self.runtime.monitor.warn(warning.render(&self.evaluator.program.sources, Severity::Warning));
    }
}
