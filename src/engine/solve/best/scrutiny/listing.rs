//! Some of a model's states with their edges, in a graph that can be made to grow from any node.

use super::super::aim::Aim;
use crate::contract::{Attempt, Edges, Keys, Schedule, Task};
use crate::engine::flow::{Engine, print_of};
use hashbrown::HashTable;
use std::ops::Range;

const BATCH: usize = 64;
/// What a mistake in the rules costs, in edges.
const MISTAKE: usize = 64;

pub struct Node {
    /// The steps that a sweep has taken. In a graph it is 0.
    pub time: u32,
    /// Of some run to it.
    pub cost: i64,
    pub is_goal: bool,
    pub growth: Growth,
    /// The latest spreading that has come to it.
    stamp: u32,
}

#[derive(PartialEq)]
pub enum Growth {
    Open,
    /// Its edges are these. Where runs end it has none.
    Closed(Range<u32>),
    /// Expanding it meets a mistake, which is for the search to report if it gets there.
    Failed,
}

/// How much of what follows a node is listed.
#[derive(Clone, Copy)]
pub struct Cut {
    /// The most states that are expanded at each distance: those of the least cost.
    pub width: usize,
    pub levels: usize,
    /// Whether the estimate is added to that cost.
    pub is_guided: bool,
}

impl Cut {
    pub const NONE: Cut = Cut { width: usize::MAX, levels: usize::MAX, is_guided: false };
}

pub struct Listing<'a> {
    pub engine: &'a Engine<'a>,
    pub aim: Aim,
    /// The start is the first.
    pub nodes: Vec<Node>,
    /// Each edge's target and score.
    pub edges: Vec<(u32, i64)>,
    /// The work so far, in edges.
    pub spent: usize,
    keys: Vec<u64>,
    numbers: HashTable<u32>,
    /// A sweep's first steps, and how many it has in all.
    tasks: Vec<Task>,
    length: Option<u128>,
    expanded: usize,
    stamps: u32,
    scratch: Edges,
}

