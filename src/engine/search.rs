//! The best run of a graph, which may be infinite if its costs or its estimate allow stopping.

use super::algebra::Presence;
use super::dominance::Fronts;
use super::graph::{Graph, Links, NOWHERE};
use super::spread::Workspace;
use super::{Aim, Engine, Optimum, Path, score_overflow};
use crate::base::diagnostic::Outcome;
use crate::contract::{Keys, Task, Verdict};
use std::collections::BTreeMap;

const IMPROVING: &str = "there is no best run: going round a cycle improves the score each time";
const UNREACHED: i64 = i64::MAX;

#[derive(Clone, Copy)]
struct Node {
    cost: i64,
    estimate: i64,
    /// Its place among the expanded nodes, whose edges are stored in that order.
    expansion: u32,
    /// The number of edges on the path that gave `cost`.
    hops: u32,
    is_goal: bool,
}

fn add_cost(cost: i64, score: i64, sign: i64) -> Outcome<i64> {
    score
        .checked_mul(sign)
        .and_then(|step| step.checked_add(cost))
        .filter(|&sum| sum != UNREACHED)
        .ok_or_else(score_overflow)
}

impl Engine<'_> {
    /// Dijkstra's algorithm, or A* with an estimate, on all the states of one bound at a time.
    pub(super) fn best_first(&self, aim: Aim) -> Outcome<Option<Optimum>> {
        let ((mut seen, mut links), mut space, width) =
            (self.numbered_start(), Workspace::default(), self.machine.width());
        let (mut nodes, mut keys, mut fronts) = (Vec::new(), Vec::new(), Fronts::new(self.machine.preferences()));
        self.assess(aim, &mut links, &mut nodes, &mut keys)?;
        nodes[0].cost = 0;
        let mut open = BTreeMap::from([(i128::from(nodes[0].estimate), vec![(0u32, 0i64)])]);
        let mut best: Option<i64> = None;
        while let Some(least) = open.first_entry().filter(|least| best.is_none_or(|best| *least.key() <= best.into())) {
            let (bound, mut batch) = least.remove_entry();
            batch.retain(|&(node, cost)| nodes[node as usize].cost == cost);
            best =
                batch.iter().filter(|(node, _)| nodes[*node as usize].is_goal).map(|&(_, cost)| cost).chain(best).min();
            // When every move costs one, what is still to expand can only lead to worse runs.
            let finished =
                best.is_some_and(|best| bound == best.into()) && !self.machine.wants().scores && !aim.estimated;
            let (mut expanding, mut fresh) = (Vec::new(), Vec::new());
            for (node, cost) in batch.into_iter().filter(|_| !finished) {
                let (state, key) = (&mut nodes[node as usize], &keys[node as usize * width..][..width]);
                if state.is_goal
                    || fronts.as_mut().map_or(Ok(false), |fronts| fronts.admit(key, cost).map(|admitted| !admitted))?
                {
                    continue;
                }
                if state.expansion == NOWHERE {
                    state.expansion = (links.ends.len() + fresh.len() / width) as u32;
                    fresh.extend(key);
                }
                expanding.push(*state);
            }
            if !fresh.is_empty() {
                self.machine.note_layer(fresh.len() / width, Keys { words: &fresh, stride: width });
                self.spread(
                    Task::Moves,
                    &[Keys { words: &fresh, stride: width }],
                    &mut seen,
                    &Presence,
                    &mut space,
                    Some(&mut links),
                )?;
                self.assess(aim, &mut links, &mut nodes, &mut keys)?;
            }
            self.watch.check()?;
            for source in expanding {
                for edge in links.of(source.expansion as usize) {
                    let (target, cost) = (links.targets[edge], add_cost(source.cost, links.score(edge), aim.sign)?);
                    if cost < nodes[target as usize].cost {
                        // A path with more edges than there are states has been round a cycle.
                        if source.hops as usize >= nodes.len() {
                            return self.best_of(aim, explored(&links, &nodes, true));
                        }
                        let state = &mut nodes[target as usize];
                        (state.cost, state.hops) = (cost, source.hops + 1);
                        open.entry(i128::from(cost) + i128::from(state.estimate)).or_default().push((target, cost));
                    }
                }
            }
        }
        let Some(cost) = best else { return Ok(None) };
        let mut graph = explored(&links, &nodes, false);
        // A wrong estimate can leave improvements that were never passed on to the goal.
        if aim.estimated
            && open
                .values()
                .flatten()
                .any(|&(node, cost)| nodes[node as usize].expansion != NOWHERE && nodes[node as usize].cost == cost)
        {
            return self.best_of(aim, graph);
        }
        for (node, state) in nodes.iter().enumerate() {
            if state.cost != cost {
                graph.verdicts[node] = Verdict::OPEN;
            }
        }
        self.witness(graph, cost, |source, score, target| {
            add_cost(nodes[source].cost, score, aim.sign).is_ok_and(|cost| cost == nodes[target].cost)
        })
    }

    /// Asks the goal and the estimate about the states that have just been numbered.
    fn assess(&self, aim: Aim, links: &mut Links, nodes: &mut Vec<Node>, keys: &mut Vec<u64>) -> Outcome<()> {
        let new = Keys { words: &links.new_records, stride: self.machine.width() };
        let verdicts = self.verdicts(new)?;
        let open = super::sweep::unfinished(new.words, new.stride, &verdicts);
        let mut estimates =
            if aim.estimated { self.probe(Task::Estimate, &[Keys { words: &open, ..new }])? } else { Vec::new() }
                .into_iter();
        for verdict in verdicts {
            let estimate = if verdict.is_final() { 0 } else { add_cost(0, estimates.next().unwrap_or(0), aim.sign)? };
            nodes.push(Node { cost: UNREACHED, estimate, expansion: NOWHERE, hops: 0, is_goal: verdict.is_final() });
        }
        keys.append(&mut links.new_records);
        Ok(())
    }

    pub(super) fn best_of_whole_graph(&self, aim: Aim) -> Outcome<Option<Optimum>> {
        self.best_of(aim, self.graph()?)
    }

    /// Bellman and Ford's algorithm, backwards, one component at a time.
    fn best_of(&self, aim: Aim, graph: Graph) -> Outcome<Option<Optimum>> {
        let mut remaining: Vec<i64> =
            (0..graph.len()).map(|node| if graph.is_goal(node) { 0 } else { UNREACHED }).collect();
        let (mut choices, mut stamps, mut stamp) = (vec![NOWHERE; graph.len()], vec![0u64; graph.len()], 0);
        for component in graph.components().iter() {
            let mut changed = true;
            while changed {
                self.watch.check()?;
                changed = false;
                for &node in component {
                    for (edge, target) in graph.successors(node as usize) {
                        if remaining[target] != UNREACHED
                            && let cost = add_cost(remaining[target], graph.links.score(edge), aim.sign)?
                            && cost < remaining[node as usize]
                        {
                            (remaining[node as usize], choices[node as usize], changed) =
                                (cost, edge as u32, graph.is_cyclic(component));
                        }
                    }
                }
                // Any cycle among the best choices so far is an improving one.
                let choice = |node: usize| Some(choices[node] as usize).filter(|_| choices[node] != NOWHERE);
                let round = stamp;
                for &start in component.iter().filter(|_| changed) {
                    let mut node = start as usize;
                    stamp += 1;
                    while stamps[node] <= round
                        && let Some(edge) = choice(node)
                    {
                        stamps[node] = stamp;
                        node = graph.links.targets[edge] as usize;
                    }
                    if stamps[node] == stamp {
                        return Err(self.cycle_error(IMPROVING, &graph, node, choice));
                    }
                }
            }
            component.iter().for_each(|&node| choices[node as usize] = NOWHERE);
        }
        if remaining[0] == UNREACHED {
            return Ok(None);
        }
        let tight = |source: usize, score: i64, target: usize| {
            remaining[target] != UNREACHED
                && add_cost(remaining[target], score, aim.sign).is_ok_and(|cost| cost == remaining[source])
        };
        self.witness(graph, remaining[0], tight)
    }

    /// Keeps the edges that are `tight`. Every run left is a best one.
    fn witness(
        &self,
        mut graph: Graph,
        cost: i64,
        tight: impl Fn(usize, i64, usize) -> bool,
    ) -> Outcome<Option<Optimum>> {
        for source in 0..graph.len() {
            for edge in graph.links.of(source) {
                if !tight(source, graph.links.score(edge), graph.links.targets[edge] as usize) {
                    graph.links.targets[edge] = NOWHERE;
                }
            }
        }
        let endless = "there are infinitely many best runs: a cycle leaves the score as it is";
        let ties =
            self.in_levels(&graph, endless).and_then(|(sorted, _)| self.ways(sorted, false)).map(|ways| ways.total());
        Ok(Some(Optimum { cost, witness: Some((first_run(&graph), ties)) }))
    }
}

