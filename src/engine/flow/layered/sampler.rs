//! A few states that run ahead of a layer, to see which bits the next steps change.

use super::super::Engine;
use crate::base::diagnostic::Outcome;
use crate::contract::{Edges, Keys, Task};
use crate::engine::store::invariants::{Changes, Invariants};
use crate::engine::store::layer::Layer;
use crate::engine::store::table::hash;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

/// Sampled states for the square root of the classes that are wanted. Some 500 pairs of them then share a class.
const SAMPLES_FOR_A_ROOT: usize = 32;
/// A step with more edges for each state is in no leg. Its successors could fill every part many times over.
const MOST_FAN_OUT: usize = 8;
/// A leg's parts are this many times smaller than others. They are uneven, and may grow on the way.
pub const ROOM: usize = 2;

/// Steps that each part of a layer can take by itself, if the layer is addressed by these invariants.
#[derive(Clone, Serialize, Deserialize)]
pub struct Leg {
    pub steps: usize,
    /// A single step needs none.
    pub invariants: Option<Arc<Invariants>>,
}

impl Leg {
    pub const ONE_STEP: Leg = Leg { steps: 1, invariants: None };
}

/// What the latest step or leg has left for planning the next. Every process has one, or none has.
pub struct Outlook {
    /// How many steps the current layer is addressed for.
    pub steps: usize,
    pub sample: Vec<u64>,
    /// The step that takes the sampled states to the current layer, unless they are there.
    pub lag: Option<Task>,
    pub time_for_a_step: Duration,
}

pub struct Sampler<'e> {
    engine: &'e Engine<'e>,
    keys: Vec<u64>,
    edges: Edges,
    draws: u64,
}

impl Engine<'_> {
    /// Into how many classes the invariants must sort a layer like this, for its parts to be even.
    pub(super) fn classes_for(&self, layer: &Layer) -> usize {
        let depot = self.depot();
        let own_words = (layer.total as usize).saturating_mul(layer.stride()) / depot.crew.count();
        self.tuning.classes_for_a_part * depot.parts_for(own_words.saturating_mul(ROOM)) * depot.crew.count()
    }

    /// How many sampled states this process is to draw from a layer like this. A small layer doesn't repay any.
    pub(super) fn own_sample(&self, layer: &Layer) -> f64 {
        let sample = SAMPLES_FOR_A_ROOT * self.classes_for(layer).isqrt();
        let repays = layer.total >= (sample * self.tuning.states_for_a_sample) as u64;
        if repays { sample as f64 / self.depot().crew.count() as f64 } else { 0.0 }
    }
}

/// Whether two of these different keys share an address no more often than if there were this many, all equally likely.
fn are_spread(keys: &[&[u64]], invariants: &Invariants, classes: usize) -> bool {
    let pairs_among = |count: usize| count * count.saturating_sub(1) / 2;
    let mut addresses: Vec<u32> = keys.iter().map(|key| invariants.address(key)).collect();
    addresses.sort_unstable();
    let sharing: usize = addresses.chunk_by(u32::eq).map(|class| pairs_among(class.len())).sum();
    sharing.max(1).saturating_mul(classes) <= pairs_among(keys.len())
}

impl<'e> Sampler<'e> {
    pub fn new(engine: &'e Engine<'e>, keys: Vec<u64>) -> Sampler<'e> {
        Sampler { engine, keys, edges: Edges::default(), draws: 0 }
    }

    /// Takes these steps, and tells whether all of them suit a leg.
    pub fn walk(&mut self, tasks: impl IntoIterator<Item = Task>) -> Outcome<bool> {
        for task in tasks {
            if !self.step(task, |_, _| {})? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Moves each sampled state along a random edge, shows `note` every edge's two keys, and tells whether the step suits a leg.
    ///
    /// Only compiled code is run. It reports no mistake, and so none in a state that the real pass would have dropped.
    fn step(&mut self, task: Task, mut note: impl FnMut(&[u64], &[u64])) -> Outcome<bool> {
        let Sampler { engine, keys, edges, draws } = self;
        let width = engine.space.width();
        let sources = Keys { words: keys, stride: width };
        let Some(kernel) = engine.kernel(task, sources.len())? else { return Ok(false) };
        let mut moved = Vec::with_capacity(keys.len());
        let mut all_edges = 0;
        for batch in sources.batches(engine.tuning.batch) {
            engine.watch.check()?;
            if !kernel.expand(batch, edges) {
                return Ok(false);
            }
            all_edges += edges.sources.len();
            if all_edges > MOST_FAN_OUT * sources.len() {
                return Ok(false);
            }
            let targets = Keys { words: &edges.keys, stride: width };
            for (key, own) in batch.records().zip(edges.by_source(batch.len())) {
                let leading = own.filter(|&edge| edges.leads_on(edge));
                leading.clone().for_each(|edge| note(key, targets.record(edge)));
                *draws += 1;
                let chosen = leading.min_by_key(|&edge| hash(&[*draws, edge as u64, 0], 0));
                moved.extend(chosen.map_or(&[][..], |edge| targets.record(edge)));
            }
        }
        *keys = moved;
        Ok(true)
    }

    /// The longest leg over the first of these steps whose invariants leave the states in this many classes.
    /// Its last step may change anything, as the states are addressed anew after it.
    pub fn longest_leg(mut self, tasks: &[Task], classes: usize) -> Outcome<Leg> {
        let width = self.engine.space.width();
        let start = self.keys.clone();
        let mut start: Vec<&[u64]> = start.chunks_exact(width).collect();
        start.sort_unstable();
        start.dedup();
        let suffice = |invariants: &[Vec<usize>]| are_spread(&start, &Invariants::new(invariants, width), classes);

        let mut changes = Changes::new(width);
        let mut longest = None;
        for (place, &task) in tasks.iter().enumerate() {
            let invariants = changes.invariants();
            if !(suffice(&invariants) && self.step(task, |from, to| changes.add(from, to))?) {
                break;
            }
            longest = Some((place + 1, invariants));
        }
        let Some((steps @ 2.., invariants)) = longest else { return Ok(Leg::ONE_STEP) };
        // The fewer low bits an address reads, the closer together a part's keys lie.
        let counts: Vec<usize> = (0..invariants.len()).collect();
        let needed = counts.partition_point(|&count| !suffice(&invariants[..count]));
        Ok(Leg { steps, invariants: Some(Arc::new(Invariants::new(&invariants[..needed], width))) })
    }
}
