//! Moves the bits of a word to scattered places, as in a turn of a board, with a table for each byte.

use super::{Builder, Range};
use crate::base::usage::Technique;
use crate::kernel::form::{Operand, ZERO};
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// More tables than this would crowd the states out of the cache.
const MOST_TABLES: usize = 128;

/// The bits `mask` of a word, which go up by `distance`.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub source: Operand,
    pub distance: i64,
    pub mask: u64,
}

/// By where each bit of the byte goes.
pub(super) type ByteTables = HashMap<[i64; 8], Arc<[i64]>>;

impl Builder {
    /// Takes the moves of one word out and does them, if there is a word for which tables are much quicker.
    pub(super) fn shuffle(&mut self, moves: &mut SmallVec<[Move; 4]>) -> Option<Operand> {
        let of = |source: Operand| moves.iter().filter(move |each| each.source == source);
        let is_scattered = |source: &Operand| {
            let mask = of(*source).fold(0, |mask, each| mask | each.mask);
            of(*source).count() >= 2 * mask.to_le_bytes().iter().filter(|&&byte| byte != 0).count() + 2
        };
        let source = moves.iter().map(|each| each.source).find(is_scattered)?;
        let image = |bit: i64| {
            let moved = of(source).filter(|each| each.mask >> bit & 1 == 1);
            moved.fold(0, |image, each| image | 1 << (bit + each.distance))
        };
        let bytes: [[i64; 8]; 8] =
            std::array::from_fn(|byte| std::array::from_fn(|bit| image((8 * byte + bit) as i64)));
        let is_new = |images: &&[i64; 8]| **images != [0; 8] && !self.shuffles.contains_key(*images);
        if self.shuffles.len() + bytes.iter().filter(is_new).count() > MOST_TABLES || !self.takes(Technique::Shuffle) {
            return None;
        }
        moves.retain(|each| each.source != source);
        let mut word = ZERO;
        for (images, first) in bytes.into_iter().zip((0..).step_by(8)).filter(|(images, _)| *images != [0; 8]) {
            let cell = |byte: usize| (0..8).filter(|bit| byte >> bit & 1 == 1).fold(0, |cell, bit| cell | images[bit]);
            let table = self.shuffles.entry(images).or_insert_with(|| (0..256).map(cell).collect()).clone();
            let byte = self.extract(source, first.into(), 8);
            let placed = self.load(&table, byte, if cell(255) < 0 { Range::ANY } else { Range::new(0, cell(255)) });
            word = self.or(word, placed);
        }
        Some(word)
    }
}
