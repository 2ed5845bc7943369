//! A session's worker in a browser, where jobs run on the caller's thread.
//!
//! Nothing keeps the clock. The page stops a run by ending the whole thread.

use super::error::Error;
use super::settings::Settings;
use super::state::SessionState;
use crate::base::events::Event;
use crate::base::system;
use crate::base::watch::Watch;
use crate::query::Runtime;
use std::sync::Arc;

/// Allocations that are not charged ahead may pass the limit by this part of it.
const MEMORY_GRACE: u64 = 4;

pub struct Worker(SessionState);

impl Worker {
    pub fn start() -> Result<Worker, Error> {
        Ok(Worker(SessionState::new(Runtime::new(Arc::new(Watch::new())))))
    }

    pub fn is_usable(&self) -> bool {
        !self.ran_out_of_memory()
    }

    pub fn ran_out_of_memory(&self) -> bool {
        self.0.runtime.watch.is_crowded()
    }

    pub fn retire(self) {}

    pub fn call<T>(
        &mut self,
        settings: &Settings,
        work: impl FnOnce(&mut SessionState) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let state = &mut self.0;
        let allowed = settings.memory.unwrap_or_else(|| system::default_memory_limit(0));
        system::refuse_memory_above(allowed.saturating_add(allowed / MEMORY_GRACE));
        state.runtime.watch.rearm(allowed);
        state.configure(1, settings.tuning, settings.engine);
        let listener: Box<dyn Fn(Event)> = Box::new(|event| settings.listener.iter().for_each(|hear| hear(&event)));
        // SAFETY: only the lifetime changes, and the listener is taken back before `settings` is. Nothing unwinds here.
        let listener = unsafe { std::mem::transmute::<Box<dyn Fn(Event) + '_>, Box<dyn Fn(Event)>>(listener) };
        state.runtime.monitor.listen(Some(listener));
        let result = work(state);
        state.runtime.monitor.listen(None);
        result
    }
}
