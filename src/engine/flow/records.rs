//! The loops over records, which are the only code that is compiled anew for each semiring and width of key.
//!
//! All that calls them does so once for a batch or a shard, through [`RecordLoops`] as a trait object.

use super::drive::Stretch;
use super::scatter::{Route, Scatter};
use crate::contract::{Addition, Edges, Keys, Region};
use crate::engine::store::accumulator;
use crate::engine::store::algebra::{Algebra, Cheapest, Count, Moment, Presence, Residue, Weights};
use crate::engine::store::instructions::{by_width, with_best_instructions};
use crate::engine::store::rank::Rank;
use crate::engine::store::table::{Indexing, Shard};
use crate::engine::store::weighted::{Rounded, Scaled, Signed};

/// What becomes of a batch's edges.
#[derive(Clone, Copy, PartialEq)]
pub enum Scattering {
    Plain,
    /// They are merged among themselves first.
    Combining,
    /// They are kept too.
    Linking,
}

/// One shard's records, which are in this bucket of each stretch.
#[derive(Clone, Copy)]
pub struct Arriving<'a> {
    pub stretches: &'a [Stretch<Scatter>],
    pub bucket: usize,
    pub width: usize,
}

pub trait RecordLoops: Sync {
    /// Sorts a batch's edges into buckets.
    fn scatter(&self, scatter: &mut Scatter, route: Route, how: Scattering, batch: Keys, edges: &Edges);
    /// Merges records into a shard, and adds where each went to `places`. Tells whether a weight overflowed.
    fn absorb(&self, shard: &mut Shard, indexing: Indexing, arriving: Arriving, places: Option<&mut Vec<u32>>) -> bool;
    /// The words of a weight, and what each is in the semiring's zero.
    fn zero(&self) -> (usize, u64);
    fn addition(&self) -> Option<Addition>;
    /// As [`accumulator::add_edges`].
    fn add_edges(&self, region: &mut Region, leavers: &mut Vec<u64>, batch: Keys, edges: &Edges);
    /// As [`accumulator::deliver`].
    fn deliver(&self, region: &mut Region, bag: &[u64]);
    /// As [`accumulator::read_out`].
    fn read_out(&self, region: &mut Region, rank: &Rank, records: &mut Vec<u64>);
}

#[cold]
fn unsuited() -> ! {
    panic!("internal error: a semiring is put to a use that it doesn't have")
}

impl<A: Algebra> RecordLoops for A {
    fn scatter(&self, scatter: &mut Scatter, route: Route, how: Scattering, batch: Keys, edges: &Edges) {
        if const { A::USES.links } && how == Scattering::Linking {
            by_width!(route.width, up_to A::WIDEST, WIDTH => scatter.take::<WIDTH, true>(route, self, batch, edges))
        } else if const { A::USES.streams } && how == Scattering::Plain {
            by_width!(route.width, up_to A::WIDEST, WIDTH => scatter.take::<WIDTH, false>(route, self, batch, edges))
        } else if const { A::USES.merges_early } && how == Scattering::Combining {
            by_width!(route.width, up_to A::WIDEST, WIDTH => scatter.combine::<WIDTH>(route, self, batch, edges))
        } else {
            unsuited()
        }
    }

    fn absorb(&self, shard: &mut Shard, indexing: Indexing, arriving: Arriving, places: Option<&mut Vec<u32>>) -> bool {
        let Arriving { stretches, bucket, width } = arriving;
        let buckets = stretches.iter().map(|stretch| &stretch.output.buckets[bucket][..]);
        if const { A::USES.links }
            && let Some(places) = places
        {
            let placed = |place| places.push(place);
            by_width!(width, up_to A::WIDEST, WIDTH => shard.absorb::<WIDTH>(width, indexing, self, buckets, placed))
        } else if const { A::USES.streams } {
            by_width!(width, up_to A::WIDEST, WIDTH => shard.absorb::<WIDTH>(width, indexing, self, buckets, |_| {}))
        } else {
            unsuited()
        }
    }

    fn zero(&self) -> (usize, u64) {
        (self.limbs(), A::NOTHING)
    }

    fn addition(&self) -> Option<Addition> {
        Algebra::addition(self)
    }

    fn add_edges(&self, region: &mut Region, leavers: &mut Vec<u64>, batch: Keys, edges: &Edges) {
        if const { !A::USES.streams } {
            unsuited()
        }
        with_best_instructions(
            #[inline(always)]
            || accumulator::add_edges(self, region, leavers, batch, edges),
        );
    }

    fn deliver(&self, region: &mut Region, bag: &[u64]) {
        if const { A::USES.streams } { accumulator::deliver(self, region, bag) } else { unsuited() }
    }

    fn read_out(&self, region: &mut Region, rank: &Rank, records: &mut Vec<u64>) {
        if const { A::USES.streams } { accumulator::read_out(self, region, rank, records) } else { unsuited() }
    }
}

impl Weights {
    /// For weights of this many words.
    pub fn loops(self, limbs: usize) -> Box<dyn RecordLoops> {
        match (self, limbs) {
            (Weights::Presence, _) => Box::new(Presence),
            (Weights::Count, 1) => Box::new(Count::<1>(1)),
            (Weights::Count, 2) => Box::new(Count::<2>(2)),
            (Weights::Count, 3) => Box::new(Count::<3>(3)),
            (Weights::Count, 4) => Box::new(Count::<4>(4)),
            (Weights::Count, limbs) => Box::new(Count::<0>(limbs)),
            (Weights::Residue(modulus), _) => Box::new(Residue(modulus)),
            (Weights::Moment(modulus, amount), _) => Box::new(Moment { residue: Residue(modulus), amount }),
            (Weights::Signed, limbs) => Box::new(Signed(limbs)),
            (Weights::Scaled(modulus), _) => Box::new(Scaled(Residue(modulus))),
            (Weights::Rounded, _) => Box::new(Rounded),
            (Weights::Cheapest(sign), _) => Box::new(Cheapest(sign)),
        }
    }
}
