//! The best run of a graph, which may be infinite if its costs or its estimate allow stopping.
//!
//! This is A*; without an estimate, Dijkstra's algorithm; and if every move then costs one, breadth-first search.
//! A state's *bound* is its cost so far plus its estimate. Open states of the least bound are expanded together, on
//! all threads, and the search ends when that bound can't improve on a run. Unless ties are wanted, the deepest of them
//! go first, a few at a time. An estimate need not be consistent: a state that is reached again more cheaply is opened
//! again.
//!
//! Three things can upset this, and each has its own file: states that others beat (`dominance`),
//! dropping one that was needed after all (`audit`), and cycles of negative cost (`improving`).

use super::aim::{Optimum, UNREACHED, Wanted};
use super::audit::Audit;
use super::deepening::{Deepening, Iteration, Level};
use super::dominance::{Domination, Rivals, Ties};
use super::improving::leave_improving_cycles;
use super::incumbent::{Incumbent, NO_RUN};
use super::labels::{Keeping, Labels, Parent, Status};
use super::open::Open;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Halt, Method, Refusal};
use crate::engine::flow::Engine;
use crate::engine::store::Link;

/// About what a state takes besides the words of its key, which are held twice.
const BYTES_FOR_A_STATE: usize = 48;

/// Deepening that memory hasn't forced is given up after this many states for each that is stored.
const DEEPENED_FOR_A_STATE: usize = 2048;

struct Search<'a> {
    labels: Labels<'a>,
    wanted: Wanted,
    incumbent: &'a Incumbent<'a>,
    open: Open,
    has_deepened: bool,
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

pub fn optimum(engine: &Engine, incumbent: &Incumbent, wanted: Wanted) -> Attempt<Option<Optimum>> {
    let mut search = Search::new(engine, incumbent, wanted, Ties::for_finding(wanted))?;
    let is_sound = match search.run() {
        // A search that has lost its best run goes on to states that it would never have met, and to their errors.
        Err(Halt::Failed(_) | Halt::Refused(_)) if search.may_have_lost_a_run() && !engine.watch.stopped() => false,
        ended => ended?,
    };
    if !is_sound {
        engine.usage.note(Technique::StrictSearch);
        search = Search::new(engine, incumbent, wanted, Ties::Kept)?;
        search.run()?;
    }
    search.conclude()
}

