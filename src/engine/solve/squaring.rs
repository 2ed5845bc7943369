//! A long loop of identical steps over few states, as a power of its transfer matrix.

use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::Attempt;
use crate::engine::flow::Engine;
use crate::engine::store::algebra::{HAS_AMOUNT, Residue};
use crate::engine::store::table::Table;
use hashbrown::HashMap;

/// One squaring of a matrix this wide takes several seconds.
pub const MOST_STATES: usize = 2000;

pub struct Repetition<'a> {
    pub times: u128,
    /// The steps in one round.
    pub length: u128,
    /// Moves a layer on by one round.
    pub round: &'a dyn Fn(Table) -> Attempt<Table>,
}

/// The states that the rounds pass through, and in how many ways each leads to each.
struct Transfer {
    keys: Vec<Vec<u64>>,
    matrix: Vec<Vec<Entry>>,
}

impl Engine<'_> {
    /// Moves `layer` on by all the rounds, if squaring is the quicker way, and tells whether it did.
    pub(super) fn repeat_by_squaring(
        &self,
        repetition: &Repetition,
        layer: &mut Table,
        residue: &Residue,
    ) -> Attempt<bool> {
        let &Repetition { times, length, .. } = repetition;
        // For each state, squaring takes size^2 * log(times) products.
        let stepping = self.tuning.products_for_a_step * times as f64 * length as f64;
        let most = ((stepping / (times as f64).log2().max(1.0)).sqrt() as usize).min(MOST_STATES);
        if layer.len() > most || !Technique::Squaring.is_on() {
            return Ok(false);
        }
        let Some(Transfer { keys, mut matrix }) = self.transfer(repetition, layer, residue, most)? else {
            return Ok(false);
        };
        self.usage.note(Technique::Squaring);
        let width = layer.width;
        let mut vector: Vec<Entry> = layer.records().map(|record| Entry::of(&record[width..])).collect();
        vector.resize(keys.len(), Entry::default());
        for bit in 0..=times.ilog2() {
            if times >> bit & 1 == 1 {
                vector = product(&vector, &matrix, residue.0);
            }
            if bit < times.ilog2() {
                matrix = self.squared(&matrix, residue.0)?;
            }
        }
        let limbs = layer.limbs;
        layer.reset(width, limbs, 0, &self.tuning);
        for (key, entry) in keys.iter().zip(vector).filter(|(_, entry)| entry.possible) {
            layer.shards[0].records.extend(key.iter().chain(&[entry.count, entry.sum][..limbs]));
        }
        Ok(true)
    }

    /// Gives `None` if there are more than `most` states. Those of `layer` come first.
    fn transfer(
        &self,
        repetition: &Repetition,
        layer: &Table,
        residue: &Residue,
        most: usize,
    ) -> Attempt<Option<Transfer>> {
        let width = layer.width;
        let mut keys: Vec<Vec<u64>> = layer.records().map(|record| record[..width].to_vec()).collect();
        let mut places: HashMap<Vec<u64>, usize> = keys.iter().cloned().zip(0..).collect();
        let mut rows: Vec<Vec<(usize, Entry)>> = Vec::new();
        while let Some(key) = keys.get(rows.len()) {
            // Within this bound every state found is one that a run reaches, so its errors count.
            if keys.len() > most || keys.len() as u128 > repetition.times {
                return Ok(None);
            }
            let reached = (repetition.round)(Table::of_one(key, &[1 % residue.0, 0][..layer.limbs]))?;
            let mut row = Vec::new();
            for record in reached.records() {
                let place = *places.entry(record[..width].to_vec()).or_insert_with(|| {
                    keys.push(record[..width].to_vec());
                    keys.len() - 1
                });
                row.push((place, Entry::of(&record[width..])));
            }
            rows.push(row);
        }
        self.watch.charge(2 * keys.len() * keys.len() * size_of::<Entry>())?;
        let mut matrix = vec![vec![Entry::default(); keys.len()]; keys.len()];
        for (row, entries) in matrix.iter_mut().zip(rows) {
            for (column, entry) in entries {
                row[column] = entry;
            }
        }
        Ok(Some(Transfer { keys, matrix }))
    }

    fn squared(&self, matrix: &[Vec<Entry>], modulus: u64) -> Outcome<Vec<Vec<Entry>>> {
        let mut squared = vec![Vec::new(); matrix.len()];
        let watch = self.watch;
        self.workers.each(matrix.len() * matrix.len(), &mut squared, |row, result| {
            if !watch.stopped() {
                *result = product(&matrix[row], matrix, modulus);
            }
        });
        watch.check().map(|()| squared)
    }
}

/// A count of zero may be a multiple of the modulus, so whether there is any run is kept too.
#[derive(Clone, Copy, Default)]
struct Entry {
    count: u64,
    /// As in a [`Moment`](crate::engine::store::algebra::Moment), and otherwise zero.
    sum: u64,
    possible: bool,
}

impl Entry {
    fn of(weight: &[u64]) -> Entry {
        Entry { count: weight[0], sum: weight.get(1).copied().unwrap_or(0), possible: true }
    }
}

#[derive(Clone, Copy, Default)]
struct Unreduced {
    count: u128,
    sum: u128,
    has_amount: u64,
    possible: bool,
}

fn product(vector: &[Entry], matrix: &[Vec<Entry>], modulus: u64) -> Vec<Entry> {
    let add_product = |total: &mut u128, a: u64, b: u64| {
        *total += u128::from(a) * u128::from(b);
        if *total >> 127 == 1 {
            *total %= u128::from(modulus);
        }
    };
    let mut totals = vec![Unreduced::default(); vector.len()];
    for (factor, row) in vector.iter().zip(matrix).filter(|(factor, _)| factor.possible) {
        for (total, entry) in totals.iter_mut().zip(row) {
            add_product(&mut total.count, factor.count, entry.count);
            total.possible |= entry.possible;
            if (factor.sum | entry.sum) != 0 && entry.possible {
                add_product(&mut total.sum, factor.count, entry.sum & !HAS_AMOUNT);
                add_product(&mut total.sum, factor.sum & !HAS_AMOUNT, entry.count);
                total.has_amount = HAS_AMOUNT;
            }
        }
    }
    let reduced = |total: u128| (total % u128::from(modulus)) as u64;
    let entry = |own: Unreduced| Entry {
        count: reduced(own.count),
        sum: reduced(own.sum) | own.has_amount,
        possible: own.possible,
    };
    totals.into_iter().map(entry).collect()
}
