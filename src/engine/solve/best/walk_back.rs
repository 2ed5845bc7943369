//! Finds the first best run of a sweep, and counts them all, though no edge was stored.
//!
//! The states of the last layer that have the best cost are on best runs. Going back a layer at a
//! time, expand it again: a state is on a best run if one of its edges brings such a state just the
//! cost that it has. Each state notes its first such edge, and following those from the start gives the run.

use super::aim::{Aim, Optimum, Wanted};
use crate::base::diagnostic::{Outcome, internal};
use crate::contract::{Attempt, Marking, Path, Refusal, Task, Verdict, steps};
use crate::engine::flow::Engine;
use crate::engine::store::algebra::Cheapest;
use crate::engine::store::table::Table;
use crate::engine::store::{Graph, Link, Links};
use dashu_int::UBig;
use hashbrown::HashMap;

/// The states of one layer that are on best runs.
#[derive(Default)]
struct Tight {
    places: HashMap<Box<[u64]>, usize, ahash::RandomState>,
    costs: Vec<i64>,
    /// The number of best runs from each.
    runs: Vec<UBig>,
}

/// An edge of a best run: which of its source's edges it is, and its target's place in the next `Tight`.
#[derive(Clone, Copy)]
struct Step {
    number: u32,
    target: usize,
}

/// A state with all its edges that are on best runs.
struct Source {
    key: Box<[u64]>,
    cost: i64,
    first: Step,
    runs: UBig,
    /// If the graph is wanted: each edge's place in the next `Tight` if it is tight, and the marks by edge number.
    targets: Vec<Link>,
    marks: Vec<Marking>,
}

impl Tight {
    fn add(&mut self, key: Box<[u64]>, cost: i64, runs: UBig) {
        self.places.insert(key, self.costs.len());
        self.costs.push(cost);
        self.runs.push(runs);
    }
}

pub fn walk_back(engine: &Engine, aim: Aim, cost: i64, mut layers: Vec<Table>, wanted: Wanted) -> Attempt<Optimum> {
    let last = layers.pop().ok_or_else(|| internal("a sweep has no layer"))?;
    let mut tight = Tight::default();
    for record in last.records().filter(|record| record[last.width] as i64 == cost) {
        engine.watch.check()?;
        tight.add(record[..last.width].into(), cost, UBig::ONE);
    }
    let tasks: Vec<Task> = steps(engine.schedule()).collect();
    let mut first_steps: Vec<Vec<Step>> = Vec::new();
    let goals = tight.costs.len();
    let mut levels = Vec::new();
    for (layer, task) in layers.into_iter().zip(tasks).rev() {
        let mut sources = tight_sources(engine, aim, task, &layer, &tight, wanted)?;
        if wanted == Wanted::AllRuns {
            levels.push(level_of(&mut sources)?);
        }
        first_steps.push(sources.iter().map(|source| source.first).collect());
        tight = Tight::default();
        engine.watch.charge(sources.len() * 96)?;
        tight.places.reserve(sources.len());
        for Source { key, cost, runs, .. } in sources {
            tight.add(key, cost, runs);
        }
    }
    if wanted == Wanted::AllRuns {
        return Optimum::of_best_runs(engine, cost, joined(engine, levels, goals)?, wanted);
    }
    let mut path = Path::new();
    let mut place = 0;
    for steps in first_steps.iter().rev() {
        path.push(steps[place].number);
        place = steps[place].target;
    }
    Ok(Optimum {
        extent: Wanted::Ties,
        run: Some(path),
        ties: Some(Ok(tight.runs.swap_remove(0))),
        ..Optimum::of_cost(cost)
    })
}

/// The edges of one layer's sources, whose targets are places in the next.
fn level_of(sources: &mut [Source]) -> Result<Links, Refusal> {
    let mut links = Links::default();
    for source in sources {
        links.marks.extend(source.marks.iter().map(|marking| marking.moved(0, links.targets.len())));
        links.targets.append(&mut source.targets);
        links.end_source()?;
    }
    Ok(links)
}

/// `levels` has the last first, and this many goals follow that.
fn joined(engine: &Engine, mut levels: Vec<Links>, goals: usize) -> Result<Graph, Refusal> {
    let mut nodes = 0;
    for level in levels.iter_mut().rev() {
        nodes += level.ends.len();
        for target in &mut level.targets {
            *target = target.get().map_or(Link::NONE, |place| Link::to(nodes + place));
        }
    }
    let mut graph = Graph::default();
    graph.links.take_edges(engine.workers, levels.iter_mut().rev().collect())?;
    (0..goals).try_for_each(|_| graph.links.end_source())?;
    graph.verdicts = (0..nodes + goals).map(|node| Verdict::of_goal(node >= nodes)).collect();
    Ok(graph)
}

fn tight_sources(
    engine: &Engine,
    aim: Aim,
    task: Task,
    layer: &Table,
    next: &Tight,
    wanted: Wanted,
) -> Outcome<Vec<Source>> {
    let width = layer.width;
    let cheapest = Cheapest(aim.sense.sign());
    let mut stretches = Vec::new();
    engine.drive(task, &engine.batches(&layer.slices()), &mut stretches, |found: &mut Vec<Source>, batch, edges| {
        let mut first_edge = 0;
        for own_edges in edges.sources.chunk_by(|a, b| a == b) {
            let record = batch.record(own_edges[0] as usize);
            let cost = record[width] as i64;
            let mut source: Option<Source> = None;
            for (edge, number) in (first_edge..first_edge + own_edges.len()).zip(0..) {
                let Some(&target) = next.places.get(&edges.keys[edge * width..][..width]) else { continue };
                if cheapest.after(cost, edges, edge) == Some(next.costs[target]) {
                    let first = Step { number, target };
                    let fresh = || Source {
                        key: record[..width].into(),
                        cost,
                        first,
                        runs: UBig::ZERO,
                        targets: Vec::new(),
                        marks: Vec::new(),
                    };
                    let source = source.get_or_insert_with(fresh);
                    source.runs += &next.runs[target];
                    if wanted == Wanted::AllRuns {
                        source.targets.resize(number as usize, Link::NONE);
                        source.targets.push(Link::to(target));
                        let marks = Marking::among(&edges.marks, edge..edge + 1).iter();
                        source.marks.extend(marks.map(|marking| marking.moved(first_edge, 0)));
                    }
                }
            }
            found.extend(source);
            first_edge += own_edges.len();
        }
    })?;
    Ok(stretches.into_iter().flat_map(|stretch| stretch.output).collect())
}
