//! Gives edges their factors. A `weigh` reaches the engine as a mark that stands for a number, so no compiler need know of it.
//!
//! Exact ratios are whole numbers over one denominator for the whole layer. A step multiplies that by a common multiple of its
//! edges' denominators, which is found by trying.

use crate::base::diagnostic::{Outcome, internal};
use crate::base::locks::locked;
use crate::contract::{Edges, Kernel, Keys, Marking};
use crate::engine::store::algebra::Weights;
use crate::engine::store::number::{Number, common_multiple};
use crate::engine::store::tracked::TrackedFloat;
use crate::engine::store::weighted::{product_modulo, words_of};
use dashu_base::{BitTest, RemEuclid};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// A multiple with more bits than this is not carried on to the next step, which may need far less.
const KEPT_BITS: usize = 32;

/// For each mark from some number on, what it multiplies by. That of a user's own mark is 1.
pub type Factors<'a> = &'a dyn Fn(usize) -> Vec<RBig>;

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Integers,
    Ratios,
    /// Of integers, modulo a number below 2^63.
    Residues(u64),
    Floats,
}

struct Factor {
    exact: RBig,
    /// Its numerator and denominator, if they fit.
    short: Option<(i64, i64)>,
    residue: u64,
    float: TrackedFloat,
}

struct Scales {
    arithmetic: Arithmetic,
    /// By the marks' numbers.
    factors: Vec<Factor>,
    multiple: UBig,
    /// The multiple that the step should have had.
    needed: Mutex<UBig>,
}

pub struct Weighing<'a> {
    pub arithmetic: Arithmetic,
    source: Factors<'a>,
    scales: Arc<RwLock<Scales>>,
    /// The engine takes another address for new code, so one kernel is wrapped only once in a row.
    latest: RefCell<Option<Arc<Weighed>>>,
}

struct Weighed {
    kernel: Arc<dyn Kernel>,
    scales: Arc<RwLock<Scales>>,
}

/// The marks of each edge in turn.
fn by_edge(marks: &[Marking], edges: usize) -> impl Iterator<Item = &[Marking]> {
    let mut rest = marks;
    (0..edges as u32).map(move |edge| {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|marking| marking.edge == edge).count());
        own
    })
}

impl Scales {
    /// Gives the edges their factors, unless they have a mark that is new.
    fn weigh(&self, edges: &mut Edges) -> bool {
        let Edges { sources, marks, factors: words, factor_words, .. } = edges;
        if marks.iter().any(|marking| marking.mark.place() >= self.factors.len()) {
            return false;
        }
        let each =
            || by_edge(marks, sources.len()).map(|own| own.iter().map(|marking| &self.factors[marking.mark.place()]));
        words.clear();
        *factor_words = 1;
        match self.arithmetic {
            Arithmetic::Residues(modulus) => {
                words.extend(
                    each().map(|own| own.fold(1, |product, factor| product_modulo(product, factor.residue, modulus))),
                );
            }
            Arithmetic::Floats => {
                *factor_words = 4;
                let products = each().map(|own| own.map(|factor| factor.float).reduce(|a, b| a * b));
                products.for_each(|product| words.extend(product.unwrap_or(TrackedFloat::whole(1)).to_words()));
            }
            Arithmetic::Integers | Arithmetic::Ratios => {
                let multiple = i64::try_from(&self.multiple).ok();
                let times = |product: i64, factor: &Factor| match factor.short? {
                    (numerator, 1) => product.checked_mul(numerator),
                    (numerator, denominator) if product % denominator == 0 => {
                        (product / denominator).checked_mul(numerator)
                    }
                    _ => None,
                };
                words.extend(each().map_while(|mut own| Some(own.try_fold(multiple?, times)? as u64)));
                if words.len() < sources.len() {
                    (*words, *factor_words) = self
                        .long_factors(each().map(|own| own.fold(RBig::ONE, |product, factor| product * &factor.exact)));
                }
            }
        }
        true
    }

