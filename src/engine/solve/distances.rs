//! The least score, or number of moves, with which each state of a graph is reached.
//!
//! `best/search.rs` can't stand in for this. It asks whether a state is a goal as soon as it is found, and so would meet
//! errors beyond the farthest distance; it prunes by its best run; and it leaves out a run whose cost overflows.

use crate::base::sizes::saturating_usize;
use crate::contract::{Attempt, Keys, Method, Refusal};
use crate::engine::flow::{Engine, Explored, Frontier};
use crate::engine::store::NodeKeys;
use std::collections::BTreeMap;

const UNREACHED: i64 = i64::MAX;

/// In no order.
#[derive(Default)]
pub struct Distances {
    pub words: Vec<u64>,
    pub distances: Vec<i64>,
}

impl Engine<'_> {
    /// Of the states that are no further than `farthest`. If no score is negative, no others are expanded.
    pub fn distances(&self, farthest: i64) -> Attempt<Distances> {
        let mut found = Distances::default();
        if self.space.wants.scores {
            let (keys, costs) =
                if self.may_use(Method::Dijkstra) { self.by_dijkstra(farthest) } else { self.by_bellman_ford() }?;
            for (key, cost) in keys.all().records().zip(costs).filter(|&(_, cost)| cost <= farthest) {
                found.words.extend_from_slice(key);
                found.distances.push(cost);
            }
        } else if let Ok(farthest) = u64::try_from(farthest).map(saturating_usize) {
            self.each_distance(farthest, |layer| {
                let distance = found.distances.last().map_or(0, |last| last + 1);
                found.words.extend_from_slice(layer.words);
                found.distances.extend(std::iter::repeat_n(distance, layer.len()));
            })?;
        }
        Ok(found)
    }

    /// On the stored graph, a strongly connected component at a time, so that only a cycle needs rounds.
    fn by_bellman_ford(&self) -> Attempt<(NodeKeys, Vec<i64>)> {
        let Explored { graph, keys } = self.graph()?;
        let mut costs = vec![UNREACHED; graph.len()];
        costs[0] = 0;
        // Whether its cost has fallen since its edges were last followed.
        let mut is_stale: Vec<bool> = costs.iter().map(|&cost| cost == 0).collect();
        for component in graph.components(self.watch)?.iter().rev() {
            for round in 0.. {
                self.watch.check()?;
                if !component.iter().any(|&node| is_stale[node as usize]) {
                    break;
                } else if round > component.len() {
                    return Err(Refusal::ImprovingCycle(None).into());
                }
                for node in component.iter().rev().map(|&node| node as usize) {
                    if !std::mem::take(&mut is_stale[node]) {
                        continue;
                    }
                    for (edge, target) in graph.successors(node) {
                        let cost = after(costs[node], graph.links.score(edge))?;
                        is_stale[target] |= cost < costs[target];
                        costs[target] = costs[target].min(cost);
                    }
                }
            }
        }
        Ok((keys, costs))
    }

    fn by_dijkstra(&self, farthest: i64) -> Attempt<(NodeKeys, Vec<i64>)> {
        self.observer.pass_begins();
        let mut frontier = Frontier::new(&self.space.start);
        let mut costs = vec![0];
        let mut open: BTreeMap<i64, Vec<u32>> = BTreeMap::from([(0, vec![0])]);
        let mut words = Vec::new();
        while let Some((so_far, mut nodes)) = open.pop_first().filter(|&(cost, _)| cost <= farthest) {
            nodes.retain(|&node| costs[node as usize] == so_far);
            frontier.gather(nodes.iter().map(|&node| node as usize), &mut words);
            let layer = Keys { words: &words, stride: self.space.width() };
            self.observer.layer(layer.len(), layer)?;
            let mut verdicts = self.verdicts(&[layer])?.into_iter();
            nodes.retain(|_| verdicts.next().is_some_and(|verdict| !verdict.is_final()));
            frontier.gather(nodes.iter().map(|&node| node as usize), &mut words);
            frontier.links.clear();
            frontier.expand(self, &words)?;
            costs.resize(frontier.len(), UNREACHED);
            for edge in 0..frontier.links.targets.len() {
                let target = frontier.links.target(edge);
                let cost = after(so_far, frontier.links.score(edge))?;
                if cost < costs[target] {
                    costs[target] = cost;
                    open.entry(cost).or_default().push(target as u32);
                }
            }
        }
        Ok((frontier.keys, costs))
    }
}

fn after(cost: i64, score: i64) -> Result<i64, Refusal> {
    cost.checked_add(score).filter(|&cost| cost != UNREACHED).ok_or(Refusal::ScoreOverflow)
}
