//! Finds every state that a run reaches, and keeps no edge.

use super::ranked_search::{RankedSearch, Unranked};
use super::seen::Seen;
use super::{Engine, Sweep};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Ending, Keys, Verdict, steps};
use crate::engine::store::Numbering;
use crate::engine::store::algebra::Presence;
use crate::engine::store::table::Table;
use std::ops::Range;

/// A search looks for ranks again once it has seen this many times as many states.
const LOOKS_APART: usize = 3;

pub enum Survey {
    Graph(Box<Reached>),
    /// Every layer.
    Sweep(Vec<Table>),
}

/// The states of a graph.
pub struct Reached {
    pub numbering: Numbering,
    pub(super) open: Listed,
    pub(super) finals: Listed,
    /// The places among the open states of each layer that is worth several threads.
    pub(super) wide_layers: Vec<Range<usize>>,
}

/// States in the order in which they were found.
#[derive(Default)]
pub(super) struct Listed {
    words: Vec<u64>,
    width: usize,
    /// Empty if all are [`Verdict::OPEN`].
    verdicts: Vec<Verdict>,
}

impl Listed {
    pub fn new(width: usize) -> Listed {
        Listed { width, ..Listed::default() }
    }

    pub fn keys(&self) -> Keys<'_> {
        Keys { words: &self.words, stride: self.width }
    }

    #[inline(always)]
    pub fn verdict(&self, place: usize) -> Verdict {
        self.verdicts.get(place).copied().unwrap_or(Verdict::OPEN)
    }

    #[inline(always)]
    fn push(&mut self, key: &[u64], verdict: Option<Verdict>) {
        match key {
            [word] => self.words.push(*word),
            _ => self.words.extend_from_slice(key),
        }
        self.verdicts.extend(verdict);
    }

    fn clear(&mut self) {
        self.words.clear();
        self.verdicts.clear();
    }

    pub fn retain(&mut self, is_kept: impl Fn(&[u64]) -> bool) {
        let mut kept = 0;
        for place in 0..self.keys().len() {
            if !is_kept(self.keys().record(place)) {
                continue;
            }
            self.words.copy_within(place * self.width..(place + 1) * self.width, kept * self.width);
            if !self.verdicts.is_empty() {
                self.verdicts[kept] = self.verdicts[place];
            }
            kept += 1;
        }
        self.words.truncate(kept * self.width);
        self.verdicts.truncate(kept);
    }
}

/// A breadth-first search.
struct Search {
    seen: Seen,
    /// The keys of the states that are to be expanded next, and a buffer for those after them.
    layer: Vec<u64>,
    fresh: Vec<u64>,
    open: Listed,
    finals: Listed,
    verdicts: Vec<Verdict>,
    scratch: Edges,
}

impl Search {
    fn new(engine: &Engine) -> Search {
        engine.observer.pass_begins();
        Search::resumed(engine, Seen::new(&engine.space.start), engine.space.start.clone())
    }

    fn resumed(engine: &Engine, seen: Seen, layer: Vec<u64>) -> Search {
        let start = &engine.space.start;
        Search {
            seen,
            layer,
            fresh: Vec::new(),
            open: Listed::new(start.len()),
            finals: Listed::new(start.len()),
            verdicts: Vec::new(),
            scratch: Edges::default(),
        }
    }

    /// Lists the current layer and finds the next. Gives the places of the open states that it listed.
    fn advance(&mut self, engine: &Engine) -> Attempt<Range<usize>> {
        let Search { seen, layer, fresh, open, finals, verdicts, scratch } = self;
        let keys = Keys { words: layer, stride: open.width };
        let found = seen.len();
        let first = open.keys().len();
        engine.observer.layer(keys.len(), keys)?;
        engine.watch.charge(size_of_val(keys.words))?;
        let mut expand = || {
            verdicts.clear();
            engine.add_verdicts(&[keys], scratch, verdicts)?;
            for (key, &verdict) in keys.records().zip(&*verdicts) {
                if verdict.is_final() {
                    finals.push(key, Some(verdict));
                } else {
                    open.push(key, engine.is_game().then_some(verdict));
                }
            }
            let places = first..open.keys().len();
            seen.push(engine, open.keys().part(places.clone()), fresh).map(|()| places)
        };
        let places = expand().map_err(|halt| engine.least_failure(halt, keys, found))?;
        std::mem::swap(layer, fresh);
        Ok(places)
    }

