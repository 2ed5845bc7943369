//! Questions that need only the current layer: how many states, and how many runs.

use super::Engine;
use super::algebra::{Algebra, Count, Presence, Residue};
use super::spread::{Stretch, Workspace, batches};
use super::table::Table;
use crate::base::diagnostic::{Outcome, limit};
use crate::base::limits;
use crate::contract::{Keys, Plan, Task, Verdict, steps};
use dashu_int::UBig;

/// The current layer of a sweep, and the buffers for the next.
pub(super) struct Sweep {
    pub layer: Table,
    /// After a step, the layer before it.
    pub spare: Table,
    space: Workspace,
    previous_size: usize,
    /// Zero once combining has been tried in vain.
    loose_bits: u64,
}

impl Sweep {
    pub fn new(layer: Table) -> Sweep {
        Sweep { layer, spare: Table::default(), space: Workspace::default(), previous_size: 1, loose_bits: 0 }
    }

    /// Takes one step, unless a weight overflows, and tells whether it did.
    pub fn try_step(&mut self, engine: &Engine, task: Task, algebra: &impl Algebra) -> Outcome<bool> {
        let size = self.layer.len();
        self.spare.reset(
            self.layer.width,
            self.layer.limbs,
            size.max(size * size.min(4 * self.previous_size) / self.previous_size),
        );
        (self.spare.loose_bits, self.space.edges, self.space.scattered) = (self.loose_bits, 0, 0);
        if engine.spread(task, &self.layer.slices(), &mut self.spare, algebra, &mut self.space, None)? {
            return Ok(false);
        }
        // Combining pays where many edges meet in each state, and most of them within a shard.
        if self.space.combining && self.space.scattered * 2 > self.space.edges {
            self.loose_bits = 0;
        }
        self.space.combining =
            self.loose_bits != 0 && self.spare.shards.len() > 1 && self.space.edges >= 3 * self.spare.len();
        self.previous_size = size.max(1);
        std::mem::swap(&mut self.layer, &mut self.spare);
        Ok(true)
    }

    pub fn note(&self, engine: &Engine) {
        engine.machine.note_layer(self.layer.len(), self.layer.sample());
    }
}

