//! The chances of a sweep that only rolls, carried forward two layers at a time.
//!
//! Exact chances are whole numbers over one denominator for the whole layer, so no fraction is ever reduced. A step
//! multiplies it by a common multiple of the denominators of its edges, which is found by trying.

use crate::base::usage::Technique;
use crate::contract::{Attempt, Chance, Edges, Keys, Task, steps};
use crate::engine::flow::{Engine, Sweep};
use crate::engine::store::algebra::{Algebra, Arrival, Count, Uses, whole};
use crate::engine::store::number::Number;
use crate::engine::store::tracked::TrackedFloat;
use crate::engine::store::weighted::Rounded;
use dashu_base::{BitTest, Gcd};
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The chance of an edge, or how it arrives if it has none that can be carried.
#[inline(always)]
fn fraction(edges: &Edges, edge: usize) -> Result<(u64, u64), Arrival> {
    let is_first = || edge == 0 || edges.sources[edge - 1] != edges.sources[edge];
    match edges.chances[edge].unpack() {
        Chance::Fraction { numerator, denominator } => Ok((numerator as u64, denominator as u64)),
        Chance::Certain if is_first() => Ok((1, 1)),
        Chance::OpensRoll if is_first() => Err(Arrival::Nowhere),
        // The state has a choice, or the chance is too long.
        _ => Err(Arrival::Nothing),
    }
}

/// An edge that only opens a roll has no key, so chances are never merged early.
const ONLY_STREAMS: Uses = Uses { streams: true, merges_early: false, links: false };

/// The least common multiple, or zero if that doesn't fit. Zero stays zero.
fn common_multiple(so_far: u64, denominator: u64) -> u64 {
    (so_far / so_far.gcd(denominator)).checked_mul(denominator).unwrap_or_default()
}

/// Numerators of `LIMBS` words, or for zero of any number. They can't overflow, as their denominator fits.
struct Numerators<'a, const LIMBS: usize> {
    count: Count<LIMBS>,
    multiple: u64,
    /// The multiple that the step should have had, or zero if none will do.
    needed: &'a AtomicU64,
}

impl<const LIMBS: usize> Algebra for Numerators<'_, LIMBS> {
    const USES: Uses = ONLY_STREAMS;

    #[inline(always)]
    fn limbs(&self) -> usize {
        self.count.limbs()
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        match fraction(edges, edge) {
            Ok((numerator, denominator)) if self.multiple.is_multiple_of(denominator) => {
                let factor = self.multiple / denominator * numerator;
                let mut carry = 0;
                for (limb, from) in to.iter_mut().zip(from) {
                    (*limb, carry) = from.carrying_mul(factor, carry);
                }
                Arrival::Whole
            }
            Ok((_, denominator)) => {
                let widened = |so_far: u64| Some(common_multiple(so_far, denominator)).filter(|&wider| wider != so_far);
                _ = self.needed.fetch_update(Relaxed, Relaxed, widened);
                Arrival::Nothing
            }
            Err(Arrival::Nowhere) => Arrival::Nowhere,
            Err(arrival) => {
                self.needed.store(0, Relaxed);
                arrival
            }
        }
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        self.count.gather(into, other)
    }
}

struct Floats;

impl Algebra for Floats {
    const USES: Uses = ONLY_STREAMS;

    #[inline(always)]
    fn limbs(&self) -> usize {
        4
    }

    #[inline(always)]
    fn carry(&self, from: &[u64], edges: &Edges, edge: usize, to: &mut [u64]) -> Arrival {
        let chance = match fraction(edges, edge) {
            Ok((numerator, denominator)) => TrackedFloat::fraction(numerator as i64, denominator as i64),
            Err(arrival) => return arrival,
        };
        to.copy_from_slice(&(TrackedFloat::from_words(from) * chance).to_words());
        Arrival::Whole
    }