    /// Leaves the current layer, and keeps no list of it. If it `is_last` it is not expanded, and the search ends.
    fn pass_on(&mut self, engine: &Engine, is_last: bool) -> Attempt<()> {
        if is_last {
            let words = std::mem::take(&mut self.layer);
            let layer = Keys { words: &words, stride: self.open.width };
            return engine.observer.layer(layer.len(), layer);
        }
        self.advance(engine)?;
        self.open.clear();
        self.finals.clear();
        Ok(())
    }
}

impl Engine<'_> {
    pub(super) fn survey(&self) -> Attempt<Survey> {
        let Some(schedule) = self.space.schedule else { return Ok(Survey::Graph(Box::new(self.reach()?))) };
        let mut sweep = Sweep::begin(self, &[])?;
        let mut layers = Vec::new();
        for task in steps(schedule) {
            if sweep.layer.len() == 0 {
                break;
            }
            sweep.try_step(self, task, &Presence)?;
            sweep.report(self)?;
            layers.push(sweep.take_previous());
        }
        layers.push(sweep.layer);
        Ok(Survey::Sweep(layers))
    }

    fn reach(&self) -> Attempt<Reached> {
        let mut search = Search::new(self);
        let mut wide_layers = Vec::new();
        while !search.layer.is_empty() {
            let places = search.advance(self)?;
            wide_layers.extend(self.is_shared(places.len()).then_some(places));
        }
        self.quotient.inspect(|quotient| quotient.note_proved());
        let Search { seen, open, finals, .. } = search;
        Ok(Reached { numbering: seen.into_numbering(self)?, open, finals, wide_layers })
    }

    /// The number of states at each distance from the start of a graph, up to `farthest`.
    pub(in crate::engine) fn sizes_by_distance(&self, farthest: usize) -> Attempt<Vec<usize>> {
        let mut search = Search::new(self);
        let mut sizes = Vec::new();
        let may_rank = self.space.width() == 1 && self.space.ending != Ending::Goal && Technique::RankedSearch.is_on();
        let mut next_look = if may_rank { self.tuning.ranked_states } else { usize::MAX };
        while !search.layer.is_empty() {
            if search.seen.len() >= next_look {
                next_look = search.seen.len().saturating_mul(LOOKS_APART);
                // Where no move leads back, each layer tends to have new halves, and ranking them costs more than hashing.
                if let Some(seen) = search.seen.keys_if_revisited(self, Keys { words: &search.layer, stride: 1 })
                    && let Some(ranked) = RankedSearch::of(self, &seen, &search.layer)?
                {
                    drop(search);
                    let Some(Unranked { seen, layer }) = ranked.add_sizes(self, &mut sizes, farthest)? else { break };
                    next_look = LOOKS_APART * seen.len();
                    search = Search::resumed(self, Seen::of_keys(&seen, &self.tuning), layer);
                    continue;
                }
            }
            sizes.push(search.layer.len() / self.space.width());
            search.pass_on(self, sizes.len() > farthest)?;
        }
        Ok(sizes)
    }

    /// Tells `visit` of the states at each distance from the start of a graph, up to `farthest`, and holds no list.
    pub(in crate::engine) fn each_distance(&self, farthest: usize, mut visit: impl FnMut(Keys)) -> Attempt<()> {
        let mut search = Search::new(self);
        for distance in 0..=farthest {
            if search.layer.is_empty() {
                break;
            }
            visit(Keys { words: &search.layer, stride: self.space.width() });
            search.pass_on(self, distance == farthest)?;
        }
        Ok(())
    }
}
