//! Gives a batch of states their edges, from a step's tables.

use super::frontier::{get, set};
use super::{Step, Sweep, Touch};
use crate::contract::{Edges, Keys, MarkId, Marking, Wants};
use crate::layout::{Bits, Layout, Place};

/// How the tallies are held.
#[derive(Clone)]
pub enum Tallies {
    /// Outside the key, with what one more of each adds to the lane.
    Lanes(Vec<i64>),
    InKey(Vec<Bits>),
}

impl Tallies {
    /// The first is the least significant, as `KeyFormat` has it.
    pub fn as_lanes(sweep: &Sweep) -> Tallies {
        Tallies::Lanes(
            sweep
                .tallies
                .iter()
                .scan(1, |stride, &(_, top)| Some(std::mem::replace(stride, *stride * (top + 1))))
                .collect(),
        )
    }

    /// `layout` is the sweep's.
    pub fn in_key(sweep: &Sweep, layout: &Layout) -> Tallies {
        Tallies::InKey(layout.places[sweep.width()..].iter().flat_map(Place::stretches).collect())
    }

    /// Whether none has ended too low. They must be in the key.
    pub fn suffice(&self, sweep: &Sweep, key: &[u64]) -> bool {
        matches!(self, Tallies::InKey(slots) if slots.iter().zip(&sweep.tallies).all(|(&slot, &(least, _))| get(key, slot) as i64 >= least))
    }
}

/// One step, for one kind of key.
pub struct Expansion<'a> {
    pub sweep: &'a Sweep,
    pub step: &'a Step,
    pub tallies: &'a Tallies,
    /// Words in a key.
    pub width: usize,
    pub wants: Wants,
}

impl Touch {
    #[inline(always)]
    fn node(&self, key: &[u64]) -> usize {
        get(key, self.from) as usize
    }
}

impl Expansion<'_> {
    /// Replaces `edges`. If there is a list of `options`, it gets that of each edge.
    pub fn run(&self, keys: Keys, edges: &mut Edges, options: Option<&mut Vec<usize>>) {
        edges.clear();
        match (self.width, self.step.options.len().div_ceil(64)) {
            (_, 0) => {}
            (1, 1) => self.with_sizes((1, 1), keys, edges, options),
            (2, 1) => self.with_sizes((2, 1), keys, edges, options),
            sizes => self.with_sizes(sizes, keys, edges, options),
        }
    }

    /// Each state has `chunks` words with a bit for each option.
    #[inline(always)]
    fn with_sizes(
        &self,
        (width, chunks): (usize, usize),
        keys: Keys,
        edges: &mut Edges,
        mut options: Option<&mut Vec<usize>>,
    ) {
        let Step { touches, departures, counts, frontiers, .. } = self.step;
        let count = self.step.options.len();
        let effective: Vec<&Touch> = touches.iter().filter(|touch| !touch.effects.is_empty()).collect();
        let has_effects = !effective.is_empty() || !counts.is_empty() || self.wants != Wants::default();
        let mut sums = vec![0; self.sweep.counters];
        let mut blank = vec![u64::MAX; width + chunks];
        touches.iter().for_each(|touch| blank[touch.from.word] &= !(touch.from.mask() << touch.from.shift));
        blank[width + chunks - 1] >>= 64 * chunks - count;
        // For each state, its key under the first option and the options that are allowed. One touch is done for all of them at a time.
        let mut firsts = Vec::with_capacity(keys.len() * (width + chunks));
        for record in keys.records() {
            firsts.extend(
                (0..width + chunks).map(|word| if word < width { record[word] & blank[word] } else { blank[word] }),
            );
        }
        for touch in touches {
            for (record, first) in keys.records().zip(firsts.chunks_exact_mut(width + chunks)) {
                let row = &touch.rows[touch.node(record) * (1 + chunks)..][..1 + chunks];
                first[touch.to_word] |= row[0];
                (0..chunks).for_each(|chunk| first[width + chunk] &= row[1 + chunk]);
            }
        }
        for ((record, first), source) in keys.records().zip(firsts.chunks_exact(width + chunks)).zip(0..) {
            for chunk in 0..chunks {
                let mut allowed = first[width + chunk];
                while allowed != 0 {
                    let option = 64 * chunk + allowed.trailing_zeros() as usize;
                    allowed &= allowed - 1;
                    let start = edges.keys.len();
                    edges.keys.extend_from_slice(&first[..width]);
                    let key = &mut edges.keys[start..];
                    for touch in departures[option].iter().map(|&touch| &touches[touch as usize]) {
                        key[touch.to_word] ^= touch.changes[touch.node(record) * count + option];
                    }
                    let effect = |touch: &&Touch| touch.effects[touch.node(record) * count + option] as usize;
                    if frontiers.iter().all(|frontier| frontier.advance(key, option))
                        && (!has_effects || self.take_effects(effective.iter().map(effect), &mut sums, start, edges))
                    {
                        edges.sources.push(source);
                        options.iter_mut().for_each(|options| options.push(option));
                    } else {
                        edges.keys.truncate(start);
                    }
                }
            }
        }
    }

    /// For the edge whose key begins at `start`. Tells whether its run goes on. `sums` is all zeros before and after.
    #[inline(always)]
    fn take_effects(
        &self,
        effects: impl Iterator<Item = usize>,
        sums: &mut [i64],
        start: usize,
        edges: &mut Edges,
    ) -> bool {
        let first_mark = edges.marks.len();
        let mut score = 0;
        let mut has_amounts = false;
        for effect in effects.filter(|&effect| effect != 0).map(|effect| &self.sweep.effects[effect]) {
            score += effect.score;
            has_amounts |= !effect.amounts.is_empty();
            effect.amounts.iter().for_each(|&(counter, amount)| sums[counter as usize] += amount);
            if self.wants.marks {
                let edge = edges.sources.len() as u32;
                effect
                    .marks
                    .iter()
                    .for_each(|&mark| edges.marks.push(Marking { edge, mark: MarkId::at(mark as usize) }));
            }
        }
        let key = &mut edges.keys[start..];
        let mut goes_on = true;
        let mut shift = 0;
        for (tally, &(_, top)) in self.sweep.tallies.iter().enumerate().filter(|_| has_amounts) {
            let mut value = std::mem::take(&mut sums[tally]);
            match self.tallies {
                Tallies::Lanes(strides) => shift += value.min(top) * strides[tally],
                Tallies::InKey(slots) => {
                    value += get(key, slots[tally]) as i64;
                    set(key, slots[tally], value.min(top) as u64);
                }
            }
            goes_on &= value <= top;
        }
        for count in &self.step.counts {
            let value = std::mem::take(&mut sums[count.counter]) + get(key, count.slot) as i64;
            let is_within = |(low, high): (i64, i64)| (low..=high).contains(&value);
            goes_on &= is_within(count.viable);
            set(key, count.slot, if is_within(count.safe) || !goes_on { count.held } else { value } as u64);
        }
        if goes_on {
            edges.scores.extend(self.wants.scores.then_some(score));
            edges.shifts.extend(self.wants.shifts.then_some(shift as u32));
        } else {
            edges.marks.truncate(first_mark);
        }
        goes_on
    }
}
