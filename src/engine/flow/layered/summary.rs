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
pub struct LayerSummary {
    pub states: usize,
    examples: Vec<u64>,
    /// These come from all over the layer.
    pub sample: Vec<u64>,
}

impl LayerSummary {
    pub fn of(table: &Table) -> LayerSummary {
        let mut summary = LayerSummary::default();
        summary.add(table);
        summary
    }

    /// Adds that of a later part. The first part's examples are enough.
    pub fn join(&mut self, later: LayerSummary) {
        self.states += later.states;
        if self.examples.is_empty() {
            self.examples = later.examples;
        }
    }

    pub fn add(&mut self, table: &Table) {
        self.states += table.len();
        let room = SAMPLE_STATES - self.examples.len() / table.width;
        table.records().take(room).for_each(|record| self.examples.extend(&record[..table.width]));
    }

    /// Adds about this many sampled states.
    pub fn draw(&mut self, table: &Table, sample: f64) {
        table.drawn(0..sample.ceil() as u64).for_each(|record| self.sample.extend(&record[..table.width]));
    }

    /// That of all the processes. It is an exchange.
    pub fn in_all(self, engine: &Engine) -> Outcome<LayerSummary> {
        let mut all = LayerSummary::default();
        for own in engine.share(self)? {
            all.states += own.states;
            all.examples.extend(own.examples);
            all.sample.extend(own.sample);
        }
        Ok(all)
    }

    pub fn report(&self, engine: &Engine) -> Attempt<()> {
        engine.observer.layer(self.states, Keys { words: &self.examples, stride: engine.space.width() })
    }
}
