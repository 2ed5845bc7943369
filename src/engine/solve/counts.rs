//! The runs of a sweep, counted with only two layers at a time.

use super::squaring::Repetition;
use crate::contract::{Attempt, Plan, Task, steps};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::{Count, Residue};
use dashu_int::UBig;

/// Whether the observer hears of the layers.
#[derive(Clone, Copy, PartialEq)]
enum Reporting {
    EachLayer,
    Nothing,
}

impl Engine<'_> {
    /// Tells `ending` each final state that meets the goal, with its number of runs.
    pub fn count_endings(&self, mut ending: impl FnMut(&[u64], UBig)) -> Attempt<()> {
        let mut sweep = Sweep::begin(self, &[1])?;
        for task in steps(self.plan()) {
            while !self.try_counting(&mut sweep, task)? {
                let limbs = sweep.layer.limbs;
                self.watch.charge(sweep.layer.len() * (1 + limbs / 16) * 8)?;
                sweep.layer.widen(limbs + 1 + limbs / 16);
            }
            sweep.report(self)?;
            if sweep.layer.len() == 0 {
                break;
            }
        }
        sweep.keep_goals(self)?;
        for record in sweep.layer.records() {
            self.watch.check()?;
            let (key, count) = record.split_at(sweep.layer.width);
            ending(key, UBig::from_le_bytes(&count.iter().flat_map(|limb| limb.to_le_bytes()).collect::<Vec<_>>()));
        }
        Ok(())
    }

    /// Takes a step, unless a count outgrows its words.
    fn try_counting(&self, sweep: &mut Sweep, task: Task) -> Attempt<bool> {
        match sweep.layer.limbs {
            1 => sweep.try_step(self, task, &Count::<1>(1)),
            2 => sweep.try_step(self, task, &Count::<2>(2)),
            3 => sweep.try_step(self, task, &Count::<3>(3)),
            4 => sweep.try_step(self, task, &Count::<4>(4)),
            limbs => sweep.try_step(self, task, &Count::<0>(limbs)),
        }
    }

    /// The number of runs, modulo a number below 2^63.
    pub fn count_modulo(&self, modulus: u64) -> Attempt<u64> {
        let mut sweep = Sweep::begin(self, &[1 % modulus])?;
        self.follow_modulo(self.plan(), &mut sweep, &Residue(modulus), Reporting::EachLayer)?;
        sweep.keep_goals(self)?;
        Ok(sweep.layer.records().fold(0, |sum, record| (sum + record[sweep.layer.width]) % modulus))
    }

    fn follow_modulo(&self, plan: &[Plan], sweep: &mut Sweep, residue: &Residue, reporting: Reporting) -> Attempt<()> {
        for item in plan {
            match item {
                _ if sweep.layer.len() == 0 => break,
                Plan::Step(step) => {
                    sweep.try_step(self, Task::Step(*step), residue)?;
                    if reporting == Reporting::EachLayer {
                        sweep.report(self)?;
                    }
                }
                Plan::Repeat { times, body } => {
                    let round = |sweep: &mut Sweep| self.follow_modulo(body, sweep, residue, Reporting::Nothing);
                    let repetition = Repetition { times: *times, length: Plan::length(body), round: &round };
                    if self.repeat_by_squaring(&repetition, &mut sweep.layer, residue)? {
                        continue;
                    }
                    for _ in 0..*times {
                        self.follow_modulo(body, sweep, residue, reporting)?;
                        if sweep.layer.len() == 0 {
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
