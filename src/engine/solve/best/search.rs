//! The best run of a graph, which may be infinite if its costs or its estimate allow stopping.
//!
//! This is A*, or without an estimate Dijkstra's algorithm. A state's *bound* is its cost so far plus
//! its estimate. All the open states of the least bound are expanded together, on all threads, and the
//! search ends when that bound can't improve on a goal. An estimate need not be consistent: a state
//! that is reached again more cheaply is opened again.
//!
//! Three things can upset this, and each has its own file: states that others beat (`dominance`),
//! dropping one that was needed after all (`audit`), and cycles of negative cost (`improving`).

use super::aim::{Aim, Optimum, UNREACHED, Wanted};
use super::audit::Audit;
use super::dominance::{Rivals, Standing, Ties};
use super::improving::leave_improving_cycles;
use super::labels::{Keeping, Labels, Parent, Status};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Refusal};
use crate::engine::flow::Engine;
use crate::engine::store::Link;
use std::collections::BTreeMap;

struct Search<'a> {
    labels: Labels<'a>,
    wanted: Wanted,
    /// The nodes to expand, by their bounds. One whose bound has fallen since is also under the new one.
    open: BTreeMap<i128, Vec<u32>>,
    /// The cheapest goal so far.
    best: Option<usize>,
    rivals: Rivals<'a>,
    /// Present if ties are dropped, and moves may be free.
    audit: Option<Audit>,
    /// The least cost of any edge so far.
    cheapest_edge: i64,
    /// How often a node's cost has fallen since the last look for improving cycles.
    improvements: usize,
    /// Whether a run was left out as its cost outgrew a word.
    has_overflowed: bool,
}

pub fn optimum(engine: &Engine, aim: Aim, wanted: Wanted) -> Attempt<Option<Optimum>> {
    let mut search = Search::new(engine, aim, wanted, Ties::for_finding(wanted))?;
    let is_sound = match search.run() {
        // A search that has lost its best run goes on to states that it would never have met, and to their errors.
        Err(_) if search.may_have_lost_a_run() && !engine.watch.stopped() => false,
        ended => ended?,
    };
    if !is_sound {
        engine.usage.note(Technique::StrictSearch);
        search = Search::new(engine, aim, wanted, Ties::Kept)?;
        search.run()?;
    }
    search.conclude()
}

