//! The pass from the start to the goal. The runs through an edge are the ways to reach it times the
//! ways to finish from it.
//!
//! Threads take a stretch of a level each, and keep their own sums for later levels, which are then added up.

use super::shape::Shape;
use crate::base::diagnostic::Outcome;
use crate::contract::{MOST_LANES, Marking};
use crate::engine::flow::Engine;
use crate::engine::solve::weight::Weight;
use crate::engine::store::lanes::{Bits, each_pair, has_lane, with_lane_words};
use crate::engine::store::with_best_instructions;
use dashu_int::{IBig, UBig};
use std::ops::Range;

/// Adding up the sums of more threads than this would take as long as making them.
const MOST_THREADS: usize = 4;

/// What the runs that meet the goal add up to.
#[derive(Default)]
pub struct Totals {
    /// How often each mark is made, in the order of their numbers.
    pub marks: Vec<UBig>,
    pub score: IBig,
}

// Long arithmetic is kept out of the loop over edges, of which there are many copies.
impl Totals {
    #[inline(never)]
    fn add_mark(&mut self, mark: usize, runs: impl Weight) {
        self.marks[mark] += runs.into();
    }

    #[inline(never)]
    fn add_score(&mut self, score: i64, runs: impl Weight) {
        self.score += IBig::from(runs.into()) * score;
    }
}

/// Where some runs end, and how many.
pub struct Finish {
    pub node: usize,
    pub lane: usize,
    pub runs: UBig,
}

/// One thread's part.
struct Pass<'a, T> {
    shape: &'a Shape,
    /// For each level, the ways to finish from each live lane, and the ways to reach it.
    onward: &'a [Vec<T>],
    so_far: Vec<Vec<T>>,
    /// Those of the edges still to come.
    marks: &'a [Marking],
    /// What is not yet in the totals' marks.
    mark_sums: Vec<T>,
    totals: Totals,
    /// Those in its stretch of the current level, if they are wanted.
    endings: Option<Vec<Finish>>,
    scratch: [u16; MOST_LANES],
}

impl Shape {
    pub(super) fn count_forward<T: Weight>(
        &self,
        engine: &Engine,
        onward: &[Vec<T>],
        mut endings: Option<&mut Vec<Finish>>,
    ) -> Outcome<Totals> {
        let marks = &self.graph.links.marks[..];
        let mark_count = marks.iter().map(|marking| marking.mark.place() + 1).fold(0, usize::max);
        let new_pass = |_| Pass {
            shape: self,
            onward,
            so_far: vec![Vec::new(); self.sizes.len()],
            marks,
            mark_sums: vec![T::default(); mark_count],
            totals: Totals { marks: vec![UBig::ZERO; mark_count], ..Totals::default() },
            endings: endings.is_some().then(Vec::new),
            scratch: [0; MOST_LANES],
        };
        let threads_for =
            |size: usize| engine.workers.stretches(size / 4).min(engine.workers.threads()).min(MOST_THREADS);
        let threads = self.sizes.iter().map(|&size| threads_for(size)).fold(1, usize::max);
        let mut passes: Vec<Pass<T>> = (0..threads).map(new_pass).collect();
        passes[0].so_far[0].resize(self.sizes[0], 1.into());
        for (level, &size) in self.sizes.iter().enumerate() {
            let sharing = threads_for(size).min(threads);
            engine.watch.charge(self.sizes.get(level + 1).map_or(0, |next| sharing * next * size_of::<T>()))?;
            let numbers = take_sums(&mut passes, level);
            let nodes = self.nodes(level);
            engine.workers.each(size, &mut passes[..sharing], |place, pass| {
                let [start, end] = [place, place + 1].map(|place| nodes.start + nodes.len() * place / sharing);
                with_lane_words!(self.lanes.words, WORDS => pass.follow::<WORDS>(level, start..end, &numbers));
            });
            if let Some(endings) = &mut endings {
                passes.iter_mut().filter_map(|pass| pass.endings.as_mut()).for_each(|own| endings.append(own));
            }
        }
        let mut totals = Totals { marks: vec![UBig::ZERO; mark_count], ..Totals::default() };
        for pass in passes {
            totals.score += pass.totals.score;
            for ((total, long), short) in totals.marks.iter_mut().zip(pass.totals.marks).zip(pass.mark_sums) {
                *total += long + short.into();
            }
        }
        Ok(totals)
    }
}

