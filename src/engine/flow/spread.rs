//! The hashing loop under most algorithms: expand states, scatter the edges into shards, merge each.
//!
//! A *round* takes as many states as keep the scattered records to a fair size. Each thread expands a
//! stretch of them, and sorts the edges' targets into a bucket for each shard. Then each shard, on one
//! thread, absorbs its buckets in the order of the stretches. So no two threads write one place, and
//! states arrive in the order in which one thread would have found them.
//!
//! Where edges are kept, each needs its target's number, but a scattered record doesn't say which edge
//! it came from. It needn't: a shard notes the node of each record in the order absorbed, which is the
//! order in which each stretch filled that bucket. A stretch notes which shard each edge went to. Going
//! through its edges again, and taking the next node from that shard's list, pairs them up.

use super::Engine;
use super::drive::{Stretch, batches_of};
use super::records::{Arriving, RecordLoops, Scattering};
use super::scatter::{NO_SHARD, Route, Scatter};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Keys, Refusal, Task};
use crate::engine::store::algebra::Weights;
use crate::engine::store::table::{Indexing, Shard, Table};
use crate::engine::store::{Link, Links};

/// Where memory is short, the first round takes one source in this many, to find how many edges they have.
const TRIAL_SHARE: usize = 16;
/// More shards than this don't stay in a core's own cache.
const CACHED_SHARDS: usize = 4;
/// Besides its key: its other columns, and their room to grow.
const WORDS_FOR_AN_EDGE: usize = 3;

/// Buffers that live from step to step.
#[derive(Default)]
pub struct Workspace {
    pub(super) stretches: Vec<Stretch<Scatter>>,
    /// A spread ends early if its table has more words than this.
    pub most_words: Option<usize>,
    /// Edges for each source in the last round.
    fan_out: usize,
    /// The same before any were combined.
    whole_fan_out: usize,
    /// Whether to merge each source shard's edges among themselves before scattering them.
    pub combining: bool,
    /// Edges made, and records scattered, since these were last reset.
    pub edges: u64,
    pub scattered: u64,
    /// How many rounds the last spread took.
    pub rounds: usize,
}

/// Edges that are being kept, with a number for each state that they lead to.
#[derive(Default)]
pub struct Linking {
    pub links: Links,
    /// How many nodes have been numbered.
    pub nodes: u32,
    /// The records of the nodes numbered since this was last emptied.
    pub new_records: Vec<u64>,
}

/// One shard's part in a round.
struct Merge<'a> {
    shard: &'a mut Shard,
    /// When edges are kept: for each record absorbed, its place in the shard, and later its node.
    arrivals: Vec<u32>,
    overflowed: bool,
}

/// A stretch's edges, with each shard's nodes for the records that the stretch sent there.
struct Pairing<'a> {
    scatter: &'a mut Scatter,
    nodes: Vec<std::slice::Iter<'a, u32>>,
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

