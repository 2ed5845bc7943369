//! The pass from the start to the goal. The runs through an edge are the ways to reach it times the
//! ways to finish from it.

use super::{Shape, Totals, Weight};
use crate::base::diagnostic::Outcome;
use crate::engine::lanes::{Bits, each_pair, has_lane};
use crate::engine::workers::with_best_instructions;
use crate::engine::{Engine, Lanes};
use dashu_int::{IBig, UBig};

struct Pass<'a, T> {
    shape: &'a Shape,
    /// For each level, the ways to finish from each live lane, and the ways to reach it.
    onward: &'a [Vec<T>],
    so_far: Vec<Vec<T>>,
    /// Those of the edges still to come.
    marks: &'a [[u32; 2]],
    /// What is not yet in the totals' marks.
    mark_sums: Vec<T>,
    totals: Totals,
    scratch: [u16; Lanes::MOST],
}

impl Shape {
    pub(super) fn count_forward<const WORDS: usize, T: Weight>(
        &self,
        engine: &Engine,
        onward: &[Vec<T>],
        endings: bool,
    ) -> Outcome<Totals> {
        let marks = &self.graph.links.marks[..];
        let mark_count = marks.iter().map(|mark| mark[1] as usize + 1).max().unwrap_or(0);
        let mut pass = Pass {
            shape: self,
            onward,
            so_far: vec![Vec::new(); self.sizes.len()],
            marks,
            mark_sums: vec![T::default(); mark_count],
            totals: Totals { marks: vec![UBig::ZERO; mark_count], ..Totals::default() },
            scratch: [0; Lanes::MOST],
        };
        pass.so_far[0].resize(self.sizes[0], 1.into());
        for level in 0..self.sizes.len() {
            engine.watch.check()?;
            with_best_instructions(
                #[inline(always)]
                || pass.leave_level::<WORDS>(level, endings),
            );
        }
        pass.totals.marks.iter_mut().zip(pass.mark_sums).for_each(|(total, sum)| *total += sum.into());
        Ok(pass.totals)
    }
}

impl<T: Weight> Pass<'_, T> {
    #[inline(always)]
    fn leave_level<const WORDS: usize>(&mut self, level: usize, endings: bool) {
        let (shape, numbers) = (self.shape, std::mem::take(&mut self.so_far[level]));
        for node in shape.nodes(level) {
            let live = Bits::<WORDS>::at(&shape.graph.lanes, node);
            if live.is_empty() {
                continue;
            }
            let own = &numbers[shape.offsets[node] as usize..];
            if endings && shape.graph.is_goal(node) {
                let lanes = (0..shape.lanes.count).filter(|&lane| has_lane(&live.0, lane));
                self.totals.endings.extend(lanes.zip(own).map(|(lane, count)| (node, lane, count.to_big())));
            }
            for (edge, target) in shape.graph.successors(node) {
                self.cross(live, own, edge, target, shape.level_after(level, target));
            }
        }
    }

    #[inline(always)]
    fn cross<const WORDS: usize>(&mut self, live: Bits<WORDS>, own: &[T], edge: usize, target: usize, level: usize) {
        let (shape, links) = (self.shape, &self.shape.graph.links);
        let (shift, offset) = (links.shift(edge), shape.offsets[target] as usize);
        let (target_live, carried) = shape.carried(live, shift, target);
        self.so_far[level].resize(shape.sizes[level], T::default());
        let (arrived, rest) = (&mut self.so_far[level][offset..], &self.onward[level][offset..]);
        self.marks = &self.marks[self.marks.iter().take_while(|mark| (mark[0] as usize) < edge).count()..];
        let score = links.scores.get(edge).copied().unwrap_or(0);
        if score == 0 && self.marks.first().is_none_or(|mark| mark[0] as usize != edge) {
            return each_pair(
                live,
                target_live,
                carried,
                shift,
                &mut self.scratch,
                #[inline(always)]
                |here, there| _ = arrived[there].add(&own[here]),
            );
        }
        let mut runs = T::default();
        each_pair(
            live,
            target_live,
            carried,
            shift,
            &mut self.scratch,
            #[inline(always)]
            |here, there| {
                arrived[there].add(&own[here]);
                runs.add(&own[here].times(&rest[there]));
            },
        );
        self.credit(edge, score, runs);
    }

    #[inline(always)]
    fn credit(&mut self, edge: usize, score: i64, runs: T) {
        for mark in self.marks.iter().take_while(|mark| mark[0] as usize == edge).map(|mark| mark[1] as usize) {
            // A run may make a mark many times, so this sum can outgrow the total.
            let before = self.mark_sums[mark].clone();
            if self.mark_sums[mark].add(&runs) {
                self.totals.marks[mark] += before.into();
                self.mark_sums[mark] = runs.clone();
            }
        }
        if score != 0 {
            self.totals.score += IBig::from(runs.into()) * score;
        }
    }
}
