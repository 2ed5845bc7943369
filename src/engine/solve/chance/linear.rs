//! The linear equations of a cyclic Markov chain, solved by sparse elimination.
//!
//! Nothing is subtracted (the method of Grassmann, Taksar and Heyman), so floats lose no digits to
//! cancelling, however seldom the chain leaves. The relative error grows in step with the number of
//! states, while a running bound would double at each one. So the coefficients are taken as settled,
//! and the results are blurred by a few roundings for each state.

use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::engine::store::number::Number;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const ROUNDINGS_FOR_A_STATE: usize = 4;

/// A state's chances of going to states of its chain, which may repeat, and of leaving it.
pub struct Row<N> {
    pub inner: Vec<(u32, N)>,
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

/// The first state from which a chain never leaves.
pub struct Trapped(pub usize);

/// The row that is being worked on, spread out by column.
struct Working<N> {
    chances: Vec<N>,
    /// The columns that have a chance, the earliest first.
    columns: BinaryHeap<Reverse<u32>>,
}

impl<N: Number> Working<N> {
    /// The column's chance, to which something positive is about to be added.
    #[inline]
    fn column(&mut self, column: u32) -> &mut N {
        let chance = &mut self.chances[column as usize];
        if chance.is_nothing() {
            self.columns.push(Reverse(column));
        }
        chance
    }

    fn take_earliest(&mut self) -> Option<(u32, N)> {
        let Reverse(column) = self.columns.pop()?;
        Some((column, std::mem::take(&mut self.chances[column as usize]).settled()))
    }
}

impl<N: Number> Eliminated<N> {
    pub fn new(rows: impl ExactSizeIterator<Item = Row<N>>, watch: &Watch) -> Outcome<Result<Eliminated<N>, Trapped>> {
        let mut chain = Eliminated::<N> { earlier: Vec::new(), later: Vec::new(), departures: Vec::new() };
        let mut working = Working { chances: vec![N::default(); rows.len()], columns: BinaryHeap::new() };
        for (Row { inner, mut exit }, place) in rows.zip(0u32..) {
            for (column, chance) in inner {
                let sum = working.column(column);
                *sum = std::mem::take(sum) + chance;
            }
            let mut earlier = Vec::new();
            let mut later = Vec::new();
            while let Some((column, chance)) = working.take_earliest() {
                if column < place {
                    watch.check()?;
                    let substituted = &chain.later[column as usize];
                    for (onward, onward_chance) in &substituted.inner {
                        working.column(*onward).add_product(&chance, onward_chance);
                    }
                    exit.add_product(&chance, &substituted.exit);
                    earlier.push((column, chance));
                } else if column > place {
                    later.push((column, chance));
                }
            }
            let departure = later.iter().fold(exit.clone(), |sum, (_, chance)| sum + chance.clone()).settled();
            if departure.is_nothing() {
                return Ok(Err(Trapped(place as usize)));
            }
            for chance in later.iter_mut().map(|(_, chance)| chance).chain([&mut exit]) {
                *chance = (std::mem::take(chance) / departure.clone()).settled();
            }
            earlier.shrink_to_fit();
            later.shrink_to_fit();
            chain.earlier.push(earlier);
            chain.later.push(Row { inner: later, exit });
            chain.departures.push(departure);
        }
        Ok(Ok(chain))
    }

    /// From each state, the expected sum of `rewards` until the chain leaves.
    pub fn values(&self, mut rewards: Vec<N>, watch: &Watch) -> Outcome<Vec<N>> {
        for place in 0..rewards.len() {
            watch.check()?;
            let mut sum = std::mem::take(&mut rewards[place]);
            for (other, factor) in &self.earlier[place] {
                sum.add_product(factor, &rewards[*other as usize]);
            }
            rewards[place] = sum / self.departures[place].clone();
        }
        for place in (0..rewards.len()).rev() {
            watch.check()?;
            let mut sum = std::mem::take(&mut rewards[place]);
            for (other, chance) in &self.later[place].inner {
                sum.add_product(chance, &rewards[*other as usize]);
            }
            rewards[place] = sum;
        }
        Ok(blurred(rewards))
    }

    /// The expected number of visits to each state, given the `entries` from outside.
    pub fn visits(&self, mut entries: Vec<N>, watch: &Watch) -> Outcome<Vec<N>> {
        for place in 0..entries.len() {
            watch.check()?;
            let flow = entries[place].clone();
            for (other, chance) in &self.later[place].inner {
                entries[*other as usize].add_product(chance, &flow);
            }
        }
        for place in (0..entries.len()).rev() {
            watch.check()?;
            let visits = std::mem::take(&mut entries[place]) / self.departures[place].clone();
            for (other, factor) in &self.earlier[place] {
                entries[*other as usize].add_product(factor, &visits);
            }
            entries[place] = visits;
        }
        Ok(blurred(entries))
    }
}

fn blurred<N: Number>(results: Vec<N>) -> Vec<N> {
    let roundings = ROUNDINGS_FOR_A_STATE * results.len();
    results.into_iter().map(|result| result.blurred(roundings)).collect()
}
