//! The loops over records, which are the only code that is compiled anew for each semiring and width of key.
//!
//! All that calls them does so once for a batch or a shard, through [`RecordLoops`] as a trait object.

use super::drive::Stretch;
use super::scatter::{Route, Scatter};
use crate::contract::{Edges, Keys};
use crate::engine::store::algebra::{Algebra, Cheapest, Count, Moment, Presence, Residue, Weights};
use crate::engine::store::echoes::Echoes;
use crate::engine::store::frame::Frame;
use crate::engine::store::instructions::by_width;
use crate::engine::store::sheet::{self, Bounds, Sheet};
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
    /// Adds a batch's edges to a sheet, after merging them in `echoes` if that is given.
    fn add_to_sheet(&self, sheet: &mut Sheet, bounds: Bounds, echoes: Option<&mut Echoes>, batch: Keys, edges: &Edges);
    /// As [`sheet::read_pages`].
    fn read_pages(&self, sheets: &[&Sheet], frame: &Frame, pages: &[u32], records: &mut Vec<u64>) -> bool;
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

    fn add_to_sheet(&self, sheet: &mut Sheet, bounds: Bounds, echoes: Option<&mut Echoes>, batch: Keys, edges: &Edges) {
        if const { !A::USES.merges_early } {
            unsuited()
        }
        let width = bounds.frame.ruler::<0>().width();
        let Some(echoes) = echoes else {
            return by_width!(width, up_to A::WIDEST_DIRECT, WIDTH => sheet.add_edges::<WIDTH, _>(bounds, self, batch, edges));
        };
        sheet.has_overflowed |= echoes.merge(width, self, batch, edges);
        let Echoes { keys, weights, .. } = echoes;
        by_width!(width, up_to A::WIDEST_DIRECT, WIDTH => sheet.add_weights::<WIDTH, _>(bounds, self, keys, weights));
    }

    fn read_pages(&self, sheets: &[&Sheet], frame: &Frame, pages: &[u32], records: &mut Vec<u64>) -> bool {
        if const { !A::USES.merges_early } {
            unsuited()
        }
        let width = frame.ruler::<0>().width();
        by_width!(width, up_to A::WIDEST_DIRECT, WIDTH => sheet::read_pages::<WIDTH, _>(sheets, frame, self, pages, records))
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
