//! The runs of a sweep, counted with only two layers at a time.

use super::squaring::Repetition;
use crate::contract::{Attempt, Plan, Task, steps};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::{Algebra, Amount, Count, HAS_AMOUNT, Moment, Residue, whole};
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
            self.count_step(&mut sweep, task)?;
            if sweep.layer.len() == 0 {
                break;
            }
        }
        sweep.keep_goals(self)?;
        for record in sweep.layer.records() {
            self.watch.check()?;
            let (key, count) = record.split_at(sweep.layer.width);
            ending(key, whole(count));
        }
        Ok(())
    }

    /// The runs that meet the goal before the first round, and after each. The rounds have these numbers of steps.
    pub fn terms(&self, lengths: &[u128], modulus: Option<u64>) -> Attempt<Vec<UBig>> {
        let mut sweep = Sweep::begin(self, &[1])?;
        let mut tasks = steps(self.plan());
        let mut terms = Vec::new();
        for &length in [0].iter().chain(lengths) {
            for (_, task) in (0..length).zip(&mut tasks) {
                match modulus {
                    Some(modulus) => {
                        sweep.try_step(self, task, &Residue(modulus)).and_then(|_| Ok(sweep.report(self)?))?
                    }
                    None => self.count_step(&mut sweep, task)?,
                }
            }
            let judged = sweep.layer.records().zip(self.verdicts(&sweep.layer.slices())?);
            let goals = judged.filter(|(_, verdict)| verdict.is_final());
            terms.push(goals.map(|(record, _)| whole(&record[sweep.layer.width..])).sum());
        }
        Ok(terms)
    }

    fn count_step(&self, sweep: &mut Sweep, task: Task) -> Attempt<()> {
        while !self.try_counting(sweep, task)? {
            let limbs = sweep.layer.limbs;
            self.watch.charge(sweep.layer.len() * (1 + limbs / 16) * 8)?;
            sweep.layer.widen(limbs + 1 + limbs / 16);
        }
        Ok(sweep.report(self)?)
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

    /// As [`Engine::count_endings`], modulo a number below 2^63.
    pub fn endings_modulo(&self, modulus: u64, mut ending: impl FnMut(&[u64], u64)) -> Attempt<()> {
        let mut sweep = Sweep::begin(self, &[1 % modulus])?;
        self.follow_modulo(self.plan(), &mut sweep, (&Residue(modulus), modulus), Reporting::EachLayer)?;
        sweep.keep_goals(self)?;
        sweep.layer.records().for_each(|record| ending(&record[..sweep.layer.width], record[sweep.layer.width]));
        Ok(())
    }

    /// The sum of an amount over the runs, modulo a number below 2^63, or `None` if no run has any of it.
    pub fn total_modulo(&self, amount: Amount, modulus: u64) -> Attempt<Option<u64>> {
        let moment = Moment { residue: Residue(modulus), amount };
        let mut sweep = Sweep::begin(self, &[1 % modulus, 0])?;
        self.follow_modulo(self.plan(), &mut sweep, (&moment, modulus), Reporting::EachLayer)?;
        sweep.keep_goals(self)?;
        let mut total = [0, 0];
        sweep.layer.records().for_each(|record| _ = moment.gather(&mut total, &record[sweep.layer.width..]));
        Ok((total[1] != 0).then_some(total[1] & !HAS_AMOUNT))
    }

    fn follow_modulo(
        &self,
        plan: &[Plan],
        sweep: &mut Sweep,
        residues: (&impl Algebra, u64),
        reporting: Reporting,
    ) -> Attempt<()> {
        let (algebra, modulus) = residues;
        for item in plan {
            match item {
                _ if sweep.layer.len() == 0 => break,
                Plan::Step(step) => {
                    sweep.try_step(self, Task::Step(*step), algebra)?;
                    if reporting == Reporting::EachLayer {
                        sweep.report(self)?;
                    }
                }
                Plan::Repeat { times, body } => {
                    let round = |sweep: &mut Sweep| self.follow_modulo(body, sweep, residues, Reporting::Nothing);
                    let repetition = Repetition { times: *times, length: Plan::length(body), round: &round };
                    if self.repeat_by_squaring(&repetition, &mut sweep.layer, &Residue(modulus))? {
                        continue;
                    }
                    for _ in 0..*times {
                        self.follow_modulo(body, sweep, residues, reporting)?;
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
