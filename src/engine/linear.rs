//! The linear equations of a cyclic Markov chain, solved by sparse elimination.

use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use dashu_ratio::RBig;
use std::collections::BTreeMap;
use std::ops::{Add, Div, Mul};

/// An exact ratio or a float.
pub trait Number:
    Clone + Default + PartialOrd + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> + 'static
{
    /// The relative difference that rounding could explain.
    const ROUNDING: f64;

    fn fraction(numerator: i64, denominator: i64) -> Self;
    fn from_ratio(ratio: RBig) -> Self;
    fn approximately(&self) -> f64;
    /// Whether it is greater by more than rounding could explain.
    fn exceeds(&self, other: &Self) -> bool;

    fn whole(number: i64) -> Self {
        Self::fraction(number, 1)
    }

    fn add_product(&mut self, a: &Self, b: &Self) {
        *self = std::mem::take(self) + a.clone() * b.clone();
    }
}

impl Number for RBig {
    const ROUNDING: f64 = 0.0;

    fn fraction(numerator: i64, denominator: i64) -> RBig {
        RBig::from_parts_signed(numerator.into(), denominator.into())
    }

    fn from_ratio(ratio: RBig) -> RBig {
        ratio
    }

    fn approximately(&self) -> f64 {
        self.to_f64_fast()
    }

    fn exceeds(&self, other: &RBig) -> bool {
        self > other
    }
}

impl Number for f64 {
    const ROUNDING: f64 = 1e-13;

    fn fraction(numerator: i64, denominator: i64) -> f64 {
        numerator as f64 / denominator as f64
    }

    fn from_ratio(ratio: RBig) -> f64 {
        ratio.to_f64().value()
    }

    fn approximately(&self) -> f64 {
        *self
    }

    fn exceeds(&self, other: &f64) -> bool {
        self - other > Self::ROUNDING * self.abs().max(other.abs())
    }
}

/// A state's chances of going to each state of its component, and of leaving it.
#[derive(Default)]
pub struct Row<N> {
    pub inner: BTreeMap<u32, N>,
    pub exit: N,
}

/// A chain with its states eliminated in order, so that each row leads only to later ones.
pub struct Eliminated<N> {
    /// For each row, the earlier rows that were substituted into it, with their factors.
    earlier: Vec<Vec<(u32, N)>>,
    later: Vec<Row<N>>,
    /// The chance that each row doesn't come straight back to itself.
    departures: Vec<N>,
}

impl<N: Number> Eliminated<N> {
    /// Gives the first state from which the chain never leaves, if there is one. Nothing is
    /// subtracted (the method of Grassmann, Taksar and Heyman), so floats lose no digits.
    pub fn new(rows: Vec<Row<N>>, watch: &Watch) -> Outcome<Result<Eliminated<N>, usize>> {
        let mut chain = Eliminated::<N> { earlier: Vec::new(), later: Vec::new(), departures: Vec::new() };
        for (place, mut row) in rows.into_iter().enumerate() {
            let mut substituted = Vec::new();
            while let Some(entry) = row.inner.first_entry().filter(|entry| (*entry.key() as usize) < place) {
                watch.check()?;
                let (other, factor) = entry.remove_entry();
                let other_row = &chain.later[other as usize];
                other_row
                    .inner
                    .iter()
                    .for_each(|(&column, chance)| row.inner.entry(column).or_default().add_product(&factor, chance));
                row.exit.add_product(&factor, &other_row.exit);
                substituted.push((other, factor));
            }
            row.inner.remove(&(place as u32));
            let departure = row.inner.values().fold(row.exit.clone(), |sum, chance| sum + chance.clone());
            if departure == N::default() {
                return Ok(Err(place));
            }
            row.inner
                .values_mut()
                .chain([&mut row.exit])
                .for_each(|chance| *chance = std::mem::take(chance) / departure.clone());
            chain.earlier.push(substituted);
            chain.later.push(row);
            chain.departures.push(departure);
        }
        Ok(Ok(chain))
    }

    /// From each state, the expected sum of `rewards` until the chain leaves.
    pub fn values(&self, mut rewards: Vec<N>) -> Vec<N> {
        for place in 0..rewards.len() {
            let mut sum = std::mem::take(&mut rewards[place]);
            self.earlier[place].iter().for_each(|(other, factor)| sum.add_product(factor, &rewards[*other as usize]));
            rewards[place] = sum / self.departures[place].clone();
        }
        for place in (0..rewards.len()).rev() {
            let mut sum = std::mem::take(&mut rewards[place]);
            self.later[place]
                .inner
                .iter()
                .for_each(|(&other, chance)| sum.add_product(chance, &rewards[other as usize]));
            rewards[place] = sum;
        }
        rewards
    }

    /// The expected number of visits to each state, given the `entries` from outside.
    pub fn visits(&self, mut entries: Vec<N>) -> Vec<N> {
        for place in 0..entries.len() {
            let flow = entries[place].clone();
            self.later[place]
                .inner
                .iter()
                .for_each(|(&other, chance)| entries[other as usize].add_product(chance, &flow));
        }
        for place in (0..entries.len()).rev() {
            let visits = std::mem::take(&mut entries[place]) / self.departures[place].clone();
            self.earlier[place]
                .iter()
                .for_each(|(other, factor)| entries[*other as usize].add_product(factor, &visits));
            entries[place] = visits;
        }
        entries
    }
}
