//! Estimates how many states a sweep has, by stochastic enumeration: it walks the tables with a sample of each layer.
//!
//! A sample shows how fast the runs multiply and die, but few of their merges. So no layer is taken to pass its ceiling.
//! The sample goes by a fixed hash, so every thread and process makes the same estimate.

use super::sweep::{Expansion, Sweep, Tallies};
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::contract::{Edges, Keys, Wants};

/// The most words in the keys that one step of a trial makes.
const MOST_WORDS: usize = 1 << 21;

#[derive(Clone, Copy)]
pub struct Estimate {
    pub states: f64,
    /// Those of the widest layer.
    pub widest: f64,
    /// Whether every state was listed.
    pub is_exact: bool,
    /// The share of the steps that the sample didn't get through. If it is 0, the tallies may yet end its runs.
    pub unseen: f64,
    /// Whether most of them are in layers that are at their ceilings, so that a larger sample would tell no more.
    pub is_ceiling: bool,
    pub work: u64,
}

/// Two to a power, as `order::bits` has it.
fn count_of(bits: f64) -> f64 {
    f64::from_bits((1023 + bits.clamp(0.0, 900.0) as u64) << 52) * (1.0 + bits.fract())
}

fn hash(key: &[u64]) -> u64 {
    key.iter().fold(1, |hash: u64, &word| {
        let product = u128::from(hash ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    })
}

/// `sample` is the most states of a layer that are expanded.
pub fn estimate(sweep: &Sweep, ceilings: &[f64], sample: usize, watch: &Watch) -> Outcome<Estimate> {
    let width = sweep.width();
    let tallies = &Tallies::as_lanes(sweep);
    let mut estimate = Estimate { states: 0.0, widest: 0.0, is_exact: true, unseen: 0.0, is_ceiling: false, work: 0 };
    let mut layer = vec![0; width];
    let mut size = 1.0;
    let mut at_ceilings = 0.0;
    let mut edges = Edges::default();
    let mut hashed: Vec<(u64, usize)> = Vec::new();
    for (taken, (step, &ceiling)) in sweep.steps.iter().zip(ceilings).enumerate() {
        watch.check()?;
        let most = ((64 * sample).min(MOST_WORDS / width) / step.options.len()).clamp(1, sample);
        estimate.is_exact &= layer.len() <= most * width;
        layer.truncate(most * width);
        let keys = Keys { words: &layer, stride: width };
        Expansion { sweep, step, tallies, width, wants: Wants::default() }.run(keys, &mut edges, None);
        hashed.clear();
        hashed.extend(edges.keys.chunks_exact(width).map(hash).zip(0..));
        hashed.sort_unstable();
        hashed.dedup_by_key(|&mut (hash, _)| hash);
        estimate.work += (keys.len() + edges.sources.len()) as u64;
        if hashed.is_empty() {
            // The few runs that a sample has missed would go on for a while.
            estimate.states += if estimate.is_exact { 0.0 } else { size };
            estimate.unseen = (sweep.steps.len() - taken) as f64 / sweep.steps.len() as f64;
            break;
        }
        size *= hashed.len() as f64 / keys.len() as f64;
        if !estimate.is_exact && size > count_of(ceiling) {
            size = count_of(ceiling).max(hashed.len() as f64);
            at_ceilings += size;
        }
        estimate.states += size;
        estimate.widest = estimate.widest.max(size);
        layer.clear();
        layer.extend(hashed.iter().flat_map(|&(_, edge)| &edges.keys[edge * width..][..width]));
    }
    Ok(Estimate { is_ceiling: 4.0 * at_ceilings > estimate.states, ..estimate })
}
