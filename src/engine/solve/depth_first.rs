//! The first runs in choice order, depth first, in turns of a limited length.

use super::sense::Sense;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Path, Task, Verdict};
use crate::engine::flow::Engine;
use crate::engine::store::algebra::Cheapest;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// Only runs that cost no more than this are sought, and the model's estimate shows which can't.
#[derive(Clone, Copy)]
pub struct Ceiling {
    pub sense: Sense,
    pub cost: i64,
}

/// A key, and in a sweep the number of steps before it.
type Place = (SmallVec<[u64; 2]>, usize);

struct Visit {
    place: Place,
    cost: i64,
    /// The edge that led here.
    number: u32,
    verdict: Verdict,
    /// How long the trail was when its source was expanded.
    depth: usize,
}

struct Tried {
    cost: i64,
    is_on_trail: bool,
}

#[derive(Default)]
pub struct DepthFirstSearch {
    ceiling: Option<Ceiling>,
    /// The next to be tried is the last.
    waiting: Vec<Visit>,
    trail: Vec<Visit>,
    tried: HashMap<Place, Tried, ahash::RandomState>,
    /// How many of the first visits on the trail have led to a run. Those states are worth coming to again.
    fruitful: usize,
    /// Those that have been needed.
    tasks: Vec<Task>,
    expanded: usize,
    pub has_met_cycle: bool,
    edges: Edges,
}

impl DepthFirstSearch {
    pub fn new(ceiling: Option<Ceiling>) -> DepthFirstSearch {
        DepthFirstSearch { ceiling, ..DepthFirstSearch::default() }
    }

    /// The states that it may have expanded, when its rival has listed this many.
    pub fn allowance(listed: usize) -> usize {
        (listed / 16).max(16)
    }

    fn task(&mut self, engine: &Engine, depth: usize) -> Option<Task> {
        if engine.space.schedule.is_none() {
            return Some(Task::Moves);
        }
        if depth >= self.tasks.len() {
            self.tasks = engine.tasks().take(2 * depth + 1).collect();
        }
        self.tasks.get(depth).copied()
    }

    /// Goes on until it has the next run, or has expanded `allowance` states in all.
    pub fn resume(&mut self, engine: &Engine, allowance: usize) -> Attempt<Option<Path>> {
        if self.tried.is_empty() && self.waiting.is_empty() {
            let start = &engine.space.start;
            let verdict = engine.verdicts_before(self.task(engine, 0), Keys { words: start, stride: start.len() })?[0];
            self.waiting.push(Visit { place: (start[..].into(), 0), cost: 0, number: 0, verdict, depth: 0 });
        }
        while self.expanded <= allowance
            && let Some(visit) = self.waiting.pop()
        {
            for (left, depth) in self.trail.drain(visit.depth..).zip(visit.depth..) {
                match depth < self.fruitful {
                    true => self.tried.remove(&left.place),
                    false => self.tried.insert(left.place, Tried { cost: left.cost, is_on_trail: false }),
                };
            }
            self.fruitful = self.fruitful.min(visit.depth);
            if let Some(tried) =
                self.tried.get(&visit.place).filter(|tried| tried.is_on_trail || tried.cost <= visit.cost)
            {
                self.has_met_cycle |= tried.is_on_trail;
                continue;
            }
            if self.tried.len() == self.tried.capacity() {
                engine.watch.charge(2 * self.tried.allocation_size())?;
            }
            self.tried.insert(visit.place.clone(), Tried { cost: visit.cost, is_on_trail: true });
            let is_end = visit.verdict.is_final() || !self.expand(engine, &visit)?;
            let is_cheap = self.ceiling.is_none_or(|ceiling| visit.cost <= ceiling.cost);
            self.trail.push(visit);
            if is_end && is_cheap {
                engine.usage.note(Technique::DepthFirst);
                self.fruitful = self.trail.len();
                return Ok(Some(self.trail[1..].iter().map(|visit| visit.number).collect()));
            }
        }
        Ok(None)
    }

    /// Gives `false` for a game's position with no move, where a run ends too.
    fn expand(&mut self, engine: &Engine, source: &Visit) -> Attempt<bool> {
        let Some(task) = self.task(engine, source.depth) else { return Ok(true) };
        let width = engine.space.width();
        let depth = source.depth + 1;
        let next_task = self.task(engine, depth);
        self.expanded += 1;
        engine.expand_batch(task, Keys { words: &source.place.0, stride: width }, &mut self.edges)?;
        let targets = Keys { words: &self.edges.keys, stride: width };
        let verdicts = engine.verdicts_before(next_task, targets)?;
        let mut estimates = Vec::new();
        if self.ceiling.is_some() && next_task.is_some() {
            let open = targets.records().zip(&verdicts).filter(|(_, verdict)| !verdict.is_final());
            let words: Vec<u64> = open.flat_map(|(key, _)| key.iter().copied()).collect();
            estimates = engine.probe(Task::Estimate, &[Keys { words: &words, stride: width }])?;
        }
        for (edge, (key, verdict)) in targets.records().zip(verdicts).enumerate().rev() {
            let estimate = if verdict.is_final() { None } else { estimates.pop() };
            let mut cost = 0;
            if let Some(ceiling) = self.ceiling {
                let sign = ceiling.sense.sign();
                let Some(sum) = Cheapest(sign).after(source.cost, &self.edges, edge) else { continue };
                cost = sum;
                if estimate
                    .is_some_and(|rest| i128::from(cost) + i128::from(rest) * i128::from(sign) > ceiling.cost.into())
                {
                    continue;
                }
            }
            let place = (key.into(), if engine.space.schedule.is_some() { depth } else { 0 });
            self.waiting.push(Visit { place, cost, number: edge as u32, verdict, depth });
        }
        Ok(!(engine.is_game() && targets.words.is_empty()))
    }
}
