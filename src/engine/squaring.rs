//! A long loop of identical steps over few states, as a power of its transfer matrix.

use super::Engine;
use super::algebra::Residue;
use super::sweep::Sweep;
use super::table::Table;
use crate::base::diagnostic::Outcome;
use crate::contract::Plan;
use hashbrown::HashMap;

/// One squaring of a matrix this wide takes several seconds.
const MOST_STATES: usize = 2000;

impl Engine<'_> {
    /// Moves `layer` on by `times` rounds of `body`, if squaring is the quicker way.
    pub(super) fn repeat_by_squaring(
        &self,
        times: u128,
        body: &[Plan],
        layer: &mut Table,
        residue: &Residue,
    ) -> Outcome<bool> {
        // Squaring takes size^3 * log(times) products; stepping, some 20 for each state and step.
        let stepping = 20.0 * times as f64 * Plan::length(body) as f64;
        let most = ((stepping / (times as f64).log2().max(1.0)).sqrt() as usize).min(MOST_STATES);
        let width = layer.width;
        if times < 1000 || layer.len() > most {
            return Ok(false);
        }
        let mut keys: Vec<Vec<u64>> = layer.records().map(|record| record[..width].to_vec()).collect();
        let mut places: HashMap<Vec<u64>, usize> = keys.iter().cloned().zip(0..).collect();
        let mut rows: Vec<Vec<(usize, u64)>> = Vec::new();
        while let Some(key) = keys.get(rows.len()) {
            // Within this bound every state found is one that a run reaches, so its errors count.
            if keys.len() > most || keys.len() as u128 > times {
                return Ok(false);
            }
            let mut sweep = Sweep::new(Table::of_one(key, &[1 % residue.0]));
            self.follow_modulo(body, &mut sweep, residue, false)?;
            let entry = |record: &[u64]| {
                let place = *places.entry(record[..width].to_vec()).or_insert_with(|| {
                    keys.push(record[..width].to_vec());
                    keys.len() - 1
                });
                (place, record[width])
            };
            rows.push(sweep.layer.records().map(entry).collect());
        }
        let size = keys.len();
        let mut matrix = vec![vec![Entry::default(); size]; size];
        for (row, entries) in matrix.iter_mut().zip(rows) {
            entries.into_iter().for_each(|(column, count)| row[column] = Entry { count, possible: true });
        }
        let mut vector: Vec<Entry> =
            layer.records().map(|record| Entry { count: record[width], possible: true }).collect();
        vector.resize(size, Entry::default());
        for bit in 0..=times.ilog2() {
            if times >> bit & 1 == 1 {
                vector = product(&vector, &matrix, residue.0);
            }
            if bit < times.ilog2() {
                let (mut squared, watch) = (vec![Vec::new(); size], self.watch);
                self.workers.each(size * size, &mut squared, |row, result| {
                    if !watch.stopped() {
                        *result = product(&matrix[row], &matrix, residue.0);
                    }
                });
                watch.check()?;
                matrix = squared;
            }
        }
        layer.reset(width, 1, 0);
        for (key, entry) in keys.iter().zip(vector).filter(|(_, entry)| entry.possible) {
            layer.shards[0].records.extend(key.iter().chain([&entry.count]));
        }
        Ok(true)
    }
}

/// A count of zero may be a multiple of the modulus, so whether there is any run is kept too.
#[derive(Clone, Copy, Default)]
struct Entry {
    count: u64,
    possible: bool,
}

fn product(vector: &[Entry], matrix: &[Vec<Entry>], modulus: u64) -> Vec<Entry> {
    let mut sums = vec![(0u128, false); vector.len()];
    for (factor, row) in vector.iter().zip(matrix).filter(|(factor, _)| factor.possible) {
        for ((sum, possible), entry) in sums.iter_mut().zip(row) {
            *sum += u128::from(factor.count) * u128::from(entry.count);
            *possible |= entry.possible;
            if *sum >> 127 == 1 {
                *sum %= u128::from(modulus);
            }
        }
    }
    sums.into_iter().map(|(sum, possible)| Entry { count: (sum % u128::from(modulus)) as u64, possible }).collect()
}
