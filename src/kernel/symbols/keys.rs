//! Values out of the bits of a key, and back into them.

use super::axes::Axes;
use super::symbol::{List, Set, Symbol, TupleSet};
use super::{Calculator, Flow};
use crate::kernel::build::{Piece, Range};
use crate::kernel::form::{Code, Operand};
use crate::layout::{Bits, Domain, LARGEST_BOUND, Place};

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
            Place::List(parts) | Place::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.unpack(part)).collect::<Flow<Vec<_>>>()?;
                match place {
                    _ if parts.iter().any(|part| matches!(part, Symbol::Unset)) => Symbol::Unset,
                    Place::List(_) => Symbol::List(List::of(parts)),
                    _ => Symbol::tuple(parts),
                }
            }
            Place::Subset { item: Domain::Range { low, high }, pieces } => Symbol::Set(Set {
                window: Range::new(*low, *high),
                words: pieces.iter().map(|&piece| self.key_bits(piece)).collect(),
            }),
            Place::Subset { item, pieces } if let Some(axes) = Axes::of_domain(item) => {
                let words = pieces.iter().map(|&piece| self.key_bits(piece)).collect();
                Symbol::TupleSet(TupleSet { ranks: Set { window: axes.window(), words }, axes })
            }
            Place::AnyInt(bits) => {
                let word = self.key_word(bits.word);
                self.code.guard_within(word, Range::new(-LARGEST_BOUND, i64::MAX)).into()
            }
            Place::Subset { .. } | Place::Interned(..) => Symbol::Unset,
        })
    }

    /// Adds what `symbol` puts in a key, and gives up if it is outside its domain. With `fits`,
    /// a number above its domain only clears that condition, as for a tally.
    pub fn store(
        &mut self,
        place: &Place,
        symbol: &Symbol,
        stored: &mut Vec<Stored>,
        fits: &mut Option<Operand>,
    ) -> Flow<()> {
        match place {
            Place::Number { bits, low, high } => {
                let mut value = if let Symbol::Number(operand) = symbol { *operand } else { self.number(symbol)? };
                let domain = Range::new(*low, *high);
                if let Some(fits) = fits {
                    let below_top = self.code.less_equal(value, domain.high.into());
                    *fits = self.code.both(*fits, below_top);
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
                places
                    .iter()
                    .zip(list.items.iter())
                    .try_for_each(|(place, item)| self.store(place, item, stored, fits))?;
            }
            Place::Tuple(places) => places
                .iter()
                .zip(self.as_tuple(symbol)?.iter())
                .try_for_each(|(place, part)| self.store(place, part, stored, fits))?,
            Place::Subset { item: Domain::Range { low, high }, pieces } => {
                let set = self.as_set(symbol)?;
                let inside = self.seen_through(&set, Range::new(*low, *high));
                if !set.window.is_empty() && !set.window.within(inside.window) {
                    let nothing_lost =
                        self.set_operation(crate::value::Op::Subset, &[Symbol::Set(set), Symbol::Set(inside.clone())])?;
                    self.number(&nothing_lost).and_then(|nothing_lost| self.insist(nothing_lost))?;
                }
                stored.extend(inside.words.into_iter().zip(pieces.iter().copied()));
            }
            Place::Subset { item, pieces } if let Some(axes) = Axes::of_domain(item) => {
                stored.extend(self.all_ranks_in(symbol, &axes)?.words.into_iter().zip(pieces.iter().copied()));
            }
            Place::AnyInt(bits) => {
                let value = self.number(symbol)?;
                stored.push((self.code.guard_within(value, Range::new(-LARGEST_BOUND, i64::MAX)), *bits));
            }
            Place::Subset { .. } | Place::Interned(..) => {
                return self.unsupported("it uses a domain that has no bounds");
            }
        }
        Ok(())
    }

    pub fn key_of(&mut self, stored: &[Stored], width: usize) -> Vec<Operand> {
        let piece = |&(value, bits): &Stored| Piece { value, shift: bits.shift, count: bits.count };
        (0..width).map(|word| self.code.pack(stored.iter().filter(|(_, bits)| bits.word == word).map(piece))).collect()
    }
}
