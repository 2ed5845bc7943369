//! Stores all the layers of a sweep, with the edges between them.

use super::Engine;
use super::spread::{Linking, Workspace};
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Ending, Halt, Keys, Task, Verdict, steps};
use crate::engine::store::algebra::{Presence, Reach};
use crate::engine::store::lanes::{Lanes, has_lane, with_lane_words};
use crate::engine::store::table::Table;
use crate::engine::store::{Graph, Levelled, Links, NodeKeys};

/// Final states whose lanes are put to the goal together.
const JUDGED_STATES: usize = 1024;

impl Engine<'_> {
    /// A whole sweep, and the keys of its last layer.
    pub fn unrolled(&self) -> Attempt<(Levelled, NodeKeys)> {
        let (levelled, keys) = self.unroll(|_, _| false)?;
        self.judge_last_layer(levelled, keys)
    }

    /// The same, unless its edges come to take half the memory, and two layers with the tallies in their keys would
    /// take less.
    pub fn unrolled_if_worth_it(&self) -> Attempt<(Levelled, NodeKeys)> {
        let lanes = self.lanes.as_ref().map_or(1, |lanes| lanes.count);
        let budget = &self.watch.budget;
        let mut stored = 0;
        let mut widest = 0;
        let mut next_look = 0;
        let mut gives_up = false;
        let (levelled, keys) = self.unroll(|_, layer| {
            stored += layer.len();
            widest = layer.len().max(widest);
            if stored >= next_look && stored >= lanes.saturating_mul(widest) {
                next_look = stored + stored / 16 + self.tuning.stretch;
                gives_up = stored > self.tuning.stored_states_at_most || budget.measure() > budget.limit() / 2;
            }
            gives_up
        })?;
        self.usage.add(Technique::DroppedLanes, gives_up.into());
        if gives_up {
            return Err(Halt::Abandoned("its edges fill half the memory, and two layers with the tallies take less"));
        }
        self.judge_last_layer(levelled, keys)
    }

    pub(super) fn judge_last_layer(&self, mut levelled: Levelled, keys: NodeKeys) -> Attempt<(Levelled, NodeKeys)> {
        let verdicts = match &self.lanes {
            Some(lanes) if self.space.ending == Ending::Goal => {
                self.keep_goal_lanes(&keys, &mut levelled.lanes[keys.first * lanes.words..], lanes)?
            }
            _ => self.verdicts(&[keys.all()])?,
        };
        levelled.graph.verdicts[keys.first..].copy_from_slice(&verdicts);
        Ok((levelled, keys))
    }

    /// Drops from each state's set the lanes that don't meet the goal, and gives the states' verdicts.
    fn keep_goal_lanes(&self, keys: &NodeKeys, sets: &mut [u64], lanes: &Lanes) -> Outcome<Vec<Verdict>> {
        let batches = keys.words.chunks(JUDGED_STATES * keys.width);
        for (words, sets) in batches.zip(sets.chunks_mut(JUDGED_STATES * lanes.words)) {
            let mut whole_keys = Vec::new();
            let mut bits = Vec::new();
            for (place, (key, set)) in words.chunks_exact(keys.width).zip(sets.chunks_exact(lanes.words)).enumerate() {
                for lane in (0..lanes.count).filter(|&lane| has_lane(set, lane)) {
                    self.model.join_lane(key, lane, &mut whole_keys);
                    bits.push(place * lanes.words * 64 + lane);
                }
            }
            // Every state has a lane, or it would not have been reached.
            let stride = whole_keys.len() / bits.len();
            for (bit, met) in bits.into_iter().zip(self.probe(Task::Goal, &[Keys { words: &whole_keys, stride }])?) {
                if met == 0 {
                    sets[bit / 64] &= !(1 << (bit % 64));
                }
            }
        }
        Ok(sets.chunks_exact(lanes.words).map(|set| Verdict::of_goal(set.iter().any(|&word| word != 0))).collect())
    }

    /// Whether some edge takes one of its source's lanes past a top, and past none that is capped.
    fn passes_uncapped_top(&self, links: &Links, sets: &[u64]) -> bool {
        let capped = &self.space.capped;
        let Some((lanes, ranking)) = self.lanes.as_ref().zip(self.space.lanes.as_ref()) else { return false };
        if capped.iter().all(|&is_capped| is_capped) {
            return false;
        }
        let capped_part = |shift: u64| {
            ranking.rank(ranking.digits(shift).zip(capped).map(|(digit, &is_capped)| digit * u64::from(is_capped)))
        };
        let capped_parts: Vec<usize> = (0..ranking.count()).map(|shift| capped_part(shift) as usize).collect();
        sets.chunks_exact(lanes.words).enumerate().any(|(node, set)| {
            links.of(node).map(|edge| links.shift(edge)).any(|shift| lanes.clips(set, shift, capped_parts[shift]))
        })
    }

    /// The layers up to one that `is_last`, which is told the step to come. No state is judged.
    pub(super) fn unroll(&self, mut is_last: impl FnMut(Task, Keys) -> bool) -> Attempt<(Levelled, NodeKeys)> {
        let width = self.space.width();
        let stride = width + self.lanes.as_ref().map_or(0, |lanes| lanes.words);
        let mut table = Table::default();
        let mut workspace = Workspace::default();
        let mut linking = Linking { nodes: 1, ..Linking::default() };
        let mut levels = vec![0];
        let mut sets = Vec::new();
        let mut is_clipped = false;
        // A record is a key and then its set of lanes. The start has lane 0.
        let mut layer = self.space.start.clone();
        layer.extend((width..stride).map(|word| u64::from(word == width)));
        self.observer.pass_begins();
        let mut tasks = steps(self.schedule());
        loop {
            let sources = Keys { words: &layer, stride };
            self.observer.layer(sources.len(), sources)?;
            levels.push(linking.nodes as usize);
            let mut keep_sets = || sources.records().for_each(|record| sets.extend(&record[width..]));
            let Some(task) = tasks.next().filter(|&task| !layer.is_empty() && !is_last(task, sources)) else {
                keep_sets();
                break;
            };
            table.reset(width, stride - width, sources.len(), &self.tuning);
            let edges = Some(&mut linking);
            let clipped = match &self.lanes {
                None => self.spread(task, &[sources], &mut table, &Presence, &mut workspace, edges)?,
                Some(lanes) => self.workers.beside(sources.len(), keep_sets, || {
                    with_lane_words!(lanes.words, WORDS => {
                        self.spread(task, &[sources], &mut table, &Reach::<WORDS>(lanes), &mut workspace, edges)
                    })
                })?,
            };
            is_clipped |= clipped;
            std::mem::swap(&mut layer, &mut linking.new_records);
            linking.new_records.clear();
            if stride > width && workspace.rounds > 1 {
                let first = linking.nodes as usize - layer.len() / stride;
                refresh_records(&mut layer, first, &table);
            }
        }
        let Linking { mut links, nodes, .. } = linking;
        let nodes = nodes as usize;
        links.ends.resize(nodes, links.targets.len() as u32);
        if is_clipped && self.passes_uncapped_top(&links, &sets) {
            self.observer.tally_passed();
        }
        let words = layer.chunks_exact(stride).flat_map(|record| &record[..width]).copied().collect();
        let keys = NodeKeys { words, first: nodes - layer.len() / stride, width };
        let graph = Graph { links, verdicts: vec![Verdict::OPEN; nodes], is_game: false };
        Ok((Levelled { graph, levels, is_layered: true, lanes: sets }, keys))
    }
}

/// A state numbered in one round may have gained lanes in a later one. `layer` starts at node `first`.
fn refresh_records(layer: &mut [u64], first: usize, table: &Table) {
    let stride = table.stride();
    for shard in &table.shards {
        for (record, &node) in shard.records.chunks_exact(stride).zip(&shard.nodes) {
            layer[(node as usize - first) * stride..][..stride].copy_from_slice(record);
        }
    }
}
