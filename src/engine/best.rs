//! The best run of a sweep.

use super::algebra::Cheapest;
use super::dominance::Fronts;
use super::spread::batches;
use super::table::Table;
use super::{Engine, Path, score_overflow};
use crate::base::diagnostic::Outcome;
use crate::contract::{Task, steps};
use dashu_int::UBig;
use hashbrown::HashMap;

/// States kept in each layer by the quick pass that finds a first run to prune against.
const BEAM: usize = 1024;

/// The engine always seeks the least cost: the score times `sign`.
#[derive(Clone, Copy)]
pub struct Aim {
    pub sign: i64,
    /// Whether the model's estimate bounds the cost to come from below.
    pub estimated: bool,
    /// Whether it is certain that no edge has a negative cost.
    pub monotone: bool,
}

pub struct Optimum {
    pub cost: i64,
    /// The first best run and the number of them, if they were asked for.
    pub witness: Option<(Path, Outcome<UBig>)>,
}

/// A state on a best run.
struct Tight {
    cost: i64,
    ties: UBig,
}

impl Engine<'_> {
    pub fn optimum(&self, aim: Aim, witness: bool) -> Outcome<Option<Optimum>> {
        if self.machine.plan().is_none() {
            return if aim.estimated || aim.monotone { self.best_first(aim) } else { self.best_of_whole_graph(aim) };
        }
        let ceiling = if aim.estimated { self.cheapest_layers(aim, Pruning::Beam, None)? } else { None };
        let pruning = ceiling.map_or(Pruning::None, Pruning::Above);
        let mut layers = Vec::new();
        // Pruning loses the first run only if the estimate is wrong, which that run then shows.
        let cost = match self.cheapest_layers(aim, pruning, witness.then_some(&mut layers))? {
            None if ceiling.is_some() => self.cheapest_layers(aim, Pruning::Beam, Some(&mut layers))?,
            cost => cost,
        };
        let Some(cost) = cost else { return Ok(None) };
        let witness = if witness { Some(self.walk_back(aim, cost, layers)?) } else { None };
        Ok(Some(Optimum { cost, witness }))
    }

    /// The least cost. `kept` gets every layer, the last with only the states that meet the goal.
    fn cheapest_layers(&self, aim: Aim, pruning: Pruning, mut kept: Option<&mut Vec<Table>>) -> Outcome<Option<i64>> {
        let (mut sweep, fronts) = (self.begin(&[0]), Fronts::new(self.machine.preferences()));
        kept.iter_mut().for_each(|kept| kept.clear());
        let mut tasks = steps(self.plan()).peekable();
        while let Some(task) = tasks.next().filter(|_| sweep.layer.len() > 0) {
            if !sweep.try_step(self, task, &Cheapest(aim.sign))? {
                return Err(score_overflow());
            }
            if let Some(kept) = &mut kept {
                sweep.spare.shards.iter_mut().for_each(|shard| shard.records.shrink_to_fit());
                kept.push(std::mem::take(&mut sweep.spare));
            }
            if tasks.peek().is_some() {
                fronts.iter().try_for_each(|fronts| fronts.thin(&mut sweep.layer))?;
                self.prune(aim, pruning, &mut sweep.layer)?;
            }
            sweep.note(self);
        }
        sweep.layer.retain(&self.accepted(&sweep.layer)?);
        let cost = sweep.layer.records().map(|record| record[sweep.layer.width] as i64).min();
        kept.into_iter().for_each(|kept| kept.push(std::mem::take(&mut sweep.layer)));
        Ok(cost)
    }

    fn prune(&self, aim: Aim, pruning: Pruning, layer: &mut Table) -> Outcome<()> {
        if matches!(pruning, Pruning::None) {
            return Ok(());
        }
        let bound = |(record, estimate): (&[u64], i64)| {
            i128::from(record[layer.width] as i64) + i128::from(estimate) * i128::from(aim.sign)
        };
        let bounds: Vec<(i128, usize)> =
            layer.records().zip(self.probe(Task::Estimate, &layer.slices())?).map(bound).zip(0..).collect();
        let ceiling = match pruning {
            Pruning::Above(cost) => (cost.into(), usize::MAX),
            _ if bounds.len() > BEAM => *bounds.clone().select_nth_unstable(BEAM - 1).1,
            _ => return Ok(()),
        };
        layer.retain(&bounds.into_iter().map(|bound| bound <= ceiling).collect::<Vec<_>>());
        Ok(())
    }

    /// Expands each layer again, last first, to find the edges of best runs. No edge was stored.
    fn walk_back(&self, aim: Aim, cost: i64, mut layers: Vec<Table>) -> Outcome<(Path, Outcome<UBig>)> {
        let width = self.machine.width();
        let tasks: Vec<Task> = steps(self.plan()).collect();
        let last = layers.pop().unwrap_or_default();
        let mut places: HashMap<Vec<u64>, usize, ahash::RandomState> = last
            .records()
            .filter(|record| record[width] as i64 == cost)
            .map(|record| record[..width].to_vec())
            .zip(0..)
            .collect();
        let mut states: Vec<Tight> = places.iter().map(|_| Tight { cost, ties: UBig::ONE }).collect();
        // For each layer and each of its tight states, the first tight edge and where it leads.
        let mut firsts: Vec<Vec<(u32, usize)>> = Vec::new();
        for (layer, &task) in layers.into_iter().zip(&tasks).rev() {
            let mut stretches = Vec::new();
            self.drive(
                task,
                &batches(&layer.slices()),
                &mut stretches,
                |found: &mut Vec<(Vec<u64>, u32, usize)>, batch, edges| {
                    for (edge, key) in edges.keys.chunks_exact(width).enumerate() {
                        let Some(&place) = places.get(key) else { continue };
                        let source = edges.sources[edge];
                        let record = &batch.words[source as usize * batch.stride..][..batch.stride];
                        if record[width] as i64 + edges.scores.get(edge).map_or(1, |score| score * aim.sign)
                            == states[place].cost
                        {
                            found.push((
                                record.to_vec(),
                                (edge - edges.sources.partition_point(|&other| other < source)) as u32,
                                place,
                            ));
                        }
                    }
                },
            )?;
            let found: Vec<_> = stretches.into_iter().flat_map(|stretch| stretch.output).collect();
            let by_source = || found.chunk_by(|a, b| a.0 == b.0);
            places = by_source().map(|edges| edges[0].0[..width].to_vec()).zip(0..).collect();
            firsts.push(by_source().map(|edges| (edges[0].1, edges[0].2)).collect());
            states = by_source()
                .map(|edges| Tight {
                    cost: edges[0].0[width] as i64,
                    ties: edges.iter().map(|edge| &states[edge.2].ties).sum(),
                })
                .collect();
        }
        let mut place = 0;
        let follow = |layer: &Vec<(u32, usize)>| {
            let edge;
            (edge, place) = layer[place];
            edge
        };
        Ok((firsts.iter().rev().map(follow).collect(), Ok(states.swap_remove(0).ties)))
    }
}

#[derive(Clone, Copy)]
enum Pruning {
    None,
    Beam,
    /// Drops states whose bound is above this cost.
    Above(i64),
}
