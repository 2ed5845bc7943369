//! Runs an algorithm on layers from its checkpoint, saves it on the way and at a stop, and tries again in less memory.

use super::super::Engine;
use super::stage::Stage;
use crate::base::diagnostic::{ErrorKind, Outcome};
use crate::contract::{Attempt, Halt};
use crate::crew::Health;
use crate::engine::store::layer::Layer;
use crate::engine::store::table::{Sorting, Table};
use crate::engine::store::{Depot, Saving};
use serde::Serialize;
use serde::de::DeserializeOwned;

impl Engine<'_> {
    /// `work` must be able to go on from any stage that it has left. At first the start has this weight.
    pub(in crate::engine) fn journey<T>(
        &self,
        weight: &[u64],
        mut work: impl FnMut(&mut Stage) -> Attempt<T>,
    ) -> Attempt<T> {
        let mut stage = self.first_stage(weight)?;
        let mut is_retry = false;
        loop {
            let most_stretches = self.depot.map_or(usize::MAX, |depot| depot.most_stretches(0));
            let attempt = || {
                if is_retry {
                    self.spill(&mut stage)?;
                }
                let answer = work(&mut stage)?;
                Ok(self.agree().map(|()| answer)?)
            };
            match self.workers.within(most_stretches, attempt) {
                Ok(answer) => return Ok(answer),
                Err(halt) if !self.recovers(&halt, &mut stage) => return Err(halt),
                Err(_) => is_retry = true,
            }
        }
    }

    fn first_stage(&self, weight: &[u64]) -> Attempt<Stage> {
        self.observer.pass_begins();
        let saved = self.depot.and_then(|depot| depot.folder).map(|folder| self.restore(folder)).transpose()?.flatten();
        Ok(saved.unwrap_or_else(|| Stage::at(self.own_share(Table::of_one(&self.space.start, weight)))))
    }

    /// The layer of a table that every process has whole.
    pub(super) fn own_share(&self, mut table: Table) -> Layer {
        let total = table.len() as u64;
        if let Some(Depot { crew, .. }) = self.depot {
            let owner =
                |record: &[u64]| Sorting::Addresses.bucket(&record[..table.width], self.space.loose_bits, crew.count());
            let is_own: Vec<bool> = table.records().map(|record| owner(record) == crew.rank()).collect();
            table.retain(&is_own);
        }
        Layer { total, ..Layer::whole(table) }
    }

    /// Agrees with the other processes on what to do about a failure, and tells whether that is to try again.
    fn recovers(&self, halt: &Halt, stage: &mut Stage) -> bool {
        let Some(depot) = self.depot else { return false };
        let health = match halt {
            Halt::Failed(fault) if fault.kind != ErrorKind::Limit => Health::Failed,
            Halt::Failed(_) if self.watch.is_crowded() && depot.may_shrink() => Health::Crowded,
            Halt::Failed(_) => Health::Stopped,
            Halt::Refused(_) | Halt::Abandoned(_) => Health::Failed,
        };
        match (depot.crew.give_up(health), depot.folder) {
            (Health::Crowded, _) => {
                depot.crew.carry_on();
                depot.shrink();
                self.workers.cap_free_memory(depot.table_words() * size_of::<u64>());
                self.watch.recover();
                return true;
            }
            (Health::Stopped, Some(folder)) => {
                depot.crew.meanwhile(|| {
                    let saved = self.save(folder, stage);
                    depot.saving.set(match &saved {
                        Ok(()) => Saving::Done,
                        Err(Halt::Failed(fault)) if !depot.crew.is_bystander() => Saving::Failed(fault.message.clone()),
                        Err(_) => Saving::Failed("another process could not write its share".into()),
                    });
                    saved.is_ok()
                });
            }
            _ => {}
        }
        false
    }

    /// Takes a checkpoint if one is due. The stage must hold every layer that is still needed.
    pub(in crate::engine) fn pause(&self, stage: &mut Stage) -> Attempt<()> {
        let Some(depot) = self.depot else { return Ok(()) };
        depot.steps_begun.update(|steps| steps + 1);
        self.watch.check()?;
        depot.check_turn()?;
        match depot.folder {
            Some(folder) if depot.crew.share(depot.is_save_due())?[0] => self.save(folder, stage),
            _ => Ok(()),
        }
    }

    /// The value of every process.
    pub(in crate::engine) fn share<T: Serialize + DeserializeOwned>(&self, own: T) -> Outcome<Vec<T>> {
        match self.depot {
            Some(depot) => depot.crew.share(own),
            None => Ok(vec![own]),
        }
    }

    /// Fails unless every process has got this far.
    pub(in crate::engine) fn agree(&self) -> Outcome<()> {
        self.depot.map_or(Ok(()), |depot| depot.crew.agree())
    }
}
