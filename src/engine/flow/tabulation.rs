//! Counts the runs of a graph whose moves only go forward, by filling an array in order, as a person would.
//!
//! Every combination of the fields has a cell. Whether a cell is reached may be known only just before its turn, which is too late
//! for a batch. So native code expands whole blocks of cells on trust, and the edges of those that no run reaches are ignored.
//! Nothing that goes wrong is reported from here: the count gives way to a search, which meets only real states.

use super::Engine;
use super::box_order::BoxOrder;
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Ending, Halt, Kernel, Keys, Task};
use crate::engine::store::algebra::{Algebra, Count, Residue, Room, whole};
use crate::engine::store::with_best_instructions;
use dashu_int::UBig;
use std::sync::Arc;

/// The cells that may be expanded for each that is reached, and how many times as many may be passed over.
const CELLS_FOR_A_STATE: u64 = 6;
const SKIPS_FOR_A_CELL: u64 = 16;
/// What it costs, in cells, to expand a state by itself, and to have native code give a block up.
const LONE_STATE: u64 = 8;
const GIVEN_UP_BLOCK: u64 = 4096;
const BLOCKS_FOR_A_THREAD: usize = 8;
/// The array may take one part in this many of the memory.
const MEMORY_SHARE: u64 = 4;

const TOO_SPARSE: Halt = Halt::Abandoned("few combinations of the fields are states");
const NO_RUN: Halt = Halt::Abandoned("no run meets the goal, and a search can tell where they end");
const UNORDERED: Halt = Halt::Abandoned("the moves keep to no order of the fields");

/// The cells from the one in hand to the furthest that has been reached, in a ring.
struct Ring {
    is_reached: Vec<bool>,
    counts: Vec<u64>,
    end: u64,
}

/// Some cells in a row, expanded.
#[derive(Default)]
struct Block {
    first: u64,
    keys: Vec<u64>,
    /// Its scores say which cells meet the goal.
    goals: Edges,
    edges: Edges,
    targets: Vec<u64>,
    is_expanded: bool,
}

struct Tabulation<'t, A> {
    engine: &'t Engine<'t>,
    order: &'t BoxOrder,
    algebra: A,
    ring: Ring,
    total: Vec<u64>,
    has_run: bool,
    has_overflowed: bool,
    states: u64,
    /// In cells.
    work: u64,
}

impl Ring {
    fn place(&self, cell: u64) -> usize {
        cell as usize & (self.is_reached.len() - 1)
    }

    /// Makes room for the cells from `first` to `last`.
    fn reach(&mut self, engine: &Engine, (first, last): (u64, u64), limbs: usize) -> Attempt<()> {
        if last - first >= self.is_reached.len() as u64 {
            let cell_bytes = 8 * limbs as u64 + 1;
            if last - first > engine.watch.budget.limit().min(1 << 40) / MEMORY_SHARE / cell_bytes {
                return Err(Halt::Abandoned("a move skips too many cells"));
            }
            let cells = (last - first + 1).next_power_of_two() as usize;
            engine.watch.charge(cells * cell_bytes as usize)?;
            let mut wider = Ring { is_reached: vec![false; cells], counts: vec![0; cells * limbs], end: self.end };
            for cell in (first..self.end).filter(|&cell| self.is_reached[self.place(cell)]) {
                let old = self.place(cell);
                let new = wider.place(cell);
                wider.is_reached[new] = true;
                wider.counts[new * limbs..][..limbs].copy_from_slice(&self.counts[old * limbs..][..limbs]);
            }
            *self = wider;
        }
        Ok(())
    }
}

impl Block {
    fn expand_on_trust(&mut self, order: &BoxOrder, cells: u64, [goal, moves]: &[Arc<dyn Kernel>; 2]) {
        let Block { first, keys, goals, edges, targets, .. } = self;
        order.keys(*first..order.size().min(*first + cells), keys);
        let keys = Keys { words: keys, stride: 1 };
        self.is_expanded = goal.expand(keys, goals) && moves.expand(keys, edges);
        with_best_instructions(
            #[inline(always)]
            || order.number(&edges.keys, targets),
        );
    }

