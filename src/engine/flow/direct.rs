//! Takes a sweep's step with no hashing, where the keys of the next layer can be ranked.
//!
//! The threads add their edges' weights straight into an [`Accumulator`], which is then read off as a table in the order of the ranks. As most
//! transitions change few bits, states in that order write to few places at a time. In a long sweep, native code does the adding
//! in the step's own loop, and only the edges that leave a thread's region are ever written down.

use super::Engine;
use super::drive::{Share, Stretch};
use super::rank_sampler::{Allowance, RankSampler, Source};
use super::records::RecordLoops;
use super::weighing::Arithmetic;
use crate::base::diagnostic::Outcome;
use crate::base::sizes::saturating_usize;
use crate::base::usage::Technique;
use crate::contract::{Added, Addition, Edges, Kernel, Keys, Region, Task};
use crate::engine::store::accumulator::{Accumulator, LINE, RemoteEdges};
use crate::engine::store::rank::Rank;
use crate::engine::store::table::{MOST_SHARDS, Table};
use std::sync::Arc;

/// The accumulator may take one part in this many of the memory.
const MEMORY_SHARE: u64 = 3;
/// A step is given up if one key lacks a rank for each this many states.
const STATES_FOR_A_MISS: usize = 8;
/// The part of a round of hashing that a round's remote edges are kept to.
const REMOTE_SHARE: usize = 32;
/// The batches of each region in a first round.
const FIRST_ROUND: usize = 16;
/// Floats are added in at most this many regions, whatever the threads, and each has at least this many stretches' worth of states.
const FLOAT_REGIONS: usize = 8;
const STRETCHES_FOR_FLOATS: usize = 4;

#[derive(Default)]
pub struct Direct {
    sampler: RankSampler,
    accumulator: Accumulator,
    /// Those of each region.
    buffers: Vec<(Edges, RemoteEdges)>,
    /// About how many edges there have been since native code last gave up part of the way, and how often it has.
    edges: usize,
    interruptions: u32,
}

pub enum Directly {
    Taken,
    Overflow,
    /// The step must be taken by hashing.
    Unsuited,
}

/// One step to take.
#[derive(Clone, Copy)]
pub struct Step<'s> {
    pub engine: &'s Engine<'s>,
    pub task: Task,
    pub loops: &'s dyn RecordLoops,
    /// The states that the next layer is expected to have, and the most words that it may.
    pub expected: usize,
    pub most_words: usize,
}

/// What one thread writes to.
struct Partition<'h> {
    region: Region<'h>,
    remote: RemoteEdges,
    added: Added,
}

enum Filled {
    /// With the records of the states that have no rank, in order.
    Whole {
        unranked: Vec<u64>,
        has_overflowed: bool,
    },
    /// Too many had none.
    TooManyUnranked,
    Interrupted,
}

impl Direct {
    /// Puts the successors of `layer` in `next`, or without that in its own place.
    pub fn try_step(&mut self, step: Step, layer: &mut Table, next: Option<&mut Table>) -> Outcome<Directly> {
        let Step { engine, task, .. } = step;
        if layer.width > 1 || layer.len() < engine.tuning.direct_states || !Technique::DirectIndex.is_on() {
            return Ok(Directly::Unsuited);
        }
        let outcome = self.step(step, layer, next);
        if !matches!(outcome, Ok(Directly::Taken)) {
            self.accumulator = Accumulator::default();
        }
        // Which of several mistakes is reported must not depend on the regions.
        if outcome.is_err() && !engine.watch.stopped() {
            engine.drive(task, &engine.batches(&layer.slices()), &mut Vec::new(), |(), _, _| {})?;
        }
        outcome
    }

    fn step(&mut self, step: Step, layer: &mut Table, next: Option<&mut Table>) -> Outcome<Directly> {
        let Step { engine, task, expected, most_words, .. } = step;
        let share = saturating_usize(engine.watch.budget.limit() / MEMORY_SHARE);
        let most_cells = share.min(most_words.saturating_mul(16)) / (8 * layer.limbs + 1);
        let allowance = Allowance { states: expected, most_cells };
        let source = Source { engine, task, layer };
        self.sampler.prepare(source, allowance)?;
        let mut was_interrupted = false;
        let (rank, unranked) = loop {
            let Some(rank) = self.sampler.rank() else { return Ok(Directly::Unsuited) };
            engine.watch.charge(self.accumulator.growth(rank.size(), layer.limbs))?;
            self.edges = self.edges.saturating_add(layer.len().saturating_mul(self.sampler.fan_out));
            let is_worth_it = self.edges >> self.interruptions.min(20) >= engine.tuning.worth_adding_natively;
            let addition =
                step.loops.addition().filter(|_| is_worth_it && !was_interrupted && Technique::NativeAddition.is_on());
            let most_leavers = (engine.tuning.batch * self.sampler.fan_out) << (1 + self.interruptions).min(6);
            let addition = addition.map(|addition| (addition, most_leavers));
            match fill(step, layer, (rank, &mut self.accumulator), &mut self.buffers, addition)? {
                Filled::Whole { has_overflowed: true, .. } => return Ok(Directly::Overflow),
                Filled::Whole { unranked, .. } => break (rank, unranked),
                Filled::Interrupted => {
                    engine.usage.note(Technique::InterruptedAddition);
                    (self.edges, self.interruptions, was_interrupted) = (0, self.interruptions + 1, true);
                }
                Filled::TooManyUnranked => self.sampler.choose_again(source, allowance)?,
            }
            self.accumulator = Accumulator::default();
        };
        let unranked_keys: Vec<u64> = unranked.iter().step_by(layer.stride()).copied().collect();
        let states = self.accumulator.states(rank.size());
        let words = states * layer.stride() + unranked.len();
        if words > most_words {
            return Ok(Directly::Unsuited);
        }
        engine.watch.charge(8 * words.saturating_sub(next.as_deref().unwrap_or(layer).words()))?;
        // From here on nothing may fail, as the layer may be lost.
        let limbs = layer.limbs;
        read_out(step, (rank, &mut self.accumulator), (states, limbs), unranked, next.unwrap_or(layer));
        engine.usage.note(Technique::DirectIndex);
        engine.usage.add(Technique::UnrankedKeys, unranked_keys.len());
        self.sampler.learn(engine, &unranked_keys, allowance);
        Ok(Directly::Taken)
    }
}

