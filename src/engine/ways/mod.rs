//! The number of ways to finish from each state of a stored graph, and what they answer:
//! counts, marginals and the run of any rank.
//!
//! A node holds one number for each live lane: those that can be reached and also completed.

use super::graph::{Graph, NOWHERE, too_large};
use super::lanes::{Bits, has_lane, with_lane_words};
use super::workers::with_best_instructions;
use super::{Engine, Lanes, Path};
use crate::diagnostic::Outcome;
use dashu_int::{IBig, UBig};
use std::ops::Range;

/// A count in a machine word or two, or of any size.
trait Weight: Clone + Default + From<u8> + Into<UBig> + Send + Sync + 'static {
    /// Tells whether the sum overflowed.
    fn add(&mut self, other: &Self) -> bool;
    /// Only for products that are part of the total, and so fit.
    fn times(&self, other: &Self) -> Self;

    fn to_big(&self) -> UBig {
        self.clone().into()
    }
}

macro_rules! machine_weight {
    ($($word:ty),*) => {$(
        impl Weight for $word {
            #[inline(always)]
            fn add(&mut self, other: &Self) -> bool {
                let overflowed;
                (*self, overflowed) = self.overflowing_add(*other);
                overflowed
            }

            #[inline(always)]
            fn times(&self, other: &Self) -> Self {
                self.wrapping_mul(*other)
            }
        }
    )*};
}
machine_weight!(u64, u128);

impl Weight for UBig {
    fn add(&mut self, other: &Self) -> bool {
        *self += other;
        false
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }
}

/// The numbers of each level.
enum Counts {
    Narrow(Vec<Vec<u64>>),
    Wide(Vec<Vec<u128>>),
    Any(Vec<Vec<UBig>>),
}

macro_rules! with_counts {
    ($counts:expr, $name:ident => $body:expr) => {
        match $counts {
            Counts::Narrow($name) => $body,
            Counts::Wide($name) => $body,
            Counts::Any($name) => $body,
        }
    };
}

pub struct Ways {
    shape: Shape,
    counts: Counts,
}

/// A graph in levels, with its live lanes and where each node's numbers lie in its level.
struct Shape {
    graph: Graph,
    lanes: Lanes,
    offsets: Vec<u32>,
    sizes: Vec<usize>,
}

/// What the runs that meet the goal add up to.
#[derive(Default)]
pub struct Totals {
    pub marks: Vec<UBig>,
    pub score: IBig,
    /// Each node where runs end, with a lane and their number.
    pub endings: Vec<(usize, usize, UBig)>,
}

impl Engine<'_> {
    /// Counts backwards through a graph in levels. Unless `keep`, only the total can be read after.
    pub fn ways(&self, mut graph: Graph, keep: bool) -> Outcome<Ways> {
        let lanes = self.machine.lanes().cloned().unwrap_or_else(Lanes::single);
        graph.lanes.resize(graph.len() * lanes.words, 1);
        let mut shape = Shape { offsets: vec![0; graph.len()], sizes: vec![0; graph.levels.len() - 1], graph, lanes };
        let counts = with_lane_words!(shape.lanes.words, WORDS => {
            shape.keep_live::<WORDS>(self)?;
            if let Some(counts) = shape.count_back::<WORDS, u64>(self, keep)? {
                Counts::Narrow(counts)
            } else if let Some(counts) = shape.count_back::<WORDS, u128>(self, keep)? {
                Counts::Wide(counts)
            } else {
                Counts::Any(shape.count_back::<WORDS, UBig>(self, keep)?.unwrap_or_default())
            }
        });
        Ok(Ways { shape, counts })
    }
}

impl Ways {
    pub fn graph(&self) -> &Graph {
        &self.shape.graph
    }

    pub fn total(&self) -> UBig {
        self.from(0, 0, 0)
    }

    fn from(&self, level: usize, node: usize, lane: usize) -> UBig {
        let live = &self.shape.graph.lanes[node * self.shape.lanes.words..];
        if !has_lane(live, lane) {
            return UBig::ZERO;
        }
        let before = live[..lane / 64]
            .iter()
            .copied()
            .chain([live[lane / 64] & ((1 << (lane % 64)) - 1)])
            .map(|word| word.count_ones() as usize);
        let place = self.shape.offsets[node] as usize + before.sum::<usize>();
        with_counts!(&self.counts, counts => counts[level][place].to_big())
    }

