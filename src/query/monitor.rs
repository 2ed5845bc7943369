//! Passes progress and warnings to whoever runs the problem.

use super::Context;
use crate::base::diagnostic::{Diagnostic, Outcome, Severity};
use crate::base::events::Event;
use crate::ir::ModelId;
use std::cell::RefCell;

type Listener = Box<dyn Fn(Event)>;

#[derive(Default)]
pub struct Monitor {
    listener: RefCell<Option<Listener>>,
    /// What has been said of the system, which is said once.
    complaints: RefCell<Vec<String>>,
}

impl Monitor {
    pub fn listen(&self, listener: Option<Listener>) {
        self.listener.replace(listener);
    }

    pub(super) fn tell(&self, event: impl FnOnce() -> Event) {
        if let Some(listener) = &*self.listener.borrow() {
            listener(event());
        }
    }

    /// Warns that the system can't do something, though the answers will be right without it.
    pub(super) fn complain(&self, complaint: String) {
        if !self.complaints.borrow().contains(&complaint) {
            self.tell(|| Event::Warning(format!("warning: {complaint}")));
            self.complaints.borrow_mut().push(complaint);
        }
    }
}

impl Context<'_> {
    /// Whether this is the first call about this model and topic. A question that only the compiler
    /// has asked must not warn, so that one fails, to be asked again if a run needs it.
    pub(super) fn is_news(self, model: ModelId, topic: &'static str) -> Outcome<bool> {
        if self.services.warned.borrow().contains(&(model, topic)) {
            return Ok(false);
        }
        self.evaluator.fuel.insist_on_real_work()?;
        Ok(self.services.warned.borrow_mut().insert((model, topic)))
    }

    pub(super) fn warn(self, warning: &Diagnostic) {
        self.runtime
            .monitor
            .tell(|| Event::Warning(warning.render(&self.evaluator.program.sources, Severity::Warning)));
    }
}
