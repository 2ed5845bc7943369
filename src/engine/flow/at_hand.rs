//! The kernels of the latest step and of the other tasks, kept for the next batch.
//!
//! Asking the model for a kernel costs as much as expanding dozens of states, and a deep graph may have one state
//! in a layer. So the model is asked only now and then, and told of all the states since.

use crate::base::diagnostic::Outcome;
use crate::contract::{Kernel, Task};
use std::sync::Arc;

const STATES_BETWEEN_ASKING: usize = 4096;

#[derive(Default)]
pub struct AtHand(Vec<Kept>);

struct Kept {
    task: Task,
    kernel: Arc<dyn Kernel>,
    /// Those that it has been used for since the model was asked.
    states: usize,
}

impl AtHand {
    /// The task's kernel, if it has one by now. `ask` tells the model of some states, and gives its kernel.
    #[inline]
    pub fn kernel(
        &mut self,
        task: Task,
        states: usize,
        ask: impl FnOnce(usize) -> Outcome<Option<Arc<dyn Kernel>>>,
    ) -> Outcome<Option<&dyn Kernel>> {
        let mut unreported = states;
        if let Some(place) = self.0.iter().position(|kept| kept.task == task) {
            self.0[place].states += states;
            if self.0[place].states < STATES_BETWEEN_ASKING {
                return Ok(Some(&*self.0[place].kernel));
            }
            unreported = self.0.swap_remove(place).states;
        }
        let Some(kernel) = ask(unreported)? else { return Ok(None) };
        self.0.retain(|kept| !matches!(kept.task, Task::Step(_)));
        self.0.push(Kept { task, kernel, states: 0 });
        Ok(self.0.last().map(|kept| &*kept.kernel))
    }

    /// After a kernel has given up, the model may make a better one.
    pub fn forget(&mut self, task: Task) {
        self.0.retain(|kept| kept.task != task);
    }
}
