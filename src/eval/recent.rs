//! Memoisation that nobody asked for: the latest results of each plain function that transitions call, as many states
//! give a helper the same few arguments. A function whose arguments seldom come again soon does without.

use super::{Evaluator, Flow, Frame, Locals};
use crate::base::usage::Technique;
use crate::ir::{Effects, FunctionId, Kind, Reach};
use crate::value::Value;
use std::cell::{Cell, OnceCell, RefCell};

const ENTRIES: usize = 1 << 12;
/// After each of this many calls, at least half must have been found.
const TRIAL: u32 = 1 << 12;
/// A result with more items is not kept.
const MOST_ITEMS: usize = 256;

/// The arguments and the result.
type Entry = (Box<[Value]>, Value);

#[derive(Default)]
pub(super) struct RecentCalls {
    is_suited: OnceCell<bool>,
    has_failed: Cell<bool>,
    /// By a hash of the arguments. A newer result replaces an older.
    entries: RefCell<Vec<Option<Entry>>>,
    calls: Cell<u32>,
    found: Cell<u32>,
}

impl Evaluator {
    /// Whether a transition's calls of it are worth looking up: it has a loop, and does nothing but give its result.
    pub fn keeps_recent_calls(&self, id: FunctionId) -> bool {
        let (function, recent) = (&self.program.functions[id], &self.recent[id]);
        let is_suited = || {
            let body = &function.body.expr;
            !function.helper
                && function.effects == Effects::default()
                && body.contains(&mut |inner| matches!(inner.kind, Kind::For(..) | Kind::While(_)))
                && !Reach::of_code(&self.program, vec![body]).keeps_results
                && Technique::RecentCalls.is_on()
        };
        !recent.has_failed.get() && *recent.is_suited.get_or_init(is_suited)
    }

    #[inline(never)]
    pub(super) fn recall_recent(&self, id: FunctionId, arguments: Locals, caller: &mut Frame) -> Flow<Value> {
        let recent = &self.recent[id];
        let is_brief = !arguments.iter().any(Value::is_bulky);
        let place = is_brief.then(|| ahash::RandomState::with_seed(0).hash_one(&arguments[..]) as usize % ENTRIES);
        let result = place.and_then(|place| match recent.entries.borrow().get(place) {
            Some(Some((own, result))) if **own == *arguments => Some(result.clone()),
            _ => None,
        });
        recent.count(result.is_some());
        if let Some(result) = result {
            Technique::RecentCalls.note_on_thread();
            return Ok(result);
        }
        let kept = place.filter(|_| !recent.has_failed.get()).map(|place| (place, Box::from(&arguments[..])));
        let result = self.enter(id, arguments, caller)?;
        if let Some((place, arguments)) = kept.filter(|_| result.length() <= MOST_ITEMS) {
            let entries = &mut *recent.entries.borrow_mut();
            entries.resize(ENTRIES, None);
            entries[place] = Some((arguments, result.clone()));
        }
        Ok(result)
    }
}

impl RecentCalls {
    fn count(&self, is_found: bool) {
        self.calls.update(|calls| calls + 1);
        self.found.update(|found| found + u32::from(is_found));
        if self.calls.get() == TRIAL && self.found.take() < self.calls.take() / 2 {
            self.has_failed.set(true);
            self.entries.take();
        }
    }
}
