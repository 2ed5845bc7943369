//! Columns of edges, grouped by source.

use super::{Link, Workers};
use crate::contract::{Edges, Marking, PackedChance, Refusal};
use std::ops::Range;

/// A column that the question doesn't want is empty.
#[derive(Default)]
pub struct Links {
    /// For each source, where its edges end.
    pub ends: Vec<u32>,
    pub targets: Vec<Link>,
    pub scores: Vec<i64>,
    pub shifts: Vec<u16>,
    pub chances: Vec<PackedChance>,
    pub marks: Vec<Marking>,
}

/// What to make of an edge from a state to itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Loops {
    AreCycles,
    AreHarmless,
}

impl Links {
    /// Adds everything of a batch's edges but their targets.
    pub fn add_columns(&mut self, sources: usize, edges: &Edges) {
        let first = self.ends.len();
        let mut end = self.ends.last().copied().unwrap_or(0);
        self.marks.extend(edges.marks.iter().map(|marking| marking.moved(0, end as usize)));
        self.ends.resize(first + sources, 0);
        for &source in &edges.sources {
            self.ends[first + source as usize] += 1;
        }
        for count in &mut self.ends[first..] {
            end = end.wrapping_add(*count);
            *count = end;
        }
        self.scores.extend(&edges.scores);
        self.shifts.extend(edges.shifts.iter().map(|&shift| shift as u16));
        self.chances.extend(&edges.chances);
    }

    /// Moves the edges of `others` here. This is where edge numbers are checked for overflow.
    pub fn take_edges(&mut self, workers: &Workers, others: Vec<&mut Links>) -> Result<(), Refusal> {
        let mut before = self.targets.len();
        let coming: usize = others.iter().map(|other| other.targets.len()).sum();
        u32::try_from(before + coming).map_err(|_| Refusal::TooLarge)?;
        let copy_targets = || others.iter().for_each(|other| self.targets.extend(&other.targets));
        workers.beside(coming, copy_targets, || {
            for other in &others {
                self.ends.extend(other.ends.iter().map(|end| end + before as u32));
                self.marks.extend(other.marks.iter().map(|marking| marking.moved(0, before)));
                self.scores.extend(&other.scores);
                self.shifts.extend(&other.shifts);
                self.chances.extend(&other.chances);
                before += other.targets.len();
            }
        });
        for other in others {
            other.clear();
        }
        Ok(())
    }

    /// Whether the sources so far, which are the first nodes, have a cycle among them, by Kahn's algorithm.
    pub fn has_cycle(&self, loops: Loops) -> bool {
        let sources = self.ends.len();
        let inner_targets = |source: usize| {
            let targets = self.targets[self.of(source)].iter().filter_map(|target| target.get());
            targets.filter(move |&target| target < sources && (target != source || loops == Loops::AreCycles))
        };
        let mut arrivals = vec![0u32; sources];
        (0..sources).flat_map(inner_targets).for_each(|target| arrivals[target] += 1);
        let mut free: Vec<usize> = (0..sources).filter(|&node| arrivals[node] == 0).collect();
        while let Some(source) = free.pop() {
            for target in inner_targets(source) {
                arrivals[target] -= 1;
                free.extend((arrivals[target] == 0).then_some(target));
            }
        }
        arrivals.iter().any(|&left| left > 0)
    }

    /// Ends the edges of one more source, with the targets that have been added since the last.
    pub fn end_source(&mut self) -> Result<(), Refusal> {
        self.ends.push(u32::try_from(self.targets.len()).map_err(|_| Refusal::TooLarge)?);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.targets.clear();
        self.scores.clear();
        self.shifts.clear();
        self.chances.clear();
        self.marks.clear();
    }

    /// The memory that the columns take.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.ends)
            + size_of_val(&*self.targets)
            + size_of_val(&*self.scores)
            + size_of_val(&*self.shifts)
            + size_of_val(&*self.chances)
            + size_of_val(&*self.marks)
    }

    #[inline(always)]
    pub fn of(&self, source: usize) -> Range<usize> {
        let start = if source == 0 { 0 } else { self.ends[source - 1] };
        start as usize..self.ends[source] as usize
    }

    /// The source of each edge.
    pub fn sources(&self) -> Vec<u32> {
        (0..self.ends.len()).flat_map(|source| self.of(source).map(move |_| source as u32)).collect()
    }

    /// The target of an edge that is known to have one.
    #[inline(always)]
    pub fn target(&self, edge: usize) -> usize {
        self.targets[edge].get().expect("internal error: an edge that leads nowhere was followed")
    }

    /// Without a column of shifts there is one lane, which no edge leaves.
    #[inline(always)]
    pub fn shift(&self, edge: usize) -> usize {
        self.shifts.get(edge).map_or(0, |&shift| shift.into())
    }

    /// Without a column of scores, every edge scores one.
    #[inline(always)]
    pub fn score(&self, edge: usize) -> i64 {
        if self.scores.is_empty() { 1 } else { self.scores[edge] }
    }
}
