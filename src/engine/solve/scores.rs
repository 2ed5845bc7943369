//! Splits each state by the score so far, so that runs end in one state for each total.

use crate::base::watch::Watch;
use crate::contract::{Attempt, Marking, Refusal};
use crate::engine::store::{Graph, Link, Links};
use hashbrown::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scored {
    node: usize,
    score: i64,
}

/// A graph with a node for each state and score, and each node's score.
pub fn split_by_score(graph: &Graph, watch: &Watch) -> Attempt<(Graph, Vec<i64>)> {
    let components = graph.components(watch)?;
    let useful = graph.useful(&components);
    for component in components.iter().filter(|component| useful[component[0] as usize]) {
        if graph.is_cyclic(component) && scores_within(graph, component) {
            return Err(Refusal::EndlessScores(graph.lasso_in(component)).into());
        }
    }
    let start = Scored { node: 0, score: 0 };
    let mut nodes = vec![start];
    let mut numbers: HashMap<Scored, Link, ahash::RandomState> = [(start, Link::to(0))].into_iter().collect();
    let mut links = Links::default();
    while let Some(&source) = nodes.get(links.ends.len()) {
        if numbers.len() == numbers.capacity() {
            watch.charge(2 * numbers.allocation_size())?;
        }
        watch.check()?;
        for edge in graph.links.of(source.node) {
            let marks = Marking::among(&graph.links.marks, edge..edge + 1);
            links.marks.extend(marks.iter().map(|marking| marking.moved(edge, links.targets.len())));
            links.chances.extend(graph.links.chances.get(edge));
            let Some(node) = graph.links.targets[edge].get() else {
                links.targets.push(Link::NONE);
                continue;
            };
            // Scores where the goal is out of reach don't matter, and might grow without end.
            let score = if useful[node] { source.score.checked_add(graph.links.score(edge)) } else { Some(0) };
            let target = Scored { node, score: score.ok_or(Refusal::ScoreOverflow)? };
            links.targets.push(*numbers.entry(target).or_insert_with(|| {
                nodes.push(target);
                Link::to(nodes.len() - 1)
            }));
        }
        links.end_source()?;
    }
    let verdicts = nodes.iter().map(|scored| graph.verdicts[scored.node]).collect();
    let scores = nodes.iter().map(|scored| scored.score).collect();
    Ok((Graph { links, verdicts, is_game: graph.is_game }, scores))
}

fn scores_within(graph: &Graph, component: &[u32]) -> bool {
    let members: HashSet<usize> = component.iter().map(|&node| node as usize).collect();
    let mut edges = members.iter().flat_map(|&node| graph.successors(node));
    edges.any(|(edge, target)| graph.links.score(edge) != 0 && members.contains(&target))
}
