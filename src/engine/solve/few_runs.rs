//! A few runs, where there may be too many to count: depth first, or the k shortest walks of a graph.

use super::depth_first::DepthFirstSearch;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Method, Path, Task};
use crate::engine::flow::Engine;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;

/// How many runs are enough, and how many are of use.
#[derive(Clone, Copy)]
pub struct Few {
    pub least: usize,
    pub most: usize,
    /// Whether they must be the first in choice order.
    pub is_in_order: bool,
}

pub enum Sooner<T> {
    Runs(Vec<Path>),
    Listing(T),
}

type Key = SmallVec<[u64; 2]>;

/// A breadth-first search that comes to each state as often as runs are wanted, which finds that many if there are.
struct Nearest {
    most: usize,
    arrivals: HashMap<Key, usize, ahash::RandomState>,
    /// For each visit, the one before it and the edge from that.
    steps: Vec<(usize, u32)>,
    /// The latest visits, which have yet to be expanded.
    waiting: VecDeque<Key>,
    runs: Vec<Path>,
}

impl Nearest {
    fn new(engine: &Engine, most: usize) -> Nearest {
        let waiting = [engine.space.start[..].into()].into();
        Nearest { most, arrivals: HashMap::default(), steps: vec![(0, 0)], waiting, runs: Vec::new() }
    }

    /// Goes on for up to `allowance` visits in all. Tells whether it has finished.
    fn resume(&mut self, engine: &Engine, allowance: usize) -> Attempt<bool> {
        let stride = engine.space.width();
        let mut edges = Edges::default();
        while self.runs.len() < self.most
            && let visit = self.steps.len() - self.waiting.len()
            && visit <= allowance
            && let Some(key) = self.waiting.pop_front()
        {
            let source = Keys { words: &key, stride };
            if engine.verdicts(&[source])?[0].is_final() {
                let earlier = std::iter::successors(Some(visit), |&visit| Some(self.steps[visit].0));
                let mut path: Path = earlier.take_while(|&visit| visit > 0).map(|visit| self.steps[visit].1).collect();
                path.reverse();
                self.runs.push(path);
                continue;
            }
            engine.expand_batch(Task::Moves, source, &mut edges)?;
            for (target, number) in edges.keys.chunks_exact(stride).zip(0..) {
                if self.arrivals.len() == self.arrivals.capacity() {
                    engine.watch.charge(2 * self.arrivals.allocation_size())?;
                }
                let arrivals = self.arrivals.entry(target.into()).or_insert(0);
                if *arrivals < self.most {
                    *arrivals += 1;
                    self.steps.push((visit, number));
                    self.waiting.push_back(target.into());
                }
            }
        }
        let is_done = self.runs.len() == self.most || self.waiting.is_empty();
        engine.usage.add(Technique::NearestRuns, is_done.into());
        Ok(is_done)
    }
}

impl Engine<'_> {
    /// What `listing` gives, unless a rival has enough runs before that.
    pub fn few_runs_or<T>(&self, few: Few, listing: impl FnOnce(&Engine) -> Attempt<T>) -> Attempt<Sooner<T>> {
        let mut depth_first = DepthFirstSearch::new(None);
        let mut runs = Vec::new();
        let mut nearest = Nearest::new(self, few.most);
        let rival = |engine: &Engine, listed: usize| {
            let allowance = DepthFirstSearch::allowance(listed);
            // Round a cycle there may be no first run.
            let is_lost = |search: &DepthFirstSearch| few.is_in_order && search.has_met_cycle;
            while self.may_use(Method::DepthFirst)
                && runs.len() < few.most
                && !is_lost(&depth_first)
                && let Some(run) = depth_first.resume(engine, allowance)?
            {
                runs.extend((!is_lost(&depth_first)).then_some(run));
            }
            let (winner, runs) = if runs.len() >= few.least {
                (Method::DepthFirst, &mut runs)
            } else if self.may_use(Method::NearestRuns)
                && nearest.resume(engine, allowance)?
                && !nearest.runs.is_empty()
            {
                (Method::NearestRuns, &mut nearest.runs)
            } else {
                return Ok(None);
            };
            self.observer.won_by(winner);
            Ok(Some(Sooner::Runs(std::mem::take(runs))))
        };
        self.portfolio(|engine| listing(engine).map(Sooner::Listing), rival)
    }

    /// The shortest runs of a graph, or all if there are fewer than `most`.
    pub fn nearest_runs(&self, most: usize) -> Attempt<Vec<Path>> {
        let mut nearest = Nearest::new(self, most);
        nearest.resume(self, usize::MAX)?;
        Ok(nearest.runs)
    }
}