impl<'a> Search<'a> {
    fn new(engine: &'a Engine, aim: Aim, wanted: Wanted, ties: Ties) -> Attempt<Search<'a>> {
        engine.observer.pass_begins();
        let needs_audit = ties == Ties::Dropped && engine.space.wants.scores && !engine.space.preferences.is_empty();
        // A run shows whether a promise was false, and parents show improving cycles.
        let keeping = match wanted {
            _ if needs_audit => Keeping::Edges,
            Wanted::Cost if aim.is_monotone && engine.space.preferences.is_empty() => Keeping::Costs,
            Wanted::Cost | Wanted::AnyRun => Keeping::Parents,
            Wanted::FirstRun | Wanted::Ties => Keeping::Edges,
        };
        let mut search = Search {
            labels: Labels::new(engine, aim, keeping)?,
            wanted,
            open: BTreeMap::new(),
            best: None,
            rivals: Rivals::new(engine, ties),
            audit: needs_audit.then(Audit::default),
            cheapest_edge: i64::MAX,
            improvements: 0,
            has_overflowed: false,
        };
        search.labels.costs[0] = 0;
        search.enqueue(0);
        Ok(search)
    }

    /// Searches to the end, unless the audit fails, and tells whether it did.
    fn run(&mut self) -> Attempt<bool> {
        while let Some((bound, nodes)) = self.open.pop_first().filter(|&(bound, _)| self.is_promising(bound)) {
            let batch = self.admit(bound, nodes)?;
            self.labels.report(&batch);
            // The edges of a whole batch might take many times the memory of all the states.
            let size = self.labels.engine.tuning.search_batch.max(self.labels.len() / 16);
            for sources in batch.chunks(size) {
                self.expand(sources)?;
            }
            if self.improvements > self.labels.len() {
                self.look_for_improving_cycles()?;
            }
            if self.audit.as_ref().is_some_and(|audit| audit.is_due(&self.labels)) && !self.passes_audit()? {
                return Ok(false);
            }
        }
        self.look_for_improving_cycles()?;
        self.passes_audit()
    }

    /// Whether a run through a state of this bound could matter.
    fn is_promising(&self, bound: i128) -> bool {
        let Some(best) = self.best.map(|goal| i128::from(self.labels.costs[goal])) else { return true };
        bound < best || (bound == best && self.wanted >= Wanted::FirstRun)
    }

    /// Takes note of a node whose cost has just fallen.
    #[inline]
    fn enqueue(&mut self, node: usize) {
        let costs = &self.labels.costs;
        if self.labels.statuses[node] != Status::Goal {
            let bound = self.labels.bound(node);
            if self.is_promising(bound) {
                self.open.entry(bound).or_default().push(node as u32);
            }
        } else if self.best.is_none_or(|best| costs[node] < costs[best]) {
            self.best = Some(node);
        }
    }

    /// Those of the nodes that still have this bound, and that no other beats.
    fn admit(&mut self, bound: i128, mut nodes: Vec<u32>) -> Attempt<Vec<u32>> {
        let labels = &self.labels;
        let is_open = |node: usize| !matches!(labels.statuses[node], Status::Goal | Status::Dead);
        nodes.retain(|&node| is_open(node as usize) && labels.bound(node as usize) == bound);
        if labels.engine.space.preferences.is_empty() {
            return Ok(nodes);
        }
        let mut admitted = Vec::with_capacity(nodes.len());
        for node in nodes {
            labels.engine.watch.check()?;
            let standing =
                self.rivals.admit(node, labels.frontier.keys.of(node as usize), labels.costs[node as usize])?;
            match (standing, &mut self.audit) {
                (Standing::Unbeaten, _) => admitted.push(node),
                (Standing::Matched(rival), Some(audit)) => audit.note(node, rival),
                (Standing::Matched(_) | Standing::Beaten, _) => {}
            }
        }
        Ok(admitted)
    }

    /// Passes the costs of these nodes on to their successors.
    fn expand(&mut self, sources: &[u32]) -> Attempt<()> {
        let sources = sources.iter().map(|&node| node as usize);
        sources.clone().for_each(|node| self.labels.statuses[node] = Status::Expanded);
        if self.labels.keeping < Keeping::Edges {
            self.labels.frontier.links.clear();
            self.labels.expand(sources.clone())?;
            return sources.enumerate().try_for_each(|(expansion, node)| self.relax(node, expansion));
        }
        let unstored: Vec<usize> = sources.clone().filter(|&node| self.labels.expansions[node] == Link::NONE).collect();
        for (&node, expansion) in unstored.iter().zip(self.labels.frontier.links.ends.len()..) {
            self.labels.expansions[node] = Link::to(expansion);
        }
        self.labels.expand(unstored)?;
        for node in sources {
            let expansion = self.labels.expansions[node].get();
            self.relax(node, expansion.expect("internal error: a state is relaxed before it is expanded"))?;
        }
        Ok(())
    }

    /// `expansion` is the source's place among those of the stored edges.
    #[inline]
    fn relax(&mut self, source: usize, expansion: usize) -> Attempt<()> {
        self.labels.engine.watch.check()?;
        let aim = self.labels.aim;
        let so_far = self.labels.costs[source];
        let edges = self.labels.frontier.links.of(expansion);
        if edges.is_empty() && self.labels.engine.is_game() {
            self.labels.statuses[source] = Status::Goal;
            self.enqueue(source);
        }
        for (edge, number) in edges.zip(0..) {
            let Labels { frontier, costs, statuses, parents, .. } = &mut self.labels;
            let Some(cost) = aim.after(so_far, frontier.links.score(edge)) else {
                // Where costs only grow, that run is worse than any that has a cost.
                if !aim.is_monotone {
                    return Err(Refusal::ScoreOverflow.into());
                }
                self.has_overflowed = true;
                continue;
            };
            self.cheapest_edge = self.cheapest_edge.min(cost - so_far);
            let target = frontier.links.target(edge);
            if cost < costs[target] && statuses[target] != Status::Dead {
                self.improvements += usize::from(costs[target] != UNREACHED);
                costs[target] = cost;
                if let Some(parent) = parents.get_mut(target) {
                    *parent = Parent { node: Link::to(source), number };
                }
                self.enqueue(target);
            }
        }
        Ok(())
    }

    fn look_for_improving_cycles(&mut self) -> Attempt<()> {
        if std::mem::take(&mut self.improvements) > 0 && self.cheapest_edge < 0 {
            leave_improving_cycles(&mut self.labels)?;
        }
        Ok(())
    }

    /// Where every move costs something, no run comes back to the cost at which a state was dropped.
    fn may_have_lost_a_run(&self) -> bool {
        self.cheapest_edge <= 0 && self.audit.as_ref().is_some_and(Audit::has_drops)
    }

    fn passes_audit(&mut self) -> Attempt<bool> {
        let is_needed = self.may_have_lost_a_run();
        self.audit.as_mut().filter(|_| is_needed).map_or(Ok(true), |audit| audit.passes(&self.labels))
    }

    fn conclude(self) -> Attempt<Option<Optimum>> {
        let Search { labels, wanted, best, has_overflowed, .. } = self;
        let Some(goal) = best else {
            return if has_overflowed { Err(Refusal::ScoreOverflow.into()) } else { Ok(None) };
        };
        let cost = labels.costs[goal];
        if labels.keeping == Keeping::Costs {
            return Ok(Some(Optimum::of_cost(cost)));
        }
        let any_run = labels.run_to(goal).ok_or(Refusal::ImprovingCycle(None))?;
        if wanted < Wanted::FirstRun {
            return Ok(Some(Optimum { cost, extent: Wanted::AnyRun, run: Some(any_run), ties: None }));
        }
        let engine = labels.engine;
        let graph = labels.tight_graph(cost, |_| None)?;
        drop(labels);
        let mut optimum = Optimum::of_best_runs(engine, cost, &graph, wanted)?;
        // A false promise can leave a saving that was never passed on, so that no run has just this cost.
        optimum.run.get_or_insert(any_run);
        Ok(Some(optimum))
    }
}
