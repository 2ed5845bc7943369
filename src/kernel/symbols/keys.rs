//! Values out of the bits of a key, and back into them.

use super::symbol::{Dress, List, RankedSet, Set, Symbol};
use super::universe::Universe;
use super::{Calculator, Flow};
use crate::kernel::build::{Piece, Range, low_bits};
use crate::kernel::form::{Code, Operand};
use crate::layout::{Bits, Domain, LARGEST_BOUND, Place};
use crate::value::{Op, Value};

/// A number for a key, with its bits there.
pub type Stored = (Operand, Bits);

impl Calculator<'_> {
    fn key_word(&mut self, word: usize) -> Operand {
        self.code.compute(Code::Key, &[(word as i64).into()], Range::ANY)
    }

    pub fn key_bits(&mut self, bits: Bits) -> Operand {
        let word = self.key_word(bits.word);
        self.code.extract(word, i64::from(bits.shift).into(), bits.count)
    }

    /// Gives `Unset` for a value that only the evaluator can read.
    pub fn unpack(&mut self, place: &Place) -> Flow<Symbol> {
        self.check_budget()?;
        Ok(match place {
            Place::Number { bits, low, high } => {
                let word = self.key_word(bits.word);
                self.code.unpack(word, bits.shift, Range::new(*low, *high.max(low))).into()
            }
            Place::Text(letters) => match self.unpack(letters)? {
                Symbol::List(letters) => Symbol::Dressed(Dress::Text, letters),
                _ => Symbol::Unset,
            },
            Place::List(parts) | Place::Tuple(parts) | Place::Keyed(_, parts) => {
                let parts = parts.iter().map(|part| self.unpack(part)).collect::<Flow<Vec<_>>>()?;
                match place {
                    _ if parts.iter().any(|part| matches!(part, Symbol::Unset)) => Symbol::Unset,
                    Place::List(_) => Symbol::List(List::of(parts)),
                    Place::Keyed(keys, _) => Symbol::Dressed(Dress::Map(keys.clone()), List::of(parts)),
                    _ => Symbol::tuple(parts),
                }
            }
            Place::UpTo { length, items } => {
                let word = self.key_word(length.word);
                let length = self.code.unpack(word, length.shift, Range::below(items.len() + 1));
                let items = items.iter().map(|item| self.unpack(item)).collect::<Flow<Vec<_>>>()?;
                let is_held = !items.iter().any(|item| matches!(item, Symbol::Unset));
                if is_held { Symbol::List(List { items: items.into(), length }) } else { Symbol::Unset }
            }
            Place::Subset { item: Domain::Range { low, high }, pieces } => Symbol::Set(Set {
                window: Range::new(*low, *high),
                words: pieces.iter().map(|&piece| self.key_bits(piece)).collect(),
            }),
            Place::Subset { item, pieces } if let Some(universe) = Universe::of_domain(item) => {
                let words = pieces.iter().map(|&piece| self.key_bits(piece)).collect();
                Symbol::RankedSet(RankedSet { ranks: Set { window: universe.window(), words }, universe })
            }
            Place::AnyInt(bits) => {
                let word = self.key_word(bits.word);
                self.code.guard_within(word, Range::new(-LARGEST_BOUND, i64::MAX)).into()
            }
            Place::Listed(_, items) if items.is_empty() => Symbol::Unset,
            Place::Listed(bits, items) => {
                let word = self.key_word(bits.word);
                let place = self.code.unpack(word, bits.shift, Range::below(items.len()));
                self.operation(Op::Index, &[Symbol::Known(Value::List(items.clone())), place.into()])?
            }
            Place::Subset { .. } | Place::Interned(..) => Symbol::Unset,
        })
    }

    /// Adds what `symbol` puts in a key, and gives up if it is outside its domain. With `fits`,
    /// it goes on, as for a tally, and adds for each number the condition that it is not above its domain.
    pub fn store(
        &mut self,
        place: &Place,
        symbol: &Symbol,
        stored: &mut Vec<Stored>,
        fits: &mut Option<Vec<Operand>>,
    ) -> Flow<()> {
        match place {
            Place::Number { bits, low, high } => {
                let mut value = if let Symbol::Number(operand) = symbol { *operand } else { self.number(symbol)? };
                let domain = Range::new(*low, *high);
                if let Some(fits) = fits {
                    fits.push(self.code.less_equal(value, domain.high.into()));
                } else if self.code.range(value).meet(domain).is_empty() {
                    return self.give_up();
                } else if !self.code.range(value).within(domain) {
                    value = self.code.guard_within(value, domain);
                }
                stored.push((self.distance(value, *low), *bits));
            }
            Place::List(places) => {
                let list = self.as_list(symbol)?;
                let same_length = self.code.equal(list.length, (places.len() as i64).into());
                self.insist(same_length)?;
                self.store_each(places, &list.items, stored, fits)?;
            }
            Place::UpTo { length, items } => {
                let mut list = self.as_list(symbol)?;
                let fitting = self.code.less_equal(list.length, (items.len() as i64).into());
                self.insist(fitting)?;
                list.length = self.code.assume(list.length, Range::below(items.len() + 1));
                stored.push((list.length, *length));
                self.store_first_few(&items[..items.len().min(list.items.len())], &list, stored)?;
            }
            Place::Tuple(places) => {
                let parts = self.as_tuple(symbol)?;
                self.store_each(places, &parts, stored, fits)?;
            }
            Place::Subset { item: Domain::Range { low, high }, pieces } => {
                let set = self.as_set(symbol)?;
                let inside = self.seen_through(&set, Range::new(*low, *high));
                if !set.window.is_empty() && !set.window.within(inside.window) {
                    let nothing_lost =
                        self.set_operation(Op::Subset, &[Symbol::Set(set), Symbol::Set(inside.clone())])?;
                    self.number(&nothing_lost).and_then(|nothing_lost| self.insist(nothing_lost))?;
                }
                stored.extend(inside.words.into_iter().zip(pieces.iter().copied()));
            }
            Place::Subset { item, pieces } if let Some(universe) = Universe::of_domain(item) => {
                stored.extend(self.all_ranks_in(symbol, &universe)?.words.into_iter().zip(pieces.iter().copied()));
            }
            Place::AnyInt(bits) => {
                let value = self.number(symbol)?;
                stored.push((self.code.guard_within(value, Range::new(-LARGEST_BOUND, i64::MAX)), *bits));
            }
            Place::Listed(bits, items) => stored.push((self.place_of_key(items, symbol)?, *bits)),
            Place::Text(letters) => {
                let list = self.undressed(&Dress::Text, symbol)?;
                self.store(letters, &Symbol::List(list), stored, fits)?;
            }
            Place::Keyed(keys, places) => {
                let values = self.undressed(&Dress::Map(keys.clone()), symbol)?;
                self.store_each(places, &values.items, stored, fits)?;
            }
            Place::Subset { .. } | Place::Interned(..) => {
                return self.unsupported("it uses a domain that has no bounds");
            }
        }
        Ok(())
    }

    fn store_each(
        &mut self,
        places: &[Place],
        parts: &[Symbol],
        stored: &mut Vec<Stored>,
        fits: &mut Option<Vec<Operand>>,
    ) -> Flow<()> {
        places.iter().zip(parts).try_for_each(|(place, part)| self.store(place, part, stored, fits))
    }

    /// Stores the items of a list, and zeros past its length.
    fn store_first_few(&mut self, places: &[Place], list: &List, stored: &mut Vec<Stored>) -> Flow<()> {
        let mut pieces: Vec<(usize, Stored)> = Vec::new();
        for (number, (place, item)) in places.iter().zip(list.items.iter()).enumerate() {
            let mut item = item.clone();
            let always_fits = matches!((place, &item), (Place::Number { low, high, .. }, Symbol::Number(own))
                if self.code.range(*own).within(Range::new(*low, *high)));
            // An item past the length may be anything, and must not make the code give up.
            if !always_fits {
                let is_present = self.code.less((number as i64).into(), list.length);
                let Some(blank) = blank(place) else { return self.unsupported("it uses a domain that has no bounds") };
                item = self.select(is_present, &item, &Symbol::Known(blank))?;
            }
            let mut own = Vec::new();
            self.store(place, &item, &mut own, &mut None)?;
            pieces.extend(own.into_iter().filter(|(_, bits)| bits.count > 0).map(|piece| (number, piece)));
        }
        for in_word in pieces.chunk_by(|(_, (_, a)), (_, (_, b))| a.word == b.word) {
            let (_, (_, first)) = in_word[0];
            let end_of = |(_, (_, bits)): &(usize, Stored)| bits.shift + bits.count - first.shift;
            let mask_for =
                |length: usize| low_bits(in_word.iter().rfind(|(number, _)| *number < length).map_or(0, end_of));
            let masks: Vec<i64> = (0..=places.len()).map(mask_for).collect();
            let mask = self.look_up(&masks.into(), list.length);
            let piece = |&(_, (value, bits)): &(usize, Stored)| Piece {
                value,
                shift: bits.shift - first.shift,
                count: bits.count,
            };
            let word = self.code.pack(in_word.iter().map(piece));
            stored.push((self.code.and(word, mask), Bits { count: end_of(&in_word[in_word.len() - 1]), ..first }));
        }
        Ok(())
    }

    pub fn key_of(&mut self, stored: &[Stored], width: usize) -> Vec<Operand> {
        let piece = |&(value, bits): &Stored| Piece { value, shift: bits.shift, count: bits.count };
        (0..width).map(|word| self.code.pack(stored.iter().filter(|(_, bits)| bits.word == word).map(piece))).collect()
    }
}

/// The value whose bits are all zero, if native code can hold it.
fn blank(place: &Place) -> Option<Value> {
    let all = |parts: &[Place]| parts.iter().map(blank).collect::<Option<Vec<_>>>();
    match place {
        Place::Number { low, .. } => Some(Value::Int(*low)),
        Place::AnyInt(_) => Some(Value::Int(0)),
        Place::List(parts) => all(parts).map(Value::list),
        Place::UpTo { .. } => Some(Value::list([])),
        Place::Tuple(parts) => all(parts).map(Value::tuple),
        Place::Subset { .. } => Some(Value::set([])),
        Place::Listed(_, items) => items.first().cloned(),
        Place::Text(letters) => blank(letters).map(|letters| Dress::Text.put_on(&letters)),
        Place::Keyed(keys, parts) => all(parts).map(|values| Dress::Map(keys.clone()).put_on(&Value::list(values))),
        Place::Interned(..) => None,
    }
}
