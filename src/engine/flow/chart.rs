//! Decides whether a model's edges are kept, or made again when they are needed.
//!
//! Keeping them is faster for a small model, for one whose code is slow, and for one with cycles. So every model
//! begins that way, and begins again without edges once it has proved to be none of these, or too large.

use super::explore::Exploration;
use super::{Engine, Explored, Snag, Survey};
use crate::contract::{Attempt, Keys, Method, Task};
use crate::engine::store::Loops;

/// What a stored graph takes at the height of solving it, for each byte of its edges and for each state.
const BYTES_FOR_A_BYTE: usize = 3;
const BYTES_FOR_A_STATE: usize = 100;
/// A guess for a sweep, with its edges.
const BYTES_FOR_A_SWEPT_STATE: usize = 1000;

/// What the question can do about cycles when it has no edges.
#[derive(Clone, Copy, PartialEq)]
pub enum Cycles {
    NeedEdges,
    /// Except for an edge from a state to itself.
    LongNeedEdges,
    AreSlow,
}

#[derive(PartialEq)]
enum Known {
    Nothing,
    Cycle,
}

impl Engine<'_> {
    /// Works out values that go backwards: by `stored` from the edges, or by `pulled` without them.
    pub fn backwards<T>(
        &self,
        cycles: Cycles,
        stored: impl FnOnce(Explored) -> Attempt<T>,
        pulled: impl FnOnce(Survey) -> Attempt<Result<T, Snag>>,
    ) -> Attempt<T> {
        match self.graph_if_best(cycles)? {
            Some(explored) => stored(explored),
            None => self.without_edges(stored, pulled),
        }
    }

    /// Gives `None` if the model is large, and its edges are better made again.
    pub(in crate::engine) fn graph_if_best(&self, cycles: Cycles) -> Attempt<Option<Explored>> {
        if !self.may_use(Method::BackwardPass) {
            return self.graph().map(Some);
        }
        let stored =
            if self.space.schedule.is_some() { self.small_sweep()? } else { self.small_graph(cycles, Known::Nothing)? };
        if stored.is_none() {
            self.observer.abandoned(Method::SmallGraph, "the model is large");
        }
        Ok(stored)
    }

    /// By `pulled`, unless that turns out to need the edges.
    pub(in crate::engine) fn without_edges<T>(
        &self,
        stored: impl FnOnce(Explored) -> Attempt<T>,
        pulled: impl FnOnce(Survey) -> Attempt<Result<T, Snag>>,
    ) -> Attempt<T> {
        pulled(self.survey()?)?.or_else(|snag| {
            self.abandon_pull(snag);
            stored(self.graph()?)
        })
    }

    pub(in crate::engine) fn abandon_pull(&self, snag: Snag) {
        let reason = match snag {
            Snag::Cycle => "the model has a cycle",
            Snag::Unfit => "some state can't be given a value from its edges alone",
        };
        self.observer.abandoned(Method::BackwardPass, reason);
    }

    /// The edges of a graph that is known to have a cycle, if they fit.
    pub(in crate::engine) fn cyclic_graph_if_it_fits(&self) -> Attempt<Option<Explored>> {
        self.small_graph(Cycles::AreSlow, Known::Cycle)
    }

    /// Whether a stored graph of this many states may go on growing, if solving it would take `bytes`.
    fn may_store(&self, states: usize, bytes: usize) -> bool {
        states <= self.tuning.stored_states_at_most && self.watch.budget.has_room(bytes)
    }

    fn small_graph(&self, cycles: Cycles, known: Known) -> Attempt<Option<Explored>> {
        let loops = if cycles == Cycles::LongNeedEdges { Loops::AreHarmless } else { Loops::AreCycles };
        let mut exploration = Exploration::new(self);
        let mut next_look = self.tuning.stored_states;
        let mut is_cyclic = known == Known::Cycle;
        while exploration.layer().is_some() {
            let states = exploration.frontier.len();
            if states > next_look {
                next_look = states + states / 2;
                let links = &exploration.frontier.links;
                is_cyclic = is_cyclic || links.has_cycle(loops);
                let is_faster = is_cyclic || !self.is_fast(Task::Moves);
                let is_needed = is_cyclic && cycles != Cycles::AreSlow;
                let bytes = links
                    .bytes()
                    .saturating_mul(BYTES_FOR_A_BYTE)
                    .saturating_add(states.saturating_mul(BYTES_FOR_A_STATE));
                if !(is_needed || (is_faster && self.may_store(states, bytes))) {
                    return Ok(None);
                }
            }
            exploration.advance(self)?;
        }
        Ok(Some(exploration.finish(self)))
    }

    fn small_sweep(&self) -> Attempt<Option<Explored>> {
        let mut states = 0;
        let mut next_look = self.tuning.stored_states;
        let mut previous = None;
        let mut is_large = false;
        let (levelled, keys) = self.unroll(|task, layer: Keys| {
            states += layer.len();
            if let Some(previous) = previous.replace(task)
                && states > next_look
            {
                next_look = states + states / 2;
                is_large =
                    self.is_fast(previous) || !self.may_store(states, states.saturating_mul(BYTES_FOR_A_SWEPT_STATE));
            }
            is_large
        })?;
        if is_large {
            return Ok(None);
        }
        let (levelled, keys) = self.judge_last_layer(levelled, keys)?;
        Ok(Some(Explored { graph: levelled.graph, keys }))
    }
}