    #[inline(always)]
    fn gather(&self, into: &mut [u64], other: &[u64]) -> bool {
        Rounded.gather(into, other)
    }
}

/// Each of these gives the chance of meeting the goal with each `label` of the final key. They give `None` if a
/// state has a choice, or a chance is too long.
impl Engine<'_> {
    pub fn exact_endings<L: Ord>(&self, label: impl Fn(&[u64]) -> L) -> Attempt<Option<Vec<(L, RBig)>>> {
        let mut sweep = Sweep::begin(self, &[1])?;
        let mut denominator = UBig::ONE;
        for task in steps(self.schedule()) {
            if sweep.layer.len() == 0 {
                break;
            }
            let needed = AtomicU64::new(self.likely_multiple(task, sweep.layer.first_shard())?);
            loop {
                let multiple = needed.load(Relaxed);
                if multiple == 0 {
                    return Ok(None);
                }
                let limbs = (&denominator * multiple).bit_len().div_ceil(64);
                if limbs > sweep.layer.limbs {
                    self.watch.charge(sweep.layer.len() * (1 + limbs / 16) * 8)?;
                    sweep.layer.widen(limbs + limbs / 16);
                }
                if self.try_carrying(&mut sweep, task, &needed)? {
                    denominator *= multiple;
                    break;
                }
            }
            sweep.report(self)?;
        }
        let sums = self.sums_by(sweep, label, whole)?.into_iter();
        Ok(Some(sums.map(|(label, sum)| (label, RBig::from_parts(sum.into(), denominator.clone()))).collect()))
    }

    pub fn tracked_endings<L: Ord>(&self, label: impl Fn(&[u64]) -> L) -> Attempt<Option<Vec<(L, TrackedFloat)>>> {
        let mut sweep = Sweep::begin(self, &TrackedFloat::whole(1).to_words())?;
        for task in steps(self.schedule()) {
            if sweep.layer.len() == 0 {
                break;
            }
            if !sweep.try_step(self, task, &Floats)? {
                return Ok(None);
            }
            sweep.report(self)?;
        }
        Ok(Some(self.sums_by(sweep, label, TrackedFloat::from_words)?.into_iter().collect()))
    }

    /// That of one state, which mostly does for all.
    fn likely_multiple(&self, task: Task, sample: Keys) -> Attempt<u64> {
        let mut edges = Edges::default();
        self.expand_batch(task, sample.part(0..1), &mut edges)?;
        let fractions = (0..edges.sources.len()).filter_map(|edge| fraction(&edges, edge).ok());
        Ok(fractions.map(|(_, denominator)| denominator).fold(1, common_multiple))
    }

    fn try_carrying(&self, sweep: &mut Sweep, task: Task, needed: &AtomicU64) -> Attempt<bool> {
        let multiple = needed.load(Relaxed);
        match sweep.layer.limbs {
            1 => sweep.try_step(self, task, &Numerators { count: Count::<1>(1), multiple, needed }),
            2 => sweep.try_step(self, task, &Numerators { count: Count::<2>(2), multiple, needed }),
            limbs => sweep.try_step(self, task, &Numerators { count: Count::<0>(limbs), multiple, needed }),
        }
    }

    fn sums_by<L: Ord, N: Default + std::ops::Add<Output = N>>(
        &self,
        mut sweep: Sweep,
        label: impl Fn(&[u64]) -> L,
        weight: impl Fn(&[u64]) -> N,
    ) -> Attempt<BTreeMap<L, N>> {
        self.usage.note(Technique::CarriedChances);
        self.keep_goals(&mut sweep.layer)?;
        let mut sums = BTreeMap::<L, N>::new();
        for record in sweep.layer.records() {
            self.watch.check()?;
            let (key, words) = record.split_at(sweep.layer.width);
            let sum = sums.entry(label(key)).or_default();
            *sum = std::mem::take(sum) + weight(words);
        }
        Ok(sums)
    }
}
