//! Passes progress and warnings to whoever runs the problem, and remembers where work was spent.

use crate::base::diagnostic::Diagnostic;
use crate::base::events::Event;
use crate::base::source::Sources;
use crate::ir::ModelId;
use crate::kernel::Job;
use hashbrown::{HashMap, HashSet};
use std::cell::RefCell;

pub struct Monitor<'a> {
    listener: Option<&'a dyn Fn(&Event)>,
    warned: RefCell<HashSet<(ModelId, &'static str)>>,
    /// For each transition as written, over all instances.
    pub(super) efforts: RefCell<HashMap<(ModelId, Job), Effort>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    /// Branches that the evaluator has run.
    pub branches: usize,
    pub compiled: usize,
    pub refused: usize,
}

impl<'a> Monitor<'a> {
    pub fn new(listener: Option<&'a dyn Fn(&Event)>) -> Self {
        Monitor { listener, warned: RefCell::default(), efforts: RefCell::default() }
    }

    pub(super) fn tell(&self, event: impl FnOnce() -> Event) {
        if let Some(listener) = self.listener {
            listener(&event());
        }
    }

    /// Whether this is the first call about this model and topic, and anyone would hear of it.
    pub(super) fn is_news(&self, model: ModelId, topic: &'static str) -> bool {
        self.listener.is_some() && self.warned.borrow_mut().insert((model, topic))
    }

    pub(super) fn warn(&self, warning: &Diagnostic, sources: &Sources) {
        self.tell(|| Event::Warning(warning.render(sources, true)));
    }

    pub fn no_native_code(&self, reason: &str) {
        let cause = format!("there is no native code for this processor ({reason})");
        self.tell(|| Event::Warning(format!("warning: {cause}, so the slower evaluator runs everything")));
    }
}