/// Cuts a layer's batches into a run for each region, and gives the rank at which each region ends.
fn divide<'b>(
    engine: &Engine,
    layer: &Table,
    batches: &'b [Keys<'b>],
    rank: &Rank,
    is_shared: bool,
) -> (Vec<&'b [Keys<'b>]>, Vec<usize>) {
    let count = match engine.arithmetic() {
        Some(Arithmetic::Floats) => {
            1 << (layer.len() / engine.tuning.stretch / STRETCHES_FOR_FLOATS).clamp(1, FLOAT_REGIONS).ilog2()
        }
        _ if is_shared => engine.workers.threads().min(engine.workers.stretches(layer.len())),
        _ => 1,
    };
    let runs: Vec<&[Keys]> = batches.chunks(batches.len().div_ceil(count)).collect();
    let start = |run: usize| match layer.is_in_key_order {
        true => rank.ranks_before(runs[run][0].words[0]),
        false => rank.size() / runs.len() * run,
    };
    let mut ends: Vec<usize> = (1..runs.len()).map(start).chain([rank.size()]).collect();
    ends.sort_unstable();
    (runs, ends)
}

/// Whether most of some states in a row differ from the one before only in loose bits.
fn repeats_targets(engine: &Engine, layer: &Table) -> bool {
    let states = layer.slices()[layer.shards.len() / 2];
    let keys = || states.records().map(|record| record[0] & !engine.space.loose_bits).take(engine.tuning.batch);
    let repeats = keys().zip(keys().skip(1)).filter(|(key, next)| key == next).count();
    3 * repeats > 2 * keys().count().saturating_sub(1)
}

/// Adds every edge to the accumulator, in rounds between which the remote edges are delivered. For native code to do so, it needs its
/// addition and the most edges of a batch that may leave their region.
fn fill(
    step: Step,
    layer: &Table,
    (rank, accumulator): (&Rank, &mut Accumulator),
    buffers: &mut Vec<(Edges, RemoteEdges)>,
    natively: Option<(Addition, usize)>,
) -> Outcome<Filled> {
    let Step { engine, task, loops, .. } = step;
    let batches = engine.batches(&layer.slices());
    let mut kernel = engine.kernel(task, layer.len())?;
    let (mut runs, ends) = divide(engine, layer, &batches, rank, kernel.is_some());
    let caches_cells = Technique::CachedCells.is_on() && repeats_targets(engine, layer);
    let partition = |(region, (edges, mut remote)): (_, (Edges, RemoteEdges))| {
        remote.bags.resize_with(ends.len() + 1, Vec::new);
        if let Some((_, most_leavers)) = natively {
            remote.unsorted.reserve(most_leavers * layer.stride());
        }
        Stretch { edges, output: Partition { region: Region { caches_cells, ..region }, remote, added: Added::None } }
    };
    buffers.resize_with(ends.len(), Default::default);
    let regions = accumulator.regions(&rank.tables, &ends, loops.zero());
    let mut partitions: Vec<_> = regions.into_iter().zip(buffers.drain(..)).map(partition).collect();
    let mut unranked = Vec::new();
    let mut has_overflowed = false;
    let most_unranked = (layer.len() / STATES_FOR_A_MISS + engine.tuning.batch) * layer.stride();
    let mut round = FIRST_ROUND.min(engine.tuning.batch);
    while runs.iter().any(|run| !run.is_empty()) {
        let mut shares = Vec::new();
        for (stretch, run) in partitions.iter_mut().zip(&mut runs) {
            let rest;
            (rest, *run) = run.split_at(round.min(run.len()));
            shares.push(Share { stretch, rest });
        }
        expand(step, &mut kernel, &mut shares, &ends, natively.map(|(addition, _)| addition))?;
        if partitions.iter().any(|partition| partition.output.added == Added::Some) {
            return engine.watch.check().map(|()| Filled::Interrupted);
        }
        let words = deliver(step, &mut partitions, &mut unranked);
        // Native code merges some edges, so only the number of different unranked keys is the same in every engine.
        if unranked.len() > 2 * most_unranked || runs.iter().all(|run| run.is_empty()) {
            has_overflowed |= merge(step, rank, &mut unranked);
            if unranked.len() > most_unranked {
                return Ok(Filled::TooManyUnranked);
            }
        }
        round = (round.saturating_mul(engine.tuning.round_words / REMOTE_SHARE) / words.max(1)).clamp(1, 8 * round);
    }
    has_overflowed |= partitions.iter().any(|partition| partition.output.region.has_overflowed);
    let is_native = partitions.iter().any(|partition| partition.output.added == Added::All);
    engine.usage.add(Technique::NativeAddition, is_native.into());
    engine.usage.add(Technique::CachedCells, (is_native && caches_cells).into());
    buffers.extend(partitions.into_iter().map(|partition| (partition.edges, partition.output.remote)));
    Ok(Filled::Whole { unranked, has_overflowed })
}