    fn expand_one(&mut self, engine: &Engine, order: &BoxOrder, cell: u64) -> Outcome<()> {
        self.first = cell;
        order.keys(cell..cell + 1, &mut self.keys);
        let keys = Keys { words: &self.keys, stride: 1 };
        self.edges.clear();
        engine.expand_batch(Task::Goal, keys, &mut self.goals)?;
        if self.goals.scores[0] == 0 {
            engine.expand_batch(Task::Moves, keys, &mut self.edges)?;
        }
        order.number(&self.edges.keys, &mut self.targets);
        Ok(())
    }
}

impl Engine<'_> {
    /// The runs that meet the goal. A modulus must be below 2^63.
    pub(in crate::engine) fn tabulate(&self, modulus: Option<u64>) -> Attempt<UBig> {
        let order = &self.box_order()?;
        let mut limbs = 1;
        loop {
            let counted = match (modulus, limbs) {
                (Some(modulus), _) => Tabulation::count(self, order, Residue(modulus), 1 % modulus),
                (None, 1) => Tabulation::count(self, order, Count::<1>(1), 1),
                (None, _) => Tabulation::count(self, order, Count::<0>(limbs), 1),
            };
            if let Some(runs) = counted? {
                return Ok(runs);
            }
            self.usage.note(Technique::Widening);
            limbs *= 2;
        }
    }

    fn box_order(&self) -> Attempt<BoxOrder> {
        if self.space.digits.is_empty() || self.space.ending != Ending::Goal || self.is_merging() {
            return Err(Halt::Abandoned("its states are not just a few small numbers"));
        }
        let mut states = 0;
        let sample = self.aside().explore(|layer| {
            states += layer.len();
            states > self.tuning.stored_states / 8 + 4
        });
        let sample = self.quietly(sample)?;
        let key = |node: usize| sample.keys.of(node)[0];
        let edges_of = |node: usize| sample.graph.successors(node).map(move |(_, target)| [key(node), key(target)]);
        let edges = (0..sample.graph.len()).flat_map(edges_of).collect();
        BoxOrder::suiting(&self.space.digits, self.space.start[0], edges).ok_or(UNORDERED)
    }

    /// Leaves a mistake for a search to find, so that the same one is reported by any method.
    fn quietly<T>(&self, result: Result<T, impl Into<Halt>>) -> Attempt<T> {
        result.map_err(|halt| if self.watch.stopped() { halt.into() } else { Halt::Abandoned("a state has a mistake") })
    }
}