/// The ways to reach a level, by all the threads' edges. None is more than the number of runs, so none overflows.
fn take_sums<T: Weight>(passes: &mut [Pass<T>], level: usize) -> Vec<T> {
    let parts = passes.iter_mut().map(|pass| std::mem::take(&mut pass.so_far[level])).filter(|part| !part.is_empty());
    let add = |mut sums: Vec<T>, part: Vec<T>| {
        sums.iter_mut().zip(&part).for_each(|(sum, more)| _ = sum.add(more));
        sums
    };
    parts.fold(Vec::new(), |sums, part| if sums.is_empty() { part } else { add(sums, part) })
}

/// Adds one for each live lane of a goal, which has these ways to reach it.
#[inline(never)]
fn add_endings<T: Weight>(endings: &mut Vec<Finish>, node: usize, (live, lanes): (&[u64], usize), numbers: &[T]) {
    let lanes = (0..lanes).filter(|&lane| has_lane(live, lane));
    endings.extend(lanes.zip(numbers).map(|(lane, runs)| Finish { node, lane, runs: runs.to_big() }));
}

impl<T: Weight> Pass<'_, T> {
    /// Follows the edges of some nodes of a level, which has these ways to reach it.
    #[inline(never)]
    fn follow<const WORDS: usize>(&mut self, level: usize, nodes: Range<usize>, numbers: &[T]) {
        with_best_instructions(
            #[inline(always)]
            || self.leave::<WORDS>(level, nodes, numbers),
        )
    }

    #[inline(always)]
    fn leave<const WORDS: usize>(&mut self, level: usize, nodes: Range<usize>, numbers: &[T]) {
        let shape = self.shape;
        let first_edge = nodes.start.checked_sub(1).map_or(0, |before| shape.graph.links.ends[before]);
        self.marks = &self.marks[self.marks.partition_point(|mark| mark.edge < first_edge)..];
        for node in nodes {
            let live = Bits::<WORDS>::at(&shape.live, node);
            if live.is_empty() {
                continue;
            }
            let own = &numbers[shape.offsets[node] as usize..];
            if let Some(endings) = &mut self.endings
                && shape.graph.is_goal(node)
            {
                add_endings(endings, node, (&live.0, shape.lanes.count), own);
            }
            for (edge, target) in shape.graph.successors(node) {
                self.cross(live, own, edge, target, shape.level_after(level, target));
            }
        }
    }

    #[inline(always)]
    fn cross<const WORDS: usize>(&mut self, live: Bits<WORDS>, own: &[T], edge: usize, target: usize, level: usize) {
        let shape = self.shape;
        let links = &self.shape.graph.links;
        let shift = links.shift(edge);
        let offset = shape.offsets[target] as usize;
        let (target_live, carried) = shape.carried(live, shift, target);
        if self.so_far[level].is_empty() {
            self.begin(level);
        }
        let arrived = &mut self.so_far[level][offset..];
        let rest = &self.onward[level][offset..];
        self.marks = &self.marks[self.marks.iter().take_while(|mark| (mark.edge as usize) < edge).count()..];
        let score = if links.scores.is_empty() { 0 } else { links.scores[edge] };
        if score == 0 && self.marks.first().is_none_or(|mark| mark.edge as usize != edge) {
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

    #[cold]
    #[inline(never)]
    fn begin(&mut self, level: usize) {
        self.so_far[level].resize(self.shape.sizes[level], T::default());
    }

    #[inline(always)]
    fn credit(&mut self, edge: usize, score: i64, runs: T) {
        for mark in self.marks.iter().take_while(|mark| mark.edge as usize == edge).map(|mark| mark.mark.place()) {
            // A run may make a mark many times, so this sum can outgrow the total.
            let before = self.mark_sums[mark].clone();
            if self.mark_sums[mark].add(&runs) {
                self.totals.add_mark(mark, before);
                self.mark_sums[mark] = runs.clone();
            }
        }
        if score != 0 {
            self.totals.add_score(score, runs);
        }
    }
}
