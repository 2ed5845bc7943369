//! The one loop under every algorithm: expand states, scatter the edges into shards, merge each.

use super::Engine;
use super::algebra::{Algebra, Arrival};
use super::graph::{Links, NOWHERE, too_large};
use super::table::{Indexing, Shard, Table, shard_of};
use super::workers::with_best_instructions;
use crate::base::diagnostic::Outcome;
use crate::contract::{Edges, Kernel, Keys, OPENS_ROLL, Task};
use smallvec::SmallVec;
use std::sync::Arc;

/// States expanded at a time, so that their edges stay in the cache.
const BATCH: usize = 256;
/// Words scattered before they are merged, unless the table itself is larger.
const ROUND_WORDS: usize = 1 << 22;
/// The same when edges are combined before they are scattered: a whole shard.
const COMBINED_BATCH: usize = 16_384;
/// Edges made into records at a time for combining.
const STAGED_EDGES: usize = 512;
/// More shards than this don't stay in a core's own cache.
const CACHED_SHARDS: usize = 4;
const NO_SHARD: u16 = u16::MAX;

/// Buffers that live from step to step.
#[derive(Default)]
pub struct Workspace {
    stretches: Vec<Stretch<Scatter>>,
    /// Edges for each source in the last round.
    fan_out: usize,
    /// Whether to merge each source shard's edges among themselves before scattering them.
    pub combining: bool,
    /// Edges made, and records scattered, since these were last reset.
    pub edges: usize,
    pub scattered: usize,
    /// How many rounds the last spread took.
    pub rounds: usize,
}

/// A thread's share of the states, and what it has made of them.
#[derive(Default)]
pub struct Stretch<S> {
    edges: Edges,
    pub output: S,
}

#[derive(Default)]
struct Scatter {
    buckets: Vec<Vec<u64>>,
    clipped: bool,
    edges: usize,
    staged: Vec<u64>,
    combined: Shard,
    /// When edges are kept: their columns, and the shard that each went to.
    links: Links,
    routes: Vec<u16>,
}

pub fn batches<'a>(sources: &[Keys<'a>]) -> Vec<Keys<'a>> {
    batches_of(sources, BATCH)
}

fn batches_of<'a>(sources: &[Keys<'a>], size: usize) -> Vec<Keys<'a>> {
    sources
        .iter()
        .flat_map(|keys| keys.words.chunks(size * keys.stride).map(|words| Keys { words, stride: keys.stride }))
        .collect()
}

/// How many of the first batches it takes to hold `states`.
fn batches_holding(batches: &[Keys], states: usize) -> usize {
    let mut held = 0;
    let is_enough = |batch: &Keys| {
        held += batch.len();
        held >= states
    };
    batches.iter().position(is_enough).map_or(batches.len(), |last| last + 1)
}

/// Evaluates `$body` with the constant `$name` set to the key's width, or to zero for a wide key.
macro_rules! with_width {
    ($width:expr, $name:ident => $body:expr) => {
        match $width {
            1 => {
                const $name: usize = 1;
                $body
            }
            2 => {
                const $name: usize = 2;
                $body
            }
            _ => {
                const $name: usize = 0;
                $body
            }
        }
    };
}