impl Engine<'_> {
    /// Merges the successors of `sources` into `table`, and into `linking` the edges that lead there.
    /// Returns whether a weight overflowed or was clipped.
    pub(in crate::engine) fn spread(
        &self,
        task: Task,
        sources: &[Keys],
        table: &mut Table,
        loops: &dyn RecordLoops,
        workspace: &mut Workspace,
        mut linking: Option<&mut Linking>,
    ) -> Attempt<bool> {
        let tuning = &self.tuning;
        let batches = batches_of(sources, if workspace.combining { tuning.combined_batch } else { tuning.batch });
        let states: usize = sources.iter().map(|keys| keys.len()).sum();
        let mut rest = &batches[..];
        let mut clipped = false;
        workspace.rounds = 0;
        while !rest.is_empty() && workspace.most_words.is_none_or(|most| table.words() <= most) {
            workspace.rounds += 1;
            // Each round reads the whole table, and may index it again, which only a large round repays.
            let repaying = if table.lasting { table.len() / 2 } else { table.len().max(2 * states) };
            let edges = repaying.max(tuning.round_words / table.stride());
            let mut sources = if Technique::Rounds.is_on() { edges / (workspace.fan_out + 1) } else { states };
            if let Some(most) = workspace.most_words {
                sources = sources.min(most / table.stride() / (workspace.fan_out + 1));
                if workspace.rounds == 1 {
                    sources = sources.min(most / table.stride() / TRIAL_SHARE);
                }
            }
            let round;
            (round, rest) = rest.split_at(batches_holding(rest, sources));
            if table.make_room(self.workers, if table.lasting { round.len() * tuning.batch } else { 0 }, tuning) {
                self.usage.note(Technique::SplitShards);
            }
            clipped |= self.round(task, round, table, loops, workspace, linking.as_deref_mut())?;
        }
        self.usage.add(Technique::Rounds, (workspace.rounds > 1).into());
        self.usage.add(Technique::Shards, (table.shards.len() > 1).into());
        self.usage.add(Technique::Combining, workspace.combining.into());
        Ok(clipped)
    }

    fn round(
        &self,
        task: Task,
        batches: &[Keys],
        table: &mut Table,
        loops: &dyn RecordLoops,
        workspace: &mut Workspace,
        linking: Option<&mut Linking>,
    ) -> Attempt<bool> {
        let stride = table.stride();
        let is_linked = linking.is_some();
        let used = self.scatter(task, batches, Route::into_shards(table), loops, workspace, is_linked)?;
        let stretches = &mut workspace.stretches[..used];
        let arriving = records_in(stretches, stride);
        workspace.fan_out = arriving / batches.iter().map(|batch| batch.len()).sum::<usize>().max(1);
        workspace.scattered += arriving as u64;

        let mut merges = self.merge(stretches, arriving, table, loops, is_linked);
        self.watch.check()?;
        let mut clipped = merges.iter().any(|merge| merge.overflowed);
        if let Some(linking) = linking {
            number_new_states(&mut merges, stride, linking)?;
            self.link(stretches, &mut merges, stride, &mut linking.links)?;
        }
        for Stretch { output: scatter, .. } in stretches {
            scatter.empty_buckets();
            workspace.edges += std::mem::take(&mut scatter.edges) as u64;
            clipped |= std::mem::take(&mut scatter.clipped);
        }
        Ok(clipped)
    }

    /// Fills the stretches' buckets, and tells how many stretches were used.
    fn scatter(
        &self,
        task: Task,
        batches: &[Keys],
        route: Route,
        loops: &dyn RecordLoops,
        workspace: &mut Workspace,
        is_linked: bool,
    ) -> Attempt<usize> {
        let how = match is_linked {
            true => Scattering::Linking,
            false if workspace.combining => Scattering::Combining,
            false => Scattering::Plain,
        };
        // Each stretch keeps room for the edges of a batch, which with combining is a whole shard.
        let sizes = || batches.iter().map(|batch| batch.len());
        let room = || sizes().fold(0, usize::max) * workspace.whole_fan_out * (route.width + WORDS_FOR_AN_EDGE);
        let most = self.depot.map_or(usize::MAX, |depot| depot.most_stretches(room()));
        let used = self.drive_within(
            most,
            task,
            batches,
            &mut workspace.stretches,
            &|scatter: &mut Scatter, batch, edges| {
                scatter.buckets.resize_with(route.buckets, Vec::new);
                scatter.edges += edges.sources.len();
                loops.scatter(scatter, route, how, batch, edges);
            },
        )?;
        if self.depot.is_some() {
            let edges: usize = workspace.stretches.iter().map(|stretch| stretch.output.edges).sum();
            workspace.whole_fan_out = edges.div_ceil(sizes().sum::<usize>().max(1));
        }
        Ok(used)
    }

    /// Fills the stretches' buckets with the successors of `sources`, whose weights have `limbs` words.
    pub(super) fn scatter_by(
        &self,
        task: Task,
        sources: &[Keys],
        route: Route,
        (weights, limbs): (Weights, usize),
        workspace: &mut Workspace,
    ) -> Attempt<()> {
        let size = if workspace.combining { self.tuning.combined_batch } else { self.tuning.batch };
        let batches = &batches_of(sources, size);
        self.scatter(task, batches, route, &*weights.loops(limbs), workspace, false).map(drop)
    }

    /// Empties the stretches' buckets into their shards, and tells whether a weight overflowed.
    pub(super) fn merge_by(
        &self,
        stretches: &mut [Stretch<Scatter>],
        table: &mut Table,
        weights: Weights,
    ) -> Attempt<bool> {
        let arriving = records_in(stretches, table.stride());
        let loops = weights.loops(table.limbs);
        let merges = self.merge(stretches, arriving, table, &*loops, false);
        self.watch.check()?;
        stretches.iter_mut().for_each(|stretch| stretch.output.empty_buckets());
        Ok(merges.iter().any(|merge| merge.overflowed))
    }

    /// Has each shard absorb its buckets. If the run is stopped, some are left out.
    fn merge<'t>(
        &self,
        stretches: &[Stretch<Scatter>],
        arriving: usize,
        table: &'t mut Table,
        loops: &dyn RecordLoops,
        is_linked: bool,
    ) -> Vec<Merge<'t>> {
        let &mut Table { width, lasting, .. } = table;
        let cold = lasting && table.shards.len() > CACHED_SHARDS && self.usage.takes(Technique::WarmShards);
        let indexing = Indexing { lasting, sparseness: 2, cold };
        let mut merges: Vec<Merge> =
            table.shards.iter_mut().map(|shard| Merge { shard, arrivals: Vec::new(), overflowed: false }).collect();
        let watch = self.watch;
        self.workers.each(arriving, &mut merges, |number, Merge { shard, arrivals, overflowed }| {
            if watch.stopped() {
                return;
            }
            let arriving = Arriving { stretches, bucket: number, width };
            *overflowed = loops.absorb(shard, indexing, arriving, is_linked.then_some(arrivals));
        });
        merges
    }

    /// Gives each edge its target's number, and moves the edges to `links`.
    fn link(
        &self,
        stretches: &mut [Stretch<Scatter>],
        merges: &mut [Merge],
        stride: usize,
        links: &mut Links,
    ) -> Attempt<()> {
        let edges = stretches.iter().map(|stretch| stretch.output.routes.len()).sum();
        self.watch.charge(edges * 8 + stretches.iter().map(|stretch| stretch.output.links.bytes()).sum::<usize>())?;
        self.workers.each(edges, merges, |_, merge| {
            for arrival in &mut merge.arrivals {
                *arrival = merge.shard.nodes[*arrival as usize];
            }
        });
        // Each shard's list has the first stretch's nodes, then the second's, and so on.
        let mut undealt: Vec<&[u32]> = merges.iter().map(|merge| &merge.arrivals[..]).collect();
        let mut pairings = Vec::new();
        for Stretch { output: scatter, .. } in stretches {
            let mut nodes = Vec::with_capacity(undealt.len());
            for (undealt, bucket) in undealt.iter_mut().zip(&scatter.buckets) {
                let own;
                (own, *undealt) = undealt.split_at(bucket.len() / stride);
                nodes.push(own.iter());
            }
            pairings.push(Pairing { scatter, nodes });
        }
        self.workers.each(edges, &mut pairings, |_, Pairing { scatter, nodes }| {
            let target = |shard: u16| match shard {
                NO_SHARD => Link::NONE,
                _ => {
                    let node =
                        nodes[usize::from(shard)].next().expect("internal error: an edge's record never arrived");
                    Link::to(*node as usize)
                }
            };
            scatter.links.targets.extend(scatter.routes.drain(..).map(target));
        });
        let parts = pairings.into_iter().map(|pairing| &mut pairing.scatter.links).collect();
        Ok(links.take_edges(self.workers, parts)?)
    }
}

fn records_in(stretches: &[Stretch<Scatter>], stride: usize) -> usize {
    stretches.iter().flat_map(|stretch| &stretch.output.buckets).map(Vec::len).sum::<usize>() / stride
}

fn number_new_states(merges: &mut [Merge], stride: usize, linking: &mut Linking) -> Result<(), Refusal> {
    for Merge { shard, .. } in merges {
        let new = &shard.records[shard.nodes.len() * stride..];
        let end = Link::check_count(linking.nodes as usize + new.len() / stride)?;
        linking.new_records.extend(new);
        shard.nodes.extend(linking.nodes..end);
        linking.nodes = end;
    }
    Ok(())
}
