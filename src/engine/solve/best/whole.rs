//! The best run of a finite graph with any costs, backwards from the goals.
//!
//! A large graph without cycles needs no edges. Otherwise they are stored, and solved by Dijkstra's algorithm if
//! no cost proves to be negative, and else by Bellman and Ford's, one component at a time.

use super::acyclic;
use super::aim::{Aim, Optimum, UNREACHED, Wanted};
use crate::contract::{Attempt, Refusal};
use crate::engine::flow::{Cycles, Engine, Explored};
use crate::engine::store::{Graph, Link, Reversed};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

struct Backwards<'a> {
    graph: &'a Graph,
    aim: Aim,
    /// The least cost from each node to a goal, so far.
    remaining: Vec<i64>,
    /// Within the current component, the edge that gave it.
    choices: Vec<Link>,
    /// The last walk along the choices that came to each node.
    stamps: Vec<u64>,
    walks: u64,
}

pub fn optimum(engine: &Engine, aim: Aim, wanted: Wanted) -> Attempt<Option<Optimum>> {
    let stored = |explored: Explored| of_stored(engine, aim, wanted, explored.graph);
    engine.backwards(Cycles::NeedEdges, stored, |survey| acyclic::optimum(engine, &survey, aim, wanted))
}

fn of_stored(engine: &Engine, aim: Aim, wanted: Wanted, mut graph: Graph) -> Attempt<Option<Optimum>> {
    let remaining = costs_to_goal(engine, aim, &graph)?;
    let cost = remaining[0];
    if cost == UNREACHED {
        return Ok(None);
    }
    if wanted == Wanted::Cost {
        return Ok(Some(Optimum::of_cost(cost)));
    }
    for source in 0..graph.len() {
        for edge in graph.links.of(source) {
            if !aim.is_tight(remaining[source], graph.links.score(edge), remaining[graph.links.target(edge)]) {
                graph.links.targets[edge] = Link::NONE;
            }
        }
    }
    Optimum::of_best_runs(engine, cost, graph, wanted).map(Some)
}

pub fn costs_to_goal(engine: &Engine, aim: Aim, graph: &Graph) -> Attempt<Vec<i64>> {
    let has_negative_cost = graph.links.scores.iter().any(|&score| score.signum() * aim.sense.sign() < 0);
    if has_negative_cost || engine.space.schedule.is_some() {
        remaining_costs(engine, aim, graph)
    } else {
        nearest_first(engine, aim, graph)
    }
}

fn nearest_first(engine: &Engine, aim: Aim, graph: &Graph) -> Attempt<Vec<i64>> {
    let links = &graph.links;
    engine.watch.charge(links.targets.len() * 8 + graph.len() * 16)?;
    let arrivals = Reversed::new(graph.len(), || (0..graph.len()).flat_map(|source| graph.successors(source)));
    let sources = links.sources();
    let mut remaining = vec![UNREACHED; graph.len()];
    let mut open = BinaryHeap::new();
    for goal in (0..graph.len()).filter(|&node| graph.is_goal(node)) {
        remaining[goal] = 0;
        open.push(Reverse((0, goal)));
    }
    while let Some(Reverse((onward, node))) = open.pop() {
        engine.watch.check()?;
        if onward > remaining[node] {
            continue;
        }
        for edge in arrivals.of(node) {
            let source = sources[edge] as usize;
            let cost = aim.after(onward, links.score(edge)).ok_or(Refusal::ScoreOverflow)?;
            if cost < remaining[source] {
                remaining[source] = cost;
                open.push(Reverse((cost, source)));
            }
        }
    }
    Ok(remaining)
}

fn remaining_costs(engine: &Engine, aim: Aim, graph: &Graph) -> Attempt<Vec<i64>> {
    let components = graph.components(engine.watch)?;
    engine.watch.charge(graph.len() * 20)?;
    let mut pass = Backwards {
        graph,
        aim,
        remaining: (0..graph.len()).map(|node| if graph.is_goal(node) { 0 } else { UNREACHED }).collect(),
        choices: vec![Link::NONE; graph.len()],
        stamps: vec![0; graph.len()],
        walks: 0,
    };
    for component in components.iter() {
        engine.watch.check()?;
        while pass.improve(component)? && graph.is_cyclic(component) {
            engine.watch.check()?;
            if let Some(node) = pass.node_on_cycle(component) {
                return Err(Refusal::ImprovingCycle(Some(graph.lasso(node, |node| pass.choices[node].get()))).into());
            }
        }
        for &node in component {
            pass.choices[node as usize] = Link::NONE;
        }
    }
    Ok(pass.remaining)
}

impl Backwards<'_> {
    /// Tries every edge once, and tells whether any cost fell.
    fn improve(&mut self, component: &[u32]) -> Result<bool, Refusal> {
        let mut has_changed = false;
        for node in component.iter().map(|&node| node as usize) {
            for (edge, target) in self.graph.successors(node) {
                if self.remaining[target] == UNREACHED {
                    continue;
                }
                let cost = self.aim.after(self.remaining[target], self.graph.links.score(edge));
                let cost = cost.ok_or(Refusal::ScoreOverflow)?;
                if cost < self.remaining[node] {
                    self.remaining[node] = cost;
                    self.choices[node] = Link::to(edge);
                    has_changed = true;
                }
            }
        }
        Ok(has_changed)
    }

    /// Any cycle among the best choices so far is an improving one.
    fn node_on_cycle(&mut self, component: &[u32]) -> Option<usize> {
        let earlier_walks = self.walks;
        for &start in component {
            let mut node = start as usize;
            self.walks += 1;
            while self.stamps[node] <= earlier_walks
                && let Some(edge) = self.choices[node].get()
            {
                self.stamps[node] = self.walks;
                node = self.graph.links.target(edge);
            }
            if self.stamps[node] == self.walks {
                return Some(node);
            }
        }
        None
    }
}
