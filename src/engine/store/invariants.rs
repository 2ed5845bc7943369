//! Facts about a key that some steps leave as they are, and addresses that depend on those facts alone.
//!
//! An edge's *change* is the exclusive or of its two keys. Changes span a space over the field of two elements, and an
//! *invariant* is a set of bits whose parity no change in that space alters. A bit that is never written is one. So
//! is a pair of bits that only flip together, such as those of a path's end that turns from `(` into `)`.

use super::table::hash;
use serde::{Deserialize, Serialize};

const WORD_BITS: usize = u64::BITS as usize;

fn has_bit(bits: &[u64], place: usize) -> bool {
    bits[place / WORD_BITS] >> (place % WORD_BITS) & 1 == 1
}

fn flip(bits: &mut [u64], by: &[u64]) {
    bits.iter_mut().zip(by).for_each(|(word, other)| *word ^= other);
}

/// The space of the changes so far, in reduced echelon form.
pub struct Changes {
    basis: Vec<Row>,
    change: Vec<u64>,
}

struct Row {
    /// A bit that no other row has.
    pivot: usize,
    bits: Vec<u64>,
}

impl Changes {
    pub fn new(width: usize) -> Changes {
        Changes { basis: Vec::new(), change: vec![0; width] }
    }

    pub fn add(&mut self, from: &[u64], to: &[u64]) {
        let Changes { basis, change } = self;
        change.copy_from_slice(from);
        flip(change, to);
        for row in &*basis {
            if has_bit(change, row.pivot) {
                flip(change, &row.bits);
            }
        }
        let Some(word) = change.iter().position(|&word| word != 0) else { return };
        let pivot = word * WORD_BITS + change[word].trailing_zeros() as usize;
        basis.iter_mut().filter(|row| has_bit(&row.bits, pivot)).for_each(|row| flip(&mut row.bits, change));
        basis.push(Row { pivot, bits: change.clone() });
    }

    /// A basis of the invariants, each as the places of its bits. Those of the highest bits come first.
    pub fn invariants(&self) -> Vec<Vec<usize>> {
        let is_free = |place: &usize| self.basis.iter().all(|row| row.pivot != *place);
        let invariant = |free: usize| {
            let pivots = self.basis.iter().filter(|row| has_bit(&row.bits, free)).map(|row| row.pivot);
            pivots.chain([free]).collect()
        };
        (0..self.change.len() * WORD_BITS).rev().filter(is_free).map(invariant).collect()
    }
}

/// Gives the same address to all keys that agree in some invariants.
///
/// Each bit of a key has a code, and the address is the low half of the hash of the exclusive or of its one-bits' codes.
/// That is part of a checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
pub struct Invariants {
    codes: Vec<u32>,
    /// Only for the bytes that have a say.
    bytes: Vec<Byte>,
}

#[derive(Clone)]
struct Byte {
    place: usize,
    codes: [u32; 256],
}

impl From<Vec<u32>> for Invariants {
    fn from(codes: Vec<u32>) -> Invariants {
        let mut bytes = Vec::new();
        for (place, own) in codes.as_chunks::<8>().0.iter().enumerate().filter(|(_, own)| **own != [0; 8]) {
            let mut codes = [0; 256];
            for value in 1..256usize {
                codes[value] = codes[value & (value - 1)] ^ own[value.trailing_zeros() as usize];
            }
            bytes.push(Byte { place, codes });
        }
        Invariants { codes, bytes }
    }
}

impl From<Invariants> for Vec<u32> {
    fn from(invariants: Invariants) -> Vec<u32> {
        invariants.codes
    }
}

impl Invariants {
    /// From some of [`Changes::invariants`], for keys of this many words.
    pub fn new(invariants: &[Vec<usize>], width: usize) -> Invariants {
        let mut codes = vec![0; width * WORD_BITS];
        for (places, number) in invariants.iter().zip(0..) {
            // One round of the hash leaves the codes of neighbouring numbers dependent on each other.
            let code = hash(&[number, number], 0) as u32;
            places.iter().for_each(|&place| codes[place] ^= code);
        }
        codes.into()
    }

    #[inline(always)]
    pub fn address(&self, key: &[u64]) -> u32 {
        let code_of = |byte: &Byte| byte.codes[usize::from((key[byte.place / 8] >> (byte.place % 8 * 8)) as u8)];
        hash(&[self.bytes.iter().fold(0, |class, byte| class ^ code_of(byte)).into()], 0) as u32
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
        fn keys_share_an_address_just_if_changes_lead_from_one_to_the_other(
            key: [u64; 2],
            // Six bits on both sides of the border between two words.
            changes in vec(0u128..64, 0..6),
        ) {
            let changed = |bits: u128| [key[0] ^ (bits << 61) as u64, key[1] ^ (bits >> 3) as u64];
            let mut space = Changes::new(2);
            let mut reached = vec![0];
            for &change in &changes {
                space.add(&key, &changed(change));
                reached = reached.iter().flat_map(|bits| [*bits, bits ^ change]).collect();
            }
            let invariants = Invariants::new(&space.invariants(), 2);
            for bits in 0..64 {
                prop_assert_eq!(invariants.address(&changed(bits)) == invariants.address(&key), reached.contains(&bits));
            }
        }
    }
}
