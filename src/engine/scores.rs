//! Splits each state by the score so far, so that runs end in one state for each total.

use super::graph::{Graph, Links, NOWHERE, too_large};
use super::{Engine, score_overflow};
use crate::base::diagnostic::Outcome;
use hashbrown::HashMap;

impl Engine<'_> {
    /// The useful part of `graph` with a node for each state and score, and each node's score.
    pub fn split_by_score(&self, graph: &Graph) -> Outcome<(Graph, Vec<i64>)> {
        let components = graph.components();
        let useful = graph.useful(&components);
        for component in
            components.iter().filter(|component| useful[component[0] as usize] && graph.is_cyclic(component))
        {
            let members: hashbrown::HashSet<usize> = component.iter().map(|&node| node as usize).collect();
            if members.iter().any(|&node| {
                graph.successors(node).any(|(edge, target)| graph.links.score(edge) != 0 && members.contains(&target))
            }) {
                return Err(self.component_error(
                    "the scores can't be listed, as a run can score in a cycle",
                    graph,
                    component,
                ));
            }
        }
        let (mut nodes, mut links) = (vec![(0usize, 0i64)], Links::default());
        let mut numbers: HashMap<(usize, i64), u32, ahash::RandomState> = nodes.iter().copied().zip([0]).collect();
        while let Some(&(node, score)) = nodes.get(links.ends.len()) {
            self.watch.check()?;
            for edge in graph.links.of(node) {
                // Scores where the goal is out of reach don't matter, and might grow without end.
                let target = match graph.links.targets[edge] as usize {
                    target if target == NOWHERE as usize => None,
                    target if !useful[target] => Some((target, 0)),
                    target => Some((target, score.checked_add(graph.links.score(edge)).ok_or_else(score_overflow)?)),
                };
                links.chances.extend(graph.links.chances.get(edge));
                links.targets.push(target.map_or(NOWHERE, |target| {
                    *numbers.entry(target).or_insert_with(|| {
                        nodes.push(target);
                        (nodes.len() - 1) as u32
                    })
                }));
            }
            links
                .ends
                .push(u32::try_from(links.targets.len()).ok().filter(|&end| end < NOWHERE).ok_or_else(too_large)?);
        }
        links.nodes = nodes.len() as u32;
        let mut split = Graph::of_links(links, nodes.iter().map(|&(node, _)| graph.verdicts[node]).collect());
        split.is_game = graph.is_game;
        Ok((split, nodes.into_iter().map(|(_, score)| score).collect()))
    }
}
