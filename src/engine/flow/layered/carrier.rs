//! Carries the parts of a layer through the steps of a leg, one part at a time.

use super::super::drive::Stretch;
use super::super::scatter::Scatter;
use super::super::{Engine, Sweep};
use super::outbox::Outbox;
use super::pass::{Sieve, Tried};
use super::scan::Part;
use super::summary::LayerSummary;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Task};
use crate::engine::store::algebra::Weights;
use crate::engine::store::layer::Layer;

/// A part that is too large even after this many holds one huge class, which no halving will divide.
const MOST_HALVINGS: u32 = 4;

/// What the parts have left behind.
pub struct Load<'c> {
    pub outbox: Outbox<'c>,
    /// For the layer before each step.
    pub summaries: Vec<LayerSummary>,
    /// Sampled states from the last layer.
    pub drawn: LayerSummary,
    /// Whether a part could not be held. The rest is then of no use.
    pub is_too_large: bool,
}

pub struct Carrier<'c> {
    engine: &'c Engine<'c>,
    weights: Weights,
    sieve: Option<Sieve<'c>>,
    tasks: &'c [Task],
    /// How many to draw from all the parts together.
    sample: f64,
    sweep: Sweep,
    stretches: Vec<Stretch<Scatter>>,
    /// The records of the parts so far, and the sum of the most states that each came to have.
    records: usize,
    peaks: usize,
    load: Load<'c>,
}

impl<'c> Carrier<'c> {
    pub fn new(
        engine: &'c Engine<'c>,
        weights: Weights,
        sieve: Option<Sieve<'c>>,
        tasks: &'c [Task],
        sample: f64,
        outbox: Outbox<'c>,
    ) -> Carrier<'c> {
        let mut sweep = Sweep::with_ranks(engine);
        sweep.limit_words(Some(engine.depot().table_words()));
        let summaries = tasks.iter().map(|_| LayerSummary::default()).collect();
        let load = Load { outbox, summaries, drawn: LayerSummary::default(), is_too_large: false };
        Carrier { engine, weights, sieve, tasks, sample, sweep, stretches: Vec::new(), records: 1, peaks: 1, load }
    }

    /// Frees the tables.
    pub fn unload(self) -> Load<'c> {
        self.load
    }

    /// Tells whether the part has arrived.
    pub fn carry(&mut self, layer: &Layer, part: Part) -> Attempt<bool> {
        self.carry_in_halves(layer, part, MOST_HALVINGS)
    }

    fn carry_in_halves(&mut self, layer: &Layer, part: Part, halvings: u32) -> Attempt<bool> {
        let records: usize = layer.blocks().iter().map(|block| block.records_in(part.span)).sum();
        let likely_words = (records * layer.stride()) as f64 * self.peaks as f64 / self.records as f64;
        let halves = part.halves().filter(|_| halvings > 0);
        if halves.is_none() || likely_words < self.engine.depot().table_words() as f64 {
            match self.try_whole(layer, part, records)? {
                Tried::Taken(_) => return Ok(true),
                Tried::Overflow => return Ok(false),
                Tried::TooLarge => {}
            }
        }
        let Some([first, second]) = halves else {
            self.load.is_too_large = true;
            return Ok(false);
        };
        self.engine.usage.note(Technique::HalvedParts);
        Ok(self.carry_in_halves(layer, first, halvings - 1)? && self.carry_in_halves(layer, second, halvings - 1)?)
    }

    /// Adds to the load only if every step is taken.
    fn try_whole(&mut self, layer: &Layer, part: Part, records: usize) -> Attempt<Tried> {
        let Carrier { engine, weights, sweep, load, .. } = self;
        sweep.layer.reset(layer.width, layer.limbs, records, &engine.tuning);
        sweep.layer.loose_bits = engine.space.loose_bits;
        if !engine.absorb(&mut sweep.layer, layer, part.span, *weights, &mut self.stretches)? {
            return Ok(Tried::Overflow);
        }
        let mut summaries = Vec::new();
        for &task in self.tasks {
            self.sieve.map(|sieve| sieve(&mut sweep.layer)).transpose()?;
            summaries.push(LayerSummary::of(&sweep.layer));
            if !sweep.try_step(engine, task, &*weights.loops(layer.limbs))? {
                return Ok(if sweep.has_outgrown_limit() { Tried::TooLarge } else { Tried::Overflow });
            }
        }
        let states = summaries[0].states;
        self.records += records;
        self.peaks += summaries.iter().map(|summary| summary.states).fold(sweep.layer.len(), usize::max);
        load.summaries.iter_mut().zip(summaries).for_each(|(all, own)| all.join(own));
        load.drawn.draw(&sweep.layer, self.sample * part.size);
        load.outbox.add(&sweep.layer.slices(), part)?;
        Ok(Tried::Taken(states))
    }
}
