//! What is learnt of a layer as its parts go by.

use super::super::Engine;
use crate::base::diagnostic::Outcome;
use crate::contract::{Attempt, Keys};
use crate::engine::store::table::Table;
use serde::{Deserialize, Serialize};

/// The states that each process shows to the observer.
const SAMPLE_STATES: usize = 64;

/// A layer's size and a few of its keys.
#[derive(Default, Serialize, Deserialize)]
pub struct Census {
    pub states: usize,
    sample: Vec<u64>,
    /// These come from all over the layer.
    pub scouts: Vec<u64>,
}

impl Census {
    pub fn of(table: &Table) -> Census {
        let mut census = Census::default();
        census.add(table);
        census
    }

    /// Adds that of a later part. The first sample is enough.
    pub fn join(&mut self, later: Census) {
        self.states += later.states;
        if self.sample.is_empty() {
            self.sample = later.sample;
        }
    }

    pub fn add(&mut self, table: &Table) {
        self.states += table.len();
        let room = SAMPLE_STATES - self.sample.len() / table.width;
        table.records().take(room).for_each(|record| self.sample.extend(&record[..table.width]));
    }

    /// Adds about this many scouts.
    pub fn draw(&mut self, table: &Table, scouts: f64) {
        table.drawn(scouts.ceil() as u64).for_each(|record| self.scouts.extend(&record[..table.width]));
    }

    /// That of all the processes. It is an exchange.
    pub fn in_all(self, engine: &Engine) -> Outcome<Census> {
        let mut all = Census::default();
        for own in engine.share(self)? {
            all.states += own.states;
            all.sample.extend(own.sample);
            all.scouts.extend(own.scouts);
        }
        Ok(all)
    }

    pub fn report(&self, engine: &Engine) -> Attempt<()> {
        engine.observer.layer(self.states, Keys { words: &self.sample, stride: engine.space.width() })
    }
}
