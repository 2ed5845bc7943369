//! Sets of integers, as bits.

use super::symbol::{List, Set, Symbol, window_of};
use super::universe::SET_BITS;
use super::{Calculator, Flow, NO_FORM_FOR_SETS, Stop};
use crate::base::usage::Technique;
use crate::kernel::build::{Builder, Range, low_bits};
use crate::kernel::form::{Code, ONE, Operand, ZERO};
use crate::value::{Op, Value};

/// Where the members of a set are taken to lie when nothing bounds them, as nim-values do.
const LIKELY_MEMBERS: Range = Range { low: 0, high: 255 };

/// The most known strings that one is compared with, letter by letter.
const MOST_SPELLED_OUT: usize = 32;

/// Members of a set that a sum or an image has tables for.
const MOST_TABULATED: usize = 512;

/// Whether it is a set that has no window of numbers.
fn is_ranked(symbol: &Symbol) -> bool {
    match symbol {
        Symbol::Pick(_, sets) => symbol.is_set() && sets.iter().any(|set| window_of(set).is_none()),
        other => matches!(other, Symbol::RankedSet(_)),
    }
}

impl Calculator<'_> {
    pub(super) fn set_operation(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        if !Technique::SetsAsBits.is_on() {
            return self.unsupported("sets as bits are turned off");
        }
        match (op, operands) {
            // As a table, any other set can go into any operation that has few cases.
            (Op::Set, [member, ..]) if !member.is_number() => {
                return match self.by_table(op, operands) {
                    Err(Stop::Unsupported(_)) => self.set_of(&List::of(operands.to_vec())),
                    result => result,
                };
            }
            (Op::Set, members) => return self.set_of(&List::of(members.to_vec())),
            (Op::ToSet, [list]) => return self.as_list(list).and_then(|list| self.set_of(&list)),
            (Op::Contains, [set, sought]) if !matches!(set, Symbol::Set(_) | Symbol::RankedSet(_)) => {
                return self.has_known(set, sought);
            }
            _ if operands.iter().any(is_ranked) => {
                return self.ranked_set_operation(op, operands);
            }
            _ => {}
        }
        let set = self.as_set(&operands[0])?;
        match (op, &operands[1..]) {
            (Op::Contains, [sought]) => self.number(sought).map(|sought| self.has(&set, sought).into()),
            (Op::Length, []) => {
                let counts: Vec<Operand> =
                    set.words.iter().map(|&word| self.code.count_bits(Code::Popcount, word)).collect();
                Ok(counts.into_iter().fold(ZERO, |sum, count| self.code.add(sum, count)).into())
            }
            (Op::Mex, []) => Ok(self.least_missing(&set)?.into()),
            (Op::ToList, []) => self.members_listed(&set, |_, member| member.into()),
            (_, [other]) => {
                self.code.techniques.push(Technique::SetsAsBits);
                self.as_set(other).and_then(|other| self.combine(op, &set, &other))
            }
            _ => self.unsupported(NO_FORM_FOR_SETS),
        }
    }

    /// Whether a known or picked set has a value.
    fn has_known(&mut self, set: &Symbol, sought: &Symbol) -> Flow<Symbol> {
        let fits_a_word = |set: &Value| window_of(set).is_some_and(|window| window.count() <= 64);
        let is_small = sought.is_number() && set.example().is_some_and(fits_a_word);
        if !is_small && let Some(has) = self.has_by_table(set, sought)? {
            return Ok(has.into());
        }
        match (self.as_set(set), set) {
            (Ok(set), _) if sought.is_number() => self.number(sought).map(|sought| self.has(&set, sought).into()),
            (_, Symbol::Known(set)) if set.length() <= MOST_SPELLED_OUT || !sought.is_text() => {
                self.list_operation(Op::Contains, &[Symbol::Known(Value::List(set.items())), sought.clone()])
            }
            (_, Symbol::Pick(..)) => self.ranked_set_operation(Op::Contains, &[set.clone(), sought.clone()]),
            _ => self.unsupported("it looks for a string among many"),
        }
    }

    /// The sum of its members' weights, unless the tables would crowd the cache.
    pub fn weight(&mut self, set: &Set, weights: &[i64]) -> Option<Symbol> {
        (weights.len() <= MOST_TABULATED && self.code.takes(Technique::SetTables))
            .then(|| self.by_bytes(set, weights, |a, b| a + b, Builder::add).into())
    }

    /// The set of what each member stands for, likewise.
    pub fn image(&mut self, set: &Set, images: &[i64]) -> Option<Symbol> {
        let window = images.iter().fold(Range::below(0), |window, &image| window.hull(Range::only(image)));
        let words = window.count().div_ceil(64);
        let fits = words * images.len() as u128 <= MOST_TABULATED as u128 && self.code.takes(Technique::SetTables);
        let word = |place: u128| {
            let bit = |image: &i64| Some(image.abs_diff(window.low)).filter(|&bit| u128::from(bit / 64) == place);
            let bits: Vec<i64> = images.iter().map(|image| bit(image).map_or(0, |bit| 1 << (bit % 64))).collect();
            self.by_bytes(set, &bits, |a, b| a | b, Builder::or)
        };
        fits.then(|| Symbol::Set(Set { window, words: (0..words).map(word).collect() }))
    }

    /// Joins the numbers of its members, with a table for each byte.
    fn by_bytes(
        &mut self,
        set: &Set,
        numbers: &[i64],
        join_now: fn(i64, i64) -> i64,
        join: fn(&mut Builder, Operand, Operand) -> Operand,
    ) -> Operand {
        let mut all = ZERO;
        for (place, numbers) in numbers.chunks(8).enumerate() {
            let cell = |byte: usize| {
                (0..numbers.len()).filter(|bit| byte >> bit & 1 == 1).map(|bit| numbers[bit]).fold(0, join_now)
            };
            let cells: Vec<i64> = (0..1 << numbers.len()).map(cell).collect();
            let byte = self.code.extract(set.words[place / 8], (place as i64 % 8 * 8).into(), numbers.len() as u32);
            let part = self.look_up(&cells.into(), byte);
            all = join(&mut self.code, all, part);
        }
        all
    }

    /// The list of what `item` makes of each member.
    pub(super) fn members_listed(&mut self, set: &Set, item: impl Fn(&mut Self, Operand) -> Symbol) -> Flow<Symbol> {
        (set.window.low..=set.window.high).try_fold(Symbol::List(List::of(Vec::new())), |so_far, member| {
            let present = self.has(set, member.into());
            let item = item(self, member.into());
            let longer = self.list_operation(Op::Concat, &[so_far.clone(), Symbol::List(List::of(vec![item]))])?;
            self.select(present, &longer, &so_far)
        })
    }

    pub(super) fn combine(&mut self, op: Op, a: &Set, b: &Set) -> Flow<Symbol> {
        let window = if matches!(op, Op::Difference | Op::Intersection | Op::Subset) {
            a.window
        } else {
            a.window.hull(b.window)
        };
        if window.count() > SET_BITS {
            return self.unsupported("it uses a set of integers that are far apart");
        }
        let a = self.seen_through(a, window);
        let b = self.seen_through(b, window);
        let mut each = |join: fn(&mut Builder, Operand, Operand) -> Operand| {
            a.words.iter().zip(&b.words).map(|(&a, &b)| join(&mut self.code, a, b)).collect::<Vec<_>>()
        };
        let (extra, different) = match op {
            Op::Union => return Ok(Symbol::Set(Set { window, words: each(Builder::or) })),
            Op::Intersection => return Ok(Symbol::Set(Set { window, words: each(Builder::and) })),
            Op::Difference => return Ok(Symbol::Set(Set { window, words: each(Builder::without) })),
            Op::Equal => (each(Builder::xor), vec![ONE]),
            Op::Subset => (each(Builder::without), vec![ONE]),
            Op::ProperSubset => (each(Builder::without), each(Builder::xor)),
            _ => return self.unsupported(NO_FORM_FOR_SETS),
        };
        let [extra, different] =
            [extra, different].map(|words| words.into_iter().fold(ZERO, |all, word| self.code.or(all, word)));
        let none_extra = self.code.equal(extra, ZERO);
        let differs = self.code.not_equal(different, ZERO);
        Ok(self.code.both(none_extra, differs).into())
    }

    /// The members of `set` that lie in `window`.
    pub(super) fn seen_through(&mut self, set: &Set, window: Range) -> Set {
        if set.window == window {
            return set.clone();
        }
        let word = |first: u128| {
            let offset = i128::from(window.low) - i128::from(set.window.low) + first as i128;
            let count = (window.count() - first).min(64) as u32;
            let source = |place: i128| {
                usize::try_from(place).ok().and_then(|place| set.words.get(place)).copied().unwrap_or(ZERO)
            };
            let place = offset.div_euclid(64);
            let shift = offset.rem_euclid(64) as u32;
            let low = self.code.extract(source(place), i64::from(shift).into(), 64 - shift);
            let high =
                if shift == 0 { ZERO } else { self.code.shift_up(source(place + 1), i64::from(64 - shift).into()) };
            let joined = self.code.or(low, high);
            self.code.and(joined, low_bits(count).into())
        };
        Set { window, words: (0..window.count()).step_by(64).map(word).collect() }
    }

    pub(super) fn has(&mut self, set: &Set, member: Operand) -> Operand {
        let inside = self.code.is_within(member, set.window);
        if set.words.is_empty() || inside == ZERO {
            return ZERO;
        }
        let member = self.code.clamp(member, set.window);
        let distance = self.distance(member, set.window.low);
        let (place, shift) = self.code.divide(distance, 64.into());
        let word = self.one_of(&set.words, place);
        let bit = self.code.extract(word, shift, 1);
        self.code.both(inside, bit)
    }

    /// `set` with `member`, if that is `present`.
    pub fn with_member(&mut self, set: &Symbol, member: &Symbol, present: Operand) -> Flow<Symbol> {
        if !member.is_number() || matches!(set, Symbol::RankedSet(_)) {
            return self.with_ranked(set, member, present);
        }
        let set = self.as_set(set)?;
        let mut member = self.number(member)?;
        if self.code.range(member).count() > SET_BITS / 4 {
            let stand_in = self.code.select(present, member, ZERO);
            member = self.code.guard_within(stand_in, LIKELY_MEMBERS);
        }
        let window = set.window.hull(self.code.range(member));
        if window.count() > SET_BITS {
            return self.unsupported("it uses a set of integers that are far apart");
        }
        let set = self.seen_through(&set, window);
        let distance = self.distance(member, window.low);
        Ok(Symbol::Set(self.with_bit(set, distance, present)))
    }

    pub(super) fn with_bit(&mut self, mut set: Set, distance: Operand, present: Operand) -> Set {
        let (target, shift) = self.code.divide(distance, 64.into());
        for (place, word) in set.words.iter_mut().enumerate() {
            let is_here = self.code.equal(target, (place as i64).into());
            let wanted = self.code.both(present, is_here);
            let bit = self.code.shift_up(wanted, shift);
            *word = self.code.or(*word, bit);
        }
        set
    }

    fn set_of(&mut self, list: &List) -> Flow<Symbol> {
        let mut set = Symbol::Set(Set { window: Range::below(0), words: Vec::new() });
        for (place, member) in list.items.iter().enumerate() {
            let present = self.code.less((place as i64).into(), list.length);
            set = self.with_member(&set, member, present)?;
        }
        Ok(set)
    }

    fn least_missing(&mut self, set: &Set) -> Flow<Operand> {
        let most = set.window.high.max(-1).saturating_add(1).min(set.window.count() as i64);
        let words = self.seen_through(set, Range::new(0, most)).words;
        let least = words.into_iter().enumerate().rev().fold(ZERO, |later, (place, word)| {
            let gaps = self.code.xor(word, (-1).into());
            let is_full = self.code.equal(gaps, ZERO);
            let first_gap = self.code.count_bits(Code::TrailingZeros, gaps);
            let here = self.code.add(first_gap, (64 * place as i64).into());
            self.code.select(is_full, later, here)
        });
        Ok(self.code.assume(least, Range::new(0, most)))
    }
}