/// What a search has seen, as a graph. With `anywhere`, a run may also stop where the search did.
fn explored(links: &Links, nodes: &[Node], anywhere: bool) -> Graph {
    let mut sorted = Links { nodes: links.nodes, ..Links::default() };
    for node in nodes {
        let edges = if node.expansion == NOWHERE { 0..0 } else { links.of(node.expansion as usize) };
        sorted.targets.extend(&links.targets[edges.clone()]);
        sorted.scores.extend(links.scores.get(edges).unwrap_or_default());
        sorted.ends.push(sorted.targets.len() as u32);
    }
    Graph::of_links(
        sorted,
        nodes.iter().map(|node| if node.is_goal || anywhere { Verdict::GOAL } else { Verdict::OPEN }).collect(),
    )
}

/// The first run in choice order that visits no state twice.
fn first_run(graph: &Graph) -> Path {
    let (mut visited, mut trail) = (vec![false; graph.len()], vec![(0, graph.links.of(0))]);
    visited[0] = true;
    while let Some((node, edges)) = trail.last_mut()
        && !graph.is_goal(*node)
    {
        match edges.map(|edge| graph.links.targets[edge] as usize).find(|&target| visited.get(target) == Some(&false)) {
            Some(target) => {
                visited[target] = true;
                trail.push((target, graph.links.of(target)));
            }
            None => _ = trail.pop(),
        }
    }
    trail.pop();
    trail.into_iter().map(|(node, edges)| (edges.start - 1 - graph.links.of(node).start) as u32).collect()
}
