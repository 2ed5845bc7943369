//! All the runs from the best to the worst, ties in choice order, each found when it is asked for, by Lawler's method.
//!
//! The runs that are still to come are split among *candidates*: each is all those that begin with some moves. With
//! every state's least cost to a goal known, a candidate's first best run is found by going straight on. Taking
//! that run splits the rest of its candidate anew, by where they first leave it.

use super::aim::{Aim, UNREACHED};
use super::whole::costs_to_goal;
use crate::base::watch::Watch;
use crate::contract::{Attempt, Lasso, Path, Refusal};
use crate::engine::flow::Engine;
use crate::engine::store::Graph;
use dashu_int::UBig;
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::rc::Rc;

pub struct Ranked {
    graph: Graph,
    aim: Aim,
    remaining: Vec<i64>,
    found: Vec<Rc<[u32]>>,
    candidates: BinaryHeap<Candidate>,
    /// The number of runs, or a cycle that gives them no end.
    pub total: Result<UBig, Lasso>,
}

/// The greatest is the next.
#[derive(PartialEq, Eq)]
struct Candidate {
    /// Of its best run.
    cost: i128,
    /// It begins with the first moves of this run, and then takes another edge. Only the first has none.
    run: Rc<[u32]>,
    shared: usize,
    turn: Option<u32>,
}

impl Candidate {
    fn beginning(&self) -> impl Iterator<Item = u32> {
        self.run[..self.shared].iter().copied().chain(self.turn)
    }
}

impl Ord for Candidate {
    fn cmp(&self, other: &Candidate) -> Ordering {
        other.cost.cmp(&self.cost).then_with(|| other.beginning().cmp(self.beginning()))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Candidate) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Engine<'_> {
    pub fn ranked(&self, aim: Aim) -> Attempt<Ranked> {
        let graph = self.graph()?.graph;
        let remaining = costs_to_goal(self, aim, &graph)?;
        let total = self.count_runs(&graph)?;
        let all = Candidate { cost: remaining[0].into(), run: Rc::default(), shared: 0, turn: None };
        let candidates = (remaining[0] != UNREACHED).then_some(all).into_iter().collect();
        Ok(Ranked { graph, aim, remaining, found: Vec::new(), candidates, total })
    }
}

impl Ranked {
    /// The run that has this many before it.
    pub fn run(&mut self, rank: usize, watch: &Watch) -> Attempt<Option<&[u32]>> {
        while self.found.len() <= rank
            && let Some(candidate) = self.candidates.peek()
        {
            watch.check()?;
            let run = self.best_of(candidate)?;
            let cost = candidate.cost;
            let fixed = candidate.beginning().count();
            self.candidates.pop();
            self.split(run.into(), cost, fixed);
        }
        Ok(self.found.get(rank).map(|run| &run[..]))
    }

    /// What taking an edge costs beyond the least from its source, if a goal can be reached after it.
    fn detour(&self, node: usize, edge: usize) -> Option<i128> {
        let links = &self.graph.links;
        let onward = Some(self.remaining[links.target(edge)]).filter(|&cost| cost != UNREACHED)?;
        let own = i128::from(links.score(edge)) * i128::from(self.aim.sense.sign());
        Some(own + i128::from(onward) - i128::from(self.remaining[node]))
    }

    fn after(&self, node: usize, number: u32) -> usize {
        self.graph.links.target(self.graph.links.of(node).start + number as usize)
    }

    fn best_of(&self, candidate: &Candidate) -> Result<Path, Refusal> {
        let mut path: Path = candidate.beginning().collect();
        let longest = path.len() + self.graph.len();
        let mut node = path.iter().fold(0, |node, &number| self.after(node, number));
        let straight_on = |node: usize| self.graph.links.of(node).find(|&edge| self.detour(node, edge) == Some(0));
        while let Some(edge) = straight_on(node) {
            if path.len() > longest {
                return Err(Refusal::EndlessBestRuns(self.graph.lasso(node, straight_on)));
            }
            path.push(self.graph.number_of(node, edge));
            node = self.graph.links.target(edge);
        }
        Ok(path)
    }

    /// Takes a run, of whose moves the first `fixed` were its candidate's.
    fn split(&mut self, run: Rc<[u32]>, cost: i128, fixed: usize) {
        let mut node = 0;
        for (shared, &taken) in run.iter().enumerate() {
            for (edge, number) in
                self.graph.links.of(node).zip(0..).filter(|&(_, number)| shared >= fixed && number != taken)
            {
                let candidate =
                    |detour| Candidate { cost: cost + detour, run: run.clone(), shared, turn: Some(number) };
                self.candidates.extend(self.detour(node, edge).map(candidate));
            }
            node = self.after(node, taken);
        }
        self.found.push(run);
    }
}
