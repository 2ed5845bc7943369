//! The runs of a sweep, counted with only two layers at a time.

use super::squaring::{MOST_STATES, Repetition};
use crate::contract::{Attempt, Schedule, Task};
use crate::engine::flow::Engine;
use crate::engine::flow::layered::{Itinerary, Pass, Stage};
use crate::engine::store::algebra::{Algebra, Amount, HAS_AMOUNT, Moment, Residue, Weights, whole};
use crate::engine::store::layer::Layer;
use crate::engine::store::table::Table;
use dashu_int::UBig;
use std::collections::BTreeMap;

/// Which final states are counted together.
#[derive(Clone, Copy)]
pub enum Grouping {
    All,
    /// Those that agree in the last word of their keys.
    LastWord,
    EachState,
}

/// A modulus must be below 2^63.
fn counting(modulus: Option<u64>) -> (Weights, [u64; 1]) {
    modulus.map_or((Weights::Count, [1]), |modulus| (Weights::Residue(modulus), [1 % modulus]))
}

/// The steps that have been taken before the first round, and after each.
pub(super) fn round_ends(lengths: &[u128]) -> impl Iterator<Item = u128> {
    [0].iter().chain(lengths).scan(0u128, |end, &length| {
        *end = end.saturating_add(length);
        Some(*end)
    })
}

impl Engine<'_> {
    /// The runs that meet the goal, by the words that their group's keys share. A group may come once for each
    /// process, and with a modulus its number is not reduced.
    pub fn count_endings(&self, modulus: Option<u64>, grouping: Grouping) -> Attempt<Vec<(Vec<u64>, UBig)>> {
        let (weights, first) = counting(modulus);
        self.journey(&first, |stage| {
            let mut pass = Pass::new(self, stage, weights);
            self.follow(&pass.rest(), &mut pass, weights)?;
            let mut groups = Vec::new();
            let mut total = UBig::ZERO;
            let mut by_word = BTreeMap::<u64, UBig>::new();
            pass.finish(|key, count| match grouping {
                Grouping::All => total += whole(count),
                Grouping::LastWord => *by_word.entry(key[key.len() - 1]).or_default() += whole(count),
                Grouping::EachState => groups.push((key.to_vec(), whole(count))),
            })?;
            groups.extend(by_word.into_iter().map(|(word, count)| (vec![word], count)));
            groups.extend(matches!(grouping, Grouping::All).then_some((Vec::new(), total)));
            Ok(self.share(groups)?.into_iter().flatten().collect())
        })
    }

    /// The runs that meet the goal before the first round, and after each. The rounds have these numbers of steps.
    pub fn terms(&self, lengths: &[u128], modulus: Option<u64>) -> Attempt<Vec<UBig>> {
        let (weights, first) = counting(modulus);
        self.journey(&first, |stage| {
            let mut pass = Pass::new(self, stage, weights);
            let rest = pass.rest();
            let mut itinerary = Itinerary::of(&rest);
            for (round, end) in round_ends(lengths).enumerate().skip(pass.stage.facts.terms.len()) {
                pass.advance_to(&mut itinerary, end)?;
                let mut term = UBig::ZERO;
                let add = |_: &[u64], count: &[u64]| term += whole(count);
                if round == lengths.len() { pass.finish(add) } else { pass.each_goal(add) }?;
                pass.stage.facts.terms.push(self.share(term)?.into_iter().sum());
            }
            Ok(stage.facts.terms.clone())
        })
    }

    /// The sum of an amount over the runs, modulo a number below 2^63, or `None` if no run has any of it.
    pub fn total_modulo(&self, amount: Amount, modulus: u64) -> Attempt<Option<u64>> {
        let moment = Moment { residue: Residue(modulus), amount };
        let weights = Weights::Moment(modulus, amount);
        self.journey(&[1 % modulus, 0], |stage| {
            let mut pass = Pass::new(self, stage, weights);
            self.follow(&pass.rest(), &mut pass, weights)?;
            let [mut own, mut total] = [[0, 0]; 2];
            pass.finish(|_, weight| _ = moment.gather(&mut own, weight))?;
            self.share(own)?.iter().for_each(|part| _ = moment.gather(&mut total, part));
            Ok((total[1] != 0).then_some(total[1] & !HAS_AMOUNT))
        })
    }

    pub(super) fn follow(&self, schedule: &[Schedule], pass: &mut Pass, weights: Weights) -> Attempt<()> {
        if self.is_in_layers() && !self.may_square(schedule, weights) {
            return pass.take_steps(Schedule::length(schedule));
        }
        for item in schedule {
            match item {
                _ if pass.is_over() => break,
                Schedule::Step(step) => _ = pass.step(Task::Step(*step))?,
                Schedule::Repeat { times, body } if self.skip_by_squaring(*times, body, pass, weights)? => {}
                Schedule::Repeat { times, body } => {
                    for _ in 0..*times {
                        self.follow(body, pass, weights)?;
                        if pass.is_over() {
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether any loop of the schedule is one that squaring might skip.
    fn may_square(&self, schedule: &[Schedule], weights: Weights) -> bool {
        let has_long_loop = |item: &Schedule| match item {
            Schedule::Step(_) => false,
            Schedule::Repeat { times, body } => *times >= self.tuning.squared_rounds || self.may_square(body, weights),
        };
        weights.modulus().is_some() && schedule.iter().any(has_long_loop)
    }

    /// Takes all the rounds of a loop at once, if the weights are residues and that is quicker. Tells whether it did.
    fn skip_by_squaring(&self, times: u128, body: &[Schedule], pass: &mut Pass, weights: Weights) -> Attempt<bool> {
        let Some(modulus) = weights.modulus().filter(|_| times >= self.tuning.squared_rounds) else { return Ok(false) };
        let aside = self.aside();
        let round = |table: Table| {
            let mut stage = Stage::at(Layer::whole(table));
            aside.follow(body, &mut Pass::new(&aside, &mut stage, weights), weights)?;
            Ok(stage.current.into_table()?)
        };
        let length = Schedule::length(body);
        let repetition = Repetition { times, length, round: &round };
        let square = |table: &mut Table| self.repeat_by_squaring(&repetition, table, &Residue(modulus));
        pass.try_leap(MOST_STATES, times.saturating_mul(length), square)
    }
}