impl<'a> Listing<'a> {
    /// No run is followed for more than `most_steps` of a sweep.
    pub fn new(engine: &'a Engine, aim: Aim, most_steps: usize) -> Attempt<Listing<'a>> {
        let length = engine.space.schedule.map(Schedule::length);
        let mut listing = Listing {
            engine,
            aim,
            nodes: Vec::new(),
            edges: Vec::new(),
            spent: 0,
            keys: Vec::new(),
            numbers: HashTable::new(),
            tasks: engine.tasks().take(if length.is_some() { most_steps + 1 } else { 1 }).collect(),
            length,
            expanded: 0,
            stamps: 0,
            scratch: Edges::default(),
        };
        let start = &engine.space.start;
        let is_goal = listing.goals(0, Keys { words: start, stride: start.len() })?[0];
        listing.number(0, start, 0, is_goal);
        Ok(listing)
    }

    pub fn key(&self, node: usize) -> &[u64] {
        let width = self.engine.space.width();
        &self.keys[node * width..][..width]
    }

    pub fn edges_of(&self, node: usize) -> &[(u32, i64)] {
        match &self.nodes[node].growth {
            Growth::Closed(edges) => &self.edges[edges.start as usize..edges.end as usize],
            Growth::Open | Growth::Failed => &[],
        }
    }

    /// What expanding a state has cost on average.
    pub fn branching(&self) -> usize {
        self.edges.len() / self.expanded.max(1) + 1
    }

    /// Whether a sweep has taken all its steps.
    pub fn is_over(&self, time: u32) -> bool {
        self.length == Some(time.into())
    }

    /// Lists what follows `root`, breadth first, until the work in all comes to `limit`.
    pub fn spread(&mut self, root: usize, cut: Cut, limit: usize) -> Attempt<()> {
        self.stamps += 1;
        self.spent += 1;
        self.nodes[root].stamp = self.stamps;
        let mut layer = vec![root];
        for _ in 0..cut.levels {
            if layer.len() > cut.width {
                self.keep_best(&mut layer, cut)?;
            }
            for batch in std::mem::take(&mut layer).chunks(BATCH) {
                if self.spent >= limit {
                    return Ok(());
                }
                self.expand(batch)?;
                for &source in batch {
                    for place in 0..self.edges_of(source).len() {
                        let target = self.travel(source, place);
                        let node = &mut self.nodes[target];
                        if std::mem::replace(&mut node.stamp, self.stamps) != self.stamps && !node.is_goal {
                            layer.push(target);
                        }
                    }
                }
            }
            if layer.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Takes the edges with these numbers, which wrap round, as far as there are any. Gives the nodes on the way.
    pub fn follow(
        &mut self,
        mut node: usize,
        numbers: impl IntoIterator<Item = u32>,
        limit: usize,
    ) -> Attempt<Vec<usize>> {
        let mut stops = vec![node];
        for number in numbers {
            self.expand(&[node])?;
            let edges = self.edges_of(node).len();
            if edges == 0 || self.spent >= limit {
                break;
            }
            node = self.travel(node, number as usize % edges);
            stops.push(node);
        }
        Ok(stops)
    }

    /// The least cost to come from each node, by the model's estimate. Where that has a mistake, there is no bound.
    pub fn estimates(&self, nodes: &[usize]) -> Attempt<Vec<i64>> {
        let words: Vec<u64> = nodes.iter().flat_map(|&node| self.key(node)).copied().collect();
        let keys = Keys { words: &words, stride: self.engine.space.width() };
        let probed = self.engine.unless_mistaken(self.engine.probe(Task::Estimate, &[keys]).map_err(Into::into))?;
        Ok(match (probed, nodes.split_at(nodes.len() / 2)) {
            (Some(bounds), _) => bounds.iter().map(|bound| bound.saturating_mul(self.aim.sense.sign())).collect(),
            (None, ([], _)) => vec![i64::MIN; nodes.len()],
            (None, (first, second)) => [self.estimates(first)?, self.estimates(second)?].concat(),
        })
    }

    fn keep_best(&self, layer: &mut Vec<usize>, cut: Cut) -> Attempt<()> {
        let is_estimated = cut.is_guided && self.aim.is_estimated && !self.is_over(self.nodes[layer[0]].time);
        let estimates = if is_estimated { self.estimates(layer)? } else { vec![0; layer.len()] };
        let ranked = |(&node, estimate): (&usize, i64)| {
            (self.nodes[node].cost.saturating_add(estimate), print_of(&[node as u64, self.stamps.into()]), node)
        };
        let mut ranks: Vec<_> = layer.iter().zip(estimates).map(ranked).collect();
        ranks.sort_unstable();
        *layer = ranks.into_iter().take(cut.width).map(|(.., node)| node).collect();
        Ok(())
    }

    /// Goes along one of a node's edges, and gives its target.
    fn travel(&mut self, source: usize, place: usize) -> usize {
        let (target, score) = self.edges_of(source)[place];
        let cost = self.aim.after(self.nodes[source].cost, score);
        let node = &mut self.nodes[target as usize];
        node.cost = node.cost.min(cost.unwrap_or(i64::MAX));
        self.spent += 1;
        target as usize
    }

    /// Those that are open. In a sweep, all are of one time.
    fn expand(&mut self, nodes: &[usize]) -> Attempt<()> {
        let open: Vec<usize> = nodes.iter().copied().filter(|&node| self.nodes[node].growth == Growth::Open).collect();
        let Some(&task) = open.first().and_then(|&node| self.tasks.get(self.nodes[node].time as usize)) else {
            return Ok(());
        };
        let expanded = self.expand_all(task, &open);
        match (self.engine.unless_mistaken(expanded)?, &open[..]) {
            (Some(()), _) => Ok(()),
            (None, &[node]) => {
                self.nodes[node].growth = Growth::Failed;
                self.spent += MISTAKE;
                Ok(())
            }
            (None, _) => open.iter().try_for_each(|&node| self.expand(&[node])),
        }
    }

    /// It changes nothing if it fails.
    fn expand_all(&mut self, task: Task, sources: &[usize]) -> Attempt<()> {
        let width = self.engine.space.width();
        let words: Vec<u64> = sources.iter().flat_map(|&node| self.key(node)).copied().collect();
        let mut edges = std::mem::take(&mut self.scratch);
        self.engine.expand_batch(task, Keys { words: &words, stride: width }, &mut edges)?;
        let time = self.nodes[sources[0]].time + u32::from(self.length.is_some());
        let targets = Keys { words: &edges.keys, stride: width };
        let goals = self.goals(time, targets)?;
        self.engine.watch.charge_each(targets.len(), size_of::<Node>() + 8 * width + 32)?;
        for (&source, own) in sources.iter().zip(edges.by_source(sources.len())) {
            let first = self.edges.len() as u32;
            for edge in own.clone() {
                let score = edges.scores.get(edge).copied().unwrap_or(1);
                let cost = self.aim.after(self.nodes[source].cost, score).unwrap_or(i64::MAX);
                let target = self.number(time, targets.record(edge), cost, goals[edge]);
                self.edges.push((target, score));
            }
            self.nodes[source].growth = Growth::Closed(first..self.edges.len() as u32);
            self.nodes[source].is_goal = own.is_empty() && self.engine.is_game();
        }
        self.expanded += sources.len();
        // Long keys take more time and memory.
        self.spent += targets.len() * (width / 16);
        self.scratch = edges;
        Ok(())
    }

    fn goals(&self, time: u32, states: Keys) -> Attempt<Vec<bool>> {
        if self.length.is_some() && !self.is_over(time) {
            return Ok(vec![false; states.len()]);
        }
        Ok(self.engine.verdicts(&[states])?.iter().map(|verdict| verdict.is_final()).collect())
    }

    fn number(&mut self, time: u32, key: &[u64], cost: i64, is_goal: bool) -> u32 {
        let growth = if is_goal || self.is_over(time) { Growth::Closed(0..0) } else { Growth::Open };
        let Listing { nodes, keys, numbers, .. } = self;
        let hash = |time: u32, key: &[u64]| print_of(&[print_of(key), time.into()]);
        let place_of = |node: &u32| (nodes[*node as usize].time, &keys[*node as usize * key.len()..][..key.len()]);
        let rehash = |node: &u32| hash(place_of(node).0, place_of(node).1);
        let fresh = nodes.len() as u32;
        let node = *numbers.entry(hash(time, key), |node| place_of(node) == (time, key), rehash).or_insert(fresh).get();
        if node == fresh {
            nodes.push(Node { time, cost, is_goal, growth, stamp: 0 });
            keys.extend_from_slice(key);
        }
        node
    }
}
