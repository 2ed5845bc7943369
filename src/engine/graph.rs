//! The store of edges that marginals, samples, games, chance and error traces share.

use super::algebra::{Presence, Reach};
use super::lanes::{has_lane, with_lane_words};
use super::spread::Workspace;
use super::sweep::unfinished;
use super::table::Table;
use super::{Engine, Lanes, Path, Workers};
use crate::base::diagnostic::{Fault, Outcome, limit};
use crate::contract::{Edges, Keys, Task, Verdict, steps};
use std::ops::Range;

/// The target of an edge that no run takes. It keeps its place, so that edge numbers hold.
pub const NOWHERE: u32 = u32::MAX;

/// A guided search reaches states too deep to find again breadth first, so a trace gives up here.
const TRACE_STATES: usize = 10_000_000;

pub(super) fn too_large() -> Fault {
    limit("this question needs more than 4 billion states or edges in memory at once")
}

/// Columns of edges, grouped by source.
#[derive(Default)]
pub struct Links {
    /// For each source, where its edges end.
    pub ends: Vec<u32>,
    pub targets: Vec<u32>,
    pub scores: Vec<i64>,
    pub shifts: Vec<u16>,
    pub chances: Vec<[i64; 2]>,
    pub marks: Vec<[u32; 2]>,
    /// How many nodes have been numbered.
    pub nodes: u32,
    /// The records of the nodes numbered since this was last emptied.
    pub(super) new_records: Vec<u64>,
}

impl Links {
    /// Adds everything of a batch's edges but their targets.
    pub(super) fn add_columns(&mut self, sources: usize, edges: &Edges) {
        let (first, mut end) = (self.ends.len(), self.ends.last().copied().unwrap_or(0));
        self.marks.extend(edges.marks.iter().map(|&[edge, mark]| [edge.wrapping_add(end), mark]));
        self.ends.resize(first + sources, 0);
        edges.sources.iter().for_each(|&source| self.ends[first + source as usize] += 1);
        for count in &mut self.ends[first..] {
            end = end.wrapping_add(*count);
            *count = end;
        }
        self.scores.extend(&edges.scores);
        self.shifts.extend(edges.shifts.iter().map(|&shift| shift as u16));
        self.chances.extend(&edges.chances);
    }

    /// Moves the edges of `others` here. This is where edge numbers are checked for overflow.
    pub(super) fn take_edges(&mut self, workers: &Workers, mut others: Vec<&mut Links>) -> Outcome<()> {
        let (mut before, coming) = (self.targets.len(), others.iter().map(|other| other.targets.len()).sum::<usize>());
        u32::try_from(before + coming).map_err(|_| too_large())?;
        let targets = || others.iter().for_each(|other| self.targets.extend(&other.targets));
        workers.beside(coming, targets, || {
            for other in &others {
                self.ends.extend(other.ends.iter().map(|end| end + before as u32));
                self.marks.extend(other.marks.iter().map(|&[edge, mark]| [edge + before as u32, mark]));
                self.scores.extend(&other.scores);
                self.shifts.extend(&other.shifts);
                self.chances.extend(&other.chances);
                before += other.targets.len();
            }
        });
        others.iter_mut().for_each(|other| other.clear_edges());
        Ok(())
    }

    fn clear_edges(&mut self) {
        self.ends.clear();
        self.targets.clear();
        self.scores.clear();
        self.shifts.clear();
        self.chances.clear();
        self.marks.clear();
    }

    #[inline(always)]
    pub fn of(&self, source: usize) -> Range<usize> {
        (if source == 0 { 0 } else { self.ends[source - 1] as usize })..self.ends[source] as usize
    }

    #[inline(always)]
    pub fn shift(&self, edge: usize) -> usize {
        self.shifts.get(edge).map_or(0, |&shift| shift.into())
    }

    /// Without a column of scores, every edge scores one.
    pub fn score(&self, edge: usize) -> i64 {
        self.scores.get(edge).copied().unwrap_or(1)
    }
}

