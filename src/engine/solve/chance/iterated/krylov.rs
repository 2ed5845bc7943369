//! Linear equations `x = b + Px`, solved roughly by van der Vorst's BiCGSTAB, with a Gauss-Seidel sweep as its
//! preconditioner. A random walk that needs `n` sweeps to settle takes about the square root of that.

use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;

/// It is given up when this many steps, times the square root of its size, have brought no tenfold gain.
const PATIENCE: f64 = 3.0;
const LEAST_PATIENCE: usize = 50;

/// `P`, with nothing on its diagonal.
#[derive(Default)]
pub struct Matrix {
    pub ends: Vec<u32>,
    pub columns: Vec<u32>,
    pub entries: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; 4];
    let (a_blocks, a_rest) = a.as_chunks::<4>();
    let (b_blocks, b_rest) = b.as_chunks::<4>();
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

fn add_multiple(sum: &mut [f64], factor: f64, other: &[f64]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += factor * other);
}

impl Matrix {
    pub fn clear(&mut self) {
        self.ends.clear();
        self.columns.clear();
        self.entries.clear();
    }

    /// Makes each value in turn `constant` plus its row's sum.
    #[inline(always)]
    fn sweep(&self, values: &mut [f64], constant: impl Fn(usize) -> f64) {
        let mut start = 0;
        for (row, &end) in self.ends.iter().enumerate() {
            let terms = self.columns[start..end as usize].iter().zip(&self.entries[start..end as usize]);
            values[row] = terms.fold(constant(row), |sum, (&column, entry)| sum + entry * values[column as usize]);
            start = end as usize;
        }
    }

    /// What a sweep takes from `values`, if there are no constants.
    fn apply(&self, values: &[f64], result: &mut [f64]) {
        result.copy_from_slice(values);
        self.sweep(result, |_| 0.0);
        result.iter_mut().zip(values).for_each(|(result, value)| *result = value - *result);
    }

    /// A solution whose residual is `part` of that of zero, unless the method makes no headway.
    pub fn solve(&self, constants: &[f64], part: f64, watch: &Watch) -> Outcome<Option<Vec<f64>>> {
        let zeros = || vec![0.0; constants.len()];
        let mut solution = zeros();
        let mut residual = zeros();
        let mut image = zeros();
        let mut residual_image = zeros();
        self.sweep(&mut residual, |row| constants[row]);
        let mut size = dot(&residual, &residual);
        let enough = size * part * part;
        let mut milestone = size;
        let patience = LEAST_PATIENCE + (PATIENCE * (constants.len() as f64).sqrt()) as usize;
        let mut steps_left = patience;
        let mut shadow = residual.clone();
        let mut direction = residual.clone();
        let mut overlap = size;
        while size > enough {
            watch.check()?;
            self.apply(&direction, &mut image);
            let stride = overlap / dot(&shadow, &image);
            if steps_left == 0 || !stride.is_finite() {
                return Ok(None);
            }
            add_multiple(&mut solution, stride, &direction);
            add_multiple(&mut residual, -stride, &image);
            self.apply(&residual, &mut residual_image);
            let smoothing = dot(&residual_image, &residual) / dot(&residual_image, &residual_image);
            if !smoothing.is_finite() {
                break;
            }
            add_multiple(&mut solution, smoothing, &residual);
            add_multiple(&mut residual, -smoothing, &residual_image);
            size = dot(&residual, &residual);
            let earlier_overlap = std::mem::replace(&mut overlap, dot(&shadow, &residual));
            let turn = overlap / earlier_overlap * stride / smoothing;
            if turn.is_finite() && overlap.abs() > size * 1e-12 {
                for ((direction, residual), image) in direction.iter_mut().zip(&residual).zip(&image) {
                    *direction = residual + turn * (*direction - smoothing * image);
                }
            } else {
                // The method has broken down, and begins again from here.
                shadow.copy_from_slice(&residual);
                direction.copy_from_slice(&residual);
                overlap = size;
            }
            steps_left -= 1;
            if size * 100.0 < milestone {
                milestone = size;
                steps_left = patience;
            }
        }
        Ok(size.is_finite().then_some(solution))
    }
}
