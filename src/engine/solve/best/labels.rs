//! What a search knows of each state: the cheapest run to it so far.

use super::aim::{Aim, UNREACHED};
use crate::contract::{Attempt, Edges, Keys, Marking, Path, Task, Verdict};
use crate::engine::flow::{Engine, Frontier};
use crate::engine::store::{Graph, Link};

/// States of each batch that the observer is shown.
const SAMPLE: usize = 1000;

/// The node before one on the run that gave its cost, and which of its edges that took.
#[derive(Clone, Copy)]
pub struct Parent {
    pub node: Link,
    pub number: u32,
}

impl Parent {
    pub const NONE: Parent = Parent { node: Link::NONE, number: 0 };
}

/// How much a search keeps. Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Keeping {
    Costs,
    Parents,
    Edges,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Fresh,
    Expanded,
    Goal,
    /// It lies beyond an improving cycle.
    Dead,
}

/// Each list has an item for each node of the frontier, or is empty if it isn't kept.
pub struct Labels<'a> {
    pub engine: &'a Engine<'a>,
    pub aim: Aim,
    pub keeping: Keeping,
    pub frontier: Frontier,
    pub costs: Vec<i64>,
    pub statuses: Vec<Status>,
    /// No run from the node to a goal costs less.
    estimates: Vec<i64>,
    pub parents: Vec<Parent>,
    /// The node's place among the sources of the stored edges, if it has been expanded.
    pub expansions: Vec<Link>,
    words: Vec<u64>,
    verdicts: Vec<Verdict>,
    scratch: Edges,
}

impl<'a> Labels<'a> {
    pub fn new(engine: &'a Engine, aim: Aim, keeping: Keeping) -> Attempt<Labels<'a>> {
        let mut labels = Labels {
            engine,
            aim,
            keeping,
            frontier: Frontier::new(&engine.space.start),
            costs: Vec::new(),
            statuses: Vec::new(),
            estimates: Vec::new(),
            parents: Vec::new(),
            expansions: Vec::new(),
            words: Vec::new(),
            verdicts: Vec::new(),
            scratch: Edges::default(),
        };
        labels.label_new_states()?;
        Ok(labels)
    }

    pub fn len(&self) -> usize {
        self.costs.len()
    }

    /// No run through an open node costs less.
    #[inline]
    pub fn bound(&self, node: usize) -> i128 {
        i128::from(self.costs[node]) + i128::from(self.estimate(node))
    }

    #[inline]
    pub fn estimate(&self, node: usize) -> i64 {
        self.estimates.get(node).copied().unwrap_or_else(|| self.least_estimate())
    }

    /// Whether the node is still to be expanded with this bound.
    pub fn is_open_at(&self, node: usize, bound: i128) -> bool {
        !matches!(self.statuses[node], Status::Goal | Status::Dead) && self.bound(node) == bound
    }

    /// Stores the edges of these nodes, in this order.
    pub fn expand(&mut self, sources: impl IntoIterator<Item = usize>) -> Attempt<()> {
        self.frontier.gather(sources, &mut self.words);
        self.frontier.expand(self.engine, &self.words)?;
        self.label_new_states()
    }

    /// Asks the goal and the estimate about the states that have just been numbered.
    fn label_new_states(&mut self) -> Attempt<()> {
        let first = self.len();
        let end = self.frontier.len();
        self.engine.watch.charge_each(end - first, 56)?;
        self.verdicts.clear();
        self.engine.add_verdicts(&[self.frontier.keys_from(first)], &mut self.scratch, &mut self.verdicts)?;
        let status = |verdict: &Verdict| if verdict.is_final() { Status::Goal } else { Status::Fresh };
        self.statuses.extend(self.verdicts.iter().map(status));
        self.costs.resize(end, UNREACHED);
        if self.keeping >= Keeping::Parents {
            self.parents.resize(end, Parent::NONE);
        }
        if self.keeping == Keeping::Edges {
            self.expansions.resize(end, Link::NONE);
        }
        if self.aim.is_estimated {
            let least = self.least_estimate();
            let open = (first..end).filter(|&node| self.statuses[node] == Status::Fresh);
            self.frontier.gather(open.clone(), &mut self.words);
            let keys = Keys { words: &self.words, stride: self.engine.space.width() };
            self.estimates.resize(end, 0);
            for (node, estimate) in open.zip(self.engine.probe(Task::Estimate, &[keys])?) {
                self.estimates[node] = least.max(estimate.saturating_mul(self.aim.sense.sign()));
            }
        }
        Ok(())
    }

    /// Shows the observer those of the nodes that are expanded for the first time.
    pub fn report(&mut self, nodes: &[u32]) -> Attempt<()> {
        let fresh = || nodes.iter().map(|&node| node as usize).filter(|&node| self.statuses[node] == Status::Fresh);
        let count = fresh().count();
        if count > 0 {
            self.frontier.gather(fresh().step_by(count.div_ceil(SAMPLE)), &mut self.words);
            self.engine.observer.layer(count, Keys { words: &self.words, stride: self.engine.space.width() })?;
        }
        Ok(())
    }

    /// What is known of the cost to come without asking the model. In a game, an open position may prove stuck.
    fn least_estimate(&self) -> i64 {
        if !self.aim.is_monotone {
            i64::MIN
        } else if self.engine.space.wants.scores || self.engine.is_game() {
            0
        } else {
            1
        }
    }

    /// The run that gave a node its cost. There is none if an improving cycle has had a part in it.
    pub fn run_to(&self, mut node: usize) -> Option<Path> {
        let mut path = Path::new();
        while let Some(parent) = self.parents[node].node.get()
            && path.len() < self.len()
        {
            path.push(self.parents[node].number);
            node = parent;
        }
        path.reverse();
        (self.parents[node].node == Link::NONE && self.statuses[node] != Status::Dead).then_some(path)
    }

    /// The stored edges that bring their target its cost. Its goals are those that have `goal_cost`,
    /// and a node may have one `extra` edge.
    pub fn tight_graph(&self, goal_cost: i64, extra: impl Fn(u32) -> Option<u32>) -> Attempt<Graph> {
        let links = &self.frontier.links;
        self.engine.watch.charge(links.targets.len() * 4 + self.len() * 6)?;
        let mut graph = Graph::default();
        for node in 0..self.len() {
            self.engine.watch.check()?;
            if let Some(expansion) = self.expansions[node].get()
                && self.statuses[node] != Status::Dead
            {
                let marks = Marking::among(&links.marks, links.of(expansion)).iter();
                let first = graph.links.targets.len();
                graph.links.marks.extend(marks.map(|marking| marking.moved(links.of(expansion).start, first)));
                for edge in links.of(expansion) {
                    let target = links.targets[edge];
                    let is_tight =
                        self.aim.after(self.costs[node], links.score(edge)) == Some(self.costs[links.target(edge)]);
                    graph.links.targets.push(if is_tight { target } else { Link::NONE });
                }
            }
            graph.links.targets.extend(extra(node as u32).map(|target| Link::to(target as usize)));
            graph.links.end_source()?;
            graph.verdicts.push(Verdict::of_goal(self.statuses[node] == Status::Goal && self.costs[node] == goal_cost));
        }
        Ok(graph)
    }
}
