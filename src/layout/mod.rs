//! From domains to the bits of a key and back. The evaluator and native code share one layout.

mod domain;

pub use domain::{Domain, LARGEST_BOUND};

use crate::value::Value;
use hashbrown::HashMap;
use std::cell::RefCell;

/// A stretch of one word.
#[derive(Clone, Copy)]
pub struct Bits {
    pub word: usize,
    pub shift: u32,
    pub count: u32,
}

impl Bits {
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.count).unwrap_or(0)
    }

    /// A word past the key's end reads as zero, as the tallies of a dense sweep do.
    pub fn read(self, key: &[u64]) -> u64 {
        key.get(self.word).map_or(0, |word| word >> self.shift & self.mask())
    }

    fn write(self, bits: u64, key: &mut [u64]) {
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
    List(Vec<Place>),
    Tuple(Vec<Place>),
    /// One bit for each value of `item`, 64 to a piece.
    Subset {
        item: Domain,
        pieces: Vec<Bits>,
    },
    /// A word that holds the integer itself, or below `-LARGEST_BOUND` an interned one.
    AnyInt(Bits),
    /// The number of a value, which must lie in the domain.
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
            Place::List(parts) | Place::Tuple(parts) => parts.iter().flat_map(Place::stretches).collect(),
            Place::Subset { pieces, .. } => pieces.clone(),
            Place::Number { bits, .. } | Place::AnyInt(bits) | Place::Interned(bits, _) => vec![*bits],
        }
    }

    pub fn is_interned(&self) -> bool {
        self.leaves().iter().any(|leaf| matches!(leaf, Place::Interned(..)))
    }
}

/// Gives each distinct value a number.
#[derive(Default)]
pub struct Interner {
    numbers: RefCell<HashMap<Value, usize, ahash::RandomState>>,
    values: RefCell<Vec<Value>>,
}

impl Interner {
    pub fn number(&self, value: &Value) -> usize {
        let mut numbers = self.numbers.borrow_mut();
        if let Some(&number) = numbers.get(value) {
            return number;
        }
        let number = numbers.len();
        numbers.insert(value.clone(), number);
        self.values.borrow_mut().push(value.clone());
        number
    }

    pub fn value(&self, number: usize) -> Value {
        self.values.borrow()[number].clone()
    }
}

pub struct Layout {
    pub domains: Vec<Domain>,
    pub places: Vec<Place>,
    /// Words in a key; at least one.
    pub width: usize,
    /// Words before the fields that were to come last.
    pub leading_width: usize,
    interner: Interner,
}

/// Forty bits number more values than any memory holds.
const INTERNED_BITS: u32 = 40;

impl Layout {
    pub fn new(domains: Vec<Domain>, comes_last: impl Fn(usize) -> bool) -> Layout {
        let (mut cursor, mut places, mut widths) = (Cursor::default(), Vec::new(), [0; 2]);
        for last in [false, true] {
            let fields = domains.iter().enumerate().filter(|(field, _)| comes_last(*field) == last);
            places.extend(fields.map(|(field, domain)| (field, cursor.place(domain))));
            widths[usize::from(last)] = cursor.word + 1;
        }
        places.sort_by_key(|(field, _)| *field);
        let places = places.into_iter().map(|(_, place)| place).collect();
        Layout { domains, places, width: widths[1], leading_width: widths[0], interner: Interner::default() }
    }

    /// Adds a field's value to a key where its bits are zero. Fails if it is outside the domain.
    pub fn write(&self, field: usize, value: &Value, key: &mut [u64]) -> Option<()> {
        self.write_at(&self.places[field], value, key)
    }

    fn write_at(&self, place: &Place, value: &Value, key: &mut [u64]) -> Option<()> {
        match place {
            Place::Number { bits, low, high } => {
                bits.write(value.small().filter(|number| (low..=high).contains(&number))?.abs_diff(*low), key)
            }
            Place::List(parts) | Place::Tuple(parts) if parts.len() != value.length() => return None,
            Place::List(parts) | Place::Tuple(parts) => {
                return parts.iter().zip(value.parts()).try_for_each(|(part, value)| self.write_at(part, value, key));
            }
            Place::Subset { item, pieces } => {
                for member in value.items().iter() {
                    let rank = item.rank(member)?;
                    pieces[rank as usize / 64].write(1 << (rank % 64), key);
                }
            }
            Place::AnyInt(bits) => {
                let plain = value.small().filter(|&number| number >= -LARGEST_BOUND);
                bits.write(plain.unwrap_or_else(|| i64::MIN + self.interner.number(value) as i64) as u64, key);
            }
            Place::Interned(_, domain) if !domain.contains(value) => return None,
            Place::Interned(bits, _) => bits.write(self.interner.number(value) as u64, key),
        }
        Some(())
    }

    pub fn read(&self, key: &[u64]) -> Vec<Value> {
        self.places.iter().map(|place| self.read_at(place, key)).collect()
    }

    fn read_at(&self, place: &Place, key: &[u64]) -> Value {
        match place {
            Place::Number { bits, low, .. } => Value::Int(low.wrapping_add_unsigned(bits.read(key))),
            Place::List(parts) => Value::list(parts.iter().map(|part| self.read_at(part, key))),
            Place::Tuple(parts) => Value::tuple(parts.iter().map(|part| self.read_at(part, key))),
            Place::Subset { item, pieces } => {
                let members = |(piece, first): (&Bits, u64)| {
                    let bits = piece.read(key);
                    (0..u64::from(piece.count))
                        .filter(move |bit| bits >> bit & 1 == 1)
                        .map(move |bit| item.unrank(first + bit))
                };
                Value::set(pieces.iter().zip((0..).step_by(64)).flat_map(members))
            }
            Place::AnyInt(bits) => match bits.read(key) as i64 {
                plain if plain >= -LARGEST_BOUND => Value::Int(plain),
                long => self.interner.value(long.abs_diff(i64::MIN) as usize),
            },
            Place::Interned(bits, _) => self.interner.value(bits.read(key) as usize),
        }
    }
}

/// The next free bit.
#[derive(Clone, Copy, Default)]
struct Cursor {
    word: usize,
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

    fn place(&mut self, domain: &Domain) -> Place {
        match domain {
            Domain::Range { low, high } => {
                Place::Number { bits: self.take(bit_count(domain) as u32), low: *low, high: *high }
            }
            Domain::List(parts) => Place::List(parts.iter().map(|part| self.place_whole(part)).collect()),
            Domain::Tuple(parts) => Place::Tuple(parts.iter().map(|part| self.place(part)).collect()),
            Domain::Subset(item) => {
                let size = bit_count(domain);
                Place::Subset {
                    item: Domain::clone(item),
                    pieces: (0..size).step_by(64).map(|first| self.take((size - first).min(64) as u32)).collect(),
                }
            }
            Domain::AnyInt => Place::AnyInt(self.take(64)),
            Domain::LargeSubset(_) | Domain::Any(_) => Place::Interned(self.take(INTERNED_BITS), domain.clone()),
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

fn bit_count(domain: &Domain) -> u64 {
    match domain {
        Domain::Range { .. } => (64 - domain.size().unwrap_or(0).saturating_sub(1).leading_zeros()).into(),
        Domain::List(parts) | Domain::Tuple(parts) => parts.iter().map(bit_count).sum(),
        Domain::Subset(item) => item.size().unwrap_or(0),
        Domain::AnyInt => 64,
        Domain::LargeSubset(_) | Domain::Any(_) => INTERNED_BITS.into(),
    }
}
