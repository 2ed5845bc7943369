//! The best run of a finite graph with any costs: Bellman and Ford's algorithm, backwards from the
//! goals, one component at a time.

use super::aim::{Aim, Optimum, UNREACHED, Wanted};
use crate::contract::{Attempt, Refusal};
use crate::engine::flow::Engine;
use crate::engine::store::{Graph, Link};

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
    engine.observer.pass_begins();
    let mut graph = engine.graph()?.graph;
    let remaining = remaining_costs(engine, aim, &graph)?;
    let cost = remaining[0];
    if cost == UNREACHED {
        return Ok(None);
    }
    for source in 0..graph.len() {
        for edge in graph.links.of(source) {
            let onward = remaining[graph.links.target(edge)];
            if onward == UNREACHED || aim.after(onward, graph.links.score(edge)) != Some(remaining[source]) {
                graph.links.targets[edge] = Link::NONE;
            }
        }
    }
    Optimum::of_best_runs(engine, cost, &graph, wanted).map(Some)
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