    /// The run that has `rank` runs before it in written choice order.
    pub fn unrank(&self, mut rank: UBig) -> Path {
        let Shape { graph, lanes, .. } = &self.shape;
        let (mut path, mut level, mut node, mut lane) = (Path::new(), 0, 0, 0);
        'walk: loop {
            for (edge, number) in
                graph.links.of(node).filter(|&edge| lanes.fits(lane, graph.links.shift(edge))).zip(0..)
            {
                let target = graph.links.targets[edge];
                if target == NOWHERE {
                    continue;
                }
                let next =
                    (self.shape.level_after(level, target as usize), target as usize, lane + graph.links.shift(edge));
                let ways = self.from(next.0, next.1, next.2);
                if rank < ways {
                    path.push(number);
                    (level, node, lane) = next;
                    continue 'walk;
                }
                rank -= ways;
            }
            return path;
        }
    }

    /// One pass forward. Lists the endings only if asked, as they may be many.
    pub fn totals(&self, engine: &Engine, endings: bool) -> Outcome<Totals> {
        with_lane_words!(self.shape.lanes.words, WORDS => with_counts!(&self.counts, counts => self.shape.count_forward::<WORDS, _>(engine, counts, endings)))
    }
}

/// Calls `visit` with the places, at the source and at the target, of each lane that an edge carries.
#[inline(always)]
fn each_pair<const WORDS: usize>(
    source: Bits<WORDS>,
    target: Bits<WORDS>,
    carried: Bits<WORDS>,
    shift: usize,
    scratch: &mut [u16; Lanes::MOST],
    mut visit: impl FnMut(usize, usize),
) {
    let count = carried.len();
    let mut next = 0;
    match (count == source.len(), count == target.len()) {
        (true, true) => (0..count).for_each(|place| visit(place, place)),
        (true, false) => target.places_of(
            carried.up(shift),
            #[inline(always)]
            |place| {
                visit(next, place);
                next += 1;
            },
        ),
        (false, true) => source.places_of(
            carried,
            #[inline(always)]
            |place| {
                visit(place, next);
                next += 1;
            },
        ),
        (false, false) => {
            source.places_of(
                carried,
                #[inline(always)]
                |place| {
                    scratch[next % Lanes::MOST] = place as u16;
                    next += 1;
                },
            );
            next = 0;
            target.places_of(
                carried.up(shift),
                #[inline(always)]
                |place| {
                    visit(scratch[next % Lanes::MOST].into(), place);
                    next += 1;
                },
            );
        }
    }
}

impl Shape {
    fn nodes(&self, level: usize) -> Range<usize> {
        self.graph.levels[level]..self.graph.levels[level + 1]
    }

    #[inline(always)]
    fn level_after(&self, level: usize, target: usize) -> usize {
        let ends = &self.graph.levels[level + 2..];
        level
            + 1
            + ends
                .iter()
                .take(8)
                .position(|&end| target < end)
                .unwrap_or_else(|| ends.partition_point(|&end| end <= target))
    }