impl<A: Algebra> Tabulation<'_, A> {
    /// Gives `None` if a count overflows.
    fn count(engine: &Engine, order: &BoxOrder, algebra: A, one: u64) -> Attempt<Option<UBig>> {
        let limbs = algebra.limbs();
        let mut start = Vec::new();
        order.number(&engine.space.start, &mut start);
        let mut ring = Ring { is_reached: vec![true], counts: vec![0; limbs], end: start[0] + 1 };
        ring.counts[0] = one;
        let total = vec![0; limbs];
        let mut own = Tabulation {
            engine,
            order,
            algebra,
            ring,
            total,
            has_run: false,
            has_overflowed: false,
            states: 0,
            work: 0,
        };
        engine.observer.pass_begins();
        own.fill(start[0])?;
        if own.has_overflowed {
            return Ok(None);
        }
        engine.usage.note(Technique::Tabulation);
        if own.has_run { Ok(Some(whole(&own.total))) } else { Err(NO_RUN) }
    }

    fn fill(&mut self, mut cell: u64) -> Attempt<()> {
        let Tabulation { engine, order, .. } = *self;
        let Engine { workers, tuning, .. } = engine;
        let cells = tuning.batch as u64;
        let ahead = if workers.threads() == 1 { 1 } else { BLOCKS_FOR_A_THREAD * workers.threads() };
        let mut blocks: Vec<Block> = std::iter::repeat_with(Block::default).take(ahead).collect();
        // The keys of a block may not be states.
        let sample = Keys { words: &engine.space.start, stride: 1 };
        let mut kernels = None;
        let mut reported = 0;
        while cell < self.ring.end && !self.has_overflowed {
            engine.watch.check()?;
            let unreported = (self.states - reported) as usize;
            if unreported >= tuning.search_batch || kernels.is_none() {
                let [goal, moves] = [Task::Goal, Task::Moves].map(|task| engine.kernel(task, unreported));
                let is_fast = engine.is_fast(Task::Goal) && engine.is_fast(Task::Moves);
                kernels = goal?.zip(moves?).filter(|_| is_fast).map(<[_; 2]>::from);
                engine.observer.layer(unreported, sample)?;
                reported = self.states;
            }
            let count = (self.ring.end - cell).div_ceil(cells).min(ahead as u64) as usize;
            workers.each(count * tuning.batch, &mut blocks[..count], |place, block| {
                (block.first, block.is_expanded) = (cell + place as u64 * cells, false);
                kernels.iter().for_each(|kernels| block.expand_on_trust(order, cells, kernels));
            });
            for block in &mut blocks[..count] {
                self.take(block, kernels.is_some())?;
            }
            cell += count as u64 * cells;
            let gap = (cell..self.ring.end).take_while(|&cell| !self.ring.is_reached[self.ring.place(cell)]).count();
            cell += gap as u64;
            self.work += gap as u64 / SKIPS_FOR_A_CELL;
            if self.work > CELLS_FOR_A_STATE * (self.states + tuning.search_batch as u64 + cells) {
                return Err(TOO_SPARSE);
            }
        }
        engine.observer.layer((self.states - reported) as usize, sample)
    }

    fn take(&mut self, block: &mut Block, is_native: bool) -> Attempt<()> {
        let cells = self.engine.tuning.batch as u64;
        if block.is_expanded {
            self.work += cells;
            return self.push(block);
        }
        self.work += if is_native { GIVEN_UP_BLOCK } else { cells };
        for cell in block.first..block.first + cells {
            if cell < self.ring.end && self.ring.is_reached[self.ring.place(cell)] {
                self.work += if is_native { LONE_STATE } else { 0 };
                self.engine.quietly(block.expand_one(self.engine, self.order, cell))?;
                self.push(block)?;
            }
        }
        Ok(())
    }

    /// Passes on the count of each cell that is reached, and empties it.
    fn push(&mut self, Block { first, goals, edges, targets, .. }: &Block) -> Attempt<()> {
        let Tabulation { algebra, ring, .. } = self;
        let limbs = algebra.limbs();
        let last = *first + goals.scores.len() as u64 - 1;
        ring.reach(self.engine, (*first, targets.iter().copied().fold(last, u64::max)), limbs)?;
        let mask = ring.is_reached.len() - 1;
        let is_reached = &mut ring.is_reached[..=mask];
        let counts = &mut ring.counts[..];
        let mut room = Room::default();
        let count = room.for_words(limbs);
        let mut end = ring.end;
        let mut states = 0;
        let mut has_overflowed = false;
        let mut goes_back = false;
        for ((cell, &is_goal), own) in (*first..).zip(&goals.scores).zip(edges.by_source(goals.scores.len())) {
            let place = cell as usize & mask;
            if !std::mem::take(&mut is_reached[place]) {
                continue;
            }
            states += 1;
            count
                .iter_mut()
                .zip(&mut counts[place * limbs..][..limbs])
                .for_each(|(to, from)| *to = std::mem::take(from));
            if is_goal != 0 {
                self.has_run = true;
                has_overflowed |= algebra.gather(&mut self.total, count);
                continue;
            }
            for &target in &targets[own] {
                goes_back |= target <= cell;
                end = end.max(target + 1);
                is_reached[target as usize & mask] = true;
                has_overflowed |= algebra.gather(&mut counts[(target as usize & mask) * limbs..][..limbs], count);
            }
        }
        ring.end = end;
        self.states += states;
        self.has_overflowed |= has_overflowed;
        if goes_back { Err(UNORDERED) } else { Ok(()) }
    }
}