impl Engine<'_> {
    /// Expands `batches` and hands their edges to `consume`, in order within each stretch.
    /// Returns how many stretches were used.
    pub(super) fn drive<S: Send + Default>(
        &self,
        task: Task,
        batches: &[Keys],
        stretches: &mut Vec<Stretch<S>>,
        consume: impl Fn(&mut S, Keys, &Edges) + Sync,
    ) -> Outcome<usize> {
        let states = batches.iter().map(|batch| batch.len()).sum();
        let mut kernel = if states == 0 { None } else { self.machine.kernel(task, states)? };
        let count = if kernel.is_some() { self.workers.stretches(states) } else { 1 };
        if stretches.len() < count {
            stretches.resize_with(count, Stretch::default);
        }
        let mut shares: SmallVec<[_; 4]> =
            stretches.iter_mut().zip(batches.chunks(batches.len().div_ceil(count).max(1))).collect();
        let watch = self.watch;
        let run_natively = |kernel: &dyn Kernel, (stretch, rest): &mut (&mut Stretch<S>, &[Keys])| {
            while let [batch, later @ ..] = *rest
                && !watch.stopped()
                && kernel.expand(*batch, &mut stretch.edges)
            {
                consume(&mut stretch.output, *batch, &stretch.edges);
                *rest = later;
            }
        };
        if let Some(kernel) = &kernel {
            self.workers.each(states, &mut shares, |_, share| run_natively(&**kernel, share));
        }
        // What native code has left is done in order, so the same error is met on any number of threads.
        for place in 0..shares.len() {
            while let [batch, later @ ..] = shares[place].1 {
                let stretch = &mut *shares[place].0;
                watch.check()?;
                self.machine.expand(task, *batch, &mut stretch.edges)?;
                consume(&mut stretch.output, *batch, &stretch.edges);
                shares[place].1 = later;
                let Some(latest) = self.machine.kernel(task, 0)? else { continue };
                if kernel.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, &latest)) {
                    run_natively(&*latest, &mut shares[place]);
                } else {
                    self.workers.each(states, &mut shares[place..], |_, share| run_natively(&*latest, share));
                    kernel = Some(latest);
                }
            }
        }
        Ok(shares.len())
    }

    /// The value of a probe at each of the keys.
    pub(super) fn probe(&self, task: Task, sources: &[Keys]) -> Outcome<Vec<i64>> {
        let mut stretches = Vec::new();
        self.drive(task, &batches(sources), &mut stretches, |values: &mut Vec<i64>, _, edges| {
            values.extend(&edges.scores)
        })?;
        Ok(stretches.into_iter().flat_map(|stretch| stretch.output).collect())
    }

    /// Merges the successors of `sources` into `table`, and into `links` the edges that lead there.
    /// Returns whether a weight overflowed or was clipped.
    pub(super) fn spread(
        &self,
        task: Task,
        sources: &[Keys],
        table: &mut Table,
        algebra: &impl Algebra,
        space: &mut Workspace,
        mut links: Option<&mut Links>,
    ) -> Outcome<bool> {
        let batches = batches_of(sources, if space.combining { COMBINED_BATCH } else { BATCH });
        let (mut rest, mut clipped) = (&batches[..], false);
        let states: usize = sources.iter().map(|keys| keys.len()).sum();
        space.rounds = 0;
        while !rest.is_empty() {
            space.rounds += 1;
            // Each round reads the whole table, and may index it again, which only a large round repays.
            let repaying = if table.lasting { table.len() / 2 } else { table.len().max(2 * states) };
            let edges = repaying.max(ROUND_WORDS / table.stride());
            let round;
            (round, rest) = rest.split_at(batches_holding(rest, edges / (space.fan_out + 1)));
            table.make_room(self.workers, if table.lasting { round.len() * BATCH } else { 0 });
            let links = links.as_deref_mut();
            clipped |=
                with_width!(table.width, WIDTH => self.round::<WIDTH>(task, round, table, algebra, space, links))?;
        }
        Ok(clipped)
    }

    fn round<const WIDTH: usize>(
        &self,
        task: Task,
        batches: &[Keys],
        table: &mut Table,
        algebra: &impl Algebra,
        space: &mut Workspace,
        links: Option<&mut Links>,
    ) -> Outcome<bool> {
        let (width, stride, shards, lasting, linked) =
            (table.width, table.stride(), table.shards.len(), table.lasting, links.is_some());
        let (combining, loose_bits, indexing) = (
            space.combining,
            table.loose_bits,
            Indexing { lasting, sparseness: 2, cold: lasting && shards > CACHED_SHARDS },
        );
        let used = self.drive(task, batches, &mut space.stretches, |scatter, batch, edges| {
            scatter.buckets.resize_with(shards, Vec::new);
            scatter.edges += edges.sources.len();
            with_best_instructions(
                #[inline(always)]
                || match linked {
                    true => scatter.take::<WIDTH, true>(width, loose_bits, algebra, batch, edges),
                    false if combining => scatter.combine::<WIDTH>(width, loose_bits, algebra, batch, edges),
                    false => scatter.take::<WIDTH, false>(width, loose_bits, algebra, batch, edges),
                },
            );
        })?;
        let stretches = &mut space.stretches[..used];
        let arriving =
            stretches.iter().flat_map(|stretch| &stretch.output.buckets).map(Vec::len).sum::<usize>() / stride;
        space.fan_out = arriving / batches.iter().map(|batch| batch.len()).sum::<usize>().max(1);
        space.scattered += arriving;
        let mut merges: Vec<(&mut Shard, Vec<u32>, bool)> =
            table.shards.iter_mut().map(|shard| (shard, Vec::new(), false)).collect();
        let scattered = &*stretches;
        self.workers.each(arriving, &mut merges, |number, (shard, places, overflowed)| {
            let buckets = scattered.iter().map(|stretch| &stretch.output.buckets[number][..]);
            *overflowed = with_best_instructions(
                #[inline(always)]
                || match linked {
                    true => shard.absorb::<WIDTH>(width, indexing, algebra, buckets, |place| places.push(place)),
                    false => shard.absorb::<WIDTH>(width, indexing, algebra, buckets, |_| {}),
                },
            );
        });
        let mut clipped = merges.iter().any(|merge| merge.2);
        if let Some(links) = links {
            self.link(stretches, &mut merges, stride, links)?;
        }
        for stretch in stretches {
            stretch.output.buckets.iter_mut().for_each(Vec::clear);
            space.edges += std::mem::take(&mut stretch.output.edges);
            clipped |= std::mem::take(&mut stretch.output.clipped);
        }
        self.watch.check().map(|()| clipped)
    }

    /// Numbers the new states, and gives each edge its target's number.
    fn link(
        &self,
        stretches: &mut [Stretch<Scatter>],
        merges: &mut [(&mut Shard, Vec<u32>, bool)],
        stride: usize,
        links: &mut Links,
    ) -> Outcome<()> {
        for (shard, ..) in merges.iter_mut() {
            let new = &shard.records[shard.nodes.len() * stride..];
            let end = u32::try_from(links.nodes as usize + new.len() / stride)
                .ok()
                .filter(|&end| end < NOWHERE)
                .ok_or_else(too_large)?;
            links.new_records.extend(new);
            shard.nodes.extend(links.nodes..end);
            links.nodes = end;
        }
        let edges = stretches.iter().map(|stretch| stretch.output.routes.len()).sum();
        self.workers.each(edges, merges, |_, (shard, places, _)| {
            places.iter_mut().for_each(|place| *place = shard.nodes[*place as usize])
        });
        let mut unread: Vec<&[u32]> = merges.iter().map(|merge| &merge.1[..]).collect();
        let mut shares: Vec<_> = stretches
            .iter_mut()
            .map(|stretch| {
                let own = unread
                    .iter_mut()
                    .zip(&stretch.output.buckets)
                    .map(|(unread, bucket)| unread.split_off(..bucket.len() / stride).unwrap_or_default().iter());
                (own.collect::<Vec<_>>(), &mut stretch.output)
            })
            .collect();
        self.workers.each(edges, &mut shares, |_, (nodes, scatter)| {
            let target =
                |shard: u16| nodes.get_mut(usize::from(shard)).and_then(Iterator::next).copied().unwrap_or(NOWHERE);
            scatter.links.targets.extend(scatter.routes.drain(..).map(target));
        });
        links.take_edges(self.workers, shares.into_iter().map(|(_, scatter)| &mut scatter.links).collect())
    }
}