    /// Cuts a level's numbers into one piece for each stretch of its nodes.
    fn pieces<'a, T>(
        &self,
        engine: &Engine,
        level: usize,
        mut numbers: &'a mut [T],
    ) -> Vec<(Range<usize>, &'a mut [T], bool)> {
        let nodes = self.nodes(level);
        let length = nodes.len().div_ceil(engine.workers.stretches(self.sizes[level] / 4)).max(1);
        let cut = |start: usize| {
            let piece;
            (numbers, piece) = std::mem::take(&mut numbers).split_at_mut(self.offsets[start] as usize);
            (start..nodes.end.min(start + length), piece, false)
        };
        nodes.clone().step_by(length).rev().map(cut).collect()
    }

    /// Drops the lanes from which the goal can't be reached.
    fn keep_live<const WORDS: usize>(&mut self, engine: &Engine) -> Outcome<()> {
        let mut live = std::mem::take(&mut self.graph.lanes);
        for level in (0..self.sizes.len()).rev() {
            engine.watch.check()?;
            let nodes = self.nodes(level);
            let (own, later) = live[nodes.start * WORDS..].split_at_mut(nodes.len() * WORDS);
            let length = nodes.len().div_ceil(engine.workers.stretches(nodes.len())).max(1);
            let mut pieces: Vec<_> =
                own.chunks_mut(length * WORDS).zip(self.offsets[nodes.clone()].chunks_mut(length)).collect();
            let (graph, lanes, later) = (&self.graph, &self.lanes, &*later);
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
                let start = u32::try_from(self.sizes[level]).map_err(|_| too_large())?;
                self.sizes[level] += std::mem::replace(offset, start) as usize;
            }
        }
        self.graph.lanes = live;
        Ok(())
    }

    /// The live lanes of an edge's target, and those of `source` that it carries there.
    #[inline(always)]
    fn carried<const WORDS: usize>(
        &self,
        source: Bits<WORDS>,
        shift: usize,
        target: usize,
    ) -> (Bits<WORDS>, Bits<WORDS>) {
        let live = Bits::at(&self.graph.lanes, target);
        (live, source.and(self.lanes.fitting(shift)).and(live.down(shift)))
    }

    /// Gives `None` if the counts don't fit in `T`.
    fn count_back<const WORDS: usize, T: Weight>(&self, engine: &Engine, keep: bool) -> Outcome<Option<Vec<Vec<T>>>> {
        let (mut counts, mut spare) = (vec![Vec::<T>::new(); self.sizes.len()], Vec::new());
        for level in (0..self.sizes.len()).rev() {
            engine.watch.reserve(self.sizes[level] * size_of::<T>())?;
            let mut numbers = std::mem::take(&mut spare);
            numbers.resize(self.sizes[level], T::default());
            let mut pieces = self.pieces(engine, level, &mut numbers);
            engine.workers.each(self.sizes[level], &mut pieces, |_, (nodes, numbers, overflowed)| {
                *overflowed = with_best_instructions(
                    #[inline(always)]
                    || self.pull::<WORDS, T>(level, nodes.clone(), numbers, &counts),
                );
            });
            if pieces.iter().any(|piece| piece.2) {
                return Ok(None);
            }
            counts[level] = numbers;
            if !keep && self.graph.layered && level + 1 < counts.len() {
                spare = std::mem::take(&mut counts[level + 1]);
            }
        }
        Ok(Some(counts))
    }

    #[inline(always)]
    fn pull<const WORDS: usize, T: Weight>(
        &self,
        level: usize,
        nodes: Range<usize>,
        mut numbers: &mut [T],
        counts: &[Vec<T>],
    ) -> bool {
        let (mut overflowed, mut scratch) = (false, [0; Lanes::MOST]);
        for node in nodes {
            let live = Bits::<WORDS>::at(&self.graph.lanes, node);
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

    fn count_forward<const WORDS: usize, T: Weight>(
        &self,
        engine: &Engine,
        onward: &[Vec<T>],
        endings: bool,
    ) -> Outcome<Totals> {
        let links = &self.graph.links;
        let mut so_far = vec![Vec::<T>::new(); self.sizes.len()];
        so_far[0].resize(self.sizes[0], 1.into());
        let (mut totals, mut marks, mut scratch) = (Totals::default(), &links.marks[..], [0; Lanes::MOST]);
        let mut mark_sums = vec![T::default(); marks.iter().map(|mark| mark[1] as usize + 1).max().unwrap_or(0)];
        totals.marks.resize(mark_sums.len(), UBig::ZERO);
        for level in 0..self.sizes.len() {
            engine.watch.check()?;
            let numbers = std::mem::take(&mut so_far[level]);
            with_best_instructions(
                #[inline(always)]
                || {
                    for node in self.nodes(level) {
                        let live = Bits::<WORDS>::at(&self.graph.lanes, node);
                        if live.is_empty() {
                            continue;
                        }
                        let own = &numbers[self.offsets[node] as usize..];
                        if endings && self.graph.is_goal(node) {
                            let lanes = (0..self.lanes.count).filter(|&lane| has_lane(&live.0, lane));
                            totals
                                .endings
                                .extend(lanes.zip(own).map(|(lane, count)| (node, lane, count.clone().into())));
                        }
                        for (edge, target) in self.graph.successors(node) {
                            let (shift, later) = (links.shift(edge), self.level_after(level, target));
                            let ((target_live, carried), offset) =
                                (self.carried(live, shift, target), self.offsets[target] as usize);
                            so_far[later].resize(self.sizes[later], T::default());
                            let (arrived, rest) = (&mut so_far[later][offset..], &onward[later][offset..]);
                            marks = &marks[marks.iter().take_while(|mark| (mark[0] as usize) < edge).count()..];
                            let score = links.scores.get(edge).copied().unwrap_or(0);
                            if score == 0 && marks.first().is_none_or(|mark| mark[0] as usize != edge) {
                                each_pair(
                                    live,
                                    target_live,
                                    carried,
                                    shift,
                                    &mut scratch,
                                    #[inline(always)]
                                    |here, there| _ = arrived[there].add(&own[here]),
                                );
                                continue;
                            }
                            let mut runs = T::default();
                            each_pair(
                                live,
                                target_live,
                                carried,
                                shift,
                                &mut scratch,
                                #[inline(always)]
                                |here, there| {
                                    arrived[there].add(&own[here]);
                                    runs.add(&own[here].times(&rest[there]));
                                },
                            );
                            for mark in
                                marks.iter().take_while(|mark| mark[0] as usize == edge).map(|mark| mark[1] as usize)
                            {
                                // A run may make a mark many times, so this sum can outgrow the total.
                                let before = mark_sums[mark].clone();
                                if mark_sums[mark].add(&runs) {
                                    totals.marks[mark] += before.into();
                                    mark_sums[mark] = runs.clone();
                                }
                            }
                            if score != 0 {
                                totals.score += IBig::from(runs.into()) * score;
                            }
                        }
                    }
                },
            );
        }
        totals.marks.iter_mut().zip(mark_sums).for_each(|(total, sum)| *total += sum.into());
        Ok(totals)
    }
}
