//! The least score, or number of moves, with which each state of a graph is reached.
//!
//! `best/search.rs` can't stand in for this. It asks whether a state is a goal as soon as it is found, and so would meet
//! errors beyond the farthest distance; it prunes by its best run; and it leaves out a run whose cost overflows.

use crate::contract::{Attempt, Keys, Method, Refusal};
use crate::engine::flow::{Engine, Frontier};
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
            let (frontier, costs) = self.least_costs(farthest, self.may_use(Method::Dijkstra))?;
            for (key, cost) in frontier.keys_from(0).records().zip(costs).filter(|&(_, cost)| cost <= farthest) {
                found.words.extend_from_slice(key);
                found.distances.push(cost);
            }
        } else if let Ok(farthest) = usize::try_from(farthest) {
            self.each_distance(farthest, |layer| {
                let distance = found.distances.last().map_or(0, |last| last + 1);
                found.words.extend_from_slice(layer.words);
                found.distances.extend(std::iter::repeat_n(distance, layer.len()));
            })?;
        }
        Ok(found)
    }

    /// By Dijkstra's algorithm, or where scores may be negative in the rounds of Bellman and Ford's.
    fn least_costs(&self, farthest: i64, is_monotone: bool) -> Attempt<(Frontier, Vec<i64>)> {
        self.observer.pass_begins();
        let mut frontier = Frontier::new(&self.space.start);
        let mut costs = vec![0];
        // By their turns, each node with the cost that it had when it was added.
        let mut open: BTreeMap<i64, Vec<(u32, i64)>> = BTreeMap::from([(0, vec![(0, 0)])]);
        let mut words = Vec::new();
        while let Some((turn, mut nodes)) = open.pop_first().filter(|&(turn, _)| !is_monotone || turn <= farthest) {
            if !is_monotone && turn > frontier.len() as i64 {
                return Err(Refusal::ImprovingCycle(None).into());
            }
            nodes.retain(|&(node, cost)| costs[node as usize] == cost);
            frontier.gather(nodes.iter().map(|&(node, _)| node as usize), &mut words);
            let layer = Keys { words: &words, stride: self.space.width() };
            self.observer.layer(layer.len(), layer)?;
            let mut verdicts = self.verdicts(&[layer])?.into_iter();
            nodes.retain(|_| verdicts.next().is_some_and(|verdict| !verdict.is_final()));
            frontier.gather(nodes.iter().map(|&(node, _)| node as usize), &mut words);
            frontier.links.clear();
            frontier.expand(self, &words)?;
            costs.resize(frontier.len(), UNREACHED);
            for (source, &(_, so_far)) in nodes.iter().enumerate() {
                for edge in frontier.links.of(source) {
                    let target = frontier.links.target(edge);
                    let cost = so_far.checked_add(frontier.links.score(edge)).filter(|&cost| cost != UNREACHED);
                    let cost = cost.ok_or(Refusal::ScoreOverflow)?;
                    if cost < costs[target] {
                        costs[target] = cost;
                        open.entry(if is_monotone { cost } else { turn + 1 }).or_default().push((target as u32, cost));
                    }
                }
            }
        }
        Ok((frontier, costs))
    }
}