impl<'a> Search<'a> {
    fn new(engine: &'a Engine, incumbent: &'a Incumbent, wanted: Wanted, ties: Ties) -> Attempt<Search<'a>> {
        let aim = incumbent.aim;
        engine.observer.pass_begins();
        let needs_audit = ties == Ties::Dropped && engine.space.wants.scores && !engine.space.preferences.is_empty();
        // A run shows whether a promise was false, and parents show improving cycles.
        let keeping = match wanted {
            _ if needs_audit => Keeping::Edges,
            Wanted::Cost if aim.is_monotone && engine.space.preferences.is_empty() => Keeping::Costs,
            Wanted::Existence | Wanted::Cost | Wanted::AnyRun => Keeping::Parents,
            Wanted::FirstRun | Wanted::Ties | Wanted::AllRuns => Keeping::Edges,
        };
        let mut search = Search {
            labels: Labels::new(engine, aim, keeping)?,
            wanted,
            incumbent,
            open: Open::default(),
            has_deepened: false,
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
        let Labels { engine, aim, .. } = self.labels;
        // Where every move raises the bound, no state is deeper than another.
        let takes_all = self.wanted >= Wanted::FirstRun || !(aim.is_estimated || engine.space.wants.scores);
        while let Some(bound) = self.open.least_bound().filter(|&bound| self.is_promising(bound)) {
            if !self.may_have_lost_a_run() {
                self.incumbent.raise_bound(bound);
            }
            if let Some(allowance) = self.deepening_allowance()
                && self.deepen(bound, allowance)?
            {
                engine.observer.won_by(Method::IdaStar);
                return Ok(true);
            }
            let nodes = self.open.take(bound, if takes_all { usize::MAX } else { self.open.share_of_ties(bound) });
            let batch = self.admit(bound, nodes)?;
            self.labels.report(&batch)?;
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
        let best = self.best.map_or(NO_RUN, |goal| self.labels.costs[goal].into()).min(self.incumbent.cost());
        bound < best || (bound == best && self.wanted >= Wanted::FirstRun)
    }

    /// Deepening is tried once while the search grows like a tree, and takes over for good if memory is running out.
    fn deepening_allowance(&self) -> Option<usize> {
        let engine = self.labels.engine;
        if !engine.may_use(Method::IdaStar) {
            return None;
        }
        let states = self.labels.len();
        let bytes = states * (BYTES_FOR_A_STATE + 16 * engine.space.width());
        let is_worth_a_try = !self.has_deepened && states >= engine.tuning.deepened_states && self.open.grows_fast();
        match bytes as u64 > engine.watch.budget.limit() / 3 {
            true => Some(usize::MAX),
            false => is_worth_a_try.then_some(states.saturating_mul(DEEPENED_FOR_A_STATE)),
        }
    }

    /// Searches on from the open states without storing any, and tells whether that has finished the job.
    fn deepen(&mut self, mut threshold: i128, allowance: usize) -> Attempt<bool> {
        self.has_deepened = true;
        let labels = &self.labels;
        let mut deepening = Deepening::new(labels.engine, allowance)?;
        while self.is_promising(threshold) {
            self.incumbent.raise_bound(threshold);
            let mut open = self.open.all().filter(|&(bound, node)| labels.is_open_at(node, bound)).peekable();
            let mut roots = Level::default();
            while let Some((_, node)) = open.next_if(|&(bound, _)| bound <= threshold) {
                let behind = labels.parents[node].node.get().unwrap_or(node);
                let keys = &labels.frontier.keys;
                roots.add_root(node as u32, keys.of(node), keys.of(behind), labels.costs[node] as u32);
            }
            match deepening.iterate(roots, threshold.min(i64::MAX.into()) as i64)? {
                Iteration::OutOfAllowance => return Ok(false),
                Iteration::Exhausted(beyond) => {
                    threshold = beyond.map_or(NO_RUN, i128::from).min(open.next().map_or(NO_RUN, |(bound, _)| bound));
                }
                Iteration::Found(root, rest) => {
                    let mut run = labels.run_to(root as usize).ok_or(Refusal::ImprovingCycle(None))?;
                    run.extend(rest);
                    self.incumbent.improve(run.len() as i64, run)?;
                    break;
                }
            }
        }
        Ok(true)
    }

    /// Takes note of a node whose cost has just fallen.
    #[inline]
    fn enqueue(&mut self, node: usize) {
        let costs = &self.labels.costs;
        if self.labels.statuses[node] != Status::Goal {
            let bound = self.labels.bound(node);
            if self.is_promising(bound) {
                self.open.add(node, bound, self.labels.estimate(node));
            }
        } else if self.best.is_none_or(|best| costs[node] < costs[best]) {
            self.best = Some(node);
        }
    }

    /// Those of the nodes that still have this bound, and that no other beats.
    fn admit(&mut self, bound: i128, mut nodes: Vec<u32>) -> Attempt<Vec<u32>> {
        let labels = &self.labels;
        nodes.retain(|&node| labels.is_open_at(node as usize, bound));
        if labels.engine.space.preferences.is_empty() {
            return Ok(nodes);
        }
        let mut admitted = Vec::with_capacity(nodes.len());
        for node in nodes {
            labels.engine.watch.check()?;
            let domination =
                self.rivals.admit(node, labels.frontier.keys.of(node as usize), labels.costs[node as usize])?;
            match (domination, &mut self.audit) {
                (Domination::Unbeaten, _) => admitted.push(node),
                (Domination::Matched(rival), Some(audit)) => audit.note(node, rival),
                (Domination::Matched(_) | Domination::Beaten, _) => {}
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
        let Search { labels, wanted, incumbent, best, has_overflowed, .. } = self;
        // With ties wanted, only a false estimate loses that run, which then shows it.
        if incumbent.cost() < best.map_or(NO_RUN, |goal| labels.costs[goal].into()) {
            return Ok(incumbent.as_optimum(Wanted::AnyRun));
        }
        let Some(goal) = best else {
            return if has_overflowed { Err(Refusal::ScoreOverflow.into()) } else { Ok(None) };
        };
        let cost = labels.costs[goal];
        if labels.keeping == Keeping::Costs {
            return Ok(Some(Optimum::of_cost(cost)));
        }
        let any_run = labels.run_to(goal).ok_or(Refusal::ImprovingCycle(None))?;
        if wanted < Wanted::FirstRun {
            return Ok(Some(Optimum { extent: Wanted::AnyRun, run: Some(any_run), ..Optimum::of_cost(cost) }));
        }
        let engine = labels.engine;
        let graph = labels.tight_graph(cost, |_| None)?;
        drop(labels);
        let mut optimum = Optimum::of_best_runs(engine, cost, graph, wanted)?;
        // A false promise can leave a saving that was never passed on, so that no run has just this cost.
        optimum.run.get_or_insert(any_run);
        Ok(Some(optimum))
    }
}
