//! Where each part of a domain lies in a key.

use super::domain::Domain;
use super::pool::NAME_BITS;
use crate::value::Items;

/// A stretch of one word.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Bits {
    pub word: usize,
    pub shift: u32,
    pub count: u32,
}

impl Bits {
    pub fn mask(self) -> u64 {
        u64::MAX.unbounded_shr(64 - self.count)
    }

    /// A word past the key's end reads as zero, as tallies do that are in lanes.
    pub fn read(self, key: &[u64]) -> u64 {
        key.get(self.word).map_or(0, |word| word >> self.shift & self.mask())
    }

    pub(super) fn write(self, bits: u64, key: &mut [u64]) {
        key[self.word] |= bits << self.shift;
    }
}

/// Where a value lies in the key.
pub enum Place {
    /// Stored as its distance from `low`.
    Number {
        bits: Bits,
        low: i64,
        high: i64,
    },
    /// Stored as its place among these, which are in order.
    Listed(Bits, Items),
    /// A map with just these keys.
    Keyed(Items, Vec<Place>),
    List(Vec<Place>),
    /// The bits of the items past the length are zero.
    UpTo {
        length: Bits,
        items: Vec<Place>,
    },
    Tuple(Vec<Place>),
    /// A string, as the list of its letters.
    Text(Box<Place>),
    /// One bit for each value of `item`, 64 to a piece.
    Subset {
        item: Domain,
        pieces: Vec<Bits>,
    },
    /// A word that holds the integer itself, or below `-LARGEST_BOUND` an interned one.
    AnyInt(Bits),
    /// The name of a value, which must lie in the domain.
    Interned(Bits, Domain),
}

impl Place {
    /// The places that have no parts, in order.
    pub fn leaves(&self) -> Vec<&Place> {
        match self {
            Place::List(parts) | Place::Tuple(parts) => parts.iter().flat_map(Place::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub fn stretches(&self) -> Vec<Bits> {
        match self {
            Place::List(parts) | Place::Tuple(parts) | Place::Keyed(_, parts) => {
                parts.iter().flat_map(Place::stretches).collect()
            }
            Place::UpTo { length, items } => {
                std::iter::once(*length).chain(items.iter().flat_map(Place::stretches)).collect()
            }
            Place::Text(letters) => letters.stretches(),
            Place::Subset { pieces, .. } => pieces.clone(),
            Place::Number { bits, .. } | Place::AnyInt(bits) | Place::Interned(bits, _) | Place::Listed(bits, _) => {
                vec![*bits]
            }
        }
    }
}

/// The next free bit.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub word: usize,
    used: u32,
}

impl Cursor {
    fn take(&mut self, count: u32) -> Bits {
        if count == 0 {
            return Bits { word: 0, shift: 0, count };
        }
        if self.used + count > 64 {
            *self = Cursor { word: self.word + 1, used: 0 };
        }
        self.used += count;
        Bits { word: self.word, shift: self.used - count, count }
    }

    pub fn place(&mut self, domain: &Domain) -> Place {
        match domain {
            Domain::Range { low, high } => {
                Place::Number { bits: self.take(bit_count(domain) as u32), low: *low, high: *high }
            }
            Domain::List(parts) => Place::List(parts.iter().map(|part| self.place_whole(part)).collect()),
            Domain::UpTo(items) => Place::UpTo {
                length: self.take(length_bits(items)),
                items: items.iter().map(|item| self.place_whole(item)).collect(),
            },
            Domain::Tuple(parts) => Place::Tuple(parts.iter().map(|part| self.place(part)).collect()),
            Domain::Text(letters) => Place::Text(Box::new(self.place(letters))),
            Domain::Subset(item) => {
                let size = bit_count(domain);
                Place::Subset {
                    item: Domain::clone(item),
                    pieces: (0..size).step_by(64).map(|first| self.take((size - first).min(64) as u32)).collect(),
                }
            }
            Domain::Listed(items, _) => Place::Listed(self.take(bit_count(domain) as u32), items.clone()),
            Domain::Keyed(keys, parts) => {
                Place::Keyed(keys.clone(), parts.iter().map(|part| self.place(part)).collect())
            }
            Domain::AnyInt => Place::AnyInt(self.take(64)),
            Domain::LargeSubset(_) | Domain::Entries(_) | Domain::Any(_) => {
                Place::Interned(self.take(NAME_BITS), domain.clone())
            }
        }
    }

    /// A list's item doesn't straddle two words if one could hold it, so that one shift reads it.
    fn place_whole(&mut self, domain: &Domain) -> Place {
        if let count @ 1..=64 = bit_count(domain)
            && u64::from(self.used) + count > 64
        {
            *self = Cursor { word: self.word + 1, used: 0 };
        }
        self.place(domain)
    }
}

fn length_bits(items: &[Domain]) -> u32 {
    usize::BITS - items.len().leading_zeros()
}

pub(super) fn bit_count(domain: &Domain) -> u64 {
    match domain {
        Domain::Range { low, high } => (64 - high.max(low).abs_diff(*low).leading_zeros()).into(),
        Domain::Listed(items, _) => items.len().next_power_of_two().ilog2().into(),
        Domain::List(parts) | Domain::Tuple(parts) | Domain::Keyed(_, parts) => parts.iter().map(bit_count).sum(),
        Domain::UpTo(items) => u64::from(length_bits(items)) + items.iter().map(bit_count).sum::<u64>(),
        Domain::Subset(item) => item.size().expect("internal error: a subset in bits has no size"),
        Domain::Text(letters) => bit_count(letters),
        Domain::AnyInt => 64,
        Domain::LargeSubset(_) | Domain::Entries(_) | Domain::Any(_) => NAME_BITS.into(),
    }
}
