//! Numbers the keys within a box, so that a key's number can say where its weight lies.

use super::table::Table;
use smallvec::SmallVec;

/// A page's number has 32 bits.
const MOST_BITS: u32 = 36;

#[derive(Clone, Default, PartialEq)]
pub struct Frame {
    /// One for each word of a key. The first gives the lowest bits of the number.
    sides: SmallVec<[Side; 2]>,
    turn: Turn,
}

/// The values of one word: `1 << bits` of them, from `least` on, wrapping round.
#[derive(Clone, Copy, PartialEq)]
struct Side {
    least: u64,
    bits: u32,
}

/// Moves a field of the first word below the others, so that states which differ only there lie together.
#[derive(Clone, Copy, Default, PartialEq)]
struct Turn {
    shift: u32,
    bits: u32,
    /// The bits that move: the field, and all below it.
    mask: u64,
}

impl Turn {
    /// For the highest run of loose bits, as far as it lies within a side of this many bits.
    fn of(loose_bits: u64, side: u32) -> Turn {
        let loose_bits = loose_bits & ((1 << side) - 1);
        let Some(top) = loose_bits.checked_ilog2() else { return Turn::default() };
        let bits = (loose_bits << (63 - top)).leading_ones();
        Turn { shift: top + 1 - bits, bits, mask: (2 << top) - 1 }
    }

    #[inline(always)]
    fn rotate(self, word: u64, down: u32, up: u32) -> u64 {
        let moving = word & self.mask;
        (word ^ moving) | moving >> down | (moving << up & self.mask)
    }
}

impl Side {
    /// Has room for twice the range, as the next layers may spread further.
    fn around(least: i64, most: i64) -> Option<Side> {
        let range = most.abs_diff(least);
        let bits = if range == 0 { 0 } else { range.ilog2() + 2 };
        let spare = (1u64.checked_shl(bits)? - 1 - range) / 2;
        let starts_at_zero = least >= 0 && least.unsigned_abs() <= spare;
        Some(Side { least: if starts_at_zero { 0 } else { (least as u64).wrapping_sub(spare) }, bits })
    }
}

impl Frame {
    fn new(sides: SmallVec<[Side; 2]>, loose_bits: u64) -> Option<Frame> {
        let fits = sides.iter().map(|side| side.bits).sum::<u32>() <= MOST_BITS;
        fits.then(|| Frame { turn: Turn::of(loose_bits, sides[0].bits), sides })
    }

    /// For every key of one word that has this many bits.
    pub fn of_bits(bits: u32, loose_bits: u64) -> Option<Frame> {
        Frame::new([Side { least: 0, bits }].into_iter().collect(), loose_bits)
    }

    /// For the keys of a table, and those near them.
    pub fn around(table: &Table, loose_bits: u64) -> Option<Frame> {
        let side = |word: usize| {
            let widen = |(least, most): (i64, i64), value: i64| (least.min(value), most.max(value));
            let (least, most) = table.records().map(|record| record[word] as i64).fold((i64::MAX, i64::MIN), widen);
            Side::around(least, most)
        };
        Frame::new((0..table.width).map(side).collect::<Option<_>>()?, loose_bits)
    }

    pub fn size(&self) -> u64 {
        1 << self.sides.iter().map(|side| side.bits).sum::<u32>()
    }

    /// The frame for a hot loop. `WIDTH` is the key's width, or zero for any.
    #[inline(always)]
    pub fn ruler<const WIDTH: usize>(&self) -> Ruler<'_> {
        Ruler { first: self.sides[0], others: if WIDTH == 1 { &[] } else { &self.sides[1..] }, turn: self.turn }
    }
}

#[derive(Clone, Copy)]
pub struct Ruler<'f> {
    first: Side,
    others: &'f [Side],
    turn: Turn,
}

impl Ruler<'_> {
    #[inline(always)]
    pub fn width(self) -> usize {
        1 + self.others.len()
    }

    /// A key's number, if it is within the frame.
    pub fn number(self, key: &[u64]) -> Option<u64> {
        let mut beyond = 0;
        Some(self.number_within(key, &mut beyond)).filter(|_| beyond == 0)
    }

    /// The same with no branch: a key that is outside sets bits of `beyond`.
    #[inline(always)]
    pub fn number_within(self, key: &[u64], beyond: &mut u64) -> u64 {
        let distance = key[0].wrapping_sub(self.first.least);
        *beyond |= distance >> self.first.bits;
        let mut number = self.turn.rotate(distance, self.turn.shift, self.turn.bits);
        let mut shift = self.first.bits;
        for (side, word) in self.others.iter().zip(&key[1..]) {
            let distance = word.wrapping_sub(side.least);
            *beyond |= distance >> side.bits;
            number |= distance << shift;
            shift += side.bits;
        }
        number
    }

    #[inline(always)]
    pub fn write_key(self, mut number: u64, key: &mut [u64]) {
        let mut take = |bits: u32| {
            let distance = number & ((1 << bits) - 1);
            number >>= bits;
            distance
        };
        key[0] =
            self.turn.rotate(take(self.first.bits), self.turn.bits, self.turn.shift).wrapping_add(self.first.least);
        for (side, word) in self.others.iter().zip(&mut key[1..]) {
            *word = take(side.bits).wrapping_add(side.least);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_key_has_its_own_number_or_none(
            corner: [i64; 2],
            offsets in vec([-900i64..900, -40i64..40], 1..20),
            stray in [-9000i64..9000, -400i64..400],
            loose_bits: u16,
        ) {
            let key_at = |offset: &[i64; 2]| [0, 1].map(|word| corner[word].saturating_add(offset[word]) as u64);
            let mut table = Table::of_one(&[0, 0], &[]);
            table.shards[0].records = offsets.iter().flat_map(key_at).collect();
            let frame = Frame::around(&table, loose_bits.into()).unwrap();
            let ruler = frame.ruler::<0>();
            prop_assert!(table.records().all(|key| ruler.number(key).is_some()));
            for key in offsets.iter().chain([&stray]).map(key_at) {
                let Some(number) = ruler.number(&key) else { continue };
                let mut back = [0; 2];
                ruler.write_key(number, &mut back);
                prop_assert!(number < frame.size() && back == key);
            }
        }
    }
}
