//! A pass through a sweep or a graph that keeps only the most promising states of each layer.
//!
//! It drops every state that can't beat the best run so far. The least bound among the states that it had no room
//! for is a bound on the best run. So a pass that had room for all, or whose run meets that bound, is exact.

use super::aim::Aim;
use super::dominance::{Ties, preferred_sum, thin};
use super::incumbent::{Incumbent, NO_BOUND, NO_RUN};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, FINE_UNITS, Keys, Path, Refusal, Schedule, Task};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::Cheapest;
use crate::engine::store::table::{Table, hash};
use hashbrown::HashMap;
use smallvec::SmallVec;

pub struct Beam<'a> {
    engine: &'a Engine<'a>,
    incumbent: &'a Incumbent<'a>,
    /// The most states that it keeps of a layer.
    width: usize,
    /// What a transition costs at least. A model's own estimate stands in for this.
    least_cost: Option<i64>,
    /// Of the best run, in this pass or before it.
    ceiling: i128,
    finish: Option<Finish>,
    /// The least bound of the states that there was no room for.
    left_out: i128,
    /// In a graph: the cost at which each state has been kept.
    kept: HashMap<SmallVec<[u64; 2]>, i64, ahash::RandomState>,
}

/// Where the best run of a pass ends.
struct Finish {
    length: usize,
    record: Vec<u64>,
}

/// In their order, the most promising state is the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Promise {
    bound: i128,
    /// The bound before rounding, where that is needed to break a tie.
    fine_bound: i64,
    estimate: i64,
    preferred: i64,
    hash: u64,
    place: usize,
}