    /// With the words of each, of which there are none if the multiple won't do.
    fn long_factors(&self, products: impl Iterator<Item = RBig>) -> (Vec<u64>, usize) {
        let products: Vec<RBig> = products.collect();
        let needed =
            products.iter().fold(self.multiple.clone(), |so_far, own| common_multiple(&so_far, own.denominator()));
        if needed != self.multiple {
            let mut known = locked(&self.needed);
            *known = common_multiple(&known, &needed);
            return (Vec::new(), 0);
        }
        let mut all: Vec<Vec<u64>> =
            products.iter().map(|own| words_of(own.numerator() * (&needed / own.denominator()))).collect();
        let longest = all.iter().map(Vec::len).fold(0, usize::max);
        all.iter_mut().for_each(|words| words.resize(longest, 0));
        (all.concat(), longest)
    }
}

impl Kernel for Weighed {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        self.kernel.expand(keys, edges) && self.scales.read().unwrap_or_else(PoisonError::into_inner).weigh(edges)
    }
}

impl Arithmetic {
    /// The semiring, and its 1.
    pub(in crate::engine) fn weights(self) -> (Weights, Vec<u64>) {
        match self {
            Arithmetic::Integers | Arithmetic::Ratios => (Weights::Signed, words_of(IBig::ONE)),
            Arithmetic::Residues(modulus) => (Weights::Scaled(modulus), vec![1 % modulus]),
            Arithmetic::Floats => (Weights::Rounded, TrackedFloat::whole(1).to_words().into()),
        }
    }
}

impl<'a> Weighing<'a> {
    pub(in crate::engine) fn new(arithmetic: Arithmetic, source: Factors<'a>) -> Weighing<'a> {
        let scales = Scales { arithmetic, factors: Vec::new(), multiple: UBig::ONE, needed: Mutex::new(UBig::ONE) };
        Weighing { arithmetic, source, scales: Arc::new(RwLock::new(scales)), latest: RefCell::new(None) }
    }

    /// With all the marks that have been made so far.
    fn scales(&self) -> std::sync::RwLockWriteGuard<'_, Scales> {
        let mut scales = self.scales.write().unwrap_or_else(PoisonError::into_inner);
        let modulus = if let Arithmetic::Residues(modulus) = self.arithmetic { modulus } else { 1 };
        let factor = |exact: RBig| Factor {
            short: i64::try_from(exact.numerator()).ok().zip(i64::try_from(exact.denominator()).ok()),
            residue: exact.numerator().rem_euclid(IBig::from(modulus)) % modulus,
            float: TrackedFloat::from_ratio(&exact),
            exact,
        };
        let news = (self.source)(scales.factors.len());
        scales.factors.extend(news.into_iter().map(factor));
        scales
    }

    /// The multiple that this process has needed for the step in hand.
    pub(super) fn needed(&self) -> UBig {
        self.scales().needed.get_mut().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes a multiple that will do for all these, and tells whether that is a new one.
    pub(super) fn rescale(&self, needs: &[UBig]) -> bool {
        let multiple = &mut self.scales().multiple;
        let wider = needs.iter().fold(multiple.clone(), |so_far, own| common_multiple(&so_far, own));
        std::mem::replace(multiple, wider) != *multiple
    }

    /// Takes the multiple that a step had before.
    pub(in crate::engine) fn repeat_step(&self, multiple: &UBig) {
        self.scales().multiple = multiple.clone();
    }

    /// Gives the multiple of the step that has been taken.
    pub(super) fn end_step(&self) -> UBig {
        let mut scales = self.scales();
        scales.needed = Mutex::new(UBig::ONE);
        let next = if scales.multiple.bit_len() > KEPT_BITS { UBig::ONE } else { scales.multiple.clone() };
        std::mem::replace(&mut scales.multiple, next)
    }

    /// A kernel that also gives its edges their factors.
    pub(super) fn wrap(&self, kernel: Arc<dyn Kernel>) -> Arc<dyn Kernel> {
        // The threads can't look up a new mark's factor themselves.
        drop(self.scales());
        let mut latest = self.latest.borrow_mut();
        latest.take_if(|known| !Arc::ptr_eq(&known.kernel, &kernel));
        latest.get_or_insert_with(|| Arc::new(Weighed { kernel, scales: self.scales.clone() })).clone()
    }

    pub(super) fn weigh(&self, edges: &mut Edges) -> Outcome<()> {
        if self.scales().weigh(edges) { Ok(()) } else { Err(internal("a mark has no factor")) }
    }
}
