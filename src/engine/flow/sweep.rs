//! A sweep that holds its current layer as one table.

use super::Engine;
use super::direct::{Direct, Directly, Step};
use super::records::RecordLoops;
use super::spread::Workspace;
use crate::base::diagnostic::Outcome;
use crate::base::sizes::saturating_usize;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Task};
use crate::engine::store::table::Table;

/// The current layer, and the buffers for the next.
pub struct Sweep {
    pub layer: Table,
    /// After a step, the layer before it, if that is kept.
    spare: Table,
    pub keeps_previous: bool,
    workspace: Workspace,
    /// It is there if the layers may be in the order of their keys.
    direct: Option<Direct>,
    previous_size: usize,
    /// Zero once combining has been tried in vain.
    loose_bits: u64,
}

impl Engine<'_> {
    /// Tells the observer of a layer.
    pub(super) fn report(&self, layer: &Table) -> Attempt<()> {
        layer.with_sample(|sample| self.observer.layer(layer.len(), sample))
    }
}

impl Sweep {
    fn new(engine: &Engine, layer: Table) -> Sweep {
        // Combining would make a record of an edge that only opens a roll.
        let loose_bits = if engine.space.wants.chances { 0 } else { engine.space.loose_bits };
        Sweep {
            layer,
            spare: Table::default(),
            keeps_previous: false,
            workspace: Workspace::default(),
            direct: None,
            previous_size: 1,
            loose_bits,
        }
    }

    /// One with no layer yet, which may take steps without hashing. Their semiring must have its zero in `NOTHING`.
    pub(super) fn with_ranks(engine: &Engine) -> Sweep {
        // An edge that only opens a roll has no key.
        Sweep { direct: (!engine.space.wants.chances).then(Direct::default), ..Sweep::new(engine, Table::default()) }
    }

    /// Begins a pass, with this weight on the start.
    pub fn begin(engine: &Engine, weight: &[u64]) -> Attempt<Sweep> {
        let sweep = Sweep::new(engine, Table::of_one(&engine.space.start, weight));
        engine.observer.pass_begins();
        sweep.report(engine).map(|()| sweep)
    }

    /// From now on, no step is taken to a layer with more words than this.
    pub(super) fn limit_words(&mut self, most: Option<usize>) {
        self.workspace.most_words = most;
    }

    /// Whether that is why the latest step was not taken.
    pub(super) fn has_outgrown_limit(&self) -> bool {
        self.workspace.most_words.is_some_and(|most| self.spare.words() > most)
    }

    /// Takes one step, unless a weight overflows, and tells whether it did.
    pub fn try_step(&mut self, engine: &Engine, task: Task, loops: &dyn RecordLoops) -> Attempt<bool> {
        let size = self.layer.len();
        // The next layer is expected to grow as this one did, within reason.
        let grown = size as u64 * size.min(4 * self.previous_size) as u64 / self.previous_size as u64;
        let expected = size.max(saturating_usize(grown));
        let is_taken = match self.try_directly(engine, task, loops, expected)? {
            Directly::Taken => true,
            Directly::Overflow => false,
            Directly::Unsuited => self.try_by_hashing(engine, task, loops, expected)?,
        };
        if is_taken {
            self.previous_size = size.max(1);
        }
        Ok(is_taken)
    }

    fn try_directly(
        &mut self,
        engine: &Engine,
        task: Task,
        loops: &dyn RecordLoops,
        expected: usize,
    ) -> Attempt<Directly> {
        let Some(direct) = &mut self.direct else { return Ok(Directly::Unsuited) };
        let step = Step { engine, task, loops, expected, most_words: self.workspace.most_words.unwrap_or(usize::MAX) };
        let outcome = direct.try_step(step, &mut self.layer, self.keeps_previous.then_some(&mut self.spare))?;
        match outcome {
            Directly::Unsuited => return Ok(outcome),
            Directly::Taken if self.keeps_previous => std::mem::swap(&mut self.layer, &mut self.spare),
            _ => self.spare = Table::default(),
        }
        self.workspace.stretches.clear();
        Ok(outcome)
    }

    /// Tells whether the step was taken. The next layer is expected to have about this many states.
    fn try_by_hashing(
        &mut self,
        engine: &Engine,
        task: Task,
        loops: &dyn RecordLoops,
        expected: usize,
    ) -> Attempt<bool> {
        self.spare.reset(self.layer.width, self.layer.limbs, expected, &engine.tuning);
        self.spare.loose_bits = self.loose_bits;
        let workspace = &mut self.workspace;
        workspace.edges = 0;
        workspace.scattered = 0;
        if engine.spread(task, &self.layer.slices(), &mut self.spare, loops, workspace, None)?
            || self.has_outgrown_limit()
        {
            return Ok(false);
        }
        let workspace = &mut self.workspace;
        // Combining pays where many edges meet in each state, and most of them within a shard.
        if workspace.combining && workspace.scattered * 2 > workspace.edges {
            self.loose_bits = 0;
        }
        workspace.combining = Technique::Combining.is_on()
            && self.loose_bits != 0
            && self.spare.shards.len() > 1
            && workspace.edges >= 3 * self.spare.len() as u64;
        std::mem::swap(&mut self.layer, &mut self.spare);
        Ok(true)
    }

    /// After a step, takes the layer before it, for keeping.
    pub fn take_previous(&mut self) -> Table {
        self.spare.shards.iter_mut().for_each(|shard| shard.records.shrink_to_fit());
        std::mem::take(&mut self.spare)
    }

    /// Tells the observer of the current layer.
    pub fn report(&self, engine: &Engine) -> Attempt<()> {
        engine.report(&self.layer)
    }
}

impl Engine<'_> {
    /// Keeps the states of a sweep's last layer that meet the goal.
    pub(in crate::engine) fn keep_goals(&self, layer: &mut Table) -> Outcome<()> {
        let verdicts = self.verdicts(&layer.slices())?;
        layer.retain(&verdicts.iter().map(|verdict| verdict.is_final()).collect::<Vec<_>>());
        Ok(())
    }
}