/// Every state that a run reaches, as nodes numbered from the start, 0.
#[derive(Default)]
pub struct Graph {
    pub links: Links,
    pub verdicts: Vec<Verdict>,
    /// Where each level begins, and the last ends.
    pub levels: Vec<usize>,
    /// Whether every edge leads to the next level, as in a sweep.
    pub layered: bool,
    /// With dense tallies, each node's lanes; in the last level, only those that meet the goal.
    pub lanes: Vec<u64>,
    /// In a game a run also ends where no move is left.
    pub is_game: bool,
    /// The keys of the nodes from `first_keyed` on. A sweep keeps only its last layer's.
    keys: Vec<u64>,
    first_keyed: usize,
    width: usize,
}

impl Graph {
    /// A graph made from another, which has no keys.
    pub(super) fn of_links(links: Links, verdicts: Vec<Verdict>) -> Graph {
        Graph { links, verdicts, ..Graph::default() }
    }

    pub fn len(&self) -> usize {
        self.verdicts.len()
    }

    pub fn key(&self, node: usize) -> &[u64] {
        &self.keys[(node - self.first_keyed) * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn is_goal(&self, node: usize) -> bool {
        self.verdicts[node].is_final() || (self.is_game && self.links.of(node).is_empty())
    }

    /// The edges of `node` that lead somewhere, each with its target.
    #[inline(always)]
    pub fn successors(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        let edges = self.links.of(node);
        edges
            .clone()
            .zip(&self.links.targets[edges])
            .filter(|(_, target)| **target != NOWHERE)
            .map(|(edge, &target)| (edge, target as usize))
    }

    /// A shortest path to `node`, in a graph without dense tallies.
    pub fn path_to(&self, node: usize) -> Path {
        let mut arrival = vec![(NOWHERE, 0); self.links.nodes as usize];
        let mut queue = std::collections::VecDeque::from([0]);
        while let Some(source) = queue.pop_front() {
            for (edge, target) in
                (source < self.links.ends.len()).then(|| self.successors(source)).into_iter().flatten()
            {
                if target != 0 && arrival[target].0 == NOWHERE {
                    arrival[target] = (source as u32, (edge - self.links.of(source).start) as u32);
                    queue.push_back(target);
                }
            }
        }
        let arrivals = std::iter::successors(Some(arrival[node]), |&(source, _)| arrival.get(source as usize).copied());
        let mut path: Path = arrivals.take_while(|&(source, _)| source != NOWHERE).map(|(_, edge)| edge).collect();
        path.reverse();
        path
    }

    /// A path to a node of a sweep's newest level, on which no tally passes its top.
    fn path_with_lanes(&self, mut node: usize, lanes: &Lanes) -> Option<Path> {
        let has = |node: usize, lane: usize| has_lane(&self.lanes[node * lanes.words..], lane);
        let mut lane = (0..lanes.count).find(|&lane| has(node, lane))?;
        let mut path = Path::new();
        for level in self.levels.windows(2).rev().skip(1) {
            let mut edges = (level[0]..level[1])
                .flat_map(|source| self.successors(source).map(move |(edge, target)| (source, edge, target)));
            let comes_by = |&(source, edge, target): &(usize, usize, usize)| {
                let shift = self.links.shift(edge);
                target == node && lane >= shift && has(source, lane - shift) && lanes.fits(lane - shift, shift)
            };
            let (source, edge, _) = edges.find(comes_by)?;
            (node, lane) = (source, lane - self.links.shift(edge));
            path.push(
                (self.links.of(source).start..edge)
                    .filter(|&earlier| lanes.fits(lane, self.links.shift(earlier)))
                    .count() as u32,
            );
        }
        path.reverse();
        Some(path)
    }

    /// Leads edges past the nodes of a sweep that have one edge, which does nothing. Runs can then
    /// be counted with far fewer numbers, but no longer followed.
    pub fn skip_idle_nodes(&mut self, lanes: Option<&Lanes>) {
        let words = lanes.map_or(1, |lanes| lanes.words);
        self.lanes.resize(self.len() * words, 1);
        let mut onward: Vec<u32> = (0..self.len() as u32).collect();
        let (mut marks, links): (Vec<u32>, _) =
            (self.links.marks.iter().map(|mark| mark[0]).collect(), &mut self.links);
        for node in (0..onward.len()).rev() {
            let edges = links.of(node);
            links.targets[edges.clone()]
                .iter_mut()
                .filter(|target| **target != NOWHERE)
                .for_each(|target| *target = onward[*target as usize]);
            let mut marked = false;
            while marks.pop_if(|edge| *edge as usize >= edges.start).is_some() {
                marked = true;
            }
            if node > 0
                && edges.len() == 1
                && !marked
                && links.shift(edges.start) == 0
                && links.scores.get(edges.start).is_none_or(|&score| score == 0)
            {
                onward[node] = std::mem::replace(&mut links.targets[edges.start], NOWHERE);
                self.lanes[node * words..][..words].fill(0);
            }
        }
        self.layered = false;
    }

    fn finish_sources(&mut self) {
        self.links.ends.resize(self.links.nodes as usize, self.links.targets.len() as u32);
    }
}

impl Engine<'_> {
    pub fn graph(&self) -> Outcome<Graph> {
        if self.machine.plan().is_none() {
            return self.explore(None);
        }
        let mut graph = self.unroll(usize::MAX)?;
        let layer = Keys { words: &graph.keys, stride: graph.width };
        graph.verdicts = vec![Verdict::OPEN; graph.first_keyed];
        match self.machine.lanes().filter(|_| self.machine.has(Task::Goal)) {
            None => graph.verdicts.extend(self.verdicts(layer)?),
            Some(lanes) => {
                let sets = graph.lanes[graph.first_keyed * lanes.words..].chunks_mut(1024 * lanes.words);
                for (keys, sets) in graph.keys.chunks(1024 * graph.width).zip(sets) {
                    self.keep_goal_lanes(Keys { words: keys, stride: graph.width }, sets, lanes)?;
                    let any = |set: &[u64]| {
                        if set.iter().any(|&word| word != 0) { Verdict::GOAL } else { Verdict::OPEN }
                    };
                    graph.verdicts.extend(sets.chunks_exact(lanes.words).map(any));
                }
            }
        }
        graph.finish_sources();
        Ok(graph)
    }

    fn keep_goal_lanes(&self, keys: Keys, sets: &mut [u64], lanes: &Lanes) -> Outcome<()> {
        let (mut whole_keys, mut places) = (Vec::new(), Vec::new());
        for (node, (key, set)) in keys.records().zip(sets.chunks_exact(lanes.words)).enumerate() {
            for lane in (0..lanes.count).filter(|&lane| has_lane(set, lane)) {
                self.machine.key_with_lane(key, lane, &mut whole_keys);
                places.push(node * lanes.words * 64 + lane);
            }
        }
        let met = self.probe(
            Task::Goal,
            &[Keys { words: &whole_keys, stride: (whole_keys.len() / places.len().max(1)).max(1) }],
        )?;
        places
            .into_iter()
            .zip(met)
            .filter(|(_, met)| *met == 0)
            .for_each(|(place, _)| sets[place / 64] &= !(1 << (place % 64)));
        Ok(())
    }

    /// The layers of a sweep, for at most `most_steps` steps.
    fn unroll(&self, most_steps: usize) -> Outcome<Graph> {
        let (width, lanes) = (self.machine.width(), self.machine.lanes());
        let stride = width + lanes.map_or(0, |lanes| lanes.words);
        let mut graph = Graph { width, layered: true, levels: vec![0], is_game: false, ..Graph::default() };
        let (mut table, mut space, mut layer) = (Table::default(), Workspace::default(), self.machine.start());
        layer.extend((width..stride).map(|word| u64::from(word == width)));
        graph.links.nodes = 1;
        self.machine.note_start();
        let mut tasks = steps(self.plan()).take(most_steps);
        loop {
            let sources = Keys { words: &layer, stride };
            self.machine.note_layer(sources.len(), sources);
            graph.levels.push(graph.links.nodes as usize);
            let mut keep_lanes = || sources.records().for_each(|record| graph.lanes.extend(&record[width..]));
            let Some(task) = tasks.next().filter(|_| !layer.is_empty()) else {
                keep_lanes();
                graph.first_keyed = graph.links.nodes as usize - sources.len();
                graph.keys = sources.records().flat_map(|record| &record[..width]).copied().collect();
                return Ok(graph);
            };
            table.reset(width, stride - width, sources.len());
            let links = Some(&mut graph.links);
            let clipped = match lanes {
                None => self.spread(task, &[sources], &mut table, &Presence, &mut space, links)?,
                Some(lanes) => self.workers.beside(sources.len(), keep_lanes, || {
                    with_lane_words!(lanes.words, WORDS => {
                        self.spread(task, &[sources], &mut table, &Reach::<WORDS>(lanes), &mut space, links)
                    })
                })?,
            };
            if clipped {
                self.machine.tally_passed();
            }
            std::mem::swap(&mut layer, &mut graph.links.new_records);
            graph.links.new_records.clear();
            // A state numbered in one round may gain lanes in a later one.
            let first = graph.links.nodes as usize - layer.len() / stride;
            for shard in table.shards.iter().filter(|_| stride > width && space.rounds > 1) {
                for (record, &node) in shard.records.chunks_exact(stride).zip(&shard.nodes) {
                    layer[(node as usize - first) * stride..][..stride].copy_from_slice(record);
                }
            }
        }
    }

    pub(super) fn numbered_start(&self) -> (Table, Links) {
        let mut seen = Table { lasting: true, ..Table::of_one(&self.machine.start(), &[]) };
        seen.shards[0].nodes.push(0);
        (seen, Links { nodes: 1, new_records: self.machine.start(), ..Links::default() })
    }

    /// A graph of moves, breadth first, until `sought` turns up.
    fn explore(&self, sought: Option<&[u64]>) -> Outcome<Graph> {
        let ((mut seen, links), mut space, width) = (self.numbered_start(), Workspace::default(), self.machine.width());
        let mut graph =
            Graph { width, links, levels: vec![0], is_game: self.machine.has(Task::Judge), ..Graph::default() };
        loop {
            let (first, layer) = (graph.len(), std::mem::take(&mut graph.links.new_records));
            graph.keys.extend(&layer);
            let search_is_over =
                |sought: &[u64]| first > TRACE_STATES || layer.chunks_exact(width).any(|key| key == sought);
            if layer.is_empty() || sought.is_some_and(search_is_over) {
                return Ok(graph);
            }
            self.machine.note_layer(layer.len() / width, Keys { words: &layer, stride: width });
            let verdicts = match sought {
                Some(_) if !self.machine.stops_at_goal() => vec![Verdict::OPEN; layer.len() / width],
                _ => self.verdicts(Keys { words: &layer, stride: width })?,
            };
            let (open, mut end) = (unfinished(&layer, width, &verdicts), graph.links.targets.len() as u32);
            self.spread(
                Task::Moves,
                &[Keys { words: &open, stride: width }],
                &mut seen,
                &Presence,
                &mut space,
                Some(&mut graph.links),
            )?;
            let mut open_ends = graph.links.ends.split_off(first).into_iter();
            for verdict in &verdicts {
                end = if verdict.is_final() { end } else { open_ends.next().unwrap_or(end) };
                graph.links.ends.push(end);
            }
            graph.verdicts.extend(verdicts);
            graph.levels.push(graph.len());
        }
    }

    /// A run that reaches `key`, after `depth` steps if this is a sweep.
    pub fn trace(&self, depth: usize, key: &[u64]) -> Outcome<Option<Path>> {
        let graph = if self.machine.plan().is_some() { self.unroll(depth)? } else { self.explore(Some(key))? };
        let node =
            graph.keys.chunks_exact(graph.width).position(|known| known == key).map(|place| place + graph.first_keyed);
        Ok(node.and_then(|node| match self.machine.lanes() {
            Some(lanes) => graph.path_with_lanes(node, lanes),
            None => Some(graph.path_to(node)),
        }))
    }
}
