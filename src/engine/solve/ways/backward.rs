//! The passes from the goal to the start: which lanes are live, and in how many ways each finishes.

use super::shape::Shape;
use crate::base::diagnostic::Outcome;
use crate::contract::{Attempt, MOST_LANES, Refusal};
use crate::engine::flow::Engine;
use crate::engine::solve::weight::Weight;
use crate::engine::store::lanes::{Bits, each_pair, with_lane_words};
use crate::engine::store::with_best_instructions;
use std::ops::Range;

/// Which counts can be read afterwards.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Start,
    Levels,
}

/// One thread's stretch of a level.
struct Piece<'a, T> {
    nodes: Range<usize>,
    numbers: &'a mut [T],
    overflowed: bool,
}

impl Shape {
    /// Cuts a level's numbers into one piece for each stretch of its nodes.
    fn pieces<'a, T>(&self, engine: &Engine, level: usize, mut numbers: &'a mut [T]) -> Vec<Piece<'a, T>> {
        let nodes = self.nodes(level);
        let length = nodes.len().div_ceil(engine.workers.stretches(self.sizes[level] / 4)).max(1);
        let cut = |start: usize| {
            let piece;
            (numbers, piece) = std::mem::take(&mut numbers).split_at_mut(self.offsets[start] as usize);
            Piece { nodes: start..nodes.end.min(start + length), numbers: piece, overflowed: false }
        };
        nodes.clone().step_by(length).rev().map(cut).collect()
    }

    /// Drops the lanes from which the goal can't be reached.
    pub(super) fn keep_live<const WORDS: usize>(&mut self, engine: &Engine) -> Attempt<()> {
        let mut live = std::mem::take(&mut self.live);
        for level in (0..self.sizes.len()).rev() {
            engine.watch.check()?;
            let nodes = self.nodes(level);
            let (own, later) = live[nodes.start * WORDS..].split_at_mut(nodes.len() * WORDS);
            let length = nodes.len().div_ceil(engine.workers.stretches(nodes.len())).max(1);
            let mut pieces: Vec<_> =
                own.chunks_mut(length * WORDS).zip(self.offsets[nodes.clone()].chunks_mut(length)).collect();
            let graph = &self.graph;
            let lanes = &self.lanes;
            let later = &*later;
            engine.workers.each(nodes.len(), &mut pieces, |piece, (sets, counts)| {
                with_best_instructions(
                    #[inline(always)]
                    || {
                        for ((set, count), node) in sets
                            .as_chunks_mut::<WORDS>()
                            .0
                            .iter_mut()
                            .zip(counts.iter_mut())
                            .zip(nodes.start + piece * length..)
                        {
                            let mut open = if graph.is_goal(node) { Bits(*set) } else { Bits::EMPTY };
                            for (edge, target) in graph.successors(node) {
                                let shift = graph.links.shift(edge);
                                open =
                                    open.or(Bits::at(later, target - nodes.end).down(shift).and(lanes.fitting(shift)));
                            }
                            *set = open.and(Bits(*set)).0;
                            *count = Bits(*set).len() as u32;
                        }
                    },
                )
            });
            for offset in &mut self.offsets[nodes] {
                let start = u32::try_from(self.sizes[level]).map_err(|_| Refusal::TooLarge)?;
                let lanes = std::mem::replace(offset, start) as usize;
                self.sizes[level] = self.sizes[level].checked_add(lanes).ok_or(Refusal::TooLarge)?;
            }
        }
        self.live = live;
        Ok(())
    }

    /// Gives `None` if the counts don't fit in `T`.
    pub(super) fn count_back<T: Weight>(&self, engine: &Engine, keep: Keep) -> Outcome<Option<Vec<Vec<T>>>> {
        let mut counts = vec![Vec::<T>::new(); self.sizes.len()];
        let mut spare = Vec::new();
        let reuses = keep == Keep::Start && self.is_layered;
        for level in (0..self.sizes.len()).rev() {
            engine.watch.charge_each(self.sizes[level], size_of::<T>())?;
            // Fresh zeros take no memory until the threads write them.
            let size = self.sizes[level];
            let mut numbers = std::mem::take(&mut spare);
            if numbers.len() < size {
                numbers = vec![T::default(); if reuses { size + size / 2 } else { size }];
            }
            let mut pieces = self.pieces(engine, level, &mut numbers[..size]);
            engine.workers.each(self.sizes[level], &mut pieces, |_, piece| {
                with_lane_words!(self.lanes.words, WORDS => self.count_piece::<WORDS, T>(level, piece, &counts));
            });
            if pieces.iter().any(|piece| piece.overflowed) {
                return Ok(None);
            }
            counts[level] = numbers;
            if reuses && level + 1 < counts.len() {
                spare = std::mem::take(&mut counts[level + 1]);
            }
        }
        Ok(Some(counts))
    }

    #[inline(never)]
    fn count_piece<const WORDS: usize, T: Weight>(&self, level: usize, piece: &mut Piece<T>, counts: &[Vec<T>]) {
        piece.overflowed = with_best_instructions(
            #[inline(always)]
            || self.pull::<WORDS, T>(level, piece.nodes.clone(), piece.numbers, counts),
        );
    }

    #[inline(always)]
    fn pull<const WORDS: usize, T: Weight>(
        &self,
        level: usize,
        nodes: Range<usize>,
        mut numbers: &mut [T],
        counts: &[Vec<T>],
    ) -> bool {
        let mut overflowed = false;
        let mut scratch = [0; MOST_LANES];
        for node in nodes {
            let live = Bits::<WORDS>::at(&self.live, node);
            if live.is_empty() {
                continue;
            }
            let own;
            (own, numbers) = numbers.split_at_mut(live.len());
            own.fill(u8::from(self.graph.is_goal(node)).into());
            for (edge, target) in self.graph.successors(node) {
                let shift = self.graph.links.shift(edge);
                let (target_live, carried) = self.carried(live, shift, target);
                let onward = &counts[self.level_after(level, target)][self.offsets[target] as usize..];
                each_pair(
                    live,
                    target_live,
                    carried,
                    shift,
                    &mut scratch,
                    #[inline(always)]
                    |here, there| overflowed |= own[here].add(&onward[there]),
                );
            }
        }
        overflowed
    }
}