impl Scatter {
    #[inline(always)]
    fn combine<const WIDTH: usize>(
        &mut self,
        width: usize,
        loose_bits: u64,
        algebra: &impl Algebra,
        batch: Keys,
        edges: &Edges,
    ) {
        let (width, limbs) = (if WIDTH == 0 { width } else { WIDTH }, algebra.limbs());
        for first in (0..edges.sources.len()).step_by(STAGED_EDGES) {
            self.staged.resize((edges.sources.len() - first).min(STAGED_EDGES) * (width + limbs), 0);
            for (record, edge) in self.staged.chunks_exact_mut(width + limbs).zip(first..) {
                let from = &batch.words[edges.sources[edge] as usize * batch.stride + width..][..limbs];
                record[..width].copy_from_slice(&edges.keys[edge * width..][..width]);
                self.clipped |= algebra.carry(from, edges, edge, &mut record[width..]) != Arrival::Whole;
            }
            let indexing = Indexing { lasting: true, sparseness: 8, cold: false };
            self.clipped |=
                self.combined.absorb::<WIDTH>(width, indexing, algebra, std::iter::once(&self.staged[..]), |_| {});
        }
        let shards = self.buckets.len();
        for record in self.combined.records.chunks_exact(width + limbs) {
            self.buckets[shard_of(&record[..width], loose_bits, shards)].extend_from_slice(record);
        }
        self.combined.clear();
    }

    #[inline(always)]
    fn take<const WIDTH: usize, const LINKED: bool>(
        &mut self,
        width: usize,
        loose_bits: u64,
        algebra: &impl Algebra,
        batch: Keys,
        edges: &Edges,
    ) {
        let (width, limbs) = (if WIDTH == 0 { width } else { WIDTH }, algebra.limbs());
        let mut spacious = Vec::new();
        let mut compact = [0; 8];
        let record = if width + limbs <= compact.len() {
            &mut compact[..width + limbs]
        } else {
            spacious.resize(width + limbs, 0);
            &mut spacious[..]
        };
        if LINKED {
            self.links.add_columns(batch.len(), edges);
        }
        let buckets = &mut self.buckets[..];
        for (edge, (&source, key)) in edges.sources.iter().zip(edges.keys.chunks_exact(width)).enumerate() {
            let from = &batch.words[source as usize * batch.stride + width..][..limbs];
            let arrival = algebra.carry(from, edges, edge, &mut record[width..]);
            self.clipped |= arrival != Arrival::Whole;
            let shard = shard_of(key, loose_bits, buckets.len());
            let arrives = arrival != Arrival::Nothing && !(LINKED && edges.chances.get(edge) == Some(&OPENS_ROLL));
            if arrives {
                record[..width].copy_from_slice(key);
                buckets[shard].extend_from_slice(record);
            }
            if LINKED {
                self.routes.push(if arrives { shard as u16 } else { NO_SHARD });
            }
        }
    }
}