impl Engine<'_> {
    pub(super) fn begin(&self, weight: &[u64]) -> Sweep {
        let sweep =
            Sweep { loose_bits: self.machine.loose_bits(), ..Sweep::new(Table::of_one(&self.machine.start(), weight)) };
        self.machine.note_start();
        sweep.note(self);
        sweep
    }

    pub(super) fn plan(&self) -> &[Plan] {
        self.machine.plan().unwrap_or_default()
    }

    /// Which states of a sweep's last layer meet the goal.
    pub(super) fn accepted(&self, layer: &Table) -> Outcome<Vec<bool>> {
        if !self.machine.has(Task::Goal) {
            return Ok(vec![true; layer.len()]);
        }
        Ok(self.probe(Task::Goal, &layer.slices())?.into_iter().map(|met| met != 0).collect())
    }

    /// Tells `ending` each final state of a sweep that meets the goal, with its number of runs.
    pub fn count_endings(&self, mut ending: impl FnMut(&[u64], UBig)) -> Outcome<()> {
        let mut sweep = self.begin(&[1]);
        for task in steps(self.plan()) {
            while !match sweep.layer.limbs {
                1 => sweep.try_step(self, task, &Count::<1>(1))?,
                2 => sweep.try_step(self, task, &Count::<2>(2))?,
                3 => sweep.try_step(self, task, &Count::<3>(3))?,
                4 => sweep.try_step(self, task, &Count::<4>(4))?,
                limbs => sweep.try_step(self, task, &Count::<0>(limbs))?,
            } {
                sweep.layer.widen(sweep.layer.limbs + 1 + sweep.layer.limbs / 16);
            }
            sweep.note(self);
            if sweep.layer.len() == 0 {
                break;
            }
        }
        for (record, _) in sweep.layer.records().zip(self.accepted(&sweep.layer)?).filter(|(_, accepted)| *accepted) {
            let (key, count) = record.split_at(sweep.layer.width);
            ending(key, UBig::from_le_bytes(&count.iter().flat_map(|limb| limb.to_le_bytes()).collect::<Vec<_>>()));
        }
        Ok(())
    }

    /// The number of runs of a sweep, modulo a number below 2^63.
    pub fn count_modulo(&self, modulus: u64) -> Outcome<u64> {
        let mut sweep = self.begin(&[1 % modulus]);
        self.follow_modulo(self.plan(), &mut sweep, &Residue(modulus), true)?;
        let counts = sweep.layer.records().zip(self.accepted(&sweep.layer)?).filter(|(_, accepted)| *accepted);
        Ok(counts.fold(0, |sum, (record, _)| (sum + record[sweep.layer.width]) % modulus))
    }

    pub(super) fn follow_modulo(
        &self,
        plan: &[Plan],
        sweep: &mut Sweep,
        residue: &Residue,
        noted: bool,
    ) -> Outcome<()> {
        for item in plan {
            match item {
                _ if sweep.layer.len() == 0 => break,
                Plan::Step(step) => {
                    sweep.try_step(self, Task::Step(*step), residue)?;
                    if noted {
                        sweep.note(self);
                    }
                }
                Plan::Repeat { times, body } => {
                    if !self.repeat_by_squaring(*times, body, &mut sweep.layer, residue)? {
                        for _ in 0..*times {
                            self.follow_modulo(body, sweep, residue, noted)?;
                            if sweep.layer.len() == 0 {
                                break;
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// The number of states after each step of a sweep, or at each distance in a graph.
    pub fn layer_sizes(&self) -> Outcome<Vec<usize>> {
        let Some(plan) = self.machine.plan() else { return self.distances() };
        if Plan::length(plan) > limits::ITEMS as u128 {
            return Err(limit(format!("this sweep has more than {} layers", limits::ITEMS)));
        }
        let (mut sweep, mut sizes) = (self.begin(&[]), vec![1]);
        for task in steps(plan) {
            sweep.try_step(self, task, &Presence)?;
            sweep.note(self);
            sizes.push(sweep.layer.len());
        }
        Ok(sizes)
    }

    fn distances(&self) -> Outcome<Vec<usize>> {
        let mut seen = Table { lasting: true, ..Table::of_one(&self.machine.start(), &[]) };
        let (stride, mut space, mut sizes) = (seen.width, Workspace::default(), Vec::new());
        let mut open: Vec<Stretch<Vec<u64>>> = Vec::new();
        loop {
            let layer = seen.newcomers();
            let Some(&sample) = layer.first() else { return Ok(sizes) };
            let size = layer.iter().map(|keys| keys.len()).sum();
            sizes.push(size);
            self.machine.note_layer(size, sample);
            open.resize_with(open.len().max(self.workers.stretches(size)), Stretch::default);
            open.iter_mut().for_each(|stretch| stretch.output.clear());
            if self.machine.has(Task::Judge) {
                self.drive(Task::Judge, &batches(&layer), &mut open, |open, batch, edges| {
                    let verdicts: Vec<Verdict> = edges.scores.iter().copied().filter_map(Verdict::from_code).collect();
                    open.extend(unfinished(batch.words, stride, &verdicts));
                })?;
            } else {
                let parts = layer.chunks(layer.len().div_ceil(open.len()));
                self.workers.each(size, &mut open.iter_mut().zip(parts).collect::<Vec<_>>(), |_, (open, part)| {
                    part.iter().for_each(|keys| open.output.extend(keys.words))
                });
            }
            let sources: Vec<Keys> = open.iter().map(|stretch| Keys { words: &stretch.output, stride }).collect();
            self.spread(Task::Moves, &sources, &mut seen, &Presence, &mut space, None)?;
        }
    }

    pub(super) fn verdicts(&self, keys: Keys) -> Outcome<Vec<Verdict>> {
        if self.machine.has(Task::Judge) {
            return Ok(self.probe(Task::Judge, &[keys])?.into_iter().filter_map(Verdict::from_code).collect());
        }
        if !self.machine.has(Task::Goal) {
            return Ok(vec![if self.machine.plan().is_some() { Verdict::GOAL } else { Verdict::OPEN }; keys.len()]);
        }
        Ok(self
            .probe(Task::Goal, &[keys])?
            .into_iter()
            .map(|met| if met != 0 { Verdict::GOAL } else { Verdict::OPEN })
            .collect())
    }
}

pub(super) fn unfinished(keys: &[u64], width: usize, verdicts: &[Verdict]) -> Vec<u64> {
    let mut open = Vec::with_capacity(keys.len());
    keys.chunks_exact(width)
        .zip(verdicts)
        .filter(|(_, verdict)| !verdict.is_final())
        .for_each(|(key, _)| open.extend(key));
    open
}
