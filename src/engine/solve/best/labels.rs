//! What a search knows of each state: the cheapest run to it so far.

use super::aim::{Aim, UNREACHED};
use crate::contract::{Attempt, Ending, Keys, Path, Task, Verdict};
use crate::engine::flow::{Engine, Frontier};
use crate::engine::store::{Graph, Link};

#[derive(Clone, Copy)]
pub struct Label {
    pub cost: i64,
    /// No run from here to a goal costs less.
    pub estimate: i64,
    /// The node before this one on the run that gave `cost`, and which of its edges that took.
    pub parent: Link,
    pub number: u32,
    /// Its place among the sources of the stored edges, if they are stored.
    pub expansion: Link,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Fresh,
    Expanded,
    Goal,
    /// It lies beyond an improving cycle.
    Dead,
}

impl Label {
    /// No run through it costs less.
    pub fn bound(&self) -> i128 {
        i128::from(self.cost) + i128::from(self.estimate)
    }
}

pub struct Labels<'a> {
    pub engine: &'a Engine<'a>,
    pub aim: Aim,
    pub frontier: Frontier,
    /// One for each node of the frontier.
    pub nodes: Vec<Label>,
}

impl<'a> Labels<'a> {
    pub fn new(engine: &'a Engine, aim: Aim) -> Attempt<Labels<'a>> {
        let mut labels = Labels { engine, aim, frontier: Frontier::new(&engine.space.start), nodes: Vec::new() };
        labels.label_new_states()?;
        Ok(labels)
    }

    pub fn is_game(&self) -> bool {
        self.engine.space.ending == Ending::Judge
    }

    /// Stores the edges of these nodes, in this order.
    pub fn expand(&mut self, sources: impl IntoIterator<Item = usize>) -> Attempt<()> {
        let words = self.frontier.gather(sources);
        self.frontier.expand(self.engine, &words)?;
        self.label_new_states()
    }

    /// Asks the goal and the estimate about the states that have just been numbered.
    fn label_new_states(&mut self) -> Attempt<()> {
        let first = self.nodes.len();
        self.engine.watch.charge((self.frontier.len() - first) * (size_of::<Label>() + 24))?;
        let least = self.least_estimate();
        let label = |verdict: Verdict| Label {
            cost: UNREACHED,
            estimate: if verdict.is_final() { 0 } else { least },
            parent: Link::NONE,
            number: 0,
            expansion: Link::NONE,
            status: if verdict.is_final() { Status::Goal } else { Status::Fresh },
        };
        self.nodes.extend(self.engine.verdicts(&[self.frontier.keys_from(first)])?.into_iter().map(label));
        if self.aim.is_estimated {
            let words = self
                .frontier
                .gather((first..self.nodes.len()).filter(|&node| self.nodes[node].status == Status::Fresh));
            let estimates =
                self.engine.probe(Task::Estimate, &[Keys { words: &words, stride: self.engine.space.width() }])?;
            let open = self.nodes[first..].iter_mut().filter(|label| label.status == Status::Fresh);
            for (label, estimate) in open.zip(estimates) {
                label.estimate = least.max(estimate.saturating_mul(self.aim.sense.sign()));
            }
        }
        Ok(())
    }

    /// What is known of the cost to come without asking the model. In a game, an open position may prove stuck.
    fn least_estimate(&self) -> i64 {
        if !self.aim.is_monotone {
            i64::MIN
        } else if self.engine.space.wants.scores || self.is_game() {
            0
        } else {
            1
        }
    }

    /// The run that gave a node its cost. There is none if an improving cycle has had a part in it.
    pub fn run_to(&self, mut node: usize) -> Option<Path> {
        let mut path = Path::new();
        while let Some(parent) = self.nodes[node].parent.get()
            && path.len() < self.nodes.len()
        {
            path.push(self.nodes[node].number);
            node = parent;
        }
        path.reverse();
        (self.nodes[node].parent == Link::NONE && self.nodes[node].status != Status::Dead).then_some(path)
    }

    /// The stored edges that bring their target its cost. Its goals are those that have `goal_cost`,
    /// and a node may have one `extra` edge.
    pub fn tight_graph(&self, goal_cost: i64, extra: impl Fn(u32) -> Option<u32>) -> Attempt<Graph> {
        let links = &self.frontier.links;
        self.engine.watch.charge(links.targets.len() * 4 + self.nodes.len() * 6)?;
        let mut graph = Graph::default();
        for (label, node) in self.nodes.iter().zip(0..) {
            self.engine.watch.check()?;
            if let Some(expansion) = label.expansion.get()
                && label.status != Status::Dead
            {
                for edge in links.of(expansion) {
                    let target = links.targets[edge];
                    let is_tight =
                        self.aim.after(label.cost, links.score(edge)) == Some(self.nodes[links.target(edge)].cost);
                    graph.links.targets.push(if is_tight { target } else { Link::NONE });
                }
            }
            graph.links.targets.extend(extra(node).map(|target| Link::to(target as usize)));
            graph.links.end_source()?;
            graph.verdicts.push(Verdict::of_goal(label.status == Status::Goal && label.cost == goal_cost));
        }
        Ok(graph)
    }
}