fn expand(
    Step { engine, task, loops, .. }: Step,
    kernel: &mut Option<Arc<dyn Kernel>>,
    shares: &mut [Share<Partition>],
    ends: &[usize],
    addition: Option<Addition>,
) -> Outcome<()> {
    let natively = |kernel: &dyn Kernel, partition: &mut Partition, batch: Keys, edges: &mut Edges| {
        if let Some(addition) = addition.filter(|_| partition.added != Added::Some) {
            partition.added = kernel.add_to(&mut partition.region, addition, batch, &mut partition.remote.unsorted);
            edges.clear();
        }
        partition.added != Added::None || kernel.expand(batch, edges)
    };
    engine.drive_shares(task, kernel, shares, &natively, &|Partition { region, remote, .. }, batch, edges| {
        loops.add_edges(region, &mut remote.unsorted, batch, edges);
        remote.sort(batch.stride, region.tables, ends);
    })
}

/// Empties the bags into their regions and into `unranked`. Gives the words that they held.
fn deliver(Step { engine, loops, .. }: Step, partitions: &mut [Stretch<Partition>], unranked: &mut Vec<u64>) -> usize {
    let (mut regions, remotes): (Vec<&mut Region>, Vec<&mut RemoteEdges>) =
        partitions.iter_mut().map(|partition| (&mut partition.output.region, &mut partition.output.remote)).unzip();
    let words = remotes.iter().flat_map(|remote| &remote.bags).map(Vec::len).sum();
    engine.workers.each(words, &mut regions, |owner, region| {
        remotes.iter().for_each(|remote| loops.deliver(region, &remote.bags[owner]));
    });
    for remote in remotes {
        unranked.extend(&remote.bags[regions.len()]);
        remote.bags.iter_mut().for_each(Vec::clear);
    }
    words
}

/// Leaves one record for each key, in order, and tells whether a weight overflowed.
fn merge(Step { loops, .. }: Step, rank: &Rank, unranked: &mut Vec<u64>) -> bool {
    let (limbs, nothing) = loops.zero();
    let mut keys: Vec<u64> = unranked.iter().step_by(1 + limbs).copied().collect();
    keys.sort_unstable();
    keys.dedup();
    let mut bag = std::mem::take(unranked);
    bag.iter_mut().step_by(1 + limbs).for_each(|key| *key = keys.partition_point(|other| other < key) as u64);
    let is_reached = &mut vec![0; keys.len()][..];
    let weights = &mut vec![nothing; keys.len() * limbs][..];
    let mut region =
        Region { tables: &rank.tables, first: 0, is_reached, weights, has_overflowed: false, caches_cells: false };
    loops.deliver(&mut region, &bag);
    let record = |(place, key)| [key].into_iter().chain(&region.weights[place * limbs..][..limbs]);
    unranked.extend(keys.iter().enumerate().flat_map(record));
    region.has_overflowed
}

/// Empties an accumulator that has this many states into `next`, with the unranked states in a last shard.
fn read_out(
    Step { engine, loops, .. }: Step,
    (rank, accumulator): (&Rank, &mut Accumulator),
    (states, limbs): (usize, usize),
    unranked: Vec<u64>,
    next: &mut Table,
) {
    let lines = rank.size().div_ceil(LINE) as u64;
    let shards = (states / engine.tuning.shard_states).clamp(1, MOST_SHARDS - 1);
    let ends: Vec<usize> = (1..=shards as u64).map(|shard| (lines * shard / shards as u64) as usize * LINE).collect();
    next.reset_in_key_order(limbs, shards, unranked);
    let mut readings: Vec<_> =
        accumulator.regions(&rank.tables, &ends, loops.zero()).into_iter().zip(&mut next.shards).collect();
    engine.workers.each(states, &mut readings, |_, (region, shard)| loops.read_out(region, rank, &mut shard.records));
}