impl<'a> Beam<'a> {
    pub fn new(engine: &'a Engine, incumbent: &'a Incumbent, width: usize) -> Outcome<Beam<'a>> {
        let aim = incumbent.aim;
        let least_cost = match engine.space.schedule {
            _ if !engine.space.wants.scores => Some(1),
            None => aim.is_monotone.then_some(0),
            Some(_) if aim.is_estimated => None,
            Some(_) => engine.model.least_cost(aim.sense.sign())?,
        };
        let ceiling = incumbent.cost();
        Ok(Beam {
            engine,
            incumbent,
            width,
            least_cost,
            ceiling,
            finish: None,
            left_out: NO_RUN,
            kept: HashMap::default(),
        })
    }

    /// Tells the incumbent what it finds. It stops early after `most_states`, and gives how many it has kept.
    pub fn pass(mut self, most_states: usize) -> Attempt<usize> {
        let engine = self.engine;
        let length = engine.space.schedule.map(Schedule::length);
        let cheapest = Cheapest(self.incumbent.aim.sense.sign());
        let mut sweep = Sweep::begin(engine, &[0])?;
        let mut layers = Vec::new();
        let mut tasks = engine.tasks();
        let mut states = 0;
        let mut least = NO_RUN;
        while sweep.layer.len() > 0 {
            let steps_left = length.map(|length| length - layers.len() as u128);
            if steps_left.is_none_or(|left| left == 0) {
                self.take_goals(&mut sweep.layer, layers.len())?;
            }
            least = match steps_left {
                Some(0) => NO_RUN,
                Some(_) if layers.is_empty() => NO_BOUND,
                _ => self.narrow(&mut sweep.layer, steps_left)?,
            };
            self.incumbent.raise_bound(least.min(self.left_out).min(self.ceiling));
            if !layers.is_empty() {
                sweep.report(engine)?;
            }
            states += sweep.layer.len();
            // A run that is longer than all the states has gone round a cycle that improves it.
            let is_endless = length.is_none() && layers.len() > self.kept.len();
            let goes_on = states <= most_states && !is_endless && self.incumbent.bound() < self.ceiling;
            let Some(task) = tasks.next().filter(|_| goes_on) else { break };
            if !sweep.try_step(engine, task, &cheapest)? {
                return Err(Refusal::ScoreOverflow.into());
            }
            layers.push(sweep.take_previous());
            least = NO_RUN;
            if sweep.layer.len() == 0 {
                sweep.report(engine)?;
            }
        }
        if let Some(Finish { length, record }) = self.finish {
            let cost = record[engine.space.width()] as i64;
            self.incumbent.improve(cost, run_to(engine, self.incumbent.aim, &layers[..length], record)?)?;
        }
        self.incumbent.raise_bound(least.min(self.left_out).min(self.ceiling));
        Ok(states)
    }

    fn take_goals(&mut self, layer: &mut Table, length: usize) -> Outcome<()> {
        let is_open: Vec<bool> = self.engine.verdicts(&layer.slices())?.iter().map(|own| !own.is_final()).collect();
        let goals = layer.records().zip(&is_open).filter(|(_, is_open)| !**is_open);
        if let Some((cost, record)) = goals.map(|(record, _)| (record[layer.width] as i64, record)).min()
            && i128::from(cost) < self.ceiling
        {
            self.ceiling = cost.into();
            self.finish = Some(Finish { length, record: record.to_vec() });
        }
        if self.engine.space.schedule.is_none() {
            layer.retain(&is_open);
        }
        Ok(())
    }

    /// Cuts a layer to the width, and gives the least bound of its states.
    fn narrow(&mut self, layer: &mut Table, steps_left: Option<u128>) -> Outcome<i128> {
        let engine = self.engine;
        let key_words = layer.width;
        if steps_left.is_none() {
            let is_better = |record: &[u64]| {
                self.kept.get(&record[..key_words]).is_none_or(|&cost| (record[key_words] as i64) < cost)
            };
            layer.retain(&layer.records().map(is_better).collect::<Vec<_>>());
        }
        // In a graph, the best run from a state may lead through one that it matches.
        thin(engine, layer, if steps_left.is_some() { Ties::Dropped } else { Ties::Kept })?;
        let mut promises = self.promises(layer, steps_left)?;
        engine.usage.add(Technique::Pruning, layer.len() - promises.len());
        if promises.len() > self.width {
            engine.usage.note(Technique::Beam);
            let first_left_out = promises.select_nth_unstable(self.width).1.bound;
            self.left_out = self.left_out.min(first_left_out);
            if self.incumbent.aim.is_rounded {
                self.refine(layer, promises.iter_mut().filter(|promise| promise.bound == first_left_out).collect())?;
                promises.select_nth_unstable(self.width);
            }
            promises.truncate(self.width);
        }
        let mut is_kept = vec![false; layer.len()];
        promises.iter().for_each(|promise| is_kept[promise.place] = true);
        layer.retain(&is_kept);
        if steps_left.is_none() {
            engine.watch.charge(self.kept.allocation_size())?;
            self.kept.extend(layer.records().map(|record| (record[..key_words].into(), record[key_words] as i64)));
        }
        Ok(promises.iter().map(|promise| promise.bound).fold(NO_RUN, i128::min))
    }

    fn refine(&self, layer: &Table, tied: Vec<&mut Promise>) -> Outcome<()> {
        let records: Vec<&[u64]> = layer.records().collect();
        let words: Vec<u64> = tied.iter().flat_map(|promise| records[promise.place]).copied().collect();
        let keys = Keys { words: &words, stride: layer.stride() };
        for (promise, estimate) in tied.into_iter().zip(self.engine.probe(Task::FineEstimate, &[keys])?) {
            let cost = records[promise.place][layer.width] as i64;
            promise.estimate = estimate.saturating_mul(self.incumbent.aim.sense.sign());
            promise.fine_bound = cost.saturating_mul(FINE_UNITS).saturating_add(promise.estimate);
        }
        Ok(())
    }

    /// Of the states that may beat the best run.
    fn promises(&self, layer: &Table, steps_left: Option<u128>) -> Outcome<Vec<Promise>> {
        let Beam { engine, incumbent: Incumbent { aim, .. }, .. } = *self;
        engine.watch.charge_each(layer.len(), size_of::<Promise>() + 9)?;
        let transitions = steps_left.map_or(1, |left| left.min(u32::MAX.into()) as i64);
        let is_capped = steps_left.is_some_and(|left| left > transitions as u128);
        let least =
            self.least_cost.filter(|&cost| cost >= 0 || !is_capped).and_then(|cost| cost.checked_mul(transitions));
        let estimates = if aim.is_estimated { engine.probe(Task::Estimate, &layer.slices())? } else { Vec::new() };
        let promise = |(place, record): (usize, &[u64])| {
            let key = &record[..layer.width];
            let cost = record[layer.width] as i64;
            let estimate = estimates.get(place).map(|estimate| estimate.saturating_mul(aim.sense.sign())).max(least);
            let bound = estimate.map_or(NO_BOUND, |estimate| i128::from(cost) + i128::from(estimate));
            (bound < self.ceiling).then(|| Promise {
                bound,
                fine_bound: 0,
                estimate: estimate.unwrap_or(cost),
                preferred: preferred_sum(&engine.space.preferences, key),
                hash: hash(key, 0),
                place,
            })
        };
        Ok(layer.records().enumerate().filter_map(promise).collect())
    }
}

/// Goes back from a record, by expanding each layer until an edge brings it just its cost.
fn run_to(engine: &Engine, aim: Aim, layers: &[Table], mut record: Vec<u64>) -> Outcome<Path> {
    let width = engine.space.width();
    let cheapest = Cheapest(aim.sense.sign());
    let tasks: Vec<Task> = engine.tasks().take(layers.len()).collect();
    let mut edges = Edges::default();
    let mut path = Path::new();
    'layers: for (layer, task) in layers.iter().zip(tasks).rev() {
        for batch in engine.batches(&layer.slices()) {
            engine.expand_batch(task, batch, &mut edges)?;
            for (edge, _) in edges.keys.chunks_exact(width).enumerate().filter(|(_, key)| key[0] == record[0]) {
                let source = edges.sources[edge];
                let origin = batch.record(source as usize);
                if edges.keys[edge * width..][..width] == record[..width]
                    && cheapest.after(origin[width] as i64, &edges, edge) == Some(record[width] as i64)
                {
                    path.push((edge - edges.sources.partition_point(|&earlier| earlier < source)) as u32);
                    record.copy_from_slice(origin);
                    continue 'layers;
                }
            }
        }
        return Err(internal("a state of a beam has no source"));
    }
    path.reverse();
    Ok(path)
}
